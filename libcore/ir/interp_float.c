/* Float operations. They are worked out in the host's doubles, which is exact enough to round again to a
 * float or a half. The hardware's estimates give the nearest value, fmuladd is fused, and every NaN that
 * arithmetic makes is the positive quiet one. */
#include <math.h>

#include "ir/interp_state.h"

#define PI 3.14159265358979323846

typedef struct format {
  int mantissa_bits, exponent_bits;
} format;

static format format_of(unsigned bits) {
  return bits == 16 ? (format){10, 5} : bits == 32 ? (format){23, 8} : (format){52, 11};
}
static int bias_of(format f) { return (1 << (f.exponent_bits - 1)) - 1; }
static double least_normal(unsigned bits) { return ldexp(1, 1 - bias_of(format_of(bits))); }

static int exponent_field(uint64_t pattern, unsigned bits) {
  return (int)((pattern & low_bits(bits - 1)) >> format_of(bits).mantissa_bits);
}

double interp_decode(uint64_t pattern, unsigned bits) {
  format f = format_of(bits);
  int exponent = exponent_field(pattern, bits);
  uint64_t mantissa = pattern & low_bits((unsigned)f.mantissa_bits);
  double magnitude = mantissa ? NAN : INFINITY;
  if (exponent <= 2 * bias_of(f))
    magnitude = ldexp((double)(mantissa | (uint64_t)(exponent != 0) << f.mantissa_bits),
                      MAX(exponent, 1) - bias_of(f) - f.mantissa_bits);
  return pattern >> (bits - 1) & 1 ? -magnitude : magnitude;
}

static uint64_t encode_as(double value, format f) {
  uint64_t infinity = low_bits((unsigned)f.exponent_bits) << f.mantissa_bits;
  uint64_t sign = (uint64_t)(signbit(value) != 0) << (f.mantissa_bits + f.exponent_bits);
  if (isnan(value)) return infinity | 1ULL << (f.mantissa_bits - 1);
  if (value == 0) return sign;
  int exponent = MAX(ilogb(value), 1 - bias_of(f));
  if (exponent > bias_of(f)) return sign | infinity;
  /* The leading bit adds one to the exponent field, and a carry out of the rounding one more. */
  uint64_t digits = (uint64_t)rint(ldexp(fabs(value), f.mantissa_bits - exponent));
  return sign | (((uint64_t)(exponent + bias_of(f) - 1) << f.mantissa_bits) + digits);
}

uint64_t interp_encode(double value, unsigned bits) { return encode_as(value, format_of(bits)); }
uint64_t interp_encode_bfloat(double value) { return encode_as(value, (format){7, 8}); }

static bool flushes(const interp *m, unsigned bits) {
  const ir_inst *inst = m->frame->inst;
  if (inst->op == IR_HW_MAD || (bits == 32 && inst->op >= IR_HW_RCP && inst->op <= IR_HW_LOG2)) return true;
  return !(inst->flags & IR_KEEP_DENORMALS) &&
         (bits == 32 ? m->frame->f->flushes_f32 : m->frame->f->flushes_f16_f64);
}

static uint64_t flushed(const interp *m, uint64_t pattern, unsigned bits) {
  return !exponent_field(pattern, bits) && flushes(m, bits) ? pattern & ~low_bits(bits - 1) : pattern;
}

static double operand(const interp *m, uint64_t pattern, unsigned bits) {
  return interp_decode(flushed(m, pattern, bits), bits);
}
static uint64_t result(const interp *m, double value, unsigned bits) {
  return flushed(m, interp_encode(value, bits), bits);
}

static double lesser(double x, double y) { return isnan(y) || x < y || (x == y && signbit(x)) ? x : y; }
static double greater(double x, double y) { return -lesser(-x, -y); }

