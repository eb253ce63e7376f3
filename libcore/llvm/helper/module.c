/* A module's symbols and flags. */
#include <stdarg.h>
#include <stdio.h>

#include "ir/assembly.h"
#include "ir/flat.h"
#include "llvm/helper/import.h"

static const char *const metadata_names[MD_COUNT] = {
    "range",
    "fpmath",
    "nontemporal",
    "invariant.load",
    "amdgpu.noclobber",
    "amdgpu.no.fine.grained.memory",
    "amdgpu.ignore.denormal.mode",
    "reqd_work_group_size",
    "work_group_size_hint",
    "vec_type_hint",
    "kernel_arg_name",
    "kernel_arg_type",
    "kernel_arg_base_type",
    "kernel_arg_access_qual",
    "kernel_arg_type_qual",
};

void import_refuse(importer *im, const char *format, ...) {
  char what[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(what, sizeof what, format, arguments);
  va_end(arguments);
  im->refusal = arena_string(&im->job->arena, what, strlen(what));
  job_fail(im->job, "%s", what);
}

/* The C API gives a global's nodes only all at once. */
static void describe_global(importer *im, LLVMValueRef global) {
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
  im->described = global;
  memset((void *)im->descriptions, 0, sizeof im->descriptions);
  for (unsigned i = 0; i < count; i++) {
    unsigned theirs = LLVMValueMetadataEntriesGetKind(entries, i), ours = MD_GROUP_SIZE;
    while (ours < MD_COUNT && im->metadata_kinds[ours] != theirs) ours++;
    if (ours < MD_COUNT) im->descriptions[ours] = LLVMValueMetadataEntriesGetMetadata(entries, i);
  }
  LLVMDisposeValueMetadataEntries(entries);
}

static LLVMValueRef global_metadata(importer *im, LLVMValueRef global, unsigned kind) {
  if (im->described != global) describe_global(im, global);
  return im->descriptions[kind] ? LLVMMetadataAsValue(im->context, im->descriptions[kind]) : NULL;
}

LLVMValueRef *import_metadata(importer *im, LLVMValueRef owner, unsigned kind, unsigned *count) {
  LLVMValueRef node = LLVMIsAInstruction(owner) ? LLVMGetMetadata(owner, im->metadata_kinds[kind])
                                                : global_metadata(im, owner, kind);
  *count = node ? LLVMGetMDNodeNumOperands(node) : 0;
  if (!node) return NULL;
  LLVMValueRef *operands = arena_array(&im->job->scratch, LLVMValueRef, *count);
  LLVMGetMDNodeOperands(node, operands);
  return operands;
}

const char *import_metadata_string(importer *im, LLVMValueRef value) {
  unsigned length;
  const char *text = value ? LLVMGetMDString(value, &length) : NULL;
  return text ? arena_string(&im->job->arena, text, length) : NULL;
}

const char *import_metadata_name(importer *im, LLVMValueRef value) {
  unsigned count = LLVMIsAMDNode(value) ? LLVMGetMDNodeNumOperands(value) : 0;
  if (!count) return NULL;
  LLVMValueRef *operands = arena_array(&im->job->scratch, LLVMValueRef, count);
  LLVMGetMDNodeOperands(value, operands);
  return import_metadata_string(im, *operands);
}

static void import_flags(importer *im, LLVMModuleRef source) {
  arena *a = &im->job->arena;
  size_t count, length;
  LLVMModuleFlagEntry *entries = LLVMCopyModuleFlagsMetadata(source, &count);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef wrapped = LLVMMetadataAsValue(im->context, LLVMModuleFlagEntriesGetMetadata(entries, i));
    LLVMValueRef value =
        LLVMIsAValueAsMetadata(wrapped) ? LLVMIsAConstantInt(LLVMGetOperand(wrapped, 0)) : NULL;
    if (!value || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64) continue;
    const char *key = LLVMModuleFlagEntriesGetKey(entries, i, &length);
    ir_attribute flag = {arena_string(a, key, length),
                         arena_format(a, "%llu", LLVMConstIntGetZExtValue(value))};
    vec_push(a, im->module->flags, flag);
  }
  LLVMDisposeModuleFlagsMetadata(entries);
}

