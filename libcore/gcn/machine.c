#include "gcn/machine.h"

const char *gcn_op_name(const void *context, unsigned op) {
  (void)context;
  return isa_name((isa_op)(op - IR_FIRST_MACHINE_OP));
}

ir_inst *gcn_emit(ir_builder *b, isa_op op, unsigned def_count, const ir_operand *defs, unsigned src_count,
                  const ir_operand *srcs) {
  ir_inst *inst = ir_inst_unfilled(b->f, IR_FIRST_MACHINE_OP + op, def_count, src_count);
  inst->flags = b->flags;
  inst->location = b->location;
  for (unsigned i = 0; i < def_count; i++) {
    ir_defs(inst)[i] = defs[i];
    if (defs[i].value) ir_info(b->f, defs[i].value)->def = inst;
    if (!defs[i].value) inst->flags |= IR_MUST_STAY;
  }
  for (unsigned i = 0; i < src_count; i++) {
    ir_srcs(inst)[i] = srcs[i];
    ir_info(b->f, srcs[i].value)->uses++;
  }
  ir_insert(b->block, b->before, inst);
  return inst;
}

ir_builder gcn_before_terminator(ir_function *f, ir_block *block) {
  ir_inst *head = block->last;
  while (gcn_ends_bundle(head)) head = head->prev;
  return ir_before(f, head);
}

bool gcn_is_rematerialisable(const ir_function *f, const ir_inst *inst) {
  return (gcn_is(inst, ISA_V_MOV_B32) || gcn_is(inst, ISA_S_MOV_B32)) && ir_is_const(f, ir_src(inst, 0));
}

regset gcn_call_clobbers(const ir_function *f, const ir_inst *call) {
  const abi_layout *layout = call->call->layout;
  regset clobbers = {0};
  regset_add(&clobbers, 0, REG_TTMP0);
  regset_add(&clobbers, REG_VGPR0, REG_COUNT - REG_VGPR0);
  regset_subtract(&clobbers, &layout->preserved);
  const ir_function *callee =
      call->call->callee ? f->module->symbols.at[call->call->callee - 1].function : NULL;
  if (layout->internal && callee && callee->machine && gcn_of(callee)->has_clobbers)
    regset_intersect(&clobbers, &gcn_of(callee)->clobbers);
  regset_unite(&clobbers, &layout->results.registers);
  regset borrowed = abi_frame_registers(layout), own = abi_frame_registers(f->layout);
  regset_subtract(&borrowed, &own);
  regset_unite(&clobbers, &borrowed);
  regset_add(&clobbers, REG_VCC, 2);
  if (layout->return_address != REG_NONE) regset_add(&clobbers, layout->return_address, 2);
  return clobbers;
}
