/* Integer division and remainder. Each method builds both, and the sweep drops the one that is not used.
 * The bounds below take hw_rcp to be within one ulp. */
#include "expand/expander.h"

typedef struct division {
  ir_value quotient, remainder;
} division;

static division with_remainder(expander *e, ir_value x, ir_value y, ir_value quotient) {
  return (division){quotient, op2(e, IR_SUB, x, op2(e, IR_MUL, quotient, y))};
}

static unsigned significant_bits(const expander *e, ir_value x) {
  unsigned bits = width_of(e, x);
  if (bits > 64) return bits;
  uint64_t possible = ~ir_known_bits(e->f, x).zeros & low_bits(bits);
  return possible ? floor_log2(possible) + 1 : 1;
}

/* By constants. */

/* x / divisor is the high half of x * multiplier, shifted right. */
typedef struct magic {
  uint64_t multiplier;
  unsigned shift;
  bool overflows; /* the multiplier has one more bit, which is set */
} magic;

/* For x up to 2^x_bits and a divisor that is no power of two. With m = ceil(2^p / d), the product is too
 * large by x * (m * d - 2^p) / (d * 2^p), which changes no quotient while it is below 1 / d. */
static magic find_magic(uint64_t divisor, unsigned bits, unsigned x_bits) {
  uint64_t quotient = 0;
  uint64_t remainder = 1;
  for (unsigned p = 1;; p++) {
    bool overflows = quotient >> (bits - 1) & 1;
    bool fits = remainder >= divisor - remainder;
    remainder = 2 * remainder - (fits ? divisor : 0);
    quotient = 2 * quotient + fits;
    if (p >= bits && (p - x_bits >= 64 || divisor - remainder <= 1ULL << (p - x_bits)))
      return (magic){quotient + 1, p - bits, overflows};
  }
}

static ir_value unsigned_by_constant(expander *e, ir_value x, uint64_t divisor, unsigned x_bits) {
  unsigned bits = width_of(e, x);
  if (divisor >> (bits - 1))
    return convert(e, IR_ZEXT, bits, compare(e, IR_UGE, x, ir_const(e->f, bits, divisor)));
  magic m = find_magic(divisor, bits, x_bits);
  if (m.overflows && divisor % 2 == 0) {
    unsigned twos = trailing_zeros(divisor);
    x = op_imm(e, IR_LSHR, x, twos);
    m = find_magic(divisor >> twos, bits, x_bits - twos);
  }
  ir_value high = op_imm(e, IR_UMULHI, x, m.multiplier);
  if (!m.overflows) return op_imm(e, IR_LSHR, high, m.shift);
  ir_value half_sum = op2(e, IR_ADD, op_imm(e, IR_LSHR, op2(e, IR_SUB, x, high), 1), high);
  return op_imm(e, IR_LSHR, half_sum, m.shift - 1);
}

static ir_value signed_by_constant(expander *e, ir_value x, uint64_t magnitude) {
  unsigned bits = width_of(e, x);
  if (magnitude == 1) return x;
  if (is_power_of_two(magnitude)) {
    unsigned shift = floor_log2(magnitude);
    ir_value bias = op_imm(e, IR_LSHR, shift == 1 ? x : sign_mask(e, x), bits - shift);
    return op_imm(e, IR_ASHR, op2(e, IR_ADD, x, bias), shift);
  }
  magic m = find_magic(magnitude, bits, bits - ir_sign_bits(e->f, x));
  ir_value high = op_imm(e, IR_SMULHI, x, m.multiplier);
  if (m.multiplier >> (bits - 1) & 1) high = op2(e, IR_ADD, high, x);
  ir_value floor = op_imm(e, IR_ASHR, high, m.shift);
  return op2(e, IR_ADD, floor, op_imm(e, IR_LSHR, x, bits - 1));
}

/* With no remainder, dividing by an odd number is multiplying by its inverse. */
static ir_value exactly_by_constant(expander *e, bool is_signed, ir_value x, uint64_t divisor) {
  unsigned twos = trailing_zeros(divisor);
  uint64_t odd = is_signed ? (uint64_t)(sign_extend(divisor, width_of(e, x)) >> twos) : divisor >> twos;
  uint64_t inverse = odd;
  while (odd * inverse != 1) inverse *= 2 - odd * inverse;
  return op_imm(e, IR_MUL, op_imm(e, is_signed ? IR_ASHR : IR_LSHR, x, twos), inverse);
}

/* By variables. */

enum { SMALL_BITS = 21 };

static ir_value to_float(expander *e, ir_value x) { return convert(e, IR_UITOFP, 32, x); }
static ir_value to_unsigned(expander *e, ir_value x) { return convert(e, IR_FPTOUI, 32, x); }

