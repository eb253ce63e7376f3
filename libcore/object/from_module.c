#include "object/from_module.h"

#include <stdlib.h>

#include "abi/layout.h"

object_maker object_maker_new(const compilation *c, unsigned version) {
  size_t size = c->module->symbols.count * sizeof(uint32_t);
  object_maker m = {
      .o = object_new(c->job, c->chip, c->os, version), .module = c->module, .wave_size = c->wave_size};
  m.text = object_usual_section(m.o, OBJECT_CODE);
  m.symbols = memset(arena_alloc(&c->job->arena, size), 0xff, size);
  return m;
}

object_symbol object_symbol_like(const ir_symbol *symbol, object_symbol_kind kind) {
  return (object_symbol){.name = symbol->name,
                         .kind = kind,
                         .linkage = symbol->linkage,
                         .visibility =
                             symbol->linkage == IR_LINK_INTERNAL ? IR_VISIBLE_DEFAULT : symbol->visibility,
                         .section = OBJECT_UNDEFINED};
}

uint32_t object_define(object *o, object_symbol symbol, int32_t section, uint64_t size, uint64_t align) {
  symbol.section = section;
  symbol.size = size;
  symbol.value = object_reserve(o, section, size, MAX(align, 1));
  return object_add_symbol(o, symbol);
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

void object_define_variables(object_maker *m, bool behind_code) {
  for (uint32_t i = 0; i < m->module->symbols.count; i++) {
    const ir_symbol *variable = &m->module->symbols.at[i];
    if (!is_stored_variable(variable)) continue;
    int32_t section = behind_code ? m->text : object_usual_section(m->o, section_for(variable));
    m->symbols[i] = object_define(m->o, object_symbol_like(variable, OBJECT_SYMBOL_VARIABLE), section,
                                  variable->size, variable->align);
  }
}

object_layout object_layout_of(const abi_layout *layout) {
  return (object_layout){layout->text, layout->hash, layout->preserved};
}

uint32_t object_referenced(object_maker *m, uint32_t module_symbol) {
  const ir_symbol *source = &m->module->symbols.at[module_symbol];
  if (m->symbols[module_symbol] != OBJECT_NO_SYMBOL) return m->symbols[module_symbol];
  if (source->defined || source->linkage == IR_LINK_INTERNAL)
    job_fail(m->o->job, "'%s' has no address that an object can hold", source->name);
  m->symbols[module_symbol] = object_add_symbol(m->o, object_symbol_like(source, OBJECT_SYMBOL_PLAIN));
  if (source->function && source->function->layout && !source->function->layout->entry) {
    object_function *declared = object_add_function(m->o, m->symbols[module_symbol]);
    declared->wave_size = m->wave_size;
    declared->layout = object_layout_of(source->function->layout);
  }
  return m->symbols[module_symbol];
}

/* A symbol that is reached by its distance must not be replaceable by a loader. */
void object_relocate_in(object *o, uint32_t holder, object_relocation r) {
  object_symbol *target = &o->symbols.at[r.symbol];
  bool by_distance = r.kind == RELOC_REL32_LO || r.kind == RELOC_REL64;
  if (by_distance && target->linkage != IR_LINK_INTERNAL && target->visibility == IR_VISIBLE_DEFAULT)
    target->visibility = IR_VISIBLE_PROTECTED;
  const object_symbol *symbol = &o->symbols.at[holder];
  r.offset += symbol->value;
  vec_push(&o->job->arena, o->sections.at[symbol->section].relocations, r);
}

static void fill_variable(object_maker *m, uint32_t index, object_relocation_kind dword_kind) {
  const ir_symbol *variable = &m->module->symbols.at[index];
  object_symbol symbol = m->o->symbols.at[m->symbols[index]];
  if (variable->bytes)
    memcpy(m->o->sections.at[symbol.section].bytes + symbol.value, variable->bytes, variable->size);
  vec_each(reference, variable->references) {
    if (reference->bytes != 4 && reference->bytes != 8)
      job_fail(m->o->job, "'%s' holds an address of %u bytes", variable->name, reference->bytes);
    object_relocate_in(m->o, m->symbols[index],
                       (object_relocation){reference->offset, reference->addend,
                                           object_referenced(m, reference->symbol),
                                           reference->bytes == 8 ? RELOC_ABS64 : dword_kind});
  }
}

void object_fill_variables(object_maker *m, object_relocation_kind dword_kind) {
  for (uint32_t i = 0; i < m->module->symbols.count; i++) {
    if (is_stored_variable(&m->module->symbols.at[i])) fill_variable(m, i, dword_kind);
  }
}

void object_describe_launch(const ir_function *source, object_function *f) {
  f->max_group_size = source->max_group_size;
  memcpy(f->required_group_size, source->required_group_size, sizeof f->required_group_size);
  const char *uniform = ir_attribute_value(&source->attributes, "uniform-work-group-size");
  f->uniform_groups = uniform && !strcmp(uniform, "true");
  f->vector_type_hint = ir_attribute_value(&source->attributes, "vec_type_hint");
  if (ir_attribute_value(&source->attributes, "device-init")) f->kind = "init";
  if (ir_attribute_value(&source->attributes, "device-fini")) f->kind = "fini";
  const char *hint = ir_attribute_value(&source->attributes, "work_group_size_hint");
  for (unsigned i = 0; i < 3 && hint && *hint; i++) {
    char *end;
    f->group_size_hint[i] = (uint32_t)strtoul(hint, &end, 10);
    hint = end + (*end == ',');
  }
}
