/* Signatures, and what attributes and OpenCL's metadata say about a function. */
#include <stdlib.h>

#include "llvm/helper/import.h"

/* The first is read for its number. */
static const struct {
  const char *name;
  uint32_t flag;
} param_attributes[PARAM_ATTRIBUTE_COUNT] = {
    {"align", 0},
    {"inreg", IR_PARAM_INREG},
    {"signext", IR_PARAM_SIGNEXT},
    {"zeroext", IR_PARAM_ZEROEXT},
    {"byval", IR_PARAM_BYVAL},
    {"byref", IR_PARAM_BYREF},
    {"sret", IR_PARAM_SRET},
    {"noalias", IR_PARAM_NOALIAS},
    {"readonly", IR_PARAM_READONLY},
    {"readnone", IR_PARAM_READONLY},
    {"writeonly", IR_PARAM_WRITEONLY},
};

/* Of LLVM's own attributes, those that bear on code generation. The C API cannot name the others. */
static const char *const function_attributes[FUNCTION_ATTRIBUTE_COUNT] = {
    "alwaysinline", "cold",      "convergent", "inlinehint", "minsize", "naked",
    "noinline",     "norecurse", "noreturn",   "optnone",    "optsize", "strictfp",
};

static const struct convention {
  const char *name;
  unsigned number;
  bool is_entry, is_one_wave;
} conventions[] = {
    {"ccc", LLVMCCallConv, false, false},
    {"fastcc", LLVMFastCallConv, false, false},
    {"coldcc", LLVMColdCallConv, false, false},
    {"amdgpu_kernel", LLVMAMDGPUKERNELCallConv, true, false},
    {"amdgpu_kernel", LLVMSPIRKERNELCallConv, true, false},
    {"amdgpu_cs", LLVMAMDGPUCSCallConv, true, false},
    {"amdgpu_vs", LLVMAMDGPUVSCallConv, true, true},
    {"amdgpu_gs", LLVMAMDGPUGSCallConv, true, true},
    {"amdgpu_ps", LLVMAMDGPUPSCallConv, true, true},
    {"amdgpu_hs", LLVMAMDGPUHSCallConv, true, true},
    {"amdgpu_ls", LLVMAMDGPULSCallConv, true, true},
    {"amdgpu_es", LLVMAMDGPUESCallConv, true, true},
    /* The C API has no names for these. */
    {"amdgpu_gfx", 100, false, false},
    {"amdgpu_cs_chain", 104, false, false},
    {"amdgpu_cs_chain_preserve", 105, false, false},
    {"amdgpu_gfx_whole_wave", 124, false, false},
};

static struct convention convention_of(importer *im, unsigned number) {
  for (size_t i = 0; i < COUNT_OF(conventions); i++) {
    if (conventions[i].number == number) return conventions[i];
  }
  return (struct convention){.name = arena_format(&im->job->arena, "cc%u", number)};
}

static unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void import_look_up_attributes(importer *im) {
  for (unsigned i = 0; i < PARAM_ATTRIBUTE_COUNT; i++)
    im->param_attributes[i] = attribute_kind(param_attributes[i].name);
  for (unsigned i = 0; i < FUNCTION_ATTRIBUTE_COUNT; i++)
    im->function_attributes[i] = attribute_kind(function_attributes[i]);
}

uint32_t import_argument_alignment(const importer *im, LLVMValueRef call, unsigned argument) {
  LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(call, argument + 1, im->param_attributes[0]);
  return align ? (uint32_t)MIN(LLVMGetEnumAttributeValue(align), 1U << 31) : 1;
}

static LLVMAttributeRef *attributes_at(importer *im, LLVMValueRef owner, LLVMAttributeIndex index,
                                       unsigned *count) {
  bool is_function = LLVMIsAFunction(owner);
  *count =
      is_function ? LLVMGetAttributeCountAtIndex(owner, index) : LLVMGetCallSiteAttributeCount(owner, index);
  LLVMAttributeRef *attributes = arena_array(&im->job->scratch, LLVMAttributeRef, *count);
  (is_function ? LLVMGetAttributesAtIndex : LLVMGetCallSiteAttributes)(owner, index, attributes);
  return attributes;
}

