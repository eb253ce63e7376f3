/* The intrinsics of AMDGCN and R600 that generic opcodes can say. */
#include "ir/intrinsic.h"
#include "llvm/helper/intrinsics.h"

/* The trap handler's numbers. */
enum { TRAP = 2, DEBUG_TRAP = 3 };

static const imported *input(importer *im, LLVMValueRef call, const intrinsic *row) {
  imported *result = import_new_result(im, call);
  result->leaves[0] = ir_build(&im->b, IR_INPUT, result->type->bits, row->imm, 0, NULL);
  return result;
}

static const imported *effect(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_emit(&im->b, row->op, 0, 0, NULL)->imm = row->imm;
  return import_new_result(im, call);
}

/* It takes no instruction, but memory accesses stay on their side of it. */
static const imported *wave_barrier(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_emit(&im->b, row->op, 0, 0, NULL)->memory = (ir_memory){.ordering = IR_ACQ_REL, .scope = IR_SCOPE_WAVE};
  return import_new_result(im, call);
}

static const imported *only_32_bits(importer *im, LLVMValueRef call, const intrinsic *row) {
  return import_element_bits(import_operand(im, call, 0)) == 32 ? intrinsic_lanewise(im, call, row) : NULL;
}

static const imported *exponent(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0);
  if (x->type->kind != IR_TYPE_FLOAT) return NULL;
  ir_value value = ir_convert(&im->b, row->op, 32, import_to_arithmetic(im, x->type, x->leaves[0]));
  return intrinsic_result(im, call,
                          ir_resize(&im->b, IR_SEXT, import_type(im, LLVMTypeOf(call))->bits, value));
}

/* The arguments are the numerator, the denominator, and whether to scale the first. */
static const imported *scale_for_division(importer *im, LLVMValueRef call, const intrinsic *row) {
  if (import_operand(im, call, 0)->type->kind != IR_TYPE_FLOAT) return NULL;
  ir_value numerator = import_scalar_operand(im, call, 0), denominator = import_scalar_operand(im, call, 1);
  ir_value srcs[] = {import_immediate(call, 2) ? numerator : denominator, denominator, numerator};
  imported *result = import_new_result(im, call);
  import_define(im, ir_emit(&im->b, row->op, 2, COUNT_OF(srcs), srcs), result);
  return result;
}

/* An infinite result becomes the largest finite one. */
static const imported *clamped(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_type *type = import_operand(im, call, 0)->type;
  if (type->kind != IR_TYPE_FLOAT || type->bits == 16) return NULL;
  uint64_t largest = type->bits == 32 ? 0x7f7fffff : 0x7fefffffffffffff;
  ir_value below = ir_op2_imm(&im->b, IR_FMIN, intrinsic_lanewise(im, call, row)->leaves[0], largest);
  return intrinsic_result(im, call, ir_op2_imm(&im->b, IR_FMAX, below, largest | 1ULL << (type->bits - 1)));
}

/* Zero times anything is a positive zero. */
static const imported *legacy_fma(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_builder *b = &im->b;
  ir_value x = import_scalar_operand(im, call, 0), y = import_scalar_operand(im, call, 1);
  ir_value addend = import_scalar_operand(im, call, 2), zero = ir_const(im->f, 32, 0);
  ir_value x_is_zero = ir_fcmp(b, IR_EQUAL, x, zero);
  ir_value vanishes = ir_op2(b, IR_OR, x_is_zero, ir_fcmp(b, IR_EQUAL, y, zero));
  x = ir_select(b, vanishes, zero, x);
  return intrinsic_result(im, call, ir_op3(b, row->op, x, ir_select(b, vanishes, zero, y), addend));
}

/* A kernel has no caller, and no function can see further than its own. */
static const imported *return_address(importer *im, LLVMValueRef call, const intrinsic *row) {
  return im->f->is_entry || import_immediate(call, 0)
             ? intrinsic_constant(im, call, row)
             : intrinsic_from_table(im, call, &(intrinsic){.imm = INTRINSIC_RETURNADDRESS});
}

/* The product of the low 24 bits of each argument, from bit `imm` on. `op` extracts those bits. */
static const imported *multiply_24(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_builder *b = &im->b;
  unsigned bits = import_type(im, LLVMTypeOf(call))->bits;
  if (bits == 32 && !row->imm)
    return import_lanewise(im, call, row->op == IR_UBFE ? IR_UMUL24 : IR_SMUL24, 0, 2);
  if (!bits) return NULL;
  ir_value factors[2];
  for (unsigned i = 0; i < 2; i++) {
    ir_value low = ir_op3(b, row->op, import_scalar_operand(im, call, i), ir_const(im->f, 32, 0),
                          ir_const(im->f, 32, 24));
    factors[i] = ir_convert(b, row->op == IR_UBFE ? IR_ZEXT : IR_SEXT, 64, low);
  }
  ir_value product = ir_op2_imm(b, IR_LSHR, ir_op2(b, IR_MUL, factors[0], factors[1]), row->imm);
  return intrinsic_result(im, call, ir_resize(b, IR_ZEXT, bits, product));
}

