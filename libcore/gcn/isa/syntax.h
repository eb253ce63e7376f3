/* The shape of a statement in LLVM's assembly language, which the printer writes and the parser reads. */
#ifndef WK_GCN_ISA_SYNTAX_H
#define WK_GCN_ISA_SYNTAX_H

#include "gcn/isa/tables.h"

/* What can stand between commas. */
typedef enum syntax_slot {
  SLOT_DEF0,
  SLOT_DEF1,
  SLOT_SRC0,
  SLOT_LAST_SRC = SLOT_SRC0 + ISA_MAX_SRCS - 1,
  SLOT_IMMEDIATE,
  SLOT_SCALAR_OFFSET, /* of SMEM: its register, or else its number */
  SLOT_OFFSET,
  SLOT_IMAGE_ADDRESS,
  SLOT_ATTRIBUTE,
} syntax_slot;

typedef struct syntax_slots {
  unsigned count;
  uint8_t at[8];
} syntax_slots;

/* For one half of a pair, the slots count from that half's own operands. `returns` only matters to atomics.
 */
syntax_slots syntax_slots_of(const chip *c, isa_op op, bool returns);

/* Those that are set, in the order of printing. */
extern const syntax_name syntax_flags[];
/* Registers of one dword, and then of two. */
extern const syntax_name syntax_registers[], syntax_register_pairs[];
extern const char *const syntax_selects[ISA_WORD1 + 1];
extern const char *const syntax_dims[8];
extern const char *const syntax_scopes[4];

const char *syntax_name_of(const syntax_name *names, uint32_t value);
const syntax_name *syntax_cache_bits(const chip *c, const isa_info *info);
/* Null if the hint has no name. `cache` includes an atomic's return bit. */
const char *syntax_hint(const isa_info *info, unsigned cache);

/* A run of DPP controls that is written as name:N, for N from `low` to `high`; or as the name, if both are 0.
 */
typedef struct syntax_dpp {
  const char *name;
  uint16_t first;
  uint8_t low, high;
  bool old, modern; /* exists with, and without, FEATURE_DPP_WAVE_SHIFTS */
} syntax_dpp;

/* Each in turn that the chip has, starting from null. The quad permutations are not among them. */
const syntax_dpp *syntax_next_dpp(const chip *c, const syntax_dpp *previous);
const syntax_dpp *syntax_dpp_of(const chip *c, unsigned control);

/* The number of entries in op_sel:[...] and its like; for op_sel outside packed math, the last is the result.
 */
unsigned syntax_selector_count(const isa_info *info);

void syntax_print_immediate(buffer *out, const chip *c, const isa_inst *inst);

#endif
