/* The selection pass: blocks, phis and branches, and who selects the rest. */
#include "gcn/passes.h"
#include "gcn/regalloc/regalloc.h"
#include "gcn/select/intrinsics.h"
#include "ir/assembly.h"

void refuse(const selector *s, const char *what) {
  ir_fail(s->f, s->inst, "%s is not supported on %s", what, s->chip->name);
}

ir_inst *emit_pseudo(selector *s, ir_op op, unsigned def_count, unsigned src_count) {
  ir_inst *inst = ir_inst_new(s->f, op, def_count, src_count);
  inst->payload = s->inst->payload;
  inst->memory = s->inst->memory;
  inst->location = s->inst->location;
  ir_insert(s->b.block, s->b.before, inst);
  return inst;
}

/* Guesses whether a uniform value that a loop carries will be computed on the vector unit. A wrong guess
 * costs a move. */
static bool will_be_vector(const selector *s, ir_value generic, unsigned depth) {
  const ir_inst *def = ir_def_of(s->g, generic);
  if (!def || ir_bits(s->g, generic) == 1) return false;
  if (s->selected[generic]) return is_vector(s, gcn_value(s->selected[generic]));
  if (def->op == IR_LOAD)
    return def->memory.space != IR_SPACE_CONSTANT && !(def->memory.flags & (IR_INVARIANT | IR_UNCLOBBERED));
  if (ir_traits(def) & IR_FLOAT_MATH &&
      (!chip_has(s->chip, FEATURE_SCALAR_FLOAT) || ir_bits(s->g, generic) > 32))
    return true;
  if (ir_traits(def) & IR_READS) return true;
  for (unsigned i = 0; depth && i < MIN(def->src_count, 3); i++) {
    if (will_be_vector(s, ir_src(def, i), depth - 1)) return true;
  }
  return false;
}

static ir_bank bank_of_phi(const selector *s, const ir_inst *phi) {
  if (ir_bits(s->g, ir_def(phi, 0)) == 1) return IR_BANK_SCALAR;
  if (ir_info(s->g, ir_def(phi, 0))->divergent) return IR_BANK_VECTOR;
  ir_each_src(src, phi) {
    if (will_be_vector(s, src->value, 4)) return IR_BANK_VECTOR;
  }
  return IR_BANK_SCALAR;
}

static void select_phi(selector *s) {
  unsigned dwords = result_bits(s) == 1 ? gcn_mask_dwords(s->f) : (unsigned)divide_up(result_bits(s), 32);
  ir_operand result = gcn_new_result(s->f, bank_of_phi(s, s->inst), dwords);
  ir_set_def(s->f, emit_pseudo(s, IR_PHI, 1, s->inst->src_count), 0, result.value);
  define(s, ir_def(s->inst, 0), result);
}

/* A copy between banks goes in front of the branch if that keeps an edge's block empty. */
static void fill_phi(selector *s, const ir_inst *generic) {
  ir_inst *phi = ir_def_of(s->f, s->selected[ir_def(generic, 0)]);
  s->inst = generic;
  for (unsigned i = 0; i < phi->src_count; i++) {
    ir_block *pred = phi->block->logical.preds.at[i];
    bool is_bare_edge = pred->first->op == IR_JUMP && pred->logical.preds.count == 1;
    s->b = gcn_before_terminator(s->f, is_bare_edge ? pred->idom : pred);
    ir_set_src(s->f, phi, i, for_bank(s, source(s, i), ir_info(s->f, ir_def(phi, 0))->bank).value);
  }
}

static void select_branch(selector *s) {
  ir_block *block = s->b.block;
  bool inverted = false;
  ir_value condition = ir_src(s->inst, 0);
  const ir_inst *negation = visible_def(s, condition, IR_XOR);
  if (block->diverges && negation && ir_is_const(s->g, ir_src(negation, 1))) {
    inverted = ir_const_value(s->g, ir_src(negation, 1));
    condition = ir_src(negation, 0);
  }
  ir_operand src = block->diverges ? operand_of(s, condition) : condition_in_scc(s, condition, &inverted);
  if (ir_is_undef(s->f, src.value)) src = gcn_value(ir_const(s->f, s->f->wave_size, 0));
  ir_srcs(emit_pseudo(s, IR_BRANCH, 0, 1))[0] = src;
  if (!inverted) return;
  ir_block *first = block->logical.succs[0];
  block->logical.succs[0] = block->logical.succs[1];
  block->logical.succs[1] = first;
}

static bool can_be_scalar(selector *s) {
  const ir_inst *inst = s->inst;
  if (!inst->def_count || ir_info(s->g, ir_def(inst, 0))->divergent) return false;
  ir_each_src(src, inst) {
    if (is_vector(s, gcn_value(s->selected[src->value]))) return false;
  }
  return true;
}

