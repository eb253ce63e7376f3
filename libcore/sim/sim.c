/* Checks a launch against its kernel, and hands it to a core. */
#include <fenv.h>
#include <inttypes.h>

#include "sim/shader.h"
#include "target/chip.h"

enum { LARGEST_GROUP = 1024, USUAL_GROUP = 64 };

static const object_function *find_kernel(job *j, const object *o, const char *name) {
  const object_function *kernel = object_find_function(o, name);
  if (kernel && kernel->is_kernel) return kernel;
  if (kernel) job_fail(j, "'%s' is a function, and only a kernel can be run", name);
  buffer names = {.arena = &j->arena};
  vec_each(f, o->functions) {
    if (f->is_kernel) buffer_printf(&names, "%s%s", names.size ? ", " : "", f->name);
  }
  job_fail(j, "no kernel is named '%s'; the program has %s", name, names.size ? names.bytes : "none");
}

static uint32_t default_group_size(const dispatch *d, unsigned axis) {
  const object_function *kernel = d->kernel;
  if (kernel->required_group_size[axis]) return kernel->required_group_size[axis];
  if (axis) return 1;
  uint32_t size = kernel->max_group_size ? MIN(kernel->max_group_size, USUAL_GROUP) : USUAL_GROUP;
  while (d->grid[0] % size) size--;
  return size;
}

static void shape_axis(dispatch *d, unsigned axis) {
  const sim_launch *launch = d->launch;
  bool given = axis < launch->dimensions;
  char letter = "xyz"[axis];
  d->grid[axis] = given ? launch->grid[axis] : 1;
  d->offset[axis] = given ? launch->offset[axis] : 0;
  if (!d->grid[axis]) dispatch_fail(d, "the grid is empty along %c", letter);
  uint32_t size = given && launch->group[axis] ? launch->group[axis] : default_group_size(d, axis);
  uint32_t required = d->kernel->required_group_size[axis];
  if (required && size != required)
    dispatch_fail(d, "it requires groups of %u along %c, not %u", required, letter, size);
  if (size > LARGEST_GROUP)
    dispatch_fail(d, "a group of %u along %c is over %u", size, letter, LARGEST_GROUP);
  if (d->kernel->uniform_groups && d->grid[axis] % size)
    dispatch_fail(d, "it was compiled for whole groups, but the grid's %u along %c is no multiple of %u",
                  d->grid[axis], letter, size);
  d->group[axis] = size;
}

static void shape_grid(dispatch *d) {
  unsigned dimensions = d->launch->dimensions;
  if (dimensions < 1 || dimensions > 3) dispatch_fail(d, "a grid has 1 to 3 dimensions, not %u", dimensions);
  for (unsigned axis = 0; axis < 3; axis++) shape_axis(d, axis);
  uint32_t items = d->group[0] * d->group[1] * d->group[2], most = d->kernel->max_group_size;
  if (!most || most > LARGEST_GROUP) most = LARGEST_GROUP;
  if (items > most) dispatch_fail(d, "a group of %u work-items is over its limit of %u", items, most);
}

static void size_stack(dispatch *d) {
  const descriptor *kd = &d->kernel->descriptor;
  uint64_t bytes = descriptor_get(kd, KD_PRIVATE_SEGMENT_SIZE);
  if (descriptor_get(kd, KD_DYNAMIC_STACK))
    bytes += d->launch->stack_bytes ? d->launch->stack_bytes : SIM_DEFAULT_STACK_BYTES;
  uint32_t most = d->object->chip->max_scratch / MAX(d->kernel->wave_size, 1);
  if (bytes > most)
    dispatch_fail(d, "a stack of %" PRIu64 " bytes is over the %u that %s has", bytes, most,
                  d->object->chip->name);
  d->stack_bytes = (uint32_t)align_up(bytes, 4);
}

static void restore_environment(void *environment) { fesetenv(environment); }

sim_counters sim_run(job *j, const struct object *o, const char *kernel, const sim_launch *launch) {
  const sim_core *core = o->chip->architecture == CHIP_GCN ? &sim_gcn_core : &sim_r600_core;
  dispatch d = {.job = j, .core = core, .object = o, .launch = launch};
  d.kernel = find_kernel(j, o, kernel);
  if (d.kernel->stage >= ABI_STAGE_COUNT || !(core->stages >> d.kernel->stage & 1))
    job_fail(j, "'%s' is a shader of a stage that the simulator does not run on %s", kernel, o->chip->name);
  d.step_limit = launch->step_limit ? launch->step_limit : SIM_DEFAULT_STEP_LIMIT;
  d.memory = (sim_memory){.arena = &j->arena, .spacing = d.core->spacing};
  /* Mesa's R600 driver puts the first buffer at address 0, and llc's global atomics work nowhere else: they
   * give a byte address for a dword index. Our own code is held to the harder case. */
  d.address_zero_is_free = core == &sim_r600_core && !d.kernel->described;
  shape_grid(&d);
  if (d.kernel->stage != ABI_STAGE_KERNEL) shader_prepare(&d);
  size_stack(&d);

  /* The host may flush denormals, round another way or trap. */
  fenv_t host;
  job_cleanup cleanup;
  fegetenv(&host);
  job_push_cleanup(j, &cleanup, restore_environment, &host);
  fesetenv(FE_DFL_ENV);
  if (d.kernel->stage == ABI_STAGE_KERNEL) dispatch_arguments(&d);
  d.core->run(&d);
  job_pop_cleanup(j);
  return d.counters;
}
