#include "support/choice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void nearest_fail(job *j, const nearest_name *nearest, const char *what) {
  if (!nearest->best) job_fail(j, "unknown %s '%.200s'; there are none", what, nearest->wanted);
  job_fail(j, "unknown %s '%.200s'; did you mean '%s'?", what, nearest->wanted, nearest->best);
}

unsigned choose(job *j, const char *what, const char *name, const char *const *names, size_t count) {
  for (unsigned i = 0; i < count && names[i]; i++)
    if (!strcmp(name, names[i])) return i;
  nearest_name nearest = {.wanted = name};
  for (unsigned i = 0; i < count && names[i]; i++) nearest_consider(&nearest, names[i]);
  nearest_fail(j, &nearest, what);
}

int64_t choose_integer(job *j, const char *what, const char *text, int64_t min, int64_t max) {
  char *end;
  int64_t value = strtoll(text, &end, 10);
  if (end == text || *end)
    job_fail(j, "%s must be an integer from %" PRId64 " to %" PRId64 ", not '%.200s'", what, min, max, text);
  if (value < min || value > max)
    job_fail(j, "%s must be from %" PRId64 " to %" PRId64 ", not %.200s; did you mean %" PRId64 "?", what,
             min, max, text, value < min ? min : max);
  return value;
}

bool choose_boolean(job *j, const char *what, const char *text) {
  if (!strcmp(text, "true")) return true;
  if (!strcmp(text, "false")) return false;
  job_fail(j, "%s must be true or false, not '%.200s'", what, text);
}
