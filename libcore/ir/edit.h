/* Editing for passes that the host writes. Unlike the rest of the IR's functions, these trust nothing: an
 * edit that cannot be right fails the job and changes nothing, and ir_edit_verify finds the rest.
 *
 * Instructions are known by ids from 1, which are never reused. */
#ifndef WK_IR_EDIT_H
#define WK_IR_EDIT_H

#include "ir/build.h"
#include "ir/text.h"

/* What a back end lets a host do with its machine code. */
typedef struct ir_machine_rules {
  /* Inserts an instruction with the opcode of `head`, and whatever makes its sources legal. */
  ir_inst *(*build)(ir_builder *b, const ir_inst *head, unsigned count, const ir_value *srcs);
  /* What is wrong with the instruction's sources or with its place, or null. */
  const char *(*fault)(const ir_function *f, const ir_inst *inst);
} ir_machine_rules;

/* Lives in the job's scratch arena. */
typedef struct ir_editor {
  ir_function *f;
  const ir_dialect *dialect;
  const ir_machine_rules *rules; /* null if machine code cannot be edited */
  bool read_only;
  bool is_unverified;
  vec(ir_inst *) insts; /* by id - 1; null once removed */
  ir_operation_reader *reader;
} ir_editor;

/* Takes an editor with its first four fields set. */
void ir_edit_begin(ir_editor *e);
void ir_edit_verify(ir_editor *e);
/* Verifies, then drops the code that nothing needs. */
void ir_edit_end(ir_editor *e);

/* 0 for null. */
uint32_t ir_edit_id(ir_editor *e, ir_inst *inst);
ir_inst *ir_edit_inst(const ir_editor *e, uint32_t id);
/* Follows replacements. */
ir_value ir_edit_value(const ir_editor *e, uint32_t number);

ir_value ir_edit_constant(ir_editor *e, unsigned bits, uint64_t constant);
/* `operation` is an instruction's text less its operands. `bits` is the width of the result, or 0 for the
 * usual one. Returns the first result, which may be an older value or a constant, or 0 if there is none. */
ir_value ir_edit_build(ir_editor *e, ir_inst *before, const char *operation, unsigned bits, size_t count,
                       const uint32_t *srcs);
void ir_edit_replace(ir_editor *e, ir_value old, ir_value replacement);
void ir_edit_set_source(ir_editor *e, ir_inst *inst, size_t index, ir_value v);
void ir_edit_remove(ir_editor *e, ir_inst *inst);

#endif
