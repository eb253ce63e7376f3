#include "api/shaders.h"
#include "assembler/assembler.h"
#include "support/choice.h"

static const char *take_copy(char **tail, const char *text) {
  size_t size = strlen(text) + 1;
  *tail += size;
  return memcpy(*tail - size, text, size);
}

/* One block: the handle, the reflection, the list of warnings, the object, then the strings. */
wk_program *api_program_with_warnings(api_call *call, const char *name, wk_bytes bytes, wk_names warnings,
                                      const wk_field *reflection) {
  size_t packed = api_packed_size(reflection);
  size_t size = packed + bytes.size + (name ? strlen(name) + 1 : 0);
  for (size_t i = 0; i < warnings.count; i++) size += sizeof(char *) + strlen(warnings.at[i]) + 1;
  wk_program *program = api_handle_new(call, sizeof *program + size);
  program->reflection = api_pack_field(program + 1, reflection);
  const char **list = (const char **)((char *)(program + 1) + packed);
  char *tail = (char *)(list + warnings.count);
  program->bytes = (wk_bytes){memcpy(tail, bytes.data, bytes.size), bytes.size};
  tail += bytes.size;
  program->name = name ? take_copy(&tail, name) : NULL;
  for (size_t i = 0; i < warnings.count; i++) list[i] = take_copy(&tail, warnings.at[i]);
  program->warnings = (wk_names){list, warnings.count};
  return program;
}

wk_program *api_program_new(api_call *call, const char *name, const void *bytes, size_t size) {
  return api_program_with_warnings(call, name, (wk_bytes){bytes, size}, (wk_names){0}, NULL);
}

object *api_program_read(api_call *call, const wk_program *program) {
  call->job.file = program->name;
  return object_read(&call->job, program->bytes.data, program->bytes.size);
}

void wk_program_free(wk_program *program) { api_handle_free((api_handle *)program); }

wk_bytes wk_program_bytes(const wk_program *program) { return program->bytes; }

wk_names wk_program_warnings(const wk_program *program) { return program->warnings; }

typedef struct load_request {
  const wk_bytes *objects;
  size_t count;
  const char *name;
  wk_program **program;
} load_request;

static void load(api_call *call, void *data) {
  const load_request *r = data;
  call->job.file = r->name;
  api_check_input(call, *r->objects);
  object_read(&call->job, r->objects->data, r->objects->size);
  *r->program = api_program_new(call, r->name, r->objects->data, r->objects->size);
}

wk_status wk_program_load(wk_context *context, wk_bytes object_bytes, const char *name,
                          wk_program **program) {
  *program = NULL;
  return api_run(context, load, &(load_request){&object_bytes, 1, name, program});
}

typedef struct assembly_request {
  wk_bytes text;
  const char *name, *chip;
  wk_program **program;
} assembly_request;

static void assemble_text(api_call *call, void *data) {
  const assembly_request *r = data;
  job *j = &call->job;
  j->file = r->name ? r->name : "input";
  const chip *target = r->chip ? api_chip_named(j, r->chip) : NULL;
  api_check_input(call, r->text);
  wk_bytes text = api_text_input(call, r->text);
  buffer file = object_write(assemble(j, target, text.data, text.size), false);
  object_read(j, file.bytes, file.size);
  *r->program = api_program_new(call, r->name, file.bytes, file.size);
}

wk_status wk_assemble(wk_context *context, wk_bytes text, const char *name, const char *chip_name,
                      wk_program **program) {
  *program = NULL;
  return api_run(context, assemble_text, &(assembly_request){text, name, chip_name, program});
}

static void link_objects(api_call *call, void *data) {
  const load_request *r = data;
  job *j = &call->job;
  object **inputs = arena_array(&j->arena, object *, r->count);
  const char **names = arena_array(&j->arena, const char *, r->count);
  for (size_t i = 0; i < r->count; i++) {
    j->file = names[i] = arena_format(&j->arena, "object %zu", i + 1);
    api_check_input(call, r->objects[i]);
    inputs[i] = object_read(j, r->objects[i].data, r->objects[i].size);
  }
  j->file = NULL;
  buffer file = object_write(object_link(j, inputs, names, r->count), true);
  *r->program = api_program_new(call, NULL, file.bytes, file.size);
}

wk_status wk_link(wk_context *context, const wk_bytes *objects, size_t count, wk_program **program) {
  *program = NULL;
  if (!count) return api_error(context, WK_MISUSE, "there is nothing to link");
  return api_run(context, link_objects, &(load_request){objects, count, NULL, program});
}

typedef struct query {
  const wk_program *program;
  const char *function;
  void *answer;
} query;

static void list_code(api_call *call, void *data) {
  const query *q = data;
  buffer text = object_listing(api_program_read(call, q->program));
  *(wk_bytes *)q->answer = (wk_bytes){text.bytes, text.size};
  call->lends_results = true;
}

wk_status wk_program_asm(wk_context *context, const wk_program *program, wk_bytes *text) {
  return api_run(context, list_code, &(query){program, NULL, text});
}

static void list_kernels(api_call *call, void *data) {
  const query *q = data;
  const object *o = api_program_read(call, q->program);
  const char **names = arena_array(&call->job.arena, const char *, o->functions.count);
  size_t count = 0;
  vec_each(f, o->functions) {
    if (f->is_kernel && object_has_code(o, f)) names[count++] = f->name;
  }
  *(wk_names *)q->answer = (wk_names){names, count};
  call->lends_results = true;
}

wk_status wk_program_kernels(wk_context *context, const wk_program *program, wk_names *kernels) {
  return api_run(context, list_kernels, &(query){program, NULL, kernels});
}

const object_function *api_function_named(const object *o, const char *name) {
  const object_function *found = object_find_function(o, name);
  if (found) return found;
  nearest_name nearest = {.wanted = name};
  vec_each(f, o->functions) {
    if (object_has_code(o, f)) nearest_consider(&nearest, f->name);
  }
  nearest_fail(o->job, &nearest, "function");
}

static void measure(api_call *call, void *data) {
  const query *q = data;
  const object *o = api_program_read(call, q->program);
  object_statistics statistics = object_measure(o, api_function_named(o, q->function));
#define FIGURE(name) {#name, statistics.name},
  const wk_figure figures[] = {OBJECT_STATISTICS(FIGURE)};
#undef FIGURE
  *(wk_figures *)q->answer =
      (wk_figures){arena_copy(&call->job.arena, figures, sizeof figures), COUNT_OF(figures)};
  call->lends_results = true;
}

wk_status wk_program_stats(wk_context *context, const wk_program *program, const char *function,
                           wk_figures *stats) {
  return api_run(context, measure, &(query){program, function, stats});
}
