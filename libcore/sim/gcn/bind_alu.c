/* Turns a decoded ALU instruction into plans. */
#include "sim/gcn/machine.h"

/* Which part of an instruction a plan is for. */
typedef struct plan_part {
  isa_op op;
  const isa_operand *result, *sources;
  bool packed, high;
  const chip *mixed; /* null unless the sources are of mixed precision */
} plan_part;

static const operation_binding *binding_of(machine *m, isa_op op) {
  operation_binding *binding = &m->bindings[op];
  return binding->operation || operation_find(isa_name(op), binding) ? binding : NULL;
}

static alu_operand operand_at(alu_place place, unsigned reg, value_type type) {
  return (alu_operand){.place = place, .reg = (uint16_t)reg, .type = type, .width = type.bits};
}

static alu_operand constant_operand(uint64_t value, value_type type) {
  alu_operand operand = operand_at(PLACE_CONSTANT, 0, type);
  operand.constant = value;
  return operand;
}

static alu_operand locate(const isa_operand *from, value_type type) {
  if (from->kind != ISA_REGISTER) return constant_operand(from->value, type);
  switch (from->reg) {
  case REG_NULL:
  case REG_POPS_EXITING_WAVE_ID: return constant_operand(0, type);
  case REG_SHARED_BASE: return constant_operand(SHARED_APERTURE, type);
  case REG_SHARED_LIMIT: return constant_operand(SHARED_APERTURE | UINT32_MAX, type);
  case REG_PRIVATE_BASE: return constant_operand(PRIVATE_APERTURE, type);
  case REG_PRIVATE_LIMIT: return constant_operand(PRIVATE_APERTURE | UINT32_MAX, type);
  default: return operand_at(from->reg >= REG_VGPR0 ? PLACE_VECTOR : PLACE_SCALAR, from->reg, type);
  }
}

static void select_part(alu_operand *operand, const isa_operand *from) {
  if (from->select == ISA_DWORD) return;
  bool word = from->select >= ISA_WORD0;
  operand->shift += word ? 16 * (from->select - ISA_WORD0) : 8 * (from->select - ISA_BYTE0);
  operand->width = word ? 16 : 8;
  operand->padding = from->modifiers & ISA_PRESERVE ? PAD_KEEP
                     : from->modifiers & ISA_SEXT   ? PAD_SIGN
                                                    : PAD_ZEROS;
}

static void take_upper_element(alu_operand *operand, unsigned element_bits) {
  if (element_bits < 32)
    operand->shift += 16;
  else if (operand->place != PLACE_CONSTANT)
    operand->reg++;
}

/* The decoder gives a mixed instruction's inline constants as halves, whichever way they are read. */
static uint64_t as_single(const plan_part *part, uint64_t value) {
  if (value > UINT16_MAX || !isa_is_inline_constant(part->mixed, ISA_F16, value)) return value;
  if ((int16_t)value >= -16 && (int16_t)value <= 64) return (uint32_t)(int16_t)value;
  return sim_narrow(sim_widen(value, SIM_HALF), SIM_SINGLE, SIM_TO_NEAREST);
}

static alu_operand source_from(const isa_operand *from, value_type type, const plan_part *part,
                               unsigned element_bits) {
  unsigned modifiers = from->modifiers;
  if (modifiers & ISA_MIX_F16) type.bits = 16;
  alu_operand operand = locate(from, type);
  if (part->mixed && type.bits == 32 && from->kind == ISA_CONSTANT)
    operand.constant = as_single(part, from->value);
  operand.negate = modifiers & (part->high ? ISA_NEG_HIGH : ISA_NEG);
  operand.absolute = modifiers & ISA_ABS;
  bool upper = part->high ? !(modifiers & ISA_HIGH_FROM_LOW) : modifiers & ISA_HIGH_HALF;
  if (upper && (part->packed || type.bits <= 16))
    take_upper_element(&operand, part->packed ? element_bits : 16);
  select_part(&operand, from);
  if (operand.place == PLACE_VECTOR || operand.place == PLACE_SCALAR)
    operand.width = MIN(operand.width, 32 * from->dwords);
  return operand;
}

