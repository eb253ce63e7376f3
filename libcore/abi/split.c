#include "abi/split.h"

#include <stdlib.h>

#include "ir/type.h"

const char *const abi_carrier_names[] = {"vgpr", "sgpr", "mask", "lane", "stack", NULL};
const char *const abi_extension_names[] = {"none", "zero", "sign", "float", NULL};

static const char *const kind_names[] = {"void",   "integer", "float",  "bfloat", "pointer",
                                         "vector", "array",   "struct", NULL};
/* In the order of ir_param_flag. */
static const char *const attribute_names[] = {"inreg", "signext", "zeroext", "byval", "byref", "sret", NULL};
static const char *const role_names[] = {"parameter", "result", NULL};

typedef enum element_rule { ELEMENTS_PAIRS, ELEMENTS_APART, ELEMENTS_SHARED, ELEMENTS_TUPLE } element_rule;
static const char *const element_names[] = {"pairs", "apart", "shared", "tuple", NULL};

typedef enum pass_rule { PASS_DIRECT, PASS_REFERENCE, PASS_DROP } pass_rule;
static const char *const pass_names[] = {"direct", "reference", "drop", NULL};

enum { ANY = 1 << 30, MAX_LEAVES = IR_MAX_OPERANDS, MAX_VALUE_BITS = 1 << 24, MAX_DELEGATIONS = 32 };

typedef struct condition {
  const ir_type *type, *element;
  uint32_t kind, attribute, role, index; /* each may be ANY */
  uint32_t min_bits, max_bits;
} condition;

/* Does one of: try each link of a chain, ask a function, list parts, or apply the rule in the last fields. */
struct abi_policy {
  field_reader reader;
  condition when;
  bool is_chain, has_parts;
  vec(const abi_policy *) chain;
  const wk_field *function;
  vec(abi_part) parts;
  element_rule elements;
  pass_rule pass;
  uint32_t carrier; /* or ANY */
};

const char *abi_type_text(arena *a, const ir_type *type) {
  buffer out = {.arena = a};
  ir_type_print(&out, type);
  return out.bytes;
}

const char *abi_signature_text(arena *a, const ir_signature *signature) {
  buffer out = {.arena = a};
  ir_signature_print(&out, signature);
  return out.bytes;
}

const uint32_t *abi_leaf_starts(arena *a, const ir_type *type) {
  if (type->leaves > MAX_LEAVES)
    job_fail(a->job, "a value of more than %d scalars cannot be passed", MAX_LEAVES);
  const ir_leaf *leaves = ir_type_leaves(a, type);
  uint32_t *starts = arena_new(a, uint32_t, type->leaves + 1);
  for (uint32_t i = 0; i < type->leaves; i++) {
    starts[i + 1] = starts[i] + leaves[i].type->bits;
    if (starts[i + 1] > MAX_VALUE_BITS)
      job_fail(a->job, "a value of more than %d bits cannot be passed", MAX_VALUE_BITS);
  }
  return starts;
}

uint32_t abi_leaf_at(const uint32_t *starts, uint32_t leaf_count, uint32_t bit) {
  uint32_t low = 0, high = leaf_count;
  while (high - low > 1) {
    uint32_t middle = (low + high) / 2;
    *(starts[middle] <= bit ? &low : &high) = middle;
  }
  return low;
}

/* Reading. */

typedef struct type_request {
  const char *text;
  const ir_type *type;
} type_request;

static void parse_type(job *j, void *data) {
  type_request *request = data;
  request->type = ir_type_parse(&j->arena, request->text);
}

static const ir_type *read_type(const field_reader *r, const char *name) {
  type_request request = {.text = field_text(r, name)};
  if (request.text && !job_run(r->job, parse_type, &request))
    field_fail(r, name, "'%.200s' is not a type in LLVM's syntax", request.text);
  return request.type;
}

static condition read_condition(const field_reader *policy) {
  const wk_field *when = field_find(policy->table, "when");
  field_reader r = when ? field_enter(policy, when) : (field_reader){.job = policy->job};
  field_allow(&r, (const char *const[]){"type", "element", "kind", "attribute", "role", "index", "min_bits",
                                        "max_bits", NULL});
  return (condition){.type = read_type(&r, "type"),
                     .element = read_type(&r, "element"),
                     .kind = field_choice(&r, "kind", kind_names, ANY),
                     .attribute = field_choice(&r, "attribute", attribute_names, ANY),
                     .role = field_choice(&r, "role", role_names, ANY),
                     .index = field_integer(&r, "index", 1, UINT16_MAX, ANY),
                     .min_bits = field_integer(&r, "min_bits", 0, MAX_VALUE_BITS, 0),
                     .max_bits = field_integer(&r, "max_bits", 0, MAX_VALUE_BITS, MAX_VALUE_BITS)};
}

