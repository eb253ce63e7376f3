/* Identities of integers of up to 64 bits. A constant source of a commuting operation is the second. */
#include "ir/evaluate.h"
#include "ir/fold.h"

static ir_value negated(const ir_function *f, ir_value v) {
  ir_value minuend = ir_match(f, v, IR_SUB);
  return minuend && ir_is_const_equal(f, minuend, 0) ? ir_resolved_src(f, ir_def_of(f, v), 1) : 0;
}

static bool sum_fits_signed(uint64_t x, uint64_t y, unsigned bits) {
  return sign_extend(~(x ^ y) & (x ^ (x + y)), bits) >= 0;
}

static ir_value fold_add_constant(ir_builder *b, ir_value x, uint64_t constant, unsigned flags) {
  ir_function *f = b->f;
  uint64_t earlier;
  ir_value inner = ir_match_imm(f, x, IR_ADD, &earlier);
  if (inner) {
    unsigned kept = IR_NO_UNSIGNED_WRAP | IR_IN_BOUNDS;
    if (sum_fits_signed(earlier, constant, ir_bits(f, x))) kept |= IR_NO_SIGNED_WRAP;
    ir_builder flagged = ir_with_flags(b, flags & ir_def_of(f, x)->flags & kept);
    return ir_op2_imm(&flagged, IR_ADD, inner, earlier + constant);
  }
  ir_value minuend = ir_match(f, x, IR_SUB);
  if (minuend && ir_is_const(f, minuend) && ir_has_one_use(f, x))
    return ir_op2(b, IR_SUB, ir_op2_imm(b, IR_ADD, minuend, constant), ir_src(ir_def_of(f, x), 1));
  inner = ir_match_not(f, x);
  return inner ? ir_op2(b, IR_SUB, ir_const(f, ir_bits(f, x), constant - 1), inner) : 0;
}

static ir_value fold_add(ir_builder *b, ir_value x, ir_value y) {
  ir_function *f = b->f;
  for (int side = 0; side < 2; side++) {
    ir_value self = side ? y : x, other = side ? x : y;
    const ir_inst *sub = ir_def_if(f, self, IR_SUB);
    if (!sub) continue;
    if (ir_resolved_src(f, sub, 1) == other) return ir_resolved_src(f, sub, 0);
    if (negated(f, self)) return ir_op2(b, IR_SUB, other, negated(f, self));
  }
  return 0;
}

static ir_value fold_sub(ir_builder *b, ir_value x, ir_value y) {
  ir_function *f = b->f;
  if (negated(f, y)) return ir_op2(b, IR_ADD, x, negated(f, y));
  if (ir_match(f, y, IR_SUB) == x) return ir_resolved_src(f, ir_def_of(f, y), 1);
  const ir_inst *add = ir_def_if(f, x, IR_ADD);
  if (!add) return 0;
  if (ir_resolved_src(f, add, 0) == y) return ir_resolved_src(f, add, 1);
  return ir_resolved_src(f, add, 1) == y ? ir_resolved_src(f, add, 0) : 0;
}

static ir_value fold_multiply_constant(ir_builder *b, ir_value x, uint64_t constant, unsigned flags) {
  ir_function *f = b->f;
  unsigned bits = ir_bits(f, x);
  if (constant == low_bits(bits)) return ir_op2(b, IR_SUB, ir_const(f, bits, 0), x);
  if (is_power_of_two(constant)) {
    bool is_positive = sign_extend(constant, bits) > 0;
    ir_builder flagged =
        ir_with_flags(b, flags & (IR_NO_UNSIGNED_WRAP | (is_positive ? IR_NO_SIGNED_WRAP : 0)));
    return ir_op2_imm(&flagged, IR_SHL, x, floor_log2(constant));
  }
  uint64_t earlier;
  ir_value inner = ir_match_imm(f, x, IR_MUL, &earlier);
  return inner && ir_has_one_use(f, x) ? ir_op2_imm(b, IR_MUL, inner, earlier * constant) : 0;
}

