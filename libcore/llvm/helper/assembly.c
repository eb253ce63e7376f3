/* Inline assembly, in the form that ir/assembly.h describes. */
#include "ir/assembly.h"

#include <ctype.h>
#include <stdlib.h>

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

static imported **emit_assembly(importer *im, const char *name, const value_vec *srcs, const output *outputs,
                                unsigned output_count) {
  imported **values = arena_array(&im->job->scratch, imported *, output_count);
  unsigned def_count = 0;
  for (unsigned i = 0; i < output_count; i++) def_count += MAX(1, dwords_in(outputs[i].type));
  ir_inst *inst = ir_emit(&im->b, IR_INTRINSIC, def_count, srcs->count, srcs->at);
  inst->name = name;
  for (unsigned i = 0, next = 0; i < output_count; i++) {
    unsigned count = dwords_in(outputs[i].type);
    for (unsigned k = 0; k < MAX(count, 1); k++) ir_new_def(im->f, inst, next++, count ? 32 : 1);
  }
  for (unsigned i = 0, next = 0; i < output_count; i++) {
    values[i] = import_new(im, outputs[i].type);
    next = read_output(im, inst, next, outputs[i], values[i]->leaves);
  }
  return values;
}

/* LLVM passes over spaces, line ends and dollar signs in a constraint. */
static const char *without_padding(importer *im, const char *constraints, size_t length) {
  char *kept = arena_new(&im->job->scratch, char, length + 1);
  for (size_t i = 0, count = 0; i < length; i++) {
    if (!strchr(" \t\r\n$", constraints[i])) kept[count++] = constraints[i];
  }
  return kept;
}

/* An output that goes to memory, and not into the call's result. */
typedef struct stored_output {
  unsigned index; /* among the outputs */
  const imported *pointer;
} stored_output;

typedef struct statement {
  importer *im;
  LLVMValueRef call;
  const char *text;
  buffer name;
  value_vec srcs;
  vec(output) outputs;
  vec(stored_output) stored;
  vec(const char *) kept; /* the registers whose values go on to the function's next statement */
  unsigned argument, operand;
} statement;

static void add_constraint(statement *t, const ir_type *type, const char *prefix, const char *code) {
  if (type) require_register_type(t->im, type);
  buffer_printf(&t->name, "%u %s%s,", type ? dwords_in(type) : 0, prefix, code);
}

static void take_input(statement *t, const imported *input, const char *code) {
  add_constraint(t, input->type, "", code);
  add_input(t->im, input, &t->srcs);
}

/* With a `pointer`, the output is stored there. */
static void take_output(statement *t, const ir_type *type, const char *code, const imported *pointer) {
  arena *scratch = &t->im->job->scratch;
  add_constraint(t, type, "=", code);
  if (pointer) vec_push(scratch, t->stored, (stored_output){t->outputs.count, pointer});
  vec_push(scratch, t->outputs, (output){type, ir_assembly_names_scalars(code)});
}

/* The hardware has no operand in memory, so that is its address in VGPRs. */
static bool names_memory(const char *code) {
  return code[strspn(code, "&")] != '{' && !strpbrk(code, "vsra") && strpbrk(code, "mop");
}

static void take_indirect(statement *t, bool is_output, const char *code) {
  importer *im = t->im;
  unsigned kind = LLVMGetEnumAttributeKindForName("elementtype", strlen("elementtype"));
  LLVMAttributeRef element = LLVMGetCallSiteEnumAttribute(t->call, t->argument + 1, kind);
  const imported *pointer = import_operand(im, t->call, t->argument++);
  if (names_memory(code)) {
    take_input(t, pointer, "v");
    return;
  }
  const ir_type *type = import_type(im, LLVMGetTypeAttributeValue(element));
  if (is_output)
    take_output(t, type, code, pointer);
  else
    take_input(t, import_load_of(im, type, import_access(im, pointer, type->align), pointer->leaves[0]),
               code);
}

static void replace_references(statement *t, const char *with) {
  buffer text = {.arena = &t->im->job->scratch};
  const char *at = t->text;
  for (const char *dollar; (dollar = strchr(at, '$'));) {
    bool is_braced = dollar[1] == '{';
    const char *digits = dollar + 1 + is_braced;
    char *end = NULL;
    bool matches = isdigit((unsigned char)*digits) && strtoul(digits, &end, 10) == t->operand;
    const char *kept_end = matches ? dollar : dollar + 1 + (dollar[1] == '$');
    buffer_append(&text, at, (size_t)(kept_end - at));
    if (matches) buffer_puts(&text, with);
    at = !matches ? kept_end : is_braced && strchr(end, '}') ? strchr(end, '}') + 1 : end;
  }
  buffer_puts(&text, at);
  t->text = text.bytes;
}

/* An address that is a constant goes into the text as its symbol. It stays an operand, so that the symbol
 * counts as used. */
