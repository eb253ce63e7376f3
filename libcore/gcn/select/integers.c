/* Integer operations that no single instruction does: 64-bit arithmetic and changes of width. */
#include "gcn/select/selector.h"

static ir_operand add_or_subtract64(selector *s, ir_op op, ir_operand x, ir_operand y) {
  bool is_add = op == IR_ADD;
  bool is_scalar = !is_vector(s, x) && !is_vector(s, y);
  if (is_scalar && has_op(s, ISA_S_ADD_NC_U64))
    return ALU(s, is_add ? ISA_S_ADD_NC_U64 : ISA_S_SUB_NC_U64, x, y);
  halves a = halves_of(s, x);
  halves b = halves_of(s, y);
  if (is_add && (is_number(s, a.low, 0) || is_number(s, b.low, 0)))
    return join_halves(s, add32(s, a.low, b.low), add32(s, a.high, b.high));
  if (is_scalar) {
    const ir_inst *low = ALU_WITH_SCC(s, is_add ? ISA_S_ADD_U32 : ISA_S_SUB_U32, a.low, b.low);
    return join_halves(s, result_of(low, 0),
                       ALU(s, is_add ? ISA_S_ADDC_U32 : ISA_S_SUBB_U32, a.high, b.high, scc_of(low)));
  }
  const ir_inst *low =
      emit_alu(s, is_add ? ISA_V_ADD_CO_U32 : ISA_V_SUB_CO_U32, 0, false, GCN_LIST(a.low, b.low));
  ir_operand high =
      ALU(s, is_add ? ISA_V_ADD_CO_CI_U32 : ISA_V_SUB_CO_CI_U32, a.high, b.high, result_of(low, 1));
  return join_halves(s, result_of(low, 0), high);
}

ir_operand add64(selector *s, ir_operand x, ir_operand y) { return add_or_subtract64(s, IR_ADD, x, y); }

static ir_operand low_half(selector *s, ir_value generic) { return halves_of(s, operand_of(s, generic)).low; }

/* A product of two 32-bit factors. */
typedef struct product {
  ir_operand x, y;
  bool is_signed;
} product;

static bool match_product(selector *s, const ir_inst *inst, product *p) {
  ir_value x = ir_src(inst, 0);
  ir_value y = ir_src(inst, 1);
  bool is_shift = inst->op == IR_SHL;
  if (ir_bits(s->g, x) != 64 || (is_shift && (!ir_is_const(s->g, y) || ir_const_value(s->g, y) > 30)))
    return false;
  p->is_signed = !ir_fits_unsigned(s->g, x, 32) || (!is_shift && !ir_fits_unsigned(s->g, y, 32));
  if (p->is_signed && (!ir_fits_signed(s->g, x, 32) || (!is_shift && !ir_fits_signed(s->g, y, 32))))
    return false;
  p->x = low_half(s, x);
  p->y = is_shift ? number(s, 1U << ir_const_value(s->g, y)) : low_half(s, y);
  return true;
}

static ir_operand multiply_add(selector *s, product p, ir_operand addend) {
  bool is_scalar = !is_vector(s, p.x) && !is_vector(s, p.y) && has_op(s, ISA_S_MUL_HI_U32);
  if (!is_scalar && has_op(s, ISA_V_MAD_U64_U32))
    return ALU(s, p.is_signed ? ISA_V_MAD_I64_I32 : ISA_V_MAD_U64_U32, p.x, p.y, addend);
  isa_op unsigned_high = is_scalar ? ISA_S_MUL_HI_U32 : ISA_V_MUL_HI_U32;
  isa_op signed_high = is_scalar ? ISA_S_MUL_HI_I32 : ISA_V_MUL_HI_I32;
  ir_operand low = ALU(s, is_scalar ? ISA_S_MUL_I32 : ISA_V_MUL_LO_U32, p.x, p.y);
  ir_operand whole = join_halves(s, low, ALU(s, p.is_signed ? signed_high : unsigned_high, p.x, p.y));
  return is_number(s, addend, 0) ? whole : add64(s, whole, addend);
}

static ir_operand multiply32(selector *s, ir_operand x, ir_operand y) {
  return ALU(s, is_vector(s, x) || is_vector(s, y) ? ISA_V_MUL_LO_U32 : ISA_S_MUL_I32, x, y);
}

