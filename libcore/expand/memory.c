/* Loads and stores of any shape and alignment, and casts between address spaces. */

#include "expand/expander.h"

ir_memory memory_at(ir_memory memory, uint64_t offset) {
  memory.align_log2 = (uint8_t)MIN(memory.align_log2, trailing_zeros(offset));
  return memory;
}

unsigned access_unit(const expander *e, ir_memory memory, uint64_t offset) {
  if (memory.space < EXPAND_SPACE_COUNT && e->target->spaces[memory.space].unaligned) return 4;
  return 1U << MIN(memory_at(memory, offset).align_log2, 2);
}

/* The results of a load, or the sources of a store behind its address. */
static const ir_operand *data_of(const ir_inst *inst, unsigned *count) {
  *count = inst->op == IR_LOAD ? inst->def_count : inst->src_count - 1U;
  return inst->op == IR_LOAD ? ir_defs(inst) : ir_srcs(inst) + 1;
}

bool is_legal_access(const expander *e, const ir_inst *inst) {
  unsigned count;
  const ir_operand *data = data_of(inst, &count);
  unsigned unit_bits = 8 * access_unit(e, inst->memory, 0);
  for (unsigned i = 0; i < count; i++) {
    unsigned bits = width_of(e, data[i].value);
    if (count == 1 && (bits == 8 || bits == 16)) return bits <= unit_bits;
    if (bits != 32 && bits != e->target->word_bits) return false;
  }
  return count && unit_bits == 32;
}

/* One access of `count` values of `bits` bits, `at` bytes into the instruction's. */
static ir_inst *emit_part(expander *e, uint32_t at, unsigned count, unsigned bits, bit_reader *stored) {
  const ir_inst *whole = e->inst;
  bool is_load = whole->op == IR_LOAD;
  int64_t offset = (int64_t)whole->offset + at;
  ir_value *srcs = new_limbs(e, count + 1);
  srcs[0] = offset > INT32_MAX ? op_imm(e, IR_ADD, source(e, 0), (uint64_t)offset) : source(e, 0);
  for (unsigned i = 0; i < count && !is_load; i++) srcs[i + 1] = read_bits(e, stored, bits);
  ir_inst *part = ir_emit(&e->b, whole->op, is_load ? count : 0, is_load ? 1 : count + 1, srcs);
  part->memory = memory_at(whole->memory, at);
  part->offset = offset > INT32_MAX ? 0 : (int32_t)offset;
  for (unsigned i = 0; i < part->def_count; i++) ir_new_def(e->f, part, i, bits);
  return part;
}

void expand_access(expander *e) {
  const ir_inst *inst = e->inst;
  if (is_legal_access(e, inst)) {
    expand_buffer_access(e);
    return;
  }
  unsigned value_count;
  const ir_operand *data = data_of(inst, &value_count);
  uint32_t size = 0;
  for (unsigned i = 0; i < value_count; i++) size += width_of(e, data[i].value) / 8;
  bit_reader stored = {.next = source_values(e, 1)};
  u32_vec loaded = {0};
  for (uint32_t at = 0; at < size;) {
    unsigned unit = MIN(access_unit(e, inst->memory, at), 1U << floor_log2(size - at));
    unsigned count = unit == 4 ? (size - at) / 4 : 1;
    if (inst->memory.ordering != IR_NOT_ATOMIC && (count * unit != size || size > 8))
      ir_fail(e->f, inst, "an atomic %s of %u bytes, aligned to %u, is not supported",
              ir_generic_ops[inst->op].name, size, 1U << inst->memory.align_log2);
    const ir_inst *part = emit_part(e, at, count, 8 * unit, &stored);
    ir_each_def(def, part) vec_push(ir_scratch(e->f), loaded, def->value);
    at += count * unit;
  }
  replace_results(e, loaded.at);
}

static bool is_object_address(const ir_function *f, ir_value address) {
  const ir_inst *def = ir_def_of(f, address);
  if (def && def->op == IR_ADD && (def->flags & IR_IN_BOUNDS))
    def = ir_def_of(f, ir_resolve(f, ir_src(def, 0)));
  return def && (def->op == IR_SLOT || def->op == IR_ALLOCA || def->op == IR_VA_START ||
                 def->op == IR_INCOMING || (def->op == IR_SYMBOL && f->module->symbols.at[def->imm].defined));
}

ir_value cast_space(expander *e, ir_value address, unsigned from, unsigned to, unsigned bits) {
  if (from == to) return address;
  if (from == IR_SPACE_FLAT && ir_is_segment(to)) {
    ir_value low = resize(e, IR_ZEXT, bits, address);
    if (width_of(e, address) == 32) low = op_imm(e, IR_SUB, low, NARROW_APERTURE);
    return select_if(e, is_nonzero(e, address), low, ir_const(e->f, bits, ~0ULL));
  }
  if (ir_is_segment(from) && to == IR_SPACE_FLAT) {
    ir_value flat = bits == 32 ? op_imm(e, IR_ADD, address, NARROW_APERTURE)
                               : join(e, address, ir_build(&e->b, IR_APERTURE, 32, from, 0, NULL));
    if (is_object_address(e->f, address)) return flat;
    ir_value null = zero_like(e, flat);
    return select_if(e, compare(e, IR_NE, address, dword(e, UINT32_MAX)), flat, null);
  }
  if (ir_is_segment(from) || ir_is_segment(to)) return ir_undef(e->f, bits);
  if (width_of(e, address) == 32 && bits == 64)
    return join(e, address, dword(e, ir_high_half_of_short_addresses(e->f)));
  return resize(e, IR_ZEXT, bits, address);
}
