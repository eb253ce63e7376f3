/* Inline assembly in machine code: an IR_INTRINSIC whose `imm` is an index into gcn_function.assemblies. Its
 * results are the tied outputs, the other outputs, then the clobbers. Its sources are the tied inputs in
 * the order of their outputs, then the others. */
#ifndef WK_GCN_ASSEMBLY_H
#define WK_GCN_ASSEMBLY_H

#include "gcn/late/stream.h"
#include "gcn/machine.h"

struct gcn_assembly {
  const char *text;
  u32_vec operands; /* for each $N, its index among the instruction's results and sources */
  regset clobbers;
};

/* `*next_label` is the first label that the stream has not used. */
void gcn_write_assembly(gcn_stream *s, const ir_inst *inst, uint32_t *next_label);
/* Starts the scope that the module's assembly shares, unless that has been done. */
void gcn_read_module_assembly(compilation *c);
/* Of the code object; 0 outside HSA. */
unsigned gcn_hsa_version(const compilation *c);

#endif
