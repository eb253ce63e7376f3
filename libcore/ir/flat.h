/* A module of generic code as a run of bytes: how it leaves the LLVM helper, how a module handle keeps
 * it, and where each compile gets its private copy. It is not a file format: only the build that wrote
 * the bytes reads them. */
#ifndef WK_IR_FLAT_H
#define WK_IR_FLAT_H

#include "ir/ir.h"
#include "support/buffer.h"

/* Fills `out`, which is empty. The functions are swept, and their ABI is not lowered. */
void ir_flat_write(buffer *out, const ir_module *module);
/* The same in steps, for a caller that keeps one body at a time: the start, each defined function's body in
 * any order, and the rest, for which no body is needed. */
void ir_flat_start(buffer *out);
void ir_flat_add_body(buffer *out, const ir_function *f, uint32_t symbol);
void ir_flat_finish(buffer *out, const ir_module *module);

/* A module in the job's arena that does not point into `bytes`, with every function analysed and
 * swept. Every count, index and operand number is checked; bytes that do not fit fail the job. */
ir_module *ir_flat_read(job *j, const void *bytes, size_t size);

#endif
