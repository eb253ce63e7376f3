#include "opt/scalars.h"

void opt_guess_parameters(ir_function *f, const ir_inst *params) {
  bool has_registers = f->properties & IR_HAS_ABI;
  ir_each_def(def, params)
    ir_info(f, def->value)->divergent = has_registers ? def->reg >= REG_VGPR0 : !f->is_entry;
}
