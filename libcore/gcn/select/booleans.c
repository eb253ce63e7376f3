/* Comparisons, selects and logic on lane masks. A uniform condition is computed again into scc by each
 * reader that is scalar, which usually leaves its mask unused. */
#include "gcn/select/selector.h"

static ir_operand mask_constant(const selector *s, bool truth) {
  return gcn_value(ir_const(s->f, s->f->wave_size, truth ? UINT64_MAX : 0));
}

static isa_op scalar_integer_compare(const selector *s, ir_int_predicate predicate, unsigned bits) {
  static const uint8_t relations[] = {ISA_SCALAR_EQ, ISA_SCALAR_LG, ISA_SCALAR_LT, ISA_SCALAR_GE,
                                      ISA_SCALAR_GT, ISA_SCALAR_LE, ISA_SCALAR_LT, ISA_SCALAR_GE,
                                      ISA_SCALAR_GT, ISA_SCALAR_LE};
  if (bits == 32) return (predicate >= IR_SLT ? ISA_S_CMP_EQ_I32 : ISA_S_CMP_EQ_U32) + relations[predicate];
  if (bits != 64 || predicate > IR_NE || !has_op(s, ISA_S_CMP_EQ_U64)) return ISA_INVALID;
  return predicate == IR_EQ ? ISA_S_CMP_EQ_U64 : ISA_S_CMP_LG_U64;
}

static isa_op vector_integer_compare(ir_int_predicate predicate, unsigned bits) {
  static const uint8_t relations[] = {ISA_INT_EQ, ISA_INT_NE, ISA_INT_LT, ISA_INT_GE, ISA_INT_GT,
                                      ISA_INT_LE, ISA_INT_LT, ISA_INT_GE, ISA_INT_GT, ISA_INT_LE};
  static const isa_op families[][2] = {{ISA_V_CMP_F_U16, ISA_V_CMP_F_I16},
                                       {ISA_V_CMP_F_U32, ISA_V_CMP_F_I32},
                                       {ISA_V_CMP_F_U64, ISA_V_CMP_F_I64}};
  return families[bits / 32][predicate >= IR_SLT] + relations[predicate];
}

/* The scalar instruction for a comparison, or ISA_INVALID if it belongs on the vector unit. */
static isa_op scalar_compare(selector *s, const ir_inst *compare) {
  if (compare->op != IR_ICMP && compare->op != IR_FCMP) return ISA_INVALID;
  ir_each_src(src, compare) {
    ir_operand x = compare->op == IR_FCMP ? float_operand_of(s, src->value) : operand_of(s, src->value);
    if (is_vector(s, x) || x.flags) return ISA_INVALID;
  }
  unsigned bits = ir_bits(s->g, ir_src(compare, 0));
  if (compare->op == IR_ICMP) return scalar_integer_compare(s, compare->imm, bits);
  isa_op op = (bits == 32 ? ISA_S_CMP_F_F32 : ISA_S_CMP_F_F16) + compare->imm;
  return bits <= 32 && has_op(s, op) ? op : ISA_INVALID;
}

static bool is_negation(const selector *s, const ir_inst *inst) {
  return inst && inst->op == IR_XOR && ir_is_const_equal(s->g, ir_src(inst, 1), 1);
}

enum { WHOLE_MASK_DEPTH = 4 };

/* Whether the mask is all ones or all zeros, inactive lanes included. */
static bool is_whole_mask(const selector *s, ir_value mask, unsigned depth) {
  const ir_inst *def = ir_def_of(s->f, mask);
  if (!def) return true;
  bool is_logic = gcn_is(def, GCN_MASK_OP(s->f, S_AND)) || gcn_is(def, GCN_MASK_OP(s->f, S_OR)) ||
                  gcn_is(def, GCN_MASK_OP(s->f, S_CSELECT));
  return is_logic && depth && is_whole_mask(s, ir_src(def, 0), depth - 1) &&
         is_whole_mask(s, ir_src(def, 1), depth - 1);
}