static double binary(unsigned op, double x, double y) {
  switch (op) {
  case IR_FADD: return x + y;
  case IR_FSUB: return x - y;
  case IR_FMUL: return x * y;
  case IR_FDIV: return x / y;
  case IR_FREM: return fmod(x, y);
  case IR_FMIN: return lesser(x, y);
  case IR_FMAX: return greater(x, y);
  case IR_FMINIMUM: return isunordered(x, y) ? NAN : lesser(x, y);
  case IR_FMAXIMUM: return isunordered(x, y) ? NAN : greater(x, y);
  case IR_POW: return pow(x, y);
  default: return x == 0 || y == 0 ? 0 : x * y;
  }
}

uint64_t interp_float_update(const interp *m, unsigned op, unsigned bits, uint64_t x, uint64_t y) {
  return result(m, binary(op, operand(m, x, bits), operand(m, y, bits)), bits);
}

/* Exact at every quarter turn. */
static double sine_of_turns(double x) {
  double half_turns = 2 * remainder(x, 1);
  if (fabs(half_turns) > 0.5) half_turns = copysign(1, half_turns) - half_turns;
  return half_turns == 0 && x != 0 ? 0 : sin(PI * half_turns);
}

static double fraction(double x, unsigned bits) {
  double below_one = 1 - ldexp(1, -1 - format_of(bits).mantissa_bits);
  return x - floor(x) > below_one ? below_one : x - floor(x);
}

static double unary(unsigned op, double x, unsigned bits) {
  int exponent;
  switch (op) {
  case IR_FSAT: return x > 0 ? lesser(x, 1) : 0;
  case IR_FLOOR: return floor(x);
  case IR_CEIL: return ceil(x);
  case IR_FTRUNC: return trunc(x);
  case IR_RINT: return rint(x);
  case IR_ROUND: return round(x);
  case IR_FRACT: return fraction(x, bits);
  case IR_SQRT:
  case IR_HW_SQRT: return sqrt(x);
  case IR_EXP: return exp(x);
  case IR_EXP2:
  case IR_HW_EXP2: return exp2(x);
  case IR_EXP10: return pow(10, x);
  case IR_LOG: return log(x);
  case IR_LOG2:
  case IR_HW_LOG2: return log2(x);
  case IR_LOG10: return log10(x);
  case IR_SIN: return sin(x);
  case IR_COS: return cos(x);
  case IR_HW_SIN: return sine_of_turns(x);
  case IR_HW_COS: return sine_of_turns(0.25 - fabs(remainder(x, 1)));
  case IR_HW_RCP: return 1 / x;
  case IR_HW_RSQ: return 1 / sqrt(x);
  case IR_FREXP_MANT: return frexp(x, &exponent);
  default: return x; /* canonicalize and fconvert */
  }
}

static double median(const double *x) {
  double least = lesser(lesser(x[0], x[1]), x[2]);
  if (isnan(x[0]) || isnan(x[1]) || isnan(x[2])) return least;
  return greater(lesser(x[0], x[1]), lesser(greater(x[0], x[1]), x[2]));
}

static unsigned class_of(uint64_t pattern, unsigned bits) {
  double x = interp_decode(pattern, bits);
  if (isnan(x)) return pattern >> (format_of(bits).mantissa_bits - 1) & 1;
  unsigned outward = x == 0 ? 0 : fabs(x) < least_normal(bits) ? 1 : isinf(x) ? 3 : 2;
  return signbit(x) ? 5 - outward : 6 + outward;
}

/* Out of range saturates, and a NaN gives zero. */
static void to_integer(uint64_t *words, unsigned bits, bool is_signed, double x) {
  memset(words, 0, interp_words(bits) * sizeof *words);
  double magnitude = trunc(fabs(x));
  if (isnan(x) || magnitude == 0 || (x < 0 && !is_signed)) return;
  unsigned limit = bits - is_signed;
  if (isinf(x) || (unsigned)ilogb(magnitude) >= limit) {
    for (unsigned i = x < 0 ? limit : 0; i < (x < 0 ? bits : limit); i++) bitset_add(words, i);
    return;
  }
  unsigned length = (unsigned)ilogb(magnitude) + 1;
  unsigned zeros = length > 53 ? length - 53 : 0;
  uint64_t digits = (uint64_t)ldexp(magnitude, -(int)zeros);
  interp_copy_bits(words, zeros, &digits, 0, length - zeros);
  if (x < 0) interp_negate(words, bits);
}

