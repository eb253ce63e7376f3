/* The fields of memory instructions. */
#include "gcn/isa/encoder.h"

static uint32_t no_scalar_code(encoder *e) {
  return chip_has(e->chip, FEATURE_NULL_REGISTER) ? encode_scalar(e, REG_NULL, 1) : CODE_OFF;
}

static inline void put_memory_source(encoder *e, unsigned index) {
  const isa_operand *src = &e->inst->srcs[index];
  const isa_operand_info *info = &e->info->srcs[index];
  unsigned dwords = info->dwords || !info->type ? info->dwords : isa_src_dwords(e->chip, 0, e->inst, index);
  if (dwords)
    put_operand(e, FIELD_SRC0 + isa_hardware_source(e->chip, e->info, index), src, info, dwords);
  else
    require_absent(e, src);
}

/* One bit says whether all the data registers are AGPRs. */
static void put_data_bank(encoder *e) {
  const isa_operand *operands[] = {&e->inst->defs[0], &e->inst->srcs[ISA_DATA], &e->inst->srcs[ISA_DATA2]};
  unsigned banks = 0;
  for (unsigned i = 0; i < COUNT_OF(operands); i++)
    if (operands[i]->kind == ISA_REGISTER) banks |= operands[i]->reg >= REG_AGPR0 ? ISA_IN_AGPR : ISA_IN_VGPR;
  if (banks & ISA_IN_AGPR) put(e, FIELD_SWITCHES, SWITCH_AGPR_DATA);
  if (banks == (ISA_IN_AGPR | ISA_IN_VGPR)) refuse(e, "the data mixes VGPRs and AGPRs");
}

static void put_data(encoder *e) {
  const isa_inst *inst = e->inst;
  const isa_operand *def = &inst->defs[0];
  unsigned dwords =
      isa_def_dwords(e->chip, e->info->defs[0].wave32_dwords ? implied_wave_size(e) : 0, inst, 0);
  if (isa_may_return(e->info)) {
    if (inst->cache & ISA_GLC) refuse(e, "whether an atomic returns a value follows from its result");
    if (def->kind == ISA_ABSENT) dwords = 0;
    if (dwords) put(e, FIELD_CACHE, ISA_GLC);
    if (dwords && !isa_atomic_can_return(e->chip, inst->op))
      refuse(e, "on this chip the atomic cannot return a value");
  }
  if (dwords)
    put_operand(e, FIELD_DEF0, def, &e->info->defs[0], dwords);
  else
    require_absent(e, def);
  if (dwords && isa_returns_in_data(e->info)) require_same(e, &inst->srcs[ISA_DATA], def);
  put_memory_source(e, ISA_DATA);
  put_memory_source(e, ISA_DATA2);
  put_data_bank(e);
}

static void put_offset(encoder *e, int32_t offset) {
  uint32_t mask = e->layout->masks[FIELD_OFFSET];
  bool is_signed = isa_offset_is_signed(e->chip, e->info);
  int32_t max = (int32_t)(is_signed ? mask >> 1 : mask), min = is_signed ? -max - 1 : 0;
  if (offset < min || offset > max) refuse(e, "the offset is out of range");
  put(e, FIELD_OFFSET, (uint32_t)offset & mask);
}

/* Before gfx10 a bit says whether the offset field holds a number or names a register. */
static void put_switched_scalar_offset(encoder *e) {
  const isa_inst *inst = e->inst;
  bool has_register = inst->srcs[ISA_OFFSET].kind != ISA_ABSENT;
  if (has_register && !inst->offset) {
    put_operand(e, FIELD_OFFSET, &inst->srcs[ISA_OFFSET], &e->info->srcs[ISA_OFFSET], 1);
    return;
  }
  if (has_register) put_memory_source(e, ISA_OFFSET);
  int32_t unit = chip_has(e->chip, FEATURE_SMEM_DWORD_OFFSETS) ? 4 : 1;
  if (inst->offset % unit) refuse(e, "the offset is not a multiple of four");
  if (has_register) put(e, FIELD_SWITCHES, SWITCH_HAS_SOFFSET);
  if (e->layout->literal_offset && inst->offset / unit > (int32_t)e->layout->masks[FIELD_OFFSET]) {
    put(e, FIELD_OFFSET, encode_literal(e, (uint32_t)(inst->offset / unit)));
  } else {
    put(e, FIELD_SWITCHES, SWITCH_HAS_OFFSET);
    put_offset(e, inst->offset / unit);
  }
}

