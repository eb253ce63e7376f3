/* Halves and floats are computed as doubles and rounded again. A double has more than twice their
 * precision, so for one basic operation the second rounding does no harm. */
#include <math.h>

#include "ir/evaluate.h"
#include "ir/known_bits.h"

static unsigned fraction_bits(unsigned bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }

unsigned ir_classify_float(unsigned bits, uint64_t pattern) {
  unsigned fraction = fraction_bits(bits);
  uint64_t magnitude = pattern & low_bits(bits - 1);
  uint64_t infinity = low_bits(bits - 1) & ~low_bits(fraction);
  if (magnitude > infinity) return magnitude >> (fraction - 1) & 1 ? IR_CLASS_QUIET : IR_CLASS_SIGNALLING;
  unsigned steps_from_zero = (magnitude != 0) + (magnitude > low_bits(fraction)) + (magnitude == infinity);
  return pattern == magnitude ? 1U << (6 + steps_from_zero) : 1U << (5 - steps_from_zero);
}

static double decode_half(uint64_t pattern) {
  int exponent = (int)(pattern >> 10 & 31);
  double fraction = (double)(pattern & 1023);
  double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 31) magnitude = fraction != 0 ? NAN : INFINITY;
  return pattern >> 15 ? -magnitude : magnitude;
}

static uint64_t encode_half(double number) {
  uint64_t sign = signbit(number) ? 0x8000 : 0;
  double magnitude = fabs(number);
  if (isnan(number)) return sign | 0x7e00;
  if (magnitude >= 65520) return sign | 0x7c00;
  int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
  /* The leading one of the significand, and any carry out of it, add to the exponent field. */
  return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)nearbyint(ldexp(magnitude, 10 - exponent)));
}

typedef union {
  float number;
  uint32_t pattern;
} float_bits;

typedef union {
  double number;
  uint64_t pattern;
} double_bits;

double ir_decode_float(unsigned bits, uint64_t pattern) {
  if (bits == 16) return decode_half(pattern);
  return bits == 32 ? (float_bits){.pattern = (uint32_t)pattern}.number
                    : (double_bits){.pattern = pattern}.number;
}

uint64_t ir_encode_float(unsigned bits, double number) {
  if (bits == 16) return encode_half(number);
  return bits == 32 ? (float_bits){.number = (float)number}.pattern : (double_bits){.number = number}.pattern;
}

static bool would_flush(const ir_function *f, unsigned bits, uint64_t pattern) {
  return ir_flushes_denormals(f, bits) && (ir_classify_float(bits, pattern) & IR_CLASS_DENORMAL);
}

/* These put -0 below +0, as the hardware does. */
static double lesser(double x, double y) { return x < y || (x == y && signbit(x)) ? x : y; }
static double greater(double x, double y) { return -lesser(-x, -y); }

static bool is_exact_power_of_two(double x) { return isfinite(x) && x != 0 && fabs(x) == ldexp(1, ilogb(x)); }

/* A NaN where there is no certain result. No source is a NaN. */
static double arithmetic(const ir_function *f, const ir_expression *e, const double *sources) {
  double x = sources[0], y = sources[1], z = sources[2];
  int exponent;
  switch (e->op) {
  case IR_FADD: return x + y;
  case IR_FSUB: return x - y;
  case IR_FMUL: return x * y;
  case IR_FDIV: return x / y;
  case IR_FREM: return fmod(x, y);
  case IR_FMA:
  case IR_FMULADD:
    return e->bits == 64 ? fma(x, y, z) : e->bits == 32 ? fmaf((float)x, (float)y, (float)z) : NAN;
  case IR_FMIN:
  case IR_FMINIMUM: return lesser(x, y);
  case IR_FMAX:
  case IR_FMAXIMUM: return greater(x, y);
  case IR_FMED3: return greater(lesser(x, y), lesser(greater(x, y), z));
  case IR_FSAT: return lesser(greater(x, 0), 1);
  case IR_CANONICALIZE:
  case IR_FCONVERT: return x;
  case IR_FLOOR: return floor(x);
  case IR_CEIL: return ceil(x);
  case IR_FTRUNC: return trunc(x);
  case IR_RINT: return nearbyint(x);
  case IR_ROUND: return round(x);
  case IR_SQRT: return x < 0 ? NAN : sqrt(x);
  case IR_LDEXP: return ldexp(x, (int32_t)ir_const_value(f, e->srcs[1]));
  case IR_FREXP_MANT: return frexp(x, &exponent);
  case IR_HW_RCP: return is_exact_power_of_two(x) && fabs(x) >= 0x1p-14 && fabs(x) <= 0x1p14 ? 1 / x : NAN;
  default: return NAN;
  }
}

