/* The selection pass: blocks, phis and conversions, and who selects the rest. */
#include "r600/passes.h"
#include "r600/select/selector.h"

enum { LEAST_GPRS = 4 };

void r600_refuse(const selector *s, const char *what) {
  ir_fail(s->g, s->inst, "%s is not supported on %s", what, s->chip->name);
}

/* Fetches and reads of local memory extend for nothing. Returns whether the narrow load `x` now does so. */
static bool extend_in_load(const selector *s, ir_operand x, bool is_signed) {
  ir_value narrow = ir_src(s->inst, 0);
  ir_inst *load = ir_def_if(s->g, narrow, IR_LOAD) ? ir_def_of(s->f, x.value) : NULL;
  if (!load || (is_signed && ir_info(s->g, narrow)->uses > 1)) return false;
  r600_access access = r600_access_of(load);
  if (load->op == R600_P_FETCH && access.size < 4) {
    access.is_signed = is_signed;
    load->imm = access.imm;
    return true;
  }
  bool is_byte = r600_is_alu(load, R600_LDS_UBYTE_READ_RET);
  if (!is_byte && !r600_is_alu(load, R600_LDS_USHORT_READ_RET)) return false;
  if (is_signed) load->op = R600_FIRST_ALU_OP + (is_byte ? R600_LDS_BYTE_READ_RET : R600_LDS_SHORT_READ_RET);
  return true;
}

static ir_operand select_extension(selector *s, bool is_signed) {
  unsigned bits = ir_bits(s->g, ir_src(s->inst, 0));
  ir_operand x = r600_modified_operand(s, ir_src(s->inst, 0));
  if (bits == 1 && !is_signed)
    return R600_ALU(s, x.flags ? R600_ADD_INT : R600_AND_INT, r600_operand(x.value), number(s, 1));
  x = source(s, 0);
  return bits == 1 || extend_in_load(s, x, is_signed) ? x : r600_extend(s, x, bits, is_signed);
}

static ir_operand select_truncation(selector *s) {
  ir_operand x = source(s, 0);
  if (result_bits(s) > 1) return x;
  if (!ir_fits_unsigned(s->g, ir_src(s->inst, 0), 1) || ir_bits(s->g, ir_src(s->inst, 0)) < 32)
    x = R600_ALU(s, R600_AND_INT, x, number(s, 1));
  return R600_ALU(s, R600_SETNE_INT, x, number(s, 0));
}

static ir_operand select_sign_operation(selector *s) {
  ir_operand x = r600_modified_operand(s, ir_src(s->inst, 0));
  if (s->inst->op == IR_FNEG) return r600_negated(s, x);
  if (is_number(s, x)) return number(s, number_in(s, x) & INT32_MAX);
  x.flags = IR_ABSOLUTE;
  return x;
}

static ir_operand select_symbol(selector *s) {
  const ir_symbol *symbol = &s->g->module->symbols.at[s->inst->imm];
  if (symbol->function) r600_refuse(s, "the address of a function");
  return r600_named_operand(s, R600_P_ADDRESS, s->inst->imm, s->inst->offset);
}

static ir_operand select_sum(selector *s) {
  ir_operand x = source(s, 0), y = source(s, 1);
  if (is_number(s, y)) return r600_add(s, x, number_in(s, y));
  return r600_add(s, y, number_in(s, x));
}

static bool is_known_address(const selector *s, unsigned i) {
  ir_value v = s->selected[ir_src(s->inst, i)].value;
  return v && ir_is_const(s->f, v) && !s->selected[ir_src(s->inst, i)].flags;
}

static ir_operand select_value(selector *s) {
  ir_op op = s->inst->op;
  switch (op) {
  case IR_ICMP:
  case IR_FCMP: return r600_select_comparison(s);
  case IR_SELECT: return r600_select_choice(s);
  case IR_ZEXT:
  case IR_SEXT: return select_extension(s, op == IR_SEXT);
  case IR_TRUNC: return select_truncation(s);
  case IR_FNEG:
  case IR_FABS: return select_sign_operation(s);
  case IR_SYMBOL: return select_symbol(s);
  case IR_SLOT: return number(s, s->slot_offsets[s->inst->imm]);
  case IR_ADD: return is_known_address(s, 0) || is_known_address(s, 1) ? select_sum(s) : r600_apply_rules(s);
  case IR_AND:
  case IR_OR:
  case IR_XOR: return result_bits(s) == 1 ? r600_select_logic(s) : r600_apply_rules(s);
  default: return r600_apply_rules(s);
  }
}