static void import_printf_formats(importer *im, LLVMModuleRef source) {
  arena *a = &im->job->arena;
  unsigned count = LLVMGetNamedMetadataNumOperands(source, IR_PRINTF_FORMAT);
  LLVMValueRef *nodes = arena_array(a, LLVMValueRef, count);
  LLVMGetNamedMetadataOperands(source, IR_PRINTF_FORMAT, nodes);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef first = LLVMGetMDNodeNumOperands(nodes[i]) ? LLVMGetOperand(nodes[i], 0) : NULL;
    const char *format = import_metadata_string(im, first);
    if (format) vec_push(a, im->module->flags, (ir_attribute){IR_PRINTF_FORMAT, format});
  }
}

static ir_linkage linkage_of(LLVMValueRef global) {
  switch (LLVMGetLinkage(global)) {
  case LLVMExternalLinkage:
  case LLVMAvailableExternallyLinkage:
  case LLVMAppendingLinkage: return IR_LINK_EXTERNAL;
  case LLVMInternalLinkage:
  case LLVMPrivateLinkage: return IR_LINK_INTERNAL;
  default: return IR_LINK_WEAK;
  }
}

static ir_visibility visibility_of(LLVMValueRef global) {
  static const ir_visibility ours[] = {[LLVMDefaultVisibility] = IR_VISIBLE_DEFAULT,
                                       [LLVMHiddenVisibility] = IR_VISIBLE_HIDDEN,
                                       [LLVMProtectedVisibility] = IR_VISIBLE_PROTECTED};
  return ours[LLVMGetVisibility(global)];
}

/* A leading \1 only tells LLVM not to decorate the name. */
static const char *name_of(importer *im, LLVMValueRef global, uint32_t number) {
  size_t length;
  const char *name = LLVMGetValueName2(global, &length);
  if (!length) return arena_format(&im->job->arena, "__unnamed_%u", number + 1);
  return arena_string(&im->job->arena, name + (*name == 1), length - (*name == 1));
}

