#include "ir/cfg.h"

#include "ir/build.h"

ir_block *ir_split_block(ir_function *f, ir_inst *first) {
  ir_block *head = first->block;
  ir_block *tail = ir_block_new(f);
  tail->first = first;
  tail->last = head->last;
  head->last = first->prev;
  *(first->prev ? &first->prev->next : &head->first) = NULL;
  first->prev = NULL;
  ir_each_inst(inst, tail) inst->block = tail;
  for (unsigned i = 0; i < head->logical.succ_count; i++) {
    ir_block *succ = head->logical.succs[i];
    tail->logical.succs[tail->logical.succ_count++] = succ;
    succ->logical.preds.at[ir_pred_index(succ, IR_LOGICAL, head)] = tail;
  }
  head->logical.succ_count = 0;
  return tail;
}

ir_block *ir_split_edge(ir_function *f, ir_block *from, unsigned succ) {
  ir_block *to = from->logical.succs[succ];
  ir_block *middle = ir_block_new(f);
  ir_insert(middle, NULL, ir_inst_new(f, IR_JUMP, 0, 0));
  from->logical.succs[succ] = middle;
  vec_push(&f->arena, middle->logical.preds, from);
  middle->logical.succs[middle->logical.succ_count++] = to;
  to->logical.preds.at[ir_pred_index(to, IR_LOGICAL, from)] = middle;
  return middle;
}

void ir_remove_edge(ir_block *from, unsigned succ) {
  ir_block *to = from->logical.succs[succ];
  unsigned index = ir_pred_index(to, IR_LOGICAL, from);
  ir_block *last_pred = vec_pop(to->logical.preds);
  to->logical.preds.at[index] = last_pred;
  ir_each_phi(phi, to) {
    phi->src_count--;
    ir_srcs(phi)[index] = ir_srcs(phi)[phi->src_count];
  }
  from->logical.succs[succ] = from->logical.succs[1];
  from->logical.succs[1] = NULL;
  from->logical.succ_count--;
}

/* Drops the predecessors of `to` that now lead to `funnel`, which takes the last place. */
static void replace_funnelled_preds(ir_function *f, ir_block *to, ir_block *funnel, const bool *moved) {
  ir_block_vec *preds = &to->logical.preds;
  ir_each_phi(phi, to) {
    ir_inst *merged = ir_phi(f, funnel, ir_bits(f, ir_def(phi, 0)), funnel->logical.preds.count);
    unsigned kept = 0;
    for (unsigned i = 0; i < preds->count; i++) {
      if (moved[i]) ir_srcs(merged)[i - kept] = ir_srcs(phi)[i];
      if (!moved[i]) ir_srcs(phi)[kept++] = ir_srcs(phi)[i];
    }
    phi->src_count = (uint16_t)(kept + 1);
    ir_srcs(phi)[kept].value = 0;
    ir_set_src(f, phi, kept, ir_def(merged, 0));
  }
  unsigned kept = 0;
  for (unsigned i = 0; i < preds->count; i++) {
    if (!moved[i]) preds->at[kept++] = preds->at[i];
  }
  preds->count = kept;
}

ir_block *ir_funnel_edges(ir_function *f, ir_block *to, const ir_block_vec *preds) {
  ir_block *funnel = ir_block_new(f);
  vec_each(pred, *preds) {
    ir_edges *edges = &(*pred)->logical;
    edges->succs[edges->succs[0] != to] = funnel;
  }
  bool *moved = arena_new(ir_scratch(f), bool, to->logical.preds.count);
  for (unsigned i = 0; i < to->logical.preds.count; i++) {
    ir_block *pred = to->logical.preds.at[i];
    moved[i] = pred->logical.succs[0] == funnel || pred->logical.succs[1] == funnel;
    if (moved[i]) vec_push(&f->arena, funnel->logical.preds, pred);
  }
  replace_funnelled_preds(f, to, funnel, moved);
  ir_builder b = ir_at_end(f, funnel);
  ir_jump(&b, to);
  return funnel;
}
