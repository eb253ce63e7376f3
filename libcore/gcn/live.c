/* Each value is followed backwards from its uses to its definitions, so the work is proportional to the
 * size of the answer. */
#include "gcn/live.h"

value_set value_set_new(const ir_function *f) {
  return (value_set){.members = arena_array(ir_scratch(f), ir_value, f->values.count),
                     .places = arena_new(ir_scratch(f), uint32_t, f->values.count)};
}

/* A block that uses a value from outside, or that defines it once more. */
typedef struct mention {
  uint32_t block : 31, defines : 1;
  uint32_t next; /* the value's previous mention plus one */
} mention;

/* A block as the search sees it, for one graph. */
typedef struct node {
  ir_value stops; /* the value being followed, if the block defines it or it is known to enter */

  uint32_t count;   /* of the bank's values that enter */
  ir_value *cursor; /* where the next of them is listed */
  struct node **preds, **preds_end;
} node;

typedef struct search {
  ir_function *f;
  uint32_t *seen_in; /* by value: the latest block that mentions it, plus one */
  uint32_t *latest;  /* by value: its latest mention plus one */
  vec(mention) mentions;
  node *nodes[IR_GRAPH_COUNT];

  /* Room for the blocks that each value enters, which are also the queue of its search. */
  node **room, **room_end;
} search;

typedef struct range {
  ir_value value;
  uint32_t count;
  node **entered;
} range;

static void add_mention(search *s, ir_value v, const ir_block *block, bool defines) {
  vec_push(ir_scratch(s->f), s->mentions, (mention){block->index & INT32_MAX, defines, s->latest[v]});
  s->latest[v] = s->mentions.count;
}

static void note_use(search *s, ir_value v, const ir_block *block) {
  if (s->seen_in[v] == block->index + 1) return;
  s->seen_in[v] = block->index + 1;
  if (ir_info(s->f, v)->kind == IR_RESULT) add_mention(s, v, block, false);
}

/* The block whose phis take values from this one, and this one's place among its predecessors. */
static const ir_block *phi_successor(const ir_block *block, ir_bank bank, unsigned *index) {
  const ir_edges *edges = &block->edges[gcn_graph_of(bank)];
  if (edges->succ_count != 1 || edges->succs[0]->first->op != IR_PHI) return NULL;
  *index = ir_pred_index(edges->succs[0], gcn_graph_of(bank), block);
  return edges->succs[0];
}

static void find_mentions(search *s, const ir_block *block) {
  ir_each_inst(inst, block) {
    ir_each_src(src, inst) {
      if (src->bank && inst->op != IR_PHI) note_use(s, src->value, block);
    }
    ir_each_def(def, inst) {
      s->seen_in[def->value] = block->index + 1;
      if (def->bank && ir_def_of(s->f, def->value) != inst) add_mention(s, def->value, block, true);
    }
  }
  gcn_each_bank(bank, s->f) {
    unsigned index = 0;
    const ir_block *succ = phi_successor(block, bank, &index);
    if (!succ) continue;
    ir_each_phi(phi, succ) {
      if (ir_defs(phi)->bank == bank) note_use(s, ir_src(phi, index), block);
    }
  }
}

static void copy_graph(search *s, ir_graph graph) {
  const ir_function *f = s->f;
  node *nodes = s->nodes[graph] = arena_array(ir_scratch(f), node, f->blocks.count);
  node **preds = arena_array(ir_scratch(f), node *, 2 * f->blocks.count);
  for (uint32_t i = 0; i < f->blocks.count; i++) {
    nodes[i] = (node){.preds = preds};
    vec_each(pred, f->blocks.at[i]->edges[graph].preds) *preds++ = &nodes[(*pred)->index];
    nodes[i].preds_end = preds;
  }
}

