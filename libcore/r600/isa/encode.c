/* Between instructions and words, both ways. */
#include "r600/isa/tables.h"
#include "support/bits.h"

bool r600_has(const chip *c, r600_op op) {
  return c->r600 && op < R600_OP_COUNT && c->r600->opcodes[op].exists;
}
unsigned r600_slots_of(const chip *c, r600_op op) { return c->r600->opcodes[op].slots; }
unsigned r600_width_of(const chip *c, r600_op op) { return c->r600->opcodes[op].width; }

bool r600_group_slots(const chip *c, const r600_group *group, uint8_t slots[R600_MAX_SLOTS]) {
  unsigned next = 0;
  for (unsigned i = 0; i < group->count && i < R600_MAX_SLOTS; i++) {
    unsigned allowed = r600_slots_of(c, group->alus[i].op), slot = group->alus[i].dst_channel % 4;
    if (slot < next || allowed == R600_TRANS_SLOT) slot = R600_SLOT_T;
    if (slot < next || !(allowed >> slot & 1)) return false;
    slots[i] = (uint8_t)slot;
    next = slot + 1;
  }
  return group->count && group->count <= R600_MAX_SLOTS;
}

/* One past the highest literal that a source names. */
static unsigned literals_named(const r600_group *group) {
  unsigned count = 0;
  for (const r600_alu *alu = group->alus; alu < group->alus + group->count; alu++)
    for (unsigned i = 0; i < r600_info_of(alu->op)->src_count; i++)
      if (alu->srcs[i].select == R600_SELECT_LITERAL) count = MAX(count, alu->srcs[i].channel + 1U);
  return count;
}

/* ---- Encoding ---- */

static _Noreturn void refuse(job *j, const chip *c, r600_op op, const char *problem) {
  job_fail(j, "cannot encode %s for %s: %s", r600_info_of(op < R600_OP_COUNT ? op : R600_INVALID)->name,
           c->name, problem);
}

static const r600_info *checked_info(job *j, const chip *c, const r600_kind *kind, r600_op op) {
  if (!r600_has(c, op)) refuse(j, c, op, "the chip lacks the opcode");
  const r600_info *info = r600_info_of(op);
  if (r600_kind_of(info->format) != kind || info->format == R600_FORMAT_RAT_OP)
    refuse(j, c, op, "the opcode is of another kind");
  return info;
}

/* Ors the fields into zeroed words. */
static void pack(job *j, const chip *c, const r600_kind *kind, r600_op op, const void *record,
                 uint32_t *words) {
  const r600_layout *layout = &c->r600->layouts[r600_info_of(op)->format];
  uint32_t values[R600_MAX_MEMBERS];
  for (unsigned i = 0; i < kind->count; i++) {
    const r600_member *member = &kind->members[i];
    r600_place place = layout->places[i];
    int64_t value = i == kind->op_index ? c->r600->opcodes[op].number : r600_member_value(member, record);
    int64_t min = member->is_signed ? -((1LL << place.bits) / 2) : place.less;
    if ((uint64_t)(value - min) >> place.bits)
      refuse(j, c, op,
             place.bits
                 ? arena_format(&j->scratch, "%s is %lld, which is not from %lld to %lld", member->name,
                                (long long)value, (long long)min, (long long)min + (1LL << place.bits) - 1)
                 : arena_format(&j->scratch, "it has no field for %s", member->name));
    values[i] = (uint32_t)(value - place.less);
  }
  words[layout->fixed_word] |= layout->fixed_value;
  for (const r600_piece *piece = layout->pieces; piece < layout->pieces + layout->piece_count; piece++)
    words[piece->word] |= (uint32_t)(values[piece->member] >> piece->from & low_bits(piece->bits))
                          << piece->shift;
}

unsigned r600_encode_group(job *j, const chip *c, const r600_group *group,
                           uint32_t words[R600_MAX_GROUP_WORDS]) {
  if (!group->count || group->count > R600_MAX_SLOTS)
    refuse(j, c, R600_INVALID, "a group has one to five instructions");
  memset(words, 0, sizeof *words * R600_MAX_GROUP_WORDS);
  for (unsigned i = 0; i < group->count; i++) {
    r600_alu alu = group->alus[i];
    if (checked_info(j, c, &r600_alu_kind, alu.op)->format == R600_FORMAT_OP3) {
      if (!alu.write) refuse(j, c, alu.op, "an instruction with three sources always writes its result");
      alu.write = false;
    }
    pack(j, c, &r600_alu_kind, alu.op, &alu, words + (size_t)2 * i);
  }
  uint8_t slots[R600_MAX_SLOTS];
  if (!r600_group_slots(c, group, slots)) refuse(j, c, group->alus[0].op, "its group does not fit the slots");
  if (group->literal_count != literals_named(group))
    refuse(j, c, group->alus[0].op, "its group does not have the literals that it names");
  words[2 * group->count - 2] |= 1U << R600_LAST_BIT;
  memcpy(words + (size_t)2 * group->count, group->literals, sizeof *words * group->literal_count);
  return 2 * r600_group_size(group);
}

