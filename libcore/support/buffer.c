#include "support/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "support/bits.h"

void buffer_grow(buffer *b, size_t size) {
  if (size > SIZE_MAX / 8) job_fail(b->arena->job, "out of memory");
  b->capacity = 2 * b->size + size + 256;
  char *moved = arena_alloc(b->arena, b->capacity);
  if (b->size) memcpy(moved, b->bytes, b->size);
  b->bytes = moved;
}

void buffer_puts(buffer *b, const char *text) { buffer_append(b, text, strlen(text)); }

void buffer_printf(buffer *b, const char *format, ...) {
  char small[256];
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(small, sizeof small, format, arguments);
  va_end(arguments);
  char *added = buffer_extend(b, length);
  if (length < sizeof small) {
    memcpy(added, small, length);
    return;
  }
  va_start(arguments, format);
  (void)vsnprintf(added, length + 1, format, arguments);
  va_end(arguments);
}

void buffer_align(buffer *b, size_t alignment) {
  size_t padding = align_up(b->size, alignment) - b->size;
  memset(buffer_extend(b, padding), 0, padding);
}
