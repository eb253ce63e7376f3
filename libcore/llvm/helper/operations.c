/* Arithmetic, comparisons and casts, a lane at a time. */
#include "llvm/helper/import.h"

uint16_t import_float_flags(const importer *im, LLVMValueRef inst) {
  static const struct {
    uint16_t theirs, ours;
  } flags[] = {
      {LLVMFastMathAllowReassoc, IR_REASSOCIATE},
      {LLVMFastMathNoNaNs, IR_NO_NAN},
      {LLVMFastMathNoInfs, IR_NO_INF},
      {LLVMFastMathNoSignedZeros, IR_NO_SIGNED_ZERO},
      {LLVMFastMathAllowReciprocal, IR_RECIPROCAL},
      {LLVMFastMathAllowContract, IR_CONTRACT},
      {LLVMFastMathApproxFunc, IR_APPROXIMATE},
  };
  if (!LLVMCanValueUseFastMathFlags(inst)) return 0;
  LLVMFastMathFlags theirs = LLVMGetFastMathFlags(inst);
  uint16_t ours = im->float_flags;
  for (size_t i = 0; theirs && i < COUNT_OF(flags); i++) ours |= theirs & flags[i].theirs ? flags[i].ours : 0;
  return ours;
}

uint32_t import_allowed_error(importer *im, LLVMValueRef inst) {
  unsigned count;
  const LLVMValueRef *ulps = import_metadata(im, inst, MD_FPMATH, &count);
  double halves = count ? 2 * LLVMConstRealGetDouble(ulps[0], &(LLVMBool){0}) : 0;
  return halves < 2 ? 0 : (uint32_t)MIN(halves, UINT16_MAX);
}

/* LLVM's predicates are sets too, with other bits. */
unsigned import_float_relations(LLVMRealPredicate predicate) {
  return (predicate & LLVMRealOEQ ? IR_EQUAL : 0) | (predicate & LLVMRealOGT ? IR_GREATER : 0) |
         (predicate & LLVMRealOLT ? IR_LESS : 0) | (predicate & LLVMRealUNO ? IR_UNORDERED : 0);
}

ir_int_predicate import_int_predicate(LLVMIntPredicate predicate) {
  static const ir_int_predicate ours[] = {IR_EQ,  IR_NE,  IR_UGT, IR_UGE, IR_ULT,
                                          IR_ULE, IR_SGT, IR_SGE, IR_SLT, IR_SLE};
  return ours[predicate - LLVMIntEQ];
}

static void require_known_float(importer *im, const ir_type *type) {
  if (type->kind == IR_TYPE_FLOAT && type->bits > 64)
    import_refuse(im, "arithmetic on floats of %u bits", type->bits);
}

/* A bfloat is the high half of a float. */
ir_value import_to_arithmetic(importer *im, const ir_type *type, ir_value x) {
  require_known_float(im, type);
  if (type->kind != IR_TYPE_BFLOAT) return x;
  ir_builder plain = im->b;
  plain.flags = 0;
  return ir_op2_imm(&plain, IR_SHL, ir_convert(&plain, IR_ZEXT, 32, x), 16);
}

ir_value import_from_arithmetic(importer *im, const ir_type *type, ir_value x) {
  return type->kind == IR_TYPE_BFLOAT ? ir_convert(&im->b, IR_TO_BFLOAT, 16, x) : x;
}

/* These only touch the sign, which a bfloat has where a half does. */
static bool works_on_bits(ir_op op) {
  return op == IR_FNEG || op == IR_FABS || op == IR_COPYSIGN || op == IR_SELECT || op == IR_FREEZE;
}

/* Whether opcodes take and gives leaves of this type as they are. */
static bool is_native(const ir_type *type) {
  const ir_type *element = ir_type_element(type);
  return element->kind != IR_TYPE_BFLOAT && element->bits <= 64;
}

static bool is_shift(ir_op op) { return op == IR_SHL || op == IR_LSHR || op == IR_ASHR; }

static ir_value lane_source(importer *im, ir_op op, const imported *operand, unsigned index, uint32_t lane) {
  ir_value x = import_lane(operand, lane);
  if (index == 1 && is_shift(op)) {
    ir_builder plain = im->b;
    plain.flags = 0;
    return ir_resize(&plain, IR_ZEXT, 32, x);
  }
  return works_on_bits(op) ? x : import_to_arithmetic(im, ir_type_element(operand->type), x);
}

enum { MOST_OPERANDS = 4 };

