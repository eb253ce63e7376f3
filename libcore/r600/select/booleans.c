/* Comparisons and what reads them. A complement costs nothing until a boolean is needed as a number. */
#include "r600/select/selector.h"

/* What a comparison becomes when it is folded into its user. */
typedef struct comparison {
  r600_op set, predicate;
  r600_op choice;     /* against zero; R600_NOP if there is none */
  r600_op complement; /* of the predicate, with the sources swapped; likewise */
} comparison;

static const comparison comparisons[] = {
    {R600_SETE_INT, R600_PRED_SETE_INT, R600_CNDE_INT, R600_PRED_SETNE_INT},
    {R600_SETNE_INT, R600_PRED_SETNE_INT, R600_CNDE_INT, R600_PRED_SETE_INT},
    {R600_SETGT_INT, R600_PRED_SETGT_INT, R600_CNDGT_INT, R600_PRED_SETGE_INT},
    {R600_SETGE_INT, R600_PRED_SETGE_INT, R600_CNDGE_INT, R600_PRED_SETGT_INT},
    {R600_SETGT_UINT, R600_PRED_SETGT_UINT, R600_NOP, R600_PRED_SETGE_UINT},
    {R600_SETGE_UINT, R600_PRED_SETGE_UINT, R600_NOP, R600_PRED_SETGT_UINT},
    {R600_SETE_DX10, R600_PRED_SETE, R600_CNDE, R600_PRED_SETNE},
    {R600_SETNE_DX10, R600_PRED_SETNE, R600_CNDE, R600_PRED_SETE},
    {R600_SETGT_DX10, R600_PRED_SETGT, R600_CNDGT, R600_NOP},
    {R600_SETGE_DX10, R600_PRED_SETGE, R600_CNDGE, R600_NOP},
};

static const comparison *comparison_of(const ir_inst *def) {
  for (unsigned i = 0; i < COUNT_OF(comparisons); i++) {
    if (r600_is_alu(def, comparisons[i].set)) return &comparisons[i];
  }
  return NULL;
}

static bool is_complement(ir_operand x) { return x.flags & IR_NEG; }
static ir_operand bare(ir_operand x) { return r600_operand(x.value); }

static ir_operand complement_if(bool wanted, ir_operand x) {
  x.flags ^= wanted ? IR_NEG : 0;
  return x;
}

static ir_operand compare_integers(selector *s, ir_int_predicate predicate) {
  ir_operand x = source(s, 0), y = source(s, 1);
  if (predicate <= IR_NE) return R600_ALU(s, predicate == IR_EQ ? R600_SETE_INT : R600_SETNE_INT, x, y);
  bool is_signed = predicate >= IR_SLT;
  if (is_signed) predicate -= IR_SLT - IR_ULT;
  /* Against zero, a comparison folds into a choice. */
  bool beside_zero = predicate == IR_ULT || predicate == IR_UGE
                         ? ir_is_const_equal(s->f, y.value, 1)
                         : ir_is_const_equal(s->f, y.value, UINT32_MAX);
  if (is_signed && beside_zero) {
    static const ir_int_predicate other[] = {
        [IR_ULT] = IR_ULE, [IR_UGE] = IR_UGT, [IR_UGT] = IR_UGE, [IR_ULE] = IR_ULT};
    predicate = other[predicate];
    y = number(s, 0);
  }
  bool is_strict = predicate == IR_ULT || predicate == IR_UGT;
  r600_op op = is_signed   ? (is_strict ? R600_SETGT_INT : R600_SETGE_INT)
               : is_strict ? R600_SETGT_UINT
                           : R600_SETGE_UINT;
  return predicate == IR_ULT || predicate == IR_ULE ? R600_ALU(s, op, y, x) : R600_ALU(s, op, x, y);
}

static ir_operand compare_floats(selector *s, unsigned relations, ir_operand x, ir_operand y) {
  ir_operand first, second;
  switch (relations) {
  case 0: return number(s, 0);
  case IR_EQUAL: return R600_ALU(s, R600_SETE_DX10, x, y);
  case IR_ANY_RELATION - IR_EQUAL: return R600_ALU(s, R600_SETNE_DX10, x, y);
  case IR_GREATER: return R600_ALU(s, R600_SETGT_DX10, x, y);
  case IR_GREATER | IR_EQUAL: return R600_ALU(s, R600_SETGE_DX10, x, y);
  case IR_LESS: return R600_ALU(s, R600_SETGT_DX10, y, x);
  case IR_LESS | IR_EQUAL: return R600_ALU(s, R600_SETGE_DX10, y, x);
  case IR_LESS | IR_GREATER:
    first = R600_ALU(s, R600_SETGT_DX10, x, y);
    second = R600_ALU(s, R600_SETGT_DX10, y, x);
    return R600_ALU(s, R600_OR_INT, first, second);
  case IR_ANY_RELATION - IR_UNORDERED:
    first = R600_ALU(s, R600_SETE_DX10, x, x);
    if (x.value == y.value || ir_is_never_nan(s->g, ir_src(s->inst, 1))) return first;
    second = R600_ALU(s, R600_SETE_DX10, y, y);
    return R600_ALU(s, R600_AND_INT, first, second);
  default: return complement_if(true, compare_floats(s, relations ^ IR_ANY_RELATION, x, y));
  }
}

