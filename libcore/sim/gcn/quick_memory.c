/* Loads and stores of whole, defined dwords whose lanes all lie in one region, a wave at a time. Nothing here
 * reports a bad address: whatever is not plainly in order is left to the lane-by-lane way, before any effect.
 */
#include "sim/gcn/addresses.h"
#include "sim/gcn/blocks.h"

enum { MOST_DWORDS = 4 };

#define FIRST_OF_EACH_BLOCK 0x0101010101010101ULL

/* One address for each lane. An inactive lane has that of an active one. */
typedef struct span {
  _Alignas(32) uint32_t offsets[MAX_LANES + 1];
  sim_region *region;
  uint32_t stride; /* from one dword of a lane to its next */
  /* Runs of adjacent bytes: each lane's, or each block's where all lanes are active and follow each other. */
  bool is_coalesced;
  uint64_t run_starts; /* lanes */
  unsigned run_dwords;
} span;

typedef struct transfer {
  machine *machine;
  wave *wave;
  uint64_t exec;
  unsigned dwords; /* of each span */
  unsigned blocks;
} transfer;

/* ---- Addresses ---- */

/* Makes offsets of the addresses `start` + `high`:`low`, and returns the lanes where one is over 32 bits. */
static WITH_BLOCKS uint64_t subtract_base(const transfer *t, uint64_t start, const uint32_t *low,
                                          const uint32_t *high, span *to) {
  const words *lows = (const words *)low, *highs = (const words *)high;
  uint64_t near = 0;
  start -= to->region->base;
  each_block_down(i, t->blocks) {
    words sum = lows[i] + (uint32_t)start;
    words upper = highs[i] + (uint32_t)(start >> 32) - (words)(sum < (uint32_t)start);
    ((words *)to->offsets)[i] = sum;
    near = near << BLOCK_LANES | block_to_mask(upper == 0);
  }
  return ~near;
}

static bool locate_global(const transfer *t, const isa_inst *inst, span *to) {
  const isa_operand *address = &inst->srcs[ISA_ADDRESS];
  const vector_register *r = wave_vector(t->wave, address->reg);
  const vector_register *high = address->dwords == 2 ? r + 1 : wave_vector(t->wave, ZERO_VECTOR);
  uint64_t undefined, start = wave_scalar_operand(t->wave, &inst->srcs[ISA_BASE], &undefined);
  if (undefined || ((r->poisoned | high->poisoned) & t->exec)) return false;
  start += (uint64_t)(int64_t)inst->offset;
  unsigned lane = trailing_zeros(t->exec);
  uint64_t first = start + r->value[lane] + ((uint64_t)high->value[lane] << 32);
  to->region = sim_find_region(&t->machine->dispatch->memory, first);
  return to->region && !(subtract_base(t, start, r->value, high->value, to) & t->exec);
}

static bool locate_lds(const transfer *t, const isa_inst *inst, uint32_t offset, span *to) {
  machine *m = t->machine;
  const wave *w = t->wave;
  const vector_register *r = wave_vector(w, inst->srcs[ISA_ADDRESS].reg);
  if (chip_has(m->chip, FEATURE_LDS_NEEDS_M0) &&
      (w->scalar_poison[REG_M0] || w->scalar[REG_M0] < m->lds.size))
    return false;
  to->region = &m->lds;
  return !((r->poisoned | subtract_base(t, offset, r->value, wave_vector(w, ZERO_VECTOR)->value, to)) &
           t->exec);
}

/* Buffers and the stack, whose addresses take more working out. */
static bool locate_generally(const transfer *t, const step *s, span *to) {
  access_place places[MAX_LANES];
  locate_lanes(t->machine, t->wave, s, s->inst.offset, 4 * t->dwords, 4, places);
  const access_place *first = &places[trailing_zeros(t->exec)];
  to->region = access_region(t->machine, t->wave, first, first->address);
  if (!to->region || (first->element && (first->element != 4 || first->into_element))) return false;
  to->stride += first->gap;
  uint64_t unsuitable = 0;
  memset(to->offsets, 0, sizeof to->offsets);
  each_lane(lane, t->exec) {
    uint64_t offset = places[lane].address - to->region->base;
    unsuitable |= offset >> 32 | places[lane].out_of_range | places[lane].into_element;
    to->offsets[lane] = (uint32_t)offset;
  }
  return !unsuitable;
}

