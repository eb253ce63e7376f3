/* From an isa_inst to words. */
#include <stdlib.h>

#include "gcn/isa/tables.h"

typedef struct encoder {
  const chip *chip;
  const isa_inst *inst;
  const isa_info *info;
  const isa_layout *layout;
  isa_form form;
  const char *problem; /* the first */
  bool has_literal;
  uint32_t literal;
  unsigned tail_count; /* words of image addresses */
  uint32_t tail[ISA_MAX_WORDS - 2];
  uint32_t fields[FIELD_COUNT];
} encoder;

static uint32_t refuse(encoder *e, const char *problem) {
  if (!e->problem) e->problem = problem;
  return 0;
}

static bool has_field(const encoder *e, unsigned field) { return e->layout->masks[field] != 0; }
static bool has_switch(const encoder *e, unsigned bit) { return e->layout->masks[FIELD_SWITCHES] & bit; }

static bool is_register(const isa_operand *operand, unsigned reg) {
  return operand->kind == ISA_REGISTER && operand->reg == reg;
}

/* ---- Operands ---- */

static uint32_t scalar_code(encoder *e, unsigned reg, unsigned dwords) {
  const uint8_t *codes = e->chip->isa->code_of_register;
  if (!codes[reg]) return refuse(e, "the chip has no such scalar register");
  /* These have whatever size is wanted. */
  if (reg == REG_NULL || reg >= REG_SHARED_BASE || dwords < 2) return codes[reg] - 1U;
  unsigned last = reg + dwords - 1;
  bool special = reg >= REG_VCC && (reg < REG_TTMP0 || reg >= REG_M0);
  unsigned end = special ? reg + 2 : reg < REG_VCC ? REG_VCC : REG_M0;
  if (last >= end || !codes[last] || reg == REG_M0) return refuse(e, "a scalar tuple leaves its registers");
  if ((codes[reg] - 1U) % (dwords > 2 ? 4 : 2)) return refuse(e, "a scalar tuple is not aligned");
  return codes[reg] - 1U;
}

static uint32_t vector_index(encoder *e, unsigned reg, unsigned dwords) {
  if (reg % 256 + dwords > 256) return refuse(e, "a vector tuple leaves its registers");
  if (dwords > 1 && reg % 2 && chip_has(e->chip, FEATURE_ALIGNED_VGPRS))
    return refuse(e, "a vector tuple is not aligned");
  return reg % 256;
}

static uint32_t use_literal(encoder *e, uint32_t literal) {
  if (e->has_literal && e->literal != literal) return refuse(e, "there are two different literals");
  e->has_literal = true;
  e->literal = literal;
  return CODE_LITERAL;
}

static bool takes_literal(const encoder *e) {
  if (e->form == ISA_E64) return chip_has(e->chip, FEATURE_VOP3_LITERAL);
  return e->form == ISA_E32 || e->form == ISA_DUAL || e->info->format <= ISA_SOPK;
}

static uint32_t constant_code(encoder *e, const isa_operand *operand, isa_type type, unsigned places) {
  if (!(places & (ISA_IN_CONSTANT | ISA_IN_LITERAL))) return refuse(e, "an operand cannot be a constant");
  if (operand->kind == ISA_CONSTANT && places != ISA_IN_LITERAL) {
    unsigned code = isa_inline_code(e->chip, type, operand->value);
    if (code != CODE_LITERAL) return code;
  }
  if ((places & ISA_IN_INLINE) || ((e->info->traits & ISA_MIXED) && type != ISA_F16))
    return refuse(e, "an operand takes only inline constants");
  if (!takes_literal(e)) return refuse(e, "the form takes no literal");
  if (!isa_fits_literal(type, operand->value)) return refuse(e, "a constant does not fit a 32-bit literal");
  return use_literal(e, isa_literal_of(type, operand->value));
}

/* A field of nine bits takes any operand. A narrower one takes a vector register if the opcode allows
 * one there, and otherwise any scalar. */