static ir_operand multiply64(selector *s, const ir_inst *mul, ir_operand addend) {
  product p;
  if (s->scalar && has_op(s, ISA_S_MUL_U64)) return ALU(s, ISA_S_MUL_U64, source(s, 0), source(s, 1));
  if (match_product(s, mul, &p)) return multiply_add(s, p, addend);
  halves x = halves_of(s, operand_of(s, ir_src(mul, 0)));
  halves y = halves_of(s, operand_of(s, ir_src(mul, 1)));
  halves result = halves_of(s, multiply_add(s, (product){x.low, y.low, false}, addend));
  ir_operand zero = number(s, 0);
  ir_operand first = ir_fits_unsigned(s->g, ir_src(mul, 0), 32) ? zero : multiply32(s, x.high, y.low);
  ir_operand second = ir_fits_unsigned(s->g, ir_src(mul, 1), 32) ? zero : multiply32(s, x.low, y.high);
  if (is_vector(s, result.high) && !is_constant(s, first) && !is_constant(s, second) &&
      has_op(s, ISA_V_ADD3_U32))
    return join_halves(s, result.low, ALU(s, ISA_V_ADD3_U32, result.high, first, second));
  return join_halves(s, result.low, add32(s, add32(s, result.high, first), second));
}

/* A 64-bit shift runs at a quarter rate too, so the multiply-add wins even beside one more use. */
static bool select_scaled_add(selector *s, unsigned i) {
  ir_value term = ir_src(s->inst, i);
  if (s->scalar || !is_vector(s, source(s, i)) || !has_op(s, ISA_V_MAD_U64_U32)) return false;
  const ir_inst *mul = foldable_def(s, term, IR_MUL);
  const ir_inst *shift = ir_info(s->g, term)->uses <= 2 ? visible_def(s, term, IR_SHL) : NULL;
  product p;
  if (!mul && !(shift && match_product(s, shift, &p))) return false;
  define(s, ir_def(s->inst, 0),
         mul ? multiply64(s, mul, source(s, 1 - i)) : multiply_add(s, p, source(s, 1 - i)));
  return true;
}

static ir_operand logic64(selector *s) {
  static const isa_op scalar_ops[] = {ISA_S_AND_B64, ISA_S_OR_B64, ISA_S_XOR_B64};
  ir_op op = s->inst->op;
  if (s->scalar && !is_constant(s, source(s, 1)))
    return ALU(s, scalar_ops[op - IR_AND], source(s, 0), source(s, 1));
  ir_operand joined = apply_rules(s);
  if (joined.value) return joined;
  halves x = halves_of(s, source(s, 0));
  halves y = halves_of(s, source(s, 1));
  ir_operand low = logic32(s, op, x.low, y.low);
  return join_halves(s, low, logic32(s, op, x.high, y.high));
}

static ir_operand shift64(selector *s) {
  static const isa_op ops[][2] = {{ISA_S_LSHL_B64, ISA_V_LSHLREV_B64},
                                  {ISA_S_LSHR_B64, ISA_V_LSHRREV_B64},
                                  {ISA_S_ASHR_I64, ISA_V_ASHRREV_I64}};
  ir_op op = s->inst->op;
  ir_operand count = source(s, 1);
  uint32_t known = is_constant(s, count) ? ir_const_value(s->f, count.value) % 64 : 0;
  product p;
  if (known >= 32) {
    halves x = halves_of(s, source(s, 0));
    ir_operand moved = shift32(s, op, op == IR_SHL ? x.low : x.high, number(s, known - 32));
    if (op == IR_SHL) return join_halves(s, number(s, 0), moved);
    return join_halves(s, moved, op == IR_LSHR ? number(s, 0) : shift32(s, IR_ASHR, x.high, number(s, 31)));
  }
  if (s->scalar) return ALU(s, ops[op - IR_SHL][0], source(s, 0), count);
  if (op == IR_SHL && known && match_product(s, s->inst, &p)) {
    ir_operand low = shift32(s, IR_SHL, p.x, count);
    return join_halves(s, low, shift32(s, p.is_signed ? IR_ASHR : IR_LSHR, p.x, number(s, 32 - known)));
  }
  if (has_op(s, ops[op - IR_SHL][1])) return ALU(s, ops[op - IR_SHL][1], count, source(s, 0));
  return ALU(s,
             op == IR_SHL    ? ISA_V_LSHL_B64
             : op == IR_LSHR ? ISA_V_LSHR_B64
                             : ISA_V_ASHR_I64,
             source(s, 0), count);
}

