/* Spilling. A spilled value is written behind its definition and read in front of each use. The choice is a
 * linear scan: where too many values are live, the one that stays live longest goes. */
#include "r600/schedule/scheduler.h"

typedef struct spiller {
  ir_function *f;
  uint32_t *ends;  /* by value: the last position at which it is live */
  uint32_t *cells; /* by value: its dword of scratch memory plus one, if spilled */
  uint32_t value_count;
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

/* Spilling gains nothing on a value that is used at once. */
static void evict_longest(const spiller *s, u32_vec *active, uint32_t position) {
  enum { SHORT = 2 * R600_CHANNELS };
  uint32_t *longest = active->at;
  vec_each(v, *active) longest = s->ends[*v] > s->ends[*longest] ? v : longest;
  if (s->ends[*longest] <= position || s->ends[*longest] - ir_def_of(s->f, *longest)->mark <= SHORT) return;
  s->cells[*longest] = ++r600_of(s->f)->scratch_dwords;
  r600_of(s->f)->spills++;
  *longest = active->at[active->count - 1];
  active->count--;
}

static void choose(const spiller *s, unsigned most) {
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
        if (kept > most) evict_longest(s, &active, inst->mark);
      }
    }
  }
}

static uint32_t cell_of(const spiller *s, ir_value v) { return v < s->value_count ? s->cells[v] : 0; }

static void reload_sources(const spiller *s, ir_inst *inst) {
  for (unsigned i = 0; i < inst->src_count; i++) {
    uint32_t cell = cell_of(s, ir_src(inst, i));
    if (!cell) continue;
    ir_builder b = ir_before(s->f, inst->op == IR_PHI ? inst->block->logical.preds.at[i]->last : inst);
    ir_set_src(s->f, inst, i, r600_insert_scratch_read(&b, 0, cell - 1));
  }
}

/* The edges write a dword of their own, since the phi's may still be read on them. */
static void merge_in_memory(const spiller *s, ir_inst *phi) {
  uint32_t cell = r600_of(s->f)->scratch_dwords++;
  for (unsigned i = 0; i < phi->src_count; i++) {
    ir_builder b = ir_before(s->f, phi->block->logical.preds.at[i]->last);
    if (!ir_is_undef(s->f, ir_src(phi, i))) r600_insert_scratch_write(&b, ir_src(phi, i), 0, cell);
  }
  ir_builder b = ir_after(s->f, phi);
  ir_set_def(s->f, ir_def_of(s->f, r600_insert_scratch_read(&b, 0, cell)), 0, ir_def(phi, 0));
  ir_remove(s->f, phi);
}

void r600_spill(ir_function *f, const r600_live *live, unsigned most) {
  spiller s = {f, arena_new(ir_scratch(f), uint32_t, f->values.count),
               arena_new(ir_scratch(f), uint32_t, f->values.count), f->values.count};
  find_ends(&s, live);
  choose(&s, most);
  ir_each_block(block, f) {
    ir_each_phi(phi, block) {
      if (cell_of(&s, ir_def(phi, 0))) merge_in_memory(&s, phi);
    }
  }
  ir_each_block(block, f) {
    ir_each_inst(inst, block) reload_sources(&s, inst);
  }
  for (ir_value v = 1; v < s.value_count; v++) {
    if (!s.cells[v]) continue;
    ir_builder b = ir_after(f, ir_def_of(f, v));
    r600_insert_scratch_write(&b, v, 0, s.cells[v] - 1);
  }
}
