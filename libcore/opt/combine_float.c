/* Combines of floats. The builder comes with the instruction's flags. */
#include <math.h>

#include "ir/evaluate.h"
#include "ir/known_bits.h"
#include "opt/combine.h"

/* A quotient by way of the rounded reciprocal is off by at most this many half ulps. */
enum { RECIPROCAL_ERROR = 3 };

enum { LONGEST_SUM = 3 };

bool opt_expose_sign_operations(ir_function *f, ir_inst *inst) {
  ir_builder b = ir_before(f, inst);
  bool found = false;
  unsigned float_sources = inst->op == IR_LDEXP || inst->op == IR_TRIG_PREOP ? 1 : MIN(inst->src_count, 3);
  for (unsigned i = 0; i < float_sources; i++) {
    ir_value v = ir_src(inst, i);
    const ir_inst *def = ir_def_of(f, v);
    if (!def || def->op < IR_AND || def->op > IR_XOR) continue;
    /* Some chips only convert halves. */
    if (ir_bits(f, v) < 32 && (f->properties & IR_HAS_LEGAL_OPS)) continue;
    uint64_t sign = 1ULL << (ir_bits(f, v) - 1), mask;
    ir_value x = ir_match_imm(f, v, def->op, &mask);
    if (!x || mask != (def->op == IR_AND ? sign - 1 : sign)) continue;
    if (def->op != IR_XOR) x = ir_op1(&b, IR_FABS, x);
    ir_set_src(f, inst, i, def->op == IR_AND ? x : ir_op1(&b, IR_FNEG, x));
    found = true;
  }
  return found;
}

/* A NaN unless `v` is a constant. */
static double number_of(const ir_function *f, ir_value v) {
  return ir_is_const(f, v) ? ir_decode_float(ir_bits(f, v), ir_const_value(f, v)) : NAN;
}

static bool is_lax(const ir_inst *inst) { return inst && (inst->flags & IR_FAST_MATH) == IR_FAST_MATH; }

/* A sum of products that ends with a plain one can take one more term there for nothing. */
static ir_value with_term(ir_builder *b, ir_value products, ir_value term, unsigned depth) {
  const ir_inst *def = ir_def_of(b->f, products);
  if (!is_lax(def) || def->block != b->block || !ir_has_one_use(b->f, products) || depth > LONGEST_SUM)
    return 0;
  if (def->op == IR_FMULADD) term = with_term(b, ir_resolved_src(b->f, def, 2), term, depth + 1);
  if (!term || (def->op != IR_FMULADD && def->op != IR_FMUL)) return 0;
  return ir_op3(b, IR_FMULADD, ir_src(def, 0), ir_src(def, 1), term);
}

static ir_value contract(ir_builder *b, const ir_inst *sum) {
  ir_function *f = b->f;
  for (unsigned side = 0; side < 2; side++) {
    const ir_inst *product = ir_def_if(f, ir_src(sum, side), IR_FMUL);
    if (!product || !(product->flags & IR_CONTRACT) || !ir_has_one_use(f, ir_src(sum, side)) ||
        product->block->loop != sum->block->loop)
      continue;
    ir_value factor = ir_src(product, 1), addend = ir_src(sum, 1 - side);
    if (sum->op == IR_FSUB && side == 0) addend = ir_op1(b, IR_FNEG, addend);
    if (sum->op == IR_FSUB && side == 1) factor = ir_op1(b, IR_FNEG, factor);
    ir_builder flagged = ir_with_flags(b, sum->flags & product->flags);
    return ir_op3(&flagged, IR_FMULADD, ir_src(product, 0), factor, addend);
  }
  if (sum->op != IR_FADD || !is_lax(sum)) return 0;
  ir_value joined = with_term(b, ir_src(sum, 0), ir_src(sum, 1), 0);
  return joined ? joined : with_term(b, ir_src(sum, 1), ir_src(sum, 0), 0);
}

