/* wk_compile and wk_module_transform: they settle the options against the module, and run the engine. */
#include "abi/passes.h"
#include "api/pipelines.h"
#include "api/shaders.h"
#include "api/wave_sizes.h"
#include "ir/flat.h"
#include "object/object.h"
#include "support/choice.h"
#include "target/chip.h"

typedef struct compile_request {
  const wk_module *module;
  const wk_options *options;
  wk_program **program;
  wk_module **transformed;
  api_call *call;
  compilation c;
  back_end back_end;
  const pass *print_after; /* null with `prints_all`, or if nothing is printed */
  bool prints_all;
  buffer file;
  const spirv_program *shaders; /* null unless the module is SPIR-V */
  const wk_field *reflection;
} compile_request;

/* From the first function with a body that has the attribute; null if none does. */
static const char *module_attribute(const ir_module *module, const char *key) {
  vec_each(symbol, module->symbols) {
    const char *value =
        symbol->function && symbol->defined ? ir_attribute_value(&symbol->function->attributes, key) : NULL;
    if (value) return value;
  }
  return NULL;
}

static const chip *settle_chip(compile_request *r) {
  if (r->options->chip) return r->options->chip;
  const char *name = module_attribute(r->c.module, "target-cpu");
  if (!name) job_fail(r->c.job, "the module names no chip: give the option 'chip'");
  return api_chip_named(r->c.job, name);
}

static target_os settle_os(const compile_request *r) {
  const char *triple = r->c.module->triple;
  if (r->options->has_os) return r->options->os;
  if (r->module->is_spirv) return TARGET_OS_MESA3D;
  if (r->options->environment) return abi_environment_os(r->c.job, r->options->environment);
  if (r->c.chip->architecture == CHIP_R600 || (strncmp(triple, "amdgcn", 6) && strncmp(triple, "r600", 4)))
    return api_usual_os(r->c.chip);
  if (strstr(triple, "-amdhsa")) return TARGET_OS_AMDHSA;
  if (strstr(triple, "-mesa3d")) return TARGET_OS_MESA3D;
  return strstr(triple, "-amdpal") ? TARGET_OS_AMDPAL : TARGET_OS_NONE;
}

/* A mistake in the options is not the input's, so its message names no file. */
static void blame_options(compile_request *r) {
  r->call->failure = WK_MISUSE;
  r->c.job->file = NULL;
}

static void blame_input(compile_request *r) {
  r->call->failure = WK_FAILED;
  r->c.job->file = r->module->name;
}

static void settle_target(compile_request *r) {
  compilation *c = &r->c;
  const wk_options *o = r->options;
  c->chip = settle_chip(r);
  c->os = settle_os(r);

  c->max_vgprs = o->max_vgprs;
  c->max_sgprs = o->max_sgprs;
  c->verify = o->verify;
  blame_options(r);
  c->wave_size = api_wave_size(c->job, o, c->chip);
  blame_input(r);
}

static bool is_loadable(const compile_request *r) {
  if (r->options->output == API_OUTPUT_USUAL) return r->c.os == TARGET_OS_AMDHSA;
  return r->options->output == API_OUTPUT_LOADABLE;
}

static llvm_request request_for_llvm(const compile_request *r, const char *purpose) {
  static const char *const triples[] = {
      [TARGET_OS_AMDHSA] = "amdgcn-amd-amdhsa",
      [TARGET_OS_MESA3D] = "amdgcn-mesa-mesa3d",
      [TARGET_OS_AMDPAL] = "amdgcn-amd-amdpal",
      [TARGET_OS_NONE] = "amdgcn--",
  };
  if (!r->module->is_llvm) job_fail(r->c.job, "%s needs LLVM IR as input", purpose);
  return (llvm_request){
      .name = r->module->name,
      .bytes = r->module->source.data,
      .size = r->module->source.size,
      .passes = r->options->llvm_passes,
      .triple = r->c.chip->architecture == CHIP_R600 ? "r600--" : triples[r->c.os],
      .chip = r->c.chip->name,
      .wave_size = r->options->wave_size,
      .max_vgprs = r->c.max_vgprs,
      .max_sgprs = r->c.max_sgprs,
  };
}

/* Pointers and alignments are smaller on the R600 family, so a module that named no target is read again. */
static bool needs_r600_import(const compile_request *r) {
  return r->c.chip->architecture == CHIP_R600 && r->module->is_llvm &&
         strncmp(r->c.module->triple, "r600", 4);
}

