#include "sim/cost.h"

#include <math.h>

#include "support/bits.h"

static cost_cache new_cache(arena *a, uint32_t lines) {
  return (cost_cache){arena_new(a, uint64_t, lines), lines - 1};
}

cost_model *cost_model_new(arena *a, const chip *c) {
  const cost_timing *t = cost_timings;
  while (t->chip && strcmp(t->chip, c->name)) t++;
  if (!t->chip) job_fail(a->job, "there is no cost model for %s", c->name);
  cost_model *model = arena_new(a, cost_model, 1);
  model->timing = t;
  model->line_shift = floor_log2(t->line_bytes);
  model->scalar_cache = new_cache(a, t->scalar_cache_bytes / t->line_bytes);
  model->near_cache = new_cache(a, t->near_cache_bytes / t->line_bytes);
  model->far_cache = new_cache(a, t->far_cache_bytes / t->line_bytes);
  return model;
}

/* Fills the line if it is absent. */
static inline bool hits(cost_cache cache, uint64_t set, uint64_t tag) {
  uint64_t *entry = &cache.tags[set & cache.mask];
  bool is_there = *entry == tag;
  *entry = tag;
  return is_there;
}

/* The counts are a copy of the footprint's, so that they can stay in registers. */
static inline void touch_line(cost_model *model, uint64_t tag, cost_cache first, cost_lines *counts) {
  uint64_t *recent = model->footprint.recent, slot = tag % COST_RECENT_LINES;
  if ((counts->recent_in_use >> slot & 1) && recent[slot] == tag) return;
  recent[slot] = tag;
  counts->recent_in_use |= 1ULL << slot;
  counts->all++;
  /* A hash, since buffers start at equal offsets in ranges of their own. */
  uint64_t set = tag + ((tag >> 16) * 0x9e3779b97f4a7c15ULL >> 40);
  if (hits(first, set, tag)) return;
  counts->far++;
  counts->memory += !hits(model->far_cache, set, tag);
}

static inline void touch_lanes(cost_model *model, uint64_t base, const uint32_t *offsets, uint64_t lanes,
                               unsigned size, cost_cache first) {
  cost_lines counts = model->footprint.lines;
  unsigned shift = model->line_shift;
  for (; lanes; lanes &= lanes - 1) {
    uint64_t address = base + offsets[trailing_zeros(lanes)], last = ((address + size - 1) >> shift) + 1;
    for (uint64_t tag = (address >> shift) + 1; tag <= last; tag++) touch_line(model, tag, first, &counts);
  }
  model->footprint.lines = counts;
}

void cost_touch_memory(cost_model *model, uint64_t address, unsigned size, bool is_scalar) {
  touch_lanes(model, address, &(uint32_t){0}, 1, size, is_scalar ? model->scalar_cache : model->near_cache);
}

void cost_touch_memory_lanes(cost_model *model, uint64_t base, const uint32_t *offsets, uint64_t lanes,
                             unsigned size) {
  touch_lanes(model, base, offsets, lanes, size, model->near_cache);
}

/* Neighbours that want the same word of a bank get it at once. Returns the cycles of the busiest bank. */
static inline unsigned touch_words(cost_footprint *f, unsigned banks, uint32_t address, unsigned size,
                                   uint64_t *in_use) {
  unsigned most = 0;
  for (uint32_t word = address / 4; word <= (address + size - 1) / 4; word++) {
    unsigned number = word & (banks - 1);
    struct cost_bank *bank = &f->banks[number];
    unsigned cycles = *in_use >> number & 1 ? bank->cycles + (bank->word != word) : 1;
    *bank = (struct cost_bank){word, cycles};
    *in_use |= 1ULL << number;
    most = MAX(most, cycles);
  }
  return most;
}

void cost_touch_lds(cost_model *model, uint32_t address, unsigned size) {
  cost_touch_lds_lanes(model, &address, 1, size);
}

void cost_touch_lds_lanes(cost_model *model, const uint32_t *addresses, uint64_t lanes, unsigned size) {
  cost_footprint *f = &model->footprint;
  unsigned banks = model->timing->lds_banks, most = f->lds_cycles;
  uint64_t in_use = f->banks_in_use;
  for (; lanes; lanes &= lanes - 1) {
    unsigned cycles = touch_words(f, banks, addresses[trailing_zeros(lanes)], size, &in_use);
    most = MAX(most, cycles);
  }
  f->lds_cycles = most;
  f->banks_in_use = in_use;
}

