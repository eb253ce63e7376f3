/* Integer operations at any width, written for plainness rather than speed. */
#include "ir/interp_state.h"

void interp_copy_bits(uint64_t *to, unsigned to_bit, const uint64_t *from, unsigned from_bit,
                      unsigned count) {
  while (count) {
    unsigned step = MIN(count, 64 - MAX(to_bit % 64, from_bit % 64));
    uint64_t field = from[from_bit / 64] >> from_bit % 64 & low_bits(step);
    to[to_bit / 64] = (to[to_bit / 64] & ~(low_bits(step) << to_bit % 64)) | field << to_bit % 64;
    to_bit += step;
    from_bit += step;
    count -= step;
  }
}

static void trim(uint64_t *x, unsigned bits) {
  if (bits % 64) x[bits / 64] &= low_bits(bits % 64);
}

static uint64_t *fill(uint64_t *x, unsigned bits, bool ones) {
  for (unsigned i = 0; i < interp_words(bits); i++) x[i] = ones ? ~0ULL : 0;
  trim(x, bits);
  return x;
}

static bool is_negative(const uint64_t *x, unsigned bits) { return bitset_has(x, bits - 1); }

static uint64_t *resize(uint64_t *to, unsigned to_bits, const uint64_t *x, unsigned bits, bool is_signed) {
  interp_copy_bits(fill(to, to_bits, is_signed && is_negative(x, bits)), 0, x, 0, MIN(bits, to_bits));
  return to;
}

static void assign(uint64_t *to, const uint64_t *x, unsigned bits) { resize(to, bits, x, bits, false); }

unsigned interp_length(const uint64_t *x, unsigned bits) {
  for (unsigned i = interp_words(bits); i--;) {
    if (x[i]) return 64 * i + floor_log2(x[i]) + 1;
  }
  return 0;
}

void interp_negate(uint64_t *x, unsigned bits) {
  bool carry = true;
  for (unsigned i = 0; i < interp_words(bits); i++) {
    x[i] = ~x[i] + carry;
    carry &= !x[i];
  }
  trim(x, bits);
}

static void add(uint64_t *sum, const uint64_t *x, const uint64_t *y, unsigned bits, bool subtracts) {
  bool carry = subtracts;
  for (unsigned i = 0; i < interp_words(bits); i++) {
    uint64_t first = x[i];
    sum[i] = first + (subtracts ? ~y[i] : y[i]) + carry;
    carry = carry ? sum[i] <= first : sum[i] < first;
  }
  trim(sum, bits);
}

static int order(const uint64_t *x, const uint64_t *y, unsigned bits, bool is_signed) {
  if (is_signed && is_negative(x, bits) != is_negative(y, bits)) return is_negative(x, bits) ? -1 : 1;
  for (unsigned i = interp_words(bits); i--;) {
    if (x[i] != y[i]) return x[i] < y[i] ? -1 : 1;
  }
  return 0;
}

static uint64_t digit(const uint64_t *x, unsigned i) { return x[i / 2] >> i % 2 * 32 & UINT32_MAX; }

static void multiply(uint64_t *product, const uint64_t *x, const uint64_t *y, unsigned bits) {
  unsigned digits = (bits + 31) / 32;
  fill(product, bits, false);
  for (unsigned i = 0; i < digits; i++) {
    uint64_t sum = 0;
    for (unsigned k = 0; i + k < digits; k++) {
      sum = (sum >> 32) + digit(x, i) * digit(y, k) + digit(product, i + k);
      interp_copy_bits(product, 32 * (i + k), &sum, 0, 32);
    }
  }
  trim(product, bits);
}

/* The sources of a binary operation. */
typedef struct operands {
  uint64_t *result;
  const uint64_t *x, *y;
  unsigned bits;
} operands;

static void multiply_high(interp *m, operands o, bool is_signed) {
  const uint64_t *x = resize(m->temporaries[0], 2 * o.bits, o.x, o.bits, is_signed);
  const uint64_t *y = resize(m->temporaries[1], 2 * o.bits, o.y, o.bits, is_signed);
  multiply(m->temporaries[2], x, y, 2 * o.bits);
  interp_copy_bits(o.result, 0, m->temporaries[2], o.bits, o.bits);
}

