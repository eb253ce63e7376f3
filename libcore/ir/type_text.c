/* Types and signatures in LLVM's spelling. */
#include "ir/scan.h"
#include "support/bits.h"

/* In the order of ir_param_flag's bits. */
static const char *const param_flags[] = {"inreg", "signext", "zeroext",  "byval",    "byref",
                                          "sret",  "noalias", "readonly", "writeonly"};

static const struct named_type {
  const char *name;
  ir_type_kind kind;
  unsigned bits;
} named_types[] = {
    {"float", IR_TYPE_FLOAT, 32},    {"void", IR_TYPE_VOID, 0},      {"half", IR_TYPE_FLOAT, 16},
    {"double", IR_TYPE_FLOAT, 64},   {"bfloat", IR_TYPE_BFLOAT, 16}, {"fp128", IR_TYPE_FLOAT, 128},
    {"x86_fp80", IR_TYPE_FLOAT, 80},
};

static void print_struct(buffer *out, const ir_type *type) {
  bool packed = ir_type_is_packed(type);
  buffer_puts(out, packed ? "<{" : "{");
  for (uint32_t i = 0; i < type->count; i++) {
    buffer_puts(out, i ? ", " : " ");
    ir_type_print(out, type->members[i]);
  }
  buffer_puts(out, packed ? " }>" : type->count ? " }" : "}");
}

void ir_type_print(buffer *out, const ir_type *type) {
  switch (type->kind) {
  case IR_TYPE_INT: buffer_printf(out, "i%u", type->bits); break;
  case IR_TYPE_POINTER:
    buffer_puts(out, "ptr");
    if (type->space) buffer_printf(out, " addrspace(%u)", type->space);
    break;
  case IR_TYPE_VECTOR:
  case IR_TYPE_ARRAY:
    buffer_printf(out, "%c%u x ", type->kind == IR_TYPE_VECTOR ? '<' : '[', type->count);
    ir_type_print(out, type->element);
    buffer_puts(out, type->kind == IR_TYPE_VECTOR ? ">" : "]");
    break;
  case IR_TYPE_STRUCT: print_struct(out, type); break;
  default:
    for (const struct named_type *named = named_types; named < named_types + COUNT_OF(named_types); named++) {
      if (named->kind == type->kind && named->bits == type->bits) buffer_puts(out, named->name);
    }
  }
}

static void print_attributes(buffer *out, const ir_param *param, const char *before, const char *after) {
  for (uint32_t flags = param->flags; flags; flags &= flags - 1) {
    unsigned bit = trailing_zeros(flags);
    buffer_puts(out, before);
    buffer_puts(out, param_flags[bit]);
    if (1U << bit & IR_PARAM_HAS_POINTEE) {
      buffer_puts(out, "(");
      ir_type_print(out, param->pointee);
      buffer_puts(out, ")");
    }
    buffer_puts(out, after);
  }
  if (param->align) buffer_printf(out, "%salign %u%s", before, param->align, after);
}

void ir_signature_print(buffer *out, const ir_signature *signature) {
  if (strcmp(signature->convention, "ccc")) {
    buffer_puts(out, signature->convention);
    buffer_puts(out, " ");
  }
  print_attributes(out, &signature->result, "", " ");
  ir_type_print(out, signature->result.type);
  buffer_puts(out, " (");
  for (uint32_t i = 0; i <= signature->param_count; i++) {
    bool dots = signature->variadic && i == signature->fixed_count;
    if (dots) buffer_puts(out, i ? ", ..." : "...");
    if (i == signature->param_count) break;
    if (i || dots) buffer_puts(out, ", ");
    ir_type_print(out, signature->params[i].type);
    print_attributes(out, &signature->params[i], " ", "");
  }
  buffer_puts(out, ")");
}

/* Null if no scalar type is next. */
static const ir_type *accept_scalar(ir_scanner *s) {
  uint32_t number = 0;
  if (ir_scan_numbered(s, "i", &number)) {
    if (!number || number > IR_MAX_INTEGER_BITS) job_fail(s->arena->job, "no integer has %u bits", number);
    return ir_type_scalar(s->arena, IR_TYPE_INT, number);
  }
  if (ir_scan_accept(s, "ptr")) {
    if (ir_scan_accept(s, "addrspace")) {
      ir_scan_expect(s, "(");
      number = (uint32_t)ir_scan_unsigned(s, IR_MAX_SPACE);
      ir_scan_expect(s, ")");
    }
    return ir_type_pointer(s->arena, number, s->narrow_pointers ? 32 : ir_space_bits(number));
  }
  for (const struct named_type *named = named_types; named < named_types + COUNT_OF(named_types); named++) {
    if (ir_scan_accept(s, named->name)) return ir_type_scalar(s->arena, named->kind, named->bits);
  }
  return NULL;
}

static const ir_type *scan_nested(ir_scanner *s, unsigned depth);

