/* Makes the module's object from its encoded functions and its variables. */
#include <stdlib.h>

#include "gcn/late/late.h"

enum {
  DEFAULT_HSA_VERSION = 6,
  DENORMALS_KEPT = 3,
  CACHE_LINE = 128,
  PREFETCHED_LINES = 3, /* past the last instruction */
  MAX_LAUNCH_PREFETCH = 63,
};

typedef struct emitter {
  compilation *c;
  object *o;
  int32_t text;
  uint32_t *symbols;  /* by module symbol: the object's, or OBJECT_NO_SYMBOL */
  uint32_t loader[2]; /* the same for GCN_SYMBOL_SCRATCH_RSRC0 and 1 */
} emitter;

static const char *attribute(const ir_function *f, const char *key, const char *otherwise) {
  const char *value = ir_attribute_value(&f->attributes, key);
  return value ? value : otherwise;
}

static unsigned hsa_version(const compilation *c) {
  if (c->os != TARGET_OS_AMDHSA) return 0;
  vec_each(symbol, c->module->symbols)
    if (symbol->function && symbol->function->layout && symbol->function->layout->entry)
      return symbol->function->layout->entry->code_object_version;
  const char *flag = ir_attribute_value(&c->module->flags, "amdhsa_code_object_version");
  unsigned long version = flag ? strtoul(flag, NULL, 10) / 100 : DEFAULT_HSA_VERSION;
  if (version < 4 || version > 6)
    job_fail(c->job, "code object version %lu is not supported, only 4 to 6", version);
  return (unsigned)version;
}

static const gcn_stream *stream_of(const emitter *e, uint32_t index) {
  return e->c->gcn->streams ? e->c->gcn->streams[index] : NULL;
}

static object_symbol symbol_like(const ir_symbol *symbol, object_symbol_kind kind) {
  return (object_symbol){.name = symbol->name,
                         .kind = kind,
                         .linkage = symbol->linkage,
                         .visibility =
                             symbol->linkage == IR_LINK_INTERNAL ? IR_VISIBLE_DEFAULT : symbol->visibility,
                         .section = OBJECT_UNDEFINED};
}

static uint32_t define(emitter *e, object_symbol symbol, int32_t section, uint64_t size, uint64_t align) {
  symbol.section = section;
  symbol.size = size;
  symbol.value = object_reserve(e->o, section, size, MAX(align, 1));
  return object_add_symbol(e->o, symbol);
}

static void define_function(emitter *e, uint32_t index) {
  const ir_symbol *source = &e->c->module->symbols.at[index];
  const gcn_stream *s = stream_of(e, index);
  bool kernel = s->function->layout->entry, hsa = e->c->os == TARGET_OS_AMDHSA;
  bool headed = kernel && !s->function->layout->entry->stage && e->c->os == TARGET_OS_MESA3D;
  object_symbol symbol = symbol_like(source, headed ? OBJECT_SYMBOL_HEADED_KERNEL : OBJECT_SYMBOL_FUNCTION);
  e->symbols[index] = define(e, symbol, e->text, s->code.size + (headed ? OBJECT_KERNEL_HEADER_SIZE : 0),
                             MAX(source->align, kernel ? OBJECT_KERNEL_ALIGN : 4));
  object_function *f = object_add_function(e->o, e->symbols[index]);
  f->is_kernel = kernel;
  if (!kernel || !hsa) return;
  symbol = symbol_like(source, OBJECT_SYMBOL_VARIABLE);
  symbol.name = arena_format(&e->c->job->arena, "%s.kd", source->name);
  f->descriptor_symbol =
      define(e, symbol, object_usual_section(e->o, OBJECT_CONSTANTS), sizeof(descriptor), sizeof(descriptor));
}

/* What holds addresses is written by the loader, even if the program never writes it. */
static object_section_kind section_for(const ir_symbol *variable) {
  if (variable->references.count) return OBJECT_DATA;
  if (variable->constant) return OBJECT_CONSTANTS;
  return variable->bytes ? OBJECT_DATA : OBJECT_ZEROS;
}

static bool is_stored_variable(const ir_symbol *symbol) {
  return !symbol->function && symbol->defined && symbol->space != IR_SPACE_LOCAL &&
         symbol->space != IR_SPACE_REGION && strncmp(symbol->name, "llvm.", strlen("llvm.")) != 0;
}

static void define_symbols(emitter *e) {
  const ir_module *module = e->c->module;
  for (uint32_t i = 0; i < module->symbols.count; i++)
    if (stream_of(e, i)) define_function(e, i);
  if (chip_has(e->c->chip, FEATURE_INSTRUCTION_PREFETCH))
    object_reserve(e->o, e->text, (uint64_t)PREFETCHED_LINES * CACHE_LINE, CACHE_LINE);
  for (uint32_t i = 0; i < module->symbols.count; i++) {
    const ir_symbol *variable = &module->symbols.at[i];
    if (is_stored_variable(variable))
      e->symbols[i] =
          define(e, symbol_like(variable, OBJECT_SYMBOL_VARIABLE),
                 object_usual_section(e->o, section_for(variable)), variable->size, variable->align);
  }
}

