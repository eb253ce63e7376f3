/* The interpreter of generic IR. It shares no arithmetic with the folder, the expansions or the
 * simulator, so each of them can be checked against it. */
#ifndef WK_IR_INTERP_H
#define WK_IR_INTERP_H

#include "ir/ir.h"
#include "sim/sim.h"

/* Runs a kernel whose ABI is not lowered yet, as HSA would launch it, and returns how many instructions
 * the work-items ran. Lane operations see waves of `wave_size`, 32 or 64. The step limit counts the
 * instructions of one work-group's work-items. A launch that does not suit the kernel, an access outside
 * its object, a trap and the like fail the job. The module is only read; memory comes from j->arena. */
uint64_t ir_interpret(job *j, const ir_module *module, const char *kernel, const sim_launch *launch,
                      unsigned wave_size);

#endif
