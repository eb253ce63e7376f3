/* Identities of floats. Negation and absolute value are free on the sources of arithmetic, so they are
 * removed where they cancel and otherwise left there. The sign of a NaN result is not kept. */
#include <math.h>

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/known_bits.h"

static bool is_number(const ir_function *f, ir_value v, double number) {
  return ir_is_const(f, v) && ir_const_value(f, v) == ir_encode_float(ir_bits(f, v), number);
}

static bool is_zero(const ir_function *f, ir_value v) {
  return is_number(f, v, 0.0) || is_number(f, v, -0.0);
}

/* With every fast-math flag, as in a shader, a denormal need not be flushed and a result may be an estimate.
 */
static bool is_lax(const ir_builder *b) { return (b->flags & IR_FAST_MATH) == IR_FAST_MATH; }

/* What an operation that changes no number gives for `x`, if that is `x` itself. */
static ir_value unchanged(const ir_builder *b, ir_value x) {
  return is_lax(b) || ir_is_canonical(b->f, x) ? x : 0;
}

static ir_value without_sign(const ir_function *f, ir_value v) {
  const ir_inst *def = ir_def_of(f, v);
  bool sets_sign = def && (def->op == IR_FNEG || def->op == IR_FABS || def->op == IR_COPYSIGN);
  return sets_sign ? ir_resolved_src(f, def, 0) : 0;
}

static ir_value fold_copysign(ir_builder *b, ir_value x, ir_value sign) {
  ir_function *f = b->f;
  if (x == sign) return x;
  if (without_sign(f, x)) return ir_op2(b, IR_COPYSIGN, without_sign(f, x), sign);
  if (!ir_is_const(f, sign) && !ir_match(f, sign, IR_FABS)) return 0;
  ir_value magnitude = ir_op1(b, IR_FABS, x);
  bool is_negative = ir_is_const(f, sign) && ir_const_value(f, sign) >> (ir_bits(f, sign) - 1);
  return is_negative ? ir_op1(b, IR_FNEG, magnitude) : magnitude;
}

static ir_value fold_sum(ir_builder *b, ir_op op, ir_value x, ir_value y) {
  ir_function *f = b->f;
  bool any_zero = b->flags & IR_NO_SIGNED_ZERO;
  ir_value negated = ir_match(f, y, IR_FNEG);
  if (negated) return ir_op2(b, op == IR_FADD ? IR_FSUB : IR_FADD, x, negated);
  if (op == IR_FADD && ir_match(f, x, IR_FNEG)) return ir_op2(b, IR_FSUB, y, ir_match(f, x, IR_FNEG));
  if (ir_is_const(f, y) && (any_zero ? is_zero(f, y) : is_number(f, y, op == IR_FADD ? -0.0 : 0.0)))
    return unchanged(b, x);
  if (op == IR_FADD) return 0;
  if (x == y && (b->flags & IR_NO_NAN)) return ir_const(f, ir_bits(f, x), 0);
  bool negates = ir_is_const(f, x) && (any_zero ? is_zero(f, x) : is_number(f, x, -0.0));
  return negates && unchanged(b, y) ? ir_op1(b, IR_FNEG, y) : 0;
}

/* Cancels the signs of the first two sources of a product or a quotient. */
static ir_value fold_signs(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value x = ir_match(f, e->srcs[0], IR_FNEG), y = ir_match(f, e->srcs[1], IR_FNEG);
  if (x && ir_is_const(f, e->srcs[1])) y = ir_op1(b, IR_FNEG, e->srcs[1]);
  if (e->srcs[0] == e->srcs[1] && !x) x = y = ir_match(f, e->srcs[0], IR_FABS);
  if (!x || !y) return 0;
  return ir_build(b, e->op, e->bits, e->imm, e->src_count, (ir_value[]){x, y, e->srcs[e->src_count - 1]});
}

static ir_value fold_product(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value x = e->srcs[0], y = e->srcs[1];
  if (!ir_is_const(f, y)) return fold_signs(b, e);
  if (is_number(f, y, 1) && unchanged(b, x)) return x;
  if (is_number(f, y, -1) && unchanged(b, x)) return ir_op1(b, IR_FNEG, x);
  unsigned lax = IR_NO_NAN | IR_NO_SIGNED_ZERO;
  return e->op == IR_FMUL && (b->flags & lax) == lax && is_zero(f, y) ? y : fold_signs(b, e);
}

static ir_value fold_multiply_add(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value x = e->srcs[0], y = e->srcs[1], z = e->srcs[2];
  if (is_lax(b) && is_zero(f, y)) return z;
  if (is_lax(b) && ir_is_const(f, x) && ir_is_const(f, y))
    return ir_op2(b, IR_FADD, z, ir_op2(b, IR_FMUL, x, y));
  if (is_number(f, y, 1)) return ir_op2(b, IR_FADD, x, z);
  if (is_number(f, y, -1)) return ir_op2(b, IR_FSUB, z, x);
  if (is_number(f, z, -0.0) || ((b->flags & IR_NO_SIGNED_ZERO) && is_zero(f, z)))
    return ir_op2(b, IR_FMUL, x, y);
  return fold_signs(b, e);
}

