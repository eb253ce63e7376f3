/* Integer operations other than division, at the widths where the chip lacks them. */
#include "expand/expander.h"

static bool reads_sign(const ir_inst *inst) {
  switch (inst->op) {
  case IR_ASHR:
  case IR_SMIN:
  case IR_SMAX:
  case IR_ABS: return true;
  case IR_ICMP: return inst->imm >= IR_SLT;
  default: return false;
  }
}

/* The same operation on extended sources. */
static ir_value in_wider_integer(expander *e, unsigned bits) {
  const ir_inst *inst = e->inst;
  bool is_shift = inst->op == IR_SHL || inst->op == IR_LSHR || inst->op == IR_ASHR;
  ir_value srcs[2];
  for (unsigned i = 0; i < inst->src_count; i++) {
    srcs[i] = source(e, i);
    if (!i || !is_shift) srcs[i] = convert(e, reads_sign(inst) ? IR_SEXT : IR_ZEXT, bits, srcs[i]);
  }
  ir_value result =
      ir_build(&e->b, inst->op, inst->op == IR_ICMP ? 1 : bits, inst->imm, inst->src_count, srcs);
  return resize(e, IR_ZEXT, result_bits(e), result);
}

static ir_value compare_bits(expander *e, ir_int_predicate predicate, ir_value x, ir_value y) {
  ir_value holds;
  if (predicate == IR_EQ || predicate == IR_NE) {
    holds = op2(e, IR_XOR, x, y);
    return predicate == IR_NE ? holds : ir_not(&e->b, holds);
  }
  /* As a signed number, a set bit is the smaller one. */
  ir_int_predicate strict = predicate & ~1U;
  bool needs_x = strict == IR_UGT || strict == IR_SLT;
  holds = op2(e, IR_AND, needs_x ? x : y, ir_not(&e->b, needs_x ? y : x));
  return predicate == strict ? holds : ir_not(&e->b, holds);
}

static ir_value high_product(expander *e, bool is_signed, ir_value x, ir_value y) {
  unsigned bits = width_of(e, x);
  if (is_signed && bits >= 64) {
    ir_value high = op2(e, IR_UMULHI, x, y);
    high = op2(e, IR_SUB, high, op2(e, IR_AND, sign_mask(e, x), y));
    return op2(e, IR_SUB, high, op2(e, IR_AND, sign_mask(e, y), x));
  }
  unsigned full = (unsigned)align_up(2 * bits, 32);
  x = convert(e, is_signed ? IR_SEXT : IR_ZEXT, full, x);
  y = convert(e, is_signed ? IR_SEXT : IR_ZEXT, full, y);
  return convert(e, IR_TRUNC, bits, op_imm(e, IR_LSHR, op2(e, IR_MUL, x, y), bits));
}

static ir_value product24(expander *e, ir_op extension, ir_value x, ir_value y) {
  x = convert(e, extension, 32, convert(e, IR_TRUNC, 24, x));
  return op2(e, IR_MUL, x, convert(e, extension, 32, convert(e, IR_TRUNC, 24, y)));
}

static ir_value funnel_left_by_right(expander *e, ir_value high, ir_value low, ir_value count) {
  if (high == low || ir_known_bits(e->f, count).ones % 32)
    return op3(e, IR_FSHR, high, low, negate(e, count));
  /* A count of 0 needs a shift by 32, which takes two. */
  low = op3(e, IR_FSHR, high, low, dword(e, 1));
  high = op_imm(e, IR_LSHR, high, 1);
  return op3(e, IR_FSHR, high, low, ir_not(&e->b, count));
}

/* Bit 5 of the count chooses three of the four limbs. */
static ir_value funnel_of_limb_pairs(expander *e, bool left, ir_value high, ir_value low, ir_value count) {
  const ir_value *lows = limbs_of(e, low), *highs = limbs_of(e, high);
  ir_value all[] = {lows[0], lows[1], highs[0], highs[1]}, chosen[3], *result = new_limbs(e, 2);
  ir_value far = is_nonzero(e, op_imm(e, IR_AND, count, 32));
  for (unsigned i = 0; i < 3; i++) chosen[i] = select_if(e, far, all[i + !left], all[i + left]);
  for (unsigned i = 0; i < 2; i++)
    result[i] = op3(e, left ? IR_FSHL : IR_FSHR, chosen[i + 1], chosen[i], count);
  return from_limbs(e, 64, result);
}

