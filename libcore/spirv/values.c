/* Operands and results. Every shape is checked here, so that the rest may index leaves freely. */
#include "ir/evaluate.h"
#include "spirv/reader.h"

void spirv_charge(reader *r, uint32_t work) {
  *r->work += MIN(work, SPIRV_MAX_WORK + 1);
  if (*r->work > SPIRV_MAX_WORK)
    spirv_fail(r, "with its calls inlined, the module has more than %d instructions and scalars",
               SPIRV_MAX_WORK);
}

const spirv_value *spirv_value_of(reader *r, uint32_t id) {
  if (id >= r->binary->bound || !r->values[id]) spirv_fail(r, "the id %u is not a value here", id);
  return r->values[id];
}

const spirv_value *spirv_argument(reader *r, uint32_t i) { return spirv_value_of(r, spirv_literal(r, i)); }

const ir_value *spirv_leaves(reader *r, const spirv_value *value) {
  if (value->leaves) return value->leaves;
  const spirv_pointer *p = value->pointer;
  bool has_address = p->storage == SpvStorageClassPhysicalStorageBuffer ||
                     p->storage == SpvStorageClassStorageBuffer || p->storage == SpvStorageClassWorkgroup;
  if (!has_address || p->is_among_descriptors || p->storage != value->type->storage)
    spirv_fail(r, "a pointer to %s memory cannot be a value",
               spirv_spell(r->job, &spirv_storage_classes, p->storage));
  uint16_t flags = r->b.flags;
  r->b.flags = 0;
  if (p->variable) p->variable->is_written = true;
  ir_value address = ir_op2_imm(&r->b, IR_ADD, spirv_address(r, p), p->offset);
  r->b.flags = flags;
  return arena_copy(r->arena, &address, sizeof address);
}

const ir_value *spirv_components(reader *r, const spirv_value *value, spirv_kind scalar, unsigned bits,
                                 uint32_t count) {
  const spirv_type *type = value->type;
  if (!scalar || type->scalar != scalar || (bits && type->bits != bits) || type->leaves != count)
    spirv_fail(r, "an operand has the wrong type");
  return value->leaves;
}

ir_value spirv_integer(reader *r, uint32_t i) {
  return *spirv_components(r, spirv_argument(r, i), KIND_INT, 0, 1);
}

uint32_t spirv_constant_integer(reader *r, uint32_t id) {
  ir_value v = *spirv_components(r, spirv_value_of(r, id), KIND_INT, 0, 1);
  if (!ir_is_const(r->f, v)) spirv_fail(r, "the id %u is not a constant", id);
  return (uint32_t)MIN(ir_const_value(r->f, v), UINT32_MAX);
}

static bool are_alike(reader *r, const spirv_type *a, const spirv_type *b) {
  if (a == b) return true;
  spirv_charge(r, 1);
  if (a->kind != b->kind || a->bits != b->bits || a->count != b->count || a->leaves != b->leaves ||
      a->storage != b->storage)
    return false;
  for (uint32_t i = 0; a->kind == KIND_STRUCT && i < a->count; i++) {
    if (!are_alike(r, a->members[i].type, b->members[i].type)) return false;
  }
  return a->kind < KIND_VECTOR || a->kind == KIND_STRUCT || are_alike(r, a->element, b->element);
}

void spirv_expect_like(reader *r, const spirv_type *a, const spirv_type *b) {
  if (!are_alike(r, a, b)) spirv_fail(r, "an operand has the wrong type");
}

spirv_value *spirv_value_new(reader *r, const spirv_type *type) {
  if (type->leaves > SPIRV_MAX_LEAVES) spirv_fail(r, "a value has more than %d scalars", SPIRV_MAX_LEAVES);
  spirv_charge(r, type->leaves);
  spirv_value *value = arena_zeroed(r->arena, sizeof *value + type->leaves * sizeof(ir_value));
  value->type = type;
  value->leaves = (ir_value *)(value + 1);
  return value;
}

const spirv_type *spirv_result_type(reader *r) { return spirv_type_of(r, r->inst.type); }

void spirv_define(reader *r, const spirv_value *value) { r->values[r->inst.result] = value; }

spirv_value *spirv_result(reader *r, spirv_kind scalar) {
  const spirv_type *type = spirv_result_type(r);
  if (!scalar || type->scalar != scalar) spirv_fail(r, "its result has the wrong type");
  spirv_value *value = spirv_value_new(r, type);
  /* An instruction that names its own result as an operand must not find leaves that are empty. */
  ir_value nothing = ir_undef(r->f, type->bits);
  for (uint32_t i = 0; i < type->leaves; i++) value->leaves[i] = nothing;
  spirv_define(r, value);
  return value;
}

void spirv_define_scalar(reader *r, ir_value v) {
  const spirv_type *type = spirv_result_type(r);
  if (type->kind > KIND_POINTER || type->bits != ir_bits(r->f, v))
    spirv_fail(r, "its result has the wrong type");
  spirv_value *value = spirv_value_new(r, type);
  value->leaves[0] = v;
  spirv_define(r, value);
}

ir_value spirv_real(const reader *r, unsigned bits, double number) {
  return ir_const(r->f, bits, ir_encode_float(bits, number));
}

ir_value spirv_intrinsic(ir_builder *b, ir_intrinsic which, unsigned count, const ir_value *srcs) {
  ir_inst *inst = ir_emit(b, ir_intrinsics[which].op, 1, count, srcs);
  inst->imm = which;
  inst->flags = 0;
  return ir_new_def(b->f, inst, 0, 32);
}
