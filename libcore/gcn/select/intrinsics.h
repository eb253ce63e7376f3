/* Selection for the table of intrinsics, and for accesses through descriptors. */
#ifndef WK_GCN_SELECT_INTRINSICS_H
#define WK_GCN_SELECT_INTRINSICS_H

#include "gcn/select/selector.h"
#include "ir/intrinsic.h"
#include "ir/resource.h"

typedef struct gcn_choice {
  uint16_t op; /* isa_op */
  uint16_t immediate;
} gcn_choice;

typedef struct gcn_intrinsic {
  gcn_choice choices[2];
  chip_feature needs; /* FEATURE_COUNT if none */
  bool is_signed;
} gcn_intrinsic;

extern const gcn_intrinsic gcn_intrinsics[INTRINSIC_COUNT];

/* intrinsics.c, buffers.c, to_lds.c: each selects s->inst. */
void select_intrinsic(selector *s);
void select_buffer(selector *s);
void select_load_to_lds(selector *s);

/* wave_state.c. False leaves s->inst to its row. */
bool select_wave_state(selector *s);

_Noreturn void refuse_arguments(const selector *s);
unsigned result_dwords_of(const selector *s, isa_op op);
/* Makes the dwords of `result` the first results of s->inst. */
void define_result(selector *s, ir_operand result);
/* A copy made under one exec is no good under another. */
void forget_copies(selector *s);
/* Keeps the instruction, and keeps it in its place. */
void pin(ir_inst *inst);
/* Fills the first three sources of a buffer instruction. `offset` may be absent. */
void buffer_address(selector *s, ir_operand offset, ir_operand *srcs);

/* atomics.c: for an ir_resource_atomic, whether the chip has it or not; ISA_INVALID if none has. */
isa_op buffer_atomic_opcode(unsigned operation, unsigned bits);

/* channels.c: what buffers and images share. */

/* `count` sources from `first` on, as one operand. */
ir_operand source_tuple(selector *s, unsigned first, unsigned count, ir_bank bank);
/* The same for channels, of which two 16-bit ones may share a register. */
ir_operand channel_tuple(selector *s, unsigned first, unsigned count);
/* The registers that the results take. The last result is a dword of its own if `has_status`. */
unsigned channel_dwords(const selector *s, bool has_status);
void define_channels(selector *s, ir_operand loaded, bool has_status);
/* The tied source of a load that reports its status, since one that fails leaves its registers alone. */
ir_operand cleared_result(selector *s, unsigned dwords);
/* The bits of an intrinsic's cache policy that the chip has, in their place in `imm`. */
uint32_t cache_policy(const selector *s, unsigned policy, bool is_atomic);
bool has_used_result(const selector *s);

#endif
