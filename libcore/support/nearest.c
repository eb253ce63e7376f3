/* Needs nothing else of the library, so that the Lua binding can have a copy. */
#include <ctype.h>
#include <string.h>

#include "support/choice.h"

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
