/* Variables and access chains. A pointer stays a variable and an offset until something needs its address. */
#include "ir/resource.h"
#include "spirv/stage.h"

enum { MOST_DESCRIPTORS = 1 << 20, MOST_OFFSET = 1 << 30 };

bool spirv_has_explicit_layout(uint32_t storage) {
  return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
         storage == SpvStorageClassPushConstant || storage == SpvStorageClassPhysicalStorageBuffer;
}

static spirv_pointer *pointer_to(reader *r, spirv_variable *v) {
  spirv_pointer *p = arena_new(r->arena, spirv_pointer, 1);
  p->type = v->type;
  p->storage = v->storage;
  p->variable = v;
  p->marks = v->notes.marks;
  p->is_among_descriptors = v->resource && v->resource != v->type;
  if (v->resource) p->element = spirv_dword(r, 0);
  return p;
}

static void define_pointer(reader *r, const spirv_pointer *p) {
  spirv_value *value = arena_new(r->arena, spirv_value, 1);
  value->type = spirv_result_type(r);
  value->pointer = p;
  if (value->type->kind != KIND_POINTER) spirv_fail(r, "its result has the wrong type");
  spirv_define(r, value);
}

static ir_value new_slot(reader *r, ir_builder *b, const spirv_type *type) {
  vec_push(&r->f->arena, r->f->slots, (ir_slot){MAX(type->size, 1), MAX(type->align, 4)});
  return ir_build(b, IR_SLOT, 32, r->f->slots.count - 1, 0, NULL);
}

spirv_pointer *spirv_temporary(reader *r, ir_builder *b, const spirv_type *type) {
  spirv_variable *v = arena_new(r->arena, spirv_variable, 1);
  v->type = type;
  v->storage = SpvStorageClassFunction;
  v->address = new_slot(r, b, type);
  return pointer_to(r, v);
}

static ir_value new_shared_memory(reader *r, const spirv_variable *v) {
  ir_module *module = r->f->module;
  const char *name = arena_format(&r->job->arena, "%s.shared.%u", r->f->name, v->id);
  vec_push(&r->job->arena, module->symbols,
           (ir_symbol){.name = name,
                       .defined = true,
                       .align = MAX(v->type->align, 4),
                       .space = IR_SPACE_LOCAL,
                       .size = align_up(MAX(v->type->size, 1), 4)});
  return ir_build(&r->prologue, IR_SYMBOL, 32, module->symbols.count - 1, 0, NULL);
}

/* A global has no memory until it is first used. */
static ir_value variable_address(reader *r, spirv_variable *v) {
  if (v->address) return v->address;
  bool is_shared = v->storage == SpvStorageClassWorkgroup;
  v->address = is_shared ? new_shared_memory(r, v) : new_slot(r, &r->prologue, v->type);
  if (!v->initial || is_shared) return v->address;
  ir_builder here = r->b;
  r->b = r->prologue;
  spirv_store(r, pointer_to(r, v), v->initial);
  r->b = here;
  return v->address;
}

ir_value spirv_address(reader *r, const spirv_pointer *p) {
  spirv_variable *v = p->variable;
  ir_value base = p->base;
  if (!base && v->resource)
    base = spirv_buffer_address(r, p);
  else if (!base && v->storage == SpvStorageClassPushConstant)
    base = spirv_user_address(r, &r->b, (spirv_item){.kind = ITEM_PUSH_CONSTANTS});
  else if (!base)
    base = variable_address(r, v);
  if (!p->varying) return base;
  return ir_op2(&r->b, IR_ADD, base, ir_resize(&r->b, IR_ZEXT, ir_bits(r->f, base), p->varying));
}

static ir_memory memory_of(const spirv_pointer *p) {
  const spirv_variable *v = p->variable;
  if (p->storage == SpvStorageClassWorkgroup)
    return (ir_memory){.space = IR_SPACE_LOCAL, .root = v ? v->id : 0, .flags = v ? IR_DISTINCT_ROOT : 0};
  if (!spirv_has_explicit_layout(p->storage)) return (ir_memory){.space = IR_SPACE_PRIVATE};
  bool is_restrict = v && (p->marks & MARK_RESTRICT);
  if (v && (!v->resource || spirv_resource_kind_of(v) == RESOURCE_UNIFORM_BUFFER))
    return (ir_memory){.space = IR_SPACE_CONSTANT, .flags = IR_INVARIANT};
  return (ir_memory){.space = IR_SPACE_GLOBAL,
                     .root = v ? v->id : 0,
                     .flags = (is_restrict ? IR_DISTINCT_ROOT : 0) | IR_COARSE_GRAINED | IR_ANY_DENORMALS};
}

