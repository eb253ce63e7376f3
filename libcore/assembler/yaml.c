/* The part of YAML that metadata is written in: block maps and sequences, flow sequences of scalars, and
 * plain, quoted or tagged scalars. It becomes MessagePack, which the readers of notes take from there. */
#include <msgpack.h>

#include "assembler/internal.h"

enum { MAX_DEPTH = 32 };

/* `a->s` is what is left of the current line, and `indent` its column; -1 after the last line. */
typedef struct reader {
  assembler *a;
  const char *terminator;
  ptrdiff_t indent;
} reader;

static bool at_end_of_line(scanner *s) { return !scan_peek(s) || *s->at == '#'; }

static void next_line(reader *r) {
  assembler *a = r->a;
  if (!at_end_of_line(&a->s)) scan_fail(&a->s, "expected the end of the line");
  for (a->s.at = a->s.end; asm_next_line(a); a->s.at = a->s.end) {
    /* Here a semicolon starts no comment. */
    a->s.end = a->next - (a->next[-1] == '\n');
    r->indent = scan_accept(&a->s, r->terminator) ? -1 : a->s.at - a->line;
    if (r->indent < 0 || (!at_end_of_line(&a->s) && !scan_accept(&a->s, "---") && !scan_accept(&a->s, "...")))
      return;
  }
  job_fail(a->job, "expected %s", r->terminator);
}

static msgpack_object string_object(const char *text, size_t length) {
  return (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)length, text}};
}

static char read_escape(scanner *s) {
  static const char letters[] = "0abtnvfre", meanings[] = "\0\a\b\t\n\v\f\r\033";
  const char *letter = strchr(letters, *s->at++);
  if (s->at[-1] != 'x' || s->end - s->at < 2) return *(letter ? &meanings[letter - letters] : s->at - 1);
  const char number[] = {'0', 'x', s->at[0], s->at[1]};
  s->at += 2;
  return (char)scan_integer(&(scanner){.at = number, .end = number + sizeof number});
}

static msgpack_object read_quoted(assembler *a) {
  scanner *s = &a->s;
  buffer text = {.arena = a->arena};
  char quote = *s->at++;
  buffer_puts(&text, "");
  while (s->at < s->end) {
    char c = *s->at++;
    bool doubled = c == '\'' && quote == c && s->at < s->end && *s->at == c;
    if (c == quote && !doubled) return string_object(text.bytes, text.size);
    s->at += doubled;
    if (c == '\\' && quote == '"' && s->at < s->end) c = read_escape(s);
    buffer_append(&text, &c, 1);
  }
  job_fail(a->job, "the string does not end");
}

static bool ends_key(const scanner *s) {
  return *s->at == ':' && (s->at + 1 == s->end || strchr(" \t\r", s->at[1]));
}

static msgpack_object read_scalar(assembler *a, bool in_flow) {
  scanner *s = &a->s;
  bool is_string = scan_accept(s, "!str ");
  if (scan_peek(s) == '\'' || scan_peek(s) == '"') return read_quoted(a);
  scan_word word = {s->at, 0};
  for (; scan_peek(s) && !ends_key(s) && !(in_flow && strchr(",]", *s->at));
       word.length = (size_t)(++s->at - word.text))
    if (*s->at == '#' && s->at[-1] == ' ') break;
  if (!is_string && (word_is(word, "true") || word_is(word, "false")))
    return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = word_is(word, "true")};
  scanner number = {.at = word.text, .end = word.text + word.length};
  int64_t value = scan_term(&number);
  if (is_string || number.problem || scan_peek(&number) || !strchr("-0123456789", word.text[0]))
    return string_object(word.text, word.length);
  return (msgpack_object){word.text[0] == '-' ? MSGPACK_OBJECT_NEGATIVE_INTEGER
                                              : MSGPACK_OBJECT_POSITIVE_INTEGER,
                          .via.i64 = value};
}

static msgpack_object read_inline(assembler *a) {
  if (scan_accept(&a->s, "{}")) return (msgpack_object){.type = MSGPACK_OBJECT_MAP};
  if (!scan_accept(&a->s, "[")) return read_scalar(a, false);
  vec(msgpack_object) items = {0};
  for (bool more = scan_peek(&a->s) != ']'; more; more = scan_accept(&a->s, ",")) {
    msgpack_object item = read_scalar(a, true);
    vec_push(a->arena, items, item);
  }
  scan_expect(&a->s, "]", "expected ']'");
  return (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {items.count, items.at}};
}

static bool starts_item(const reader *r) {
  const scanner *s = &r->a->s;
  return r->indent >= 0 && s->at < s->end && *s->at == '-' &&
         (s->at + 1 == s->end || strchr(" \t\r", s->at[1]));
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static msgpack_object read_node(reader *r, unsigned depth);

/* What follows a key or a dash: on the same line, or indented on the next ones. */
static msgpack_object read_child(reader *r, bool of_key, unsigned depth) {
  assembler *a = r->a;
  ptrdiff_t parent = r->indent;
  if (at_end_of_line(&a->s)) {
    next_line(r);
    bool nested = r->indent > parent || (of_key && r->indent == parent && starts_item(r));
    return nested ? read_node(r, depth + 1) : (msgpack_object){.type = MSGPACK_OBJECT_NIL};
  }
  r->indent = a->s.at - a->line;
  if (!of_key) return read_node(r, depth + 1);
  msgpack_object value = read_inline(a);
  next_line(r);
  return value;
}

static msgpack_object read_sequence(reader *r, unsigned depth) {
  vec(msgpack_object) items = {0};
  for (ptrdiff_t indent = r->indent; r->indent == indent && starts_item(r);) {
    r->a->s.at++;
    msgpack_object item = read_child(r, false, depth);
    vec_push(r->a->arena, items, item);
  }
  return (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {items.count, items.at}};
}

static msgpack_object read_node(reader *r, unsigned depth) {
  assembler *a = r->a;
  if (depth > MAX_DEPTH) job_fail(a->job, "the metadata is nested too deeply");
  if (starts_item(r)) return read_sequence(r, depth);
  vec(msgpack_object_kv) members = {0};
  for (ptrdiff_t indent = r->indent; r->indent == indent;) {
    msgpack_object_kv member = {.key = read_inline(a)};
    if (!scan_accept(&a->s, ":")) {
      if (members.count) job_fail(a->job, "expected a key and ':'");
      next_line(r);
      return member.key;
    }
    member.val = read_child(r, true, depth);
    vec_push(a->arena, members, member);
  }
  return (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {members.count, members.at}};
}
/* NOLINTEND(misc-no-recursion) */

static int append_bytes(void *out, const char *bytes, size_t size) {
  buffer_append(out, bytes, size);
  return 0;
}

void asm_read_yaml(assembler *a, const char *terminator, buffer *out) {
  reader r = {a, terminator, 0};
  next_line(&r);
  msgpack_object root = r.indent < 0 ? (msgpack_object){.type = MSGPACK_OBJECT_MAP} : read_node(&r, 0);
  if (r.indent >= 0) job_fail(a->job, "the line's indentation matches nothing before it");
  if (root.type != MSGPACK_OBJECT_MAP) job_fail(a->job, "the metadata is not a map");
  msgpack_packer packer;
  msgpack_packer_init(&packer, out, append_bytes);
  msgpack_pack_object(&packer, root);
}
