/* The optimisations on generic IR. None is needed for correct code, and none asks anything of the chip:
 * what differs between back ends is an option. */
#ifndef WK_OPT_PASSES_H
#define WK_OPT_PASSES_H

#include "ir/pass.h"

extern const pass inline_pass;
extern const pass unroll_pass;
extern const pass promote_allocas_pass;
extern const pass simplify_pass;
extern const pass match_addresses_pass;
extern const pass mark_unclobbered_pass;
extern const pass merge_memory_pass;
extern const pass if_convert_pass;
extern const pass hoist_pass;
extern const pass sink_pass;

#endif
