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

typedef struct search {
  ir_function *f;
  liveness *live;
  uint32_t *seen_in; /* by value: the latest block that mentions it, plus one */
  uint32_t *latest;  /* by value: its latest mention plus one */
  vec(mention) mentions;
  ir_value *defines, *enters; /* by block: the value being followed, if the block does so */
  ir_block_vec work;
} search;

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

static void follow(search *s, ir_value v) {
  ir_function *f = s->f;
  ir_bank bank = ir_info(f, v)->bank;
  s->defines[ir_def_of(f, v)->block->index] = v;
  for (uint32_t at = s->latest[v]; at; at = s->mentions.at[at - 1].next) {
    mention m = s->mentions.at[at - 1];
    if (m.defines) s->defines[m.block] = v;
    if (!m.defines) vec_push(ir_scratch(f), s->work, f->blocks.at[m.block]);
  }
  while (s->work.count) {
    const ir_block *block = vec_pop(s->work);
    if (s->enters[block->index] == v) continue;
    s->enters[block->index] = v;
    u32_vec *in = &s->live->blocks[block->index].in[bank];
    if (!in->capacity) vec_reserve(ir_scratch(f), *in, 16);
    vec_push(ir_scratch(f), *in, v);
    vec_each(pred, block->edges[gcn_graph_of(bank)].preds) {
      if (s->defines[(*pred)->index] != v) vec_push(ir_scratch(f), s->work, *pred);
    }
  }
}

liveness gcn_find_live_ins(ir_function *f) {
  arena *scratch = ir_scratch(f);
  liveness live = {.blocks = arena_new(scratch, block_liveness, f->blocks.count)};
  if (f->blocks.count == 1) return live;
  search s = {.f = f,
              .live = &live,
              .seen_in = arena_new(scratch, uint32_t, f->values.count),
              .latest = arena_new(scratch, uint32_t, f->values.count),
              .defines = arena_new(scratch, ir_value, f->blocks.count),
              .enters = arena_new(scratch, ir_value, f->blocks.count)};
  ir_each_block(block, f) find_mentions(&s, block);
  for (ir_value v = 1; v < f->values.count; v++) {
    if (s.latest[v]) follow(&s, v);
  }
  gcn_each_bank(bank, f) job_check(ir_job(f), !live.blocks[0].in[bank].count);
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

typedef struct walk {
  ir_function *f;
  liveness *live;
  block_liveness *block;
  value_set sets[GCN_BANKS];
} walk;

static void set_kill(ir_operand *operand, bool kill) {
  operand->flags = (uint8_t)((operand->flags & ~IR_KILL) | (kill ? IR_KILL : 0));
}

static void note_crossing(const walk *w) {
  gcn_each_bank(bank, w->f) {
    for (uint32_t i = 0; i < w->sets[bank].count; i++) w->live->crosses_call[w->sets[bank].members[i]] = true;
  }
}

static void step_back(walk *w, ir_inst *inst) {
  uint32_t after[GCN_BANKS] = {0, w->sets[IR_BANK_SCALAR].count, w->sets[IR_BANK_VECTOR].count,
                               w->sets[IR_BANK_ACCUMULATOR].count};
  ir_each_def(def, inst) {
    if (!def->bank) continue;
    bool is_dead = !value_set_remove(&w->sets[def->bank], def->value);
    set_kill(def, is_dead);
    after[def->bank] += is_dead;
  }
  if (inst->op == IR_CALL) note_crossing(w);
  ir_each_src(src, inst) {
    if (src->bank) set_kill(src, !value_set_has(&w->sets[src->bank], src->value));
  }
  ir_each_src(src, inst) {
    if ((src->flags & IR_KILL) && gcn_is_variable(w->f, src)) value_set_add(&w->sets[src->bank], src->value);
  }
  gcn_each_bank(bank, w->f) {
    uint32_t before = w->sets[bank].count;
    w->block->pressure[bank] = MAX(w->block->pressure[bank], MAX(before, after[bank]));
    if (before + inst->def_count + inst->src_count > w->live->demand[bank]) {
      uint32_t demand = before + gcn_extra_registers(w->f, inst, bank);
      w->live->demand[bank] = MAX(w->live->demand[bank], demand);
    }
  }
}

void gcn_mark_kills(ir_function *f, liveness *live) {
  walk w = {.f = f, .live = live};
  live->crosses_call = gcn_of(f)->has_calls ? arena_new(ir_scratch(f), bool, f->values.count) : NULL;
  uint32_t *places = arena_new(ir_scratch(f), uint32_t, f->values.count);
  gcn_each_bank(bank, f) w.sets[bank] =
      (value_set){arena_array(ir_scratch(f), ir_value, f->values.count), places, 0};
  memset(live->pressure, 0, sizeof live->pressure);
  memset(live->demand, 0, sizeof live->demand);
  ir_each_block(block, f) {
    w.block = &live->blocks[block->index];
    memset(w.block->pressure, 0, sizeof w.block->pressure);
    gcn_each_bank(bank, f) gcn_add_live_outs(f, live, block, bank, &w.sets[bank]);
    for (ir_inst *inst = block->last; inst && inst->op != IR_PHI; inst = inst->prev) step_back(&w, inst);
    ir_each_phi(phi, block)
      set_kill(ir_defs(phi), !value_set_has(&w.sets[ir_defs(phi)->bank], ir_def(phi, 0)));
    gcn_each_bank(bank, f) {
      value_set_clear(&w.sets[bank]);
      live->pressure[bank] = MAX(live->pressure[bank], w.block->pressure[bank]);
      live->demand[bank] = MAX(live->demand[bank], live->pressure[bank]);
    }
  }
}
