/* Where pointers come from: allocas, and getelementptr as additions. */
#include "ir/resource.h"
#include "llvm/helper/import.h"

ir_value import_pointer_offset(importer *im, ir_value pointer) {
  unsigned bits = ir_bits(im->f, pointer);
  if (bits <= 64) return pointer;
  if (bits < IR_BUFFER_POINTER_BITS) import_refuse(im, "arithmetic on a buffer descriptor");
  im->b.flags = 0;
  return ir_convert(&im->b, IR_TRUNC, 32, pointer);
}

ir_value import_with_offset(importer *im, ir_value pointer, ir_value offset) {
  unsigned count = ir_bits(im->f, pointer) / 32;
  if (count <= 2) return offset;
  ir_value *dwords = arena_array(ir_scratch(im->f), ir_value, count);
  im->b.flags = 0;
  ir_split(&im->b, pointer, count, dwords);
  dwords[0] = offset;
  return ir_collect(&im->b, count, dwords);
}

static ir_value scaled(ir_builder *b, ir_value index, uint64_t stride) {
  if (stride == 1) return index;
  if (is_power_of_two(stride)) return ir_op2_imm(b, IR_SHL, index, floor_log2(stride));
  return ir_op2_imm(b, IR_MUL, index, stride);
}

static ir_value add_term(importer *im, ir_value address, ir_value index, uint64_t stride,
                         LLVMGEPNoWrapFlags promises) {
  uint16_t unsigned_wrap = promises & LLVMGEPFlagNUW ? IR_NO_UNSIGNED_WRAP : 0;
  im->b.flags = 0;
  index = ir_resize(&im->b, IR_SEXT, ir_bits(im->f, address), index);
  im->b.flags = unsigned_wrap | (promises & LLVMGEPFlagNUSW ? IR_NO_SIGNED_WRAP : 0);
  ir_value term = scaled(&im->b, index, stride);
  im->b.flags = unsigned_wrap | (promises & LLVMGEPFlagInBounds ? IR_IN_BOUNDS : 0);
  return ir_op2(&im->b, IR_ADD, address, term);
}

/* The constant part is added last, where an address mode can take it. LLVM's promises are about the sums
 * in its own order, and survive ours if no constant overtakes a variable or no term is negative. */
static ir_value element_address(importer *im, LLVMValueRef gep, ir_value address, uint32_t lane) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  LLVMGEPNoWrapFlags promises = LLVMGEPGetNoWrapFlags(gep);
  uint64_t constant = 0;
  for (int i = 1, count = LLVMGetNumOperands(gep); i < count; i++) {
    ir_value index = import_lane(import_operand(im, gep, i), lane);
    if (ir_is_const(im->f, index)) {
      int64_t number = sign_extend(ir_const_value(im->f, index), MIN(ir_bits(im->f, index), 64));
      constant += import_step_into(im, &type, i - 1, (uint64_t)number);
      continue;
    }
    uint64_t stride = import_step_into(im, &type, i - 1, 1) & low_bits(ir_bits(im->f, address));
    if (constant && !(promises & LLVMGEPFlagNUW)) promises = 0;
    if (stride) address = add_term(im, address, index, stride, promises);
  }
  unsigned bits = ir_bits(im->f, address);
  if (promises & LLVMGEPFlagNUSW && sign_extend(constant, bits) >= 0) promises |= LLVMGEPFlagNUW;
  return constant ? add_term(im, address, ir_const(im->f, bits, constant), 1, promises) : address;
}

const imported *import_element_address(importer *im, LLVMValueRef gep) {
  const imported *base = import_operand(im, gep, 0);
  imported *result = import_new_result(im, gep);
  for (uint32_t lane = 0; lane < result->type->leaves; lane++) {
    ir_value pointer = import_lane(base, lane);
    ir_value moved = element_address(im, gep, import_pointer_offset(im, pointer), lane);
    result->leaves[lane] = import_with_offset(im, pointer, moved);
  }
  result->provenance = base->provenance;
  return result;
}

static ir_value static_alloca(importer *im, uint64_t count, const ir_type *type, uint32_t align) {
  if (count > UINT32_MAX || count * type->size > UINT32_MAX)
    import_refuse(im, "a stack object of more than 4 GiB");
  vec_push(&im->f->arena, im->f->slots, (ir_slot){(uint32_t)(count * type->size), align});
  return ir_build(&im->b, IR_SLOT, 32, im->f->slots.count - 1, 0, NULL);
}

const imported *import_alloca(importer *im, LLVMValueRef inst) {
  imported *result = import_new_result(im, inst);
  if (result->type->space != IR_SPACE_PRIVATE) import_refuse(im, "an alloca outside address space 5");
  const ir_type *type = import_type(im, LLVMGetAllocatedType(inst));
  uint32_t align = LLVMGetAlignment(inst);
  if (!align) import_refuse(im, "a stack object aligned to 4 GiB");
  ir_value count = import_scalar_operand(im, inst, 0);
  if (im->current == im->reached.at[0] && ir_is_const(im->f, count)) {
    result->leaves[0] = static_alloca(im, ir_const_value(im->f, count), type, align);
  } else {
    ir_value size = scaled(&im->b, ir_resize(&im->b, IR_ZEXT, 32, count), type->size);
    result->leaves[0] = ir_build(&im->b, IR_ALLOCA, 32, align, 1, &size);
  }
  result->provenance = (provenance){++im->root_count, IR_DISTINCT_ROOT};
  return result;
}

/* A loop's phi comes before the steps that feed it, so this looks through what is not imported yet, but
 * not far. */
typedef struct pointer_search {
  LLVMValueRef seen[32];
  unsigned count;
} pointer_search;

static bool follow(pointer_search *search, LLVMValueRef pointer) {
  for (unsigned i = 0; i < search->count; i++) {
    if (search->seen[i] == pointer) return true;
  }
  if (search->count == COUNT_OF(search->seen)) return false;
  search->seen[search->count++] = pointer;
  return true;
}

static bool follow_operands(pointer_search *search, LLVMValueRef pointer) {
  bool is_expression = LLVMIsAConstantExpr(pointer);
  switch (is_expression ? LLVMGetConstOpcode(pointer) : LLVMGetInstructionOpcode(pointer)) {
  case LLVMGetElementPtr:
  case LLVMAddrSpaceCast: return follow(search, LLVMGetOperand(pointer, 0));
  case LLVMSelect:
    return follow(search, LLVMGetOperand(pointer, 1)) && follow(search, LLVMGetOperand(pointer, 2));
  case LLVMPHI:
    for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++) {
      if (!follow(search, LLVMGetIncomingValue(pointer, i))) return false;
    }
    return true;
  default: return false;
  }
}

provenance import_common_provenance(importer *im, LLVMValueRef merge) {
  pointer_search search = {{merge}, 1};
  provenance common = {0};
  for (unsigned i = 0; i < search.count; i++) {
    const imported *value = pointer_map_get(&im->values, search.seen[i]);
    const imported_global *global = pointer_map_get(&im->globals, search.seen[i]);
    if (!value && !global) {
      if (!follow_operands(&search, search.seen[i])) return (provenance){0};
      continue;
    }
    provenance next = value ? value->provenance : global->provenance;
    if (!next.root || (common.root && common.root != next.root)) return (provenance){0};
    common = next;
  }
  return common;
}
