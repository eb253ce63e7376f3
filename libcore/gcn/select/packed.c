/* Packed and mixed-precision arithmetic. Generic code has only scalars, so a packed instruction is found
 * from below: two 16-bit results of one kind that are collected into a dword. */
#include "gcn/select/selector.h"

enum { MOST_DEPTH = 6 };

static isa_op packed_opcode(ir_op op) {
  switch (op) {
  case IR_FADD:
  case IR_FSUB: return ISA_V_PK_ADD_F16;
  case IR_FMUL: return ISA_V_PK_MUL_F16;
  case IR_FMA: return ISA_V_PK_FMA_F16;
  case IR_FMIN: return ISA_V_PK_MIN_F16;
  case IR_FMAX:
  case IR_FSAT:
  case IR_CANONICALIZE: return ISA_V_PK_MAX_F16;
  case IR_ADD:
  case IR_UADD_SAT: return ISA_V_PK_ADD_U16;
  case IR_SADD_SAT: return ISA_V_PK_ADD_I16;
  case IR_USUB_SAT: return ISA_V_PK_SUB_U16;
  case IR_SSUB_SAT:
  case IR_SUB: return ISA_V_PK_SUB_I16;
  case IR_MUL: return ISA_V_PK_MUL_LO_U16;
  case IR_UMIN: return ISA_V_PK_MIN_U16;
  case IR_UMAX: return ISA_V_PK_MAX_U16;
  case IR_SMIN: return ISA_V_PK_MIN_I16;
  case IR_SMAX: return ISA_V_PK_MAX_I16;
  default: return ISA_INVALID;
  }
}

/* A 16-bit value as one half of a register. */
typedef struct half_place {
  ir_value generic;
  bool is_high;
} half_place;

static half_place place_of(const selector *s, ir_value v) {
  const ir_inst *split = visible_def(s, v, IR_SPLIT);
  if (split) return (half_place){ir_src(split, 0), ir_def(split, 1) == v};
  const ir_inst *trunc = visible_def(s, v, IR_TRUNC);
  if (!trunc || ir_bits(s->g, ir_src(trunc, 0)) != 32) return (half_place){v, false};
  const ir_inst *shift = visible_def(s, ir_src(trunc, 0), IR_LSHR);
  bool is_high = shift && ir_is_const_equal(s->g, ir_src(shift, 1), 16);
  return (half_place){ir_src(is_high ? shift : trunc, 0), is_high};
}

/* The instruction that computes both, if each is computed for this pair alone. */
static isa_op common_opcode(const selector *s, ir_value low, ir_value high) {
  const ir_inst *def = ir_def_of(s->g, low);
  if (!def || !foldable_def(s, low, def->op) || !foldable_def(s, high, def->op)) return ISA_INVALID;
  return packed_opcode(def->op);
}

static bool are_negations(const selector *s, ir_value low, ir_value high) {
  return visible_def(s, low, IR_FNEG) && visible_def(s, high, IR_FNEG);
}

static ir_value operand_at(const selector *s, ir_value v, unsigned i) {
  return ir_src(ir_def_of(s->g, v), i);
}

/* The instructions that it takes to get the pair into one register, less those that packing saves. */
static int pairing_cost(const selector *s, ir_value low, ir_value high, unsigned depth) {
  if (!ir_def_of(s->g, low) && !ir_def_of(s->g, high)) return 0;
  if (place_of(s, low).generic == place_of(s, high).generic) return low == high ? 0 : -1;
  if (!depth || common_opcode(s, low, high) == ISA_INVALID) return 1;
  int cost = -1;
  for (unsigned i = 0; i < ir_def_of(s->g, low)->src_count; i++)
    cost += pairing_cost(s, operand_at(s, low, i), operand_at(s, high, i), depth - 1);
  return MIN(cost, 1);
}

static ir_operand packed_operation(selector *s, ir_value low, ir_value high, unsigned depth);

/* Constants go in a register, as chips differ on what an inline one gives the high half. */
static ir_operand packed_operand(selector *s, ir_value low, ir_value high, bool is_float, unsigned depth) {
  if (is_float && are_negations(s, low, high)) {
    ir_operand x = packed_operand(s, operand_at(s, low, 0), operand_at(s, high, 0), is_float, depth);
    x.flags ^= IR_NEG;
    return x;
  }
  if (!ir_def_of(s->g, low) && !ir_def_of(s->g, high))
    return in_bank(s, number(s, (uint32_t)(ir_const_value(s->g, low) | ir_const_value(s->g, high) << 16)),
                   IR_BANK_SCALAR);
  half_place first = place_of(s, low);
  half_place second = place_of(s, high);
  if (first.generic == second.generic && !is_constant(s, operand_of(s, first.generic))) {
    ir_operand x = operand_of(s, first.generic);
    x.flags = (first.is_high ? IR_HIGH_HALF : 0) | (first.is_high == second.is_high ? IR_HALF_ONLY : 0);
    return x;
  }
  if (pairing_cost(s, low, high, depth) < 1 && common_opcode(s, low, high) != ISA_INVALID)
    return packed_operation(s, low, high, depth);
  return ALU(s, ISA_V_PERM_B32, operand_of(s, high), operand_of(s, low), number(s, 0x05040100));
}

