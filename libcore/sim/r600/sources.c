/* The sources of ALU instructions. */
#include "sim/r600/vliw.h"

enum { GPR_SELECTS = 128, CONSTANT_BYTES = 16, LINE_SIZE = 16, PARAMETERS = 32 };

unsigned vliw_indexed_gpr(const vliw *v, const vliw_wave *w, unsigned base, uint64_t lane) {
  if (!w->clause.has_index) vliw_fault(v, "no earlier group of its clause sets the index");
  int64_t gpr = base + (int64_t)(int32_t)vliw_defined(v, &w->clause.index, lane, "a register index");
  if (gpr < 0 || gpr >= v->gprs)
    vliw_fault(v, "lane %u indexes register %lld, outside the %u that the program declares", (unsigned)lane,
               (long long)gpr, v->gprs);
  return (unsigned)gpr;
}

float vliw_parameter(const vliw *v, unsigned select, shader_term term, unsigned channel) {
  if (select - R600_SELECT_PARAMETER0 >= PARAMETERS) vliw_fault(v, "its source is no attribute");
  return sim_single_from(shader_attribute(v->dispatch, select - R600_SELECT_PARAMETER0, term, channel));
}

/* The cache loads whole lines, so a constant past the buffer's end is undefined, not a fault. */
static uint32_t read_constant(const vliw *v, const r600_source *source, uint32_t *poison) {
  const r600_kcache *window = &v->step->windows[vliw_window_of(source->select)];
  sim_region constants = vliw_constants(v, window->bank);
  uint64_t offset = (window->line * LINE_SIZE + source->select % KCACHE_WINDOW_SIZE) * CONSTANT_BYTES +
                    4U * source->channel;
  uint32_t value = SIM_GARBAGE * 0x01010101U;
  *poison = UINT32_MAX;
  if (offset + 4 <= constants.size) sim_region_read(&constants, offset, 4, &value, poison);
  return value;
}

static uint32_t read_uniform(const vliw *v, const vliw_wave *w, const r600_source *source, uint32_t *poison) {
  if (vliw_window_of(source->select) >= 0) return read_constant(v, source, poison);
  if (source->select >= R600_SELECT_PARAMETER0)
    return sim_single_bits(vliw_parameter(v, source->select, 0, source->channel));
  switch (source->select) {
  case R600_SELECT_LITERAL: return v->group->code.literals[source->channel];
  case R600_SELECT_ONE: return sim_single_bits(1);
  case R600_SELECT_HALF: return sim_single_bits(0.5F);
  case R600_SELECT_ONE_INT: return 1;
  case R600_SELECT_MINUS_ONE_INT: return UINT32_MAX;
  case R600_SELECT_ZERO:
  case SELECT_SIMD_ID: return 0;
  case SELECT_ENGINE_ID: return 1;
  case SELECT_MASK_LOW: return (uint32_t)w->clause.lanes;
  case SELECT_MASK_HIGH: return (uint32_t)(w->clause.lanes >> 32);
  case SELECT_WAVE_ID:
  case SELECT_WAVE_IN_GROUP: return w->number;
  case SELECT_WAVES_IN_GROUP: return v->wave_count;
  default: vliw_fault(v, "the simulator does not have source %u", source->select);
  }
}

/* Null for a source that is the same in every lane. */
static const vector_register *row_of(const vliw *v, const vliw_wave *w, const r600_source *source) {
  const clause_state *clause = &w->clause;
  unsigned select = source->select;
  if (select < GPR_SELECTS) return vliw_gpr(w, select, source->channel);
  if (select == R600_SELECT_PV || select == R600_SELECT_PS) {
    unsigned slot = select == R600_SELECT_PS ? R600_SLOT_T : source->channel;
    if (!(clause->forwarded >> slot & 1))
      vliw_fault(v, "the group before left no result in slot %c", "xyzwt"[slot]);
    return &clause->previous[slot];
  }
  if (select < R600_SELECT_QUEUE_A || select > R600_SELECT_POP_B) return NULL;
  if (clause->queue_head == clause->queue_tail) vliw_fault(v, "the LDS queue is empty");
  return &clause->queue[clause->queue_head % QUEUE_DEPTH][(select - R600_SELECT_QUEUE_A) % 2];
}

void vliw_read_source(vliw *v, const vliw_wave *w, const r600_source *source, uint64_t lanes,
                      vector_register *to) {
  const vector_register *from = row_of(v, w, source);
  uint32_t poison = 0, value = from ? 0 : read_uniform(v, w, source, &poison);
  uint32_t keep = source->absolute ? INT32_MAX : UINT32_MAX, flip = source->negate ? 1U << 31 : 0;
  bool indexed = source->relative && source->select < GPR_SELECTS;
  to->poisoned = 0;
  each_lane(lane, lanes) {
    if (indexed) from = vliw_gpr(w, vliw_indexed_gpr(v, w, source->select, lane), source->channel);
    if (from) value = from->value[lane], poison = lane_poison(from, lane);
    lane_set(to, lane, (value & keep) ^ flip, poison & keep);
  }
}
