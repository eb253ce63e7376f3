/* The parts of the folder, and the matching helpers that it shares with the optimiser.
 *
 * The folder looks a fixed few instructions deep and asks nothing of known bits. It runs inside expansions
 * too, so it builds an operation only at a width at which the expression, or one that it looked through,
 * already had an operation at least as demanding. Each part gets a builder with no flags, and the
 * expression's own flags apart. */
#ifndef WK_IR_FOLD_H
#define WK_IR_FOLD_H

#include "ir/build.h"

ir_value ir_fold_integer(ir_builder *b, const ir_expression *e, unsigned flags);
ir_value ir_fold_compare(ir_builder *b, const ir_expression *e);
/* The exception: its builder has the expression's flags. */
ir_value ir_fold_float(ir_builder *b, const ir_expression *e);
/* Extensions, truncations and collects. */
ir_value ir_fold_resize(ir_builder *b, const ir_expression *e);

static inline ir_value ir_resolved_src(const ir_function *f, const ir_inst *inst, unsigned i) {
  return ir_resolve(f, ir_src(inst, i));
}

/* The first source of `v` if it is an `op`, else 0. */
static inline ir_value ir_match(const ir_function *f, ir_value v, unsigned op) {
  const ir_inst *def = ir_def_if(f, v, op);
  return def ? ir_resolved_src(f, def, 0) : 0;
}

/* As much, if the second source is a constant. */
static inline ir_value ir_match_imm(const ir_function *f, ir_value v, unsigned op, uint64_t *constant) {
  const ir_inst *def = ir_def_if(f, v, op);
  if (!def) return 0;
  const ir_value_info *second = ir_info(f, ir_resolved_src(f, def, 1));
  *constant = second->constant;
  return second->kind == IR_CONSTANT ? ir_resolved_src(f, def, 0) : 0;
}

/* As much for a shift, if the count is below the width. */
static inline ir_value ir_match_shift(const ir_function *f, ir_value v, unsigned op, uint64_t *count) {
  ir_value shifted = ir_match_imm(f, v, op, count);
  return shifted && *count < ir_bits(f, v) ? shifted : 0;
}

/* What `v` is the bitwise negation of, or 0. */
static inline ir_value ir_match_not(const ir_function *f, ir_value v) {
  uint64_t mask;
  ir_value x = ir_match_imm(f, v, IR_XOR, &mask);
  return x && ir_bits(f, v) <= 64 && mask == low_bits(ir_bits(f, v)) ? x : 0;
}

/* Whether rewriting one user of `v` is likely to leave it dead. */
static inline bool ir_has_one_use(const ir_function *f, ir_value v) { return ir_info(f, v)->uses <= 1; }

static inline ir_builder ir_with_flags(const ir_builder *b, unsigned flags) {
  ir_builder flagged = *b;
  flagged.flags = (uint16_t)flags;
  return flagged;
}

/* For the comparison with its sources swapped. */
static inline ir_int_predicate ir_mirror_predicate(ir_int_predicate predicate) {
  if (predicate <= IR_NE) return predicate;
  bool is_less = (predicate & ~1U) == IR_ULT || (predicate & ~1U) == IR_SLT;
  return is_less ? predicate + 2 : predicate - 2;
}

static inline unsigned ir_mirror_relations(unsigned relations) {
  return (relations & (IR_EQUAL | IR_UNORDERED)) | (relations & IR_LESS ? IR_GREATER : 0) |
         (relations & IR_GREATER ? IR_LESS : 0);
}

#endif
