#include "support/choice.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { COMPARED_LENGTH = 64 };

/* Levenshtein's distance between the names' beginnings, whatever their case. */
static unsigned edit_distance(const char *a, const char *b) {
  unsigned row[COMPARED_LENGTH + 1];
  unsigned a_length = (unsigned)strnlen(a, COMPARED_LENGTH), b_length = (unsigned)strnlen(b, COMPARED_LENGTH);
  for (unsigned k = 0; k <= b_length; k++) row[k] = k;
  for (unsigned i = 0; i < a_length; i++) {
    unsigned diagonal = row[0]++;
    for (unsigned k = 0; k < b_length; k++) {
      unsigned replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[k]));
      diagonal = row[k + 1];
      row[k + 1] = MIN(replaced, MIN(row[k], diagonal) + 1);
    }
  }
  return row[b_length];
}

void nearest_consider(nearest_name *nearest, const char *name) {
  unsigned distance = edit_distance(nearest->wanted, name);
  if (nearest->best && distance >= nearest->distance) return;
  nearest->best = name;
  nearest->distance = distance;
}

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
