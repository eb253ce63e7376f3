/* From words to an isa_inst. */
#include "gcn/isa/tables.h"

typedef struct decoder {
  const chip *chip;
  unsigned wave_size;
  isa_inst *inst;
  const isa_info *info;
  const isa_layout *layout;
  bool invalid;
  unsigned word_count; /* that the instruction has turned out to need */
  uint32_t words[ISA_MAX_WORDS];
  uint32_t fields[FIELD_COUNT];
} decoder;

static bool has_field(const decoder *d, unsigned field) { return d->layout->masks[field] != 0; }
static bool has_switch(const decoder *d, unsigned bit) { return d->layout->masks[FIELD_SWITCHES] & bit; }
static bool is_on(const decoder *d, unsigned bit) { return d->fields[FIELD_SWITCHES] & bit; }

static void unpack(decoder *d, const isa_layout *layout) {
  d->layout = layout;
  memset(d->fields, 0, sizeof d->fields);
  for (const isa_piece *piece = layout->pieces; piece < layout->pieces + layout->piece_count; piece++) {
    uint32_t word = d->words[piece->word] ^ layout->blank[piece->word];
    d->fields[piece->field] |= rotate_left(word, 32U - piece->rotation) & piece->mask;
  }
}

/* ---- Operands ---- */

static uint32_t take_literal(decoder *d) {
  d->word_count = d->layout->word_count + 1U;
  return d->words[d->layout->word_count];
}

static isa_operand scalar_operand(decoder *d, unsigned code, isa_type type, unsigned dwords) {
  isa_operand operand = isa_constant(0);
  unsigned reg = d->chip->isa->register_of_code[code];
  if (reg) return isa_register(reg - 1, dwords);
  if (code == CODE_LITERAL) {
    operand.kind = ISA_LITERAL;
    operand.value = isa_value_of_literal(type, take_literal(d));
  } else if (!isa_inline_value(d->chip, type, code, &operand.value)) {
    d->invalid = true;
  }
  return operand;
}

static isa_operand get_operand(decoder *d, unsigned field, const isa_operand_info *info, isa_type type,
                               unsigned dwords) {
  unsigned code = d->fields[field];
  bool narrow = d->layout->masks[field] < CODE_VGPR0;
  bool vector = narrow ? info->places & (ISA_IN_VGPR | ISA_IN_AGPR) : code >= CODE_VGPR0;
  if (!vector) return scalar_operand(d, code, type, dwords);
  bool only_agpr = (info->places & (ISA_IN_VGPR | ISA_IN_AGPR)) == ISA_IN_AGPR;
  return isa_register((only_agpr ? REG_AGPR0 : REG_VGPR0) + code % 256, dwords);
}

static void move_to_agpr(isa_operand *operand) {
  if (operand->kind == ISA_REGISTER && operand->reg >= REG_VGPR0 && operand->reg < REG_AGPR0)
    operand->reg += REG_AGPR0 - REG_VGPR0;
}

/* ---- Arithmetic ---- */

static isa_operand get_alu_operand(decoder *d, unsigned field, const isa_operand_info *info, unsigned dwords,
                                   unsigned modifiers) {
  if (!has_field(d, field)) return isa_register(REG_VCC, dwords);
  isa_type type = modifiers & ISA_MIX_F16 ? ISA_F16 : (isa_type)info->type;
  isa_operand operand = get_operand(d, field, info, type, dwords);
  operand.modifiers = (uint8_t)modifiers;
  bool half = isa_is_16_bit(type) && chip_has(d->chip, FEATURE_TRUE16) && isa_is_short_form(d->inst->form);
  if (half && operand.kind == ISA_REGISTER && operand.reg >= REG_VGPR0 + TRUE16_HIGH) {
    operand.reg -= TRUE16_HIGH;
    operand.modifiers |= ISA_HIGH_HALF;
  }
  return operand;
}

static uint8_t get_select(decoder *d, unsigned field) {
  if (!has_field(d, field) || d->fields[field] == ISA_WORD1) return ISA_DWORD;
  return (uint8_t)(d->fields[field] + 1);
}

static void get_alu_sources(decoder *d, const isa_info *info, unsigned first, const isa_operand *result) {
  for (unsigned i = 0; i < info->src_count; i++) {
    isa_operand *src = &d->inst->srcs[first + i];
    const isa_operand_info *src_info = &info->srcs[i];
    if (isa_is_tied_source(info, i)) {
      *src = isa_register(result->reg, result->dwords);
      if (isa_is_16_bit(src_info->type)) src->modifiers = result->modifiers & ISA_HIGH_HALF;
    } else if (src_info->places == ISA_IN_LITERAL) {
      *src = scalar_operand(d, CODE_LITERAL, (isa_type)src_info->type, 1);
    } else {
      unsigned dwords = first ? 1 : isa_src_dwords(d->chip, d->wave_size, d->inst, i);
      *src = get_alu_operand(d, first + isa_field_of_source(info, i), src_info, dwords,
                             d->fields[FIELD_MODIFIERS0 + i]);
      if (i < 2) src->select = get_select(d, FIELD_SELECT0 + i);
    }
  }
}