static object_layout layout_of(const abi_layout *layout) {
  return (object_layout){layout->text, layout->hash, layout->preserved};
}

/* An undefined symbol enters the object when something first refers to it. */
static uint32_t referenced(emitter *e, uint32_t index) {
  static const char *const loader_names[] = {"SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"};
  if (index >= GCN_SYMBOL_SCRATCH_RSRC0) {
    unsigned which = index - GCN_SYMBOL_SCRATCH_RSRC0;
    object_symbol symbol = {
        .name = loader_names[which], .linkage = IR_LINK_EXTERNAL, .section = OBJECT_UNDEFINED};
    if (e->loader[which] == OBJECT_NO_SYMBOL) e->loader[which] = object_add_symbol(e->o, symbol);
    return e->loader[which];
  }
  const ir_symbol *source = &e->c->module->symbols.at[index];
  if (e->symbols[index] != OBJECT_NO_SYMBOL) return e->symbols[index];
  if (source->defined || source->linkage == IR_LINK_INTERNAL)
    job_fail(e->c->job, "'%s' has no address that an object can hold", source->name);
  e->symbols[index] = object_add_symbol(e->o, symbol_like(source, OBJECT_SYMBOL_PLAIN));
  if (source->function && source->function->layout && !source->function->layout->entry) {
    object_function *declared = object_add_function(e->o, e->symbols[index]);
    declared->wave_size = e->c->wave_size;
    declared->layout = layout_of(source->function->layout);
  }
  return e->symbols[index];
}

/* A symbol that is reached by its distance must not be replaceable by a loader. */
static void relocate(emitter *e, uint32_t holder, object_relocation r) {
  object_symbol *target = &e->o->symbols.at[r.symbol];
  bool by_distance = r.kind == RELOC_REL32_LO || r.kind == RELOC_REL64;
  if (by_distance && target->linkage != IR_LINK_INTERNAL && target->visibility == IR_VISIBLE_DEFAULT)
    target->visibility = IR_VISIBLE_PROTECTED;
  const object_symbol *symbol = &e->o->symbols.at[holder];
  r.offset += symbol->value;
  vec_push(&e->c->job->arena, e->o->sections.at[symbol->section].relocations, r);
}

static void fill_with(const emitter *e, uint64_t from, uint64_t to, isa_op op) {
  uint32_t words[ISA_MAX_WORDS];
  if (from < to) isa_encode(e->c->job, e->c->chip, &(isa_inst){.op = (uint16_t)op}, words);
  for (; from < to; from += 4) memcpy(e->o->sections.at[e->text].bytes + from, words, 4);
}

static void describe_mode(const compilation *c, const ir_function *source, descriptor *d) {
  descriptor_set(d, KD_WAVE32, c->wave_size == 32);
  descriptor_set(d, KD_DENORM_MODE_32, source->flushes_f32 ? 0 : DENORMALS_KEPT);
  descriptor_set(d, KD_DENORM_MODE_16_64, source->flushes_f16_f64 ? 0 : DENORMALS_KEPT);
  if (chip_has(c->chip, FEATURE_IEEE_MODE)) {
    descriptor_set(
        d, KD_IEEE_MODE,
        !strcmp(attribute(source, "amdgpu-ieee", source->layout->entry->stage ? "false" : "true"), "true"));
    descriptor_set(d, KD_DX10_CLAMP, !strcmp(attribute(source, "amdgpu-dx10-clamp", "true"), "true"));
  }
  if (chip_has(c->chip, FEATURE_WGP)) {
    descriptor_set(d, KD_WGP_MODE, !strstr(attribute(source, "target-features", ""), "+cumode"));
    descriptor_set(d, KD_MEMORY_ORDERED, 1);
    descriptor_set(d, KD_FORWARD_PROGRESS, 1);
  }
}

static void describe_launch(const ir_function *source, object_function *f) {
  f->max_group_size = source->max_group_size;
  memcpy(f->required_group_size, source->required_group_size, sizeof f->required_group_size);
  f->uniform_groups = !strcmp(attribute(source, "uniform-work-group-size", ""), "true");
  f->vector_type_hint = attribute(source, "vec_type_hint", NULL);
  if (attribute(source, "device-init", NULL)) f->kind = "init";
  if (attribute(source, "device-fini", NULL)) f->kind = "fini";
  const char *hint = attribute(source, "work_group_size_hint", "");
  for (unsigned i = 0; i < 3 && *hint; i++) {
    char *end;
    f->group_size_hint[i] = (uint32_t)strtoul(hint, &end, 10);
    hint = end + (*end == ',');
  }
}

