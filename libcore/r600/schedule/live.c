/* Liveness on the logical graph, found by climbing from each use to the definition. */
#include "r600/schedule/scheduler.h"

typedef struct use {
  ir_block *block;
  uint32_t next;
  bool at_end; /* by a phi of its successor */
} use;

typedef struct finder {
  const ir_function *f;
  r600_live *live;
  vec(use) uses;
  uint32_t *first_use; /* by value */
  ir_block_vec work;
} finder;

static void note_use(finder *k, ir_value v, ir_block *block, bool at_end) {
  if (!r600_is_register(k->f, v) || (!at_end && ir_def_of(k->f, v)->block == block)) return;
  vec_push(ir_scratch(k->f), k->uses, (use){block, k->first_use[v], at_end});
  k->first_use[v] = k->uses.count;
}

/* Values are added one at a time, so a set that has this one has it last. */
static bool add_once(const finder *k, u32_vec *set, ir_value v) {
  if (set->count && vec_last(*set) == v) return false;
  vec_push(ir_scratch(k->f), *set, v);
  return true;
}

static void climb(finder *k, ir_value v, const use *from) {
  const ir_block *home = ir_def_of(k->f, v)->block;
  if (from->at_end) add_once(k, &k->live[from->block->index].out, v);
  vec_push(ir_scratch(k->f), k->work, from->block);
  while (k->work.count) {
    const ir_block *block = vec_pop(k->work);
    if (block == home || !add_once(k, &k->live[block->index].in, v)) continue;
    vec_each(pred, block->logical.preds) {
      if (add_once(k, &k->live[(*pred)->index].out, v)) vec_push(ir_scratch(k->f), k->work, *pred);
    }
  }
}

r600_live *r600_find_live(const ir_function *f) {
  finder k = {.f = f, .live = arena_new(ir_scratch(f), r600_live, f->blocks.count)};
  if (f->blocks.count == 1) return k.live;
  k.first_use = arena_new(ir_scratch(f), uint32_t, f->values.count);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      bool is_phi = inst->op == IR_PHI;
      for (unsigned i = 0; i < inst->src_count; i++)
        note_use(&k, ir_src(inst, i), is_phi ? block->logical.preds.at[i] : block, is_phi);
    }
  }
  for (ir_value v = 1; v < f->values.count; v++) {
    for (uint32_t at = k.first_use[v]; at; at = k.uses.at[at - 1].next) climb(&k, v, &k.uses.at[at - 1]);
  }
  return k.live;
}
