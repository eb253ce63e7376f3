#include "ir/build.h"

ir_inst *ir_emit(ir_builder *b, unsigned op, size_t def_count, size_t src_count, const ir_value *srcs) {
  ir_inst *inst = ir_inst_new(b->f, op, def_count, src_count);
  inst->flags = b->flags;
  inst->location = b->location;
  for (unsigned i = 0; i < src_count; i++) ir_set_src(b->f, inst, i, srcs[i]);
  ir_insert(b->block, b->before, inst);
  return inst;
}

ir_value ir_build(ir_builder *b, ir_op op, unsigned bits, uint32_t imm, unsigned src_count,
                  const ir_value *srcs) {
  ir_value few[4] = {0};
  ir_value *resolved = src_count <= COUNT_OF(few) ? few : arena_array(ir_scratch(b->f), ir_value, src_count);
  for (unsigned i = 0; i < src_count; i++) resolved[i] = ir_resolve(b->f, srcs[i]);
  if (ir_generic_ops[op].traits & IR_PURE) {
    ir_value folded = ir_fold(b, &(ir_expression){op, bits, imm, src_count, resolved});
    if (folded) return folded;
  }
  ir_inst *inst = ir_emit(b, op, 1, src_count, resolved);
  inst->imm = imm;
  return ir_new_def(b->f, inst, 0, bits);
}

ir_value ir_op1(ir_builder *b, ir_op op, ir_value x) { return ir_convert(b, op, ir_bits(b->f, x), x); }

ir_value ir_op2(ir_builder *b, ir_op op, ir_value x, ir_value y) {
  return ir_build(b, op, ir_bits(b->f, x), 0, 2, (ir_value[]){x, y});
}

ir_value ir_op3(ir_builder *b, ir_op op, ir_value x, ir_value y, ir_value z) {
  return ir_build(b, op, ir_bits(b->f, x), 0, 3, (ir_value[]){x, y, z});
}

ir_value ir_op2_imm(ir_builder *b, ir_op op, ir_value x, uint64_t y) {
  bool is_shift = op == IR_SHL || op == IR_LSHR || op == IR_ASHR;
  return ir_op2(b, op, x, ir_const(b->f, is_shift ? 32 : ir_bits(b->f, x), y));
}

ir_value ir_convert(ir_builder *b, ir_op op, unsigned bits, ir_value x) {
  return ir_build(b, op, bits, 0, 1, &x);
}

ir_value ir_resize(ir_builder *b, ir_op extension, unsigned bits, ir_value x) {
  unsigned from = ir_bits(b->f, x);
  return from == bits ? x : ir_convert(b, bits < from ? IR_TRUNC : extension, bits, x);
}

ir_value ir_signed_const(ir_builder *b, unsigned bits, int64_t constant) {
  if (bits <= 64 || constant >= 0) return ir_const(b->f, bits, (uint64_t)constant);
  return ir_convert(b, IR_SEXT, bits, ir_const(b->f, 64, (uint64_t)constant));
}

ir_value ir_not(ir_builder *b, ir_value x) {
  return ir_op2(b, IR_XOR, x, ir_signed_const(b, ir_bits(b->f, x), -1));
}

ir_value ir_icmp(ir_builder *b, ir_int_predicate predicate, ir_value x, ir_value y) {
  return ir_build(b, IR_ICMP, 1, predicate, 2, (ir_value[]){x, y});
}

ir_value ir_fcmp(ir_builder *b, unsigned relations, ir_value x, ir_value y) {
  return ir_build(b, IR_FCMP, 1, relations, 2, (ir_value[]){x, y});
}

ir_value ir_select(ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false) {
  return ir_build(b, IR_SELECT, ir_bits(b->f, if_true), 0, 3, (ir_value[]){condition, if_true, if_false});
}

ir_value ir_collect(ir_builder *b, unsigned count, const ir_value *pieces) {
  unsigned bits = 0;
  for (unsigned i = 0; i < count; i++) bits += ir_bits(b->f, pieces[i]);
  return count == 1 ? pieces[0] : ir_build(b, IR_COLLECT, bits, 0, count, pieces);
}

void ir_split(ir_builder *b, ir_value whole, unsigned count, ir_value *pieces) {
  whole = ir_resolve(b->f, whole);
  unsigned bits = ir_bits(b->f, whole) / count;
  ir_inst *split = NULL;
  for (unsigned i = 0; i < count; i++) {
    pieces[i] = count == 1 ? whole : ir_fold_piece(b, whole, i * bits, bits);
    if (pieces[i]) continue;
    if (!split) {
      split = ir_emit(b, IR_SPLIT, count, 1, &whole);
      for (unsigned k = 0; k < count; k++) ir_new_def(b->f, split, k, bits);
    }
    pieces[i] = ir_def(split, i);
  }
}

ir_value ir_load(ir_builder *b, ir_memory memory, ir_value address, int32_t offset, unsigned bits) {
  ir_inst *load = ir_emit(b, IR_LOAD, 1, 1, &address);
  load->memory = memory;
  load->offset = offset;
  return ir_new_def(b->f, load, 0, bits);
}

void ir_store(ir_builder *b, ir_memory memory, ir_value address, int32_t offset, ir_value v) {
  ir_inst *store = ir_emit(b, IR_STORE, 0, 2, (ir_value[]){address, v});
  store->memory = memory;
  store->offset = offset;
}

ir_inst *ir_phi(ir_function *f, ir_block *block, unsigned bits, unsigned src_count) {
  ir_inst *phi = ir_inst_new(f, IR_PHI, 1, src_count);
  ir_new_def(f, phi, 0, bits);
  ir_insert(block, block->first, phi);
  return phi;
}

void ir_jump(ir_builder *b, ir_block *target) {
  ir_emit(b, IR_JUMP, 0, 0, NULL);
  ir_add_edge(b->f, IR_LOGICAL, b->block, target);
}

void ir_branch(ir_builder *b, ir_value condition, ir_block *if_true, ir_block *if_false) {
  job_check(ir_job(b->f), if_true != if_false);
  ir_emit(b, IR_BRANCH, 0, 1, &condition);
  ir_add_edge(b->f, IR_LOGICAL, b->block, if_true);
  ir_add_edge(b->f, IR_LOGICAL, b->block, if_false);
}