ir_value spirv_locate(reader *r, const spirv_pointer *p, ir_memory *memory) {
  if (p->is_among_descriptors || p->coordinates || p->storage == SpvStorageClassUniformConstant)
    spirv_fail(r, "its pointer is not to plain memory");
  if (r->environment->is_robust && p->base && p->storage == SpvStorageClassStorageBuffer)
    spirv_fail(r, "a variable pointer is not supported with robust buffers");
  *memory = memory_of(p);
  bool is_checked = r->environment->is_robust && !p->base && p->variable->resource;
  if (!is_checked) return spirv_address(r, p);
  ir_value parts[1 + IR_BUFFER_DESCRIPTOR_DWORDS] = {p->varying ? p->varying : spirv_dword(r, 0)};
  spirv_descriptor(r, p, 0, IR_BUFFER_DESCRIPTOR_DWORDS, parts + 1);
  memory->space = IR_SPACE_BUFFER;
  return ir_collect(&r->b, COUNT_OF(parts), parts);
}

const spirv_pointer *spirv_pointer_argument(reader *r, uint32_t i) {
  const spirv_value *value = spirv_argument(r, i);
  const spirv_type *type = value->type;
  if (value->pointer) return value->pointer;
  bool is_address = type->storage == SpvStorageClassPhysicalStorageBuffer ||
                    type->storage == SpvStorageClassStorageBuffer ||
                    type->storage == SpvStorageClassWorkgroup;
  if (type->kind != KIND_POINTER || !type->element || !is_address)
    spirv_fail(r, "an operand is not a pointer");
  spirv_pointer *p = arena_new(r->arena, spirv_pointer, 1);
  *p = (spirv_pointer){.type = type->element, .storage = type->storage, .base = value->leaves[0]};
  if (type->storage == SpvStorageClassStorageBuffer && r->binary->has_coherent)
    p->marks = MARK_COHERENT; /* it may point to that */
  return p;
}

static void make_resource(reader *r, spirv_variable *v) {
  uint64_t count = 1;
  for (v->resource = v->type; v->resource->kind == KIND_ARRAY; v->resource = v->resource->element) {
    v->is_unsized |= !v->resource->count;
    count *= v->resource->count ? v->resource->count : r->environment->unsized_count;
    if (count > MOST_DESCRIPTORS) spirv_fail(r, "it has more than %d descriptors", MOST_DESCRIPTORS);
  }
  v->count = (uint32_t)count;
  spirv_kind kind = v->resource->kind;
  bool is_opaque = kind == KIND_IMAGE || kind == KIND_SAMPLER || kind == KIND_SAMPLED_IMAGE;
  if (v->storage == SpvStorageClassUniformConstant ? !is_opaque : kind != KIND_STRUCT)
    spirv_fail(r, "a uniform must be a block, an image or a sampler");
  if (v->notes.set >= SPIRV_MAX_SETS) spirv_fail(r, "its set is not below %d", SPIRV_MAX_SETS);
}

static void read_variable(reader *r) {
  const spirv_type *type = spirv_result_type(r);
  if (type->kind != KIND_POINTER || !type->element || type->storage != spirv_literal(r, 0))
    spirv_fail(r, "its result has the wrong type");
  spirv_variable *v = arena_new(r->arena, spirv_variable, 1);
  v->type = type->element;
  v->id = r->inst.result;
  v->storage = type->storage;
  v->initial = r->inst.count > 1 ? spirv_argument(r, 1) : NULL;
  if ((v->storage == SpvStorageClassFunction) != (r->frame != NULL))
    spirv_fail(r, "its storage class does not belong here");
  if (!r->frame) v->notes = spirv_notes_of(r, v->id);
  switch (v->storage) {
  case SpvStorageClassUniformConstant:
  case SpvStorageClassUniform:
  case SpvStorageClassStorageBuffer: make_resource(r, v); break;
  case SpvStorageClassFunction: v->address = new_slot(r, &r->b, v->type); break;
  case SpvStorageClassWorkgroup:
  case SpvStorageClassInput:
  case SpvStorageClassOutput:
  case SpvStorageClassPrivate:
  case SpvStorageClassPushConstant: break;
  default:
    spirv_fail(r, "the storage class %s is not supported",
               spirv_spell(r->job, &spirv_storage_classes, v->storage));
  }
  const spirv_pointer *p = pointer_to(r, v);
  if (v->initial && v->storage == SpvStorageClassInput)
    spirv_fail(r, "an input cannot have an initial value");
  if (v->initial && r->frame) spirv_store(r, p, v->initial);
  if (!r->frame) vec_push(r->arena, r->variables, v);
  define_pointer(r, p);
}

