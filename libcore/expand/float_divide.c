/* Float division, square root and remainder. The hardware estimates reciprocals and roots within one ulp
 * of a float, and to about as many bits for a double. For floats it reads and writes denormals as zero. */
#include "expand/expander.h"

/* Allowed errors, in half ulps. */
enum { ONE_ULP = 2, FAST_DIVISION = 5 };

static bool has_flag(const expander *e, unsigned flag) { return e->inst->flags & flag; }

static bool is_one(expander *e, ir_value x, double sign) { return x == real(e, width_of(e, x), sign); }

/* 1 / y if `y` is a constant, both are normal, and the reciprocal is exact or need not be. Else 0. */
static ir_value constant_reciprocal(expander *e, ir_value y, bool may_round) {
  if (!ir_is_const(e->f, y)) return 0;
  unsigned bits = width_of(e, y);
  unsigned precision = mantissa_bits(bits);
  uint64_t pattern = ir_const_value(e->f, y);
  uint64_t exponent = (pattern & low_bits(bits - 1)) >> precision;
  uint64_t twice_bias = 2 * (uint64_t)exponent_bias(bits);
  uint64_t mantissa = pattern & low_bits(precision);
  if (!exponent || exponent + 1 >= twice_bias || (mantissa && !may_round)) return 0;
  /* Long division of 2 by the significand. The quotient's leading bit adds to the exponent. */
  uint64_t divisor = mantissa | 1ULL << precision;
  uint64_t remainder = 2ULL << precision;
  uint64_t quotient = 0;
  for (unsigned i = 0; i <= precision + 1; i++) {
    quotient = 2 * quotient + remainder / divisor;
    remainder = remainder % divisor * 2;
  }
  uint64_t sign = pattern & ~low_bits(bits - 1);
  return ir_const(e->f, bits, sign | (((twice_bias - 2 - exponent) << precision) + (quotient + 1) / 2));
}

static ir_value refined_reciprocal(expander *e, ir_value y, unsigned steps) {
  ir_value reciprocal = op1(e, IR_HW_RCP, y);
  while (steps--) {
    ir_value error = residual(e, real(e, width_of(e, y), 1), y, reciprocal);
    reciprocal = op3(e, IR_FMA, error, reciprocal, reciprocal);
  }
  return reciprocal;
}

static ir_value refined_quotient(expander *e, ir_value x, ir_value y, ir_value reciprocal) {
  ir_value quotient = op2(e, IR_FMUL, x, reciprocal);
  return op3(e, IR_FMA, residual(e, x, y, quotient), reciprocal, quotient);
}

static ir_value times(expander *e, ir_value x, ir_value reciprocal) {
  if (is_one(e, x, 1)) return reciprocal;
  return is_one(e, x, -1) ? op1(e, IR_FNEG, reciprocal) : op2(e, IR_FMUL, x, reciprocal);
}

static ir_value estimated_reciprocal(expander *e, ir_value y) {
  const ir_inst *root = ir_def_if(e->f, y, IR_HW_SQRT);
  if (root && (root->flags & e->inst->flags & IR_CONTRACT)) return op1(e, IR_HW_RSQ, ir_src(root, 0));
  return op1(e, IR_HW_RCP, y);
}

static ir_inst *div_scale(expander *e, ir_value which, ir_value x, ir_value y) {
  ir_inst *scale = ir_emit(&e->b, IR_DIV_SCALE, 2, 3, (ir_value[]){which, y, x});
  ir_new_def(e->f, scale, 0, width_of(e, x));
  ir_new_def(e->f, scale, 1, 1);
  return scale;
}

static ir_value kept_exponent(expander *e, ir_value before, ir_value after) {
  const ir_value *limbs = limbs_of(e, before);
  return compare(e, IR_EQ, limbs[1], limbs_of(e, after)[1]);
}

/* div_scale moves the operands away from the ends of the range, div_fmas undoes that while it rounds, and
 * div_fixup deals with zeros, infinities and NaNs. */
