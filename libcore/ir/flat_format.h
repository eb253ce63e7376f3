/* What the flat form's writer and reader agree on. Numbers are 32 or 64 bits in the host's order.
 *
 * After the header come the bodies, each behind its symbol's number, and then the module's tables. So a
 * body can be written as soon as it is made.
 *
 * A function's values are numbered densely: constants first, then results as they are defined, so a
 * result is written as its width alone. An edge is written at its source, with its place among its
 * target's predecessors. A type is its kind and one number, and then what it is made of. */
#ifndef WK_IR_FLAT_FORMAT_H
#define WK_IR_FLAT_FORMAT_H

#include "ir/flat.h"

/* Changes with the opcodes, which catches most helpers of another build. */
enum { FLAT_MAGIC = 0x464b5800 + IR_GENERIC_OP_COUNT };

/* The header is FLAT_MAGIC and the size of the bodies. */
enum { FLAT_HEADER_SIZE = sizeof(uint32_t) + sizeof(uint64_t) };

/* The length of a null string. */
#define FLAT_ABSENT UINT32_MAX

/* Set in the width of a constant. */
enum { FLAT_UNDEF = 1 << 16 };

/* The kind of a packed structure. */
enum { FLAT_PACKED_STRUCT = IR_TYPE_STRUCT + 1 };

/* Followed by the sources, the results, the details, and then a call's or an intrinsic's own part. */
typedef struct flat_inst {
  uint8_t op, has_details;
  uint16_t flags, def_count, src_count;
} flat_inst;

/* Most instructions have only zeros here, and leave it out. */
typedef struct __attribute__((packed)) flat_details {
  uint64_t payload;
  ir_memory memory;
  uint32_t location;
} flat_details;

_Static_assert(IR_GENERIC_OP_COUNT <= UINT8_MAX, "a generic opcode fits in a byte");

#endif
