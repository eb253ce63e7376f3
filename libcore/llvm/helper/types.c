#include "ir/resource.h"
#include "llvm/helper/import.h"

static const ir_type *import_struct(importer *im, LLVMTypeRef type, unsigned depth) {
  unsigned count = LLVMCountStructElementTypes(type);
  const ir_type **members = arena_array(&im->job->scratch, const ir_type *, count);
  for (unsigned i = 0; i < count; i++)
    members[i] = import_nested_type(im, LLVMStructGetTypeAtIndex(type, i), depth + 1);
  return ir_type_struct(&im->job->arena, members, count, LLVMIsPackedStruct(type));
}

static const ir_type *convert(importer *im, LLVMTypeRef type, unsigned depth) {
  arena *a = &im->job->arena;
  switch (LLVMGetTypeKind(type)) {
  case LLVMVoidTypeKind:
  case LLVMMetadataTypeKind:
  case LLVMTokenTypeKind: return ir_type_scalar(a, IR_TYPE_VOID, 0);
  case LLVMIntegerTypeKind: return ir_type_scalar(a, IR_TYPE_INT, LLVMGetIntTypeWidth(type));
  case LLVMHalfTypeKind: return ir_type_scalar(a, IR_TYPE_FLOAT, 16);
  case LLVMFloatTypeKind: return ir_type_scalar(a, IR_TYPE_FLOAT, 32);
  case LLVMDoubleTypeKind: return ir_type_scalar(a, IR_TYPE_FLOAT, 64);
  case LLVMX86_FP80TypeKind: return ir_type_scalar(a, IR_TYPE_FLOAT, 80);
  case LLVMFP128TypeKind: return ir_type_scalar(a, IR_TYPE_FLOAT, 128);
  case LLVMBFloatTypeKind: return ir_type_scalar(a, IR_TYPE_BFLOAT, 16);
  case LLVMPointerTypeKind: {
    unsigned space = LLVMGetPointerAddressSpace(type);
    return ir_type_pointer(a, space, im->narrow_pointers ? 32 : ir_space_bits(space));
  }
  case LLVMVectorTypeKind:
    return ir_type_vector(a, import_nested_type(im, LLVMGetElementType(type), depth + 1),
                          LLVMGetVectorSize(type));
  case LLVMArrayTypeKind:
    return ir_type_array(a, import_nested_type(im, LLVMGetElementType(type), depth + 1),
                         LLVMGetArrayLength2(type));
  case LLVMStructTypeKind: return import_struct(im, type, depth);
  case LLVMTargetExtTypeKind: import_refuse(im, "the type target(\"%s\")", LLVMGetTargetExtTypeName(type));
  default: import_refuse(im, "a scalable vector, or a type of another processor");
  }
}

static unsigned depth_of(const importer *im, LLVMTypeRef type) {
  unsigned count = LLVMGetNumContainedTypes(type);
  LLVMTypeRef *parts = arena_array(&im->job->scratch, LLVMTypeRef, count);
  if (count) LLVMGetSubtypes(type, parts);
  unsigned depth = 0;
  for (unsigned i = 0; i < count; i++) {
    const known_type *part = pointer_map_get(&im->types, parts[i]);
    depth = MAX(depth, part->depth + 1);
  }
  return depth;
}

const ir_type *import_nested_type(importer *im, LLVMTypeRef type, unsigned depth) {
  known_type *known = pointer_map_get(&im->types, type);
  if (depth + (known ? known->depth : 0) > IR_MAX_TYPE_DEPTH)
    import_refuse(im, "a type that nests more than %d deep", IR_MAX_TYPE_DEPTH);
  if (known) return known->type;
  known = arena_new(&im->job->arena, known_type, 1);
  known->type = convert(im, type, depth);
  known->depth = depth_of(im, type);
  pointer_map_set(&im->types, type, known);
  return known->type;
}

/* Front ends index through arrays as large as the address space, which are no types of ours. */
static uint64_t size_of(importer *im, LLVMTypeRef type) {
  uint64_t count = 1;
  for (; LLVMGetTypeKind(type) == LLVMArrayTypeKind; type = LLVMGetElementType(type))
    count *= LLVMGetArrayLength2(type);
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind) return count * LLVMABISizeOfType(im->layout, type);
  return count * import_type(im, type)->size;
}

uint64_t import_step_into(importer *im, LLVMTypeRef *type, unsigned position, uint64_t index) {
  LLVMTypeRef outer = *type;
  if (position && LLVMGetTypeKind(outer) == LLVMStructTypeKind) {
    *type = LLVMStructGetTypeAtIndex(outer, (unsigned)index);
    return LLVMOffsetOfElement(im->layout, outer, (unsigned)index);
  }
  if (position) *type = LLVMGetElementType(outer);
  bool in_vector = position && LLVMGetTypeKind(outer) == LLVMVectorTypeKind;
  return index * (in_vector ? ir_type_store_size(import_type(im, *type)) : size_of(im, *type));
}

ir_space import_space(importer *im, unsigned space) {
  /* R600 numbers its parameter space and its constant buffers from here on. */
  if (space <= IR_SPACE_CONSTANT32 || (im->narrow_pointers && space <= UINT8_MAX)) return (ir_space)space;
  if (space == IR_SPACE_BUFFER) return (ir_space)space;
  if (ir_space_bits(space) != 64) import_refuse(im, "an access through a pointer of address space %u", space);
  return IR_SPACE_GLOBAL; /* as LLVM takes the spaces that it does not know */
}
