/* The assembler for one statement, in the syntax of LLVM 22. Labels and directives are the caller's. */
#ifndef WK_GCN_ISA_PARSE_H
#define WK_GCN_ISA_PARSE_H

#include "gcn/isa/isa.h"

typedef struct isa_statement {
  isa_inst inst; /* can be encoded, and has its form decided */
  /* The expression, if any, that names a symbol. It points into the text, and stands for the branch target
   * or for an ISA_LITERAL operand; either is zero in `inst`. */
  const char *symbol;
  size_t symbol_length;
  /* After a failure. */
  const char *problem;
  size_t column; /* from 0 */
} isa_statement;

/* The text need not be terminated, and may end in a comment. An opcode may go by its mnemonic on any
 * generation, where that is not this chip's mnemonic of another. */
bool isa_try_parse(const chip *c, unsigned wave_size, const char *text, size_t length,
                   isa_statement *statement);
/* The same, but a bad statement fails the job with a message that quotes it. */
void isa_parse(job *j, const chip *c, unsigned wave_size, const char *text, size_t length,
               isa_statement *statement);

/* Reads a whole string such as v7, s[4:7] or vcc_lo. The result is ISA_ABSENT if it names no register. */
isa_operand isa_parse_register(const char *text, size_t length);

#endif
