#include "opt/tidy_cfg.h"

#include "ir/build.h"

bool opt_is_reducible(const ir_function *f) {
  ir_each_block(block, f) {
    vec_each(pred, block->logical.preds) {
      if ((*pred)->index >= block->index && !ir_dominates(block, *pred)) return false;
    }
  }
  return true;
}

void opt_decide_branch(ir_function *f, ir_block *block, unsigned kept) {
  ir_remove_edge(block, 1 - kept);
  ir_builder b = ir_before(f, block->last);
  ir_emit(&b, IR_JUMP, 0, 0, NULL);
  ir_remove(f, block->last);
}

void opt_absorb_successor(ir_function *f, ir_block *block) {
  ir_block *next = block->logical.succs[0];
  ir_unlink(block->last);
  ir_each_inst(inst, next) {
    if (inst->op != IR_PHI) {
      ir_insert(block, NULL, inst);
      continue;
    }
    ir_replace(f, ir_def(inst, 0), ir_src(inst, 0));
  }
  block->logical.succ_count = next->logical.succ_count;
  for (unsigned i = 0; i < next->logical.succ_count; i++) {
    ir_block *succ = block->logical.succs[i] = next->logical.succs[i];
    succ->logical.preds.at[ir_pred_index(succ, IR_LOGICAL, next)] = block;
  }
  next->first = next->last = NULL;
  next->logical.succ_count = next->logical.preds.count = 0;
}

static bool holds_only(const ir_block *block, ir_op op) { return block->first && block->first->op == op; }

/* With phis behind it, an empty block is where their copies go. */
static ir_block *bypass_of(const ir_block *block) {
  if (!holds_only(block, IR_JUMP)) return NULL;
  ir_block *target = block->logical.succs[0];
  return target->index > block->index && target->first->op != IR_PHI ? target : NULL;
}

/* True if the branch became a jump. */
static bool tidy_exits(ir_function *f, ir_block *block, bool *changed) {
  ir_edges *edges = &block->logical;
  for (unsigned i = 0; i < edges->succ_count; i++) {
    ir_block *succ = edges->succs[i], *target = bypass_of(succ);
    if (edges->succ_count == 2 && (holds_only(succ, IR_UNREACHABLE) || target == edges->succs[1 - i])) {
      opt_decide_branch(f, block, 1 - i);
      return *changed = true;
    }
    if (!target) continue;
    ir_block_vec *preds = &succ->logical.preds;
    preds->at[ir_pred_index(succ, IR_LOGICAL, block)] = vec_last(*preds);
    if (!--preds->count) ir_remove_edge(succ, 0);
    edges->succs[i] = target;
    vec_push(&f->arena, target->logical.preds, block);
    *changed = true;
  }
  return false;
}

static bool is_reached(const ir_block *block) { return !block->index || block->logical.preds.count; }

void opt_tidy_cfg(ir_function *f) {
  bool changed = false, needs_sweep = false;
  ir_each_block_reverse(block, f) {
    if (is_reached(block)) needs_sweep |= tidy_exits(f, block, &changed);
  }
  ir_each_block(block, f) {
    while (is_reached(block) && block->logical.succ_count == 1) {
      const ir_block *succ = block->logical.succs[0];
      if (succ->logical.preds.count != 1 || succ->index <= block->index) break;
      needs_sweep |= succ->first->op == IR_PHI;
      opt_absorb_successor(f, block);
      changed = true;
    }
  }
  if (changed) ir_analyse_cfg(f);
  if (needs_sweep) ir_sweep(f);
}