static unsigned places_of_field(const encoder *e, unsigned field, unsigned places) {
  bool narrow = e->layout->masks[field] < CODE_VGPR0;
  unsigned vector = places & (ISA_IN_VGPR | ISA_IN_AGPR);
  return narrow && vector ? vector : places;
}

static uint32_t register_code(encoder *e, const isa_operand *operand, unsigned field, unsigned places) {
  unsigned reg = operand->reg;
  unsigned place = reg < REG_VGPR0 ? ISA_IN_SGPR : reg < REG_AGPR0 ? ISA_IN_VGPR : ISA_IN_AGPR;
  if (reg >= REG_COUNT || !(places & place)) return refuse(e, "an operand is in the wrong kind of register");
  if (place == ISA_IN_SGPR) return scalar_code(e, reg, operand->dwords);
  return vector_index(e, reg, operand->dwords) | (e->layout->masks[field] & CODE_VGPR0);
}

static bool has_right_size(const isa_operand *operand, const isa_operand_info *info, unsigned dwords) {
  if (operand->reg == REG_NULL) return true;

  return info->type == ISA_MASK ? operand->dwords == 1 || operand->dwords == 2 : operand->dwords == dwords;
}

static void put_operand(encoder *e, unsigned field, const isa_operand *operand, const isa_operand_info *info,
                        unsigned dwords) {
  unsigned places = places_of_field(e, field, info->places);
  if (operand->kind == ISA_ABSENT) {
    refuse(e, "an operand is missing");
  } else if (operand->kind != ISA_REGISTER) {
    isa_type type = operand->modifiers & ISA_MIX_F16 ? ISA_F16 : (isa_type)info->type;
    e->fields[field] = constant_code(e, operand, type, places);
  } else if (!has_right_size(operand, info, dwords)) {
    refuse(e, "an operand has the wrong size");
  } else {
    e->fields[field] = register_code(e, operand, field, places);
  }
}

static void require_absent(encoder *e, const isa_operand *operand) {
  if (operand->kind != ISA_ABSENT) refuse(e, "there is an operand too many");
}

static void require_same(encoder *e, const isa_operand *operand, const isa_operand *other) {
  if (operand->kind != ISA_ABSENT && (!is_register(other, operand->reg) || operand->kind != ISA_REGISTER))
    refuse(e, "a tied operand is not in the result's register");
}

/* ---- Arithmetic ---- */

/* An instruction does not say its wave size, but the size of a matrix result does. */
static unsigned implied_wave_size(const encoder *e) {
  return e->inst->defs[0].dwords == isa_def_dwords(e->chip, 32, e->inst, 0) ? 32 : 64;
}

static unsigned matrix_dwords(const encoder *e, unsigned field) {
  if (field == FIELD_DEF0) return isa_def_dwords(e->chip, implied_wave_size(e), e->inst, 0);
  return isa_src_dwords(e->chip, implied_wave_size(e), e->inst, field - FIELD_SRC0);
}

static void put_alu_operand(encoder *e, unsigned field, const isa_operand *operand,
                            const isa_operand_info *info) {
  if (has_field(e, field))
    put_operand(e, field, operand, info, info->wave32_dwords ? matrix_dwords(e, field) : info->dwords);
  else if (!is_register(operand, REG_VCC))
    refuse(e, "a short form needs its mask in vcc");
}

/* Returns the modifiers that the operand's own field does not hold. */
static unsigned fold_half(encoder *e, unsigned field, const isa_operand *operand, unsigned type) {
  if (!isa_is_16_bit(type) || !chip_has(e->chip, FEATURE_TRUE16) || !isa_is_short_form(e->form) ||
      operand->kind != ISA_REGISTER || operand->reg < REG_VGPR0)
    return operand->modifiers;
  if (operand->reg & TRUE16_HIGH) refuse(e, "a short form reaches 16-bit operands only up to v127");
  if (operand->modifiers & ISA_HIGH_HALF) e->fields[field] |= TRUE16_HIGH;
  return operand->modifiers & ~ISA_HIGH_HALF;
}