static abi_part read_part(const field_reader *r, uint32_t next_offset) {
  field_allow(r,
              (const char *const[]){"offset", "bits", "carrier", "extend", "tuple", "share", "drop", NULL});
  abi_part part = {.offset = field_integer(r, "offset", 0, MAX_VALUE_BITS, next_offset),
                   .bits = field_integer(r, "bits", 1, MAX_VALUE_BITS, 0),
                   .carrier = field_choice(r, "carrier", abi_carrier_names, ANY),
                   .extension =
                       field_choice(r, "extend", (const char *const[]){"none", "zero", "sign", NULL}, 0),
                   .tuple = field_boolean(r, "tuple"),
                   .shares = field_boolean(r, "share"),
                   .dropped = field_boolean(r, "drop")};
  if (!part.bits) field_fail(r, "bits", "is missing");
  if (part.shares && part.extension)
    field_fail(r, "extend", "a part that shares its place cannot be extended");
  if (part.shares && part.bits > 32)
    field_fail(r, "share", "a part of %u bits is too wide to share", part.bits);
  return part;
}

static void read_parts(abi_policy *p, const field_reader *list) {
  p->has_parts = true;
  uint32_t next_offset = 0;
  field_each(item, list->table) {
    field_reader r = field_enter(list, item);
    abi_part part = read_part(&r, next_offset);
    next_offset = MIN(part.offset + part.bits, MAX_VALUE_BITS);
    vec_push(&r.job->arena, p->parts, part);
  }
}

static void read_chain(abi_policy *p, const field_reader *list) {
  p->is_chain = true;
  field_each(item, list->table) {
    const abi_policy *link = abi_policy_read(list->job, p->reader.owner, item);
    vec_push(&list->job->arena, p->chain, link);
  }
}

static void read_action(abi_policy *p) {
  const field_reader *r = &p->reader;
  const wk_field *chain = field_find(r->table, "chain"), *parts = field_find(r->table, "parts");
  p->function = field_find(r->table, "call");
  if (p->function && p->function->kind != WK_FIELD_FUNCTION) field_fail(r, "call", "must be a function");
  bool has_rule =
      field_find(r->table, "elements") || field_find(r->table, "pass") || field_find(r->table, "carrier");
  if (!!chain + !!parts + !!p->function + has_rule > 1)
    field_fail(r,
               chain   ? "chain"
               : parts ? "parts"
                       : "call",
               "a policy has one of chain, parts, call or a rule");
  if (chain || parts) {
    field_reader list = field_enter(r, chain ? chain : parts);
    (chain ? read_chain : read_parts)(p, &list);
  }
  p->elements = field_choice(r, "elements", element_names, ELEMENTS_PAIRS);
  p->pass = field_choice(r, "pass", pass_names, PASS_DIRECT);
  p->carrier = field_choice(r, "carrier", abi_carrier_names, ANY);
}

const abi_policy *abi_policy_read(job *j, const char *owner, const wk_field *definition) {
  abi_policy *p = arena_new(&j->arena, abi_policy, 1);
  p->reader = (field_reader){.job = j, .owner = owner};
  bool is_function = definition->kind == WK_FIELD_FUNCTION;
  bool is_list = definition->kind == WK_FIELD_TABLE && definition->fields->kind && !definition->fields->name;
  if (!is_function && definition->kind != WK_FIELD_TABLE && definition->kind != WK_FIELD_TEXT)
    job_fail(j, "%s: must be a policy, a list of parts or a function", owner);
  if (!is_function && !is_list) p->reader.table = field_resolve(j, "splits", "split policy", definition);
  field_allow(&p->reader, (const char *const[]){"name", "when", "chain", "call", "parts", "elements", "pass",
                                                "carrier", NULL});
  p->when = read_condition(&p->reader);
  read_action(p);
  if (is_function) p->function = definition;
  if (is_list) read_parts(p, &(field_reader){j, arena_format(&j->arena, "%s: parts", owner), definition});
  return p;
}

/* Applying. */

typedef struct splitter {
  job *job;
  const chip *chip;
  unsigned wave_size;
  const ir_signature *signature;
  uint32_t index;
  const ir_param *param;
  const uint32_t *starts;
  uint32_t bits;
  uint32_t next; /* the first bit that the rule has not reached */
  abi_split split;
} splitter;

static const char *value_name(const splitter *s) {
  arena *a = &s->job->arena;
  const char *type = abi_type_text(a, s->param->type);
  return s->index ? arena_format(a, "parameter %u (%s)", s->index, type)
                  : arena_format(a, "the result (%s)", type);
}

