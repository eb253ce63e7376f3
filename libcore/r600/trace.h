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

#endif
