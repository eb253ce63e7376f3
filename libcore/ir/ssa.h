/* Builds SSA form for one variable at a time: say what it holds at the end of the blocks that assign
 * it, then ask what it holds anywhere. Phis appear as needed; the next sweep removes redundant ones. */
#ifndef WK_IR_SSA_H
#define WK_IR_SSA_H

#include "ir/ir.h"

typedef struct ir_ssa {
  ir_function *f;
  ir_graph graph;
  unsigned bits;
  ir_bank bank;
  uint32_t variable;
  struct ir_ssa_block *blocks;
  vec(ir_inst *) unfinished;
} ir_ssa;

/* The function's blocks and edges must not change while this is in use, and all must be reachable. */
ir_ssa ir_ssa_new(ir_function *f, ir_graph graph);
/* Starts on the next variable, which is undef until assigned. */
void ir_ssa_begin(ir_ssa *ssa, unsigned bits, ir_bank bank);
/* Every assignment comes before the first question. */
void ir_ssa_assign(ir_ssa *ssa, ir_block *block, ir_value at_end);
ir_value ir_ssa_at_start(ir_ssa *ssa, ir_block *block);
ir_value ir_ssa_at_end(ir_ssa *ssa, ir_block *block);

#endif
