/* Checks that a function is well formed, and fails the job with the instruction at fault if not.
 *
 * Of all code: lists, edges, operands, phis and use counts. Of generic code also: terminators, operand
 * numbers and widths, and that definitions dominate their uses. It changes nothing, and relies on no
 * earlier analysis. */
#ifndef WK_IR_VERIFY_H
#define WK_IR_VERIFY_H

#include "ir/text.h"

/* The dialect, which may be null, names machine opcodes in the message. */
void ir_verify(const ir_function *f, const ir_dialect *dialect);
void ir_verify_module(const ir_module *module, const ir_dialect *dialect);

#endif
