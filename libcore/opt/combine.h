/* The parts of `simplify`. Combines go beyond the builder's folds in that they weigh use counts and ask for
 * known bits. Each gets a pure instruction with resolved sources and a builder in front of it, and returns
 * a better value for its result, or 0. What they build is simplified in its turn. */
#ifndef WK_OPT_COMBINE_H
#define WK_OPT_COMBINE_H

#include "ir/fold.h"

/* What may be formed. */
enum opt_form {
  OPT_FORM_FMULADD = 1 << 0,
  OPT_FORM_CLAMPS = 1 << 1, /* fsat, fmed3, and minima and maxima from selects */
  OPT_FORM_MUL24 = 1 << 2,
  OPT_FORM_FIELDS = 1 << 3, /* ubfe and sbfe */
  OPT_FORM_SCALAR_BASES = 1 << 4,
};

ir_value opt_combine_integer(ir_builder *b, const ir_inst *inst, unsigned forms);
ir_value opt_combine_float(ir_builder *b, const ir_inst *inst, unsigned forms);
/* Of an `or` or a collect. */
ir_value opt_join_fields(ir_builder *b, const ir_inst *inst);
/* Of an add or a shl. */
ir_value opt_regroup_sum(ir_builder *b, const ir_inst *inst);
/* Turns work on 64 bits into work on 32. Takes phis too. */
ir_value opt_narrow(ir_builder *b, const ir_inst *inst);
/* Respells the sources of float arithmetic that mask or flip a sign bit. True if there were any. */
bool opt_expose_sign_operations(ir_function *f, ir_inst *inst);

#endif