static void convert_lanes(importer *im, ir_op op, uint32_t imm, unsigned count,
                          const imported *const *operands, imported *result) {
  const ir_type *element = ir_type_element(result->type);
  require_known_float(im, element);
  bool through_float = element->kind == IR_TYPE_BFLOAT && !works_on_bits(op);
  for (uint32_t lane = 0; lane < result->type->leaves; lane++) {
    ir_value srcs[MOST_OPERANDS];
    for (unsigned i = 0; i < count; i++) srcs[i] = lane_source(im, op, operands[i], i, lane);
    ir_value x = ir_build(&im->b, op, through_float ? 32 : element->bits, imm, count, srcs);
    result->leaves[lane] = through_float ? import_from_arithmetic(im, element, x) : x;
  }
}

const imported *import_lanewise(importer *im, LLVMValueRef source, ir_op op, uint32_t imm, unsigned count) {
  const imported *operands[MOST_OPERANDS];
  for (unsigned i = 0; i < count; i++) operands[i] = import_operand(im, source, i);
  imported *result = import_new_result(im, source);
  if (is_shift(op) || !is_native(result->type) || (count && !is_native(operands[0]->type))) {
    convert_lanes(im, op, imm, count, operands, result);
    return result;
  }
  for (uint32_t lane = 0; lane < result->type->leaves; lane++) {
    ir_value srcs[MOST_OPERANDS];
    for (unsigned i = 0; i < count; i++) srcs[i] = import_lane(operands[i], lane);
    result->leaves[lane] = ir_build(&im->b, op, import_element_bits(result), imm, count, srcs);
  }
  return result;
}

/* Folds the bits that a double cannot hold into one that it can, so that the value is rounded only once. */
static ir_value fit_double(ir_builder *b, ir_op op, ir_value x) {
  enum { LOST = 11, EXACT = 53 };
  unsigned bits = ir_bits(b->f, x);
  if (bits <= EXACT || bits > 64) return x;
  ir_value sticky = ir_op2_imm(b, IR_ADD, ir_op2_imm(b, IR_AND, x, low_bits(LOST)), low_bits(LOST));
  ir_value folded = ir_op2_imm(b, IR_AND, ir_op2(b, IR_OR, x, sticky), ~low_bits(LOST));
  ir_value magnitude = op == IR_SITOFP ? ir_op1(b, IR_ABS, x) : x;
  return ir_select(b, ir_icmp(b, IR_UGT, magnitude, ir_const(b->f, bits, low_bits(EXACT))), folded, x);
}

ir_value import_float_conversion(importer *im, ir_op op, uint32_t imm, ir_value x, const ir_type *from,
                                 const ir_type *to) {
  enum { FLOAT_PRECISION = 24 };
  require_known_float(im, to);
  x = import_to_arithmetic(im, from, x);
  unsigned bits = to->bits;
  if (to->kind == IR_TYPE_BFLOAT && op == IR_FCONVERT) bits = MAX(from->bits, 32);
  if (to->kind == IR_TYPE_BFLOAT && op != IR_FCONVERT) {
    bits = from->bits <= FLOAT_PRECISION ? 32 : 64;
    x = fit_double(&im->b, op, x);
  }
  if (op != IR_FCONVERT || bits != ir_bits(im->f, x)) x = ir_build(&im->b, op, bits, imm, 1, &x);
  return import_from_arithmetic(im, to, x);
}

ir_value import_space_cast(importer *im, ir_value pointer, const ir_type *from, const ir_type *to) {
  /* A descriptor becomes a buffer pointer by gaining an offset of zero. */
  if (from->bits == 128 && to->bits > 128)
    return ir_collect(&im->b, 2, (ir_value[]){ir_const(im->f, to->bits - 128, 0), pointer});
  if (from->bits > 64 || to->bits > 64)
    import_refuse(im, "a cast from address space %u to %u", from->space, to->space);
  ir_space old_space = import_space(im, from->space), new_space = import_space(im, to->space);
  if (from->bits == 64 && to->bits == 64) return pointer;
  ir_inst *cast = ir_emit(&im->b, IR_CAST_SPACE, 1, 1, &pointer);
  cast->imm = new_space;
  cast->offset = (int32_t)old_space;
  return ir_new_def(im->f, cast, 0, to->bits);
}

static ir_value cast_lane(importer *im, ir_op op, ir_value x, const ir_type *from, const ir_type *to) {
  if (op == IR_CAST_SPACE) return import_space_cast(im, x, from, to);
  if (op == IR_ZEXT || op == IR_SEXT) return ir_resize(&im->b, op, to->bits, x);
  return import_float_conversion(im, op, 0, x, from, to);
}

