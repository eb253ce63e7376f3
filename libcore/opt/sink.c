/* Moves pure code and invariant loads down to the block that dominates their uses, where that leaves no more
 * registers live on the way. Nothing enters or leaves a loop. One backward walk does it, since a value's
 * uses have all found their places before the walk reaches its definition. */
#include "opt/alias.h"
#include "opt/passes.h"
#include "opt/tidy_cfg.h"

enum { OPTION_GROWTH, OPTION_LOADS };

static const pass_option options[] = {
    {"growth", "how many more dwords a move may leave live", PASS_INTEGER, 0, 0, 16, NULL},
    {"loads", "move invariant loads too", PASS_BOOLEAN, 1, 0, 1, NULL},
};

/* Bounds the climbs in the dominator tree. Past it, a value counts as used in the entry block. */
enum { MAX_CLIMB = 64 };

typedef struct demand {
  ir_block *block;     /* dominates every use so far */
  uint32_t last_block; /* the index of the latest block with one */
  uint32_t first;      /* the place of the first use in `block`; 0 if it has none */
} demand;

/* Places number the instructions from the function's end, from 1 on. One that sinks takes the place of
 * the one that it lands in front of. */
typedef struct sinker {
  ir_function *f;
  const int32_t *options;
  demand *demands;
  vec(ir_inst *) first_at_place;
} sinker;

static ir_block *common_dominator(const ir_function *f, ir_block *a, const ir_block *b) {
  for (unsigned step = 0; step < MAX_CLIMB; step++, a = a->idom) {
    if (ir_dominates(a, b)) return a;
  }
  return f->blocks.at[0];
}

static void note_use(const ir_function *f, demand *d, ir_block *block, uint32_t place) {
  ir_block *common =
      !d->block || ir_dominates(block, d->block) ? block : common_dominator(f, d->block, block);
  if (common != d->block) d->first = 0;
  if (common == block) d->first = MAX(d->first, place);
  d->block = common;
  d->last_block = MAX(d->last_block, block->index);
}

/* A bit takes a scalar register, which is seldom short. */
static int weight_of(const ir_function *f, ir_value v) {
  return ir_bits(f, v) == 1 ? 0 : (int)divide_up(ir_bits(f, v), 32);
}

static int growth_from_sinking(const sinker *s, const ir_inst *inst, const ir_block *target) {
  int growth = 0;
  ir_each_def(def, inst) growth -= s->demands[def->value].block ? weight_of(s->f, def->value) : 0;
  ir_each_src(src, inst) {
    const ir_inst *def = ir_def_of(s->f, src->value);
    bool is_repeated = src != ir_srcs(inst) && src[-1].value == src->value;
    if (def && !is_repeated && def->src_count && s->demands[src->value].last_block < target->index)
      growth += weight_of(s->f, src->value);
  }
  return growth;
}

/* Gives it its place, if it moves. */
static bool try_sinking(sinker *s, ir_inst *inst) {
  demand all = {0};
  ir_each_def(def, inst) {
    const demand *d = &s->demands[def->value];
    if (d->block == inst->block) return false;
    if (d->block) note_use(s->f, &all, d->block, d->first);
  }
  ir_block *target = all.block;
  if (!target || target->index <= inst->block->index) return false;
  while (ir_loop_depth(target) > ir_loop_depth(inst->block)) target = target->loop->header->idom;
  if (target == inst->block || target->loop != inst->block->loop ||
      growth_from_sinking(s, inst, target) > s->options[OPTION_GROWTH])
    return false;
  /* A load goes to the block's start, so that its latency has something to hide behind. */
  inst->mark = inst->op == IR_LOAD                ? ir_first_after_phis(target)->mark
               : target == all.block && all.first ? all.first
                                                  : target->last->mark;
  ir_unlink(inst);
  ir_insert(target, s->first_at_place.at[inst->mark], inst);
  s->first_at_place.at[inst->mark] = inst;
  return true;
}

static bool may_sink(const sinker *s, const ir_inst *inst) {
  return (ir_traits(inst) & IR_PURE) || (s->options[OPTION_LOADS] && opt_is_invariant_load(inst));
}

static void sink_block(sinker *s, ir_block *block) {
  ir_function *f = s->f;
  for (unsigned i = 0; i < block->logical.succ_count; i++) {
    const ir_block *succ = block->logical.succs[i];
    unsigned from = succ->first->op == IR_PHI ? ir_pred_index(succ, IR_LOGICAL, block) : 0;
    ir_each_phi(phi, succ) note_use(f, &s->demands[ir_src(phi, from)], block, 0);
  }
  ir_each_inst_reverse(inst, block) {
    if (inst->op == IR_PHI) return;
    if (!may_sink(s, inst) || !try_sinking(s, inst)) {
      inst->mark = s->first_at_place.count;
      vec_push(ir_scratch(f), s->first_at_place, inst);
    }
    ir_each_src(src, inst) {
      if (ir_def_of(f, src->value)) note_use(f, &s->demands[src->value], inst->block, inst->mark);
    }
  }
}

static void sink(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  if (f->blocks.count == 1 || !opt_is_reducible(f)) return;
  sinker s = {.f = f, .options = values, .demands = arena_new(ir_scratch(f), demand, f->values.count)};
  vec_push(ir_scratch(f), s.first_at_place, NULL);
  ir_each_block_reverse(block, f) sink_block(&s, block);
}

const pass sink_pass = {
    .name = "sink",
    .description = "moves code down to the blocks that use it",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = sink,
};