static void get_alu_results(decoder *d) {
  isa_inst *inst = d->inst;
  if (!isa_names_result(d->chip, d->info)) return;
  for (unsigned i = 0; i < d->info->def_count; i++)
    inst->defs[i] =
        get_alu_operand(d, FIELD_DEF0 + i, &d->info->defs[i], isa_def_dwords(d->chip, d->wave_size, inst, i),
                        i ? 0 : d->fields[FIELD_MODIFIERS_DEF]);
  inst->defs[0].select = get_select(d, FIELD_SELECT_DEF);
  if (has_switch(d, SWITCH_HAS_DEF) && !is_on(d, SWITCH_HAS_DEF)) inst->defs[0].reg = REG_VCC;
}

static void get_second_of_pair(decoder *d, const isa_decoder *table) {
  isa_inst *inst = d->inst;
  unsigned number = d->fields[FIELD_DUAL_OP];
  inst->dual_op = number < table->op_count ? table->ops[number] : ISA_INVALID;
  inst->defs[1] = isa_register(REG_VGPR0 + (d->fields[FIELD_DEF1] | (~inst->defs[0].reg & 1U)), 1);
  get_alu_sources(d, isa_info_of(inst->dual_op), ISA_DUAL_SRCS, &inst->defs[1]);
}

static void get_matrix_banks(decoder *d) {
  isa_inst *inst = d->inst;

  if (is_on(d, SWITCH_AGPR_SRC0)) move_to_agpr(&inst->srcs[0]);
  if (is_on(d, SWITCH_AGPR_SRC1)) move_to_agpr(&inst->srcs[1]);
  if (has_switch(d, SWITCH_AGPR_DATA) && !is_on(d, SWITCH_AGPR_DATA)) return;
  move_to_agpr(&inst->defs[0]);
  move_to_agpr(&inst->srcs[d->info->src_count - 1]);
}

static void get_controls(decoder *d) {
  isa_inst *inst = d->inst;
  if (has_switch(d, SWITCH_AGPR_SRC0)) {
    inst->matrix.cbsz = (uint8_t)d->fields[FIELD_CBSZ];
    inst->matrix.abid = (uint8_t)d->fields[FIELD_ABID];
    inst->matrix.blgp = (uint8_t)d->fields[FIELD_BLGP];
  } else if (d->info->format == ISA_VINTERP) {
    inst->interp.wait_exp = (uint8_t)d->fields[FIELD_WAIT_EXP];
  } else if (d->info->format > ISA_VOP3P) {
    inst->interp.attribute = (uint8_t)d->fields[FIELD_ATTRIBUTE];
    inst->interp.channel = (uint8_t)d->fields[FIELD_CHANNEL];
    inst->interp.wait_vdst = (uint8_t)d->fields[FIELD_WAIT_VDST];
    inst->interp.wait_vsrc = (uint8_t)d->fields[FIELD_WAIT_VSRC];
  } else {
    inst->dpp.control = d->fields[FIELD_CONTROL];
    inst->dpp.row_mask = (uint8_t)d->fields[FIELD_ROW_MASK];
    inst->dpp.bank_mask = (uint8_t)d->fields[FIELD_BANK_MASK];
    if (d->fields[FIELD_MARKER] == CODE_DPP8_FETCH_INACTIVE) inst->flags |= ISA_FETCH_INACTIVE;
  }
}

static void get_alu(decoder *d, const isa_decoder *table) {
  get_controls(d);
  get_alu_results(d);
  get_alu_sources(d, d->info, 0, &d->inst->defs[0]);
  if (d->inst->form == ISA_DUAL) get_second_of_pair(d, table);
  if (has_switch(d, SWITCH_AGPR_SRC0)) get_matrix_banks(d);
}

static void get_export(decoder *d) {
  bool compressed = d->inst->flags & ISA_COMPRESSED;
  for (unsigned i = 0; i < d->info->src_count; i++)
    if (d->fields[FIELD_ENABLE] & (compressed ? 3U << 2 * i : 1U << i))
      d->inst->srcs[i] = isa_register(REG_VGPR0 + d->fields[FIELD_SRC0 + i], 1);
}

