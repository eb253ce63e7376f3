/* The fields of scalar and vector arithmetic, interpolation and exports. */
#include <stdlib.h>

#include "gcn/isa/encoder.h"

static unsigned matrix_dwords(const encoder *e, unsigned field) {
  if (field == FIELD_DEF0) return isa_def_dwords(e->chip, implied_wave_size(e), e->inst, 0);
  return isa_src_dwords(e->chip, implied_wave_size(e), e->inst, field - FIELD_SRC0);
}

static inline void put_alu_operand(encoder *e, unsigned field, const isa_operand *operand,
                                   const isa_operand_info *info) {
  if (has_field(e, field))
    put_operand(e, field, operand, info,
                info->dwords || info->type == ISA_MASK ? info->dwords : matrix_dwords(e, field));
  else if (!is_register(operand, REG_VCC))
    refuse(e, "a short form needs its mask in vcc");
}

/* Returns the modifiers that the operand's own field does not hold. */
static inline unsigned fold_half(encoder *e, unsigned field, const isa_operand *operand, unsigned type) {
  if (!isa_is_16_bit(type) || !chip_has(e->chip, FEATURE_TRUE16) || !isa_is_short_form(e->form) ||
      operand->kind != ISA_REGISTER || operand->reg < REG_VGPR0)
    return operand->modifiers;
  if (operand->reg & TRUE16_HIGH) refuse(e, "a short form reaches 16-bit operands only up to v127");
  if (operand->modifiers & ISA_HIGH_HALF) put(e, field, TRUE16_HIGH);
  return operand->modifiers & ~ISA_HIGH_HALF;
}

static void put_select(encoder *e, unsigned field, const isa_operand *operand) {
  if (has_field(e, field) && operand->select <= ISA_WORD1)
    put(e, field, operand->select == ISA_DWORD ? ISA_WORD1 : operand->select - 1U);
  else if (operand->select)
    encode_misfit(e, field);
}

static unsigned allowed_modifiers(const encoder *e, unsigned type, bool is_float) {
  const isa_info *info = e->info;
  unsigned allowed = ISA_HIGH_FROM_LOW | ISA_MIX_F16 | ISA_PRESERVE;
  /* LLVM negates a packed integer constant by flipping its top bit. */
  if (type == ISA_PACKED_B16 && !(info->traits & ISA_DOT)) is_float = true;
  allowed |= is_float ? ISA_NEG | ISA_ABS | ISA_NEG_HIGH : ISA_SEXT;
  if ((info->traits & ISA_DOT) && (type == ISA_B32 || type == ISA_F32)) return allowed;
  if (info->format == ISA_VOP3P || (info->traits & ISA_TAKES_OPSEL) ||
      (isa_is_16_bit(type) && chip_has(e->chip, FEATURE_TRUE16)))
    allowed |= ISA_HIGH_HALF;
  return allowed;
}

static void put_modifiers(encoder *e, unsigned field, unsigned modifiers, unsigned type, bool is_float) {
  if (field > FIELD_MODIFIERS2 || (modifiers & ~allowed_modifiers(e, type, is_float)))
    refuse(e, "an operand does not take its modifier");
  else
    put(e, field, modifiers);
}

/* `first` is 0, or ISA_DUAL_SRCS for the second of a pair. */
static void put_alu_sources(encoder *e, const isa_info *info, unsigned first, const isa_operand *result) {
  for (unsigned i = 0; i < info->src_count; i++) {
    const isa_operand *src = &e->inst->srcs[first + i];
    unsigned field = first + isa_field_of_source(info, i), modifiers = src->modifiers;
    e->scalar_count += src->kind == ISA_REGISTER && src->reg < REG_VGPR0;
    if (isa_is_tied_source(info, i)) {
      require_same(e, src, result);
      if (modifiers & (ISA_NEG | ISA_ABS)) refuse(e, "a tied operand takes no modifier");
      continue;
    }
    if (info->srcs[i].places != ISA_IN_LITERAL) {
      put_alu_operand(e, field, src, &info->srcs[i]);
      modifiers = fold_half(e, field, src, info->srcs[i].type);
    } else if (isa_is_constant(src)) {
      encode_constant(e, src, (isa_type)info->srcs[i].type, ISA_IN_LITERAL);
    } else {
      refuse(e, "an operand must be a constant");
    }
    if (modifiers)
      put_modifiers(e, FIELD_MODIFIERS0 + i, modifiers, info->srcs[i].type, info->float_sources >> i & 1);
    if (i < 2 && (src->select || e->form == ISA_SDWA)) put_select(e, FIELD_SELECT0 + i, src);
  }
}

