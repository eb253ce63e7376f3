/* A host's allocator that counts its bytes, and can be told to fail. */
#ifndef WK_HARDENING_HEAP_H
#define WK_HARDENING_HEAP_H

#include <stdbool.h>
#include <stdlib.h>

typedef struct heap {
  size_t live_bytes, peak_bytes;
  long until_failure; /* requests for more memory; negative: never, or it has happened */
  bool keeps_failing;
} heap;

/* With no block, Lua passes a type for the old size. */
static inline void *heap_allocate(void *user, void *block, size_t old_size, size_t new_size) {
  heap *h = user;
  if (!block) old_size = 0;
  if (new_size > old_size && !h->until_failure && h->keeps_failing) return NULL;
  if (new_size > old_size && h->until_failure-- == 0) return NULL;
  h->live_bytes += new_size - old_size;
  if (h->live_bytes > h->peak_bytes) h->peak_bytes = h->live_bytes;
  if (new_size) return realloc(block, new_size);
  free(block);
  return NULL;
}

#endif
