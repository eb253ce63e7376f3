#include "target/scanner.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/bits.h"

enum { MAX_NESTING = 64, MAX_FLOAT_DIGITS = 64 };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
static bool starts_name(char c) { return is_letter(c) || c == '_' || c == '.' || c == '$'; }

bool word_drop_prefix(scan_word *word, const char *prefix) {
  size_t length = strlen(prefix);
  if (length > word->length || memcmp(word->text, prefix, length) != 0) return false;
  *word = (scan_word){word->text + length, word->length - length};
  return true;
}

bool word_drop_suffix(scan_word *word, const char *suffix) {
  size_t length = strlen(suffix);
  if (length > word->length || memcmp(word->text + word->length - length, suffix, length) != 0) return false;
  word->length -= length;
  return true;
}

bool word_number(scan_word word, unsigned *number) {
  *number = 0;
  for (size_t i = 0; i < word.length; i++) {
    if (!is_digit(word.text[i]) || i > 5) return false;
    *number = *number * 10 + (unsigned)(word.text[i] - '0');
  }
  return word.length;
}

scanner scan_line(const char **text, const char *end) {
  const char *start = *text, *newline = memchr(start, '\n', (size_t)(end - start)), *at = start;
  *text = newline ? newline + 1 : end;
  if (newline) end = newline;
  for (bool quoted = false; at < end; at++) {
    if (!quoted && (*at == ';' || (*at == '/' && at + 1 < end && at[1] == '/'))) break;
    quoted ^= *at == '"';
    at += quoted && *at == '\\' && at + 1 < end;
  }
  return (scanner){.at = start, .end = at};
}

unsigned scan_fail(scanner *s, const char *problem) {
  if (s->problem) return 0;
  s->problem = problem;
  s->problem_at = s->at;
  s->at = s->end;
  return 0;
}

char scan_peek(scanner *s) {
  while (s->at < s->end && is_blank(*s->at)) s->at++;
  if (s->at == s->end) return 0;
  return *s->at;
}

bool scan_accept(scanner *s, const char *punctuation) {
  scan_peek(s);
  scan_word rest = {s->at, (size_t)(s->end - s->at)};
  if (!word_drop_prefix(&rest, punctuation)) return false;
  s->at = rest.text;
  return true;
}

void scan_expect(scanner *s, const char *punctuation, const char *problem) {
  if (!scan_accept(s, punctuation)) scan_fail(s, problem);
}

scan_word scan_any_word(scanner *s) {
  scan_peek(s);
  const char *start = s->at;
  while (s->at < s->end && (starts_name(*s->at) || is_digit(*s->at))) s->at++;
  return (scan_word){start, (size_t)(s->at - start)};
}

scan_word scan_name(scanner *s) {
  return starts_name(scan_peek(s)) ? scan_any_word(s) : (scan_word){s->at, 0};
}

bool scan_accept_call(scanner *s, const char *name) {
  scanner ahead = *s;
  if (!word_is(scan_name(&ahead), name) || !scan_accept(&ahead, "(")) return false;
  *s = ahead;
  return true;
}

unsigned scan_choice(scanner *s, const char *const *names, unsigned count, const char *problem) {
  scan_word word = scan_any_word(s);
  for (unsigned i = 0; i < count; i++)
    if (word_is(word, names[i])) return i;
  if (!s->problem) s->at = word.text;
  return scan_fail(s, problem);
}

/* ---- Expressions ---- */

static bool word_value(scan_word word, uint64_t *value) {
  unsigned base = 10;
  if (word_drop_prefix(&word, "0x") || word_drop_prefix(&word, "0X"))
    base = 16;
  else if (word_drop_prefix(&word, "0b"))
    base = 2;
  else if (word.length && word.text[0] == '0')
    base = 8;
  *value = 0;
  for (size_t i = 0; i < word.length; i++) {
    char c = word.text[i];
    unsigned digit = is_digit(c)    ? (unsigned)(c - '0')
                     : is_letter(c) ? (unsigned)(c | 0x20) - 'a' + 10
                                    : base;
    if (digit >= base || *value > (UINT64_MAX - digit) / base) return false;
    *value = *value * base + digit;
  }
  return word.length;
}

bool scan_names_term(scanner *s) {
  char c = scan_peek(s);
  return starts_name(c) || c == '"' || c == '(';
}

/* NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it. */
static uint64_t expression(scanner *s, unsigned level, unsigned depth, const uint64_t *first);

static uint64_t term(scanner *s, unsigned depth) {
  if (depth > MAX_NESTING) return scan_fail(s, "the expression is nested too deeply");
  if (scan_accept(s, "-")) return -term(s, depth + 1);
  if (scan_accept(s, "~")) return ~term(s, depth + 1);
  if (scan_accept(s, "+")) return term(s, depth + 1);
  if (s->named_term && scan_names_term(s)) return s->named_term(s, depth);
  uint64_t value;
  if (scan_accept(s, "(")) {
    value = expression(s, 0, depth + 1, NULL);
    scan_expect(s, ")", "expected ')'");
    return value;
  }
  scanner ahead = *s;
  if (!word_value(scan_any_word(&ahead), &value)) return scan_fail(s, "expected an integer");
  *s = ahead;
  return value;
}

