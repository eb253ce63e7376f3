/* The builder for generic code. It folds as it goes, so what it returns may be a constant or a value
 * that was already there. */
#ifndef WK_IR_BUILD_H
#define WK_IR_BUILD_H

#include "ir/ir.h"

typedef struct ir_builder {
  ir_function *f;
  ir_block *block;
  ir_inst *before; /* null: at the end of the block */
  uint16_t flags;  /* given to every instruction built */
  uint32_t location;
} ir_builder;

static inline ir_builder ir_at_end(ir_function *f, ir_block *block) {
  return (ir_builder){.f = f, .block = block};
}

static inline ir_builder ir_before(ir_function *f, ir_inst *inst) {
  return (ir_builder){.f = f, .block = inst->block, .before = inst, .location = inst->location};
}

/* Behind `inst`, and behind the block's phis. */
static inline ir_builder ir_after(ir_function *f, ir_inst *inst) {
  ir_inst *next = inst->op == IR_PHI ? ir_first_after_phis(inst->block) : inst->next;
  return (ir_builder){.f = f, .block = inst->block, .before = next, .location = inst->location};
}

/* A pure operation with one result, before it is an instruction. */
typedef struct ir_expression {
  ir_op op;
  unsigned bits;
  uint32_t imm;
  unsigned src_count;
  const ir_value *srcs; /* resolved */
} ir_expression;

/* A simpler value for `e` under the builder's flags, built at the builder if need be, or 0. */
ir_value ir_fold(ir_builder *b, const ir_expression *e);
/* As much for the piece of `v` that has `bits` bits from bit `offset` on. */
ir_value ir_fold_piece(ir_builder *b, ir_value v, unsigned offset, unsigned bits);

/* Inserts an instruction as it is, with its results left for ir_new_def. */
ir_inst *ir_emit(ir_builder *b, unsigned op, size_t def_count, size_t src_count, const ir_value *srcs);
/* Folds, or else emits. */
ir_value ir_build(ir_builder *b, ir_op op, unsigned bits, uint32_t imm, unsigned src_count,
                  const ir_value *srcs);

/* The result is as wide as `x`. */
ir_value ir_op1(ir_builder *b, ir_op op, ir_value x);
ir_value ir_op2(ir_builder *b, ir_op op, ir_value x, ir_value y);
ir_value ir_op3(ir_builder *b, ir_op op, ir_value x, ir_value y, ir_value z);
/* With a constant second source: of 32 bits for a shift, else as wide as `x`. */
ir_value ir_op2_imm(ir_builder *b, ir_op op, ir_value x, uint64_t y);
ir_value ir_convert(ir_builder *b, ir_op op, unsigned bits, ir_value x);
/* Truncates, or extends with `extension` (IR_ZEXT or IR_SEXT), or leaves as it is. */
ir_value ir_resize(ir_builder *b, ir_op extension, unsigned bits, ir_value x);
/* `constant` sign-extended to any width. */
ir_value ir_signed_const(ir_builder *b, unsigned bits, int64_t constant);
ir_value ir_not(ir_builder *b, ir_value x);
ir_value ir_icmp(ir_builder *b, ir_int_predicate predicate, ir_value x, ir_value y);
ir_value ir_fcmp(ir_builder *b, unsigned relations, ir_value x, ir_value y);
ir_value ir_select(ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false);
ir_value ir_collect(ir_builder *b, unsigned count, const ir_value *pieces);
/* Into `count` pieces of one width. */
void ir_split(ir_builder *b, ir_value whole, unsigned count, ir_value *pieces);

ir_value ir_load(ir_builder *b, ir_memory memory, ir_value address, int32_t offset, unsigned bits);
void ir_store(ir_builder *b, ir_memory memory, ir_value address, int32_t offset, ir_value v);

/* A phi at the start of `block`, with `src_count` empty sources for ir_set_src. */
ir_inst *ir_phi(ir_function *f, ir_block *block, unsigned bits, unsigned src_count);
/* These end the builder's block and add the edges. The two targets of a branch differ. */
void ir_jump(ir_builder *b, ir_block *target);
void ir_branch(ir_builder *b, ir_value condition, ir_block *if_true, ir_block *if_false);

#endif
