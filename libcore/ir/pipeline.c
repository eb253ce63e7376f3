/* Making pipelines and checking their order. */
#include "ir/pipeline.h"

#include "ir/spelling.h"
#include "support/choice.h"

static const char *const level_names[PIPELINE_LEVEL_COUNT] = {"minimal", "default", "thorough"};

const char *pass_property_name(uint32_t properties) {
  unsigned bit = trailing_zeros(properties);
  return bit < ir_words.properties.count ? ir_words.properties.at[bit] : "unnamed";
}

static const pass *find_pass(const pass_registry *registry, const char *name) {
  for (size_t i = 0; i < registry->count; i++)
    if (!strcmp(name, registry->steps[i].pass->name)) return registry->steps[i].pass;
  return NULL;
}

const pass *pass_named(job *j, const pass_registry *registry, const char *name) {
  const pass *found = find_pass(registry, name);
  if (found) return found;
  nearest_name nearest = {.wanted = name};
  for (size_t i = 0; i < registry->count; i++) nearest_consider(&nearest, registry->steps[i].pass->name);
  nearest_fail(j, &nearest, "pass");
}

unsigned pass_option_named(job *j, const pass *p, const char *name) {
  nearest_name nearest = {.wanted = name};
  for (unsigned i = 0; i < p->option_count; i++) {
    if (!strcmp(name, p->options[i].name)) return i;
    nearest_consider(&nearest, p->options[i].name);
  }
  nearest_fail(j, &nearest, arena_format(&j->scratch, "%s option", p->name));
}

int32_t pass_option_parse(job *j, const pass *p, unsigned option, const char *text) {
  const pass_option *o = &p->options[option];
  const char *what = arena_format(&j->scratch, "%s.%s", p->name, o->name);
  if (o->type == PASS_BOOLEAN) return choose_boolean(j, what, text);
  if (o->type == PASS_CHOICE) return (int32_t)choose(j, what, text, o->choices, (size_t)o->max + 1);
  return (int32_t)choose_integer(j, what, text, o->min, o->max);
}

/* Copies the word at the cursor, and moves past it and the separators that follow. */
static char *take_word(job *j, const char **cursor) {
  size_t length = strcspn(*cursor, " \t\n,()=");
  if (!length) job_fail(j, "expected a name in the pipeline at '%.40s'", *cursor);
  char *word = arena_string(&j->scratch, *cursor, length);
  *cursor += length;
  *cursor += strspn(*cursor, " \t\n,");
  return word;
}

static bool take_mark(const char **cursor, char mark) {
  if (**cursor != mark) return false;
  *cursor += 1 + strspn(*cursor + 1, " \t\n,");
  return true;
}

static void take_settings(job *j, pipeline_step *step, const char **cursor) {
  while (**cursor && **cursor != ')') {
    const char *name = take_word(j, cursor);
    unsigned option = pass_option_named(j, step->pass, name);
    if (!take_mark(cursor, '=')) job_fail(j, "expected '=' after %s.%s", step->pass->name, name);
    step->options[option] = pass_option_parse(j, step->pass, option, take_word(j, cursor));
  }
}

static pipeline_step *add_step(job *j, const pass_registry *registry, pipeline *steps, const pass *p) {
  const builtin_step *row = registry->steps;
  while (row->pass != p) row++;
  pipeline_step step = {.pass = p, .needs = p->needs | row->needs};
  job_check(j, p->option_count <= PASS_MAX_OPTIONS);
  for (unsigned i = 0; i < p->option_count; i++) step.options[i] = p->options[i].initial;
  vec_push(&j->arena, *steps, step);
  return &vec_last(*steps);
}

static pipeline builtin_pipeline(job *j, const pass_registry *registry, pipeline_level level) {
  pipeline steps = {0};
  vec_reserve(&j->arena, steps, registry->count);
  for (const builtin_step *row = registry->steps; row != registry->steps + registry->count; row++) {
    if (row->from > level) continue;
    pipeline_step *step = add_step(j, registry, &steps, row->pass);
    const char *settings = row->settings[level];
    if (settings) take_settings(j, step, &settings);
  }
  return steps;
}

