/* The pass manager: pipelines, the check of their order, and running them. */
#ifndef WK_IR_PIPELINE_H
#define WK_IR_PIPELINE_H

#include "ir/pass.h"
#include "ir/text.h"

enum { PASS_MAX_OPTIONS = 12 };

typedef struct pipeline_step {
  const pass *pass;
  uint32_t needs; /* the pass's, and what its back end adds */
  int32_t options[PASS_MAX_OPTIONS];
} pipeline_step;

typedef vec(pipeline_step) pipeline;

/* Each built-in pipeline has the steps of those before it. */
typedef enum pipeline_level {
  PIPELINE_MINIMAL,
  PIPELINE_DEFAULT,
  PIPELINE_THOROUGH,
  PIPELINE_LEVEL_COUNT,
  PIPELINE_ON_REQUEST = PIPELINE_LEVEL_COUNT, /* a pass that no built-in pipeline has */
} pipeline_level;

typedef struct builtin_step {
  const pass *pass;
  pipeline_level from;
  const char *settings[PIPELINE_LEVEL_COUNT]; /* "option=value option=value"; null keeps the initial ones */
  uint32_t needs; /* properties that a shared pass needs on this back end alone; on its first row */
} builtin_step;

/* Every pass of one back end, in the order in which its built-in pipelines run them. */
typedef struct pass_registry {
  const builtin_step *steps;
  size_t count;
} pass_registry;

/* These two fail, naming the nearest choice, on a name that is not there. */
const pass *pass_named(job *j, const pass_registry *registry, const char *name);
unsigned pass_option_named(job *j, const pass *p, const char *name);
int32_t pass_option_parse(job *j, const pass *p, unsigned option, const char *text);

/* `text` is a built-in pipeline's name, or passes in order: "inline, simplify(rounds=2 sink=true), ...". */
pipeline pipeline_parse(job *j, const pass_registry *registry, const char *text);
/* As pipeline_parse reads it, with the options that differ from their initial values. */
const char *pipeline_step_text(arena *a, const pipeline_step *step);

typedef struct pipeline_exception {
  const char *function;
  pipeline steps;
} pipeline_exception;

/* A module's pipeline, and the functions that have their own. All have the same module passes. */
typedef struct pipeline_plan {
  pipeline steps;
  vec(pipeline_exception) exceptions;
} pipeline_plan;

/* Of the lowest bit in a set of ir_property. */
const char *pass_property_name(uint32_t properties);
/* Fails, naming the pass and the property, unless each pipeline leads from imported code to the properties
 * in `goal`. Returns those that any of them ends with. */
uint32_t pipeline_check(job *j, const pipeline_plan *plan, uint32_t goal);

typedef struct pipeline_observer {
  const ir_dialect *dialect; /* for the verifier's messages */
  /* May be null. Hears of each run of a pass; `f` is null after a pass over the module. */
  void (*after_pass)(void *user, const pass *p, const ir_function *f, uint64_t nanoseconds);
  void *user;
} pipeline_observer;

/* Consecutive function passes run function by function, callees before callers. When they leave a function
 * with IR_HAS_CODE, its arena is released: blocks, values and slots are gone, and the rest stays. */
void pipeline_run(compilation *c, const pipeline_plan *plan, const pipeline_observer *observer);

#endif
