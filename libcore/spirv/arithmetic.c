/* The core's arithmetic, comparisons and conversions, a component at a time. */
#include "ir/evaluate.h"
#include "spirv/reader.h"

enum { CLASS_INFINITE = 1 << 2 | 1 << 9 };

/* How the operands of an instruction relate to its result. */
typedef enum form {
  FORM_NONE,
  FORM_UNARY,   /* one operand like the result */
  FORM_BINARY,  /* two */
  FORM_SHIFT,   /* one like the result, and an integer of any width */
  FORM_COMPARE, /* two that are alike, and booleans come out */
  FORM_CONVERT, /* one of any width */
} form;

typedef struct operation {
  uint8_t form, from, to; /* the kinds of the operands and the result */
  uint8_t op, imm;        /* IR_PHI where special_case has the code */
} operation;

// clang-format off
#define INTEGER(form, op) {FORM_##form, KIND_INT, KIND_INT, IR_##op, 0}
#define FLOAT(form, op) {FORM_##form, KIND_FLOAT, KIND_FLOAT, IR_##op, 0}
#define LOGICAL(form, op) {FORM_##form, KIND_BOOL, KIND_BOOL, IR_##op, 0}
#define ICMP(predicate) {FORM_COMPARE, KIND_INT, KIND_BOOL, IR_ICMP, IR_##predicate}
#define FCMP(relations) {FORM_COMPARE, KIND_FLOAT, KIND_BOOL, IR_FCMP, relations}
#define CONVERT(from, to, op) {FORM_CONVERT, KIND_##from, KIND_##to, IR_##op, 0}