pipeline pipeline_parse(job *j, const pass_registry *registry, const char *text) {
  if (!strpbrk(text, " \t\n,(") && !find_pass(registry, text))
    return builtin_pipeline(j, registry, choose(j, "pipeline", text, level_names, PIPELINE_LEVEL_COUNT));
  pipeline steps = {0};
  text += strspn(text, " \t\n");
  while (*text) {
    pipeline_step *step = add_step(j, registry, &steps, pass_named(j, registry, take_word(j, &text)));
    if (!take_mark(&text, '(')) continue;
    take_settings(j, step, &text);
    if (!take_mark(&text, ')')) job_fail(j, "expected ')' after the options of %s", step->pass->name);
  }
  return steps;
}

const char *pipeline_step_text(arena *a, const pipeline_step *step) {
  buffer text = {.arena = a};
  const char *separator = "(";
  buffer_puts(&text, step->pass->name);
  for (unsigned i = 0; i < step->pass->option_count; i++) {
    const pass_option *o = &step->pass->options[i];
    int32_t value = step->options[i];
    if (value == o->initial) continue;
    buffer_printf(&text, "%s%s=", separator, o->name);
    if (o->type == PASS_BOOLEAN) buffer_puts(&text, value ? "true" : "false");
    if (o->type == PASS_INTEGER) buffer_printf(&text, "%d", value);
    if (o->type == PASS_CHOICE) buffer_puts(&text, o->choices[value]);
    separator = " ";
  }
  if (*separator == ' ') buffer_puts(&text, ")");
  return text.bytes;
}

/* The last pass before step `end` to give or break the lowest of `properties`, or null. */
static const pass *last_to_change(const pipeline *steps, uint32_t end, uint32_t properties) {
  while (end--) {
    const pass *p = steps->at[end].pass;
    if ((p->gives | p->breaks) & properties & -properties) return p;
  }
  return NULL;
}

static _Noreturn void refuse_step(job *j, const pipeline *steps, uint32_t index, uint32_t held) {
  const pass *p = steps->at[index].pass;
  uint32_t missing = steps->at[index].needs & ~held, unwanted = p->refuses & held;
  const pass *cause = last_to_change(steps, index, missing ? missing : unwanted);
  if (missing && cause)
    job_fail(j, "pass '%s' needs the property %s, which '%s' breaks", p->name, pass_property_name(missing),
             cause->name);
  if (missing)
    job_fail(j, "pass '%s' needs the property %s, which no earlier pass gives", p->name,
             pass_property_name(missing));
  job_fail(j, "pass '%s' cannot run with the property %s, which '%s' gives", p->name,
           pass_property_name(unwanted), cause ? cause->name : "import");
}

static uint32_t check_order(job *j, const pipeline *steps, uint32_t goal) {
  uint32_t held = IR_HAS_SSA;
  for (uint32_t i = 0; i < steps->count; i++) {
    const pass *p = steps->at[i].pass;
    if ((steps->at[i].needs & ~held) || (p->refuses & held)) refuse_step(j, steps, i, held);
    held = (held & ~p->breaks) | p->gives;
  }
  if (goal & ~held)
    job_fail(j, "the pipeline ends without the property %s", pass_property_name(goal & ~held));
  return held;
}

static const pipeline_step *next_module_step(const pipeline *steps, uint32_t *index) {
  while (*index < steps->count)
    if (steps->at[(*index)++].pass->run_on_module) return &steps->at[*index - 1];
  return NULL;
}

static void check_module_steps_agree(job *j, const pipeline *common, const pipeline *own) {
  for (uint32_t common_index = 0, own_index = 0;;) {
    const pipeline_step *a = next_module_step(common, &common_index), *b = next_module_step(own, &own_index);
    if (!a && !b) return;
    if (!a || !b || a->pass != b->pass || memcmp(a->options, b->options, sizeof a->options))
      job_fail(j, "the passes over the whole module differ from the other functions', at '%s'",
               (a ? a : b)->pass->name);
  }
}

uint32_t pipeline_check(job *j, const pipeline_plan *plan, uint32_t goal) {
  uint32_t held = check_order(j, &plan->steps, goal);
  vec_each(exception, plan->exceptions) {
    j->function = exception->function;
    check_module_steps_agree(j, &plan->steps, &exception->steps);
    held |= check_order(j, &exception->steps, goal);
  }
  j->function = NULL;
  return held;
}