static ir_value fold_float_compare(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value x = e->srcs[0], y = e->srcs[1];
  unsigned possible = x == y ? IR_EQUAL | IR_UNORDERED : IR_ANY_RELATION;
  if (ir_is_const(f, y) && (ir_classify_float(ir_bits(f, y), ir_const_value(f, y)) & IR_CLASS_NAN))
    possible = IR_UNORDERED;
  else if (b->flags & IR_NO_NAN)
    possible &= ~(unsigned)IR_UNORDERED;
  if (!(e->imm & possible) || !(~e->imm & possible)) return ir_const(f, 1, (e->imm & possible) != 0);
  ir_value negated = ir_match(f, x, IR_FNEG);
  if (negated && (ir_is_const(f, y) || ir_match(f, y, IR_FNEG)))
    return ir_fcmp(b, ir_mirror_relations(e->imm), negated, ir_op1(b, IR_FNEG, y));
  return 0;
}

static bool is_integral(const ir_function *f, ir_value v) {
  const ir_inst *def = ir_def_of(f, v);
  return def &&
         ((def->op >= IR_FLOOR && def->op <= IR_ROUND) || def->op == IR_SITOFP || def->op == IR_UITOFP);
}

static double estimate(ir_op op, double x, double y) {
  switch (op) {
  case IR_EXP2: return exp2(x);
  case IR_LOG2: return log2(x);
  case IR_POW: return x > 0 ? pow(x, y) : NAN;
  case IR_SIN: return sin(x);
  case IR_COS: return cos(x);
  case IR_HW_RCP: return 1 / x;
  case IR_HW_RSQ: return 1 / sqrt(x);
  default: return NAN;
  }
}

/* A function of constant floats that the hardware would only estimate. */
static ir_value fold_estimate(ir_function *f, const ir_expression *e) {
  ir_value x = e->srcs[0], y = e->srcs[e->src_count - 1];
  if (e->bits != 32 || !ir_is_const(f, x) || !ir_is_const(f, y)) return 0;
  double number =
      estimate(e->op, ir_decode_float(32, ir_const_value(f, x)), ir_decode_float(32, ir_const_value(f, y)));
  uint64_t pattern = ir_encode_float(32, number);
  return number == 0 || (ir_classify_float(32, pattern) & IR_CLASS_NORMAL) ? ir_const(f, 32, pattern) : 0;
}

static ir_value fold_sign_operation(const ir_builder *flagged, const ir_expression *e) {
  ir_function *f = flagged->f;
  ir_builder b = ir_with_flags(flagged, 0);
  ir_value x = e->srcs[0];
  if (e->op == IR_COPYSIGN) return fold_copysign(&b, x, e->srcs[1]);
  if (ir_match(f, x, IR_FABS) || ir_match(f, x, IR_UITOFP)) return x;
  return without_sign(f, x) ? ir_op1(&b, IR_FABS, without_sign(f, x)) : 0;
}

ir_value ir_fold_float(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value x = e->srcs[0];
  ir_value estimated = ir_is_const(f, x) && is_lax(b) ? fold_estimate(f, e) : 0;
  if (estimated) return estimated;
  switch (e->op) {
  case IR_FNEG: return ir_match(f, x, IR_FNEG);
  case IR_FABS:
  case IR_COPYSIGN: return fold_sign_operation(b, e);
  case IR_FADD:
  case IR_FSUB: return fold_sum(b, e->op, x, e->srcs[1]);
  case IR_FMUL:
  case IR_FDIV: return fold_product(b, e);
  case IR_FMA:
  case IR_FMULADD: return fold_multiply_add(b, e);
  case IR_FMIN:
  case IR_FMAX:
  case IR_FMINIMUM:
  case IR_FMAXIMUM: return x == e->srcs[1] ? unchanged(b, x) : 0;
  case IR_CANONICALIZE: return unchanged(b, x);
  case IR_FSAT: return ir_match(f, x, IR_FSAT) ? x : 0;
  case IR_FLOOR:
  case IR_CEIL:
  case IR_FTRUNC:
  case IR_RINT:
  case IR_ROUND: return is_integral(f, x) ? x : 0;
  case IR_LDEXP: return ir_is_const_equal(f, e->srcs[1], 0) ? unchanged(b, x) : 0;
  case IR_FCMP: return fold_float_compare(b, e);
  case IR_FCLASS:
    if (ir_is_const_equal(f, e->srcs[1], 0)) return ir_const(f, 1, 0);
    return ir_is_const_equal(f, e->srcs[1], IR_CLASS_ANY) ? ir_const(f, 1, 1) : 0;
  case IR_FCONVERT: {
    ir_value original = ir_match(f, x, IR_FCONVERT);
    bool was_widened = original && ir_bits(f, original) == e->bits && e->bits < ir_bits(f, x);
    return was_widened && !ir_flushes_denormals(f, ir_bits(f, x)) ? unchanged(b, original) : 0;
  }
  default: return 0;
  }
}
