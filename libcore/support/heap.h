/* For the project's programs. The library leaves its host's heap alone.
 *
 * Faults of small pages would be a tenth of a short run and a quarter of a very large one. So the heap keeps
 * what one compile frees for the next, grows in long steps, and has huge pages where the kernel offers them.
 */
#ifndef WK_SUPPORT_HEAP_H
#define WK_SUPPORT_HEAP_H

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEAP_PAGE = 4 << 10, HEAP_STEP = 12 << 20, HEAP_LARGEST_BLOCK = 16 << 20 };

typedef struct heap {
  char *advised_end;
} heap;

static inline void heap_advise(char *start, const char *end) {
  start -= (uintptr_t)start % HEAP_PAGE;
  (void)madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}

static inline heap heap_start(void) {
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, HEAP_LARGEST_BLOCK);
  mallopt(M_TOP_PAD, HEAP_STEP);
  return (heap){sbrk(0)};
}

/* Each step of growth needs advice of its own. */
static inline void heap_follow_growth(heap *h) {
  char *end = sbrk(0);
  if (h->advised_end && end > h->advised_end) heap_advise(h->advised_end, end);
  h->advised_end = end;
}

/* An allocator's function, with a heap for its user. */
static inline void *heap_resize(void *user, void *block, size_t old_size, size_t new_size) {
  (void)old_size;
  if (!new_size) {
    free(block);
    return NULL;
  }
  char *resized = realloc(block, new_size);
  if (resized && new_size >= HEAP_LARGEST_BLOCK) heap_advise(resized, resized + new_size);
  heap_follow_growth(user);
  return resized;
}

#endif