static ir_value rounded_quotient(expander *e, ir_value x, ir_value y) {
  unsigned bits = width_of(e, x);
  ir_value divisor = ir_def(div_scale(e, y, x, y), 0);
  const ir_inst *scale = div_scale(e, x, x, y);
  ir_value dividend = ir_def(scale, 0);
  ir_value rescale = ir_def(scale, 1);
  if (bits == 64 && e->target->div_scale_flag_bug) {
    ir_value kept = kept_exponent(e, x, dividend);
    rescale = op2(e, IR_XOR, kept, kept_exponent(e, y, divisor));
  }
  e->b.flags = ir_flushes_denormals(e->f, bits) ? IR_KEEP_DENORMALS : 0;
  ir_value reciprocal = refined_reciprocal(e, divisor, bits == 64 ? 2 : 1);
  ir_value quotient =
      bits == 64 ? op2(e, IR_FMUL, dividend, reciprocal) : refined_quotient(e, dividend, divisor, reciprocal);
  ir_value left = residual(e, dividend, divisor, quotient);
  e->b.flags = 0;
  quotient = ir_build(&e->b, IR_DIV_FMAS, bits, 0, 4, (ir_value[]){left, reciprocal, quotient, rescale});
  return op3(e, IR_DIV_FIXUP, quotient, y, x);
}

/* A quotient of halves is a tie or more than 2^-23 away from one, so a well-rounded float decides it. */
static ir_value half_quotient(expander *e, ir_value x, ir_value y) {
  ir_value dividend = convert(e, IR_FCONVERT, 32, x);
  ir_value divisor = convert(e, IR_FCONVERT, 32, y);
  ir_value quotient = refined_quotient(e, dividend, divisor, op1(e, IR_HW_RCP, divisor));
  return op3(e, IR_DIV_FIXUP, convert(e, IR_FCONVERT, 16, quotient), y, x);
}

/* The dividend takes the divisor's exponent. It is then between half the quotient and the quotient, so it
 * does not overflow first, and loses at most one ulp of a denormal result. */
static ir_value quotient_with_denormals(expander *e, ir_value x, ir_value y) {
  ir_value reciprocal = op1(e, IR_HW_RCP, op1(e, IR_FREXP_MANT, y));
  ir_value exponent = negate(e, exponent_of(e, y));
  if (is_one(e, x, 1) || is_one(e, x, -1)) return op2(e, IR_LDEXP, times(e, x, reciprocal), exponent);
  return op2(e, IR_FMUL, op2(e, IR_LDEXP, x, exponent), reciprocal);
}

/* The reciprocal of a huge divisor would be flushed. */
static ir_value flushed_quotient(expander *e, ir_value x, ir_value y) {
  ir_value huge = fcompare_imm(e, IR_GREATER, op1(e, IR_FABS, y), 0x1p96);
  ir_value one = real(e, 32, 1);
  ir_value scale = select_if(e, huge, real(e, 32, 0.25), one);
  return op2(e, IR_FMUL, op2(e, IR_FMUL, x, op1(e, IR_HW_RCP, op2(e, IR_FMUL, y, scale))), scale);
}

/* Neither such a number nor its reciprocal is denormal. */
static bool is_converted_integer(const expander *e, ir_value y) {
  return ir_def_if(e->f, y, IR_SITOFP) || ir_def_if(e->f, y, IR_UITOFP);
}

ir_value expand_fdiv(expander *e) {
  ir_value x = source(e, 0);
  ir_value y = source(e, 1);
  unsigned bits = width_of(e, x);
  unsigned allowed = e->inst->imm;
  bool approximate = has_flag(e, IR_APPROXIMATE);
  bool is_reciprocal = is_one(e, x, 1) || is_one(e, x, -1) || has_flag(e, IR_RECIPROCAL);
  ir_value constant =
      constant_reciprocal(e, y, approximate || allowed >= FAST_DIVISION || has_flag(e, IR_RECIPROCAL));
  if (constant) {
    e->b.flags = e->inst->flags & IR_FAST_MATH;
    return op2(e, IR_FMUL, x, constant);
  }
  if (bits == 64)
    return approximate ? refined_quotient(e, x, y, refined_reciprocal(e, y, 2)) : rounded_quotient(e, x, y);
  if (approximate || (bits == 16 && is_reciprocal)) return times(e, x, estimated_reciprocal(e, y));
  if (bits == 16) return half_quotient(e, x, y);
  if (allowed < (is_reciprocal ? ONE_ULP : FAST_DIVISION) && takes(e, IR_DIV_SCALE, 32))
    return rounded_quotient(e, x, y);
  if ((e->f->flushes_f32 && is_reciprocal) || is_converted_integer(e, y))
    return times(e, x, estimated_reciprocal(e, y));
  return e->f->flushes_f32 ? flushed_quotient(e, x, y) : quotient_with_denormals(e, x, y);
}

