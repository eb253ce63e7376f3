/* The cost model: an estimate of a launch's cycles, from what its waves execute. See docs/cost-model.md.
 *
 * A core times each wave as if it ran alone, and notes how long it keeps each shared resource busy. A
 * queueing model then says how fast such waves pass through a compute unit that holds as many as fit. */
#ifndef WK_SIM_COST_H
#define WK_SIM_COST_H

#include "sim/dispatch.h"
#include "target/chip.h"

typedef enum cost_class {
  COST_SCALAR,
  COST_VECTOR,
  COST_WIDE, /* 64-bit shifts and comparisons */
  COST_SLOW, /* full integer multiplies */
  COST_TRANSCENDENTAL,
  COST_DOUBLE,
  COST_CLASS_COUNT
} cost_class;

typedef struct cost_alu {
  uint16_t busy, latency;
} cost_alu;

/* Generated from targets/timing.lua. A compute unit is the SIMDs that one work-group is spread over. */
typedef struct cost_timing {
  const char *chip;
  uint16_t issue;        /* from one instruction of a wave to its next */
  uint16_t lanes;        /* that the `alu` figures are for */
  uint16_t taken_branch; /* on the R600 family, any control-flow instruction */
  cost_alu alu[COST_CLASS_COUNT];
  bool overlaps_transcendentals; /* they run beside other vector instructions */
  /* Until data arrives: from the scalar cache, the LDS, the two cache levels, memory, and an image. */
  uint16_t scalar_latency, lds_latency, near_latency, far_latency, memory_latency, sample_latency;
  uint16_t memory_paths;                /* of a compute unit; each moves a line in a cycle */
  uint16_t address_lanes, sample_lanes; /* that a path takes in a cycle */
  uint16_t line_bytes, lds_banks;
  /* A compute unit's share. The sizes are powers of two. */
  uint32_t scalar_cache_bytes, near_cache_bytes, far_cache_bytes;
  uint16_t far_bytes_per_cycle, memory_bytes_per_cycle;
} cost_timing;

/* Ends with a null chip. */
extern const cost_timing cost_timings[];

/* The first three are a SIMD's own, and a compute unit's SIMDs share the rest. */
typedef enum cost_resource {
  RESOURCE_SCALAR,
  RESOURCE_VECTOR,
  RESOURCE_TRANSCENDENTAL,
  RESOURCE_LDS,
  RESOURCE_MEMORY_PATH,
  RESOURCE_FAR_CACHE,
  RESOURCE_MEMORY,
  RESOURCE_COUNT
} cost_resource;

/* Direct-mapped. A tag is the line's number plus one. */
typedef struct cost_cache {
  uint64_t *tags;
  uint32_t mask;
} cost_cache;

enum { COST_MAX_BANKS = 64, COST_RECENT_LINES = 64 };

typedef struct cost_lines {
  uint32_t all, far, memory; /* each count includes the next */
  uint64_t recent_in_use;    /* a bit for each of the footprint's recent lines */
} cost_lines;

/* What the lanes of one instruction have touched. */
typedef struct cost_footprint {
  cost_lines lines;
  uint32_t lds_cycles;
  uint64_t recent[COST_RECENT_LINES]; /* tags, by their low bits */
  uint64_t banks_in_use;              /* a bit for each */
  struct cost_bank {
    uint32_t word; /* the last that it served */
    uint32_t cycles;
  } banks[COST_MAX_BANKS];
} cost_footprint;

typedef struct cost_model {
  const cost_timing *timing;
  unsigned line_shift;
  cost_cache scalar_cache, near_cache, far_cache;
  cost_footprint footprint;
  double busy[RESOURCE_COUNT];
  uint64_t waves, wave_cycles, longest_wave;
} cost_model;

/* Fails the job for a chip with no figures. */
cost_model *cost_model_new(arena *a, const chip *c);

void cost_touch_memory(cost_model *model, uint64_t address, unsigned size, bool is_scalar);
void cost_touch_lds(cost_model *model, uint32_t address, unsigned size);
/* The same for each lane of a mask; the first is for the vector unit. */
void cost_touch_memory_lanes(cost_model *model, uint64_t base, const uint32_t *offsets, uint64_t lanes,
                             unsigned size);
void cost_touch_lds_lanes(cost_model *model, const uint32_t *addresses, uint64_t lanes, unsigned size);

/* Each ends an instruction: it charges what was touched since the last, and returns the latency. */
unsigned cost_scalar_access(cost_model *model);
unsigned cost_vector_access(cost_model *model, unsigned wave_size);
unsigned cost_lds_access(cost_model *model, unsigned wave_size);
unsigned cost_image_access(cost_model *model, unsigned wave_size);

void cost_end_wave(cost_model *model, uint64_t cycles);
/* Puts the estimates for all the waves that have ended into the dispatch's counters. */
void cost_finish(const cost_model *model, dispatch *d, unsigned wave_size, unsigned vgprs, unsigned sgprs);

#endif
