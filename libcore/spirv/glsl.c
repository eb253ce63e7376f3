/* The extended instructions of GLSL.std.450. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "spirv/stage.h"

/* Those that work a component at a time. Without an opcode, their code is below. */
typedef struct lanewise {
  uint8_t kind, operands, op;
} lanewise;

// clang-format off
#define ON_FLOATS(name, operands, op) [GLSLstd450##name] = {KIND_FLOAT, operands, op}
#define ON_INTEGERS(name, operands, op) [GLSLstd450##name] = {KIND_INT, operands, op}

static const lanewise lanewise_rows[GLSLstd450Count] = {
    ON_FLOATS(Round, 1, IR_RINT), ON_FLOATS(RoundEven, 1, IR_RINT), ON_FLOATS(Trunc, 1, IR_FTRUNC),
    ON_FLOATS(FAbs, 1, IR_FABS), ON_FLOATS(FSign, 1, 0), ON_FLOATS(Floor, 1, IR_FLOOR),
    ON_FLOATS(Ceil, 1, IR_CEIL), ON_FLOATS(Fract, 1, IR_FRACT), ON_FLOATS(Radians, 1, 0),
    ON_FLOATS(Degrees, 1, 0), ON_FLOATS(Sin, 1, 0), ON_FLOATS(Cos, 1, 0), ON_FLOATS(Tan, 1, 0),
    ON_FLOATS(Asin, 1, 0), ON_FLOATS(Acos, 1, 0), ON_FLOATS(Atan, 1, 0), ON_FLOATS(Sinh, 1, 0),
    ON_FLOATS(Cosh, 1, 0), ON_FLOATS(Tanh, 1, 0), ON_FLOATS(Asinh, 1, 0), ON_FLOATS(Acosh, 1, 0),
    ON_FLOATS(Atanh, 1, 0), ON_FLOATS(Atan2, 2, 0), ON_FLOATS(Pow, 2, IR_POW), ON_FLOATS(Exp, 1, 0),
    ON_FLOATS(Log, 1, 0), ON_FLOATS(Exp2, 1, IR_EXP2), ON_FLOATS(Log2, 1, IR_LOG2),
    ON_FLOATS(Sqrt, 1, IR_SQRT), ON_FLOATS(InverseSqrt, 1, 0), ON_FLOATS(FMin, 2, IR_FMIN),
    ON_FLOATS(FMax, 2, IR_FMAX), ON_FLOATS(NMin, 2, IR_FMIN), ON_FLOATS(NMax, 2, IR_FMAX),
    ON_FLOATS(FClamp, 3, 0), ON_FLOATS(NClamp, 3, 0), ON_FLOATS(FMix, 3, 0), ON_FLOATS(Step, 2, 0),
    ON_FLOATS(SmoothStep, 3, 0), ON_FLOATS(Fma, 3, 0),
    ON_INTEGERS(SAbs, 1, IR_ABS), ON_INTEGERS(SSign, 1, 0), ON_INTEGERS(UMin, 2, IR_UMIN),
    ON_INTEGERS(SMin, 2, IR_SMIN), ON_INTEGERS(UMax, 2, IR_UMAX), ON_INTEGERS(SMax, 2, IR_SMAX),
    ON_INTEGERS(UClamp, 3, 0), ON_INTEGERS(SClamp, 3, 0),
};
// clang-format on

static ir_value integer_sign(ir_builder *b, ir_value x) {
  return ir_op2_imm(b, IR_SMIN, ir_op2_imm(b, IR_SMAX, x, UINT64_MAX), 1);
}

/* Once a negative zero is gone, a float has the sign of its bits. */
static ir_value float_sign(reader *r, ir_value x) {
  ir_builder exact = r->b;
  unsigned bits = ir_bits(r->f, x);
  exact.flags = 0;
  ir_value sign = integer_sign(&exact, ir_op2_imm(&exact, IR_FADD, x, 0));
  return ir_convert(&exact, IR_SITOFP, bits, ir_resize(&exact, IR_SEXT, 32, sign));
}

