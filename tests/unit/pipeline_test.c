/* The pass manager, on passes that only note that they ran. */
#include <stdio.h>

#include "ir/pipeline.h"

typedef struct logged_compilation {
  compilation c;
  buffer log;
} logged_compilation;

static buffer *log_of(compilation *c) { return &((logged_compilation *)c)->log; }

static void note_module(compilation *c, const int32_t *options) {
  (void)options;
  buffer_puts(log_of(c), "module ");
}

static void note_tuned(compilation *c, ir_function *f, const int32_t *options) {
  job_check(c->job, c->job->function == f->name);
  buffer_printf(log_of(c), "tune%d%d%d:%s ", options[0], options[1], options[2], f->name);
}

static void note_function(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  buffer_printf(log_of(c), "%s ", f->name);
}

static const char *const styles[] = {"narrow", "wide"};
static const pass_option tune_options[] = {
    {.name = "rounds", .type = PASS_INTEGER, .initial = 1, .min = 1, .max = 9},
    {.name = "eager", .type = PASS_BOOLEAN, .max = 1},
    {.name = "style", .type = PASS_CHOICE, .max = 1, .choices = styles},
};

static const pass lower = {
    .name = "lower", .refuses = IR_HAS_ABI, .gives = IR_HAS_ABI, .run_on_module = note_module};
static const pass tune = {.name = "tune",
                          .needs = IR_HAS_SSA,
                          .options = tune_options,
                          .option_count = 3,
                          .run_on_function = note_tuned};
static const pass emit = {.name = "emit",
                          .needs = IR_HAS_ABI,
                          .gives = IR_HAS_CODE,
                          .breaks = IR_HAS_SSA,
                          .run_on_function = note_function};

static const builtin_step steps[] = {
    {.pass = &lower, .from = PIPELINE_MINIMAL},
    {.pass = &tune, .from = PIPELINE_DEFAULT, .settings = {[PIPELINE_THOROUGH] = "rounds=4 style=wide"}},
    {.pass = &emit, .from = PIPELINE_MINIMAL},
};

/* `callee` is a symbol's number plus one, or 0 for a declaration. */
static void add_function(ir_module *module, const char *name, uint32_t callee) {
  arena *memory = &module->job->arena;
  ir_function *f = ir_function_new(module, name, NULL);
  f->symbol = module->symbols.count;
  vec_push(memory, module->symbols, (ir_symbol){.name = name, .function = f, .defined = callee != 0});
  if (!callee) return;
  ir_inst *call = ir_inst_new(f, IR_CALL, 0, 0);
  call->call = arena_new(memory, ir_call, 1);
  call->call->callee = callee;
  ir_insert(ir_block_new(f), NULL, call);
}

typedef struct example {
  const char *pipeline, *outcome; /* the log, or the error */
} example;

static void run_example(job *j, void *data) {
  const example *e = data;
  logged_compilation logged = {{.job = j, .module = ir_module_new(j, "m")}, {.arena = &j->arena}};
  add_function(logged.c.module, "top", 3);
  add_function(logged.c.module, "declared", 0);
  add_function(logged.c.module, "middle", 4);
  add_function(logged.c.module, "recursive", 4);
  pass_registry registry = {steps, COUNT_OF(steps)};
  pipeline_plan plan = {.steps = pipeline_parse(j, &registry, e->pipeline)};
  pipeline_check(j, &plan, IR_HAS_CODE);
  pipeline_run(&logged.c, &plan, &(pipeline_observer){0});
  vec_each(symbol, logged.c.module->symbols) job_check(j, !symbol->function->blocks.count);
  job_fail(j, "%s", logged.log.bytes);
}

int main(void) {
  example examples[] = {
      {"minimal", "module recursive middle top "},
      {"default", "module tune100:recursive recursive tune100:middle middle tune100:top top "},
      {"thorough", "module tune401:recursive recursive tune401:middle middle tune401:top top "},
      {" tune(eager=true, rounds = 9), lower emit",
       "tune910:recursive tune910:middle tune910:top module recursive middle top "},
      {"emit", "pass 'emit' needs the property abi, which no earlier pass gives"},
      {"lower,emit,tune", "pass 'tune' needs the property ssa, which 'emit' breaks"},
      {"lower,lower", "pass 'lower' cannot run with the property abi, which 'lower' gives"},
      {"lower", "the pipeline ends without the property code"},
      {"minimum", "unknown pipeline 'minimum'; did you mean 'minimal'?"},
      {"lower,tun", "unknown pass 'tun'; did you mean 'tune'?"},
      {"tune(round=1)", "unknown tune option 'round'; did you mean 'rounds'?"},
      {"tune(rounds=10)", "tune.rounds must be from 1 to 9, not 10; did you mean 9?"},
      {"tune(style=wider)", "unknown tune.style 'wider'; did you mean 'wide'?"},
      {"tune(eager=1)", "tune.eager must be true or false, not '1'"},
      {"tune(eager)", "expected '=' after tune.eager"},
      {"tune(eager=true", "expected ')' after the options of tune"},
      {"tune,=", "expected a name in the pipeline at '='"},
  };
  int failures = 0;
  for (example *e = examples; e != examples + COUNT_OF(examples); e++) {
    job j;
    job_init(&j, allocator_default());
    job_run(&j, run_example, e);
    if (strcmp(j.message, e->outcome)) {
      printf("'%s' gives '%s', not '%s'\n", e->pipeline, j.message, e->outcome);
      failures++;
    }
    job_end(&j);
  }
  return failures != 0;
}
