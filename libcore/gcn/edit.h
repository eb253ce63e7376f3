/* What a host's pass may do to GCN machine code: build ALU instructions that touch nothing but their
 * operands. */
#ifndef WK_GCN_EDIT_H
#define WK_GCN_EDIT_H

#include "ir/edit.h"

extern const ir_machine_rules gcn_machine_rules;

#endif
