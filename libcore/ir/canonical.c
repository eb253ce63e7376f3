/* Brings the control-flow graph into the canonical form that ir/cfg.h describes. */
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/passes.h"

static void swap_two_preds(ir_block *block) {
  ir_block *first = block->logical.preds.at[0];
  block->logical.preds.at[0] = block->logical.preds.at[1];
  block->logical.preds.at[1] = first;
  ir_each_phi(phi, block) {
    ir_operand source = ir_srcs(phi)[0];
    ir_srcs(phi)[0] = ir_srcs(phi)[1];
    ir_srcs(phi)[1] = source;
  }
}

/* Returns the latch, which only jumps back. */
static ir_block *give_preheader_and_latch(ir_function *f, ir_block *header) {
  ir_block_vec entering = {0};
  ir_block_vec returning = {0};
  vec_each(pred, header->logical.preds) {
    if (ir_loop_contains(header->loop, *pred)) {
      vec_push(ir_scratch(f), returning, *pred);
    } else {
      vec_push(ir_scratch(f), entering, *pred);
    }
  }
  if (entering.count > 1) ir_funnel_edges(f, header, &entering);
  bool has_latch = returning.count == 1 && returning.at[0]->logical.succ_count == 1;
  ir_block *latch = has_latch ? returning.at[0] : ir_funnel_edges(f, header, &returning);
  if (header->logical.preds.at[1] != latch) swap_two_preds(header);
  return latch;
}

static ir_block_vec find_exits(ir_function *f) {
  ir_block_vec exits = {0};
  ir_each_block(block, f) {
    if (!block->logical.succ_count) vec_push(ir_scratch(f), exits, block);
  }
  return exits;
}

static void mark_blocks_reaching(ir_function *f, ir_block *target, bool *reaches) {
  ir_block_vec work = {0};
  vec_push(ir_scratch(f), work, target);
  while (work.count) {
    ir_block *block = vec_pop(work);
    if (reaches[block->index]) continue;
    reaches[block->index] = true;
    vec_each(pred, block->logical.preds) vec_push(ir_scratch(f), work, *pred);
  }
}

/* An endless loop gets an exit that is never taken, or the function's end could be placed before it
 * while lanes still wait to enter. */
static void open_endless_loops(ir_function *f, const ir_block_vec *latches) {
  bool *ends = arena_new(ir_scratch(f), bool, f->blocks.count);
  ir_block_vec exits = find_exits(f);
  vec_each(exit, exits) mark_blocks_reaching(f, *exit, ends);
  vec_each(latch, *latches) {
    if (ends[(*latch)->index]) continue;
    mark_blocks_reaching(f, *latch, ends);
    ir_builder b = ir_at_end(f, *latch);
    ir_value always = ir_const(f, 1, 1);
    ir_remove(f, b.block->last);
    ir_emit(&b, IR_BRANCH, 0, 1, &always);
    b.block = ir_block_new(f);
    ir_add_edge(f, IR_LOGICAL, *latch, b.block);
    ir_emit(&b, IR_UNREACHABLE, 0, 0, NULL);
  }
}

static void merge_exits(ir_function *f) {
  ir_block_vec exits = find_exits(f);
  if (exits.count < 2) return;
  ir_inst *end = exits.at[0]->last;
  vec_each(exit, exits) {
    if ((*exit)->last->op == IR_RETURN) end = (*exit)->last;
  }
  ir_block *merged = ir_block_new(f);
  for (unsigned result = 0; result < end->src_count; result++) {
    unsigned bits = ir_bits(f, ir_src(end, result));
    ir_inst *phi = ir_phi(f, merged, bits, exits.count);
    for (unsigned i = 0; i < exits.count; i++) {
      const ir_inst *own = exits.at[i]->last;
      ir_set_src(f, phi, i, own->op == IR_RETURN ? ir_src(own, result) : ir_undef(f, bits));
    }
    ir_set_src(f, end, result, ir_def(phi, 0));
  }
  vec_each(exit, exits) {
    ir_builder b = ir_at_end(f, *exit);
    ir_unlink(b.block->last);
    ir_jump(&b, merged);
  }
  ir_insert(merged, NULL, end);
}

static void split_critical_edges(ir_function *f) {
  ir_each_block(block, f) {
    for (unsigned i = 0; i < 2 && block->logical.succ_count == 2; i++) {
      if (block->logical.succs[i]->logical.preds.count > 1) ir_split_edge(f, block, i);
    }
  }
}

void ir_make_canonical(ir_function *f) {
  if (f->blocks.count == 1) return;
  uint32_t values_before = f->values.count;
  ir_make_reducible(f);
  ir_block_vec latches = {0};
  ir_each_block_reverse(block, f) {
    if (!ir_is_loop_header(block)) continue;
    ir_block *latch = give_preheader_and_latch(f, block);
    vec_push(ir_scratch(f), latches, latch);
  }
  if (latches.count) open_endless_loops(f, &latches);
  merge_exits(f);
  split_critical_edges(f);
  ir_analyse_cfg(f);
  if (f->values.count != values_before) ir_sweep(f); /* of new phis, some merge only one value */
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)c;
  (void)options;
  ir_make_canonical(f);
}

const pass canonical_cfg_pass = {
    .name = "canonical-cfg",
    .description = "make control flow reducible, with one exit, one latch per loop and no critical edge",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .gives = IR_HAS_CANONICAL_CFG,
    .breaks = IR_HAS_UNIFORMITY,
    .run_on_function = run,
};
