/* The basic operations on integers that are wider than a register. The others are built from these. */
#include "expand/expander.h"

ir_value expand_wide_phi(expander *e) {
  unsigned bits = result_bits(e);
  job_check(ir_job(e->f), is_wide(e, bits));
  ir_value *limbs = new_limbs(e, limb_count(bits));
  for (unsigned i = 0; i < limb_count(bits); i++) {
    /* Until finish_wide_phis, these have no sources for the folder to look at. */
    limbs[i] = opaque_value(e, 32);
  }
  vec_push(ir_scratch(e->f), e->wide_phis, e->inst);
  return from_limbs(e, bits, limbs);
}

void finish_wide_phis(expander *e) {
  vec_each(wide, e->wide_phis) {
    const ir_value *results = limbs_of(e, ir_def(*wide, 0));
    unsigned count = limb_count(width_of(e, ir_def(*wide, 0)));
    for (unsigned i = 0; i < count; i++) {
      ir_inst *phi = ir_inst_new(e->f, IR_PHI, 1, (*wide)->src_count);
      ir_set_def(e->f, phi, 0, results[i]);
      ir_insert((*wide)->block, (*wide)->block->first, phi);
    }
    for (unsigned s = 0; s < (*wide)->src_count; s++) {
      const ir_value *incoming = limbs_of(e, ir_src(*wide, s));
      for (unsigned i = 0; i < count; i++) ir_set_src(e->f, ir_def_of(e->f, results[i]), s, incoming[i]);
    }
  }
}

/* For operations that treat every bit alike. A condition or a lane number serves all limbs. */
ir_value expand_by_limb(expander *e) {
  unsigned op = e->inst->op;
  unsigned bits = result_bits(e);
  if (!takes(e, op, 32)) expand_refuse(e);
  unsigned src_count = e->inst->src_count;
  const ir_value *limbs[3] = {0};
  for (unsigned s = 0; s < src_count; s++) {
    bool shared = op == IR_SELECT ? s == 0 : s == 1 && (op == IR_READ_LANE || op == IR_WRITE_LANE);
    if (!shared) limbs[s] = limbs_of(e, source(e, s));
  }
  ir_value *result = new_limbs(e, limb_count(bits));
  for (unsigned i = 0; i < limb_count(bits); i++) {
    ir_value srcs[3];
    for (unsigned s = 0; s < src_count; s++) srcs[s] = limbs[s] ? limbs[s][i] : source(e, s);
    result[i] = ir_build(&e->b, op, 32, 0, src_count, srcs);
  }
  return from_limbs(e, bits, result);
}

ir_value expand_wide_resize(expander *e) {
  unsigned bits = result_bits(e);
  if (e->inst->op == IR_TRUNC) return from_limbs(e, bits, limbs_of(e, source(e, 0)));
  return from_limbs(e, bits, extended_limbs(e, source(e, 0), e->inst->op, limb_count(bits)));
}

/* The limbs from `first` on that make one register. */
static ir_value word_at(expander *e, const ir_value *limbs, unsigned first, unsigned count) {
  return ir_collect(&e->b, MIN(e->target->word_bits / 32, count - first), limbs + first);
}

ir_value expand_wide_sum(expander *e) {
  ir_op op = e->inst->op;
  unsigned count = limb_count(result_bits(e));
  const ir_value *xs = limbs_of(e, source(e, 0));
  const ir_value *ys = limbs_of(e, source(e, 1));
  ir_value *result = new_limbs(e, count);
  ir_value carry = 0;
  for (unsigned i = 0; i < count; i += e->target->word_bits / 32) {
    ir_value x = word_at(e, xs, i, count);
    ir_value y = word_at(e, ys, i, count);
    ir_value sum = op2(e, op, x, y);
    ir_value carry_out = op == IR_ADD ? compare(e, IR_ULT, sum, x) : compare(e, IR_ULT, x, y);
    if (carry) {
      ir_value partial = sum;
      sum = op2(e, op, partial, convert(e, IR_ZEXT, width_of(e, x), carry));
      carry_out = op2(e, IR_OR, carry_out, compare(e, op == IR_ADD ? IR_ULT : IR_UGT, sum, partial));
    }
    carry = carry_out;
    ir_split(&e->b, sum, width_of(e, sum) / 32, result + i);
  }
  return from_limbs(e, result_bits(e), result);
}

/* Adds x * y and `carry` to `limb`, and returns the new carry. The sum cannot outgrow the two. */
static ir_value multiply_add(expander *e, ir_value *limb, ir_value x, ir_value y, ir_value carry) {
  ir_value addends[] = {*limb, carry};
  ir_value halves[2];
  if (takes(e, IR_MUL, 64)) {
    x = convert(e, IR_ZEXT, 64, x);
    ir_value sum = op2(e, IR_MUL, x, convert(e, IR_ZEXT, 64, y));
    for (unsigned i = 0; i < 2; i++) sum = op2(e, IR_ADD, sum, convert(e, IR_ZEXT, 64, addends[i]));
    ir_split(&e->b, sum, 2, halves);
  } else {
    halves[0] = op2(e, IR_MUL, x, y);
    halves[1] = op2(e, IR_UMULHI, x, y);
    for (unsigned i = 0; i < 2; i++) {
      halves[0] = op2(e, IR_ADD, halves[0], addends[i]);
      ir_value wrapped = compare(e, IR_ULT, halves[0], addends[i]);
      halves[1] = op2(e, IR_ADD, halves[1], convert(e, IR_ZEXT, 32, wrapped));
    }
  }
  *limb = halves[0];
  return halves[1];
}

