#include "abi/fields.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/choice.h"

static const wk_field *find_even_if_false(const wk_field *table, const char *name) {
  field_each(field, table) {
    if (field->name && field->name[0] == name[0] && !strcmp(field->name, name)) return field;
  }
  return NULL;
}

static bool is_false(const wk_field *field) { return field->kind == WK_FIELD_BOOLEAN && !field->integer; }

const wk_field *field_find(const wk_field *table, const char *name) {
  const wk_field *field = find_even_if_false(table, name);
  return field && !is_false(field) ? field : NULL;
}

const char *field_key(job *j, const wk_field *table, const wk_field *field) {
  return field->name ? field->name : arena_format(&j->arena, "%td", field - table->fields + 1);
}

static bool same_text(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

bool field_equal(const wk_field *a, const wk_field *b) {
  if (a->kind != b->kind || a->integer != b->integer || !same_text(a->text, b->text)) return false;
  if (a->kind != WK_FIELD_TABLE) return a->function == b->function && a->user == b->user;
  for (a = a->fields, b = b->fields; a->kind && b->kind; a++, b++)
    if (!same_text(a->name, b->name) || !field_equal(a, b)) return false;
  return a->kind == b->kind;
}

static const char *copy_text(job *j, const char *text) {
  return text ? arena_string(&j->arena, text, strlen(text)) : NULL;
}

static wk_field copy_field(job *j, const wk_field *field, unsigned depth) {
  if (depth > FIELD_MAX_DEPTH) job_fail(j, "a definition nests more than %d tables deep", FIELD_MAX_DEPTH);
  wk_field copy = {.name = copy_text(j, field->name), .kind = field->kind};
  switch (field->kind) {
  case WK_FIELD_BOOLEAN: copy.integer = field->integer != 0; break;
  case WK_FIELD_INTEGER: copy.integer = field->integer; break;
  case WK_FIELD_TEXT:
  case WK_FIELD_ERROR: copy.text = copy_text(j, field->text ? field->text : ""); break;
  case WK_FIELD_FUNCTION:
    if (!field->function) job_fail(j, "a definition has a null function");
    copy.function = field->function;
    copy.user = field->user;
    break;
  case WK_FIELD_TABLE: {
    field_builder b = {.arena = &j->arena};
    field_each(member, field) field_add(&b, copy_field(j, member, depth + 1));
    return field_finish(&b, copy.name);
  }
  default: job_fail(j, "a definition has a field of the unknown kind %d", field->kind);
  }
  return copy;
}

const wk_field *field_copy(job *j, const wk_field *field) {
  wk_field copy = copy_field(j, field, 0);
  return arena_copy(&j->arena, &copy, sizeof copy);
}

/* Deriving. */

static wk_field with_keys(job *j, const wk_field *table) {
  field_builder b = {.arena = &j->arena};
  field_each(field, table) {
    field_add(&b, *field);
    vec_last(b.fields).name = field_key(j, table, field);
  }
  return field_finish(&b, table->name);
}

/* A policy is one value, so only other tables are changed entry by entry. */
static bool merges(const wk_field *old, const wk_field *change) {
  return old && old->kind == WK_FIELD_TABLE && change->kind == WK_FIELD_TABLE && strcmp(old->name, "split") &&
         strcmp(old->name, "chain") && strcmp(old->name, "parts");
}

static wk_field overlay(job *j, const wk_field *base, const wk_field *changes, bool is_outermost) {
  field_builder b = {.arena = &j->arena};
  wk_field old = with_keys(j, base), changed = with_keys(j, changes);
  field_each(field, &old) {
    if (!find_even_if_false(&changed, field->name)) field_add(&b, *field);
  }
  field_each(field, &changed) {
    const wk_field *before = field_find(&old, field->name);
    if (is_outermost && !strcmp(field->name, "base")) continue;
    field_add(&b, is_outermost && merges(before, field) ? overlay(j, before, field, false) : *field);
  }
  return field_finish(&b, changes->name);
}

static const wk_field *find_builtin(job *j, const char *group, const char *what, const char *name) {
  const wk_field *builtins = field_find(&abi_builtins, group), *found = field_find(builtins, name);
  if (found) return found;
  nearest_name nearest = {.wanted = name};
  field_each(builtin, builtins) nearest_consider(&nearest, builtin->name);
  nearest_fail(j, &nearest, what);
}

const wk_field *field_resolve(job *j, const char *group, const char *what, const wk_field *definition) {
  if (definition->kind == WK_FIELD_TEXT) definition = find_builtin(j, group, what, definition->text);
  if (definition->kind != WK_FIELD_TABLE) job_fail(j, "a %s must be a table or the name of a built-in", what);
  const wk_field *base = field_find(definition, "base");
  if (!base) return definition;
  base = field_resolve(j, group, what, base);
  wk_field merged = overlay(j, base, definition, true);
  /* Messages must not pass it off as its base. */
  wk_field *inherited = field_find(definition, "name") ? NULL : (wk_field *)field_find(&merged, "name");
  if (inherited && inherited->text) inherited->text = arena_format(&j->arena, "%s+", inherited->text);
  return arena_copy(&j->arena, &merged, sizeof merged);
}

const wk_field *field_ask(const field_reader *r, const char *name, const wk_field *function,
                          const wk_field *question) {
  const wk_field *answer = function->function(function->user, question);
  if (!answer || !answer->kind || is_false(answer)) return NULL;
  answer = field_copy(r->job, answer);
  if (answer->kind == WK_FIELD_ERROR) field_fail(r, name, "%s", answer->text);
  return answer;
}

/* Reading. */

void field_fail(const field_reader *r, const char *name, const char *format, ...) {
  char cause[JOB_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  job_fail(r->job, "%s: %s: %s", r->owner, name, cause);
}

field_reader field_enter(const field_reader *r, const wk_field *field) {
  const char *key = field_key(r->job, r->table, field);
  if (field->kind != WK_FIELD_TABLE) field_fail(r, key, "must be a table");
  return (field_reader){r->job, arena_format(&r->job->arena, "%s: %s", r->owner, key), field};
}

static const char *nearest_of(const char *wanted, const char *const *names) {
  nearest_name nearest = {.wanted = wanted};
  for (; *names; names++) nearest_consider(&nearest, *names);
  return nearest.best;
}

static int index_of(const char *wanted, const char *const *names) {
  for (int i = 0; names[i]; i++)
    if (names[i][0] == wanted[0] && !strcmp(names[i], wanted)) return i;
  return -1;
}

void field_allow(const field_reader *r, const char *const *names) {
  field_each(field, r->table) {
    const char *key = field_key(r->job, r->table, field);
    if (index_of(key, names) < 0)
      job_fail(r->job, "%s: unknown field '%.200s'; did you mean '%s'?", r->owner, key,
               nearest_of(key, names));
  }
}

static const wk_field *find_kind(const field_reader *r, const char *name, wk_field_kind kind,
                                 const char *expected) {
  const wk_field *field = field_find(r->table, name);
  if (field && field->kind != kind) field_fail(r, name, "must be %s", expected);
  return field;
}

const wk_field *field_table(const field_reader *r, const char *name) {
  return find_kind(r, name, WK_FIELD_TABLE, "a table");
}

const char *field_text(const field_reader *r, const char *name) {
  const wk_field *field = find_kind(r, name, WK_FIELD_TEXT, "a string");
  return field ? field->text : NULL;
}

bool field_boolean(const field_reader *r, const char *name) {
  return find_kind(r, name, WK_FIELD_BOOLEAN, "true or false") != NULL;
}

uint32_t field_integer(const field_reader *r, const char *name, uint32_t min, uint32_t max, uint32_t absent) {
  const wk_field *field = find_kind(r, name, WK_FIELD_INTEGER, "an integer");
  if (!field) return absent;
  if (field->integer < min || field->integer > max)
    field_fail(r, name, "must be from %u to %u, not %lld", min, max, (long long)field->integer);
  return (uint32_t)field->integer;
}

unsigned field_choice(const field_reader *r, const char *name, const char *const *choices, unsigned absent) {
  const char *text = field_text(r, name);
  if (!text) return absent;
  int index = index_of(text, choices);
  if (index < 0)
    field_fail(r, name, "unknown choice '%.200s'; did you mean '%s'?", text, nearest_of(text, choices));
  return (unsigned)index;
}

/* Register sets. */

static const struct bank {
  char letter;
  uint16_t first, count;
} banks[] = {{'s', REG_SGPR0, REG_VCC}, {'v', REG_VGPR0, 256}, {'a', REG_AGPR0, 256}};

static bool take(const char **at, char wanted) {
  bool is_there = **at == wanted;
  *at += is_there;
  return is_there;
}

static bool take_number(const char **at, unsigned long *number) {
  if (!isdigit((unsigned char)**at)) return false;
  *number = strtoul(*at, (char **)at, 10);
  return true;
}

static bool take_range(const char **at, unsigned long *first, unsigned long *last) {
  bool bracketed = take(at, '[');
  if (!take_number(at, first)) return false;
  *last = *first;
  return !bracketed || ((!take(at, ':') || take_number(at, last)) && take(at, ']'));
}

regset field_registers(const field_reader *r, const char *name) {
  static const char separators[] = " ,\t\r\n";
  regset set = {0};
  const char *at = field_text(r, name);
  while (at && *(at += strspn(at, separators))) {
    const char *word = at;
    int length = (int)MIN(strcspn(word, separators), 40);
    const struct bank *bank = banks;
    while (bank < banks + COUNT_OF(banks) && !take(&at, bank->letter)) bank++;
    unsigned long first, last;
    if (at == word || !take_range(&at, &first, &last) || !strchr(separators, *at) || first > last)
      field_fail(r, name, "'%.*s' is not a register or a range such as v4 or s[16:23]", length, word);
    if (last >= bank->count)
      field_fail(r, name, "'%.*s' goes past %c%u", length, word, bank->letter, bank->count - 1);
    regset_add(&set, bank->first + first, last - first + 1);
  }
  return set;
}

const char *registers_text(arena *a, unsigned first, unsigned count) {
  const struct bank *bank = &banks[first / REG_VGPR0];
  bool is_ttmp = first >= REG_TTMP0 && first < REG_M0;
  const char letter[] = {bank->letter, 0}, *prefix = is_ttmp ? "ttmp" : letter;
  first -= is_ttmp ? REG_TTMP0 : bank->first;
  if (count == 1) return arena_format(a, "%s%u", prefix, first);
  return arena_format(a, "%s[%u:%u]", prefix, first, first + count - 1);
}

const char *regset_text(arena *a, const regset *set) {
  buffer out = {.arena = a};
  for (unsigned first = regset_next(set, 0), end; first < REG_COUNT; first = regset_next(set, end)) {
    for (end = first + 1; end % REG_VGPR0 && regset_has(set, end);) end++;
    if (out.size) buffer_puts(&out, " ");
    buffer_puts(&out, registers_text(a, first, end - first));
  }
  return out.bytes ? out.bytes : "";
}

/* Building. */

void field_add(field_builder *b, wk_field field) { vec_push(b->arena, b->fields, field); }

void field_add_text(field_builder *b, const char *name, const char *text) {
  if (text) field_add(b, (wk_field)WK_TEXT(name, text));
}

void field_add_integer(field_builder *b, const char *name, int64_t value) {
  field_add(b, (wk_field)WK_INTEGER(name, value));
}

void field_add_boolean(field_builder *b, const char *name, bool value) {
  field_add(b, (wk_field)WK_BOOLEAN(name, value));
}

wk_field field_finish(field_builder *b, const char *name) {
  field_add(b, (wk_field)WK_END);
  return (wk_field)WK_TABLE(name, b->fields.at);
}