/* ---- Memory ---- */

static void get_memory_source(decoder *d, unsigned index) {
  const isa_operand_info *info = &d->info->srcs[index];
  unsigned dwords = isa_src_dwords(d->chip, d->wave_size, d->inst, index);
  unsigned field = FIELD_SRC0 + isa_hardware_source(d->chip, d->info, index);
  if (dwords) d->inst->srcs[index] = get_operand(d, field, info, (isa_type)info->type, dwords);
}

static bool names_no_scalar(const decoder *d, unsigned field) {
  return d->chip->isa->register_of_code[d->fields[field] % 256] == REG_NULL + 1;
}

static void get_data(decoder *d) {
  isa_inst *inst = d->inst;
  unsigned dwords = isa_def_dwords(d->chip, d->wave_size, inst, 0);
  if (isa_may_return(d->info)) {
    if (!(inst->cache & ISA_GLC)) dwords = 0;
    inst->cache &= (uint8_t)~ISA_GLC;
  }
  if (dwords) inst->defs[0] = get_operand(d, FIELD_DEF0, &d->info->defs[0], ISA_TUPLE, dwords);
  get_memory_source(d, ISA_DATA);
  get_memory_source(d, ISA_DATA2);
  if (!is_on(d, SWITCH_AGPR_DATA)) return;
  move_to_agpr(&inst->defs[0]);
  move_to_agpr(&inst->srcs[ISA_DATA]);
  move_to_agpr(&inst->srcs[ISA_DATA2]);
}

static void get_offset(decoder *d) {
  uint32_t offset = d->fields[FIELD_OFFSET], mask = d->layout->masks[FIELD_OFFSET];
  bool negative = isa_offset_is_signed(d->chip, d->info) && offset > mask >> 1;
  d->inst->offset = (int32_t)(negative ? offset | ~mask : offset);
}

static void get_scalar_address(decoder *d) {
  isa_inst *inst = d->inst;
  get_memory_source(d, ISA_BASE);
  if (d->info->srcs[ISA_OFFSET].type == ISA_UNUSED) return;
  if (!has_switch(d, SWITCH_HAS_OFFSET)) {
    if (!names_no_scalar(d, FIELD_SRC2)) get_memory_source(d, ISA_OFFSET);
    return;
  }
  if (is_on(d, SWITCH_HAS_SOFFSET)) get_memory_source(d, ISA_OFFSET);
  if (!is_on(d, SWITCH_HAS_OFFSET)) {
    unsigned code = d->fields[FIELD_OFFSET];
    inst->offset = 0;
    if (code == CODE_LITERAL && d->layout->literal_offset)
      inst->offset = (int32_t)take_literal(d);
    else if (!is_on(d, SWITCH_HAS_SOFFSET))
      inst->srcs[ISA_OFFSET] = scalar_operand(d, code % 256, ISA_B32, 1);
  }
  if (!chip_has(d->chip, FEATURE_SMEM_DWORD_OFFSETS)) return;
  d->invalid |= (uint32_t)inst->offset > INT32_MAX / 4;
  inst->offset = (int32_t)((uint32_t)inst->offset * 4);
}

static void get_lds_address(decoder *d) {
  get_memory_source(d, ISA_ADDRESS);
  if (!(d->info->traits & ISA_TWO_OFFSETS)) return;
  d->inst->offset1 = (uint8_t)(d->inst->offset >> 8);
  d->inst->offset &= UINT8_MAX;
}

static void get_flat_address(decoder *d) {
  bool off = d->fields[FIELD_SRC1] == CODE_OFF, null = names_no_scalar(d, FIELD_SRC1);
  if (!off && !null) get_memory_source(d, ISA_BASE);
  bool no_base = chip_has(d->chip, FEATURE_NULL_REGISTER) ? null : off;
  bool has_address = has_switch(d, SWITCH_HAS_ADDRESS) ? is_on(d, SWITCH_HAS_ADDRESS) : no_base;
  if (has_address || d->info->format != ISA_SCRATCH) get_memory_source(d, ISA_ADDRESS);
}

static void get_buffer_address(decoder *d) {
  get_memory_source(d, ISA_ADDRESS);
  get_memory_source(d, ISA_BASE);
  if (chip_has(d->chip, FEATURE_BUFFER_CONSTANT_OFFSET) || !names_no_scalar(d, FIELD_SRC2))
    get_memory_source(d, ISA_OFFSET);
}

