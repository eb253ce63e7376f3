#include "api/shaders.h"

#include "abi/fields.h"
#include "object/object.h"
#include "support/choice.h"
#include "target/chip.h"

static spirv_request request_for(const wk_module *module) {
  return (spirv_request){.name = module->name, .bytes = module->source.data, .size = module->source.size};
}

const spirv_program *api_translate(api_call *call, compilation *c, const wk_module *module,
                                   const wk_options *options) {
  job *j = &call->job;
  spirv_request request = request_for(module);
  call->failure = WK_MISUSE;
  j->file = NULL;
  if (options->environment) job_fail(j, "SPIR-V takes the option 'bindings', not 'environment'");
  request.environment = spirv_environment_read(j, options->bindings);
  call->failure = WK_FAILED;
  j->file = module->name;
  request.entry = options->entry;
  request.constants = options->constants.at;
  request.constant_count = options->constants.count;
  return spirv_translate(c, &request);
}

ir_module *api_translate_plainly(api_call *call, const wk_module *module) {
  compilation c = {.job = &call->job, .chip = chip_find("gfx1030"), .os = TARGET_OS_MESA3D, .wave_size = 64};
  spirv_request request = request_for(module);
  request.environment = spirv_environment_read(c.job, NULL);
  spirv_translate(&c, &request);
  return c.module;
}

/* Packing. The fields come first and the strings behind them. */

typedef struct packer {
  size_t fields, text_bytes;
  wk_field *next_field;
  char *next_text;
} packer;

static void measure_below(packer *p, const wk_field *field) {
  p->text_bytes += (field->name ? strlen(field->name) + 1 : 0) + (field->text ? strlen(field->text) + 1 : 0);
  p->fields += field->fields != NULL;
  field_each(member, field) {
    p->fields++;
    measure_below(p, member);
  }
}

size_t api_packed_size(const wk_field *field) {
  packer p = {.fields = 1};
  if (!field) return 0;
  measure_below(&p, field);
  return align_up(p.fields * sizeof *field + p.text_bytes, sizeof(void *));
}

static const char *pack_text(packer *p, const char *text) {
  if (!text) return NULL;
  char *copy = p->next_text;
  p->next_text = stpcpy(copy, text) + 1;
  return copy;
}

static void pack_below(packer *p, wk_field *field) {
  field->name = pack_text(p, field->name);
  field->text = pack_text(p, field->text);
  if (!field->fields) return;
  size_t count = 0;
  while (field->fields[count].kind) count++;
  wk_field *members = memcpy(p->next_field, field->fields, (count + 1) * sizeof *members);
  p->next_field += count + 1;
  field->fields = members;
  for (size_t i = 0; i < count; i++) pack_below(p, &members[i]);
}

const wk_field *api_pack_field(void *room, const wk_field *field) {
  packer p = {.fields = 1};
  if (!field) return NULL;
  measure_below(&p, field);
  wk_field *copy = room;
  *copy = *field;
  p.next_field = copy + 1;
  p.next_text = (char *)(copy + p.fields);
  pack_below(&p, copy);
  return copy;
}

/* Questions. */

typedef struct question {
  const wk_program *program;
  const char *name;
  void *answer;
} question;

static void reflect(api_call *call, void *data) {
  const question *q = data;
  const wk_field *all = q->program->reflection;
  call->job.file = q->program->name;
  if (!all) job_fail(&call->job, "only a program that was compiled from SPIR-V has a reflection");
  if (!q->name && all->fields[1].kind) job_fail(&call->job, "the program has several entry points: name one");
  const wk_field *found = q->name ? field_find(all, q->name) : all->fields;
  nearest_name nearest = {.wanted = q->name};
  if (!found) {
    field_each(entry, all) nearest_consider(&nearest, entry->name);
    nearest_fail(&call->job, &nearest, "entry point");
  }
  *(const wk_field **)q->answer = found;
}

wk_status wk_program_reflect(wk_context *context, const wk_program *program, const char *entry,
                             const wk_field **reflection) {
  return api_run(context, reflect, &(question){program, entry, (void *)reflection});
}

static const object_function *sole_entry(const object *o) {
  const object_function *found = NULL;
  vec_each(f, o->functions) {
    if (!f->is_kernel || !object_has_code(o, f)) continue;
    if (found) job_fail(o->job, "the program has several entry points: name one");
    found = f;
  }
  if (!found) job_fail(o->job, "the program has no entry point");
  return found;
}

static void find_code(api_call *call, void *data) {
  const question *q = data;
  const object *o = api_program_read(call, q->program);
  const object_function *f = q->name ? api_function_named(o, q->name) : sole_entry(o);
  const object_section *section = &o->sections.at[o->symbols.at[f->symbol].section];
  uint64_t start = object_code_offset(o, f), size = object_code_size(o, f);
  vec_each(relocation, section->relocations) {
    if (relocation->offset - start < size)
      job_fail(o->job, "the code of '%s' needs relocation, so it must be loaded from the object", f->name);
  }
  *(wk_bytes *)q->answer = (wk_bytes){(const char *)section->bytes + start, size};
  call->lends_results = true;
}

wk_status wk_program_code(wk_context *context, const wk_program *program, const char *function,
                          wk_bytes *code) {
  return api_run(context, find_code, &(question){program, function, code});
}