static void forget_footprint(cost_footprint *f) {
  f->lines = (cost_lines){0};
  f->banks_in_use = f->lds_cycles = 0;
}

/* The latency is that of the farthest line, and then of the others behind it. */
static unsigned fetch_lines(cost_model *model, unsigned hit_latency) {
  const cost_timing *t = model->timing;
  cost_footprint *f = &model->footprint;
  model->busy[RESOURCE_LDS] += f->lds_cycles;
  if (f->lines.far) {
    model->busy[RESOURCE_FAR_CACHE] += (double)f->lines.far * t->line_bytes / t->far_bytes_per_cycle;
    model->busy[RESOURCE_MEMORY] += (double)f->lines.memory * t->line_bytes / t->memory_bytes_per_cycle;
  }
  unsigned latency = f->lines.memory ? t->memory_latency : f->lines.far ? t->far_latency : hit_latency;
  latency += f->lines.all + f->lds_cycles;
  forget_footprint(f);
  return latency;
}

unsigned cost_scalar_access(cost_model *model) { return fetch_lines(model, model->timing->scalar_latency); }

unsigned cost_vector_access(cost_model *model, unsigned wave_size) {
  const cost_timing *t = model->timing;
  unsigned cycles = MAX(model->footprint.lines.all, wave_size / t->address_lanes);
  model->busy[RESOURCE_MEMORY_PATH] += (double)cycles / t->memory_paths;
  return fetch_lines(model, t->near_latency);
}

/* An instruction takes its turn even if all lanes want one word. */
unsigned cost_lds_access(cost_model *model, unsigned wave_size) {
  model->footprint.lds_cycles = MAX(model->footprint.lds_cycles, wave_size / 32);
  return fetch_lines(model, model->timing->lds_latency);
}

unsigned cost_image_access(cost_model *model, unsigned wave_size) {
  const cost_timing *t = model->timing;
  model->busy[RESOURCE_MEMORY_PATH] += (double)wave_size / t->sample_lanes / t->memory_paths;
  forget_footprint(&model->footprint);
  return t->sample_latency;
}

void cost_end_wave(cost_model *model, uint64_t cycles) {
  model->waves++;
  model->wave_cycles += cycles;
  model->longest_wave = MAX(model->longest_wave, cycles);
}

/* Mean value analysis of one SIMD's waves. Each resource is a queue, and the rest of a lone wave's time is
 * a delay that overlaps freely. A shared resource gives this SIMD only its share. */
static uint64_t launch_cycles(const cost_model *model, unsigned simds, unsigned resident) {
  if (!model->waves) return 0;
  double waves = (double)model->waves, alone = (double)model->wave_cycles / waves;
  double demand[RESOURCE_COUNT], queue[RESOURCE_COUNT] = {0}, busiest = 0;
  for (unsigned r = 0; r < RESOURCE_COUNT; r++) {
    demand[r] = model->busy[r] / waves * (r >= RESOURCE_LDS ? simds : 1);
    busiest = MAX(busiest, demand[r]);
  }
  double per_wave = alone;
  for (unsigned n = 1; n <= resident; n++) {
    double waiting = 0;
    for (unsigned r = 0; r < RESOURCE_COUNT; r++) waiting += demand[r] * queue[r];
    per_wave = (MAX(alone, busiest) + waiting) / n;
    for (unsigned r = 0; r < RESOURCE_COUNT; r++) queue[r] = demand[r] * (1 + queue[r]) / per_wave;
  }
  return (uint64_t)ceil(MAX(per_wave, busiest) * waves / simds);
}

void cost_finish(const cost_model *model, dispatch *d, unsigned wave_size, unsigned vgprs, unsigned sgprs) {
  const chip *c = d->object->chip;
  unsigned group_size = d->group[0] * d->group[1] * d->group[2];
  unsigned resident = chip_occupancy(c, wave_size, vgprs, sgprs, d->lds_bytes, group_size);
  d->counters.resident_waves = MAX(resident, 1);
  d->counters.wave_cycles = model->longest_wave;
  d->counters.cycles = launch_cycles(model, c->simds, (unsigned)d->counters.resident_waves);
}
