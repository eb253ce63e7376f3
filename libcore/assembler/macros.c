/* What decides which lines are assembled: macros, repetition and conditions. Also numeric labels, which are
 * given names as their line is read. */
#include <ctype.h>

#include "assembler/internal.h"

enum { MAX_NESTING = 100, MAX_EXPANDED_BYTES = 1 << 26 };

static bool same_words(scan_word x, scan_word y) {
  return x.length == y.length && (!x.length || !memcmp(x.text, y.text, x.length));
}

/* ---- Reading other text ---- */

static void enter_text(assembler *a, scan_word text, uint64_t times) {
  if (a->expansions.count == MAX_NESTING) job_fail(a->job, "macros are nested too deeply");
  a->scope->expanded_bytes += (text.length + 1) * times;
  if (a->scope->expanded_bytes > MAX_EXPANDED_BYTES) job_fail(a->job, "macros expand to too much text");
  if (!times || !text.length) return;
  vec_push(a->arena, a->expansions, (asm_expansion){text.text, a->next, a->end, times - 1});
  a->next = text.text;
  a->end = text.text + text.length;
}

void asm_leave_expansions(assembler *a) {
  while (a->next == a->end && a->expansions.count) {
    asm_expansion *last = &vec_last(a->expansions);
    if (last->repeats) {
      last->repeats--;
      a->next = last->start;
    } else {
      a->next = last->next;
      a->end = last->end;
      a->expansions.count--;
    }
  }
}

typedef enum bracket { NEITHER, OPENS, DIVIDES, CLOSES } bracket;

static bracket of_condition(scan_word name) {
  if (word_is(name, ".endif")) return CLOSES;
  if (word_is(name, ".else") || word_is(name, ".elseif")) return DIVIDES;
  return word_drop_prefix(&name, ".if") ? OPENS : NEITHER;
}

static bracket of_repetition(scan_word name) {
  return word_is(name, ".endr") ? CLOSES : word_is(name, ".rept") || word_is(name, ".irp") ? OPENS : NEITHER;
}

static bracket of_macro(scan_word name) {
  return word_is(name, ".endm") || word_is(name, ".endmacro") ? CLOSES
         : word_is(name, ".macro")                            ? OPENS
                                                              : NEITHER;
}

/* Passes over the lines up to the bracket that ends or divides the open block, and returns them. That line
 * becomes the current one. */
static scan_word take_block(assembler *a, bracket (*classify)(scan_word), const char *ending) {
  const char *start = a->next;
  uint32_t lines = 0;
  if (scan_peek(&a->s)) scan_fail(&a->s, "expected the end of the line");
  asm_check(a, &a->s);
  for (unsigned depth = 0; a->next < a->end;) {
    a->line = a->next;
    a->s = scan_line(&a->next, a->end);
    lines++;
    scanner ahead = a->s;
    bracket found = classify(scan_name(&ahead));
    if (!depth && found >= DIVIDES) {
      if (!a->expansions.count) a->job->line += lines;
      return (scan_word){start, (size_t)(a->line - start)};
    }
    depth += (found == OPENS) - (found == CLOSES);
  }
  job_fail(a->job, "%s is missing", ending);
}

static scan_word take_body(assembler *a, bracket (*classify)(scan_word), const char *ending) {
  scan_word body = take_block(a, classify, ending);
  scan_name(&a->s);
  return body;
}

/* ---- Conditions ---- */

static bool holds(assembler *a, scan_word name) {
  if (word_is(name, ".ifdef") || word_is(name, ".ifndef")) {
    const char *symbol = asm_scan_name(a, &a->s);
    asm_check(a, &a->s);
    return (asm_symbol_named(a, symbol)->state != STATE_UNDEFINED) == word_is(name, ".ifdef");
  }
  if (word_is(name, ".ifb") || word_is(name, ".ifnb")) {
    bool is_blank = !scan_peek(&a->s);
    a->s.at = a->s.end;
    return is_blank == word_is(name, ".ifb");
  }
  if (!word_is(name, ".if") && !word_is(name, ".elseif") && !word_is(name, ".ifne") &&
      !word_is(name, ".ifeq"))
    job_fail(a->job, "the directive %.*s is not supported", (int)MIN(name.length, 100), name.text);
  asm_expression expression = asm_scan_expression(a);
  return !asm_number(a, &expression, UINT64_MAX) == word_is(name, ".ifeq");
}