/* The opposite comparison, if `x` is one that nothing else needs. */
static ir_value fold_not(ir_builder *b, ir_value x) {
  const ir_inst *def = ir_def_of(b->f, x);
  if (!def || !ir_has_one_use(b->f, x)) return 0;
  ir_builder flagged = ir_with_flags(b, def->flags);
  if (def->op == IR_ICMP) return ir_icmp(b, def->imm ^ 1, ir_src(def, 0), ir_src(def, 1));
  if (def->op == IR_FCMP)
    return ir_fcmp(&flagged, def->imm ^ IR_ANY_RELATION, ir_src(def, 0), ir_src(def, 1));
  uint64_t classes;
  ir_value tested = ir_match_imm(b->f, x, IR_FCLASS, &classes);
  if (!tested) return 0;
  return ir_build(b, IR_FCLASS, 1, 0, 2, (ir_value[]){tested, ir_const(b->f, 32, ~classes & IR_CLASS_ANY)});
}

/* The bits that the operation behind `x` may leave set. */
static uint64_t settable_bits(const ir_function *f, ir_value x) {
  uint64_t all = low_bits(ir_bits(f, x)), constant;
  if (ir_match_shift(f, x, IR_LSHR, &constant)) return all >> constant;
  if (ir_match_shift(f, x, IR_SHL, &constant)) return all << constant & all;
  ir_value narrow = ir_match(f, x, IR_ZEXT);
  return narrow ? low_bits(ir_bits(f, narrow)) : all;
}

static ir_value fold_logic_constant(ir_builder *b, ir_op op, ir_value x, ir_value y) {
  ir_function *f = b->f;
  uint64_t constant = ir_const_value(f, y), earlier;
  bool is_all_ones = constant == low_bits(ir_bits(f, x));
  if (op == IR_OR && is_all_ones) return y;
  ir_value inner = ir_match_imm(f, x, op, &earlier);
  if (inner) return ir_op2(b, op, inner, ir_op2_imm(b, op, y, earlier));
  if (op == IR_XOR) return ir_bits(f, x) == 1 ? fold_not(b, x) : 0;
  if (op == IR_OR) return 0;
  uint64_t settable = settable_bits(f, x);
  if (!(settable & ~constant)) return x;
  if (!(settable & constant)) return ir_const(f, ir_bits(f, x), 0);
  inner = ir_match_imm(f, x, IR_OR, &earlier);
  return inner && !(earlier & constant) ? ir_op2(b, IR_AND, inner, y) : 0;
}

static bool has_source(const ir_function *f, ir_value v, ir_op op, ir_value source) {
  const ir_inst *def = ir_def_if(f, v, op);
  return def && (ir_resolved_src(f, def, 0) == source || ir_resolved_src(f, def, 1) == source);
}

static ir_value fold_logic(ir_builder *b, ir_op op, ir_value x, ir_value y) {
  ir_function *f = b->f;
  for (int side = 0; side < 2; side++) {
    ir_value self = side ? y : x, other = side ? x : y;
    if (ir_match_not(f, self) == other) return ir_const(f, ir_bits(f, x), op == IR_AND ? 0 : ~0ULL);
    if (has_source(f, self, op, other))
      return op != IR_XOR ? self : ir_resolved_src(f, ir_def_of(f, self), ir_match(f, self, op) == other);
    if (op != IR_XOR && has_source(f, self, op == IR_AND ? IR_OR : IR_AND, other)) return other;
  }
  return 0;
}