static void add_param_attributes(importer *im, LLVMValueRef owner, LLVMAttributeIndex index,
                                 ir_param *param) {
  unsigned count;
  const LLVMAttributeRef *attributes = attributes_at(im, owner, index, &count);
  for (const LLVMAttributeRef *attribute = attributes; attribute < attributes + count; attribute++) {
    unsigned kind = LLVMIsStringAttribute(*attribute) ? 0 : LLVMGetEnumAttributeKind(*attribute);
    if (kind == im->param_attributes[0])
      param->align = (uint32_t)MIN(LLVMGetEnumAttributeValue(*attribute), 1U << 31);
    for (unsigned i = 1; i < PARAM_ATTRIBUTE_COUNT; i++) {
      if (kind != im->param_attributes[i]) continue;
      param->flags |= param_attributes[i].flag;
      if (LLVMIsTypeAttribute(*attribute))
        param->pointee = import_type(im, LLVMGetTypeAttributeValue(*attribute));
    }
  }
}

/* A call has the attributes of the function that it names as well as its own. */
static ir_param import_param(importer *im, LLVMValueRef owner, LLVMValueRef callee, LLVMAttributeIndex index,
                             LLVMTypeRef type) {
  ir_param param = {.type = import_type(im, type)};
  if (index != LLVMAttributeReturnIndex && param.type->kind == IR_TYPE_VOID)
    import_refuse(im, "a token parameter");
  if (callee) add_param_attributes(im, callee, index, &param);
  add_param_attributes(im, owner, index, &param);
  return param;
}

static void name_params(importer *im, LLVMValueRef function, ir_signature *signature) {
  for (unsigned kind = MD_ARG_NAME; kind <= MD_ARG_QUALIFIERS; kind++) {
    unsigned count;
    const LLVMValueRef *strings = import_metadata(im, function, kind, &count);
    for (unsigned i = 0; i < MIN(count, signature->param_count); i++) {
      ir_param *p = &signature->params[i];
      const char **fields[] = {&p->name, &p->type_name, &p->base_type_name, &p->access, &p->qualifiers};
      *fields[kind - MD_ARG_NAME] = import_metadata_string(im, strings[i]);
    }
  }
  for (unsigned i = 0; i < signature->param_count; i++) {
    size_t length;
    const char *name = LLVMGetValueName2(LLVMGetParam(function, i), &length);
    if (length && !signature->params[i].name)
      signature->params[i].name = arena_string(&im->job->arena, name, length);
  }
}

ir_signature *import_signature(importer *im, LLVMValueRef function_or_call) {
  LLVMValueRef owner = function_or_call;
  bool is_call = !LLVMIsAFunction(owner);
  LLVMTypeRef type = is_call ? LLVMGetCalledFunctionType(owner) : LLVMGlobalGetValueType(owner);
  LLVMValueRef callee = is_call ? LLVMIsAFunction(LLVMGetCalledValue(owner)) : NULL;
  if (callee && LLVMGlobalGetValueType(callee) != type) callee = NULL;
  ir_signature *signature = arena_new(&im->job->arena, ir_signature, 1);
  signature->convention =
      convention_of(im, is_call ? LLVMGetInstructionCallConv(owner) : LLVMGetFunctionCallConv(owner)).name;
  signature->result = import_param(im, owner, callee, LLVMAttributeReturnIndex, LLVMGetReturnType(type));
  signature->variadic = LLVMIsFunctionVarArg(type);
  signature->fixed_count = LLVMCountParamTypes(type);
  signature->param_count = is_call ? LLVMGetNumArgOperands(owner) : signature->fixed_count;
  signature->params = arena_array(&im->job->arena, ir_param, signature->param_count);
  for (unsigned i = 0; i < signature->param_count; i++) {
    LLVMValueRef value = is_call ? LLVMGetOperand(owner, i) : LLVMGetParam(owner, i);
    signature->params[i] = import_param(im, owner, callee, i + 1, LLVMTypeOf(value));
  }
  if (!is_call) name_params(im, owner, signature);
  return signature;
}

static void add_attribute(importer *im, ir_function *f, const char *key, const char *value) {
  vec_push(&im->job->arena, f->attributes, (ir_attribute){key, value});
}

static void copy_attributes(importer *im, LLVMValueRef source, ir_function *f) {
  unsigned count, length;
  const LLVMAttributeRef *attributes = attributes_at(im, source, LLVMAttributeFunctionIndex, &count);
  vec_reserve(&im->job->arena, f->attributes, count);
  for (const LLVMAttributeRef *attribute = attributes; attribute < attributes + count; attribute++) {
    if (LLVMIsStringAttribute(*attribute)) {
      const char *key = LLVMGetStringAttributeKind(*attribute, &length);
      key = arena_string(&im->job->arena, key, length);
      const char *value = LLVMGetStringAttributeValue(*attribute, &length);
      add_attribute(im, f, key, arena_string(&im->job->arena, value, length));
      continue;
    }
    unsigned kind = LLVMGetEnumAttributeKind(*attribute);
    for (unsigned i = 0; i < FUNCTION_ATTRIBUTE_COUNT; i++) {
      if (kind == im->function_attributes[i]) add_attribute(im, f, function_attributes[i], "");
    }
  }
}

