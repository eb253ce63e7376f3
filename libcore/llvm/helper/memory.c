/* Loads, stores, atomics and fences. */
#include "llvm/helper/import.h"

/* A cluster of work-groups has no scope of ours, and the next wider one serves. */
static const struct {
  const char *name;
  ir_scope scope;
  uint8_t flags;
} sync_scopes[SYNC_SCOPE_COUNT] = {
    {"", IR_SCOPE_SYSTEM, 0},
    {"one-as", IR_SCOPE_SYSTEM, IR_ONE_SPACE},
    {"agent", IR_SCOPE_AGENT, 0},
    {"agent-one-as", IR_SCOPE_AGENT, IR_ONE_SPACE},
    {"cluster", IR_SCOPE_AGENT, 0},
    {"cluster-one-as", IR_SCOPE_AGENT, IR_ONE_SPACE},
    {"workgroup", IR_SCOPE_GROUP, 0},
    {"workgroup-one-as", IR_SCOPE_GROUP, IR_ONE_SPACE},
    {"wavefront", IR_SCOPE_WAVE, 0},
    {"wavefront-one-as", IR_SCOPE_WAVE, IR_ONE_SPACE},
    {"singlethread", IR_SCOPE_THREAD, 0},
    {"singlethread-one-as", IR_SCOPE_THREAD, IR_ONE_SPACE},
};

void import_look_up_sync_scopes(importer *im) {
  for (unsigned i = 0; i < SYNC_SCOPE_COUNT; i++)
    im->sync_scopes[i] = LLVMGetSyncScopeID(im->context, sync_scopes[i].name, strlen(sync_scopes[i].name));
}

static ir_ordering ordering_of(LLVMAtomicOrdering ordering) {
  switch (ordering) {
  case LLVMAtomicOrderingNotAtomic: return IR_NOT_ATOMIC;
  case LLVMAtomicOrderingAcquire: return IR_ACQUIRE;
  case LLVMAtomicOrderingRelease: return IR_RELEASE;
  case LLVMAtomicOrderingAcquireRelease: return IR_ACQ_REL;
  case LLVMAtomicOrderingSequentiallyConsistent: return IR_SEQ_CST;
  default: return IR_RELAXED;
  }
}

static ir_memory ordered(importer *im, ir_memory memory, LLVMValueRef inst, ir_ordering ordering) {
  if (ordering == IR_NOT_ATOMIC) return memory;
  unsigned i = 0;
  while (i < SYNC_SCOPE_COUNT && im->sync_scopes[i] != LLVMGetAtomicSyncScopeID(inst)) i++;
  if (i == SYNC_SCOPE_COUNT) import_refuse(im, "a synchronisation scope that AMDGPU does not have");
  memory.ordering = ordering;
  memory.scope = sync_scopes[i].scope;
  memory.flags |= sync_scopes[i].flags;
  return memory;
}

ir_memory import_access(importer *im, const imported *pointer, uint32_t align) {
  return (ir_memory){.space = import_space(im, ir_type_element(pointer->type)->space),
                     .align_log2 = MIN(trailing_zeros(align), 31),
                     .flags = pointer->provenance.flags & IR_DISTINCT_ROOT,
                     .root = pointer->provenance.root};
}

static bool has_metadata(const importer *im, LLVMValueRef inst, unsigned kind) {
  return LLVMGetMetadata(inst, im->metadata_kinds[kind]);
}

static ir_memory access_of(importer *im, LLVMValueRef inst, const imported *pointer, ir_ordering ordering) {
  ir_memory memory = import_access(im, pointer, LLVMGetAlignment(inst));
  if (LLVMGetVolatile(inst)) memory.flags |= IR_VOLATILE;
  if (has_metadata(im, inst, MD_NONTEMPORAL)) memory.flags |= IR_NONTEMPORAL;
  return ordered(im, memory, inst, ordering);
}

/* One value of a load or a store: a leaf of whole bytes, or a scalar or a vector packed into whole bytes. */
typedef struct piece {
  const ir_type *type;
  uint32_t offset, first_leaf;
} piece;

typedef vec(piece) pieces;

static void list_pieces(importer *im, pieces *list, const ir_type *type, uint32_t offset, uint32_t leaf) {
  if (ir_type_is_scalar(type) || (type->kind == IR_TYPE_VECTOR && type->element->bits % 8)) {
    vec_push(ir_scratch(im->f), *list, (piece){type, offset, leaf});
    return;
  }
  for (uint32_t i = 0; type->leaves && i < type->count; i++) {
    const ir_type *part = type->element ? type->element : type->members[i];
    uint32_t stride = type->kind == IR_TYPE_VECTOR ? part->bits / 8 : part->size;
    list_pieces(im, list, part, offset + (type->element ? i * stride : type->offsets[i]), leaf);
    leaf += part->leaves;
  }
}

