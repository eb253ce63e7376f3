/* Whole-wave and strict whole-quad values. The pure computation of such a value is repeated between a
 * pair of instructions that widen exec and put it back. Registers are allocated as for any other code; the
 * frame pass saves the inactive lanes of those that are written in between.
 *
 * No register keeps its inactive lanes from one such region to the next, so a value that goes on to another
 * block is carried there in a stack slot. */
#include "abi/layout.h"
#include "gcn/lane_modes.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/uniformity.h"

typedef struct region {
  ir_function *f;
  ir_inst *enter;
  ir_builder b;
  ir_value *copies; /* by value: what stands for it in the region */
  uint32_t *slots;  /* by value: where it is carried, plus one. A phi arrives in the slot after that. */
  uint32_t inside;  /* the mark of what this region repeats; none is 0 */
  unsigned mode;    /* the widest ir_lanes that the function asks for */
} region;

static bool can_be_repeated(const ir_inst *inst) {
  bool is_invariant_load = inst->op == IR_LOAD && (inst->memory.flags & IR_INVARIANT);
  bool is_lane_operation = (ir_traits(inst) & IR_CONVERGENT) && inst->op != IR_IN_LANES;
  return !ir_has_effect(inst) && (is_invariant_load || is_lane_operation || (ir_traits(inst) & IR_PURE));
}

static unsigned first_wide_source(const ir_inst *inst) { return inst->op == IR_SET_INACTIVE; }

/* Where lanes have come different ways, only the active ones have a value to carry. */
static bool can_be_carried(const ir_function *f, ir_value v, const ir_block *user) {
  const ir_inst *def = ir_def_of(f, v);
  if (!def || !ir_info(f, v)->divergent || ir_bits(f, v) > 64) return false;
  for (const ir_loop *loop = def->block->loop; !ir_loop_contains(loop, user); loop = loop->parent) {
    if (loop->divergent) return false;
  }
  /* A function that is jumped to gets values in its inactive lanes too. */
  if (def->op == IR_PARAMS) return f->layout->exit == ABI_EXIT_JUMP;
  return def->op == IR_PHI ? !def->block->waits : can_be_repeated(def);
}

static void give_slots(const region *r, ir_value v) {
  ir_function *f = r->f;
  if (r->slots[v]) return;
  r->slots[v] = f->slots.count + 1;
  for (int i = ir_def_of(f, v)->op == IR_PHI; i >= 0; i--) vec_push(&f->arena, f->slots, (ir_slot){8, 4});
}

typedef vec(ir_inst *) inst_vec;

/* Follows the roots' computations backwards, and gives slots to what crosses from one block to another. */
static void find_carried_values(const region *r, const inst_vec *roots) {
  ir_function *f = r->f;
  bool *seen = arena_new(ir_scratch(f), bool, f->values.count);
  inst_vec work = {0};
  vec_each(root, *roots) vec_push(ir_scratch(f), work, *root);
  while (work.count) {
    const ir_inst *inst = vec_pop(work);
    for (unsigned i = first_wide_source(inst); i < inst->src_count; i++) {
      ir_value v = ir_src(inst, i);
      const ir_block *user = inst->op == IR_PHI ? inst->block->logical.preds.at[i] : inst->block;
      ir_inst *def = ir_def_of(f, v);
      bool is_near = def && def->block == user && def->op != IR_PHI && def->op != IR_PARAMS;
      if (is_near ? !can_be_repeated(def) : !can_be_carried(f, v, user)) continue;
      if (!is_near) give_slots(r, v);
      if (!seen[v]) vec_push(ir_scratch(f), work, def);
      seen[v] = true;
    }
  }
}

/* Marks what the value is computed from in the block, and lists that from the last to the first. */
static inst_vec mark_computation(region *r, ir_value v, const ir_block *block) {
  inst_vec found = {0};
  ir_inst *inst = ir_def_of(r->f, v);
  r->inside++;
  if (!inst || inst->block != block || !can_be_repeated(inst)) return found;
  inst->mark = r->inside;
  for (uint32_t marked = 1; found.count < marked; inst = inst->prev) {
    if (inst->mark != r->inside) continue;
    vec_push(ir_scratch(r->f), found, inst);
    for (unsigned i = first_wide_source(inst); i < inst->src_count; i++) {
      ir_inst *def = ir_def_of(r->f, ir_src(inst, i));
      if (!def || def->block != block || def->mark == r->inside || !can_be_repeated(def)) continue;
      def->mark = r->inside;
      marked++;
    }
  }
  return found;
}

static const ir_memory in_slot = {.space = IR_SPACE_PRIVATE, .align_log2 = 2};

static ir_value slot_address(region *r, uint32_t slot) { return ir_build(&r->b, IR_SLOT, 32, slot, 0, NULL); }

static ir_value load_slot(region *r, uint32_t slot, unsigned bits) {
  ir_value dwords[2];
  unsigned count = (unsigned)divide_up(bits, 32);
  for (unsigned i = 0; i < count; i++)
    dwords[i] = ir_load(&r->b, in_slot, slot_address(r, slot), 4 * (int)i, 32);
  return ir_resize(&r->b, IR_ZEXT, bits, ir_collect(&r->b, count, dwords));
}