static void put_select(encoder *e, unsigned field, const isa_operand *operand) {
  if (!has_field(e, field) || operand->select > ISA_WORD1)
    e->fields[field] = operand->select ? UINT32_MAX : 0;
  else
    e->fields[field] = operand->select == ISA_DWORD ? ISA_WORD1 : operand->select - 1U;
}

static unsigned allowed_modifiers(const encoder *e, unsigned type, bool is_float) {
  const isa_info *info = e->info;
  unsigned allowed = ISA_HIGH_FROM_LOW | ISA_MIX_F16 | ISA_PRESERVE;
  allowed |= is_float ? ISA_NEG | ISA_ABS | ISA_NEG_HIGH : ISA_SEXT;
  if ((info->traits & ISA_DOT) && (type == ISA_B32 || type == ISA_F32)) return allowed;
  if (info->format == ISA_VOP3P || (info->traits & ISA_TAKES_OPSEL) ||
      (isa_is_16_bit(type) && chip_has(e->chip, FEATURE_TRUE16)))
    allowed |= ISA_HIGH_HALF;
  return allowed;
}

static void put_modifiers(encoder *e, unsigned field, unsigned modifiers, unsigned type, bool is_float) {
  if (!modifiers) return;
  if (field > FIELD_MODIFIERS2 || (modifiers & ~allowed_modifiers(e, type, is_float)))
    refuse(e, "an operand does not take its modifier");
  else
    e->fields[field] = modifiers;
}

/* `first` is 0, or ISA_DUAL_SRCS for the second of a pair. */
static void put_alu_sources(encoder *e, const isa_info *info, unsigned first, const isa_operand *result) {
  for (unsigned i = 0; i < info->src_count; i++) {
    const isa_operand *src = &e->inst->srcs[first + i];
    unsigned field = first + isa_field_of_source(info, i), modifiers = src->modifiers;
    if (isa_is_tied_source(info, i)) {
      require_same(e, src, result);
      if (modifiers & (ISA_NEG | ISA_ABS)) refuse(e, "a tied operand takes no modifier");
      continue;
    }
    if (info->srcs[i].places != ISA_IN_LITERAL) {
      put_alu_operand(e, field, src, &info->srcs[i]);
      modifiers = fold_half(e, field, src, info->srcs[i].type);
    } else if (isa_is_constant(src)) {
      constant_code(e, src, (isa_type)info->srcs[i].type, ISA_IN_LITERAL);
    } else {
      refuse(e, "an operand must be a constant");
    }
    put_modifiers(e, FIELD_MODIFIERS0 + i, modifiers, info->srcs[i].type, info->float_sources >> i & 1);
    if (i < 2) put_select(e, FIELD_SELECT0 + i, src);
  }
}

static void put_alu_result(encoder *e) {
  const isa_operand *def = &e->inst->defs[0];
  const isa_operand_info *info = &e->info->defs[0];
  if (!isa_names_result(e->chip, e->info)) {
    if (e->info->def_count && isa_is_long_form(e->form)) e->fields[FIELD_DEF0] = REG_EXEC;
    return;
  }
  if (has_switch(e, SWITCH_HAS_DEF)) {
    if (is_register(def, REG_VCC)) return;
    e->fields[FIELD_SWITCHES] |= SWITCH_HAS_DEF;
  }
  put_alu_operand(e, FIELD_DEF0, def, info);
  if (def->reg >= REG_FLAT_SCRATCH + 2 && def->reg < REG_VGPR0) refuse(e, "a result cannot go there");
  put_modifiers(e, FIELD_MODIFIERS_DEF, fold_half(e, FIELD_DEF0, def, info->type), info->type, false);
  put_select(e, FIELD_SELECT_DEF, def);
  if (def->select && (e->info->traits & ISA_TIED)) refuse(e, "an accumulator is a whole register");
}