static void get_image_address(decoder *d) {
  isa_inst *inst = d->inst;
  inst->image.dmask = (uint8_t)d->fields[FIELD_DMASK];
  inst->image.dim = (uint8_t)d->fields[FIELD_DIM];
  inst->image.address_count = (uint8_t)isa_image_address_dwords(d->chip, inst);
  get_memory_source(d, ISA_BASE);
  get_memory_source(d, ISA_SAMPLER);
  const uint32_t *more = &d->fields[FIELD_MORE_ADDRESSES];
  if (d->fields[FIELD_ADDRESS_WORDS]) {
    more = d->words + d->word_count;
    d->word_count += d->fields[FIELD_ADDRESS_WORDS];
    inst->flags |= ISA_NSA;
  }
  /* Consecutive addresses leave it to the flag to decide the runs. */
  for (unsigned i = 0; i < inst->image.address_count; i++) inst->image.addresses[i] = (uint16_t)i;
  isa_address_runs runs = isa_image_runs(d->chip, inst);
  uint16_t *address = inst->image.addresses;
  for (unsigned run = 0; run < runs.count; run++) {
    unsigned code = run ? more[(run - 1) / 4] >> (run - 1) % 4 * 8 & UINT8_MAX : d->fields[FIELD_SRC0];
    for (unsigned i = 0; i < runs.dwords[run]; i++) *address++ = (uint16_t)(REG_VGPR0 + code + i);
  }
}

static void get_memory(decoder *d) {
  get_offset(d);
  switch (d->info->format) {
  case ISA_SMEM: get_scalar_address(d); break;
  case ISA_DS: get_lds_address(d); break;
  case ISA_MUBUF:
  case ISA_MTBUF: get_buffer_address(d); break;
  case ISA_IMAGE: get_image_address(d); break;
  default: get_flat_address(d); break;
  }
  get_data(d);
}

/* ---- Words ---- */

static const isa_decoder *table_of(const isa_set *set, uint32_t word) {
  for (unsigned i = set->first_decoder[word >> 23]; i < set->decoder_count; i++)
    if ((word & set->decoders[i].mask) == set->decoders[i].value) return &set->decoders[i];
  return NULL;
}

static isa_form marked_form(isa_form form, unsigned marker) {
  if (form != ISA_E32 && form != ISA_E64) return form;
  switch (marker) {
  case CODE_SDWA: return form == ISA_E32 ? ISA_SDWA : form;
  case CODE_DPP: return form == ISA_E32 ? ISA_DPP : ISA_E64_DPP;
  case CODE_DPP8:
  case CODE_DPP8_FETCH_INACTIVE: return form == ISA_E32 ? ISA_DPP8 : ISA_E64_DPP8;
  default: return form;
  }
}

/* Finds the opcode and the form, and reads their fields. */
static bool identify(decoder *d, const isa_decoder *table) {
  isa_inst *inst = d->inst;
  unpack(d, table->layout);
  if (d->fields[FIELD_OP] >= table->op_count) return false;
  inst->op = table->ops[d->fields[FIELD_OP]];
  d->info = isa_info_of(inst->op);
  inst->form = (uint8_t)marked_form(table->form, d->info->format == ISA_VINTRP ? 0 : d->fields[FIELD_SRC0]);
  const isa_layout *layout = isa_layout_of(d->chip, inst->op, inst->form);
  if (!layout) return false;
  if (layout != d->layout) unpack(d, layout);
  d->word_count = layout->word_count;
  for (unsigned i = 0; i < layout->word_count; i++)
    if ((d->words[i] ^ layout->blank[i]) & ~layout->used[i]) return false;
  return true;
}

unsigned isa_decode(const chip *c, unsigned wave_size, const void *bytes, size_t size, isa_inst *inst) {
  decoder d = {.chip = c, .wave_size = wave_size, .inst = inst};
  memset(inst, 0, sizeof *inst);
  if (size < 4 || !c->isa) return 0;
  memcpy(d.words, bytes, MIN(size, sizeof d.words));
  const isa_decoder *table = table_of(c->isa, d.words[0]);
  if (!table || !identify(&d, table)) return 0;
  inst->flags = d.fields[FIELD_FLAGS];
  inst->cache = (uint8_t)d.fields[FIELD_CACHE];
  inst->omod = (uint8_t)d.fields[FIELD_OMOD];
  if (d.info->immediate) inst->imm = (int32_t)d.fields[FIELD_IMM];
  if (isa_is_memory(d.info))
    get_memory(&d);
  else if (d.info->format == ISA_EXPORT)
    get_export(&d);
  else
    get_alu(&d, table);
  /* The encoder is the one judge of which operands and modifiers go together. */
  unsigned used = 4 * d.word_count;
  return !d.invalid && used <= size && isa_size(c, inst) ? used : 0;
}
