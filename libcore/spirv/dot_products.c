/* Integer dot products. */
#include "gcn/isa/isa.h"
#include "spirv/reader.h"

enum { PACKED_COUNT = 4 };

typedef struct factor {
  const ir_value *at;
  bool is_signed;
} factor;

/* A scalar holds four bytes. */
static ir_value component(reader *r, factor x, bool is_packed, unsigned i, unsigned bits) {
  ir_value v =
      is_packed ? spirv_unpack(r, x.at[0], 8 * i, 8, x.is_signed ? NUMBER_SINT : NUMBER_UINT) : x.at[i];
  return ir_resize(&r->b, x.is_signed ? IR_SEXT : IR_ZEXT, bits, v);
}

/* 0 if the chip has no instruction for it. */
static ir_value dot_of_bytes(reader *r, factor x, factor y, unsigned count) {
  const chip *c = r->c->chip;
  bool has_it = x.is_signed ? isa_has(c, ISA_V_DOT4_I32_I8) || isa_has(c, ISA_V_DOT4_I32_IU8)
                            : isa_has(c, ISA_V_DOT4_U32_U8);
  if (!has_it || x.is_signed != y.is_signed) return 0;
  ir_value srcs[] = {ir_collect(&r->b, count, x.at), 0, spirv_dword(r, 0), spirv_dword(r, 0)};
  srcs[1] = ir_collect(&r->b, count, y.at);
  return spirv_intrinsic(&r->b, x.is_signed ? INTRINSIC_SDOT4 : INTRINSIC_UDOT4, COUNT_OF(srcs), srcs);
}

bool spirv_read_dot_product(reader *r) {
  enum { SIGNED, UNSIGNED, MIXED, FORMS };
  if (r->inst.op < SpvOpSDot || r->inst.op > SpvOpSUDotAccSat) return false;
  unsigned form = (r->inst.op - SpvOpSDot) % FORMS;
  const spirv_type *type = spirv_argument(r, 0)->type, *result = spirv_result_type(r);
  bool is_packed = type->leaves == 1;
  if (result->kind != KIND_INT) spirv_fail(r, "its result has the wrong type");
  unsigned bits = is_packed ? 32 : type->bits;
  factor x = {spirv_components(r, spirv_argument(r, 0), KIND_INT, bits, type->leaves), form != UNSIGNED};
  factor y = {spirv_components(r, spirv_argument(r, 1), KIND_INT, bits, type->leaves), form == SIGNED};
  bool are_bytes = is_packed || (bits == 8 && type->leaves == PACKED_COUNT);
  ir_value sum = are_bytes && result->bits == 32 ? dot_of_bytes(r, x, y, type->leaves) : 0;
  for (unsigned i = 0, count = sum ? 0 : is_packed ? PACKED_COUNT : type->leaves; i < count; i++) {
    ir_value left = component(r, x, is_packed, i, result->bits);
    ir_value product = ir_op2(&r->b, IR_MUL, left, component(r, y, is_packed, i, result->bits));
    sum = i ? ir_op2(&r->b, IR_ADD, sum, product) : product;
  }
  if (r->inst.op >= SpvOpSDotAccSat) {
    ir_value addend = *spirv_components(r, spirv_argument(r, 2), KIND_INT, result->bits, 1);
    sum = ir_op2(&r->b, form == UNSIGNED ? IR_UADD_SAT : IR_SADD_SAT, sum, addend);
  }
  spirv_define_scalar(r, sum);
  return true;
}
