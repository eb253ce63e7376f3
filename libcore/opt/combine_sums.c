/* Regroups 64-bit sums so that the scalar terms come together and the lanes' own term is added last. A
 * work-item's element then has the address scalar + zext(32 bits), which a memory instruction adds itself. */
#include "ir/known_bits.h"
#include "opt/combine.h"
#include "opt/scalars.h"

typedef struct mixed_sum {
  ir_value scalar, vector; /* both 0 if it is no such sum */
} mixed_sum;

static mixed_sum mixed_sum_of(const ir_function *f, const ir_inst *add) {
  if (!add) return (mixed_sum){0};
  ir_value x = ir_resolved_src(f, add, 0), y = ir_resolved_src(f, add, 1);
  if (opt_is_scalar(f, x) == opt_is_scalar(f, y)) return (mixed_sum){0};
  mixed_sum sum = opt_is_scalar(f, x) ? (mixed_sum){x, y} : (mixed_sum){y, x};
  /* A constant stays outermost, where it can become an offset. */
  return ir_is_const(f, sum.scalar) ? (mixed_sum){0} : sum;
}

static ir_value regroup_add(ir_builder *b, const ir_inst *add) {
  ir_function *f = b->f;
  mixed_sum outer = mixed_sum_of(f, add);
  mixed_sum inner = mixed_sum_of(f, ir_def_if(f, outer.vector, IR_ADD));
  if (!inner.vector) return 0;
  if (!ir_has_one_use(f, outer.vector) && !ir_fits_unsigned(f, inner.vector, 32)) return 0;
  return ir_op2(b, IR_ADD, ir_op2(b, IR_ADD, outer.scalar, inner.scalar), inner.vector);
}

static ir_value distribute_shift(ir_builder *b, const ir_inst *shift) {
  ir_function *f = b->f;
  uint64_t count = 0;
  mixed_sum sum = mixed_sum_of(f, ir_def_if(f, ir_match_shift(f, ir_def(shift, 0), IR_SHL, &count), IR_ADD));
  if (!sum.vector || count >= 32 || !ir_fits_unsigned(f, sum.vector, 32 - (unsigned)count)) return 0;
  ir_value scalar = ir_op2_imm(b, IR_SHL, sum.scalar, count);
  return ir_op2(b, IR_ADD, scalar, ir_op2_imm(b, IR_SHL, sum.vector, count));
}

ir_value opt_regroup_sum(ir_builder *b, const ir_inst *inst) {
  if (ir_bits(b->f, ir_def(inst, 0)) != 64) return 0;
  return inst->op == IR_ADD ? regroup_add(b, inst) : distribute_shift(b, inst);
}
