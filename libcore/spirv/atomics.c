/* Atomics and barriers. */
#include "ir/resource.h"
#include "spirv/stage.h"

static ir_scope scope_argument(reader *r, uint32_t i) {
  switch (spirv_constant_integer(r, spirv_literal(r, i))) {
  case SpvScopeCrossDevice: return IR_SCOPE_SYSTEM;
  case SpvScopeWorkgroup: return IR_SCOPE_GROUP;
  case SpvScopeSubgroup: return IR_SCOPE_WAVE;
  case SpvScopeInvocation: return IR_SCOPE_THREAD;
  default: return IR_SCOPE_AGENT;
  }
}

/* Vulkan reads "sequentially consistent" as acquire and release. */
static ir_ordering ordering_of(uint32_t semantics) {
  enum { BOTH = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask };
  bool acquires = semantics & (SpvMemorySemanticsAcquireMask | BOTH);
  bool releases = semantics & (SpvMemorySemanticsReleaseMask | BOTH);
  return acquires ? releases ? IR_ACQ_REL : IR_ACQUIRE : releases ? IR_RELEASE : IR_RELAXED;
}

static void fence(reader *r, ir_ordering ordering, ir_memory reach) {
  reach.ordering = ordering;
  if (ordering > IR_RELAXED) ir_emit(&r->b, IR_FENCE, 0, 0, NULL)->memory = reach;
}

static ir_ordering only(ir_ordering ordering, ir_ordering half) {
  return ordering == half || ordering == IR_ACQ_REL ? half : IR_RELAXED;
}

static const ir_memory shared_memory = {.space = IR_SPACE_LOCAL, .scope = IR_SCOPE_GROUP};

static uint32_t invocations(const reader *r) { return r->f->max_group_size; }

static void wait_for_group(reader *r, ir_ordering ordering, ir_memory reach) {
  if (invocations(r) <= r->c->wave_size) {
    fence(r, ordering, reach);
    return;
  }
  fence(r, only(ordering, IR_RELEASE), reach);
  ir_emit(&r->b, IR_BARRIER, 0, 0, NULL);
  fence(r, only(ordering, IR_ACQUIRE), reach);
}

static void read_barrier(reader *r, bool waits) {
  enum {
    OUTSIDE = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask |
              SpvMemorySemanticsCrossWorkgroupMemoryMask
  };
  uint32_t semantics = spirv_constant_integer(r, spirv_literal(r, 1 + waits));
  ir_memory reach = semantics & OUTSIDE ? (ir_memory){.scope = scope_argument(r, waits)} : shared_memory;
  ir_ordering ordering = ordering_of(semantics);
  if (!waits || scope_argument(r, 0) < IR_SCOPE_GROUP)
    fence(r, ordering, reach);
  else /* GLSL's barrier() orders shared memory, which early versions of glslang leave unsaid. */
    wait_for_group(r, ordering == IR_RELAXED ? IR_ACQ_REL : ordering,
                   ordering == IR_RELAXED ? shared_memory : reach);
}

/* Each invocation clears its share. The last shares overlap rather than pass the end. */
void spirv_clear_shared_memory(reader *r) {
  ir_builder *b = &r->b;
  bool has_cleared = false;
  vec_each(each, r->variables) {
    spirv_variable *v = *each;
    if (v->storage != SpvStorageClassWorkgroup || !v->initial || !v->type->size) continue;
    uint64_t size = align_up(v->type->size, 4), share = 4 * divide_up(size / 4, invocations(r));
    ir_value first = ir_op2_imm(b, IR_MUL, spirv_read_builtin(r, SpvBuiltInLocalInvocationIndex, 0), share);
    spirv_pointer p = {
        .storage = v->storage, .variable = v, .varying = ir_op2_imm(b, IR_UMIN, first, size - share)};
    ir_memory memory;
    ir_value srcs[] = {spirv_locate(r, &p, &memory), ir_const(r->f, 8, 0), spirv_dword(r, (uint32_t)share)};
    memory.align_log2 = 2;
    ir_emit(b, IR_MEMSET, 0, COUNT_OF(srcs), srcs)->memory = memory;
    has_cleared = true;
  }
  if (has_cleared) wait_for_group(r, IR_ACQ_REL, shared_memory);
}

