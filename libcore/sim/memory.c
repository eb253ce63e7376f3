#include "sim/memory.h"

#include <inttypes.h>

#include "support/bits.h"

enum { REGION_ALIGN = 256, FILL_UNIT = 4096, NEAR_BYTES = 1 << 24 };

uint64_t sim_reserve(sim_memory *memory, uint64_t size, uint64_t lead) {
  uint64_t base = align_up(memory->next, memory->spacing) + 2 * memory->spacing - lead;
  memory->next = base + size;
  return base;
}

sim_region *sim_add_region(sim_memory *memory, sim_region region) {
  sim_region *added = arena_copy(memory->arena, &region, sizeof region);
  vec_push(memory->arena, memory->regions, added);
  return added;
}

sim_region *sim_map(sim_memory *memory, const char *name, void *bytes, uint64_t size, bool writable) {
  uint64_t base = sim_reserve(memory, size, REGION_ALIGN);
  return sim_add_region(memory, (sim_region){name, base, size, bytes, NULL, size, writable, NULL});
}

sim_region sim_undefined_region(arena *a, const char *name, uint64_t base, uint64_t size) {
  return (sim_region){name, base, size, arena_alloc(a, size), arena_alloc(a, size), 0, true, NULL};
}

sim_region *sim_search_regions(sim_memory *memory, uint64_t address) {
  vec_each(region, memory->regions) {
    if (sim_region_holds(*region, address)) return memory->recent = *region;
  }
  return NULL;
}

const char *sim_describe_address(const sim_memory *memory, uint64_t address) {
  const char *text = "in no buffer";
  uint64_t nearest = NEAR_BYTES;
  vec_each(it, memory->regions) {
    const sim_region *region = *it;
    uint64_t distance = address < region->base ? region->base - address : address - region->base;
    if (sim_region_holds(region, address) || (address >= region->base && distance - region->size < nearest)) {
      nearest = distance < region->size ? 0 : distance - region->size;
      text = arena_format(memory->arena, "at byte %" PRIu64 " of %s, which has %" PRIu64, distance,
                          region->name, region->size);
    } else if (address < region->base && distance < nearest) {
      nearest = distance;
      text = arena_format(memory->arena, "%" PRIu64 " bytes before %s", distance, region->name);
    }
  }
  return text;
}

void sim_fill_region(sim_region *region, uint64_t end) {
  end = MIN(align_up(end, FILL_UNIT), region->size);
  memset(region->bytes + region->ready, SIM_GARBAGE, end - region->ready);
  memset(region->poison + region->ready, 0xff, end - region->ready);
  region->ready = end;
}