static bool is_extended_dword(const expander *e, const ir_value *limbs) {
  ir_value low = ir_resolve(e->f, limbs[0]), high = ir_resolve(e->f, limbs[1]);
  if (ir_is_const(e->f, low)) return ir_is_const_equal(e->f, high, -(ir_const_value(e->f, low) >> 31));
  const ir_inst *shift = ir_def_if(e->f, high, IR_ASHR);
  return shift && ir_resolve(e->f, ir_src(shift, 0)) == low && ir_is_const_equal(e->f, ir_src(shift, 1), 31);
}

ir_value expand_wide_product(expander *e) {
  unsigned count = limb_count(result_bits(e));
  const ir_value *xs = limbs_of(e, source(e, 0));
  const ir_value *ys = limbs_of(e, source(e, 1));
  ir_value zero = dword(e, 0);
  ir_value *result = extended_limbs(e, zero, IR_ZEXT, count);
  if (count == 2 && is_extended_dword(e, xs) && is_extended_dword(e, ys)) {
    result[0] = op2(e, IR_MUL, xs[0], ys[0]);
    result[1] = op2(e, IR_SMULHI, xs[0], ys[0]);
    return from_limbs(e, result_bits(e), result);
  }
  for (unsigned i = 0; i < count; i++) {
    if (xs[i] == zero) continue;
    ir_value carry = zero;
    for (unsigned k = 0; i + k + 1 < count; k++) {
      if (ys[k] != zero || carry != zero) carry = multiply_add(e, &result[i + k], xs[i], ys[k], carry);
    }
    ir_value top = op2(e, IR_ADD, op2(e, IR_MUL, xs[i], ys[count - 1 - i]), carry);
    result[count - 1] = op2(e, IR_ADD, result[count - 1], top);
  }
  return from_limbs(e, result_bits(e), result);
}

/* Each bit of the count above the fifth moves whole limbs, and funnel shifts do the rest. */
ir_value expand_wide_shift(expander *e) {
  ir_op op = e->inst->op;
  unsigned count = limb_count(result_bits(e));
  ir_value amount = source(e, 1);
  ir_value *limbs = extended_limbs(e, source(e, 0), op == IR_ASHR ? IR_SEXT : IR_ZEXT, count);
  ir_value fill = op == IR_ASHR ? sign_mask(e, limbs[count - 1]) : dword(e, 0);
  for (unsigned step = 1; step < count; step *= 2) {
    ir_value moves = is_nonzero(e, op_imm(e, IR_AND, amount, 32 * step));
    for (unsigned i = 0; i < count; i++) {
      unsigned to = op == IR_SHL ? count - 1 - i : i;
      ir_value moved = i + step >= count ? fill : limbs[op == IR_SHL ? to - step : to + step];
      limbs[to] = select_if(e, moves, moved, limbs[to]);
    }
  }
  if (op == IR_SHL) {
    for (unsigned i = count - 1; i; i--) limbs[i] = op3(e, IR_FSHL, limbs[i], limbs[i - 1], amount);
  } else {
    for (unsigned i = 0; i + 1 < count; i++) limbs[i] = op3(e, IR_FSHR, limbs[i + 1], limbs[i], amount);
  }
  ir_value *last = &limbs[op == IR_SHL ? 0 : count - 1];
  *last = op2(e, op, *last, ir_is_const(e->f, amount) ? op_imm(e, IR_AND, amount, 31) : amount);
  return from_limbs(e, result_bits(e), limbs);
}

ir_value expand_wide_compare(expander *e) {
  ir_int_predicate predicate = e->inst->imm;
  bool is_signed = predicate >= IR_SLT;
  ir_int_predicate in_low_words = is_signed ? predicate - (IR_SLT - IR_ULT) : predicate;
  unsigned count = limb_count(width_of(e, source(e, 0)));
  unsigned step = e->target->word_bits / 32;
  const ir_value *xs = extended_limbs(e, source(e, 0), is_signed ? IR_SEXT : IR_ZEXT, count);
  const ir_value *ys = extended_limbs(e, source(e, 1), is_signed ? IR_SEXT : IR_ZEXT, count);
  ir_value result = 0;
  for (unsigned i = 0; i < count; i += step) {
    ir_value x = word_at(e, xs, i, count);
    ir_value y = word_at(e, ys, i, count);
    ir_value here = compare(e, i + step < count ? in_low_words : predicate, x, y);
    if (!result)
      result = here;
    else if (predicate == IR_EQ || predicate == IR_NE)
      result = op2(e, predicate == IR_EQ ? IR_AND : IR_OR, result, here);
    else
      result = select_if(e, compare(e, IR_EQ, x, y), result, here);
  }
  return result;
}