static ir_value mix(reader *r, ir_value x, ir_value y, ir_value weight) {
  ir_builder *b = &r->b;
  if (b->flags & IR_REASSOCIATE) return spirv_multiply_add(r, ir_op2(b, IR_FSUB, y, x), weight, x);
  ir_value rest = ir_op2(b, IR_FSUB, spirv_real(r, ir_bits(r->f, x), 1), weight);
  return spirv_multiply_add(r, y, weight, ir_op2(b, IR_FMUL, x, rest));
}

static ir_value smooth_step(reader *r, ir_value low, ir_value high, ir_value x) {
  ir_builder *b = &r->b;
  unsigned bits = ir_bits(r->f, x);
  ir_value width = ir_op2(b, IR_FSUB, high, low);
  ir_value t = ir_op1(b, IR_FSAT, spirv_divide(r, ir_op2(b, IR_FSUB, x, low), width));
  ir_value slope = spirv_real(r, bits, -2), rest = spirv_multiply_add(r, t, slope, spirv_real(r, bits, 3));
  return ir_op2(b, IR_FMUL, ir_op2(b, IR_FMUL, t, t), rest);
}

static ir_value lanewise_case(reader *r, uint32_t number, ir_value x, ir_value y, ir_value z) {
  ir_builder *b = &r->b;
  unsigned bits = ir_bits(r->f, x);
  switch (number) {
  case GLSLstd450FSign: return float_sign(r, x);
  case GLSLstd450SSign: return integer_sign(b, x);
  case GLSLstd450Radians: return spirv_scale(r, x, M_PI / 180);
  case GLSLstd450Degrees: return spirv_scale(r, x, 180 / M_PI);
  case GLSLstd450Exp:
    return bits == 32 ? ir_op1(b, IR_EXP2, spirv_scale(r, x, M_LOG2E)) : ir_op1(b, IR_EXP, x);
  case GLSLstd450Log: return spirv_scale(r, ir_op1(b, IR_LOG2, x), M_LN2);
  case GLSLstd450InverseSqrt: return spirv_inverse_root(r, x);
  case GLSLstd450FClamp:
  case GLSLstd450NClamp: return ir_op2(b, IR_FMIN, ir_op2(b, IR_FMAX, x, y), z);
  case GLSLstd450UClamp: return ir_op2(b, IR_UMIN, ir_op2(b, IR_UMAX, x, y), z);
  case GLSLstd450SClamp: return ir_op2(b, IR_SMIN, ir_op2(b, IR_SMAX, x, y), z);
  case GLSLstd450FMix: return mix(r, x, y, z);
  case GLSLstd450Step:
    z = spirv_real(r, bits, 1);
    return ir_select(b, ir_fcmp(b, IR_LESS, y, x), ir_const(r->f, bits, 0), z);
  case GLSLstd450SmoothStep: return smooth_step(r, x, y, z);
  case GLSLstd450Fma: return ir_op3(b, b->flags & IR_CONTRACT ? IR_FMULADD : IR_FMA, x, y, z);
  default: return spirv_trigonometry(r, number, x, y);
  }
}

static void by_components(reader *r, uint32_t number, lanewise row) {
  spirv_value *result = spirv_result(r, row.kind);
  unsigned bits = result->type->bits, count = result->type->leaves;
  const ir_value *x[3];
  for (unsigned k = 0; k < 3; k++)
    x[k] = k < row.operands ? spirv_components(r, spirv_argument(r, k), row.kind, bits, count) : x[0];
  if (row.kind == KIND_INT) r->b.flags = 0;
  if (number >= GLSLstd450NMin) r->b.flags &= ~IR_NO_NAN;
  for (unsigned i = 0; i < count; i++) {
    result->leaves[i] = row.op
                            ? ir_build(&r->b, row.op, bits, 0, row.operands, (ir_value[]){x[0][i], x[1][i]})
                            : lanewise_case(r, number, x[0][i], x[1][i], x[2][i]);
  }
}