static bool is_defined(LLVMValueRef global) {
  return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

/* Not intrinsics, unused declarations, or lists like llvm.used that only speak to LLVM. */
static bool needs_symbol(LLVMValueRef global) {
  if (LLVMIsAFunction(global) && LLVMGetIntrinsicID(global)) return false;
  const char *name = LLVMGetValueName2(global, &(size_t){0});
  const char *section = LLVMGetSection(global);
  if (section && !strcmp(section, "llvm.metadata")) return false;
  if (!strcmp(name, "llvm.used") || !strcmp(name, "llvm.compiler.used")) return false;
  if (import_list_kernel_name(global))
    return LLVMIsAGlobalVariable(global) && import_list_needs_kernel(global);
  return is_defined(global) || LLVMGetFirstUse(global);
}

/* The next body takes over its memory, which is still in the cache. */
void import_hand_over_body(importer *im, ir_function *f) {
  ir_flat_add_body(im->flat, f, f->symbol);
  arena_release(&f->arena);
}

/* Makes the symbol a function that consists of the refusal. */
static void leave_refusal(importer *im, uint32_t number, const char *what) {
  ir_symbol *symbol = &im->module->symbols.at[number];
  const ir_function *old = symbol->function;
  const ir_signature *signature = old ? old->signature : ir_signature_parse(&im->job->arena, "void ()");
  ir_function *f = ir_function_new(im->module, symbol->name, signature);
  f->symbol = number;
  f->is_entry = old && old->is_entry;
  ir_builder b = ir_at_end(f, ir_block_new(f));
  ir_emit(&b, IR_INTRINSIC, 0, 0, NULL)->name = what;
  ir_emit(&b, IR_UNREACHABLE, 0, 0, NULL);
  import_hand_over_body(im, f);
  *symbol = (ir_symbol){.name = symbol->name,
                        .linkage = symbol->linkage,
                        .visibility = symbol->visibility,
                        .defined = true,
                        .function = f};
}

typedef struct step {
  importer *im;
  LLVMValueRef source;
  uint32_t symbol;
  void (*run)(importer *im, LLVMValueRef source, ir_symbol *symbol);
} step;

static void run_step(job *j, void *data) {
  (void)j;
  const step *s = data;
  s->run(s->im, s->source, &s->im->module->symbols.at[s->symbol]);
}

/* A failure that is no refusal has met one of the IR's limits. Its message may start with a place. */
static const char *take_refusal(importer *im) {
  job *j = im->job;
  const char *cause = j->function ? strstr(j->message, "': ") : NULL;
  const char *what = im->refusal;
  if (!what)
    what = arena_format(&j->arena, "code past a limit (%s)", cause ? cause + strlen("': ") : j->message);
  im->refusal = j->file = j->function = NULL;
  return what;
}

static bool attempt(step s) {
  size_t written = s.im->flat->size;
  bool done = job_run(s.im->job, run_step, &s);
  if (!done) s.im->flat->size = written;
  if (!done) leave_refusal(s.im, s.symbol, take_refusal(s.im));
  arena_release(&s.im->job->scratch);
  return done;
}

static void declare_function(importer *im, LLVMValueRef source, ir_symbol *symbol) {
  ir_function *f = ir_function_new(im->module, symbol->name, import_signature(im, source));
  f->symbol = (uint32_t)(symbol - im->module->symbols.at);
  symbol->function = f;
  import_function_settings(im, source, f);
}

static void declare_variable(importer *im, LLVMValueRef source, ir_symbol *symbol) {
  if (LLVMGetLinkage(source) == LLVMAppendingLinkage) import_refuse(im, "a variable with appending linkage");
  if (LLVMIsThreadLocal(source)) import_refuse(im, "a thread-local variable");
  const ir_type *type = import_type(im, LLVMGlobalGetValueType(source));
  symbol->space = import_space(im, LLVMGetPointerAddressSpace(LLVMTypeOf(source)));
  if (symbol->space > IR_SPACE_CONSTANT32 && !im->narrow_pointers)
    import_refuse(im, "a variable in a buffer");
  symbol->constant = LLVMIsGlobalConstant(source);
  symbol->size = type->size;
  if (!symbol->align) symbol->align = type->align;
  /* A kernel's argument may point at a variable in device memory, and all the local ones of no size
   * start where the dynamic part does. */
  imported_global *global = pointer_map_get(&im->globals, source);
  global->provenance.root = ++im->root_count;
  if (symbol->space == IR_SPACE_LOCAL && symbol->defined && symbol->size)
    global->provenance.flags = IR_DISTINCT_ROOT;
  if (symbol->constant) global->provenance.flags = IR_DISTINCT_ROOT | IR_INVARIANT;
}

static void define(importer *im, LLVMValueRef source, ir_symbol *symbol) {
  if (symbol->function) import_body(im, source, symbol->function);
  if (!symbol->function) import_initialiser(im, LLVMGetInitializer(source), symbol);
}

typedef vec(step) steps;

static void declare(importer *im, LLVMValueRef source, steps *definitions) {
  if (!needs_symbol(source)) return;
  arena *a = &im->job->arena;
  imported_global *global = arena_new(a, imported_global, 1);
  global->symbol = im->module->symbols.count;
  pointer_map_set(&im->globals, source, global);
  ir_symbol symbol = {.name = name_of(im, source, global->symbol),
                      .linkage = linkage_of(source),
                      .visibility = visibility_of(source),
                      .defined = is_defined(source),
                      .align = LLVMGetAlignment(source)};
  vec_push(a, im->module->symbols, symbol);
  if (import_list_kernel_name(source)) {
    vec_last(im->module->symbols).name = import_list_kernel_name(source);
    vec_push(a, *definitions, (step){im, source, global->symbol, import_list_kernel});
    return;
  }
  bool declared = attempt(
      (step){im, source, global->symbol, LLVMIsAFunction(source) ? declare_function : declare_variable});
  if (declared && symbol.defined) vec_push(a, *definitions, (step){im, source, global->symbol, define});
}

/* A number that the loader supplies is an undefined symbol of the private space, where no object can have a
 * variable. The map of globals finds it by the metadata that names it. */
static void declare_relocated_constants(importer *im, LLVMModuleRef source) {
  LLVMValueRef callee = LLVMGetNamedFunction(source, "llvm.amdgcn.reloc.constant");
  uint32_t first = im->module->symbols.count;
  for (LLVMUseRef use = callee ? LLVMGetFirstUse(callee) : NULL; use; use = LLVMGetNextUse(use)) {
    LLVMValueRef node = LLVMIsACallInst(LLVMGetUser(use)) ? LLVMGetOperand(LLVMGetUser(use), 0) : NULL;
    const char *name = node ? import_metadata_name(im, node) : NULL;
    if (!name || !*name || pointer_map_get(&im->globals, node)) continue;
    LLVMValueRef variable = LLVMGetNamedGlobal(source, name);
    if (LLVMGetNamedFunction(source, name) || (variable && needs_symbol(variable))) continue;
    imported_global global = {.symbol = first};
    while (global.symbol < im->module->symbols.count &&
           strcmp(im->module->symbols.at[global.symbol].name, name) != 0)
      global.symbol++;
    pointer_map_set(&im->globals, node, arena_copy(&im->job->arena, &global, sizeof global));
    if (global.symbol < im->module->symbols.count) continue;
    vec_push(&im->job->arena, im->module->symbols,
             (ir_symbol){.name = name, .linkage = IR_LINK_EXTERNAL, .align = 1, .space = IR_SPACE_PRIVATE});
  }
}

/* For something that is no symbol of ours, and that the object would lack without a word. */
static void add_refusal(importer *im, const char *name, const char *what) {
  vec_push(&im->job->arena, im->module->symbols, (ir_symbol){.name = name, .linkage = IR_LINK_EXTERNAL});
  leave_refusal(im, im->module->symbols.count - 1, what);
}

/* Uses of an alias are uses of what it stands for, so only one that is exported leaves a trace. */
static void export_alias(job *j, void *data) {
  const step *s = data;
  importer *im = s->im;
  constant_address address = import_constant_address(im, s->source);
  if (!address.global) import_refuse(im, "an alias of a number");
  ir_alias alias = {name_of(im, s->source, s->symbol), linkage_of(s->source), visibility_of(s->source),
                    address.global->symbol, address.offset};
  vec_push(&j->arena, im->module->aliases, alias);
}

static void import_aliases(importer *im, LLVMModuleRef source) {
  for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(source); alias; alias = LLVMGetNextGlobalAlias(alias)) {
    step s = {.im = im, .source = alias, .symbol = im->module->symbols.count + im->module->aliases.count};
    if (linkage_of(alias) != IR_LINK_INTERNAL && !job_run(im->job, export_alias, &s))
      add_refusal(im, name_of(im, alias, s.symbol), take_refusal(im));
  }
}

