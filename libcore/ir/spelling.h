/* The words of the IR's text, for the printer and the parser. */
#ifndef WK_IR_SPELLING_H
#define WK_IR_SPELLING_H

#include "ir/ir.h"

/* The names of an enumeration's values, or of a set's bits from the lowest up. */
typedef struct ir_names {
  const char *const *at;
  unsigned count;
} ir_names;

typedef struct ir_spelling {
  ir_names linkages, visibilities, properties, banks, operand_flags, inst_flags;
  ir_names spaces, orderings, scopes, memory_flags, image_dims, image_variants;
  ir_names int_predicates, float_relations, atomics, inputs;
} ir_spelling;

extern const ir_spelling ir_words;

/* A run of registers that the text names by a prefix and a number. */
typedef struct ir_register_file {
  const char *prefix;
  unsigned first, count;
} ir_register_file;

/* The last one covers every register. */
extern const ir_register_file ir_register_files[4];

/* The names of the opcode's `imm`, which then follows the opcode as a word; null if it is a number. */
const ir_names *ir_imm_names(unsigned op);

static inline bool ir_is_image_op(unsigned op) { return op >= IR_IMAGE_SAMPLE && op <= IR_IMAGE_SIZE; }

#endif
