/* Dropping the unused results at the ends of loads, and the unused channels of image operations. */
#ifndef WK_OPT_TRIM_H
#define WK_OPT_TRIM_H

#include "ir/ir.h"

void opt_trim_results(ir_function *f);

/* Afterwards: how many more bytes a load used to read at its end. */
static inline uint32_t opt_trimmed_bytes(const ir_inst *load) { return load->mark; }

#endif
