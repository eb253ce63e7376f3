/* llvm.global_ctors and llvm.global_dtors. Each list becomes a kernel that calls its functions, which the
 * runtime finds by the `.kind` in its metadata and runs on one work-item. */
#include <stdlib.h>

#include "llvm/helper/import.h"

typedef struct list_entry {
  uint32_t priority, position, symbol;
} list_entry;

static int compare_entries(const void *first, const void *second) {
  const list_entry *a = first, *b = second;
  if (a->priority != b->priority) return a->priority < b->priority ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

static void call(importer *im, ir_builder *b, uint32_t symbol) {
  const ir_function *callee = im->module->symbols.at[symbol].function;
  if (!callee || callee->is_entry) import_refuse(im, "a constructor or destructor that cannot be called");
  const ir_signature *signature = callee->signature;
  u32_vec srcs = {0};
  vec_push(ir_scratch(b->f), srcs, ir_undef(b->f, ir_space_bits(IR_SPACE_FLAT)));
  for (uint32_t i = 0; i < signature->param_count; i++) {
    const ir_leaf *leaves = ir_type_leaves(ir_scratch(b->f), signature->params[i].type);
    for (uint32_t k = 0; k < signature->params[i].type->leaves; k++)
      vec_push(ir_scratch(b->f), srcs, ir_undef(b->f, leaves[k].type->bits));
  }
  ir_inst *inst = ir_emit(b, IR_CALL, signature->result.type->leaves, srcs.count, srcs.at);
  const ir_leaf *results = ir_type_leaves(ir_scratch(b->f), signature->result.type);
  for (unsigned i = 0; i < inst->def_count; i++) ir_new_def(b->f, inst, i, results[i].type->bits);
  inst->call = arena_new(&b->f->arena, ir_call, 1);
  *inst->call = (ir_call){.signature = signature, .callee = symbol + 1};
}

static bool is_named(LLVMValueRef global, const char *name) {
  return !strcmp(LLVMGetValueName2(global, &(size_t){0}), name);
}

const char *import_list_kernel_name(LLVMValueRef global) {
  if (is_named(global, "llvm.global_ctors")) return "amdgcn.device.init";
  return is_named(global, "llvm.global_dtors") ? "amdgcn.device.fini" : NULL;
}

bool import_list_needs_kernel(LLVMValueRef list) {
  return LLVMGetInitializer(list) && LLVMIsAConstantArray(LLVMGetInitializer(list)) &&
         !LLVMGetNamedFunction(LLVMGetGlobalParent(list), import_list_kernel_name(list));
}

/* Constructors run by rising priority, and destructors the other way round. */
void import_list_kernel(importer *im, LLVMValueRef list, ir_symbol *symbol) {
  if (im->narrow_pointers) import_refuse(im, "a list of constructors or destructors");
  bool constructs = is_named(list, "llvm.global_ctors");
  LLVMValueRef array = LLVMGetInitializer(list);
  vec(list_entry) entries = {0};
  for (uint32_t i = 0; i < (uint32_t)LLVMGetNumOperands(array); i++) {
    LLVMValueRef entry = LLVMGetOperand(array, i);
    const imported_global *target = import_constant_address(im, LLVMGetAggregateElement(entry, 1)).global;
    uint32_t priority = (uint32_t)import_constant_address(im, LLVMGetAggregateElement(entry, 0)).offset;
    if (target) vec_push(&im->job->scratch, entries, (list_entry){priority, i, target->symbol});
  }
  if (entries.count) qsort(entries.at, entries.count, sizeof *entries.at, compare_entries);
  ir_signature *signature = arena_new(&im->job->arena, ir_signature, 1);
  *signature = *ir_signature_parse(&im->job->arena, "void ()");
  signature->convention = "amdgpu_kernel";
  ir_function *f = ir_function_new(im->module, symbol->name, signature);
  f->symbol = (uint32_t)(symbol - im->module->symbols.at);
  f->is_entry = true;
  f->max_group_size = 1;
  vec_push(&im->job->arena, f->attributes, (ir_attribute){constructs ? "device-init" : "device-fini", ""});
  ir_builder b = ir_at_end(f, ir_block_new(f));
  ir_emit(&b, IR_PARAMS, 0, 0, NULL);
  for (uint32_t i = 0; i < entries.count; i++)
    call(im, &b, entries.at[constructs ? i : entries.count - 1 - i].symbol);
  ir_emit(&b, IR_RETURN, 0, 0, NULL);
  import_hand_over_body(im, f);
  symbol->function = f;
}