static bool is_in_gpr(const ir_operand *parameter) { return parameter->reg != ABI_CONSTANT_BUFFER_REGISTER; }

/* Every function starts with them, even if it has none. */
static void insert_parameters(selector *s) {
  unsigned count = 0;
  for (unsigned i = 0; s->inst->op == IR_PARAMS && i < s->inst->def_count; i++)
    count += is_in_gpr(&ir_defs(s->inst)[i]);
  r600_insert(&s->b, IR_PARAMS, count, 0, NULL);
}

static void select_parameters(selector *s) {
  ir_operand *next = ir_defs(s->b.block->first);
  for (unsigned i = 0; i < s->inst->def_count; i++) {
    const ir_operand *parameter = &ir_defs(s->inst)[i];
    define(s, i, is_in_gpr(parameter) ? r600_operand(next->value) : number(s, 0));
    if (!is_in_gpr(parameter)) continue;
    next->reg = parameter->reg;
    next++->flags = IR_FIXED;
  }
}

static void select_phi(selector *s) {
  ir_inst *phi = ir_inst_new(s->f, IR_PHI, 1, s->inst->src_count);
  ir_value result = ir_new_def(s->f, phi, 0, 32);
  ir_info(s->f, result)->bank = IR_BANK_VECTOR;
  ir_insert(s->b.block, NULL, phi);
  define(s, 0, r600_operand(result));
}

static void select_terminator(selector *s) {
  const ir_block *block = s->inst->block;
  uint32_t guard = r600_of(s->f)->nests[block->index].guard;
  if (guard) r600_insert(&s->b, R600_P_SET_GUARD, 0, R600_LIST(number(s, guard)))->flags = IR_MUST_STAY;
  if (s->inst->op == IR_BRANCH) r600_emit_predicate(s, ir_src(s->inst, 0), !r600_tested_successor(block));
  r600_insert(&s->b, s->inst->op, 0, 0, NULL);
}

static void select_instruction(selector *s) {
  const ir_inst *inst = s->inst;
  if (inst->op == IR_PARAMS) {
    select_parameters(s);
  } else if (inst->op == IR_PHI) {
    select_phi(s);
  } else if (ir_traits(inst) & IR_TERMINATOR) {
    select_terminator(s);
  } else if (inst->op >= IR_LOAD && inst->op <= IR_CMPXCHG) {
    r600_select_access(s);
  } else if (inst->op == IR_FENCE || inst->op == IR_BARRIER) {
    r600_select_barrier(s);
  } else if (inst->op == IR_INTRINSIC) {
    r600_select_intrinsic(s);
  } else if (inst->op == IR_SPLIT) {
    define(s, 0, source(s, 0));
    define(s, 1, R600_ALU(s, R600_LSHR_INT, source(s, 0), number(s, 16)));
  } else {
    ir_operand result = inst->def_count == 1 ? select_value(s) : R600_ABSENT;
    if (!result.value) r600_refuse(s, arena_format(ir_scratch(s->f), "'%s'", ir_generic_ops[inst->op].name));
    define(s, 0, result);
  }
}

