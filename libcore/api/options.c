/* Compile options by name. What depends on the chip, such as a pass's name, is checked by wk_compile. */
#include "api/api.h"
#include "support/choice.h"
#include "target/chip.h"

#define OPTIONS(X)                                                                                           \
  X(chip)                                                                                                    \
  X(os)                                                                                                      \
  X(engine)                                                                                                  \
  X(output)                                                                                                  \
  X(wave)                                                                                                    \
  X(max_vgprs)                                                                                               \
  X(max_sgprs)                                                                                               \
  X(pipeline)                                                                                                \
  X(llvm_passes) X(verify) X(print_after) X(convention) X(environment) X(time_limit_ms) X(entry) X(bindings)

#define FUNCTION_PIPELINE "pipeline@"
#define CONSTANT "constant@"

#define ENUMERATOR(name) OPTION_##name,
#define SPELLING(name) #name,
typedef enum option { OPTIONS(ENUMERATOR) } option;
static const char *const option_names[] = {OPTIONS(SPELLING)};

static const char *const os_names[] = {
    [TARGET_OS_AMDHSA] = "amdhsa",
    [TARGET_OS_MESA3D] = "mesa3d",
    [TARGET_OS_AMDPAL] = "amdpal",
    [TARGET_OS_NONE] = "none",
};
static const char *const engine_names[] = {[API_ENGINE_NATIVE] = "native", [API_ENGINE_LLVM] = "llvm"};
static const char *const output_names[] = {
    [API_OUTPUT_LOADABLE] = "loadable",
    [API_OUTPUT_RELOCATABLE] = "relocatable",
};

/* No chip lets a wave name more. */
enum { MOST_VGPRS = 512, MOST_SGPRS = 108 };

/* A target id is a chip's name and then settings, as in "gfx90a:sramecc+:xnack-". */
static void set_chip(job *j, wk_options *o, const char *id) {
  static const char *const settings[] = {":sramecc", ":xnack"};
  static const chip_feature features[] = {FEATURE_SRAMECC, FEATURE_XNACK};
  const char *first = id + strcspn(id, ":"), *rest = first;
  const chip *named = api_chip_named(j, arena_string(&j->arena, id, (size_t)(first - id)));
  for (unsigned i = 0; i < COUNT_OF(settings); i++) {
    size_t length = strlen(settings[i]);
    if (strncmp(rest, settings[i], length) != 0 || (rest[length] != '+' && rest[length] != '-')) continue;
    if (!chip_has(named, features[i])) job_fail(j, "%s has no %s", named->name, settings[i] + 1);
    rest += length + 1;
  }
  if (*rest)
    job_fail(j, "a chip's name can be followed by ':sramecc' and then ':xnack', each with '+' or '-'");
  o->chip = named;
  memcpy(o->chip_settings, first, (size_t)(rest - first) + 1);
}

static void make_options(api_call *call, void *data) {
  wk_options *options = api_handle_new(call, sizeof *options);
  *options = (wk_options){.handle = options->handle, .output = API_OUTPUT_USUAL};
  job_init(&options->storage, call->context->allocator);
  *(wk_options **)data = options;
}

wk_status wk_options_new(wk_context *context, wk_options **options) {
  *options = NULL;
  return api_run(context, make_options, (void *)options);
}

void wk_options_free(wk_options *options) {
  if (!options) return;
  job_end(&options->storage);
  api_handle_free(&options->handle);
}

typedef struct setting {
  wk_options *options;
  const char *name, *value;
  const wk_field *field;
} setting;

static char *keep(setting *s, const char *text) {
  return arena_string(&s->options->storage.arena, text, strlen(text));
}

static void set_pass_option(setting *s) {
  char *pass_name = keep(s, s->name), *dot = strchr(pass_name, '.');
  const char *value = keep(s, s->value);
  *dot = 0;
  vec_push(&s->options->storage.arena, s->options->pass_settings,
           (api_pass_setting){pass_name, dot + 1, value});
}

static unsigned choose_wave_size(job *j, const char *text) {
  int64_t size = choose_integer(j, "wave", text, 32, 64);
  if (size != 32 && size != 64)
    job_fail(j, "wave must be 32 or 64, not %s; did you mean %d?", text, size < 48 ? 32 : 64);
  return (unsigned)size;
}