static ir_value funnel_shift(expander *e, bool left, ir_value high, ir_value low, ir_value count) {
  unsigned bits = width_of(e, high);
  if (ir_is_const(e->f, count) ? ir_const_value(e->f, count) % bits == 0 : bits == 1)
    return left ? high : low;
  if (left && bits == 32 && takes(e, IR_FSHR, 32)) return funnel_left_by_right(e, high, low, count);
  if (bits == 64 && is_wide(e, bits)) return funnel_of_limb_pairs(e, left, high, low, count);
  if (left && bits == 64 && ir_is_const(e->f, count)) return op3(e, IR_FSHR, high, low, negate(e, count));
  count = op_imm(e, IR_UREM, count, bits);
  if (bits <= 16) {
    ir_value both = ir_collect(&e->b, 2, (ir_value[]){low, high});
    both = op2(e, left ? IR_SHL : IR_LSHR, resize(e, IR_ZEXT, 32, both), count);
    return convert(e, IR_TRUNC, bits, left ? op_imm(e, IR_LSHR, both, bits) : both);
  }
  ir_op back = left ? IR_LSHR : IR_SHL;
  ir_value kept = op2(e, left ? IR_SHL : IR_LSHR, left ? high : low, count);
  ir_value entering = op_imm(e, back, left ? low : high, 1);
  return op2(e, IR_OR, kept, op2(e, back, entering, op2(e, IR_SUB, dword(e, bits - 1), count)));
}

static ir_value saturating(expander *e, ir_op op, ir_value x, ir_value y) {
  unsigned bits = width_of(e, x);
  if (bits < 32 && op == IR_USUB_SAT) return in_wider_integer(e, 32);
  if (bits < 32 && op == IR_UADD_SAT) {
    x = convert(e, IR_ZEXT, 32, x);
    ir_value sum = op2(e, IR_ADD, x, convert(e, IR_ZEXT, 32, y));
    return convert(e, IR_TRUNC, bits, op_imm(e, IR_UMIN, sum, low_bits(bits)));
  }
  if (bits < 32 && takes(e, op, 32)) {
    x = op_imm(e, IR_SHL, convert(e, IR_ZEXT, 32, x), 32 - bits);
    y = op_imm(e, IR_SHL, convert(e, IR_ZEXT, 32, y), 32 - bits);
    return convert(e, IR_TRUNC, bits, op_imm(e, IR_LSHR, op2(e, op, x, y), 32 - bits));
  }
  ir_value zero = zero_like(e, x);
  ir_value wrapped = op2(e, op == IR_UADD_SAT || op == IR_SADD_SAT ? IR_ADD : IR_SUB, x, y);
  if (op == IR_USUB_SAT) return select_if(e, compare(e, IR_ULT, x, y), zero, wrapped);
  if (op == IR_UADD_SAT) {
    ir_value ones = ir_signed_const(&e->b, bits, -1);
    return select_if(e, compare(e, IR_ULT, wrapped, x), ones, wrapped);
  }
  ir_value should_fall = compare(e, op == IR_SADD_SAT ? IR_SLT : IR_SGT, y, zero);
  ir_value overflows = op2(e, IR_XOR, should_fall, compare(e, IR_SLT, wrapped, x));
  ir_value least = op_imm(e, IR_SHL, ir_const(e->f, bits, 1), bits - 1);
  return select_if(e, overflows, op2(e, IR_XOR, sign_mask(e, wrapped), least), wrapped);
}

static ir_value from_count(expander *e, ir_value count) { return resize(e, IR_ZEXT, result_bits(e), count); }

/* An empty limb finds all ones, which loses every minimum. */
static ir_value count_zeros(expander *e, bool leading, ir_value x) {
  unsigned bits = width_of(e, x);
  unsigned count = limb_count(bits);
  const ir_value *limbs = extended_limbs(e, x, IR_ZEXT, count);
  ir_value least = 0;
  for (unsigned i = 0; i < count; i++) {
    ir_value found = op1(e, leading ? IR_FIND_HIGH : IR_FIND_LOW, limbs[leading ? count - 1 - i : i]);
    least = i ? op2(e, IR_UMIN, least, op_imm(e, IR_OR, found, 32 * i)) : found;
  }
  unsigned padding = leading ? 32 * count - bits : 0;
  if (!e->inst->imm) least = op_imm(e, IR_UMIN, least, bits + padding);
  return from_count(e, padding ? op_imm(e, IR_SUB, least, padding) : least);
}

static ir_value population(expander *e, ir_value x) {
  unsigned count = limb_count(width_of(e, x));
  const ir_value *limbs = extended_limbs(e, x, IR_ZEXT, count);
  ir_value sum = op1(e, IR_CTPOP, limbs[0]);
  for (unsigned i = 1; i < count; i++) sum = op2(e, IR_ADD, op1(e, IR_CTPOP, limbs[i]), sum);
  return from_count(e, sum);
}

