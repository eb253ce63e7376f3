/* Conversions between floats, and between floats and integers.
 *
 * Several of them round twice. That is harmless when the first step rounds to odd: it keeps two bits more
 * than the result has, and sets the lowest if anything was dropped. */
#include "expand/expander.h"

static bool is_native_float(const expander *e, unsigned bits) {
  return bits == 32 || (bits == 64 && takes(e, IR_FADD, 64));
}

bool is_legal_conversion(const expander *e, const ir_inst *inst) {
  unsigned from = width_of(e, ir_src(inst, 0));
  unsigned to = width_of(e, ir_def(inst, 0));
  if (inst->op == IR_FPTOSI && inst->imm && e->target->fptosi_wraps) return false;
  if (inst->op == IR_FPTOSI || inst->op == IR_FPTOUI) return to == 32 && is_native_float(e, from);
  if (inst->op != IR_FCONVERT) return from == 32 && is_native_float(e, to);
  unsigned other = from == 32 ? to : from;
  return (from == 32 || to == 32) && (other == 16 || is_native_float(e, other));
}

static ir_value one_if_nonzero(expander *e, ir_value x) {
  return width_of(e, x) == 32 ? op_imm(e, IR_UMIN, x, 1) : convert(e, IR_ZEXT, 32, is_nonzero(e, x));
}

/* With the low dword reduced to one bit, any double in the range of halves is a float. */
static ir_value double_to_half(expander *e, ir_value x) {
  const ir_value *limbs = limbs_of(e, x);
  ir_value odd = join(e, op_imm(e, IR_SHL, one_if_nonzero(e, limbs[0]), 31), limbs[1]);
  return convert(e, IR_FCONVERT, 16, convert(e, IR_FCONVERT, 32, odd));
}

static ir_value double_to_odd_float(expander *e, ir_value x) {
  ir_value nearest = convert(e, IR_FCONVERT, 32, x);
  ir_value back = op1(e, IR_FABS, convert(e, IR_FCONVERT, 64, nearest));
  ir_value magnitude = op1(e, IR_FABS, x);
  ir_value rounded_up = convert(e, IR_ZEXT, 32, ir_fcmp(&e->b, IR_GREATER, back, magnitude));
  ir_value odd = op_imm(e, IR_OR, op2(e, IR_SUB, nearest, rounded_up), 1);
  return select_if(e, ir_fcmp(&e->b, IR_LESS | IR_GREATER, back, magnitude), odd, nearest);
}

static ir_value to_bfloat(expander *e, ir_value x) {
  enum { QUIET_BIT = 1 << 22 };
  if (width_of(e, x) == 64) x = double_to_odd_float(e, x);
  ir_value odd = op_imm(e, IR_AND, op_imm(e, IR_LSHR, x, 16), 1);
  ir_value rounded = op_imm(e, IR_ADD, op2(e, IR_ADD, x, odd), 0x7fff);
  if (!(e->inst->flags & IR_NO_NAN)) {
    ir_value quieted = op_imm(e, IR_OR, x, QUIET_BIT);
    rounded = select_if(e, ir_fcmp(&e->b, IR_UNORDERED, x, x), quieted, rounded);
  }
  return convert(e, IR_TRUNC, 16, op_imm(e, IR_LSHR, rounded, 16));
}

static ir_value to_short_integer(expander *e, bool is_signed, unsigned bits, ir_value x) {
  ir_value whole = ir_build(&e->b, e->inst->op, 32, e->inst->imm, 1, &x);
  if (e->inst->imm && bits < 32) {
    whole = op_imm(e, is_signed ? IR_SMIN : IR_UMIN, whole, low_bits(bits - is_signed));
    if (is_signed) whole = op_imm(e, IR_SMAX, whole, ~low_bits(bits - 1));
  }
  return resize(e, is_signed ? IR_SEXT : IR_ZEXT, bits, whole);
}