static bool select_without_rules(selector *s) {
  ir_op op = s->inst->op;
  if (op == IR_FMA || op == IR_HW_MAD) return select_packed(s);
  if (op >= IR_FADD && op <= IR_TRIG_PREOP && op != IR_FCMP && op != IR_FCLASS) return select_float(s);
  return select_boolean(s) || (op == IR_COLLECT && select_packed(s)) || select_integer(s);
}

static void select_arithmetic(selector *s) {
  const char *name = ir_generic_ops[s->inst->op].name;
  if (!s->inst->def_count) refuse(s, name);
  if (select_without_rules(s)) return;
  ir_operand result = apply_rules(s);
  if (!result.value) refuse(s, arena_format(ir_scratch(s->f), "'%s' of %u bits", name, result_bits(s)));
  define(s, ir_def(s->inst, 0), result);
}

static void select_instruction(selector *s) {
  switch (s->inst->op) {
  case IR_PHI: select_phi(s); break;
  case IR_BRANCH: select_branch(s); break;
  case IR_PARAMS: select_params(s); break;
  case IR_CALL: select_call(s); break;
  case IR_RETURN:
  case IR_UNREACHABLE: select_return(s); break;
  case IR_LOAD: select_load(s); break;
  case IR_STORE: select_store(s); break;
  case IR_ATOMIC:
  case IR_CMPXCHG: select_atomic(s); break;
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_LOAD:
  case IR_IMAGE_STORE:
  case IR_IMAGE_ATOMIC:
  case IR_IMAGE_SIZE: select_image(s); break;
  case IR_BUFFER_LOAD:
  case IR_BUFFER_STORE:
  case IR_BUFFER_ATOMIC: select_buffer(s); break;
  case IR_BUFFER_TO_LDS:
  case IR_GLOBAL_TO_LDS: select_load_to_lds(s); break;
  case IR_TARGET_PURE:
  case IR_TARGET_CONVERGENT:
  case IR_TARGET_EFFECT: select_intrinsic(s); break;
  case IR_SLOT:
  case IR_INCOMING:
  case IR_OUTGOING: define(s, ir_def(s->inst, 0), frame_address(s, s->inst)); break;
  case IR_ALLOCA:
  case IR_STACK_SAVE:
  case IR_STACK_RESTORE: select_stack_operation(s); break;
  case IR_JUMP:
  case IR_HOLD:
  case IR_SYMBOL:
  case IR_APERTURE:
  case IR_FENCE:
  case IR_BARRIER:
  case IR_TRAP:
  case IR_BALLOT:
  case IR_READ_FIRST_LANE:
  case IR_READ_LANE:
  case IR_WRITE_LANE:
  case IR_PUT_LANE:
  case IR_GET_LANE: select_wave_operation(s); break;
  case IR_EXPORT:
  case IR_INTERPOLATE:
  case IR_ANY_IN_QUAD:
  case IR_IN_LANES:
  case IR_END_WAVE:
  case IR_ENTER_LANES:
  case IR_LEAVE_LANES:
  case IR_NARROW_LANES:
  case IR_START_LANES: select_shader_operation(s); break;
  case IR_INTRINSIC:
    if (!ir_is_assembly(s->inst)) refuse(s, s->inst->name);
    select_assembly(s);
    break;
  default: select_arithmetic(s);
  }
}

/* The machine function takes over the blocks, and starts a table of values of its own. */
static void start_machine_function(compilation *c, ir_function *f) {
  gcn_function *m = arena_new(&c->job->arena, gcn_function, 1);
  *m = (gcn_function){.compilation = c, .chip = c->chip, .offset_register = REG_NONE};
  f->machine = m;
  ir_restart_values(f);
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  const ir_function generic = *f;
  selector s = {.c = c, .chip = c->chip, .g = &generic, .f = f};
  s.selected = arena_new(ir_scratch(f), ir_value, generic.values.count);
  start_machine_function(c, f);
  plan_frame(&s);
  gcn_set_budget(c, f);
  vec(const ir_inst *) phis = {0};
  ir_each_block(block, f) {
    s.inst = block->first;
    block->first = block->last = NULL;
    s.b = ir_at_end(f, block);
    for (; s.inst; s.inst = s.inst->next) {
      if (s.inst->op == IR_PHI) vec_push(ir_scratch(f), phis, s.inst);
      s.b.location = s.inst->location;
      s.scalar = can_be_scalar(&s);
      select_instruction(&s);
    }
  }
  vec_each(phi, phis) fill_phi(&s, *phi);
  ir_sweep(f);
}

const pass gcn_select_pass = {
    .name = "select",
    .description = "choose GCN instructions",
    .needs = IR_HAS_SSA | IR_HAS_ABI | IR_HAS_LEGAL_OPS | IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY |
             IR_HAS_SCALAR_OPERANDS | IR_HAS_LANE_MODES,
    .refuses = IR_HAS_MACHINE_OPS,
    .gives = IR_HAS_MACHINE_OPS,
    .run_on_function = run,
};
