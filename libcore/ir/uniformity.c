/* Uniformity analysis.
 *
 * The wave visits blocks in the function's order, always going to the earliest one that may hold lanes.
 * The analysis follows that walk. An edge that passes no such block is a plain jump. Any other edge
 * leaves its lanes waiting at its target, where they may meet lanes from other edges, so the phis of a
 * block that waits are divergent. Nothing else about control flow matters, except that lanes which
 * leave a loop in different iterations take different values along. */
#include "ir/uniformity.h"

#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/intrinsic.h"
#include "ir/passes.h"

typedef struct analysis {
  ir_function *f;
  ir_block_vec waiting;  /* the latest first */
  ir_block_vec *carried; /* by loop header: exits that hold lanes from earlier iterations */
  bool again;            /* something changed that the walk had already relied on */
} analysis;

static bool leaves_divergent_loop(const ir_inst *def, const ir_block *user) {
  for (const ir_loop *loop = def->block->loop; !ir_loop_contains(loop, user); loop = loop->parent) {
    if (loop->divergent) return true;
  }
  return false;
}

bool ir_is_divergent_in(const ir_function *f, ir_value v, const ir_block *user) {
  const ir_value_info *info = ir_info(f, v);
  return info->divergent || (info->kind == IR_RESULT && leaves_divergent_loop(info->def, user));
}

static const ir_block *user_of_source(const ir_inst *inst, unsigned i) {
  return inst->op == IR_PHI ? inst->block->logical.preds.at[i] : inst->block;
}

static bool has_divergent_source(const ir_function *f, const ir_inst *inst) {
  for (unsigned i = 0; i < inst->src_count; i++) {
    if (ir_is_divergent_in(f, ir_src(inst, i), user_of_source(inst, i))) return true;
  }
  return false;
}

static bool gives_divergent_results(const ir_function *f, const ir_inst *inst) {
  switch (inst->op) {
  case IR_READ_FIRST_LANE:
  case IR_READ_LANE:
  case IR_BALLOT:
  case IR_GET_LANE:
  case IR_ALLOCA: return false;
  case IR_HOLD:
  case IR_INTERPOLATE:
  case IR_IS_ALIVE:
  case IR_SET_INACTIVE:
  case IR_ENTER_LANES:
  case IR_WRITE_LANE:
  case IR_ATOMIC:
  case IR_CMPXCHG:
  case IR_IMAGE_ATOMIC:
  case IR_BUFFER_ATOMIC:
  case IR_INTRINSIC: return true;
  case IR_TARGET_PURE: return ir_intrinsics[inst->imm].divergent || has_divergent_source(f, inst);
  case IR_TARGET_CONVERGENT:
  case IR_TARGET_EFFECT: return ir_intrinsics[inst->imm].divergent;
  case IR_INPUT: return inst->imm <= IR_INPUT_LOCAL_ID_Z;
  case IR_PHI: return inst->block->waits || has_divergent_source(f, inst);
  case IR_LOAD:
    /* One private address is another place in each lane. */
    if (inst->memory.space == IR_SPACE_PRIVATE || inst->memory.space == IR_SPACE_FLAT) return true;
    return has_divergent_source(f, inst);
  default: return has_divergent_source(f, inst);
  }
}

/* A parameter or a call's result. One bit in a scalar register is a lane mask. */
static bool arrives_divergent(const ir_function *f, const ir_inst *inst, const ir_operand *def) {
  if (def->flags & IR_FIXED) return def->reg >= REG_VGPR0 || ir_bits(f, def->value) == 1;
  return inst->op == IR_CALL || strcmp(f->signature->convention, "amdgpu_kernel") != 0;
}

static void visit_instructions(ir_function *f, const ir_block *block) {
  ir_each_inst(inst, block) {
    if (inst->op == IR_PARAMS || inst->op == IR_CALL) {
      ir_each_def(def, inst) ir_info(f, def->value)->divergent = arrives_divergent(f, inst, def);
    } else if (inst->def_count && !ir_info(f, ir_def(inst, 0))->divergent &&
               gives_divergent_results(f, inst)) {
      ir_each_def(def, inst) ir_info(f, def->value)->divergent = true;
    }
  }
}

static void add_waiting(analysis *a, ir_block *block) {
  block->waits = true;
  unsigned at = a->waiting.count;
  while (at && a->waiting.at[at - 1]->index < block->index) at--;
  if (at && a->waiting.at[at - 1] == block) return;
  vec_push(ir_scratch(a->f), a->waiting, block);
  for (unsigned i = a->waiting.count - 1; i > at; i--) a->waiting.at[i] = a->waiting.at[i - 1];
  a->waiting.at[at] = block;
}

