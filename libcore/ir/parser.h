/* What the two halves of the text parser share. */
#ifndef WK_IR_PARSER_H
#define WK_IR_PARSER_H

#include "ir/scan.h"
#include "ir/spelling.h"
#include "ir/text.h"

/* Names in order, for bisection. */
typedef struct parser_name {
  const char *text;
  size_t length;
  uint32_t number;
} parser_name;

typedef vec(parser_name) parser_index;

typedef struct parser {
  ir_scanner s;
  job *job;
  ir_module *module;
  const ir_dialect *dialect;
  parser_index symbols, opcodes;
  /* The function being read. Its results keep the numbers that the text gives them. */
  ir_function *f;
  uint32_t result_limit;
  vec(ir_operand) operands; /* of the instruction being read */
} parser;

/* Null if the index does not have it. */
const parser_name *parser_find(const parser_index *index, const char *text, size_t length);
/* "@name", as a symbol's number. */
uint32_t parser_read_symbol(parser *p);
/* One of the names, or '#' and a number up to `max`. -1 if neither is next. */
int64_t parser_read_optional_name(parser *p, const ir_names *names, uint32_t max);
uint32_t parser_read_name(parser *p, const ir_names *names, uint32_t max, const char *what);
/* As many names of bits as follow. */
uint32_t parser_read_set(parser *p, const ir_names *names, unsigned bits);
/* The number after `word`, or 0 if that is not next. */
uint32_t parser_read_field(parser *p, const char *word, uint32_t max);
void parser_read_instruction(parser *p, ir_block *block);

#endif
