#include "ir/known_bits.h"

enum { MAX_DEPTH = 6, MAX_PHI_SOURCES = 4, PHI_COST = 3 };

static ir_known known(const ir_function *f, ir_value v, int depth);
static unsigned sign_bits(const ir_function *f, ir_value v, int depth);

static bool is_nothing(ir_known k) { return !(k.zeros | k.ones); }
static ir_known either(ir_known a, ir_known b) { return (ir_known){a.zeros & b.zeros, a.ones & b.ones}; }
static ir_known inverted(ir_known k) { return (ir_known){k.ones, k.zeros}; }
static uint64_t greatest(ir_known k, unsigned bits) { return ~k.zeros & low_bits(bits); }
static unsigned low_zeros(ir_known k) { return trailing_zeros(~k.zeros); }
static bool is_non_negative(ir_known k, unsigned bits) { return k.zeros >> (bits - 1) & 1; }
static ir_known at_most(uint64_t limit) {
  return (ir_known){~low_bits(limit ? floor_log2(limit) + 1 : 0), 0};
}

static ir_known sign_extended(ir_known k, unsigned bits) {
  return (ir_known){(uint64_t)sign_extend(k.zeros, bits), (uint64_t)sign_extend(k.ones, bits)};
}

/* A carry is known where it is the same for the least and the greatest sources. */
static ir_known sum(ir_known a, ir_known b, unsigned carry) {
  uint64_t least = a.ones + b.ones + carry, most = ~a.zeros + ~b.zeros + carry;
  uint64_t carry_varies = (least ^ a.ones ^ b.ones) ^ (most ^ a.zeros ^ b.zeros);
  uint64_t fixed = (a.zeros | a.ones) & (b.zeros | b.ones) & ~carry_varies;
  return (ir_known){~least & fixed, least & fixed};
}

static ir_known product(ir_known a, ir_known b, unsigned bits) {
  uint64_t limit;
  bool wraps = __builtin_mul_overflow(greatest(a, bits), greatest(b, bits), &limit);
  return (ir_known){(wraps ? 0 : at_most(limit).zeros) | low_bits(low_zeros(a) + low_zeros(b)), 0};
}

static bool constant_source(const ir_function *f, const ir_inst *inst, unsigned i, uint64_t *constant) {
  ir_value v = ir_resolve(f, ir_src(inst, i));
  *constant = ir_const_value(f, v);
  return ir_is_const(f, v);
}

static ir_known shifted(const ir_function *f, const ir_inst *inst, ir_known a, unsigned bits) {
  uint64_t count;
  if (!constant_source(f, inst, 1, &count)) {
    if (inst->op == IR_SHL) return (ir_known){low_bits(low_zeros(a)), 0};
    return inst->op == IR_LSHR || is_non_negative(a, bits) ? at_most(greatest(a, bits)) : (ir_known){0};
  }
  if (count >= bits) return (ir_known){0};
  if (inst->op == IR_LSHR) return (ir_known){~(greatest(a, bits) >> count), a.ones >> count};
  if (inst->op == IR_ASHR)
    return sign_extended((ir_known){a.zeros >> count, a.ones >> count}, bits - (unsigned)count);
  ir_known k = {~(~a.zeros << count), a.ones << count};
  if ((inst->flags & IR_NO_SIGNED_WRAP) && is_non_negative(a, bits) && !(k.ones >> (bits - 1) & 1))
    k.zeros |= ~low_bits(bits - 1);
  return k;
}

static ir_known of_input(const ir_function *f, ir_input input) {
  switch (input) {
  case IR_INPUT_LOCAL_ID_X:
  case IR_INPUT_LOCAL_ID_Y:
  case IR_INPUT_LOCAL_ID_Z: {
    uint32_t required = f->required_group_size[input - IR_INPUT_LOCAL_ID_X];
    return at_most((required ? required : f->max_group_size) - 1);
  }
  case IR_INPUT_LOCAL_SIZE_X:
  case IR_INPUT_LOCAL_SIZE_Y:
  case IR_INPUT_LOCAL_SIZE_Z: return at_most(f->max_group_size);
  case IR_INPUT_DISPATCH_PTR:
  case IR_INPUT_KERNARG_PTR:
  case IR_INPUT_IMPLICITARG_PTR: return (ir_known){3, 0};
  default: return (ir_known){0};
  }
}