static ir_operand funnel64(selector *s) {
  if (!is_constant(s, source(s, 2))) return GCN_ABSENT;
  uint32_t count = ir_const_value(s->f, source(s, 2).value) % 64;
  if (s->scalar && count % 32) {
    ir_operand kept = ALU(s, ISA_S_LSHR_B64, source(s, 1), number(s, count));
    return ALU(s, ISA_S_OR_B64, kept, ALU(s, ISA_S_LSHL_B64, source(s, 0), number(s, 64 - count)));
  }
  ir_operand dwords[4], *from = dwords + count / 32;
  split_dwords(s, source(s, 1), dwords);
  split_dwords(s, source(s, 0), dwords + 2);
  for (unsigned i = 0; i < 2 && count % 32; i++)
    from[i] = ALU(s, ISA_V_ALIGNBIT_B32, from[i + 1], from[i], number(s, count % 32));
  return join_halves(s, from[0], from[1]);
}

static ir_operand truncate(selector *s) {
  if (source_bits(s, 0) <= 32 || result_bits(s) > 32) return source(s, 0);
  const ir_inst *shift = foldable_def(s, ir_src(s->inst, 0), IR_LSHR);
  if (shift && !s->scalar && ir_is_const(s->g, ir_src(shift, 1)) &&
      ir_const_value(s->g, ir_src(shift, 1)) < 32) {
    halves x = halves_of(s, operand_of(s, ir_src(shift, 0)));
    return ALU(s, ISA_V_ALIGNBIT_B32, x.high, x.low, operand_of(s, ir_src(shift, 1)));
  }
  return halves_of(s, source(s, 0)).low;
}

/* A narrow load extends as it loads. */
static bool load_extends(selector *s, ir_op op) {
  ir_value narrow = ir_src(s->inst, 0);
  ir_inst *load = ir_def_of(s->f, source(s, 0).value);
  if (!ir_def_if(s->g, narrow, IR_LOAD) || !load || !(gcn_traits(load) & ISA_LOADS)) return false;
  if (8U * gcn_info(load)->access_bytes != source_bits(s, 0)) return false;
  if (op == IR_ZEXT) return true;
  if (ir_info(s->g, narrow)->uses > 1) return false;
  gcn_set_op(load, signed_load(gcn_op(load)));
  return true;
}

static ir_operand extend(selector *s) {
  ir_op op = s->inst->op;
  unsigned from = source_bits(s, 0);
  if (from > 32) {
    halves x = halves_of(s, source(s, 0));
    return join_halves(s, x.low, extend32(s, op, x.high, from - 32));
  }
  ir_operand low = from < 32 && load_extends(s, op) ? source(s, 0) : extend32(s, op, source(s, 0), from);
  if (result_bits(s) <= 32) return low;
  return join_halves(s, low, op == IR_ZEXT ? number(s, 0) : shift32(s, IR_ASHR, low, number(s, 31)));
}

static void select_split(selector *s) {
  ir_operand whole = source(s, 0);
  job_check(ir_job(s->f), s->inst->def_count == 2);
  halves pieces = source_bits(s, 0) == 64 ? halves_of(s, whole)
                                          : (halves){whole, shift32(s, IR_LSHR, whole, number(s, 16))};
  define(s, ir_def(s->inst, 0), pieces.low);
  define(s, ir_def(s->inst, 1), pieces.high);
}

static ir_operand wide_arithmetic(selector *s) {
  switch (s->inst->op) {
  case IR_ADD:
  case IR_SUB: return add_or_subtract64(s, s->inst->op, source(s, 0), source(s, 1));
  case IR_MUL: return multiply64(s, s->inst, gcn_value(ir_const(s->f, 64, 0)));
  case IR_AND:
  case IR_OR:
  case IR_XOR: return logic64(s);
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: return shift64(s);
  case IR_FSHR: return funnel64(s);
  case IR_COLLECT: return join_halves(s, source(s, 0), source(s, 1));
  default: return GCN_ABSENT;
  }
}

bool select_integer(selector *s) {
  ir_op op = s->inst->op;
  ir_operand result = GCN_ABSENT;
  if (op == IR_SPLIT) {
    select_split(s);
    return true;
  }
  if (op == IR_TRUNC) {
    result = truncate(s);
  } else if (op == IR_ZEXT || op == IR_SEXT) {
    result = extend(s);
  } else if (result_bits(s) > 32) {
    if (op == IR_ADD && (select_scaled_add(s, 0) || select_scaled_add(s, 1))) return true;
    result = wide_arithmetic(s);
  }
  define(s, ir_def(s->inst, 0), result);
  return result.value != 0;
}
