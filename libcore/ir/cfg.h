/* Editing and analysing the logical control-flow graph.
 *
 * Between passes a function is analysed: a pass that changes an edge calls ir_analyse_cfg before it
 * ends. A canonical graph is also reducible and has no critical edge and at most one block without a
 * successor, which comes last; a loop header has two predecessors, the preheader and then the latch. */
#ifndef WK_IR_CFG_H
#define WK_IR_CFG_H

#include "ir/ir.h"

/* Drops unreachable blocks, finds dominators and loops, and orders the blocks: each after its dominators
 * and, back edges aside, after its predecessors. Every loop is contiguous, and so is every dominator
 * subtree, except that what lies outside a loop follows the whole loop. False if the graph is
 * irreducible; then only the dominators and their order can be relied on. */
bool ir_analyse_cfg(ir_function *f);

static inline bool ir_dominates(const ir_block *a, const ir_block *b) {
  return a->dom_enter <= b->dom_enter && b->dom_leave <= a->dom_leave;
}

/* The null loop is the whole function. */
static inline bool ir_loop_contains(const ir_loop *loop, const ir_block *block) {
  return !loop || (loop->header->index <= block->index && block->index <= loop->last->index);
}

static inline unsigned ir_loop_depth(const ir_block *block) { return block->loop ? block->loop->depth : 0; }
static inline bool ir_is_loop_header(const ir_block *block) {
  return block->loop && block->loop->header == block;
}

/* Moves `first` and all behind it, with the outgoing edges, to a new block. The old one is left with no
 * terminator. */
ir_block *ir_split_block(ir_function *f, ir_inst *first);
/* Puts a block that only jumps on the edge to successor number `succ`. */
ir_block *ir_split_edge(ir_function *f, ir_block *from, unsigned succ);
/* Leads the edges from `preds` into a new block, with phis, that jumps to `to`. */
ir_block *ir_funnel_edges(ir_function *f, ir_block *to, const ir_block_vec *preds);
/* Removes the edge to successor number `succ` with its phi sources. The terminator is the caller's to mend.
 */
void ir_remove_edge(ir_block *from, unsigned succ);

/* Gives every cycle a single entry, and leaves the function analysed. */
void ir_make_reducible(ir_function *f);
void ir_make_canonical(ir_function *f);

#endif
