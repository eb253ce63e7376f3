/* Float arithmetic that the chip lacks, other than division, transcendental functions and conversions. */
#include "expand/expander.h"

ir_value real(expander *e, unsigned bits, double constant) {
  uint64_t pattern;
  memcpy(&pattern, &constant, sizeof pattern);
  uint64_t magnitude = pattern & low_bits(63);
  if (bits < 64 && magnitude) {
    unsigned dropped = mantissa_bits(64) - mantissa_bits(bits);
    magnitude -= (uint64_t)(exponent_bias(64) - exponent_bias(bits)) << mantissa_bits(64);
    magnitude = (magnitude + low_bits(dropped - 1) + (magnitude >> dropped & 1)) >> dropped;
  }
  return ir_const(e->f, bits, pattern >> 63 << (bits - 1) | magnitude);
}

ir_value real_power_of_two(expander *e, unsigned bits, int exponent) {
  int bias = exponent_bias(bits);
  return ir_const(e->f, bits, (uint64_t)(MIN(exponent, bias + 1) + bias) << mantissa_bits(bits));
}

static bool is_constant_from(const ir_function *f, ir_value v, uint32_t least, uint32_t mask) {
  v = ir_resolve(f, v);
  uint64_t pattern = ir_is_const(f, v) ? ir_const_value(f, v) & mask : 0;
  return pattern >= least && pattern <= 0x7f800000;
}

static bool is_never_denormal(const ir_function *f, ir_value x, unsigned depth) {
  enum { LEAST_NORMAL = 1 << 23, LEAST_WITH_NORMAL_ULP = 25 << 23 };
  x = ir_resolve(f, x);
  const ir_inst *def = ir_def_of(f, x);
  if (!def) return ir_is_const_equal(f, x, 0) || is_constant_from(f, x, LEAST_NORMAL, INT32_MAX);
  if (!depth--) return false;
  switch (def->op) {
  case IR_SITOFP:
  case IR_UITOFP:
  case IR_FLOOR:
  case IR_CEIL:
  case IR_FTRUNC:
  case IR_RINT:
  case IR_FREXP_MANT:
  case IR_HW_SQRT:
  case IR_HW_RSQ:
  case IR_HW_LOG2:
  case IR_HW_EXP2: return true;
  case IR_FCONVERT: return ir_bits(f, ir_src(def, 0)) == 16;
  case IR_FNEG:
  case IR_FABS:
  case IR_COPYSIGN:
  case IR_CANONICALIZE: return is_never_denormal(f, ir_src(def, 0), depth);
  case IR_SELECT:
    return is_never_denormal(f, ir_src(def, 1), depth) && is_never_denormal(f, ir_src(def, 2), depth);
  case IR_FADD:
  case IR_FSUB: /* a sum that cancels is a multiple of half the constant's ulp */
    return is_constant_from(f, ir_src(def, 0), LEAST_WITH_NORMAL_ULP, INT32_MAX) ||
           is_constant_from(f, ir_src(def, 1), LEAST_WITH_NORMAL_ULP, INT32_MAX);
  case IR_FMAX:
    return is_constant_from(f, ir_src(def, 0), LEAST_NORMAL, UINT32_MAX) ||
           is_constant_from(f, ir_src(def, 1), LEAST_NORMAL, UINT32_MAX);
  default: return false;
  }
}

bool may_be_denormal(const expander *e, ir_value x) {
  return !e->f->flushes_f32 && !is_never_denormal(e->f, x, 3);
}

ir_value in_wider_float(expander *e, unsigned bits) {
  const ir_inst *inst = e->inst;
  ir_value srcs[3];
  for (unsigned i = 0; i < inst->src_count; i++) {
    bool is_exponent = inst->op == IR_LDEXP && i == 1;
    srcs[i] = is_exponent ? source(e, i) : convert(e, IR_FCONVERT, bits, source(e, i));
  }
  bool gives_float = inst->op != IR_FCMP && inst->op != IR_FREXP_EXP;
  e->b.flags = inst->flags & IR_FAST_MATH;
  ir_value result =
      ir_build(&e->b, inst->op, gives_float ? bits : result_bits(e), inst->imm, inst->src_count, srcs);
  e->b.flags = 0;
  return gives_float ? convert(e, IR_FCONVERT, result_bits(e), result) : result;
}

