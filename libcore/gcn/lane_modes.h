/* The two halves of the lane-modes pass, on generic code. */
#ifndef WK_GCN_LANE_MODES_H
#define WK_GCN_LANE_MODES_H

#include "ir/pass.h"

/* Removes IR_KEEP_ALIVE and IR_IS_ALIVE. With `needs_helpers`, the shader runs in whole quads. */
void gcn_lower_pixel_lanes(const compilation *c, ir_function *f, bool needs_helpers);
/* Removes IR_IN_LANES of the strict kinds, and IR_SET_INACTIVE. */
void gcn_lower_strict_lanes(ir_function *f);

#endif
