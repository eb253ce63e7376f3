/* What a host's pass may do to R600 machine code: build ALU instructions that touch nothing but their
 * operands. */
#ifndef WK_R600_EDIT_H
#define WK_R600_EDIT_H

#include "ir/edit.h"

extern const ir_machine_rules r600_machine_rules;

#endif
