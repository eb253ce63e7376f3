#include "opt/scalars.h"

#include "opt/alias.h"

static bool is_scalar_operation(const ir_inst *inst) {
  if (inst->op == IR_INPUT) return inst->imm > IR_INPUT_LOCAL_ID_Z;
  if (inst->op == IR_LOAD) return opt_is_invariant_load(inst) || (inst->memory.flags & IR_UNCLOBBERED);
  return (ir_traits(inst) & (IR_PURE | IR_FLOAT_MATH)) == IR_PURE;
}

void opt_guess_scalars_from(ir_function *f, const ir_inst *inst, bool sources_are_scalar) {
  if (inst->op == IR_PARAMS) {
    bool has_registers = f->properties & IR_HAS_ABI;
    ir_each_def(def, inst)
      ir_info(f, def->value)->divergent = has_registers ? def->reg >= REG_VGPR0 : !f->is_entry;
    return;
  }
  bool is_scalar = sources_are_scalar && is_scalar_operation(inst);
  ir_each_def(def, inst) ir_info(f, def->value)->divergent = !is_scalar;
}

void opt_guess_scalars(ir_function *f, const ir_inst *inst) {
  bool are_scalar = is_scalar_operation(inst);
  for (unsigned i = 0; are_scalar && i < inst->src_count; i++) are_scalar = opt_is_scalar(f, ir_src(inst, i));
  opt_guess_scalars_from(f, inst, are_scalar);
}
