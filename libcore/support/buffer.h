/* A growable run of bytes or text in an arena. The bytes are always followed by a terminator. */
#ifndef WK_SUPPORT_BUFFER_H
#define WK_SUPPORT_BUFFER_H

#include "support/arena.h"

typedef struct buffer {
  arena *arena;
  char *bytes; /* null until something is added */
  size_t size, capacity;
} buffer;

/* Moves the bytes to where there is room for `size` more. */
void buffer_grow(buffer *b, size_t size);

/* Adds `size` uninitialised bytes and returns them. */
static inline char *buffer_extend(buffer *b, size_t size) {
  if (size >= b->capacity - b->size) buffer_grow(b, size);
  char *added = b->bytes + b->size;
  b->size += size;
  added[size] = 0;
  return added;
}

static inline void buffer_append(buffer *b, const void *bytes, size_t size) {
  char *added = buffer_extend(b, size);
  if (size) memcpy(added, bytes, size);
}

void buffer_puts(buffer *b, const char *text);
void buffer_printf(buffer *b, const char *format, ...) PRINTF_LIKE(2);
/* Pads with zeros to a multiple of `alignment`, a power of two. */
void buffer_align(buffer *b, size_t alignment);

#endif
