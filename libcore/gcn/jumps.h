/* What selection, the frame and the stream agree on for calls that do not come back.
 *
 * A jump at the function's last exit is an IR_RETURN that has a `call`. One at another exit is an IR_CALL
 * whose `tail` is still set. */
#ifndef WK_GCN_JUMPS_H
#define WK_GCN_JUMPS_H

#include "gcn/machine.h"

static inline bool gcn_is_jump(const ir_inst *inst) {
  return inst->op == IR_RETURN ? inst->call != NULL : inst->op == IR_CALL && inst->call->tail;
}

/* Where a jump that sets exec has the new mask: in the first pair of SGPRs that has no other use there. */
static inline unsigned gcn_next_mask_register(const ir_function *f, const ir_call *call) {
  regset busy = abi_frame_registers(f->layout);
  regset_unite(&busy, &f->layout->preserved);
  regset_unite(&busy, &call->layout->arguments.registers);
  regset_add(&busy, f->layout->frame_pointer, 1);
  unsigned pair = REG_SGPR0;
  while (pair < REG_VCC && (regset_has(&busy, pair) || regset_has(&busy, pair + 1))) pair += 2;
  return pair;
}

#endif
