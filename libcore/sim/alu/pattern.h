/* Opcodes are tied to their meaning by name, since a name already spells out the types. */
#ifndef WK_SIM_ALU_PATTERN_H
#define WK_SIM_ALU_PATTERN_H

#include <stdbool.h>
#include <stdint.h>

typedef enum value_kind { VALUE_UNSIGNED, VALUE_SIGNED, VALUE_FLOAT, VALUE_BFLOAT } value_kind;

typedef struct value_type {
  uint8_t kind; /* value_kind */
  uint8_t bits;
} value_type;

static inline bool is_float_type(value_type type) { return type.kind >= VALUE_FLOAT; }

typedef struct pattern_match {
  value_type types[2];
  uint8_t type_count;
  uint8_t relation; /* IF_LESS and the like */
} pattern_match;

/* operations.h describes patterns. One that names no unit ignores the name's. */
bool pattern_matches(const char *pattern, const char *name, pattern_match *match);

#endif
