#include "ir/scan.h"

char ir_scan_peek(ir_scanner *s) {
  while (s->at < s->end && (*s->at == ' ' || *s->at == '\t' || *s->at == '\r')) s->at++;
  if (s->at < s->end && *s->at == ';') {
    while (s->at < s->end && *s->at != '\n') s->at++;
  }
  return s->at < s->end ? *s->at : 0;
}

static bool continues_word(const ir_scanner *s, const char *at) {
  return at < s->end && ir_scan_is_word_character(*at);
}

bool ir_scan_accept(ir_scanner *s, const char *token) {
  if (ir_scan_peek(s) != *token) return false;
  size_t length = strlen(token);
  if ((size_t)(s->end - s->at) < length || memcmp(s->at, token, length)) return false;
  if (ir_scan_is_word_character(token[length - 1]) && continues_word(s, s->at + length)) return false;
  s->at += length;
  return true;
}

void ir_scan_expect(ir_scanner *s, const char *token) {
  if (!ir_scan_accept(s, token)) ir_scan_fail(s, arena_format(s->arena, "'%s'", token));
}

int ir_scan_choice(ir_scanner *s, const char *const *names, size_t count) {
  char first = ir_scan_peek(s);
  for (size_t i = 0; i < count; i++) {
    if (names[i] && names[i][0] == first && ir_scan_accept(s, names[i])) return (int)i;
  }
  return -1;
}

static unsigned digit_value(const ir_scanner *s, const char *at) {
  if (at >= s->end) return 16;
  if (*at >= '0' && *at <= '9') return *at - '0';
  return (*at | 0x20) >= 'a' && (*at | 0x20) <= 'f' ? (*at | 0x20) - 'a' + 10 : 16;
}

/* The end of the digits, or null if there is none or the number passes `max`. */
static const char *read_digits(const ir_scanner *s, const char *at, unsigned base, uint64_t max,
                               uint64_t *value) {
  const char *first = at;
  for (*value = 0; digit_value(s, at) < base; at++) {
    if (__builtin_mul_overflow(*value, base, value) ||
        __builtin_add_overflow(*value, digit_value(s, at), value))
      return NULL;
  }
  return at == first || *value > max ? NULL : at;
}

bool ir_scan_numbered(ir_scanner *s, const char *prefix, uint32_t *number) {
  size_t length = strlen(prefix);
  if (ir_scan_peek(s) != *prefix || (size_t)(s->end - s->at) < length || memcmp(s->at, prefix, length))
    return false;
  uint64_t value;
  const char *end = read_digits(s, s->at + length, 10, UINT32_MAX, &value);
  if (!end || continues_word(s, end)) return false;
  s->at = end;
  *number = (uint32_t)value;
  return true;
}

const char *ir_scan_word(ir_scanner *s, size_t *length) {
  ir_scan_peek(s);
  const char *word = s->at;
  while (continues_word(s, s->at)) s->at++;
  *length = (size_t)(s->at - word);
  return word;
}

uint64_t ir_scan_unsigned(ir_scanner *s, uint64_t max) {
  bool hexadecimal = ir_scan_peek(s) == '0' && s->end - s->at > 2 && s->at[1] == 'x';
  uint64_t value;
  const char *end = read_digits(s, s->at + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, max, &value);
  if (!end) ir_scan_fail(s, arena_format(s->arena, "a number up to %llu", (unsigned long long)max));
  s->at = end;
  return value;
}

uint64_t ir_scan_signed(ir_scanner *s) {
  return ir_scan_accept(s, "-") ? 0 - ir_scan_unsigned(s, 1ULL << 63) : ir_scan_unsigned(s, UINT64_MAX);
}

const char *ir_scan_string(ir_scanner *s, size_t *length) {
  ir_scan_expect(s, "\"");
  const char *close = s->at;
  while (close < s->end && *close != '"' && *close != '\n') close++;
  char *text = arena_alloc(s->arena, (size_t)(close - s->at) + 1);
  size_t size = 0;
  for (; s->at < close; size++) {
    if (*s->at != '\\') {
      text[size] = *s->at++;
      continue;
    }
    unsigned high = digit_value(s, s->at + 1);
    if (high > 15 || digit_value(s, s->at + 2) > 15) ir_scan_fail(s, "two hexadecimal digits after '\\'");
    text[size] = (char)(high << 4 | digit_value(s, s->at + 2));
    s->at += 3;
  }
  ir_scan_expect(s, "\"");
  text[size] = 0;
  if (length) *length = size;
  return text;
}

void ir_scan_fail(ir_scanner *s, const char *what) {
  enum { LONGEST_QUOTE = 24 };
  ir_scan_peek(s);
  int length = 0;
  while (length < LONGEST_QUOTE && length < s->end - s->at && s->at[length] != '\n') length++;
  if (!length) job_fail(s->arena->job, "expected %s at the end", what);
  job_fail(s->arena->job, "expected %s at '%.*s'", what, length, s->at);
}