/* How many pieces lie end to end from `first` on. */
static uint32_t run_length(const pieces *list, uint32_t first) {
  uint32_t end = first + 1;
  while (end < list->count &&
         list->at[end].offset == list->at[end - 1].offset + ir_type_store_size(list->at[end - 1].type))
    end++;
  return end - first;
}

static void place_run(ir_inst *inst, ir_memory memory, uint32_t offset) {
  inst->memory = memory;
  inst->memory.align_log2 = MIN(memory.align_log2, trailing_zeros(offset));
  inst->offset = (int32_t)offset;
}

static void load_pieces(importer *im, imported *result, ir_memory memory, ir_value address) {
  pieces list = {0};
  list_pieces(im, &list, result->type, 0, 0);
  for (uint32_t first = 0, count; first < list.count; first += count) {
    count = run_length(&list, first);
    ir_inst *load = ir_emit(&im->b, IR_LOAD, count, 1, &address);
    place_run(load, memory, list.at[first].offset);
    for (uint32_t i = 0; i < count; i++)
      ir_new_def(im->f, load, i, 8 * ir_type_store_size(list.at[first + i].type));
    for (uint32_t i = 0; i < count; i++) {
      piece p = list.at[first + i];
      ir_value bits =
          ir_resize(&im->b, IR_ZEXT, p.type->leaves * ir_type_element(p.type)->bits, ir_def(load, i));
      ir_split(&im->b, bits, p.type->leaves, result->leaves + p.first_leaf);
    }
  }
}

/* Whether its leaves are its pieces, and one run. */
static bool is_plain(const ir_type *type) {
  return ir_type_is_scalar(ir_type_element(type)) && ir_type_element(type)->bits % 8 == 0;
}

imported *import_load_of(importer *im, const ir_type *type, ir_memory memory, ir_value address) {
  imported *result = import_new(im, type);
  if (!is_plain(type)) {
    load_pieces(im, result, memory, address);
    return result;
  }
  ir_inst *load = ir_emit(&im->b, IR_LOAD, type->leaves, 1, &address);
  load->memory = memory;
  import_define(im, load, result);
  return result;
}

void import_store_of(importer *im, const imported *value, ir_memory memory, ir_value address) {
  pieces list = {0};
  list_pieces(im, &list, value->type, 0, 0);
  ir_value *srcs = arena_array(ir_scratch(im->f), ir_value, list.count + 1);
  srcs[0] = address;
  for (uint32_t first = 0, count; first < list.count; first += count) {
    count = run_length(&list, first);
    for (uint32_t i = 0; i < count; i++) {
      piece p = list.at[first + i];
      ir_value bits = ir_collect(&im->b, p.type->leaves, value->leaves + p.first_leaf);
      srcs[i + 1] = ir_resize(&im->b, IR_ZEXT, 8 * ir_type_store_size(p.type), bits);
    }
    place_run(ir_emit(&im->b, IR_STORE, 0, count + 1, srcs), memory, list.at[first].offset);
  }
}

/* Ranges are sorted as signed numbers and do not touch, so they bound an unsigned value if the first one
 * starts at no negative number and the last one does not wrap. */
static void note_range(importer *im, LLVMValueRef inst, const imported *result) {
  unsigned count, bits = result->type->bits;
  if (result->type->kind != IR_TYPE_INT || bits > 64) return;
  const LLVMValueRef *bounds = import_metadata(im, inst, MD_RANGE, &count);
  ir_inst *load = ir_def_if(im->f, result->leaves[0], IR_LOAD);
  if (!count || !load || LLVMConstIntGetSExtValue(bounds[0]) < 0) return;
  uint64_t end = LLVMConstIntGetZExtValue(bounds[count - 1]);
  if (end > LLVMConstIntGetZExtValue(bounds[count - 2]) && end - 1 <= UINT32_MAX)
    load->imm = (uint32_t)(end - 1);
}

