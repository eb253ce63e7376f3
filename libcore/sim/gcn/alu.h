/* An ALU instruction as a plan: where each source comes from, an operation, and where the result goes.
 * Packed and dual instructions are two plans, which both read before either writes. */
#ifndef WK_SIM_GCN_ALU_H
#define WK_SIM_GCN_ALU_H

#include "sim/gcn/operations.h"
#include "sim/gcn/pattern.h"

typedef struct machine machine;
typedef struct wave wave;
typedef struct step step;

typedef enum alu_place {
  PLACE_NONE,
  PLACE_VECTOR,
  PLACE_SCALAR,
  PLACE_CONSTANT,
  PLACE_MASK, /* a bit per lane, in scalar registers */
  PLACE_LANE_NUMBER,
} alu_place;

/* What a narrow result does to the other bits of its register. */
typedef enum alu_padding { PAD_ZEROS, PAD_SIGN, PAD_KEEP } alu_padding;

typedef struct alu_operand {
  uint8_t place; /* alu_place */
  value_type type;
  /* The bits of the register that hold it. If they are fewer than the type's, they are extended. */
  uint8_t shift, width;
  uint8_t padding; /* alu_padding */
  bool negate, absolute;
  bool plain; /* all of its registers, with no modifier */
  uint16_t reg;
  uint64_t constant;
} alu_operand;

typedef struct alu_plan {
  void (*compute)(alu *x);
  uint16_t traits; /* operation_trait */
  uint16_t variant;
  uint8_t source_count;
  uint8_t omod;
  bool clamp;
  bool scalar; /* computed once, whatever exec is */
  bool dpp;
  bool on_floats;
  bool writes_scc, writes_exec;
  alu_operand sources[ALU_INPUTS], result;
  uint16_t flag_register; /* REG_NONE if the flag goes to scc or nowhere */
} alu_plan;

typedef struct operation_binding {
  const operation *operation; /* null until the opcode is met */
  pattern_match match;
} operation_binding;

/* One plan's values between reading and writing. */
typedef struct alu_result {
  alu alu;
  uint64_t poisoned, flag_poison; /* lanes */
  uint64_t poison[MAX_LANES];     /* of the result, in the poisoned lanes */
} alu_result;

typedef struct alu_workspace {
  alu_result results[2];
  alu trial;
  uint64_t source_poison[ALU_INPUTS][MAX_LANES];
} alu_workspace;

static inline sim_float_format float_format_of(value_type type) {
  return type.kind == VALUE_BFLOAT ? SIM_BFLOAT : sim_format_of(type.bits);
}

/* alu.c */
void alu_execute(machine *m, wave *w, const step *s);
/* For steps whose registers m0 displaces. The variant has a bit for each source that it does, then these. */
enum { INDEX_RESULT = 1 << 3, INDEX_SEPARATELY = 1 << 4 };
void alu_execute_indexed(machine *m, wave *w, const step *s);

/* poison.c: works out which bits of a result depend on undefined bits. `dirty` has each source's lanes
 * with some, which are in the workspace. */
void alu_trace_poison(alu_workspace *space, const alu_plan *plan, const uint64_t dirty[ALU_INPUTS],
                      alu_result *result);

/* results.c */
void alu_write(machine *m, wave *w, const alu_plan *plan, alu_result *result);
/* Whether the plan flushes denormals of this type, among its sources or in its result. */
bool alu_flushes(const machine *m, const wave *w, const alu_plan *plan, value_type type, bool result);

#endif