static void store_slot(region *r, uint32_t slot, ir_value v) {
  ir_value dwords[2];
  unsigned count = (unsigned)divide_up(ir_bits(r->f, v), 32);
  ir_split(&r->b, ir_resize(&r->b, IR_ZEXT, 32 * count, v), count, dwords);
  for (unsigned i = 0; i < count; i++) ir_store(&r->b, in_slot, slot_address(r, slot), 4 * (int)i, dwords[i]);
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

static ir_value in_region(region *r, ir_value v) {
  const ir_inst *def = ir_def_of(r->f, v);
  if (def && def->block == r->b.block && def->mark == r->inside) return r->copies[v];
  if (def && r->slots[v] && can_be_carried(r->f, v, r->b.block))
    return load_slot(r, r->slots[v] - 1, ir_bits(r->f, v));
  return from_outside(r, v);
}

static void repeat(region *r, const ir_inst *inst) {
  if (inst->op == IR_SET_INACTIVE) {
    r->copies[ir_def(inst, 0)] =
        ir_select(&r->b, ir_def(r->enter, 0), ir_src(inst, 0), in_region(r, ir_src(inst, 1)));
    return;
  }
  ir_inst *copy = ir_inst_new(r->f, inst->op, inst->def_count, inst->src_count);
  *copy = *inst;
  copy->mark = 0;
  for (unsigned i = 0; i < inst->src_count; i++) ir_set_src(r->f, copy, i, in_region(r, ir_src(inst, i)));
  for (unsigned i = 0; i < inst->def_count; i++)
    r->copies[ir_def(inst, i)] = ir_new_def(r->f, copy, i, ir_bits(r->f, ir_def(inst, i)));
  ir_insert(r->b.block, r->b.before, copy);
}

/* Widens exec in front of `place`, and computes `v` there. */
static ir_value open_region(region *r, ir_inst *place, unsigned mode, ir_value v) {
  inst_vec computation = mark_computation(r, v, place->block);
  r->b = ir_before(r->f, place);
  r->enter = ir_def_of(r->f, ir_build(&r->b, IR_ENTER_LANES, 1, mode, 0, NULL));
  while (computation.count) repeat(r, vec_pop(computation));
  return in_region(r, v);
}

/* The root itself becomes the instruction that ends the region. */
static void lower_root(region *r, ir_inst *root) {
  ir_value result = open_region(r, root, root->imm, ir_src(root, 0));
  ir_inst *leave = ir_resize_sources(r->f, root, 2);
  leave->op = IR_LEAVE_LANES;
  ir_set_src(r->f, leave, 0, ir_def(r->enter, 0));
  ir_set_src(r->f, leave, 1, result);
}

static void close_with_store(region *r, uint32_t slot, ir_value v) {
  store_slot(r, slot, v);
  ir_value srcs[] = {ir_def(r->enter, 0), ir_const(r->f, 32, 0)};
  ir_new_def(r->f, ir_emit(&r->b, IR_LEAVE_LANES, 1, 2, srcs), 0, 32);
}

/* An edge may read one phi after it has written another, so each arrives in a slot apart. */
static void carry_phi(region *r, const ir_inst *phi, uint32_t slot) {
  for (unsigned i = 0; i < phi->src_count; i++)
    close_with_store(r, slot + 1,
                     open_region(r, phi->block->logical.preds.at[i]->last, r->mode, ir_src(phi, i)));
  open_region(r, ir_first_after_phis(phi->block), r->mode, ir_undef(r->f, 32));
  close_with_store(r, slot, load_slot(r, slot + 1, ir_bits(r->f, ir_def(phi, 0))));
}

static void carry(region *r, ir_value v) {
  const ir_inst *def = ir_def_of(r->f, v);
  if (def->op == IR_PHI) {
    carry_phi(r, def, r->slots[v] - 1);
  } else if (def->op == IR_PARAMS) {
    open_region(r, def->next, r->mode, ir_undef(r->f, 32));
    close_with_store(r, r->slots[v] - 1, v);
  } else {
    close_with_store(r, r->slots[v] - 1, open_region(r, def->block->last, r->mode, v));
  }
}

static inst_vec find_roots(region *r) {
  inst_vec roots = {0};
  ir_each_block(block, r->f) {
    ir_each_inst(inst, block) {
      inst->mark = 0;
      if (inst->op != IR_IN_LANES || inst->imm == IR_LANES_HELPERS) continue;
      vec_push(ir_scratch(r->f), roots, inst);
      r->mode = MAX(r->mode, inst->imm);
    }
  }
  return roots;
}

void gcn_lower_strict_lanes(ir_function *f) {
  ir_make_canonical(f);
  ir_sweep(f);
  ir_analyse_uniformity(f);
  uint32_t value_count = f->values.count;
  region r = {.f = f,
              .copies = arena_array(ir_scratch(f), ir_value, value_count),
              .slots = arena_new(ir_scratch(f), uint32_t, value_count)};
  inst_vec roots = find_roots(&r);
  find_carried_values(&r, &roots);
  vec_each(root, roots) lower_root(&r, *root);
  for (ir_value v = 1; v < value_count; v++) {
    if (r.slots[v]) carry(&r, v);
  }
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_SET_INACTIVE) ir_replace(f, ir_def(inst, 0), ir_src(inst, 0));
    }
  }
  ir_sweep(f);
}
