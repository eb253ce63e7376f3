/* From options to pipelines, and what a host can ask about passes. */
#include "api/pipelines.h"

#include "target/chip.h"

static void apply_pass_setting(job *j, const pass_registry *registry, const pipeline *steps,
                               const api_pass_setting *setting) {
  const pass *p = pass_named(j, registry, setting->pass);
  unsigned option = pass_option_named(j, p, setting->option);
  int32_t value = pass_option_parse(j, p, option, setting->value);
  vec_each(step, *steps) {
    if (step->pass == p) step->options[option] = value;
  }
}

static pipeline parse_with_settings(job *j, const pass_registry *registry, const wk_options *options,
                                    const char *text) {
  pipeline steps = pipeline_parse(j, registry, text ? text : "default");
  vec_each(setting, options->pass_settings) apply_pass_setting(j, registry, &steps, setting);
  return steps;
}

pipeline_plan api_plan(job *j, const pass_registry *registry, const wk_options *options) {
  pipeline_plan plan = {.steps = parse_with_settings(j, registry, options, options->pipeline)};
  vec_each(own, options->function_pipelines) {
    pipeline_exception exception = {own->function, parse_with_settings(j, registry, options, own->text)};
    vec_push(&j->arena, plan.exceptions, exception);
  }
  return plan;
}

back_end api_back_end(api_call *call, const chip *target, const wk_options *options) {
  if (!target->native)
    job_fail(&call->job, "the native engine does not support %s; the llvm engine does", target->name);
  back_end found = back_end_for(target);
  call->failure = WK_MISUSE;
  if (options->host_passes.count) api_add_host_passes(call, &found, options);
  return found;
}

typedef struct query {
  const wk_options *options;
  const wk_pass **passes;
  size_t *count;
  wk_names *steps;
} query;

static pass_registry registry_for(api_call *call, const wk_options *options) {
  const chip *target = options->chip;
  for (unsigned i = 0; !target; i++)
    if (chip_at(i)->native && chip_at(i)->architecture == CHIP_GCN) target = chip_at(i);
  call->lends_results = true;
  return api_back_end(call, target, options).passes;
}

static wk_names property_names(arena *memory, uint32_t properties) {
  const char **names = arena_array(memory, const char *, count_ones(properties));
  size_t count = 0;
  for (; properties; properties &= properties - 1) names[count++] = pass_property_name(properties);
  return (wk_names){names, count};
}

static wk_pass describe_pass(arena *memory, const builtin_step *row) {
  const pass *p = row->pass;
  static const wk_option_type types[] = {[PASS_BOOLEAN] = WK_OPTION_BOOLEAN,
                                         [PASS_INTEGER] = WK_OPTION_INTEGER,
                                         [PASS_CHOICE] = WK_OPTION_CHOICE};
  wk_pass_option *options = arena_array(memory, wk_pass_option, p->option_count);
  for (unsigned i = 0; i < p->option_count; i++) {
    const pass_option *o = &p->options[i];
    options[i] =
        (wk_pass_option){o->name, o->description, types[o->type], o->initial, o->min, o->max, o->choices};
  }
  return (wk_pass){
      .name = p->name,
      .description = p->description,
      .whole_module = p->run_on_module != NULL,
      .needs = property_names(memory, p->needs | row->needs),
      .refuses = property_names(memory, p->refuses),
      .gives = property_names(memory, p->gives),
      .breaks = property_names(memory, p->breaks),
      .options = options,
      .option_count = p->option_count,
  };
}

static void list_passes(api_call *call, void *data) {
  const query *q = data;
  pass_registry registry = registry_for(call, q->options);
  wk_pass *passes = arena_array(&call->job.arena, wk_pass, registry.count);
  *q->passes = passes;
  *q->count = 0;
  for (size_t i = 0; i < registry.count; i++) {
    size_t first = 0;
    while (registry.steps[first].pass != registry.steps[i].pass) first++;
    if (first == i) passes[(*q->count)++] = describe_pass(&call->job.arena, &registry.steps[i]);
  }
}

wk_status wk_list_passes(wk_context *context, const wk_options *options, const wk_pass **passes,
                         size_t *count) {
  return api_run(context, list_passes, &(query){.options = options, .passes = passes, .count = count});
}

static void list_steps(api_call *call, void *data) {
  const query *q = data;
  job *j = &call->job;
  pass_registry registry = registry_for(call, q->options);
  pipeline steps = api_plan(j, &registry, q->options).steps;
  const char **texts = arena_array(&j->arena, const char *, steps.count);
  for (uint32_t i = 0; i < steps.count; i++) texts[i] = pipeline_step_text(&j->arena, &steps.at[i]);
  *q->steps = (wk_names){texts, steps.count};
}

wk_status wk_pipeline_steps(wk_context *context, const wk_options *options, wk_names *steps) {
  return api_run(context, list_steps, &(query){.options = options, .steps = steps});
}

static void check_order(api_call *call, void *data) {
  const query *q = data;
  pass_registry registry = registry_for(call, q->options);
  pipeline_plan plan = api_plan(&call->job, &registry, q->options);
  pipeline_check(&call->job, &plan, IR_HAS_OBJECT);
}

wk_status wk_pipeline_check(wk_context *context, const wk_options *options) {
  return api_run(context, check_order, &(query){.options = options});
}
