/* A module of generic code as a run of bytes: how it leaves the LLVM helper, how a module handle keeps
 * it, and where each compile gets its private copy. It is not a file format: only the build that wrote
 * the bytes reads them. */
#ifndef WK_IR_FLAT_H
#define WK_IR_FLAT_H

#include "ir/ir.h"
#include "support/buffer.h"

/* Appends to `out`. The functions are swept, and their ABI is not lowered. */
void ir_flat_write(buffer *out, const ir_module *module);
/* A module in the job's arena that does not point into `bytes`, with every function analysed and
 * swept. Every count, index and operand number is checked; bytes that do not fit fail the job. */
ir_module *ir_flat_read(job *j, const void *bytes, size_t size);

#endif