/* A value enters each block once at most. */
static void make_room_for_value(search *s) {
  enum { VALUES_AT_ONCE = 8 };
  size_t blocks = s->f->blocks.count;
  if ((size_t)(s->room_end - s->room) >= blocks) return;
  s->room = arena_array(ir_scratch(s->f), node *, VALUES_AT_ONCE * blocks);
  s->room_end = s->room + VALUES_AT_ONCE * blocks;
}

static range follow(search *s, node *nodes, ir_value v) {
  const ir_function *f = s->f;
  make_room_for_value(s);
  node **first = s->room, **next = first, **end = first;
  nodes[ir_def_of(f, v)->block->index].stops = v;
  for (uint32_t at = s->latest[v]; at; at = s->mentions.at[at - 1].next) {
    mention m = s->mentions.at[at - 1];
    nodes[m.block].stops = v;
    if (!m.defines) *end++ = &nodes[m.block];
  }
  for (; next != end; next++) {
    node *entered = *next;
    entered->count++;
    for (node **pred = entered->preds, **last = entered->preds_end; pred != last; pred++) {
      if ((*pred)->stops == v) continue;
      (*pred)->stops = v;
      *end++ = *pred;
    }
  }
  s->room = end;
  return (range){v, (uint32_t)(end - first), first};
}

static void list_by_block(const search *s, liveness *live, ir_bank bank, const range *ranges,
                          uint32_t count) {
  node *nodes = s->nodes[gcn_graph_of(bank)];
  size_t total = 0;
  for (uint32_t i = 0; i < count; i++) total += ranges[i].count;
  ir_value *storage = arena_array(&s->f->arena, ir_value, total);
  for (uint32_t i = 0; i < s->f->blocks.count; i++) {
    live->blocks[i].in[bank] = (u32_vec){.at = storage, .count = nodes[i].count};
    nodes[i].cursor = storage;
    storage += nodes[i].count;
    nodes[i].count = 0;
  }
  for (const range *r = ranges; r != ranges + count; r++) {
    ir_value v = r->value;
    for (node **entered = r->entered, **end = entered + r->count; entered != end; entered++)
      *(*entered)->cursor++ = v;
  }
}

static void find_live_ins(ir_function *f, liveness *live) {
  arena *scratch = ir_scratch(f);
  search s = {.f = f,
              .seen_in = arena_new(scratch, uint32_t, f->values.count),
              .latest = arena_new(scratch, uint32_t, f->values.count)};
  copy_graph(&s, IR_LOGICAL);
  copy_graph(&s, IR_LINEAR);
  ir_each_block(block, f) find_mentions(&s, block);
  u32_vec travellers = {0};
  for (ir_value v = 1; v < f->values.count; v++) {
    if (s.latest[v]) vec_push(scratch, travellers, v);
  }
  range *ranges = arena_array(scratch, range, travellers.count);
  gcn_each_bank(bank, f) {
    uint32_t count = 0;
    vec_each(v, travellers) {
      if (ir_info(f, *v)->bank == bank) ranges[count++] = follow(&s, s.nodes[gcn_graph_of(bank)], *v);
    }
    if (count) list_by_block(&s, live, bank, ranges, count);
    job_check(ir_job(f), !live->blocks[0].in[bank].count);
  }
}

liveness *gcn_find_liveness(ir_function *f) {
  liveness *live = arena_new(&f->arena, liveness, 1);
  live->blocks = arena_new(&f->arena, block_liveness, f->blocks.count);
  if (f->blocks.count > 1) find_live_ins(f, live);
  gcn_mark_kills(f, live);
  return live;
}

void gcn_add_live_outs(const ir_function *f, const liveness *live, const ir_block *block, ir_bank bank,
                       value_set *set) {
  const ir_edges *edges = &block->edges[gcn_graph_of(bank)];
  for (unsigned i = 0; i < edges->succ_count; i++) {
    vec_each(v, live->blocks[edges->succs[i]->index].in[bank]) value_set_add(set, *v);
  }
  unsigned index = 0;
  const ir_block *succ = phi_successor(block, bank, &index);
  if (!succ) return;
  ir_each_phi(phi, succ) {
    if (ir_defs(phi)->bank == bank && ir_def_of(f, ir_src(phi, index)))
      value_set_add(set, ir_src(phi, index));
  }
}

