/* Rewrites instructions so that a shorter encoding fits; the encoder then takes the shortest. */
#include "gcn/late/late.h"

enum { F32_SIGN = INT32_MIN };

static bool is_literal(const chip *c, const isa_operand *operand, isa_type type) {
  return operand->kind == ISA_CONSTANT && !isa_is_inline_constant(c, type, operand->value);
}

static void exchange_sources(isa_inst *isa) {
  isa_operand first = isa->srcs[0];
  isa->srcs[0] = isa->srcs[1];
  isa->srcs[1] = first;
}

static bool is_negated(const isa_operand *operand) { return operand->modifiers == ISA_NEG; }

/* Short forms have no modifiers, but they do have subtractions. */
static void absorb_negated_term(isa_inst *isa) {
  if (isa->op == ISA_V_ADD_F32 && is_negated(&isa->srcs[0]) && !isa->srcs[1].modifiers) exchange_sources(isa);
  if (isa->srcs[0].modifiers || !is_negated(&isa->srcs[1])) return;
  isa->op = isa->op == ISA_V_ADD_F32 ? ISA_V_SUB_F32 : ISA_V_ADD_F32;
  isa->srcs[1].modifiers = 0;
}

static void absorb_negated_factor(const chip *c, isa_inst *isa) {
  isa_operand *negated = &isa->srcs[!is_negated(&isa->srcs[0])],
              *other = &isa->srcs[is_negated(&isa->srcs[0])];
  if (!is_negated(negated)) return;
  if (is_negated(other)) {
    negated->modifiers = other->modifiers = 0;
    return;
  }
  if (other->kind != ISA_CONSTANT || other->modifiers || !gcn_is_vgpr(negated)) return;
  uint32_t opposite = (uint32_t)other->value ^ (uint32_t)F32_SIGN;
  if (isa_is_inline_constant(c, ISA_F32, other->value) && !isa_is_inline_constant(c, ISA_F32, opposite))
    return;
  if (isa->op != ISA_V_MUL_F32 && is_literal(c, &isa->srcs[2], ISA_F32)) return;
  other->value = opposite;
  negated->modifiers = 0;
}

static void use_if_present(const chip *c, isa_inst *isa, isa_op op) {
  if (isa_has(c, op)) isa->op = (uint16_t)op;
}

static void shrink_multiply_add(const chip *c, isa_inst *isa) {
  bool fused = isa->op == ISA_V_FMA_F32;
  isa_operand *srcs = isa->srcs;
  if (srcs[0].modifiers | srcs[1].modifiers | srcs[2].modifiers) return;
  if (!gcn_is_vgpr(&srcs[1])) exchange_sources(isa);
  if (gcn_is_vgpr(&srcs[1]) && gcn_is_vgpr(&srcs[2]) && srcs[2].reg == isa->defs[0].reg) {
    use_if_present(c, isa, fused ? ISA_V_FMAC_F32 : ISA_V_MAC_F32);
  } else if (gcn_is_vgpr(&srcs[1]) && is_literal(c, &srcs[2], ISA_F32)) {
    use_if_present(c, isa, fused ? ISA_V_FMAAK_F32 : ISA_V_MADAK_F32);
  } else if (gcn_is_vgpr(&srcs[2])) {
    if (is_literal(c, &srcs[0], ISA_F32)) exchange_sources(isa);
    if (is_literal(c, &srcs[1], ISA_F32)) use_if_present(c, isa, fused ? ISA_V_FMAMK_F32 : ISA_V_MADMK_F32);
  }
}

