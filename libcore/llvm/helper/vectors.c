/* Instructions that move leaves about, and mostly leave no code. */
#include "llvm/helper/import.h"

ir_value import_pack(importer *im, const imported *value) {
  return ir_collect(&im->b, value->type->leaves, value->leaves);
}

imported *import_unpack(importer *im, const ir_type *type, ir_value whole) {
  imported *result = import_new(im, type);
  ir_split(&im->b, whole, type->leaves, result->leaves);
  return result;
}

static imported *copy_of(importer *im, const imported *value) {
  imported *copy = import_new(im, value->type);
  memcpy(copy->leaves, value->leaves, value->type->leaves * sizeof(ir_value));
  return copy;
}

static unsigned greatest_common_divisor(unsigned a, unsigned b) {
  return b ? greatest_common_divisor(b, a % b) : a;
}

/* Regroups the fewest lanes at a time, so that no value is wider than it must be. */
static const imported *import_bitcast(importer *im, LLVMValueRef source) {
  const imported *operand = import_operand(im, source, 0);
  imported *result = import_new_result(im, source);
  unsigned groups = greatest_common_divisor(operand->type->leaves, result->type->leaves);
  unsigned from = operand->type->leaves / groups, to = result->type->leaves / groups;
  for (unsigned i = 0; i < groups; i++)
    ir_split(&im->b, ir_collect(&im->b, from, operand->leaves + i * from), to, result->leaves + i * to);
  result->provenance = operand->provenance;
  return result;
}

static ir_value lane_index(importer *im, LLVMValueRef source, unsigned operand) {
  ir_value index = import_scalar_operand(im, source, operand);
  if (ir_is_const(im->f, index)) return ir_const(im->f, 32, ir_const_value(im->f, index));
  return ir_resize(&im->b, IR_ZEXT, 32, index);
}

static const imported *extract_element(importer *im, LLVMValueRef source) {
  const imported *vector = import_operand(im, source, 0);
  imported *result = import_new(im, vector->type->element);
  uint32_t count = vector->type->leaves;
  ir_value index = lane_index(im, source, 1);
  if (ir_is_const(im->f, index)) {
    uint64_t lane = ir_const_value(im->f, index);
    result->leaves[0] = lane < count ? vector->leaves[lane] : ir_undef(im->f, result->type->bits);
    return result;
  }
  ir_value *srcs = arena_array(ir_scratch(im->f), ir_value, count + 1);
  srcs[0] = index;
  memcpy(srcs + 1, vector->leaves, count * sizeof *srcs);
  result->leaves[0] = ir_build(&im->b, IR_PICK, result->type->bits, 0, count + 1, srcs);
  return result;
}

static const imported *insert_element(importer *im, LLVMValueRef source) {
  imported *result = copy_of(im, import_operand(im, source, 0));
  ir_value element = import_scalar_operand(im, source, 1);
  ir_value index = lane_index(im, source, 2);
  if (ir_is_const(im->f, index)) {
    uint64_t lane = ir_const_value(im->f, index);
    if (lane < result->type->leaves) result->leaves[lane] = element;
    return result;
  }
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value is_here = ir_icmp(&im->b, IR_EQ, index, ir_const(im->f, 32, i));
    result->leaves[i] = ir_select(&im->b, is_here, element, result->leaves[i]);
  }
  return result;
}

static const imported *shuffle(importer *im, LLVMValueRef source) {
  const imported *inputs[] = {import_operand(im, source, 0), import_operand(im, source, 1)};
  imported *result = import_new_result(im, source);
  if (!LLVMIsAInstruction(source)) import_refuse(im, "a shuffle in a constant expression");
  uint32_t count = inputs[0]->type->leaves;
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    int lane = LLVMGetMaskValue(source, i);
    result->leaves[i] = lane < 0 ? ir_undef(im->f, import_element_bits(result))
                                 : inputs[(uint32_t)lane >= count]->leaves[(uint32_t)lane % count];
  }
  return result;
}

/* The first leaf of the member that an extractvalue or an insertvalue names. */
static uint32_t first_leaf(const ir_type *type, LLVMValueRef source) {
  const unsigned *indices = LLVMGetIndices(source);
  uint32_t leaf = 0;
  for (unsigned i = 0, count = LLVMGetNumIndices(source); i < count; i++) {
    if (type->element) leaf += indices[i] * type->element->leaves;
    for (unsigned member = 0; !type->element && member < indices[i]; member++)
      leaf += type->members[member]->leaves;
    type = type->element ? type->element : type->members[indices[i]];
  }
  return leaf;
}

static const imported *extract_value(importer *im, LLVMValueRef source) {
  const imported *whole = import_operand(im, source, 0);
  imported *part = import_new_result(im, source);
  memcpy(part->leaves, whole->leaves + first_leaf(whole->type, source),
         part->type->leaves * sizeof(ir_value));
  return part;
}

static const imported *insert_value(importer *im, LLVMValueRef source) {
  imported *whole = copy_of(im, import_operand(im, source, 0));
  const imported *part = import_operand(im, source, 1);
  memcpy(whole->leaves + first_leaf(whole->type, source), part->leaves,
         part->type->leaves * sizeof(ir_value));
  return whole;
}

static const imported *freeze(importer *im, LLVMValueRef source) {
  const imported *operand = import_operand(im, source, 0);
  imported *result = copy_of(im, operand);
  for (ir_value *leaf = result->leaves; leaf < result->leaves + result->type->leaves; leaf++) {
    if (ir_is_undef(im->f, *leaf)) *leaf = ir_const(im->f, ir_bits(im->f, *leaf), 0);
    if (ir_def_of(im->f, *leaf)) *leaf = ir_op1(&im->b, IR_FREEZE, *leaf);
  }
  result->provenance = operand->provenance;
  return result;
}

const imported *import_rearrangement(importer *im, LLVMValueRef source, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMBitCast: return import_bitcast(im, source);
  case LLVMExtractElement: return extract_element(im, source);
  case LLVMInsertElement: return insert_element(im, source);
  case LLVMShuffleVector: return shuffle(im, source);
  case LLVMExtractValue: return extract_value(im, source);
  case LLVMInsertValue: return insert_value(im, source);
  case LLVMFreeze: return freeze(im, source);
  default: import_refuse(im, "exception handling"); /* every other instruction belongs to it */
  }
}