static alu_operand mask_source(const isa_operand *from, bool scalar, value_type type) {
  if (scalar) return operand_at(PLACE_SCALAR, REG_SCC, type);
  if (from->kind == ISA_ABSENT) return operand_at(PLACE_MASK, REG_VCC, type);
  alu_operand operand = locate(from, type);
  if (operand.place != PLACE_CONSTANT) operand.place = PLACE_MASK;
  return operand;
}

static void bind_sources(alu_plan *plan, const step *s, const plan_part *part,
                         const operation_binding *binding) {
  const isa_operand *next = part->sources, vcc = {0};
  for (const char *letter = binding->operation->signature + 2; *letter; letter++) {
    value_type type = operation_type(binding, *letter);
    alu_operand *source = &plan->sources[plan->source_count++];
    switch (*letter) {
    case 'o': *source = locate(part->result, type); break;
    case 'e': *source = operand_at(PLACE_SCALAR, REG_EXEC, type); break;
    case 'l': *source = operand_at(PLACE_LANE_NUMBER, 0, type); break;
    case 'k':
      *source = constant_operand(
          type.kind == VALUE_SIGNED ? (uint64_t)(int16_t)s->inst.imm : (uint16_t)s->inst.imm, type);
      break;
    case 'm':
      *source = mask_source(next - part->sources < ISA_DUAL_SRCS ? next : &vcc, plan->scalar, type);
      break;
    default: *source = source_from(next++, type, part, plan->result.type.bits);
    }
    if (*letter == 'b') source->shift += 8 * plan->variant;
    plan->on_floats |= is_float_type(type);
  }
}

/* Before every chip kept the other half of a register, the opcodes that can choose a half did. */
static bool keeps_other_half(const machine *m, const step *s, isa_op op) {
  if (chip_has(m->chip, FEATURE_16_BIT_KEEPS_HIGH_HALF)) return true;
  if (!chip_has(m->chip, FEATURE_PACKED_MATH) || strstr(isa_name(op), "legacy")) return false;
  return s->plan_count == 2 || isa_info_of(op)->src_count >= 3 || (s->traits & ISA_TAKES_OPSEL);
}

static alu_operand result_of(const machine *m, const step *s, const plan_part *part, value_type type,
                             bool scalar) {
  const isa_operand *to = part->result;
  if (type.bits == 1 && scalar) return operand_at(PLACE_SCALAR, REG_SCC, type);
  if (to->kind != ISA_REGISTER || to->reg == REG_NULL) return operand_at(PLACE_NONE, 0, type);
  if (type.bits == 1) return operand_at(PLACE_MASK, to->reg, type);
  alu_operand result = operand_at(scalar ? PLACE_SCALAR : PLACE_VECTOR, to->reg, type);
  if (!scalar && type.bits == 16 && keeps_other_half(m, s, part->op)) result.padding = PAD_KEEP;
  if (part->high || (type.bits == 16 && !part->packed && (to->modifiers & ISA_HIGH_HALF)))
    take_upper_element(&result, type.bits);
  if (s->inst.form == ISA_SDWA && to->select == ISA_DWORD) result.padding = PAD_ZEROS;
  select_part(&result, to);
  return result;
}

static void apply_traits(alu_plan *plan, const isa_inst *inst) {
  if (plan->traits & TO_HIGH_HALF) plan->result.shift = 16;
  if (plan->traits & FROM_NUMBERED_BYTE) plan->sources[0].shift += 8 * (inst->imm & 3);
  if (plan->traits & TO_NUMBERED_BYTE) {
    plan->result.shift = 8 * (inst->imm & 3);
    plan->result.padding = PAD_KEEP;
  }
  if (plan->traits & IMMEDIATE_VARIANT) plan->variant = (uint16_t)inst->imm;
  if (plan->traits & NEGATION_VARIANT) {
    plan->variant |= (plan->sources[0].negate ? SIGNED_A : 0) | (plan->sources[1].negate ? SIGNED_B : 0);
    plan->sources[0].negate = plan->sources[1].negate = false;
  }
}

static void mark_plain(alu_operand *operand) {
  operand->plain = !operand->shift && operand->width == operand->type.bits && operand->width >= 32 &&
                   !operand->negate && !operand->absolute;
}

