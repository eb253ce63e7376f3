/* For the project's programs. The library leaves its host's heap alone. */
#ifndef WK_SUPPORT_HEAP_H
#define WK_SUPPORT_HEAP_H

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Page faults are a tenth of a short run. So the heap keeps what one compile frees for the next, and its
 * first megabytes are huge pages where the kernel offers them. */
static inline void heap_avoid_page_faults(void) {
  enum { HUGE_PAGE = 2 << 20, RESERVE = 7 * HUGE_PAGE };
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  char *reserve = malloc(RESERVE);
  size_t skipped = -(uintptr_t)reserve % HUGE_PAGE;
  if (reserve) madvise(reserve + skipped, RESERVE - HUGE_PAGE, MADV_HUGEPAGE);
  free(reserve);
}

#endif
