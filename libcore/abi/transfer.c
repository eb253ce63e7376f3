/* Code that moves a value's bits into places and memory, and out again. */
#include "abi/lower.h"

ir_value abi_extract(ir_builder *b, ir_value from, unsigned offset, unsigned bits) {
  unsigned width = ir_bits(b->f, from);
  if (width == 64 && bits == 32 && offset % 32 == 0) {
    ir_value halves[2];
    ir_split(b, from, 2, halves);
    return halves[offset / 32];
  }
  return ir_resize(b, IR_ZEXT, bits, offset ? ir_op2_imm(b, IR_LSHR, from, offset) : from);
}

/* Places. */

typedef struct field {
  ir_value value;
  unsigned shift;
} field;

typedef vec(field) field_vec;

static ir_value extend(ir_builder *b, const abi_piece *piece, const ir_type *type, ir_value bits) {
  switch (piece->extension) {
  case ABI_EXTEND_ZERO: return ir_resize(b, IR_ZEXT, 32 - piece->shift, bits);
  case ABI_EXTEND_SIGN: return ir_resize(b, IR_SEXT, 32 - piece->shift, bits);
  case ABI_EXTEND_FLOAT:
    if (type->kind == IR_TYPE_FLOAT) return ir_convert(b, IR_FCONVERT, 32, bits);
    return ir_collect(b, 2, (ir_value[]){ir_const(b->f, 16, 0), bits});
  default: return bits;
  }
}

static void insert_field(arena *a, field_vec *fields, field added) {
  vec_push(a, *fields, added);
  for (field *at = &vec_last(*fields); at != fields->at && at[-1].shift > added.shift; at--) {
    at[0] = at[-1];
    at[-1] = added;
  }
}

/* Spare bits are undefined, except that constants stay constants, and that a lone boolean is 0 or 1: llc's
 * callees count on that on the stack. */
static ir_value join_fields(ir_builder *b, const field_vec *fields, unsigned width) {
  ir_value parts[2 * 32 + 1];
  unsigned count = 0, next = 0;
  bool zeroes = true;
  vec_each(each, *fields) zeroes &= ir_is_const(b->f, ir_resolve(b->f, each->value));
  zeroes |= fields->count == 1 && ir_bits(b->f, fields->at->value) == 1;
  for (uint32_t i = 0; i <= fields->count; i++) {
    unsigned start = i < fields->count ? fields->at[i].shift : width;
    if (start > next)
      parts[count++] = zeroes ? ir_const(b->f, start - next, 0) : ir_undef(b->f, start - next);
    if (i == fields->count) break;
    parts[count++] = fields->at[i].value;
    next = start + ir_bits(b->f, fields->at[i].value);
  }
  return ir_collect(b, count, parts);
}

ir_value *abi_pack(ir_builder *b, const abi_transfer *transfer, const ir_value *const *leaves) {
  arena *a = ir_scratch(b->f);
  field_vec *fields = arena_new(a, field_vec, transfer->places.count);
  for (uint32_t i = 0; i < transfer->values.count; i++) {
    const abi_value *value = &transfer->values.at[i];
    const ir_leaf *types = NULL;
    for (uint32_t k = 0; leaves[i] && k < value->piece_count; k++) {
      const abi_piece *piece = &transfer->pieces.at[value->first_piece + k];
      if (piece->extension && !types) types = ir_type_leaves(a, value->type);
      ir_value bits = abi_extract(b, leaves[i][piece->leaf], piece->offset, piece->bits);
      if (piece->extension) bits = extend(b, piece, types[piece->leaf].type, bits);
      insert_field(a, &fields[piece->place], (field){bits, piece->shift});
    }
  }
  ir_value *places = arena_new(a, ir_value, transfer->places.count);
  for (uint32_t i = 0; i < transfer->places.count; i++)
    if (fields[i].count)
      places[i] = join_fields(b, &fields[i], transfer->places.at[i].carrier == ABI_IN_MASK ? 1 : 32);
  return places;
}

static ir_value read_piece(ir_builder *b, const abi_piece *piece, const ir_type *type, ir_value place) {
  if (piece->extension != ABI_EXTEND_FLOAT) return abi_extract(b, place, piece->shift, piece->bits);
  return type->kind == IR_TYPE_FLOAT ? ir_convert(b, IR_FCONVERT, 16, place) : abi_extract(b, place, 16, 16);
}