static void put_second_of_pair(encoder *e) {
  const isa_inst *inst = e->inst;
  if (inst->dual_op >= ISA_OP_COUNT || !isa_has_form(e->chip, inst->dual_op, ISA_DUAL)) {
    refuse(e, "the second opcode cannot be issued in a pair");
    return;
  }
  const isa_info *info = isa_info_of(inst->dual_op);
  e->fields[FIELD_OP] = e->chip->isa->opcodes[inst->op].dual_number;
  e->fields[FIELD_DUAL_OP] = e->chip->isa->opcodes[inst->dual_op].dual_number;
  put_alu_operand(e, FIELD_DEF1, &inst->defs[1], &info->defs[0]);
  if ((inst->defs[0].reg ^ inst->defs[1].reg) % 2 == 0) refuse(e, "a pair's results must be odd and even");
  e->fields[FIELD_DEF1] &= ~1U;
  put_alu_sources(e, info, ISA_DUAL_SRCS, &inst->defs[1]);
}

static void put_extra_word(encoder *e) {
  const isa_inst *inst = e->inst;
  if (e->form == ISA_SDWA) {
    e->fields[FIELD_MARKER] = CODE_SDWA;
    return;
  }
  e->fields[FIELD_CONTROL] = inst->dpp.control;
  if (has_field(e, FIELD_ROW_MASK)) {
    e->fields[FIELD_MARKER] = CODE_DPP;
    e->fields[FIELD_ROW_MASK] = inst->dpp.row_mask;
    e->fields[FIELD_BANK_MASK] = inst->dpp.bank_mask;
    if (!isa_dpp_control_exists(e->chip, inst->dpp.control)) refuse(e, "the chip has no such DPP control");
  } else {
    e->fields[FIELD_MARKER] = inst->flags & ISA_FETCH_INACTIVE ? CODE_DPP8_FETCH_INACTIVE : CODE_DPP8;
    e->fields[FIELD_FLAGS] &= ~(uint32_t)ISA_FETCH_INACTIVE;
  }
}

static void put_interpolation(encoder *e) {
  const isa_inst *inst = e->inst;
  if (e->info->format == ISA_VINTERP) {
    e->fields[FIELD_WAIT_EXP] = inst->interp.wait_exp;
    return;
  }
  e->fields[FIELD_ATTRIBUTE] = inst->interp.attribute;
  e->fields[FIELD_CHANNEL] = inst->interp.channel;
  e->fields[FIELD_WAIT_VDST] = inst->interp.wait_vdst;
  e->fields[FIELD_WAIT_VSRC] = inst->interp.wait_vsrc;
}

static bool is_agpr(const isa_operand *operand) {
  return operand->kind == ISA_REGISTER && operand->reg >= REG_AGPR0;
}

static void put_matrix(encoder *e) {
  const isa_inst *inst = e->inst;
  const isa_operand *addend = &inst->srcs[e->info->src_count - 1];
  bool accumulates_in_agprs = is_agpr(&inst->defs[0]);
  e->fields[FIELD_CBSZ] = inst->matrix.cbsz;
  e->fields[FIELD_ABID] = inst->matrix.abid;
  e->fields[FIELD_BLGP] = inst->matrix.blgp;
  if (is_agpr(&inst->srcs[0])) e->fields[FIELD_SWITCHES] |= SWITCH_AGPR_SRC0;
  if (is_agpr(&inst->srcs[1])) e->fields[FIELD_SWITCHES] |= SWITCH_AGPR_SRC1;
  if (addend->kind == ISA_REGISTER && is_agpr(addend) != accumulates_in_agprs)
    refuse(e, "the result and the addend are in different kinds of register");
  unsigned distance = (unsigned)abs(addend->reg - inst->defs[0].reg);
  if (addend->kind == ISA_REGISTER && addend->dwords > 4 && distance && distance < addend->dwords)
    refuse(e, "the result and the addend overlap in part");
  if (isa_is_constant(addend) && !chip_has(e->chip, FEATURE_UNIFIED_AGPRS))
    refuse(e, "the chip misreads a constant addend");
  if (has_switch(e, SWITCH_AGPR_DATA))
    e->fields[FIELD_SWITCHES] |= accumulates_in_agprs ? SWITCH_AGPR_DATA : 0;
  else if (!accumulates_in_agprs)
    refuse(e, "the chip accumulates only in AGPRs");
}

