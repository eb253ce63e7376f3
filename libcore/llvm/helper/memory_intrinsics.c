/* Intrinsics on memory, pointers and the stack. */
#include "llvm/helper/intrinsics.h"

static ir_memory argument_access(importer *im, LLVMValueRef call, unsigned argument) {
  return import_access(im, import_operand(im, call, argument), import_argument_alignment(im, call, argument));
}

static const imported *copy_or_fill(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value srcs[3];
  for (unsigned i = 0; i < COUNT_OF(srcs); i++) srcs[i] = import_scalar_operand(im, call, i);
  uint8_t flags = import_immediate(call, 3) ? IR_VOLATILE : 0;
  ir_inst *inst = ir_emit(&im->b, row->op, 0, COUNT_OF(srcs), srcs);
  inst->memory = argument_access(im, call, 0);
  inst->memory.flags |= flags;
  if (row->op != IR_MEMSET) {
    ir_memory source = argument_access(im, call, 1);
    bool is_constant =
        source.space == IR_SPACE_CONSTANT || import_operand(im, call, 1)->provenance.flags & IR_INVARIANT;
    source.flags |= !flags && is_constant ? IR_INVARIANT : flags;
    inst->source_memory = source;
  }
  return import_new_result(im, call);
}

static const imported *mask_pointer(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *pointer = import_operand(im, call, 0);
  imported *result = import_new_result(im, call);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value offset = import_pointer_offset(im, pointer->leaves[i]);
    ir_value mask =
        ir_resize(&im->b, IR_ZEXT, ir_bits(im->f, offset), import_operand(im, call, 1)->leaves[i]);
    result->leaves[i] = import_with_offset(im, pointer->leaves[i], ir_op2(&im->b, row->op, offset, mask));
  }
  result->provenance = pointer->provenance;
  return result;
}

static const imported *stack_operation(importer *im, LLVMValueRef call, const intrinsic *row) {
  imported *result = import_new_result(im, call);
  ir_value pointer = row->op == IR_STACK_RESTORE ? import_scalar_operand(im, call, 0) : 0;
  import_define(im, ir_emit(&im->b, row->op, result->type->leaves, pointer != 0, &pointer), result);
  return result;
}

/* A va_list is a flat pointer to the next argument. */
static const imported *set_list(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_type *flat = ir_type_pointer(ir_scratch(im->f), IR_SPACE_FLAT, ir_space_bits(IR_SPACE_FLAT));
  const ir_type *private =
      ir_type_pointer(ir_scratch(im->f), IR_SPACE_PRIVATE, ir_space_bits(IR_SPACE_PRIVATE));
  ir_value next;
  if (row->op == IR_VA_START) {
    next = import_space_cast(im, ir_build(&im->b, IR_VA_START, private->bits, 0, 0, NULL), private, flat);
  } else {
    const imported *from = import_operand(im, call, 1);
    next = ir_load(&im->b, import_access(im, from, 4), from->leaves[0], 0, flat->bits);
  }
  const imported *list = import_operand(im, call, 0);
  ir_store(&im->b, import_access(im, list, 4), list->leaves[0], 0, next);
  return import_new_result(im, call);
}

/* The arguments are the values if it stores, a pointer or one for each lane, the mask, and what a load
 * gives where the mask is clear. Each lane gets a branch of its own. */
