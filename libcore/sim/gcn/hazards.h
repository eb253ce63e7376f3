/* Dependencies that the hardware leaves to the program: no-ops on GCN, dependency waits on RDNA. They are
 * checked along the path that a wave takes. */
#ifndef WK_SIM_GCN_HAZARDS_H
#define WK_SIM_GCN_HAZARDS_H

#include "sim/gcn/alu.h"
#include "support/regset.h"

/* The parts that a step can play in a hazard. */
enum hazard_role {
  ROLE_FLAT = 1 << 0,
  ROLE_DPP = 1 << 1,
  ROLE_LANE_SELECT = 1 << 2, /* srcs[1] names a lane */
  ROLE_READS_LANE = 1 << 3,
  ROLE_PERMLANE = 1 << 4,
  ROLE_WIDE_STORE = 1 << 5, /* its data is read late */
  ROLE_M0_MESSAGE = 1 << 6,
  ROLE_M0_INDEX = 1 << 7,
  ROLE_GETREG = 1 << 8,
  ROLE_SETREG = 1 << 9,
  ROLE_ZERO_FLAGS = 1 << 10,    /* it has vccz or execz as a source */
  ROLE_PARTIAL_WRITE = 1 << 11, /* it moves its result within the register */
  ROLE_LITERAL = 1 << 12,
  ROLE_SWAP = 1 << 13, /* it reads and writes both of its operands */
  ROLE_WAITS_FOR_EXPORTS = 1 << 14,
  ROLE_MATRIX = 1 << 15,
  ROLE_SINGLE_MATRIX = 1 << 16, /* an MFMA of singles, on a chip that treats those apart */
  ROLE_DOUBLE_MATRIX = 1 << 17,
};

/* Something that a wave did, and when: each clock counts what it had issued by then, itself included. */
typedef struct hazard_event {
  const step *by; /* null if it has not happened */
  uint32_t states, vector_ops;
} hazard_event;

/* llc keeps a run of loads replayable only over this many, and its code must pass. */
enum { CLAUSE_WINDOW = 5 };

/* In vector steps: how far a transcendental, a change of exec and a wide store reach. */
enum { TRANSCENDENTAL_REACH = 6, EXEC_REACH = 9, STORE_DATA_REACH = 2 };

enum { RECENT_PRODUCTS = 16 }; /* no product has more passes */

enum { HARDWARE_REGISTERS = 64, SCALAR_FILE = 128 };

/* A bit for each register below SCALAR_FILE. */
typedef struct scalar_set {
  uint64_t low, high;
} scalar_set;

typedef struct wave_hazards {
  hazard_event now;
  hazard_event m0_write, exec_write; /* by the scalar unit */
  hazard_event wide_store, setreg[HARDWARE_REGISTERS];
  uint32_t alert;              /* for this many vector steps, even ordinary ones may meet a hazard */
  uint32_t drained;            /* now.vector_ops when every vector result had last been written */
  uint32_t transcendentals[2]; /* likewise, when the last one and the one before it were issued */
  const step *last_vector_op;

  scalar_set read_as_mask, cached, scalar_written, vector_written;
  scalar_set read_by_vector_memory, read_by_scalar_memory;
  bool exec_read_by_scalar;
  uint8_t memory_before_branch, memory_since_branch; /* step_unit, or 0 */

  /* The run of memory instructions of one unit that a page fault would replay: its latest steps. */
  const step *clause[CLAUSE_WINDOW];
  uint8_t clause_length, clause_end;

  hazard_event products[RECENT_PRODUCTS];
  uint32_t product_count;

  hazard_event vector_write[REG_COUNT]; /* by the vector ALU */
} wave_hazards;

void hazards_classify(const machine *m, step *s);
/* Sets the flags that the wave loop looks at, once the step's registers are listed. */
void hazards_summarise(const machine *m, step *s);
void hazards_record(const machine *m, wave *w, const step *s);
/* Faults if the step comes too early. */
void hazards_check(const machine *m, wave *w, step *s);
/* The part of that for chips without wait states. */
void hazards_check_dependencies(const machine *m, wave *w, const step *s);
/* matrix_hazards.c: the parts for chips with AGPRs, and for a WMMA. */
void hazards_check_matrices(const machine *m, const wave *w, const step *s);
void hazards_check_wmma(const machine *m, const wave *w, const step *s);
/* Faults unless so many wait states have passed since the event. */
void hazards_require(const machine *m, const wave *w, const hazard_event *first, unsigned states);

#endif
