/* ALU groups and clauses.
 *
 * In each of three cycles a group reads one GPR in each channel, and an instruction's bank swizzle says in
 * which cycle each source is read. The trans slot reads its constants, at most two, in the first cycles. */
#include "r600/schedule/clauses.h"

enum { LINE_DWORDS = 64, WINDOW_LINES = 2, MAX_GROUP_SIZE = R600_MAX_GROUP_WORDS / 2 };

static const uint8_t vector_cycles[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};
static const uint8_t trans_cycles[][3] = {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}};

static r600_clause *open_clause(const r600_writer *w, r600_op op) {
  return w->is_open && vec_last(w->code->clauses).cf.op == op ? &vec_last(w->code->clauses) : NULL;
}

void r600_end_clause(r600_writer *w) {
  w->is_open = false;
  w->group++;
}

void r600_add_control(r600_writer *w, r600_cf cf) {
  r600_end_clause(w);
  vec_push(ir_scratch(w->f), w->code->clauses, (r600_clause){.cf = cf});
}

static r600_clause *clause_for(r600_writer *w, r600_op op) {
  if (!open_clause(w, op)) vec_push(ir_scratch(w->f), w->code->clauses, (r600_clause){.cf = {.op = op}});
  w->is_open = true;
  return &vec_last(w->code->clauses);
}

void r600_reopen(r600_writer *w, const ir_block *block) {
  w->code = &w->blocks[block->index];
  w->is_open = w->code->clauses.count && vec_last(w->code->clauses).cf.op == R600_CF_ALU &&
               !vec_last(w->code->clauses).is_sealed;
}

void r600_begin_group(r600_writer *w, bool continues) {
  const r600_clause *clause = open_clause(w, R600_CF_ALU);
  /* There is room for this group, a second half and a no-op behind that. */
  if (!continues && (!clause || clause->cf.count + 2U * MAX_GROUP_SIZE + 1 > w->alu_clause)) {
    r600_end_clause(w);
    clause = NULL;
  }
  w->is_second_half = continues;
  w->ports = (r600_ports){0};
  if (clause) memcpy(w->ports.windows, clause->cf.kcache, sizeof w->ports.windows);
}

static bool name_inline_constant(uint32_t bits, bool is_float, r600_source *source) {
  enum { ONE = 0x3f800000, HALF = 0x3f000000 };
  uint32_t magnitude = is_float ? bits & INT32_MAX : bits;
  if (magnitude == ONE || magnitude == HALF) {
    source->select = magnitude == ONE ? R600_SELECT_ONE : R600_SELECT_HALF;
    source->negate ^= magnitude != bits && !source->absolute;
    return true;
  }
  source->select = !bits ? R600_SELECT_ZERO : bits == 1 ? R600_SELECT_ONE_INT : R600_SELECT_MINUS_ONE_INT;
  return bits + 1 <= 2;
}

static bool name_literal(r600_ports *ports, ir_value v, r600_source *source) {
  unsigned i = 0;
  while (i < ports->literal_count && ports->literals[i] != v) i++;
  if (i == R600_MAX_LITERALS) return false;
  if (i == ports->literal_count) ports->literals[ports->literal_count++] = v;
  source->select = R600_SELECT_LITERAL;
  source->channel = (uint8_t)i;
  return true;
}

static bool name_cached_constant(r600_ports *ports, unsigned bank, uint32_t dword, r600_source *source) {
  uint32_t pair = dword / 2 * R600_CONSTANT_BUFFERS + bank + 1;
  uint32_t *port = &ports->constants[ports->constants[0] && ports->constants[0] != pair];
  if (*port && *port != pair) return false;
  *port = pair;
  r600_kcache wanted = {
      .bank = (uint8_t)bank, .mode = R600_KCACHE_LOCK_2, .line = dword / LINE_DWORDS & -WINDOW_LINES};
  for (unsigned i = 0; i < COUNT_OF(ports->windows); i++) {
    r600_kcache *window = &ports->windows[i];
    if (window->mode && (window->bank != bank || window->line != wanted.line)) continue;
    *window = wanted;
    source->select = (i ? R600_SELECT_KCACHE1 : R600_SELECT_KCACHE0) +
                     dword % (WINDOW_LINES * LINE_DWORDS) / R600_CHANNELS;
    source->channel = dword % R600_CHANNELS;
    return true;
  }
  return false;
}

static bool name_constant(r600_writer *w, ir_value v, bool is_float, r600_source *source) {
  const ir_inst *def = ir_def_of(w->f, v);
  if (def && def->op == R600_P_CONSTANT)
    return name_cached_constant(&w->ports, def->imm, (uint32_t)def->offset, source);
  if (def && def->op == R600_P_SPECIAL) {
    source->select = (uint16_t)def->imm;
    return true;
  }
  uint32_t bits = ir_is_const(w->f, v) ? (uint32_t)ir_const_value(w->f, v) : 0;
  return (!def && name_inline_constant(bits, is_float, source)) || name_literal(&w->ports, v, source);
}

