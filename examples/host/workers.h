/* Threads that compile files. Each has a Lua state of its own, in which the policy script has run. */
#ifndef WORKERS_H
#define WORKERS_H

#include <wavekiln.h>

/* Belongs to the workers from workers_submit until workers_take returns it. It then has a program or an
 * error, or neither if the policy says that the file is not a shader. */
typedef struct task {
  const char *folder, *name;
  wk_program *program;
  char error[1024];
  struct task *next;
} task;

typedef struct workers workers;

/* Says what went wrong on the error output, and returns null, if the policy does not load. */
workers *workers_start(const char *policy_path, unsigned count);
/* Every task must have been taken. */
void workers_stop(workers *w);

void workers_submit(workers *w, task *t);
/* For poll: readable while there is a finished task. */
int workers_descriptor(const workers *w);
/* Waits for a finished task. */
task *workers_take(workers *w);

#endif