static void put_alu(encoder *e) {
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
  if (!e->problem) e->problem = isa_check_ports(e->chip, inst, e->has_literal);
}

static void put_export(encoder *e) {
  bool compressed = e->inst->flags & ISA_COMPRESSED;
  for (unsigned i = 0; i < e->info->src_count; i++) {
    const isa_operand *src = &e->inst->srcs[i];
    if (src->kind == ISA_ABSENT) continue;
    put_operand(e, FIELD_SRC0 + i, src, &e->info->srcs[i], 1);
    e->fields[FIELD_ENABLE] |= compressed ? 3U << 2 * i : 1U << i;
  }
}

/* ---- Memory ---- */

static uint32_t no_scalar_code(encoder *e) {
  return chip_has(e->chip, FEATURE_NULL_REGISTER) ? scalar_code(e, REG_NULL, 1) : CODE_OFF;
}

static void put_memory_source(encoder *e, unsigned index) {
  const isa_operand *src = &e->inst->srcs[index];
  unsigned dwords = isa_src_dwords(e->chip, 0, e->inst, index);
  if (dwords)
    put_operand(e, FIELD_SRC0 + isa_hardware_source(e->chip, e->info, index), src, &e->info->srcs[index],
                dwords);
  else
    require_absent(e, src);
}

/* One bit says whether all the data registers are AGPRs. */
static void put_data_bank(encoder *e) {
  const isa_operand *operands[] = {&e->inst->defs[0], &e->inst->srcs[ISA_DATA], &e->inst->srcs[ISA_DATA2]};
  unsigned banks = 0;
  for (unsigned i = 0; i < COUNT_OF(operands); i++)
    if (operands[i]->kind == ISA_REGISTER) banks |= operands[i]->reg >= REG_AGPR0 ? ISA_IN_AGPR : ISA_IN_VGPR;
  if (banks & ISA_IN_AGPR) e->fields[FIELD_SWITCHES] |= SWITCH_AGPR_DATA;
  if (banks == (ISA_IN_AGPR | ISA_IN_VGPR)) refuse(e, "the data mixes VGPRs and AGPRs");
}

static void put_data(encoder *e) {
  const isa_inst *inst = e->inst;
  const isa_operand *def = &inst->defs[0];
  unsigned dwords = isa_def_dwords(e->chip, implied_wave_size(e), inst, 0);
  if (isa_may_return(e->info)) {
    if (inst->cache & ISA_GLC) refuse(e, "whether an atomic returns a value follows from its result");
    if (def->kind == ISA_ABSENT) dwords = 0;
    if (dwords) e->fields[FIELD_CACHE] |= ISA_GLC;
    if (dwords && !isa_atomic_can_return(e->chip, inst->op))
      refuse(e, "on this chip the atomic cannot return a value");
  }
  if (dwords)
    put_operand(e, FIELD_DEF0, def, &e->info->defs[0], dwords);
  else
    require_absent(e, def);
  if (dwords && isa_returns_in_data(e->info)) {
    require_same(e, &inst->srcs[ISA_DATA], def);
    e->fields[FIELD_DEF0] = 0;
  }
  put_memory_source(e, ISA_DATA);
  put_memory_source(e, ISA_DATA2);
  put_data_bank(e);
}

static void put_offset(encoder *e, int32_t offset) {
  uint32_t mask = e->layout->masks[FIELD_OFFSET];
  bool is_signed = isa_offset_is_signed(e->chip, e->info);
  int32_t max = (int32_t)(is_signed ? mask >> 1 : mask), min = is_signed ? -max - 1 : 0;
  if (offset < min || offset > max) refuse(e, "the offset is out of range");
  e->fields[FIELD_OFFSET] = (uint32_t)offset & mask;
}

