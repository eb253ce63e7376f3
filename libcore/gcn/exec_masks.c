/* Builds the linear graph, and the code that keeps exec equal to the lanes of each block.
 *
 * The uniformity analysis has said which blocks wait. Each of those gets a gate: a block in front of it
 * that sets exec and, if that may be empty, skips on to the next waiting block. The lanes come from one
 * of three places, the cheapest that applies:
 *   - if all lanes of the block's dominator must arrive, the dominator's mask;
 *   - behind a branch in the same loop, the branch's mask and its condition;
 *   - else a variable that starts empty at the dominator, and to which each edge adds its lanes.
 * A phi of lane masks in a waiting block is such a variable too, with each edge adding its true lanes. */
#include "gcn/machine.h"
#include "gcn/passes.h"
#include "ir/cfg.h"
#include "ir/ssa.h"

typedef struct block_plan {
  ir_block *gate, *skip;
  ir_block *origin; /* the dominator; for what follows a loop, the loop's preheader */
  ir_value mask;    /* a value that holds the block's lanes, once one is known */
  ir_value condition;
  bool is_bare; /* has nothing but its jump, so it may never need exec */
  bool reconverges;
} block_plan;

typedef struct lowering {
  ir_function *f;
  block_plan *plans;
  ir_ssa ssa;
  bool has_replaced_phi;
} lowering;

static block_plan *plan_of(const lowering *l, const ir_block *block) { return &l->plans[block->index]; }

static ir_block *origin_of(const ir_block *block) {
  ir_block *origin = block->idom;
  while (!ir_loop_contains(origin->loop, block)) origin = origin->loop->header->idom;
  return origin;
}

typedef struct edge {
  uint32_t from, to;
} edge;

/* All of the origin's lanes arrive unless an edge from the origin or a later block passes over. Only the
 * latest such edge matters, so spent ones are dropped when they come to the top. */
static void plan_blocks(lowering *l) {
  vec(edge) open = {0};
  ir_each_block(block, l->f) {
    block_plan *plan = plan_of(l, block);
    while (open.count && vec_last(open).to <= block->index) open.count--;
    plan->is_bare = block->first->op == IR_JUMP;
    if (block->diverges) plan->condition = ir_src(block->last, 0);
    if (block->waits) {
      plan->origin = origin_of(block);
      plan->reconverges = !open.count || vec_last(open).from < plan->origin->index;
    }
    for (unsigned i = 0; i < block->logical.succ_count; i++)
      vec_push(ir_scratch(l->f), open, (edge){block->index, block->logical.succs[i]->index});
  }
}

/* A bare block that leads to another gate does no harm with no lanes. */
static bool needs_skip(const ir_block *block, const block_plan *plan) {
  if (plan->reconverges || !block->next_waiting) return false;
  return !plan->is_bare || !block->logical.succs[0]->waits;
}

static ir_block *new_linear_block(ir_function *f, const ir_block *neighbour) {
  ir_block *block = ir_block_new(f);
  block->loop = neighbour->loop;
  ir_insert(block, NULL, ir_inst_new(f, IR_JUMP, 0, 0));
  return block;
}

static void lay_out_gates(lowering *l) {
  ir_function *f = l->f;
  ir_block_vec logical = f->blocks;
  const block_plan *plans = l->plans;
  f->blocks = (ir_block_vec){0};
  l->plans = arena_new(ir_scratch(f), block_plan, 3 * (size_t)logical.count);
  for (uint32_t i = 0; i < logical.count; i++) {
    ir_block *block = logical.at[i];
    block_plan plan = plans[i];
    if (block->waits) plan.gate = new_linear_block(f, block);
    if (block->waits && needs_skip(block, &plan)) plan.skip = new_linear_block(f, block);
    block->index = f->blocks.count;
    vec_push(&f->arena, f->blocks, block);
    *plan_of(l, block) = plan;
  }
}

static void link_gate(const lowering *l, ir_block *block) {
  const block_plan *plan = plan_of(l, block);
  ir_add_edge(l->f, IR_LINEAR, plan->gate, block);
  if (!plan->skip) return;
  ir_inst *branch = ir_resize_sources(l->f, plan->gate->last, 1);
  branch->op = IR_BRANCH;
  ir_srcs(branch)[0] = gcn_exec(l->f);
  ir_add_edge(l->f, IR_LINEAR, plan->gate, plan->skip);
  ir_add_edge(l->f, IR_LINEAR, plan->skip, plan_of(l, block->next_waiting)->gate);
}