static bool appears_earlier(const ir_inst *inst, const ir_operand *src) {
  for (const ir_operand *other = ir_srcs(inst); other != src; other++) {
    if (other->value == src->value) return true;
  }
  return false;
}

/* Free operands let a result take the register of a source that dies. Tuples and fixed registers may
 * need a copy of a source, and a result clear of them all. */
unsigned gcn_extra_registers(const ir_function *f, const ir_inst *inst, ir_bank bank) {
  unsigned results = 0;
  unsigned copies = 0;
  unsigned dying = 0;
  unsigned flags = 0;
  ir_each_def(def, inst) {
    results += def->bank == bank;
    flags |= def->bank == bank ? def->flags : 0;
  }
  ir_each_src(src, inst) {
    if (src->bank != bank) continue;
    flags |= src->flags;
    bool is_copy = !gcn_is_variable(f, src) || appears_earlier(inst, src);
    bool is_free = !(src->flags & (IR_FIXED | IR_JOINED | IR_TIED)) && gcn_is_variable(f, src) &&
                   !(src + 1 != src_end && (src[1].flags & IR_JOINED));
    copies += is_copy && !is_free;
    dying += !is_copy && (src->flags & IR_KILL);
  }
  if (inst->op == IR_CALL || inst->op == IR_RETURN) return 0;
  if (copies || (flags & (IR_FIXED | IR_JOINED | IR_TIED)) || (inst->flags & IR_LATE_KILL))
    return copies + results;
  return results > dying ? results - dying : 0;
}

/* Positions count up as the walk goes backwards. A value is live if its last use lies in the current block,
 * where the block's end counts as a use of whatever leaves it. */
typedef struct walk {
  ir_function *f;
  liveness *live;
  uint32_t *last_use; /* by value */
  uint32_t position, block_end, latest_call;
  uint32_t count[GCN_BANKS], peak[GCN_BANKS];
} walk;

static void set_kill(ir_operand *operand, bool kill) {
  operand->flags = (uint8_t)((operand->flags & ~IR_KILL) | (kill ? IR_KILL : 0));
}

static void leave_block(walk *w, ir_value v, ir_bank bank) {
  w->count[bank] += w->last_use[v] != w->block_end;
  w->last_use[v] = w->block_end;
}

static void start_at_end(walk *w, const ir_block *block, ir_bank bank) {
  const ir_edges *edges = &block->edges[gcn_graph_of(bank)];
  w->count[bank] = 0;
  if (!edges->succ_count) return;
  const u32_vec *first = &w->live->blocks[edges->succs[0]->index].in[bank];
  uint32_t *last_use = w->last_use, end = w->block_end;
  vec_each(v, *first) last_use[*v] = end;
  w->count[bank] = first->count;
  if (edges->succ_count == 2) {
    vec_each(v, w->live->blocks[edges->succs[1]->index].in[bank]) leave_block(w, *v, bank);
  }
  unsigned index = 0;
  const ir_block *succ = phi_successor(block, bank, &index);
  if (!succ) return;
  ir_each_phi(phi, succ) {
    if (ir_defs(phi)->bank == bank && ir_def_of(w->f, ir_src(phi, index)))
      leave_block(w, ir_src(phi, index), bank);
  }
}

static void note_crossing(const walk *w, ir_value v) {
  if (w->latest_call > w->last_use[v]) w->live->crosses_call[v] = true;
}

static void make_room_for_dead_results(walk *w, const ir_inst *inst) {
  uint32_t count[GCN_BANKS];
  memcpy(count, w->count, sizeof count);
  ir_each_def(def, inst) {
    count[def->bank] += def->bank != IR_BANK_NONE;
    w->peak[def->bank] = MAX(w->peak[def->bank], count[def->bank]);
  }
}

