/* Makes the module's object from its encoded functions and its variables. */
#include <stdlib.h>

#include "gcn/assembly.h"
#include "gcn/late/late.h"
#include "object/from_module.h"

enum {
  DEFAULT_HSA_VERSION = 6,
  DENORMALS_KEPT = 3,
  CACHE_LINE = 128,
  /* How far past the last instruction a chip may fetch, with and without s_code_end to stop it. */
  MARKED_PADDING = 3 * CACHE_LINE,
  UNMARKED_PADDING = 8 * CACHE_LINE,
  MAX_LAUNCH_PREFETCH = 63,
};

typedef struct emitter {
  compilation *c;
  object_maker m;
  uint32_t *outside; /* by outside name: the object's symbol plus one, or 0 */
} emitter;

static const char *attribute(const ir_function *f, const char *key, const char *otherwise) {
  const char *value = ir_attribute_value(&f->attributes, key);
  return value ? value : otherwise;
}

unsigned gcn_hsa_version(const compilation *c) {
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

static const gcn_stream *stream_of(const emitter *e, uint32_t index) { return e->c->gcn->streams[index]; }

static void define_function(emitter *e, uint32_t index) {
  const ir_symbol *source = &e->c->module->symbols.at[index];
  const gcn_stream *s = stream_of(e, index);
  bool kernel = s->function->layout->entry, hsa = e->c->os == TARGET_OS_AMDHSA;
  bool headed = kernel && !s->function->layout->entry->stage && e->c->os == TARGET_OS_MESA3D;
  object_symbol symbol =
      object_symbol_like(source, headed ? OBJECT_SYMBOL_HEADED_KERNEL : OBJECT_SYMBOL_FUNCTION);
  e->m.symbols[index] =
      object_define(e->m.o, symbol, e->m.text, s->code.size + (headed ? OBJECT_KERNEL_HEADER_SIZE : 0),
                    MAX(source->align, kernel ? OBJECT_KERNEL_ALIGN : 4));
  object_function *f = object_add_function(e->m.o, e->m.symbols[index]);
  f->is_kernel = kernel;
  if (!kernel || !hsa) return;
  symbol = object_symbol_like(source, OBJECT_SYMBOL_VARIABLE);
  symbol.name = arena_format(&e->c->job->arena, "%s.kd", source->name);
  f->descriptor_symbol = object_define(e->m.o, symbol, object_usual_section(e->m.o, OBJECT_CONSTANTS),
                                       sizeof(descriptor), sizeof(descriptor));
}

static void define_symbols(emitter *e) {
  const ir_module *module = e->c->module;
  for (uint32_t i = 0; i < module->symbols.count; i++)
    if (stream_of(e, i)) define_function(e, i);
  if (chip_has(e->c->chip, FEATURE_INSTRUCTION_PREFETCH))
    object_reserve(e->m.o, e->m.text, isa_has(e->c->chip, ISA_S_CODE_END) ? MARKED_PADDING : UNMARKED_PADDING,
                   CACHE_LINE);
  object_define_variables(&e->m, false);
}

static uint32_t referenced(emitter *e, uint32_t index) {
  if (index >= GCN_SYMBOL_SCRATCH_RSRC0) {
    unsigned which = index - GCN_SYMBOL_SCRATCH_RSRC0;
    object_symbol symbol = {
        .name = e->c->gcn->outside_names.at[which], .linkage = IR_LINK_EXTERNAL, .section = OBJECT_UNDEFINED};
    if (!e->outside[which]) e->outside[which] = object_add_symbol(e->m.o, symbol) + 1;
    return e->outside[which] - 1;
  }
  return object_referenced(&e->m, index);
}

static void fill_with(const emitter *e, uint64_t from, uint64_t to, isa_op op) {
  uint32_t words[ISA_MAX_WORDS];
  if (from < to) isa_encode(e->c->job, e->c->chip, &(isa_inst){.op = (uint16_t)op}, words);
  for (; from < to; from += 4) memcpy(e->m.o->sections.at[e->m.text].bytes + from, words, 4);
}

static void describe_mode(const compilation *c, const ir_function *source, descriptor *d) {
  descriptor_set(d, KD_WAVE32, source->wave_size == 32);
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

static void describe_kernel(emitter *e, const gcn_stream *s, object_function *f) {
  const abi_layout *layout = s->function->layout;
  object_describe_arguments(e->m.o, f, layout);
  object_describe_inputs(e->m.o, f, layout);
  describe_mode(e->c, s->function, &f->descriptor);
  object_describe_launch(s->function, f);
  if (chip_has(e->c->chip, FEATURE_LAUNCH_PREFETCH))
    descriptor_set(&f->descriptor, KD_INST_PREFETCH_SIZE,
                   (uint32_t)MIN(divide_up(s->code.size, CACHE_LINE), MAX_LAUNCH_PREFETCH));
  uint64_t field = 4ULL * DESCRIPTOR_ENTRY_OFFSET;
  if (f->descriptor_symbol != OBJECT_NO_SYMBOL)
    object_relocate_in(e->m.o, f->descriptor_symbol,
                       (object_relocation){field, (int64_t)field, f->symbol, RELOC_REL64});
}

/* References add declarations to the object's functions, so `f` is looked up after them. */
static void fill_function(emitter *e, const gcn_stream *s, uint32_t position) {
  uint32_t symbol = e->m.symbols[s->function->symbol];
  uint64_t header = e->m.o->symbols.at[symbol].size - s->code.size;
  u32_vec callees = {0};
  vec_each(r, s->code.relocations)
    object_relocate_in(e->m.o, symbol,
                       (object_relocation){r->offset + header, r->addend, referenced(e, r->symbol), r->kind});
  vec_each(callee, s->callees) {
    uint32_t target = referenced(e, *callee);
    if (!callees.count || vec_last(callees) != target) vec_push(&e->c->job->arena, callees, target);
  }
  object_function *f = &e->m.o->functions.at[position];
  memcpy(e->m.o->sections.at[e->m.text].bytes + object_code_offset(e->m.o, f), s->code.bytes, s->code.size);
  f->described = true;
  f->wave_size = s->function->wave_size;
  f->own = s->resources;
  f->callees = callees;
  f->calls_indirectly = s->calls_indirectly;
  f->vgpr_spills = s->vgpr_spills;
  f->sgpr_spills = s->sgpr_spills;
  f->annotations = s->placed_annotations;
  if (f->is_kernel)
    describe_kernel(e, s, f);
  else
    f->layout = object_layout_of(s->function->layout);
}

static void fill_code(emitter *e) {
  uint64_t filled = 0;
  for (uint32_t i = 0, position = 0; i < e->c->module->symbols.count; i++) {
    if (!stream_of(e, i)) continue;
    object_symbol symbol = e->m.o->symbols.at[e->m.symbols[i]];
    fill_with(e, filled, symbol.value, ISA_S_NOP);
    filled = symbol.value + symbol.size;
    fill_function(e, stream_of(e, i), position++);
  }
  fill_with(e, filled, e->m.o->sections.at[e->m.text].size,
            isa_has(e->c->chip, ISA_S_CODE_END) ? ISA_S_CODE_END : ISA_S_NOP);
}

static void run_emit(compilation *c, const int32_t *options) {
  (void)options;
  const gcn_module *module = gcn_module_of(c);
  emitter e = {c, object_maker_new(c, gcn_hsa_version(c)),
               arena_new(&c->job->arena, uint32_t, module->outside_names.count)};
  define_symbols(&e);
  object_allocate_sections(e.m.o);
  fill_code(&e);
  object_fill_variables(&e.m, RELOC_ABS32_LO);
  vec_each(flag, c->module->flags)
    if (!strcmp(flag->key, IR_PRINTF_FORMAT)) vec_push(&c->job->arena, e.m.o->printf_formats, flag->value);
  object_sum_resources(e.m.o);
  gcn_read_module_assembly(c);
  c->gcn->object = module->module_assembly ? object_merge(module->module_assembly, e.m.o) : e.m.o;
}

object *gcn_object(compilation *c) { return c->gcn->object; }

const pass gcn_emit_pass = {
    .name = "emit",
    .description = "lay out code and variables, and describe the kernels, in an object",
    .needs = IR_HAS_CODE | IR_HAS_BYTES,
    .gives = IR_HAS_OBJECT,
    .run_on_module = run_emit,
};
