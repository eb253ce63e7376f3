/* The rules of one ALU group: slots, read ports and constants.
 *
 * A group reads its registers in three cycles. In each, one register per channel can be read, and an
 * instruction's bank swizzle says in which cycle each of its sources is. */
#include "sim/r600/vliw.h"

enum { CYCLES = 3, CONSTANT_PORTS = 2, GPR_SELECTS = 128, RELATIVE_KEY = 1 << 10, LINE_SIZE = 16 };

/* What each port is taken for, plus one. */
typedef struct ports {
  uint16_t gpr[CYCLES][CHANNELS];
  uint16_t constant[CONSTANT_PORTS];
} ports;

int vliw_window_of(unsigned select) {
  if (select - R600_SELECT_KCACHE0 < 2 * KCACHE_WINDOW_SIZE)
    return (int)((select - R600_SELECT_KCACHE0) / KCACHE_WINDOW_SIZE);
  if (select - R600_SELECT_KCACHE2 < 2 * KCACHE_WINDOW_SIZE)
    return (int)(2 + (select - R600_SELECT_KCACHE2) / KCACHE_WINDOW_SIZE);
  return -1;
}

static bool is_constant(unsigned select) {
  return vliw_window_of(select) >= 0 || (select >= R600_SELECT_ZERO && select <= R600_SELECT_LITERAL);
}

static void take_gpr_port(const vliw *v, ports *taken, const r600_source *source, unsigned cycle) {
  uint16_t *port = &taken->gpr[cycle][source->channel],
           key = source->select + (source->relative ? RELATIVE_KEY : 0) + 1;
  if (*port && *port != key)
    vliw_fault(v, "channel %c is read from two registers in cycle %u", "xyzw"[source->channel], cycle);
  *port = key;
}

/* A port gives the first or the second half of one constant. */
static void take_constant_port(const vliw *v, const vliw_step *s, ports *taken, const r600_source *source) {
  const r600_kcache *window = &s->windows[vliw_window_of(source->select)];
  if (source->relative || window->mode == R600_KCACHE_LOCK_LOOP_INDEX || window->index_mode)
    vliw_fault(v, "the simulator has no indexed constants");
  if (source->select % KCACHE_WINDOW_SIZE >= window->mode * LINE_SIZE)
    vliw_fault(v, "the group reads a constant that its clause has not locked");
  uint16_t key = (uint16_t)(source->select * 2 + source->channel / 2 + 1);
  for (unsigned i = 0; i < CONSTANT_PORTS; i++) {
    if (taken->constant[i] && taken->constant[i] != key) continue;
    taken->constant[i] = key;
    return;
  }
  vliw_fault(v, "the group reads more than two halves of constants");
}

static void check_sources(const vliw *v, const vliw_step *s, ports *taken, const r600_alu *alu, bool trans) {
  static const uint8_t vector_cycles[][CYCLES] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0},
                                                  {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};
  static const uint8_t trans_cycles[][CYCLES] = {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}};
  if (alu->bank_swizzle >= (trans ? COUNT_OF(trans_cycles) : COUNT_OF(vector_cycles)))
    vliw_fault(v, "%u is no bank swizzle of its slot", alu->bank_swizzle);
  const uint8_t *cycles = (trans ? trans_cycles : vector_cycles)[alu->bank_swizzle];
  unsigned count = r600_info_of(alu->op)->src_count, constants = 0;
  for (unsigned i = 0; trans && i < count; i++) constants += is_constant(alu->srcs[i].select);
  if (constants > 2) vliw_fault(v, "the trans slot reads more than two constants");
  for (unsigned i = 0; i < count; i++) {
    const r600_source *source = &alu->srcs[i];
    bool gpr = source->select < GPR_SELECTS,
         forwarded = source->select == R600_SELECT_PV || source->select == R600_SELECT_PS;
    if (vliw_window_of(source->select) >= 0) take_constant_port(v, s, taken, source);
    if ((gpr || forwarded) && cycles[i] < constants)
      vliw_fault(v, "the trans slot reads a register in cycle %u, which it needs for a constant", cycles[i]);
    if (!gpr) continue;
    vliw_check_gpr(v, source->select);
    bool shared =
        !trans && i == 1 && source->select == alu->srcs[0].select && source->channel == alu->srcs[0].channel;
    if (!shared) take_gpr_port(v, taken, source, cycles[i]);
  }
}

static void check_width(const vliw *v, const vliw_group *group, unsigned index) {
  const r600_alu *alu = &group->code.alus[index];
  unsigned width = r600_width_of(v->chip, alu->op), held = 0;
  for (unsigned i = 0; i < group->code.count; i++)
    held |= (unsigned)(group->code.alus[i].op == alu->op) << group->slots[i];
  unsigned needed = width == 2 ? 3U << (group->slots[index] & 2) : (unsigned)low_bits(width);
  if (width > 1 && (held & needed) != needed)
    vliw_fault(v, "%s needs %u slots", r600_info_of(alu->op)->name, width);
}

static bool is_relative(const r600_alu *alu) {
  bool relative = alu->dst_relative;
  for (unsigned i = 0; i < r600_info_of(alu->op)->src_count; i++) relative |= alu->srcs[i].relative;
  return relative;
}

void vliw_check_group(vliw *v, const vliw_step *s, const vliw_group *group) {
  ports taken = {0};
  unsigned kinds[SLOT_NOTHING + 1] = {0};
  bool relative = false;
  v->alu = NULL;
  for (unsigned i = 0; i < group->code.count; i++) {
    const r600_alu *alu = &group->code.alus[i];
    slot_kind kind = group->meanings[i]->kind;
    kinds[kind]++;
    relative |= is_relative(alu);
    check_sources(v, s, &taken, alu, group->slots[i] == R600_SLOT_T);
    check_width(v, group, i);
    if (alu->write && kind != SLOT_NOTHING && kind != SLOT_BARRIER) vliw_check_gpr(v, alu->dst_gpr);
    if (is_relative(alu) && alu->index_mode) vliw_fault(v, "the simulator indexes by AR.x only");
    if (kind == SLOT_LDS && group->slots[i]) vliw_fault(v, "an LDS operation must be in slot x");
    if (kind != SLOT_PREDICATE && kind != SLOT_KILL && (alu->update_exec || alu->update_predicate))
      vliw_fault(v, "only a predicate instruction may update the predicate or the active mask");
  }
  if (kinds[SLOT_PREDICATE] > 1 || kinds[SLOT_INDEX] > 1 || kinds[SLOT_KILL] > 1)
    vliw_fault(v, "a group may set one predicate, set one index and have one kill");
  if (kinds[SLOT_INDEX] && relative) vliw_fault(v, "the group both sets and uses the index");
}