/* Before gfx10 a bit says whether the offset field holds a number or names a register. */
static void put_switched_scalar_offset(encoder *e) {
  const isa_inst *inst = e->inst;
  bool has_register = inst->srcs[ISA_OFFSET].kind != ISA_ABSENT;
  if (has_register) put_memory_source(e, ISA_OFFSET);
  if (has_register && !inst->offset) {
    e->fields[FIELD_OFFSET] = e->fields[FIELD_SRC2];
    e->fields[FIELD_SRC2] = 0;
    return;
  }
  int32_t unit = chip_has(e->chip, FEATURE_SMEM_DWORD_OFFSETS) ? 4 : 1;
  if (inst->offset % unit) refuse(e, "the offset is not a multiple of four");
  if (has_register) e->fields[FIELD_SWITCHES] |= SWITCH_HAS_SOFFSET;
  if (e->layout->literal_offset && inst->offset / unit > (int32_t)e->layout->masks[FIELD_OFFSET]) {
    e->fields[FIELD_OFFSET] = use_literal(e, (uint32_t)(inst->offset / unit));
  } else {
    e->fields[FIELD_SWITCHES] |= SWITCH_HAS_OFFSET;
    put_offset(e, inst->offset / unit);
  }
}

static void put_scalar_address(encoder *e) {
  put_memory_source(e, ISA_BASE);
  if (e->info->srcs[ISA_OFFSET].type == ISA_UNUSED) return;
  if (has_switch(e, SWITCH_HAS_OFFSET)) {
    put_switched_scalar_offset(e);
    return;
  }
  put_offset(e, e->inst->offset);
  if (e->inst->srcs[ISA_OFFSET].kind == ISA_ABSENT)
    e->fields[FIELD_SRC2] = no_scalar_code(e);
  else
    put_memory_source(e, ISA_OFFSET);
}

static void put_lds_address(encoder *e) {
  const isa_inst *inst = e->inst;
  put_memory_source(e, ISA_ADDRESS);
  put_offset(e, inst->offset);
  if (e->info->traits & ISA_TWO_OFFSETS) {
    if (inst->offset > UINT8_MAX) refuse(e, "the offset is out of range");
    e->fields[FIELD_OFFSET] |= (uint32_t)inst->offset1 << 8;
  }
  if ((e->info->traits & ISA_NEEDS_GDS) && !(inst->flags & ISA_GDS)) refuse(e, "the opcode needs gds");
  /* The wave-sync instructions read their operand as if it were a pair. */
  if ((e->info->traits & ISA_NEEDS_GDS) && inst->srcs[ISA_ADDRESS].reg % 2 &&
      chip_has(e->chip, FEATURE_ALIGNED_VGPRS))
    refuse(e, "the operand must be in an even register");
}

static void put_flat_address(encoder *e) {
  const isa_inst *inst = e->inst;
  bool has_base = inst->srcs[ISA_BASE].kind != ISA_ABSENT;
  bool has_address = inst->srcs[ISA_ADDRESS].kind != ISA_ABSENT;
  put_offset(e, inst->offset);
  if (has_base)
    put_memory_source(e, ISA_BASE);
  else if (has_field(e, FIELD_SRC1))
    e->fields[FIELD_SRC1] = no_scalar_code(e);
  if (has_address || e->info->format != ISA_SCRATCH) put_memory_source(e, ISA_ADDRESS);
  if (e->info->format != ISA_SCRATCH) return;
  if (has_switch(e, SWITCH_HAS_ADDRESS)) {
    if (has_address) e->fields[FIELD_SWITCHES] |= SWITCH_HAS_ADDRESS;
  } else if (has_address && has_base) {
    refuse(e, "the chip cannot add a scalar and a vector scratch address");
  } else if (!has_address && !has_base) {
    if (!chip_has(e->chip, FEATURE_SCRATCH_NO_ADDRESS)) refuse(e, "the chip needs a scratch address");
    e->fields[FIELD_SRC1] = CODE_OFF;
  }
}

static void put_buffer_address(encoder *e) {
  const isa_operand *offset = &e->inst->srcs[ISA_OFFSET];
  put_offset(e, e->inst->offset);
  put_memory_source(e, ISA_ADDRESS);
  put_memory_source(e, ISA_BASE);
  if (e->info->srcs[ISA_OFFSET].type == ISA_UNUSED) return;
  if (offset->kind == ISA_ABSENT || (offset->kind == ISA_CONSTANT && !offset->value))
    e->fields[FIELD_SRC2] = chip_has(e->chip, FEATURE_BUFFER_CONSTANT_OFFSET) ? CODE_ZERO : no_scalar_code(e);
  else
    put_memory_source(e, ISA_OFFSET);
}

