/* A function's body. Blocks are imported as they become reachable, so every operand but a phi's has been
 * imported before its use. Phis get their sources last. */
#include <llvm-c/DebugInfo.h>

#include "ir/cfg.h"
#include "llvm/helper/import.h"

const imported *import_new_constant(importer *im, LLVMValueRef constant) {
  uint16_t flags = im->b.flags;
  im->b.flags = 0;
  imported *value = (imported *)import_constant(im, constant);
  im->b.flags = flags;
  for (uint32_t i = 0; i < value->type->leaves; i++) {
    if (ir_def_of(im->f, value->leaves[i])) value->only_in = im->b.block;
  }
  pointer_map_set(&im->values, constant, value);
  return value;
}

void import_define(importer *im, ir_inst *inst, imported *value) {
  const ir_type *element = ir_type_element(value->type);
  const ir_leaf *leaves = ir_type_is_scalar(element) ? NULL : ir_type_leaves(ir_scratch(im->f), value->type);
  for (uint32_t i = 0; i < value->type->leaves; i++)
    value->leaves[i] = ir_new_def(im->f, inst, i, leaves ? leaves[i].type->bits : element->bits);
}

static ir_block *new_block(importer *im, imported_block *origin) {
  vec_push(ir_scratch(im->f), im->origins, origin);
  return ir_block_new(im->f);
}

ir_block *import_extra_block(importer *im) { return new_block(im, im->current); }

ir_block *import_target(importer *im, LLVMBasicBlockRef block) {
  imported_block *target = pointer_map_get(&im->blocks, block);
  if (target) return target->first;
  target = arena_new(ir_scratch(im->f), imported_block, 1);
  target->source = block;
  target->first = new_block(im, target);
  pointer_map_set(&im->blocks, block, target);
  vec_push(ir_scratch(im->f), im->reached, target);
  return target->first;
}

void import_branch(importer *im, ir_value condition, ir_block *if_true, ir_block *if_false) {
  if (if_true == if_false) ir_jump(&im->b, if_true);
  if (if_true != if_false) ir_branch(&im->b, condition, if_true, if_false);
}

static void import_br(importer *im, LLVMValueRef inst) {
  ir_block *first = import_target(im, LLVMGetSuccessor(inst, 0));
  if (!LLVMIsConditional(inst)) {
    ir_jump(&im->b, first);
    return;
  }
  ir_block *second = import_target(im, LLVMGetSuccessor(inst, 1));
  import_branch(im, import_value(im, LLVMGetCondition(inst))->leaves[0], first, second);
}

static void import_return(importer *im, LLVMValueRef inst) {
  const imported *value = LLVMGetNumOperands(inst) ? import_operand(im, inst, 0) : NULL;
  ir_emit(&im->b, IR_RETURN, 0, value ? value->type->leaves : 0, value ? value->leaves : NULL);
}

static const imported *start_phi(importer *im, LLVMValueRef source) {
  imported *value = import_new_result(im, source);
  const ir_leaf *leaves = ir_type_leaves(ir_scratch(im->f), value->type);
  pending_phi pending = {source, arena_array(ir_scratch(im->f), ir_inst *, value->type->leaves)};
  for (uint32_t i = 0; i < value->type->leaves; i++) {
    ir_inst *phi = pending.leaves[i] = ir_inst_new(im->f, IR_PHI, 1, LLVMCountIncoming(source));
    value->leaves[i] = ir_new_def(im->f, phi, 0, leaves[i].type->bits);
    ir_insert(im->b.block, NULL, phi);
  }
  if (value->type->leaves) vec_push(ir_scratch(im->f), im->phis, pending);
  if (value->type->kind == IR_TYPE_POINTER) value->provenance = import_common_provenance(im, source);
  return value;
}

/* A switch changes the number of edges, so sources are found by the LLVM block that an edge comes from. */
static void finish_phi(importer *im, const pending_phi *pending) {
  for (unsigned i = 0, count = LLVMCountIncoming(pending->source); i < count; i++) {
    imported_block *from = pointer_map_get(&im->blocks, LLVMGetIncomingBlock(pending->source, i));
    if (from) from->incoming = LLVMGetIncomingValue(pending->source, i);
  }
  const ir_block_vec *preds = &pending->leaves[0]->block->logical.preds;
  for (uint32_t i = 0; i < preds->count; i++) {
    im->b = ir_before(im->f, preds->at[i]->last);
    const imported *value = import_value(im, im->origins.at[preds->at[i]->index]->incoming);
    for (uint32_t leaf = 0; leaf < value->type->leaves; leaf++) {
      ir_inst **phi = &pending->leaves[leaf];
      if ((*phi)->src_count != preds->count) *phi = ir_resize_sources(im->f, *phi, preds->count);
      ir_set_src(im->f, *phi, i, value->leaves[leaf]);
    }
  }
}

static uint32_t import_location(importer *im, LLVMValueRef inst) {
  LLVMMetadataRef source = LLVMInstructionGetDebugLoc(inst);
  if (!source || !LLVMDILocationGetLine(source)) return 0;
  uint32_t *number = pointer_map_get(&im->locations, source);
  if (number) return *number;
  arena *a = &im->job->arena;
  unsigned length = 0;
  const char *file = LLVMGetDebugLocFilename(inst, &length);
  const char *previous = im->module->locations.count ? vec_last(im->module->locations).file : "";
  bool same_file = strlen(previous) == length && (!length || !memcmp(previous, file, length));
  ir_location location = {same_file ? previous : arena_string(a, file, length), LLVMDILocationGetLine(source),
                          LLVMDILocationGetColumn(source)};
  vec_push(a, im->module->locations, location);
  pointer_map_set(&im->locations, source, arena_copy(a, &im->module->locations.count, sizeof *number));
  return im->module->locations.count;
}