static const imported *import_load(importer *im, LLVMValueRef inst) {
  const imported *pointer = import_operand(im, inst, 0);
  ir_memory memory = access_of(im, inst, pointer, ordering_of(LLVMGetOrdering(inst)));
  if (!memory.ordering && !(memory.flags & IR_VOLATILE)) {
    if (memory.space == IR_SPACE_CONSTANT || memory.space == IR_SPACE_CONSTANT32 ||
        pointer->provenance.flags & IR_INVARIANT || has_metadata(im, inst, MD_INVARIANT_LOAD))
      memory.flags |= IR_INVARIANT;
    if (im->f->is_entry && has_metadata(im, inst, MD_NOCLOBBER)) memory.flags |= IR_UNCLOBBERED;
  }
  const imported *result = import_load_of(im, import_type(im, LLVMTypeOf(inst)), memory, pointer->leaves[0]);
  note_range(im, inst, result);
  return result;
}

static void import_store(importer *im, LLVMValueRef inst) {
  const imported *value = import_operand(im, inst, 0), *pointer = import_operand(im, inst, 1);
  import_store_of(im, value, access_of(im, inst, pointer, ordering_of(LLVMGetOrdering(inst))),
                  pointer->leaves[0]);
}

static ir_value compare_and_swap(importer *im, ir_memory memory, ir_value address, ir_value expected,
                                 ir_value wanted) {
  ir_inst *swap = ir_emit(&im->b, IR_CMPXCHG, 1, 3, (ir_value[]){address, expected, wanted});
  swap->memory = memory;
  return ir_new_def(im->f, swap, 0, ir_bits(im->f, expected));
}

static const imported *import_cmpxchg(importer *im, LLVMValueRef inst) {
  ir_ordering success = ordering_of(LLVMGetCmpXchgSuccessOrdering(inst));
  ir_ordering failure = ordering_of(LLVMGetCmpXchgFailureOrdering(inst));
  ir_ordering both = success == IR_RELEASE && failure == IR_ACQUIRE ? IR_ACQ_REL : MAX(success, failure);
  const imported *pointer = import_operand(im, inst, 0);
  ir_value expected = import_scalar_operand(im, inst, 1), wanted = import_scalar_operand(im, inst, 2);
  imported *result = import_new_result(im, inst);
  result->leaves[0] =
      compare_and_swap(im, access_of(im, inst, pointer, both), pointer->leaves[0], expected, wanted);
  result->leaves[1] = ir_icmp(&im->b, IR_EQ, result->leaves[0], expected);
  return result;
}

static const struct update {
  ir_atomic atomic;
  ir_op on_floats;
} updates[] = {
    [LLVMAtomicRMWBinOpXchg] = {.atomic = IR_ATOMIC_XCHG},
    [LLVMAtomicRMWBinOpAdd] = {.atomic = IR_ATOMIC_ADD},
    [LLVMAtomicRMWBinOpSub] = {.atomic = IR_ATOMIC_SUB},
    [LLVMAtomicRMWBinOpAnd] = {.atomic = IR_ATOMIC_AND},
    [LLVMAtomicRMWBinOpNand] = {.atomic = IR_ATOMIC_NAND},
    [LLVMAtomicRMWBinOpOr] = {.atomic = IR_ATOMIC_OR},
    [LLVMAtomicRMWBinOpXor] = {.atomic = IR_ATOMIC_XOR},
    [LLVMAtomicRMWBinOpMax] = {.atomic = IR_ATOMIC_SMAX},
    [LLVMAtomicRMWBinOpMin] = {.atomic = IR_ATOMIC_SMIN},
    [LLVMAtomicRMWBinOpUMax] = {.atomic = IR_ATOMIC_UMAX},
    [LLVMAtomicRMWBinOpUMin] = {.atomic = IR_ATOMIC_UMIN},
    [LLVMAtomicRMWBinOpUIncWrap] = {.atomic = IR_ATOMIC_INC_WRAP},
    [LLVMAtomicRMWBinOpUDecWrap] = {.atomic = IR_ATOMIC_DEC_WRAP},
    [LLVMAtomicRMWBinOpUSubCond] = {.atomic = IR_ATOMIC_USUB_COND},
    [LLVMAtomicRMWBinOpUSubSat] = {.atomic = IR_ATOMIC_USUB_SAT},
    [LLVMAtomicRMWBinOpFAdd] = {IR_ATOMIC_FADD, IR_FADD},
    [LLVMAtomicRMWBinOpFSub] = {IR_ATOMIC_FSUB, IR_FSUB},
    [LLVMAtomicRMWBinOpFMax] = {IR_ATOMIC_FMAX, IR_FMAX},
    [LLVMAtomicRMWBinOpFMin] = {IR_ATOMIC_FMIN, IR_FMIN},
    [LLVMAtomicRMWBinOpFMaximum] = {IR_ATOMIC_FMAXIMUM, IR_FMAXIMUM},
    [LLVMAtomicRMWBinOpFMinimum] = {IR_ATOMIC_FMINIMUM, IR_FMINIMUM},
};

