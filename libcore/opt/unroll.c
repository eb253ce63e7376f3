/* Full unrolling of innermost loops that have one exit and a constant trip count. All trips but the last are
 * copied in front of the loop, and the loop itself becomes the last, so what follows it needs no change. */
#include "opt/unroll.h"

#include "ir/evaluate.h"
#include "opt/clone.h"
#include "opt/passes.h"
#include "opt/tidy_cfg.h"

enum { OPTION_TRIPS, OPTION_SIZE, OPTION_LEVELS };

static const pass_option options[] = {
    {"trips", "the most trips to unroll", PASS_INTEGER, 32, 1, 1024, NULL},
    {"size", "the most instructions that a loop may unroll to", PASS_INTEGER, 1024, 0, 100000, NULL},
    {"levels", "how many levels of a nest to unroll", PASS_INTEGER, 3, 1, 16, NULL},
};

enum { MAX_DEPTH = 4, MOST_COPIED = 2000000 };

typedef struct loop_shape {
  const ir_loop *loop;
  ir_block *exiting;
  unsigned exit;  /* the successor of `exiting` that is outside */
  unsigned entry; /* the header's predecessor that is outside; the other is the latch */
} loop_shape;

static bool find_shape(const ir_function *f, const ir_loop *loop, loop_shape *shape) {
  const ir_block_vec *preds = &loop->header->logical.preds;
  if (preds->count != 2) return false;
  *shape = (loop_shape){.loop = loop, .entry = ir_loop_contains(loop, preds->at[0])};
  for (uint32_t i = loop->header->index; i <= loop->last->index; i++) {
    ir_block *block = f->blocks.at[i];
    if (block->loop != loop) return false;
    for (unsigned k = 0; k < block->logical.succ_count; k++) {
      if (ir_loop_contains(loop, block->logical.succs[k])) continue;
      if (shape->exiting) return false;
      shape->exiting = block;
      shape->exit = k;
    }
  }
  return shape->exiting && ir_dominates(shape->exiting, preds->at[!shape->entry]);
}

/* The constant that `v` is while each phi of the header is the constant in its mark, or 0. */
static ir_value constant_in_trip(ir_function *f, const ir_block *header, ir_value v, unsigned depth) {
  if (ir_is_const(f, v)) return v;
  const ir_inst *def = ir_def_of(f, v);
  if (def && def->op == IR_PHI) return def->block == header ? def->mark : 0;
  if (!def || !depth || def->op < IR_ADD || def->op > IR_TRUNC || def->src_count > 3) return 0;
  ir_value srcs[3];
  for (unsigned i = 0; i < def->src_count; i++) {
    srcs[i] = constant_in_trip(f, header, ir_src(def, i), depth - 1);
    if (!srcs[i] || ir_bits(f, srcs[i]) > 64) return 0;
  }
  ir_expression e = {def->op, ir_bits(f, v), def->imm, def->src_count, srcs};
  uint64_t result;
  return e.bits <= 64 && ir_evaluate_integer(f, &e, &result) ? ir_const(f, e.bits, result) : 0;
}

/* How often the header runs, or 0 if that is not known to be at most `most`. */
static uint32_t count_trips(ir_function *f, const loop_shape *shape, uint32_t most) {
  const ir_block *header = shape->loop->header;
  u32_vec next = {0};
  ir_each_phi(phi, header)
    phi->mark = ir_is_const(f, ir_src(phi, shape->entry)) ? ir_src(phi, shape->entry) : 0;
  for (uint32_t trips = 1; trips <= most; trips++) {
    ir_value condition = constant_in_trip(f, header, ir_src(shape->exiting->last, 0), MAX_DEPTH);
    if (!condition) return 0;
    if (ir_const_value(f, condition) != shape->exit) return trips;
    next.count = 0;
    ir_each_phi(phi, header)
      vec_push(ir_scratch(f), next, constant_in_trip(f, header, ir_src(phi, !shape->entry), MAX_DEPTH));
    unsigned i = 0;
    ir_each_phi(phi, header) phi->mark = next.at[i++];
  }
  return 0;
}

