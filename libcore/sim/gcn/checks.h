/* What the wave loop does around every step, inlined there. Each function handles the common case itself and
 * leaves the rest to counters.c, hazards.c and timing.c. */
#ifndef WK_SIM_GCN_CHECKS_H
#define WK_SIM_GCN_CHECKS_H

#include "sim/gcn/machine.h"

static inline void counters_check_step(const machine *m, wave *w, const step *s) {
  unsigned pending = 0;
  each_padded(reg, s->reads, READS_AT_ONCE, pending |= w->counters.streams[reg]);
  each_padded(reg, s->writes, WRITES_AT_ONCE, pending |= w->counters.streams[reg]);
  if (pending) counters_check_registers(m, w, s);
}

/* Faults if the step comes too early, and then records it. */
static inline void hazards_pass(const machine *m, wave *w, const step *s) {
  wave_hazards *h = &w->hazards;
  bool is_vector = s->unit == UNIT_VECTOR;
  if (s->has_hazards || (is_vector && h->alert)) hazards_check(m, w, s);
  hazard_event now = {s, h->now.states + s->wait_states, h->now.vector_ops + is_vector,
                      h->now.transcendentals + (is_vector && (s->traits & ISA_TRANSCENDENTAL))};
  h->now = now;
  if (is_vector) {
    h->alert -= h->alert != 0;
    if (s->inst.op != ISA_V_NOP) h->last_vector_op = s;
    each_padded(reg, s->writes, WRITES_AT_ONCE, h->vector_write[reg] = now);
  }
  if (s->starts_hazard) hazards_record(m, w, s);
}

/* The step has just been executed. */
static inline void timing_advance(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  uint64_t clock = t->clock;
  each_padded(reg, s->reads, READS_AT_ONCE, clock = MAX(clock, t->ready[reg]));
  t->clock = clock;
  if (s->timing.is_plain) {
    each_padded(reg, s->writes, WRITES_AT_ONCE, t->ready[reg] = clock + s->timing.latency);
    t->clock = clock + s->timing.busy;
    m->alu_cycles[s->unit == UNIT_VECTOR] += s->timing.busy;
  } else {
    timing_advance_slowly(m, w, s);
  }
}

#endif
