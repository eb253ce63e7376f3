/* Spreads an address over the operands and the immediate of a memory instruction. */

#include "gcn/select/selector.h"

access_kind vector_access_kind(const selector *s, ir_space space) {
  switch (space) {
  /* A chip without apertures refuses casts from LDS and the stack, so all its flat addresses are global. */
  case IR_SPACE_FLAT: return chip_has(s->chip, FEATURE_FLAT) ? BY_FLAT : BY_ADDRESS_IN_BUFFER;
  case IR_SPACE_LOCAL: return BY_LDS;
  case IR_SPACE_REGION:
    /* Where stream-out has registers of its own, what is left of the GDS serves only a wave's first lane. */
    if (!chip_has(s->chip, FEATURE_GDS) || has_op(s, ISA_DS_ADD_GS_REG_RTN))
      refuse(s, "an access to region memory (GDS)");
    return BY_LDS;
  case IR_SPACE_PRIVATE: return chip_has(s->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH) ? BY_SCRATCH : BY_BUFFER;
  case IR_SPACE_GLOBAL:
  case IR_SPACE_CONSTANT:
  case IR_SPACE_CONSTANT32:
    if (!chip_has(s->chip, FEATURE_FLAT)) return BY_ADDRESS_IN_BUFFER;
    return chip_has(s->chip, FEATURE_GLOBAL_AND_SCRATCH) ? BY_GLOBAL : BY_FLAT;
  default: refuse(s, arena_format(ir_scratch(s->f), "an access to address space %u", space));
  }
}

/* The part of `offset` that the immediate cannot take. It is round, so that neighbours share it. */
static int64_t excess_offset(const selector *s, chip_access access, int64_t offset) {
  if (chip_offset_fits(s->chip, access, offset)) return 0;
  int64_t max = s->chip->offsets[access].max;
  int64_t rest = max > 0 ? offset & (int64_t)low_bits(floor_log2((uint64_t)max + 1)) : 0;
  return offset - rest;
}

static ir_operand rebase(selector *s, ir_operand base, int64_t added) {
  if (!added) return base;
  rebased_address *last = &s->rebased;
  const ir_inst *def =
      last->base == base.value && last->added == added ? ir_def_of(s->f, last->result) : NULL;
  if (def && def->block == s->b.block) return gcn_value(last->result);
  ir_operand constant = gcn_value(ir_const(s->f, 32 * dwords_of(s, base), (uint64_t)added));
  ir_operand result = dwords_of(s, base) == 1 ? add32(s, base, constant) : add64(s, base, constant);
  *last = (rebased_address){base.value, result.value, added};
  return result;
}

static address empty_address(int64_t offset) {
  return (address){.operands = {GCN_ABSENT, GCN_ABSENT, GCN_ABSENT}, .offset = (int32_t)offset};
}

static ir_operand wide_address(selector *s) {
  if (source_bits(s, 0) == 64) return source(s, 0);
  return join_halves(s, source(s, 0), number(s, ir_high_half_of_short_addresses(s->f)));
}

/* Matches a scalar base plus an unsigned 32-bit index. */
static bool match_base_and_index(selector *s, ir_operand *base, ir_operand *index) {
  const ir_inst *add = source_bits(s, 0) == 64 ? visible_def(s, ir_src(s->inst, 0), IR_ADD) : NULL;
  for (unsigned i = 0; add && i < 2; i++) {
    ir_value term = ir_src(add, 1 - i);
    if (is_vector(s, operand_of(s, ir_src(add, i))) || !ir_fits_unsigned(s->g, term, 32)) continue;
    *base = operand_of(s, ir_src(add, i));
    *index = halves_of(s, operand_of(s, term)).low;
    return true;
  }
  return false;
}

static address scalar_address(selector *s, int64_t offset) {
  ir_operand base = wide_address(s);
  ir_operand index = GCN_ABSENT;
  /* The hardware drops the low two bits of each part, not of the sum. */
  bool is_aligned = offset % 4 == 0 || chip_has(s->chip, FEATURE_SUBDWORD_SCALAR_LOADS);
  int64_t excess = is_aligned && offset >= 0 ? excess_offset(s, ACCESS_SMEM, offset) : offset;
  bool has_room = !offset || (is_aligned && chip_has(s->chip, FEATURE_SMEM_TWO_OFFSETS));
  const ir_inst *add = has_room ? visible_def(s, ir_src(s->inst, 0), IR_ADD) : NULL;
  if (add && !(~ir_known_bits(s->g, ir_src(add, 1)).zeros & 3) && !match_base_and_index(s, &base, &index))
    index = GCN_ABSENT;
  address a = empty_address(offset - excess);
  a.operands[ISA_BASE] = in_bank(s, rebase(s, base, excess), IR_BANK_SCALAR);
  a.operands[ISA_OFFSET] = in_bank(s, index, IR_BANK_SCALAR);
  return a;
}

