/* Float operations that are done on the sign, the exponent and the mantissa as integers. */
#include "expand/expander.h"

enum { MANTISSA_BITS = 23, BIAS = 127, TOP_EXPONENT = 255, INFINITE = TOP_EXPONENT << MANTISSA_BITS };
static const uint32_t SIGN = 1U << 31;

static ir_value exponent_field(expander *e, ir_value x) {
  return op_imm(e, IR_AND, op_imm(e, IR_LSHR, x, MANTISSA_BITS), TOP_EXPONENT);
}

static ir_value is_normal(expander *e, ir_value exponent) {
  return compare(e, IR_ULT, op_imm(e, IR_SUB, exponent, 1), dword(e, TOP_EXPONENT - 1));
}

static ir_value scaled(expander *e, ir_value x, ir_value count) {
  int32_t constant = ir_is_const(e->f, count) ? (int32_t)ir_const_value(e->f, count) : INT32_MAX;
  if (constant > -BIAS && constant <= BIAS) return op2(e, IR_FMUL, x, real_power_of_two(e, 32, constant));
  ir_value old = exponent_field(e, x);
  count = op_imm(e, IR_SMIN, count, TOP_EXPONENT);
  ir_value exponent = op2(e, IR_ADD, old, count);
  ir_value sign = op_imm(e, IR_AND, x, SIGN);
  ir_value result = op2(e, IR_ADD, x, op_imm(e, IR_SHL, count, MANTISSA_BITS));
  ir_value infinity = op_imm(e, IR_OR, sign, INFINITE);
  result = select_if(e, compare(e, IR_SLT, exponent, dword(e, TOP_EXPONENT)), result, infinity);
  result = select_if(e, compare(e, IR_SGT, exponent, dword(e, 0)), result, sign);
  result = select_if(e, is_nonzero(e, old), result, sign);
  return select_if(e, compare(e, IR_EQ, old, dword(e, TOP_EXPONENT)), x, result);
}

static ir_value mantissa(expander *e, ir_value x) {
  ir_value kept = op_imm(e, IR_AND, x, ~(uint64_t)INFINITE);
  ir_value from_half = op_imm(e, IR_OR, kept, (BIAS - 1) << MANTISSA_BITS);
  ir_value special = op1(e, IR_CANONICALIZE, x);
  return select_if(e, is_normal(e, exponent_field(e, x)), from_half, special);
}

static ir_value exponent(expander *e, ir_value x) {
  ir_value field = exponent_field(e, x);
  ir_value unbiased = op_imm(e, IR_SUB, field, BIAS - 1);
  return select_if(e, is_normal(e, field), unbiased, dword(e, 0));
}

static ir_value with_hidden_bit(expander *e, ir_value x) {
  return op_imm(e, IR_OR, op_imm(e, IR_AND, x, low_bits(MANTISSA_BITS)), 1 << MANTISSA_BITS);
}

/* The lowest bit says whether anything was shifted out. */
static ir_value sticky_shift(expander *e, ir_value x, ir_value count) {
  ir_value kept = op2(e, IR_LSHR, x, count);
  return op2(e, IR_OR, kept, convert(e, IR_ZEXT, 64, compare(e, IR_NE, op2(e, IR_SHL, kept, count), x)));
}

/* The product and the addend become 64-bit integers with their units at bit POINT. Converting their sum is
 * the one rounding. */
static ir_value fused_normal(expander *e, const ir_value *factors, ir_value z, const ir_value *exponents) {
  enum { POINT = 60 };
  ir_value product = convert(e, IR_ZEXT, 64, with_hidden_bit(e, factors[0]));
  product = op2(e, IR_MUL, product, convert(e, IR_ZEXT, 64, with_hidden_bit(e, factors[1])));
  product = op_imm(e, IR_SHL, product, POINT - 2 * MANTISSA_BITS);
  ir_value addend = op_imm(e, IR_SHL, convert(e, IR_ZEXT, 64, with_hidden_bit(e, z)), POINT - MANTISSA_BITS);
  ir_value product_exponent = op_imm(e, IR_SUB, op2(e, IR_ADD, exponents[0], exponents[1]), BIAS);
  ir_value lead = op2(e, IR_SUB, product_exponent, exponents[2]);
  ir_value leads = compare(e, IR_SGT, lead, dword(e, 0));
  ir_value first = select_if(e, leads, product, addend);
  ir_value second = select_if(e, leads, addend, product);
  second = sticky_shift(e, second, op_imm(e, IR_UMIN, op1(e, IR_ABS, lead), 63));
  ir_value product_sign = op2(e, IR_XOR, factors[0], factors[1]);
  ir_value opposed = convert(e, IR_SEXT, 64, sign_mask(e, op2(e, IR_XOR, product_sign, z)));
  ir_value sum = convert(e, IR_SITOFP, 32, op2(e, IR_ADD, first, negate_if(e, opposed, second)));
  ir_value sign = op_imm(e, IR_AND, select_if(e, leads, product_sign, z), SIGN);
  ir_value scale = op_imm(e, IR_SUB, op2(e, IR_SMAX, product_exponent, exponents[2]), BIAS + POINT);
  ir_value result = op2(e, IR_XOR, scaled(e, sum, scale), sign);
  return select_if(e, is_nonzero(e, sum), result, sum);
}

