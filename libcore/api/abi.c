/* Conventions, policies and environments outside a compile: looking at them, and at their layouts. */
#include "abi/engine.h"
#include "abi/passes.h"
#include "api/api.h"
#include "ir/type.h"
#include "support/choice.h"

typedef enum group { CONVENTIONS, SPLITS, ENVIRONMENTS } group;
static const char *const group_names[] = {"conventions", "splits", "environments"};

const wk_field *wk_abi_builtins(const char *group_name) {
  for (unsigned i = 0; i < COUNT_OF(group_names); i++)
    if (!strcmp(group_name, group_names[i])) return field_find(&abi_builtins, group_name);
  return NULL;
}

typedef struct resolve_request {
  const char *group;
  const wk_field *definition, **resolved;
} resolve_request;

static void resolve(api_call *call, void *data) {
  const resolve_request *r = data;
  job *j = &call->job;
  call->failure = WK_MISUSE;
  call->lends_results = true;
  const wk_field *definition = field_copy(j, r->definition);
  switch ((group)choose(j, "group", r->group, group_names, COUNT_OF(group_names))) {
  case CONVENTIONS: *r->resolved = abi_convention_read(j, definition)->reader.table; break;
  case ENVIRONMENTS: *r->resolved = abi_environment_read(j, definition)->reader.table; break;
  case SPLITS:
    abi_policy_read(j, "split policy", definition);
    *r->resolved = definition->kind == WK_FIELD_FUNCTION
                       ? definition
                       : field_resolve(j, "splits", "split policy", definition);
    break;
  }
}

wk_status wk_abi_resolve(wk_context *context, const char *group_name, const wk_field *definition,
                         const wk_field **resolved) {
  *resolved = NULL;
  return api_run(context, resolve, &(resolve_request){group_name, definition, resolved});
}

typedef struct layout_request {
  const wk_options *options;
  const char *signature;
  const wk_field **layout;
} layout_request;

static abi_module *configure(api_call *call, const wk_options *o) {
  job *j = &call->job;
  call->failure = WK_MISUSE;
  if (!o->chip) job_fail(j, "a layout needs the option 'chip'");
  unsigned wave_size = api_wave_size(j, o, o->chip);
  if (o->convention && o->convention->kind == WK_FIELD_FUNCTION)
    job_fail(j, "a layout needs a convention, not a function that chooses one");
  call->failure = WK_FAILED;
  compilation c = {.job = j, .module = ir_module_new(j, ""), .chip = o->chip};
  c.wave_size = wave_size;
  c.os = o->has_os ? o->os : o->environment ? abi_environment_os(j, o->environment) : api_usual_os(o->chip);
  abi_configure(&c, o->convention, o->environment);
  return c.abi;
}

static const abi_layout *sealed_stage_layout(abi_module *m, const abi_convention *cc,
                                             const ir_signature *signature) {
  abi_layout *layout =
      abi_stage_layout(m, cc, signature, &(abi_stage_facts){.attributes = &(ir_attributes){0}});
  abi_seal_layout(m, layout, abi_signature_text(&m->job->arena, signature));
  return layout;
}

/* With no code to look at, the function is taken to read every input that it can. */
static void lay_out(api_call *call, void *data) {
  const layout_request *r = data;
  abi_module *m = configure(call, r->options);
  const ir_signature *signature = ir_signature_parse(&call->job.arena, r->signature);
  const abi_layout *layout;
  if (abi_is_kernel(signature)) {
    layout = abi_kernel_layout(m, signature,
                               &(abi_kernel_facts){.attributes = &(ir_attributes){0},
                                                   .inputs = ~ABI_INPUT_BIT(ABI_INPUT_FLAT_SCRATCH_INIT)});
  } else {
    const abi_convention *cc =
        m->choice ? abi_convention_for(m, m->choice) : abi_default_convention(m, signature->convention);
    layout = cc->stage ? sealed_stage_layout(m, cc, signature)
                       : abi_function_layout(m, cc, signature, cc->named_inputs);
  }
  wk_field description = abi_describe_layout(m, layout, signature);
  *r->layout = arena_copy(&call->job.arena, &description, sizeof description);
  call->lends_results = true;
}

wk_status wk_abi_layout(wk_context *context, const wk_options *options, const char *signature,
                        const wk_field **layout) {
  *layout = NULL;
  return api_run(context, lay_out, &(layout_request){options, signature, layout});
}