/* What a step `phi + amount` preserves: low zeros, and a clear sign if it cannot wrap. */
static ir_known kept_by_step(const ir_function *f, const ir_inst *step, ir_value amount, int depth) {
  unsigned bits = ir_bits(f, amount);
  ir_known k = known(f, amount, depth);
  bool stays_positive = (step->flags & IR_NO_SIGNED_WRAP) && is_non_negative(k, bits);
  return (ir_known){low_bits(low_zeros(k)) | (stays_positive ? 1ULL << (bits - 1) : 0), 0};
}

static ir_known of_phi(const ir_function *f, const ir_inst *phi, int depth) {
  if (phi->src_count > MAX_PHI_SOURCES || !phi->src_count) return (ir_known){0};
  ir_known k = {~0ULL, ~0ULL};
  bool has_step = false;
  ir_each_src(src, phi) {
    ir_value v = ir_resolve(f, src->value);
    const ir_inst *step = ir_def_if(f, v, IR_ADD);
    bool is_step = step && ir_resolve(f, ir_src(step, 0)) == ir_def(phi, 0);
    k = either(k, is_step ? kept_by_step(f, step, ir_src(step, 1), depth) : known(f, v, depth));
    has_step |= is_step;
    if (is_nothing(k)) break;
  }
  /* Carries reach every bit above the lowest one that may be set. */
  if (has_step) k.zeros &= low_bits(low_zeros(k)) | 1ULL << (ir_bits(f, ir_def(phi, 0)) - 1);
  return k;
}

static ir_known of_collect(const ir_function *f, const ir_inst *collect, int depth) {
  ir_known k = {0};
  unsigned offset = 0;
  ir_each_src(src, collect) {
    ir_known piece = known(f, src->value, depth);
    k.zeros |= piece.zeros << offset;
    k.ones |= piece.ones << offset;
    offset += ir_bits(f, src->value);
  }
  return k;
}

static ir_known of_piece(const ir_function *f, const ir_inst *split, ir_value v, int depth) {
  ir_known whole = known(f, ir_src(split, 0), depth);
  if (is_nothing(whole)) return whole;
  unsigned offset = 0;
  for (unsigned i = 0; ir_def(split, i) != v; i++) offset += ir_bits(f, ir_def(split, i));
  return (ir_known){whole.zeros >> offset, whole.ones >> offset};
}

static ir_known of_parameter(const ir_inst *params, ir_value v) {
  for (unsigned i = 0; i < MIN(params->def_count, sizeof params->imm); i++) {
    unsigned settable = params->imm >> 8 * i & 0xff;
    if (ir_def(params, i) == v && settable) return at_most(low_bits(settable));
  }
  return (ir_known){0};
}

static ir_known low_24(ir_known k) { return (ir_known){k.zeros | ~low_bits(24), k.ones & low_bits(24)}; }

