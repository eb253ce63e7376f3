/* Exports, interpolation, and the intrinsics that change which lanes run. */
#include "llvm/helper/intrinsics.h"

static ir_value argument(importer *im, LLVMValueRef call, unsigned i) {
  return import_pack(im, import_operand(im, call, i));
}

static const imported *import_export(importer *im, LLVMValueRef call, const intrinsic *row) {
  unsigned count = row->imm & IR_EXPORT_COMPRESSED ? 2 : 4;
  bool has_row = row->imm & IR_EXPORT_ROW;
  ir_value srcs[5];
  for (unsigned i = 0; i < 4; i++) srcs[i] = i < count ? argument(im, call, 2 + i) : ir_undef(im->f, 32);
  if (ir_bits(im->f, srcs[0]) != 32) return NULL;
  if (has_row) srcs[4] = argument(im, call, 7);
  ir_inst *inst = ir_emit(&im->b, IR_EXPORT, 0, 4 + has_row, srcs);
  inst->offset = (int32_t)import_immediate(call, 0);
  inst->imm = row->imm | (import_immediate(call, 1) & IR_EXPORT_CHANNELS) |
              (import_immediate(call, 2 + count) ? IR_EXPORT_DONE : 0) |
              (!has_row && import_immediate(call, 3 + count) ? IR_EXPORT_VALID_MASK : 0);
  return import_new_result(im, call);
}

/* Each letter is an argument: a source, or the channel, attribute, half or parameter as an immediate. */
static const char *interpolation_arguments(ir_interpolation step) {
  switch (step) {
  case IR_INTERP_P1: return "scas";
  case IR_INTERP_P2: return "sscas";
  case IR_INTERP_MOVE: return "pcas";
  case IR_INTERP_P1_HALF: return "scahs";
  case IR_INTERP_P2_HALF: return "sscahs";
  case IR_INTERP_LOAD: return "cas";
  case IR_INTERP_LOAD_DIRECT: return "s";
  case IR_INTERP_REGISTERS_P10:
  case IR_INTERP_REGISTERS_P2: return "sss";
  default: return "sssh";
  }
}

static const imported *import_interpolation(importer *im, LLVMValueRef call, const intrinsic *row) {
  static const char fields[] = "achp";
  const char *letters = interpolation_arguments(row->imm);
  ir_value srcs[3];
  unsigned count = 0;
  uint32_t place = 0;
  for (unsigned i = 0; letters[i]; i++) {
    if (letters[i] == 's') srcs[count++] = argument(im, call, i);
    if (letters[i] != 's')
      place |= (import_immediate(call, i) & 0x7f) << 8 * (strchr(fields, letters[i]) - fields);
  }
  enum { PARAMETER_COUNT = 3 };
  if (place >> 24 >= PARAMETER_COUNT) return intrinsic_ignored(im, call, row);
  imported *result = import_new_result(im, call);
  ir_inst *inst = ir_emit(&im->b, IR_INTERPOLATE, 1, count, srcs);
  inst->imm = row->imm;
  inst->offset = (int32_t)place;
  const ir_type *type = result->type;
  unsigned bits = type->kind == IR_TYPE_VECTOR ? type->count * type->element->bits : type->bits;
  ir_split(&im->b, ir_new_def(im->f, inst, 0, bits), type->leaves, result->leaves);
  return result;
}

/* The row's opcode on `count` leaves of each argument, packed, a dword at a time. */
static void apply_to_dwords(importer *im, LLVMValueRef call, const intrinsic *row, uint32_t first,
                            uint32_t count, imported *result) {
  unsigned src_count = (unsigned)ir_generic_ops[row->op].src_count;
  ir_value *dwords[2] = {NULL, NULL};
  unsigned bits = 0, dword_count = 0;
  for (unsigned k = 0; k < src_count; k++) {
    ir_value whole = ir_collect(&im->b, count, import_operand(im, call, k)->leaves + first);
    bits = ir_bits(im->f, whole);
    dword_count = (unsigned)divide_up(bits, 32);
    dwords[k] = arena_array(&im->job->scratch, ir_value, dword_count);
    ir_split(&im->b, ir_resize(&im->b, IR_ZEXT, 32 * dword_count, whole), dword_count, dwords[k]);
  }
  for (unsigned i = 0; i < dword_count; i++)
    dwords[0][i] = ir_build(&im->b, row->op, 32, row->imm, src_count,
                            (ir_value[]){dwords[0][i], dwords[src_count - 1][i]});
  ir_value whole = ir_resize(&im->b, IR_ZEXT, bits, ir_collect(&im->b, dword_count, dwords[0]));
  ir_split(&im->b, whole, count, result->leaves + first);
}

