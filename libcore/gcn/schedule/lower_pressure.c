/* Lowers vector pressure by list scheduling from the bottom of a block. An instruction is ready once all
 * its readers are placed, and of the ready ones that which leaves the fewest values live goes next. */
#include "gcn/schedule/schedule.h"

/* Only the latest ready bundles compete, which bounds the time and keeps to the program's order. */
enum { MOST_CANDIDATES = 24 };

typedef struct node {
  ir_inst *head, *tail;
  uint32_t unplaced_readers;
  uint32_t previous_store; /* plus one; a store also follows every load since that one */
} node;

typedef struct listing {
  scheduler *s;
  value_set *live;
  vec(node) nodes;
  u32_vec ready; /* ascending */
  u32_vec order;
  unsigned peak;
} listing;

#define each_in_bundle(inst, n) for (ir_inst *inst = (n)->tail; inst != (n)->head->prev; inst = inst->prev)

static uint32_t accesses(const node *n) {
  return is_barrier(n->tail) || is_barrier(n->head) ? ISA_LOADS | ISA_STORES
                                                    : gcn_traits(n->tail) & (ISA_LOADS | ISA_STORES);
}

static void make_ready(listing *l, uint32_t index) {
  vec_push(ir_scratch(l->s->f), l->ready, index);
  uint32_t at = l->ready.count - 1;
  for (; at && l->ready.at[at - 1] > index; at--) l->ready.at[at] = l->ready.at[at - 1];
  l->ready.at[at] = index;
}

static void change_readers(listing *l, uint32_t index, int change) {
  l->nodes.at[index].unplaced_readers += (uint32_t)change;
  if (!l->nodes.at[index].unplaced_readers) make_ready(l, index);
}

/* An instruction of the region has its node's number plus one as its mark, and any other has 0. */
static void change_predecessors(listing *l, uint32_t index, int change) {
  const node *n = &l->nodes.at[index];
  each_in_bundle(inst, n) {
    ir_each_src(src, inst) {
      const ir_inst *def = ir_def_of(l->s->f, src->value);
      if (def && def->block == inst->block && def->mark && def->mark != index + 1)
        change_readers(l, def->mark - 1, change);
    }
  }
  if (accesses(n) && n->previous_store) change_readers(l, n->previous_store - 1, change);
  for (uint32_t i = n->previous_store; (accesses(n) & ISA_STORES) && i < index; i++) {
    if (accesses(&l->nodes.at[i])) change_readers(l, i, change);
  }
}

static int growth(const listing *l, const node *n) {
  int change = 0;
  uint32_t stamp = ++l->s->stamp;
  each_in_bundle(inst, n) {
    ir_each_def(def, inst) change -= def->bank == IR_BANK_VECTOR && value_set_has(l->live, def->value);
    ir_each_src(src, inst) {
      if (src->bank != IR_BANK_VECTOR || value_set_has(l->live, src->value) ||
          l->s->stamps[src->value] == stamp)
        continue;
      l->s->stamps[src->value] = stamp;
      change += gcn_is_variable(l->s->f, src);
    }
  }
  return change;
}

static void step_back(listing *l, const ir_inst *inst) {
  ir_each_def(def, inst) {
    if (def->bank == IR_BANK_VECTOR) value_set_remove(l->live, def->value);
  }
  ir_each_src(src, inst) {
    if (src->bank == IR_BANK_VECTOR && gcn_is_variable(l->s->f, src)) value_set_add(l->live, src->value);
  }
  l->peak = MAX(l->peak, l->live->count);
}

static void place_next(listing *l) {
  uint32_t best = l->ready.count - 1;
  int least = growth(l, &l->nodes.at[l->ready.at[best]]);
  for (uint32_t rank = 2; rank <= MIN(l->ready.count, MOST_CANDIDATES); rank++) {
    uint32_t at = l->ready.count - rank;
    int change = growth(l, &l->nodes.at[l->ready.at[at]]);
    if (change >= least) continue;
    best = at;
    least = change;
  }
  uint32_t index = l->ready.at[best];
  memmove(&l->ready.at[best], &l->ready.at[best + 1], (--l->ready.count - best) * sizeof(uint32_t));
  each_in_bundle(inst, &l->nodes.at[index]) step_back(l, inst);
  vec_push(ir_scratch(l->s->f), l->order, index);
  change_predecessors(l, index, -1);
}

static void find_nodes(listing *l, ir_inst *first, const ir_inst *end) {
  uint32_t previous_store = 0;
  for (ir_inst *inst = first; inst != end; inst = inst->next) {
    if (!gcn_ends_bundle(inst))
      vec_push(ir_scratch(l->s->f), l->nodes, (node){inst, inst, 0, previous_store});
    vec_last(l->nodes).tail = inst;
    inst->mark = l->nodes.count;
    if (accesses(&vec_last(l->nodes)) & ISA_STORES) previous_store = l->nodes.count;
  }
}

/* Arithmetic may pass any barrier that only orders memory. */
static bool pins_everything(const ir_inst *inst) {
  return inst->op == IR_CALL || inst->op == IR_INTRINSIC || inst->op == IR_ENTER_LANES ||
         (gcn_is_machine(inst) && inst->def_count && !ir_def(inst, 0));
}

static void rewrite(const listing *l, ir_inst *end) {
  vec_each(index, l->order) {
    const node *n = &l->nodes.at[*index];
    for (ir_inst *inst = n->tail, *previous; end != n->head; end = inst, inst = previous) {
      previous = inst->prev;
      ir_unlink(inst);
      ir_insert(end->block, end, inst);
    }
  }
}

unsigned lower_pressure(scheduler *s, ir_block *block, value_set *live) {
  unsigned old_peak = s->live->blocks[block->index].pressure[IR_BANK_VECTOR];
  ir_each_inst(inst, block) {
    if (pins_everything(inst)) return old_peak;
    inst->mark = 0;
  }
  listing l = {.s = s, .live = live};
  ir_inst *first = block->index ? ir_first_after_phis(block) : block->first->next;
  ir_inst *end = bundle_head(block->last);
  value_set_clear(live);
  gcn_add_live_outs(s->f, s->live, block, IR_BANK_VECTOR, live);
  step_back(&l, block->last);
  find_nodes(&l, first, end);
  for (uint32_t i = 0; i < l.nodes.count; i++) change_predecessors(&l, i, 1);
  for (uint32_t i = 0; i < l.nodes.count; i++) change_readers(&l, i, 0);
  while (l.ready.count && l.peak < old_peak) place_next(&l);
  if (l.peak >= old_peak) return old_peak;
  rewrite(&l, end);
  return l.peak;
}
