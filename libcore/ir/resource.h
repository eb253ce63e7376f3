/* Accesses through a descriptor: what the IR_BUFFER_ opcodes carry, and the atomics of buffers and images. */
#ifndef WK_IR_RESOURCE_H
#define WK_IR_RESOURCE_H

#include "ir/ir.h"

/* A pointer of this space has 160 bits: a 32-bit offset, with a descriptor above it. */
enum { IR_SPACE_BUFFER = 7, IR_BUFFER_POINTER_BITS = 160 };

/* These follow ir_atomic. A compare-and-swap takes the new value, then the one to compare. */
enum ir_resource_atomic {
  IR_ATOMIC_COMPARE_SWAP = IR_ATOMIC_COUNT,
  IR_ATOMIC_ADD_HALVES,
  IR_ATOMIC_ADD_BFLOATS,
  IR_RESOURCE_ATOMIC_COUNT,
};

/* Where the sources are. The data and the results are a value of 16 or 32 bits for each channel if there is a
 * format, and otherwise dwords or one value of 8 or 16 bits. */
enum {
  IR_BUFFER_DESCRIPTOR_DWORDS = 4,
  IR_BUFFER_SCALAR_OFFSET = 4,
  IR_BUFFER_OFFSET, /* to which the instruction's `offset` is added */
  IR_BUFFER_INDEX,
  IR_BUFFER_DATA,
};

/* `imm` holds the intrinsic's cache policy in its low byte, and a detail in the next: the format if it is
 * typed, or the atomic. These flags are above them. */
enum ir_buffer_flag {
  IR_BUFFER_INDEXED = 1 << 16,
  IR_BUFFER_FORMATTED = 1 << 17, /* converts channels, by the descriptor's format */
  IR_BUFFER_TYPED = 1 << 18,     /* but by a format of its own */
  IR_BUFFER_STATUS = 1 << 19,    /* one more result says whether the memory is resident */
  IR_BUFFER_SCALAR = 1 << 20,    /* may go through the scalar cache */
};

enum { IR_BUFFER_DETAIL_SHIFT = 8 };

static inline unsigned ir_buffer_detail(const ir_inst *inst) {
  return inst->imm >> IR_BUFFER_DETAIL_SHIFT & UINT8_MAX;
}

#endif
