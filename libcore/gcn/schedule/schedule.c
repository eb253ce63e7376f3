/* The scheduling pass: first win as many waves as reordering can, then spend the registers that those
 * waves leave over on starting loads early. */
#include "gcn/schedule/schedule.h"

#include "gcn/passes.h"
#include "gcn/regalloc/regalloc.h"

enum { OPTION_STRATEGY, OPTION_WAVES, OPTION_WINDOW };
enum { BALANCED, LATENCY, PRESSURE };

/* Left to the allocator, which needs some room to make tuples without moves. */
static const unsigned slack[GCN_BANKS] = {0, 8, 2};

static unsigned budget_of(const ir_function *f, ir_bank bank) {
  return bankset_count(bankset_of(&gcn_of(f)->allocatable, bank));
}

/* The blocks at or near the peak, since the function gains nothing unless all of them come down. */
static bool win_waves(scheduler *s, unsigned enough) {
  ir_function *f = s->f;
  unsigned floor = enough;
  bool changed = false;
  value_set live = value_set_new(f);
  ir_each_block(block, f)
    floor = MAX(floor, gcn_registers_at_same_occupancy(
                           f, IR_BANK_VECTOR, s->live->blocks[block->index].in[IR_BANK_VECTOR].count));
  floor = MIN(floor, budget_of(f, IR_BANK_VECTOR));
  ir_each_block(block, f) {
    unsigned before = s->live->blocks[block->index].pressure[IR_BANK_VECTOR];
    if (before <= floor) continue;
    unsigned after = lower_pressure(s, block, &live);
    changed |= after < before;
    floor = MIN(MAX(floor, gcn_registers_at_same_occupancy(f, IR_BANK_VECTOR, after)),
                budget_of(f, IR_BANK_VECTOR));
  }
  return changed;
}

/* A bound will do, unless it leaves in doubt whether anything must be spilled. */
static void update_demand(const scheduler *s) {
  liveness *live = s->live;
  bool is_in_doubt = gcn_of(s->f)->has_accumulators;
  for (ir_bank bank = IR_BANK_SCALAR; bank <= IR_BANK_VECTOR; bank++) {
    live->demand[bank] = live->pressure[bank] + s->climbing + live->widest + 1;
    is_in_doubt |= live->demand[bank] + GCN_SCRATCH_SET_UP_SGPRS > budget_of(s->f, bank);
  }
  if (is_in_doubt) gcn_mark_kills(s->f, live);
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  scheduler s = {.f = f, .live = gcn_find_liveness(f), .window = (unsigned)options[OPTION_WINDOW]};
  s.stamps = arena_new(ir_scratch(f), uint32_t, f->values.count);
  gcn_of(f)->live = s.live;
  unsigned waves =
      options[OPTION_WAVES] ? MIN((unsigned)options[OPTION_WAVES], c->chip->max_waves) : c->chip->max_waves;
  unsigned enough = MIN(chip_max_vgprs(c->chip, f->wave_size, waves), budget_of(f, IR_BANK_VECTOR));
  if (options[OPTION_STRATEGY] == PRESSURE) enough = 0;
  if (options[OPTION_STRATEGY] != LATENCY && s.live->pressure[IR_BANK_VECTOR] > enough &&
      win_waves(&s, enough))
    gcn_mark_kills(f, s.live);
  if (options[OPTION_STRATEGY] == PRESSURE) return;
  for (ir_bank bank = IR_BANK_SCALAR; bank <= IR_BANK_VECTOR; bank++) {
    unsigned free_of_cost = gcn_registers_at_same_occupancy(
        f, bank, MAX(s.live->pressure[bank], bank == IR_BANK_VECTOR ? enough : 1));
    /* A callable function's registers count against kernels that it knows nothing of. */
    if (!f->is_entry) free_of_cost = s.live->pressure[bank] + 4 * slack[bank];
    s.limit[bank] = (int)MIN(free_of_cost, budget_of(f, bank)) - (int)slack[bank];
  }
  ir_each_block(block, f) hoist_loads(&s, block);
  update_demand(&s);
}

static const char *const strategies[] = {"balanced", "latency", "pressure"};

static const pass_option options[] = {
    {"strategy", "whether to lower register pressure, to start loads early, or both", PASS_CHOICE, BALANCED,
     0, PRESSURE, strategies},
    {"waves", "the occupancy to aim for, in waves per SIMD; 0 is the most that the code allows", PASS_INTEGER,
     0, 0, 20, NULL},
    {"window", "how many instructions a load may be moved past", PASS_INTEGER, 64, 0, 1024, NULL},
};

const pass gcn_schedule_pass = {
    .name = "schedule",
    .description = "order instructions for occupancy and for memory latency",
    .needs = IR_HAS_DWORD_VALUES,
    .refuses = IR_HAS_REGISTERS,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run,
};