/* What must be computed for an edge goes in front of the branch if that keeps the edge's block empty. */
static void fill_phi(selector *s, const ir_inst *generic) {
  ir_inst *phi = ir_def_of(s->f, s->selected[ir_def(generic, 0)].value);
  s->inst = generic;
  for (unsigned i = 0; i < phi->src_count; i++) {
    ir_block *pred = phi->block->logical.preds.at[i];
    bool is_bare_edge = pred->first == pred->last && pred->logical.preds.count == 1 &&
                        pred->idom->loop == pred->loop && pred->idom->logical.succ_count == 2;
    s->b = ir_before(s->f, is_bare_edge ? pred->idom->last->prev : pred->last);
    ir_operand x = r600_modified_operand(s, ir_src(generic, i));
    if (x.flags && ir_bits(s->g, ir_src(generic, i)) == 1)
      x.value = ir_def(
          r600_insert(&s->b, R600_FIRST_ALU_OP + R600_NOT_INT, 1, R600_LIST(r600_operand(x.value))), 0);
    else if (x.flags || (!r600_is_register(s->f, x.value) && !ir_is_undef(s->f, x.value)))
      x.value = r600_insert_move(&s->b, x);
    ir_set_src(s->f, phi, i, x.value);
  }
}

/* The GPRs up to the last one that a shader's layout has a use for. */
static unsigned count_input_gprs(const abi_layout *layout) {
  regset taken = layout->arguments.registers;
  regset_unite(&taken, &layout->reserved);
  unsigned count = 0;
  for (unsigned reg = regset_next(&taken, REG_VGPR0); reg < REG_COUNT; reg = regset_next(&taken, reg + 1))
    count = (reg - REG_VGPR0) / R600_CHANNELS + 1;
  return count;
}

/* A kernel's inputs leave the last channel free. A compute shader runs as a kernel does. */
static r600_function *describe_function(compilation *c, ir_function *f) {
  const abi_entry *entry = f->layout->entry;
  r600_function *m = arena_new(&f->arena, r600_function, 1);
  m->chip = c->chip;
  m->stage = entry->stage == ABI_STAGE_CS ? ABI_STAGE_KERNEL : entry->stage;
  if (m->stage != ABI_STAGE_KERNEL && (entry->lds_bytes || entry->uses_dynamic_lds))
    ir_fail(f, NULL, "local memory in a shader is not supported on %s", c->chip->name);
  m->nests = r600_find_nesting(f);
  for (uint32_t i = 0; i < f->blocks.count; i++) m->has_guard |= m->nests[i].guard != 0;
  m->guard_gpr = m->input_gprs = count_input_gprs(f->layout);
  m->frame_gpr = m->guard_gpr + m->has_guard;
  m->gpr_limit = c->max_vgprs ? MIN(c->max_vgprs, R600_USABLE_GPRS) : R600_USABLE_GPRS;
  unsigned least = MAX(LEAST_GPRS, (unsigned)divide_up(4ULL * m->frame_gpr, 3));
  if (m->gpr_limit >= least) return m;
  c->needed_vgprs = least;
  ir_fail(f, NULL, "needs at least %u GPRs on %s, but may have %u", least, c->chip->name, m->gpr_limit);
}

static void select_function(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  f->machine = describe_function(c, f);
  const ir_function generic = *f;
  selector s = {.chip = c->chip, .g = &generic, .f = f, .origins = r600_trace_origins(f)};
  s.selected = arena_new(ir_scratch(f), ir_operand, generic.values.count);
  r600_lay_out_frame(&s);
  ir_restart_values(f);
  vec(const ir_inst *) phis = {0};
  ir_each_block(block, f) {
    s.inst = block->first;
    block->first = block->last = NULL;
    s.b = ir_at_end(f, block);
    if (!block->index) insert_parameters(&s);
    for (; s.inst; s.inst = s.inst->next) {
      if (s.inst->op == IR_PHI) vec_push(ir_scratch(f), phis, s.inst);
      s.b.location = s.inst->location;
      select_instruction(&s);
    }
  }
  vec_each(phi, phis) fill_phi(&s, *phi);
  ir_sweep(f);
}

const pass r600_select_pass = {
    .name = "select",
    .description = "nests the control flow, and chooses machine instructions",
    .needs = IR_HAS_SSA | IR_HAS_ONLY_ENTRIES | IR_HAS_ABI | IR_HAS_LEGAL_OPS | IR_HAS_CANONICAL_CFG,
    .refuses = IR_HAS_MACHINE_OPS,
    .gives = IR_HAS_MACHINE_OPS,
    .run_on_function = select_function,
};
