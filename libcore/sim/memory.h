/* Simulated memory: a few regions with gaps between them, so that a stray address hits nothing. */
#ifndef WK_SIM_MEMORY_H
#define WK_SIM_MEMORY_H

#include "support/arena.h"

/* What an undefined byte reads as. It is a normal float, and no valid address. */
#define SIM_GARBAGE 0xcd

enum { STAMP_WRITERS = (1 << 28) - 1 };

/* The last store to a dword, for a core that checks who may see it. */
typedef struct sim_stamp {
  uint32_t writer : 28, bytes : 4; /* no writer is 0; a bit for each byte that it has stored */
  uint32_t ticket;
} sim_stamp;

typedef struct sim_region {
  const char *name; /* for messages: "argument 2" */
  uint64_t base, size;
  uint8_t *bytes;
  uint8_t *poison; /* a set bit is an undefined bit of `bytes`; null where all bits count as defined */
  uint64_t ready;  /* bytes from here on are undefined, and are filled in when first reached */
  bool writable;
  sim_stamp *stamps; /* null until a core wants them */
} sim_region;

typedef struct sim_memory {
  arena *arena;
  vec(sim_region *) regions;
  uint64_t spacing; /* each region starts just below a multiple of this */
  uint64_t next;
  sim_region *recent;
} sim_memory;

/* An address for `size` bytes, with `lead` of them below a multiple of the spacing. With a spacing of
 * 4 GiB, code that loses the carry between the halves of an address goes wrong at once. */
uint64_t sim_reserve(sim_memory *memory, uint64_t size, uint64_t lead);
sim_region *sim_add_region(sim_memory *memory, sim_region region);
/* Places defined bytes at a fresh address, which is a multiple of 256. */
sim_region *sim_map(sim_memory *memory, const char *name, void *bytes, uint64_t size, bool writable);
/* A writable region of undefined bytes that belongs to no sim_memory yet. */
sim_region sim_undefined_region(arena *a, const char *name, uint64_t base, uint64_t size);

sim_region *sim_search_regions(sim_memory *memory, uint64_t address);
/* "4 bytes past the end of argument 2", for an address that may lie in no region. */
const char *sim_describe_address(const sim_memory *memory, uint64_t address);
void sim_fill_region(sim_region *region, uint64_t end);

static inline bool sim_region_holds(const sim_region *region, uint64_t address) {
  return address - region->base < region->size;
}

/* Null if nothing is there. */
static inline sim_region *sim_find_region(sim_memory *memory, uint64_t address) {
  if (memory->recent && sim_region_holds(memory->recent, address)) return memory->recent;
  return sim_search_regions(memory, address);
}

/* The range must lie in the region. */
static inline void sim_region_read(sim_region *region, uint64_t offset, size_t size, void *bytes,
                                   void *poison) {
  if (offset + size > region->ready) sim_fill_region(region, offset + size);
  memcpy(bytes, region->bytes + offset, size);
  if (region->poison)
    memcpy(poison, region->poison + offset, size);
  else
    memset(poison, 0, size);
}

/* A null `poison` stands for defined bytes. */
static inline void sim_region_write(sim_region *region, uint64_t offset, size_t size, const void *bytes,
                                    const void *poison) {
  if (offset + size > region->ready) sim_fill_region(region, offset + size);
  memcpy(region->bytes + offset, bytes, size);
  if (!region->poison) return;
  if (poison)
    memcpy(region->poison + offset, poison, size);
  else
    memset(region->poison + offset, 0, size);
}

#endif