static double from_integer(interp *m, bool is_signed, unsigned bits, unsigned precision) {
  uint64_t *x = memcpy(m->temporaries[0], interp_source(m, 0), interp_words(bits) * sizeof(uint64_t));
  bool negative = is_signed && bitset_has(x, bits - 1);
  if (negative) interp_negate(x, bits);
  unsigned length = interp_length(x, bits);
  unsigned dropped = length > precision ? length - precision : 0;
  uint64_t digits = 0;
  interp_copy_bits(&digits, 0, x, dropped, length - dropped);
  if (dropped && bitset_has(x, dropped - 1)) {
    bool rounds_up = digits & 1;
    for (unsigned i = 0; i + 1 < dropped; i++) rounds_up |= bitset_has(x, i);
    digits += rounds_up;
  }
  return ldexp(negative ? -(double)digits : (double)digits, (int)dropped);
}

static int division_scale(unsigned bits) { return bits == 32 ? 64 : 128; }

static void div_scale(const interp *m, const double *x, unsigned bits) {
  double denominator = x[1];
  double numerator = x[2];
  int denominator_field = exponent_field(interp_source(m, 1)[0], bits);
  int numerator_field = exponent_field(interp_source(m, 2)[0], bits);
  double tiny = least_normal(bits);
  bool tiny_quotient = fabs(numerator) / tiny < fabs(denominator);
  int direction = 0;
  bool rescales = false;
  if (numerator_field - denominator_field >= (bits == 32 ? 96 : 768)) {
    rescales = true;
    direction = x[0] == denominator;
  } else if (!denominator_field) {
    direction = 1;
  } else if (fabs(denominator) > 1 / tiny) {
    rescales = tiny_quotient;
    direction = !tiny_quotient || x[0] == denominator ? -1 : 0;
  } else if (tiny_quotient) {
    rescales = true;
    direction = x[0] == numerator;
  } else {
    direction = numerator_field <= (bits == 32 ? 23 : 53);
  }
  bool has_zero = numerator == 0 || denominator == 0;
  interp_set(m, 0, interp_encode(has_zero ? NAN : ldexp(x[0], direction * division_scale(bits)), bits));
  interp_set(m, 1, rescales && !has_zero);
}

/* Rounds once, after scaling toward the side of 1 that the addend is on. */
static double div_fmas(const interp *m, unsigned bits) {
  double x[3];
  for (unsigned i = 0; i < 3; i++) x[i] = interp_decode(interp_source(m, i)[0], bits);
  bool rescales = interp_source(m, 3)[0];
  if (!rescales && bits == 32) return fmaf((float)x[0], (float)x[1], (float)x[2]);
  double sum = fma(x[0], x[1], x[2]);
  if (!rescales) return sum;
  int scale = fabs(x[2]) >= 2 ? division_scale(bits) : -division_scale(bits);
  double lost = fma(x[0], x[1], x[2] - sum);
  /* Rounding to a double may have made a tie that the exact sum is not. A float's ties are even doubles. */
  bool may_tie = bits == 32
                     ? !(interp_encode(sum, 64) & 1)
                     : scale < 0 && fabs(ldexp(ldexp(sum, scale), -scale) - sum) == ldexp(1, -1075 - scale);
  return ldexp(may_tie && lost != 0 ? nextafter(sum, copysign(INFINITY, lost)) : sum, scale);
}

static double div_fixup(const double *x, unsigned bits) {
  double denominator = x[1];
  double numerator = x[2];
  if (!isfinite(denominator) || !isfinite(numerator) || denominator == 0 || numerator == 0)
    return numerator / denominator;
  format f = format_of(bits);
  double sign = copysign(1, numerator) * copysign(1, denominator);
  if (ilogb(numerator) - ilogb(denominator) < -bias_of(f) - f.mantissa_bits) return copysign(0, sign);
  return copysign(isnan(x[0]) ? INFINITY : x[0], sign);
}