/* The low half of a negative number needs 32 bits, which only a double has. */
static ir_value to_64_bits(expander *e, ir_op op, ir_value x) {
  ir_value whole = op1(e, IR_FTRUNC, x);
  ir_value high = op1(e, IR_FLOOR, fop_imm(e, IR_FMUL, whole, 0x1p-32));
  ir_value low = op3(e, IR_FMULADD, high, real(e, width_of(e, x), -0x1p32), whole);
  low = convert(e, IR_FPTOUI, 32, low);
  return join(e, low, convert(e, op, 32, high));
}

static ir_value magnitude_to_integer(expander *e, unsigned bits, ir_value x) {
  if (bits <= 64) return resize(e, IR_ZEXT, bits, to_64_bits(e, IR_FPTOUI, x));
  ir_value shift = op_imm(e, IR_SMAX, op_imm(e, IR_SUB, exponent_of(e, x), 64), 0);
  ir_value top = to_64_bits(e, IR_FPTOUI, op2(e, IR_LDEXP, x, negate(e, shift)));
  return op2(e, IR_SHL, convert(e, IR_ZEXT, bits, top), shift);
}

static ir_value to_long_integer(expander *e, bool is_signed, unsigned bits, ir_value x) {
  if (!is_signed) return magnitude_to_integer(e, bits, x);
  if (bits <= 64 && width_of(e, x) == 64) return resize(e, IR_SEXT, bits, to_64_bits(e, IR_FPTOSI, x));
  ir_value sign = resize(e, IR_SEXT, bits, sign_mask(e, x));
  return negate_if(e, sign, magnitude_to_integer(e, bits, op1(e, IR_FABS, x)));
}

static ir_value saturated(expander *e, bool is_signed, ir_value x, ir_value whole) {
  unsigned bits = width_of(e, whole);
  ir_value limit = real_power_of_two(e, width_of(e, x), (int)bits - is_signed);
  ir_value most = op_imm(e, IR_LSHR, ir_signed_const(&e->b, bits, -1), is_signed);
  whole = select_if(e, ir_fcmp(&e->b, IR_GREATER | IR_EQUAL, x, limit), most, whole);
  if (is_signed) {
    ir_value least = ir_not(&e->b, most);
    whole = select_if(e, ir_fcmp(&e->b, IR_LESS | IR_EQUAL, x, op1(e, IR_FNEG, limit)), least, whole);
  }
  ir_value gives_zero = fcompare_imm(e, is_signed ? IR_UNORDERED : IR_UNORDERED | IR_LESS, x, 0);
  return select_if(e, gives_zero, zero_like(e, whole), whole);
}

static ir_value to_integer(expander *e, bool is_signed, unsigned bits, ir_value x) {
  bool is_half = width_of(e, x) == 16;
  if (is_half) x = convert(e, IR_FCONVERT, 32, x);
  if (bits == 32 && is_signed && e->inst->imm && e->target->fptosi_wraps)
    return saturated(e, true, x, convert(e, IR_FPTOSI, 32, x));
  if (bits <= 32 || (is_half && !e->inst->imm)) return to_short_integer(e, is_signed, bits, x);
  ir_value whole = to_long_integer(e, is_signed, bits, x);
  return e->inst->imm ? saturated(e, is_signed, x, whole) : whole;
}