static uint64_t divide(scanner *s, uint64_t left, uint64_t right) {
  if (!right) return scan_fail(s, "division by zero");
  return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
}

static uint64_t apply(scanner *s, char symbol, uint64_t left, uint64_t right) {
  switch (symbol) {
  case '+': return left + right;
  case '-': return left - right;
  case '|': return left | right;
  case '&': return left & right;
  case '^': return left ^ right;
  case '*': return left * right;
  case '/': return divide(s, left, right);
  case '%': return left - divide(s, left, right) * right;
  case '<': return right < 64 ? left << right : 0;
  default: return right < 64 ? left >> right : 0;
  }
}

static uint64_t expression(scanner *s, unsigned level, unsigned depth, const uint64_t *first) {
  static const char *const symbols[] = {"+-", "|&^", "*/%<>"};
  if (level == COUNT_OF(symbols)) return first ? *first : term(s, depth);
  uint64_t value = expression(s, level + 1, depth, first);
  for (char symbol; (symbol = scan_peek(s)) && strchr(symbols[level], symbol);) {
    /* A shift is doubled; a comparison or a logical operator is the caller's. */
    bool doubled = s->at + 1 < s->end && s->at[1] == symbol;
    if (level && doubled != (symbol == '<' || symbol == '>')) break;
    s->at += level && doubled ? 2 : 1;
    value = apply(s, symbol, value, expression(s, level + 1, depth, NULL));
  }
  return value;
}
/* NOLINTEND(misc-no-recursion) */

int64_t scan_integer(scanner *s) { return (int64_t)expression(s, 0, 0, NULL); }
int64_t scan_product(scanner *s, const uint64_t *first) { return (int64_t)expression(s, 1, 0, first); }
int64_t scan_term(scanner *s) { return (int64_t)term(s, 0); }

int64_t scan_integer_in(scanner *s, int64_t min, int64_t max) {
  scan_peek(s);
  const char *start = s->at;
  int64_t value = scan_integer(s);
  if (s->problem) return min;
  if (value >= min && value <= max) return value;
  s->at = start;
  scan_fail(s, "the number is out of range");
  return min;
}

/* strtod gets the digits without their point, which the host's locale might spell otherwise. */
bool scan_accept_float(scanner *s, double *value) {
  scanner ahead = *s;
  bool negative = scan_accept(&ahead, "-"), point = false;
  char digits[MAX_FLOAT_DIGITS + 16];
  int count = 0, exponent = 0;
  for (scan_peek(&ahead); ahead.at < ahead.end && count < MAX_FLOAT_DIGITS; ahead.at++) {
    if (is_digit(*ahead.at)) {
      digits[count++] = *ahead.at;
      exponent -= point;
    } else if (*ahead.at == '.' && !point) {
      point = true;
    } else {
      break;
    }
  }
  bool scaled = ahead.at < ahead.end && (*ahead.at | 0x20) == 'e';
  if (!count || (!point && !scaled)) return false;
  if (scaled) {
    ahead.at++;
    int sign = scan_accept(&ahead, "+") || !scan_accept(&ahead, "-") ? 1 : -1;
    unsigned magnitude;
    if (!word_number(scan_any_word(&ahead), &magnitude)) return false;
    exponent += sign * (int)magnitude;
  }
  snprintf(digits + count, sizeof digits - (size_t)count, "e%d", exponent);
  *value = negative ? -strtod(digits, NULL) : strtod(digits, NULL);
  *s = ahead;
  return true;
}

bool scan_accept_symbolic(scanner *s, scan_word *symbolic) {
  scan_peek(s);
  scanner ahead = *s;
  const char *end = s->at;
  bool names_symbol = false, after_word = false;
  int depth = 0;
  for (char c; (c = scan_peek(&ahead)) && (depth || !strchr(",):", c)); end = ahead.at) {
    uint64_t value;
    scan_word word = scan_any_word(&ahead);
    if (c == '"' && !word.length) {
      names_symbol = true;
      for (ahead.at++; ahead.at + 1 < ahead.end && *ahead.at != '"'; ahead.at++)
        ahead.at += *ahead.at == '\\';
      ahead.at += ahead.at < ahead.end;
      continue;
    }
    if (word.length && after_word) break; /* a modifier */
    after_word = word.length || c == ')' || c == '|';
    if (word.length) {
      names_symbol |= !word_value(word, &value) && (!is_digit(c) || strchr("fb", word.text[word.length - 1]));
    } else {
      depth += (c == '(') - (c == ')');
      ahead.at++;
    }
  }
  if (!names_symbol) return false;
  *symbolic = (scan_word){s->at, (size_t)(end - s->at)};
  s->at = end;
  return true;
}

uint32_t scan_list(scanner *s, unsigned width, unsigned most, unsigned *count) {
  uint32_t bits = 0;
  *count = 0;
  scan_expect(s, "[", "expected '['");
  do bits |= (uint32_t)scan_integer_in(s, 0, (int64_t)low_bits(width)) << width * (*count)++;
  while (*count < most && scan_accept(s, ","));
  scan_expect(s, "]", "expected ']'");
  return bits;
}
