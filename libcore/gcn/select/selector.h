/* Instruction selection reads a generic function and writes machine code into its blocks.
 *
 * It goes forwards and selects every instruction, also one that a later pattern swallows; the sweep at
 * the end removes what nothing came to use. A result is scalar if it is uniform, the chip has a scalar
 * instruction for it and no source is in a vector register already. A 1-bit value is always a lane mask,
 * whose bits mean nothing in inactive lanes. */
#ifndef WK_GCN_SELECT_SELECTOR_H
#define WK_GCN_SELECT_SELECTOR_H

#include "gcn/machine.h"
#include "ir/cfg.h"
#include "ir/known_bits.h"

/* An address that the selector computed, because an offset did not fit its field. */
typedef struct rebased_address {
  ir_value base, result;
  int64_t added;
} rebased_address;

typedef vec(ir_operand) operand_vec;

typedef struct selector {
  compilation *c;
  const chip *chip;
  const ir_function *g; /* the generic function */
  ir_function *f;
  ir_builder b;
  const ir_inst *inst; /* the generic instruction being selected */
  bool scalar;         /* its result can be computed in scalar registers */
  ir_value *selected;  /* by generic value */
  u32_vec copies;      /* by machine value and bank: the latest copy of it in that bank */
  uint32_t *slot_offsets;
  ir_value return_address;
  ir_value next_mask; /* the exec that the coming jump hands on, or 0 */
  rebased_address rebased;
  ir_value constant_tuples[4]; /* the latest first */
} selector;

/* operands.c. A `generic` parameter is a value of s->g; operands and other values are machine code's. */

/* A constant narrower than its register is sign-extended, which makes more of them inline. */
ir_value select_constant(selector *s, ir_value generic);

static inline ir_operand operand_of(selector *s, ir_value generic) {
  return gcn_value(s->selected[generic] ? s->selected[generic] : select_constant(s, generic));
}

/* With the fneg and fabs in front of it as modifiers. */
ir_operand float_operand_of(selector *s, ir_value generic);

/* The definition of `generic`, if it is an `op` whose sources may be read from here. */
static inline const ir_inst *visible_def(const selector *s, ir_value generic, ir_op op) {
  const ir_inst *def = ir_def_if(s->g, generic, op);
  return def && ir_loop_contains(def->block->loop, s->b.block) ? def : NULL;
}

/* The same, if swallowing it makes it dead and lengthens no lifetime past the block. */
static inline const ir_inst *foldable_def(const selector *s, ir_value generic, ir_op op) {
  const ir_inst *def = ir_def_if(s->g, generic, op);
  return def && def->block == s->b.block && ir_info(s->g, generic)->uses == 1 ? def : NULL;
}

static inline void define(selector *s, ir_value generic, ir_operand result) {
  s->selected[generic] = result.value;
}

static inline ir_operand source(selector *s, unsigned i) { return operand_of(s, ir_src(s->inst, i)); }
static inline unsigned source_bits(const selector *s, unsigned i) {
  return ir_bits(s->g, ir_src(s->inst, i));
}
static inline unsigned result_bits(const selector *s) { return ir_bits(s->g, ir_def(s->inst, 0)); }
static inline ir_operand number(const selector *s, uint32_t bits) { return gcn_const(s->f, bits); }
static inline bool is_constant(const selector *s, ir_operand x) { return ir_is_const(s->f, x.value); }
static inline bool is_number(const selector *s, ir_operand x, uint64_t n) {
  return ir_is_const_equal(s->f, x.value, n);
}
static inline bool is_vector(const selector *s, ir_operand x) {
  return ir_info(s->f, x.value)->bank == IR_BANK_VECTOR;
}
static inline unsigned dwords_of(const selector *s, ir_operand x) {
  return x.value ? ir_bits(s->f, x.value) / 32 : x.dwords;
}
static inline bool has_op(const selector *s, isa_op op) { return isa_has(s->chip, op); }

/* In a register of that bank. Going from vector to scalar is right only for a uniform value. */
ir_operand in_bank(selector *s, ir_operand x, ir_bank bank);
/* The same, but constants and undef stay as they are, for the allocator to put in place. */
ir_operand for_bank(selector *s, ir_operand x, ir_bank bank);
/* Replaces the instruction by one that has `x` in m0. */
ir_inst *with_m0(selector *s, ir_inst *inst, ir_operand x);
void split_dwords(selector *s, ir_operand x, ir_operand *dwords);
/* A tuple in `bank`, or the dword itself if there is one. */
ir_operand collect_dwords(selector *s, unsigned count, const ir_operand *dwords, ir_bank bank);

