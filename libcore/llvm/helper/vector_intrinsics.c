/* Intrinsics that work across the lanes of a vector. */
#include "llvm/helper/intrinsics.h"

/* Combines halves, which keeps chains of dependence short. */
static ir_value reduce_in_any_order(importer *im, ir_op op, const imported *vector) {
  uint32_t count = vector->type->leaves;
  ir_value *lanes = arena_array(ir_scratch(im->f), ir_value, count);
  for (uint32_t i = 0; i < count; i++)
    lanes[i] = import_to_arithmetic(im, vector->type->element, vector->leaves[i]);
  for (; count > 1; count -= count / 2) {
    for (uint32_t i = 0; i < count / 2; i++)
      lanes[i] = ir_op2(&im->b, op, lanes[i], lanes[count - count / 2 + i]);
  }
  return lanes[0];
}

static const imported *reduce(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *vector = import_operand(im, call, 0);
  ir_value total = reduce_in_any_order(im, row->op, vector);
  return intrinsic_result(im, call, import_from_arithmetic(im, vector->type->element, total));
}

/* Sums and products of floats have a first value, and round after each step. */
static const imported *reduce_in_order(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value total = import_scalar_operand(im, call, 0);
  const imported *vector = import_operand(im, call, 1);
  const ir_type *type = vector->type->element;
  for (uint32_t i = 0; i < vector->type->leaves; i++) {
    ir_value x = import_to_arithmetic(im, type, total), y = import_to_arithmetic(im, type, vector->leaves[i]);
    total = import_from_arithmetic(im, type, ir_op2(&im->b, row->op, x, y));
  }
  return intrinsic_result(im, call, total);
}

static const imported *insert(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *whole = import_operand(im, call, 0), *part = import_operand(im, call, 1);
  imported *result = import_new(im, whole->type);
  uint32_t first = import_immediate(call, 2);
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] = i - first < part->type->leaves ? part->leaves[i - first] : whole->leaves[i];
  return result;
}

static const imported *extract(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *whole = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  memcpy(result->leaves, whole->leaves + import_immediate(call, 1), result->type->leaves * sizeof(ir_value));
  return result;
}

static const imported *reverse(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *vector = import_operand(im, call, 0);
  imported *result = import_new(im, vector->type);
  for (uint32_t i = 0, count = vector->type->leaves; i < count; i++)
    result->leaves[i] = vector->leaves[count - 1 - i];
  return result;
}

const intrinsic vector_intrinsics[] = {
    {"vector.reduce.add", reduce, IR_ADD, 0},
    {"vector.reduce.mul", reduce, IR_MUL, 0},
    {"vector.reduce.and", reduce, IR_AND, 0},
    {"vector.reduce.or", reduce, IR_OR, 0},
    {"vector.reduce.xor", reduce, IR_XOR, 0},
    {"vector.reduce.smin", reduce, IR_SMIN, 0},
    {"vector.reduce.smax", reduce, IR_SMAX, 0},
    {"vector.reduce.umin", reduce, IR_UMIN, 0},
    {"vector.reduce.umax", reduce, IR_UMAX, 0},
    {"vector.reduce.fmin", reduce, IR_FMIN, 0},
    {"vector.reduce.fmax", reduce, IR_FMAX, 0},
    {"vector.reduce.fminimum", reduce, IR_FMINIMUM, 0},
    {"vector.reduce.fmaximum", reduce, IR_FMAXIMUM, 0},
    {"vector.reduce.fadd", reduce_in_order, IR_FADD, 0},
    {"vector.reduce.fmul", reduce_in_order, IR_FMUL, 0},
    {"vector.insert", insert, 0, 0},
    {"vector.extract", extract, 0, 0},
    {"vector.reverse", reverse, 0, 0},
    {0},
};
