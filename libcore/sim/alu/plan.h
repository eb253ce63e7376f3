/* An ALU instruction as a plan: where each source comes from, an operation, and where the result goes. */
#ifndef WK_SIM_ALU_PLAN_H
#define WK_SIM_ALU_PLAN_H

#include "sim/alu/operations.h"
#include "sim/alu/pattern.h"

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
  void (*compute)(alu_values *x);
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
  alu_values alu;
  uint64_t poisoned, flag_poison; /* lanes */
  uint64_t poison[MAX_LANES];     /* of the result, in the poisoned lanes */
} alu_result;

typedef struct alu_workspace {
  alu_result results[2];
  alu_values trial;
  uint64_t source_poison[ALU_INPUTS][MAX_LANES];
} alu_workspace;

static inline sim_float_format float_format_of(value_type type) {
  return type.kind == VALUE_BFLOAT ? SIM_BFLOAT : sim_format_of(type.bits);
}

/* By the name of a GCN opcode. False if there is no such operation. */
bool operation_find(const char *name, operation_binding *binding);
/* Of a letter in the operation's signature. */
value_type operation_type(const operation_binding *binding, char letter);
uint16_t operation_variant(const operation_binding *binding);

/* Works out which bits of a result depend on undefined bits. `dirty` has each source's lanes
 * with some, which are in the workspace. */
void alu_trace_poison(alu_workspace *space, const alu_plan *plan, const uint64_t dirty[ALU_INPUTS],
                      alu_result *result);

#endif
