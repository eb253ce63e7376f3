#include "ir/type.h"

#include "support/bits.h"

unsigned ir_space_bits(unsigned space) {
  /* The last three are buffer pointers: a descriptor with an offset, alone, and with an index too. */
  static const uint8_t bits[] = {64, 64, 32, 32, 64, 32, 32, 160, 128, 192};
  return space < COUNT_OF(bits) ? bits[space] : 64;
}

static uint64_t power_of_two_from(uint64_t value) { return value <= 1 ? 1 : 2ULL << floor_log2(value - 1); }

static ir_type *new_type(arena *a, ir_type type, uint64_t size, uint64_t align, uint64_t leaves) {
  if (size > UINT32_MAX || align > UINT32_MAX || align_up(size, align) > UINT32_MAX)
    job_fail(a->job, "a type is larger than 4 GiB");
  type.size = (uint32_t)align_up(size, align);
  type.align = (uint32_t)align;
  type.leaves = (uint32_t)MIN(leaves, UINT32_MAX);
  return arena_copy(a, &type, sizeof type);
}

const ir_type *ir_type_scalar(arena *a, ir_type_kind kind, unsigned bits) {
  uint64_t bytes = divide_up(bits, 8);
  uint64_t align = kind == IR_TYPE_INT ? MIN(power_of_two_from(bytes), 8) : power_of_two_from(bytes);
  return new_type(a, (ir_type){.kind = kind, .bits = bits}, bytes, align, kind != IR_TYPE_VOID);
}

const ir_type *ir_type_pointer(arena *a, unsigned space, unsigned bits) {
  ir_type type = {.kind = IR_TYPE_POINTER, .bits = bits, .space = space};
  return new_type(a, type, bits / 8, power_of_two_from(bits / 8), 1);
}

static ir_type sequence_of(arena *a, ir_type_kind kind, const ir_type *element, uint64_t count) {
  if (count > UINT32_MAX) job_fail(a->job, "a type has more than %u elements", UINT32_MAX);
  return (ir_type){.kind = kind, .count = (uint32_t)count, .element = element};
}

const ir_type *ir_type_vector(arena *a, const ir_type *element, uint64_t count) {
  if (!ir_type_is_scalar(element) || !count) job_fail(a->job, "a vector needs one or more scalars");
  ir_type type = sequence_of(a, IR_TYPE_VECTOR, element, count);
  uint64_t bytes = divide_up(count * element->bits, 8);
  return new_type(a, type, bytes, power_of_two_from(bytes), count);
}

const ir_type *ir_type_array(arena *a, const ir_type *element, uint64_t count) {
  ir_type type = sequence_of(a, IR_TYPE_ARRAY, element, count);
  return new_type(a, type, count * element->size, element->align, count * element->leaves);
}

const ir_type *ir_type_struct(arena *a, const ir_type *const *members, uint32_t count, bool packed) {
  uint32_t *offsets = arena_array(a, uint32_t, count);
  ir_type type = {.kind = IR_TYPE_STRUCT, .count = count, .offsets = offsets};
  type.members = arena_copy(a, members, count * sizeof(const ir_type *));
  uint64_t size = 0, align = 1, leaves = 0;
  for (uint32_t i = 0; i < count; i++) {
    uint64_t member_align = packed ? 1 : members[i]->align;
    size = align_up(size, member_align);
    offsets[i] = (uint32_t)size;
    size += members[i]->size;
    align = MAX(align, member_align);
    leaves += members[i]->leaves;
  }
  return new_type(a, type, size, align, leaves);
}

bool ir_type_is_packed(const ir_type *type) {
  for (uint32_t i = 0; type->kind == IR_TYPE_STRUCT && i < type->count; i++) {
    if (type->members[i]->align > type->align) return true;
  }
  return false;
}

bool ir_type_equal(const ir_type *a, const ir_type *b) {
  if (a == b) return true;
  if (a->kind != b->kind || a->bits != b->bits || a->space != b->space || a->count != b->count ||
      a->align != b->align)
    return false;
  if (a->element) return ir_type_equal(a->element, b->element);
  for (uint32_t i = 0; i < a->count; i++) {
    if (!ir_type_equal(a->members[i], b->members[i])) return false;
  }
  return true;
}

uint32_t ir_type_store_size(const ir_type *type) {
  const ir_type *element = ir_type_element(type);
  return ir_type_is_scalar(element) ? (uint32_t)divide_up((uint64_t)element->bits * type->leaves, 8)
                                    : type->size;
}

static ir_leaf *list_leaves(const ir_type *type, uint64_t bit, ir_leaf *next) {
  if (ir_type_is_scalar(type)) *next++ = (ir_leaf){type, (uint32_t)(bit / 8), bit % 8};
  for (uint64_t i = 0; type->leaves && i < type->count; i++) {
    if (type->kind == IR_TYPE_STRUCT) {
      next = list_leaves(type->members[i], bit + 8ULL * type->offsets[i], next);
    } else {
      uint64_t stride = type->kind == IR_TYPE_VECTOR ? type->element->bits : 8ULL * type->element->size;
      next = list_leaves(type->element, bit + i * stride, next);
    }
  }
  return next;
}

const ir_leaf *ir_type_leaves(arena *a, const ir_type *type) {
  if (type->leaves == UINT32_MAX) job_fail(a->job, "a type has too many elements to list");
  ir_leaf *leaves = arena_array(a, ir_leaf, type->leaves);
  list_leaves(type, 0, leaves);
  return leaves;
}
