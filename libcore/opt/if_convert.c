/* A branch around a little pure code becomes selects. Where lanes disagree the wave runs both sides anyway,
 * and pays for the masks besides. */
#include "ir/build.h"
#include "opt/passes.h"
#include "opt/tidy_cfg.h"

enum { OPTION_COST, OPTION_SELECTS };

static const pass_option options[] = {
    {"cost", "the most instructions to run for nothing, on both sides together", PASS_INTEGER, 12, 0, 256,
     NULL},
    {"selects", "the most dwords to select for each side with code", PASS_INTEGER, 2, 0, 32, NULL},
};

enum { SLOW_COST = 4, EXPANDED_COST = 12, NEVER = 1 << 20 };

static unsigned dwords_of(const ir_function *f, ir_value v) { return (unsigned)divide_up(ir_bits(f, v), 32); }

static unsigned cost_of(const ir_function *f, const ir_inst *inst) {
  switch (inst->op) {
  case IR_JUMP:
  case IR_COLLECT:
  case IR_SPLIT:
  case IR_TRUNC:
  case IR_FNEG:
  case IR_FABS: return 0;
  case IR_UDIV:
  case IR_SDIV:
  case IR_UREM:
  case IR_SREM:
  case IR_FDIV:
  case IR_FREM: return EXPANDED_COST;
  case IR_PICK: return inst->src_count;
  case IR_IMAGE_SIZE: return NEVER;
  default:
    if (!(ir_traits(inst) & IR_PURE)) return NEVER;
    if (inst->op >= IR_SQRT && inst->op <= IR_COS) return EXPANDED_COST;
    return inst->op >= IR_HW_RCP && inst->op <= IR_HW_COS ? SLOW_COST : dwords_of(f, ir_def(inst, 0));
  }
}

/* Two ways from a branch to `join`. An arm is the branch's own block where the edge is direct. */
typedef struct diamond {
  ir_block *head, *join, *arms[2];
} diamond;

static bool is_arm(const ir_block *block) {
  return block->logical.preds.count == 1 && block->logical.succ_count == 1;
}

static bool find_diamond(ir_block *head, diamond *k) {
  if (head->logical.succ_count != 2) return false;
  ir_block *ends[2];
  for (unsigned i = 0; i < 2; i++) {
    ir_block *succ = head->logical.succs[i];
    k->arms[i] = is_arm(succ) ? succ : head;
    ends[i] = is_arm(succ) ? succ->logical.succs[0] : succ;
  }
  k->head = head;
  k->join = ends[0];
  return ends[0] == ends[1] && k->join->index > head->index;
}

static bool is_worth_converting(const ir_function *f, const diamond *k, const int32_t *values) {
  unsigned cost = 0, selects = 0, sides = 0;
  for (unsigned i = 0; i < 2; i++) {
    if (k->arms[i] == k->head) continue;
    sides += k->arms[i]->first != k->arms[i]->last;
    ir_each_inst(inst, k->arms[i]) {
      cost += cost_of(f, inst);
      if (cost > (unsigned)values[OPTION_COST]) return false;
    }
  }
  unsigned first = ir_pred_index(k->join, IR_LOGICAL, k->arms[0]),
           second = ir_pred_index(k->join, IR_LOGICAL, k->arms[1]);
  ir_each_phi(phi, k->join) {
    ir_value x = ir_resolve(f, ir_src(phi, first)), y = ir_resolve(f, ir_src(phi, second));
    const ir_inst *from_x = ir_def_of(f, x), *from_y = ir_def_of(f, y);
    /* A value that its arm does not compute would be copied there, and the select replaces that copy. */
    bool computes_x = from_x && (from_x->block == k->arms[0] || k->arms[0] == k->head);
    bool computes_y = from_y && (from_y->block == k->arms[1] || k->arms[1] == k->head);
    if (x != y && computes_x && computes_y && ir_bits(f, x) > 1) selects += dwords_of(f, x);
  }
  return selects <= sides * (unsigned)values[OPTION_SELECTS];
}

static void convert(ir_function *f, const diamond *k) {
  ir_block *head = k->head, *join = k->join;
  ir_inst *branch = head->last;
  for (unsigned i = 0; i < 2; i++) {
    while (k->arms[i] != head && k->arms[i]->first->op != IR_JUMP) {
      ir_inst *inst = k->arms[i]->first;
      ir_unlink(inst);
      ir_insert(head, branch, inst);
    }
  }
  ir_builder b = ir_before(f, branch);
  unsigned from[] = {ir_pred_index(join, IR_LOGICAL, k->arms[0]),
                     ir_pred_index(join, IR_LOGICAL, k->arms[1])};
  ir_each_phi(phi, join)
    ir_set_src(f, phi, from[0], ir_select(&b, ir_src(branch, 0), ir_src(phi, from[0]), ir_src(phi, from[1])));
  opt_decide_branch(f, head, 0);
  if (k->arms[1] != head) ir_remove_edge(k->arms[1], 0);
  if (k->arms[0] != head) opt_absorb_successor(f, head);
  if (join->logical.preds.count == 1) opt_absorb_successor(f, head);
}

static void if_convert(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  bool changed = false;
  ir_each_block(block, f) {
    /* What is left of a diamond may begin the next, or be an arm of one around it. */
    diamond k;
    for (ir_block *head = block; find_diamond(head, &k) && is_worth_converting(f, &k, values);
         changed = true) {
      convert(f, &k);
      if (is_arm(head)) head = head->logical.preds.at[0];
    }
  }
  if (!changed) return;
  ir_analyse_cfg(f);
  ir_sweep(f);
}

const pass if_convert_pass = {
    .name = "if-convert",
    .description = "turns branches around a little pure code into selects",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = if_convert,
};
