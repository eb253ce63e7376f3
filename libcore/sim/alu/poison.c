/* Follows undefined bits through an operation.
 *
 * Valid code computes on undefined bits and then masks or shifts them away, so "any poison in, all poison
 * out" would reject it. An integer operation is therefore computed again with other values in the undefined
 * bits, and the result's undefined bits are those that changed. That needs no rule per opcode, and never
 * calls a defined bit undefined. A floating-point result is undefined as a whole. */
#include "sim/alu/plan.h"

static void poison_floats(const alu_plan *plan, const uint64_t dirty[ALU_INPUTS], alu_result *result) {
  result->poisoned = result->flag_poison = dirty[0] | dirty[1] | dirty[2] | dirty[3];
  each_lane(i, result->poisoned) {
    uint64_t halves = (dirty[0] >> i & 1) * 0xffff | (dirty[1] >> i & 1) * 0xffff0000;
    result->poison[i] = plan->traits & PAIRS ? halves : low_bits(plan->result.type.bits);
  }
}

/* The first trials try zeros and ones in every combination of sources. */
enum { TRIAL_ALTERNATE = 1 << ALU_INPUTS, TRIAL_INVERSE, TRIAL_OTHER_SOURCE, TRIAL_COUNT };

static uint64_t filling(unsigned trial, unsigned source, const alu_values *x, uint64_t lane) {
  switch (trial) {
  case TRIAL_ALTERNATE: return 0x5555555555555555ULL << source;
  case TRIAL_INVERSE: return ~(0x5555555555555555ULL << source);
  case TRIAL_OTHER_SOURCE:
    return x->in[source ^ 1][lane].u; /* which makes two sources equal if they can be */
  default: return 0 - (uint64_t)(trial >> source & 1);
  }
}

static void run_trial(alu_workspace *space, const alu_plan *plan, const uint64_t dirty[ALU_INPUTS],
                      unsigned number, alu_result *result) {
  const alu_values *x = &result->alu;
  alu_values *trial = &space->trial;
  for (unsigned source = 0; source < plan->source_count; source++) {
    each_lane(i, dirty[source]) {
      uint64_t undefined = space->source_poison[source][i];
      trial->in[source][i].u =
          (x->in[source][i].u & ~undefined) | (filling(number, source, x, i) & undefined);
    }
  }
  plan->compute(trial);
  uint64_t used = low_bits(x->bits);
  each_lane(i, trial->active) {
    uint64_t was = x->out[i].u, is = trial->out[i].u;
    result->poison[i] |= plan->clamp && was != is ? used : (was ^ is) & used;
    bool flag_changed =
        plan->traits & SETS_FLAG ? x->flag[i].u != trial->flag[i].u : !(was & used) != !(is & used);
    result->flag_poison |= (uint64_t)flag_changed << i;
  }
}

void alu_trace_poison(alu_workspace *space, const alu_plan *plan, const uint64_t dirty[ALU_INPUTS],
                      alu_result *result) {
  if (plan->on_floats) {
    poison_floats(plan, dirty, result);
    return;
  }
  const alu_values *x = &result->alu;
  alu_values *trial = &space->trial;
  memcpy(trial, x, offsetof(alu_values, in));
  unsigned sources = 0;
  trial->active = 0;
  for (unsigned source = 0; source < plan->source_count; source++) {
    memcpy(trial->in[source], x->in[source], x->count * sizeof(lane_value));
    sources |= (unsigned)(dirty[source] != 0) << source;
    trial->active |= dirty[source];
  }
  each_lane(i, trial->active) result->poison[i] = 0;
  for (unsigned number = 0; number < TRIAL_COUNT; number++)
    if (number >= TRIAL_ALTERNATE || !(number & ~sources)) run_trial(space, plan, dirty, number, result);
  each_lane(i, trial->active) result->poisoned |= (uint64_t)(result->poison[i] != 0) << i;
}
