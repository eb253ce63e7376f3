/* Hands each instruction of a block to its family, and keeps track of the source's lines. */
#include "spirv/reader.h"

/* Of NonSemantic.Shader.DebugInfo.100. */
enum { DEBUG_SOURCE = 35, DEBUG_LINE = 103, DEBUG_NO_LINE = 104 };

bool spirv_is_remark(SpvOp op) {
  return op == SpvOpNop || op == SpvOpLine || op == SpvOpNoLine || op == SpvOpSelectionMerge ||
         op == SpvOpLoopMerge;
}

static spirv_inst definition(reader *r, uint32_t id, SpvOp op) {
  uint32_t at = id < r->binary->bound ? r->binary->ids[id].defined_at : 0;
  spirv_inst inst = at ? spirv_decode(r->binary, at) : (spirv_inst){0};
  if (inst.op != op) spirv_fail(r, "the id %u is not an %s", id, spirv_spell(r->job, &spirv_opcodes, op));
  return inst;
}

static const char *text_of(reader *r, uint32_t id, SpvOp op) {
  spirv_inst inst = definition(r, id, op);
  return spirv_string(r->binary, &inst, 0);
}

static void set_line(reader *r, uint32_t file, uint32_t line, uint32_t column) {
  ir_module *module = r->f->module;
  ir_location place = {text_of(r, file, SpvOpString), line, column};
  const ir_location *last = module->locations.count ? &vec_last(module->locations) : NULL;
  if (!last || last->file != place.file || last->line != line || last->column != column)
    vec_push(&r->job->arena, module->locations, place);
  r->b.location = module->locations.count;
}

static void read_debug_line(reader *r) {
  spirv_inst source = definition(r, spirv_literal(r, 0), SpvOpExtInst);
  if (spirv_operand(r->binary, &source, 1) != DEBUG_SOURCE) spirv_fail(r, "its source is not a DebugSource");
  uint32_t line = spirv_constant_integer(r, spirv_literal(r, 1));
  uint32_t column = spirv_constant_integer(r, spirv_literal(r, 3));
  set_line(r, spirv_operand(r->binary, &source, 2), line, column);
}

static void read_extended(reader *r) {
  static const char non_semantic[] = "NonSemantic.";
  const char *set = text_of(r, spirv_literal(r, 0), SpvOpExtInstImport);
  uint32_t number = spirv_literal(r, 1);
  r->inst.operands += 2;
  r->inst.count -= 2;
  if (!strcmp(set, "GLSL.std.450")) {
    spirv_read_glsl(r, number);
  } else if (!strcmp(set, "NonSemantic.Shader.DebugInfo.100")) {
    if (number == DEBUG_LINE) read_debug_line(r);
    if (number == DEBUG_NO_LINE) r->b.location = 0;
  } else if (strncmp(set, non_semantic, sizeof non_semantic - 1) != 0 &&
             strcmp(set, "OpenCL.DebugInfo.100") != 0) {
    spirv_fail(r, "the instruction set %.200s is not supported", set);
  }
}

static void read_call(reader *r) {
  uint32_t callee = spirv_literal(r, 0), count = r->inst.count - 1;
  spirv_charge(r, count);
  const spirv_value **arguments = arena_array(r->arena, const spirv_value *, count);
  for (uint32_t i = 0; i < count; i++) arguments[i] = spirv_argument(r, 1 + i);
  const spirv_value *result = spirv_inline(r, callee, arguments, count);
  if (!result) return;
  spirv_expect_like(r, result->type, spirv_result_type(r));
  spirv_define(r, result);
}

static bool read_by_family(reader *r) {
  return spirv_read_access(r) || spirv_read_composite(r) || spirv_read_pointer(r) ||
         spirv_read_arithmetic(r) || spirv_read_matrix(r) || spirv_read_image(r) || spirv_read_atomic(r) ||
         spirv_read_subgroup(r) || spirv_read_fragment(r) || spirv_read_dot_product(r) ||
         (r->inst.op == SpvOpUndef && spirv_read_constant(r));
}

void spirv_read_instruction(reader *r) {
  uint16_t usual = r->float_flags;
  uint32_t id = r->inst.result;
  if (r->inst.op == SpvOpFunctionCall) {
    read_call(r);
    return;
  }
  if (r->binary->ids[id].notes && (spirv_notes_of(r, id).marks & MARK_PRECISE))
    r->float_flags &= IR_APPROXIMATE | IR_RECIPROCAL;
  if (r->inst.op == SpvOpExtInst)
    read_extended(r);
  else if (r->inst.op == SpvOpLine)
    set_line(r, spirv_literal(r, 0), spirv_literal(r, 1), spirv_literal(r, 2));
  else if (r->inst.op == SpvOpNoLine)
    r->b.location = 0;
  else if (!read_by_family(r) && !spirv_is_remark(r->inst.op))
    spirv_fail(r, "this instruction is not supported here");
  r->float_flags = usual;
}
