/* Intrinsics on floats. */
#include "llvm/helper/intrinsics.h"

static ir_value float_lane(importer *im, const imported *value, uint32_t lane) {
  return import_to_arithmetic(im, ir_type_element(value->type), value->leaves[lane]);
}

static ir_value result_lane(importer *im, const imported *like, ir_value x) {
  return import_from_arithmetic(im, ir_type_element(like->type), x);
}

static ir_value float_one(ir_function *f, unsigned bits) {
  return ir_const(f, bits, bits == 16 ? 0x3c00 : bits == 32 ? 0x3f800000 : 0x3ff0000000000000);
}

static const imported *with_allowed_error(importer *im, LLVMValueRef call, const intrinsic *row) {
  return import_lanewise(im, call, row->op, import_allowed_error(im, call),
                         ir_generic_ops[row->op].src_count);
}

static const imported *convert(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] = import_float_conversion(im, row->op, row->imm, x->leaves[i], ir_type_element(x->type),
                                                ir_type_element(result->type));
  return result;
}

/* In the order of LLVM's names below. */
typedef enum rounding { TO_NEAREST, TOWARD_ZERO, UPWARD, DOWNWARD, ROUNDING_COUNT } rounding;

/* Rounds to nearest, and takes the neighbour if that went the wrong way. */
static ir_value narrow(importer *im, ir_value x, const ir_type *from, const ir_type *to, rounding mode) {
  ir_builder *b = &im->b;
  b->flags = 0;
  ir_value nearest = import_float_conversion(im, IR_FCONVERT, 0, x, from, to);
  if (mode == TO_NEAREST) return nearest;
  ir_value back = import_float_conversion(im, IR_FCONVERT, 0, nearest, to, from);
  ir_value step = ir_signed_const(b, to->bits, -1);
  if (mode == TOWARD_ZERO) {
    back = ir_op1(b, IR_FABS, back);
    x = ir_op1(b, IR_FABS, x);
  } else {
    ir_value shrinks = ir_icmp(b, mode == UPWARD ? IR_SLT : IR_SGE, nearest, ir_const(im->f, to->bits, 0));
    step = ir_select(b, shrinks, step, ir_const(im->f, to->bits, 1));
  }
  ir_value overshot = ir_fcmp(b, mode == UPWARD ? IR_LESS : IR_GREATER, back, x);
  return ir_select(b, overshot, ir_op2(b, IR_ADD, nearest, step), nearest);
}

static const imported *narrow_with_rounding(importer *im, LLVMValueRef call, const intrinsic *row) {
  static const char *const names[ROUNDING_COUNT] = {"round.tonearest", "round.towardzero", "round.upward",
                                                    "round.downward"};
  (void)row;
  const char *name = import_metadata_string(im, LLVMGetOperand(call, 1));
  rounding mode = TO_NEAREST;
  while (mode < ROUNDING_COUNT && strcmp(name, names[mode])) mode++;
  if (mode == ROUNDING_COUNT) return NULL;
  const imported *x = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] =
        narrow(im, x->leaves[i], ir_type_element(x->type), ir_type_element(result->type), mode);
  return result;
}

static const imported *narrow_pair(importer *im, LLVMValueRef call, const intrinsic *row) {
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    const imported *x = import_operand(im, call, i);
    result->leaves[i] = narrow(im, x->leaves[0], x->type, result->type->element, row->imm);
  }
  return result;
}

static const imported *compare(importer *im, LLVMValueRef call, const intrinsic *row) {
  static const char *const predicates[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                           "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
  const char *name = import_metadata_string(im, LLVMGetOperand(call, 2));
  for (unsigned i = 0; name && i < COUNT_OF(predicates); i++) {
    if (!strcmp(name, predicates[i])) return import_lanewise(im, call, row->op, import_float_relations(i), 2);
  }
  return NULL;
}

static const imported *round_to_integer(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value rounded = ir_op1(&im->b, row->op, float_lane(im, x, i));
    result->leaves[i] = ir_convert(&im->b, IR_FPTOSI, import_element_bits(result), rounded);
  }
  return result;
}

/* Here a signalling NaN loses too, so it is made quiet first. */
static const imported *number_wins(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0), *y = import_operand(im, call, 1);
  imported *result = import_new(im, x->type);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value first = ir_op1(&im->b, IR_CANONICALIZE, float_lane(im, x, i));
    ir_value second = ir_op1(&im->b, IR_CANONICALIZE, float_lane(im, y, i));
    result->leaves[i] = result_lane(im, x, ir_op2(&im->b, row->op, first, second));
  }
  return result;
}