/* These two are true if an operand is constrained, and so may need registers beyond those of live values. */
static bool end_lifetimes(walk *w, const ir_inst *inst) {
  unsigned flags = 0;
  ir_each_def(def, inst) {
    if (!def->bank) continue;
    bool is_dead = w->last_use[def->value] < w->block_end;
    set_kill(def, is_dead);
    if (w->latest_call && !is_dead) note_crossing(w, def->value);
    flags |= def->flags;
    w->last_use[def->value] = 0;
    w->count[def->bank] -= !is_dead;
  }
  if (flags & IR_KILL) make_room_for_dead_results(w, inst);

  return flags & (IR_FIXED | IR_JOINED);
}

static bool start_lifetimes(walk *w, const ir_inst *inst) {
  const ir_value_info *values = w->f->values.at;
  const uint32_t position = w->position, block_end = w->block_end;
  unsigned flags = 0;
  ir_each_src(src, inst) {
    if (!src->bank) continue;
    if (values[src->value].kind != IR_RESULT) {
      flags |= IR_FIXED;
      set_kill(src, true);
      continue;
    }
    uint32_t *last_use = &w->last_use[src->value];
    bool is_new = *last_use < block_end;
    flags |= src->flags;
    *last_use = is_new ? position : *last_use;
    set_kill(src, *last_use == position);
    w->count[src->bank] += is_new;
  }
  return flags & (IR_FIXED | IR_JOINED | IR_TIED);
}

static void step_back(walk *w, const ir_inst *inst) {
  w->position++;
  bool is_constrained = end_lifetimes(w, inst) | (inst->flags & IR_LATE_KILL);
  if (inst->op == IR_CALL) w->latest_call = w->position;
  is_constrained |= start_lifetimes(w, inst);
  for (unsigned bank = 0; bank < GCN_BANKS; bank++) w->peak[bank] = MAX(w->peak[bank], w->count[bank]);
  if (!is_constrained) return;
  liveness *live = w->live;
  live->widest = MAX(live->widest, (uint32_t)inst->def_count + inst->src_count);
  gcn_each_bank(bank, w->f) {
    if (w->count[bank] + inst->def_count + inst->src_count <= live->demand[bank]) continue;
    uint32_t demand = w->count[bank] + gcn_extra_registers(w->f, inst, bank);
    live->demand[bank] = MAX(live->demand[bank], demand);
  }
}

static void walk_block(walk *w, const ir_block *block) {
  block_liveness *result = &w->live->blocks[block->index];
  w->block_end = ++w->position;
  gcn_each_bank(bank, w->f) start_at_end(w, block, bank);
  memcpy(w->peak, w->count, sizeof w->peak);
  for (const ir_inst *inst = block->last; inst && inst->op != IR_PHI; inst = inst->prev) step_back(w, inst);
  ir_each_phi(phi, block) {
    bool is_dead = w->last_use[ir_def(phi, 0)] < w->block_end;
    set_kill(ir_defs(phi), is_dead);
    if (!is_dead) note_crossing(w, ir_def(phi, 0));
  }
  gcn_each_bank(bank, w->f) {
    for (uint32_t i = 0; w->latest_call > w->block_end && i < result->in[bank].count; i++)
      note_crossing(w, result->in[bank].at[i]);
    result->pressure[bank] = w->peak[bank];
    w->live->pressure[bank] = MAX(w->live->pressure[bank], w->peak[bank]);
    w->live->demand[bank] = MAX(w->live->demand[bank], w->peak[bank]);
  }
}

void gcn_mark_kills(ir_function *f, liveness *live) {
  walk w = {.f = f, .live = live, .last_use = arena_new(ir_scratch(f), uint32_t, f->values.count)};
  *live = (liveness){.blocks = live->blocks};
  if (gcn_of(f)->has_calls) live->crosses_call = arena_new(&f->arena, bool, f->values.count);
  ir_each_block(block, f) walk_block(&w, block);
}
