/* Checks that code is well formed, and fails the job with the instruction at fault if it is not.
 *
 * Of all code: lists, edges, operands and phis. Of generic code also: terminators, use counts, operand
 * numbers and widths, that the dominator tree is sound, and that definitions dominate their uses. */
#ifndef WK_IR_VERIFY_H
#define WK_IR_VERIFY_H

#include "ir/text.h"

/* Changes nothing. Generic code must be analysed (ir/cfg.h). The dialect, which may be null, names machine
 * opcodes in the message. */
void ir_verify(const ir_function *f, const ir_dialect *dialect);
/* All of a module but its functions' bodies. */
void ir_verify_symbols(const ir_module *module);
void ir_verify_module(const ir_module *module, const ir_dialect *dialect);

/* For a reader, whose lists and use counts are right by construction: checks the rest, and analyses
 * generic code as soon as that is safe. */
void ir_admit(ir_function *f, const ir_dialect *dialect);

/* What is wrong with the operands or the fields of a generic instruction, or null. */
const char *ir_operation_fault(const ir_function *f, const ir_inst *inst);

#endif
