/* A hash table from LLVM's objects, which have no room for our data, to what we made of them. Nothing
 * iterates over one, so addresses never decide an order. */
#ifndef WK_LLVM_HELPER_POINTER_MAP_H
#define WK_LLVM_HELPER_POINTER_MAP_H

#include "support/arena.h"

typedef struct pointer_entry {
  const void *key;
  void *value;
} pointer_entry;

typedef struct pointer_map {
  arena *arena;
  pointer_entry *entries;
  uint32_t count, mask;
} pointer_map;

/* It grows past `expected` entries if it must. */
pointer_map pointer_map_new(arena *a, size_t expected);
void pointer_map_grow(pointer_map *map);

/* Objects are visited much as they lie in memory, so those of one page get neighbouring entries. */
static inline pointer_entry *pointer_map_entry(const pointer_map *map, const void *key) {
  enum { PAGE = 4096, ALIGNMENT = 16 };
  uintptr_t address = (uintptr_t)key;
  uint32_t at = (uint32_t)((address / PAGE * 0x9e3779b97f4a7c15ULL >> 32) + address % PAGE / ALIGNMENT);
  while (map->entries[at & map->mask].key != key && map->entries[at & map->mask].key) at++;
  return &map->entries[at & map->mask];
}

/* Null if there is none. */
static inline void *pointer_map_get(const pointer_map *map, const void *key) {
  return pointer_map_entry(map, key)->value;
}

static inline void pointer_map_set(pointer_map *map, const void *key, void *value) {
  if (map->count > map->mask / 2) pointer_map_grow(map);
  pointer_entry *entry = pointer_map_entry(map, key);
  map->count += !entry->key;
  *entry = (pointer_entry){key, value};
}

#endif
