/* Spilling. A spilled value is written behind its definition and read in front of each use. The choice is a
 * linear scan: where too many values are live, the one that stays live longest goes. A second scan
 * lets values that are never live together share a dword. */
#include "r600/schedule/scheduler.h"

/* A dword of scratch memory, and the positions between which it is in use. */
typedef struct cell {
  uint32_t first, last;
  uint32_t dword;
  uint32_t next[2]; /* the cells with the same first and the same last position, plus one */
} cell;

typedef struct spiller {
  ir_function *f;
  uint32_t *ends;  /* by value: the last position at which it is live */
  uint32_t *homes; /* by value: its cell plus one, if spilled. The edges of a phi write the next cell. */
  uint32_t value_count;
  vec(cell) cells;
} spiller;

static void find_ends(const spiller *s, const r600_live *live) {
  uint32_t position = 0;
  ir_each_block(block, s->f) {
    ir_each_inst(inst, block) {
      inst->mark = ++position;
      for (unsigned i = 0; inst->op != IR_PHI && i < inst->src_count; i++)
        s->ends[ir_src(inst, i)] = position;
    }
    vec_each(v, live[block->index].out) s->ends[*v] = position;
  }
}

static cell cell_of_edges(const ir_inst *phi) {
  cell edges = {.first = phi->mark, .last = phi->block->last->mark};
  vec_each(pred, phi->block->logical.preds) {
    edges.first = MIN(edges.first, (*pred)->last->mark);
    edges.last = MAX(edges.last, (*pred)->last->mark);
  }
  return edges;
}

static void add_cells(spiller *s, ir_value v) {
  const ir_inst *def = ir_def_of(s->f, v);
  vec_push(ir_scratch(s->f), s->cells, (cell){.first = def->mark, .last = s->ends[v]});
  s->homes[v] = s->cells.count;
  if (def->op == IR_PHI) vec_push(ir_scratch(s->f), s->cells, cell_of_edges(def));
}

/* Spilling gains little on a value that is used soon. But if many such need one channel, it is all that is
 * left to try. */
static void evict_longest(spiller *s, u32_vec *active, uint32_t position, unsigned most) {
  unsigned soon = MIN(most + 1, 2 * R600_CHANNELS);
  uint32_t *longest = active->at;
  vec_each(v, *active) longest = s->ends[*v] > s->ends[*longest] ? v : longest;
  if (s->ends[*longest] <= position || s->ends[*longest] - ir_def_of(s->f, *longest)->mark <= soon) return;
  add_cells(s, *longest);
  r600_of(s->f)->spills++;
  *longest = active->at[active->count - 1];
  active->count--;
}

static void choose(spiller *s, unsigned most) {
  u32_vec active = {0};
  ir_each_block(block, s->f) {
    ir_each_inst(inst, block) {
      ir_each_def(def, inst) {
        if (!r600_is_register(s->f, def->value)) continue;
        vec_push(ir_scratch(s->f), active, def->value);
        if (active.count <= most) continue;
        uint32_t kept = 0;
        vec_each(v, active) {
          if (s->ends[*v] > inst->mark) active.at[kept++] = *v;
        }
        active.count = kept;
        if (kept > most) evict_longest(s, &active, inst->mark, most);
      }
    }
  }
}

static void share_dwords(const spiller *s) {
  enum { STARTS, ENDS };
  uint32_t positions = vec_last(s->f->blocks)->last->mark + 1;
  uint32_t *lists[] = {arena_new(ir_scratch(s->f), uint32_t, positions),
                       arena_new(ir_scratch(s->f), uint32_t, positions)};
  for (uint32_t i = 0; i < s->cells.count; i++) {
    cell *each = &s->cells.at[i];
    each->next[STARTS] = lists[STARTS][each->first];
    each->next[ENDS] = lists[ENDS][each->last];
    lists[STARTS][each->first] = lists[ENDS][each->last] = i + 1;
  }
  u32_vec spare = {0};
  for (uint32_t position = 0; position < positions; position++) {
    for (uint32_t at = lists[STARTS][position]; at; at = s->cells.at[at - 1].next[STARTS])
      s->cells.at[at - 1].dword = spare.count ? vec_pop(spare) : r600_of(s->f)->scratch_dwords++;
    for (uint32_t at = lists[ENDS][position]; at; at = s->cells.at[at - 1].next[ENDS])
      vec_push(ir_scratch(s->f), spare, s->cells.at[at - 1].dword);
  }
}

/* Null unless `v` is spilled. */
static const cell *home_of(const spiller *s, ir_value v) {
  return v < s->value_count && s->homes[v] ? &s->cells.at[s->homes[v] - 1] : NULL;
}

static void reload_sources(const spiller *s, ir_inst *inst) {
  for (unsigned i = 0; i < inst->src_count; i++) {
    const cell *home = home_of(s, ir_src(inst, i));
    if (!home) continue;
    ir_builder b = ir_before(s->f, inst->op == IR_PHI ? inst->block->logical.preds.at[i]->last : inst);
    ir_set_src(s->f, inst, i, r600_insert_scratch_read(&b, 0, home->dword));
  }
}

/* The edges write a dword of their own, since the phi's may still be read on them. */
static void merge_in_memory(const spiller *s, ir_inst *phi) {
  uint32_t dword = home_of(s, ir_def(phi, 0))[1].dword;
  for (unsigned i = 0; i < phi->src_count; i++) {
    ir_builder b = ir_before(s->f, phi->block->logical.preds.at[i]->last);
    if (!ir_is_undef(s->f, ir_src(phi, i))) r600_insert_scratch_write(&b, ir_src(phi, i), 0, dword);
  }
  ir_builder b = ir_after(s->f, phi);
  ir_set_def(s->f, ir_def_of(s->f, r600_insert_scratch_read(&b, 0, dword)), 0, ir_def(phi, 0));
  ir_remove(s->f, phi);
}

void r600_spill(ir_function *f, const r600_live *live, unsigned most) {
  spiller s = {.f = f,
               .ends = arena_new(ir_scratch(f), uint32_t, f->values.count),
               .homes = arena_new(ir_scratch(f), uint32_t, f->values.count),
               .value_count = f->values.count};
  find_ends(&s, live);
  choose(&s, most);
  share_dwords(&s);
  ir_each_block(block, f) {
    ir_each_phi(phi, block) {
      if (home_of(&s, ir_def(phi, 0))) merge_in_memory(&s, phi);
    }
  }
  ir_each_block(block, f) {
    ir_each_inst(inst, block) reload_sources(&s, inst);
  }
  for (ir_value v = 1; v < s.value_count; v++) {
    if (!s.homes[v]) continue;
    ir_builder b = ir_after(f, ir_def_of(f, v));
    r600_insert_scratch_write(&b, v, 0, home_of(&s, v)->dword);
  }
}
