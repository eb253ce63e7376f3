/* What the files of the selector share. It reads a generic function and writes a fresh machine one, and a
 * sweep then drops whatever was folded into its users.
 *
 * A value of fewer than 32 bits has undefined high bits. A boolean is all ones or zero. */
#ifndef WK_R600_SELECT_SELECTOR_H
#define WK_R600_SELECT_SELECTOR_H

#include "ir/known_bits.h"
#include "r600/machine.h"

enum { R600_RECENT_COUNT = 256 };

typedef struct selector {
  const chip *chip;
  const ir_function *g; /* generic */
  ir_function *f;
  ir_builder b;
  const ir_inst *inst; /* the generic one being selected */
  /* By generic value. Modifiers are still to be applied; on a boolean, IR_NEG means its complement. */
  ir_operand *selected;
  const uint8_t *origins;
  const uint32_t *slot_offsets;
  ir_inst *recent[R600_RECENT_COUNT]; /* pure instructions, by hash */
} selector;

#define R600_LIST(...) COUNT_OF(((ir_operand[]){__VA_ARGS__})), ((ir_operand[]){__VA_ARGS__})
#define R600_ABSENT ((ir_operand){0})
/* No call should have two arguments that emit: C leaves their order open. */
#define R600_ALU(s, op, ...) r600_emit_alu(s, op, 0, R600_LIST(__VA_ARGS__))

_Noreturn void r600_refuse(const selector *s, const char *what);

static inline bool has_op(const selector *s, r600_op op) { return r600_has(s->chip, op); }
static inline unsigned result_bits(const selector *s) { return ir_bits(s->g, ir_def(s->inst, 0)); }
static inline ir_operand number(const selector *s, uint32_t constant) {
  return r600_operand(ir_const(s->f, 32, constant));
}
static inline ir_operand nothing(const selector *s) { return r600_operand(ir_undef(s->f, 32)); }
static inline bool is_number(const selector *s, ir_operand x) { return ir_is_const(s->f, x.value); }
static inline uint32_t number_in(const selector *s, ir_operand x) {
  return (uint32_t)ir_const_value(s->f, x.value);
}
static inline void define(selector *s, unsigned i, ir_operand x) { s->selected[ir_def(s->inst, i)] = x; }

/* operands.c */
/* With its modifiers, or as it is. */
ir_operand r600_modified_operand(selector *s, ir_value generic);
ir_operand r600_plain_operand(selector *s, ir_value generic);
static inline ir_operand source(selector *s, unsigned i) { return r600_plain_operand(s, ir_src(s->inst, i)); }
ir_operand r600_negated(const selector *s, ir_operand x);
ir_operand r600_in_register(selector *s, ir_operand x);
/* One of the pseudo-operations that only name an operand. */
ir_operand r600_named_operand(selector *s, unsigned op, uint32_t imm, int32_t offset);
/* Moves sources that one instruction cannot read together into registers. */
void r600_fit_sources(selector *s, unsigned count, ir_operand *srcs);
/* A pure operation; the result may be one that is already there. */
ir_operand r600_emit_alu(selector *s, r600_op op, uint32_t flags, unsigned count, ir_operand *srcs);
/* One that has an effect or depends on memory. */
ir_inst *r600_emit_effect(selector *s, r600_op op, unsigned def_count, unsigned count, ir_operand *srcs);
ir_operand r600_add(selector *s, ir_operand x, uint32_t constant);
/* `x` without a constant term, which is added to `constant`. */
ir_operand r600_peel_constant(const selector *s, ir_operand x, uint32_t *constant);
/* The low `bits` of `x`, extended. */
ir_operand r600_extend(selector *s, ir_operand x, unsigned bits, bool is_signed);

/* booleans.c */
ir_operand r600_select_comparison(selector *s);
ir_operand r600_select_logic(selector *s);
ir_operand r600_select_choice(selector *s);
/* Keeps the lanes in which the generic `condition` is `wanted`. */
void r600_emit_predicate(selector *s, ir_value condition, bool wanted);

/* origins.c */
uint8_t *r600_trace_origins(const ir_function *g);
/* The r600_buffer that the access is in. */
unsigned r600_buffer_of(const selector *s);

/* memory.c, frame.c, intrinsics.c */
void r600_select_access(selector *s);
void r600_select_barrier(selector *s);
void r600_lay_out_frame(selector *s);
void r600_select_private_access(selector *s);
/* Where in its dword the access starts, in bits modulo 32. */
ir_operand r600_bit_position(selector *s);
void r600_emit_rat(selector *s, r600_access access, const ir_operand *data, const ir_operand *index);
void r600_select_intrinsic(selector *s);

/* Generated from targets/r600/rules.lua. */
ir_operand r600_apply_rules(selector *s);

#endif