static void divide(interp *m, operands o, bool is_signed, bool wants_quotient) {
  unsigned bits = o.bits + 1;
  uint64_t *x = resize(m->temporaries[0], bits, o.x, o.bits, is_signed);
  uint64_t *y = resize(m->temporaries[1], bits, o.y, o.bits, is_signed);
  bool negative = is_negative(x, bits) != (wants_quotient && is_negative(y, bits));
  if (is_negative(x, bits)) interp_negate(x, bits);
  if (is_negative(y, bits)) interp_negate(y, bits);
  uint64_t *remainder = fill(m->temporaries[2], bits, false);
  for (unsigned i = interp_length(x, bits); i--;) {
    add(remainder, remainder, remainder, bits, false);
    remainder[0] |= bitset_has(x, i);
    if (order(remainder, y, bits, false) < 0) continue;
    add(remainder, remainder, y, bits, true);
    bitset_add(o.result, i);
  }
  if (!wants_quotient) assign(o.result, remainder, o.bits);
  if (negative) interp_negate(o.result, o.bits);
}

static void saturate(interp *m, operands o, bool is_signed, bool subtracts) {
  unsigned bits = o.bits + 1;
  uint64_t *exact = resize(m->temporaries[0], bits, o.x, o.bits, is_signed);
  add(exact, exact, resize(m->temporaries[1], bits, o.y, o.bits, is_signed), bits, subtracts);
  if (is_negative(exact, bits) == (is_signed && is_negative(exact, o.bits))) {
    assign(o.result, exact, o.bits);
  } else if (is_signed) {
    fill(o.result, o.bits, !is_negative(exact, bits));
    o.result[(o.bits - 1) / 64] ^= 1ULL << (o.bits - 1) % 64;
  } else {
    fill(o.result, o.bits, !subtracts);
  }
}

static void shift(operands o, unsigned op) {
  unsigned count = (unsigned)(o.y[0] % o.bits);
  fill(o.result, o.bits, op == IR_ASHR && is_negative(o.x, o.bits));
  interp_copy_bits(o.result, op == IR_SHL ? count : 0, o.x, op == IR_SHL ? 0 : count, o.bits - count);
}

static void funnel_shift(operands o, bool left, uint64_t count) {
  unsigned dropped = (unsigned)(left ? o.bits - count % o.bits : count % o.bits);
  interp_copy_bits(o.result, 0, o.y, dropped, o.bits - dropped);
  interp_copy_bits(o.result, o.bits - dropped, o.x, 0, dropped);
}

static bool holds(ir_int_predicate predicate, operands o) {
  int relation = order(o.x, o.y, o.bits, predicate >= IR_SLT);
  switch (predicate) {
  case IR_EQ: return relation == 0;
  case IR_NE: return relation != 0;
  case IR_ULT:
  case IR_SLT: return relation < 0;
  case IR_UGE:
  case IR_SGE: return relation >= 0;
  case IR_UGT:
  case IR_SGT: return relation > 0;
  default: return relation <= 0;
  }
}

/* How many bits from one end have that value. */
static unsigned run_length(operands o, bool from_top, bool value) {
  unsigned count = 0;
  while (count < o.bits && bitset_has(o.x, from_top ? o.bits - 1 - count : count) == value) count++;
  return count;
}

static uint64_t count_bits(operands o, unsigned op) {
  unsigned count = 0;
  if (op == IR_CTPOP) {
    for (unsigned i = 0; i < interp_words(o.bits); i++) count += count_ones(o.x[i]);
    return count;
  }
  count = run_length(o, op != IR_CTTZ && op != IR_FIND_LOW, op == IR_FIND_SIGN && is_negative(o.x, o.bits));
  return count == o.bits && op != IR_CTLZ && op != IR_CTTZ ? UINT32_MAX : count;
}

static uint64_t bit_field(operands o, bool is_signed, uint64_t width) {
  uint64_t shifted = (is_signed ? (uint64_t)sign_extend(o.x[0], 32) : o.x[0]) >> o.y[0] % 32;
  width %= 32;
  return is_signed && width ? (uint64_t)sign_extend(shifted, (unsigned)width)
                            : shifted & low_bits((unsigned)width);
}

