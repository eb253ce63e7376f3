#include "sim/gcn/machine.h"

void counters_reset(wave_counters *c) { memset(c, 0, offsetof(wave_counters, writes)); }

stream counters_store_stream(const machine *m) {
  return chip_has(m->chip, FEATURE_STORE_COUNTER) ? STREAM_STORE : STREAM_LOAD;
}

static void issue(wave *w, const step *s, stream in, const register_list *pending) {
  wave_counters *c = &w->counters;
  uint64_t ticket = ++c->issued[in];
  for (unsigned i = 0; pending && i < pending->count; i++) {
    unsigned reg = pending->at[i];
    c->streams[reg] |= 1 << in;
    c->writes[reg].by = s;
    *(in == STREAM_LDS ? &c->writes[reg].lds_ticket : &c->writes[reg].ticket) = ticket;
  }
}

void counters_issue(wave *w, const step *s, stream in, bool writes) {
  issue(w, s, in, writes ? &s->writes : NULL);
}
void counters_issue_export(wave *w, const step *s) { issue(w, s, STREAM_EXPORT, &s->reads); }

void counters_wait(wave *w, stream in, unsigned outstanding) {
  wave_counters *c = &w->counters;
  if (in == STREAM_SCALAR && outstanding) return;
  if (c->issued[in] - c->done[in] <= outstanding) return;
  c->done[in] = c->issued[in] - outstanding;
  c->has_advanced = true;
}

static bool is_sample(const step *s) {
  return isa_info_of(s->inst.op)->format == ISA_IMAGE && s->inst.srcs[ISA_SAMPLER].kind != ISA_ABSENT;
}

/* Whether the later load's data is sure to arrive after the earlier one's. */
static bool overtakes_nothing(const machine *m, const step *earlier, const step *later, stream in) {
  if (later->unit != earlier->unit || later->stream != in || (later->roles & ROLE_FLAT)) return false;
  if (later->unit == UNIT_LDS) return true;
  return later->unit == UNIT_VECTOR_MEMORY && !(m->model->quirks & QUIRK_LOADS_WRITE_OUT_OF_ORDER) &&
         is_sample(earlier) == is_sample(later);
}

void counters_check_register(const machine *m, wave *w, unsigned reg, bool written) {
  wave_counters *c = &w->counters;
  const pending_write *pending = &c->writes[reg];
  for (unsigned rest = c->streams[reg]; rest; rest &= rest - 1) {
    stream in = (stream)trailing_zeros(rest);
    if ((in == STREAM_LDS ? pending->lds_ticket : pending->ticket) <= c->done[in])
      c->streams[reg] &= ~(1U << in);
    else if (written ? !overtakes_nothing(m, pending->by, m->step, in) : pending->by->inst.op != ISA_EXP)
      machine_fault(m, "%s is %s without a wait for %s", machine_register_name(m, reg),
                    written ? "written" : "read", machine_step_text(m, pending->by));
  }
}

static void check_list(const machine *m, wave *w, const register_list *list, bool written) {
  for (unsigned i = 0; i < list->count; i++)
    if (w->counters.streams[list->at[i]]) counters_check_register(m, w, list->at[i], written);
}

void counters_check_registers(const machine *m, wave *w, const step *s) {
  check_list(m, w, &s->reads, false);
  check_list(m, w, &s->writes, true);
}