static const imported *align_bytes(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value high = import_scalar_operand(im, call, 0), low = import_scalar_operand(im, call, 1);
  ir_value count = ir_op2_imm(&im->b, IR_SHL, import_scalar_operand(im, call, 2), 3);
  return intrinsic_result(im, call, ir_op3(&im->b, row->op, high, low, count));
}

/* These take any type, a leaf at a time. */
static const imported *across_lanes(importer *im, LLVMValueRef call, const intrinsic *row) {
  unsigned count = LLVMGetNumArgOperands(call);
  imported *result = import_new_result(im, call);
  im->b.flags = 0;
  for (uint32_t leaf = 0; leaf < result->type->leaves; leaf++) {
    ir_value srcs[3] = {0};
    for (unsigned i = 0; i < count; i++) srcs[i] = import_lane(import_operand(im, call, i), leaf);
    result->leaves[leaf] = ir_build(&im->b, row->op, ir_bits(im->f, srcs[0]), 0, count, srcs);
  }
  return result;
}

static const imported *ballot_of(importer *im, LLVMValueRef call, ir_value condition) {
  unsigned bits = import_type(im, LLVMTypeOf(call))->bits;
  if (bits != 32 && bits != 64) return NULL;
  return intrinsic_result(im, call, ir_convert(&im->b, IR_BALLOT, bits, condition));
}

static const imported *ballot(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  return ballot_of(im, call, import_scalar_operand(im, call, 0));
}

/* The third argument is one of LLVM's predicates; with any other number the result is undefined. */
static const imported *ballot_of_comparison(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_type *type = import_operand(im, call, 0)->type;
  uint32_t predicate = import_immediate(call, 2);
  if (!ir_type_is_scalar(type)) return NULL;
  if (row->op == IR_ICMP ? predicate < LLVMIntEQ || predicate > LLVMIntSLE
                         : predicate > LLVMRealPredicateTrue)
    return intrinsic_ignored(im, call, row);
  ir_value x = import_to_arithmetic(im, type, import_scalar_operand(im, call, 0));
  ir_value y = import_to_arithmetic(im, type, import_scalar_operand(im, call, 1));
  uint32_t imm = row->op == IR_ICMP ? import_int_predicate(predicate) : import_float_relations(predicate);
  return ballot_of(im, call, ir_build(&im->b, row->op, 1, imm, 2, (ir_value[]){x, y}));
}

static const imported *is_in_space(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value halves[2];
  if (im->narrow_pointers) return NULL;
  ir_split(&im->b, import_scalar_operand(im, call, 0), 2, halves);
  ir_value aperture = ir_build(&im->b, IR_APERTURE, 32, row->imm, 0, NULL);
  return intrinsic_result(im, call, ir_icmp(&im->b, IR_EQ, halves[1], aperture));
}

static const imported *cast_space(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  return import_operation(im, call, LLVMAddrSpaceCast);
}

#define XYZ(name, first)                                                                                     \
  {name ".x", input, 0, first}, {name ".y", input, 0, (first) + 1}, {name ".z", input, 0, (first) + 2}

