/* Float operations that work on the sign bit, or that fold into the instruction before. */
#include "gcn/select/selector.h"

static ir_operand change_sign_in(selector *s, ir_operand x, uint8_t modifiers, uint32_t sign) {
  if (modifiers == IR_ABSOLUTE) return logic32(s, IR_AND, x, number(s, ~sign));
  return modifiers ? logic32(s, modifiers & IR_ABSOLUTE ? IR_OR : IR_XOR, x, number(s, sign)) : x;
}

static uint32_t sign_bit(unsigned bits) { return bits == 16 ? 0x8000 : 0x80000000; }

static ir_operand change_sign(selector *s) {
  ir_operand x = float_operand_of(s, ir_def(s->inst, 0));
  uint32_t sign = sign_bit(result_bits(s));
  if (result_bits(s) <= 32) return change_sign_in(s, gcn_value(x.value), x.flags, sign);
  halves h = halves_of(s, gcn_value(x.value));
  return join_halves(s, h.low, change_sign_in(s, h.high, x.flags, sign));
}

static ir_operand copy_sign_in(selector *s, ir_operand magnitude, ir_operand sign_source, uint32_t sign) {
  if (!s->scalar) return ALU(s, ISA_V_BFI_B32, number(s, sign - 1), magnitude, sign_source);
  ir_operand absolute = logic32(s, IR_AND, magnitude, number(s, sign - 1));
  return logic32(s, IR_OR, absolute, logic32(s, IR_AND, sign_source, number(s, sign)));
}

static ir_operand copy_sign(selector *s) {
  ir_operand magnitude = gcn_value(float_operand_of(s, ir_src(s->inst, 0)).value);
  uint32_t sign = sign_bit(result_bits(s));
  if (result_bits(s) <= 32) return copy_sign_in(s, magnitude, source(s, 1), sign);
  halves h = halves_of(s, magnitude);
  return join_halves(s, h.low, copy_sign_in(s, h.high, halves_of(s, source(s, 1)).high, sign));
}

/* Makes the instruction that computes the source clamp, if nothing else reads its result. */
static bool clamp_at_source(selector *s) {
  ir_value unclamped = ir_src(s->inst, 0);
  const ir_inst *generic = ir_def_of(s->g, unclamped);
  ir_inst *def = ir_def_of(s->f, source(s, 0).value);
  if (!generic || !(ir_traits(generic) & IR_FLOAT_MATH) || ir_info(s->g, unclamped)->uses > 1) return false;
  if (!def || !(gcn_traits(def) & ISA_TAKES_CLAMP) || ir_info(s->f, source(s, 0).value)->uses) return false;
  isa_type type = gcn_info(def)->defs[0].type;
  if (type != ISA_F16 && type != ISA_F32 && type != ISA_F64) return false;
  if (generic->op == IR_FSAT || gcn_find_misfit(s->f, gcn_op(def), def->src_count, ir_srcs(def), true).bank)
    return false;
  def->imm |= ISA_CLAMP;
  return true;
}

static void select_div_scale(selector *s) {
  ir_operand srcs[3];
  for (unsigned i = 0; i < 3; i++) srcs[i] = source(s, i);
  const ir_inst *inst =
      emit_alu(s, result_bits(s) == 64 ? ISA_V_DIV_SCALE_F64 : ISA_V_DIV_SCALE_F32, 0, false, 3, srcs);
  define(s, ir_def(s->inst, 0), result_of(inst, 0));
  define(s, ir_def(s->inst, 1), result_of(inst, 1));
}

static ir_operand div_fmas(selector *s) {
  ir_operand srcs[4];
  for (unsigned i = 0; i < 3; i++) srcs[i] = float_operand_of(s, ir_src(s->inst, i));
  srcs[3] = in_bank(s, source(s, 3), IR_BANK_SCALAR);
  srcs[3].flags = IR_FIXED;
  srcs[3].reg = REG_VCC;
  return result_of(
      emit_alu(s, result_bits(s) == 64 ? ISA_V_DIV_FMAS_F64 : ISA_V_DIV_FMAS_F32, 0, false, 4, srcs), 0);
}

/* Some chips give nonsense for an infinity or a NaN. */
static ir_operand frexp_of_finite(selector *s) {
  enum { FINITE_CLASSES = 0x1f8 };
  ir_operand x = source(s, 0);
  ir_operand is_finite = ALU(s, source_bits(s, 0) == 64 ? ISA_V_CMP_CLASS_F64 : ISA_V_CMP_CLASS_F32, x,
                             number(s, FINITE_CLASSES));
  ir_operand raw = apply_rules(s);
  if (result_bits(s) == 32)
    return ALU(s, ISA_V_CNDMASK_B32, s->inst->op == IR_FREXP_EXP ? number(s, 0) : x, raw, is_finite);
  ir_operand low = ALU(s, ISA_V_CNDMASK_B32, halves_of(s, x).low, halves_of(s, raw).low, is_finite);
  return join_halves(s, low,
                     ALU(s, ISA_V_CNDMASK_B32, halves_of(s, x).high, halves_of(s, raw).high, is_finite));
}

bool select_float(selector *s) {
  ir_value result = ir_def(s->inst, 0);
  switch (s->inst->op) {
  case IR_FNEG:
  case IR_FABS: define(s, result, change_sign(s)); return true;
  case IR_COPYSIGN: define(s, result, copy_sign(s)); return true;
  case IR_DIV_SCALE: select_div_scale(s); return true;
  case IR_DIV_FMAS: define(s, result, div_fmas(s)); return true;
  case IR_FREXP_MANT:
  case IR_FREXP_EXP:
    if (!chip_has(s->chip, FEATURE_FRACT_BUG)) return false;
    define(s, result, frexp_of_finite(s));
    return true;
  case IR_FSAT: define(s, result, source(s, 0)); return clamp_at_source(s);
  default: return false;
  }
}
