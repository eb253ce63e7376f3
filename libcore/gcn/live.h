/* Liveness of dword values: scalars along linear edges, and vectors along logical ones. */
#ifndef WK_GCN_LIVE_H
#define WK_GCN_LIVE_H

#include "gcn/machine.h"

/* A set of values that can be listed and cleared in time proportional to its size. */
typedef struct value_set {
  ir_value *members;
  uint32_t *places; /* by value: its index among the members plus one, or 0 */
  uint32_t count;
} value_set;

value_set value_set_new(const ir_function *f);

static inline bool value_set_has(const value_set *set, ir_value v) { return set->places[v] != 0; }

/* True if it was not there. */
static inline bool value_set_add(value_set *set, ir_value v) {
  if (set->places[v]) return false;
  set->members[set->count++] = v;
  set->places[v] = set->count;
  return true;
}

/* True if it was there. */
static inline bool value_set_remove(value_set *set, ir_value v) {
  uint32_t place = set->places[v];
  if (!place) return false;
  ir_value last = set->members[--set->count];
  set->members[place - 1] = last;
  set->places[last] = place;
  set->places[v] = 0;
  return true;
}

static inline void value_set_clear(value_set *set) {
  while (set->count) set->places[set->members[--set->count]] = 0;
}

typedef struct block_liveness {
  u32_vec in[GCN_BANKS]; /* without the block's own phis */
  uint32_t pressure[GCN_BANKS];
} block_liveness;

typedef struct liveness {
  block_liveness *blocks;
  uint32_t pressure[GCN_BANKS]; /* the most values that are live at once */
  uint32_t demand[GCN_BANKS];   /* registers with which allocation cannot fail, calls aside */
  uint32_t widest; /* no instruction needs more registers than this beyond those of live values */
  bool *crosses_call;
} liveness;

/* Whether the operand is a value that lives in a register, rather than a constant or undef. */
static inline bool gcn_is_variable(const ir_function *f, const ir_operand *operand) {
  return operand->bank && ir_info(f, operand->value)->kind == IR_RESULT;
}

/* Also marks kills. A value may have several definitions. */
liveness *gcn_find_liveness(ir_function *f);
/* Adds what is live at the end of the block, the sources of its successor's phis included. */
void gcn_add_live_outs(const ir_function *f, const liveness *live, const ir_block *block, ir_bank bank,
                       value_set *set);
/* Sets IR_KILL on operands, and measures pressure and demand. */
void gcn_mark_kills(ir_function *f, liveness *live);
/* The registers that the instruction needs beyond those of the values that are live before it. */
unsigned gcn_extra_registers(const ir_function *f, const ir_inst *inst, ir_bank bank);

#endif
