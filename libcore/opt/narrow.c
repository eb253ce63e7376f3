/* The vector unit is 32 bits wide, and most 64-bit arithmetic in a kernel is on indices that either fit
 * in 32 bits or are cut to them. */
#include "ir/known_bits.h"
#include "opt/combine.h"

static ir_value low_half(ir_builder *b, ir_value v) { return ir_convert(b, IR_TRUNC, 32, v); }

static bool has_zero_low_half(const ir_function *f, ir_value v) {
  return (uint32_t)ir_known_bits(f, v).zeros == UINT32_MAX;
}

static ir_value high_half(ir_builder *b, ir_value v, unsigned depth) {
  ir_function *f = b->f;
  uint64_t constant;
  ir_value x = ir_match_shift(f, v, IR_SHL, &constant);
  if (x && constant >= 32) return ir_op2_imm(b, IR_SHL, low_half(b, x), constant - 32);
  x = ir_match_imm(f, v, IR_MUL, &constant);
  if (x && !(uint32_t)constant) return ir_op2_imm(b, IR_MUL, low_half(b, x), constant >> 32);
  const ir_inst *def = ir_def_of(f, v);
  if (depth && def && (def->op == IR_ADD || def->op == IR_SUB) && has_zero_low_half(f, ir_src(def, 1))) {
    ir_value first = high_half(b, ir_resolved_src(f, def, 0), depth - 1);
    return ir_op2(b, def->op, first, high_half(b, ir_resolved_src(f, def, 1), depth - 1));
  }
  ir_value halves[2];
  ir_split(b, v, 2, halves);
  return halves[1];
}

enum { HIGH_HALF_DEPTH = 2 };

/* The operation of `inst` on the low halves of its sources. Bits that were disjoint still are, which lets an
 * address shed the constant. */
static ir_value on_low_halves(ir_builder *b, const ir_inst *inst) {
  ir_value srcs[3];
  for (unsigned i = 0; i < inst->src_count; i++) {
    ir_value v = ir_resolved_src(b->f, inst, i);
    srcs[i] = ir_bits(b->f, v) == 64 ? low_half(b, v) : v;
  }
  ir_builder flagged = ir_with_flags(b, inst->op == IR_OR ? inst->flags & IR_EXACT : 0);
  return ir_build(&flagged, inst->op, inst->op == IR_ICMP ? 1 : 32, inst->imm, inst->src_count, srcs);
}

static bool has_short_count(const ir_function *f, const ir_inst *shift) {
  return ir_fits_unsigned(f, ir_resolved_src(f, shift, 1), 5);
}

/* Whether the low half of the result depends on the low halves of the sources alone. */
static bool carries_only_upward(const ir_function *f, const ir_inst *inst) {
  switch (inst->op) {
  case IR_ADD:
  case IR_SUB:
  case IR_MUL:
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_SELECT: return true;
  case IR_SHL: return has_short_count(f, inst);
  default: return false;
  }
}

static ir_value narrow_truncation(ir_builder *b, const ir_inst *trunc) {
  ir_function *f = b->f;
  ir_value wide = ir_src(trunc, 0);
  unsigned bits = ir_bits(f, ir_def(trunc, 0));
  const ir_inst *def = ir_def_of(f, wide);
  if (bits > 32 || !def || !ir_has_one_use(f, wide) || def->block->loop != trunc->block->loop) return 0;
  return carries_only_upward(f, def) ? ir_resize(b, IR_ZEXT, bits, on_low_halves(b, def)) : 0;
}

static bool sources_fit_unsigned(const ir_function *f, const ir_inst *inst) {
  return ir_fits_unsigned(f, ir_src(inst, 1), 32) && ir_fits_unsigned(f, ir_src(inst, 0), 32);
}

static bool sources_fit_signed(const ir_function *f, const ir_inst *inst, unsigned bits) {
  return ir_fits_signed(f, ir_src(inst, 1), bits) && ir_fits_signed(f, ir_src(inst, 0), bits);
}

static ir_value narrow_compare(ir_builder *b, const ir_inst *inst) {
  if (sources_fit_signed(b->f, inst, 32)) return on_low_halves(b, inst);
  if (!sources_fit_unsigned(b->f, inst)) return 0;
  ir_int_predicate predicate = inst->imm >= IR_SLT ? inst->imm - (IR_SLT - IR_ULT) : inst->imm;
  ir_value x = low_half(b, ir_src(inst, 0));
  return ir_icmp(b, predicate, x, low_half(b, ir_src(inst, 1)));
}