/* (x + 1/2) / y is at least 1 / 2y from an integer, and below 2^SMALL_BITS the error is less than that. */
static ir_value small_quotient(expander *e, bool is_signed, ir_value x, ir_value y) {
  ir_op widen = is_signed ? IR_SITOFP : IR_UITOFP;
  ir_value reciprocal = op1(e, IR_HW_RCP, convert(e, widen, 32, y));
  ir_value dividend = convert(e, widen, 32, x);
  ir_value half = real(e, 32, 0.5);
  if (is_signed) half = op2(e, IR_COPYSIGN, half, dividend);
  ir_value quotient = op2(e, IR_FMUL, op2(e, IR_FADD, dividend, half), reciprocal);
  return convert(e, is_signed ? IR_FPTOSI : IR_FPTOUI, 32, quotient);
}

/* The nearest quotient is off by at most three. What it leaves is exact, and is divided as above. */
static ir_value quotient24(expander *e, ir_value x, ir_value y) {
  ir_value divisor = to_float(e, y);
  ir_value reciprocal = op1(e, IR_HW_RCP, divisor);
  ir_value dividend = to_float(e, x);
  ir_value near = op1(e, IR_RINT, op2(e, IR_FMUL, dividend, reciprocal));
  ir_value left = fop_imm(e, IR_FADD, residual(e, dividend, near, divisor), 0.5);
  return to_unsigned(e, op2(e, IR_FADD, near, op1(e, IR_FLOOR, op2(e, IR_FMUL, left, reciprocal))));
}

/* Adds one to a quotient that may be one short. */
static division corrected(expander *e, division d, ir_value y) {
  unsigned bits = width_of(e, y);
  ir_value fits = compare(e, IR_UGE, d.remainder, y);
  ir_value less = op2(e, IR_SUB, d.remainder, y);
  d.quotient = op2(e, IR_ADD, d.quotient, convert(e, IR_ZEXT, bits, fits));
  d.remainder = bits == 32 ? op2(e, IR_UMIN, d.remainder, less) : select_if(e, fits, less, d.remainder);
  return d;
}

/* A low estimate of 2^32 / y and one step of Newton's method leave the quotient at most two short. */
static division divide32(expander *e, ir_value x, ir_value y) {
  ir_value reciprocal = op1(e, IR_HW_RCP, to_float(e, y));
  ir_value inverse = to_unsigned(e, fop_imm(e, IR_FMUL, reciprocal, 0x1p32 - 512));
  ir_value error = op2(e, IR_MUL, negate(e, y), inverse);
  inverse = op2(e, IR_ADD, inverse, op2(e, IR_UMULHI, inverse, error));
  division d = with_remainder(e, x, y, op2(e, IR_UMULHI, x, inverse));
  return corrected(e, corrected(e, d, y), y);
}

/* Within 2^-23 of the value. */
static ir_value rough_float(expander *e, ir_value x) {
  ir_value high = to_float(e, convert(e, IR_TRUNC, 32, op_imm(e, IR_LSHR, x, 32)));
  ir_value low = to_float(e, convert(e, IR_TRUNC, 32, x));
  return op3(e, IR_FMULADD, high, real(e, 32, 0x1p32), low);
}

/* Long division with estimated digits. Rounding errors add up to 8 parts in 2^24 and the reciprocal is
 * lowered by 10, so no digit is too large, and each leaves less than 2^-19 of the quotient: under 2^45
 * after the first, under 2^25 after the second, and at most 1 after the last. */
static division divide64(expander *e, ir_value x, ir_value y) {
  static const unsigned shifts[] = {32, 13, 0, 0};
  ir_value reciprocal = op1(e, IR_HW_RCP, rough_float(e, y));
  division d = {zero_like(e, x), x};
  for (unsigned i = 0; i < COUNT_OF(shifts); i++) {
    ir_value scale = fop_imm(e, IR_FMUL, reciprocal, (1 - 10 * 0x1p-24) / (double)(1ULL << shifts[i]));
    ir_value digit = to_unsigned(e, op2(e, IR_FMUL, rough_float(e, d.remainder), scale));
    digit = convert(e, IR_ZEXT, 64, digit);
    d.quotient = op2(e, IR_ADD, d.quotient, op_imm(e, IR_SHL, digit, shifts[i]));
    d.remainder = op2(e, IR_SUB, d.remainder, op2(e, IR_MUL, digit, op_imm(e, IR_SHL, y, shifts[i])));
  }
  return corrected(e, d, y);
}

/* The quotient's bits enter the dividend's place as that moves up into the remainder. */
static division divide_bit_by_bit(expander *e, ir_value x, ir_value y) {
  unsigned bits = width_of(e, x);
  expand_loop loop = loop_begin(e, 0);
  ir_value steps = loop_variable(e, &loop, dword(e, bits));
  ir_value low = loop_variable(e, &loop, x);
  ir_value high = loop_variable(e, &loop, zero_like(e, x));
  ir_value shifted = op3(e, IR_FSHL, high, low, dword(e, 1));
  ir_value fits = compare(e, IR_UGE, shifted, y);
  ir_value new_bit = convert(e, IR_ZEXT, bits, fits);
  division d;
  d.quotient = op2(e, IR_OR, op_imm(e, IR_SHL, low, 1), new_bit);
  d.remainder = select_if(e, fits, op2(e, IR_SUB, shifted, y), shifted);
  ir_value steps_left = op_imm(e, IR_SUB, steps, 1);
  loop_update(e, steps, steps_left);
  loop_update(e, low, d.quotient);
  loop_update(e, high, d.remainder);
  loop_end(e, &loop, is_nonzero(e, steps_left));
  return d;
}

