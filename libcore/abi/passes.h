/* Lowering of the ABI on generic code. */
#ifndef WK_ABI_PASSES_H
#define WK_ABI_PASSES_H

#include "abi/layout.h"
#include "ir/pass.h"

struct wk_field;

/* Makes c->abi from the compile options `convention` and `environment`, each null if not given, and
 * checks them. They must last as long as the compilation. Without this call, both are the defaults. */
void abi_configure(compilation *c, const struct wk_field *convention, const struct wk_field *environment);

target_os abi_environment_os(job *j, const struct wk_field *environment);

/* A module pass that gives IR_HAS_ABI. It lays out LDS, and gives a layout to every call, every function
 * with a body, and every declaration that is used. Afterwards there is no IR_INPUT, IR_VA_START or symbol in
 * local memory, and:
 * - the results of IR_PARAMS and IR_CALL, and the sources of IR_RETURN and (behind the target) IR_CALL, are
 *   IR_FIXED, with 32 bits, or 1 for a lane mask;
 * - byte i of IR_PARAMS' `imm`, unless it is 0, says that only so many low bits of result i can be set;
 * - a call that is still `tail` is followed directly by a return of its results, in the only exit block. If
 *   it has stack arguments, it is direct and they were stored to IR_INCOMING, so it must become a jump; so
 *   must a call whose layout has no return address. Others may stay plain calls. */
extern const pass lower_abi_pass;

/* An entry's IR_PARAMS has provisional registers until this is called, in generic or machine code with
 * exact use counts. It enables the inputs that are used and those that scratch needs, removes the unused
 * results, moves the others to their final registers and completes f->layout->entry. It may be repeated. */
void abi_place_entry_inputs(compilation *c, ir_function *f, ir_inst *params, bool needs_scratch,
                            bool needs_flat_scratch);

#endif