static void set_text(job *j, void *data) {
  setting *s = data;
  wk_options *o = s->options;
  const char *name = s->name, *value = s->value;
  if (!strncmp(name, FUNCTION_PIPELINE, strlen(FUNCTION_PIPELINE))) {
    api_function_pipeline own = {keep(s, name + strlen(FUNCTION_PIPELINE)), keep(s, value)};
    vec_push(&j->arena, o->function_pipelines, own);
    return;
  }
  if (!strncmp(name, CONSTANT, strlen(CONSTANT))) {
    spirv_setting constant = {keep(s, name + strlen(CONSTANT)), keep(s, value)};
    vec_push(&j->arena, o->constants, constant);
    return;
  }
  if (strchr(name, '.')) {
    set_pass_option(s);
    return;
  }
  switch ((option)choose(j, "option", name, option_names, COUNT_OF(option_names))) {
  case OPTION_chip: set_chip(j, o, value); break;
  case OPTION_os:
    o->os = choose(j, name, value, os_names, COUNT_OF(os_names));
    o->has_os = true;
    break;
  case OPTION_engine: o->engine = choose(j, name, value, engine_names, COUNT_OF(engine_names)); break;
  case OPTION_output: o->output = choose(j, name, value, output_names, COUNT_OF(output_names)); break;
  case OPTION_wave: o->wave_size = choose_wave_size(j, value); break;
  case OPTION_max_vgprs: o->max_vgprs = (unsigned)choose_integer(j, name, value, 1, MOST_VGPRS); break;
  case OPTION_max_sgprs: o->max_sgprs = (unsigned)choose_integer(j, name, value, 1, MOST_SGPRS); break;
  case OPTION_pipeline: o->pipeline = keep(s, value); break;
  case OPTION_llvm_passes: o->llvm_passes = keep(s, value); break;
  case OPTION_verify: o->verify = choose_boolean(j, name, value); break;
  case OPTION_print_after: o->print_after = keep(s, value); break;
  case OPTION_time_limit_ms: o->time_limit_ms = (unsigned)choose_integer(j, name, value, 1, INT32_MAX); break;
  case OPTION_entry: o->entry = keep(s, value); break;
  case OPTION_bindings:
  case OPTION_convention:
  case OPTION_environment: job_fail(j, "%s is set with wk_options_set_field", name);
  }
}

static void set_field(job *j, void *data) {
  const setting *s = data;
  switch (choose(j, "option", s->name, option_names, COUNT_OF(option_names))) {
  case OPTION_convention: s->options->convention = s->field; break;
  case OPTION_bindings: s->options->bindings = s->field; break;
  case OPTION_environment: s->options->environment = s->field; break;
  default: job_fail(j, "%s is set with wk_options_set", s->name);
  }
}

static wk_status apply(wk_context *context, void (*set)(job *j, void *data), setting *s) {
  job *j = &s->options->storage;
  return job_run(j, set, s) ? WK_OK : api_job_error(context, j->is_stopped ? WK_FAILED : WK_MISUSE, j);
}

wk_status wk_options_set(wk_context *context, wk_options *options, const char *name, const char *value) {
  return apply(context, set_text, &(setting){options, name, value, NULL});
}

wk_status wk_options_set_field(wk_context *context, wk_options *options, const char *name,
                               const wk_field *value) {
  return apply(context, set_field, &(setting){options, name, NULL, value});
}

typedef struct pass_addition {
  setting setting; /* first, for apply */
  wk_host_pass host;
} pass_addition;

static void add_pass(job *j, void *data) {
  pass_addition *a = data;
  wk_host_pass host = a->host;
  if (!host.name || !*host.name || strpbrk(host.name, " \t\n,()=.#"))
    job_fail(j, "a pass needs a name without blanks or any of ,()=.#");
  if (!host.run || host.stage > WK_STAGE_INSPECT)
    job_fail(j, "the pass '%s' needs a function and a stage", host.name);
  host.name = keep(&a->setting, host.name);
  host.description = keep(&a->setting, host.description ? host.description : "");
  vec_push(&j->arena, a->setting.options->host_passes, host);
}

wk_status wk_options_add_pass(wk_context *context, wk_options *options, const wk_host_pass *host) {
  pass_addition addition = {{.options = options}, *host};
  return apply(context, add_pass, &addition.setting);
}

void wk_options_observe(wk_options *options, wk_pass_observer *observer, void *user) {
  options->observer = observer;
  options->observer_user = user;
}

void wk_options_cancel_when(wk_options *options, wk_cancel_check *check, void *user) {
  options->cancel_check = check;
  options->cancel_user = user;
}