static void start_diverging(analysis *a, ir_block *block) {
  block->diverges = true;
  for (unsigned i = 0; i < 2; i++) {
    ir_block *succ = block->logical.succs[i];
    ir_loop *outermost = NULL;
    for (ir_loop *loop = block->loop; !ir_loop_contains(loop, succ); loop = loop->parent) {
      loop->divergent = true;
      outermost = loop;
    }
    if (!outermost) continue;
    vec_push(ir_scratch(a->f), a->carried[outermost->header->index], succ);
    a->again = true;
  }
}

static bool passes_waiting_block(const ir_block *from, const ir_block *to) {
  return from->next_waiting && from->next_waiting->index < to->index;
}

static void visit_branch(analysis *a, ir_block *block) {
  ir_block **succs = block->logical.succs;
  if (!block->diverges && (ir_is_divergent_in(a->f, ir_src(block->last, 0), block) ||
                           passes_waiting_block(block, succs[0]) || passes_waiting_block(block, succs[1])))
    start_diverging(a, block);
  if (!block->diverges) return;
  add_waiting(a, succs[0]);
  add_waiting(a, succs[1]);
}

static void visit_jump(analysis *a, const ir_block *block) {
  ir_block *succ = block->logical.succs[0];
  if (passes_waiting_block(block, succ)) add_waiting(a, succ);
  if (succ->index > block->index) return;
  ir_each_phi(phi, succ)
    a->again |= !ir_info(a->f, ir_def(phi, 0))->divergent && has_divergent_source(a->f, phi);
}

static void visit_block(analysis *a, ir_block *block) {
  if (a->waiting.count && vec_last(a->waiting) == block) a->waiting.count--;
  vec_each(exit, a->carried[block->index]) add_waiting(a, *exit);
  block->next_waiting = a->waiting.count ? vec_last(a->waiting) : NULL;
  visit_instructions(a->f, block);
  if (block->logical.succ_count == 2) visit_branch(a, block);
  if (block->logical.succ_count == 1) visit_jump(a, block);
}

void ir_analyse_uniformity(ir_function *f) {
  vec_each(info, f->values) info->divergent = false;
  ir_each_block(block, f) {
    block->waits = block->diverges = false;
    if (block->loop) block->loop->divergent = false;
  }
  analysis a = {.f = f, .carried = arena_new(ir_scratch(f), ir_block_vec, f->blocks.count)};
  do {
    a.again = false;
    job_poll_now(ir_job(f));
    ir_each_block(block, f) visit_block(&a, block);
  } while (a.again);
}

static ir_value emit_divergent(ir_builder *b, ir_op op, unsigned bits, unsigned count, const ir_value *srcs) {
  ir_value result = ir_new_def(b->f, ir_emit(b, op, 1, count, srcs), 0, bits);
  ir_info(b->f, result)->divergent = true;
  return result;
}

static ir_value hold(ir_function *f, ir_value v) {
  ir_builder b = ir_after(f, ir_def_of(f, v));
  if (ir_bits(f, v) == 1) v = emit_divergent(&b, IR_ZEXT, 32, 1, &v);
  return emit_divergent(&b, IR_HOLD, ir_bits(f, v), 1, &v);
}

/* A later iteration overwrites a scalar register, and so a lane mask, for the lanes that have left too.
 * Such values cross the exit in a vector register. */
static void hold_sources(ir_function *f, ir_inst *inst, ir_value *held) {
  for (unsigned i = 0; i < inst->src_count; i++) {
    ir_value v = ir_src(inst, i);
    const ir_block *user = user_of_source(inst, i);
    const ir_inst *def = ir_def_of(f, v);
    bool is_bit = ir_bits(f, v) == 1;
    if (!def || (ir_info(f, v)->divergent && !is_bit) || !leaves_divergent_loop(def, user)) continue;
    if (!held[v]) held[v] = hold(f, v);
    ir_value use = held[v];
    if (is_bit) {
      ir_builder b = ir_before(f, inst->op == IR_PHI ? user->last : inst);
      use = emit_divergent(&b, IR_ICMP, 1, 2, (ir_value[]){use, ir_const(f, 32, 0)});
      ir_def_of(f, use)->imm = IR_NE;
    }
    ir_set_src(f, inst, i, use);
  }
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)c;
  (void)options;
  ir_analyse_uniformity(f);
  ir_value *held = NULL;
  ir_each_block(block, f) {
    if (!held && block->loop && block->loop->divergent)
      held = arena_new(ir_scratch(f), ir_value, f->values.count);
  }
  if (!held) return;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) hold_sources(f, inst, held);
  }
}

const pass uniformity_pass = {
    .name = "uniformity",
    .description = "find the values and branches that all lanes share",
    .needs = IR_HAS_SSA | IR_HAS_CANONICAL_CFG,
    .refuses = IR_HAS_MACHINE_OPS,
    .gives = IR_HAS_UNIFORMITY,
    .run_on_function = run,
};
