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
  MAX_RETRIES = 2,
  MAX_SCRATCH_DWORDS = 1 << 13,
};

static unsigned waves_with(const chip *c, unsigned gprs) {
  return MIN(SHARED_GPRS / MAX(gprs, 1), c->max_waves);
}

/* As many GPRs as leave room for the waves that this many values would. */
static unsigned gprs_for(const chip *c, const r600_function *m, unsigned pressure) {
  unsigned least =
      MAX((unsigned)divide_up(pressure + m->frame_gprs, R600_CHANNELS), m->frame_gpr + m->frame_gprs);
  return MIN(SHARED_GPRS / MAX(waves_with(c, least), 1), m->gpr_limit);
}

static unsigned written_in_loops(const ir_function *f) {
  unsigned all = 0;
  ir_each_block(block, f) {
    for (const ir_inst *inst = block->loop ? block->first : NULL; inst; inst = inst->next)
      all |= inst->op == R600_P_RAT             ? R600_UNACKED_GLOBAL
             : inst->op == R600_P_SCRATCH_WRITE ? R600_UNACKED_SCRATCH
                                                : 0;
  }
  return all;
}

static scheduler start(const chip *c, ir_function *f) {
  return (scheduler){
      .chip = c, .f = f, .values = r600_claim_quads(f), .gprs = MAX(r600_of(f)->input_gprs, 1)};
}

static bool try_to_schedule(scheduler *k, unsigned window) {
  unsigned in_loops = written_in_loops(k->f), unacked = 0;
  k->out = (r600_writer){.chip = k->chip,
                         .f = k->f,
                         .blocks = arena_new(ir_scratch(k->f), r600_code, k->f->blocks.count),
                         .group = 1};
  ir_each_block(block, k->f) {
    k->out.code = &k->out.blocks[block->index];
    /* The wave may have run any earlier block, and skipped any that waits. */
    k->out.code->unacked = unacked | (block->loop ? in_loops : 0);
    r600_end_clause(&k->out);
    r600_schedule_block(k, block, window);
    if (k->is_out_of_registers) return false;
    unacked |= k->out.code->unacked;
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

/* Quads leave holes that a count of values does not show. If they cost a wave, less is moved up. */
static void try_for_more_waves(scheduler *k, unsigned window) {
  for (unsigned attempt = 0;
       attempt < MAX_RETRIES && waves_with(k->chip, k->gprs) < waves_with(k->chip, k->gprs_wanted);
       attempt++) {
    scheduler next = start(k->chip, k->f);
    next.live = k->live;
    next.gprs_wanted = k->gprs_wanted;
    window = MAX(window / 4, 1);
    if (try_to_schedule(&next, window) && waves_with(k->chip, next.gprs) > waves_with(k->chip, k->gprs))
      *k = next;
  }
}

static void schedule(compilation *c, ir_function *f, const int32_t *values) {
  r600_function *m = r600_of(f);
  m->frame_scratch_dwords = m->scratch_dwords;
  unsigned room = R600_CHANNELS * m->gpr_limit - m->frame_gprs - m->has_guard;
  unsigned window = (unsigned)values[OPTION_WINDOW];
  scheduler k;
  for (unsigned attempt = 0;; attempt++) {
    k = start(c->chip, f);
    k.live = r600_find_live(f);
    k.gprs_wanted =
        gprs_for(c->chip, m, r600_measure_pressure(f, k.live, values[OPTION_REORDER] && !attempt));
    if (try_to_schedule(&k, room < R600_CHANNELS ? 1 : window)) break;
    room = room * 3 / 4;
    spill_more(&k, room);
  }
  if (!m->spills) try_for_more_waves(&k, window);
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