static ir_known of_binary(const ir_inst *inst, ir_known a, ir_known b, unsigned bits) {
  uint64_t sign = 1ULL << (bits - 1);
  uint64_t both_positive = a.zeros & b.zeros & sign;
  ir_known k;
  switch (inst->op) {
  case IR_AND: return (ir_known){a.zeros | b.zeros, a.ones & b.ones};
  case IR_OR: return (ir_known){a.zeros & b.zeros, a.ones | b.ones};
  case IR_XOR:
    return (ir_known){(a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros)};
  case IR_ADD:
  case IR_MUL:
    k = inst->op == IR_ADD ? sum(a, b, 0) : product(a, b, bits);
    if (inst->flags & IR_NO_SIGNED_WRAP) k.zeros |= both_positive & ~k.ones;
    return k;
  case IR_SUB: return sum(a, inverted(b), 1);
  case IR_UMUL24: return product(low_24(a), low_24(b), bits);
  case IR_UMULHI: return bits == 32 ? at_most(greatest(a, bits) * greatest(b, bits) >> 32) : (ir_known){0};
  case IR_UDIV: return b.ones ? at_most(greatest(a, bits) / b.ones) : (ir_known){0};
  case IR_UREM: return b.ones ? at_most(MIN(greatest(a, bits), greatest(b, bits) - 1)) : (ir_known){0};
  case IR_UMIN:
    k = either(a, b);
    k.zeros |= at_most(MIN(greatest(a, bits), greatest(b, bits))).zeros;
    return k;
  case IR_SMIN:
    k = either(a, b);
    if (both_positive) k.zeros |= at_most(MIN(greatest(a, bits), greatest(b, bits))).zeros;
    return k;
  case IR_SMAX:
    k = either(a, b);
    k.zeros |= (a.zeros | b.zeros) & sign;
    return k;
  default: return either(a, b);
  }
}

/* May set bits past the width. */
static ir_known of_result(const ir_function *f, const ir_inst *inst, ir_value v, int depth) {
  unsigned bits = ir_bits(f, v);
  uint64_t width;
  ir_known a;
  switch (inst->op) {
  case IR_ADD:
  case IR_SUB:
  case IR_XOR:
  case IR_UMAX:
    a = known(f, ir_src(inst, 0), depth);
    return is_nothing(a) ? a : of_binary(inst, a, known(f, ir_src(inst, 1), depth), bits);
  case IR_AND:
  case IR_OR:
  case IR_MUL:
  case IR_UMUL24:
  case IR_UMULHI:
  case IR_UDIV:
  case IR_UREM:
  case IR_UMIN:
  case IR_SMIN:
  case IR_SMAX:
    return of_binary(inst, known(f, ir_src(inst, 0), depth), known(f, ir_src(inst, 1), depth), bits);
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: return shifted(f, inst, known(f, ir_src(inst, 0), depth), bits);
  case IR_SELECT:
    a = known(f, ir_src(inst, 2), depth);
    return is_nothing(a) ? a : either(a, known(f, ir_src(inst, 1), depth));
  case IR_ZEXT:
    a = known(f, ir_src(inst, 0), depth);
    return (ir_known){a.zeros | ~low_bits(ir_bits(f, ir_src(inst, 0))), a.ones};
  case IR_SEXT: return sign_extended(known(f, ir_src(inst, 0), depth), ir_bits(f, ir_src(inst, 0)));
  case IR_TRUNC:
  case IR_HOLD:
  case IR_READ_FIRST_LANE: return known(f, ir_src(inst, 0), depth);
  case IR_COLLECT: return inst->src_count <= 4 ? of_collect(f, inst, depth) : (ir_known){0};
  case IR_SPLIT: return of_piece(f, inst, v, depth);
  case IR_UBFE: return constant_source(f, inst, 2, &width) ? at_most(low_bits(width % 32)) : (ir_known){0};
  case IR_CTLZ:
  case IR_CTTZ: return inst->imm ? (ir_known){0} : at_most(bits);
  case IR_ABS: {
    unsigned significant = bits - sign_bits(f, ir_src(inst, 0), depth);
    return at_most(1ULL << significant);
  }
  case IR_CTPOP: return at_most(bits);
  case IR_FABS: return at_most(low_bits(bits - 1));
  case IR_LOAD: return inst->def_count == 1 && inst->imm ? at_most(inst->imm) : (ir_known){0};
  case IR_PARAMS: return of_parameter(inst, v);
  case IR_INPUT: return of_input(f, inst->imm);
  case IR_PHI: return of_phi(f, inst, depth - PHI_COST + 1);
  default: return (ir_known){0};
  }
}

