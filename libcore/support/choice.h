/* Names that a user chooses among, and the refusal of one that is not there. */
#ifndef WK_SUPPORT_CHOICE_H
#define WK_SUPPORT_CHOICE_H

#include "support/job.h"

/* Finds, among the names shown to it, the one that is the fewest edits from `wanted`. */
typedef struct nearest_name {
  const char *wanted, *best;
  unsigned distance;
} nearest_name;

void nearest_consider(nearest_name *nearest, const char *name);
/* Fails with "unknown WHAT 'wanted'; did you mean 'best'?". */
_Noreturn void nearest_fail(job *j, const nearest_name *nearest, const char *what);

/* The index of `name` among `names`, which end at a null or after `count`. Else fails as above. */
unsigned choose(job *j, const char *what, const char *name, const char *const *names, size_t count);
/* `text` as a decimal integer. Fails, naming `what` and the range, on anything else. */
int64_t choose_integer(job *j, const char *what, const char *text, int64_t min, int64_t max);
bool choose_boolean(job *j, const char *what, const char *text);

#endif