static void open_condition(assembler *a, scan_word name) {
  while (!word_is(name, ".else") && !holds(a, name)) {
    take_block(a, of_condition, ".endif");
    name = scan_name(&a->s);
    if (word_is(name, ".endif")) return;
  }
  a->open_conditions++;
}

/* The branch that was taken has ended, and so the others are left out. */
static void close_condition(assembler *a, scan_word name) {
  if (!a->open_conditions) job_fail(a->job, "%.*s has no .if", (int)name.length, name.text);
  a->open_conditions--;
  for (; !word_is(name, ".endif"); name = scan_name(&a->s)) {
    a->s.at = a->s.end;
    take_block(a, of_condition, ".endif");
  }
}

/* ---- Macros and repetition ---- */

/* Up to a comma outside brackets. If the line has none, blanks part the arguments too. */
static scan_word scan_argument(scanner *s, bool ends_at_blank) {
  scan_peek(s);
  scan_word argument = {s->at, 0};
  for (int depth = 0; s->at < s->end; s->at++) {
    bool is_blank = isspace((unsigned char)*s->at);
    if (!depth && (*s->at == ',' || (is_blank && ends_at_blank))) break;
    depth += (*s->at == '(' || *s->at == '[') - (*s->at == ')' || *s->at == ']');
    if (!is_blank) argument.length = (size_t)(s->at + 1 - argument.text);
  }
  scan_accept(s, ",");
  return argument;
}

static bool is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '.';
}

/* `at` is behind a backslash. Returns where the reference ends. */
static const char *substitute_one(const assembler *a, buffer *out, const char *at, const char *end,
                                  const asm_parameters *parameters) {
  if (end - at >= 2 && at[0] == '(' && at[1] == ')') return at + 2;
  if (at < end && *at == '@') {
    buffer_printf(out, "%u", a->scope->invocations);
    return at + 1;
  }
  scan_word name = {at, 0};
  while (at + name.length < end && is_word_character(at[name.length])) name.length++;
  vec_each(parameter, *parameters) {
    if (!same_words(parameter->name, name)) continue;
    if (parameter->value.length) buffer_append(out, parameter->value.text, parameter->value.length);
    return at + name.length;
  }
  buffer_puts(out, "\\");
  return at;
}

static void substitute(const assembler *a, buffer *out, scan_word body, const asm_parameters *parameters) {
  for (const char *at = body.text, *end = at + body.length; at < end;) {
    const char *escape = memchr(at, '\\', (size_t)(end - at));
    buffer_append(out, at, (size_t)((escape ? escape : end) - at));
    at = escape ? substitute_one(a, out, escape + 1, end, parameters) : end;
    if (out->size > MAX_EXPANDED_BYTES) job_fail(a->job, "macros expand to too much text");
  }
}

static asm_macro *find_macro(const assembler *a, scan_word name) {
  vec_each(macro, a->scope->macros) {
    if (same_words(macro->name, name)) return macro;
  }
  return NULL;
}

static scan_word expect_name(assembler *a) {
  scan_word name = scan_name(&a->s);
  if (!name.length) job_fail(a->job, "expected a name");
  return name;
}

static void define_macro(assembler *a) {
  asm_macro macro = {.name = expect_name(a)};
  if (find_macro(a, macro.name))
    job_fail(a->job, "the macro '%.*s' is defined twice", (int)MIN(macro.name.length, 100), macro.name.text);
  for (scan_accept(&a->s, ","); scan_peek(&a->s); scan_accept(&a->s, ",")) {
    asm_parameter parameter = {.name = expect_name(a)};
    scan_accept(&a->s, ":req");
    if (scan_accept(&a->s, "=")) parameter.value = scan_argument(&a->s, true);
    vec_push(a->arena, macro.parameters, parameter);
  }
  macro.body = take_body(a, of_macro, ".endm");
  vec_push(a->arena, a->scope->macros, macro);
}