static void link_successors(const lowering *l, ir_block *block) {
  const ir_edges *edges = &block->logical;
  if (edges->succ_count == 2 && !block->diverges) {
    ir_add_edge(l->f, IR_LINEAR, block, edges->succs[0]);
    ir_add_edge(l->f, IR_LINEAR, block, edges->succs[1]);
    return;
  }
  if (!edges->succ_count || !edges->succs[0]->waits) return;
  ir_block *earliest = block->next_waiting;
  for (unsigned i = 0; i < edges->succ_count; i++) {
    if (!earliest || edges->succs[i]->index < earliest->index) earliest = edges->succs[i];
  }
  ir_add_edge(l->f, IR_LINEAR, block, plan_of(l, earliest)->gate);
  block->last->op = IR_JUMP;
  block->last->src_count = 0;
}

/* Where nothing waits, both graphs list the predecessors in one order, which the phis rely on. */
static void link_plain_jumps(const lowering *l, ir_block *block) {
  vec_each(pred, block->logical.preds) {
    if ((*pred)->logical.succ_count == 1) ir_add_edge(l->f, IR_LINEAR, *pred, block);
  }
}

static ir_operand new_mask(const lowering *l) {
  return gcn_new_result(l->f, IR_BANK_SCALAR, gcn_mask_dwords(l->f));
}

/* The lanes of `from` that take its branch to `to`. */
static ir_value narrow(const lowering *l, ir_builder *b, ir_operand result, ir_operand lanes,
                       const ir_block *from, const ir_block *to) {
  isa_op op = from->logical.succs[0] == to ? GCN_MASK_OP(l->f, S_AND) : GCN_MASK_OP(l->f, S_AND_NOT1);
  GCN_EMIT(b, op, result, lanes, gcn_value(plan_of(l, from)->condition));
  return result.value;
}

static bool follows_branch_in_its_loop(const ir_block *block) {
  return block->waits && block->logical.preds.count == 1 && ir_loop_contains(block->idom->loop, block);
}

static ir_value copy_of_exec(const lowering *l, ir_block *block) {
  block_plan *plan = plan_of(l, block);
  if (plan->mask) return plan->mask;
  ir_builder b = gcn_before_terminator(l->f, block);
  return plan->mask = ir_def(GCN_EMIT(&b, GCN_MASK_OP(l->f, S_MOV), new_mask(l), gcn_exec(l->f)), 0);
}

/* An operand for the block's lanes at its end. A bare block avoids exec, so that its gate can go. */
static ir_operand lanes_of(const lowering *l, ir_block *block) {
  block_plan *plan = plan_of(l, block);
  if (!plan->is_bare || !block->waits) return gcn_exec(l->f);
  if (!plan->mask) {
    ir_builder b = ir_before(l->f, block->first);
    plan->mask = narrow(l, &b, new_mask(l), gcn_value(copy_of_exec(l, block->idom)), block->idom, block);
  }
  return gcn_value(plan->mask);
}

/* The lanes that go from `from` to `to` with `truth` set. A comparison leaves inactive lanes clear. */
static ir_operand lanes_arriving(const lowering *l, ir_block *from, const ir_block *to, ir_value truth) {
  ir_builder b = ir_before(l->f, from->last);
  if (from->diverges) return gcn_value(narrow(l, &b, new_mask(l), gcn_exec(l->f), from, to));
  const ir_inst *def = ir_def_of(l->f, truth);
  if (!def) return lanes_of(l, from);
  if (def->block == from && gcn_is_machine(def) && gcn_info(def)->format == ISA_VOPC) return gcn_value(truth);
  ir_operand masked = new_mask(l);
  GCN_EMIT(&b, GCN_MASK_OP(l->f, S_AND), masked, lanes_of(l, from), gcn_value(truth));
  return masked;
}

static bool is_never_true(const ir_function *f, const ir_inst *phi, unsigned i) {
  return phi && (ir_is_undef(f, ir_src(phi, i)) || ir_is_const_equal(f, ir_src(phi, i), 0));
}

