/* From an isa_inst to words. */
#include "gcn/isa/encoder.h"

/* ---- Operands ---- */

uint32_t encode_scalar(encoder *e, unsigned reg, unsigned dwords) {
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

uint32_t encode_literal(encoder *e, uint32_t literal) {
  if (e->has_literal && e->literal != literal) return refuse(e, "there are two different literals");
  e->has_literal = true;
  e->literal = literal;
  return CODE_LITERAL;
}

static bool takes_literal(const encoder *e) {
  if (e->form == ISA_E64) return chip_has(e->chip, FEATURE_VOP3_LITERAL);
  return e->form == ISA_E32 || e->form == ISA_DUAL || e->info->format <= ISA_SOPK;
}

uint32_t encode_constant(encoder *e, const isa_operand *operand, isa_type type, unsigned places) {
  if (!(places & (ISA_IN_CONSTANT | ISA_IN_LITERAL))) return refuse(e, "an operand cannot be a constant");
  if (operand->kind == ISA_CONSTANT && places != ISA_IN_LITERAL) {
    unsigned code = isa_inline_code(e->chip, type, operand->value);
    if (code != CODE_LITERAL) return code;
  }
  if ((places & ISA_IN_INLINE) || ((e->info->traits & ISA_MIXED) && type != ISA_F16))
    return refuse(e, "an operand takes only inline constants");
  if (!takes_literal(e)) return refuse(e, "the form takes no literal");
  if (!isa_fits_literal(type, operand->value)) return refuse(e, "a constant does not fit a 32-bit literal");
  return encode_literal(e, isa_literal_of(type, operand->value));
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
  if (place == ISA_IN_SGPR) return encode_scalar(e, reg, operand->dwords);
  return vector_index(e, reg, operand->dwords) | (e->layout->masks[field] & CODE_VGPR0);
}

static bool has_right_size(const isa_operand *operand, const isa_operand_info *info, unsigned dwords) {
  if (operand->reg == REG_NULL) return true;

  return info->type == ISA_MASK ? operand->dwords == 1 || operand->dwords == 2 : operand->dwords == dwords;
}

void encode_operand(encoder *e, unsigned field, const isa_operand *operand, const isa_operand_info *info,
                    unsigned dwords) {
  unsigned places = places_of_field(e, field, info->places);
  if (operand->kind == ISA_ABSENT) {
    refuse(e, "an operand is missing");
  } else if (operand->kind != ISA_REGISTER) {
    isa_type type = operand->modifiers & ISA_MIX_F16 ? ISA_F16 : (isa_type)info->type;
    put(e, field, encode_constant(e, operand, type, places));
  } else if (!has_right_size(operand, info, dwords)) {
    refuse(e, "an operand has the wrong size");
  } else {
    put(e, field, register_code(e, operand, field, places));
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

void encode_misfit(encoder *e, unsigned field) { refuse(e, misfit(field)); }

static void put_common_fields(encoder *e) {
  const isa_inst *inst = e->inst;
  const isa_opcode *opcode = &e->chip->isa->opcodes[inst->op];
  put(e, FIELD_OP,
      e->form == ISA_DUAL         ? opcode->dual_number
      : isa_is_long_form(e->form) ? opcode->long_number
                                  : opcode->number);
  put(e, FIELD_CACHE, inst->cache);
  put(e, FIELD_OMOD, inst->omod);
  if (inst->flags) {
    /* These two choose a form of words instead of a bit. */
    bool eight = e->form == ISA_DPP8 || e->form == ISA_E64_DPP8;
    put(e, FIELD_FLAGS,
        inst->flags & ~(eight                          ? ISA_FETCH_INACTIVE
                        : e->info->format == ISA_IMAGE ? ISA_NSA
                                                       : 0U));
  }
  if (!inst->imm) return;
  if (!e->info->immediate) refuse(e, "the opcode takes no immediate");
  put(e, FIELD_IMM, inst->imm < 0 && inst->imm >= INT16_MIN ? (uint16_t)inst->imm : (uint32_t)inst->imm);
}

static unsigned encode_form(const chip *c, const isa_inst *inst, isa_form form, uint32_t *words,
                            const char **problem) {
  const isa_layout *layout = isa_layout_of(c, inst->op, form);
  if (!layout) {
    *problem = isa_has(c, inst->op) ? "the opcode lacks this form" : "the chip lacks the opcode";
    return 0;
  }
  encoder e = {c, inst, isa_info_of(inst->op), layout, .form = form, .tail = words + layout->word_count};
  put_common_fields(&e);
  if (isa_is_memory(e.info))
    encode_memory(&e);
  else if (e.info->format == ISA_EXPORT)
    encode_export(&e);
  else
    encode_alu(&e);
  *problem = e.problem;
  if (e.problem) return 0;
  for (unsigned i = 0; i < layout->word_count; i++) words[i] = layout->blank[i] ^ e.bits[i];
  if (e.has_literal) e.tail[e.tail_count++] = e.literal;
  return layout->word_count + e.tail_count;
}

isa_form isa_resolved_form(const chip *c, const isa_inst *inst) {
  if (inst->form != ISA_PLAIN || isa_layout_of(c, inst->op, ISA_PLAIN)) return (isa_form)inst->form;
  if (!isa_layout_of(c, inst->op, ISA_E64)) return ISA_E32;
  uint32_t words[ISA_MAX_WORDS];
  const char *problem;
  return encode_form(c, inst, ISA_E32, words, &problem) ? ISA_E32 : ISA_E64;
}

unsigned encode_in_general(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS],
                           const char **problem) {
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

unsigned isa_try_encode(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS],
                        const char **problem) {
  const char *unwanted;
  if (!problem) problem = &unwanted;
  *problem = NULL;
  unsigned count = encode_by_shortcut(c, inst, words);
  return count ? count : encode_in_general(c, inst, words, problem);
}

OUT_OF_LINE static unsigned encode_or_fail(job *j, const chip *c, const isa_inst *inst, uint32_t *words) {
  const char *problem;
  unsigned count = encode_in_general(c, inst, words, &problem);
  if (count) return count;
  buffer text = {.arena = &j->scratch};
  isa_print(&text, c, inst, NULL);
  job_fail(j, "cannot encode '%s' for %s: %s", text.bytes, c->name, problem);
}

unsigned isa_encode(job *j, const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS]) {
  unsigned count = encode_by_shortcut(c, inst, words);
  return count ? count : encode_or_fail(j, c, inst, words);
}

unsigned isa_size(const chip *c, const isa_inst *inst) {
  uint32_t words[ISA_MAX_WORDS];
  return 4 * isa_try_encode(c, inst, words, NULL);
}
