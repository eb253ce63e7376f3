/* Whole-wave and strict whole-quad values. The pure computation of such a value is repeated between a
 * pair of instructions that widen exec and put it back. Registers are allocated as for any other code; the
 * frame pass saves the inactive lanes of those that are written in between. */
#include "gcn/lane_modes.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/uniformity.h"

typedef struct region {
  ir_function *f;
  ir_inst *enter;
  ir_builder b;
  ir_value *copies; /* by value: what stands for it in the region */
} region;

enum { OUTSIDE, INSIDE };

static bool can_be_repeated(const ir_inst *inst) {
  bool is_invariant_load = inst->op == IR_LOAD && (inst->memory.flags & IR_INVARIANT);
  bool is_lane_operation = (ir_traits(inst) & IR_CONVERGENT) && inst->op != IR_IN_LANES;
  return !ir_has_effect(inst) && (is_invariant_load || is_lane_operation || (ir_traits(inst) & IR_PURE));
}

/* Marks what the value is computed from, and returns the first of that. */
static ir_inst *mark_computation(const ir_function *f, ir_inst *root) {
  ir_each_inst(inst, root->block) inst->mark = OUTSIDE;
  ir_inst *first = root;
  root->mark = INSIDE;
  for (ir_inst *inst = root; inst; inst = inst->prev) {
    if (inst->mark != INSIDE) continue;
    first = inst;
    for (unsigned i = inst->op == IR_SET_INACTIVE; i < inst->src_count; i++) {
      ir_inst *def = ir_def_of(f, ir_resolve(f, ir_src(inst, i)));
      if (def && def->block == root->block && can_be_repeated(def)) def->mark = INSIDE;
    }
  }
  return first;
}

/* A uniform value may be in a vector register, and so be missing from the lanes that were off. */
static ir_value from_outside(const region *r, ir_value v) {
  unsigned bits = ir_bits(r->f, v);
  if (!ir_def_of(r->f, v) || (bits != 32 && bits != 64) || ir_is_divergent_in(r->f, v, r->b.block)) return v;
  ir_builder b = ir_before(r->f, r->enter);
  ir_value dwords[2];
  ir_split(&b, v, bits / 32, dwords);
  for (unsigned i = 0; i < bits / 32; i++) dwords[i] = ir_op1(&b, IR_READ_FIRST_LANE, dwords[i]);
  return ir_collect(&b, bits / 32, dwords);
}

static ir_value in_region(const region *r, ir_value v) {
  v = ir_resolve(r->f, v);
  const ir_inst *def = ir_def_of(r->f, v);
  return def && def->block == r->b.block && def->mark == INSIDE ? r->copies[v] : from_outside(r, v);
}

static void repeat(region *r, const ir_inst *inst) {
  if (inst->op == IR_SET_INACTIVE) {
    r->copies[ir_def(inst, 0)] =
        ir_select(&r->b, ir_def(r->enter, 0), ir_src(inst, 0), in_region(r, ir_src(inst, 1)));
    return;
  }
  ir_inst *copy = ir_inst_new(r->f, inst->op, inst->def_count, inst->src_count);
  *copy = *inst;
  copy->mark = OUTSIDE;
  for (unsigned i = 0; i < inst->src_count; i++) ir_set_src(r->f, copy, i, in_region(r, ir_src(inst, i)));
  for (unsigned i = 0; i < inst->def_count; i++)
    r->copies[ir_def(inst, i)] = ir_new_def(r->f, copy, i, ir_bits(r->f, ir_def(inst, i)));
  ir_insert(r->b.block, r->b.before, copy);
}

/* The root itself becomes the instruction that ends the region. */
static void make_region(region *r, ir_inst *root) {
  ir_function *f = r->f;
  const ir_inst *first = mark_computation(f, root);
  r->b = ir_before(f, root);
  r->enter = ir_def_of(f, ir_build(&r->b, IR_ENTER_LANES, 1, root->imm, 0, NULL));
  for (const ir_inst *inst = first == root ? r->enter : first; inst != r->enter; inst = inst->next) {
    if (inst->mark == INSIDE) repeat(r, inst);
  }
  ir_value result = in_region(r, ir_src(root, 0));
  ir_inst *leave = ir_resize_sources(f, root, 2);
  leave->op = IR_LEAVE_LANES;
  leave->mark = OUTSIDE;
  ir_set_src(f, leave, 0, ir_def(r->enter, 0));
  ir_set_src(f, leave, 1, result);
}

void gcn_lower_strict_lanes(ir_function *f) {
  ir_make_canonical(f);
  ir_analyse_uniformity(f);
  region r = {.f = f, .copies = arena_array(ir_scratch(f), ir_value, f->values.count)};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_IN_LANES && inst->imm != IR_LANES_HELPERS) make_region(&r, inst);
    }
  }
  ir_sweep(f);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_SET_INACTIVE) continue;
      if (r.enter) ir_fail(f, inst, "a whole-wave value that outlives its block is not supported");
      ir_replace(f, ir_def(inst, 0), ir_src(inst, 0));
    }
  }
  ir_sweep(f);
}