/* The `and` in a scalar comparison of one with zero, which s_and makes by itself. */
static const ir_inst *masked_test(selector *s, const ir_inst *compare) {
  if (!compare || compare->op != IR_ICMP || compare->imm > IR_NE ||
      !ir_is_const_equal(s->g, ir_src(compare, 1), 0))
    return NULL;
  const ir_inst *masking = visible_def(s, ir_src(compare, 0), IR_AND);
  const ir_inst *selected = masking ? ir_def_of(s->f, operand_of(s, ir_src(compare, 0)).value) : NULL;
  bool is_sole_use = ir_info(s->g, ir_src(compare, 0))->uses == 1;
  return is_sole_use && ir_bits(s->g, ir_src(compare, 0)) == 32 && gcn_is(selected, ISA_S_AND_B32) ? masking
                                                                                                   : NULL;
}

static bool orders_scalar_pairs(selector *s, const ir_inst *compare) {
  return compare && compare->op == IR_ICMP && compare->imm >= IR_ULT && compare->imm < IR_SLT &&
         ir_bits(s->g, ir_src(compare, 0)) == 64 && !is_vector(s, operand_of(s, ir_src(compare, 0))) &&
         !is_vector(s, operand_of(s, ir_src(compare, 1)));
}

/* The scalar unit compares 64 bits only for equality, but a subtraction borrows if its first term is less. */
static ir_operand order_by_borrow(selector *s, const ir_inst *compare, bool *inverted) {
  bool is_mirrored = compare->imm == IR_UGT || compare->imm == IR_ULE;
  *inverted ^= compare->imm == IR_UGE || compare->imm == IR_ULE;
  halves x = halves_of(s, operand_of(s, ir_src(compare, is_mirrored)));
  halves y = halves_of(s, operand_of(s, ir_src(compare, !is_mirrored)));
  ir_operand borrow = scc_of(ALU_WITH_SCC(s, ISA_S_SUB_U32, x.low, y.low));
  return scc_of(ALU_WITH_SCC(s, ISA_S_SUBB_U32, x.high, y.high, borrow));
}

ir_operand condition_in_scc(selector *s, ir_value generic, bool *inverted) {
  *inverted = false;
  for (const ir_inst *def; is_negation(s, def = visible_def(s, generic, IR_XOR)); generic = ir_src(def, 0))
    *inverted = !*inverted;
  const ir_inst *def = ir_def_of(s->g, generic);
  const ir_inst *masking = masked_test(s, def);
  if (masking) {
    *inverted ^= def->imm == IR_EQ;
    return scc_of(
        ALU_WITH_SCC(s, ISA_S_AND_B32, operand_of(s, ir_src(masking, 0)), operand_of(s, ir_src(masking, 1))));
  }
  if (orders_scalar_pairs(s, def)) return order_by_borrow(s, def, inverted);
  isa_op compare = def ? scalar_compare(s, def) : ISA_INVALID;
  if (compare != ISA_INVALID)
    return scc_of(ALU_WITH_SCC(s, compare, operand_of(s, ir_src(def, 0)), operand_of(s, ir_src(def, 1))));
  ir_operand mask = operand_of(s, generic);
  const ir_inst *logic = ir_def_of(s->f, mask.value);
  if (logic && logic->block == s->b.block && logic->src_count == 2 &&
      is_whole_mask(s, mask.value, WHOLE_MASK_DEPTH))
    return scc_of(ALU_WITH_SCC(s, gcn_op(logic), ir_srcs(logic)[0], ir_srcs(logic)[1]));
  return scc_of(ALU_WITH_SCC(s, GCN_MASK_OP(s->f, S_AND), mask, gcn_exec(s->f)));
}

