/* Unrolling and folding, for the passes that need them done on their way. */
#ifndef WK_OPT_UNROLL_H
#define WK_OPT_UNROLL_H

#include "ir/ir.h"

typedef struct opt_unrolling {
  uint32_t trips, size, levels; /* the most */
  bool only_for_stack;          /* leave alone a loop that reaches no stack slot */
} opt_unrolling;

/* True if a loop was unrolled. The copies are not folded yet. */
bool opt_unroll(ir_function *f, opt_unrolling limits);
/* The simplify pass, with nothing that a script may have turned off there. */
void opt_fold_function(ir_function *f);

#endif
