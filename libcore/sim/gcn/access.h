/* One lane's access to memory, with the checks on it. */
#ifndef WK_SIM_GCN_ACCESS_H
#define WK_SIM_GCN_ACCESS_H

#include "sim/gcn/machine.h"

enum { MOST_ACCESS_DWORDS = 16 };

typedef struct access_data {
  uint32_t value[MOST_ACCESS_DWORDS], poison[MOST_ACCESS_DWORDS];
} access_data;

typedef struct access_place {
  uint64_t address;
  bool in_lds, in_gds; /* the GDS has both */
  uint8_t lane;
  /* Swizzled memory keeps `element` bytes together, of which `into_element` lie before the address, and
   * goes on `gap` bytes after their end. Linear memory has no element. */
  uint8_t element, into_element;
  uint32_t gap;
  uint32_t out_of_range; /* bytes at the end that a buffer's range check drops: they read as zero */
} access_place;

/* global_share.c */
sim_region *global_share_memory(machine *m);

/* Null if nothing is at that address of the place's memory. */
static inline sim_region *access_region(machine *m, wave *w, const access_place *place, uint64_t address) {
  if (place->in_lds) {
    sim_region *share = place->in_gds ? global_share_memory(m) : &m->lds;
    return address < share->size ? share : NULL;
  }
  return sim_region_holds(&w->scratch, address) ? &w->scratch
                                                : sim_find_region(&m->dispatch->memory, address);
}

/* `size` is in bytes. Reading fills whole dwords. */
void access_read(machine *m, wave *w, const access_place *place, unsigned size, access_data *data);
void access_write(machine *m, wave *w, const access_place *place, unsigned size, const access_data *data);
void access_check_alignment(const machine *m, const access_place *place, unsigned alignment);

/* What those two do about who may see a store, for a whole wave's aligned offsets in one region. */
void access_stamp_lanes(machine *m, const wave *w, sim_region *region, const uint32_t *offsets,
                        uint64_t lanes, unsigned dwords);
void access_check_published(const machine *m, const wave *w, const sim_region *region,
                            const uint32_t *offsets, uint64_t lanes, unsigned dwords);

/* quick_memory.c */
bool can_transfer_quickly(const step *s);
/* Runs the step's one or two parts, each at an offset from the operands' address. False if it has done
 * nothing.
 */
bool transfer_quickly(machine *m, wave *w, const step *s, const int32_t *offsets, unsigned parts);

/* vector_memory.c: gives a load its status, if it asks. All simulated memory is resident. */
void report_residency(wave *w, const step *s);

/* atomics.c */
bool bind_atomic(step *s);
/* Reads, changes and writes `size` bytes, and leaves the old value in `old`. `operands` has the data in its
 * first two dwords, and in the next two the value to compare with or a DS instruction's second data. */
void access_atomic(machine *m, wave *w, const access_place *place, unsigned size, const access_data *operands,
                   access_data *old);

#endif