/* The predecessor that finds the variable still empty, or null. */
static const ir_block *first_to_add(const ir_function *f, const ir_block *block, const ir_inst *phi) {
  const ir_block *first = NULL;
  for (unsigned i = 0; i < block->logical.preds.count; i++) {
    const ir_block *pred = block->logical.preds.at[i];
    if (!is_never_true(f, phi, i) && (!first || pred->index < first->index)) first = pred;
  }
  return first && ir_loop_contains(first->loop, block) ? first : NULL;
}

/* The lanes that have arrived at the block's gate; given a phi, those for which it is true. */
static ir_value accumulate(lowering *l, ir_block *block, const ir_inst *phi) {
  ir_function *f = l->f;
  const block_plan *plan = plan_of(l, block);
  const ir_block *first = first_to_add(f, block, phi);
  ir_builder b = gcn_before_terminator(f, plan->origin);
  ir_value zero = ir_const(f, f->wave_size, 0);
  ir_ssa_begin(&l->ssa, f->wave_size, IR_BANK_SCALAR);
  ir_ssa_assign(&l->ssa, plan->origin,
                ir_def(GCN_EMIT(&b, GCN_MASK_OP(f, S_MOV), new_mask(l), gcn_value(zero)), 0));
  vec(ir_inst *) unions = {0};
  for (unsigned i = 0; i < block->logical.preds.count; i++) {
    ir_block *pred = block->logical.preds.at[i];
    if (is_never_true(f, phi, i)) continue;
    ir_operand lanes = lanes_arriving(l, pred, block, phi ? ir_resolve(f, ir_src(phi, i)) : 0);
    if (pred == first) {
      ir_ssa_assign(&l->ssa, pred, lanes.value ? lanes.value : copy_of_exec(l, pred));
      continue;
    }
    b = ir_before(f, pred->last);
    ir_inst *sum = GCN_EMIT(&b, GCN_MASK_OP(f, S_OR), new_mask(l), GCN_ABSENT, lanes);
    ir_ssa_assign(&l->ssa, pred, ir_def(sum, 0));
    vec_push(ir_scratch(f), unions, sum);
  }
  vec_each(sum, unions) ir_set_src(f, *sum, 0, ir_ssa_at_start(&l->ssa, (*sum)->block));
  return ir_ssa_at_start(&l->ssa, plan->gate);
}

static void fill_gate(lowering *l, ir_block *block) {
  ir_function *f = l->f;
  block_plan *plan = plan_of(l, block);
  ir_builder b = ir_before(f, plan->gate->last);
  if (follows_branch_in_its_loop(block)) {
    bool is_next = plan->gate->index == block->idom->index + 1;
    ir_operand lanes = is_next ? gcn_exec(f) : gcn_value(copy_of_exec(l, block->idom));
    narrow(l, &b, gcn_exec(f), lanes, block->idom, block);
    return;
  }
  plan->mask = plan->reconverges ? copy_of_exec(l, plan->origin) : accumulate(l, block, NULL);
  GCN_EMIT(&b, GCN_MASK_OP(f, S_MOV), gcn_exec(f), gcn_value(plan->mask));
  ir_each_phi(phi, block) {
    if (ir_info(f, ir_def(phi, 0))->bank != IR_BANK_SCALAR) continue;
    ir_replace(f, ir_def(phi, 0), accumulate(l, block, phi));
    ir_remove(f, phi);
    l->has_replaced_phi = true;
  }
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)c;
  (void)options;
  lowering l = {.f = f, .plans = arena_new(ir_scratch(f), block_plan, f->blocks.count)};
  uint32_t logical_count = f->blocks.count;
  plan_blocks(&l);
  lay_out_gates(&l);
  ir_each_block(block, f) {
    if (block->waits) link_gate(&l, block);
    if (!block->waits) link_plain_jumps(&l, block);
    link_successors(&l, block);
  }
  if (f->blocks.count == logical_count) return;
  l.ssa = ir_ssa_new(f, IR_LINEAR);
  ir_each_block(block, f) {
    if (block->waits) fill_gate(&l, block);
  }
  if (l.has_replaced_phi) ir_sweep(f);
}

const pass gcn_exec_masks_pass = {
    .name = "exec-masks",
    .description = "turn divergent branches into lane masks and skips",
    .needs = IR_HAS_MACHINE_OPS,
    .refuses = IR_HAS_EXEC_MASKS,
    .gives = IR_HAS_EXEC_MASKS,
    .run_on_function = run,
};