/* 53 bits of 2/pi, from as far on as the exponent and the segment say. */
static double trig_preop(uint64_t pattern, uint64_t segment) {
  enum { KNOWN_BITS = 1201 };
  static const uint64_t two_over_pi[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  int exponent = exponent_field(pattern, 64);
  int first = (int)(segment % 32) * 53 + MAX(exponent - 1077, 0);
  uint64_t digits = 0;
  for (int i = first; i < first + 53; i++)
    digits = 2 * digits + (i < KNOWN_BITS ? two_over_pi[i / 64] >> (63 - i % 64) & 1 : 0);
  return ldexp((double)digits, (exponent >= 1968 ? 128 : 0) - 53 - first);
}

static double arithmetic(interp *m, const ir_inst *inst, const double *x, unsigned bits) {
  switch (inst->op) {
  case IR_FMA:
  case IR_FMULADD: return bits == 32 ? fmaf((float)x[0], (float)x[1], (float)x[2]) : fma(x[0], x[1], x[2]);
  case IR_HW_MAD: return interp_decode(result(m, x[0] * x[1], bits), bits) + x[2];
  case IR_FMED3: return median(x);
  case IR_LDEXP: return ldexp(x[0], (int)sign_extend(interp_source(m, 1)[0], 32));
  case IR_DIV_FMAS: return div_fmas(m, bits);
  case IR_DIV_FIXUP: return div_fixup(x, bits);
  case IR_TRIG_PREOP: return trig_preop(interp_source(m, 0)[0], interp_source(m, 1)[0]);
  default: return inst->src_count == 1 ? unary(inst->op, x[0], bits) : binary(inst->op, x[0], x[1]);
  }
}

static unsigned relation_of(double x, double y) {
  return x < y ? IR_LESS : x > y ? IR_GREATER : x == y ? IR_EQUAL : IR_UNORDERED;
}

void interp_float(interp *m, const ir_inst *inst) {
  unsigned bits = interp_bits(m, ir_src(inst, 0));
  unsigned result_bits = interp_bits(m, ir_def(inst, 0));
  if (inst->op == IR_SITOFP || inst->op == IR_UITOFP) {
    unsigned precision = (unsigned)format_of(result_bits).mantissa_bits + 1;
    interp_set(m, 0, interp_encode(from_integer(m, inst->op == IR_SITOFP, bits, precision), result_bits));
    return;
  }
  uint64_t pattern = interp_source(m, 0)[0];
  uint64_t sign = 1ULL << (bits - 1);
  double x[3] = {0};
  for (unsigned i = 0; i < MIN(inst->src_count, COUNT_OF(x)); i++)
    x[i] = operand(m, interp_source(m, i)[0], bits);
  switch (inst->op) {
  case IR_FNEG: interp_set(m, 0, pattern ^ sign); break;
  case IR_FABS: interp_set(m, 0, pattern & ~sign); break;
  case IR_COPYSIGN: interp_set(m, 0, (pattern & ~sign) | (interp_source(m, 1)[0] & sign)); break;
  case IR_FREXP_EXP: interp_set(m, 0, isfinite(x[0]) && x[0] != 0 ? (uint64_t)ilogb(x[0]) + 1 : 0); break;
  case IR_FCMP: interp_set(m, 0, (inst->imm & relation_of(x[0], x[1])) != 0); break;
  case IR_FCLASS: interp_set(m, 0, interp_source(m, 1)[0] >> class_of(pattern, bits)); break;
  case IR_TO_BFLOAT: interp_set(m, 0, interp_encode_bfloat(interp_decode(pattern, bits))); break;
  case IR_FPTOSI:
  case IR_FPTOUI:
    to_integer(interp_value(m, ir_def(inst, 0)), result_bits, inst->op == IR_FPTOSI, x[0]);
    break;
  case IR_DIV_SCALE: div_scale(m, x, bits); break;
  default: interp_set(m, 0, result(m, arithmetic(m, inst, x, bits), result_bits));
  }
}