void r600_encode_fetch(job *j, const chip *c, const r600_fetch *fetch, uint32_t words[4]) {
  checked_info(j, c, &r600_fetch_kind, fetch->op);
  memset(words, 0, sizeof *words * 4);
  pack(j, c, &r600_fetch_kind, fetch->op, fetch, words);
}

void r600_encode_cf(job *j, const chip *c, const r600_cf *cf, uint32_t words[2]) {
  r600_cf fields = *cf;
  unsigned format = checked_info(j, c, &r600_cf_kind, cf->op)->format;
  if (format == R600_FORMAT_RAT_WRITE) {
    if (!r600_has(c, cf->rat_op) || r600_info_of(cf->rat_op)->format != R600_FORMAT_RAT_OP)
      refuse(j, c, cf->op, "the chip lacks its operation");
    fields.rat_op = c->r600->opcodes[cf->rat_op].number;
  }
  if (format == R600_FORMAT_FETCH_CLAUSE && cf->address % 2)
    refuse(j, c, cf->op, "the clause is not aligned");
  if (format == R600_FORMAT_FETCH_CLAUSE && cf->count > c->max_fetches)
    refuse(j, c, cf->op, "the clause is too long");
  words[0] = words[1] = 0;
  pack(j, c, &r600_cf_kind, cf->op, &fields, words);
}

/* ---- Decoding ---- */

/* `ignored` are bits of the first word that belong to no member. */
static bool unpack_as(const chip *c, r600_format format, const uint32_t words[4], uint32_t ignored,
                      void *record) {
  const r600_layout *layout = &c->r600->layouts[format];
  const r600_kind *kind = r600_kind_of(format);
  if (!layout->places || (words[layout->fixed_word] & layout->fixed_mask) != layout->fixed_value)
    return false;
  for (unsigned i = 0; i < 4; i++)
    if (words[i] &
        ~(layout->used[i] | (i == layout->fixed_word ? layout->fixed_mask : 0) | (i ? 0 : ignored)))
      return false;
  uint32_t values[R600_MAX_MEMBERS] = {0};
  for (const r600_piece *piece = layout->pieces; piece < layout->pieces + layout->piece_count; piece++)
    values[piece->member] |= (uint32_t)(words[piece->word] >> piece->shift & low_bits(piece->bits))
                             << piece->from;
  uint32_t *op = &values[kind->op_index];
  if (*op >= R600_MAX_NUMBER || !(*op = c->r600->ops[format][*op])) return false;
  memset(record, 0, kind->size);
  for (unsigned i = 0; i < kind->count; i++) {
    r600_place place = layout->places[i];
    bool extend = kind->members[i].is_signed && place.bits;
    r600_set_member(&kind->members[i], record,
                    extend ? (uint32_t)sign_extend(values[i], place.bits) : values[i] + place.less);
  }
  return true;
}

/* The opcodes of the formats of one kind do not collide, so at most one format takes the words. */
static bool unpack(const chip *c, r600_format first, r600_format last, const void *bytes, size_t size,
                   void *record) {
  uint32_t words[4] = {0};
  memcpy(words, bytes, size);
  for (unsigned format = first; c->r600 && format <= last; format++)
    if (unpack_as(c, format, words, first == R600_FORMAT_OP2 ? 1U << R600_LAST_BIT : 0, record)) return true;
  return false;
}

unsigned r600_decode_group(const chip *c, const void *bytes, size_t size, r600_group *group) {
  const unsigned char *at = bytes;
  memset(group, 0, sizeof *group);
  for (bool last = false; !last; at += 8, size -= 8) {
    if (size < 8 || group->count == R600_MAX_SLOTS) return 0;
    r600_alu *alu = &group->alus[group->count++];
    if (!unpack(c, R600_FORMAT_OP2, R600_FORMAT_LDS, at, 8, alu)) return 0;
    alu->write |= r600_info_of(alu->op)->format == R600_FORMAT_OP3;
    last = at[R600_LAST_BIT / 8] >> R600_LAST_BIT % 8;
  }
  group->literal_count = (uint8_t)literals_named(group);
  if (size < sizeof(uint32_t) * align_up(group->literal_count, 2)) return 0;
  memcpy(group->literals, at, sizeof(uint32_t) * group->literal_count);
  return 8 * r600_group_size(group);
}

unsigned r600_decode_fetch(const chip *c, const void *bytes, size_t size, r600_fetch *fetch) {
  return size >= 16 && unpack(c, R600_FORMAT_VERTEX, R600_FORMAT_MEMORY_READ, bytes, 16, fetch) ? 16 : 0;
}

unsigned r600_decode_cf(const chip *c, const void *bytes, size_t size, r600_cf *cf) {
  if (size < 8 || !unpack(c, R600_FORMAT_FLOW, R600_FORMAT_RAT_WRITE, bytes, 8, cf)) return 0;
  if (r600_info_of(cf->op)->format != R600_FORMAT_RAT_WRITE) return 8;
  cf->rat_op = c->r600->ops[R600_FORMAT_RAT_OP][cf->rat_op];
  return cf->rat_op ? 8 : 0;
}