static uint32_t address_run_code(encoder *e, const uint16_t *addresses, unsigned dwords) {
  if (addresses[0] < REG_VGPR0 || addresses[0] >= REG_AGPR0) return refuse(e, "an address is not in a VGPR");
  for (unsigned i = 1; i < dwords; i++)
    if (addresses[i] != addresses[0] + i)
      return refuse(e, "the chip needs these addresses to be consecutive");
  return vector_index(e, addresses[0], dwords);
}

static void put_image_address(encoder *e) {
  const isa_inst *inst = e->inst;
  unsigned count = inst->image.address_count;
  bool has_dim = has_field(e, FIELD_DIM);
  if (!count || count > ISA_MAX_IMAGE_ADDRESSES ||
      (has_dim && count != isa_image_address_dwords(e->chip, inst))) {
    refuse(e, "the image address has the wrong size");
    return;
  }
  put_memory_source(e, ISA_BASE);
  put_memory_source(e, ISA_SAMPLER);
  e->fields[FIELD_FLAGS] &= ~(uint32_t)ISA_NSA;
  e->fields[FIELD_DMASK] = inst->image.dmask;
  e->fields[FIELD_DIM] = has_dim ? inst->image.dim : 0;
  if (e->info->image & ISA_IMAGE_BVH) {
    e->fields[FIELD_DMASK] = e->layout->masks[FIELD_DMASK];
    e->fields[FIELD_FLAGS] |= e->layout->masks[FIELD_FLAGS] & (ISA_R128 | ISA_UNORM);
  }
  isa_address_runs runs = isa_image_runs(e->chip, inst);
  const uint16_t *addresses = inst->image.addresses;
  memset(e->tail, 0, sizeof e->tail);
  for (unsigned i = 0; i < runs.count; addresses += runs.dwords[i++]) {
    uint32_t code = address_run_code(e, addresses, runs.dwords[i]);
    if (i == 0)
      e->fields[FIELD_SRC0] = code;
    else
      e->tail[(i - 1) / 4] |= code << (i - 1) % 4 * 8;
  }
  if (has_field(e, FIELD_MORE_ADDRESSES)) {
    e->fields[FIELD_MORE_ADDRESSES] = e->tail[0];
    return;
  }
  e->fields[FIELD_ADDRESS_WORDS] = e->tail_count = (runs.count + 2) / 4;
  if (runs.count > 1 && runs.count < count && !chip_has(e->chip, FEATURE_PARTIAL_NSA))
    refuse(e, "there are too many separate addresses");
}

static void put_memory(encoder *e) {
  e->fields[FIELD_OFFSET] = (uint32_t)e->inst->offset;
  put_data(e);
  switch (e->info->format) {
  case ISA_SMEM: put_scalar_address(e); break;
  case ISA_DS: put_lds_address(e); break;
  case ISA_MUBUF:
  case ISA_MTBUF: put_buffer_address(e); break;
  case ISA_IMAGE: put_image_address(e); break;
  default: put_flat_address(e); break;
  }
}

/* ---- Words ---- */

static const char *misfit(unsigned field) {
  if (field <= FIELD_SRC5) return "the form has no place for an operand";
  if (field <= FIELD_SELECT1) return "the form has no place for an operand's modifier";
  switch (field) {
  case FIELD_OP: return "the opcode cannot come first in a pair";
  case FIELD_IMM: return "the immediate is out of range";
  case FIELD_OMOD: return "the form has no output modifier";
  case FIELD_OFFSET: return "the offset is out of range";
  case FIELD_FLAGS: return "the form lacks one of the flags";
  case FIELD_CACHE: return "the form lacks one of the cache bits";
  case FIELD_SWITCHES: return "the chip lacks this combination of operands";
  default: return "a control field is out of range";
  }
}