static bool bind_plan(machine *m, const step *s, const plan_part *part, alu_plan *plan) {
  const operation_binding *binding = binding_of(m, part->op);
  if (!binding) return false;
  const operation *row = binding->operation;
  const isa_inst *inst = &s->inst;
  value_type type = operation_type(binding, row->signature[0]);
  const isa_operand *flag = &inst->defs[1];
  *plan = (alu_plan){
      .compute = row->compute,
      .traits = row->traits,
      .variant = operation_variant(binding),
      .omod = inst->omod,
      .clamp = (inst->flags & ISA_CLAMP) && type.bits > 1,
      .scalar = s->unit == UNIT_SCALAR || (type.bits > 1 && part->result->reg < REG_VGPR0),
      .dpp = inst->form >= ISA_DPP && inst->form <= ISA_E64_DPP8,
      .on_floats = is_float_type(type),
      .writes_scc = (s->traits & ISA_WRITES_SCC) && type.bits > 1,
      .writes_exec = s->unit == UNIT_VECTOR && (s->traits & ISA_WRITES_EXEC),
      .flag_register = (row->traits & SETS_FLAG) && flag->kind == ISA_REGISTER ? flag->reg : REG_NONE,
  };
  plan->result = result_of(m, s, part, type, plan->scalar);
  bind_sources(plan, s, part, binding);
  apply_traits(plan, inst);
  mark_plain(&plan->result);
  for (unsigned i = 0; i < plan->source_count; i++) mark_plain(&plan->sources[i]);
  return true;
}

static const step_row indexed_moves[] = {
    {"movrels_N", alu_execute_indexed, 1},
    {"movreld_N", alu_execute_indexed, INDEX_RESULT},
    {"movrelsd_N", alu_execute_indexed, 1 | INDEX_RESULT},
    {"movrelsd_2_N", alu_execute_indexed, 1 | INDEX_RESULT | INDEX_SEPARATELY},
    {NULL, NULL, 0},
};

/* A plan for each dword of the result and of the last source. The variant tells them apart. */
static bool bind_by_dword(machine *m, step *s, const plan_part *part) {
  s->plan_count = part->result->dwords;
  alu_plan *plans = arena_array(m->arena, alu_plan, s->plan_count);
  for (uint16_t i = 0; i < s->plan_count; i++) {
    if (!bind_plan(m, s, part, &plans[i])) return false;
    plans[i].variant = i;
    plans[i].result.reg += i;
    plans[i].sources[plans[i].source_count - 1].reg += i;
  }
  s->plans = plans;
  s->execute = alu_execute_in_turn;
  return true;
}

bool bind_alu(machine *m, step *s) {
  const isa_inst *inst = &s->inst;
  if (!binding_of(m, inst->op)) return false;
  plan_part parts[2] = {
      {inst->op, &inst->defs[0], inst->srcs, false, false, s->traits & ISA_MIXED ? m->chip : NULL}};
  if (inst->op == ISA_V_MQSAD_U32_U8) return bind_by_dword(m, s, parts);
  s->plan_count = 1;
  if (inst->form == ISA_DUAL) {
    parts[s->plan_count++] =
        (plan_part){inst->dual_op, &inst->defs[1], inst->srcs + ISA_DUAL_SRCS, false, false, NULL};
  } else if (!strncmp(isa_name(inst->op), "v_pk_", 5)) {
    parts[0].packed = true;
    parts[s->plan_count++] = (plan_part){inst->op, &inst->defs[0], inst->srcs, true, true, NULL};
  }
  alu_plan *plans = arena_array(m->arena, alu_plan, s->plan_count);
  for (unsigned i = 0; i < s->plan_count; i++)
    if (!bind_plan(m, s, &parts[i], &plans[i])) return false;
  if (inst->op == ISA_V_PK_MOV_B32) {
    /* Its high half is the element that op_sel picks of the second source. */
    plans[1].sources[0] = source_from(&inst->srcs[1], plans[1].result.type, &parts[0], 32);
  }
  s->plans = plans;
  s->execute = alu_execute;
  if ((s->traits & ISA_READS_M0) && bind_from_rows(s, indexed_moves)) return true;
  if (s->unit == UNIT_VECTOR) {
    bind_quick_alu(m, s);
  } else if (!plans->on_floats) {
    s->execute = alu_execute_scalar;
    bind_quick_scalar(m, s);
  }
  return true;
}