static void import_again(compile_request *r, llvm_request request) {
  buffer flat = llvm_import(&r->call->context->llvm, r->c.job, &request);
  r->c.module = ir_flat_read(r->c.job, flat.bytes, flat.size);
}

/* A kernel cannot be run without knowing its arguments, and LLVM's objects say little or nothing of them.
 * A module that only LLVM can lower still compiles. */
static void lay_out_arguments(job *j, void *data) {
  (void)j;
  abi_configure(data, NULL, NULL);
  lower_abi_pass.run_on_module(data, NULL);
}

static buffer compile_with_llvm(compile_request *r) {
  job *j = r->c.job;
  const wk_options *o = r->options;
  if (o->convention || o->environment)
    job_fail(j, "the llvm engine cannot use a custom %s", o->convention ? "convention" : "environment");
  if ((o->pipeline && strcmp(o->pipeline, "default")) || o->pass_settings.count ||
      o->function_pipelines.count || o->print_after)
    job_fail(j, "the llvm engine has none of Wavekiln's passes; its pipeline is set with 'llvm_passes'");
  if (*o->chip_settings) job_fail(j, "the llvm engine takes xnack and sramecc only from \"target-features\"");
  llvm_request request = request_for_llvm(r, "the llvm engine");
  buffer file = llvm_compile(&r->call->context->llvm, j, &request);
  if (needs_r600_import(r)) import_again(r, request);
  api_settle_wave_sizes(&r->c, o->wave_size);
  bool is_described = r->c.os != TARGET_OS_AMDPAL && job_run(j, lay_out_arguments, &r->c);
  j->function = NULL;
  if (!is_described && !is_loadable(r)) return file;
  object *compiled = object_read(j, file.bytes, file.size);
  if (is_described) object_describe_llvm_kernels(compiled, &r->c);
  return object_write(compiled, is_loadable(r));
}

static void check_function_exists(const compile_request *r, const char *name) {
  nearest_name nearest = {.wanted = name};
  vec_each(symbol, r->c.module->symbols) {
    if (!symbol->function || !symbol->defined) continue;
    if (!strcmp(symbol->name, name)) return;
    nearest_consider(&nearest, symbol->name);
  }
  nearest_fail(r->c.job, &nearest, "function");
}

/* `goal` is the properties that the pipelines must end with, and `beyond` those that they must not. */
static pipeline_plan settle_pipelines(compile_request *r, uint32_t goal, uint32_t beyond) {
  job *j = r->c.job;
  const wk_options *o = r->options;
  r->back_end = api_back_end(r->call, r->c.chip, o);
  blame_options(r);
  pipeline_plan plan = api_plan(j, &r->back_end.passes, o);
  r->prints_all = o->print_after && !strcmp(o->print_after, "all");
  if (o->print_after && !r->prints_all) r->print_after = pass_named(j, &r->back_end.passes, o->print_after);
  uint32_t unwanted = pipeline_check(j, &plan, goal) & beyond;
  if (unwanted) job_fail(j, "a module cannot hold code with the property %s", pass_property_name(unwanted));
  blame_input(r);
  vec_each(exception, plan.exceptions) check_function_exists(r, exception->function);
  return plan;
}

static void tell_observer(void *user, const pass *p, const ir_function *f, uint64_t nanoseconds) {
  const compile_request *r = user;
  buffer text = {.arena = &r->c.job->scratch};
  bool prints = r->prints_all || p == r->print_after;
  if (prints && f) ir_print_function(&text, f, &r->back_end.dialect);
  if (prints && !f) ir_print_module(&text, r->c.module, &r->back_end.dialect);
  wk_pass_event event = {p->name, f ? f->name : NULL, text.bytes, nanoseconds};
  if (!r->options->observer(r->options->observer_user, &event))
    job_fail(r->c.job, "the compile was stopped after the pass '%s'", p->name);
}

static void run_passes(compile_request *r, const pipeline_plan *plan) {
  compilation *c = &r->c;
  const wk_options *o = r->options;
  if (o->llvm_passes || needs_r600_import(r))
    import_again(r, request_for_llvm(r, "the option 'llvm_passes'"));
  api_settle_wave_sizes(c, o->wave_size);
  abi_configure(c, o->convention, o->environment);
  pipeline_run(c, plan, &(pipeline_observer){&r->back_end.dialect, o->observer ? tell_observer : NULL, r});
}