static void find_bit(reader *r, uint32_t number) {
  ir_builder *b = &r->b;
  spirv_value *result = spirv_result(r, KIND_INT);
  const ir_value *x = spirv_components(r, spirv_argument(r, 0), KIND_INT, 0, result->type->leaves);
  b->flags = 0;
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    unsigned bits = ir_bits(r->f, x[i]);
    ir_value v = x[i];
    if (number == GLSLstd450FindSMsb) v = ir_op2(b, IR_XOR, v, ir_op2_imm(b, IR_ASHR, v, bits - 1));
    ir_value last = ir_const(r->f, bits, bits - 1), none = ir_const(r->f, bits, UINT64_MAX), place;
    if (number != GLSLstd450FindILsb)
      place = ir_op2(b, IR_SUB, last, ir_op1(b, IR_CTLZ, v));
    else if (bits == 32)
      place = ir_op1(b, IR_FIND_LOW, v);
    else if ((place = ir_op1(b, IR_CTTZ, v)))
      place = ir_select(b, ir_icmp(b, IR_UGT, place, last), none, place);
    result->leaves[i] = ir_resize(b, IR_SEXT, result->type->bits, place);
  }
}

static void scale_by_power(reader *r) {
  spirv_value *result = spirv_result(r, KIND_FLOAT);
  uint32_t count = result->type->leaves;
  const ir_value *x = spirv_components(r, spirv_argument(r, 0), KIND_FLOAT, result->type->bits, count);
  const ir_value *exponents = spirv_components(r, spirv_argument(r, 1), KIND_INT, 0, count);
  for (uint32_t i = 0; i < count; i++)
    result->leaves[i] = ir_op2(&r->b, IR_LDEXP, x[i], ir_resize(&r->b, IR_SEXT, 32, exponents[i]));
}

/* Modf and Frexp, which give their second result in a structure or through a pointer. */
static void take_apart(reader *r, bool finds_exponent, bool gives_structure) {
  ir_builder *b = &r->b;
  const spirv_value *whole = spirv_argument(r, 0);
  uint32_t count = whole->type->leaves;
  const ir_value *x = spirv_components(r, whole, KIND_FLOAT, 0, count);
  spirv_value *result = spirv_value_new(r, spirv_result_type(r));
  const spirv_member *members = result->type->count == 2 ? result->type->members : NULL;
  if (gives_structure && !members) spirv_fail(r, "its result has the wrong type");
  const spirv_pointer *p = gives_structure ? NULL : spirv_pointer_argument(r, 1);
  spirv_expect_like(r, p ? result->type : members[0].type, whole->type);
  spirv_value *second = spirv_value_new(r, p ? p->type : members[1].type);
  spirv_components(r, second, finds_exponent ? KIND_INT : KIND_FLOAT, finds_exponent ? 0 : whole->type->bits,
                   count);
  b->flags = 0;
  for (uint32_t i = 0; i < count; i++) {
    ir_value part = finds_exponent
                        ? ir_resize(b, IR_SEXT, second->type->bits, ir_convert(b, IR_FREXP_EXP, 32, x[i]))
                        : ir_op1(b, IR_FTRUNC, x[i]);
    second->leaves[i] = part;
    result->leaves[i] = finds_exponent ? ir_op1(b, IR_FREXP_MANT, x[i]) : ir_op2(b, IR_FSUB, x[i], part);
    if (!p) result->leaves[count + i] = part;
  }
  if (p) spirv_store(r, p, second);
  spirv_define(r, result);
}

/* Packing. */

static ir_value pack_field(reader *r, ir_value x, unsigned bits, spirv_number number) {
  ir_builder *b = &r->b;
  if (number == NUMBER_FLOAT) return ir_convert(b, IR_FCONVERT, 16, x);
  bool is_signed = number == NUMBER_SNORM;
  ir_value scaled =
      spirv_scale(r, spirv_clamp(r, x, is_signed ? -1 : 0, 1), (double)low_bits(bits - is_signed));
  return ir_convert(b, IR_TRUNC, bits, ir_convert(b, IR_FPTOSI, 32, ir_op1(b, IR_RINT, scaled)));
}

static void pack(reader *r, unsigned count, spirv_number number) {
  const ir_value *x = spirv_components(r, spirv_argument(r, 0), KIND_FLOAT, 32, count);
  ir_value fields[4];
  r->b.flags = 0;
  for (unsigned i = 0; i < count; i++) fields[i] = pack_field(r, x[i], 32 / count, number);
  spirv_define_scalar(r, ir_collect(&r->b, count, fields));
}

static ir_value *vector_result(reader *r, spirv_kind kind, unsigned count) {
  return (ir_value *)spirv_components(r, spirv_result(r, kind), kind, 32, count);
}

