#include "sim/alu/pattern.h"

#include "sim/alu/operations.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Each of these returns what follows its match, or null. */

static const char *match_type(const char *name, bool wants_float, pattern_match *match) {
  value_type type = {0};
  switch (*name++) {
  case 'b': type.kind = *name == 'f' ? VALUE_BFLOAT : VALUE_UNSIGNED; break;
  case 'u': type.kind = VALUE_UNSIGNED; break;
  case 'i': type.kind = VALUE_SIGNED; break;
  case 'f': type.kind = VALUE_FLOAT; break;
  default: return NULL;
  }
  name += type.kind == VALUE_BFLOAT;
  unsigned bits = 0;
  for (; is_digit(*name); name++) bits = bits * 10 + (unsigned)(*name - '0');
  if (!bits || bits > 64 || is_float_type(type) != wants_float) return NULL;
  if (wants_float && bits < 16) return NULL;
  type.bits = (uint8_t)bits;
  match->types[match->type_count++] = type;
  return name;
}

static const char *match_relation(const char *name, pattern_match *match) {
  static const char by_outcomes[16][4] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                          "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
  size_t length = strcspn(name, "_");
  match->relation = IF_LESS | IF_GREATER;
  if (!strncmp(name, "ne_", 3)) return name + length;
  for (match->relation = 0; length < 4 && match->relation < COUNT_OF(by_outcomes); match->relation++) {
    const char *word = by_outcomes[match->relation];
    if (!word[length] && !strncmp(word, name, length)) return name + length;
  }
  return NULL;
}

static const char *without_unit(const char *name) {
  if (!name[0] || name[1] != '_') return name;
  return name + (strncmp(name, "v_pk_", 5) ? 2 : 5);
}

static bool matches_alternative(const char *pattern, const char *name, pattern_match *match) {
  if (pattern[1] != '_') name = without_unit(name);
  match->type_count = 0;
  for (; name && *pattern && *pattern != '|'; pattern++) {
    if (*pattern == 'F' || *pattern == 'N')
      name = match_type(name, *pattern == 'F', match);
    else if (*pattern == 'R')
      name = match_relation(name, match);
    else
      name = *name == *pattern ? name + 1 : NULL;
  }
  return name && !*name;
}

bool pattern_matches(const char *pattern, const char *name, pattern_match *match) {
  while (!matches_alternative(pattern, name, match)) {
    pattern = strchr(pattern, '|');
    if (!pattern) return false;
    pattern++;
  }
  return true;
}