static void put_alu_result(encoder *e) {
  const isa_operand *def = &e->inst->defs[0];
  const isa_operand_info *info = &e->info->defs[0];
  if (!isa_names_result(e->chip, e->info)) {
    if (e->info->def_count && isa_is_long_form(e->form)) put(e, FIELD_DEF0, REG_EXEC);
    return;
  }
  if (has_switch(e, SWITCH_HAS_DEF)) {
    if (is_register(def, REG_VCC)) return;
    put(e, FIELD_SWITCHES, SWITCH_HAS_DEF);
  }
  put_alu_operand(e, FIELD_DEF0, def, info);
  if (def->reg >= REG_FLAT_SCRATCH + 2 && def->reg < REG_VGPR0) refuse(e, "a result cannot go there");
  unsigned modifiers = fold_half(e, FIELD_DEF0, def, info->type);
  if (modifiers) put_modifiers(e, FIELD_MODIFIERS_DEF, modifiers, info->type, false);
  if (def->select || e->form == ISA_SDWA) put_select(e, FIELD_SELECT_DEF, def);
  if (def->select && (e->info->traits & ISA_TIED)) refuse(e, "an accumulator is a whole register");
}

static void put_second_of_pair(encoder *e) {
  const isa_inst *inst = e->inst;
  if (inst->dual_op >= ISA_OP_COUNT || !isa_has_form(e->chip, inst->dual_op, ISA_DUAL)) {
    refuse(e, "the second opcode cannot be issued in a pair");
    return;
  }
  const isa_info *info = isa_info_of(inst->dual_op);

  put(e, FIELD_DUAL_OP, e->chip->isa->opcodes[inst->dual_op].dual_number);
  /* The low bit of the second result is not stored. */
  isa_operand even = inst->defs[1];
  even.reg &= (uint16_t)~1U;
  put_alu_operand(e, FIELD_DEF1, &even, &info->defs[0]);
  if ((inst->defs[0].reg ^ inst->defs[1].reg) % 2 == 0) refuse(e, "a pair's results must be odd and even");

  put_alu_sources(e, info, ISA_DUAL_SRCS, &inst->defs[1]);
}

static void put_extra_word(encoder *e) {
  const isa_inst *inst = e->inst;
  if (e->form == ISA_SDWA) {
    put(e, FIELD_MARKER, CODE_SDWA);
    return;
  }
  put(e, FIELD_CONTROL, inst->dpp.control);
  if (has_field(e, FIELD_ROW_MASK)) {
    put(e, FIELD_MARKER, CODE_DPP);
    put(e, FIELD_ROW_MASK, inst->dpp.row_mask);
    put(e, FIELD_BANK_MASK, inst->dpp.bank_mask);
    if (!isa_dpp_control_exists(e->chip, inst->dpp.control)) refuse(e, "the chip has no such DPP control");
  } else {
    put(e, FIELD_MARKER, inst->flags & ISA_FETCH_INACTIVE ? CODE_DPP8_FETCH_INACTIVE : CODE_DPP8);
  }
}

