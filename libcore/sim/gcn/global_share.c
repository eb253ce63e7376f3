/* What comes with the GDS besides its memory: ordered counters, the registers for stream output, and the
 * semaphores and barriers of global wave sync. All start at zero in each launch. */
#include "sim/gcn/access.h"

enum { GDS_BYTES = 1 << 16, SYNC_RESOURCES = 64, STREAM_REGISTERS = 16, FIRST_WIDE_REGISTER = 8 };

typedef struct sync_resource {
  uint32_t counter;
  uint32_t queued; /* waves that wait at the semaphore */
  uint64_t round;  /* how often the barrier has opened */
} sync_resource;

struct global_share {
  sim_region memory;
  uint64_t registers[STREAM_REGISTERS];
  sync_resource resources[SYNC_RESOURCES];
};

static global_share *share_of(machine *m) {
  if (m->global_share) return m->global_share;
  m->global_share = arena_new(m->arena, global_share, 1);
  m->global_share->memory = (sim_region){.name = "the GDS",
                                         .size = GDS_BYTES,
                                         .bytes = arena_new(m->arena, uint8_t, GDS_BYTES),
                                         .ready = GDS_BYTES,
                                         .writable = true};
  return m->global_share;
}

sim_region *global_share_memory(machine *m) { return &share_of(m)->memory; }

static uint32_t base_in_m0(const machine *m, const wave *w) {
  if (w->scalar_poison[REG_M0] >> 16) wave_check_defined(m, w, REG_M0, 1, 0, "a base in the GDS");
  return w->scalar[REG_M0] >> 16;
}

static uint32_t value_in_lane(const machine *m, const wave *w, const isa_operand *operand, unsigned lane) {
  wave_check_defined(m, w, operand->reg, 1, 1ULL << lane, "a count");
  return wave_vector(w, operand->reg)->value[lane];
}

static uint32_t first_value(const machine *m, const wave *w, const isa_operand *operand) {
  return value_in_lane(m, w, operand, wave_exec(w) ? trailing_zeros(wave_exec(w)) : 0);
}

/* The step is tried again when the group's other waves have had their turns. */
static void block(wave *w, const step *s) {
  w->pc = s->address;
  w->state = WAVE_BLOCKED;
}

/* ---- Global wave sync ---- */

static sync_resource *resource_of(machine *m, const wave *w, const step *s) {
  return &share_of(m)->resources[(base_in_m0(m, w) + (uint32_t)s->inst.offset) % SYNC_RESOURCES];
}

enum { INITIALISE, RELEASE_ONE, RELEASE_SOME, RELEASE_ALL };

static void release(machine *m, wave *w, const step *s) {
  sync_resource *resource = resource_of(m, w, s);
  if (s->variant == INITIALISE) resource->counter = 0;
  if (s->variant == RELEASE_ALL)
    resource->counter = MAX(resource->counter, resource->queued);
  else
    resource->counter += s->variant == RELEASE_ONE ? 1 : first_value(m, w, &s->inst.srcs[ISA_ADDRESS]);
  counters_issue(w, s, STREAM_LDS, false);
}

static void acquire(machine *m, wave *w, const step *s) {
  sync_resource *resource = resource_of(m, w, s);
  resource->queued -= w->is_queued;
  w->is_queued = !resource->counter;
  resource->queued += w->is_queued;
  if (w->is_queued) {
    block(w, s);
    return;
  }
  resource->counter--;
  counters_issue(w, s, STREAM_LDS, false);
}

/* The counter is the number of waves that are still to come, less one. The last brings the next such number.
 */
static void meet(machine *m, wave *w, const step *s) {
  sync_resource *resource = resource_of(m, w, s);
  if (!w->is_queued) {
    w->sync_round = resource->round;
    if (!resource->counter--) {
      resource->counter = first_value(m, w, &s->inst.srcs[ISA_ADDRESS]);
      resource->round++;
    }
  }
  w->is_queued = w->sync_round == resource->round;
  if (w->is_queued)
    block(w, s);
  else
    counters_issue(w, s, STREAM_LDS, false);
}

/* ---- Counters ---- */

