/* Combines of integers of up to 64 bits that rest on known or demanded bits. */
#include "ir/evaluate.h"
#include "ir/known_bits.h"
#include "opt/combine.h"
#include "opt/scalars.h"

/* A value that agrees with `v` in the `demanded` bits and takes less work, or else `v`. */
static ir_value for_demanded(const ir_function *f, ir_value v, uint64_t demanded) {
  const ir_inst *def = ir_def_of(f, v);
  uint64_t constant;
  ir_value x;
  switch (def ? def->op : IR_GENERIC_OP_COUNT) {
  case IR_AND: return (x = ir_match_imm(f, v, IR_AND, &constant)) && !(demanded & ~constant) ? x : v;
  case IR_OR:
  case IR_XOR: return (x = ir_match_imm(f, v, def->op, &constant)) && !(demanded & constant) ? x : v;
  case IR_ADD:
    return (x = ir_match_imm(f, v, IR_ADD, &constant)) && demanded < (constant & -constant) ? x : v;
  case IR_UBFE:
  case IR_SBFE: {
    ir_value width = ir_resolved_src(f, def, 2);
    x = ir_match_imm(f, v, def->op, &constant);
    return x && !constant && ir_is_const(f, width) && demanded <= low_bits(ir_const_value(f, width) % 32) ? x
                                                                                                          : v;
  }
  case IR_ZEXT:
  case IR_SEXT: {
    ir_value narrow = ir_resolved_src(f, def, 0);
    x = ir_match(f, narrow, IR_TRUNC);
    return x && ir_bits(f, x) == ir_bits(f, v) && demanded <= low_bits(ir_bits(f, narrow)) ? x : v;
  }
  default: return v;
  }
}

static ir_value field(ir_builder *b, ir_op op, ir_value x, uint64_t offset, uint64_t width) {
  ir_value from = ir_const(b->f, 32, offset);
  return ir_op3(b, op, x, from, ir_const(b->f, 32, width));
}

static ir_value combine_mask(ir_builder *b, ir_value x, uint64_t mask, unsigned forms) {
  ir_function *f = b->f;
  unsigned bits = ir_bits(f, x);
  ir_known known = ir_known_bits(f, x);
  if ((known.zeros | mask) == low_bits(bits)) return x;
  if (!(mask & ~(known.zeros | known.ones))) return ir_const(f, bits, known.ones & mask);
  ir_value simpler = for_demanded(f, x, mask);
  if (simpler != x) return ir_op2_imm(b, IR_AND, simpler, mask);
  if (bits != 32 || !is_power_of_two(mask + 1)) return 0;
  uint64_t count;
  ir_value shifted = ir_match_shift(f, x, IR_LSHR, &count);
  if (!shifted) shifted = ir_match_shift(f, x, IR_ASHR, &count);
  if (!shifted || count + count_ones(mask) > 32) return 0;
  if (count + count_ones(mask) == 32) return ir_op2_imm(b, IR_LSHR, shifted, count);
  return forms & OPT_FORM_FIELDS ? field(b, IR_UBFE, shifted, count, count_ones(mask)) : 0;
}

static ir_value combine_right_shift(ir_builder *b, const ir_inst *inst, uint64_t count, unsigned forms) {
  ir_function *f = b->f;
  ir_value x = ir_src(inst, 0);
  unsigned bits = ir_bits(f, x);
  ir_known known = ir_known_bits(f, x);
  if (inst->op == IR_ASHR && known.zeros >> (bits - 1)) return ir_op2_imm(b, IR_LSHR, x, count);
  if (!((~known.zeros & low_bits(bits)) >> count)) return ir_const(f, bits, 0);
  uint64_t earlier = 0;
  ir_value inner = ir_match_shift(f, x, IR_SHL, &earlier);
  if (inner && inst->op == IR_ASHR && earlier == count && ir_sign_bits(f, inner) > count) return inner;
  if (bits != 32 || !(forms & OPT_FORM_FIELDS)) return 0;
  if (inner && earlier <= count)
    return field(b, inst->op == IR_ASHR ? IR_SBFE : IR_UBFE, inner, count - earlier, 32 - count);
  uint64_t mask;
  inner = inst->op == IR_LSHR ? ir_match_imm(f, x, IR_AND, &mask) : 0;
  return inner && is_power_of_two((mask >> count) + 1)
             ? field(b, IR_UBFE, inner, count, count_ones(mask >> count))
             : 0;
}

