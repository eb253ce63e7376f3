/* The intrinsics of targets/gcn/intrinsics.lua, which the `imm` of an IR_TARGET_ opcode names.
 *
 * The sources are the arguments in order, each as dwords, lowest first, or as one 16-bit value. An argument
 * whose role is `_` is left out. The result is cut up in the same way, unless it is one bit. */
#ifndef WK_IR_INTRINSIC_H
#define WK_IR_INTRINSIC_H

#include "ir/intrinsic_rows.h"
#include "ir/spelling.h"

/* What the first source of read_register and write_register stands for. */
typedef enum ir_named_register {
  IR_REGISTER_M0,
  IR_REGISTER_EXEC_LOW,
  IR_REGISTER_EXEC_HIGH,
  IR_REGISTER_FLAT_SCRATCH_LOW,
  IR_REGISTER_FLAT_SCRATCH_HIGH,
} ir_named_register;

/* With this `imm`, an IR_START_LANES has the mask that the jump behind it gives to its callee. */
enum { IR_START_OF_CALLEE = 2 };

typedef struct ir_intrinsic_info {
  const char *name;
  const char *roles; /* the table explains them */
  uint16_t op;       /* ir_op */
  bool divergent, each_dword;
} ir_intrinsic_info;

extern const ir_intrinsic_info ir_intrinsics[INTRINSIC_COUNT];
extern const ir_names ir_intrinsic_words;

static inline bool ir_is_target_op(unsigned op) { return op >= IR_TARGET_PURE && op <= IR_TARGET_EFFECT; }

#endif