static ir_operand packed_operation(selector *s, ir_value low, ir_value high, unsigned depth) {
  const ir_inst *def = ir_def_of(s->g, low);
  ir_operand srcs[3];
  unsigned count = def->src_count;
  for (unsigned i = 0; i < count; i++)
    srcs[i] =
        packed_operand(s, ir_src(def, i), operand_at(s, high, i), ir_traits(def) & IR_FLOAT_MATH, depth - 1);
  bool saturates = def->op == IR_FSAT || (def->op >= IR_UADD_SAT && def->op <= IR_SSUB_SAT);
  if (count == 1) srcs[count++] = srcs[0];
  if (def->op == IR_FSUB) srcs[1].flags ^= IR_NEG;
  return result_of(emit_alu(s, packed_opcode(def->op), saturates ? ISA_CLAMP : 0, false, count, srcs), 0);
}

static ir_operand select_pair(selector *s) {
  ir_value low = ir_src(s->inst, 0);
  ir_value high = ir_src(s->inst, 1);
  if (s->scalar || common_opcode(s, low, high) == ISA_INVALID || pairing_cost(s, low, high, MOST_DEPTH) >= 1)
    return GCN_ABSENT;
  return packed_operation(s, low, high, MOST_DEPTH);
}

/* The conversion from a half that gives `v`, sign changes aside, or null. */
static inline const ir_inst *widening_of(const selector *s, ir_value v) {
  while (visible_def(s, v, IR_FNEG) || visible_def(s, v, IR_FABS)) v = operand_at(s, v, 0);
  const ir_inst *conversion = visible_def(s, v, IR_FCONVERT);
  return conversion && ir_bits(s->g, ir_src(conversion, 0)) == 16 ? conversion : NULL;
}

/* A float that may have been widened from a half, with the sign changes on either side of that. */
static ir_operand mixed_operand(selector *s, ir_value v) {
  ir_operand plain = float_operand_of(s, v);
  const ir_inst *widening = widening_of(s, v);
  if (!widening) return plain;
  half_place place = place_of(s, ir_src(widening, 0));
  ir_operand x = place.is_high ? operand_of(s, place.generic) : float_operand_of(s, ir_src(widening, 0));
  if (is_constant(s, x)) return plain;
  uint8_t signs = plain.flags & IR_ABSOLUTE ? plain.flags : plain.flags ^ x.flags;
  x.flags = signs | IR_HALF_ONLY | (place.is_high ? IR_HIGH_HALF : 0);
  return x;
}

/* The mixed instructions read a half's denormals as the conversion would. */
static ir_operand select_mixed(selector *s, isa_op op) {
  ir_operand srcs[3];
  unsigned flags = 0;
  bool has_half = false;
  ir_each_src(src, s->inst) has_half |= widening_of(s, src->value) != NULL;
  if (!has_half || s->scalar || result_bits(s) != 32 || !has_op(s, op) ||
      (s->inst->flags & IR_KEEP_DENORMALS))
    return GCN_ABSENT;
  for (unsigned i = 0; i < 3; i++) flags |= (srcs[i] = mixed_operand(s, ir_src(s->inst, i))).flags;
  if (!(flags & IR_HALF_ONLY)) return GCN_ABSENT;
  for (unsigned i = 0; i < 3; i++) {
    if (is_constant(s, srcs[i])) srcs[i] = in_bank(s, srcs[i], IR_BANK_SCALAR);
  }
  return result_of(emit_alu(s, op, 0, false, 3, srcs), 0);
}

bool select_packed(selector *s) {
  ir_operand result = GCN_ABSENT;
  ir_op op = s->inst->op;
  if (op == IR_COLLECT && result_bits(s) == 32 && chip_has(s->chip, FEATURE_PACKED_MATH))
    result = select_pair(s);
  if (op == IR_FMA || op == IR_HW_MAD)
    result = select_mixed(s, op == IR_FMA ? ISA_V_FMA_MIX_F32 : ISA_V_MAD_MIX_F32);
  define(s, ir_def(s->inst, 0), result);
  return result.value != 0;
}