ir_operand r600_select_comparison(selector *s) {
  if (s->inst->op == IR_ICMP) return compare_integers(s, s->inst->imm);
  ir_operand x = r600_modified_operand(s, ir_src(s->inst, 0));
  return compare_floats(s, s->inst->imm, x, r600_modified_operand(s, ir_src(s->inst, 1)));
}

static ir_operand both(selector *s, ir_operand x, ir_operand y) {
  if (is_complement(x) == is_complement(y))
    return complement_if(is_complement(x),
                         R600_ALU(s, is_complement(x) ? R600_OR_INT : R600_AND_INT, bare(x), bare(y)));
  return is_complement(x) ? R600_ALU(s, R600_CNDE_INT, bare(x), y, number(s, 0)) : both(s, y, x);
}

ir_operand r600_select_logic(selector *s) {
  ir_operand x = r600_modified_operand(s, ir_src(s->inst, 0)),
             y = r600_modified_operand(s, ir_src(s->inst, 1));
  if (s->inst->op == IR_AND) return both(s, x, y);
  if (s->inst->op == IR_OR)
    return complement_if(true, both(s, complement_if(true, x), complement_if(true, y)));
  if (is_number(s, y)) return complement_if((number_in(s, y) != 0) != is_complement(y), x);
  return complement_if(is_complement(x) != is_complement(y), R600_ALU(s, R600_XOR_INT, bare(x), bare(y)));
}

/* Rewrites `test` and `op` to the comparison of one source with zero. Returns whether the arms swap. */
static bool fold_comparison(const selector *s, const ir_inst *set, ir_operand *test, r600_op *op) {
  const comparison *c = comparison_of(set);
  if (!c || c->choice == R600_NOP) return true;
  bool is_mirrored = !ir_is_const_equal(s->f, ir_src(set, 1), 0);
  ir_operand x = ir_srcs(set)[is_mirrored];
  if (!ir_is_const_equal(s->f, ir_src(set, !is_mirrored), 0) || x.flags & IR_ABSOLUTE) return true;
  *op = c->choice;
  *test = x;
  if (c->choice == R600_CNDE_INT || c->choice == R600_CNDE)
    return c->set == R600_SETNE_INT || c->set == R600_SETNE_DX10;
  if (!is_mirrored) return false;
  if (r600_reads_floats(c->set)) {
    *test = r600_negated(s, x);
    return false;
  }
  *op = c->choice == R600_CNDGT_INT ? R600_CNDGE_INT : R600_CNDGT_INT;
  return true;
}

ir_operand r600_select_choice(selector *s) {
  ir_operand condition = r600_modified_operand(s, ir_src(s->inst, 0)), test = bare(condition);
  ir_operand arms[2];
  for (unsigned i = 0; i < 2; i++) arms[i] = source(s, 1 + i);
  r600_op op = R600_CNDE_INT;
  bool swaps = fold_comparison(s, ir_def_of(s->f, test.value), &test, &op) != is_complement(condition);
  return R600_ALU(s, op, test, arms[swaps], arms[!swaps]);
}

void r600_emit_predicate(selector *s, ir_value condition, bool wanted) {
  ir_operand x = r600_modified_operand(s, condition);
  wanted ^= is_complement(x);
  r600_op op = wanted ? R600_PRED_SETNE_INT : R600_PRED_SETE_INT;
  ir_operand srcs[] = {bare(x), number(s, 0)};
  const ir_inst *set = ir_def_of(s->f, x.value);
  const comparison *c = comparison_of(set);
  if (c && set->block == s->b.block && (wanted || c->complement != R600_NOP)) {
    op = wanted ? c->predicate : c->complement;
    srcs[0] = ir_srcs(set)[!wanted];
    srcs[1] = ir_srcs(set)[wanted];
  }
  r600_emit_effect(s, op, 0, 2, srcs)->imm = R600_SETS_MASK | R600_ENDS_CLAUSE;
}
