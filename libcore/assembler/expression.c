/* Symbols, and expressions that name them. The scanner does the arithmetic from products up; this adds sums,
 * in which addresses may take part, and the comparisons and functions that llc writes. */
#include <ctype.h>

#include "assembler/internal.h"

enum { MAX_DEPTH = 200 };

asm_symbol *asm_symbol_named(assembler *a, const char *name) {
  uint32_t index = name_map_get(&a->symbol_indexes, name), count = a->symbols.count;
  if (index != OBJECT_NO_SYMBOL) return a->symbols.at[index];
  if (!(count & (count - 1))) {
    a->symbol_indexes = name_map_new(a->arena, 2 * (size_t)count + 1);
    for (uint32_t i = 0; i < count; i++) name_map_set(&a->symbol_indexes, a->symbols.at[i]->as_is.name, i);
  }
  asm_symbol *symbol = arena_new(a->arena, asm_symbol, 1);
  *symbol = (asm_symbol){.as_is = {.name = name, .linkage = IR_LINK_INTERNAL}, .index = OBJECT_NO_SYMBOL};
  name_map_set(&a->symbol_indexes, name, count);
  vec_push(a->arena, a->symbols, symbol);
  return symbol;
}

/* It takes every digit, and keeps the last two. */
static char scan_hex_escape(scanner *s) {
  unsigned value = 0;
  for (s->at++; s->at < s->end && isxdigit((unsigned char)*s->at); s->at++)
    value = value * 16 + (unsigned)(*s->at <= '9' ? *s->at - '0' : (*s->at | ' ') - 'a' + 10);
  return (char)value;
}

static char scan_escape(scanner *s) {
  static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
  if (s->end - s->at > 1 && (*s->at | ' ') == 'x' && isxdigit((unsigned char)s->at[1]))
    return scan_hex_escape(s);
  unsigned value = 0, digits = 0;
  for (; digits < 3 && s->at < s->end && *s->at >= '0' && *s->at <= '7'; digits++)
    value = value * 8 + (unsigned)(*s->at++ - '0');
  if (digits || s->at == s->end) return (char)value;
  const char *letter = strchr(letters, *s->at++);
  return *(letter ? &meanings[letter - letters] : s->at - 1);
}

void asm_scan_string(scanner *s, buffer *out) {
  scan_expect(s, "\"", "expected a string");
  while (s->at < s->end && *s->at != '"') {
    char c = *s->at++;
    if (c == '\\') c = scan_escape(s);
    buffer_append(out, &c, 1);
  }
  scan_expect(s, "\"", "the string does not end");
}

const char *asm_scan_name(assembler *a, scanner *s) {
  if (scan_peek(s) == '"') {
    buffer name = {.arena = a->arena};
    asm_scan_string(s, &name);
    if (name.size && name.bytes[0]) return name.bytes;
  }
  scan_word word = scan_name(s);
  if (!word.length) scan_fail(s, "expected a name");
  return arena_string(a->arena, word.text, word.length);
}