static ir_operand choose_by_scc(selector *s, ir_value condition, ir_operand if_true, ir_operand if_false) {
  bool inverted = false;
  ir_operand scc = condition_in_scc(s, condition, &inverted);
  isa_op op = dwords_of(s, if_true) == 2 ? ISA_S_CSELECT_B64 : ISA_S_CSELECT_B32;
  return inverted ? ALU(s, op, if_false, if_true, scc) : ALU(s, op, if_true, if_false, scc);
}

static ir_operand choose_dword(selector *s, ir_operand mask, ir_operand if_true, ir_operand if_false) {
  bool are_same = if_true.value == if_false.value && !if_true.flags && !if_false.flags;
  return are_same ? if_true : ALU(s, ISA_V_CNDMASK_B32, if_false, if_true, mask);
}

static ir_operand choose(selector *s, ir_value condition, ir_operand if_true, ir_operand if_false) {
  const ir_inst *negation = visible_def(s, condition, IR_XOR);
  if (is_negation(s, negation)) return choose(s, ir_src(negation, 0), if_false, if_true);
  ir_operand mask = operand_of(s, condition);
  bool are_constants = is_constant(s, if_true) && is_constant(s, if_false);
  if (s->scalar && (is_whole_mask(s, mask.value, WHOLE_MASK_DEPTH) || !are_constants) && !if_true.flags &&
      !if_false.flags)
    return choose_by_scc(s, condition, if_true, if_false);
  if (dwords_of(s, if_true) == 1) return choose_dword(s, mask, if_true, if_false);
  halves t = halves_of(s, if_true);
  halves f = halves_of(s, if_false);
  ir_operand low = choose_dword(s, mask, t.low, f.low);
  return join_halves(s, low, choose_dword(s, mask, t.high, f.high));
}

static ir_operand select_value(selector *s) {
  ir_value condition = ir_src(s->inst, 0);
  if (result_bits(s) != 32 || s->scalar) return choose(s, condition, source(s, 1), source(s, 2));
  /* v_cndmask applies its modifiers to the sign bit alone. */
  return choose(s, condition, float_operand_of(s, ir_src(s->inst, 1)),
                float_operand_of(s, ir_src(s->inst, 2)));
}

static ir_operand select_mask(selector *s) {
  ir_operand condition = source(s, 0);
  if (s->scalar && is_whole_mask(s, condition.value, WHOLE_MASK_DEPTH))
    return choose_by_scc(s, ir_src(s->inst, 0), source(s, 1), source(s, 2));
  ir_operand taken = ALU(s, GCN_MASK_OP(s->f, S_AND), source(s, 1), condition);
  return ALU(s, GCN_MASK_OP(s->f, S_OR), taken,
             ALU(s, GCN_MASK_OP(s->f, S_AND_NOT1), source(s, 2), condition));
}

static ir_operand mask_logic(selector *s) {
  const ir_function *f = s->f;
  ir_op op = s->inst->op;
  if (is_negation(s, s->inst)) return ALU(s, GCN_MASK_OP(f, S_NOT), source(s, 0));
  if (op == IR_XOR) return ALU(s, GCN_MASK_OP(f, S_XOR), source(s, 0), source(s, 1));
  for (unsigned i = 0; i < 2; i++) {
    const ir_inst *negation = visible_def(s, ir_src(s->inst, i), IR_XOR);
    if (!is_negation(s, negation)) continue;
    isa_op with_negated = op == IR_AND ? GCN_MASK_OP(f, S_AND_NOT1) : GCN_MASK_OP(f, S_OR_NOT1);
    return ALU(s, with_negated, source(s, 1 - i), operand_of(s, ir_src(negation, 0)));
  }
  return ALU(s, op == IR_AND ? GCN_MASK_OP(f, S_AND) : GCN_MASK_OP(f, S_OR), source(s, 0), source(s, 1));
}