void quiet_sources(expander *e) {
  if (e->inst->flags & IR_NO_NAN) return;
  e->b = ir_before(e->f, e->inst);
  for (unsigned i = 0; i < 2; i++) {
    ir_value x = source(e, i);
    if (!ir_is_never_signalling(e->f, x)) ir_set_src(e->f, e->inst, i, op1(e, IR_CANONICALIZE, x));
  }
}

static ir_value multiply_add(expander *e, ir_value x, ir_value y, ir_value z) {
  const expand_target *target = e->target;
  unsigned bits = width_of(e, x);
  bool fuses = takes(e, IR_FMA, bits) && (bits != 32 || target->fast_fma32);
  e->b.flags = e->inst->flags & IR_FAST_MATH;
  if (takes(e, IR_HW_MAD, bits) && ir_flushes_denormals(e->f, bits) && !(fuses && target->prefers_fma_to_mad))
    return op3(e, IR_HW_MAD, x, y, z);
  return fuses ? op3(e, IR_FMA, x, y, z) : op2(e, IR_FADD, op2(e, IR_FMUL, x, y), z);
}

static ir_value sign_bit(expander *e, unsigned bits) { return ir_const(e->f, bits, 1ULL << (bits - 1)); }

static ir_value with_sign_of(expander *e, ir_value x, ir_value y) {
  ir_value magnitude = op1(e, IR_FABS, x);
  return op2(e, IR_OR, magnitude, op2(e, IR_AND, y, sign_bit(e, width_of(e, y))));
}

static ir_value nan_wins(expander *e, ir_op op, ir_value x, ir_value y) {
  unsigned bits = width_of(e, x);
  e->b.flags = IR_NO_NAN;
  ir_value ordered = op2(e, op, x, y);
  e->b.flags = 0;
  if (e->inst->flags & IR_NO_NAN) return ordered;
  ir_value nan = ir_const(e->f, bits, low_bits(bits - 1) & ~low_bits(mantissa_bits(bits) - 1));
  return select_if(e, ir_fcmp(&e->b, IR_UNORDERED, x, y), nan, ordered);
}

/* Adding one half itself would carry the float below it up to 1. */
static ir_value round_away(expander *e, ir_value x) {
  unsigned bits = width_of(e, x);
  ir_value below_half = op_imm(e, IR_SUB, real(e, bits, 0.5), 1);
  return op1(e, IR_FTRUNC, op2(e, IR_FADD, x, op2(e, IR_COPYSIGN, below_half, x)));
}

/* From 2^52 on a double has no fraction, so adding that much rounds to an integer. */
static ir_value round_double(expander *e, ir_op op, ir_value x) {
  ir_value magnitude = op1(e, IR_FABS, x);
  ir_value rounded;
  if (op == IR_RINT) {
    rounded = fop_imm(e, IR_FSUB, fop_imm(e, IR_FADD, magnitude, 0x1p52), 0x1p52);
    rounded = select_if(e, fcompare_imm(e, IR_LESS, magnitude, 0x1p52), rounded, magnitude);
  } else {
    ir_value from = op == IR_FTRUNC ? magnitude : x;
    ir_value nearest = op1(e, IR_RINT, from);
    ir_value too_far = ir_fcmp(&e->b, op == IR_CEIL ? IR_LESS : IR_GREATER, nearest, from);
    rounded = select_if(e, too_far, fop_imm(e, IR_FADD, nearest, op == IR_CEIL ? 1 : -1), nearest);
  }
  return op2(e, IR_COPYSIGN, rounded, x);
}

/* For a tiny negative number the difference rounds up to 1, which a fraction never is. */
static ir_value fraction(expander *e, ir_value x) {
  ir_value one = real(e, width_of(e, x), 1);
  ir_value difference = op2(e, IR_FSUB, x, op1(e, IR_FLOOR, x));
  ir_value below_one = op_imm(e, IR_SUB, one, 1);
  return select_if(e, ir_fcmp(&e->b, IR_EQUAL, difference, one), below_one, difference);
}

