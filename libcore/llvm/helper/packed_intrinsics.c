/* AMDGCN's intrinsics on dwords that hold several small integers. A row's `imm` is the width of those. */
#include "llvm/helper/intrinsics.h"

/* `extract` is IR_UBFE or IR_SBFE. */
static ir_value field(ir_builder *b, ir_op extract, ir_value dword, unsigned offset, unsigned width) {
  return ir_op3(b, extract, dword, ir_const(b->f, 32, offset), ir_const(b->f, 32, width));
}

static ir_value dword_operand(importer *im, LLVMValueRef call, unsigned i) {
  return import_pack(im, import_operand(im, call, i));
}

static ir_value sum_of_differences(importer *im, LLVMValueRef call, unsigned width, bool skips_zeros) {
  ir_builder *b = &im->b;
  ir_value zero = ir_const(im->f, 32, 0), sum = zero;
  for (unsigned offset = 0; offset < 32; offset += width) {
    ir_value x = field(b, IR_UBFE, dword_operand(im, call, 0), offset, width);
    ir_value reference = field(b, IR_UBFE, dword_operand(im, call, 1), offset, width);
    ir_value difference = ir_op1(b, IR_ABS, ir_op2(b, IR_SUB, x, reference));
    if (skips_zeros) difference = ir_select(b, ir_icmp(b, IR_EQ, reference, zero), zero, difference);
    sum = ir_op2(b, IR_ADD, sum, difference);
  }
  return sum;
}

static const imported *accumulate(importer *im, LLVMValueRef call, ir_value sum) {
  return intrinsic_result(im, call, ir_op2(&im->b, IR_ADD, sum, dword_operand(im, call, 2)));
}

static const imported *differences(importer *im, LLVMValueRef call, const intrinsic *row) {
  return accumulate(im, call, sum_of_differences(im, call, row->imm, false));
}

static const imported *masked_differences(importer *im, LLVMValueRef call, const intrinsic *row) {
  return accumulate(im, call, sum_of_differences(im, call, row->imm, true));
}

static const imported *high_differences(importer *im, LLVMValueRef call, const intrinsic *row) {
  return accumulate(im, call, ir_op2_imm(&im->b, IR_SHL, sum_of_differences(im, call, row->imm, false), 16));
}

/* The mean of each pair of bytes, rounded up where the third argument's byte is odd. */
static const imported *average(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  ir_builder *b = &im->b;
  ir_value x = dword_operand(im, call, 0), y = dword_operand(im, call, 1);
  ir_value differ = ir_op2(b, IR_XOR, x, y);
  ir_value halves = ir_op2_imm(b, IR_AND, ir_op2_imm(b, IR_LSHR, differ, 1), 0x7f7f7f7f);
  ir_value ups = ir_op2_imm(b, IR_AND, ir_op2(b, IR_AND, differ, dword_operand(im, call, 2)), 0x01010101);
  return intrinsic_result(im, call,
                          ir_op2(b, IR_ADD, ir_op2(b, IR_ADD, ir_op2(b, IR_AND, x, y), halves), ups));
}

typedef struct factor {
  ir_op extract;
  ir_value dword;
} factor;

/* The last two arguments are the addend and whether to clamp, which takes the whole sum. */
static const imported *dot_product(importer *im, LLVMValueRef call, unsigned width, bool is_signed,
                                   const factor *factors) {
  ir_builder *b = &im->b;
  unsigned count = LLVMGetNumArgOperands(call);
  bool clamps = import_immediate(call, count - 1);
  ir_op extension = is_signed ? IR_SEXT : IR_ZEXT;
  unsigned bits = clamps ? 64 : 32;
  ir_value sum = ir_resize(b, extension, bits, dword_operand(im, call, count - 2));
  for (unsigned offset = 0; offset < 32; offset += width) {
    ir_value x = field(b, factors[0].extract, factors[0].dword, offset, width);
    ir_value y = field(b, factors[1].extract, factors[1].dword, offset, width);
    sum = ir_op2(b, IR_ADD, sum,
                 ir_resize(b, extension, bits, ir_op2(b, is_signed ? IR_SMUL24 : IR_UMUL24, x, y)));
  }
  if (clamps && is_signed)
    sum = ir_op2_imm(b, IR_SMAX, ir_op2_imm(b, IR_SMIN, sum, INT32_MAX), (uint64_t)INT32_MIN);
  if (clamps && !is_signed) sum = ir_op2_imm(b, IR_UMIN, sum, UINT32_MAX);
  return intrinsic_result(im, call, ir_resize(b, extension, 32, sum));
}

static const imported *dot(importer *im, LLVMValueRef call, const intrinsic *row) {
  factor factors[2];
  for (unsigned i = 0; i < 2; i++) factors[i] = (factor){row->op, dword_operand(im, call, i)};
  return dot_product(im, call, row->imm, row->op == IR_SBFE, factors);
}

/* In front of each factor is whether it is signed. */
static const imported *mixed_dot(importer *im, LLVMValueRef call, const intrinsic *row) {
  factor factors[2];
  for (unsigned i = 0; i < 2; i++)
    factors[i] =
        (factor){import_immediate(call, 2 * i) ? IR_SBFE : IR_UBFE, dword_operand(im, call, 2 * i + 1)};
  return dot_product(im, call, row->imm, true, factors);
}

const intrinsic packed_intrinsics[] = {
    {"amdgcn.sad.u8", differences, 0, 8},
    {"amdgcn.sad.u16", differences, 0, 16},
    {"amdgcn.sad.hi.u8", high_differences, 0, 8},
    {"amdgcn.msad.u8", masked_differences, 0, 8},
    {"amdgcn.lerp", average, 0, 8},
    {"amdgcn.udot2", dot, IR_UBFE, 16},
    {"amdgcn.udot4", dot, IR_UBFE, 8},
    {"amdgcn.udot8", dot, IR_UBFE, 4},
    {"amdgcn.sdot2", dot, IR_SBFE, 16},
    {"amdgcn.sdot4", dot, IR_SBFE, 8},
    {"amdgcn.sdot8", dot, IR_SBFE, 4},
    {"amdgcn.sudot4", mixed_dot, 0, 8},
    {"amdgcn.sudot8", mixed_dot, 0, 4},
    {0},
};
