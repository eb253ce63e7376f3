#include "opt/clone.h"

cloner opt_cloner(const ir_function *from, ir_function *to) {
  return (cloner){from, to, arena_new(ir_scratch(to), ir_value, from->values.count), from->values.count};
}

ir_value opt_copy_of(const cloner *c, ir_value v) {
  v = ir_resolve(c->from, v);
  if (v < c->value_count && c->copies[v]) return c->copies[v];
  if (c->from == c->to) return v;
  unsigned bits = ir_bits(c->from, v);
  return ir_is_const(c->from, v) ? ir_const(c->to, bits, ir_const_value(c->from, v)) : ir_undef(c->to, bits);
}

/* Its sources are still the original's. */
static ir_inst *clone_instruction(cloner *c, const ir_inst *inst) {
  ir_function *to = c->to;
  ir_inst *copy = ir_inst_new(to, inst->op, inst->def_count, inst->src_count);
  memcpy(copy, inst, sizeof *inst + (inst->def_count + inst->src_count) * sizeof(ir_operand));
  for (unsigned i = 0; i < inst->def_count; i++)
    c->copies[ir_def(inst, i)] = ir_new_def(to, copy, i, ir_bits(c->from, ir_def(inst, i)));
  if (inst->op == IR_CALL) copy->call = arena_copy(&to->arena, inst->call, sizeof *inst->call);
  if (inst->op == IR_INTRINSIC) copy->name = arena_string(&to->arena, inst->name, strlen(inst->name));
  return copy;
}

ir_block *opt_clone_blocks(cloner *c, const ir_block *first, const ir_block *last) {
  ir_function *to = c->to;
  uint32_t shift = to->blocks.count - first->index;
  for (uint32_t i = first->index; i <= last->index; i++) {
    ir_block *copy = ir_block_new(to);
    ir_each_inst(inst, c->from->blocks.at[i]) {
      if (i != first->index || (inst->op != IR_PHI && inst->op != IR_PARAMS))
        ir_insert(copy, NULL, clone_instruction(c, inst));
    }
  }
  for (uint32_t i = first->index; i <= last->index; i++) {
    const ir_edges *edges = &c->from->blocks.at[i]->logical;
    ir_block *copy = to->blocks.at[i + shift];
    ir_each_inst(inst, copy) {
      ir_each_src(src, inst) {
        src->value = ir_resolve(to, opt_copy_of(c, src->value));
        ir_info(to, src->value)->uses++;
      }
    }
    for (unsigned k = 0; k < edges->succ_count; k++) {
      ir_block *succ = edges->succs[k];
      bool is_copied = succ->index > first->index && succ->index <= last->index;
      copy->logical.succs[copy->logical.succ_count++] = is_copied ? to->blocks.at[succ->index + shift] : succ;
    }
    if (i == first->index) continue;
    vec_each(pred, edges->preds)
      vec_push(&to->arena, copy->logical.preds, to->blocks.at[(*pred)->index + shift]);
  }
  return to->blocks.at[first->index + shift];
}

uint32_t opt_count_instructions(const ir_function *f, const ir_block *first, const ir_block *last) {
  uint32_t count = 0;
  for (uint32_t i = first->index; i <= last->index; i++) {
    ir_each_inst(inst, f->blocks.at[i]) count++;
  }
  return count;
}
