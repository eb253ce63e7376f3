#include "api/block_cache.h"

#include <string.h>

#include "support/bits.h"

typedef struct kept_block {
  struct kept_block *next;
} kept_block;

/* Sizes are rounded up to one of eight steps per doubling, from 4 KiB to 8 MiB. */
enum { LEAST_LOG2 = 12, STEPS = 8, MOST_KEPT_BYTES = 16 << 20 };

static size_t class_size(unsigned size_class) {
  return (size_t)(STEPS + 1 + size_class % STEPS) << (LEAST_LOG2 + size_class / STEPS) >> floor_log2(STEPS);
}

/* BLOCK_CACHE_CLASSES or more for a size that is not kept. */
static unsigned class_of(size_t size) {
  if (size <= (size_t)1 << LEAST_LOG2) return BLOCK_CACHE_CLASSES;
  unsigned log2 = floor_log2(size - 1);
  return (log2 - LEAST_LOG2) * STEPS + (unsigned)((size - 1) >> (log2 - floor_log2(STEPS))) - STEPS;
}

static void *take(block_cache *cache, size_t size) {
  unsigned size_class = class_of(size);
  if (size_class >= BLOCK_CACHE_CLASSES) return cache->host.resize(cache->host.user, NULL, 0, size);
  kept_block *block = cache->kept[size_class];
  if (!block) return cache->host.resize(cache->host.user, NULL, 0, class_size(size_class));
  cache->kept[size_class] = block->next;
  cache->kept_bytes -= class_size(size_class);
  return block;
}

static void give_back(block_cache *cache, kept_block *block, size_t size) {
  unsigned size_class = class_of(size);
  if (size_class < BLOCK_CACHE_CLASSES) size = class_size(size_class);
  if (size_class >= BLOCK_CACHE_CLASSES || cache->kept_bytes + size > MOST_KEPT_BYTES) {
    cache->host.resize(cache->host.user, block, size, 0);
    return;
  }
  block->next = cache->kept[size_class];
  cache->kept[size_class] = block;
  cache->kept_bytes += size;
}

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
  void *fresh = new_size ? take(user, new_size) : NULL;
  if (fresh && block) memcpy(fresh, block, MIN(old_size, new_size));
  if (block && (fresh || !new_size)) give_back(user, block, old_size);
  return fresh;
}

allocator block_cache_allocator(block_cache *cache) { return (allocator){resize, cache}; }

void block_cache_empty(block_cache *cache) {
  for (unsigned size_class = 0; size_class < BLOCK_CACHE_CLASSES; size_class++) {
    while (cache->kept[size_class]) {
      size_t size = class_size(size_class);
      cache->host.resize(cache->host.user, take(cache, size), size, 0);
    }
  }
}
