/* Inline assembly, in the form that ir/assembly.h describes. */
#include "ir/assembly.h"

#include "support/buffer.h"
#include "llvm/helper/import.h"

typedef vec(ir_value) value_vec;

/* 0 stands for one bit, which stays a lane mask. */
static unsigned dwords_in(const ir_type *type) {
  unsigned bits = type->kind == IR_TYPE_VECTOR ? type->count * type->element->bits : type->bits;
  return bits == 1 ? 0 : (unsigned)divide_up(bits, 32);
}

static void require_register_type(importer *im, const ir_type *type) {
  if (type->kind == IR_TYPE_STRUCT || type->kind == IR_TYPE_ARRAY || dwords_in(type) > 32)
    import_refuse(im, "inline assembly with an operand that fits no register");
}

/* A narrow immediate is written signed. */
static void add_input(importer *im, const imported *input, value_vec *srcs) {
  unsigned count = dwords_in(input->type);
  ir_value whole = ir_collect(&im->b, input->type->leaves, input->leaves);
  vec_reserve(&im->job->scratch, *srcs, srcs->count + MAX(count, 1));
  if (count) whole = ir_resize(&im->b, ir_is_const(im->f, whole) ? IR_SEXT : IR_ZEXT, 32 * count, whole);
  ir_split(&im->b, whole, MAX(count, 1), srcs->at + srcs->count);
  srcs->count += MAX(count, 1);
}

typedef struct output {
  const ir_type *type;
  bool is_scalar;
} output;

/* Returns the index of the next result. What is in a scalar register is uniform, and is marked so. */
static unsigned read_output(importer *im, ir_inst *inst, unsigned next, output out, ir_value *leaves) {
  unsigned count = dwords_in(out.type);
  ir_value dwords[32];
  if (!count) *leaves = ir_def(inst, next++);
  for (unsigned i = 0; i < count; i++, next++)
    dwords[i] = out.is_scalar ? ir_op1(&im->b, IR_READ_FIRST_LANE, ir_def(inst, next)) : ir_def(inst, next);
  if (!count) return next;
  unsigned bits =
      out.type->kind == IR_TYPE_VECTOR ? out.type->count * out.type->element->bits : out.type->bits;
  ir_split(&im->b, ir_resize(&im->b, IR_ZEXT, bits, ir_collect(&im->b, count, dwords)), out.type->leaves,
           leaves);
  return next;
}

static void emit_assembly(importer *im, const char *name, const value_vec *srcs, const output *outputs,
                          unsigned output_count, ir_value *leaves) {
  unsigned def_count = 0;
  for (unsigned i = 0; i < output_count; i++) def_count += MAX(1, dwords_in(outputs[i].type));
  ir_inst *inst = ir_emit(&im->b, IR_INTRINSIC, def_count, srcs->count, srcs->at);
  inst->name = name;
  for (unsigned i = 0, next = 0; i < output_count; i++) {
    unsigned count = dwords_in(outputs[i].type);
    for (unsigned k = 0; k < MAX(count, 1); k++) ir_new_def(im->f, inst, next++, count ? 32 : 1);
  }
  for (unsigned i = 0, next = 0; i < output_count; leaves += outputs[i++].type->leaves)
    next = read_output(im, inst, next, outputs[i], leaves);
}

/* LLVM passes over spaces, line ends and dollar signs in a constraint. */
static const char *without_padding(importer *im, const char *constraints, size_t length) {
  char *kept = arena_new(&im->job->scratch, char, length + 1);
  for (size_t i = 0, count = 0; i < length; i++) {
    if (!strchr(" \t\r\n$", constraints[i])) kept[count++] = constraints[i];
  }
  return kept;
}

const imported *import_assembly(importer *im, LLVMValueRef call, LLVMValueRef assembly) {
  imported *result = import_new_result(im, call);
  const ir_type *returned = result->type;
  buffer name = {.arena = &im->job->arena};
  vec(output) outputs = {0};
  value_vec srcs = {0};
  size_t length = 0;
  const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &length);
  constraints = without_padding(im, constraints, length);
  buffer_puts(&name, IR_ASSEMBLY_PREFIX);
  for (unsigned argument = 0; *constraints; constraints += length + (constraints[length] == ',')) {
    const ir_type *type = NULL;
    length = strcspn(constraints, ",");
    if (memchr(constraints, '*', length)) import_refuse(im, "inline assembly with a memory operand");
    if (*constraints == '=') {
      type = returned->kind == IR_TYPE_STRUCT ? returned->members[outputs.count] : returned;
      require_register_type(im, type);
      vec_push(&im->job->scratch, outputs, (output){type, ir_assembly_names_scalars(constraints)});
    } else if (*constraints != '~') {
      const imported *input = import_value(im, LLVMGetOperand(call, argument++));
      require_register_type(im, type = input->type);
      add_input(im, input, &srcs);
    }
    buffer_printf(&name, "%u %.*s,", type ? dwords_in(type) : 0, (int)length, constraints);
  }
  const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
  buffer_printf(&name, "\n%.*s", (int)length, text);
  emit_assembly(im, name.bytes, &srcs, outputs.at, outputs.count, result->leaves);
  return result;
}
