/* Moves pure code out of loops that do not change its sources. LLVM has done so for what it saw; what is left
 * is the invariant part of expansions, such as the reciprocal of a divisor. Every value that crosses into
 * the loop holds a register throughout it, so cheap code stays. */
#include "opt/passes.h"
#include "opt/tidy_cfg.h"

enum { OPTION_LEAST, OPTION_VALUES };

static const pass_option options[] = {
    {"least", "the fewest instructions that a hoisted value must save", PASS_INTEGER, 3, 1, 64, NULL},
    {"values", "the most values to hoist out of one loop", PASS_INTEGER, 8, 0, 256, NULL},
};

enum { MAX_WORK = 1 << 16, SLOW_WORK = 4 };

typedef vec(ir_inst *) inst_vec;

/* While its loop is worked on, an instruction's mark is 0 if it varies, and else one more than the work that
 * it and its invariant sources take in the loop. */
static uint32_t invariant_work(const ir_function *f, const ir_loop *loop, const ir_inst *inst) {
  if (!(ir_traits(inst) & IR_PURE)) return 0;
  ir_op op = inst->op;
  bool is_free = op == IR_COLLECT || op == IR_SPLIT || op == IR_TRUNC || op == IR_FNEG || op == IR_FABS;
  uint32_t work = 1 + (is_free ? 0 : op >= IR_HW_RCP && op <= IR_HW_COS ? SLOW_WORK : 1);
  ir_each_src(src, inst) {
    const ir_inst *def = ir_def_of(f, src->value);
    if (!def || !ir_loop_contains(loop, def->block)) continue;
    if (def->block->loop != loop || !def->mark) return 0;
    work = MIN(work + def->mark - 1, MAX_WORK);
  }
  return work;
}

/* Sources go first. The stack holds what waits for one. */
static void move_out(ir_function *f, const ir_loop *loop, ir_inst *root, inst_vec *stack) {
  ir_block *outside = loop->header->idom;
  vec_push(ir_scratch(f), *stack, root);
  while (stack->count) {
    ir_inst *inst = vec_last(*stack), *inside = NULL;
    ir_each_src(src, inst) {
      ir_inst *def = ir_def_of(f, src->value);
      if (def && def->block->loop == loop) inside = def;
    }
    if (inside) {
      vec_push(ir_scratch(f), *stack, inside);
      continue;
    }
    stack->count--;
    ir_unlink(inst);
    ir_insert(outside, outside->last, inst);
  }
}

/* The blocks are the loop's own, without those of inner loops. */
static void hoist_from(ir_function *f, const ir_loop *loop, const ir_block_vec *blocks,
                       const int32_t *values) {
  inst_vec stack = {0};
  int32_t left = values[OPTION_VALUES];
  vec_each(block, *blocks) {
    ir_each_inst(inst, *block) {
      inst->mark = invariant_work(f, loop, inst);
      if (inst->mark || inst->op == IR_PHI) continue;
      ir_each_src(src, inst) {
        ir_inst *def = ir_def_of(f, src->value);
        if (!def || def->block->loop != loop || def->mark <= (uint32_t)values[OPTION_LEAST]) continue;
        if (!left--) return;
        move_out(f, loop, def, &stack);
      }
    }
  }
}

static void hoist(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  if (!opt_is_reducible(f)) return;
  ir_block_vec *own_blocks = arena_new(ir_scratch(f), ir_block_vec, f->blocks.count); /* by header */
  ir_each_block(block, f) {
    if (block->loop) vec_push(ir_scratch(f), own_blocks[block->loop->header->index], block);
  }
  ir_each_block_reverse(block, f) {
    if (ir_is_loop_header(block) && block->idom->loop == block->loop->parent)
      hoist_from(f, block->loop, &own_blocks[block->index], values);
  }
}

const pass hoist_pass = {
    .name = "hoist",
    .description = "moves costly invariant code out of loops",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = hoist,
};