static uint32_t small_integer(LLVMValueRef value) {
  bool fits = value && LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
  return fits ? (uint32_t)MIN(LLVMConstIntGetZExtValue(value), UINT32_MAX) : 0;
}

static void copy_group_size(importer *im, LLVMValueRef source, ir_function *f, unsigned kind,
                            const char *key) {
  unsigned count;
  const LLVMValueRef *operands = import_metadata(im, source, kind, &count);
  if (count != 3) return;
  uint32_t size[] = {small_integer(operands[0]), small_integer(operands[1]), small_integer(operands[2])};
  add_attribute(im, f, key, arena_format(&im->job->arena, "%u,%u,%u", size[0], size[1], size[2]));
  if (kind == MD_GROUP_SIZE && size[0] && size[1] && size[2])
    memcpy(f->required_group_size, size, sizeof size);
}

/* The hint is a value of the type, and whether it is signed. The metadata note spells it as OpenCL does. */
static void copy_vector_type_hint(importer *im, LLVMValueRef source, ir_function *f) {
  static const char *const integers[] = {"char", "short", "int", "long"};
  static const char *const floats[] = {NULL, "half", "float", "double"};
  unsigned count;
  const LLVMValueRef *hint = import_metadata(im, source, MD_VECTOR_TYPE_HINT, &count);
  if (count != 2 || !hint[0]) return;
  const ir_type *type = import_type(im, LLVMTypeOf(hint[0]));
  const ir_type *element = ir_type_element(type);
  if (!is_power_of_two(element->bits) || element->bits < 8 || element->bits > 64) return;
  bool is_integer = element->kind == IR_TYPE_INT;
  buffer name = {.arena = &im->job->arena};
  if (is_integer && !small_integer(hint[1])) buffer_puts(&name, "u");
  buffer_puts(&name, (is_integer ? integers : floats)[floor_log2(element->bits / 8)]);
  if (type != element) buffer_printf(&name, "%u", type->count);
  add_attribute(im, f, "vec_type_hint", name.bytes);
}

/* The attribute is "OUTPUT,INPUT", and its absence means IEEE. */
static bool flushes(const char *mode) {
  return mode && (!strncmp(mode, "preserve-sign", strlen("preserve-sign")) ||
                  !strncmp(mode, "positive-zero", strlen("positive-zero")));
}

static void set_max_group_size(ir_function *f, bool is_one_wave) {
  enum { WIDEST_WAVE = 64 };
  const char *range = ir_attribute_value(&f->attributes, "amdgpu-flat-work-group-size");
  const char *comma = range ? strchr(range, ',') : NULL;
  uint64_t stated = comma ? strtoul(comma + 1, NULL, 10) : 0;
  const uint32_t *size = f->required_group_size;
  uint64_t required = MIN((uint64_t)size[0] * size[1], UINT32_MAX) * size[2];
  if (required && required <= f->max_group_size) {
    f->max_group_size = (uint32_t)required;
  } else if (stated && stated <= f->max_group_size) {
    f->max_group_size = (uint32_t)stated;
  } else if (is_one_wave) {
    f->max_group_size = WIDEST_WAVE;
  }
}

void import_function_settings(importer *im, LLVMValueRef source, ir_function *f) {
  struct convention convention = convention_of(im, LLVMGetFunctionCallConv(source));
  f->is_entry = convention.is_entry;
  copy_attributes(im, source, f);
  if (f->is_entry) {
    copy_group_size(im, source, f, MD_GROUP_SIZE, "reqd_work_group_size");
    copy_group_size(im, source, f, MD_GROUP_SIZE_HINT, "work_group_size_hint");
    copy_vector_type_hint(im, source, f);
  }
  set_max_group_size(f, convention.is_one_wave);
  const char *mode = ir_attribute_value(&f->attributes, "denormal-fp-math");
  const char *f32_mode = ir_attribute_value(&f->attributes, "denormal-fp-math-f32");
  f->flushes_f16_f64 = flushes(mode);
  f->flushes_f32 = flushes(f32_mode ? f32_mode : mode);
}