spirv_strides spirv_member_strides(const spirv_member *member) {
  return (spirv_strides){.matrix = member->notes.stride,
                         .is_row_major = member->notes.marks & MARK_ROW_MAJOR};
}

uint32_t spirv_step_into(const spirv_type *type, bool is_explicit, spirv_strides *strides) {
  uint32_t natural = type->element->size;
  if (!is_explicit) return natural;
  if (type->kind == KIND_ARRAY) return type->notes.stride ? type->notes.stride : natural;
  if (type->kind == KIND_VECTOR) return strides->component ? strides->component : natural;
  if (!strides->matrix) return natural;
  if (!strides->is_row_major) return strides->matrix;
  strides->component = strides->matrix;
  return type->bits / 8;
}

static void add_constant(reader *r, spirv_pointer *p, uint64_t bytes) {
  if (bytes > MOST_OFFSET - p->offset) spirv_fail(r, "it reaches past byte %d", MOST_OFFSET);
  p->offset += (uint32_t)bytes;
}

static ir_value scaled(reader *r, ir_value index, unsigned bits, uint32_t step) {
  return ir_op2_imm(&r->b, IR_MUL, ir_resize(&r->b, IR_SEXT, bits, index), step);
}

/* Into what `p` points to. An index that is out of range may give any result, so nothing wraps. */
static void add_index(reader *r, spirv_pointer *p, ir_value index, uint32_t step) {
  if (ir_is_const(r->f, index) && ir_const_value(r->f, index) <= MOST_OFFSET / MAX(step, 1) / 2) {
    add_constant(r, p, ir_const_value(r->f, index) * step);
    return;
  }
  bool may_pass_4_gib =
      ir_bits(r->f, index) == 64 || (p->storage == SpvStorageClassPhysicalStorageBuffer && !p->type->count);
  if (p->base && ir_bits(r->f, p->base) == 64 && may_pass_4_gib) {
    p->base = ir_op2(&r->b, IR_ADD, p->base, scaled(r, index, 64, step));
    return;
  }
  r->b.flags = r->environment->is_robust ? 0 : IR_NO_UNSIGNED_WRAP;
  ir_value bytes = scaled(r, index, 32, step);
  if (!p->varying) {
    p->first = p->offset;
    p->end = p->offset + p->type->size;
    p->reach = 0;
  }
  p->reach += (uint64_t)(p->type->count - 1) * step;
  p->varying = p->varying ? ir_op2(&r->b, IR_ADD, p->varying, bytes) : bytes;
  r->b.flags = 0;
}

/* Without the capability for indices that differ, all lanes have the same one. */
static void choose_descriptor(reader *r, spirv_pointer *p, ir_value index) {
  index = ir_resize(&r->b, IR_ZEXT, 32, index);
  if (!r->binary->has_non_uniform && !ir_is_const(r->f, index))
    index = ir_op1(&r->b, IR_READ_FIRST_LANE, index);
  p->element = ir_op2(&r->b, IR_ADD, ir_op2_imm(&r->b, IR_MUL, p->element, p->type->count), index);
  p->type = p->type->element;
  p->is_among_descriptors = p->type->kind == KIND_ARRAY;
}

