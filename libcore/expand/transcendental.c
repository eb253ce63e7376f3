/* Exponentials, logarithms and trigonometry, from the hardware's base-2 functions. On floats those are
 * within one ulp, and read and write denormals as zero. */
#include "expand/expander.h"

#define LOG2_E 1.44269504088896340736
#define LOG2_10 3.32192809488736234787
#define LN_2 0.69314718055994530942
#define LOG10_2 0.30102999566398119521
#define TURNS_PER_RADIAN 0.15915494309189533577

/* A positive constant as the sum of two positive floats, so that an infinity times it stays one. */
typedef struct long_constant {
  ir_value high, low;
} long_constant;

static long_constant split_constant(expander *e, double constant) {
  uint64_t pattern;
  double high;
  memcpy(&pattern, &constant, sizeof pattern);
  pattern &= ~low_bits(mantissa_bits(64) - mantissa_bits(32));
  memcpy(&high, &pattern, sizeof high);
  ir_value first = real(e, 32, high);
  return (long_constant){first, real(e, 32, constant - high)};
}

static bool is_approximate(const expander *e) {
  return (e->inst->flags & IR_APPROXIMATE) || !takes(e, IR_FMA, 32);
}

/* ldexp makes the denormals. The conversion saturates, so an infinity leaves itself as the fraction. */
static ir_value power_of_two(expander *e, ir_value x) {
  if (width_of(e, x) == 16 || e->f->flushes_f32) return op1(e, IR_HW_EXP2, x);
  ir_value whole = ir_build(&e->b, IR_FPTOSI, 32, 1, 1, &x);
  ir_value fraction = op2(e, IR_FSUB, x, convert(e, IR_SITOFP, 32, whole));
  return op2(e, IR_LDEXP, op1(e, IR_HW_EXP2, fraction), whole);
}

static ir_value clamp_magnitude(expander *e, ir_value x, double limit) {
  if (!takes(e, IR_FMED3, 32)) return fop_imm(e, IR_FMIN, fop_imm(e, IR_FMAX, x, -limit), limit);
  ir_value low = real(e, 32, -limit);
  return op3(e, IR_FMED3, x, low, real(e, 32, limit));
}

/* 2^(x * factor), with the product's fraction taken from twice the precision. Where the whole part is
 * clamped, the rest is left in the fraction, and overflows or underflows there. */
static ir_value exponential(expander *e, ir_value x, double factor) {
  if (width_of(e, x) == 16) {
    ir_value product = fop_imm(e, IR_FMUL, convert(e, IR_FCONVERT, 32, x), factor);
    return convert(e, IR_FCONVERT, 16, op1(e, IR_HW_EXP2, product));
  }
  if (is_approximate(e) && (factor == LOG2_E || !takes(e, IR_FMA, 32)))
    return power_of_two(e, fop_imm(e, IR_FMUL, x, factor));
  long_constant c = split_constant(e, factor);
  ir_value whole = clamp_magnitude(e, op1(e, IR_RINT, op2(e, IR_FMUL, x, c.high)), 256);
  ir_value fraction = op3(e, IR_FMA, x, c.low, op3(e, IR_FMA, x, c.high, op1(e, IR_FNEG, whole)));
  ir_value mantissa = op1(e, IR_HW_EXP2, fraction);
  return op2(e, IR_LDEXP, mantissa, ir_build(&e->b, IR_FPTOSI, 32, 1, 1, &whole));
}

static ir_value binary_logarithm(expander *e, ir_value x) {
  if (width_of(e, x) == 16 || !may_be_denormal(e, x)) return op1(e, IR_HW_LOG2, x);
  ir_value zero = dword(e, 0);
  ir_value tiny = fcompare_imm(e, IR_LESS, x, 0x1p-126);
  ir_value scale = select_if(e, tiny, dword(e, 32), zero);
  ir_value scaled = op1(e, IR_HW_LOG2, op2(e, IR_LDEXP, x, scale));
  return op2(e, IR_FSUB, scaled, convert(e, IR_SITOFP, 32, scale));
}

static ir_value logarithm(expander *e, ir_value x, double factor) {
  ir_value binary = binary_logarithm(e, x);
  if (width_of(e, x) == 16 || is_approximate(e)) return fop_imm(e, IR_FMUL, binary, factor);
  long_constant c = split_constant(e, factor);
  return op3(e, IR_FMA, binary, c.high, op2(e, IR_FMUL, binary, c.low));
}

/* As rough as LLVM's: meant for shaders, while OpenCL's pow is library code. */
static ir_value power(expander *e, ir_value x, ir_value y) {
  if (width_of(e, x) == 16) return in_wider_float(e, 32);
  return op1(e, IR_HW_EXP2, op2(e, IR_HW_MUL_LEGACY, y, op1(e, IR_HW_LOG2, x)));
}

static ir_value trigonometric(expander *e, ir_op op, ir_value x) {
  ir_value turns = fop_imm(e, IR_FMUL, x, TURNS_PER_RADIAN);
  return op1(e, op, e->target->reduced_trig_range ? op1(e, IR_FRACT, turns) : turns);
}

ir_value expand_transcendental(expander *e) {
  ir_value x = source(e, 0);
  if (width_of(e, x) == 64) expand_refuse(e);
  switch (e->inst->op) {
  case IR_EXP: return exponential(e, x, LOG2_E);
  case IR_EXP2: return power_of_two(e, x);
  case IR_EXP10: return exponential(e, x, LOG2_10);
  case IR_LOG: return logarithm(e, x, LN_2);
  case IR_LOG2: return binary_logarithm(e, x);
  case IR_LOG10: return logarithm(e, x, LOG10_2);
  case IR_POW: return power(e, x, source(e, 1));
  case IR_SIN: return trigonometric(e, IR_HW_SIN, x);
  default: return trigonometric(e, IR_HW_COS, x);
  }
}