static bool to_integer(const ir_expression *e, double x, uint64_t *result) {
  bool is_signed = e->op == IR_FPTOSI;
  double limit = ldexp(1, (int)e->bits - is_signed);
  x = trunc(x);
  if (!(x < limit && x >= (is_signed ? -limit : 0))) return false;
  *result = is_signed ? (uint64_t)(int64_t)x : (uint64_t)x;
  return true;
}

static uint64_t from_integer(const ir_expression *e, uint64_t x, unsigned source_bits) {
  int64_t sx = sign_extend(x, source_bits);
  bool is_signed = e->op == IR_SITOFP;
  if (e->bits == 32) return ir_encode_float(32, is_signed ? (float)sx : (float)x);
  return ir_encode_float(e->bits, is_signed ? (double)sx : (double)x);
}

static bool evaluate_math(const ir_function *f, const ir_expression *e, uint64_t *result) {
  double sources[3] = {0};
  unsigned count = e->op == IR_LDEXP ? 1 : e->src_count;
  bool has_nan = false;
  if (count > COUNT_OF(sources)) return false;
  for (unsigned i = 0; i < count; i++) {
    unsigned bits = ir_bits(f, e->srcs[i]);
    uint64_t pattern = ir_const_value(f, e->srcs[i]);
    if (!ir_is_float_width(bits) || would_flush(f, bits, pattern)) return false;
    sources[i] = ir_decode_float(bits, pattern);
    has_nan |= isnan(sources[i]) != 0;
  }
  double x = sources[0], y = sources[1];
  if (e->op == IR_FCMP) {
    *result = (e->imm & (has_nan ? IR_UNORDERED : x < y ? IR_LESS : x > y ? IR_GREATER : IR_EQUAL)) != 0;
    return true;
  }
  if (has_nan) return false;
  if (e->op == IR_FPTOSI || e->op == IR_FPTOUI) return to_integer(e, x, result);
  if (e->op == IR_FREXP_EXP) {
    *result = isfinite(x) && x != 0 ? (uint64_t)(int64_t)(ilogb(x) + 1) : 0;
    return true;
  }
  double number = arithmetic(f, e, sources);
  if (isnan(number) || !ir_is_float_width(e->bits)) return false;
  *result = ir_encode_float(e->bits, number);
  return !would_flush(f, e->bits, *result);
}

bool ir_evaluate_float(const ir_function *f, const ir_expression *e, uint64_t *result) {
  uint64_t x = ir_const_value(f, e->srcs[0]);
  unsigned bits = ir_bits(f, e->srcs[0]);
  uint64_t magnitude = low_bits(bits - 1);
  switch (e->op) {
  case IR_FNEG: *result = x ^ ~magnitude; return true;
  case IR_FABS: *result = x & magnitude; return true;
  case IR_COPYSIGN: *result = (x & magnitude) | (ir_const_value(f, e->srcs[1]) & ~magnitude); return true;
  case IR_FCLASS: *result = (ir_classify_float(bits, x) & ir_const_value(f, e->srcs[1])) != 0; return true;
  case IR_SITOFP:
  case IR_UITOFP: *result = from_integer(e, x, bits); return true;
  default: return (ir_generic_ops[e->op].traits & IR_FLOAT_MATH) && evaluate_math(f, e, result);
  }
}