static void describe_kernel(emitter *e, const gcn_stream *s, object_function *f) {
  const abi_layout *layout = s->function->layout;
  object_describe_arguments(e->o, f, layout);
  object_describe_inputs(e->o, f, layout);
  describe_mode(e->c, s->function, &f->descriptor);
  describe_launch(s->function, f);
  if (chip_has(e->c->chip, FEATURE_LAUNCH_PREFETCH))
    descriptor_set(&f->descriptor, KD_INST_PREFETCH_SIZE,
                   (uint32_t)MIN(divide_up(s->code.size, CACHE_LINE), MAX_LAUNCH_PREFETCH));
  uint64_t field = 4ULL * DESCRIPTOR_ENTRY_OFFSET;
  if (f->descriptor_symbol != OBJECT_NO_SYMBOL)
    relocate(e, f->descriptor_symbol, (object_relocation){field, (int64_t)field, f->symbol, RELOC_REL64});
}

/* References add declarations to the object's functions, so `f` is looked up after them. */
static void fill_function(emitter *e, const gcn_stream *s, uint32_t position) {
  uint32_t symbol = e->symbols[s->function->symbol];
  uint64_t header = e->o->symbols.at[symbol].size - s->code.size;
  u32_vec callees = {0};
  vec_each(r, s->code.relocations)
    relocate(e, symbol,
             (object_relocation){r->offset + header, r->addend, referenced(e, r->symbol), r->kind});
  vec_each(callee, s->callees) {
    uint32_t target = referenced(e, *callee);
    if (!callees.count || vec_last(callees) != target) vec_push(&e->c->job->arena, callees, target);
  }
  object_function *f = &e->o->functions.at[position];
  memcpy(e->o->sections.at[e->text].bytes + object_code_offset(e->o, f), s->code.bytes, s->code.size);
  f->described = true;
  f->wave_size = e->c->wave_size;
  f->own = s->resources;
  f->callees = callees;
  f->calls_indirectly = s->calls_indirectly;
  f->vgpr_spills = s->vgpr_spills;
  f->sgpr_spills = s->sgpr_spills;
  if (f->is_kernel)
    describe_kernel(e, s, f);
  else
    f->layout = layout_of(s->function->layout);
}

static void fill_code(emitter *e) {
  uint64_t filled = 0;
  for (uint32_t i = 0, position = 0; i < e->c->module->symbols.count; i++) {
    if (!stream_of(e, i)) continue;
    object_symbol symbol = e->o->symbols.at[e->symbols[i]];
    fill_with(e, filled, symbol.value, ISA_S_NOP);
    filled = symbol.value + symbol.size;
    fill_function(e, stream_of(e, i), position++);
  }
  fill_with(e, filled, e->o->sections.at[e->text].size, ISA_S_CODE_END);
}

static void fill_variable(emitter *e, uint32_t index) {
  const ir_symbol *variable = &e->c->module->symbols.at[index];
  object_symbol symbol = e->o->symbols.at[e->symbols[index]];
  if (variable->bytes)
    memcpy(e->o->sections.at[symbol.section].bytes + symbol.value, variable->bytes, variable->size);
  vec_each(reference, variable->references) {
    if (reference->bytes != 4 && reference->bytes != 8)
      job_fail(e->c->job, "'%s' holds an address of %u bytes", variable->name, reference->bytes);
    relocate(e, e->symbols[index],
             (object_relocation){reference->offset, reference->addend, referenced(e, reference->symbol),
                                 reference->bytes == 8 ? RELOC_ABS64 : RELOC_ABS32_LO});
  }
}

static void run_emit(compilation *c, const int32_t *options) {
  (void)options;
  uint32_t count = c->module->symbols.count;
  if (!c->gcn) c->gcn = arena_new(&c->job->arena, gcn_module, 1);
  emitter e = {.c = c,
               .o = object_new(c->job, c->chip, c->os, hsa_version(c)),
               .symbols =
                   memset(arena_array(&c->job->arena, uint32_t, count), 0xff, count * sizeof(uint32_t)),
               .loader = {OBJECT_NO_SYMBOL, OBJECT_NO_SYMBOL}};
  e.text = object_usual_section(e.o, OBJECT_CODE);
  define_symbols(&e);
  object_allocate_sections(e.o);
  fill_code(&e);
  for (uint32_t i = 0; i < count; i++)
    if (is_stored_variable(&c->module->symbols.at[i])) fill_variable(&e, i);
  object_sum_resources(e.o);
  c->gcn->object = e.o;
}

object *gcn_object(compilation *c) { return c->gcn->object; }

const pass gcn_emit_pass = {
    .name = "emit",
    .description = "lay out code and variables, and describe the kernels, in an object",
    .needs = IR_HAS_CODE | IR_HAS_BYTES,
    .gives = IR_HAS_OBJECT,
    .run_on_module = run_emit,
};