static WITH_BLOCKS void fill_inactive_lanes(const transfer *t, span *to) {
  words spare = block_of(to->offsets[trailing_zeros(t->exec)]), *offsets = (words *)to->offsets;
  each_block_down(i, t->blocks) offsets[i] =
      block_choose(block_from_mask(t->exec >> i * BLOCK_LANES), offsets[i], spare);
}

/* Checks range and alignment, and finds the runs. */
static WITH_BLOCKS bool settle(const transfer *t, span *to) {
  sim_region *region = to->region;
  uint64_t reach = (uint64_t)(t->dwords - 1) * to->stride + 4;
  if (reach > region->size || region->base % 4) return false;
  bool is_whole = t->exec == t->wave->lanes;
  if (!is_whole) fill_inactive_lanes(t, to);
  const words *offsets = (const words *)to->offsets, steps = (words){0, 4, 8, 12, 16, 20, 24, 28} * t->dwords;
  words highest = {0}, together = {0}, gaps = {0};
  each_block_down(i, t->blocks) {
    highest = block_most(offsets[i], highest);
    together |= offsets[i];
    gaps |= offsets[i] ^ (steps + to->offsets[i * BLOCK_LANES]);
  }
  uint32_t alignment = region != &t->machine->lds ? 4 : t->dwords == 3 ? 16 : 4 * t->dwords, last = 0;
  for (unsigned i = 0; i < BLOCK_LANES; i++) last = MAX(last, highest[i]);
  if (last + reach > region->size || block_to_mask((together & (alignment - 1)) != 0)) return false;
  if (last + reach > region->ready) sim_fill_region(region, last + reach);
  /* In the upper half, a block's offsets might follow each other only by wrapping around. */
  to->is_coalesced = is_whole && to->stride == 4 && last <= INT32_MAX && !block_to_mask(gaps != 0);
  to->run_starts = to->is_coalesced ? t->exec & FIRST_OF_EACH_BLOCK : t->exec;
  to->run_dwords = to->is_coalesced ? BLOCK_LANES * t->dwords : t->dwords;
  return true;
}

static bool locate(const transfer *t, const step *s, int32_t offset, span *to) {
  isa_format format = isa_info_of(s->inst.op)->format;
  to->stride = 4;
  to->offsets[t->machine->wave_size] = 0;
  bool found = format == ISA_DS                             ? locate_lds(t, &s->inst, (uint32_t)offset, to)
               : format == ISA_GLOBAL || format == ISA_FLAT ? locate_global(t, &s->inst, to)
                                                            : locate_generally(t, s, to);
  return found && settle(t, to);
}

/* ---- Data ---- */

/* The lanes that touch no cache line but the last of the active lane before them. */
static WITH_BLOCKS uint64_t repeated_lines(const transfer *t, const span *at) {
  uint32_t start = (uint32_t)at->region->base, end = start + 4 * t->dwords - 1;
  uint32_t line = t->machine->cost->timing->line_bytes;
  uint64_t followed = 0;
  each_block_down(i, t->blocks) {
    const uint32_t *offsets = &at->offsets[i * BLOCK_LANES];
    words last = *(const words *)offsets + end, next = *(const words *)(offsets + 1);
    followed = followed << BLOCK_LANES |
               block_to_mask(((((next + start) ^ last) | ((next + end) ^ last)) & -line) == 0);
  }
  return (followed & t->exec) << 1;
}

static void note_cost(const transfer *t, const span *at) {
  cost_model *cost = t->machine->cost;
  uint64_t base = at->region->base;
  if (at->region == &t->machine->lds)
    cost_touch_lds_lanes(cost, at->offsets, at->run_starts, 4 * at->run_dwords);
  else if (at->is_coalesced)
    cost_touch_memory_lanes(cost, base, at->offsets, at->run_starts, 4 * at->run_dwords);
  else if (at->stride == 4 || t->dwords == 1)
    cost_touch_memory_lanes(cost, base, at->offsets, t->exec & ~repeated_lines(t, at), 4 * t->dwords);
  else
    each_lane(lane, t->exec) {
      for (uint64_t i = 0; i < t->dwords; i++)
        cost_touch_memory(cost, base + at->offsets[lane] + i * at->stride, 4, false);
    }
}