static void check_fields(encoder *e) {
  uint32_t excess = 0;
  for (unsigned i = 0; i < FIELD_COUNT; i++) excess |= e->fields[i] & ~e->layout->masks[i];
  for (unsigned i = 0; excess && i < FIELD_COUNT; i++)
    if (e->fields[i] & ~e->layout->masks[i]) refuse(e, misfit(i));
}

static unsigned pack(const encoder *e, uint32_t *words) {
  const isa_layout *layout = e->layout;
  memcpy(words, layout->blank, sizeof layout->blank);
  for (const isa_piece *piece = layout->pieces; piece < layout->pieces + layout->piece_count; piece++)
    words[piece->word] ^= rotate_left(e->fields[piece->field] & piece->mask, piece->rotation);
  unsigned count = layout->word_count;
  for (unsigned i = 0; i < e->tail_count; i++) words[count++] = e->tail[i];
  if (e->has_literal) words[count++] = e->literal;
  return count;
}

static unsigned encode_form(const chip *c, const isa_inst *inst, isa_form form, uint32_t *words,
                            const char **problem) {
  encoder e = {c, inst, isa_info_of(inst->op), isa_layout_of(c, inst->op, form), .form = form};
  if (!e.layout) {
    *problem = isa_has(c, inst->op) ? "the opcode lacks this form" : "the chip lacks the opcode";
    return 0;
  }
  const isa_opcode *opcode = &c->isa->opcodes[inst->op];
  e.fields[FIELD_OP] = isa_is_long_form(form) ? opcode->long_number : opcode->number;
  e.fields[FIELD_FLAGS] = inst->flags;
  e.fields[FIELD_CACHE] = inst->cache;
  e.fields[FIELD_OMOD] = inst->omod;
  e.fields[FIELD_IMM] = inst->imm < 0 && inst->imm >= INT16_MIN ? (uint16_t)inst->imm : (uint32_t)inst->imm;
  if (inst->imm && !e.info->immediate) refuse(&e, "the opcode takes no immediate");
  if (isa_is_memory(e.info))
    put_memory(&e);
  else if (e.info->format == ISA_EXPORT)
    put_export(&e);
  else
    put_alu(&e);
  check_fields(&e);
  *problem = e.problem;
  return e.problem ? 0 : pack(&e, words);
}

isa_form isa_resolved_form(const chip *c, const isa_inst *inst) {
  if (inst->form != ISA_PLAIN || isa_layout_of(c, inst->op, ISA_PLAIN)) return (isa_form)inst->form;
  if (!isa_layout_of(c, inst->op, ISA_E64)) return ISA_E32;
  uint32_t words[ISA_MAX_WORDS];
  const char *problem;
  return encode_form(c, inst, ISA_E32, words, &problem) ? ISA_E32 : ISA_E64;
}

unsigned isa_try_encode(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS],
                        const char **problem) {
  const char *unwanted;
  if (!problem) problem = &unwanted;
  if (!c->isa || inst->op >= ISA_OP_COUNT || inst->form >= ISA_FORM_COUNT) {
    *problem = "there is no such opcode or form";
    return 0;
  }
  if (inst->form != ISA_PLAIN || isa_layout_of(c, inst->op, ISA_PLAIN))
    return encode_form(c, inst, (isa_form)inst->form, words, problem);
  unsigned count = encode_form(c, inst, ISA_E32, words, problem);
  return count || !isa_layout_of(c, inst->op, ISA_E64) ? count
                                                       : encode_form(c, inst, ISA_E64, words, problem);
}

unsigned isa_encode(job *j, const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS]) {
  const char *problem;
  unsigned count = isa_try_encode(c, inst, words, &problem);
  if (count) return count;
  buffer text = {.arena = &j->scratch};
  isa_print(&text, c, inst, NULL);
  job_fail(j, "cannot encode '%s' for %s: %s", text.bytes, c->name, problem);
}

unsigned isa_size(const chip *c, const isa_inst *inst) {
  uint32_t words[ISA_MAX_WORDS];
  return 4 * isa_try_encode(c, inst, words, NULL);
}