static const imported *masked_access(importer *im, LLVMValueRef call, const intrinsic *row) {
  bool stores = row->op == IR_STORE;
  const imported *pointers = import_operand(im, call, stores), *mask = import_operand(im, call, stores + 1);
  const imported *values = import_operand(im, call, stores ? 0 : 2);
  const ir_type *type = values->type->element;
  if (type->bits % 8) return NULL;
  imported *result = import_new_result(im, call);
  ir_memory whole = argument_access(im, call, stores);
  for (uint32_t i = 0; i < values->type->leaves; i++) {
    int32_t offset = pointers->type->kind == IR_TYPE_VECTOR ? 0 : (int32_t)(i * type->bits / 8);
    ir_memory memory = whole;
    memory.align_log2 = MIN(whole.align_log2, trailing_zeros(offset));
    ir_block *access = import_extra_block(im), *after = import_extra_block(im);
    ir_branch(&im->b, mask->leaves[i], access, after);
    im->b.block = access;
    if (stores) ir_store(&im->b, memory, import_lane(pointers, i), offset, values->leaves[i]);
    ir_value loaded = stores ? 0 : ir_load(&im->b, memory, import_lane(pointers, i), offset, type->bits);
    ir_jump(&im->b, after);
    im->b.block = after;
    if (stores) continue;
    ir_inst *phi = ir_phi(im->f, after, type->bits, 2);
    ir_set_src(im->f, phi, 0, values->leaves[i]);
    ir_set_src(im->f, phi, 1, loaded);
    result->leaves[i] = ir_def(phi, 0);
  }
  return result;
}

static const imported *relaxed_update(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *pointer = import_operand(im, call, 0), *value = import_operand(im, call, 1);
  if (value->type->kind != IR_TYPE_FLOAT) return NULL;
  ir_inst *atomic = ir_emit(&im->b, row->op, 1, 2, (ir_value[]){pointer->leaves[0], value->leaves[0]});
  atomic->imm = row->imm;
  atomic->memory = import_access(im, pointer, value->type->align);
  atomic->memory.flags |= IR_COARSE_GRAINED;
  atomic->memory.ordering = IR_RELAXED;
  atomic->memory.scope = IR_SCOPE_AGENT;
  return intrinsic_result(im, call, ir_new_def(im->f, atomic, 0, value->type->bits));
}

const intrinsic memory_intrinsics[] = {
    {"memcpy", copy_or_fill, IR_MEMCPY, 0},
    {"memcpy.inline", copy_or_fill, IR_MEMCPY, 0},
    {"memmove", copy_or_fill, IR_MEMMOVE, 0},
    {"memset", copy_or_fill, IR_MEMSET, 0},
    {"memset.inline", copy_or_fill, IR_MEMSET, 0},
    {"masked.load", masked_access, IR_LOAD, 0},
    {"masked.gather", masked_access, IR_LOAD, 0},
    {"masked.store", masked_access, IR_STORE, 0},
    {"masked.scatter", masked_access, IR_STORE, 0},
    {"amdgcn.flat.atomic.fmin.num", relaxed_update, IR_ATOMIC, IR_ATOMIC_FMIN},
    {"amdgcn.flat.atomic.fmax.num", relaxed_update, IR_ATOMIC, IR_ATOMIC_FMAX},
    {"amdgcn.global.atomic.fmin.num", relaxed_update, IR_ATOMIC, IR_ATOMIC_FMIN},
    {"amdgcn.global.atomic.fmax.num", relaxed_update, IR_ATOMIC, IR_ATOMIC_FMAX},
    {"ptrmask", mask_pointer, IR_AND, 0},
    {"stacksave", stack_operation, IR_STACK_SAVE, 0},
    {"stackrestore", stack_operation, IR_STACK_RESTORE, 0},
    {"va_start", set_list, IR_VA_START, 0},
    {"va_copy", set_list, IR_LOAD, 0},
    {"va_end", intrinsic_ignored, 0, 0},
    {"lifetime.start", intrinsic_ignored, 0, 0},
    {"lifetime.end", intrinsic_ignored, 0, 0},
    {"invariant.start", intrinsic_ignored, 0, 0},
    {"invariant.end", intrinsic_ignored, 0, 0},
    {"prefetch", intrinsic_ignored, 0, 0},
    {"experimental.noalias.scope.decl", intrinsic_ignored, 0, 0},
    {"launder.invariant.group", intrinsic_first_argument, 0, 0},
    {"strip.invariant.group", intrinsic_first_argument, 0, 0},
    {0},
};