static ir_value median(expander *e, ir_value x, ir_value y, ir_value z) {
  if (ir_is_const(e->f, y) && ir_is_const(e->f, z)) {
    ir_value high = op2(e, IR_FMAX, y, z);
    return op2(e, IR_FMIN, op2(e, IR_FMAX, x, op2(e, IR_FMIN, y, z)), high);
  }
  ir_value low = op2(e, IR_FMIN, x, y);
  return op2(e, IR_FMAX, low, op2(e, IR_FMIN, op2(e, IR_FMAX, x, y), z));
}

static ir_value flushed(expander *e, ir_value x) {
  unsigned bits = width_of(e, x);
  ir_value is_tiny = compare(e, IR_ULT, op_imm(e, IR_AND, x, low_bits(bits - 1)),
                             ir_const(e->f, bits, 1ULL << mantissa_bits(bits)));
  return select_if(e, is_tiny, op2(e, IR_AND, x, sign_bit(e, bits)), x);
}

static ir_value unfused_multiply_add(expander *e) {
  ir_value terms[3];
  e->b.flags = 0;
  for (unsigned i = 0; i < 3; i++) terms[i] = flushed(e, source(e, i));
  return flushed(e, op2(e, IR_FADD, flushed(e, op2(e, IR_FMUL, terms[0], terms[1])), terms[2]));
}

ir_value expand_float(expander *e) {
  ir_op op = e->inst->op;
  ir_value x = source(e, 0);
  ir_value y = e->inst->src_count > 1 ? source(e, 1) : 0;
  unsigned bits = width_of(e, x);
  if (bits != 16 && bits != 32 && bits != 64) expand_refuse(e);
  switch (op) {
  case IR_FNEG: return op2(e, IR_XOR, x, sign_bit(e, bits));
  case IR_FABS: return op_imm(e, IR_AND, x, low_bits(bits - 1));
  case IR_COPYSIGN: return with_sign_of(e, x, y);
  case IR_FCLASS: return expand_fclass(e);
  case IR_FMULADD: return multiply_add(e, x, y, source(e, 2));
  case IR_FRACT: return fraction(e, x);
  case IR_HW_MAD:
    if (!takes(e, IR_HW_MAD, 32)) return unfused_multiply_add(e);
    break;
  case IR_DIV_SCALE:
  case IR_DIV_FMAS: expand_refuse(e);
  default: break;
  }
  /* A float holds the result of one operation on halves closely enough to round twice, but not of fma. */
  if (bits == 16 && !takes(e, IR_FADD, 16))
    return in_wider_float(e, op == IR_FMA && takes(e, IR_FMA, 64) ? 64 : 32);
  if (!takes(e, IR_FADD, bits)) expand_refuse(e);
  switch (op) {
  case IR_FDIV: return expand_fdiv(e);
  case IR_SQRT: return expand_sqrt(e);
  case IR_FREM: return bits == 16 ? in_wider_float(e, 32) : expand_frem(e);
  case IR_FMINIMUM: return nan_wins(e, IR_FMIN, x, y);
  case IR_FMAXIMUM: return nan_wins(e, IR_FMAX, x, y);
  case IR_FMED3: return bits == 16 ? in_wider_float(e, 32) : median(e, x, y, source(e, 2));
  case IR_FMA:
  case IR_LDEXP:
  case IR_FREXP_MANT:
  case IR_FREXP_EXP: return expand_by_fields(e);
  case IR_ROUND: return round_away(e, x);
  case IR_FLOOR:
  case IR_CEIL:
  case IR_FTRUNC:
  case IR_RINT:
    if (bits != 64) expand_refuse(e);
    return round_double(e, op, x);
  default:
    if (op >= IR_EXP && op <= IR_COS) return expand_transcendental(e);
    if (bits != 16) expand_refuse(e);
    return in_wider_float(e, 32);
  }
}