static void peel_trip(cloner *c, const loop_shape *shape) {
  ir_function *f = c->to;
  ir_block *header = shape->loop->header;
  ir_each_phi(phi, header) c->copies[ir_def(phi, 0)] = ir_src(phi, shape->entry);
  ir_block *first = opt_clone_blocks(c, header, shape->loop->last);
  ir_each_phi(phi, header) ir_set_src(f, phi, shape->entry, opt_copy_of(c, ir_src(phi, !shape->entry)));

  ir_block **preds = header->logical.preds.at, *outside = preds[shape->entry];
  outside->logical.succs[outside->logical.succs[0] != header] = first;
  vec_push(&f->arena, first->logical.preds, outside);
  preds[shape->entry] = f->blocks.at[first->index + preds[!shape->entry]->index - header->index];

  ir_block *staying = f->blocks.at[first->index + shape->exiting->index - header->index];
  staying->logical.succs[0] = staying->logical.succs[!shape->exit];
  staying->logical.succ_count = 1;
  ir_remove(f, staying->last);
  ir_insert(staying, NULL, ir_inst_new(f, IR_JUMP, 0, 0));
}

static bool reaches_stack(const ir_function *f, const ir_loop *loop) {
  for (uint32_t i = loop->header->index; i <= loop->last->index; i++) {
    ir_each_inst(inst, f->blocks.at[i]) {
      if ((inst->op == IR_LOAD || inst->op == IR_STORE) && inst->memory.space == IR_SPACE_PRIVATE)
        return true;
    }
  }
  return false;
}

typedef struct plan {
  loop_shape shape;
  uint32_t trips;
} plan;

static bool unroll_level(ir_function *f, opt_unrolling limits) {
  vec(plan) plans = {0};
  uint64_t copied = 0;
  ir_each_block(block, f) {
    plan p;
    if (!ir_is_loop_header(block) || !find_shape(f, block->loop, &p.shape)) continue;
    if (limits.only_for_stack && !reaches_stack(f, block->loop)) continue;
    uint32_t size = opt_count_instructions(f, block, block->loop->last);
    uint32_t affordable = MAX(limits.size / size, 1); /* a single trip copies nothing */
    p.trips = count_trips(f, &p.shape, MIN(affordable, limits.trips));
    if (p.trips) vec_push(ir_scratch(f), plans, p);
    copied += (uint64_t)p.trips * size;
  }
  if (copied > MOST_COPIED)
    ir_fail(f, NULL, "unrolling would copy more than the limit of %d instructions", MOST_COPIED);
  if (!plans.count) return false;
  /* The last loop goes first, while nothing has a copy of what it takes from earlier ones. */
  cloner c = opt_cloner(f, f);
  for (uint32_t i = plans.count; i--;) {
    for (uint32_t trip = 1; trip < plans.at[i].trips; trip++) peel_trip(&c, &plans.at[i].shape);
  }
  vec_each(p, plans) opt_decide_branch(f, p->shape.exiting, p->shape.exit);
  ir_analyse_cfg(f);
  ir_sweep(f);
  opt_tidy_cfg(f);
  return true;
}

bool opt_unroll(ir_function *f, opt_unrolling limits) {
  uint32_t level = 0;
  if (!opt_is_reducible(f)) return false;
  while (level < limits.levels && unroll_level(f, limits)) level++;
  return level > 0;
}

static void unroll(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  opt_unroll(f, (opt_unrolling){(uint32_t)values[OPTION_TRIPS], (uint32_t)values[OPTION_SIZE],
                                (uint32_t)values[OPTION_LEVELS], false});
}

const pass unroll_pass = {
    .name = "unroll",
    .description = "unrolls loops with a constant trip count",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = unroll,
};