asm_expression asm_scan_expression(assembler *a) {
  scanner *s = &a->s;
  const char *start = s->at;
  for (int depth = 0; scan_peek(s) && (depth || *s->at != ',');) {
    if (*s->at == '"') {
      asm_scan_name(a, s);
    } else {
      depth += (*s->at == '(') - (*s->at == ')');
      s->at++;
    }
  }
  asm_check(a, s);
  return (asm_expression){{.at = start, .end = s->at}, a->job->line, a->section, a->section->size, a->epoch};
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static asm_value scan_value(assembler *a, scanner *s);

static bool is_number(asm_value value) { return !value.symbol && !value.plus && !value.minus; }

static uint64_t number_of(scanner *s, asm_value value) {
  if (value.symbol && value.symbol->state == STATE_UNDEFINED)
    return scan_fail(s, "a symbol has no value here");
  return is_number(value) ? value.number : scan_fail(s, "expected a number, not an address");
}

static asm_value evaluate(assembler *a, const asm_expression *expression, scanner *s);

/* A definition that waited for later symbols is settled the first time that it can be. */
static void settle(assembler *a, scanner *user, asm_symbol *symbol) {
  scanner s;
  asm_value value = evaluate(a, &symbol->definition, &s);
  if (value.minus || value.kind || (value.symbol && !value.plus))
    scan_fail(&s, "a symbol must stand for a number or a label");
  if (s.problem) {
    scan_fail(user, s.problem);
    return;
  }
  symbol->state = value.plus ? STATE_LABEL : STATE_NUMBER;
  symbol->section = value.plus;
  symbol->as_is.value = value.number;
}

static object_relocation_kind scan_suffix(scanner *s) {
  static const struct {
    const char *text;
    object_relocation_kind kind;
  } suffixes[] = {{"@abs32@lo", RELOC_ABS32_LO},
                  {"@abs32@hi", RELOC_ABS32_HI},
                  {"@abs64", RELOC_ABS64},
                  {"@rel32@lo", RELOC_REL32_LO},
                  {"@rel32@hi", RELOC_REL32_HI},
                  {"@rel64", RELOC_REL64},
                  {"@gotpcrel32@lo", RELOC_GOTPCREL32_LO},
                  {"@gotpcrel32@hi", RELOC_GOTPCREL32_HI},
                  {"@gotpcrel", RELOC_GOTPCREL}};
  for (unsigned i = 0; i < COUNT_OF(suffixes); i++)
    if (scan_accept(s, suffixes[i].text)) return suffixes[i].kind;
  return RELOC_NONE;
}

/* Null if the symbol has not been set anew since. */
static const asm_former_value *value_in_epoch(const asm_symbol *symbol, uint64_t epoch) {
  uint32_t low = 0;
  for (uint32_t high = symbol->former.count; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (symbol->former.at[middle].until <= epoch)
      low = middle + 1;
    else
      high = middle;
  }
  return low < symbol->former.count ? &symbol->former.at[low] : NULL;
}

static asm_value scan_symbol(assembler *a, scanner *s) {
  const char *name = asm_scan_name(a, s);
  if (s->problem) return (asm_value){0};
  asm_symbol *symbol = strcmp(name, ".") ? asm_symbol_named(a, name) : NULL;
  if (a->code_may_move && !a->is_branching && (!symbol || symbol->state == STATE_LABEL))
    scan_fail(s, "waits may be added to this code, so a label can only be a branch target");
  if (!symbol) return (asm_value){a->evaluating->offset, .plus = a->evaluating->section};
  const asm_former_value *former = value_in_epoch(symbol, a->evaluating->epoch);
  if (!former && symbol->state == STATE_PENDING) settle(a, s, symbol);
  object_relocation_kind kind = scan_suffix(s);
  if ((former || symbol->state == STATE_NUMBER) &&
      (!kind || kind == RELOC_ABS32_LO || kind == RELOC_ABS32_HI)) {
    uint64_t number = former ? former->number : symbol->as_is.value;
    return (asm_value){.number = !kind                    ? number
                                 : kind == RELOC_ABS32_HI ? number >> 32
                                                          : number & UINT32_MAX};
  }
  if (symbol->state != STATE_LABEL) return (asm_value){.symbol = symbol, .kind = kind};
  return (asm_value){symbol->as_is.value, symbol, symbol->section, .kind = kind};
}

static uint64_t next_argument(assembler *a, scanner *s) {
  scan_expect(s, ",", "expected another argument");
  return number_of(s, scan_value(a, s));
}

static uint64_t apply_function(assembler *a, scanner *s, scan_word name) {
  const chip *c = a->o->chip;
  uint64_t first = number_of(s, scan_value(a, s));
  if (word_is(name, "max") || word_is(name, "or")) {
    while (scan_peek(s) == ',') {
      uint64_t next = next_argument(a, s);
      first = word_is(name, "or") ? first | next : MAX(first, next);
    }
    return first;
  }
  uint64_t second = next_argument(a, s);
  if (word_is(name, "alignto"))
    return second ? divide_up(first, second) * second : scan_fail(s, "division by zero");
  if (word_is(name, "extrasgprs")) return chip_extra_sgprs(c, first, second, next_argument(a, s));
  if (!word_is(name, "totalnumvgprs")) return scan_fail(s, "there is no such function");
  return first && chip_has(c, FEATURE_UNIFIED_AGPRS) ? align_up(second, 4) + first : MAX(first, second);
}

/* A symbol, a call, or anything in parentheses. */
static asm_value scan_primary(assembler *a, scanner *s) {
  scanner ahead = *s;
  scan_word name = scan_name(&ahead);
  if (!scan_accept(&ahead, "(")) return scan_symbol(a, s);
  *s = ahead;
  asm_value value = name.length ? (asm_value){.number = apply_function(a, s, name)} : scan_value(a, s);
  scan_expect(s, ")", "expected ')'");
  return value;
}

/* The scanner's own nesting starts again inside the term, so it is counted here. */
static uint64_t scan_number_term(scanner *s, unsigned depth) {
  assembler *a = s->user;
  a->depth += depth;
  uint64_t number = number_of(s, scan_primary(a, s));
  a->depth -= depth;
  return number;
}

static asm_value scan_summand(assembler *a, scanner *s) {
  if (!scan_names_term(s)) return (asm_value){.number = (uint64_t)scan_product(s, NULL)};
  asm_value value = scan_primary(a, s);
  if (is_number(value)) value.number = (uint64_t)scan_product(s, &value.number);
  return value;
}

static asm_value scan_sum(assembler *a, scanner *s) {
  asm_value sum = scan_summand(a, s);
  for (char sign; (sign = scan_peek(s)) == '+' || sign == '-';) {
    s->at++;
    asm_value next = scan_summand(a, s);
    uint64_t number = sign == '+' ? sum.number + next.number : sum.number - next.number;
    if (sign == '+' && is_number(sum))
      sum = next;
    else if (sign == '-' && next.plus && !next.minus && !next.kind && !sum.minus)
      sum.minus = next.plus;
    else if (!is_number(next))
      scan_fail(s, "these symbols cannot be combined");
    sum.number = number;
    if (sum.plus && sum.plus == sum.minus && !sum.kind) sum = (asm_value){.number = number};
  }
  return sum;
}

/* As in the GNU assembler, a comparison that holds is all ones. */
static asm_value scan_comparison(assembler *a, scanner *s) {
  enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };
  static const char *const operators[] = {"<", "==", "<=", ">", "!=", ">="};
  asm_value value = scan_sum(a, s);
  for (unsigned outcomes = COUNT_OF(operators); outcomes; outcomes--) {
    if (!scan_accept(s, operators[outcomes - 1])) continue;
    int64_t left = (int64_t)number_of(s, value), right = (int64_t)number_of(s, scan_sum(a, s));
    return (asm_value){.number = outcomes & (left < right    ? BELOW
                                             : left == right ? EQUAL
                                                             : ABOVE)
                                     ? UINT64_MAX
                                     : 0};
  }
  return value;
}

