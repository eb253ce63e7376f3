/* The builder's simplifications: constants, undefined sources, the order of sources, and choices. */
#include "ir/fold.h"

#include "ir/evaluate.h"

static ir_value fold_bool_select(ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false) {
  ir_function *f = b->f;
  if (if_false == condition || ir_is_const_equal(f, if_false, 0))
    return ir_op2(b, IR_AND, condition, if_true);
  if (if_true == condition || ir_is_const_equal(f, if_true, 1)) return ir_op2(b, IR_OR, condition, if_false);
  if (ir_is_const(f, if_true)) return ir_op2(b, IR_AND, ir_not(b, condition), if_false);
  if (ir_is_const(f, if_false)) return ir_op2(b, IR_OR, ir_not(b, condition), if_true);
  return 0;
}

/* What `v` is where `condition` is known to choose source number `side` of a select. */
static ir_value given_condition(const ir_function *f, ir_value v, ir_value condition, unsigned side) {
  return ir_match(f, v, IR_SELECT) == condition ? ir_resolved_src(f, ir_def_of(f, v), side) : v;
}

static ir_value fold_select(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value condition = e->srcs[0], if_true = e->srcs[1], if_false = e->srcs[2];
  if (ir_is_const(f, condition)) return ir_const_value(f, condition) ? if_true : if_false;
  if (if_true == if_false || ir_is_undef(f, if_true) || ir_is_undef(f, condition)) return if_false;
  if (ir_is_undef(f, if_false)) return if_true;
  ir_value opposite = ir_match_not(f, condition);
  if (opposite) return ir_select(b, opposite, if_false, if_true);
  ir_value x = given_condition(f, if_true, condition, 1), y = given_condition(f, if_false, condition, 2);
  if (x != if_true || y != if_false) return ir_select(b, condition, x, y);
  if (e->bits == 1) return fold_bool_select(b, condition, if_true, if_false);
  const ir_inst *compare = ir_def_if(f, condition, IR_ICMP);
  if (!compare || compare->imm > IR_NE) return 0;
  x = ir_resolved_src(f, compare, 0), y = ir_resolved_src(f, compare, 1);
  bool chooses_the_compared = (x == if_true && y == if_false) || (x == if_false && y == if_true);
  return !chooses_the_compared ? 0 : compare->imm == IR_EQ ? if_false : if_true;
}

static ir_value fold_pick(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  if (ir_is_const(f, e->srcs[0])) {
    uint64_t index = ir_const_value(f, e->srcs[0]);
    return index + 1 < e->src_count ? e->srcs[index + 1] : ir_undef(f, e->bits);
  }
  ir_value only = 0;
  for (unsigned i = 1; i < e->src_count; i++) {
    if (ir_is_undef(f, e->srcs[i])) continue;
    if (only && only != e->srcs[i]) return 0;
    only = e->srcs[i];
  }
  return only ? only : ir_undef(f, e->bits);
}

/* Undef may stand for any value, and these are the operations that can then give any value too. */
static ir_value fold_undefined(ir_builder *b, const ir_expression *e) {
  switch (e->op) {
  case IR_ADD:
  case IR_SUB:
  case IR_XOR:
  case IR_TRUNC:
  case IR_FNEG: return ir_undef(b->f, e->bits);
  default: break;
  }
  ir_value srcs[4];
  if (e->src_count > COUNT_OF(srcs)) return 0;
  for (unsigned i = 0; i < e->src_count; i++)
    srcs[i] = ir_is_undef(b->f, e->srcs[i]) ? ir_const(b->f, ir_bits(b->f, e->srcs[i]), 0) : e->srcs[i];
  return ir_build(b, e->op, e->bits, e->imm, e->src_count, srcs);
}

static bool is_float_op(ir_op op) { return op >= IR_FADD && op <= IR_TRIG_PREOP; }

static ir_value evaluate(ir_function *f, const ir_expression *e) {
  uint64_t result;
  if (e->bits > 64 || ir_bits(f, e->srcs[0]) > 64) return 0;
  bool known = is_float_op(e->op) ? ir_evaluate_float(f, e, &result) : ir_evaluate_integer(f, e, &result);
  return known ? ir_const(f, e->bits, result) : 0;
}

static ir_value with_constant_second(ir_builder *b, const ir_expression *e) {
  bool swaps = (ir_generic_ops[e->op].traits & IR_COMMUTES) || e->op == IR_ICMP || e->op == IR_FCMP;
  if (!swaps || ir_is_const(b->f, e->srcs[1])) return 0;
  uint32_t imm = e->op == IR_ICMP   ? ir_mirror_predicate(e->imm)
                 : e->op == IR_FCMP ? ir_mirror_relations(e->imm)
                                    : e->imm;
  ir_value srcs[] = {e->srcs[1], e->srcs[0], e->src_count > 2 ? e->srcs[2] : 0};
  return ir_build(b, e->op, e->bits, imm, e->src_count, srcs);
}

OUT_OF_LINE static ir_value fold_other(const ir_builder *b, const ir_expression *e) {
  ir_builder plain = ir_with_flags(b, 0);
  switch (e->op) {
  case IR_SELECT: return fold_select(&plain, e);
  case IR_PICK: return fold_pick(&plain, e);
  case IR_COLLECT:
  case IR_ZEXT:
  case IR_SEXT:
  case IR_TRUNC: return ir_fold_resize(&plain, e);
  default:
    if (ir_bits(b->f, e->srcs[0]) > 64) return 0;
    return e->op == IR_ICMP ? ir_fold_compare(&plain, e) : ir_fold_integer(&plain, e, b->flags);
  }
}

static ir_value fold_by_operation(ir_builder *b, const ir_expression *e) {
  return is_float_op(e->op) ? ir_fold_float(b, e) : fold_other(b, e);
}

/* For an expression with a constant in front, or an undefined source. */
OUT_OF_LINE static ir_value fold_by_sources(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  unsigned constants = 0;
  for (unsigned i = 0; i < e->src_count; i++) {
    if (ir_is_undef(f, e->srcs[i])) return fold_undefined(b, e);
    constants += ir_is_const(f, e->srcs[i]);
  }
  ir_value folded = constants == e->src_count ? evaluate(f, e) : with_constant_second(b, e);
  return folded ? folded : fold_by_operation(b, e);
}

ir_value ir_fold(ir_builder *b, const ir_expression *e) {
  if (e->op == IR_SELECT || e->op == IR_PICK || e->op == IR_COLLECT) return fold_other(b, e);
  if (e->op < IR_ADD || e->op > IR_TRIG_PREOP) return 0;
  const ir_value_info *values = b->f->values.at;
  if (values[e->srcs[0]].kind != IR_RESULT) return fold_by_sources(b, e);
  for (unsigned i = 1; i < e->src_count; i++) {
    if (values[e->srcs[i]].kind == IR_UNDEF) return fold_by_sources(b, e);
  }
  return fold_by_operation(b, e);
}
