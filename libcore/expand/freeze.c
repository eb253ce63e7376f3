/* The IR has no poison, only flags that may have lied and undef. A freeze hides both until calls are inlined
 * and slots promoted. Then all that a frozen value comes from is in sight, and can be made to keep no secret.
 */
#include "expand/expander.h"

enum { PROMISES = IR_NO_NAN | IR_NO_INF | IR_NO_UNSIGNED_WRAP | IR_NO_SIGNED_WRAP | IR_EXACT | IR_IN_BOUNDS };

typedef vec(ir_inst *) inst_vec;

static void withdraw_promises(ir_function *f, const inst_vec *freezes) {
  bool *seen = arena_new(ir_scratch(f), bool, f->values.count);
  inst_vec work = {0};
  vec_each(freeze, *freezes) vec_push(ir_scratch(f), work, *freeze);
  while (work.count) {
    ir_inst *inst = vec_pop(work);
    if (inst->op == IR_LOAD) inst->imm = 0; /* its range */
    if (inst->op != IR_PHI && !(ir_traits(inst) & IR_PURE)) continue;
    inst->flags &= (uint16_t)~PROMISES;
    for (unsigned i = 0; i < inst->src_count; i++) {
      ir_value v = ir_src(inst, i);
      if (ir_is_undef(f, v)) ir_set_src(f, inst, i, ir_const(f, ir_bits(f, v), 0));
      if (!ir_def_of(f, v) || seen[v]) continue;
      seen[v] = true;
      vec_push(ir_scratch(f), work, ir_def_of(f, v));
    }
  }
}

bool expand_freezes(ir_function *f) {
  inst_vec freezes = {0};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_FREEZE) vec_push(ir_scratch(f), freezes, inst);
    }
  }
  if (!freezes.count) return false;
  withdraw_promises(f, &freezes);
  vec_each(freeze, freezes) {
    ir_inst *def = ir_def_of(f, ir_resolve(f, ir_src(*freeze, 0)));
    if (def) def->flags &= (uint16_t)~(IR_CONTRACT | IR_REASSOCIATE); /* it also stands for a fence */
    ir_replace(f, ir_def(*freeze, 0), ir_src(*freeze, 0));
    ir_remove(f, *freeze);
  }
  return true;
}