static const operation operations[] = {
    [SpvOpConvertFToU] = CONVERT(FLOAT, INT, FPTOUI), [SpvOpConvertFToS] = CONVERT(FLOAT, INT, FPTOSI),
    [SpvOpConvertSToF] = CONVERT(INT, FLOAT, SITOFP), [SpvOpConvertUToF] = CONVERT(INT, FLOAT, UITOFP),
    [SpvOpUConvert] = CONVERT(INT, INT, PHI), [SpvOpSConvert] = CONVERT(INT, INT, PHI),
    [SpvOpFConvert] = CONVERT(FLOAT, FLOAT, PHI), [SpvOpQuantizeToF16] = FLOAT(UNARY, PHI),
    [SpvOpBitCount] = CONVERT(INT, INT, PHI), [SpvOpBitReverse] = INTEGER(UNARY, BITREVERSE),
    [SpvOpIsNan] = CONVERT(FLOAT, BOOL, PHI), [SpvOpIsInf] = CONVERT(FLOAT, BOOL, PHI),

    [SpvOpSNegate] = INTEGER(UNARY, PHI), [SpvOpNot] = INTEGER(UNARY, PHI),
    [SpvOpIAdd] = INTEGER(BINARY, ADD), [SpvOpISub] = INTEGER(BINARY, SUB), [SpvOpIMul] = INTEGER(BINARY, MUL),
    [SpvOpUDiv] = INTEGER(BINARY, UDIV), [SpvOpSDiv] = INTEGER(BINARY, SDIV),
    [SpvOpUMod] = INTEGER(BINARY, UREM), [SpvOpSRem] = INTEGER(BINARY, SREM), [SpvOpSMod] = INTEGER(BINARY, PHI),
    [SpvOpBitwiseOr] = INTEGER(BINARY, OR), [SpvOpBitwiseXor] = INTEGER(BINARY, XOR),
    [SpvOpBitwiseAnd] = INTEGER(BINARY, AND), [SpvOpShiftLeftLogical] = INTEGER(SHIFT, SHL),
    [SpvOpShiftRightLogical] = INTEGER(SHIFT, LSHR), [SpvOpShiftRightArithmetic] = INTEGER(SHIFT, ASHR),

    [SpvOpFNegate] = FLOAT(UNARY, FNEG), [SpvOpFAdd] = FLOAT(BINARY, FADD), [SpvOpFSub] = FLOAT(BINARY, FSUB),
    [SpvOpFMul] = FLOAT(BINARY, FMUL), [SpvOpFDiv] = FLOAT(BINARY, PHI),
    [SpvOpFRem] = FLOAT(BINARY, PHI), [SpvOpFMod] = FLOAT(BINARY, PHI),

    [SpvOpLogicalEqual] = LOGICAL(BINARY, PHI), [SpvOpLogicalNotEqual] = LOGICAL(BINARY, XOR),
    [SpvOpLogicalOr] = LOGICAL(BINARY, OR), [SpvOpLogicalAnd] = LOGICAL(BINARY, AND),
    [SpvOpLogicalNot] = LOGICAL(UNARY, PHI),

    [SpvOpIEqual] = ICMP(EQ), [SpvOpINotEqual] = ICMP(NE),
    [SpvOpUGreaterThan] = ICMP(UGT), [SpvOpSGreaterThan] = ICMP(SGT),
    [SpvOpUGreaterThanEqual] = ICMP(UGE), [SpvOpSGreaterThanEqual] = ICMP(SGE),
    [SpvOpULessThan] = ICMP(ULT), [SpvOpSLessThan] = ICMP(SLT),
    [SpvOpULessThanEqual] = ICMP(ULE), [SpvOpSLessThanEqual] = ICMP(SLE),

    [SpvOpFOrdEqual] = FCMP(IR_EQUAL), [SpvOpFUnordEqual] = FCMP(IR_EQUAL | IR_UNORDERED),
    [SpvOpFOrdNotEqual] = FCMP(IR_LESS | IR_GREATER),
    [SpvOpFUnordNotEqual] = FCMP(IR_LESS | IR_GREATER | IR_UNORDERED),
    [SpvOpFOrdLessThan] = FCMP(IR_LESS), [SpvOpFUnordLessThan] = FCMP(IR_LESS | IR_UNORDERED),
    [SpvOpFOrdGreaterThan] = FCMP(IR_GREATER), [SpvOpFUnordGreaterThan] = FCMP(IR_GREATER | IR_UNORDERED),
    [SpvOpFOrdLessThanEqual] = FCMP(IR_LESS | IR_EQUAL),
    [SpvOpFUnordLessThanEqual] = FCMP(IR_LESS | IR_EQUAL | IR_UNORDERED),
    [SpvOpFOrdGreaterThanEqual] = FCMP(IR_GREATER | IR_EQUAL),
    [SpvOpFUnordGreaterThanEqual] = FCMP(IR_GREATER | IR_EQUAL | IR_UNORDERED),
};
// clang-format on

static ir_value zero_like(const reader *r, ir_value x) { return ir_const(r->f, ir_bits(r->f, x), 0); }

/* The remainder that has the divisor's sign. */
static ir_value signed_modulo(reader *r, ir_value x, ir_value y) {
  ir_builder *b = &r->b;
  uint64_t divisor = ir_is_const(r->f, y) ? ir_const_value(r->f, y) : 0;
  if (is_power_of_two(divisor) && sign_extend(divisor, ir_bits(r->f, y)) > 0)
    return ir_op2_imm(b, IR_AND, x, divisor - 1);
  ir_value rest = ir_op2(b, IR_SREM, x, y), zero = zero_like(r, x);
  ir_value signs_differ = ir_icmp(b, IR_SLT, ir_op2(b, IR_XOR, rest, y), zero);
  ir_value is_wrong = ir_op2(b, IR_AND, ir_icmp(b, IR_NE, rest, zero), signs_differ);
  return ir_select(b, is_wrong, ir_op2(b, IR_ADD, rest, y), rest);
}

static ir_value float_remainder(reader *r, ir_op rounding, ir_value x, ir_value y) {
  ir_value quotient = ir_op1(&r->b, rounding, spirv_divide(r, x, y));
  return spirv_multiply_add(r, ir_op1(&r->b, IR_FNEG, y), quotient, x);
}

