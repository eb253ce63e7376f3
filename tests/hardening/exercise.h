/* Does to an input all that a host might. Any step may be refused; none may crash or hang. */
#ifndef WK_HARDENING_EXERCISE_H
#define WK_HARDENING_EXERCISE_H

#include "wavekiln.h"

/* Compile options from lines of NAME=VALUE, or null if one is refused. */
wk_options *options_of(wk_context *context, const char *lines);
/* One of a list of chips and pipelines that covers both back ends. The first few suit any kernel or shader.
 */
enum { GENERAL_VARIANTS = 6 };
const char *varied_options(size_t choice);

/* Each is true if the input became a program. */
bool exercise_module(wk_context *context, const wk_module *module, const char *option_lines);
bool exercise_source(wk_context *context, wk_bytes input, const char *option_lines);
bool exercise_object(wk_context *context, wk_bytes input);
/* Lists, measures, links and runs. */
void exercise_program(wk_context *context, const wk_program *program);
/* Runs the first kernels briefly, with arguments of the kinds that they take. */
void exercise_kernels(wk_context *context, const wk_program *program);

typedef struct fuzz_target {
  const char *name;
  void (*run)(wk_context *context, wk_bytes input);
} fuzz_target;

/* Ends the process if there is none of that name. */
const fuzz_target *fuzz_target_named(const char *name);
/* A context with limits that suit small inputs, so that a call which outlasts them is a finding. */
wk_context *fuzz_context(void);

#endif
