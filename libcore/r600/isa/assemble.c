/* Reads what print.c and disassemble.c write. Statements have sizes that do not depend on labels, so a first
 * pass finds the labels and a second makes the bytes. */
#include <stdlib.h>

#include "r600/isa/tables.h"
#include "support/bits.h"
#include "target/scanner.h"

typedef struct label {
  scan_word name;
  uint32_t address;
} label;

typedef struct assembler {
  job *job;
  const chip *chip;
  buffer *out;
  size_t start; /* of the program in `out` */
  scanner s;
  vec(label) labels; /* sorted after the first pass */
  bool labels_known;
  bool in_group;
  r600_group group;
  uint8_t slots[R600_MAX_SLOTS]; /* as written */
  unsigned literals_given;       /* a bit for each */
} assembler;

static int compare_labels(const void *left, const void *right) {
  scan_word a = ((const label *)left)->name, b = ((const label *)right)->name;
  int order = memcmp(a.text, b.text, MIN(a.length, b.length));
  return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* ---- Operands. A name such as R1.x is scanned as one word, and R1[AR].x as three. ---- */

static scan_word scan_stem(scanner *s) {
  scan_word word = scan_name(s);
  const char *dot = memchr(word.text, '.', word.length);
  if (dot) s->at = dot;
  return (scan_word){word.text, (size_t)(s->at - word.text)};
}

static bool names_gpr(scan_word word, unsigned *gpr) {
  return word_drop_prefix(&word, "R") && word_number(word, gpr) && *gpr < R600_SELECT_KCACHE0;
}

static void parse_register(scanner *s, uint8_t *gpr, bool *relative) {
  unsigned number = 0;
  if (!names_gpr(scan_stem(s), &number)) scan_fail(s, "expected a register from R0 to R127");
  *gpr = (uint8_t)number;
  *relative = scan_accept(s, "[AR]");
}

static void parse_swizzle(scanner *s, uint8_t *swizzle, unsigned count, unsigned letters) {
  scan_expect(s, ".", "expected '.' and a swizzle");
  for (unsigned i = 0; i < count; i++) {
    const char *letter = s->at < s->end ? memchr(R600_SWIZZLE_LETTERS, *s->at, letters) : NULL;
    swizzle[i] =
        (uint8_t)(letter ? (unsigned)(letter - R600_SWIZZLE_LETTERS) : scan_fail(s, "expected a channel"));
    s->at += letter != NULL;
  }
}

static unsigned parse_select(scanner *s) {
  scan_word word = scan_stem(s);
  unsigned select;
  if (names_gpr(word, &select)) return select;
  for (select = R600_SELECT_QUEUE_A; select <= R600_SELECT_PS; select++)
    if (word_is(word, r600_select_name(select))) return select;
  const r600_select_file *file = r600_select_files;
  while (file->prefix && !word_is(word, file->prefix)) file++;
  if (!file->prefix) return scan_fail(s, "expected a source");
  scan_expect(s, "[", "expected '['");
  select = file->first + (unsigned)scan_integer_in(s, 0, file->count - 1);
  scan_expect(s, "]", "expected ']'");
  return select;
}

static void parse_literal(assembler *a, unsigned channel) {
  scanner *s = &a->s;
  scan_expect(s, "(", "expected the literal's value in parentheses");
  double real;
  uint32_t value;
  if (scan_accept_float(s, &real)) {
    float narrow = (float)real;
    memcpy(&value, &narrow, sizeof value);
  } else {
    value = (uint32_t)scan_integer_in(s, INT32_MIN, UINT32_MAX);
  }
  scan_expect(s, ")", "expected ')'");
  if ((a->literals_given >> channel & 1) && a->group.literals[channel] != value)
    scan_fail(s, "the literal already has another value");
  a->literals_given |= 1U << channel;
  a->group.literals[channel] = value;
  a->group.literal_count = (uint8_t)MAX(a->group.literal_count, channel + 1);
}

static void parse_source(assembler *a, r600_source *src) {
  scanner *s = &a->s;
  src->negate = scan_accept(s, "-");
  src->absolute = scan_accept(s, "|");
  src->select = (uint16_t)parse_select(s);
  src->relative = scan_accept(s, "[AR]");
  if (scan_peek(s) == '.') parse_swizzle(s, &src->channel, 1, 4);
  if (src->select == R600_SELECT_LITERAL) parse_literal(a, src->channel);
  if (src->absolute) scan_expect(s, "|", "expected '|'");
}

static void parse_members(scanner *s, const r600_kind *kind, void *record) {
  while (scan_peek(s) && scan_peek(s) != '}') {
    scan_word name = scan_name(s);
    unsigned i = 0;
    while (i < kind->count && (i == kind->op_index || !word_is(name, kind->members[i].name))) i++;
    if (i == kind->count) {
      scan_fail(s, "the instruction has no such field");
      return;
    }
    const r600_member *member = &kind->members[i];
    int64_t max = member->is_bool ? 1 : member->is_signed ? INT8_MAX : (int64_t)low_bits(8U * member->size);
    scan_expect(s, "=", "expected '='");
    r600_set_member(member, record, (uint32_t)scan_integer_in(s, member->is_signed ? INT8_MIN : 0, max));
  }
}

/* ---- Statements ---- */

static r600_op parse_opcode(assembler *a) {
  scan_word word = scan_name(&a->s);
  for (unsigned op = 1; op < R600_OP_COUNT; op++)
    if (word_is(word, r600_infos[op].name))
      return r600_has(a->chip, op) ? op : scan_fail(&a->s, "the chip lacks this opcode");
  return scan_fail(&a->s, "there is no such opcode");
}

static void parse_alu(assembler *a) {
  static const char *const slot_names[R600_MAX_SLOTS] = {"x", "y", "z", "w", "t"};
  scanner *s = &a->s;
  if (a->group.count == R600_MAX_SLOTS) {
    scan_fail(s, "expected '}'");
    return;
  }
  a->slots[a->group.count] =
      (uint8_t)scan_choice(s, slot_names, R600_MAX_SLOTS, "expected a slot: x, y, z, w or t");
  scan_expect(s, ":", "expected ':'");
  r600_alu *alu = &a->group.alus[a->group.count++];
  alu->op = (uint16_t)parse_opcode(a);
  alu->write = !scan_accept(s, "_");
  if (alu->write) parse_register(s, &alu->dst_gpr, &alu->dst_relative);
  parse_swizzle(s, &alu->dst_channel, 1, 4);
  for (unsigned i = 0; i < r600_info_of(alu->op)->src_count; i++) {
    scan_expect(s, ",", "expected another source");
    parse_source(a, &alu->srcs[i]);
  }
  parse_members(s, &r600_alu_kind, alu);
}

static void end_group(assembler *a) {
  uint32_t words[R600_MAX_GROUP_WORDS];
  uint8_t slots[R600_MAX_SLOTS];
  buffer_append(a->out, words, sizeof *words * r600_encode_group(a->job, a->chip, &a->group, words));
  r600_group_slots(a->chip, &a->group, slots);
  if (memcmp(slots, a->slots, a->group.count) != 0) scan_fail(&a->s, "the hardware would use other slots");
  a->in_group = false;
}

static void parse_fetch(assembler *a, r600_op op) {
  scanner *s = &a->s;
  r600_fetch fetch = {.op = (uint16_t)op};
  uint32_t words[4];
  parse_register(s, &fetch.dst_gpr, &fetch.dst_relative);
  parse_swizzle(s, fetch.dst_swizzle, 4, 8);
  scan_expect(s, ",", "expected ','");
  parse_register(s, &fetch.src_gpr, &fetch.src_relative);
  parse_swizzle(s, fetch.src_swizzle, r600_info_of(op)->format == R600_FORMAT_TEXTURE ? 4 : 1, 8);
  parse_members(s, &r600_fetch_kind, &fetch);
  if (s->problem) return;
  r600_encode_fetch(a->job, a->chip, &fetch, words);
  buffer_append(a->out, words, sizeof words);
}

static uint32_t parse_address(assembler *a) {
  label wanted = {scan_name(&a->s), 0};
  if (!a->labels_known) return 0;
  const label *found =
      a->labels.count ? bsearch(&wanted, a->labels.at, a->labels.count, sizeof wanted, compare_labels) : NULL;
  return found ? found->address : scan_fail(&a->s, "there is no such label");
}

static void parse_cf(assembler *a, r600_op op) {
  scanner *s = &a->s;
  unsigned format = r600_info_of(op)->format;
  r600_cf cf = {.op = (uint16_t)op};
  uint32_t words[2];
  if (format == R600_FORMAT_RAT_WRITE) cf.rat_op = (uint16_t)parse_opcode(a);
  if (format >= R600_FORMAT_EXPORT) parse_register(s, &cf.gpr, &cf.relative);
  if (format == R600_FORMAT_EXPORT) parse_swizzle(s, cf.swizzle, 4, 8);
  if (scan_accept(s, "@")) cf.address = parse_address(a);
  parse_members(s, &r600_cf_kind, &cf);
  if (s->problem) return;
  r600_encode_cf(a->job, a->chip, &cf, words);
  buffer_append(a->out, words, sizeof words);
}

static void parse_data(assembler *a, unsigned size) {
  do {
    uint32_t value = (uint32_t)scan_integer_in(&a->s, -(1LL << (8 * size - 1)), (int64_t)low_bits(8 * size));
    buffer_append(a->out, &value, size);
  } while (scan_accept(&a->s, ","));
}

static void parse_label(assembler *a) {
  scanner ahead = a->s;
  scan_word name = scan_name(&ahead);
  if (!name.length || !scan_accept(&ahead, ":")) return;
  size_t offset = a->out->size - a->start;
  a->s = ahead;
  if (offset % 8) scan_fail(&a->s, "a label must be at a multiple of eight bytes");
  if (!a->labels_known) vec_push(&a->job->arena, a->labels, (label){name, (uint32_t)(offset / 8)});
}

static void parse_outside_group(assembler *a) {
  scanner *s = &a->s;
  parse_label(a);
  if (scan_accept(s, "{")) {
    a->in_group = true;
    a->group = (r600_group){0};
    a->literals_given = 0;
  } else if (scan_accept(s, ".long")) {
    parse_data(a, 4);
  } else if (scan_accept(s, ".byte")) {
    parse_data(a, 1);
  } else if (scan_accept(s, ".align_fetch")) {
    while ((a->out->size - a->start) % 16) buffer_append(a->out, "", 1);
  } else if (scan_peek(s)) {
    r600_op op = parse_opcode(a);
    const r600_kind *kind = r600_kind_of(r600_info_of(op)->format);
    if (kind == &r600_alu_kind) scan_fail(s, "an ALU instruction must be in a group");
    (kind == &r600_fetch_kind ? parse_fetch : parse_cf)(a, op);
  }
}

static void parse_line(assembler *a) {
  scanner *s = &a->s;
  if (!a->in_group) parse_outside_group(a);
  if (a->in_group && scan_peek(s) && scan_peek(s) != '}') parse_alu(a);
  if (a->in_group && scan_accept(s, "}")) end_group(a);
  if (scan_peek(s) || s->at != s->end) scan_fail(s, "expected the end of the line");
}

static void run_pass(assembler *a, const char *text, const char *end) {
  a->out->size = a->start;
  uint32_t line_before = a->job->line;
  while (text < end) {
    const char *line = text;
    a->s = scan_line(&text, end);
    a->job->line++;
    parse_line(a);
    if (a->s.problem) job_fail(a->job, "column %td: %s", a->s.problem_at - line + 1, a->s.problem);
  }
  if (a->in_group) job_fail(a->job, "the last group has no '}'");
  a->job->line = line_before;
}

void r600_assemble(buffer *out, const chip *c, const char *text, size_t length) {
  assembler a = {out->arena->job, c, out, .start = out->size};
  run_pass(&a, text, text + length);

  if (a.labels.count) qsort(a.labels.at, a.labels.count, sizeof *a.labels.at, compare_labels);
  for (const label *l = a.labels.at; a.labels.count && l + 1 < a.labels.at + a.labels.count; l++)
    if (compare_labels(l, l + 1) == 0)
      job_fail(a.job, "the label %.*s is defined twice", (int)MIN(l->name.length, 100), l->name.text);
  a.labels_known = true;
  run_pass(&a, text, text + length);
}