static void put_scalar_address(encoder *e) {
  put_memory_source(e, ISA_BASE);
  if (e->info->srcs[ISA_OFFSET].type == ISA_UNUSED) {
    if (e->inst->offset) encode_misfit(e, FIELD_OFFSET);
    return;
  }
  if (has_switch(e, SWITCH_HAS_OFFSET)) {
    put_switched_scalar_offset(e);
    return;
  }
  put_offset(e, e->inst->offset);
  if (e->inst->srcs[ISA_OFFSET].kind == ISA_ABSENT)
    put(e, FIELD_SRC2, no_scalar_code(e));
  else
    put_memory_source(e, ISA_OFFSET);
}

static void put_lds_address(encoder *e) {
  const isa_inst *inst = e->inst;
  put_memory_source(e, ISA_ADDRESS);
  put_offset(e, inst->offset);
  if (e->info->traits & ISA_TWO_OFFSETS) {
    if (inst->offset > UINT8_MAX) refuse(e, "the offset is out of range");
    put(e, FIELD_OFFSET, (uint32_t)inst->offset1 << 8);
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
    put(e, FIELD_SRC1, no_scalar_code(e));
  if (has_address || e->info->format != ISA_SCRATCH) put_memory_source(e, ISA_ADDRESS);
  if (e->info->format != ISA_SCRATCH) return;
  if (has_switch(e, SWITCH_HAS_ADDRESS)) {
    if (has_address) put(e, FIELD_SWITCHES, SWITCH_HAS_ADDRESS);
  } else if (has_address && has_base) {
    refuse(e, "the chip cannot add a scalar and a vector scratch address");
  } else if (!has_address && !has_base) {
    if (!chip_has(e->chip, FEATURE_SCRATCH_NO_ADDRESS)) refuse(e, "the chip needs a scratch address");
    put(e, FIELD_SRC1, CODE_OFF);
  }
}

static void put_buffer_address(encoder *e) {
  const isa_operand *offset = &e->inst->srcs[ISA_OFFSET];
  put_offset(e, e->inst->offset);
  put_memory_source(e, ISA_ADDRESS);
  put_memory_source(e, ISA_BASE);
  if (e->info->srcs[ISA_OFFSET].type == ISA_UNUSED) return;
  if (isa_is_constant(offset) && offset->value && !chip_has(e->chip, FEATURE_BUFFER_CONSTANT_OFFSET))
    refuse(e, "the scalar offset cannot be a constant");
  if (offset->kind == ISA_ABSENT || (offset->kind == ISA_CONSTANT && !offset->value))
    put(e, FIELD_SRC2, chip_has(e->chip, FEATURE_BUFFER_CONSTANT_OFFSET) ? CODE_ZERO : no_scalar_code(e));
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

  put(e, FIELD_DMASK, inst->image.dmask);
  put(e, FIELD_OFFSET, (uint32_t)inst->offset);
  put(e, FIELD_DIM, has_dim ? inst->image.dim : 0);
  if (e->info->image & ISA_IMAGE_BVH) {
    put(e, FIELD_DMASK, e->layout->masks[FIELD_DMASK]);
    put(e, FIELD_FLAGS, e->layout->masks[FIELD_FLAGS] & (ISA_R128 | ISA_UNORM));
  }
  isa_address_runs runs = isa_image_runs(e->chip, inst);
  const uint16_t *addresses = inst->image.addresses;
  uint32_t more[ISA_MAX_WORDS - 2] = {0};
  for (unsigned i = 0; i < runs.count; addresses += runs.dwords[i++]) {
    uint32_t code = address_run_code(e, addresses, runs.dwords[i]);
    if (i == 0)
      put(e, FIELD_SRC0, code);
    else
      more[(i - 1) / 4] |= code << (i - 1) % 4 * 8;
  }
  if (has_field(e, FIELD_MORE_ADDRESSES)) {
    put(e, FIELD_MORE_ADDRESSES, more[0]);
    return;
  }
  e->tail_count = (runs.count + 2) / 4;
  memcpy(e->tail, more, sizeof *more * e->tail_count);
  put(e, FIELD_ADDRESS_WORDS, e->tail_count);
  if (runs.count > 1 && runs.count < count && !chip_has(e->chip, FEATURE_PARTIAL_NSA))
    refuse(e, "there are too many separate addresses");
}

void encode_memory(encoder *e) {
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
