/* Instructions that only rearrange leaves. */
#include "spirv/reader.h"

static void copy_leaves(ir_value *to, const ir_value *from, uint32_t count) {
  memcpy(to, from, count * sizeof *to);
}

static void construct(reader *r) {
  spirv_value *result = spirv_value_new(r, spirv_result_type(r));
  const spirv_type *type = result->type;
  uint32_t filled = 0;
  if (type->kind < KIND_VECTOR || (type->kind != KIND_VECTOR && r->inst.count != type->count))
    spirv_fail(r, "its operands do not make up its type");
  spirv_charge(r, r->inst.count);
  for (uint32_t i = 0; i < r->inst.count; i++) {
    const spirv_value *part = spirv_argument(r, i);
    uint32_t count = part->type->leaves;
    if (type->kind == KIND_VECTOR)
      spirv_components(r, part, type->scalar, type->bits, MIN(count, type->leaves - filled));
    else
      spirv_expect_like(r, part->type, type->members ? type->members[i].type : type->element);
    copy_leaves(result->leaves + filled, spirv_leaves(r, part), count);
    filled += count;
  }
  if (filled != type->leaves) spirv_fail(r, "its operands do not make up its type");
  spirv_define(r, result);
}

/* The first leaf of the part that the literals from `first` on name, which must be like `wanted`. */
static uint32_t find_part(reader *r, const spirv_type *type, uint32_t first, const spirv_type *wanted) {
  uint32_t leaf = 0;
  for (uint32_t i = first; i < r->inst.count; i++) {
    uint32_t index = spirv_literal(r, i);
    if (type->kind < KIND_VECTOR || index >= type->count)
      spirv_fail(r, "the index %u is out of range", index);
    leaf += type->members ? type->members[index].first_leaf : index * type->element->leaves;
    type = type->members ? type->members[index].type : type->element;
  }
  spirv_expect_like(r, type, wanted);
  return leaf;
}

static void extract(reader *r) {
  const spirv_value *whole = spirv_argument(r, 0);
  spirv_value *part = arena_new(r->arena, spirv_value, 1);
  part->type = spirv_result_type(r);
  part->leaves = (ir_value *)spirv_leaves(r, whole) + find_part(r, whole->type, 1, part->type);
  part->variable = whole->variable;
  spirv_define(r, part);
}

static spirv_value *copy_as_result(reader *r, const spirv_value *original) {
  spirv_value *copy = spirv_value_new(r, spirv_result_type(r));
  spirv_expect_like(r, copy->type, original->type);
  copy_leaves(copy->leaves, spirv_leaves(r, original), copy->type->leaves);
  spirv_define(r, copy);
  return copy;
}

static void insert(reader *r) {
  const spirv_value *part = spirv_argument(r, 0);
  spirv_value *whole = copy_as_result(r, spirv_argument(r, 1));
  ir_value *place = whole->leaves + find_part(r, whole->type, 2, part->type);
  copy_leaves(place, spirv_leaves(r, part), part->type->leaves);
}

static void shuffle(reader *r) {
  const spirv_value *first = spirv_argument(r, 0), *second = spirv_argument(r, 1);
  spirv_value *result = spirv_result(r, first->type->scalar);
  const spirv_type *type = result->type;
  uint32_t count = first->type->leaves;
  const ir_value *x = spirv_components(r, first, type->scalar, type->bits, count);
  const ir_value *y = spirv_components(r, second, type->scalar, type->bits, second->type->leaves);
  for (uint32_t i = 0; i < type->leaves; i++) {
    uint32_t index = spirv_literal(r, 2 + i);
    if (index == UINT32_MAX) continue;
    if (index >= count + second->type->leaves) spirv_fail(r, "the index %u is out of range", index);
    result->leaves[i] = index < count ? x[index] : y[index - count];
  }
}

static ir_value is_index(reader *r, ir_value index, uint32_t i) {
  return ir_icmp(&r->b, IR_EQ, index, ir_const(r->f, ir_bits(r->f, index), i));
}

static void extract_dynamic(reader *r) {
  const spirv_value *vector = spirv_argument(r, 0);
  const ir_value *x = spirv_components(r, vector, vector->type->scalar, 0, vector->type->leaves);
  ir_value index = spirv_integer(r, 1), chosen = x[0];
  for (uint32_t i = 1; i < vector->type->leaves; i++)
    chosen = ir_select(&r->b, is_index(r, index, i), x[i], chosen);
  spirv_define_scalar(r, chosen);
}

static void insert_dynamic(reader *r) {
  const spirv_value *part = spirv_argument(r, 1);
  ir_value index = spirv_integer(r, 2);
  spirv_value *vector = copy_as_result(r, spirv_argument(r, 0));
  ir_value x = *spirv_components(r, part, vector->type->scalar, vector->type->bits, 1);
  for (uint32_t i = 0; i < vector->type->leaves; i++)
    vector->leaves[i] = ir_select(&r->b, is_index(r, index, i), x, vector->leaves[i]);
}

static void choose_between(reader *r) {
  const spirv_value *condition = spirv_argument(r, 0), *if_true = spirv_argument(r, 1);
  spirv_value *result = copy_as_result(r, spirv_argument(r, 2));
  uint32_t count = result->type->leaves, step = condition->type->leaves > 1;
  const ir_value *tests = spirv_components(r, condition, KIND_BOOL, 1, step ? count : 1);
  spirv_expect_like(r, if_true->type, result->type);
  const ir_value *x = spirv_leaves(r, if_true);
  r->b.flags = result->type->scalar == KIND_FLOAT ? r->float_flags : 0;
  for (uint32_t i = 0; i < count; i++)
    result->leaves[i] = ir_select(&r->b, tests[i * step], x[i], result->leaves[i]);
}

static void copy_object(reader *r) {
  const spirv_value *original = spirv_argument(r, 0);
  spirv_expect_like(r, original->type, spirv_result_type(r));
  spirv_define(r, original);
}

bool spirv_read_composite(reader *r) {
  switch (r->inst.op) {
  case SpvOpCompositeConstruct: construct(r); break;
  case SpvOpCompositeExtract: extract(r); break;
  case SpvOpCompositeInsert: insert(r); break;
  case SpvOpVectorShuffle: shuffle(r); break;
  case SpvOpVectorExtractDynamic: extract_dynamic(r); break;
  case SpvOpVectorInsertDynamic: insert_dynamic(r); break;
  case SpvOpSelect: choose_between(r); break;
  case SpvOpCopyObject: copy_object(r); break;
  case SpvOpCopyLogical: copy_as_result(r, spirv_argument(r, 0)); break;
  default: return false;
  }
  return true;
}