static ir_value from_64_bits(expander *e, ir_op op, unsigned bits, ir_value x) {
  ir_value high = convert(e, IR_TRUNC, 32, op_imm(e, IR_LSHR, x, 32));
  ir_value low = convert(e, IR_TRUNC, 32, x);
  if (bits == 64) {
    ir_value upper = op2(e, IR_LDEXP, convert(e, op, 64, high), dword(e, 32));
    return op2(e, IR_FADD, upper, convert(e, IR_UITOFP, 64, low));
  }
  ir_value shift;
  if (op == IR_UITOFP) {
    shift = op1(e, IR_CTLZ, high);
  } else {
    /* One sign bit must stay, even if the low dword starts with the other bit. */
    ir_value most = op_imm(e, IR_ADD, sign_mask(e, op2(e, IR_XOR, high, low)), 32);
    shift = op2(e, IR_UMIN, op_imm(e, IR_SUB, op1(e, IR_FIND_SIGN, high), 1), most);
  }
  ir_value moved = op2(e, IR_SHL, x, shift);
  ir_value sticky = one_if_nonzero(e, convert(e, IR_TRUNC, 32, moved));
  ir_value odd = op2(e, IR_OR, convert(e, IR_TRUNC, 32, op_imm(e, IR_LSHR, moved, 32)), sticky);
  ir_value rounded = convert(e, op, 32, odd);
  if (takes(e, IR_LDEXP, 32)) return op2(e, IR_LDEXP, rounded, op2(e, IR_SUB, dword(e, 32), shift));
  ir_value scale = real(e, 32, 0x1p32);
  return op2(e, IR_FMUL, rounded, op2(e, IR_SUB, scale, op_imm(e, IR_SHL, shift, mantissa_bits(32))));
}

static ir_value from_wide_integer(expander *e, bool is_signed, unsigned bits, ir_value x) {
  ir_value magnitude = is_signed ? op1(e, IR_ABS, x) : x;
  ir_value leading = convert(e, IR_TRUNC, 32, op1(e, IR_CTLZ, magnitude));
  ir_value shift = op_imm(e, IR_SMAX, op2(e, IR_SUB, dword(e, width_of(e, x) - 64), leading), 0);
  ir_value top = op2(e, IR_LSHR, magnitude, shift);
  ir_value sticky = convert(e, IR_ZEXT, 64, compare(e, IR_NE, op2(e, IR_SHL, top, shift), magnitude));
  ir_value odd = op2(e, IR_OR, convert(e, IR_TRUNC, 64, top), sticky);
  ir_value result = op2(e, IR_LDEXP, convert(e, IR_UITOFP, bits, odd), shift);
  return is_signed ? op2(e, IR_COPYSIGN, result, convert(e, IR_TRUNC, bits, sign_mask(e, x))) : result;
}

static ir_value from_integer(expander *e, ir_op op, unsigned bits, ir_value x) {
  /* An integer that a float cannot hold is too large for a half. */
  if (bits == 16) return convert(e, IR_FCONVERT, 16, convert(e, op, 32, x));
  bool is_signed = op == IR_SITOFP;
  ir_op extension = is_signed ? IR_SEXT : IR_ZEXT;
  if (width_of(e, x) == 1) return select_if(e, x, real(e, bits, is_signed ? -1 : 1), ir_const(e->f, bits, 0));
  if (width_of(e, x) > 64) return from_wide_integer(e, is_signed, bits, x);
  x = resize(e, extension, 32 * limb_count(width_of(e, x)), x);
  if (width_of(e, x) == 32) return convert(e, op, bits, x);
  if (ir_fits_unsigned(e->f, x, 32)) return convert(e, IR_UITOFP, bits, convert(e, IR_TRUNC, 32, x));
  if (is_signed && ir_fits_signed(e->f, x, 32)) return convert(e, op, bits, convert(e, IR_TRUNC, 32, x));
  return from_64_bits(e, op, bits, x);
}

ir_value expand_conversion(expander *e) {
  ir_op op = e->inst->op;
  ir_value x = source(e, 0);
  unsigned from = width_of(e, x);
  unsigned to = result_bits(e);
  bool reads_float = op != IR_SITOFP && op != IR_UITOFP;
  bool gives_float = op != IR_FPTOSI && op != IR_FPTOUI;
  if ((reads_float && from != 16 && !is_native_float(e, from)) ||
      (gives_float && to != 16 && !is_native_float(e, to)))
    expand_refuse(e);
  if (!reads_float) return from_integer(e, op, to, x);
  if (!gives_float) return to_integer(e, op == IR_FPTOSI, to, x);
  if (op == IR_TO_BFLOAT) return to_bfloat(e, x);
  if (from == to) return x;
  return to == 16 ? double_to_half(e, x) : convert(e, IR_FCONVERT, to, convert(e, IR_FCONVERT, 32, x));
}
