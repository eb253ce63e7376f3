/* Constants, and their specialisation. The builder's folder evaluates the operations among them. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/evaluate.h"
#include "spirv/stage.h"
#include "support/choice.h"

static ir_value *fill(reader *r, const spirv_type *type, bool is_undefined, ir_value *leaves) {
  spirv_charge(r, 1);
  if (type->kind == KIND_ARRAY || type->kind == KIND_STRUCT) {
    for (uint32_t i = 0; i < type->count; i++)
      leaves = fill(r, type->members ? type->members[i].type : type->element, is_undefined, leaves);
    return leaves;
  }
  /* Shared memory starts at address 0. */
  uint64_t null = type->kind == KIND_POINTER && type->storage == SpvStorageClassWorkgroup ? UINT32_MAX : 0;
  for (uint32_t i = 0; i < type->leaves; i++)
    *leaves++ = is_undefined ? ir_undef(r->f, type->bits) : ir_const(r->f, type->bits, null);
  return leaves;
}

/* The last setting wins. */
static const char *setting_for(reader *r, const spirv_notes *notes) {
  char number[16];
  (void)snprintf(number, sizeof number, "%u", notes->spec_id);
  const char *value = NULL;
  for (size_t i = 0; i < r->request->constant_count; i++) {
    const spirv_setting *setting = &r->request->constants[i];
    if (strcmp(setting->name, number) != 0 && !(notes->name && !strcmp(setting->name, notes->name))) continue;
    r->settings_used[i] = true;
    value = setting->value;
  }
  return value;
}

static bool parse_float(reader *r, const char *text, unsigned bits, uint64_t *pattern) {
  locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
  if (!plain) job_fail(r->job, "out of memory");
  char *end;
  *pattern = ir_encode_float(bits, strtod_l(text, &end, plain));
  freelocale(plain);
  return *text && !*end;
}

static bool parse_integer(const char *text, const spirv_type *type, uint64_t *pattern) {
  char *end;
  errno = 0;
  *pattern = type->is_signed ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
  bool fits = type->is_signed ? sign_extend(*pattern, type->bits) == (int64_t)*pattern
                              : *pattern <= low_bits(type->bits) && *text != '-';
  return *text && !*end && !errno && fits;
}

static uint64_t parse_setting(reader *r, const spirv_constant *constant, const char *text) {
  const spirv_type *type = constant->type;
  uint64_t pattern = !strcmp(text, "true") || !strcmp(text, "1");
  bool is_valid = type->kind == KIND_FLOAT ? parse_float(r, text, type->bits, &pattern)
                  : type->kind == KIND_INT ? parse_integer(text, type, &pattern)
                                           : pattern || !strcmp(text, "false") || !strcmp(text, "0");
  if (is_valid) return pattern;
  const char *kind = type->kind == KIND_FLOAT ? "a float"
                     : type->kind == KIND_BOOL
                         ? "a boolean"
                         : arena_format(r->arena, "%s integer of %u bits",
                                        type->is_signed ? "a signed" : "an unsigned", type->bits);
  job_fail(r->job, "the constant %u%s%s is %s, and cannot be '%.200s'", constant->id,
           constant->name ? ", " : "", constant->name ? constant->name : "", kind, text);
}

static void define_number(reader *r, bool can_be_set) {
  const spirv_type *type = spirv_result_type(r);
  bool is_literal = r->inst.op == SpvOpConstant || r->inst.op == SpvOpSpecConstant;
  if (is_literal ? type->kind != KIND_INT && type->kind != KIND_FLOAT : type->kind != KIND_BOOL)
    spirv_fail(r, "its result has the wrong type");
  uint64_t pattern = r->inst.op == SpvOpConstantTrue || r->inst.op == SpvOpSpecConstantTrue;
  if (is_literal) pattern = spirv_literal(r, 0) | (type->bits > 32 ? (uint64_t)spirv_literal(r, 1) << 32 : 0);
  spirv_notes notes = can_be_set ? spirv_notes_of(r, r->inst.result) : (spirv_notes){.spec_id = SPIRV_UNSET};
  if (notes.spec_id != SPIRV_UNSET) {
    spirv_constant constant = {notes.spec_id, notes.name, type, 0};
    const char *setting = setting_for(r, &notes);
    constant.bits = pattern =
        (setting ? parse_setting(r, &constant, setting) : pattern) & low_bits(type->bits);
    vec_push(r->arena, r->constants, constant);
  }
  spirv_define_scalar(r, ir_const(r->f, type->bits, pattern));
}

static void define_composite(reader *r) {
  r->inst.op = SpvOpCompositeConstruct;
  spirv_read_composite(r);
  if (!r->binary->ids[r->inst.result].notes ||
      spirv_notes_of(r, r->inst.result).builtin != SpvBuiltInWorkgroupSize)
    return;
  for (uint32_t axis = 0; axis < 3; axis++)
    r->stage->group_size[axis] = spirv_constant_integer(r, spirv_literal(r, axis));
}

static void define_operation(reader *r) {
  r->inst.op = (SpvOp)spirv_literal(r, 0);
  r->inst.operands++;
  r->inst.count--;
  if (!spirv_read_composite(r) && !spirv_read_arithmetic(r))
    spirv_fail(r, "a constant cannot be made of this");
}

bool spirv_read_constant(reader *r) {
  switch (r->inst.op) {
  case SpvOpConstant:
  case SpvOpConstantTrue:
  case SpvOpConstantFalse: define_number(r, false); break;
  case SpvOpSpecConstant:
  case SpvOpSpecConstantTrue:
  case SpvOpSpecConstantFalse: define_number(r, true); break;
  case SpvOpConstantComposite:
  case SpvOpSpecConstantComposite: define_composite(r); break;
  case SpvOpSpecConstantOp: define_operation(r); break;
  case SpvOpConstantNull:
  case SpvOpUndef: {
    spirv_value *value = spirv_value_new(r, spirv_result_type(r));
    fill(r, value->type, r->inst.op == SpvOpUndef, value->leaves);
    spirv_define(r, value);
    break;
  }
  default: return false;
  }
  return true;
}
