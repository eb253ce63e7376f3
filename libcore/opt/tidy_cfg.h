/* Removing branches and blocks. */
#ifndef WK_OPT_TIDY_CFG_H
#define WK_OPT_TIDY_CFG_H

#include "ir/cfg.h"

/* Whether an analysed function's loops can be relied on. */
bool opt_is_reducible(const ir_function *f);
/* Ends the block with a jump to successor number `kept` of its branch. */
void opt_decide_branch(ir_function *f, ir_block *block, unsigned kept);
/* Appends to a block that jumps the block that it alone jumps to, which is left unreachable. */
void opt_absorb_successor(ir_function *f, ir_block *block);
/* Joins straight runs of blocks and bypasses empty ones. Takes and leaves a swept, analysed function. */
void opt_tidy_cfg(ir_function *f);

#endif
