/* Intrinsics on integers, and those that only carry hints. */
#include "llvm/helper/intrinsics.h"

/* The second argument says whether a zero may give anything. */
static const imported *count_zeros(importer *im, LLVMValueRef call, const intrinsic *row) {
  return import_lanewise(im, call, row->op, import_immediate(call, 1), 1);
}

static const imported *funnel_shift(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *high = import_operand(im, call, 0), *low = import_operand(im, call, 1);
  const imported *counts = import_operand(im, call, 2);
  imported *result = import_new(im, high->type);
  unsigned bits = import_element_bits(result);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value count = counts->leaves[i];
    if (bits > 32 && !is_power_of_two(bits)) count = ir_op2_imm(&im->b, IR_UREM, count, bits);
    count = ir_resize(&im->b, IR_ZEXT, 32, count);
    result->leaves[i] = ir_op3(&im->b, row->op, high->leaves[i], low->leaves[i], count);
  }
  return result;
}

static ir_value is_negative(ir_builder *b, ir_value x) {
  return ir_icmp(b, IR_SLT, x, ir_const(b->f, ir_bits(b->f, x), 0));
}

/* Whether `result`, the low bits of the operation on x and y, is not the whole of it. */
static ir_value overflows(ir_builder *b, ir_op op, bool is_signed, ir_value x, ir_value y, ir_value result) {
  unsigned bits = ir_bits(b->f, x);
  if (op == IR_MUL) {
    ir_value extension = is_signed ? ir_op2_imm(b, IR_ASHR, result, bits - 1) : ir_const(b->f, bits, 0);
    return ir_icmp(b, IR_NE, ir_op2(b, is_signed ? IR_SMULHI : IR_UMULHI, x, y), extension);
  }
  if (!is_signed) return op == IR_ADD ? ir_icmp(b, IR_ULT, result, x) : ir_icmp(b, IR_ULT, x, y);
  /* The result must be less than x just if the operation should have made it so. */
  ir_value lessens = ir_icmp(b, op == IR_ADD ? IR_SLT : IR_SGT, y, ir_const(b->f, bits, 0));
  return ir_op2(b, IR_XOR, lessens, ir_icmp(b, IR_SLT, result, x));
}

/* `imm` says whether it is signed. */
static const imported *with_overflow(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0), *y = import_operand(im, call, 1);
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0, count = x->type->leaves; i < count; i++) {
    result->leaves[i] = ir_op2(&im->b, row->op, x->leaves[i], y->leaves[i]);
    result->leaves[count + i] =
        overflows(&im->b, row->op, row->imm, x->leaves[i], y->leaves[i], result->leaves[i]);
  }
  return result;
}

/* `op` is the shift that undoes it. */
static const imported *saturating_shift(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *values = import_operand(im, call, 0), *counts = import_operand(im, call, 1);
  imported *result = import_new(im, values->type);
  ir_builder *b = &im->b;
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value x = values->leaves[i], count = ir_resize(b, IR_ZEXT, 32, counts->leaves[i]);
    ir_value shifted = ir_op2(b, IR_SHL, x, count);
    ir_value limit = ir_signed_const(b, ir_bits(im->f, x), -1);
    if (row->op == IR_ASHR) {
      ir_value largest = ir_op2_imm(b, IR_LSHR, limit, 1);
      ir_value smallest = ir_not(b, largest);
      limit = ir_select(b, is_negative(b, x), smallest, largest);
    }
    result->leaves[i] =
        ir_select(b, ir_icmp(b, IR_EQ, ir_op2(b, row->op, shifted, count), x), shifted, limit);
  }
  return result;
}

