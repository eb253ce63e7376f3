/* Turns a listing in the syntax of llvm-mc into a relocatable object. */
#ifndef WK_ASSEMBLER_ASSEMBLER_H
#define WK_ASSEMBLER_ASSEMBLER_H

#include "object/object.h"

/* `target` may be null if the text names its chip. A fault fails the job, with the line in the message. */
object *assemble(job *j, const chip *target, const char *text, size_t length);

#endif