/* From the region's bytes, or from its poison. */
BLOCK_FUNCTION void gather(const transfer *t, const span *from, const uint8_t *bytes, lane_row *rows) {
  if (from->is_coalesced && t->dwords == 1)
    each_block_down(i, t->blocks) memcpy(&rows[0][i], bytes + from->offsets[i * BLOCK_LANES], sizeof(words));
  else
    block_gather(rows, t->dwords, bytes, from->stride, from->offsets, t->blocks);
}

static WITH_BLOCKS bool is_defined(const transfer *t, const span *at) {
  lane_row rows[MOST_DWORDS];
  words undefined = {0};
  gather(t, at, at->region->poison, rows);
  for (size_t row = 0; row < t->dwords; row++) each_block_down(i, t->blocks) undefined |= rows[row][i];
  return !block_to_mask(undefined != 0);
}

static WITH_BLOCKS void load(const transfer *t, const span *from, vector_register *to) {
  if (from->stride == 4)
    access_check_published(t->machine, t->wave, from->region, from->offsets, t->exec, t->dwords);
  lane_row rows[MOST_DWORDS];
  gather(t, from, from->region->bytes, rows);
  for (size_t i = 0; i < t->dwords; i++) block_write_row(&to[i], rows[i], t->blocks, t->exec);
}

/* `apart` is 0 to take every dword from the same register. */
static WITH_BLOCKS void scatter(const transfer *t, const span *to, uint8_t *bytes,
                                const vector_register *from, size_t apart) {
  const words *rows[MOST_DWORDS];
  for (size_t i = 0; i < MOST_DWORDS; i++) rows[i] = (const words *)from[i < t->dwords ? i * apart : 0].value;
  if (to->is_coalesced && t->dwords == 1)
    for (size_t i = 0; i < t->blocks; i++)
      memcpy(bytes + to->offsets[i * BLOCK_LANES], &rows[0][i], sizeof(words));
  else
    block_scatter(rows, t->dwords, bytes, to->stride, to->offsets, t->exec);
}

static void store(const transfer *t, const span *to, const vector_register *from) {
  sim_region *region = to->region;
  scatter(t, to, region->bytes, from, 1);
  if (region->poison) scatter(t, to, region->poison, wave_vector(t->wave, ZERO_VECTOR), 0);
  access_stamp_lanes(t->machine, t->wave, region, to->offsets, to->run_starts, to->run_dwords);
}

static bool can_transfer(const transfer *t, const step *s, const span *at, unsigned part) {
  /* Outside the stack, swizzled dwords have a stamp each. */
  if (at->stride != 4 && at->region != &t->wave->scratch) return false;
  if (s->writes.count) return !at->region->poison || is_defined(t, at);
  const vector_register *data = wave_vector(t->wave, s->inst.srcs[ISA_DATA + part].reg);
  uint64_t undefined = 0;
  for (unsigned i = 0; i < t->dwords; i++) undefined |= data[i].poisoned;
  return at->region->writable && !(undefined & t->exec);
}

bool transfer_quickly(machine *m, wave *w, const step *s, const int32_t *offsets, unsigned parts) {
  transfer t = {m, w, wave_exec(w), isa_info_of(s->inst.op)->access_bytes / 4U, m->wave_size / BLOCK_LANES};
  span spans[2];
  if (!s->is_quick || !t.exec) return false;
  for (unsigned i = 0; i < parts; i++)
    if (!locate(&t, s, offsets[i], &spans[i]) || !can_transfer(&t, s, &spans[i], i)) return false;
  for (unsigned i = 0; i < parts; i++) {
    note_cost(&t, &spans[i]);
    if (s->writes.count)
      load(&t, &spans[i], wave_vector(w, s->inst.defs[0].reg + i * t.dwords));
    else
      store(&t, &spans[i], wave_vector(w, s->inst.srcs[ISA_DATA + i].reg));
  }
  return true;
}

bool can_transfer_quickly(const step *s) {
  const isa_info *info = isa_info_of(s->inst.op);
  bool has_address = s->inst.srcs[ISA_ADDRESS].kind == ISA_REGISTER || info->format >= ISA_SCRATCH;
  return host_has_blocks() && has_address && !(s->traits & ISA_ATOMIC) && !(s->inst.flags & ISA_GDS) &&
         info->access_bytes >= 4 && info->access_bytes <= 4 * MOST_DWORDS;
}