/* These take any type. Only a vector's leaves are sure to have one width, and so to split evenly. */
static const imported *import_on_dwords(importer *im, LLVMValueRef call, const intrinsic *row) {
  imported *result = import_new_result(im, call);
  uint32_t together = result->type->kind == IR_TYPE_VECTOR ? result->type->leaves : 1;
  for (uint32_t first = 0; first < result->type->leaves; first += together)
    apply_to_dwords(im, call, row, first, together, result);
  return result;
}

static const imported *import_plain(importer *im, LLVMValueRef call, const intrinsic *row) {
  imported *result = import_new_result(im, call);
  unsigned count = (unsigned)ir_generic_ops[row->op].src_count;
  ir_value source = count ? argument(im, call, 0) : 0;
  ir_inst *inst = ir_emit(&im->b, row->op, result->type->leaves, count, &source);
  inst->imm = row->imm;
  if (LLVMGetNumArgOperands(call) > 1) inst->offset = (int32_t)import_immediate(call, 1);
  import_define(im, inst, result);
  return result;
}

static const imported *import_relocated(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported_global *global = pointer_map_get(&im->globals, LLVMGetOperand(call, 0));
  return global ? intrinsic_result(im, call, ir_build(&im->b, IR_SYMBOL, 32, global->symbol, 0, NULL)) : NULL;
}

const intrinsic shader_intrinsics[] = {
    {"amdgcn.exp", import_export, IR_EXPORT, 0},
    {"amdgcn.exp.compr", import_export, IR_EXPORT, IR_EXPORT_COMPRESSED},
    {"amdgcn.exp.row", import_export, IR_EXPORT, IR_EXPORT_ROW},
    {"amdgcn.interp.p1", import_interpolation, IR_INTERPOLATE, IR_INTERP_P1},
    {"amdgcn.interp.p2", import_interpolation, IR_INTERPOLATE, IR_INTERP_P2},
    {"amdgcn.interp.mov", import_interpolation, IR_INTERPOLATE, IR_INTERP_MOVE},
    {"amdgcn.interp.p1.f16", import_interpolation, IR_INTERPOLATE, IR_INTERP_P1_HALF},
    {"amdgcn.interp.p2.f16", import_interpolation, IR_INTERPOLATE, IR_INTERP_P2_HALF},
    {"amdgcn.lds.param.load", import_interpolation, IR_INTERPOLATE, IR_INTERP_LOAD},
    {"amdgcn.lds.direct.load", import_interpolation, IR_INTERPOLATE, IR_INTERP_LOAD_DIRECT},
    {"amdgcn.interp.inreg.p10", import_interpolation, IR_INTERPOLATE, IR_INTERP_REGISTERS_P10},
    {"amdgcn.interp.inreg.p2", import_interpolation, IR_INTERPOLATE, IR_INTERP_REGISTERS_P2},
    {"amdgcn.interp.inreg.p10.f16", import_interpolation, IR_INTERPOLATE, IR_INTERP_REGISTERS_P10_HALF},
    {"amdgcn.interp.inreg.p2.f16", import_interpolation, IR_INTERPOLATE, IR_INTERP_REGISTERS_P2_HALF},
    {"amdgcn.interp.p10.rtz.f16", import_interpolation, IR_INTERPOLATE, IR_INTERP_REGISTERS_P10_TO_ZERO},
    {"amdgcn.interp.p2.rtz.f16", import_interpolation, IR_INTERPOLATE, IR_INTERP_REGISTERS_P2_TO_ZERO},
    {"amdgcn.kill", import_plain, IR_KEEP_ALIVE, 0},
    {"amdgcn.wqm.demote", import_plain, IR_KEEP_ALIVE, 1},
    {"amdgcn.live.mask", import_plain, IR_IS_ALIVE, 0},
    {"amdgcn.ps.live", import_plain, IR_IS_ALIVE, 1},
    {"amdgcn.wqm.vote", import_plain, IR_ANY_IN_QUAD, 0},
    {"amdgcn.init.exec", import_plain, IR_START_LANES, 0},
    {"amdgcn.init.exec.from.input", import_plain, IR_START_LANES, 1},
    {"amdgcn.endpgm", import_plain, IR_END_WAVE, 0},
    {"amdgcn.wqm", import_on_dwords, IR_IN_LANES, IR_LANES_HELPERS},
    {"amdgcn.softwqm", intrinsic_first_argument, 0, 0},
    {"amdgcn.strict.wqm", import_on_dwords, IR_IN_LANES, IR_LANES_QUADS},
    {"amdgcn.strict.wwm", import_on_dwords, IR_IN_LANES, IR_LANES_WAVE},
    {"amdgcn.wwm", import_on_dwords, IR_IN_LANES, IR_LANES_WAVE},
    {"amdgcn.set.inactive", import_on_dwords, IR_SET_INACTIVE, 0},
    {"amdgcn.set.inactive.chain.arg", import_on_dwords, IR_SET_INACTIVE, 0},
    {"amdgcn.cs.chain", intrinsic_chain, 0, 0},
    {"amdgcn.reloc.constant", import_relocated, 0, 0},
    {0},
};
