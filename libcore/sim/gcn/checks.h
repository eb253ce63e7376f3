/* What the wave loop does around every step, inlined there. Each function handles the common case itself and
 * leaves the rest to counters.c, hazards.c and timing.c. Those that look only at the first registers of each
 * list are all that an ordinary step needs. */
#ifndef WK_SIM_GCN_CHECKS_H
#define WK_SIM_GCN_CHECKS_H

#include "sim/gcn/machine.h"

static inline unsigned counters_pending_first(const wave *w, const step *s) {
  uint8_t pending = 0;
  each_first(reg, s->first_reads, pending |= w->counters.streams[reg]);
  each_first(reg, s->first_writes, pending |= w->counters.streams[reg]);
  return pending;
}

static inline void counters_check_step(const machine *m, wave *w, const step *s) {
  unsigned pending = counters_pending_first(w, s);
  each_further(reg, s->reads, READS_AT_ONCE, pending |= w->counters.streams[reg]);
  each_further(reg, s->writes, WRITES_AT_ONCE, pending |= w->counters.streams[reg]);
  if (pending) counters_check_registers(m, w, s);
}

static inline void hazards_count_step(wave *w, const step *s) {
  wave_hazards *h = &w->hazards;
  h->now.by = s;
  h->now.states += s->wait_states;
  if (s->unit != UNIT_VECTOR) return;
  h->now.vector_ops++;
  hazard_event now = {s, h->now.states, h->now.vector_ops};
  if (s->is_vector_work) h->last_vector_op = s;
  each_first(reg, s->first_writes, h->vector_write[reg] = now);
}

/* Faults if the step comes too early, and then records it. */
static inline void hazards_pass(const machine *m, wave *w, step *s) {
  wave_hazards *h = &w->hazards;
  bool is_vector = s->unit == UNIT_VECTOR;
  if (s->has_hazards || (is_vector && h->alert)) hazards_check(m, w, s);
  hazards_count_step(w, s);
  if (is_vector) {
    h->alert -= h->alert != 0;
    each_further(reg, s->writes, WRITES_AT_ONCE, h->vector_write[reg] = h->now);
  }
  if (s->starts_hazard) hazards_record(m, w, s);
}

static inline void timing_await_first(wave *w, const step *s) {
  uint64_t clock = w->timing.clock;
  each_first(reg, s->first_reads, clock = MAX(clock, w->timing.ready[reg]));
  w->timing.clock = clock;
}

/* For a plain step whose sources are ready. */
static inline void timing_issue_first(machine *m, wave *w, const step *s) {
  uint64_t clock = w->timing.clock, ready = clock + s->timing.latency, busy = s->timing.busy;
  each_first(reg, s->first_writes, w->timing.ready[reg] = ready);
  w->timing.clock = clock + busy;
  m->alu_cycles[s->unit == UNIT_VECTOR] += busy;
}

/* The step has just been executed. */
static inline void timing_advance(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  timing_await_first(w, s);
  uint64_t clock = t->clock;
  each_further(reg, s->reads, READS_AT_ONCE, clock = MAX(clock, t->ready[reg]));
  t->clock = clock;
  if (s->timing.is_plain) {
    each_further(reg, s->writes, WRITES_AT_ONCE, t->ready[reg] = clock + s->timing.latency);
    timing_issue_first(m, w, s);
  } else {
    timing_advance_slowly(m, w, s);
  }
}

#endif
