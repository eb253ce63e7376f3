/* GCN machine code in the IR container.
 *
 * An instruction's operands are those of isa_inst, in its order and in the long form, with an empty
 * operand where one is absent. Until IR_HAS_DWORD_VALUES a value fills whole registers of one bank.
 *
 * scc is a value with no bank. Its one reader comes straight after its writer, and the two are a bundle
 * that nothing which changes scc may separate. m0 holds nothing from one instruction to the next: one
 * that reads it has IR_PASSES_M0 and a source more, which is moved there when the stream is written. */
#ifndef WK_GCN_MACHINE_H
#define WK_GCN_MACHINE_H

#include "abi/layout.h"
#include "gcn/isa/isa.h"
#include "ir/build.h"
#include "ir/pass.h"

enum { GCN_BANKS = IR_BANK_ACCUMULATOR + 1 };

typedef struct gcn_assembly gcn_assembly;

/* What the passes know about a function beyond its code. It outlives the code, for callers to read. */
typedef struct gcn_function {
  compilation *compilation;
  const chip *chip;

  bool has_calls, has_dynamic_stack, writes_inactive_lanes, has_private_access, has_flat_access,
      uses_flat_scratch, has_matrices, has_accumulators, spills_constants;
  /* The frame, in bytes per lane: stack arguments, locals, spills, then saved registers. */
  uint16_t frame_register;   /* REG_NONE in an entry, whose frame starts at address 0 */
  uint16_t offset_register;  /* an entry's temporary for offsets past the immediate's range */
  uint16_t agpr_carriers[2]; /* VGPRs through which AGPRs are copied and spilled */
  ir_inst *set_up_end;       /* in an entry, scratch works and exec is final from behind this on */
  ir_inst *stack_start;      /* an entry's move to the stack pointer, which waits for the frame's size */
  uint32_t frame_bytes;
  uint32_t spill_slots[GCN_BANKS], spill_stores[GCN_BANKS];
  unsigned budget[GCN_BANKS];
  vec(uint16_t) lane_registers; /* VGPRs whose lanes hold spilled SGPRs, then saved ones */
  vec(gcn_assembly *) assemblies;
  struct liveness *live; /* from scheduling, which keeps it true, until allocation */
  regset allocatable;
  regset written;  /* by the function itself */
  regset clobbers; /* what a call to it may change */
  bool has_clobbers;
} gcn_function;

static inline gcn_function *gcn_of(const ir_function *f) { return f->machine; }
static inline unsigned gcn_mask_dwords(const ir_function *f) { return f->wave_size / 32; }
static inline ir_graph gcn_graph_of(ir_bank bank) { return bank == IR_BANK_SCALAR ? IR_LINEAR : IR_LOGICAL; }
static inline ir_bank gcn_bank_of_register(unsigned reg) {
  return reg < REG_VGPR0 ? IR_BANK_SCALAR : reg < REG_AGPR0 ? IR_BANK_VECTOR : IR_BANK_ACCUMULATOR;
}

