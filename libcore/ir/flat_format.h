/* What the flat form's writer and reader agree on. Numbers are 32 or 64 bits in the host's order.
 *
 * A function's values are numbered densely: constants first, then results as they are defined, so a
 * result is written as its width alone. An edge is written at its source, with its place among its
 * target's predecessors. A signature is written as text. */
#ifndef WK_IR_FLAT_FORMAT_H
#define WK_IR_FLAT_FORMAT_H

#include "ir/flat.h"

/* Changes with the opcodes, which catches most helpers of another build. */
enum { FLAT_MAGIC = 0x464b5700 + IR_GENERIC_OP_COUNT };

/* The length of a null string. */
#define FLAT_ABSENT UINT32_MAX

/* Set in the width of a constant. */
enum { FLAT_UNDEF = 1 << 16 };

/* The parts that follow an instruction's operands, in this order. */
enum flat_part { FLAT_PAYLOAD = 1 << 0, FLAT_MEMORY = 1 << 1, FLAT_LOCATION = 1 << 2 };

typedef struct flat_inst {
  uint8_t op, parts;
  uint16_t flags, def_count, src_count;
} flat_inst;

_Static_assert(IR_GENERIC_OP_COUNT <= UINT8_MAX, "a generic opcode fits in a byte");

#endif
