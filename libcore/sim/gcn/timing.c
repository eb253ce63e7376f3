#include "sim/gcn/machine.h"

static bool has_operand_of(const isa_info *info, isa_type type) {
  bool found = false;
  for (unsigned i = 0; i < info->def_count; i++) found |= info->defs[i].type == type;
  for (unsigned i = 0; i < info->src_count; i++) found |= info->srcs[i].type == type;
  return found;
}

static bool is_full_multiply(isa_op op) {
  return op == ISA_V_MUL_LO_U32 || op == ISA_V_MUL_HI_U32 || op == ISA_V_MUL_HI_I32 ||
         op == ISA_V_MAD_U64_U32 || op == ISA_V_MAD_I64_I32;
}

static cost_class class_of(const step *s) {
  const isa_info *info = isa_info_of(s->inst.op);
  if (s->unit != UNIT_VECTOR) return COST_SCALAR;
  if (has_operand_of(info, ISA_F64)) return COST_DOUBLE;
  if (info->traits & ISA_TRANSCENDENTAL) return COST_TRANSCENDENTAL;
  if (is_full_multiply(s->inst.op)) return COST_SLOW;
  return has_operand_of(info, ISA_B64) || has_operand_of(info, ISA_I64) ? COST_WIDE : COST_VECTOR;
}

void timing_classify(const machine *m, step *s) {
  s->timing.is_plain = s->inst.op == ISA_S_DELAY_ALU || s->inst.op == ISA_S_CLAUSE;
  if (s->unit != UNIT_VECTOR && s->unit != UNIT_SCALAR) return;
  const cost_timing *figures = m->cost->timing;
  cost_class class = class_of(s);
  cost_alu cost = figures->alu[class];
  unsigned passes = s->unit == UNIT_VECTOR ? m->wave_size / figures->lanes : 1;
  s->timing =
      (step_timing){(uint16_t)(cost.busy * passes), (uint16_t)(cost.latency + cost.busy * (passes - 1)),
                    class != COST_TRANSCENDENTAL || !figures->overlaps_transcendentals};
}

/* It has a unit of its own, and takes only its issue slots from the other vector instructions. */
static void time_transcendental(machine *m, wave_timing *t, const step *s) {
  const cost_timing *figures = m->cost->timing;
  unsigned issue = figures->issue * (m->wave_size / figures->lanes);
  t->clock = MAX(t->clock, t->transcendentals_free);
  t->transcendentals_free = t->clock + s->timing.busy;
  for (unsigned i = 0; i < s->writes.count; i++) t->ready[s->writes.at[i]] = t->clock + s->timing.latency;
  m->cost->busy[RESOURCE_TRANSCENDENTAL] += s->timing.busy;
  m->alu_cycles[1] += issue;
  t->clock += issue;
}

static unsigned latency_of(machine *m, const step *s) {
  if (s->unit == UNIT_SCALAR_MEMORY) return cost_scalar_access(m->cost);
  if (s->unit == UNIT_LDS) return cost_lds_access(m->cost, m->wave_size);
  if (isa_info_of(s->inst.op)->format == ISA_IMAGE) return cost_image_access(m->cost, m->wave_size);
  return cost_vector_access(m->cost, m->wave_size);
}

/* Zero for a ticket from before the first, or one that the clock has not seen. */
static uint64_t completion(const wave_timing *t, stream in, uint64_t ticket) {
  return ticket - 1 < t->issued[in] ? t->completes[in][ticket % TIMED_TICKETS] : 0;
}

/* A stream completes in order, and a wave stalls while its counter is full. */
static void time_memory(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  unsigned latency = latency_of(m, s);
  for (unsigned rest = w->counters.newly_issued; rest; rest &= rest - 1) {
    stream in = (stream)trailing_zeros(rest);
    for (; t->issued[in] < w->counters.issued[in]; t->issued[in]++) {
      uint64_t ticket = t->issued[in] + 1;
      t->clock = MAX(t->clock, completion(t, in, ticket - TIMED_TICKETS));
      t->completes[in][ticket % TIMED_TICKETS] = MAX(t->clock + latency, completion(t, in, ticket - 1));
    }
  }
  w->counters.newly_issued = 0;
  t->clock += m->cost->timing->issue;
}

static void time_waits(wave *w) {
  wave_timing *t = &w->timing;
  for (unsigned rest = w->counters.newly_done; rest; rest &= rest - 1) {
    stream in = (stream)trailing_zeros(rest);
    uint64_t done = w->counters.done[in];
    if (t->issued[in] - done < TIMED_TICKETS) t->clock = MAX(t->clock, completion(t, in, done));
  }
  w->counters.newly_done = 0;
}

/* A wave can be at most one barrier ahead of another, so two clocks serve them all. */
static void time_barriers(machine *m, wave *w) {
  wave_timing *t = &w->timing;
  if (t->signalled != w->barriers_signalled) {
    t->signalled = w->barriers_signalled;
    m->barrier_clocks[t->signalled % 2] = MAX(m->barrier_clocks[t->signalled % 2], t->clock);
  }
  t->must_meet = t->awaited != w->barriers_awaited;
  t->awaited = w->barriers_awaited;
  if (w->state == WAVE_RUNNING) timing_resume(m, w);
}

void timing_reset(const machine *m, wave *w) {
  memset(&w->timing, 0, offsetof(wave_timing, completes));
  memset(w->timing.ready, 0, (REG_VGPR0 + m->vector_rows) * sizeof *w->timing.ready);
}

void timing_resume(const machine *m, wave *w) {
  wave_timing *t = &w->timing;
  if (t->must_meet) t->clock = MAX(t->clock, m->barrier_clocks[t->awaited % 2]);
  t->must_meet = false;
}

void timing_advance_slowly(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  const cost_timing *figures = m->cost->timing;
  if (s->unit == UNIT_OTHER) {
    time_waits(w);
    /* Hints and waits that are already met take no issue slot of their own. */
    if (s->inst.op == ISA_S_NOP) t->clock += (uint64_t)figures->issue * s->wait_states;
  } else if (s->unit == UNIT_BRANCH) {
    m->alu_cycles[0] += figures->issue;
    t->clock += w->pc == s->address + s->size ? figures->issue : figures->taken_branch;
  } else if (s->unit == UNIT_VECTOR) {
    time_transcendental(m, t, s);
  } else {
    time_memory(m, w, s);
  }
  if (w->barriers_signalled) time_barriers(m, w);
  if (w->state == WAVE_ENDED) cost_end_wave(m->cost, t->clock);
}

void timing_finish(machine *m) {
  dispatch *d = m->dispatch;
  m->cost->busy[RESOURCE_SCALAR] = (double)m->alu_cycles[0];
  m->cost->busy[RESOURCE_VECTOR] = (double)m->alu_cycles[1];
  object_statistics used = object_measure(d->object, d->kernel);
  cost_finish(m->cost, d, m->wave_size, used.vgprs, used.sgprs);
}