static void descend(reader *r, spirv_pointer *p, uint32_t operand) {
  const spirv_type *type = p->type;
  bool is_explicit = spirv_has_explicit_layout(p->storage);
  if (type->kind < KIND_VECTOR) spirv_fail(r, "it has too many indices");
  if (type->kind == KIND_STRUCT) {
    uint32_t index = spirv_constant_integer(r, spirv_literal(r, operand));
    if (index >= type->count) spirv_fail(r, "the index %u is out of range", index);
    const spirv_member *member = &type->members[index];
    add_constant(r, p, is_explicit ? member->notes.offset : member->natural_offset);
    p->strides = spirv_member_strides(member);
    p->marks |= member->notes.marks & (MARK_COHERENT | MARK_READ_ONLY | MARK_RESTRICT);
    p->type = member->type;
  } else if (p->is_among_descriptors) {
    choose_descriptor(r, p, spirv_integer(r, operand));
  } else {
    add_index(r, p, spirv_integer(r, operand), spirv_step_into(type, is_explicit, &p->strides));
    p->type = type->element;
  }
}

/* Of the pointer that is the first operand. */
static uint32_t element_step(reader *r) {
  const spirv_pointer *p = spirv_pointer_argument(r, 0);
  uint32_t stride = spirv_argument(r, 0)->type->notes.stride;
  return stride && spirv_has_explicit_layout(p->storage) ? stride : p->type->size;
}

/* This index may be negative, so it moves the address itself. */
static void move_by_elements(reader *r, spirv_pointer *p) {
  const spirv_value *from = spirv_argument(r, 0);
  uint32_t step = element_step(r);
  ir_value index = spirv_integer(r, 1);
  if (ir_is_const_equal(r->f, index, 0)) return;
  ir_value address = *spirv_leaves(r, from);
  p->base = ir_op2(&r->b, IR_ADD, address, scaled(r, index, ir_bits(r->f, address), step));
  p->varying = p->offset = 0;
}

static void read_chain(reader *r, bool moves) {
  spirv_pointer *p = arena_copy(r->arena, spirv_pointer_argument(r, 0), sizeof *p);
  if (moves) move_by_elements(r, p);
  for (uint32_t i = 1 + moves; i < r->inst.count; i++) descend(r, p, i);
  define_pointer(r, p);
}

static void read_texel_pointer(reader *r) {
  spirv_pointer *p = arena_copy(r->arena, spirv_pointer_argument(r, 0), sizeof *p);
  if (p->type->kind != KIND_IMAGE || p->storage != SpvStorageClassUniformConstant)
    spirv_fail(r, "its pointer is not to an image");
  p->coordinates = spirv_argument(r, 1);
  p->sample = spirv_argument(r, 2);
  define_pointer(r, p);
}

static void read_array_length(reader *r) {
  const spirv_pointer *p = spirv_pointer_argument(r, 0);
  uint32_t index = spirv_literal(r, 1);
  if (p->type->kind != KIND_STRUCT || index >= p->type->count || !p->variable || !p->variable->resource)
    spirv_fail(r, "its operand is not a buffer with that member");
  const spirv_member *member = &p->type->members[index];
  ir_value size;
  spirv_descriptor(r, p, 2, 1, &size);
  size = ir_op2_imm(&r->b, IR_USUB_SAT, size, member->notes.offset);
  spirv_define_scalar(r, ir_op2_imm(&r->b, IR_UDIV, size, MAX(member->type->notes.stride, 1)));
}

static void read_difference(reader *r) {
  const spirv_value *first = spirv_argument(r, 0), *second = spirv_argument(r, 1);
  uint32_t step = element_step(r);
  spirv_expect_like(r, first->type, second->type);
  ir_value address = *spirv_leaves(r, first),
           bytes = ir_op2(&r->b, IR_SUB, address, *spirv_leaves(r, second));
  spirv_value *result = spirv_result(r, KIND_INT);
  result->leaves[0] =
      ir_resize(&r->b, IR_SEXT, result->type->bits, ir_op2_imm(&r->b, IR_SDIV, bytes, MAX(step, 1)));
}

bool spirv_read_pointer(reader *r) {
  switch (r->inst.op) {
  case SpvOpVariable: read_variable(r); break;
  case SpvOpAccessChain:
  case SpvOpInBoundsAccessChain: read_chain(r, false); break;
  case SpvOpPtrAccessChain:
  case SpvOpInBoundsPtrAccessChain: read_chain(r, true); break;
  case SpvOpImageTexelPointer: read_texel_pointer(r); break;
  case SpvOpArrayLength: read_array_length(r); break;
  case SpvOpPtrDiff: read_difference(r); break;
  default: return false;
  }
  return true;
}
