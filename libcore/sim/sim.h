/* The strict simulator: runs a kernel of a code object, from its bytes, over a grid of work-items.
 * Anything that hardware would get wrong silently fails the job. docs/simulator.md lists the checks. */
#ifndef WK_SIM_SIM_H
#define WK_SIM_SIM_H

#include "support/job.h"

struct object;

/* The names of each list are in the array after it, in the same order and ended by a null. */
typedef enum sim_channels {
  SIM_CHANNELS_R,
  SIM_CHANNELS_RG,
  SIM_CHANNELS_RGBA,
  SIM_CHANNELS_BGRA
} sim_channels;
extern const char *const sim_channels_names[];

typedef enum sim_channel_type {
  SIM_UNORM8,
  SIM_SNORM8,
  SIM_UINT8,
  SIM_SINT8,
  SIM_UNORM16,
  SIM_SNORM16,
  SIM_UINT16,
  SIM_SINT16,
  SIM_FLOAT16,
  SIM_UINT32,
  SIM_SINT32,
  SIM_FLOAT32,
} sim_channel_type;
extern const char *const sim_channel_type_names[];

/* What lies outside an image, as in OpenCL: "clamp" gives the border colour. */
typedef enum sim_addressing {
  SIM_ADDRESS_CLAMP_TO_EDGE,
  SIM_ADDRESS_CLAMP,
  SIM_ADDRESS_REPEAT,
  SIM_ADDRESS_MIRRORED_REPEAT,
} sim_addressing;
extern const char *const sim_addressing_names[];

/* Rows follow each other with no padding. */
typedef struct sim_image {
  uint32_t width, height;
  sim_channels channels;
  sim_channel_type type;
} sim_image;

typedef struct sim_sampler {
  bool normalized, linear;
  sim_addressing addressing;
} sim_sampler;

typedef enum sim_argument_kind {
  SIM_ARGUMENT_BUFFER,  /* `bytes` and `size`, changed in place; equal `bytes` are the same memory */
  SIM_ARGUMENT_SHARED,  /* `size` bytes of work-group memory */
  SIM_ARGUMENT_BYTES,   /* `bytes` and `size`: the exact value, only read */
  SIM_ARGUMENT_INTEGER, /* `integer`, converted to the parameter's type */
  SIM_ARGUMENT_FLOAT,   /* `real`, likewise */
  SIM_ARGUMENT_IMAGE,   /* `image`, with its pixels in `bytes` and `size`, changed in place */
  SIM_ARGUMENT_SAMPLER, /* `sampler` */
} sim_argument_kind;

typedef struct sim_argument {
  sim_argument_kind kind;
  void *bytes;
  size_t size;
  int64_t integer;
  double real;
  sim_image image;
  sim_sampler sampler;
} sim_argument;

/* The value of a hidden argument or a user SGPR that the kernel's environment adds. */
typedef struct sim_input {
  const char *name;
  sim_argument value;
} sim_input;

#define SIM_DEFAULT_STEP_LIMIT 200000000ULL
#define SIM_DEFAULT_STACK_BYTES 16384U

/* Zero picks the default of every field but `dimensions` and `grid`. */
typedef struct sim_launch {
  unsigned dimensions; /* 1 to 3; the arrays are read that far */
  uint32_t grid[3];    /* in work-items; the last group of a dimension may be partial */
  uint32_t group[3];   /* by default the size that the kernel requires, else up to 64 along x */
  uint64_t offset[3];
  const sim_argument *arguments;
  unsigned argument_count;
  const sim_input *inputs;
  unsigned input_count;
  uint64_t step_limit;  /* instructions that the waves of one work-group may run between them */
  uint32_t stack_bytes; /* per work-item, added for a kernel whose stack size is not static */
} sim_launch;

/* Instructions count once per wave. `other` is waits, no-ops, barriers, messages and hints. */
typedef struct sim_counters {
  uint64_t groups, waves, instructions;
  uint64_t scalar_alu, vector_alu, scalar_memory, vector_memory, lds, branches, other;
  /* Estimates, from sim/cost.h: of the launch on one compute unit, and of its longest wave alone. */
  uint64_t cycles, wave_cycles;
  uint64_t resident_waves; /* per SIMD, with this launch's groups and work-group memory */
} sim_counters;

/* Fails the job on a launch that does not suit the kernel, and on any fault of the running code; buffers
 * then hold what had been stored so far. All memory comes from j->arena. */
sim_counters sim_run(job *j, const struct object *object, const char *kernel, const sim_launch *launch);

/* The size of an image's pixels. */
uint64_t sim_image_bytes(const sim_image *image);

#endif
