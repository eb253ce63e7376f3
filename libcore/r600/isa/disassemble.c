/* The listing of a whole program. A first walk finds the control flow and its clauses, and a second lists
 * each place as what the first found there. */
#include "r600/isa/tables.h"

typedef enum content { DATA, CONTROL, GROUP, FETCH, CONTINUATION } content;

/* A pair of words. */
typedef struct place {
  uint8_t content;
  bool labelled;
} place;

typedef struct lister {
  buffer *out;
  const chip *chip;
  const unsigned char *bytes;
  size_t count;
  place *places;
} lister;

static const unsigned char *bytes_at(const lister *l, size_t index) { return l->bytes + 8 * index; }

/* A group is listed only if its text says all: it fits the slots, and any padding is zero. */
static unsigned listable_group(const lister *l, size_t index, size_t end, r600_group *group) {
  uint8_t slots[R600_MAX_SLOTS];
  uint32_t zero = 0, named = 0;
  unsigned size = r600_decode_group(l->chip, bytes_at(l, index), 8 * (end - index), group);
  if (!size || !r600_group_slots(l->chip, group, slots)) return 0;
  for (const r600_alu *alu = group->alus; alu < group->alus + group->count; alu++)
    for (unsigned i = 0; i < r600_info_of(alu->op)->src_count; i++)
      if (alu->srcs[i].select == R600_SELECT_LITERAL) named |= 1U << alu->srcs[i].channel;
  for (size_t i = 0; i < size / 4 - 2U * group->count; i++)
    if (!(named >> i & 1) && memcmp(bytes_at(l, index + group->count) + 4 * i, &zero, 4) != 0) return 0;
  return size;
}

static void mark_clause(lister *l, const r600_cf *cf, bool fetches) {
  size_t end = MIN((size_t)cf->address + (fetches ? 2U : 1U) * cf->count, l->count);
  r600_group group;
  r600_fetch fetch;
  for (size_t index = cf->address, size; index < end; index += size) {
    size = (fetches ? r600_decode_fetch(l->chip, bytes_at(l, index), 8 * (end - index), &fetch)
                    : listable_group(l, index, end, &group)) /
           8;
    for (size_t i = 0; i < size; i++)
      if (l->places[index + i].content != DATA) return;
    if (!size) return;
    for (size_t i = 0; i < size; i++)
      l->places[index + i].content = i ? CONTINUATION : fetches ? FETCH : GROUP;
  }
}

static bool names_place(const r600_cf *cf) {
  const r600_info *info = r600_info_of(cf->op);
  return (info->traits & R600_HAS_TARGET) || info->format == R600_FORMAT_FETCH_CLAUSE ||
         info->format == R600_FORMAT_ALU_CLAUSE;
}

/* Control flow goes on past the end of the program only as far as something jumps, and a subroutine until it
 * returns. */
static void mark_program(lister *l) {
  size_t furthest = 0;
  bool ended = false;
  r600_cf cf;
  for (size_t index = 0; index < l->count && l->places[index].content == DATA; index++) {
    if (!r600_decode_cf(l->chip, bytes_at(l, index), 8, &cf)) {
      if (ended) return;
      continue;
    }
    /* llc may follow the end with a second one. */
    if (ended && cf.op != R600_CF_END && !(cf.op == R600_CF_NOP && cf.end_of_program)) return;
    const r600_info *info = r600_info_of(cf.op);
    bool fetches = info->format == R600_FORMAT_FETCH_CLAUSE;
    if (fetches && (cf.address % 2 || cf.count > l->chip->max_fetches)) continue;
    l->places[index].content = CONTROL;
    if (fetches || info->format == R600_FORMAT_ALU_CLAUSE) mark_clause(l, &cf, fetches);
    if (names_place(&cf) && cf.address < l->count) l->places[cf.address].labelled = true;
    if (info->traits & R600_HAS_TARGET) furthest = MAX(furthest, cf.address);
    bool ends = chip_has(l->chip, FEATURE_VLIW4) ? cf.op == R600_CF_END : cf.end_of_program;
    ended = (ends || cf.op == R600_CF_RETURN) && index >= furthest;
  }
}

static void list_control(lister *l, size_t index) {
  r600_cf cf;
  r600_decode_cf(l->chip, bytes_at(l, index), 8, &cf);
  r600_print_cf_with(l->out, &cf,
                     names_place(&cf) && cf.address < l->count &&
                         l->places[cf.address].content != CONTINUATION);
}

static void list_group(lister *l, size_t index) {
  r600_group group;
  uint8_t slots[R600_MAX_SLOTS];
  r600_decode_group(l->chip, bytes_at(l, index), 8 * (l->count - index), &group);
  r600_group_slots(l->chip, &group, slots);
  for (unsigned i = 0; i < group.count; i++) {
    buffer_printf(l->out, "%s%c: ", i ? "\n\t  " : "{ ", "xyzwt"[slots[i]]);
    r600_print_alu(l->out, &group.alus[i], group.literals);
  }
  buffer_puts(l->out, " }");
}

static void list_place(lister *l, size_t index) {
  r600_fetch fetch;
  uint32_t words[2];
  if (l->places[index].labelled) buffer_printf(l->out, "L%zu:\n", index);
  buffer_puts(l->out, "\t");
  switch (l->places[index].content) {
  case CONTROL: list_control(l, index); break;
  case GROUP: list_group(l, index); break;
  case FETCH:
    r600_decode_fetch(l->chip, bytes_at(l, index), 16, &fetch);
    r600_print_fetch(l->out, &fetch);
    break;
  default:
    memcpy(words, bytes_at(l, index), sizeof words);
    buffer_printf(l->out, ".long 0x%x, 0x%x", words[0], words[1]);
    break;
  }
  buffer_puts(l->out, "\n");
}

void r600_disassemble(buffer *out, const chip *c, const void *bytes, size_t size) {
  lister l = {out, c, bytes, size / 8, arena_new(out->arena, place, size / 8)};
  mark_program(&l);
  for (size_t index = 0; index < l.count; index++)
    if (l.places[index].content != CONTINUATION) list_place(&l, index);
  for (size_t i = 8 * l.count; i < size; i++) buffer_printf(out, "\t.byte 0x%x\n", l.bytes[i]);
}