static bool holds(const condition *when, const splitter *s) {
  const ir_type *type = s->param->type;
  return (!when->type || ir_type_equal(when->type, type)) &&
         (!when->element || ir_type_equal(when->element, ir_type_element(type))) &&
         (when->kind == ANY || when->kind == type->kind) &&
         (when->attribute == ANY || s->param->flags >> when->attribute & 1) &&
         (when->role == ANY || when->role == !s->index) && (when->index == ANY || when->index == s->index) &&
         when->min_bits <= s->bits && s->bits <= when->max_bits;
}

static abi_carrier natural_carrier(const splitter *s) {
  return s->param->flags & IR_PARAM_INREG ? ABI_IN_SGPR : ABI_IN_VGPR;
}

static abi_part *add_part(splitter *s, const abi_policy *rule, uint32_t bits) {
  bool suits = rule->carrier != ANY && (rule->carrier != ABI_IN_MASK || bits == 1);
  abi_part part = {.offset = s->next, .bits = bits, .carrier = suits ? rule->carrier : natural_carrier(s)};
  vec_push(&s->job->arena, s->split.parts, part);
  s->next += bits;
  return &vec_last(s->split.parts);
}

/* Whole dwords keep the shape that they have in memory, and only the rest shares. */
static void split_to_share(splitter *s, const abi_policy *rule, uint32_t bits) {
  if (bits >= 32) add_part(s, rule, bits / 32 * 32);
  if (bits % 32) add_part(s, rule, bits % 32)->shares = true;
}

static void split_scalar(splitter *s, const abi_policy *rule, const ir_type *type) {
  if (rule->elements == ELEMENTS_SHARED) {
    split_to_share(s, rule, type->bits);
    return;
  }
  abi_part *part = add_part(s, rule, type->bits);
  bool is_float = type->kind == IR_TYPE_FLOAT || type->kind == IR_TYPE_BFLOAT;
  if (is_float && type->bits == 16 && rule->elements == ELEMENTS_PAIRS &&
      !chip_has(s->chip, FEATURE_16_BIT_ALU))
    part->extension = ABI_EXTEND_FLOAT;
  else if (type->kind == IR_TYPE_INT && s->param->flags & (IR_PARAM_SIGNEXT | IR_PARAM_ZEROEXT))
    part->extension = s->param->flags & IR_PARAM_SIGNEXT ? ABI_EXTEND_SIGN : ABI_EXTEND_ZERO;
}

static void split_type(splitter *s, const abi_policy *rule, const ir_type *type) {
  bool is_vector = type->kind == IR_TYPE_VECTOR;
  if (!type->leaves) return;
  if (ir_type_is_scalar(type))
    split_scalar(s, rule, type);
  else if (is_vector && rule->elements == ELEMENTS_SHARED && rule->carrier != ABI_IN_MASK)
    split_to_share(s, rule, type->count * type->element->bits);
  else if (is_vector && rule->elements == ELEMENTS_TUPLE)
    add_part(s, rule, type->count * type->element->bits)->tuple = true;
  else if (is_vector && rule->elements == ELEMENTS_PAIRS && type->element->bits == 16 &&
           chip_has(s->chip, FEATURE_16_BIT_ALU))
    add_part(s, rule, type->count * 16);
  else
    for (uint32_t i = 0; i < type->count; i++)
      split_type(s, rule, type->kind == IR_TYPE_STRUCT ? type->members[i] : type->element);
}

static void apply_rule(splitter *s, const abi_policy *rule) {
  if (!s->bits) return;
  if (rule->pass == PASS_REFERENCE) {
    s->split.passing = ABI_BY_REFERENCE;
    add_part(s, rule, 32);
  } else if (rule->pass == PASS_DROP) {
    add_part(s, rule, s->bits)->dropped = true;
  } else {
    split_type(s, rule, s->param->type);
  }
}

static void copy_parts(splitter *s, const abi_policy *p) {
  vec_each(part, p->parts) {
    vec_push(&s->job->arena, s->split.parts, *part);
    if ((uint32_t)part->carrier == ANY) vec_last(s->split.parts).carrier = natural_carrier(s);
  }
}

static wk_field describe_leaves(const splitter *s) {
  arena *a = &s->job->arena;
  const ir_leaf *leaves = ir_type_leaves(a, s->param->type);
  field_builder list = {.arena = a};
  for (uint32_t i = 0; i < s->param->type->leaves; i++) {
    field_builder leaf = {.arena = a};
    field_add_text(&leaf, "type", abi_type_text(a, leaves[i].type));
    field_add_text(&leaf, "kind", kind_names[leaves[i].type->kind]);
    field_add_integer(&leaf, "offset", s->starts[i]);
    field_add_integer(&leaf, "bits", leaves[i].type->bits);
    field_add(&list, field_finish(&leaf, NULL));
  }
  return field_finish(&list, "leaves");
}