ir_value abi_unpack(ir_builder *b, const abi_transfer *transfer, const abi_value *value,
                    const ir_value *places, uint32_t *piece, uint32_t leaf, const ir_type *type) {
  arena *a = ir_scratch(b->f);
  u32_vec parts = {0};
  unsigned next = 0;
  for (; *piece < value->piece_count; ++*piece) {
    const abi_piece *p = &transfer->pieces.at[value->first_piece + *piece];
    if (p->leaf > leaf) break;
    if (p->leaf < leaf) continue;
    if (p->offset > next) vec_push(a, parts, ir_undef(b->f, p->offset - next));
    vec_push(a, parts, read_piece(b, p, type, places[p->place]));
    next = p->offset + p->bits;
  }
  if (next < type->bits) vec_push(a, parts, ir_undef(b->f, type->bits - next));
  return ir_collect(b, parts.count, parts.at);
}

/* Memory. */

ir_memory abi_memory_at(abi_location at, uint32_t offset) {
  return (ir_memory){.space = at.space,
                     .flags = at.flags,
                     .align_log2 = trailing_zeros(MAX(at.align, 1) | (at.offset + offset))};
}

abi_location abi_new_slot(ir_builder *b, uint32_t size, uint32_t align) {
  ir_slot slot = {MAX(size, 1), MAX(align, 4)};
  vec_push(&b->f->arena, b->f->slots, slot);
  ir_value address = ir_build(b, IR_SLOT, 32, b->f->slots.count - 1, 0, NULL);
  return (abi_location){.address = address, .align = slot.align, .space = IR_SPACE_PRIVATE};
}

ir_value abi_address_of(ir_builder *b, abi_location at) {
  ir_builder in_bounds = *b;
  in_bounds.flags = IR_IN_BOUNDS | IR_NO_UNSIGNED_WRAP;
  return at.offset ? ir_op2_imm(&in_bounds, IR_ADD, at.address, at.offset) : at.address;
}

static void store_bits(ir_builder *b, abi_location at, ir_value bits) {
  ir_value bytes = ir_resize(b, IR_ZEXT, align_up(ir_bits(b->f, bits), 8), bits);
  ir_store(b, abi_memory_at(at, 0), at.address, (int32_t)at.offset, bytes);
}

void abi_store_value(ir_builder *b, abi_location at, const ir_type *type, const ir_value *leaves) {
  bool is_bit_string = type->kind == IR_TYPE_VECTOR && type->element->bits % 8;
  if (!type->leaves) return;
  if (ir_type_is_scalar(type) || is_bit_string) {
    store_bits(b, at, ir_collect(b, type->leaves, leaves));
    return;
  }
  for (uint32_t i = 0; i < type->count; i++) {
    const ir_type *member = type->kind == IR_TYPE_STRUCT ? type->members[i] : type->element;
    abi_location inside = at;
    inside.offset += type->kind == IR_TYPE_STRUCT
                         ? type->offsets[i]
                         : i * (type->kind == IR_TYPE_VECTOR ? member->bits / 8 : member->size);
    abi_store_value(b, inside, member, leaves);
    leaves += member->leaves;
  }
}

ir_value abi_load_leaf(ir_builder *b, abi_location at, const ir_leaf *leaf) {
  unsigned bits = leaf->type->bits;
  ir_value bytes = ir_load(b, abi_memory_at(at, leaf->offset), at.address,
                           (int32_t)(at.offset + leaf->offset), align_up(leaf->bit + bits, 8));
  return abi_extract(b, bytes, leaf->bit, bits);
}

void abi_copy_bytes(ir_builder *b, abi_location to, abi_location from, uint32_t size) {
  if (!size) return;
  ir_value sources[] = {abi_address_of(b, to), abi_address_of(b, from), ir_const(b->f, 32, size)};
  ir_inst *copy = ir_emit(b, IR_MEMCPY, 0, 3, sources);
  copy->memory = abi_memory_at(to, 0);
  copy->source_memory = abi_memory_at(from, 0);
}