static ir_known known(const ir_function *f, ir_value v, int depth) {
  v = ir_resolve(f, v);
  const ir_value_info *info = ir_info(f, v);
  uint64_t mask = low_bits(info->bits);
  if (info->bits > 64) return (ir_known){0};
  if (info->kind == IR_CONSTANT) return (ir_known){~info->constant & mask, info->constant};
  if (info->kind != IR_RESULT || !info->def || depth <= 0) return (ir_known){0};
  ir_known k = of_result(f, info->def, v, depth - 1);
  return (ir_known){k.zeros & mask, k.ones & mask};
}

ir_known ir_known_bits(const ir_function *f, ir_value v) { return known(f, v, MAX_DEPTH); }

static unsigned fewest_sign_bits(const ir_function *f, ir_value x, ir_value y, int depth) {
  unsigned of_x = sign_bits(f, x, depth);
  unsigned of_y = of_x > 1 ? sign_bits(f, y, depth) : 1;
  return MIN(of_x, of_y);
}

/* 0 for an operation with no rule here. */
static int sign_bits_of_result(const ir_function *f, const ir_inst *inst, int bits, int depth) {
  uint64_t count;
  switch (inst->op) {
  case IR_SEXT:
  case IR_TRUNC: return (int)sign_bits(f, ir_src(inst, 0), depth) + bits - (int)ir_bits(f, ir_src(inst, 0));
  case IR_ASHR:
    if (!constant_source(f, inst, 1, &count))
      return bits >= 32 ? (int)sign_bits(f, ir_src(inst, 0), depth) : 1;
    return count < (uint64_t)bits ? (int)(sign_bits(f, ir_src(inst, 0), depth) + count) : 1;
  case IR_SHL:
    if (!constant_source(f, inst, 1, &count) || count >= (uint64_t)bits) return 1;
    return (int)sign_bits(f, ir_src(inst, 0), depth) - (int)count;
  case IR_SBFE: return constant_source(f, inst, 2, &count) ? 33 - (int)(count % 32) : 1;
  case IR_ADD:
  case IR_SUB: return (int)fewest_sign_bits(f, ir_src(inst, 0), ir_src(inst, 1), depth) - 1;
  case IR_MUL: {
    int of_first = (int)sign_bits(f, ir_src(inst, 0), depth);
    return of_first > 1 ? of_first + (int)sign_bits(f, ir_src(inst, 1), depth) - bits - 1 : 1;
  }
  case IR_XOR:
  case IR_OR:
  case IR_SMIN:
  case IR_SMAX: return (int)fewest_sign_bits(f, ir_src(inst, 0), ir_src(inst, 1), depth);
  case IR_SELECT: return (int)fewest_sign_bits(f, ir_src(inst, 1), ir_src(inst, 2), depth);
  case IR_FREXP_EXP: return bits - 11;
  default: return 0;
  }
}

static unsigned sign_bits(const ir_function *f, ir_value v, int depth) {
  v = ir_resolve(f, v);
  unsigned bits = ir_bits(f, v);
  if (bits > 64 || !bits) return 1;
  const ir_inst *def = depth > 0 ? ir_def_of(f, v) : NULL;
  int count = def ? sign_bits_of_result(f, def, (int)bits, depth - 1) : 0;
  if (count > 1) return MIN((unsigned)count, bits);
  /* Asking at every level would take time quadratic in the depth, so only leaves and the root do. */
  if (count == 1 && depth != MAX_DEPTH) return 1;
  ir_known k = known(f, v, depth);
  uint64_t unlike_sign = ~(is_non_negative(k, bits) ? k.zeros : k.ones) & low_bits(bits);
  return unlike_sign ? MAX(bits - 1 - floor_log2(unlike_sign), 1) : bits;
}

unsigned ir_sign_bits(const ir_function *f, ir_value v) { return sign_bits(f, v, MAX_DEPTH); }
