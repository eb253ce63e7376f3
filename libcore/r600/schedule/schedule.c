/* The scheduling pass: tries to fit the function into its GPRs, and spills more until it does. */
#include "r600/passes.h"
#include "r600/schedule/scheduler.h"

enum { OPTION_WINDOW, OPTION_REORDER, OPTION_STRATEGY, OPTION_WAVES, OPTION_FETCH_CLAUSE, OPTION_ALU_CLAUSE };
enum { BALANCED, LATENCY, PRESSURE };

enum {
  SHARED_GPRS = 248,      /* of a SIMD's 256, without two sets of clause temporaries */
  HARMLESS_PRESSURE = 16, /* below this many live values, registers limit no occupancy */
  MAX_RETRIES = 2,
  MAX_SCRATCH_DWORDS = 1 << 13,
};

static const char *const strategies[] = {"balanced", "latency", "pressure"};

static const pass_option options[] = {
    {"window", "how far an instruction may move up to fill a group or a clause", PASS_INTEGER, 64, 1, 1024,
     NULL},
    {"reorder", "compute values just before their use where that saves registers", PASS_BOOLEAN, 1, 0, 1,
     NULL},
    {"strategy", "whether filling groups and clauses may take GPRs that cost no wave, any GPRs, or none",
     PASS_CHOICE, BALANCED, 0, PRESSURE, strategies},
    {"waves", "the occupancy to aim for, in waves per SIMD; 0 is the most that the code allows", PASS_INTEGER,
     0, 0, 32, NULL},
    {"fetch_clause", "the most fetches in a clause, if the chip allows so many", PASS_INTEGER,
     R600_MAX_FETCHES, 1, R600_MAX_FETCHES, NULL},
    {"alu_clause", "the most 64-bit words in an ALU clause", PASS_INTEGER, R600_MAX_ALU_CLAUSE, 16,
     R600_MAX_ALU_CLAUSE, NULL},
};

static unsigned waves_with(const chip *c, unsigned gprs) {
  return MIN(SHARED_GPRS / MAX(gprs, 1), c->max_waves);
}

/* The GPRs that may be taken whatever the function needs. */
static unsigned granted_gprs(const r600_function *m, const int32_t *values) {
  if (values[OPTION_STRATEGY] == LATENCY) return m->gpr_limit;
  if (values[OPTION_STRATEGY] == PRESSURE || !values[OPTION_WAVES]) return 0;
  return MIN(SHARED_GPRS / (unsigned)values[OPTION_WAVES], m->gpr_limit);
}

/* The most live values for which a block keeps its order. The rest of the granted GPRs is for moving up. */
static unsigned harmless_pressure(const r600_function *m, const int32_t *values) {
  if (!values[OPTION_REORDER]) return UINT32_MAX;
  if (values[OPTION_STRATEGY] == PRESSURE) return 0;
  return MAX(HARMLESS_PRESSURE, R600_CHANNELS * granted_gprs(m, values) / 2);
}

/* Usually as many as leave room for the waves that this many values would. */
static unsigned wanted_gprs(const r600_function *m, const int32_t *values, unsigned pressure) {
  unsigned gprs =
      MAX((unsigned)divide_up(pressure + m->frame_gprs, R600_CHANNELS), m->frame_gpr + m->frame_gprs);
  if (values[OPTION_STRATEGY] != PRESSURE) gprs = SHARED_GPRS / MAX(waves_with(m->chip, gprs), 1);
  return MAX(MIN(gprs, m->gpr_limit), granted_gprs(m, values));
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

static scheduler start(ir_function *f, r600_policy policy) {
  const r600_function *m = r600_of(f);
  return (scheduler){.chip = m->chip,
                     .policy = policy,
                     .f = f,
                     .values = r600_claim_quads(f),
                     .gprs = MAX(m->input_gprs, 1)};
}

static bool try_to_schedule(scheduler *k) {
  unsigned in_loops = written_in_loops(k->f), unacked = 0;
  k->out = (r600_writer){.chip = k->chip,
                         .f = k->f,
                         .alu_clause = k->policy.alu_clause,
                         .blocks = arena_new(ir_scratch(k->f), r600_code, k->f->blocks.count),
                         .group = 1};
  ir_each_block(block, k->f) {
    k->out.code = &k->out.blocks[block->index];
    /* The wave may have run any earlier block, and skipped any that waits. */
    k->out.code->unacked = unacked | (block->loop ? in_loops : 0);
    r600_end_clause(&k->out);
    r600_schedule_block(k, block);
    if (k->is_out_of_registers) return false;
    unacked |= k->out.code->unacked;
  }
  ir_each_block(block, k->f) r600_copy_phi_sources(k, block);
  return true;
}

static void spill_more(compilation *c, const scheduler *k, unsigned most) {
  const r600_function *m = r600_of(k->f);
  if (!most) {
    c->needed_vgprs = MIN(m->gpr_limit + 1, R600_USABLE_GPRS);
    ir_fail(k->f, NULL, "needs more than %u GPRs on %s, even with spilling", m->gpr_limit, k->chip->name);
  }
  r600_spill(k->f, k->live, most);
  if (m->scratch_dwords > MAX_SCRATCH_DWORDS)
    ir_fail(k->f, NULL, "spills more values at once than the %d that %s has room for", MAX_SCRATCH_DWORDS,
            k->chip->name);
}

/* Quads leave holes that a count of values does not show. If they cost a wave, less is moved up. */
static void try_for_more_waves(scheduler *k) {
  r600_policy policy = k->policy;
  for (unsigned attempt = 0;
       attempt < MAX_RETRIES && waves_with(k->chip, k->gprs) < waves_with(k->chip, k->gprs_wanted);
       attempt++) {
    policy.window = MAX(policy.window / 4, 1);
    scheduler next = start(k->f, policy);
    next.live = k->live;
    next.gprs_wanted = k->gprs_wanted;
    if (try_to_schedule(&next) && waves_with(k->chip, next.gprs) > waves_with(k->chip, k->gprs)) *k = next;
  }
}

static void schedule(compilation *c, ir_function *f, const int32_t *values) {
  r600_function *m = r600_of(f);
  m->frame_scratch_dwords = m->scratch_dwords;
  unsigned room = R600_CHANNELS * m->gpr_limit - m->frame_gprs - m->has_guard;
  r600_policy policy = {.window = (unsigned)values[OPTION_WINDOW],
                        .fetch_clause = MIN((unsigned)values[OPTION_FETCH_CLAUSE], c->chip->max_fetches),
                        .alu_clause = (unsigned)values[OPTION_ALU_CLAUSE]};
  scheduler k;
  for (unsigned harmless = harmless_pressure(m, values);; harmless = UINT32_MAX) {
    if (room < R600_CHANNELS) policy.window = 1;
    k = start(f, policy);
    k.live = r600_find_live(f);
    k.gprs_wanted = wanted_gprs(m, values, r600_measure_pressure(f, k.live, harmless));
    if (try_to_schedule(&k)) break;
    room = room * 3 / 4;
    spill_more(c, &k, room);
  }
  if (!m->spills) try_for_more_waves(&k);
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