static address global_address(selector *s, int64_t offset) {
  ir_operand base = wide_address(s);
  ir_operand index = number(s, 0);
  int64_t excess = excess_offset(s, ACCESS_GLOBAL, offset);
  address a = empty_address(offset - excess);
  if (match_base_and_index(s, &base, &index) || !is_vector(s, base)) {
    a.operands[ISA_BASE] = in_bank(s, rebase(s, base, excess), IR_BANK_SCALAR);
    a.operands[ISA_ADDRESS] = in_bank(s, index, IR_BANK_VECTOR);
  } else {
    a.operands[ISA_ADDRESS] = rebase(s, base, excess);
  }
  return a;
}

/* A descriptor with no bounds, whose base is the uniform part of the address. */
static address address_in_buffer(selector *s, int64_t offset) {
  enum { RAW_FORMAT = 0xf000 };
  int64_t excess = offset < 0 ? offset : excess_offset(s, ACCESS_BUFFER, offset);
  address a = empty_address(offset - excess);
  ir_operand whole = rebase(s, wide_address(s), excess);
  halves base = is_vector(s, whole) ? (halves){number(s, 0), number(s, 0)} : halves_of(s, whole);
  ir_operand size = number(s, is_vector(s, whole) ? 0 : UINT32_MAX);
  a.operands[ISA_BASE] =
      collect_dwords(s, GCN_LIST(base.low, base.high, size, number(s, RAW_FORMAT)), IR_BANK_SCALAR);
  if (is_vector(s, whole)) a.operands[ISA_ADDRESS] = whole;
  a.flags = is_vector(s, whole) ? ISA_ADDR64 : 0;
  return a;
}

/* A flat access finds its aperture before it adds the immediate, so the base must lie in the object. */
static address flat_address(selector *s, int64_t offset) {
  int64_t excess = offset < 0 ? offset : excess_offset(s, ACCESS_FLAT, offset);
  if (s->inst->memory.space == IR_SPACE_FLAT && s->inst->offset > 0 && !(s->inst->flags & IR_IN_BOUNDS))
    excess = s->inst->offset;
  if (excess_offset(s, ACCESS_FLAT, offset - excess)) excess = offset;
  address a = empty_address(offset - excess);
  a.operands[ISA_ADDRESS] = in_bank(s, rebase(s, wide_address(s), excess), IR_BANK_VECTOR);
  return a;
}

static address lds_address(selector *s, int64_t offset) {
  ir_operand base = source(s, 0);
  if (is_constant(s, base)) {
    offset = (uint32_t)(offset + (int64_t)ir_const_value(s->f, base.value));
    base = number(s, 0);
  }
  bool may_misadd =
      chip_has(s->chip, FEATURE_LDS_NEGATIVE_BASE_BUG) && !ir_is_non_negative(s->g, ir_src(s->inst, 0));
  int64_t excess = offset < 0 || may_misadd ? offset : excess_offset(s, ACCESS_DS, offset);
  address a = empty_address(offset - excess);
  a.operands[ISA_ADDRESS] = in_bank(s, rebase(s, base, excess), IR_BANK_VECTOR);
  return a;
}

/* A place in the frame: a register, if there is one, plus an offset. */
typedef struct frame_place {
  unsigned reg;
  uint32_t offset;
} frame_place;

static bool find_frame_place(const selector *s, const ir_inst *inst, frame_place *place) {
  if (!inst || (inst->op != IR_SLOT && inst->op != IR_INCOMING && inst->op != IR_OUTGOING)) return false;
  place->reg = inst->op == IR_OUTGOING ? s->f->layout->stack_pointer : gcn_of(s->f)->frame_register;
  place->offset = inst->op == IR_SLOT ? s->slot_offsets[inst->imm] : 0;
  return inst->op != IR_SLOT || s->f->is_entry ||
         s->f->slots.at[inst->imm].align <= s->f->layout->stack_align;
}

ir_operand frame_address(selector *s, const ir_inst *inst) {
  frame_place place;
  bool is_aligned = find_frame_place(s, inst, &place);
  if (place.reg == REG_NONE) return number(s, place.offset);
  ir_operand base = gcn_register(place.reg, 1);
  if (gcn_stack_scale(s->f)) base = shift32(s, IR_LSHR, base, number(s, gcn_stack_scale(s->f)));
  if (is_aligned) return add32(s, base, number(s, place.offset));
  uint32_t align = s->f->slots.at[inst->imm].align;
  return logic32(s, IR_AND, add32(s, base, number(s, place.offset + align - 1)), number(s, -align));
}

