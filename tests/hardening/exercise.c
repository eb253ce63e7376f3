#include "exercise.h"

#include <stdlib.h>

#include "api/api.h"
#include "object/object.h"

enum { MOST_KERNELS = 2, MOST_ARGUMENTS = 32, BUFFER_BYTES = 4096, MOST_STEPS = 2000, IMAGE_SIDE = 16 };

wk_options *options_of(wk_context *context, const char *lines) {
  wk_options *options = NULL;
  wk_status status = wk_options_new(context, &options);
  char *copy = strdup(lines), *rest = copy;
  for (char *line; !status && (line = strsep(&rest, "\n"));) {
    const char *name = strsep(&line, "=");
    if (line) status = wk_options_set(context, options, name, line);
  }
  free(copy);
  if (!status) return options;
  wk_options_free(options);
  return NULL;
}

const char *varied_options(size_t choice) {
  static const char *const choices[] = {
      "chip=gfx1100",
      "chip=gfx900",
      "chip=gfx1200\nwave=64\npipeline=thorough",
      "chip=gfx1030\npipeline=minimal",
      "chip=gfx803\nmax_vgprs=32",
      "chip=tahiti",
      "chip=gfx90a",
      "chip=cypress",
  };
  return choices[choice % COUNT_OF(choices)];
}

typedef struct trial_launch {
  const wk_program *program;
  const char *kernel;
  wk_argument arguments[MOST_ARGUMENTS];
  wk_launch launch;
  char memory[BUFFER_BYTES];
} trial_launch;

static wk_argument argument_for(const object_argument *slot, char *memory) {
  wk_argument a = {.kind = WK_BUFFER, .data = memory, .size = BUFFER_BYTES};
  if (!strcmp(slot->kind, "dynamic_shared_pointer")) a.kind = WK_SHARED;
  if (!strcmp(slot->kind, "sampler")) a.kind = WK_SAMPLER;
  if (!strcmp(slot->kind, "image"))
    a.kind = WK_IMAGE, a.image = (wk_image){IMAGE_SIDE, IMAGE_SIDE, NULL, NULL};
  if (!strcmp(slot->kind, "by_value")) a.kind = WK_VALUE, a.size = MIN(slot->size, BUFFER_BYTES);
  if (a.kind == WK_VALUE && a.size == 4) a.kind = WK_INTEGER, a.integer = 5;
  return a;
}

static void describe_launch(api_call *call, void *data) {
  trial_launch *t = data;
  const object_function *f = object_find_function(api_program_read(call, t->program), t->kernel);
  if (!f) return;
  wk_launch *launch = &t->launch;
  vec_each(slot, f->arguments) {
    if (strncmp(slot->kind, "hidden_", 7) && launch->argument_count < MOST_ARGUMENTS)
      t->arguments[launch->argument_count++] = argument_for(slot, t->memory);
  }
  if (!f->has_arguments && f->kernarg_size)
    t->arguments[launch->argument_count++] = (wk_argument){.data = t->memory, .size = BUFFER_BYTES};
  for (unsigned axis = 0; axis < 3; axis++)
    if (f->required_group_size[axis]) launch->grid[axis] = MIN(f->required_group_size[axis], 1024);
}

void exercise_kernels(wk_context *context, const wk_program *program) {
  wk_names kernels;
  for (size_t i = 0; i < MOST_KERNELS && !wk_program_kernels(context, program, &kernels) && i < kernels.count;
       i++) {
    char *name = strdup(kernels.at[i]);
    trial_launch t = {.program = program, .kernel = name};
    t.launch =
        (wk_launch){.dimensions = 3, .grid = {8, 1, 1}, .arguments = t.arguments, .max_steps = MOST_STEPS};
    if (!api_run(context, describe_launch, &t))
      wk_program_run(context, program, name, &t.launch, &(wk_figures){0});
    free(name);
  }
}

void exercise_program(wk_context *context, const wk_program *program) {
  wk_names kernels;
  wk_program *linked = NULL;
  wk_bytes bytes = wk_program_bytes(program);
  wk_program_asm(context, program, &(wk_bytes){0});
  if (!wk_program_kernels(context, program, &kernels) && kernels.count) {
    char *name = strdup(kernels.at[0]);
    wk_program_stats(context, program, name, &(wk_figures){0});
    wk_program_occupancy(context, program, name, &(wk_figures){0});
    wk_program_instructions(context, program, name, &(wk_listing){0});
    free(name);
  }
  wk_program_reflect(context, program, NULL, &(const wk_field *){NULL});
  wk_program_code(context, program, NULL, &(wk_bytes){0});
  wk_link(context, &bytes, 1, &linked);
  exercise_kernels(context, linked ? linked : program);
  wk_program_free(linked);
}

bool exercise_module(wk_context *context, const wk_module *module, const char *option_lines) {
  wk_options *options = options_of(context, option_lines);
  wk_program *program = NULL;
  wk_module_ir(context, module, &(wk_bytes){0});
  bool compiled = options && !wk_compile(context, module, options, &program);
  if (compiled) exercise_program(context, program);
  wk_program_free(program);
  wk_options_free(options);
  return compiled;
}

bool exercise_source(wk_context *context, wk_bytes input, const char *option_lines) {
  wk_module *module = NULL;
  bool compiled =
      !wk_module_parse(context, input, "input", &module) && exercise_module(context, module, option_lines);
  wk_module_free(module);
  return compiled;
}

bool exercise_object(wk_context *context, wk_bytes input) {
  wk_program *program = NULL;
  bool loaded = !wk_program_load(context, input, "input", &program);
  if (loaded) exercise_program(context, program);
  wk_program_free(program);
  return loaded;
}