static ir_value quantize(reader *r, ir_value x) {
  ir_builder *b = &r->b;
  if (ir_bits(r->f, x) != 32) spirv_fail(r, "an operand has the wrong type");
  b->flags = 0;
  ir_value rounded = ir_convert(b, IR_FCONVERT, 32, ir_convert(b, IR_FCONVERT, 16, x));
  ir_value is_tiny = ir_fcmp(b, IR_LESS, ir_op1(b, IR_FABS, rounded), spirv_real(r, 32, 0x1p-14));
  return ir_select(b, is_tiny, ir_op2_imm(b, IR_AND, x, 1U << 31), rounded);
}

static ir_value convert_float(reader *r, unsigned bits, ir_value x) {
  if (bits == ir_bits(r->f, x)) return x;
  bool truncates = bits < ir_bits(r->f, x) && (spirv_notes_of(r, r->inst.result).marks & MARK_TOWARD_ZERO);
  if (!truncates) return ir_convert(&r->b, IR_FCONVERT, bits, x);
  if (ir_bits(r->f, x) != 32) spirv_fail(r, "rounding a double toward zero is not supported");
  ir_value pair = spirv_intrinsic(&r->b, INTRINSIC_CVT_PKRTZ, 2, (ir_value[]){x, x});
  return ir_convert(&r->b, IR_TRUNC, 16, pair);
}

static ir_value is_of_class(reader *r, ir_value x, uint32_t classes) {
  return ir_build(&r->b, IR_FCLASS, 1, 0, 2, (ir_value[]){x, spirv_dword(r, classes)});
}

static ir_value special_case(reader *r, unsigned bits, ir_value x, ir_value y) {
  ir_builder *b = &r->b;
  switch (r->inst.op) {
  case SpvOpUConvert: return ir_resize(b, IR_ZEXT, bits, x);
  case SpvOpSConvert: return ir_resize(b, IR_SEXT, bits, x);
  case SpvOpFConvert: return convert_float(r, bits, x);
  case SpvOpQuantizeToF16: return quantize(r, x);
  case SpvOpBitCount: return ir_resize(b, IR_ZEXT, bits, ir_op1(b, IR_CTPOP, x));
  case SpvOpIsNan: return is_of_class(r, x, IR_CLASS_NAN);
  case SpvOpIsInf: return is_of_class(r, x, CLASS_INFINITE);
  case SpvOpSNegate: return ir_op2(b, IR_SUB, zero_like(r, x), x);
  case SpvOpSMod: return signed_modulo(r, x, y);
  case SpvOpFDiv: return spirv_divide(r, x, y);
  case SpvOpFRem: return float_remainder(r, IR_FTRUNC, x, y);
  case SpvOpFMod: return float_remainder(r, IR_FLOOR, x, y);
  case SpvOpLogicalEqual: return ir_not(b, ir_op2(b, IR_XOR, x, y));
  default: return ir_not(b, x);
  }
}

static void by_components(reader *r, operation o) {
  spirv_value *result = spirv_result(r, o.to);
  unsigned bits = result->type->bits, count = result->type->leaves;
  const spirv_value *first = spirv_argument(r, 0);
  const ir_value *x = spirv_components(r, first, o.from, o.form <= FORM_SHIFT ? bits : 0, count), *y = x;
  unsigned src_count = o.form == FORM_UNARY || o.form == FORM_CONVERT ? 1 : 2;
  if (src_count == 2)
    y = spirv_components(r, spirv_argument(r, 1), o.from, o.form == FORM_SHIFT ? 0 : first->type->bits,
                         count);
  /* Shaders test for NaNs with comparisons, so those make no assumption. */
  r->b.flags = o.to == KIND_FLOAT ? r->float_flags : 0;
  for (unsigned i = 0; i < count; i++) {
    ir_value srcs[] = {x[i], o.form == FORM_SHIFT ? ir_resize(&r->b, IR_ZEXT, 32, y[i]) : y[i]};
    result->leaves[i] = o.op == IR_PHI ? special_case(r, bits, x[i], y[i])
                                       : ir_build(&r->b, o.op, bits, o.imm, src_count, srcs);
  }
}