static ir_value narrow_right_shift(ir_builder *b, const ir_inst *inst) {
  ir_function *f = b->f;
  ir_value x = ir_src(inst, 0);
  ir_op extension = inst->op == IR_ASHR ? IR_SEXT : IR_ZEXT;
  uint64_t count;
  if (ir_match_shift(f, ir_def(inst, 0), inst->op, &count)) {
    if (count >= 32)
      return ir_convert(b, extension, 64,
                        ir_op2_imm(b, inst->op, high_half(b, x, HIGH_HALF_DEPTH), count - 32));
    if (has_zero_low_half(f, x))
      return ir_op2_imm(b, IR_SHL, ir_convert(b, extension, 64, high_half(b, x, HIGH_HALF_DEPTH)),
                        32 - count);
  }
  bool fits = extension == IR_SEXT ? ir_fits_signed(f, x, 32) : ir_fits_unsigned(f, x, 32);
  return fits && has_short_count(f, inst) ? ir_convert(b, extension, 64, on_low_halves(b, inst)) : 0;
}

/* One source has only a low half, and the other only a high half. */
static ir_value join_halves(ir_builder *b, const ir_inst *inst) {
  for (unsigned side = 0; side < 2; side++) {
    ir_value low = ir_src(inst, side), high = ir_src(inst, 1 - side);
    if (!ir_def_if(b->f, high, IR_SHL) && !ir_def_if(b->f, high, IR_AND) && !ir_is_const(b->f, high))
      continue;
    if (!has_zero_low_half(b->f, high) || !ir_fits_unsigned(b->f, low, 32)) continue;
    ir_value halves[2];
    halves[0] = low_half(b, low);
    halves[1] = high_half(b, high, HIGH_HALF_DEPTH);
    return ir_collect(b, 2, halves);
  }
  return 0;
}

/* What `v` is the `extension` of, if that has 32 bits; else 0. */
static ir_value unextended(ir_function *f, ir_value v, ir_op extension) {
  if (ir_is_undef(f, v)) return ir_undef(f, 32);
  if (ir_is_const(f, v)) {
    bool fits = extension == IR_SEXT ? ir_fits_signed(f, v, 32) : ir_fits_unsigned(f, v, 32);
    return fits ? ir_const(f, 32, ir_const_value(f, v)) : 0;
  }
  ir_value narrow = ir_match(f, v, extension);
  return narrow && ir_bits(f, narrow) == 32 ? narrow : 0;
}

static ir_value narrow_phi(ir_builder *b, const ir_inst *phi) {
  ir_function *f = b->f;
  const ir_inst *model = NULL;
  for (unsigned i = 0; i < phi->src_count && !model; i++) model = ir_def_of(f, ir_src(phi, i));
  if (!model || (model->op != IR_SEXT && model->op != IR_ZEXT)) return 0;
  ir_each_src(src, phi) {
    if (!unextended(f, src->value, model->op)) return 0;
  }
  ir_inst *narrow = ir_inst_new(f, IR_PHI, 1, phi->src_count);
  for (unsigned i = 0; i < phi->src_count; i++)
    ir_set_src(f, narrow, i, unextended(f, ir_src(phi, i), model->op));
  ir_insert(b->block, b->before, narrow);
  ir_builder behind_phis = ir_after(f, narrow);
  return ir_convert(&behind_phis, model->op, 64, ir_new_def(f, narrow, 0, 32));
}

static ir_value narrow_result(ir_builder *b, const ir_inst *inst) {
  ir_function *f = b->f;
  switch (inst->op) {
  case IR_PHI: return narrow_phi(b, inst);
  case IR_LSHR:
  case IR_ASHR: return narrow_right_shift(b, inst);
  case IR_UDIV:
  case IR_UREM:
  case IR_UMIN:
  case IR_UMAX: return sources_fit_unsigned(f, inst) ? ir_convert(b, IR_ZEXT, 64, on_low_halves(b, inst)) : 0;
  case IR_SDIV:
  case IR_SREM:
  case IR_SMIN:
  case IR_SMAX:
    if (!sources_fit_signed(f, inst, inst->op == IR_SDIV ? 31 : 32)) return 0;
    return ir_convert(b, IR_SEXT, 64, on_low_halves(b, inst));
  default:
    if (!carries_only_upward(f, inst)) return 0;
    if (ir_fits_unsigned(f, ir_def(inst, 0), 32)) return ir_convert(b, IR_ZEXT, 64, on_low_halves(b, inst));
    return inst->op == IR_OR ? join_halves(b, inst) : 0;
  }
}

ir_value opt_narrow(ir_builder *b, const ir_inst *inst) {
  ir_function *f = b->f;
  if (ir_bits(f, ir_def(inst, 0)) == 64) return narrow_result(b, inst);
  if ((inst->op != IR_TRUNC && inst->op != IR_ICMP) || ir_bits(f, ir_src(inst, 0)) != 64) return 0;
  return inst->op == IR_TRUNC ? narrow_truncation(b, inst) : narrow_compare(b, inst);
}