static void import_module_assembly(importer *im, LLVMModuleRef source) {
  arena *a = &im->job->arena;
  size_t length;
  const char *text = LLVMGetModuleInlineAsm(source, &length);
  if (length && im->narrow_pointers)
    add_refusal(im, IR_MODULE_ASSEMBLY, "inline assembly");
  else if (length)
    vec_push(a, im->module->flags, (ir_attribute){IR_MODULE_ASSEMBLY, arena_string(a, text, length)});
}

static void dispose_folder(void *folder) { LLVMDisposeBuilder(folder); }

void import_module(job *j, LLVMModuleRef source, const char *name, buffer *flat) {
  importer im = {.job = j, .module = ir_module_new(j, name), .flat = flat};
  ir_flat_start(flat);
  im.context = LLVMGetModuleContext(source);
  im.module->triple = LLVMGetTarget(source);
  im.narrow_pointers = ir_triple_has_narrow_pointers(im.module->triple);
  im.layout = LLVMGetModuleDataLayout(source);
  im.has_locations = LLVMGetNamedMetadataNumOperands(source, "llvm.dbg.cu");
  im.types = pointer_map_new(&j->arena, 0);
  im.globals = pointer_map_new(&j->arena, 0);
  im.intrinsics = pointer_map_new(&j->arena, 0);
  im.locations = pointer_map_new(&j->arena, 0);
  im.folder = LLVMCreateBuilderInContext(im.context);
  job_cleanup cleanup;
  job_push_cleanup(j, &cleanup, dispose_folder, im.folder);
  for (unsigned i = 0; i < MD_COUNT; i++)
    im.metadata_kinds[i] = LLVMGetMDKindIDInContext(im.context, metadata_names[i], strlen(metadata_names[i]));
  import_look_up_attributes(&im);
  import_look_up_sync_scopes(&im);
  import_flags(&im, source);
  import_printf_formats(&im, source);
  steps definitions = {0};
  for (LLVMValueRef f = LLVMGetFirstFunction(source); f; f = LLVMGetNextFunction(f))
    declare(&im, f, &definitions);
  for (LLVMValueRef v = LLVMGetFirstGlobal(source); v; v = LLVMGetNextGlobal(v))
    declare(&im, v, &definitions);
  declare_relocated_constants(&im, source);
  vec_each(definition, definitions) attempt(*definition);
  import_aliases(&im, source);
  import_module_assembly(&im, source);
  job_pop_cleanup(j);
  ir_flat_finish(flat, im.module);
}