/* For vectors and bfloats, which an atomic's width alone would not tell from another float. */
static ir_value update_in_loop(importer *im, ir_op op, ir_memory memory, ir_value address,
                               const imported *operand) {
  const ir_type *element = ir_type_element(operand->type);
  unsigned bits = element->bits * operand->type->leaves;
  ir_memory peek = memory;
  peek.ordering = IR_RELAXED;
  ir_value first = ir_load(&im->b, peek, address, 0, bits);
  ir_block *loop = import_extra_block(im), *done = import_extra_block(im);
  ir_jump(&im->b, loop);
  im->b.block = loop;
  ir_inst *expected = ir_phi(im->f, loop, bits, 2);
  imported *wanted = import_unpack(im, operand->type, ir_def(expected, 0));
  for (uint32_t i = 0; i < operand->type->leaves; i++) {
    ir_value x = import_to_arithmetic(im, element, wanted->leaves[i]);
    ir_value y = import_to_arithmetic(im, element, operand->leaves[i]);
    wanted->leaves[i] = import_from_arithmetic(im, element, ir_op2(&im->b, op, x, y));
  }
  ir_value found = compare_and_swap(im, memory, address, ir_def(expected, 0), import_pack(im, wanted));
  ir_branch(&im->b, ir_icmp(&im->b, IR_EQ, found, ir_def(expected, 0)), done, loop);
  ir_set_src(im->f, expected, 0, first);
  ir_set_src(im->f, expected, 1, found);
  im->b.block = done;
  return found;
}

static const imported *import_update(importer *im, LLVMValueRef inst) {
  struct update update = updates[LLVMGetAtomicRMWBinOp(inst)];
  const imported *pointer = import_operand(im, inst, 0), *operand = import_operand(im, inst, 1);
  ir_memory memory = access_of(im, inst, pointer, ordering_of(LLVMGetOrdering(inst)));
  if (has_metadata(im, inst, MD_COARSE_GRAINED)) memory.flags |= IR_COARSE_GRAINED;
  if (has_metadata(im, inst, MD_ANY_DENORMALS)) memory.flags |= IR_ANY_DENORMALS;
  if (update.on_floats && (operand->type->kind != IR_TYPE_FLOAT || operand->type->bits > 64))
    return import_unpack(im, operand->type,
                         update_in_loop(im, update.on_floats, memory, pointer->leaves[0], operand));
  ir_value value = import_pack(im, operand);
  ir_inst *atomic = ir_emit(&im->b, IR_ATOMIC, 1, 2, (ir_value[]){pointer->leaves[0], value});
  atomic->imm = update.atomic;
  atomic->memory = memory;
  return import_unpack(im, operand->type, ir_new_def(im->f, atomic, 0, ir_bits(im->f, value)));
}

/* A va_list is a flat pointer to the next argument, and each argument starts on a dword. */
static const imported *import_va_arg(importer *im, LLVMValueRef inst) {
  const imported *list = import_operand(im, inst, 0);
  const ir_type *type = import_type(im, LLVMTypeOf(inst));
  ir_memory in_list = import_access(im, list, 4);
  ir_value next = ir_load(&im->b, in_list, list->leaves[0], 0, ir_space_bits(IR_SPACE_FLAT));
  ir_store(&im->b, in_list, list->leaves[0], 0, ir_op2_imm(&im->b, IR_ADD, next, align_up(type->size, 4)));
  return import_load_of(im, type, (ir_memory){.space = IR_SPACE_FLAT, .align_log2 = 2}, next);
}

const imported *import_memory_instruction(importer *im, LLVMValueRef inst, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMLoad: return import_load(im, inst);
  case LLVMAtomicRMW: return import_update(im, inst);
  case LLVMAtomicCmpXchg: return import_cmpxchg(im, inst);
  case LLVMVAArg: return import_va_arg(im, inst);
  case LLVMStore: import_store(im, inst); return NULL;
  default: {
    ir_memory memory = ordered(im, (ir_memory){0}, inst, ordering_of(LLVMGetOrdering(inst)));
    ir_emit(&im->b, IR_FENCE, 0, 0, NULL)->memory = memory;
    return NULL;
  }
  }
}