/* Goldschmidt's iteration refines the root and half its reciprocal together; residuals then round. */
static ir_value rounded_root(expander *e, ir_value x) {
  enum { ZERO_OR_INFINITE = 0x260 };
  unsigned bits = width_of(e, x);
  ir_value estimate = op1(e, IR_HW_RSQ, x);
  ir_value root = op2(e, IR_FMUL, x, estimate);
  ir_value half_reciprocal = fop_imm(e, IR_FMUL, estimate, 0.5);
  ir_value error = residual(e, real(e, bits, 0.5), half_reciprocal, root);
  root = op3(e, IR_FMA, root, error, root);
  half_reciprocal = op3(e, IR_FMA, half_reciprocal, error, half_reciprocal);
  for (unsigned i = 0; i < bits / 32; i++)
    root = op3(e, IR_FMA, residual(e, x, root, root), half_reciprocal, root);
  ir_value is_own_root = ir_build(&e->b, IR_FCLASS, 1, 0, 2, (ir_value[]){x, dword(e, ZERO_OR_INFINITE)});
  return select_if(e, is_own_root, x, root);
}

ir_value expand_sqrt(expander *e) {
  ir_value x = source(e, 0);
  unsigned bits = width_of(e, x);
  bool approximate = has_flag(e, IR_APPROXIMATE) && bits == 32;
  bool estimates = bits == 32 && (e->inst->imm >= ONE_ULP || !takes(e, IR_FMA, 32));
  if (bits == 16 || approximate || (estimates && !may_be_denormal(e, x))) {
    e->b.flags = e->inst->flags & IR_FAST_MATH;
    return op1(e, IR_HW_SQRT, x);
  }
  /* An even power of two changes no digit of the root. Scaling all below 1 keeps the constants inline. */
  unsigned scale = estimates ? 32 : bits == 32 ? 64 : 256;
  ir_value small = fcompare_imm(e, IR_LESS, x, 1);
  ir_value zero = dword(e, 0);
  x = op2(e, IR_LDEXP, x, select_if(e, small, dword(e, scale), zero));
  ir_value root = estimates ? op1(e, IR_HW_SQRT, x) : rounded_root(e, x);
  return op2(e, IR_LDEXP, root, select_if(e, small, dword(e, -(scale / 2)), zero));
}

/* Each turn takes off the multiple of the divisor that leaves least, a limited number of quotient bits at a
 * time. It works on mantissas, where the residual is exact and never denormal. A zero divisor or an
 * infinite dividend makes a NaN, which ends the loop. */
ir_value expand_frem(expander *e) {
  ir_value x = source(e, 0);
  unsigned bits = width_of(e, x);
  ir_value step = dword(e, bits == 32 ? 20 : 40);
  ir_value dividend = op1(e, IR_FABS, x);
  ir_value divisor = op1(e, IR_FABS, source(e, 1));
  ir_value mantissa = op1(e, IR_FREXP_MANT, divisor);
  ir_value exponent = exponent_of(e, divisor);
  ir_value reciprocal = refined_reciprocal(e, mantissa, bits == 64);

  expand_loop loop = loop_begin(e, 0);
  ir_value left = loop_variable(e, &loop, dividend);
  ir_value left_exponent = exponent_of(e, left);
  ir_value lead = op2(e, IR_SMIN, op2(e, IR_SUB, left_exponent, exponent), step);
  ir_value scaled = op2(e, IR_LDEXP, op1(e, IR_FREXP_MANT, left), lead);
  ir_value rest = residual(e, scaled, op1(e, IR_RINT, op2(e, IR_FMUL, scaled, reciprocal)), mantissa);
  ir_value negative = fcompare_imm(e, IR_LESS, rest, 0);
  rest = select_if(e, negative, op2(e, IR_FADD, rest, mantissa), rest);
  rest = op2(e, IR_LDEXP, rest, op2(e, IR_SUB, left_exponent, lead));
  loop_update(e, left, rest);
  loop_end(e, &loop, ir_fcmp(&e->b, IR_GREATER | IR_EQUAL, rest, divisor));

  ir_value signed_rest = op2(e, IR_COPYSIGN, rest, x);
  if (ir_flushes_denormals(e->f, bits)) x = op1(e, IR_CANONICALIZE, x);
  return select_if(e, ir_fcmp(&e->b, IR_LESS, dividend, divisor), x, signed_rest);
}
