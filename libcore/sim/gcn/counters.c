#include "sim/gcn/machine.h"

void counters_reset(wave_counters *c) { memset(c, 0, offsetof(wave_counters, writes)); }

stream counters_store_stream(const machine *m) {
  return chip_has(m->chip, FEATURE_STORE_COUNTER) ? STREAM_STORE : STREAM_LOAD;
}

static void issue(wave *w, const step *s, stream in, const register_list *pending) {
  wave_counters *c = &w->counters;
  uint64_t ticket = ++c->issued[in];
  c->newly_issued |= 1 << in;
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

static bool has_arrived(const wave_counters *c, unsigned reg, stream in) {
  return (in == STREAM_LDS ? c->writes[reg].lds_ticket : c->writes[reg].ticket) <= c->done[in];
}

void counters_check_register(const machine *m, wave *w, unsigned reg, bool written) {
  wave_counters *c = &w->counters;
  const pending_write *pending = &c->writes[reg];
  for (unsigned rest = c->streams[reg]; rest; rest &= rest - 1) {
    stream in = (stream)trailing_zeros(rest);
    if (has_arrived(c, reg, in))
      c->streams[reg] &= ~(1U << in);
    else if (written ? !overtakes_nothing(m, pending->by, m->step, in) : pending->by->inst.op != ISA_EXP)
      machine_fault(m, "%s is %s without a wait for %s", machine_register_name(m, reg),
                    written ? "written" : "read", machine_step_text(m, pending->by));
  }
}

/* Most registers that come here were loaded in one stream, and have been waited for. */
static inline void check_list(const machine *m, wave *w, const register_list *list, bool written) {
  wave_counters *c = &w->counters;
  for (const uint16_t *reg = list->at, *end = reg + list->count; reg < end; reg++) {
    unsigned streams = c->streams[*reg];
    if (!streams) continue;
    if (is_power_of_two(streams) && has_arrived(c, *reg, (stream)trailing_zeros(streams)))
      c->streams[*reg] = 0;
    else
      counters_check_register(m, w, *reg, written);
  }
}

void counters_check_registers(const machine *m, wave *w, const step *s) {
  check_list(m, w, &s->reads, false);
  check_list(m, w, &s->writes, true);
}
