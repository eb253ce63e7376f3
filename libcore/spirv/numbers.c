/* Float arithmetic that several instructions share, within the errors that Vulkan allows. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "spirv/reader.h"

static ir_value like(const reader *r, ir_value x, double number) {
  return spirv_real(r, ir_bits(r->f, x), number);
}

ir_value spirv_scale(reader *r, ir_value x, double factor) {
  return ir_op2(&r->b, IR_FMUL, x, like(r, x, factor));
}

ir_value spirv_multiply_add(reader *r, ir_value x, ir_value y, ir_value z) {
  if (r->b.flags & IR_CONTRACT) return ir_op3(&r->b, IR_FMULADD, x, y, z);
  return ir_op2(&r->b, IR_FADD, ir_op2(&r->b, IR_FMUL, x, y), z);
}

/* The hardware's estimates are good enough for a float, but know no denormals. */
static bool can_be_estimated(const reader *r, ir_value x) {
  return ir_bits(r->f, x) == 32 && r->f->flushes_f32 && !ir_is_const(r->f, x);
}

/* As a product from the start, it can join a sum, and the quotients of one divisor share its reciprocal. */
ir_value spirv_divide(reader *r, ir_value x, ir_value y) {
  if (!can_be_estimated(r, y)) return ir_op2(&r->b, IR_FDIV, x, y);
  const ir_inst *root = ir_def_if(r->f, y, IR_SQRT);
  return ir_op2(&r->b, IR_FMUL, x,
                root ? ir_op1(&r->b, IR_HW_RSQ, ir_src(root, 0)) : ir_op1(&r->b, IR_HW_RCP, y));
}

ir_value spirv_inverse_root(reader *r, ir_value x) {
  if (can_be_estimated(r, x) || ir_bits(r->f, x) == 16) return ir_op1(&r->b, IR_HW_RSQ, x);
  return ir_op2(&r->b, IR_FDIV, like(r, x, 1), ir_op1(&r->b, IR_SQRT, x));
}

ir_value spirv_clamp(reader *r, ir_value x, double low, double high) {
  ir_value raised = ir_op2(&r->b, IR_FMAX, x, like(r, x, low));
  return ir_op2(&r->b, IR_FMIN, raised, like(r, x, high));
}

static bool is_negated(const reader *r, const ir_value *x, size_t step, uint32_t count) {
  while (count && ir_def_if(r->f, x[(count - 1) * step], IR_FNEG)) count--;
  return !count;
}

/* From the last component down: that one is often 1 or 0, and then its product costs nothing. */
static ir_value sum_of_products(reader *r, const ir_value *x, uint32_t x_step, const ir_value *y,
                                uint32_t y_step, uint32_t count) {
  size_t i = count - 1;
  ir_value sum = ir_op2(&r->b, IR_FMUL, x[i * x_step], y[i * y_step]);
  while (i--) sum = spirv_multiply_add(r, x[i * x_step], y[i * y_step], sum);
  return sum;
}

ir_value spirv_dot(reader *r, const ir_value *x, uint32_t x_step, const ir_value *y, uint32_t y_step,
                   uint32_t count) {
  /* With the sign outside, it can be shared with the product of the vectors themselves. */
  if ((r->b.flags & IR_REASSOCIATE) && count > 1 && is_negated(r, y, y_step, count) &&
      !is_negated(r, x, x_step, count)) {
    ir_value plain[4] = {0};
    for (size_t k = 0; k < count; k++) plain[k] = ir_op1(&r->b, IR_FNEG, y[k * y_step]);
    return ir_op1(&r->b, IR_FNEG, sum_of_products(r, x, x_step, plain, 1, count));
  }
  return sum_of_products(r, x, x_step, y, y_step, count);
}

ir_value spirv_unpack(reader *r, ir_value dword, unsigned offset, unsigned bits, spirv_number number) {
  ir_builder plain = r->b, *b = &plain;
  plain.flags = 0;
  if (bits == 32) return dword;
  if (number == NUMBER_FLOAT)
    return ir_convert(b, IR_FCONVERT, 32, ir_convert(b, IR_TRUNC, 16, ir_op2_imm(b, IR_LSHR, dword, offset)));
  bool is_signed = number == NUMBER_SNORM || number == NUMBER_SINT || number == NUMBER_SSCALED;
  ir_value field = is_signed ? ir_op3(b, IR_SBFE, dword, spirv_dword(r, offset), spirv_dword(r, bits))
                             : ir_op2_imm(b, IR_AND, ir_op2_imm(b, IR_LSHR, dword, offset), low_bits(bits));
  if (number == NUMBER_UINT || number == NUMBER_SINT) return field;
  ir_value whole = ir_convert(b, is_signed ? IR_SITOFP : IR_UITOFP, 32, field);
  if (number == NUMBER_USCALED || number == NUMBER_SSCALED) return whole;
  ir_value fraction = ir_op2(b, IR_FMUL, whole, spirv_real(r, 32, 1 / (double)low_bits(bits - is_signed)));
  return is_signed ? ir_op2(b, IR_FMAX, fraction, spirv_real(r, 32, -1)) : fraction;
}

/* Trigonometry, on floats. */

static ir_value plus(reader *r, ir_value x, double term) {
  return ir_op2(&r->b, IR_FADD, x, like(r, x, term));
}

static ir_value polynomial(reader *r, ir_value x, const double *coefficients, size_t count) {
  ir_value sum = like(r, x, coefficients[--count]);
  while (count--) sum = spirv_multiply_add(r, sum, x, like(r, x, coefficients[count]));
  return sum;
}