/* Null if it has no result. */
static const imported *import_instruction(importer *im, LLVMValueRef inst) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(inst);
  switch (opcode) {
  case LLVMPHI: return start_phi(im, inst);
  case LLVMCall: return import_call(im, inst);
  case LLVMAlloca: return import_alloca(im, inst);
  case LLVMLoad:
  case LLVMStore:
  case LLVMFence:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMVAArg: return import_memory_instruction(im, inst, opcode);
  case LLVMBr: import_br(im, inst); return NULL;
  case LLVMSwitch: import_switch(im, inst); return NULL;
  case LLVMRet: import_return(im, inst); return NULL;
  case LLVMUnreachable: ir_emit(&im->b, IR_UNREACHABLE, 0, 0, NULL); return NULL;
  case LLVMIndirectBr: import_refuse(im, "the instruction 'indirectbr'");
  case LLVMCallBr: import_refuse(im, "the instruction 'callbr'");
  default: return import_operation(im, inst, opcode);
  }
}

static void import_block(importer *im, imported_block *block) {
  im->current = block;
  im->b = ir_at_end(im->f, block->first);
  for (LLVMValueRef inst = LLVMGetFirstInstruction(block->source); inst;
       inst = LLVMGetNextInstruction(inst)) {
    im->b.flags = 0;
    if (im->has_locations) im->b.location = import_location(im, inst);
    const imported *result = import_instruction(im, inst);
    if (result) pointer_map_set(&im->values, inst, (void *)result);
  }
}

/* Only a kernel's parameters are objects of their own: another function's may point anywhere, and its
 * `noalias` holds for one call. */
static provenance kernel_param_provenance(importer *im, const ir_param *param) {
  provenance result = {.root = ++im->root_count};
  if (param->flags & IR_PARAM_NOALIAS) result.flags = IR_DISTINCT_ROOT;
  if (result.flags && param->flags & IR_PARAM_READONLY) result.flags |= IR_INVARIANT;
  return result;
}

static void import_params(importer *im, LLVMValueRef source) {
  const ir_signature *signature = im->f->signature;
  bool is_kernel = !strcmp(signature->convention, "amdgpu_kernel");
  size_t count = 0;
  for (uint32_t i = 0; i < signature->param_count; i++) count += signature->params[i].type->leaves;
  ir_inst *params = ir_emit(&im->b, IR_PARAMS, count, 0, NULL);
  unsigned next = 0;
  for (uint32_t i = 0; i < signature->param_count; i++) {
    const ir_param *param = &signature->params[i];
    imported *value = import_new(im, param->type);
    const ir_leaf *leaves = ir_type_leaves(ir_scratch(im->f), param->type);
    for (uint32_t leaf = 0; leaf < param->type->leaves; leaf++)
      value->leaves[leaf] = ir_new_def(im->f, params, next++, leaves[leaf].type->bits);
    if (is_kernel && param->type->kind == IR_TYPE_POINTER)
      value->provenance = kernel_param_provenance(im, param);
    pointer_map_set(&im->values, LLVMGetParam(source, i), value);
  }
}

static uint16_t flag_if_true(const ir_function *f, const char *attribute, uint16_t flag) {
  const char *value = ir_attribute_value(&f->attributes, attribute);
  return value && !strcmp(value, "true") ? flag : 0;
}

/* Instructions mostly lie in memory in their order. Without this hint, each step along a function that has
 * left the cache waits for memory. */
static void prefetch_beyond(LLVMValueRef inst) {
  enum { DISTANCE = 2048, LINE = 64, LINES = 4 };
  for (size_t i = 0; i < LINES; i++) __builtin_prefetch((const char *)inst + DISTANCE + i * LINE);
}

static size_t count_instructions(LLVMValueRef source) {
  size_t count = 0;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(source); block;
       block = LLVMGetNextBasicBlock(block)) {
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst)) {
      prefetch_beyond(inst);
      count++;
    }
  }
  return count;
}

static void start_function(importer *im, LLVMValueRef source, ir_function *f) {
  enum { USUAL_CONSTANTS = 32 };
  size_t values = count_instructions(source) + LLVMCountParams(source) + USUAL_CONSTANTS;
  vec_reserve(&f->arena, f->values, 2 * values);
  im->f = f;
  im->float_flags = flag_if_true(f, "no-nans-fp-math", IR_NO_NAN) |
                    flag_if_true(f, "no-infs-fp-math", IR_NO_INF) |
                    flag_if_true(f, "no-signed-zeros-fp-math", IR_NO_SIGNED_ZERO);
  im->values = pointer_map_new(ir_scratch(f), values);
  im->blocks = pointer_map_new(ir_scratch(f), LLVMCountBasicBlocks(source));
  memset(&im->reached, 0, sizeof im->reached);
  memset(&im->origins, 0, sizeof im->origins);
  memset(&im->phis, 0, sizeof im->phis);
  memset(&im->kept_registers, 0, sizeof im->kept_registers);
}

void import_body(importer *im, LLVMValueRef source, ir_function *f) {
  start_function(im, source, f);
  im->b = ir_at_end(f, import_target(im, LLVMGetEntryBasicBlock(source)));
  import_params(im, source);
  for (uint32_t i = 0; i < im->reached.count; i++) import_block(im, im->reached.at[i]);
  vec_each(phi, im->phis) finish_phi(im, phi);

  ir_analyse_cfg(f);
  ir_sweep(f);
  import_hand_over_body(im, f);
}
