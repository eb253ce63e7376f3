/* The scheduling pass: tries to fit the function into its GPRs, and spills more until it does. */
#include "r600/passes.h"
#include "r600/schedule/scheduler.h"

enum { OPTION_WINDOW, OPTION_REORDER };

static const pass_option options[] = {
    {"window", "how far an instruction may move up to fill a group or a clause", PASS_INTEGER, 64, 1, 1024,
     NULL},
    {"reorder", "compute values just before their use where that saves registers", PASS_BOOLEAN, 1, 0, 1,
     NULL},
};

enum {
  SHARED_GPRS = 248, /* of a SIMD's 256, without two sets of clause temporaries */
  MAX_SCRATCH_DWORDS = 1 << 13,
};

/* As many GPRs as leave room for the waves that this many values would. */
static unsigned gprs_for(const chip *c, const r600_function *m, unsigned pressure) {
  unsigned least =
      MAX((unsigned)divide_up(pressure + m->frame_gprs, R600_CHANNELS), m->frame_gpr + m->frame_gprs);
  unsigned waves = MIN(SHARED_GPRS / MAX(least, 1), c->max_waves);
  return MIN(SHARED_GPRS / MAX(waves, 1), m->gpr_limit);
}

/* The writes that a block may find unacknowledged. Around a loop, that is any that the function has. */
static unsigned unacked_on_entry(const scheduler *k, const ir_block *block, unsigned all) {
  unsigned unacked = ir_is_loop_header(block) ? all : 0;
  vec_each(pred, block->logical.preds) unacked |= k->out.blocks[(*pred)->index].unacked;
  return unacked;
}

static unsigned written_memories(const ir_function *f) {
  unsigned all = 0;
  ir_each_block(block, f) {
    for (const ir_inst *inst = block->loop ? block->first : NULL; inst; inst = inst->next)
      all |= inst->op == R600_P_RAT             ? R600_UNACKED_GLOBAL
             : inst->op == R600_P_SCRATCH_WRITE ? R600_UNACKED_SCRATCH
                                                : 0;
  }
  return all;
}

static bool try_to_schedule(scheduler *k, unsigned window) {
  unsigned written = written_memories(k->f);
  k->out = (r600_writer){.chip = k->chip,
                         .f = k->f,
                         .blocks = arena_new(ir_scratch(k->f), r600_code, k->f->blocks.count),
                         .group = 1};
  ir_each_block(block, k->f) {
    k->out.code = &k->out.blocks[block->index];
    k->out.code->unacked = unacked_on_entry(k, block, written);
    r600_end_clause(&k->out);
    r600_schedule_block(k, block, window);
    if (k->is_out_of_registers) return false;
  }
  ir_each_block(block, k->f) r600_copy_phi_sources(k, block);
  return true;
}

static void spill_more(const scheduler *k, unsigned most) {
  const r600_function *m = r600_of(k->f);
  if (!r600_has(k->chip, R600_MEM_READ_SCRATCH))
    ir_fail(k->f, NULL, "needs more than %u GPRs, and spilling is not supported on %s", m->gpr_limit,
            k->chip->name);
  if (!most)
    ir_fail(k->f, NULL, "needs more than %u GPRs on %s, even with spilling", m->gpr_limit, k->chip->name);
  r600_spill(k->f, k->live, most);
  if (m->scratch_dwords > MAX_SCRATCH_DWORDS)
    ir_fail(k->f, NULL, "spills more than the %d values that %s has room for", MAX_SCRATCH_DWORDS,
            k->chip->name);
}

static void schedule(compilation *c, ir_function *f, const int32_t *values) {
  r600_function *m = r600_of(f);
  m->frame_scratch_dwords = m->scratch_dwords;
  unsigned room = R600_CHANNELS * m->gpr_limit - m->frame_gprs - m->has_guard;
  scheduler k;
  for (unsigned attempt = 0;; attempt++) {
    k = (scheduler){.chip = c->chip, .f = f, .values = r600_claim_quads(f), .gprs = MAX(m->input_gprs, 1)};
    k.live = r600_find_live(f);
    unsigned pressure = r600_measure_pressure(f, k.live, values[OPTION_REORDER] && !attempt);
    k.gprs_wanted = gprs_for(c->chip, m, pressure);
    if (try_to_schedule(&k, room < R600_CHANNELS ? 1 : (unsigned)values[OPTION_WINDOW])) break;
    room = room * 3 / 4;
    spill_more(&k, room);
  }
  r600_program *program = c->r600->programs[f->symbol] = arena_new(&c->job->arena, r600_program, 1);
  *program = (r600_program){.source = f, .facts = *m, .gprs = k.gprs};
  r600_write_program(&k.out, program);
}

const pass r600_schedule_pass = {
    .name = "schedule",
    .description = "forms groups and clauses, allocates registers, and encodes the program",
    .needs = IR_HAS_MACHINE_OPS,
    .refuses = IR_HAS_CODE,
    .gives = IR_HAS_REGISTERS | IR_HAS_CODE | IR_HAS_BYTES,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = schedule,
};