const intrinsic target_intrinsics[] = {
    XYZ("amdgcn.workitem.id", IR_INPUT_LOCAL_ID_X),
    XYZ("amdgcn.workgroup.id", IR_INPUT_GROUP_ID_X),
    XYZ("r600.read.tidig", IR_INPUT_LOCAL_ID_X),
    XYZ("r600.read.tgid", IR_INPUT_GROUP_ID_X),
    XYZ("r600.read.ngroups", IR_INPUT_GROUP_COUNT_X),
    XYZ("r600.read.global.size", IR_INPUT_GLOBAL_SIZE_X),
    XYZ("r600.read.local.size", IR_INPUT_LOCAL_SIZE_X),
    {"amdgcn.dispatch.ptr", input, 0, IR_INPUT_DISPATCH_PTR},
    {"amdgcn.queue.ptr", input, 0, IR_INPUT_QUEUE_PTR},
    {"amdgcn.kernarg.segment.ptr", input, 0, IR_INPUT_KERNARG_PTR},
    {"amdgcn.implicitarg.ptr", input, 0, IR_INPUT_IMPLICITARG_PTR},
    {"r600.implicitarg.ptr", input, 0, IR_INPUT_IMPLICITARG_PTR},
    {"amdgcn.dispatch.id", input, 0, IR_INPUT_DISPATCH_ID},
    {"amdgcn.lds.kernel.id", input, 0, IR_INPUT_LDS_KERNEL_ID},
    {"amdgcn.groupstaticsize", input, 0, IR_INPUT_STATIC_LDS_SIZE},
    {"amdgcn.wavefrontsize", input, 0, IR_INPUT_WAVE_SIZE},
    {"amdgcn.s.barrier", effect, IR_BARRIER, 0},
    {"r600.group.barrier", effect, IR_BARRIER, 0},
    {"amdgcn.wave.barrier", wave_barrier, IR_FENCE, 0},
    {"returnaddress", return_address, 0, 0},
    {"trap", effect, IR_TRAP, TRAP},
    {"ubsantrap", effect, IR_TRAP, TRAP},
    {"debugtrap", effect, IR_TRAP, DEBUG_TRAP},
    {"amdgcn.rcp", intrinsic_lanewise, IR_HW_RCP, 0},
    {"amdgcn.rsq", intrinsic_lanewise, IR_HW_RSQ, 0},
    {"r600.recipsqrt.ieee", intrinsic_lanewise, IR_HW_RSQ, 0},
    {"amdgcn.rsq.clamp", clamped, IR_HW_RSQ, 0},
    {"r600.recipsqrt.clamped", clamped, IR_HW_RSQ, 0},
    {"amdgcn.sqrt", intrinsic_lanewise, IR_HW_SQRT, 0},
    {"amdgcn.exp2", intrinsic_lanewise, IR_HW_EXP2, 0},
    {"amdgcn.log", intrinsic_lanewise, IR_HW_LOG2, 0},
    {"amdgcn.sin", intrinsic_lanewise, IR_HW_SIN, 0},
    {"amdgcn.cos", intrinsic_lanewise, IR_HW_COS, 0},
    {"amdgcn.fract", intrinsic_lanewise, IR_FRACT, 0},
    {"amdgcn.fmed3", intrinsic_lanewise, IR_FMED3, 0},
    {"amdgcn.fmad.ftz", intrinsic_lanewise, IR_HW_MAD, 0},
    {"amdgcn.fmul.legacy", intrinsic_lanewise, IR_HW_MUL_LEGACY, 0},
    {"amdgcn.fma.legacy", legacy_fma, IR_FMA, 0},
    {"amdgcn.fdiv.fast", intrinsic_lanewise, IR_FDIV, 5},
    {"amdgcn.class", intrinsic_lanewise, IR_FCLASS, 0},
    {"amdgcn.frexp.mant", intrinsic_lanewise, IR_FREXP_MANT, 0},
    {"amdgcn.frexp.exp", exponent, IR_FREXP_EXP, 0},
    {"amdgcn.div.scale", scale_for_division, IR_DIV_SCALE, 0},
    {"amdgcn.div.fmas", intrinsic_lanewise, IR_DIV_FMAS, 0},
    {"amdgcn.div.fixup", intrinsic_lanewise, IR_DIV_FIXUP, 0},
    {"amdgcn.trig.preop", intrinsic_lanewise, IR_TRIG_PREOP, 0},
    {"amdgcn.ubfe", only_32_bits, IR_UBFE, 0},
    {"amdgcn.sbfe", only_32_bits, IR_SBFE, 0},
    {"amdgcn.sffbh", only_32_bits, IR_FIND_SIGN, 0},
    {"amdgcn.mul.u24", multiply_24, IR_UBFE, 0},
    {"amdgcn.mul.i24", multiply_24, IR_SBFE, 0},
    {"amdgcn.mulhi.u24", multiply_24, IR_UBFE, 32},
    {"amdgcn.mulhi.i24", multiply_24, IR_SBFE, 32},
    {"amdgcn.alignbyte", align_bytes, IR_FSHR, 0},
    {"amdgcn.readfirstlane", across_lanes, IR_READ_FIRST_LANE, 0},
    {"amdgcn.readlane", across_lanes, IR_READ_LANE, 0},
    {"amdgcn.writelane", across_lanes, IR_WRITE_LANE, 0},
    {"amdgcn.ballot", ballot, 0, 0},
    {"amdgcn.icmp", ballot_of_comparison, IR_ICMP, 0},
    {"amdgcn.fcmp", ballot_of_comparison, IR_FCMP, 0},
    {"amdgcn.is.shared", is_in_space, 0, IR_SPACE_LOCAL},
    {"amdgcn.is.private", is_in_space, 0, IR_SPACE_PRIVATE},
    {"amdgcn.addrspacecast.nonnull", cast_space, 0, 0},
    /* Advice for LLVM's own passes. */
    {"amdgcn.sched.barrier", intrinsic_ignored, 0, 0},
    {"amdgcn.sched.group.barrier", intrinsic_ignored, 0, 0},
    {"amdgcn.iglp.opt", intrinsic_ignored, 0, 0},
    {"amdgcn.dead", intrinsic_ignored, 0, 0},
    {"amdgcn.unreachable", intrinsic_ignored, 0, 0},
    {0},
};