/* An add that compares below one of its terms has carried. */
static ir_operand carry_of_add(selector *s) {
  const ir_inst *add = ir_def_if(s->g, ir_src(s->inst, 0), IR_ADD);
  ir_value term = ir_src(s->inst, 1);
  if (!add || s->inst->imm != IR_ULT || source_bits(s, 0) != 64 || add->block != s->b.block)
    return GCN_ABSENT;
  if (ir_src(add, 0) != term && ir_src(add, 1) != term) return GCN_ABSENT;
  /* With nothing to carry, the sum may just hand on the high half of another. */
  for (unsigned i = 0; i < 2; i++) {
    if (is_number(s, halves_of(s, operand_of(s, ir_src(add, i))).low, 0)) return GCN_ABSENT;
  }
  const ir_inst *high = ir_def_of(s->f, halves_of(s, source(s, 0)).high.value);
  return gcn_is(high, ISA_V_ADD_CO_CI_U32) && high->block == s->b.block ? result_of(high, 1) : GCN_ABSENT;
}

static ir_operand compare(selector *s) {
  const ir_inst *inst = s->inst;
  unsigned bits = source_bits(s, 0);
  if (scalar_compare(s, inst) != ISA_INVALID)
    return choose_by_scc(s, ir_def(inst, 0), mask_constant(s, true), mask_constant(s, false));
  if (inst->op == IR_ICMP) {
    ir_operand carry = carry_of_add(s);
    return carry.value ? carry : ALU(s, vector_integer_compare(inst->imm, bits), source(s, 0), source(s, 1));
  }
  static const isa_op classes[] = {ISA_V_CMP_CLASS_F16, ISA_V_CMP_CLASS_F32, ISA_V_CMP_CLASS_F64};
  static const isa_op families[] = {ISA_V_CMP_F_F16, ISA_V_CMP_F_F32, ISA_V_CMP_F_F64};
  ir_operand x = float_operand_of(s, ir_src(inst, 0));
  if (inst->op == IR_FCLASS) return ALU(s, classes[bits / 32], x, source(s, 1));
  if (!inst->imm || inst->imm == IR_ANY_RELATION) return mask_constant(s, inst->imm != 0);
  return ALU(s, families[bits / 32] + inst->imm, x, float_operand_of(s, ir_src(inst, 1)));
}

static ir_operand lowest_bit(selector *s) {
  ir_operand x = source_bits(s, 0) > 32 ? halves_of(s, source(s, 0)).low : source(s, 0);
  if (!s->scalar)
    return ALU(s, ISA_V_CMP_F_U32 + ISA_INT_NE, logic32(s, IR_AND, x, number(s, 1)), number(s, 0));
  ir_operand scc = scc_of(ALU_WITH_SCC(s, ISA_S_BITCMP1_B32, x, number(s, 0)));
  return ALU(s, GCN_MASK_OP(s->f, S_CSELECT), mask_constant(s, true), mask_constant(s, false), scc);
}

static ir_operand widen_bit(selector *s) {
  bool is_signed = s->inst->op == IR_SEXT;
  ir_operand low = choose(s, ir_src(s->inst, 0), number(s, is_signed ? UINT32_MAX : 1), number(s, 0));
  return result_bits(s) <= 32 ? low : join_halves(s, low, is_signed ? low : number(s, 0));
}

static ir_operand boolean_operation(selector *s) {
  bool gives_bit = result_bits(s) == 1;
  switch (s->inst->op) {
  case IR_ICMP:
  case IR_FCMP:
  case IR_FCLASS: return compare(s);
  case IR_SELECT: return gives_bit ? select_mask(s) : select_value(s);
  case IR_AND:
  case IR_OR:
  case IR_XOR: return gives_bit ? mask_logic(s) : GCN_ABSENT;
  case IR_TRUNC: return gives_bit ? lowest_bit(s) : GCN_ABSENT;
  case IR_ZEXT:
  case IR_SEXT: return source_bits(s, 0) == 1 ? widen_bit(s) : GCN_ABSENT;
  default: return GCN_ABSENT;
  }
}

bool select_boolean(selector *s) {
  ir_operand result = boolean_operation(s);
  define(s, ir_def(s->inst, 0), result);
  return result.value != 0;
}
