/* Which accesses may touch the same bytes. */
#ifndef WK_OPT_ALIAS_H
#define WK_OPT_ALIAS_H

#include "ir/ir.h"

/* A load or a store that is neither volatile nor atomic. */
static inline bool opt_is_plain_access(const ir_inst *inst) {
  return (inst->op == IR_LOAD || inst->op == IR_STORE) && !(inst->memory.flags & IR_VOLATILE) &&
         inst->memory.ordering == IR_NOT_ATOMIC;
}

static inline bool opt_is_constant_space(ir_space space) {
  return space == IR_SPACE_CONSTANT || space == IR_SPACE_CONSTANT32;
}

/* A plain load that gives the same wherever it runs. */
static inline bool opt_is_invariant_load(const ir_inst *inst) {
  return inst->op == IR_LOAD && opt_is_plain_access(inst) &&
         ((inst->memory.flags & IR_INVARIANT) || opt_is_constant_space(inst->memory.space));
}

/* It writes memory, or lets the writes of others be seen. */
static inline bool opt_may_change_memory(const ir_inst *inst) {
  unsigned traits = ir_traits(inst);
  return (traits & IR_WRITES) || ((traits & IR_READS) && ir_has_effect(inst)) || inst->op == IR_STACK_RESTORE;
}

/* The values that a load gives or a store takes. */
static inline ir_operand *opt_accessed_values(const ir_inst *access) {
  return access->op == IR_LOAD ? ir_defs(access) : ir_srcs(access) + 1;
}

static inline unsigned opt_accessed_count(const ir_inst *access) {
  return access->op == IR_LOAD ? access->def_count : access->src_count - 1U;
}

uint32_t opt_accessed_bytes(const ir_function *f, const ir_inst *access);

/* Whether accesses with these facts may touch the same bytes. */
bool opt_objects_overlap(ir_memory a, ir_memory b);

/* The log2 of the alignment of the access's base plus `offset`. */
static inline uint8_t opt_alignment_at(const ir_inst *access, int64_t offset) {
  return (uint8_t)MIN(access->memory.align_log2, trailing_zeros((uint64_t)(offset - access->offset)));
}

/* Whether the plain `access` must keep its order with `other`, any instruction that reads or writes memory,
 * given that one of the two writes. */
bool opt_may_conflict(const ir_function *f, const ir_inst *access, const ir_inst *other);

#endif