static uint64_t change_register(machine *m, unsigned number, uint64_t kept, uint64_t added) {
  uint64_t *at = &share_of(m)->registers[number % STREAM_REGISTERS], old = *at;
  *at = ((old & kept) + added) & low_bits(number % STREAM_REGISTERS < FIRST_WIDE_REGISTER ? 32 : 64);
  return old;
}

static void give(wave *w, const step *s, uint64_t lanes, uint64_t value) {
  const isa_operand *result = &s->inst.defs[0];
  for (unsigned i = 0; i < result->dwords; i++, value >>= 32)
    each_lane(lane, lanes) lane_set(wave_vector(w, result->reg + i), lane, (uint32_t)value, 0);
}

/* The variant is 1 to subtract. */
static void add_to_register(machine *m, wave *w, const step *s) {
  uint64_t value = wave_exec(w) ? first_value(m, w, &s->inst.srcs[ISA_DATA]) : 0;
  give(w, s, wave_exec(w),
       change_register(m, (unsigned)s->inst.offset / 4, ~0ULL, s->variant ? -value : value));
  counters_issue(w, s, STREAM_LDS, true);
}

/* The fields of ds_ordered_count's offset. */
enum { COUNTER_BYTES = 0xfc, RELEASES = 1 << 8, EXCHANGES = 1 << 12, WRAPS = 1 << 13, MORE_COUNTERS = 14 };

static uint32_t change_counter(machine *m, wave *w, const step *s, unsigned index, uint32_t value) {
  uint32_t fields = (uint32_t)s->inst.offset, offset = (fields & COUNTER_BYTES) + 4 * index;
  uint32_t kept = fields & EXCHANGES ? 0 : UINT32_MAX;
  if (m->model->quirks & QUIRK_NARROW_GDS) return (uint32_t)change_register(m, offset / 4, kept, value);
  access_place place = {.address = (base_in_m0(m, w) & ~3U) + offset, .in_lds = true, .in_gds = true};
  access_data data;
  access_read(m, w, &place, 4, &data);
  uint32_t old = data.value[0];
  data.value[0] = (old & kept) + value;
  access_write(m, w, &place, 4, &data);
  return old;
}

/* Waves pass in the order of their launch. With several counters, the first lanes serve one each. */
static void count_in_order(machine *m, wave *w, const step *s) {
  uint32_t fields = (uint32_t)s->inst.offset;
  if (fields & WRAPS) machine_fault(m, "the simulator has no ordered count that wraps");
  for (const wave *earlier = m->waves; earlier < w; earlier++) {
    if (earlier->state == WAVE_ENDED || earlier->has_released_order) continue;
    block(w, s);
    return;
  }
  const isa_operand *source = &s->inst.srcs[ISA_ADDRESS];
  unsigned more = chip_has(m->chip, FEATURE_WGP) ? fields >> MORE_COUNTERS & 3 : 0;
  if (!more)
    give(w, s, wave_exec(w), change_counter(m, w, s, 0, wave_exec(w) ? first_value(m, w, source) : 0));
  each_lane(lane, more ? wave_exec(w) & low_bits(more + 1) : 0) {
    give(w, s, 1ULL << lane,
         change_counter(m, w, s, (unsigned)lane, value_in_lane(m, w, source, (unsigned)lane)));
  }
  w->has_released_order |= (fields & RELEASES) != 0;
  counters_issue(w, s, STREAM_LDS, true);
}

static const step_row rows[] = {
    {"ds_gws_init", release, INITIALISE},
    {"ds_gws_sema_v", release, RELEASE_ONE},
    {"ds_gws_sema_br", release, RELEASE_SOME},
    {"ds_gws_sema_release_all", release, RELEASE_ALL},
    {"ds_gws_sema_p", acquire, 0},
    {"ds_gws_barrier", meet, 0},
    {"ds_add_gs_reg_rtn", add_to_register, 0},
    {"ds_sub_gs_reg_rtn", add_to_register, 1},
    {"ds_ordered_count", count_in_order, 0},
    {NULL, NULL, 0},
};

bool bind_global_share(step *s) { return (s->traits & ISA_NEEDS_GDS) && bind_from_rows(s, rows); }