typedef struct halves {
  ir_operand low, high;
} halves;

halves halves_of(selector *s, ir_operand x);
/* A constant if both are, and a vector if either is. */
ir_operand join_halves(selector *s, ir_operand low, ir_operand high);

/* alu.c */

/* An ALU instruction with new results, after moving any source that it cannot read where it is. `flags`
 * are isa_flag bits. scc is a further result if `wants_scc`, and may be the last source. */
ir_inst *emit_alu(selector *s, isa_op op, uint32_t flags, bool wants_scc, unsigned count, ir_operand *srcs);

static inline ir_operand result_of(const ir_inst *inst, unsigned i) { return gcn_value(ir_def(inst, i)); }
static inline ir_operand scc_of(const ir_inst *inst) { return ir_defs(inst)[inst->def_count - 1]; }

#define ALU(s, op, ...) result_of(emit_alu(s, op, 0, false, GCN_LIST(__VA_ARGS__)), 0)
#define ALU_WITH_SCC(s, op, ...) emit_alu(s, op, 0, true, GCN_LIST(__VA_ARGS__))

/* 32-bit arithmetic on the scalar unit unless a source is a vector, with constants folded. */
ir_operand add32(selector *s, ir_operand x, ir_operand y);
ir_operand logic32(selector *s, ir_op op, ir_operand x, ir_operand y);
ir_operand shift32(selector *s, ir_op op, ir_operand x, ir_operand count);
/* The low `bits` bits, with IR_ZEXT or IR_SEXT. */
ir_operand extend32(selector *s, ir_op op, ir_operand x, unsigned bits);

/* Generated from targets/gcn/rules.lua. Absent if no rule takes s->inst. */
ir_operand apply_rules(selector *s);

/* integers.c: what takes more than one instruction, or none. False leaves s->inst to the rules. */
bool select_integer(selector *s);
ir_operand add64(selector *s, ir_operand x, ir_operand y);

/* floats.c and packed.c: likewise. */
bool select_float(selector *s);
bool select_packed(selector *s);

/* booleans.c */

/* Comparisons, selects, and whatever else reads or gives one bit. False for other instructions. */
bool select_boolean(selector *s);
/* Sets scc to a uniform condition, or to its opposite if `*inverted` comes back true. The next
 * instruction emitted must be its reader. */
ir_operand condition_in_scc(selector *s, ir_value generic, bool *inverted);

/* addresses.c */

typedef enum access_kind {
  BY_SCALAR_LOAD,
  BY_GLOBAL,
  BY_FLAT,
  BY_SCRATCH,
  BY_BUFFER,            /* private memory, through the scratch descriptor */
  BY_LDS,               /* or the GDS */
  BY_ADDRESS_IN_BUFFER, /* global memory, on chips with no flat addresses */
  ACCESS_KIND_COUNT
} access_kind;

typedef struct address {
  ir_operand operands[ISA_OFFSET + 1];
  int32_t offset;
  uint32_t flags; /* isa_flag */
} address;

access_kind vector_access_kind(const selector *s, ir_space space);
/* The address of s->inst plus `offset`. */
address match_address(selector *s, access_kind kind, int32_t offset);
/* The value of an IR_SLOT, IR_INCOMING or IR_OUTGOING. */
ir_operand frame_address(selector *s, const ir_inst *inst);

/* memory.c, images.c, calls.c, wave.c: each selects s->inst. */
void select_load(selector *s);
/* The load that sign-extends what this one zero-extends. */
isa_op signed_load(isa_op op);
void select_store(selector *s);
void select_atomic(selector *s);
enum { GCN_COMPARE_SWAP = IR_ATOMIC_COUNT };
/* For an ir_atomic or GCN_COMPARE_SWAP; ISA_INVALID if the chip has none. */
isa_op gcn_atomic_opcode(const chip *c, ir_space space, unsigned operation, unsigned bits, bool returns);
void select_image(selector *s);
void plan_frame(selector *s);
void select_params(selector *s);
void select_call(selector *s);
void select_return(selector *s);
void select_stack_operation(selector *s);
void select_wave_operation(selector *s);
void select_assembly(selector *s);
void select_shader_operation(selector *s);

/* A copy of s->inst's opcode and facts, with empty operands. */
ir_inst *emit_pseudo(selector *s, ir_op op, unsigned def_count, unsigned src_count);
_Noreturn void refuse(const selector *s, const char *what);
/* For an instruction that the chip lacks: refuses it, or traps there if its function is meant for others. */
void select_missing(selector *s, const char *what);

#endif
