/* The intrinsics of targets/gcn/intrinsics.lua, in the form that ir/intrinsic.h gives. */
#include "ir/intrinsic.h"
#include "llvm/helper/intrinsics.h"

static unsigned bits_of(const ir_type *type) { return type->leaves * ir_type_element(type)->bits; }

/* The result of an instruction that also rewrites a source: its own, and then that dword. */
static bool is_pair(const ir_type *type) {
  return type->kind == IR_TYPE_STRUCT && type->count == 2 && type->leaves == 2 &&
         type->members[1]->bits == 32 && type->members[0]->bits && type->members[0]->bits % 32 == 0;
}

void import_add_dwords(importer *im, u32_vec *values, const imported *value) {
  unsigned count = divide_up(bits_of(value->type), 32);
  ir_value *dwords = arena_array(ir_scratch(im->f), ir_value, count);
  if (import_element_bits(value) == 32)
    memcpy(dwords, value->leaves, count * sizeof *dwords);
  else
    ir_split(&im->b, ir_resize(&im->b, IR_ZEXT, 32 * count, import_pack(im, value)), count, dwords);
  for (unsigned i = 0; i < count; i++) vec_push(ir_scratch(im->f), *values, dwords[i]);
}

imported *import_from_pieces(importer *im, const ir_type *type, unsigned count, const ir_value *pieces) {
  if (count == type->leaves && ir_bits(im->f, pieces[count - 1]) == ir_type_element(type)->bits &&
      ir_bits(im->f, pieces[0]) == ir_type_element(type)->bits) {
    imported *result = import_new(im, type);
    memcpy(result->leaves, pieces, count * sizeof *pieces);
    return result;
  }
  return import_unpack(im, type,
                       ir_resize(&im->b, IR_ZEXT, bits_of(type), ir_collect(&im->b, count, pieces)));
}

ir_inst *import_emit_intrinsic(importer *im, unsigned row, unsigned def_count, unsigned src_count,
                               const ir_value *srcs) {
  ir_inst *inst = ir_emit(&im->b, ir_intrinsics[row].op, def_count, src_count, srcs);
  inst->imm = row;
  for (unsigned i = 0; i < def_count; i++) ir_new_def(im->f, inst, i, 32);
  return inst;
}

static bool is_flat(const ir_type *type) { return ir_type_is_scalar(type) || type->kind == IR_TYPE_VECTOR; }

/* Such an intrinsic moves its first argument, or its first two if one of them is the old value. */
static const imported *import_each_dword(importer *im, LLVMValueRef call, unsigned row) {
  const ir_type *type = import_type(im, LLVMTypeOf(call));
  unsigned count = LLVMGetNumArgOperands(call);
  unsigned moved = ir_intrinsics[row].roles[0] == '0' ? 1 : 2;
  u32_vec *arguments = arena_new(ir_scratch(im->f), u32_vec, count);
  for (unsigned i = 0; i < count; i++) import_add_dwords(im, &arguments[i], import_operand(im, call, i));
  ir_value *srcs = arena_array(ir_scratch(im->f), ir_value, count);
  ir_value *results = arena_array(ir_scratch(im->f), ir_value, arguments->count);
  for (unsigned dword = 0; dword < arguments->count; dword++) {
    for (unsigned i = 0; i < count; i++) srcs[i] = arguments[i].at[i < moved ? dword : 0];
    results[dword] = ir_def(import_emit_intrinsic(im, row, 1, count, srcs), 0);
  }
  return import_from_pieces(im, type, arguments->count, results);
}

static const imported *pair_of(importer *im, const ir_type *type, unsigned count, const ir_value *dwords) {
  imported *pair = import_new(im, type);
  pair->leaves[0] = ir_collect(&im->b, count - 1, dwords);
  pair->leaves[1] = dwords[count - 1];
  return pair;
}

static const imported *import_whole(importer *im, LLVMValueRef call, unsigned row) {
  const ir_type *type = import_type(im, LLVMTypeOf(call));
  u32_vec srcs = {0};
  ir_memory memory = {0};
  for (unsigned i = 0, count = LLVMGetNumArgOperands(call); i < count; i++) {
    const imported *argument = import_operand(im, call, i);
    if (ir_intrinsics[row].roles[i] == '_') continue;
    if (argument->type->kind == IR_TYPE_POINTER) memory = import_access(im, argument, 4);
    if (bits_of(argument->type) == 16 && argument->type->kind != IR_TYPE_INT)
      vec_push(ir_scratch(im->f), srcs, import_pack(im, argument));
    else
      import_add_dwords(im, &srcs, argument);
  }
  unsigned count = is_pair(type) ? type->members[0]->bits / 32 + 1 : divide_up(bits_of(type), 32);
  ir_inst *inst = import_emit_intrinsic(im, row, count, srcs.count, srcs.at);
  inst->memory = memory;
  if (!count) return import_new_result(im, call);
  if (bits_of(type) == 1 || bits_of(type) == 16) ir_new_def(im->f, inst, 0, bits_of(type));
  ir_value *results = arena_array(ir_scratch(im->f), ir_value, count);
  for (unsigned i = 0; i < count; i++) results[i] = ir_def(inst, i);
  return is_pair(type) ? pair_of(im, type, count, results) : import_from_pieces(im, type, count, results);
}

const imported *intrinsic_from_table(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_intrinsic_info *info = &ir_intrinsics[row->imm];
  const ir_type *type = import_type(im, LLVMTypeOf(call));
  unsigned count = LLVMGetNumArgOperands(call);
  if (im->narrow_pointers || count != strlen(info->roles) ||
      (type->kind != IR_TYPE_VOID && !is_flat(type) && (info->each_dword || !is_pair(type))))
    return NULL;
  for (unsigned i = 0; i < count; i++) {
    if (!is_flat(import_operand(im, call, i)->type)) return NULL;
  }
  im->b.flags = 0;
  return info->each_dword ? import_each_dword(im, call, row->imm) : import_whole(im, call, row->imm);
}

bool describe_table_intrinsic(const char *name, intrinsic *row) {
  for (unsigned i = 0; i < INTRINSIC_COUNT; i++) {
    if (strcmp(ir_intrinsics[i].name + strlen("llvm."), name) != 0) continue;
    *row = (intrinsic){name, intrinsic_from_table, ir_intrinsics[i].op, i};
    return true;
  }
  return false;
}