static ir_value exponent_of_32_bits(ir_builder *b, ir_value exponent) {
  unsigned bits = ir_bits(b->f, exponent);
  if (bits > 32) {
    exponent = ir_op2_imm(b, IR_SMIN, exponent, INT32_MAX);
    exponent = ir_op2(b, IR_SMAX, exponent, ir_signed_const(b, bits, INT32_MIN));
  }
  return ir_resize(b, IR_SEXT, 32, exponent);
}

static const imported *scale(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0), *exponents = import_operand(im, call, 1);
  imported *result = import_new(im, x->type);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value exponent = exponent_of_32_bits(&im->b, import_lane(exponents, i));
    result->leaves[i] = result_lane(im, x, ir_op2(&im->b, row->op, float_lane(im, x, i), exponent));
  }
  return result;
}

static ir_value constant_power(ir_builder *b, ir_value x, int64_t exponent) {
  ir_value one = float_one(b->f, ir_bits(b->f, x)), product = 0;
  for (uint64_t left = exponent < 0 ? -exponent : exponent; left; left >>= 1) {
    if (left & 1) product = product ? ir_op2(b, IR_FMUL, product, x) : x;
    if (left > 1) x = ir_op2(b, IR_FMUL, x, x);
  }
  if (!exponent) return one;
  return exponent < 0 ? ir_op2(b, IR_FDIV, one, product) : product;
}

static ir_value variable_power(ir_builder *b, ir_value x, ir_value exponent) {
  unsigned bits = ir_bits(b->f, x);
  ir_value base = ir_op1(b, IR_FABS, x);
  ir_value magnitude = ir_op2(b, IR_POW, base, ir_convert(b, IR_SITOFP, bits, exponent));
  ir_value with_sign = ir_op2(b, IR_COPYSIGN, magnitude, x);
  ir_value power = ir_select(b, ir_convert(b, IR_TRUNC, 1, exponent), with_sign, magnitude);
  return ir_select(b, ir_icmp(b, IR_EQ, exponent, ir_const(b->f, 32, 0)), float_one(b->f, bits), power);
}

static const imported *integer_power(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *x = import_operand(im, call, 0), *exponents = import_operand(im, call, 1);
  imported *result = import_new(im, x->type);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value exponent = exponent_of_32_bits(&im->b, import_lane(exponents, i));
    ir_value base = float_lane(im, x, i);
    ir_value power = ir_is_const(im->f, exponent)
                         ? constant_power(&im->b, base, sign_extend(ir_const_value(im->f, exponent), 32))
                         : variable_power(&im->b, base, exponent);
    result->leaves[i] = result_lane(im, x, power);
  }
  return result;
}

static const imported *mantissa_and_exponent(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *x = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  unsigned bits = ir_type_element(result->type->members[1])->bits;
  for (uint32_t i = 0, count = x->type->leaves; i < count; i++) {
    ir_value value = float_lane(im, x, i);
    result->leaves[i] = result_lane(im, x, ir_op1(&im->b, IR_FREXP_MANT, value));
    result->leaves[count + i] = ir_resize(&im->b, IR_SEXT, bits, ir_convert(&im->b, IR_FREXP_EXP, 32, value));
  }
  return result;
}

static const imported *sine_and_cosine(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *x = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0, count = x->type->leaves; i < count; i++) {
    ir_value angle = float_lane(im, x, i);
    result->leaves[i] = result_lane(im, x, ir_op1(&im->b, IR_SIN, angle));
    result->leaves[count + i] = result_lane(im, x, ir_op1(&im->b, IR_COS, angle));
  }
  return result;
}

/* The fraction of a whole number, an infinity included, is a zero of its sign. */
static const imported *fraction_and_whole(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *x = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  ir_builder *b = &im->b;
  for (uint32_t i = 0, count = x->type->leaves; i < count; i++) {
    ir_value value = float_lane(im, x, i);
    ir_value whole = ir_op1(b, IR_FTRUNC, value);
    ir_value rest = ir_op2(b, IR_FSUB, value, whole);
    ir_value is_whole = ir_fcmp(b, IR_EQUAL, value, whole);
    rest = ir_select(b, is_whole, ir_const(im->f, ir_bits(im->f, value), 0), rest);
    result->leaves[i] = result_lane(im, x, ir_op2(b, IR_COPYSIGN, rest, value));
    result->leaves[count + i] = result_lane(im, x, whole);
  }
  return result;
}

