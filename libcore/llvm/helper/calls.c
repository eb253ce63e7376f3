/* Calls of functions, of intrinsics and of inline assembly. */
#include <stdlib.h>

#include "llvm/helper/intrinsics.h"

const imported *intrinsic_lanewise(importer *im, LLVMValueRef call, const intrinsic *row) {
  return import_lanewise(im, call, row->op, row->imm, ir_generic_ops[row->op].src_count);
}

const imported *intrinsic_ignored(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  imported *result = import_new_result(im, call);
  const ir_leaf *leaves = ir_type_leaves(ir_scratch(im->f), result->type);
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] = ir_undef(im->f, leaves[i].type->bits);
  return result;
}

const imported *intrinsic_first_argument(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  return import_operand(im, call, 0);
}

const imported *intrinsic_constant(importer *im, LLVMValueRef call, const intrinsic *row) {
  imported *result = import_new_result(im, call);
  result->leaves[0] = ir_const(im->f, result->type->bits, row->imm);
  return result;
}

const imported *intrinsic_result(importer *im, LLVMValueRef call, ir_value value) {
  imported *result = import_new_result(im, call);
  result->leaves[0] = value;
  return result;
}

/* The instruction has `target`, if that is not 0, and then the leaves of the arguments. */
static ir_inst *emit_call(importer *im, ir_op op, LLVMValueRef call, ir_value target, imported *result) {
  u32_vec srcs = {0};
  if (target) vec_push(ir_scratch(im->f), srcs, target);
  for (unsigned i = 0, count = LLVMGetNumArgOperands(call); i < count; i++) {
    const imported *argument = import_operand(im, call, i);
    for (uint32_t leaf = 0; leaf < argument->type->leaves; leaf++)
      vec_push(ir_scratch(im->f), srcs, argument->leaves[leaf]);
  }
  ir_inst *inst = ir_emit(&im->b, op, result->type->leaves, srcs.count, srcs.at);
  import_define(im, inst, result);
  return inst;
}

static const imported *import_by_name(importer *im, LLVMValueRef call, const char *name) {
  imported *result = import_new_result(im, call);
  emit_call(im, IR_INTRINSIC, call, 0, result)->name = name;
  return result;
}

typedef struct known_intrinsic {
  const char *name;
  intrinsic row; /* with no importer if there is none */
} known_intrinsic;

static const char *name_without_types(importer *im, LLVMValueRef callee) {
  size_t length;
  char *name = LLVMIntrinsicCopyOverloadedName2(LLVMGetGlobalParent(callee), LLVMGetIntrinsicID(callee), NULL,
                                                0, &length);
  job_cleanup cleanup;
  job_push_cleanup(im->job, &cleanup, free, name);
  const char *copy = arena_string(&im->job->arena, name, length);
  job_pop_cleanup(im->job);
  return copy;
}

static intrinsic find_row(const char *name) {
  static const intrinsic *const tables[] = {target_intrinsics, float_intrinsics,  integer_intrinsics,
                                            memory_intrinsics, vector_intrinsics, buffer_intrinsics,
                                            wave_intrinsics,   shader_intrinsics};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    for (const intrinsic *row = tables[i]; row->name; row++) {
      if (*row->name == *name && !strcmp(row->name, name)) return *row;
    }
  }
  intrinsic described;
  if (describe_image_intrinsic(name, &described) || describe_buffer_intrinsic(name, &described) ||
      describe_table_intrinsic(name, &described))
    return described;
  /* A constrained operation has the plain one's arguments, and then promises about the mode. */
  static const char constrained[] = "experimental.constrained.";
  return strncmp(name, constrained, strlen(constrained)) ? (intrinsic){0}
                                                         : find_row(name + strlen(constrained));
}

static const imported *import_intrinsic(importer *im, LLVMValueRef call, LLVMValueRef callee) {
  known_intrinsic *known = pointer_map_get(&im->intrinsics, callee);
  if (!known) {
    known = arena_new(&im->job->arena, known_intrinsic, 1);
    known->name = name_without_types(im, callee);
    known->row = find_row(known->name + strlen("llvm."));
    pointer_map_set(&im->intrinsics, callee, known);
  }
  im->b.flags = import_float_flags(im, call);
  const imported *result = known->row.import ? known->row.import(im, call, &known->row) : NULL;
  return result ? result : import_by_name(im, call, known->name);
}

/* The symbol's number plus one. A call with another type or convention than its target's goes through the
 * address, so that whoever follows a direct call can rely on the signature. */
static uint32_t direct_callee(importer *im, LLVMValueRef call, LLVMValueRef target) {
  while (LLVMIsAGlobalAlias(target)) target = LLVMAliasGetAliasee(target);
  if (!LLVMIsAFunction(target) || LLVMGlobalGetValueType(target) != LLVMGetCalledFunctionType(call) ||
      LLVMGetFunctionCallConv(target) != LLVMGetInstructionCallConv(call))
    return 0;
  const imported_global *global = pointer_map_get(&im->globals, target);
  return global ? global->symbol + 1 : 0;
}

const imported *import_call(importer *im, LLVMValueRef call) {
  LLVMValueRef target = LLVMGetCalledValue(call);
  if (LLVMIsAFunction(target) && LLVMGetIntrinsicID(target)) return import_intrinsic(im, call, target);
  if (LLVMIsAInlineAsm(target)) return import_assembly(im, call, target);
  ir_call *details = arena_new(&im->f->arena, ir_call, 1);
  details->signature = import_signature(im, call);
  details->callee = direct_callee(im, call, target);
  details->must_tail = LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail;
  details->tail = LLVMIsTailCall(call);
  ir_value address = details->callee ? ir_undef(im->f, import_type(im, LLVMTypeOf(target))->bits)
                                     : import_value(im, target)->leaves[0];
  imported *result = import_new_result(im, call);
  emit_call(im, IR_CALL, call, address, result)->call = details;
  return result;
}