static wk_field describe_value(const splitter *s) {
  arena *a = &s->job->arena;
  const ir_type *type = s->param->type;
  field_builder b = {.arena = a};
  field_add_text(&b, "type", abi_type_text(a, type));
  field_add_text(&b, "kind", kind_names[type->kind]);
  if (type->kind == IR_TYPE_VECTOR || type->kind == IR_TYPE_ARRAY)
    field_add_text(&b, "element", abi_type_text(a, type->element));
  if (!ir_type_is_scalar(type)) field_add_integer(&b, "count", type->count);
  field_add_integer(&b, "bits", s->bits);
  field_add(&b, describe_leaves(s));
  field_add_text(&b, "role", role_names[!s->index]);
  if (s->index) field_add_integer(&b, "index", s->index);
  for (unsigned i = 0; attribute_names[i]; i++)
    field_add_boolean(&b, attribute_names[i], s->param->flags >> i & 1);
  field_add_text(&b, "signature", abi_signature_text(a, s->signature));
  field_add_text(&b, "chip", s->chip->name);
  field_add_integer(&b, "wave", s->wave_size);
  return field_finish(&b, NULL);
}

/* False if the policy declines. */
static bool apply(splitter *s, const abi_policy *p, unsigned delegations) {
  if (!holds(&p->when, s)) return false;
  if (p->function) {
    if (delegations > MAX_DELEGATIONS)
      field_fail(&p->reader, value_name(s), "functions keep returning functions");
    wk_field question = describe_value(s);
    const wk_field *answer = field_ask(&p->reader, value_name(s), p->function, &question);
    if (!answer) return false;
    if (answer->kind == WK_FIELD_TABLE && !answer->fields->kind) return true; /* an empty list of parts */
    const char *owner = arena_format(&s->job->arena, "%s: %s", p->reader.owner, value_name(s));
    return apply(s, abi_policy_read(s->job, owner, answer), delegations + 1);
  }
  vec_each(link, p->chain) {
    if (apply(s, *link, delegations)) return true;
  }
  if (p->is_chain) return false;
  (p->has_parts ? copy_parts : apply_rule)(s, p);
  return true;
}

/* Checking. */

static int by_offset(const void *left, const void *right) {
  const abi_part *a = left, *b = right;
  return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                : (a->bits > b->bits) - (a->bits < b->bits);
}

static void check_carrier(const splitter *s, const field_reader *r, const abi_part *part) {
  bool is_uniform = s->param->flags & IR_PARAM_INREG;
  if ((part->carrier == ABI_IN_SGPR || part->carrier == ABI_IN_LANE) && !is_uniform && !part->dropped)
    field_fail(r, value_name(s), "the carrier '%s' holds one value for the whole wave, so it needs inreg",
               abi_carrier_names[part->carrier]);
  if (part->carrier == ABI_IN_MASK && part->bits != 1)
    field_fail(r, value_name(s), "a mask carries one bit, not %u", part->bits);
}

static void check_parts(const splitter *s, const field_reader *r) {
  uint32_t count = s->split.parts.count, bits = s->split.passing == ABI_BY_REFERENCE ? 32 : s->bits, next = 0;
  abi_part *sorted = arena_new(&s->job->arena, abi_part, count + 1);
  for (uint32_t i = 0; i < count; i++) sorted[i] = s->split.parts.at[i];
  qsort(sorted, count, sizeof *sorted, by_offset);
  for (const abi_part *part = sorted; part < sorted + count; part++) {
    check_carrier(s, r, part);
    if (part->offset + part->bits > bits)
      field_fail(r, value_name(s), "a part reaches bit %u of %u", part->offset + part->bits - 1, bits);
    if (part->offset < next) field_fail(r, value_name(s), "bit %u is in two parts", part->offset);
    if (part->offset > next)
      field_fail(r, value_name(s), "bits %u to %u are lost: no part has them", next, part->offset - 1);
    next += part->bits;
  }
  if (next < bits) field_fail(r, value_name(s), "bits %u to %u are lost: no part has them", next, bits - 1);
}

abi_split abi_split_value(job *j, const abi_policy *policy, const chip *target, unsigned wave_size,
                          const ir_signature *signature, uint32_t index) {
  splitter s = {.job = j, .chip = target, .wave_size = wave_size, .signature = signature, .index = index};
  s.param = index ? &signature->params[index - 1] : &signature->result;
  if (s.param->flags & IR_PARAM_BYVAL) return (abi_split){.passing = ABI_STACK_COPY};
  s.starts = abi_leaf_starts(&j->arena, s.param->type);
  s.bits = s.starts[s.param->type->leaves];
  if (s.bits && !apply(&s, policy, 0))
    apply_rule(&s, &(abi_policy){.elements = ELEMENTS_PAIRS, .carrier = ANY});
  check_parts(&s, &policy->reader);
  return s.split;
}
