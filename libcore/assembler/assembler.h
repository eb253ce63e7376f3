/* Turns a listing in the syntax of llvm-mc into a relocatable object. */
#ifndef WK_ASSEMBLER_ASSEMBLER_H
#define WK_ASSEMBLER_ASSEMBLER_H

#include "object/object.h"

/* `target` may be null if the text names its chip. A fault fails the job, with the line in the message. */
object *assemble(job *j, const chip *target, const char *text, size_t length);

/* What the pieces of assembly in one module share: macros, and the symbols that stand for numbers. */
typedef struct asm_scope asm_scope;

asm_scope *asm_scope_new(job *j, const chip *target, target_os os, unsigned version);
/* The text must last as long as the job. If `code_may_move`, a label can only be a branch target. */
object *assemble_piece(asm_scope *scope, const char *text, bool code_may_move);

#endif
