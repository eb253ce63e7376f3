/* Where each lane of a vector memory or LDS instruction goes. */
#ifndef WK_SIM_GCN_ADDRESSES_H
#define WK_SIM_GCN_ADDRESSES_H

#include "sim/gcn/access.h"

/* Fills in the place of each of the lanes, for an access of `size` bytes at `offset` from the operands'
 * address. A buffer's range check drops whole `unit`s. */
void locate_some_lanes(machine *m, wave *w, const step *s, uint64_t lanes, int64_t offset, unsigned size,
                       unsigned unit, access_place places[MAX_LANES]);

/* The lanes that take part in the step. */
static inline uint64_t access_lanes(const machine *m, const wave *w, const step *s) {
  uint64_t exec = wave_exec(w);
  return (s->inst.flags & ISA_GDS) && (m->model->quirks & QUIRK_NARROW_GDS) ? exec & -exec : exec;
}

static inline void locate_lanes(machine *m, wave *w, const step *s, int64_t offset, unsigned size,
                                unsigned unit, access_place places[MAX_LANES]) {
  locate_some_lanes(m, w, s, access_lanes(m, w, s), offset, size, unit, places);
}

#endif
