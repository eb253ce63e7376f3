/* The parts of the statement parser. */
#ifndef WK_GCN_ISA_PARSER_H
#define WK_GCN_ISA_PARSER_H

#include "gcn/isa/syntax.h"
#include "target/scanner.h"

static inline const syntax_name *word_find(scan_word word, const syntax_name *names) {
  while (names->name && !word_is(word, names->name)) names++;
  return names->name ? names : NULL;
}

isa_operand scan_register(scanner *s);
void scan_operand(scanner *s, const chip *c, const isa_operand_info *info, isa_operand *operand,
                  scan_word *symbol);
int32_t scan_immediate(scanner *s, const chip *c, isa_immediate kind);
int32_t scan_swizzle(scanner *s);
/* What follows the operands. Returns the form that they call for, or ISA_PLAIN. */
isa_form scan_modifiers(scanner *s, const chip *c, isa_inst *inst);

#endif
