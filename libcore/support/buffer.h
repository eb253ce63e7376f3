/* A growable run of bytes or text in an arena. The bytes are always followed by a terminator. */
#ifndef WK_SUPPORT_BUFFER_H
#define WK_SUPPORT_BUFFER_H

#include "support/arena.h"

typedef struct buffer {
  arena *arena;
  char *bytes; /* null until something is added */
  size_t size, capacity;
} buffer;

/* Adds `size` uninitialised bytes and returns them. */
char *buffer_extend(buffer *b, size_t size);
void buffer_append(buffer *b, const void *bytes, size_t size);
void buffer_puts(buffer *b, const char *text);
void buffer_printf(buffer *b, const char *format, ...) PRINTF_LIKE(2);
/* Pads with zeros to a multiple of `alignment`, a power of two. */
void buffer_align(buffer *b, size_t alignment);

#endif