/* `imm` is the predicate for "less". */
static const imported *three_way_compare(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0), *y = import_operand(im, call, 1);
  imported *result = import_new_result(im, call);
  unsigned bits = import_element_bits(result);
  ir_builder *b = &im->b;
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value greater = ir_convert(b, IR_ZEXT, bits, ir_icmp(b, row->imm, y->leaves[i], x->leaves[i]));
    ir_value less = ir_icmp(b, row->imm, x->leaves[i], y->leaves[i]);
    result->leaves[i] = ir_select(b, less, ir_signed_const(b, bits, -1), greater);
  }
  return result;
}

/* The size is not known, which is 0 if the least was asked for and all ones if the most. */
static const imported *object_size(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  unsigned bits = import_type(im, LLVMTypeOf(call))->bits;
  return intrinsic_result(im, call, ir_signed_const(&im->b, bits, import_immediate(call, 1) ? 0 : -1));
}

const intrinsic integer_intrinsics[] = {
    {"smin", intrinsic_lanewise, IR_SMIN, 0},
    {"smax", intrinsic_lanewise, IR_SMAX, 0},
    {"umin", intrinsic_lanewise, IR_UMIN, 0},
    {"umax", intrinsic_lanewise, IR_UMAX, 0},
    {"abs", intrinsic_lanewise, IR_ABS, 0},
    {"ctpop", intrinsic_lanewise, IR_CTPOP, 0},
    {"bitreverse", intrinsic_lanewise, IR_BITREVERSE, 0},
    {"bswap", intrinsic_lanewise, IR_BSWAP, 0},
    {"uadd.sat", intrinsic_lanewise, IR_UADD_SAT, 0},
    {"sadd.sat", intrinsic_lanewise, IR_SADD_SAT, 0},
    {"usub.sat", intrinsic_lanewise, IR_USUB_SAT, 0},
    {"ssub.sat", intrinsic_lanewise, IR_SSUB_SAT, 0},
    {"ctlz", count_zeros, IR_CTLZ, 0},
    {"cttz", count_zeros, IR_CTTZ, 0},
    {"fshl", funnel_shift, IR_FSHL, 0},
    {"fshr", funnel_shift, IR_FSHR, 0},
    {"uadd.with.overflow", with_overflow, IR_ADD, false},
    {"sadd.with.overflow", with_overflow, IR_ADD, true},
    {"usub.with.overflow", with_overflow, IR_SUB, false},
    {"ssub.with.overflow", with_overflow, IR_SUB, true},
    {"umul.with.overflow", with_overflow, IR_MUL, false},
    {"smul.with.overflow", with_overflow, IR_MUL, true},
    {"ushl.sat", saturating_shift, IR_LSHR, 0},
    {"sshl.sat", saturating_shift, IR_ASHR, 0},
    {"ucmp", three_way_compare, 0, IR_ULT},
    {"scmp", three_way_compare, 0, IR_SLT},
    {"objectsize", object_size, 0, 0},
    {"is.constant", intrinsic_constant, 0, false},
    {"allow.runtime.check", intrinsic_constant, 0, true},
    {"allow.ubsan.check", intrinsic_constant, 0, true},
    {"experimental.widenable.condition", intrinsic_constant, 0, true},
    {"expect", intrinsic_first_argument, 0, 0},
    {"expect.with.probability", intrinsic_first_argument, 0, 0},
    {"annotation", intrinsic_first_argument, 0, 0},
    {"ptr.annotation", intrinsic_first_argument, 0, 0},
    {"ssa.copy", intrinsic_first_argument, 0, 0},
    {"assume", intrinsic_ignored, 0, 0},
    {"donothing", intrinsic_ignored, 0, 0},
    {"sideeffect", intrinsic_ignored, 0, 0},
    {"fake.use", intrinsic_ignored, 0, 0},
    {"pseudoprobe", intrinsic_ignored, 0, 0},
    {"var.annotation", intrinsic_ignored, 0, 0},
    {"experimental.convergence.anchor", intrinsic_ignored, 0, 0},
    {"experimental.convergence.entry", intrinsic_ignored, 0, 0},
    {"experimental.convergence.loop", intrinsic_ignored, 0, 0},
    {0},
};
