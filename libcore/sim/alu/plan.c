#include "sim/alu/plan.h"

static const operation *search(const operation *rows, const char *name, pattern_match *match) {
  for (; rows->pattern; rows++)
    if (pattern_matches(rows->pattern, name, match)) return rows;
  return NULL;
}

bool operation_find(const char *name, operation_binding *binding) {
  binding->operation = search(sim_integer_operations, name, &binding->match);
  if (!binding->operation) binding->operation = search(sim_float_operations, name, &binding->match);
  return binding->operation;
}

value_type operation_type(const operation_binding *binding, char letter) {
  const pattern_match *match = &binding->match;
  switch (letter) {
  case '2': return match->types[1];
  case 'h': return (value_type){VALUE_FLOAT, 16};
  case 'f': return (value_type){VALUE_FLOAT, 32};
  case 'm': return (value_type){VALUE_UNSIGNED, 1};
  case 'b':
  case 'l': return (value_type){VALUE_UNSIGNED, 8};
  case 'w': return (value_type){VALUE_UNSIGNED, 16};
  case 'u': return (value_type){VALUE_UNSIGNED, 32};
  case 'U': return (value_type){VALUE_UNSIGNED, 64};
  case 's': return (value_type){VALUE_SIGNED, 16};
  case 'i': return (value_type){VALUE_SIGNED, 32};
  case 'I': return (value_type){VALUE_SIGNED, 64};
  default: return match->type_count ? match->types[0] : (value_type){VALUE_UNSIGNED, 32};
  }
}

uint16_t operation_variant(const operation_binding *binding) {
  return strchr(binding->operation->pattern, 'R') ? binding->match.relation : binding->operation->variant;
}