static void forget_macro(assembler *a) {
  asm_macro *macro = find_macro(a, expect_name(a));
  if (!macro) job_fail(a->job, "there is no such macro");
  *macro = vec_last(a->scope->macros);
  a->scope->macros.count--;
}

static void invoke(assembler *a, const asm_macro *macro) {
  asm_parameters given = {0};
  bool parts_at_blanks = macro->parameters.count > 1 && !memchr(a->s.at, ',', (size_t)(a->s.end - a->s.at));
  vec_each(parameter, macro->parameters) {
    scan_word value = scan_argument(&a->s, parts_at_blanks);
    vec_push(a->arena, given, (asm_parameter){parameter->name, value.length ? value : parameter->value});
  }
  if (scan_peek(&a->s)) job_fail(a->job, "the macro is given too many arguments");
  buffer text = {.arena = a->arena};
  substitute(a, &text, macro->body, &given);
  a->scope->invocations++;
  enter_text(a, (scan_word){text.bytes, text.size}, 1);
}

static void repeat(assembler *a) {
  asm_expression count = asm_scan_expression(a);
  uint64_t times = asm_number(a, &count, MAX_EXPANDED_BYTES);
  enter_text(a, take_body(a, of_repetition, ".endr"), times);
}

static void repeat_for_each(assembler *a) {
  asm_parameter parameter = {.name = expect_name(a)};
  scan_accept(&a->s, ",");
  scanner values = a->s;
  a->s.at = a->s.end;
  scan_word body = take_body(a, of_repetition, ".endr");
  buffer text = {.arena = a->arena};
  do {
    parameter.value = scan_argument(&values, true);
    substitute(a, &text, body, &(asm_parameters){&parameter, 1, 1});
  } while (scan_peek(&values));
  enter_text(a, (scan_word){text.bytes, text.size}, 1);
}

static void report_error(assembler *a) {
  job_fail(a->job, "%s", scan_peek(&a->s) ? asm_scan_name(a, &a->s) : "the text has an .error");
}

bool asm_expand(assembler *a) {
  static const struct {
    const char *name;
    void (*read)(assembler *a);
  } directives[] = {{".macro", define_macro},
                    {".purgem", forget_macro},
                    {".rept", repeat},
                    {".irp", repeat_for_each},
                    {".error", report_error}};
  scanner before = a->s;
  scan_word name = scan_name(&a->s);
  const asm_macro *macro = find_macro(a, name);
  bracket condition = of_condition(name);
  if (macro)
    invoke(a, macro);
  else if (condition)
    (condition == OPENS ? open_condition : close_condition)(a, name);
  if (macro || condition) return true;
  for (unsigned i = 0; i < COUNT_OF(directives); i++) {
    if (!word_is(name, directives[i].name)) continue;
    directives[i].read(a);
    return true;
  }
  a->s = before;
  return false;
}

/* ---- Numeric labels ---- */

/* `use` is ':' to define the label once more, 'b' for its last definition and 'f' for its next. */
static void append_numeric_label(assembler *a, buffer *out, unsigned label, char use) {
  asm_symbol *count = asm_symbol_named(a, arena_format(a->arena, ".Ltimes.%u", label));
  count->state = STATE_NUMBER;
  count->as_is.value += use == ':';
  buffer_printf(out, ".L%u.%llu", label, (unsigned long long)count->as_is.value + (use == 'f'));
}

void asm_name_numeric_labels(assembler *a) {
  buffer line = {.arena = a->arena};
  const char *copied = a->s.at, *end = a->s.end;
  bool is_first = true;
  for (const char *at = copied; at < end && *at != '"';) {
    scan_word word = {at, 0};
    while (at < end && is_word_character(*at)) at++, word.length++;
    if (!word.length) {
      at++;
      continue;
    }
    char use = is_first && at < end && *at == ':' ? ':' : at[-1];
    unsigned label;
    is_first = false;
    word.length -= use != ':';
    if (!strchr(":bf", use) || !word_number(word, &label)) continue;
    buffer_append(&line, copied, (size_t)(word.text - copied));
    append_numeric_label(a, &line, label, use);
    copied = at;
  }
  if (!line.size) return;
  buffer_append(&line, copied, (size_t)(end - copied));
  a->s = (scanner){.at = line.bytes, .end = line.bytes + line.size};
}
