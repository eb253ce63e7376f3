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
  from->logical.succ_count--;
}