static void regroup(const interp *m, const ir_inst *inst) {
  unsigned at = 0;
  bool splits = inst->op == IR_SPLIT;
  uint64_t *whole = interp_value(m, splits ? ir_src(inst, 0) : ir_def(inst, 0));
  for (unsigned i = 0; i < (splits ? inst->def_count : inst->src_count); i++) {
    ir_value piece = splits ? ir_def(inst, i) : ir_src(inst, i);
    unsigned bits = interp_bits(m, piece);
    if (splits)
      interp_copy_bits(fill(interp_value(m, piece), bits, false), 0, whole, at, bits);
    else
      interp_copy_bits(whole, at, interp_value(m, piece), 0, bits);
    at += bits;
  }
}

void interp_integer(interp *m, const ir_inst *inst) {
  unsigned op = inst->op;
  unsigned result_bits = interp_bits(m, ir_def(inst, 0));
  operands o = {fill(interp_value(m, ir_def(inst, 0)), result_bits, false), interp_source(m, 0),
                interp_source(m, inst->src_count > 1), interp_bits(m, ir_src(inst, 0))};
  switch (op) {
  case IR_COLLECT:
  case IR_SPLIT: regroup(m, inst); break;
  case IR_ADD:
  case IR_SUB: add(o.result, o.x, o.y, o.bits, op == IR_SUB); break;
  case IR_MUL: multiply(o.result, o.x, o.y, o.bits); break;
  case IR_UMULHI:
  case IR_SMULHI: multiply_high(m, o, op == IR_SMULHI); break;
  case IR_UMUL24: interp_set(m, 0, (o.x[0] & low_bits(24)) * (o.y[0] & low_bits(24))); break;
  case IR_SMUL24: interp_set(m, 0, (uint64_t)(sign_extend(o.x[0], 24) * sign_extend(o.y[0], 24))); break;
  case IR_UDIV:
  case IR_SDIV:
  case IR_UREM:
  case IR_SREM: divide(m, o, op == IR_SDIV || op == IR_SREM, op == IR_UDIV || op == IR_SDIV); break;
  case IR_AND:
  case IR_OR:
  case IR_XOR:
    for (unsigned i = 0; i < interp_words(o.bits); i++)
      o.result[i] = op == IR_AND ? o.x[i] & o.y[i] : op == IR_OR ? o.x[i] | o.y[i] : o.x[i] ^ o.y[i];
    break;
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: shift(o, op); break;
  case IR_FSHL:
  case IR_FSHR: funnel_shift(o, op == IR_FSHL, interp_source(m, 2)[0]); break;
  case IR_UMIN: assign(o.result, holds(IR_ULT, o) ? o.x : o.y, o.bits); break;
  case IR_UMAX: assign(o.result, holds(IR_UGT, o) ? o.x : o.y, o.bits); break;
  case IR_SMIN: assign(o.result, holds(IR_SLT, o) ? o.x : o.y, o.bits); break;
  case IR_SMAX: assign(o.result, holds(IR_SGT, o) ? o.x : o.y, o.bits); break;
  case IR_ABS:
    assign(o.result, o.x, o.bits);
    if (is_negative(o.x, o.bits)) interp_negate(o.result, o.bits);
    break;
  case IR_UADD_SAT:
  case IR_USUB_SAT: saturate(m, o, false, op == IR_USUB_SAT); break;
  case IR_SADD_SAT:
  case IR_SSUB_SAT: saturate(m, o, true, op == IR_SSUB_SAT); break;
  case IR_CTLZ:
  case IR_CTTZ:
  case IR_FIND_HIGH:
  case IR_FIND_LOW:
  case IR_FIND_SIGN:
  case IR_CTPOP: interp_set(m, 0, count_bits(o, op)); break;
  case IR_BITREVERSE:
  case IR_BSWAP:
    for (unsigned at = 0, step = op == IR_BSWAP ? 8 : 1; at + step <= o.bits; at += step)
      interp_copy_bits(o.result, at, o.x, o.bits - step - at, step);
    break;
  case IR_UBFE:
  case IR_SBFE: interp_set(m, 0, bit_field(o, op == IR_SBFE, interp_source(m, 2)[0])); break;
  case IR_ICMP: o.result[0] = holds(inst->imm, o); break;
  case IR_SELECT: assign(o.result, interp_source(m, o.x[0] ? 1 : 2), result_bits); break;
  case IR_PICK:
    if (o.x[0] + 1 < inst->src_count) assign(o.result, interp_source(m, (unsigned)o.x[0] + 1), result_bits);
    break;
  default: resize(o.result, result_bits, o.x, o.bits, op == IR_SEXT); /* also zext, trunc, freeze and hold */
  }
}
