#include "ir/ssa.h"

#include "ir/build.h"

typedef struct ir_ssa_block {
  uint32_t variable; /* the values are stale unless this is the current one */
  ir_value at_start, assigned;
} ir_ssa_block;

ir_ssa ir_ssa_new(ir_function *f, ir_graph graph) {
  return (ir_ssa){.f = f, .graph = graph, .blocks = arena_new(ir_scratch(f), ir_ssa_block, f->blocks.count)};
}

void ir_ssa_begin(ir_ssa *ssa, unsigned bits, ir_bank bank) {
  ssa->variable++;
  ssa->bits = bits;
  ssa->bank = bank;
}

static ir_ssa_block *state_of(const ir_ssa *ssa, const ir_block *block) {
  ir_ssa_block *state = &ssa->blocks[block->index];
  if (state->variable != ssa->variable) *state = (ir_ssa_block){.variable = ssa->variable};
  return state;
}

void ir_ssa_assign(ir_ssa *ssa, ir_block *block, ir_value at_end) { state_of(ssa, block)->assigned = at_end; }

static ir_value merge_at(ir_ssa *ssa, ir_block *block) {
  uint32_t pred_count = block->edges[ssa->graph].preds.count;
  if (!pred_count) return ir_undef(ssa->f, ssa->bits);
  ir_inst *phi = ir_phi(ssa->f, block, ssa->bits, pred_count);
  ir_info(ssa->f, ir_def(phi, 0))->bank = ssa->bank;
  vec_push(ir_scratch(ssa->f), ssa->unfinished, phi);
  return ir_def(phi, 0);
}

/* Climbs through blocks with one predecessor, then notes the answer in each of them. */
static ir_value find_at_start(ir_ssa *ssa, ir_block *block) {
  ir_block *top = block;
  ir_value found = state_of(ssa, top)->at_start;
  while (!found) {
    const ir_block_vec *preds = &top->edges[ssa->graph].preds;
    found = preds->count == 1 ? state_of(ssa, preds->at[0])->assigned : merge_at(ssa, top);
    if (found) break;
    top = preds->at[0];
    found = state_of(ssa, top)->at_start;
  }
  for (; block != top; block = block->edges[ssa->graph].preds.at[0]) state_of(ssa, block)->at_start = found;
  return state_of(ssa, top)->at_start = found;
}

ir_value ir_ssa_at_start(ir_ssa *ssa, ir_block *block) {
  ir_value found = find_at_start(ssa, block);
  while (ssa->unfinished.count) {
    ir_inst *phi = vec_pop(ssa->unfinished);
    for (unsigned i = 0; i < phi->src_count; i++) {
      ir_block *pred = phi->block->edges[ssa->graph].preds.at[i];
      ir_value assigned = state_of(ssa, pred)->assigned;
      ir_set_src(ssa->f, phi, i, assigned ? assigned : find_at_start(ssa, pred));
    }
  }
  return found;
}

ir_value ir_ssa_at_end(ir_ssa *ssa, ir_block *block) {
  ir_value assigned = state_of(ssa, block)->assigned;
  return assigned ? assigned : ir_ssa_at_start(ssa, block);
}