/* A pipeline that stops short of an object is still worth running for an observer. */
static buffer compile_natively(compile_request *r) {
  pipeline_plan plan = settle_pipelines(r, r->options->observer ? 0 : IR_HAS_OBJECT, 0);
  run_passes(r, &plan);
  pipeline_check(r->c.job, &plan, IR_HAS_OBJECT);
  object *result = r->back_end.result(&r->c);
  if (*r->options->chip_settings) {
    object_apply_settings(result, r->options->chip_settings);
    object_sum_resources(result);
  }
  buffer file = object_write(result, is_loadable(r));
  if (r->shaders) {
    wk_field reflection = spirv_reflect(r->shaders, result);
    r->reflection = arena_copy(&r->c.job->arena, &reflection, sizeof reflection);
  }
  return file;
}

static void begin(api_call *call, compile_request *r) {
  r->call = call;
  api_watch_options(call, r->options);
  r->c = (compilation){.job = &call->job};
  blame_input(r);
  /* SPIR-V names no target, and is translated for the one that is settled. */
  r->c.module =
      r->module->is_spirv ? ir_module_new(r->c.job, r->module->name) : api_module_copy(call, r->module);
  settle_target(r);
  if (r->module->is_spirv) r->shaders = api_translate(call, &r->c, r->module, r->options);
}

static void attempt(job *j, void *data) {
  (void)j;
  compile_request *r = data;
  r->file = compile_natively(r);
}

static bool raise_budget(unsigned *budget, unsigned needed) {
  if (!*budget || needed <= *budget) return false;
  *budget = needed;
  return true;
}

static const char *spell_raised(job *j, const char *name, unsigned given, unsigned least) {
  return given == least ? "" : arena_format(&j->arena, " %s = %u", name, least);
}

/* A refusal knows only its own step of its own function. So the least budget is found by compiling with
 * what each refusal asks for, until none is left. */
static _Noreturn void refuse_with_least_budget(compile_request *r) {
  job *j = r->c.job;
  const wk_options *given = r->options;
  wk_options raised = *given;
  const char *function = NULL;
  raised.observer = NULL;
  r->options = &raised;
  while (raise_budget(&raised.max_vgprs, r->c.needed_vgprs) ||
         raise_budget(&raised.max_sgprs, r->c.needed_sgprs)) {
    function = j->function;
    j->function = NULL;
    begin(r->call, r);
    if (!job_run(j, attempt, r)) continue;
    j->function = function;
    job_fail(j, "the register budget is too small for one instruction or call; the least that works is%s%s",
             spell_raised(j, "max_vgprs", given->max_vgprs, raised.max_vgprs),
             spell_raised(j, "max_sgprs", given->max_sgprs, raised.max_sgprs));
  }
  j->file = j->function = NULL; /* the message names its place already */
  j->line = 0;
  job_fail(j, "%s", j->message);
}

static void compile(api_call *call, void *data) {
  compile_request *r = data;
  begin(call, r);
  if (r->module->is_llvm && !r->module->source.size)
    vec_push(&call->job.arena, r->c.warnings,
             arena_format(&call->job.arena, "%s: the input is empty", r->module->name));
  if (r->options->engine == API_ENGINE_LLVM) {
    r->file = compile_with_llvm(r);
  } else if (!job_run(r->c.job, attempt, r)) {
    refuse_with_least_budget(r);
  }
  *r->program = api_program_with_warnings(call, r->module->name, (wk_bytes){r->file.bytes, r->file.size},
                                          (wk_names){r->c.warnings.at, r->c.warnings.count}, r->reflection);
  vec_each(warning, r->c.warnings) api_warn(call->context, r->module->name, *warning);
}

wk_status wk_compile(wk_context *context, const wk_module *module, const wk_options *options,
                     wk_program **program) {
  *program = NULL;
  return api_run(context, compile,
                 &(compile_request){.module = module, .options = options, .program = program});
}

static void transform(api_call *call, void *data) {
  compile_request *r = data;
  begin(call, r);
  pipeline_plan plan = settle_pipelines(r, 0, IR_HAS_ABI | IR_HAS_MACHINE_OPS);
  run_passes(r, &plan);
  *r->transformed = api_module_new(call, r->module->name, r->c.module);
}

wk_status wk_module_transform(wk_context *context, const wk_module *module, const wk_options *options,
                              wk_module **result) {
  *result = NULL;
  return api_run(context, transform,
                 &(compile_request){.module = module, .options = options, .transformed = result});
}