#define gcn_each_bank(bank, f)                                                                               \
  for (ir_bank bank = IR_BANK_SCALAR, bank##_last = IR_BANK_VECTOR + gcn_of(f)->has_accumulators;            \
       bank <= bank##_last; bank++)

static inline bool gcn_is_machine(const ir_inst *inst) { return inst->op >= IR_FIRST_MACHINE_OP; }
static inline isa_op gcn_op(const ir_inst *inst) { return (isa_op)(inst->op - IR_FIRST_MACHINE_OP); }
static inline bool gcn_is(const ir_inst *inst, isa_op op) {
  return inst && inst->op == IR_FIRST_MACHINE_OP + op;
}
static inline void gcn_set_op(ir_inst *inst, isa_op op) { inst->op = (uint16_t)(IR_FIRST_MACHINE_OP + op); }
static inline const isa_info *gcn_info(const ir_inst *inst) { return isa_info_of(gcn_op(inst)); }
static inline uint32_t gcn_traits(const ir_inst *inst) {
  return gcn_is_machine(inst) ? gcn_info(inst)->traits : 0;
}

static inline bool gcn_is_valu_format(unsigned format) {
  return format == ISA_VALU || format == ISA_VOPC || format == ISA_VOP3P;
}

static inline bool gcn_is_valu(const ir_inst *inst) {
  return gcn_is_machine(inst) && gcn_is_valu_format(gcn_info(inst)->format);
}

static inline bool gcn_is_salu(const ir_inst *inst) {
  return gcn_is_machine(inst) && gcn_info(inst)->format == ISA_SALU;
}

/* `imm` holds the isa_flag bits, then the cache bits, then the output modifier. `offset` is a memory
 * offset, an immediate, or two bytes: an image's mask and dimension, or a DS instruction's two offsets. */
enum { GCN_FLAG_MASK = (1 << 24) - 1, GCN_CACHE_SHIFT = 24, GCN_CACHE_MASK = 31, GCN_OMOD_SHIFT = 29 };
/* Flags beyond isa_flag, for the DPP forms. `offset` is then the control, with the row and the bank mask in
 * its top byte. That byte also holds a typed buffer's format, and an MFMA has cbsz, abid and blgp in the
 * low three. A source past the opcode's own is the tied old value of the result. */
enum { GCN_FORM_DPP = 1 << 22, GCN_FORM_DPP8 = 1 << 23, GCN_TOP_BYTE_SHIFT = 24 };
/* An image instruction's separate addresses are its sources from here on. */
enum { GCN_IMAGE_ADDRESSES = ISA_DATA + 1 };

#define GCN_ABSENT ((ir_operand){.reg = REG_NONE})

static inline ir_operand gcn_value(ir_value v) { return (ir_operand){.value = v, .reg = REG_NONE}; }
static inline ir_operand gcn_const(ir_function *f, uint32_t bits) { return gcn_value(ir_const(f, 32, bits)); }

static inline ir_operand gcn_register(unsigned reg, unsigned dwords) {
  return (ir_operand){.reg = (uint16_t)reg, .flags = IR_FIXED, .dwords = dwords & 63};
}

static inline ir_operand gcn_exec(const ir_function *f) { return gcn_register(REG_EXEC, gcn_mask_dwords(f)); }

/* The 32- or the 64-bit one of two opcodes, by the size of a lane mask. */
#define GCN_MASK_OP(f, name) (f->wave_size == 32 ? ISA_##name##_B32 : ISA_##name##_B64)

/* For an ir_dialect. */
const char *gcn_op_name(const void *context, unsigned op);

static inline ir_operand gcn_new_result(ir_function *f, ir_bank bank, unsigned dwords) {
  ir_value v = ir_value_new(f, 32 * dwords);
  ir_info(f, v)->bank = bank;
  return gcn_value(v);
}

/* Inserts the instruction as it is. */
ir_inst *gcn_emit(ir_builder *b, isa_op op, unsigned def_count, const ir_operand *defs, unsigned src_count,
                  const ir_operand *srcs);
#define GCN_LIST(...)                                                                                        \
  (unsigned)(sizeof((ir_operand[]){__VA_ARGS__}) / sizeof(ir_operand)), ((ir_operand[]){__VA_ARGS__})
/* With one result. */
#define GCN_EMIT(b, op, def, ...) gcn_emit(b, op, GCN_LIST(def), GCN_LIST(__VA_ARGS__))

/* Whether the instruction reads scc from the one before. */
static inline bool gcn_ends_bundle(const ir_inst *inst) {
  return inst->src_count && ir_srcs(inst)[inst->src_count - 1].reg == REG_SCC;
}

/* In front of the block's terminator and of the comparison that it reads. */
ir_builder gcn_before_terminator(ir_function *f, ir_block *block);

/* How many operands, from this one to `end`, make one tuple. */
static inline unsigned gcn_tuple_size(const ir_operand *first, const ir_operand *end) {
  unsigned size = 1;
  while (first + size < end && (first[size].flags & IR_JOINED)) size++;
  return size;
}

/* The result whose register a tied source shares: the nth tied dword goes with the nth result. */
static inline ir_operand *gcn_tied_result(const ir_inst *inst, const ir_operand *src) {
  ir_operand *def = ir_defs(inst);
  for (const ir_operand *earlier = ir_srcs(inst); earlier != src; earlier++)
    def += (earlier->flags & IR_TIED) != 0;
  return def;
}

/* Whether it computes its one result from constants alone, and may be repeated anywhere. */
bool gcn_is_rematerialisable(const ir_function *f, const ir_inst *inst);
/* Where a call's target address is. The return address takes its place, or in a tail call is taken. */
static inline unsigned gcn_call_target(const ir_call *call, bool is_tail) {
  return is_tail || call->layout->return_address == REG_NONE ? REG_VCC : call->layout->return_address;
}

/* The registers that a call may change. */
regset gcn_call_clobbers(const ir_function *f, const ir_inst *call);

/* A source that breaks the chip's rules on banks, literals or the constant bus, and the bank that it
 * should move to. That is IR_BANK_NONE if all is well. */
typedef struct gcn_misfit {
  unsigned source;
  ir_bank bank;
} gcn_misfit;

gcn_misfit gcn_find_misfit(const ir_function *f, isa_op op, unsigned count, const ir_operand *srcs,
                           bool has_output_modifier);
bool gcn_has_literal(const ir_function *f, const ir_inst *inst);
/* How a constant is read there; never ISA_MASK. */
isa_type gcn_operand_type(const ir_function *f, const isa_operand_info *operand);

/* log2 of how many times the stack and frame pointers count each byte of a lane. */
static inline unsigned gcn_stack_scale(const ir_function *f) {
  return chip_has(gcn_of(f)->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH) ? 0 : floor_log2(f->wave_size);
}

#endif
