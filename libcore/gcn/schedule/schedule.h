/* Scheduling within blocks, on dword values, before allocation. */
#ifndef WK_GCN_SCHEDULE_SCHEDULE_H
#define WK_GCN_SCHEDULE_SCHEDULE_H

#include "gcn/live.h"

typedef struct scheduler {
  ir_function *f;
  liveness *live;
  int limit[GCN_BANKS]; /* the pressure that costs no wave */
  unsigned window;      /* how many instructions a load may pass */
  unsigned climbing;    /* the most sources that a load and what it took along have had */
  uint32_t *stamps;     /* by value, for either step to use */
  uint32_t stamp;
} scheduler;

/* Nothing moves across it. */
static inline bool is_barrier(const ir_inst *inst) {
  if (!gcn_is_machine(inst)) return inst->op != IR_SYMBOL;
  if (inst->memory.ordering || (inst->memory.flags & IR_VOLATILE) || (gcn_traits(inst) & ISA_SIDE_EFFECT))
    return true;
  return inst->def_count && !ir_def(inst, 0);
}

static inline ir_inst *bundle_head(ir_inst *tail) {
  while (gcn_ends_bundle(tail)) tail = tail->prev;
  return tail;
}

/* Reorders the block if that lowers its vector pressure, and returns the pressure. Kill flags go stale. */
unsigned lower_pressure(scheduler *s, ir_block *block, value_set *live);
/* Starts loads as early as the limits allow. Needs kill flags, and keeps them. */
void hoist_loads(scheduler *s, ir_block *block);

#endif