static ir_value combine_shift(ir_builder *b, const ir_inst *inst, unsigned forms) {
  ir_function *f = b->f;
  ir_value x = ir_src(inst, 0), count = ir_src(inst, 1);
  unsigned bits = ir_bits(f, x);
  if (!ir_is_const(f, count)) {
    ir_value simpler = bits == 32 || bits == 64 ? for_demanded(f, count, bits - 1) : count;
    return simpler != count ? ir_op2(b, inst->op, x, simpler) : 0;
  }
  uint64_t constant = ir_const_value(f, count);
  if (constant >= bits) return 0;
  uint64_t demanded = inst->op == IR_SHL ? low_bits(bits) >> constant : low_bits(bits) & ~low_bits(constant);
  ir_value simpler = for_demanded(f, x, demanded);
  if (simpler != x) return ir_op2(b, inst->op, simpler, count);
  if (inst->op != IR_SHL) return combine_right_shift(b, inst, constant, forms);
  return forms & OPT_FORM_SCALAR_BASES ? opt_regroup_sum(b, inst) : 0;
}

/* The scalar unit has only the full multiply. */
static ir_value combine_multiply(ir_builder *b, ir_value x, ir_value y) {
  ir_function *f = b->f;
  if (opt_is_scalar(f, x) && opt_is_scalar(f, y)) return 0;
  if (ir_fits_unsigned(f, y, 24) && ir_fits_unsigned(f, x, 24)) return ir_op2(b, IR_UMUL24, x, y);
  return ir_fits_signed(f, y, 24) && ir_fits_signed(f, x, 24) ? ir_op2(b, IR_SMUL24, x, y) : 0;
}

static ir_value unmask_factors(ir_builder *b, ir_op op, ir_value x, ir_value y) {
  ir_value first = for_demanded(b->f, x, low_bits(24)), second = for_demanded(b->f, y, low_bits(24));
  return first != x || second != y ? ir_op2(b, op, first, second) : 0;
}

typedef struct range {
  uint64_t least, most;
} range;

/* In the unsigned order, after flipping the bits of `bias`. */
static range range_of(const ir_function *f, ir_value v, uint64_t bias) {
  ir_known k = ir_known_bits(f, v);
  uint64_t zeros = (k.zeros & ~bias) | (k.ones & bias), ones = (k.ones & ~bias) | (k.zeros & bias);
  return (range){ones, ~zeros & low_bits(ir_bits(f, v))};
}

/* 1 or 0 if the comparison with the constant `y` always or never holds, else -1. */
static int decide(const ir_function *f, ir_int_predicate predicate, ir_value x, ir_value y) {
  unsigned bits = ir_bits(f, x);
  uint64_t constant = ir_const_value(f, y);
  if (predicate <= IR_NE) {
    ir_known known = ir_known_bits(f, x);
    return (known.zeros & constant) || (known.ones & ~constant) ? predicate == IR_NE : -1;
  }
  uint64_t bias = predicate >= IR_SLT ? 1ULL << (bits - 1) : 0;
  range r = range_of(f, x, bias);
  bool for_least = ir_predicate_holds(predicate, bits, r.least ^ bias, constant);
  return for_least == ir_predicate_holds(predicate, bits, r.most ^ bias, constant) ? for_least : -1;
}

static ir_int_predicate first_wins_if(ir_op op) {
  return op == IR_UMIN ? IR_ULE : op == IR_UMAX ? IR_UGE : op == IR_SMIN ? IR_SLE : IR_SGE;
}

