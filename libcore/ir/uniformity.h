/* Which values are the same in every active lane, and where lanes wait for each other. */
#ifndef WK_IR_UNIFORMITY_H
#define WK_IR_UNIFORMITY_H

#include "ir/ir.h"

/* Sets `divergent` on values and loops, and `waits`, `diverges` and `next_waiting` on blocks. Needs a
 * canonical graph. */
void ir_analyse_uniformity(ir_function *f);

/* Whether lanes in `user` may see different values of `v`, perhaps from different iterations of a loop. */
bool ir_is_divergent_in(const ir_function *f, ir_value v, const ir_block *user);

#endif
