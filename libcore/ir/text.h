/* The IR as text, described in docs/ir.md. Printing what was parsed gives the same text. */
#ifndef WK_IR_TEXT_H
#define WK_IR_TEXT_H

#include "ir/ir.h"
#include "support/buffer.h"

/* How a back end spells its opcodes, those from IR_FIRST_MACHINE_OP on. A null dialect, or a null name,
 * gives "op" and the number. */
typedef struct ir_dialect {
  const char *(*op_name)(const void *context, unsigned op);
  const void *context;
  unsigned op_end; /* one past the last opcode; the parser looks names up below it */
} ir_dialect;

void ir_print_module(buffer *out, const ir_module *module, const ir_dialect *dialect);
void ir_print_function(buffer *out, const ir_function *f, const ir_dialect *dialect);
/* One instruction with no line end. Values have their own numbers, as in a verifier's message. */
void ir_print_inst(buffer *out, const ir_function *f, const ir_inst *inst, const ir_dialect *dialect);

/* Reads instructions without operands, such as "icmp ult", for one function. It lives in scratch memory. */
typedef struct parser ir_operation_reader;
ir_operation_reader *ir_operation_reader_new(ir_function *f, const ir_dialect *dialect);
/* An instruction that is in no block of the function. */
const ir_inst *ir_read_operation(ir_operation_reader *p, const char *text);

/* Whether `text` starts as a printed module does. */
bool ir_is_text(const char *text, size_t size);
/* Fails the job with "name:line: cause". Functions come out verified, and generic ones analysed. */
ir_module *ir_parse(job *j, const char *name, const char *text, size_t size, const ir_dialect *dialect);

#endif