static uint32_t reversed(uint32_t bits) {
  bits = __builtin_bswap32(bits);
  bits = (bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU);
  bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
  return (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
}

/* A constant such as a sign bit is the mirror image of an inline one. */
static void mirror_constant(const chip *c, isa_inst *isa, isa_op reverse) {
  uint32_t mirrored = reversed((uint32_t)isa->srcs[0].value);
  if (!is_literal(c, &isa->srcs[0], ISA_B32) || !isa_is_inline_constant(c, ISA_B32, mirrored)) return;
  isa->op = (uint16_t)reverse;
  isa->srcs[0].value = mirrored;
}

static void shrink_vector(const gcn_stream *s, isa_inst *isa) {
  const chip *c = s->chip;
  if (isa->form == ISA_E64 || isa->form == ISA_E32) isa->form = ISA_PLAIN;
  if (isa->form != ISA_PLAIN || isa->flags || isa->omod) return;
  bool modified = isa->srcs[0].modifiers | isa->srcs[1].modifiers;
  switch (isa->op) {
  case ISA_V_ADD_F32:
  case ISA_V_SUB_F32:
    if (modified) absorb_negated_term(isa);
    break;
  case ISA_V_MUL_F32:
    if (modified) absorb_negated_factor(c, isa);
    break;
  case ISA_V_FMA_F32:
  case ISA_V_MAD_F32:
    if (modified) absorb_negated_factor(c, isa);
    shrink_multiply_add(c, isa);
    return;
  case ISA_V_MOV_B32:
    /* A move can be half of a dual instruction. */
    if (!modified && !gcn_can_dual_issue(s)) mirror_constant(c, isa, ISA_V_BFREV_B32);
    return;
  default: break;
  }
  isa_op swapped = isa_info_of(isa->op)->swapped;
  if (swapped == ISA_INVALID || gcn_is_vgpr(&isa->srcs[1]) || !gcn_is_vgpr(&isa->srcs[0]) ||
      !isa_has_form(c, swapped, ISA_E32))
    return;
  isa->op = (uint16_t)swapped;
  exchange_sources(isa);
}

static bool fits_signed_16(uint64_t value) { return (uint32_t)sign_extend(value, 16) == (uint32_t)value; }

static void move_to_immediate(const chip *c, isa_inst *isa, isa_op op, unsigned source) {
  if (!isa_has(c, op)) return;
  isa->op = (uint16_t)op;
  isa->imm = (uint16_t)isa->srcs[source].value;
  isa->srcs[source] = (isa_operand){0};
}

static void shrink_scalar_compare(const chip *c, isa_inst *isa, unsigned relation, bool is_signed) {
  if (isa->srcs[0].kind != ISA_REGISTER || isa->srcs[0].reg > REG_EXEC + 1 ||
      !is_literal(c, &isa->srcs[1], ISA_B32))
    return;
  uint32_t value = (uint32_t)isa->srcs[1].value;
  if (relation <= ISA_SCALAR_LG) is_signed = value > UINT16_MAX;
  if (is_signed ? fits_signed_16(value) : value <= UINT16_MAX)
    move_to_immediate(c, isa, (is_signed ? ISA_S_CMPK_EQ_I32 : ISA_S_CMPK_EQ_U32) + relation, 1);
}

static void shrink_scalar(const chip *c, isa_inst *isa) {
  isa_operand *srcs = isa->srcs;
  if (isa->op == ISA_S_MOV_B32 && is_literal(c, &srcs[0], ISA_B32)) {
    if (fits_signed_16(srcs[0].value))
      move_to_immediate(c, isa, ISA_S_MOVK_I32, 0);
    else
      mirror_constant(c, isa, ISA_S_BREV_B32);
  } else if (isa->op == ISA_S_ADD_I32 || isa->op == ISA_S_MUL_I32) {
    if (srcs[0].kind == ISA_CONSTANT) exchange_sources(isa);
    if (srcs[0].kind == ISA_REGISTER && srcs[0].reg == isa->defs[0].reg && is_literal(c, &srcs[1], ISA_B32) &&
        fits_signed_16(srcs[1].value))
      move_to_immediate(c, isa, isa->op == ISA_S_ADD_I32 ? ISA_S_ADDK_I32 : ISA_S_MULK_I32, 1);
  } else if (isa->op >= ISA_S_CMP_EQ_I32 && isa->op <= ISA_S_CMP_EQ_I32 + ISA_SCALAR_LE) {
    shrink_scalar_compare(c, isa, isa->op - ISA_S_CMP_EQ_I32, true);
  } else if (isa->op >= ISA_S_CMP_EQ_U32 && isa->op <= ISA_S_CMP_EQ_U32 + ISA_SCALAR_LE) {
    shrink_scalar_compare(c, isa, isa->op - ISA_S_CMP_EQ_U32, false);
  }
}

/* No rewrite changes which registers an instruction touches, so the summaries stay right. */
static void run_shrink(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  gcn_stream *s = gcn_prepared_stream(c, f);
  vec_each(block, s->blocks) {
    vec_each(inst, block->insts) {
      isa_inst *isa = &(*inst)->isa;
      isa_format format = isa_info_of(isa->op)->format;
      if (format == ISA_VALU || format == ISA_VOPC) shrink_vector(s, isa);
      if (format == ISA_SALU) shrink_scalar(c->chip, isa);
    }
  }
}

const pass gcn_shrink_pass = {
    .name = "shrink",
    .description = "choose opcodes and operand orders that have short encodings",
    .needs = IR_HAS_CODE,
    .refuses = IR_HAS_WAITS,
    .run_on_function = run_shrink,
};