static ir_value reverse(expander *e, ir_op op, ir_value x) {
  unsigned bits = width_of(e, x);
  unsigned count = limb_count(bits);
  const ir_value *limbs = limbs_of(e, x);
  ir_value *reversed = new_limbs(e, count);
  for (unsigned i = 0; i < count; i++) reversed[i] = op1(e, op, limbs[count - 1 - i]);
  ir_value whole = from_limbs(e, 32 * count, reversed);
  return bits % 32 ? convert(e, IR_TRUNC, bits, op_imm(e, IR_LSHR, whole, 32 - bits % 32)) : whole;
}

/* What every selector has at 32 bits. */
static ir_value expand_basic(expander *e, unsigned bits) {
  ir_op op = e->inst->op;
  if (bits == 1 && (op == IR_ADD || op == IR_SUB)) return op2(e, IR_XOR, source(e, 0), source(e, 1));
  if (bits == 1 && op == IR_MUL) return op2(e, IR_AND, source(e, 0), source(e, 1));
  if (bits == 1 && op == IR_ICMP) return compare_bits(e, e->inst->imm, source(e, 0), source(e, 1));
  if (!is_wide(e, bits)) return in_wider_integer(e, 32 * limb_count(bits));
  switch (op) {
  case IR_ADD:
  case IR_SUB: return expand_wide_sum(e);
  case IR_MUL: return expand_wide_product(e);
  case IR_ICMP: return expand_wide_compare(e);
  default: return expand_wide_shift(e);
  }
}

static ir_value extremum(expander *e, ir_int_predicate first_wins, ir_value x, ir_value y) {
  if (width_of(e, x) < 32) return in_wider_integer(e, 32);
  return select_if(e, compare(e, first_wins, x, y), x, y);
}

ir_value expand_integer(expander *e) {
  ir_op op = e->inst->op;
  ir_value x = source(e, 0);
  ir_value y = e->inst->src_count > 1 ? source(e, 1) : 0;
  unsigned bits = width_of(e, x);
  switch (op) {
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_SELECT: return expand_by_limb(e);
  case IR_ZEXT:
  case IR_SEXT:
  case IR_TRUNC: return expand_wide_resize(e);
  case IR_ADD:
  case IR_SUB:
  case IR_MUL:
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR:
  case IR_ICMP: return expand_basic(e, bits);
  case IR_UMULHI:
  case IR_SMULHI: return high_product(e, op == IR_SMULHI, x, y);
  case IR_UMUL24:
  case IR_SMUL24: return product24(e, op == IR_SMUL24 ? IR_SEXT : IR_ZEXT, x, y);
  case IR_FSHL:
  case IR_FSHR: return funnel_shift(e, op == IR_FSHL, x, y, source(e, 2));
  case IR_UMIN: return extremum(e, IR_ULT, x, y);
  case IR_UMAX: return extremum(e, IR_UGT, x, y);
  case IR_SMIN: return extremum(e, IR_SLT, x, y);
  case IR_SMAX: return extremum(e, IR_SGT, x, y);
  case IR_ABS:
    return takes(e, IR_SMAX, MAX(bits, 32)) ? op2(e, IR_SMAX, x, negate(e, x))
                                            : negate_if(e, sign_mask(e, x), x);
  case IR_UADD_SAT:
  case IR_SADD_SAT:
  case IR_USUB_SAT:
  case IR_SSUB_SAT: return saturating(e, op, x, y);
  case IR_CTLZ:
  case IR_CTTZ: return count_zeros(e, op == IR_CTLZ, x);
  case IR_CTPOP:
  case IR_BITREVERSE:
  case IR_BSWAP:
    if (bits == 32) return expand_dword_bits(e);
    return op == IR_CTPOP ? population(e, x) : reverse(e, op, x);
  case IR_FIND_HIGH:
  case IR_FIND_LOW:
  case IR_FIND_SIGN: return expand_dword_bits(e);
  default: expand_refuse(e);
  }
}

/* Each bit of the index halves the choices. */
ir_value expand_pick(expander *e) {
  unsigned count = e->inst->src_count - 1U;
  if (!count) return ir_undef(e->f, result_bits(e));
  ir_value *choices = source_values(e, 1);
  for (unsigned bit = 1; count > 1; bit *= 2, count = (count + 1) / 2) {
    ir_value odd = is_nonzero(e, op_imm(e, IR_AND, source(e, 0), bit));
    for (unsigned i = 0; i < count; i += 2)
      choices[i / 2] = i + 1 < count ? select_if(e, odd, choices[i + 1], choices[i]) : choices[i];
  }
  return choices[0];
}