/* `angle`, or what it lacks to `whole`. */
static ir_value mirrored_if(reader *r, ir_value condition, double whole, ir_value angle) {
  return ir_select(&r->b, condition, ir_op2(&r->b, IR_FSUB, like(r, angle, whole), angle), angle);
}

/* Hastings's approximation on [0, 1] is within 2e-6, and within 3e-5 of the result. */
static ir_value arc_tangent(reader *r, ir_value y, ir_value x) {
  static const double odd[] = {0.99997726, -0.33262347, 0.19354346, -0.11643287, 0.05265332, -0.01172120};
  ir_builder *b = &r->b;
  ir_value rise = ir_op1(b, IR_FABS, y), run = ir_op1(b, IR_FABS, x);
  ir_value smaller = ir_op2(b, IR_FMIN, rise, run);
  ir_value ratio = spirv_divide(r, smaller, ir_op2(b, IR_FMAX, rise, run));
  ir_value angle =
      ir_op2(b, IR_FMUL, ratio, polynomial(r, ir_op2(b, IR_FMUL, ratio, ratio), odd, COUNT_OF(odd)));
  angle = mirrored_if(r, ir_fcmp(b, IR_GREATER, rise, run), M_PI_2, angle);
  angle = mirrored_if(r, ir_fcmp(b, IR_LESS, x, like(r, x, 0)), M_PI, angle);
  return ir_op2(b, IR_COPYSIGN, angle, y);
}

/* His approximation of acos(x) / sqrt(1 - x) on [0, 1] is within 2e-8. */
static ir_value arc_cosine(reader *r, ir_value x) {
  static const double terms[] = {1.5707963050, -0.2145988016, 0.0889789874, -0.0501743046,
                                 0.0308918810, -0.0170881256, 0.0066700901, -0.0012624911};
  ir_builder *b = &r->b;
  ir_value size = ir_op1(b, IR_FABS, x);
  ir_value root = ir_op1(b, IR_SQRT, ir_op2(b, IR_FSUB, like(r, x, 1), size));
  ir_value angle = ir_op2(b, IR_FMUL, root, polynomial(r, size, terms, COUNT_OF(terms)));
  return mirrored_if(r, ir_fcmp(b, IR_LESS, x, like(r, x, 0)), M_PI, angle);
}

static ir_value root_of_square_plus(reader *r, ir_value x, ir_value factor, double term) {
  return ir_op1(&r->b, IR_SQRT, spirv_multiply_add(r, x, factor, like(r, x, term)));
}

static ir_value natural_logarithm(reader *r, ir_value x) {
  return spirv_scale(r, ir_op1(&r->b, IR_LOG2, x), M_LN2);
}

static ir_value exponential(reader *r, ir_value x, double factor) {
  return ir_op1(&r->b, IR_EXP2, spirv_scale(r, x, factor * M_LOG2E));
}

static ir_value half_of_exponentials(reader *r, ir_op op, ir_value x) {
  ir_value rising = exponential(r, x, 1);
  return spirv_scale(r, ir_op2(&r->b, op, rising, exponential(r, x, -1)), 0.5);
}

/* Beyond 10 the result rounds to 1, and further out the exponential would overflow. */
static ir_value hyperbolic_tangent(reader *r, ir_value x) {
  ir_value power = exponential(r, spirv_clamp(r, x, -10, 10), 2), numerator = plus(r, power, -1);
  return spirv_divide(r, numerator, plus(r, power, 1));
}

static ir_value inverse_hyperbolic(reader *r, uint32_t number, ir_value x) {
  ir_builder *b = &r->b;
  if (number == GLSLstd450Atanh) {
    ir_value above = plus(r, x, 1), below = ir_op2(b, IR_FSUB, like(r, x, 1), x);
    return spirv_scale(r, natural_logarithm(r, spirv_divide(r, above, below)), 0.5);
  }
  ir_value size = ir_op1(b, IR_FABS, x),
           root = root_of_square_plus(r, x, x, number == GLSLstd450Asinh ? 1 : -1);
  return ir_op2(b, IR_COPYSIGN, natural_logarithm(r, ir_op2(b, IR_FADD, size, root)), x);
}

ir_value spirv_trigonometry(reader *r, uint32_t number, ir_value y, ir_value x) {
  ir_builder *b = &r->b;
  if (ir_bits(r->f, y) == 64) spirv_fail(r, "GLSL.std.450 has no trigonometry on doubles");
  if (ir_bits(r->f, y) == 16 && number > GLSLstd450Cos) {
    y = ir_convert(b, IR_FCONVERT, 32, y);
    return ir_convert(b, IR_FCONVERT, 16,
                      spirv_trigonometry(r, number, y, ir_convert(b, IR_FCONVERT, 32, x)));
  }
  switch (number) {
  case GLSLstd450Sin: return ir_op1(b, IR_SIN, y);
  case GLSLstd450Cos: return ir_op1(b, IR_COS, y);
  case GLSLstd450Tan: x = ir_op1(b, IR_COS, y); return spirv_divide(r, ir_op1(b, IR_SIN, y), x);
  case GLSLstd450Asin: return arc_tangent(r, y, root_of_square_plus(r, y, ir_op1(b, IR_FNEG, y), 1));
  case GLSLstd450Acos: return arc_cosine(r, y);
  case GLSLstd450Atan: return arc_tangent(r, y, like(r, y, 1));
  case GLSLstd450Atan2: return arc_tangent(r, y, x);
  case GLSLstd450Sinh: return half_of_exponentials(r, IR_FSUB, y);
  case GLSLstd450Cosh: return half_of_exponentials(r, IR_FADD, y);
  case GLSLstd450Tanh: return hyperbolic_tangent(r, y);
  default: return inverse_hyperbolic(r, number, y);
  }
}