static ir_value select_to_bound(ir_builder *b, const ir_inst *select) {
  ir_function *f = b->f;
  const ir_inst *compare = ir_def_if(f, ir_src(select, 0), IR_ICMP);
  ir_value x = ir_src(select, 1), y = ir_src(select, 2);
  if (!compare || compare->imm <= IR_NE || ir_bits(f, x) > 32) return 0;
  ir_value left = ir_resolved_src(f, compare, 0), right = ir_resolved_src(f, compare, 1);
  if (!(left == x && right == y) && !(left == y && right == x)) return 0;
  ir_int_predicate p = left == x ? compare->imm : ir_mirror_predicate(compare->imm);
  bool takes_less = p == IR_ULT || p == IR_ULE || p == IR_SLT || p == IR_SLE;
  return ir_op2(b, p >= IR_SLT ? (takes_less ? IR_SMIN : IR_SMAX) : (takes_less ? IR_UMIN : IR_UMAX), x, y);
}

static ir_value combine_extension(ir_builder *b, const ir_inst *inst) {
  ir_function *f = b->f;
  ir_value x = ir_src(inst, 0), wide = ir_match(f, x, IR_TRUNC);
  unsigned bits = ir_bits(f, ir_def(inst, 0)), from = ir_bits(f, x);
  if (wide && ir_bits(f, wide) <= 64) {
    bool fits = inst->op == IR_SEXT ? ir_fits_signed(f, wide, from) : ir_fits_unsigned(f, wide, from);
    if (fits) return ir_resize(b, inst->op, bits, wide);
  }
  uint64_t mask;
  ir_value masked = inst->op == IR_ZEXT && bits == 32 ? ir_match_imm(f, x, IR_AND, &mask) : 0;
  if (masked && ir_has_one_use(f, x)) return ir_op2_imm(b, IR_AND, ir_convert(b, IR_ZEXT, 32, masked), mask);
  return inst->op == IR_SEXT && from > 1 && ir_is_non_negative(f, x) ? ir_convert(b, IR_ZEXT, bits, x) : 0;
}

ir_value opt_combine_integer(ir_builder *b, const ir_inst *inst, unsigned forms) {
  ir_function *f = b->f;
  if (!inst->src_count) return 0;
  ir_value x = ir_src(inst, 0), y = ir_src(inst, inst->src_count > 1);
  unsigned bits = ir_bits(f, x);
  if (bits > 64 || ir_bits(f, ir_def(inst, 0)) > 64) return 0;
  int verdict;
  switch (inst->op) {
  case IR_AND: return ir_is_const(f, y) ? combine_mask(b, x, ir_const_value(f, y), forms) : 0;
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: return combine_shift(b, inst, forms);
  case IR_MUL: return bits == 32 && (forms & OPT_FORM_MUL24) ? combine_multiply(b, x, y) : 0;
  case IR_UMUL24:
  case IR_SMUL24: return unmask_factors(b, inst->op, x, y);
  case IR_ADD: return forms & OPT_FORM_SCALAR_BASES ? opt_regroup_sum(b, inst) : 0;
  case IR_OR:
  case IR_COLLECT: return opt_join_fields(b, inst);
  case IR_SDIV:
  case IR_SREM:
    if (!ir_is_non_negative(f, y) || !ir_is_non_negative(f, x)) return 0;
    return ir_op2(b, inst->op == IR_SDIV ? IR_UDIV : IR_UREM, x, y);
  case IR_ABS: return ir_is_non_negative(f, x) ? x : 0;
  case IR_UMIN:
  case IR_UMAX:
  case IR_SMIN:
  case IR_SMAX:
    verdict = ir_is_const(f, y) ? decide(f, first_wins_if(inst->op), x, y) : -1;
    return verdict < 0 ? 0 : verdict ? x : y;
  case IR_ICMP:
    verdict = ir_is_const(f, y) ? decide(f, inst->imm, x, y) : -1;
    return verdict < 0 ? 0 : ir_const(f, 1, (uint64_t)verdict);
  case IR_SELECT: return forms & OPT_FORM_CLAMPS ? select_to_bound(b, inst) : 0;
  case IR_ZEXT:
  case IR_SEXT: return combine_extension(b, inst);
  default: return 0;
  }
}
