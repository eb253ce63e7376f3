/* Writes a block's code as control-flow instructions, each with the words of its clause, and keeps every ALU
 * group within what the hardware can read. */
#ifndef WK_R600_SCHEDULE_CLAUSES_H
#define WK_R600_SCHEDULE_CLAUSES_H

#include "r600/machine.h"

enum { R600_READ_CYCLES = 3, R600_CONSTANT_PORTS = 2, R600_MAX_FETCHES = 16 };

typedef struct r600_clause {
  r600_cf cf;
  bool is_sealed; /* by a kill or a barrier */
  u32_vec words;
  vec(object_relocation) relocations; /* from the start of the clause */
} r600_clause;

/* The memories with writes that have not been acknowledged. */
enum { R600_UNACKED_GLOBAL = 1, R600_UNACKED_SCRATCH = 2 };

typedef struct r600_code {
  vec(r600_clause) clauses;
  unsigned unacked; /* at its end */
} r600_code;

/* All that the instructions of a group compete for. Zero is free, so numbers are held plus one. */
typedef struct r600_ports {
  uint8_t slots;
  uint8_t literal_count;
  uint8_t gprs[R600_READ_CYCLES][R600_CHANNELS];
  uint32_t constants[R600_CONSTANT_PORTS];
  ir_value literals[R600_MAX_LITERALS];
  r600_kcache windows[2];
} r600_ports;

typedef struct r600_writer {
  const chip *chip;
  ir_function *f;
  unsigned alu_clause;      /* its greatest length */
  r600_code *blocks, *code; /* by index, and the current one */
  bool is_open;             /* the last clause can grow */
  uint32_t group;           /* counts groups, and skips one between clauses */
  bool is_second_half;      /* the group finishes an instruction, or begins one that the next finishes */
  r600_ports ports;
  r600_alu alus[R600_MAX_SLOTS];
} r600_writer;

/* A source, before it has ports: an operand that is no register, or else the hardware's own name. */
typedef struct r600_input {
  ir_value constant;
  r600_source source;
} r600_input;

static inline r600_input r600_register_input(unsigned reg) {
  return (r600_input){.source = {.select = (uint16_t)(reg / R600_CHANNELS), .channel = reg % R600_CHANNELS}};
}

/* group.c */
/* With `continues`, the group stays in the clause of the one before, which has room for it. */
void r600_begin_group(r600_writer *w, bool continues);
static inline unsigned r600_free_slots(const r600_writer *w) {
  return ~w->ports.slots & (R600_VECTOR_SLOTS | (chip_has(w->chip, FEATURE_VLIW4) ? 0 : R600_TRANS_SLOT));
}
/* Gives `alu` its sources and its bank swizzle. If they do not fit, the caller must put the ports back. */
bool r600_add_to_group(r600_writer *w, unsigned slot, r600_alu alu, const r600_input *inputs);
void r600_end_group(r600_writer *w);
void r600_end_clause(r600_writer *w);
/* Goes on at the end of a block that is finished. */
void r600_reopen(r600_writer *w, const ir_block *block);
void r600_add_fetch(r600_writer *w, const r600_fetch *fetch);
void r600_add_control(r600_writer *w, r600_cf cf);

/* flow.c: joins the blocks with the instructions that nest them. */
void r600_write_program(r600_writer *w, r600_program *program);

#endif
