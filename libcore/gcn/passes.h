/* The GCN back end, from generic code to the instruction stream that gcn/late takes over. */
#ifndef WK_GCN_PASSES_H
#define WK_GCN_PASSES_H

#include "ir/pass.h"

extern const pass gcn_lane_modes_pass;
extern const pass gcn_waterfall_pass;
extern const pass gcn_select_pass;
extern const pass gcn_exec_masks_pass;
extern const pass gcn_flatten_pass;
extern const pass gcn_schedule_pass;
extern const pass gcn_allocate_pass;
extern const pass gcn_tidy_pass;
extern const pass gcn_frame_pass;
extern const pass gcn_stream_pass;

#endif