static void unpack(reader *r, unsigned count, spirv_number number) {
  ir_value dword = *spirv_components(r, spirv_argument(r, 0), KIND_INT, 32, 1);
  ir_value *result = vector_result(r, KIND_FLOAT, count);
  for (unsigned i = 0; i < count; i++) result[i] = spirv_unpack(r, dword, 32 / count * i, 32 / count, number);
}

static void recast_double(reader *r, bool packs) {
  const spirv_value *x = spirv_argument(r, 0);
  r->b.flags = 0;
  if (packs) {
    spirv_define_scalar(r, ir_collect(&r->b, 2, spirv_components(r, x, KIND_INT, 32, 2)));
    return;
  }
  ir_value whole = *spirv_components(r, x, KIND_FLOAT, 64, 1);
  ir_split(&r->b, whole, 2, vector_result(r, KIND_INT, 2));
}

/* Geometry. */

typedef struct vectors {
  const ir_value *x, *y, *z; /* those that the instruction lacks repeat the first */
  unsigned count, bits;
} vectors;

static vectors vector_arguments(reader *r, unsigned operands) {
  const spirv_type *type = spirv_argument(r, 0)->type;
  const ir_value *each[3];
  if (type->kind == KIND_MATRIX) spirv_fail(r, "an operand has the wrong type");
  for (unsigned k = 0; k < 3; k++)
    each[k] =
        spirv_components(r, spirv_argument(r, k < operands ? k : 0), KIND_FLOAT, type->bits, type->leaves);
  return (vectors){each[0], each[1], each[2], type->leaves, type->bits};
}

static ir_value *result_like(reader *r, vectors v) {
  return (ir_value *)spirv_components(r, spirv_result(r, KIND_FLOAT), KIND_FLOAT, v.bits, v.count);
}

static ir_value dot(reader *r, const ir_value *x, const ir_value *y, unsigned count) {
  return spirv_dot(r, x, 1, y, 1, count);
}

static void measure(reader *r, unsigned operands) {
  vectors v = vector_arguments(r, operands);
  ir_value x[4] = {0};
  for (unsigned i = 0; i < v.count; i++)
    x[i] = operands == 2 ? ir_op2(&r->b, IR_FSUB, v.x[i], v.y[i]) : v.x[i];
  spirv_define_scalar(r, v.count == 1 ? ir_op1(&r->b, IR_FABS, x[0])
                                      : ir_op1(&r->b, IR_SQRT, dot(r, x, x, v.count)));
}

static void normalize(reader *r) {
  vectors v = vector_arguments(r, 1);
  ir_value *result = result_like(r, v), scale = spirv_inverse_root(r, dot(r, v.x, v.x, v.count));
  for (unsigned i = 0; i < v.count; i++) result[i] = ir_op2(&r->b, IR_FMUL, v.x[i], scale);
}

static void cross(reader *r) {
  vectors v = vector_arguments(r, 2);
  ir_value *result = result_like(r, v);
  if (v.count != 3) spirv_fail(r, "an operand has the wrong type");
  for (unsigned i = 0; i < 3; i++) {
    unsigned next = (i + 1) % 3, last = (i + 2) % 3;
    ir_value against = ir_op1(&r->b, IR_FNEG, ir_op2(&r->b, IR_FMUL, v.x[last], v.y[next]));
    result[i] = spirv_multiply_add(r, v.x[next], v.y[last], against);
  }
}

static void face_forward(reader *r) {
  vectors v = vector_arguments(r, 3);
  ir_value *result = result_like(r, v), zero = ir_const(r->f, v.bits, 0);
  ir_value faces = ir_fcmp(&r->b, IR_LESS, dot(r, v.z, v.y, v.count), zero);
  for (unsigned i = 0; i < v.count; i++)
    result[i] = ir_select(&r->b, faces, v.x[i], ir_op1(&r->b, IR_FNEG, v.x[i]));
}

static void reflect(reader *r) {
  vectors v = vector_arguments(r, 2);
  ir_value *result = result_like(r, v);
  ir_value scale = spirv_scale(r, dot(r, v.y, v.x, v.count), -2);
  for (unsigned i = 0; i < v.count; i++) result[i] = spirv_multiply_add(r, scale, v.y[i], v.x[i]);
}

