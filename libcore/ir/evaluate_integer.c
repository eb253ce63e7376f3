#include "ir/evaluate.h"

bool ir_predicate_holds(ir_int_predicate predicate, unsigned bits, uint64_t x, uint64_t y) {
  bool negated = predicate & 1;
  switch (predicate & ~1U) {
  case IR_EQ: return (x == y) != negated;
  case IR_ULT: return (x < y) != negated;
  case IR_UGT: return (x > y) != negated;
  case IR_SLT: return (sign_extend(x, bits) < sign_extend(y, bits)) != negated;
  default: return (sign_extend(x, bits) > sign_extend(y, bits)) != negated;
  }
}

static uint64_t high_product(uint64_t x, uint64_t y, unsigned bits) {
  uint64_t x0 = (uint32_t)x, x1 = x >> 32, y0 = (uint32_t)y, y1 = y >> 32;
  uint64_t middle = x1 * y0 + (x0 * y0 >> 32);
  uint64_t high = x1 * y1 + (middle >> 32) + ((x0 * y1 + (uint32_t)middle) >> 32);
  return bits == 64 ? high : high << (64 - bits) | (x * y) >> bits;
}

static uint64_t leading_zeros(uint64_t x, unsigned bits) { return x ? bits - 1 - floor_log2(x) : bits; }

static uint64_t reverse_units(uint64_t x, unsigned bits, unsigned unit) {
  uint64_t reversed = 0;
  for (unsigned at = 0; at < bits; at += unit) reversed = reversed << unit | (x >> at & low_bits(unit));
  return reversed;
}

/* `overflows` has the sign bit set if `wrapped` is not the true result, whose sign is then that of `x`. */
static uint64_t saturate_signed(uint64_t wrapped, uint64_t overflows, uint64_t x, unsigned bits) {
  return sign_extend(overflows, bits) >= 0 ? wrapped : low_bits(bits - 1) + (x >> (bits - 1));
}

static uint64_t extract_field(bool is_signed, uint64_t x, unsigned offset, unsigned width) {
  if (!width) return 0;
  width = MIN(width, 32 - offset);
  return is_signed ? (uint64_t)sign_extend(x >> offset, width) : x >> offset & low_bits(width);
}

static uint64_t divide(ir_op op, uint64_t x, uint64_t y, unsigned bits) {
  int64_t sx = sign_extend(x, bits), sy = sign_extend(y, bits);
  if (op == IR_UDIV) return x / y;
  if (op == IR_UREM) return x % y;
  if (op == IR_SDIV) return sy == -1 ? -x : (uint64_t)(sx / sy);
  return sy == -1 ? 0 : (uint64_t)(sx % sy);
}

static uint64_t shift(ir_op op, uint64_t x, unsigned count, unsigned bits) {
  if (op == IR_ASHR) return (uint64_t)(sign_extend(x, bits) >> count);
  return op == IR_SHL ? x << count : x >> count;
}

bool ir_evaluate_integer(const ir_function *f, const ir_expression *e, uint64_t *result) {
  uint64_t x = ir_const_value(f, e->srcs[0]);
  uint64_t y = e->src_count > 1 ? ir_const_value(f, e->srcs[1]) : 0;
  uint64_t z = e->src_count > 2 ? ir_const_value(f, e->srcs[2]) : 0;
  unsigned bits = ir_bits(f, e->srcs[0]);
  int64_t sx = sign_extend(x, bits), sy = sign_extend(y, bits);
  uint64_t r;
  switch (e->op) {
  case IR_ADD: r = x + y; break;
  case IR_SUB: r = x - y; break;
  case IR_MUL: r = x * y; break;
  case IR_UMULHI: r = high_product(x, y, bits); break;
  case IR_SMULHI: r = high_product(x, y, bits) - (sx < 0 ? y : 0) - (sy < 0 ? x : 0); break;
  case IR_UMUL24: r = (x & low_bits(24)) * (y & low_bits(24)); break;
  case IR_SMUL24: r = (uint64_t)(sign_extend(x, 24) * sign_extend(y, 24)); break;
  case IR_UDIV:
  case IR_SDIV:
  case IR_UREM:
  case IR_SREM: r = y ? divide(e->op, x, y, bits) : 0; break;
  case IR_AND: r = x & y; break;
  case IR_OR: r = x | y; break;
  case IR_XOR: r = x ^ y; break;
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: r = shift(e->op, x, y % bits, bits); break;
  case IR_FSHL: r = z % bits ? x << z % bits | y >> (bits - z % bits) : x; break;
  case IR_FSHR: r = z % bits ? y >> z % bits | x << (bits - z % bits) : y; break;
  case IR_UMIN: r = MIN(x, y); break;
  case IR_UMAX: r = MAX(x, y); break;
  case IR_SMIN: r = sx < sy ? x : y; break;
  case IR_SMAX: r = sx > sy ? x : y; break;
  case IR_ABS: r = sx < 0 ? -x : x; break;
  case IR_UADD_SAT: r = x + MIN(y, low_bits(bits) - x); break;
  case IR_USUB_SAT: r = x - MIN(x, y); break;
  case IR_SADD_SAT: r = saturate_signed(x + y, ~(x ^ y) & (x ^ (x + y)), x, bits); break;
  case IR_SSUB_SAT: r = saturate_signed(x - y, (x ^ y) & (x ^ (x - y)), x, bits); break;
  case IR_CTLZ: r = leading_zeros(x, bits); break;
  case IR_CTTZ: r = x ? trailing_zeros(x) : bits; break;
  case IR_FIND_HIGH: r = x ? leading_zeros(x, bits) : ~0ULL; break;
  case IR_FIND_LOW: r = x ? trailing_zeros(x) : ~0ULL; break;
  case IR_FIND_SIGN:
    r = sx == 0 || sx == -1 ? ~0ULL : leading_zeros((uint64_t)(sx < 0 ? ~sx : sx), bits);
    break;
  case IR_CTPOP: r = count_ones(x); break;
  case IR_BITREVERSE: r = reverse_units(x, bits, 1); break;
  case IR_BSWAP: r = reverse_units(x, bits, 8); break;
  case IR_UBFE:
  case IR_SBFE: r = extract_field(e->op == IR_SBFE, x, y % 32, z % 32); break;
  case IR_ICMP: r = ir_predicate_holds(e->imm, bits, x, y); break;
  case IR_ZEXT:
  case IR_TRUNC: r = x; break;
  case IR_SEXT: r = (uint64_t)sx; break;
  default: return false;
  }
  *result = r;
  return true;
}
