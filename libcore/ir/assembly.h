/* Inline assembly is an IR_INTRINSIC whose name holds all of it: the prefix, a line of constraints, and the
 * text. Each constraint is its operand's size in dwords, a space, LLVM's constraint and a comma. Operands
 * are passed a dword at a time, in the order of the constraints; one of size 0 is a single bit. */
#ifndef WK_IR_ASSEMBLY_H
#define WK_IR_ASSEMBLY_H

#include "ir/ir.h"

#define IR_ASSEMBLY_PREFIX "asm "
/* The key of the module flag that holds the assembly outside any function. */
#define IR_MODULE_ASSEMBLY "module asm"

static inline bool ir_is_assembly(const ir_inst *inst) {
  return inst->op == IR_INTRINSIC && !strncmp(inst->name, IR_ASSEMBLY_PREFIX, strlen(IR_ASSEMBLY_PREFIX));
}

/* Whether LLVM's constraint asks for scalar registers. */
static inline bool ir_assembly_names_scalars(const char *constraint) {
  constraint += strspn(constraint, "=&~");
  if (*constraint != '{') return *constraint == 's' || *constraint == 'r';
  return constraint[1] != 'a' && (constraint[1] != 'v' || constraint[2] == 'c');
}

#endif