static ir_value divide_by_constant(ir_builder *b, const ir_inst *inst) {
  ir_function *f = b->f;
  ir_value divisor = ir_src(inst, 1);
  unsigned bits = ir_bits(f, divisor);
  if (!ir_is_const(f, divisor) || !(ir_classify_float(bits, ir_const_value(f, divisor)) & IR_CLASS_NORMAL))
    return 0;
  int exponent;
  bool is_exact = fabs(frexp(number_of(f, divisor), &exponent)) == 0.5;
  if (!is_exact && inst->imm < RECIPROCAL_ERROR && !(inst->flags & (IR_RECIPROCAL | IR_APPROXIMATE)))
    return 0;
  uint64_t reciprocal = ir_encode_float(bits, 1 / number_of(f, divisor));
  if (!(ir_classify_float(bits, reciprocal) & IR_CLASS_NORMAL)) return 0;
  return ir_op2_imm(b, IR_FMUL, ir_src(inst, 0), reciprocal);
}

static bool is_unit_range(double low, double high) { return low == 0 && !signbit(low) && high == 1; }

/* One that the hardware has as an operand, so that a median needs at most one literal. */
static bool is_simple_bound(double bound) {
  double size = fabs(bound);
  return size == 0 || size == 0.5 || size == 1 || size == 2 || size == 4;
}

/* A NaN leaves min(max(x, low), high), the median and saturation as `low`, but max(min(...)) as `high`. */
static ir_value combine_clamp(ir_builder *b, const ir_inst *outer) {
  ir_function *f = b->f;
  bool ends_with_min = outer->op == IR_FMIN;
  const ir_inst *inner = ir_def_if(f, ir_src(outer, 0), ends_with_min ? IR_FMAX : IR_FMIN);
  if (!inner || !ir_has_one_use(f, ir_src(outer, 0))) return 0;
  ir_value x = ir_resolved_src(f, inner, 0);
  ir_value low = ir_resolved_src(f, ends_with_min ? inner : outer, 1);
  ir_value high = ir_resolved_src(f, ends_with_min ? outer : inner, 1);
  double least = number_of(f, low), most = number_of(f, high);
  if (!(least < most) || !(ends_with_min || (inner->flags & IR_NO_NAN) || ir_is_never_nan(f, x))) return 0;
  if (is_unit_range(least, most)) return ir_op1(b, IR_FSAT, x);
  if (ir_bits(f, x) != 32 || !(is_simple_bound(least) || is_simple_bound(most))) return 0;
  return ir_op3(b, IR_FMED3, ir_is_never_signalling(f, x) ? x : ir_op1(b, IR_CANONICALIZE, x), low, high);
}

static ir_value median_to_saturation(ir_builder *b, const ir_inst *inst) {
  for (unsigned i = 0; i < 3; i++) {
    double y = number_of(b->f, ir_src(inst, (i + 1) % 3)), z = number_of(b->f, ir_src(inst, (i + 2) % 3));
    if (is_unit_range(y, z) || is_unit_range(z, y)) return ir_op1(b, IR_FSAT, ir_src(inst, i));
  }
  return 0;
}

/* `relations` of x to y choose x, and the others y. The minimum differs from that on NaNs and on zeros of
 * unlike signs. */
static ir_value choice_to_bound(ir_builder *b, unsigned relations, unsigned flags, ir_value x, ir_value y) {
  ir_function *f = b->f;
  unsigned order = relations & (IR_LESS | IR_GREATER);
  if (order != IR_LESS && order != IR_GREATER) return 0;
  ir_value on_nan = relations & IR_UNORDERED ? x : y;
  if (!(flags & IR_NO_NAN) && !ir_is_never_nan(f, on_nan)) return 0;
  if (!(flags & IR_NO_SIGNED_ZERO)) {
    double bound = number_of(f, y);
    bool bound_wins_tie = (order == IR_LESS) == (signbit(bound) != 0);
    if (isnan(bound) || (bound == 0 && bound_wins_tie == ((relations & IR_EQUAL) != 0))) return 0;
  }
  if (!ir_is_canonical(f, x) || !ir_is_canonical(f, y)) return 0;
  return ir_op2(b, order == IR_LESS ? IR_FMIN : IR_FMAX, x, y);
}