static void join_booleans(reader *r, ir_op op) {
  const spirv_value *vector = spirv_argument(r, 0);
  const ir_value *x = spirv_components(r, vector, KIND_BOOL, 1, vector->type->leaves);
  ir_value joined = x[0];
  for (uint32_t i = 1; i < vector->type->leaves; i++) joined = ir_op2(&r->b, op, joined, x[i]);
  spirv_define_scalar(r, joined);
}

static ir_value second_word(reader *r, ir_value x, ir_value y, ir_value first) {
  ir_builder *b = &r->b;
  switch (r->inst.op) {
  case SpvOpIAddCarry: return ir_convert(b, IR_ZEXT, ir_bits(r->f, x), ir_icmp(b, IR_ULT, first, x));
  case SpvOpISubBorrow: return ir_convert(b, IR_ZEXT, ir_bits(r->f, x), ir_icmp(b, IR_ULT, x, y));
  default: return ir_op2(b, r->inst.op == SpvOpUMulExtended ? IR_UMULHI : IR_SMULHI, x, y);
  }
}

static void with_second_word(reader *r, ir_op op) {
  const spirv_value *first = spirv_argument(r, 0);
  uint32_t count = first->type->leaves;
  const ir_value *x = spirv_components(r, first, KIND_INT, 0, count);
  const ir_value *y = spirv_components(r, spirv_argument(r, 1), KIND_INT, first->type->bits, count);
  spirv_value *pair = spirv_value_new(r, spirv_result_type(r));
  if (pair->type->kind != KIND_STRUCT || pair->type->count != 2)
    spirv_fail(r, "its result has the wrong type");
  for (unsigned i = 0; i < 2; i++) spirv_expect_like(r, pair->type->members[i].type, first->type);
  for (uint32_t i = 0; i < count; i++) {
    pair->leaves[i] = ir_op2(&r->b, op, x[i], y[i]);
    pair->leaves[count + i] = second_word(r, x[i], y[i], pair->leaves[i]);
  }
  spirv_define(r, pair);
}

/* A count may be 0 or the whole width, and a shift takes neither end as it should. */
static ir_value extract_field(reader *r, ir_value x, ir_value offset, ir_value count, bool is_signed) {
  ir_builder *b = &r->b;
  unsigned bits = ir_bits(r->f, x);
  ir_value width = spirv_dword(r, bits);
  if (bits == 32)
    return ir_select(b, ir_icmp(b, IR_EQ, count, width), x,
                     ir_op3(b, is_signed ? IR_SBFE : IR_UBFE, x, offset, count));
  ir_value spare = ir_op2(b, IR_SUB, width, count);
  ir_value at_top = ir_op2(b, IR_SHL, x, ir_op2(b, IR_SUB, spare, offset));
  return ir_select(b, ir_icmp(b, IR_EQ, count, spirv_dword(r, 0)), zero_like(r, x),
                   ir_op2(b, is_signed ? IR_ASHR : IR_LSHR, at_top, spare));
}

static ir_value insert_field(reader *r, ir_value x, ir_value field, ir_value offset, ir_value count) {
  ir_builder *b = &r->b;
  unsigned bits = ir_bits(r->f, x);
  ir_value ones = ir_op2_imm(b, IR_SUB, ir_op2(b, IR_SHL, ir_const(r->f, bits, 1), count), 1);
  ir_value changes = ir_op2(b, IR_XOR, ir_op2(b, IR_SHL, field, offset), x);
  ir_value merged = ir_op2(b, IR_XOR, ir_op2(b, IR_AND, changes, ir_op2(b, IR_SHL, ones, offset)), x);
  return ir_select(b, ir_icmp(b, IR_EQ, count, spirv_dword(r, bits)), field, merged);
}

