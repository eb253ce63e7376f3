/* A quick guess at which values a wave holds once, in scalar registers. It only steers choices between forms
 * that are both right, and needs no canonical graph: a phi counts as differing between lanes. It keeps its
 * answers in the values' `divergent` bits, so a pass that guesses breaks IR_HAS_UNIFORMITY. */
#ifndef WK_OPT_SCALARS_H
#define WK_OPT_SCALARS_H

#include "opt/alias.h"

static inline bool opt_is_scalar(const ir_function *f, ir_value v) { return !ir_info(f, v)->divergent; }

static inline bool opt_is_scalar_operation(const ir_inst *inst) {
  if (inst->op == IR_INPUT) return inst->imm > IR_INPUT_LOCAL_ID_Z;
  if (inst->op == IR_LOAD) return opt_is_invariant_load(inst) || (inst->memory.flags & IR_UNCLOBBERED);
  return (ir_traits(inst) & (IR_PURE | IR_FLOAT_MATH)) == IR_PURE;
}

void opt_guess_parameters(ir_function *f, const ir_inst *params);

/* Guesses for the results, from the guesses for the sources. */
static inline void opt_guess_scalars(ir_function *f, const ir_inst *inst) {
  bool is_scalar = opt_is_scalar_operation(inst);
  for (unsigned i = 0; is_scalar && i < inst->src_count; i++) is_scalar = opt_is_scalar(f, ir_src(inst, i));
  ir_each_def(def, inst) ir_info(f, def->value)->divergent = !is_scalar;
  if (inst->op == IR_PARAMS) opt_guess_parameters(f, inst);
}

#endif