static ir_value fold_shift_constant(ir_builder *b, ir_op op, ir_value x, uint64_t count, unsigned flags) {
  ir_function *f = b->f;
  unsigned bits = ir_bits(f, x);
  if (count >= bits) return ir_op2_imm(b, op, x, count % bits);
  uint64_t earlier;
  ir_value inner = ir_match_shift(f, x, op, &earlier);
  if (inner) {
    if (earlier + count >= bits)
      return op == IR_ASHR ? ir_op2_imm(b, op, inner, bits - 1) : ir_const(f, bits, 0);
    ir_builder flagged = ir_with_flags(b, flags & ir_def_of(f, x)->flags);
    return ir_op2_imm(&flagged, op, inner, earlier + count);
  }
  if (op == IR_LSHR && !(settable_bits(f, x) >> count)) return ir_const(f, bits, 0);
  inner = op == IR_ASHR ? 0 : ir_match_shift(f, x, op == IR_SHL ? IR_LSHR : IR_SHL, &earlier);
  if (!inner || earlier != count) return 0;
  return ir_op2_imm(b, IR_AND, inner, op == IR_SHL ? ~low_bits(count) : low_bits(bits - count));
}

static ir_value fold_bound(ir_builder *b, ir_op op, ir_value x, ir_value y) {
  unsigned bits = ir_bits(b->f, x);
  uint64_t rank = ir_const_value(b->f, y) ^ (op == IR_SMIN || op == IR_SMAX ? 1ULL << (bits - 1) : 0);
  bool is_min = op == IR_UMIN || op == IR_SMIN;
  if (rank == 0 || rank == low_bits(bits)) return (rank == 0) == is_min ? y : x;
  uint64_t earlier;
  ir_value inner = ir_match_imm(b->f, x, op, &earlier);
  return inner ? ir_op2(b, op, inner, ir_op2_imm(b, op, y, earlier)) : 0;
}

static ir_value fold_with_constant(ir_builder *b, const ir_expression *e, unsigned flags) {
  ir_value x = e->srcs[0], y = e->srcs[1];
  uint64_t constant = ir_const_value(b->f, y);
  switch (e->op) {
  case IR_ADD: return constant ? fold_add_constant(b, x, constant, flags) : x;
  case IR_SUB: {
    bool is_least = constant == 1ULL << (e->bits - 1);
    ir_builder flagged = ir_with_flags(b, is_least ? 0 : flags & IR_NO_SIGNED_WRAP);
    return ir_op2_imm(&flagged, IR_ADD, x, -constant);
  }
  case IR_MUL: return constant == 0 ? y : constant == 1 ? x : fold_multiply_constant(b, x, constant, flags);
  case IR_UMULHI:
    if (constant <= 1) return ir_const(b->f, e->bits, 0);
    return is_power_of_two(constant) ? ir_op2_imm(b, IR_LSHR, x, e->bits - floor_log2(constant)) : 0;
  case IR_SMULHI:
  case IR_UMUL24:
  case IR_SMUL24: return constant ? 0 : y;
  case IR_UDIV: return is_power_of_two(constant) ? ir_op2_imm(b, IR_LSHR, x, floor_log2(constant)) : 0;
  case IR_UREM: return is_power_of_two(constant) ? ir_op2_imm(b, IR_AND, x, constant - 1) : 0;
  case IR_SDIV: return constant == 1 ? x : 0;
  case IR_SREM: return constant == 1 ? ir_const(b->f, e->bits, 0) : 0;
  case IR_AND: return constant ? fold_logic_constant(b, e->op, x, y) : y;
  case IR_OR:
  case IR_XOR: return constant ? fold_logic_constant(b, e->op, x, y) : x;
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: return constant ? fold_shift_constant(b, e->op, x, constant, flags) : x;
  case IR_UMIN:
  case IR_UMAX:
  case IR_SMIN:
  case IR_SMAX: return fold_bound(b, e->op, x, y);
  case IR_UADD_SAT:
  case IR_SADD_SAT:
  case IR_USUB_SAT:
  case IR_SSUB_SAT: return constant ? 0 : x;
  default: return 0;
  }
}

static ir_value fold_funnel(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  if (!ir_is_const(f, e->srcs[2])) return 0;
  unsigned count = ir_const_value(f, e->srcs[2]) % e->bits;
  if (!count) return e->srcs[e->op == IR_FSHR];
  unsigned right = e->op == IR_FSHR ? count : e->bits - count;
  if (ir_is_const_equal(f, e->srcs[0], 0)) return ir_op2_imm(b, IR_LSHR, e->srcs[1], right);
  return ir_is_const_equal(f, e->srcs[1], 0) ? ir_op2_imm(b, IR_SHL, e->srcs[0], e->bits - right) : 0;
}