static const imported *import_cast(importer *im, LLVMValueRef source, ir_op op) {
  const imported *operand = import_operand(im, source, 0);
  imported *result = import_new_result(im, source);
  const ir_type *from = ir_type_element(operand->type), *to = ir_type_element(result->type);
  for (uint32_t lane = 0; lane < result->type->leaves; lane++)
    result->leaves[lane] = cast_lane(im, op, operand->leaves[lane], from, to);
  if (op == IR_CAST_SPACE) result->provenance = operand->provenance;
  return result;
}

static const imported *import_select(importer *im, LLVMValueRef source) {
  const imported *condition = import_operand(im, source, 0);
  const imported *if_true = import_operand(im, source, 1), *if_false = import_operand(im, source, 2);
  imported *result = import_new(im, if_true->type);
  im->b.flags = import_float_flags(im, source);
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] = ir_select(&im->b, import_lane(condition, i), if_true->leaves[i], if_false->leaves[i]);
  if (if_true->provenance.root == if_false->provenance.root) result->provenance = if_true->provenance;
  return result;
}

static const imported *wrapping(importer *im, LLVMValueRef source, ir_op op) {
  if (LLVMIsAInstruction(source))
    im->b.flags =
        (LLVMGetNUW(source) ? IR_NO_UNSIGNED_WRAP : 0) | (LLVMGetNSW(source) ? IR_NO_SIGNED_WRAP : 0);
  return import_lanewise(im, source, op, 0, 2);
}

static const imported *exact_if(importer *im, LLVMValueRef source, ir_op op, bool exact) {
  im->b.flags = exact ? IR_EXACT : 0;
  return import_lanewise(im, source, op, 0, 2);
}

static const imported *floating(importer *im, LLVMValueRef source, ir_op op, uint32_t imm) {
  im->b.flags = import_float_flags(im, source);
  return import_lanewise(im, source, op, imm, ir_generic_ops[op].src_count);
}

const imported *import_operation(importer *im, LLVMValueRef source, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMAdd: return wrapping(im, source, IR_ADD);
  case LLVMSub: return wrapping(im, source, IR_SUB);
  case LLVMMul: return wrapping(im, source, IR_MUL);
  case LLVMShl: return wrapping(im, source, IR_SHL);
  case LLVMUDiv: return exact_if(im, source, IR_UDIV, LLVMGetExact(source));
  case LLVMSDiv: return exact_if(im, source, IR_SDIV, LLVMGetExact(source));
  case LLVMLShr: return exact_if(im, source, IR_LSHR, LLVMGetExact(source));
  case LLVMAShr: return exact_if(im, source, IR_ASHR, LLVMGetExact(source));
  case LLVMOr: return exact_if(im, source, IR_OR, LLVMGetIsDisjoint(source));
  case LLVMURem: return import_lanewise(im, source, IR_UREM, 0, 2);
  case LLVMSRem: return import_lanewise(im, source, IR_SREM, 0, 2);
  case LLVMAnd: return import_lanewise(im, source, IR_AND, 0, 2);
  case LLVMXor: return import_lanewise(im, source, IR_XOR, 0, 2);
  case LLVMICmp:
    return import_lanewise(im, source, IR_ICMP, import_int_predicate(LLVMGetICmpPredicate(source)), 2);
  case LLVMFCmp: return floating(im, source, IR_FCMP, import_float_relations(LLVMGetFCmpPredicate(source)));
  case LLVMFNeg: return floating(im, source, IR_FNEG, 0);
  case LLVMFAdd: return floating(im, source, IR_FADD, 0);
  case LLVMFSub: return floating(im, source, IR_FSUB, 0);
  case LLVMFMul: return floating(im, source, IR_FMUL, 0);
  case LLVMFRem: return floating(im, source, IR_FREM, 0);
  case LLVMFDiv: return floating(im, source, IR_FDIV, import_allowed_error(im, source));
  case LLVMSelect: return import_select(im, source);
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMPtrToInt:
  case LLVMPtrToAddr:
  case LLVMIntToPtr: return import_cast(im, source, IR_ZEXT);
  case LLVMSExt: return import_cast(im, source, IR_SEXT);
  case LLVMFPToUI: return import_cast(im, source, IR_FPTOUI);
  case LLVMFPToSI: return import_cast(im, source, IR_FPTOSI);
  case LLVMUIToFP: return import_cast(im, source, IR_UITOFP);
  case LLVMSIToFP: return import_cast(im, source, IR_SITOFP);
  case LLVMFPTrunc:
  case LLVMFPExt: im->b.flags = import_float_flags(im, source); return import_cast(im, source, IR_FCONVERT);
  case LLVMAddrSpaceCast: return import_cast(im, source, IR_CAST_SPACE);
  case LLVMGetElementPtr: return import_element_address(im, source);
  default: return import_rearrangement(im, source, opcode);
  }
}