/* A private address as a frame register, a variable and an offset; each may be missing. */
typedef struct private_parts {
  unsigned reg;
  ir_operand variable;
  int64_t offset;
} private_parts;

static private_parts match_private(selector *s, int64_t offset, bool may_be_negative) {
  ir_value whole = ir_src(s->inst, 0);
  frame_place place;
  if (find_frame_place(s, ir_def_of(s->g, whole), &place))
    return (private_parts){place.reg, GCN_ABSENT, offset + place.offset};
  if (ir_is_const(s->g, whole))
    return (private_parts){REG_NONE, GCN_ABSENT, offset + (int64_t)ir_const_value(s->g, whole)};
  const ir_inst *add = visible_def(s, whole, IR_ADD);
  for (unsigned i = 0; add && i < 2; i++) {
    ir_value index = ir_src(add, 1 - i);
    if (!find_frame_place(s, ir_def_of(s->g, ir_src(add, i)), &place)) continue;
    /* With a frame register the hardware swizzles a carry out of the low two bits wrongly. */
    if (place.reg != REG_NONE && (!is_vector(s, operand_of(s, index)) || (offset + place.offset) % 4))
      continue;
    if (may_be_negative || ir_is_non_negative(s->g, index))
      return (private_parts){place.reg, operand_of(s, index), offset + place.offset};
  }
  /* A base below an address that is valid may itself be negative. */
  if (may_be_negative || offset <= 0 || ir_is_non_negative(s->g, whole))
    return (private_parts){REG_NONE, source(s, 0), offset};
  return (private_parts){REG_NONE, rebase(s, source(s, 0), s->inst->offset), offset - s->inst->offset};
}

static void move_excess_to_variable(selector *s, private_parts *parts, chip_access access) {
  int64_t excess = parts->offset < 0 ? parts->offset : excess_offset(s, access, parts->offset);
  if (excess) parts->variable = rebase(s, parts->variable.value ? parts->variable : number(s, 0), excess);
  parts->offset -= excess;
}

static address scratch_address(selector *s, int64_t offset) {
  private_parts parts = match_private(s, offset, chip_has(s->chip, FEATURE_SIGNED_SCRATCH_ADDRESS));
  move_excess_to_variable(s, &parts, ACCESS_SCRATCH);
  address a = empty_address(parts.offset);
  ir_operand frame = parts.reg == REG_NONE ? GCN_ABSENT : gcn_register(parts.reg, 1);
  if (is_vector(s, parts.variable)) {
    a.operands[ISA_ADDRESS] = parts.variable;
    a.operands[ISA_BASE] = frame;
  } else if (parts.variable.value) {
    a.operands[ISA_BASE] =
        in_bank(s, parts.reg == REG_NONE ? parts.variable : add32(s, frame, parts.variable), IR_BANK_SCALAR);
  } else {
    a.operands[ISA_BASE] = frame;
  }
  return a;
}

static address private_buffer_address(selector *s, int64_t offset) {
  private_parts parts = match_private(s, offset, chip_has(s->chip, FEATURE_GLOBAL_AND_SCRATCH));
  move_excess_to_variable(s, &parts, ACCESS_BUFFER);
  address a = empty_address(parts.offset);
  a.operands[ISA_ADDRESS] = in_bank(s, parts.variable, IR_BANK_VECTOR);
  a.operands[ISA_BASE] = gcn_register(s->f->layout->scratch_descriptor, 4);
  if (parts.reg != REG_NONE) a.operands[ISA_OFFSET] = gcn_register(parts.reg, 1);
  a.flags = parts.variable.value ? ISA_OFFEN : 0;
  return a;
}

address match_address(selector *s, access_kind kind, int32_t offset) {
  int64_t total = (int64_t)s->inst->offset + offset;
  gcn_of(s->f)->has_private_access |= kind == BY_SCRATCH || kind == BY_BUFFER;
  gcn_of(s->f)->has_flat_access |= s->inst->memory.space == IR_SPACE_FLAT;
  switch (kind) {
  case BY_ADDRESS_IN_BUFFER: return address_in_buffer(s, total);
  case BY_SCALAR_LOAD: return scalar_address(s, total);
  case BY_GLOBAL: return global_address(s, total);
  case BY_FLAT: return flat_address(s, total);
  case BY_SCRATCH: return scratch_address(s, total);
  case BY_BUFFER: return private_buffer_address(s, total);
  default: return lds_address(s, total);
  }
}
