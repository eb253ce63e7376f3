/* Starts the waves of a kernel or a shader, with the state that Mesa's driver gives them. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "sim/r600/vliw.h"

enum { MOST_GPRS = 128, ITEM_BYTES = 16, TURN_STEPS = 1024, REGION_SPACING = 1 << 20 };

void vliw_fault(const vliw *v, const char *format, ...) {
  char cause[JOB_MESSAGE_SIZE / 2];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  if (!v->step) dispatch_fail(v->dispatch, "%s", cause);
  buffer text = {.arena = v->arena};
  uint32_t address = v->step->address;
  if (v->group) {
    address = v->group->address;
    const r600_group *code = &v->group->code;
    for (const r600_alu *alu = code->alus; alu < code->alus + code->count; alu++) {
      if (v->alu && alu != v->alu) continue;
      if (text.size) buffer_puts(&text, "; ");
      r600_print_alu(&text, alu, code->literals);
    }
  } else if (v->fetch) {
    address = v->step->cf.address + 2 * (uint32_t)(v->fetch - v->step->fetches.at);
    r600_print_fetch(&text, v->fetch);
  } else {
    r600_print_cf(&text, &v->step->cf);
  }
  dispatch_fail(v->dispatch, "@%u `%s`: %s (group %u,%u,%u, wave %u)", address, text.bytes, cause,
                v->group_id[0], v->group_id[1], v->group_id[2], v->wave->number);
}

uint32_t vliw_defined(const vliw *v, const vector_register *r, uint64_t lane, const char *use) {
  if (lane_poison(r, lane)) vliw_fault(v, "an undefined value in lane %u is used as %s", (unsigned)lane, use);
  return r->value[lane];
}

void vliw_count_step(vliw *v, uint64_t *counter) {
  if (!v->steps_left--)
    vliw_fault(v, "the group is still running after the limit of %" PRIu64 " steps", v->dispatch->step_limit);
  job_poll(v->dispatch->job);
  ++*counter;
  v->dispatch->counters.instructions++;
}

static void start_wave(vliw *v, vliw_wave *w, uint32_t items) {
  w->pc = 0;
  w->clock = 0;
  w->ended = w->at_barrier = w->clause.open = w->scratch_unacknowledged = w->scratch_unmarked = false;
  w->present = w->valid = w->active = low_bits(MIN(items, v->wave_size));
  w->broken = w->continued = 0;
  w->stack.count = w->pushes = w->loops = w->exported = w->exports_done = 0;
  w->scratch.ready = 0;
  for (unsigned i = 0; i < v->gprs * CHANNELS; i++) lanes_undefine(&w->gprs[i]);
  v->dispatch->counters.waves++;
}

/* Lets all waves through once all have arrived. False if none waits. */
static bool pass_barrier(vliw *v) {
  const vliw_wave *waiting = NULL, *ended = NULL;
  for (vliw_wave *w = v->waves; w < v->waves + v->wave_count; w++) {
    *(w->ended ? &ended : &waiting) = w;
    w->at_barrier = false;
  }
  vliw_time_barrier(v);
  if (!waiting || !ended) return waiting;
  v->wave = waiting;
  v->step = v->steps[waiting->pc];
  v->group = &v->step->groups.at[waiting->clause.next_group - 1];
  vliw_fault(v, "wave %u ends without reaching this barrier", ended->number);
}

static void run_waves(vliw *v) {
  v->steps_left = v->dispatch->step_limit;
  v->lds.ready = 0;
  v->returned.count = 0;
  v->dispatch->counters.groups++;
  for (bool progress = true; progress || pass_barrier(v);) {
    progress = false;
    for (vliw_wave *w = v->waves; w < v->waves + v->wave_count; w++) {
      v->wave = w;
      for (unsigned turn = 0; turn < TURN_STEPS && !w->ended && !w->at_barrier; turn++, progress = true)
        vliw_advance(v, w);
    }
  }
}

/* T0 has the work-item's id, and T1 the group's. */
static void run_work_group(vliw *v) {
  const dispatch *d = v->dispatch;
  uint32_t items = d->group[0] * d->group[1] * d->group[2];
  for (vliw_wave *w = v->waves; w < v->waves + v->wave_count; w++) {
    start_wave(v, w, items - w->number * v->wave_size);
    each_lane(lane, w->present) {
      uint32_t item = w->number * v->wave_size + (uint32_t)lane;
      for (unsigned axis = 0; axis < 3; item /= d->group[axis++]) {
        lane_set(vliw_gpr(w, 0, axis), lane, item % d->group[axis], 0);
        if (v->gprs > 1) lane_set(vliw_gpr(w, 1, axis), lane, v->group_id[axis], 0);
      }
    }
  }
  run_waves(v);
}