static void take_argument(statement *t, const char *code) {
  importer *im = t->im;
  LLVMValueRef value = LLVMGetOperand(t->call, t->argument++);
  const imported_global *global = *code == 'i' ? pointer_map_get(&im->globals, value) : NULL;
  if (global) replace_references(t, im->module->symbols.at[global->symbol].name);
  take_input(t, import_value(im, value), global ? "s" : names_memory(code) || *code == 'X' ? "v" : code);
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Outside comments. */
static bool mentions(const char *text, const char *word, size_t length) {
  for (const char *at = text; *at; at++) {
    if (*at == ';' || *at == '#' || !strncmp(at, "//", 2)) at += strcspn(at, "\n") - 1;
    bool starts = at == text || !is_name_character(at[-1]);
    if (starts && !strncmp(at, word, length) && !is_name_character(at[length])) return true;
  }
  return false;
}

/* Hand-written code often leaves a value in a register for a later statement, and declares only a clobber.
 * Nothing promises that the value survives, but a register that the text names is kept for it all the same.
 */
static void take_clobber(statement *t, const char *code) {
  size_t digits = code[0] == '{' && (code[1] == 'v' || code[1] == 's') ? strspn(code + 2, "0123456789") : 0;
  bool is_kept = digits && !strcmp(code + 2 + digits, "}") && mentions(t->text, code + 1, 1 + digits);
  vec_each(other, t->kept) is_kept &= strcmp(*other, code) != 0;
  if (is_kept && !strstr(t->name.bytes, code)) vec_push(&t->im->job->scratch, t->kept, code);
  add_constraint(t, NULL, "~", code);
}

static void take_constraint(statement *t, const char *code, const ir_type *returned) {
  char role = *code == '=' || *code == '~' ? *code++ : '\0';
  if (role == '~') {
    take_clobber(t, code);
    return;
  }
  unsigned member = t->outputs.count - t->stored.count;
  if (*code == '*')
    take_indirect(t, role == '=', code + 1);
  else if (role == '=')
    take_output(t, returned->kind == IR_TYPE_STRUCT ? returned->members[member] : returned, code, NULL);
  else
    take_argument(t, code + (*code == '%'));
  t->operand++;
}

/* The value waits in a stack slot, which is promoted like any other. */
static const imported *home_of(importer *im, const char *code) {
  const kept_register *found = NULL;
  vec_each(known, im->kept_registers) found = strcmp(known->code, code) ? found : known;
  if (!found) {
    vec_push(&im->job->scratch, im->kept_registers, (kept_register){code, im->f->slots.count});
    vec_push(&im->f->arena, im->f->slots, (ir_slot){4, 4});
    found = &vec_last(im->kept_registers);
  }
  imported *pointer = import_new(im, ir_type_pointer(&im->job->arena, IR_SPACE_PRIVATE, 32));
  pointer->leaves[0] = ir_build(&im->b, IR_SLOT, 32, found->slot, 0, NULL);
  return pointer;
}

static void keep_register(statement *t, const char *code) {
  importer *im = t->im;
  const ir_type *dword = ir_type_scalar(&im->job->arena, IR_TYPE_INT, 32);
  const imported *home = home_of(im, code);
  take_input(t, import_load_of(im, dword, import_access(im, home, 4), home->leaves[0]), code);
  take_output(t, dword, code, home);
}

static void deliver_outputs(const statement *t, imported **values, imported *result) {
  uint32_t stored = 0, leaf = 0;
  for (uint32_t i = 0; i < t->outputs.count; i++) {
    const ir_type *type = values[i]->type;
    if (stored < t->stored.count && t->stored.at[stored].index == i) {
      const imported *pointer = t->stored.at[stored++].pointer;
      import_store_of(t->im, values[i], import_access(t->im, pointer, type->align), pointer->leaves[0]);
    } else {
      memcpy(result->leaves + leaf, values[i]->leaves, type->leaves * sizeof(ir_value));
      leaf += type->leaves;
    }
  }
}

const imported *import_assembly(importer *im, LLVMValueRef call, LLVMValueRef assembly) {
  arena *scratch = &im->job->scratch;
  imported *result = import_new_result(im, call);
  statement t = {.im = im, .call = call, .name.arena = &im->job->arena};
  size_t length = 0;
  const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
  t.text = arena_string(scratch, text, length);
  const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &length);
  constraints = without_padding(im, constraints, length);
  buffer_puts(&t.name, IR_ASSEMBLY_PREFIX);
  for (; *constraints; constraints += length + (constraints[length] == ',')) {
    length = strcspn(constraints, ",");
    take_constraint(&t, arena_string(scratch, constraints, length), result->type);
  }
  vec_each(code, t.kept) keep_register(&t, *code);
  buffer_printf(&t.name, "\n%s", t.text);
  deliver_outputs(&t, emit_assembly(im, t.name.bytes, &t.srcs, t.outputs.at, t.outputs.count), result);
  return result;
}
