/* Follows addresses from where they are made to where they are used, in generic code. */
#ifndef WK_R600_TRACE_H
#define WK_R600_TRACE_H

#include "ir/ir.h"

/* The bits that a result has, given those that the sources have so far. */
typedef unsigned r600_transfer(const void *context, const ir_inst *inst, const ir_operand *def);

/* Adds bits to `sets`, which has one for each value, until `transfer` gives no more. */
void r600_trace(const ir_function *f, uint8_t *sets, r600_transfer *transfer, const void *context);

/* Whether any value with one of these bits is written to memory. */
bool r600_stores_any(const ir_function *f, const uint8_t *sets, unsigned bits);

static inline bool r600_is_choice(const ir_inst *inst) {
  return inst->op == IR_PHI || inst->op == IR_SELECT || inst->op == IR_UMIN || inst->op == IR_UMAX ||
         inst->op == IR_SMIN || inst->op == IR_SMAX;
}

/* What arithmetic on addresses, or a choice among them, hands on from its sources. `has_other` says whether
 * it may choose a variable whose set is empty. */
unsigned r600_carried(const ir_function *f, const uint8_t *sets, const ir_inst *inst, bool *has_other);

#endif
