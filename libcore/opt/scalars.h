/* A quick guess at which values a wave holds once, in scalar registers. It only steers choices between forms
 * that are both right, and needs no canonical graph: a phi counts as differing between lanes. It keeps its
 * answers in the values' `divergent` bits, so a pass that guesses breaks IR_HAS_UNIFORMITY. */
#ifndef WK_OPT_SCALARS_H
#define WK_OPT_SCALARS_H

#include "ir/ir.h"

/* Guesses for the results, from the guesses for the sources. */
void opt_guess_scalars(ir_function *f, const ir_inst *inst);
void opt_guess_scalars_from(ir_function *f, const ir_inst *inst, bool sources_are_scalar);

static inline bool opt_is_scalar(const ir_function *f, ir_value v) { return !ir_info(f, v)->divergent; }

#endif
