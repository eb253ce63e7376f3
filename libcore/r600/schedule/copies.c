/* The moves on an edge, from where a phi's sources are to where its results are. */
#include "r600/schedule/scheduler.h"

enum { REGISTER_COUNT = R600_CHANNELS * R600_USABLE_GPRS };

typedef struct mover {
  r600_writer *out;
  uint16_t sources[REGISTER_COUNT]; /* of each destination that is still to be written, plus one */
  uint16_t readers[REGISTER_COUNT];
} mover;

static r600_alu move_to(unsigned reg) {
  return (r600_alu){.op = R600_MOV,
                    .dst_gpr = (uint8_t)(reg / R600_CHANNELS),
                    .dst_channel = reg % R600_CHANNELS,
                    .write = true};
}

static void next_group(r600_writer *w, bool continues) {
  if (w->ports.slots) r600_end_group(w);
  r600_begin_group(w, continues);
}

static void move(const mover *m, unsigned to, r600_input from) {
  while (!r600_add_to_group(m->out, to % R600_CHANNELS, move_to(to), &from)) next_group(m->out, false);
}

/* Writes `to`, and then each source that nothing reads any more. */
static void move_chain(mover *m, unsigned to) {
  while (m->sources[to] && !m->readers[to]) {
    unsigned from = m->sources[to] - 1U;
    move(m, to, r600_register_input(from));
    m->sources[to] = 0;
    m->readers[from]--;
    to = from;
  }
}

/* One of the two passes through the previous-vector register. */
static void swap(const mover *m, unsigned a, unsigned b) {
  r600_input first = r600_register_input(a);
  uint8_t slot = (a + 1) % R600_CHANNELS;
  next_group(m->out, false);
  move(m, a, r600_register_input(b));
  job_check(ir_job(m->out->f),
            r600_add_to_group(m->out, slot, (r600_alu){.op = R600_MOV, .dst_channel = slot}, &first));
  next_group(m->out, true);
  move(m, b, (r600_input){.source = {.select = R600_SELECT_PV, .channel = slot}});
}

static void rotate(mover *m, unsigned start) {
  for (unsigned to = start, from; m->sources[to]; to = from) {
    from = m->sources[to] - 1U;
    m->sources[to] = m->readers[to] = 0;
    if (from != start) swap(m, to, from);
  }
}

void r600_copy_phi_sources(scheduler *k, const ir_block *block) {
  if (block->first->op != IR_PHI) return;
  mover m = {.out = &k->out};
  for (unsigned i = 0; i < block->logical.preds.count; i++) {
    ir_each_phi(phi, block) {
      unsigned to = k->values[ir_def(phi, 0)].reg, from = k->values[ir_src(phi, i)].reg;
      if (from == REG_NONE || from == to) continue;
      m.sources[to] = (uint16_t)(from + 1);
      m.readers[from]++;
    }
    r600_reopen(m.out, block->logical.preds.at[i]);
    r600_begin_group(m.out, false);
    ir_each_phi(phi, block) move_chain(&m, k->values[ir_def(phi, 0)].reg);
    ir_each_phi(phi, block) rotate(&m, k->values[ir_def(phi, 0)].reg);
    next_group(m.out, false);
  }
}