static asm_value scan_conjunction(assembler *a, scanner *s) {
  asm_value value = scan_comparison(a, s);
  while (scan_accept(s, "&&")) {
    bool right = number_of(s, scan_comparison(a, s));
    value = (asm_value){.number = number_of(s, value) && right};
  }
  return value;
}

static asm_value scan_value(assembler *a, scanner *s) {
  if (++a->depth > MAX_DEPTH) scan_fail(s, "the expression is circular or nested too deeply");
  asm_value value = scan_conjunction(a, s);
  while (scan_accept(s, "||")) {
    bool right = number_of(s, scan_conjunction(a, s));
    value = (asm_value){.number = number_of(s, value) || right};
  }
  a->depth--;
  return value;
}

static asm_value evaluate(assembler *a, const asm_expression *expression, scanner *s) {
  const asm_expression *outer = a->evaluating;
  *s = expression->text;
  s->named_term = scan_number_term;
  s->user = a;
  a->evaluating = expression;
  asm_value value = scan_value(a, s);
  a->evaluating = outer;
  if (scan_peek(s)) scan_fail(s, "expected the end of the expression");
  return value;
}
/* NOLINTEND(misc-no-recursion) */

bool asm_try_number(assembler *a, const asm_expression *expression, uint64_t *number) {
  scanner s;
  *number = number_of(&s, evaluate(a, expression, &s));
  return !s.problem;
}

void asm_settle(assembler *a, asm_symbol *symbol) {
  scanner s = {0};
  settle(a, &s, symbol);
  a->job->line = symbol->definition.line;
  asm_check(a, &s);
}

asm_value asm_evaluate(assembler *a, const asm_expression *expression) {
  scanner s;
  asm_value value = evaluate(a, expression, &s);
  a->job->line = expression->line;
  asm_check(a, &s);
  return value;
}

uint64_t asm_number(assembler *a, const asm_expression *expression, uint64_t max) {
  scanner s = {0};
  uint64_t number = number_of(&s, asm_evaluate(a, expression));
  asm_check(a, &s);
  if (number > max)
    job_fail(a->job, "%lld is not from 0 to %llu", (long long)number, (unsigned long long)max);
  return number;
}