static void run_kernel(vliw *v) {
  const dispatch *d = v->dispatch;
  for (unsigned axis = 0; axis < 3; axis++)
    if (d->grid[axis] % d->group[axis]) dispatch_fail(d, "%s runs whole groups only", v->chip->name);
  if (d->memory.next > UINT32_MAX)
    dispatch_fail(d, "its buffers do not fit the 4 GiB that %s reaches", v->chip->name);
  uint32_t *id = v->group_id;
  for (id[2] = 0; id[2] < d->grid[2] / d->group[2]; id[2]++)
    for (id[1] = 0; id[1] < d->grid[1] / d->group[1]; id[1]++)
      for (id[0] = 0; id[0] < d->grid[0] / d->group[0]; id[0]++) run_work_group(v);
}

/* The arguments are the first registers. */
static void run_shader(vliw *v) {
  const dispatch *d = v->dispatch;
  vliw_wave *w = v->waves;
  shader_check_launch(d, ITEM_BYTES);
  for (uint64_t first = 0; first < d->grid[0]; first += v->wave_size, v->group_id[0]++) {
    start_wave(v, w, d->grid[0] - (uint32_t)first);
    w->first_item = (uint32_t)first;
    w->valid = w->active = shader_covered(d, w->first_item, count_ones(w->present));
    for (unsigned gpr = 0; gpr < MIN(d->launch->argument_count, v->gprs); gpr++) {
      each_lane(lane, w->present) {
        uint32_t values[CHANNELS];
        memcpy(values, (const char *)d->launch->arguments[gpr].bytes + (first + lane) * ITEM_BYTES,
               sizeof values);
        for (unsigned channel = 0; channel < CHANNELS; channel++)
          lane_set(vliw_gpr(w, gpr, channel), lane, values[channel], 0);
      }
    }
    run_waves(v);
  }
}

static void load_code(vliw *v) {
  const object *o = v->dispatch->object;
  object_image image = object_map(o, 0, NULL, 0);
  v->image =
      (sim_region){.name = "the program", .size = image.size, .bytes = image.bytes, .ready = image.size};
  v->code = image.bytes + object_entry_address(o, &image, v->program);
  v->code_slots = (uint32_t)(object_code_size(o, v->program) / 8);
  v->steps = arena_new(v->arena, vliw_step *, v->code_slots + 1);
}

static void run(dispatch *d) {
  vliw *v = arena_new(&d->job->arena, vliw, 1);
  v->dispatch = d;
  v->arena = &d->job->arena;
  v->chip = d->object->chip;
  v->program = d->kernel;
  v->wave_size = v->chip->default_wave_size;
  v->gprs = MAX(d->kernel->total.vgprs, 1);
  if (v->gprs > MOST_GPRS)
    dispatch_fail(d, "it declares %u registers, and a wave has %u", v->gprs, MOST_GPRS);
  v->cost = cost_model_new(v->arena, v->chip);
  load_code(v);
  v->lds = sim_undefined_region(v->arena, "work-group memory", 0, align_up(d->lds_bytes, 4));
  v->wave_count =
      vliw_is_compute(v) ? (unsigned)divide_up(d->group[0] * d->group[1] * d->group[2], v->wave_size) : 1;
  v->waves = arena_array(v->arena, vliw_wave, v->wave_count);
  for (unsigned i = 0; i < v->wave_count; i++) {
    vliw_wave *w = memset(&v->waves[i], 0, offsetof(vliw_wave, clause));
    w->number = i;
    w->gprs = arena_array(v->arena, vector_register, v->gprs * CHANNELS);
    w->scratch = sim_undefined_region(v->arena, "scratch memory", 0, (uint64_t)d->stack_bytes * v->wave_size);
  }
  (vliw_is_compute(v) ? run_kernel : run_shader)(v);
  cost_finish(v->cost, d, v->wave_size, v->gprs, 0);
}

static uint64_t refuse_image(dispatch *d, const sim_image *image, const sim_region *pixels) {
  (void)image;
  dispatch_fail(d, "%s is an image, which %s takes as an input named textureN", pixels->name,
                d->object->chip->name);
}

static uint64_t refuse_sampler(dispatch *d, const sim_sampler *sampler) {
  (void)sampler;
  dispatch_fail(d, "%s takes a sampler as an input named samplerN", d->object->chip->name);
}

const sim_core sim_r600_core = {1 << ABI_STAGE_KERNEL | 1 << ABI_STAGE_VS | 1 << ABI_STAGE_PS,
                                REGION_SPACING,
                                0,
                                0,
                                refuse_image,
                                refuse_sampler,
                                run};
