/* Where each lane of a vector memory or LDS instruction goes. */
#ifndef WK_SIM_GCN_ADDRESSES_H
#define WK_SIM_GCN_ADDRESSES_H

#include "sim/gcn/access.h"

/* Fills in the place of each active lane, for an access of `size` bytes at `offset` from the operands'
 * address. A buffer's range check drops whole `unit`s. */
void locate_lanes(machine *m, wave *w, const step *s, int64_t offset, unsigned size, unsigned unit,
                  access_place places[MAX_LANES]);

#endif