/* IR_RESOURCE_ATOMIC_COUNT if it is none. */
static unsigned atomic_for(SpvOp op) {
  switch (op) {
  case SpvOpAtomicLoad: return IR_ATOMIC_OR; /* only a texel needs the update */
  case SpvOpAtomicStore:
  case SpvOpAtomicExchange: return IR_ATOMIC_XCHG;
  case SpvOpAtomicCompareExchange:
  case SpvOpAtomicCompareExchangeWeak: return IR_ATOMIC_COMPARE_SWAP;
  case SpvOpAtomicIIncrement:
  case SpvOpAtomicIAdd: return IR_ATOMIC_ADD;
  case SpvOpAtomicIDecrement:
  case SpvOpAtomicISub: return IR_ATOMIC_SUB;
  case SpvOpAtomicSMin: return IR_ATOMIC_SMIN;
  case SpvOpAtomicUMin: return IR_ATOMIC_UMIN;
  case SpvOpAtomicSMax: return IR_ATOMIC_SMAX;
  case SpvOpAtomicUMax: return IR_ATOMIC_UMAX;
  case SpvOpAtomicAnd: return IR_ATOMIC_AND;
  case SpvOpAtomicOr: return IR_ATOMIC_OR;
  case SpvOpAtomicXor: return IR_ATOMIC_XOR;
  case SpvOpAtomicFAddEXT: return IR_ATOMIC_FADD;
  case SpvOpAtomicFMinEXT: return IR_ATOMIC_FMIN;
  case SpvOpAtomicFMaxEXT: return IR_ATOMIC_FMAX;
  default: return IR_RESOURCE_ATOMIC_COUNT;
  }
}

static void take_data(reader *r, const spirv_type *type, unsigned atomic, ir_value *data) {
  SpvOp op = r->inst.op;
  bool swaps = atomic == IR_ATOMIC_COMPARE_SWAP;
  if ((type->kind != KIND_INT && type->kind != KIND_FLOAT) || type->bits < 32)
    spirv_fail(r, "its pointer is not to a number of 32 or 64 bits");
  if (op == SpvOpAtomicLoad || op == SpvOpAtomicIIncrement || op == SpvOpAtomicIDecrement) {
    data[0] = ir_const(r->f, type->bits, op != SpvOpAtomicLoad);
    return;
  }
  for (unsigned i = 0; i <= swaps; i++)
    data[i] = *spirv_components(r, spirv_argument(r, 3 + swaps + i), type->kind, type->bits, 1);
}

static ir_value update_memory(reader *r, const spirv_pointer *p, unsigned atomic, const ir_value *data,
                              ir_memory order) {
  ir_memory memory;
  if (p->storage == SpvStorageClassPushConstant ||
      (p->storage != SpvStorageClassWorkgroup && !spirv_has_explicit_layout(p->storage)))
    spirv_fail(r, "its pointer is not to a buffer or to shared memory");
  ir_value address = spirv_locate(r, p, &memory);
  if (memory.flags & IR_INVARIANT) spirv_fail(r, "its pointer is to memory that is read-only");
  memory.align_log2 = (uint8_t)floor_log2(p->type->size);
  memory.ordering = order.ordering;
  memory.scope = order.scope;
  if (r->inst.op == SpvOpAtomicLoad || r->inst.op == SpvOpAtomicStore) {
    bool loads = r->inst.op == SpvOpAtomicLoad;
    memory.ordering = only(order.ordering, loads ? IR_ACQUIRE : IR_RELEASE);
    if (loads) return ir_load(&r->b, memory, address, (int32_t)p->offset, p->type->bits);
    ir_store(&r->b, memory, address, (int32_t)p->offset, data[0]);
    return 0;
  }
  bool swaps = atomic == IR_ATOMIC_COMPARE_SWAP;
  ir_inst *inst = ir_emit(&r->b, swaps ? IR_CMPXCHG : IR_ATOMIC, 1, 2 + swaps,
                          (ir_value[]){address, data[swaps], data[0]});
  inst->imm = swaps ? 0 : atomic;
  inst->offset = (int32_t)p->offset;
  inst->memory = memory;
  return ir_new_def(r->f, inst, 0, p->type->bits);
}

static void read_update(reader *r, unsigned atomic) {
  const spirv_pointer *p = spirv_pointer_argument(r, 0);
  ir_memory order = {.space = IR_SPACE_GLOBAL,
                     .scope = scope_argument(r, 1),
                     .ordering = ordering_of(spirv_constant_integer(r, spirv_literal(r, 2)))};
  ir_value data[2] = {0};
  take_data(r, p->coordinates ? p->type->element : p->type, atomic, data);
  ir_value old = p->coordinates ? spirv_texel_atomic(r, p, atomic, data, order)
                                : update_memory(r, p, atomic, data, order);
  if (r->inst.op != SpvOpAtomicLoad) spirv_note_write(r, p);
  if (r->inst.op != SpvOpAtomicStore) spirv_define_scalar(r, old);
}

bool spirv_read_atomic(reader *r) {
  unsigned atomic = atomic_for(r->inst.op);
  if (atomic != IR_RESOURCE_ATOMIC_COUNT)
    read_update(r, atomic);
  else if (r->inst.op == SpvOpControlBarrier || r->inst.op == SpvOpMemoryBarrier)
    read_barrier(r, r->inst.op == SpvOpControlBarrier);
  else
    return false;
  return true;
}