static void bit_field(reader *r) {
  unsigned inserts = r->inst.op == SpvOpBitFieldInsert;
  spirv_value *result = spirv_result(r, KIND_INT);
  unsigned bits = result->type->bits, count = result->type->leaves;
  const ir_value *x = spirv_components(r, spirv_argument(r, 0), KIND_INT, bits, count);
  const ir_value *fields = spirv_components(r, spirv_argument(r, inserts), KIND_INT, bits, count);
  ir_value offset = ir_resize(&r->b, IR_ZEXT, 32, spirv_integer(r, 1 + inserts));
  ir_value width = ir_resize(&r->b, IR_ZEXT, 32, spirv_integer(r, 2 + inserts));
  for (unsigned i = 0; i < count; i++)
    result->leaves[i] = inserts ? insert_field(r, x[i], fields[i], offset, width)
                                : extract_field(r, x[i], offset, width, r->inst.op == SpvOpBitFieldSExtract);
}

static bool is_plain_bits(const spirv_type *type) {
  return type->scalar > KIND_BOOL || type->kind == KIND_POINTER;
}

static void cast_bits(reader *r) {
  const spirv_value *source = spirv_argument(r, 0);
  spirv_value *result = spirv_value_new(r, spirv_result_type(r));
  const spirv_type *from = source->type, *to = result->type;
  if (!is_plain_bits(from) || !is_plain_bits(to) || from->bits * from->leaves != to->bits * to->leaves)
    spirv_fail(r, "the two types differ in size");
  const ir_value *x = spirv_leaves(r, source);
  for (unsigned i = 0, ratio = to->bits / from->bits; ratio && i < to->leaves; i++)
    result->leaves[i] = ir_collect(&r->b, ratio, x + (size_t)i * ratio);
  for (unsigned i = 0, ratio = from->bits / to->bits; ratio > 1 && i < from->leaves; i++)
    ir_split(&r->b, x[i], ratio, result->leaves + (size_t)i * ratio);
  spirv_define(r, result);
}

static ir_value address_argument(reader *r, uint32_t i) {
  const spirv_value *value = spirv_argument(r, i);
  if (value->type->kind != KIND_POINTER && value->type->kind != KIND_INT)
    spirv_fail(r, "an operand has the wrong type");
  return ir_resize(&r->b, IR_ZEXT, 64, *spirv_leaves(r, value));
}

static void convert_address(reader *r) {
  unsigned bits = spirv_result_type(r)->bits;
  spirv_define_scalar(r, ir_resize(&r->b, IR_ZEXT, bits ? bits : 64, address_argument(r, 0)));
}

static void compare_addresses(reader *r, ir_int_predicate predicate) {
  ir_value first = address_argument(r, 0);
  spirv_define_scalar(r, ir_icmp(&r->b, predicate, first, address_argument(r, 1)));
}

bool spirv_read_arithmetic(reader *r) {
  SpvOp op = r->inst.op;
  if ((size_t)op < COUNT_OF(operations) && operations[op].form) {
    by_components(r, operations[op]);
    return true;
  }
  switch (op) {
  case SpvOpAny: join_booleans(r, IR_OR); break;
  case SpvOpAll: join_booleans(r, IR_AND); break;
  case SpvOpIAddCarry: with_second_word(r, IR_ADD); break;
  case SpvOpISubBorrow: with_second_word(r, IR_SUB); break;
  case SpvOpUMulExtended:
  case SpvOpSMulExtended: with_second_word(r, IR_MUL); break;
  case SpvOpBitFieldInsert:
  case SpvOpBitFieldSExtract:
  case SpvOpBitFieldUExtract: bit_field(r); break;
  case SpvOpBitcast: cast_bits(r); break;
  case SpvOpConvertPtrToU:
  case SpvOpConvertUToPtr: convert_address(r); break;
  case SpvOpPtrEqual: compare_addresses(r, IR_EQ); break;
  case SpvOpPtrNotEqual: compare_addresses(r, IR_NE); break;
  default: return false;
  }
  return true;
}
