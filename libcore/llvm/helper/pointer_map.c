#include "llvm/helper/pointer_map.h"

#include "support/bits.h"

enum { LEAST_CAPACITY = 64, GROWTH = 2 };

static pointer_map with_capacity(arena *a, size_t capacity) {
  return (pointer_map){.arena = a, .entries = arena_new(a, pointer_entry, capacity), .mask = capacity - 1};
}

pointer_map pointer_map_new(arena *a, size_t expected) {
  return with_capacity(a, 2ULL << floor_log2(MAX(2 * expected, LEAST_CAPACITY / 2)));
}

void pointer_map_grow(pointer_map *map) {
  pointer_map grown = with_capacity(map->arena, GROWTH * ((size_t)map->mask + 1));
  for (const pointer_entry *entry = map->entries; entry <= map->entries + map->mask; entry++) {
    if (entry->key) *pointer_map_entry(&grown, entry->key) = *entry;
  }
  grown.count = map->count;
  *map = grown;
}