/* A relative GPR shares a port with no other. */
static bool reserve_gprs(r600_ports *ports, const r600_alu *alu, const uint8_t *cycles,
                         unsigned first_cycle) {
  uint8_t gprs[R600_READ_CYCLES][R600_CHANNELS];
  memcpy(gprs, ports->gprs, sizeof gprs);
  for (unsigned i = 0; i < r600_info_of(alu->op)->src_count; i++) {
    r600_source source = alu->srcs[i];
    bool is_gpr = source.select < R600_SELECT_KCACHE0;
    if ((is_gpr || source.select >= R600_SELECT_PV || source.select == R600_SELECT_POP_A) &&
        cycles[i] < first_cycle)
      return false;
    if (!is_gpr) continue;
    uint8_t *port = &gprs[cycles[i]][source.channel],
            wanted = source.relative ? UINT8_MAX : source.select + 1;
    if (*port && *port != wanted) return false;
    *port = wanted;
  }
  memcpy(ports->gprs, gprs, sizeof gprs);
  return true;
}

bool r600_add_to_group(r600_writer *w, unsigned slot, r600_alu alu, const r600_input *inputs) {
  const r600_info *info = r600_info_of(alu.op);
  unsigned constants = 0;
  for (unsigned i = 0; i < info->src_count; i++) {
    alu.srcs[i] = inputs[i].source;
    if (!inputs[i].constant) continue;
    if (!name_constant(w, inputs[i].constant, info->traits & R600_FLOAT_SOURCES, &alu.srcs[i])) return false;
    constants++;
  }
  bool is_trans = slot == R600_SLOT_T;
  if (w->ports.slots >> slot & 1 || (is_trans && constants > 2)) return false;
  for (size_t i = 0; i < (is_trans ? COUNT_OF(trans_cycles) : COUNT_OF(vector_cycles)); i++) {
    const uint8_t *cycles = is_trans ? trans_cycles[i] : vector_cycles[i];
    if (!reserve_gprs(&w->ports, &alu, cycles, is_trans ? constants : 0)) continue;
    alu.bank_swizzle = (uint8_t)i;
    w->ports.slots |= 1 << slot;
    w->alus[slot] = alu;
    return true;
  }
  return false;
}

static void append_group(const r600_writer *w, r600_clause *clause, const r600_group *group) {
  vec_reserve(ir_scratch(w->f), clause->words, clause->words.count + R600_MAX_GROUP_WORDS);
  clause->words.count +=
      r600_encode_group(ir_job(w->f), w->chip, group, clause->words.at + clause->words.count);
  clause->cf.count += r600_group_size(group);
}

void r600_end_group(r600_writer *w) {
  r600_clause *clause = clause_for(w, R600_CF_ALU);
  r600_group group;
  group.count = 0;
  group.literal_count = w->ports.literal_count;
  bool writes_relative = false;
  for (unsigned left = w->ports.slots; left; left &= left - 1) {
    const r600_alu *alu = &w->alus[trailing_zeros(left)];
    group.alus[group.count++] = *alu;
    writes_relative |= alu->dst_relative;
    clause->is_sealed |= alu->op == R600_GROUP_BARRIER || r600_info_of(alu->op)->traits & R600_KILLS;
  }
  for (unsigned i = 0; i < R600_MAX_LITERALS; i++) {
    const ir_inst *address = i < group.literal_count ? ir_def_of(w->f, w->ports.literals[i]) : NULL;
    group.literals[i] =
        i < group.literal_count && !address ? (uint32_t)ir_const_value(w->f, w->ports.literals[i]) : 0;
    uint64_t offset = 4ULL * (clause->words.count + 2 * group.count + i);
    if (address)
      vec_push(ir_scratch(w->f), clause->relocations,
               (object_relocation){offset, address->offset, address->imm, RELOC_ABS32});
  }
  memcpy(clause->cf.kcache, w->ports.windows, sizeof clause->cf.kcache);
  append_group(w, clause, &group);
  w->group++;
  if (!writes_relative || !chip_has(w->chip, FEATURE_RELATIVE_WRITE_HAZARD)) return;
  append_group(w, clause, &(r600_group){.count = 1, .alus = {{.op = R600_NOP}}});
  w->group++;
}

/* Before Evergreen, a vertex fetch cannot be in a texture clause. */
void r600_add_fetch(r600_writer *w, const r600_fetch *fetch) {
  r600_op op = R600_CF_TC;
  if (r600_info_of(fetch->op)->format != R600_FORMAT_TEXTURE && r600_has(w->chip, R600_CF_VTX_TC))
    op = chip_has(w->chip, FEATURE_VERTEX_CACHE) ? R600_CF_VC : R600_CF_VTX_TC;
  r600_clause *clause = clause_for(w, op);
  vec_reserve(ir_scratch(w->f), clause->words, clause->words.count + 4);
  r600_encode_fetch(ir_job(w->f), w->chip, fetch, clause->words.at + clause->words.count);
  clause->words.count += 4;
  clause->cf.count++;
  w->group++;
}