static void put_interpolation(encoder *e) {
  const isa_inst *inst = e->inst;
  if (e->info->format == ISA_VINTERP) {
    put(e, FIELD_WAIT_EXP, inst->interp.wait_exp);
    return;
  }
  if (inst->imm > 2) encode_misfit(e, FIELD_IMM);
  put(e, FIELD_ATTRIBUTE, inst->interp.attribute);
  put(e, FIELD_CHANNEL, inst->interp.channel);
  put(e, FIELD_WAIT_VDST, inst->interp.wait_vdst);
  put(e, FIELD_WAIT_VSRC, inst->interp.wait_vsrc);
}

static bool is_agpr(const isa_operand *operand) {
  return operand->kind == ISA_REGISTER && operand->reg >= REG_AGPR0;
}

static void put_matrix(encoder *e) {
  const isa_inst *inst = e->inst;
  const isa_operand *addend = &inst->srcs[e->info->src_count - 1];
  bool accumulates_in_agprs = is_agpr(&inst->defs[0]);
  put(e, FIELD_CBSZ, inst->matrix.cbsz);
  put(e, FIELD_ABID, inst->matrix.abid);
  put(e, FIELD_BLGP, inst->matrix.blgp);
  if (is_agpr(&inst->srcs[0])) put(e, FIELD_SWITCHES, SWITCH_AGPR_SRC0);
  if (is_agpr(&inst->srcs[1])) put(e, FIELD_SWITCHES, SWITCH_AGPR_SRC1);
  if (addend->kind == ISA_REGISTER && is_agpr(addend) != accumulates_in_agprs)
    refuse(e, "the result and the addend are in different kinds of register");
  unsigned distance = (unsigned)abs(addend->reg - inst->defs[0].reg);
  if (addend->kind == ISA_REGISTER && addend->dwords > 4 && distance && distance < addend->dwords)
    refuse(e, "the result and the addend overlap in part");
  if (isa_is_constant(addend) && !chip_has(e->chip, FEATURE_UNIFIED_AGPRS))
    refuse(e, "the chip misreads a constant addend");
  if (has_switch(e, SWITCH_AGPR_DATA))
    put(e, FIELD_SWITCHES, accumulates_in_agprs ? SWITCH_AGPR_DATA : 0);
  else if (!accumulates_in_agprs)
    refuse(e, "the chip accumulates only in AGPRs");
}

void encode_alu(encoder *e) {
  const isa_inst *inst = e->inst;
  const isa_info *info = e->info;
  put_alu_result(e);
  if (info->def_count == 2) put_alu_operand(e, FIELD_DEF1, &inst->defs[1], &info->defs[1]);
  put_alu_sources(e, info, 0, &inst->defs[0]);
  if (info->format <= ISA_SOPP) return;
  if (e->form == ISA_DUAL) put_second_of_pair(e);
  if (has_field(e, FIELD_MARKER)) put_extra_word(e);
  if (info->format >= ISA_VINTRP) put_interpolation(e);
  if (has_switch(e, SWITCH_AGPR_SRC0)) put_matrix(e);
  if ((inst->flags & ISA_CLAMP) && !isa_takes_clamp(e->chip, inst->op, e->form))
    refuse(e, "the opcode takes no clamp");
  if (inst->omod && !(info->traits & ISA_TAKES_OMOD)) refuse(e, "the opcode takes no output modifier");
  bool may_clash = e->scalar_count + e->has_literal > 1 || e->form > ISA_E64 ||
                   (info->traits & (ISA_READS_VCC | ISA_READS_M0));
  if (may_clash && !e->problem) e->problem = isa_check_ports(e->chip, inst, e->has_literal);
}

void encode_export(encoder *e) {
  bool compressed = e->inst->flags & ISA_COMPRESSED;
  for (unsigned i = 0; i < e->info->src_count; i++) {
    const isa_operand *src = &e->inst->srcs[i];
    if (src->kind == ISA_ABSENT) continue;
    put_operand(e, FIELD_SRC0 + i, src, &e->info->srcs[i], 1);
    put(e, FIELD_ENABLE, compressed ? 3U << 2 * i : 1U << i);
  }
}
