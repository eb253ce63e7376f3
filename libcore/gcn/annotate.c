/* Liveness of registers after allocation. As for values, vectors follow logical edges and scalars linear
 * ones, so the counts are the pressure that the allocator had to meet. Machine code alone could not tell
 * them, since a write under a mask leaves other lanes alive. */
#include "gcn/annotate.h"

#include "gcn/machine.h"

typedef struct bank_walk {
  ir_function *f;
  ir_graph graph;
  unsigned first, end; /* the bank's registers */
  regset *live_in;     /* by block */
} bank_walk;

static bool is_in_bank(const bank_walk *w, const ir_operand *operand) {
  return operand->reg >= w->first && operand->reg + operand->dwords <= w->end;
}

static regset live_out(const bank_walk *w, const ir_block *block) {
  const ir_edges *edges = &block->edges[w->graph];
  regset live = {0};
  for (unsigned i = 0; i < edges->succ_count; i++) regset_unite(&live, &w->live_in[edges->succs[i]->index]);
  return live;
}

static unsigned count_of(const regset *set) {
  unsigned count = 0;
  for (size_t i = 0; i < COUNT_OF(set->words); i++) count += (unsigned)__builtin_popcountll(set->words[i]);
  return count;
}

/* Moves `live` from behind the instruction to before it. Returns the more of the registers that hold
 * something just before it and just after it. */
static unsigned step_back(const bank_walk *w, const ir_inst *inst, regset *live) {
  ir_each_def(def, inst) {
    if (is_in_bank(w, def) && inst->op != IR_PARAMS) regset_add(live, def->reg, def->dwords);
  }
  unsigned after = count_of(live);
  ir_each_def(def, inst) {
    if (is_in_bank(w, def)) regset_remove(live, def->reg, def->dwords);
  }
  ir_each_src(src, inst) {
    if (is_in_bank(w, src)) regset_add(live, src->reg, src->dwords);
  }
  return MAX(after, count_of(live));
}

/* A register that nothing has written yet holds nothing, though an undefined operand may name it, or a
 * write to one of its lanes. */
static regset *find_written_in(const bank_walk *w) {
  regset *written = arena_new(ir_scratch(w->f), regset, w->f->blocks.count);
  for (bool grew = true; grew;) {
    grew = false;
    ir_each_block(block, w->f) {
      regset out = written[block->index];
      ir_each_inst(inst, block) {
        ir_each_def(def, inst) {
          if (is_in_bank(w, def)) regset_add(&out, def->reg, def->dwords);
        }
      }
      for (unsigned i = 0; i < block->linear.succ_count; i++) {
        regset *next = &written[block->linear.succs[i]->index], before = *next;
        regset_unite(next, &out);
        grew |= memcmp(&before, next, sizeof before) != 0;
      }
    }
  }
  return written;
}

static void find_live_ins(bank_walk *w) {
  const regset *written = find_written_in(w);
  w->live_in = arena_new(ir_scratch(w->f), regset, w->f->blocks.count);
  for (bool grew = true; grew;) {
    grew = false;
    ir_each_block_reverse(block, w->f) {
      regset live = live_out(w, block);
      for (const ir_inst *inst = block->last; inst; inst = inst->prev) step_back(w, inst, &live);
      regset_intersect(&live, &written[block->index]);
      grew |= memcmp(&live, &w->live_in[block->index], sizeof live) != 0;
      w->live_in[block->index] = live;
    }
  }
}

/* A block that only steers lanes is outside the logical graph, and keeps what the next one needs. */
static void count_live(bank_walk w, object_annotation *annotations) {
  find_live_ins(&w);
  regset following = {0};
  ir_each_block_reverse(block, w.f) {
    bool is_outside = block->index && !block->edges[w.graph].preds.count;
    regset live = is_outside ? following : live_out(&w, block);
    for (const ir_inst *inst = block->last; inst; inst = inst->prev) {
      object_annotation *a = &annotations[inst->mark - 1];
      *(w.graph == IR_LOGICAL ? &a->live_vgprs : &a->live_sgprs) = step_back(&w, inst, &live);
    }
    if (!is_outside) following = w.live_in[block->index];
  }
}

void gcn_annotate(ir_function *f, gcn_stream *s) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      const ir_location *source = inst->location ? &f->module->locations.at[inst->location - 1] : NULL;
      object_annotation annotation = {0};
      if (source && source->line)
        annotation = (object_annotation){.file = source->file, .line = source->line};
      vec_push(&s->arena, s->annotations, annotation);
      inst->mark = s->annotations.count;
    }
  }
  count_live((bank_walk){f, IR_LOGICAL, REG_VGPR0, REG_COUNT, NULL}, s->annotations.at);
  count_live((bank_walk){f, IR_LINEAR, REG_SGPR0, REG_VCC + 2, NULL}, s->annotations.at);
}
