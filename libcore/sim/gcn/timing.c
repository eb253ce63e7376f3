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

void timing_classify(step *s) {
  const isa_info *info = isa_info_of(s->inst.op);
  s->cost_class = s->unit != UNIT_VECTOR                                           ? COST_SCALAR
                  : has_operand_of(info, ISA_F64)                                  ? COST_DOUBLE
                  : info->traits & ISA_TRANSCENDENTAL                              ? COST_TRANSCENDENTAL
                  : is_full_multiply(s->inst.op)                                   ? COST_SLOW
                  : has_operand_of(info, ISA_B64) || has_operand_of(info, ISA_I64) ? COST_WIDE
                                                                                   : COST_VECTOR;
}

static void time_alu(machine *m, wave_timing *t, const step *s) {
  const cost_timing *figures = m->cost->timing;
  cost_alu cost = figures->alu[s->cost_class];
  bool is_vector = s->unit == UNIT_VECTOR;
  unsigned passes = is_vector ? m->wave_size / figures->lanes : 1, busy = cost.busy * passes;
  if (s->cost_class == COST_TRANSCENDENTAL && figures->overlaps_transcendentals) {
    t->clock = MAX(t->clock, t->transcendentals_free);
    t->transcendentals_free = t->clock + busy;
    m->cost->busy[RESOURCE_TRANSCENDENTAL] += busy;
    busy = figures->issue * passes;
  }
  for (unsigned i = 0; i < s->writes.count; i++)
    t->ready[s->writes.at[i]] = t->clock + cost.latency + cost.busy * (passes - 1);
  m->cost->busy[is_vector ? RESOURCE_VECTOR : RESOURCE_SCALAR] += busy;
  t->clock += busy;
}

static unsigned latency_of(machine *m, const step *s) {
  if (s->unit == UNIT_SCALAR_MEMORY) return cost_scalar_access(m->cost);
  if (s->unit == UNIT_LDS) return cost_lds_access(m->cost, m->wave_size);
  if (isa_info_of(s->inst.op)->format == ISA_IMAGE) return cost_image_access(m->cost, m->wave_size);
  return cost_vector_access(m->cost, m->wave_size);
}

/* A stream completes in order, and a wave stalls while its counter is full. */
static void time_memory(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  unsigned latency = latency_of(m, s);
  for (stream in = 0; in < STREAM_COUNT; in++) {
    for (; t->issued[in] < w->counters.issued[in]; t->issued[in]++) {
      uint64_t *completes = t->completes[in], ticket = t->issued[in] + 1;
      t->clock = MAX(t->clock, completes[ticket % TIMED_TICKETS]);
      completes[ticket % TIMED_TICKETS] = MAX(t->clock + latency, completes[(ticket - 1) % TIMED_TICKETS]);
    }
  }
  t->clock += m->cost->timing->issue;
}

static void time_waits(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  for (stream in = 0; in < STREAM_COUNT; in++) {
    uint64_t done = w->counters.done[in];
    if (done != t->done[in] && t->issued[in] - done < TIMED_TICKETS)
      t->clock = MAX(t->clock, t->completes[in][done % TIMED_TICKETS]);
    t->done[in] = done;
  }
  /* Hints and waits that are already met take no issue slot of their own. */
  if (s->inst.op == ISA_S_NOP) t->clock += m->cost->timing->issue * ((s->inst.imm & 15U) + 1);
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
}

void timing_advance(machine *m, wave *w, const step *s) {
  wave_timing *t = &w->timing;
  if (t->must_meet) t->clock = MAX(t->clock, m->barrier_clocks[t->awaited % 2]);
  t->must_meet = false;
  for (unsigned i = 0; i < s->reads.count; i++) t->clock = MAX(t->clock, t->ready[s->reads.at[i]]);
  switch (s->unit) {
  case UNIT_SCALAR:
  case UNIT_VECTOR: time_alu(m, t, s); break;
  case UNIT_BRANCH:
    m->cost->busy[RESOURCE_SCALAR] += m->cost->timing->issue;
    t->clock += w->pc == s->address + s->size ? m->cost->timing->issue : m->cost->timing->taken_branch;
    break;
  case UNIT_OTHER: time_waits(m, w, s); break;
  default: time_memory(m, w, s); break;
  }
  if (w->barriers_signalled) time_barriers(m, w);
  if (w->state == WAVE_ENDED) cost_end_wave(m->cost, t->clock);
}

void timing_finish(machine *m) {
  dispatch *d = m->dispatch;
  object_statistics used = object_measure(d->object, d->kernel);
  cost_finish(m->cost, d, m->wave_size, used.vgprs, used.sgprs);
}