static const ir_type *scan_struct(ir_scanner *s, unsigned depth, bool packed) {
  vec(const ir_type *) members = {0};
  while (!ir_scan_accept(s, "}")) {
    if (members.count) ir_scan_expect(s, ",");
    const ir_type *member = scan_nested(s, depth + 1);
    vec_push(s->arena, members, member);
  }
  if (packed) ir_scan_expect(s, ">");
  return ir_type_struct(s->arena, members.at, members.count, packed);
}

/* Only the outermost type, of depth 0, may be void. */
static const ir_type *scan_nested(ir_scanner *s, unsigned depth) {
  if (depth > IR_MAX_TYPE_DEPTH) job_fail(s->arena->job, "a type nests more than %d deep", IR_MAX_TYPE_DEPTH);
  const ir_type *scalar = accept_scalar(s);
  if (scalar && depth && scalar->kind == IR_TYPE_VOID) job_fail(s->arena->job, "nothing can hold a void");
  if (scalar) return scalar;
  bool angled = ir_scan_accept(s, "<");
  if (ir_scan_accept(s, "{")) return scan_struct(s, depth, angled);
  if (!angled && !ir_scan_accept(s, "[")) ir_scan_fail(s, "a type");
  uint64_t count = ir_scan_unsigned(s, UINT32_MAX);
  ir_scan_expect(s, "x");
  const ir_type *element = scan_nested(s, depth + 1);
  ir_scan_expect(s, angled ? ">" : "]");
  return angled ? ir_type_vector(s->arena, element, count) : ir_type_array(s->arena, element, count);
}

const ir_type *ir_scan_type(ir_scanner *s) { return scan_nested(s, 0); }

static bool accept_attribute(ir_scanner *s, ir_param *param) {
  if (ir_scan_accept(s, "align")) {
    param->align = (uint32_t)ir_scan_unsigned(s, UINT32_MAX);
    if (!is_power_of_two(param->align)) job_fail(s->arena->job, "align %u is no power of two", param->align);
    return true;
  }
  int bit = ir_scan_choice(s, param_flags, COUNT_OF(param_flags));
  if (bit < 0) return false;
  param->flags |= 1U << bit;
  if (1U << bit & IR_PARAM_HAS_POINTEE) {
    ir_scan_expect(s, "(");
    param->pointee = ir_scan_type(s);
    ir_scan_expect(s, ")");
  }
  return true;
}

/* LLVM puts a result's attributes in front of its type and a parameter's behind; both do here. */
static ir_param scan_param(ir_scanner *s) {
  ir_param param = {0};
  while (accept_attribute(s, &param)) continue;
  param.type = ir_scan_type(s);
  while (accept_attribute(s, &param)) continue;
  if (param.pointee && param.type->kind != IR_TYPE_POINTER)
    job_fail(s->arena->job, "byval, byref and sret need a pointer");
  return param;
}

/* A first word that is neither a type nor an attribute, unless the parameters follow it. */
static const char *scan_convention(ir_scanner *s) {
  ir_scanner ahead = *s;
  size_t length;
  if (accept_attribute(&ahead, &(ir_param){0}) || accept_scalar(&ahead)) return "ccc";
  const char *word = ir_scan_word(&ahead, &length);
  if (!length || ir_scan_peek(&ahead) == '(') return "ccc";
  *s = ahead;
  return arena_string(s->arena, word, length);
}

ir_signature *ir_scan_signature(ir_scanner *s) {
  ir_signature *signature = arena_new(s->arena, ir_signature, 1);
  signature->convention = scan_convention(s);
  signature->result = scan_param(s);
  ir_scan_expect(s, "(");
  vec(ir_param) params = {0};
  while (!ir_scan_accept(s, ")")) {
    if ((params.count || signature->variadic) && !ir_scan_accept(s, ",")) ir_scan_fail(s, "',' or ')'");
    if (!signature->variadic && ir_scan_accept(s, "...")) {
      signature->variadic = true;
      continue;
    }
    ir_param param = scan_param(s);
    if (param.type->kind == IR_TYPE_VOID) job_fail(s->arena->job, "a parameter cannot be void");
    vec_push(s->arena, params, param);
    signature->fixed_count += !signature->variadic;
  }
  signature->params = params.at;
  signature->param_count = params.count;
  return signature;
}

const ir_type *ir_type_parse(arena *a, const char *text) {
  ir_scanner s = {.arena = a, .at = text, .end = text + strlen(text)};
  const ir_type *type = ir_scan_type(&s);
  if (ir_scan_peek(&s)) ir_scan_fail(&s, "the end of the type");
  return type;
}

ir_signature *ir_signature_parse(arena *a, const char *text) {
  ir_scanner s = {.arena = a, .at = text, .end = text + strlen(text)};
  ir_signature *signature = ir_scan_signature(&s);
  if (ir_scan_peek(&s)) ir_scan_fail(&s, "the end of the signature");
  return signature;
}
