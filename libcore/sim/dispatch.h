/* A launch after checking, with its memory laid out: the part that does not depend on the core. */
#ifndef WK_SIM_DISPATCH_H
#define WK_SIM_DISPATCH_H

#include "abi/layout.h"
#include "object/object.h"
#include "sim/memory.h"
#include "sim/sim.h"

typedef struct dispatch dispatch;

/* What the shared code needs from the core that runs an architecture. */
typedef struct sim_core {
  unsigned stages;                            /* a bit for each abi_stage that it runs */
  uint64_t spacing;                           /* of its memory's regions */
  uint64_t shared_aperture, private_aperture; /* where those memories appear among flat addresses */
  /* These two give the value of a kernel argument. */
  uint64_t (*bind_image)(dispatch *d, const sim_image *image, const sim_region *pixels);
  uint64_t (*bind_sampler)(dispatch *d, const sim_sampler *sampler);
  void (*run)(dispatch *d);
} sim_core;

extern const sim_core sim_gcn_core, sim_r600_core;

struct dispatch {
  job *job;
  const sim_core *core;
  const object *object;
  const object_function *kernel;
  const sim_launch *launch;
  uint32_t grid[3], group[3]; /* 1 in the dimensions that the launch lacks */
  uint64_t offset[3];
  uint64_t step_limit;
  uint32_t static_lds_bytes, lds_bytes; /* the second includes the arguments' */
  uint32_t stack_bytes;                 /* per work-item */
  sim_memory memory;
  bool address_zero_is_free; /* for the next buffer */
  sim_region *kernarg, *packet, *queue;
  sim_counters counters;
};

/* Fails the job with a message that names the kernel. */
#define dispatch_fail(d, format, ...)                                                                        \
  job_fail((d)->job, "kernel '%s': " format, (d)->kernel->name, __VA_ARGS__)

/* Places the arguments' memory, and builds the kernarg segment, the dispatch packet and the queue. */
void dispatch_arguments(dispatch *d);
/* Null if the launch has no input of that name. */
const sim_argument *dispatch_find_input(const dispatch *d, const char *name);
/* "a buffer" */
const char *dispatch_kind_text(sim_argument_kind kind);
/* Gives `size` bytes the value of the launch's input of that name, which must be there. */
void dispatch_input(dispatch *d, const char *name, void *bytes, uint32_t size);

#endif