static ir_value select_to_bound(ir_builder *b, const ir_inst *select) {
  ir_function *f = b->f;
  const ir_inst *compare = ir_def_if(f, ir_src(select, 0), IR_FCMP);
  if (!compare) return 0;
  ir_value x = ir_resolved_src(f, compare, 0), y = ir_resolved_src(f, compare, 1);
  ir_value if_true = ir_src(select, 1), if_false = ir_src(select, 2);
  if (!(if_true == x && if_false == y) && !(if_true == y && if_false == x)) return 0;
  unsigned flags = (compare->flags & IR_NO_NAN) | (select->flags & IR_NO_SIGNED_ZERO);
  return choice_to_bound(b, if_true == x ? compare->imm : compare->imm ^ IR_ANY_RELATION, flags, x, y);
}

/* A negation costs an instruction unless it is the source of arithmetic, so it moves up to be one. */
static ir_value push_negation(ir_builder *b, const ir_inst *negation) {
  ir_function *f = b->f;
  const ir_inst *def = ir_def_of(f, ir_src(negation, 0));
  if (!def || !ir_has_one_use(f, ir_src(negation, 0)) || def->block != negation->block) return 0;
  ir_builder flagged = ir_with_flags(b, def->flags);
  if (def->op == IR_FMUL)
    return ir_op2(&flagged, IR_FMUL, ir_src(def, 0), ir_op1(b, IR_FNEG, ir_src(def, 1)));
  bool may_swap = def->op == IR_FSUB && (def->flags & IR_NO_SIGNED_ZERO);
  return may_swap ? ir_op2(&flagged, IR_FSUB, ir_src(def, 1), ir_src(def, 0)) : 0;
}

/* A constant factor of the first source joins that of a product or a multiply-add. */
static ir_value join_factors(ir_builder *b, const ir_inst *outer) {
  ir_function *f = b->f;
  const ir_inst *inner = ir_def_if(f, ir_src(outer, 0), IR_FMUL);
  if (!is_lax(outer) || !is_lax(inner) || !ir_has_one_use(f, ir_src(outer, 0))) return 0;
  unsigned bits = ir_bits(f, ir_src(outer, 0));
  uint64_t factor =
      ir_encode_float(bits, number_of(f, ir_resolved_src(f, inner, 1)) * number_of(f, ir_src(outer, 1)));
  if (!(ir_classify_float(bits, factor) & IR_CLASS_NORMAL)) return 0;
  ir_value srcs[] = {ir_src(inner, 0), ir_const(f, bits, factor), ir_src(outer, outer->src_count - 1U)};
  return ir_build(b, outer->op, bits, 0, outer->src_count, srcs);
}

/* Up to three multiplies, in place of a logarithm, a multiply and an exponential. */
static ir_value small_power(ir_builder *b, const ir_inst *inst) {
  ir_value x = ir_src(inst, 0), power = x;
  double exponent = number_of(b->f, ir_src(inst, 1));
  if (!is_lax(inst) || !(exponent >= 0.5 && exponent <= 8)) return 0;
  if (exponent == 0.5) return ir_op1(b, IR_SQRT, x);
  unsigned whole = (unsigned)exponent;
  if (whole != exponent || whole == 7) return 0;
  for (unsigned bit = floor_log2(whole); bit--;) {
    power = ir_op2(b, IR_FMUL, power, power);
    if (whole >> bit & 1) power = ir_op2(b, IR_FMUL, power, x);
  }
  return power;
}

ir_value opt_combine_float(ir_builder *b, const ir_inst *inst, unsigned forms) {
  bool clamps = forms & OPT_FORM_CLAMPS;
  switch (inst->op) {
  case IR_FADD:
  case IR_FSUB: return (forms & OPT_FORM_FMULADD) && (inst->flags & IR_CONTRACT) ? contract(b, inst) : 0;
  case IR_FMUL:
  case IR_FMULADD: return join_factors(b, inst);
  case IR_POW: return small_power(b, inst);
  case IR_FDIV: return divide_by_constant(b, inst);
  case IR_FNEG: return push_negation(b, inst);
  case IR_FMIN:
  case IR_FMAX: return clamps && ir_is_const(b->f, ir_src(inst, 1)) ? combine_clamp(b, inst) : 0;
  case IR_FMED3: return clamps ? median_to_saturation(b, inst) : 0;
  case IR_SELECT: return clamps ? select_to_bound(b, inst) : 0;
  default: return 0;
  }
}