ir_value ir_fold_integer(ir_builder *b, const ir_expression *e, unsigned flags) {
  ir_function *f = b->f;
  ir_value x = e->srcs[0];
  if (e->op == IR_BSWAP || e->op == IR_BITREVERSE) return ir_match(f, x, e->op);
  if (e->op == IR_FSHL || e->op == IR_FSHR) return fold_funnel(b, e);
  if (e->src_count != 2) return 0;
  ir_value y = e->srcs[1];
  if (ir_is_const(f, y)) return fold_with_constant(b, e, flags);
  switch (e->op) {
  case IR_ADD: return fold_add(b, x, y);
  case IR_SUB: return x == y ? ir_const(f, e->bits, 0) : fold_sub(b, x, y);
  case IR_XOR: return x == y ? ir_const(f, e->bits, 0) : fold_logic(b, e->op, x, y);
  case IR_AND:
  case IR_OR: return x == y ? x : fold_logic(b, e->op, x, y);
  case IR_UMIN:
  case IR_UMAX:
  case IR_SMIN:
  case IR_SMAX: return x == y ? x : 0;
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: return ir_is_const_equal(f, x, 0) ? x : 0;
  default: return 0;
  }
}

/* A comparison of something that is one of two constants, as `condition` says. */
static ir_value compare_choice(ir_builder *b, const ir_expression *e, ir_value condition, uint64_t if_true,
                               uint64_t if_false) {
  unsigned bits = ir_bits(b->f, e->srcs[0]);
  uint64_t other = ir_const_value(b->f, e->srcs[1]);
  return ir_select(b, condition, ir_const(b->f, 1, ir_predicate_holds(e->imm, bits, if_true, other)),
                   ir_const(b->f, 1, ir_predicate_holds(e->imm, bits, if_false, other)));
}

static ir_value fold_equality(ir_builder *b, const ir_expression *e, const ir_inst *def) {
  ir_function *f = b->f;
  if (!ir_has_one_use(f, e->srcs[0]) || (def->op != IR_SUB && def->op != IR_XOR)) return 0;
  return ir_is_const_equal(f, e->srcs[1], 0) ? ir_icmp(b, e->imm, ir_src(def, 0), ir_src(def, 1)) : 0;
}

ir_value ir_fold_compare(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value x = e->srcs[0], y = e->srcs[1];
  unsigned bits = ir_bits(f, x);
  if (x == y) return ir_const(f, 1, ir_predicate_holds(e->imm, bits, 0, 0));
  if (!ir_is_const(f, y)) return 0;
  if (bits == 1) return compare_choice(b, e, x, 1, 0);
  if (e->imm > IR_NE) {
    uint64_t least = e->imm >= IR_SLT ? 1ULL << (bits - 1) : 0;
    bool at_least = ir_predicate_holds(e->imm, bits, least, ir_const_value(f, y));
    if (at_least == ir_predicate_holds(e->imm, bits, least ^ low_bits(bits), ir_const_value(f, y)))
      return ir_const(f, 1, at_least);
  }
  const ir_inst *def = ir_def_of(f, x);
  if (!def) return 0;
  if ((def->op == IR_ZEXT || def->op == IR_SEXT) && ir_bits(f, ir_src(def, 0)) == 1)
    return compare_choice(b, e, ir_src(def, 0), def->op == IR_ZEXT ? 1 : low_bits(bits), 0);
  if (def->op == IR_SELECT) {
    ir_value if_true = ir_resolved_src(f, def, 1), if_false = ir_resolved_src(f, def, 2);
    if (!ir_is_const(f, if_true) || !ir_is_const(f, if_false)) return 0;
    return compare_choice(b, e, ir_src(def, 0), ir_const_value(f, if_true), ir_const_value(f, if_false));
  }
  return e->imm <= IR_NE ? fold_equality(b, e, def) : 0;
}
