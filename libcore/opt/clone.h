/* Copying a run of blocks, into the same function or another. */
#ifndef WK_OPT_CLONE_H
#define WK_OPT_CLONE_H

#include "ir/ir.h"

typedef struct cloner {
  const ir_function *from;
  ir_function *to;
  ir_value *copies; /* by the original's value; 0 where there is none */
  uint32_t value_count;
} cloner;

cloner opt_cloner(const ir_function *from, ir_function *to);
/* What stands for `v` in the latest copy. */
ir_value opt_copy_of(const cloner *c, ir_value v);

/* Appends copies of the blocks from `first` to `last`, in their order, and returns the first. The caller has
 * set `copies` for the first block's phis and parameters, which are left out. The first copy has no
 * predecessors. An edge to the first block or out of the run leads to the original, and only the copy
 * knows of it. */
ir_block *opt_clone_blocks(cloner *c, const ir_block *first, const ir_block *last);

uint32_t opt_count_instructions(const ir_function *f, const ir_block *first, const ir_block *last);

#endif
