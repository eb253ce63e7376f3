/* The records of the metadata notes, described once for reading, writing and printing. */
#ifndef WK_OBJECT_NOTE_FIELDS_H
#define WK_OBJECT_NOTE_FIELDS_H

#include "object/internal.h"

typedef enum note_type {
  NOTE_NUMBER, /* uint32_t */
  NOTE_WIDE,   /* uint64_t */
  NOTE_BOOLEAN,
  NOTE_FLAG, /* a bool that is stored as a number */
  NOTE_STRING,
  NOTE_PAIR,   /* uint32_t[2] */
  NOTE_TRIPLE, /* uint32_t[3] */
  NOTE_REGSET,
} note_type;

/* A list of these ends with a null key. */
typedef struct note_field {
  const char *key;
  uint8_t key_length;
  uint8_t type;  /* note_type */
  bool required; /* else it is left out when zero */
  uint16_t offset;
} note_field;

/* Of object_argument, and of object_function as HSA describes a kernel. */
extern const note_field note_argument_fields[], note_kernel_fields[];
/* Of object_function, object_input and object_annotation in our own note. */
extern const note_field note_function_fields[], note_input_fields[], note_annotation_fields[];

enum { NOTE_OUR_VERSION = 1 };

#endif