static void refract(reader *r) {
  ir_builder *b = &r->b;
  vectors v = vector_arguments(r, 2);
  ir_value ratio = *spirv_components(r, spirv_argument(r, 2), KIND_FLOAT, 0, 1), *result = result_like(r, v);
  if (ir_bits(r->f, ratio) != v.bits) ratio = ir_convert(b, IR_FCONVERT, v.bits, ratio);
  ir_value one = spirv_real(r, v.bits, 1), zero = ir_const(r->f, v.bits, 0),
           cosine = dot(r, v.y, v.x, v.count);
  ir_value less_sine = spirv_multiply_add(r, cosine, cosine, ir_op1(b, IR_FNEG, one));
  ir_value k = spirv_multiply_add(r, ir_op2(b, IR_FMUL, ratio, ratio), less_sine, one);
  ir_value scale = ir_op1(b, IR_FNEG, spirv_multiply_add(r, ratio, cosine, ir_op1(b, IR_SQRT, k)));
  ir_value is_reflected = ir_fcmp(b, IR_LESS, k, zero);
  for (unsigned i = 0; i < v.count; i++)
    result[i] = ir_select(b, is_reflected, zero,
                          spirv_multiply_add(r, scale, v.y[i], ir_op2(b, IR_FMUL, ratio, v.x[i])));
}

void spirv_read_glsl(reader *r, uint32_t number) {
  r->b.flags = r->float_flags;
  if (number < GLSLstd450Count && lanewise_rows[number].operands) {
    by_components(r, number, lanewise_rows[number]);
    return;
  }
  switch (number) {
  case GLSLstd450Determinant: spirv_read_determinant(r); break;
  case GLSLstd450MatrixInverse: spirv_read_inverse(r); break;
  case GLSLstd450Modf:
  case GLSLstd450ModfStruct: take_apart(r, false, number == GLSLstd450ModfStruct); break;
  case GLSLstd450Frexp:
  case GLSLstd450FrexpStruct: take_apart(r, true, number == GLSLstd450FrexpStruct); break;
  case GLSLstd450Ldexp: scale_by_power(r); break;
  case GLSLstd450PackSnorm4x8: pack(r, 4, NUMBER_SNORM); break;
  case GLSLstd450PackUnorm4x8: pack(r, 4, NUMBER_UNORM); break;
  case GLSLstd450PackSnorm2x16: pack(r, 2, NUMBER_SNORM); break;
  case GLSLstd450PackUnorm2x16: pack(r, 2, NUMBER_UNORM); break;
  case GLSLstd450PackHalf2x16: pack(r, 2, NUMBER_FLOAT); break;
  case GLSLstd450UnpackSnorm4x8: unpack(r, 4, NUMBER_SNORM); break;
  case GLSLstd450UnpackUnorm4x8: unpack(r, 4, NUMBER_UNORM); break;
  case GLSLstd450UnpackSnorm2x16: unpack(r, 2, NUMBER_SNORM); break;
  case GLSLstd450UnpackUnorm2x16: unpack(r, 2, NUMBER_UNORM); break;
  case GLSLstd450UnpackHalf2x16: unpack(r, 2, NUMBER_FLOAT); break;
  case GLSLstd450PackDouble2x32:
  case GLSLstd450UnpackDouble2x32: recast_double(r, number == GLSLstd450PackDouble2x32); break;
  case GLSLstd450Length: measure(r, 1); break;
  case GLSLstd450Distance: measure(r, 2); break;
  case GLSLstd450Cross: cross(r); break;
  case GLSLstd450Normalize: normalize(r); break;
  case GLSLstd450FaceForward: face_forward(r); break;
  case GLSLstd450Reflect: reflect(r); break;
  case GLSLstd450Refract: refract(r); break;
  case GLSLstd450FindILsb:
  case GLSLstd450FindSMsb:
  case GLSLstd450FindUMsb: find_bit(r, number); break;
  case GLSLstd450InterpolateAtCentroid:
  case GLSLstd450InterpolateAtSample:
  case GLSLstd450InterpolateAtOffset: spirv_read_interpolation(r, number); break;
  default: spirv_fail(r, "GLSL.std.450 has no instruction %u", number);
  }
}
