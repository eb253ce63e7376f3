/* Running kernels: the public description of a launch, turned into the simulator's. */
#include <inttypes.h>

#include "api/api.h"
#include "ir/interp.h"
#include "sim/sim.h"
#include "support/choice.h"

enum { MAX_IMAGE_SIDE = 16384 };

static unsigned choose_or(job *j, const char *what, const char *name, const char *const *names,
                          unsigned usual) {
  return name ? choose(j, what, name, names, SIZE_MAX) : usual;
}

static sim_image convert_image(job *j, const wk_image *image) {
  if (!image->width || !image->height || MAX(image->width, image->height) > MAX_IMAGE_SIDE)
    job_fail(j, "an image's width and height must be from 1 to %d", MAX_IMAGE_SIDE);
  return (sim_image){
      .width = image->width,
      .height = image->height,
      .channels = choose_or(j, "channel order", image->channels, sim_channels_names, SIM_CHANNELS_RGBA),
      .type = choose_or(j, "channel type", image->type, sim_channel_type_names, SIM_FLOAT32),
  };
}

static sim_sampler convert_sampler(job *j, const wk_sampler *sampler) {
  static const char *const filters[] = {"nearest", "linear", NULL};
  return (sim_sampler){
      .normalized = sampler->normalized,
      .linear = choose_or(j, "filter", sampler->filter, filters, 0),
      .addressing =
          choose_or(j, "addressing", sampler->addressing, sim_addressing_names, SIM_ADDRESS_CLAMP_TO_EDGE),
  };
}

static sim_argument image_argument(job *j, const wk_argument *a) {
  sim_image image = convert_image(j, &a->image);
  if (a->size != sim_image_bytes(&image))
    job_fail(j, "the image needs %" PRIu64 " bytes, and has %zu", sim_image_bytes(&image), a->size);
  return (sim_argument){.kind = SIM_ARGUMENT_IMAGE, .bytes = a->data, .size = a->size, .image = image};
}

static sim_argument convert_argument(job *j, const wk_argument *a) {
  switch (a->kind) {
  case WK_BUFFER: return (sim_argument){.kind = SIM_ARGUMENT_BUFFER, .bytes = a->data, .size = a->size};
  case WK_SHARED: return (sim_argument){.kind = SIM_ARGUMENT_SHARED, .size = a->size};
  case WK_VALUE: return (sim_argument){.kind = SIM_ARGUMENT_BYTES, .bytes = a->data, .size = a->size};
  case WK_INTEGER: return (sim_argument){.kind = SIM_ARGUMENT_INTEGER, .integer = a->integer};
  case WK_FLOAT: return (sim_argument){.kind = SIM_ARGUMENT_FLOAT, .real = a->real};
  case WK_IMAGE: return image_argument(j, a);
  case WK_SAMPLER:
    return (sim_argument){.kind = SIM_ARGUMENT_SAMPLER, .sampler = convert_sampler(j, &a->sampler)};
  }
  job_fail(j, "%d is not a kind of argument", (int)a->kind);
}

static sim_launch convert_launch(api_call *call, const wk_launch *launch) {
  job *j = &call->job;
  sim_argument *arguments = arena_array(&j->arena, sim_argument, launch->argument_count);
  sim_input *inputs = arena_array(&j->arena, sim_input, launch->input_count);
  call->failure = WK_MISUSE;
  if (launch->dimensions < 1 || launch->dimensions > 3)
    job_fail(j, "a grid has 1 to 3 dimensions, not %u", launch->dimensions);
  for (size_t i = 0; i < launch->argument_count; i++)
    arguments[i] = convert_argument(j, &launch->arguments[i]);
  for (size_t i = 0; i < launch->input_count; i++) {
    if (!launch->inputs[i].name) job_fail(j, "input %zu has no name", i + 1);
    inputs[i] = (sim_input){launch->inputs[i].name, convert_argument(j, &launch->inputs[i])};
  }
  call->failure = WK_FAILED;
  sim_launch converted = {
      .dimensions = launch->dimensions,
      .arguments = arguments,
      .argument_count = (unsigned)launch->argument_count,
      .inputs = inputs,
      .input_count = (unsigned)launch->input_count,
      .step_limit = launch->max_steps,
      .stack_bytes = launch->stack_bytes,
  };
  memcpy(converted.grid, launch->grid, sizeof converted.grid);
  memcpy(converted.group, launch->group, sizeof converted.group);
  memcpy(converted.offset, launch->offset, sizeof converted.offset);
  return converted;
}

typedef struct size_request {
  const wk_image *image;
  uint64_t *size;
} size_request;

static void measure_image(api_call *call, void *data) {
  const size_request *r = data;
  call->failure = WK_MISUSE;
  sim_image image = convert_image(&call->job, r->image);
  *r->size = sim_image_bytes(&image);
}

wk_status wk_image_size(wk_context *context, const wk_image *image, uint64_t *size) {
  return api_run(context, measure_image, &(size_request){image, size});
}

typedef struct run_request {
  const wk_program *program;
  const wk_module *module;
  const char *kernel;
  const wk_launch *launch;
  wk_figures *counters;
} run_request;

static void simulate(api_call *call, void *data) {
  const run_request *r = data;
  sim_launch launch = convert_launch(call, r->launch);
  sim_counters n = sim_run(&call->job, api_program_read(call, r->program), r->kernel, &launch);
  if (!r->counters) return;
  const wk_figure figures[] = {
      {"groups", n.groups},
      {"waves", n.waves},
      {"instructions", n.instructions},
      {"scalar_alu", n.scalar_alu},
      {"vector_alu", n.vector_alu},
      {"scalar_memory", n.scalar_memory},
      {"vector_memory", n.vector_memory},
      {"local_memory", n.lds},
      {"branches", n.branches},
      {"other", n.other},
      {"cycles", n.cycles},
      {"wave_cycles", n.wave_cycles},
      {"resident_waves", n.resident_waves},
  };
  *r->counters = (wk_figures){arena_copy(&call->job.arena, figures, sizeof figures), COUNT_OF(figures)};
  call->lends_results = true;
}

wk_status wk_program_run(wk_context *context, const wk_program *program, const char *kernel,
                         const wk_launch *launch, wk_figures *counters) {
  run_request request = {.program = program, .kernel = kernel, .launch = launch, .counters = counters};
  return api_run(context, simulate, &request);
}

static void interpret(api_call *call, void *data) {
  const run_request *r = data;
  sim_launch launch = convert_launch(call, r->launch);
  unsigned wave_size = r->launch->wave_size ? r->launch->wave_size : 64;
  if (wave_size != 32 && wave_size != 64) {
    call->failure = WK_MISUSE;
    job_fail(&call->job, "wave must be 32 or 64, not %u", wave_size);
  }
  ir_interpret(&call->job, api_module_copy(call, r->module), r->kernel, &launch, wave_size);
}

wk_status wk_module_interpret(wk_context *context, const wk_module *module, const char *kernel,
                              const wk_launch *launch) {
  return api_run(context, interpret, &(run_request){.module = module, .kernel = kernel, .launch = launch});
}