static division resized(expander *e, ir_op extension, unsigned bits, division d) {
  d.quotient = resize(e, extension, bits, d.quotient);
  d.remainder = resize(e, extension, bits, d.remainder);
  return d;
}

/* `x` has at most `x_bits` significant bits. */
static division divide_unsigned(expander *e, ir_value x, ir_value y, unsigned x_bits) {
  unsigned bits = width_of(e, x);
  uint64_t constant = ir_is_const(e->f, y) ? ir_const_value(e->f, y) : 0;
  if (is_power_of_two(constant)) {
    ir_value quotient = op_imm(e, IR_LSHR, x, floor_log2(constant));
    return (division){quotient, op_imm(e, IR_AND, x, constant - 1)};
  }
  if (bits > 64) return divide_bit_by_bit(e, x, y);
  if (bits == 64 && x_bits <= 32 && ir_fits_unsigned(e->f, y, 32)) {
    x = convert(e, IR_TRUNC, 32, x);
    return resized(e, IR_ZEXT, 64, divide_unsigned(e, x, convert(e, IR_TRUNC, 32, y), x_bits));
  }
  if (constant) return with_remainder(e, x, y, unsigned_by_constant(e, x, constant, x_bits));
  if (bits == 64) return divide64(e, x, y);
  if (x_bits <= SMALL_BITS) return with_remainder(e, x, y, small_quotient(e, false, x, y));
  if (x_bits <= 24 && takes(e, IR_FMA, 32)) return with_remainder(e, x, y, quotient24(e, x, y));
  return divide32(e, x, y);
}

static ir_value magnitude_of(expander *e, ir_value x) {
  if (width_of(e, x) == 64 && ir_fits_signed(e->f, x, 32))
    return convert(e, IR_ZEXT, 64, op1(e, IR_ABS, convert(e, IR_TRUNC, 32, x)));
  return ir_is_non_negative(e->f, x) ? x : op1(e, IR_ABS, x);
}

static division divide_signed(expander *e, ir_value x, ir_value y) {
  unsigned bits = width_of(e, x);
  if (ir_is_non_negative(e->f, x) && ir_is_non_negative(e->f, y))
    return divide_unsigned(e, x, y, significant_bits(e, x));
  unsigned x_bits = bits > 64 ? bits : bits + 1 - ir_sign_bits(e->f, x);
  /* The least number divided by -1 needs one more bit. */
  bool may_be_minus_one = !ir_known_bits(e->f, y).zeros;
  if (bits == 64 && x_bits + may_be_minus_one <= 32 && ir_fits_signed(e->f, y, 32)) {
    x = convert(e, IR_TRUNC, 32, x);
    return resized(e, IR_SEXT, 64, divide_signed(e, x, convert(e, IR_TRUNC, 32, y)));
  }
  if (bits <= 64 && ir_is_const(e->f, y) && ir_const_value(e->f, y)) {
    uint64_t divisor = (uint64_t)sign_extend(ir_const_value(e->f, y), bits);
    bool negative = divisor >> 63;
    ir_value quotient = signed_by_constant(e, x, negative ? -divisor : divisor);
    return with_remainder(e, x, y, negative ? negate(e, quotient) : quotient);
  }
  if (bits == 32 && x_bits <= SMALL_BITS + 1) return with_remainder(e, x, y, small_quotient(e, true, x, y));
  ir_value divisor = magnitude_of(e, y);
  division d = divide_unsigned(e, magnitude_of(e, x), divisor, x_bits);
  d.quotient = negate_if(e, sign_mask(e, op2(e, IR_XOR, x, y)), d.quotient);
  if (!ir_is_non_negative(e->f, x)) d.remainder = negate_if(e, sign_mask(e, x), d.remainder);
  return d;
}

ir_value expand_integer_division(expander *e) {
  ir_op op = e->inst->op;
  bool is_signed = op == IR_SDIV || op == IR_SREM;
  bool wants_quotient = op == IR_UDIV || op == IR_SDIV;
  unsigned bits = result_bits(e);
  ir_value x = source(e, 0);
  ir_value y = source(e, 1);
  if (wants_quotient && (e->inst->flags & IR_EXACT) && bits <= 64 && ir_is_const(e->f, y) &&
      ir_const_value(e->f, y))
    return exactly_by_constant(e, is_signed, x, ir_const_value(e->f, y));
  if (bits < 64) {
    x = resize(e, is_signed ? IR_SEXT : IR_ZEXT, 32 * limb_count(bits), x);
    y = resize(e, is_signed ? IR_SEXT : IR_ZEXT, 32 * limb_count(bits), y);
  }
  division d =
      is_signed ? divide_signed(e, x, y) : divide_unsigned(e, x, y, MIN(bits, significant_bits(e, x)));
  return resize(e, IR_ZEXT, bits, wants_quotient ? d.quotient : d.remainder);
}