/* Where an operand is zero or not finite, rounding twice gives the same, unless a product that overflows
 * meets an infinity. */
static ir_value fused(expander *e, ir_value x, ir_value y, ir_value z) {
  ir_value exponents[3];
  for (unsigned i = 0; i < 3; i++) exponents[i] = exponent_field(e, source(e, i));
  ir_value exact = fused_normal(e, (ir_value[]){x, y}, z, exponents);
  ir_value product = op2(e, IR_FMUL, x, y);
  ir_value special = select_if(e, is_nonzero(e, exponents[2]), z, product);
  exact = select_if(e, is_normal(e, exponents[2]), exact, special);
  ir_value unfused = op2(e, IR_FADD, product, z);
  ir_value first_is_normal = is_normal(e, exponents[0]);
  return select_if(e, op2(e, IR_AND, first_is_normal, is_normal(e, exponents[1])), exact, unfused);
}

ir_value expand_by_fields(expander *e) {
  ir_value x = source(e, 0);
  if (width_of(e, x) != 32 || !e->f->flushes_f32) expand_refuse(e);
  switch (e->inst->op) {
  case IR_LDEXP: return scaled(e, x, source(e, 1));
  case IR_FREXP_MANT: return mantissa(e, x);
  case IR_FREXP_EXP: return exponent(e, x);
  default: return fused(e, x, source(e, 1), source(e, 2));
  }
}

/* The classes are ranges of the magnitude's bits. Zero is class 6 or 5, and they run outward from there. */
static ir_value classify_by_bits(expander *e, ir_value x, ir_value classes) {
  unsigned bits = width_of(e, x);
  uint64_t least_normal = 1ULL << mantissa_bits(bits);
  uint64_t infinity = low_bits(bits - 1) - (least_normal - 1);
  ir_value magnitude = op_imm(e, IR_AND, x, low_bits(bits - 1));
  const uint64_t starts[] = {1, least_normal, infinity};
  ir_value class = dword(e, 6);
  for (unsigned i = 0; i < COUNT_OF(starts); i++)
    class =
        select_if(e, compare(e, IR_UGE, magnitude, ir_const(e->f, bits, starts[i])), dword(e, 7 + i), class);
  ir_value mirrored = op2(e, IR_SUB, dword(e, 11), class);
  class = select_if(e, compare(e, IR_SLT, x, zero_like(e, x)), mirrored, class);
  ir_value quiet = compare(e, IR_UGE, magnitude, ir_const(e->f, bits, infinity + least_normal / 2));
  ir_value nan_class = convert(e, IR_ZEXT, 32, quiet);
  class = select_if(e, compare(e, IR_UGT, magnitude, ir_const(e->f, bits, infinity)), nan_class, class);
  return convert(e, IR_TRUNC, 1, op2(e, IR_LSHR, classes, class));
}

/* As unsigned numbers, floats of one sign run through six classes. Each run of wanted ones is a range. */
static ir_value classify_by_ranges(expander *e, ir_value x, uint32_t classes) {
  enum { RANGES = 6 };
  static const uint8_t class_of[2 * RANGES] = {6, 7, 8, 9, 0, 1, 5, 4, 3, 2, 0, 1};
  unsigned bits = width_of(e, x), wanted = 0;
  for (unsigned i = 0; i < 2 * RANGES; i++) wanted |= (classes >> class_of[i] & 1) << i;
  if (wanted >> RANGES == (wanted & low_bits(RANGES))) {
    x = op_imm(e, IR_AND, x, low_bits(bits - 1));
    wanted >>= RANGES;
  }
  uint64_t sign = 1ULL << (bits - 1), normal = 1ULL << mantissa_bits(bits), infinity = sign - normal;
  const uint64_t starts[RANGES] = {0, 1, normal, infinity, infinity + 1, infinity + normal / 2};
  ir_value holds = ir_const(e->f, 1, 0);
  for (unsigned first, end; wanted; wanted &= ~low_bits(end)) {
    first = trailing_zeros(wanted);
    end = first + trailing_zeros(~(wanted >> first));
    uint64_t from = starts[first % RANGES] + first / RANGES * sign;
    uint64_t most = starts[end % RANGES] + end / RANGES * sign - 1 - from;
    ir_value inside = most ? compare(e, IR_ULE, op_imm(e, IR_SUB, x, from), ir_const(e->f, bits, most))
                           : compare(e, IR_EQ, x, ir_const(e->f, bits, from));
    holds = op2(e, IR_OR, holds, inside);
  }
  return holds;
}

ir_value expand_fclass(expander *e) {
  ir_value classes = source(e, 1);
  if (!ir_is_const(e->f, classes)) return classify_by_bits(e, source(e, 0), classes);
  return classify_by_ranges(e, source(e, 0), (uint32_t)ir_const_value(e->f, classes));
}
