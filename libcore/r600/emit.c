/* Makes the module's object. Its variables lie behind the code, which the driver binds as a fetch buffer. */
#include "object/from_module.h"
#include "r600/machine.h"
#include "r600/passes.h"

enum { SCRATCH_ELEMENT_BYTES = 16 };

static void describe_entry(object_maker *m, const r600_program *program, object_function *f) {
  const abi_layout *layout = program->source->layout;
  f->is_kernel = f->described = true;
  f->wave_size = m->wave_size;
  f->stage = program->facts.stage;
  f->cf_stack_entries = program->stack_entries;
  f->kills = program->facts.kills;
  f->vgpr_spills = program->facts.spills;
  f->own = (object_resources){.vgprs = program->gprs,
                              .stack_bytes = SCRATCH_ELEMENT_BYTES * program->facts.scratch_dwords};
  f->own.lds_bytes = layout->entry->lds_bytes;
  if (layout->entry->stage) return;
  object_describe_arguments(m->o, f, layout);
  object_describe_launch(program->source, f);
}

static void fill_entry(object_maker *m, const r600_program *program) {
  uint32_t symbol = m->symbols[program->source->symbol];
  memcpy(m->o->sections.at[m->text].bytes + m->o->symbols.at[symbol].value, program->words,
         4ULL * program->word_count);
  vec_each(r, program->relocations)
    object_relocate_in(m->o, symbol,
                       (object_relocation){r->offset, r->addend, object_referenced(m, r->symbol), r->kind});
  describe_entry(m, program, object_add_function(m->o, symbol));
}

static void emit(compilation *c, const int32_t *options) {
  (void)options;
  r600_program *const *programs = c->r600->programs;
  object_maker m = object_maker_new(c, 0);
  for (uint32_t i = 0; i < c->module->symbols.count; i++) {
    if (!programs[i]) continue;
    const ir_symbol *source = &c->module->symbols.at[i];
    m.symbols[i] = object_define(m.o, object_symbol_like(source, OBJECT_SYMBOL_FUNCTION), m.text,
                                 4ULL * programs[i]->word_count, MAX(source->align, OBJECT_KERNEL_ALIGN));
  }
  object_define_variables(&m, true);
  object_allocate_sections(m.o);
  for (uint32_t i = 0; i < c->module->symbols.count; i++) {
    if (programs[i]) fill_entry(&m, programs[i]);
  }
  object_fill_variables(&m, RELOC_ABS32);
  object_sum_resources(m.o);
  c->r600->object = m.o;
}

object *r600_object(compilation *c) { return c->r600->object; }

const pass r600_emit_pass = {
    .name = "emit",
    .description = "lay out code and variables, and describe the entry points, in an object",
    .needs = IR_HAS_CODE | IR_HAS_BYTES,
    .gives = IR_HAS_OBJECT,
    .run_on_module = emit,
};