const intrinsic float_intrinsics[] = {
    {"fmuladd", intrinsic_lanewise, IR_FMULADD, 0},
    {"fma", intrinsic_lanewise, IR_FMA, 0},
    {"fabs", intrinsic_lanewise, IR_FABS, 0},
    {"copysign", intrinsic_lanewise, IR_COPYSIGN, 0},
    {"minnum", intrinsic_lanewise, IR_FMIN, 0},
    {"maxnum", intrinsic_lanewise, IR_FMAX, 0},
    {"minimum", intrinsic_lanewise, IR_FMINIMUM, 0},
    {"maximum", intrinsic_lanewise, IR_FMAXIMUM, 0},
    {"minimumnum", number_wins, IR_FMIN, 0},
    {"maximumnum", number_wins, IR_FMAX, 0},
    {"canonicalize", intrinsic_lanewise, IR_CANONICALIZE, 0},
    {"arithmetic.fence", intrinsic_lanewise, IR_FREEZE, 0},
    {"floor", intrinsic_lanewise, IR_FLOOR, 0},
    {"ceil", intrinsic_lanewise, IR_CEIL, 0},
    {"trunc", intrinsic_lanewise, IR_FTRUNC, 0},
    {"rint", intrinsic_lanewise, IR_RINT, 0},
    {"nearbyint", intrinsic_lanewise, IR_RINT, 0},
    {"roundeven", intrinsic_lanewise, IR_RINT, 0},
    {"round", intrinsic_lanewise, IR_ROUND, 0},
    {"lround", round_to_integer, IR_ROUND, 0},
    {"llround", round_to_integer, IR_ROUND, 0},
    {"lrint", round_to_integer, IR_RINT, 0},
    {"llrint", round_to_integer, IR_RINT, 0},
    {"sqrt", with_allowed_error, IR_SQRT, 0},
    {"exp", intrinsic_lanewise, IR_EXP, 0},
    {"exp2", intrinsic_lanewise, IR_EXP2, 0},
    {"exp10", intrinsic_lanewise, IR_EXP10, 0},
    {"log", intrinsic_lanewise, IR_LOG, 0},
    {"log2", intrinsic_lanewise, IR_LOG2, 0},
    {"log10", intrinsic_lanewise, IR_LOG10, 0},
    {"pow", intrinsic_lanewise, IR_POW, 0},
    {"powi", integer_power, 0, 0},
    {"sin", intrinsic_lanewise, IR_SIN, 0},
    {"cos", intrinsic_lanewise, IR_COS, 0},
    {"sincos", sine_and_cosine, 0, 0},
    {"modf", fraction_and_whole, 0, 0},
    {"ldexp", scale, IR_LDEXP, 0},
    {"frexp", mantissa_and_exponent, 0, 0},
    {"is.fpclass", intrinsic_lanewise, IR_FCLASS, 0},
    {"fptosi.sat", convert, IR_FPTOSI, 1},
    {"fptoui.sat", convert, IR_FPTOUI, 1},
    {"fptrunc.round", narrow_with_rounding, 0, 0},
    {"amdgcn.cvt.pkrtz", narrow_pair, 0, TOWARD_ZERO},
    {"convert.from.fp16", convert, IR_FCONVERT, 0},
    {"convert.to.fp16", convert, IR_FCONVERT, 0},
    /* These are intrinsics only in their constrained forms. */
    {"fadd", intrinsic_lanewise, IR_FADD, 0},
    {"fsub", intrinsic_lanewise, IR_FSUB, 0},
    {"fmul", intrinsic_lanewise, IR_FMUL, 0},
    {"fdiv", with_allowed_error, IR_FDIV, 0},
    {"frem", intrinsic_lanewise, IR_FREM, 0},
    {"fcmp", compare, IR_FCMP, 0},
    {"fcmps", compare, IR_FCMP, 0},
    {"fpext", convert, IR_FCONVERT, 0},
    {"fptrunc", convert, IR_FCONVERT, 0},
    {"fptosi", convert, IR_FPTOSI, 0},
    {"fptoui", convert, IR_FPTOUI, 0},
    {"sitofp", convert, IR_SITOFP, 0},
    {"uitofp", convert, IR_UITOFP, 0},
    {0},
};
