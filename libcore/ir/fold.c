/* The builder's simplifications. */
#include "ir/build.h"

ir_value ir_fold(ir_builder *b, const ir_expression *e) {
  bool adds_zero = e->op == IR_ADD && ir_is_const_equal(b->f, e->srcs[1], 0);
  return adds_zero ? e->srcs[0] : 0;
}

ir_value ir_fold_piece(ir_builder *b, ir_value v, unsigned offset, unsigned bits) {
  if (!ir_is_const(b->f, v)) return 0;
  return ir_const(b->f, bits, offset < 64 ? ir_const_value(b->f, v) >> offset : 0);
}
