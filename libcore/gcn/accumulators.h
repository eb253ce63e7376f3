/* The accumulation registers of CDNA: a third bank, which only some functions use. */
#ifndef WK_GCN_ACCUMULATORS_H
#define WK_GCN_ACCUMULATORS_H

#include "gcn/machine.h"

/* On dword values, before anything depends on their banks. */
void gcn_place_accumulators(ir_function *f);
/* After allocation. The source is an AGPR or an inline constant. */
void gcn_move_to_agpr(ir_builder *b, ir_operand to, ir_operand from);
void gcn_swap_agprs(ir_builder *b, ir_operand x, ir_operand y);

#endif
