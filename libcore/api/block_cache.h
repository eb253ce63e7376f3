/* Keeps the memory of finished jobs for the next ones. A C library hands large freed blocks back to the
 * system, and each compile would then pay a page fault for every page that it touches. */
#ifndef WK_API_BLOCK_CACHE_H
#define WK_API_BLOCK_CACHE_H

#include "support/job.h"

enum { BLOCK_CACHE_CLASSES = 88 };

/* Zeros, apart from the host, make an empty cache. */
typedef struct block_cache {
  allocator host;
  size_t kept_bytes;
  struct kept_block *kept[BLOCK_CACHE_CLASSES];
} block_cache;

allocator block_cache_allocator(block_cache *cache);
/* Gives every kept block back to the host. */
void block_cache_empty(block_cache *cache);

#endif
