#include "r600/machine.h"

ir_inst *r600_insert(ir_builder *b, unsigned op, unsigned def_count, unsigned src_count,
                     const ir_operand *srcs) {
  ir_inst *inst = ir_inst_new(b->f, op, def_count, src_count);
  for (unsigned i = 0; i < def_count; i++) {
    ir_value result = ir_new_def(b->f, inst, i, 32);
    ir_info(b->f, result)->bank = IR_BANK_VECTOR;
  }
  for (unsigned i = 0; i < src_count; i++) {
    ir_set_src(b->f, inst, i, srcs[i].value);
    ir_srcs(inst)[i].flags = srcs[i].flags;
  }
  inst->location = b->location;
  ir_insert(b->block, b->before, inst);
  return inst;
}

ir_value r600_insert_move(ir_builder *b, ir_operand source) {
  return ir_def(r600_insert(b, R600_FIRST_ALU_OP + R600_MOV, 1, 1, &source), 0);
}

/* A group has two ports to the constant cache, and each reads an aligned pair of dwords. */
unsigned r600_find_misfit(const ir_function *f, unsigned count, const ir_operand *srcs) {
  uint32_t pairs[2];
  for (unsigned i = 0, used = 0; i < count && count > COUNT_OF(pairs); i++) {
    const ir_inst *constant = ir_def_if(f, srcs[i].value, R600_P_CONSTANT);
    if (!constant) continue;
    uint32_t pair = (uint32_t)constant->offset / 2 * R600_CONSTANT_BUFFERS + constant->imm;
    if (used && (pairs[0] == pair || pairs[used - 1] == pair)) continue;
    if (used == COUNT_OF(pairs)) return i;
    pairs[used++] = pair;
  }
  return count;
}

void r600_insert_scratch_write(ir_builder *b, ir_value v, ir_value index, uint32_t offset) {
  ir_operand none = r600_operand(ir_undef(b->f, 32));
  ir_operand srcs[] = {r600_operand(v), none, none, none, r600_operand(index), none, none, none};
  ir_inst *write = r600_insert(b, R600_P_SCRATCH_WRITE, 0, R600_CHANNELS * (index ? 2 : 1), srcs);
  write->offset = (int32_t)offset;
  write->flags = IR_MUST_STAY;
  write->memory.space = IR_SPACE_PRIVATE;
}

ir_value r600_insert_scratch_read(ir_builder *b, ir_value index, uint32_t offset) {
  ir_operand none = r600_operand(ir_undef(b->f, 32)), srcs[] = {r600_operand(index), none, none, none};
  ir_inst *read = r600_fetches_scratch(r600_of(b->f)->chip)
                      ? r600_insert(b, R600_P_SCRATCH_READ, 1, index != 0, srcs)
                      : r600_insert(b, R600_P_SCRATCH_IMPORT, 1, index ? R600_CHANNELS : 0, srcs);
  read->offset = (int32_t)offset;
  read->memory.space = IR_SPACE_PRIVATE;
  return ir_def(read, 0);
}

const char *r600_machine_op_name(const void *context, unsigned op) {
  static const char *const names[] = {
#define X(NAME, text) text,
      R600_PSEUDO_OPS(X)
#undef X
  };
  (void)context;
  return op < R600_FIRST_ALU_OP ? names[op - IR_FIRST_MACHINE_OP]
                                : r600_info_of(op - R600_FIRST_ALU_OP)->name;
}
