/* Sets up the machine for a launch, and runs its work-groups one after the other. */
#include <inttypes.h>

#include "sim/gcn/checks.h"
#include "sim/gcn/descriptors.h"

enum {
  TURN_STEPS = 16384, /* then the group's other waves get a turn, in case this one waits for them */
  SCRATCH_ALIGN = 1024,
  XNACK_FIELD = 8,
  XNACK_ANY = 1,
  XNACK_ON = 3,
  ACCUMULATOR_OFFSET_FIELD = DESCRIPTOR_RSRC3 << 16 | 6,
};

static void refresh_zero_flags(const machine *m, wave *w) {
  wave_set_scalar(m, w, REG_EXECZ, 1, !wave_exec(w), 0);
  wave_set_scalar(m, w, REG_VCCZ, 1, !(wave_pair(w->scalar, REG_VCC) & w->lanes),
                  (wave_pair(w->scalar_poison, REG_VCC) & w->lanes) != 0);
}

static step *step_at(machine *m, uint64_t address) {
  uint64_t offset = address - m->image.base;
  step *s = offset < m->image.size && offset % 4 == 0 ? m->steps[offset / 4] : NULL;
  return s ? s : machine_decode(m, address);
}

static void run_step(machine *m, wave *w, step *s) {
  if (s->roles & ROLE_WAITS_FOR_EXPORTS) counters_wait(w, STREAM_EXPORT, s->inst.interp.wait_exp);
  counters_check_step(m, w, s);
  hazards_pass(m, w, s);
  if (s->roles & ROLE_ZERO_FLAGS) refresh_zero_flags(m, w);
  s->execute(m, w, s);
  timing_advance(m, w, s);
}

/* It neither jumps nor stops the wave, and what it computes has no bearing on its timing. */
static inline void run_ordinary_step(machine *m, wave *w, const step *s) {
  if (counters_pending_first(w, s)) counters_check_registers(m, w, s);
  hazards_count_step(w, s);
  timing_await_first(w, s);
  timing_issue_first(m, w, s);
  s->execute(m, w, s);
}

static inline step *step_behind(machine *m, step *s) {
  return s->next ? s->next : (s->next = step_at(m, s->address + s->size));
}

/* A long kernel's steps do not stay in the host's nearest cache from one wave to the next. */
static inline void prefetch_ahead(const step *next) {
  if (!next) return;
  __builtin_prefetch(next->next);
  __builtin_prefetch(next->quick);
}

/* Returns the number of steps taken, of at least one. */
static uint64_t run_wave(machine *m, wave *w, uint64_t most) {
  m->wave = w;
  timing_resume(m, w);
  step *s = step_at(m, w->pc);
  for (uint64_t left = most;;) {
    prefetch_ahead(s->next);
    m->step = s;
    m->executed[s->unit]++;
    if (--left && s->is_ordinary && !w->hazards.alert) {
      run_ordinary_step(m, w, s);
      s = step_behind(m, s);
      continue;
    }
    uint64_t behind = w->pc = s->address + s->size;
    run_step(m, w, s);
    if (!left || w->state != WAVE_RUNNING) return most - left;
    s = w->pc == behind ? step_behind(m, s) : step_at(m, w->pc);
  }
}

/* Nothing can run. That is the group's end, unless some wave is left waiting. */
static void check_all_ended(machine *m) {
  for (const wave *w = m->waves; w < m->waves + m->wave_count; w++) {
    if (w->state != WAVE_BLOCKED) continue;
    m->wave = w;
    m->step = step_at(m, w->pc);
    machine_fault(m, "no other wave of its group lets it go on, and groups run one after the other");
  }
  for (wave *w = m->waves; w < m->waves + m->wave_count; w++) {
    if (w->barriers_signalled <= m->barriers_passed) continue;
    const wave *absent = m->waves;
    while (absent->barriers_signalled > m->barriers_passed) absent++;
    m->wave = w;
    m->step = w->barrier;
    machine_fault(m, "wave %u ends without reaching this barrier", absent->number);
  }
}

static void run_waves(machine *m) {
  uint64_t left = m->dispatch->step_limit;
  for (bool progress = true; progress;) {
    progress = false;
    for (wave *w = m->waves; w < m->waves + m->wave_count; w++) {
      if (w->state == WAVE_AT_BARRIER && w->barriers_awaited <= m->barriers_passed) w->state = WAVE_RUNNING;
      if (w->state == WAVE_BLOCKED) w->state = WAVE_RUNNING;
      if (w->state != WAVE_RUNNING) continue;
      if (!left)
        machine_fault(m, "the group is still running after the limit of %" PRIu64 " steps",
                      m->dispatch->step_limit);
      job_poll_now(m->dispatch->job);
      uint64_t taken = run_wave(m, w, MIN(left, TURN_STEPS));
      left -= taken;
      progress |= taken > 1 || w->state != WAVE_BLOCKED;
    }
  }
  check_all_ended(m);
}

static void run_group(machine *m) {
  dispatch *d = m->dispatch;
  uint32_t size[3];
  for (unsigned axis = 0; axis < 3; axis++)
    size[axis] = MIN(d->group[axis], d->grid[axis] - m->group_id[axis] * d->group[axis]);
  m->wave_count = (unsigned)divide_up(size[0] * size[1] * size[2], m->wave_size);
  m->barriers_passed = m->barrier_arrivals = 0;
  m->barrier_clocks[0] = m->barrier_clocks[1] = 0;
  m->lds.ready = 0;
  m->step = NULL;
  d->counters.groups++;
  for (unsigned i = 0; i < m->wave_count; i++) {
    m->waves[i].serial = (uint32_t)(++d->counters.waves % STAMP_WRITERS + 1);
    wave_start(m, &m->waves[i], size);
    timing_reset(m, &m->waves[i]);
  }
  run_waves(m);
}

static void count_registers(machine *m) {
  const descriptor *kd = &m->dispatch->kernel->descriptor;
  unsigned granule = chip_vgprs(m->chip, m->wave_size)->encoding_granule;
  unsigned total = (descriptor_get(kd, KD_VGPR_BLOCKS) + 1) * granule, most = REG_AGPR0 - REG_VGPR0;
  m->vgprs = MIN(total, most);
  if (chip_has(m->chip, FEATURE_UNIFIED_AGPRS)) {
    m->vgprs = MIN(m->vgprs, 4 * (descriptor_get(kd, (descriptor_field)ACCUMULATOR_OFFSET_FIELD) + 1));
    m->agprs = MIN(total - m->vgprs, most);
  } else if (chip_has(m->chip, FEATURE_AGPRS)) {
    m->agprs = m->vgprs;
  }
  m->vector_rows = m->agprs ? most + m->agprs : m->vgprs;
  if (m->chip->sgprs.per_simd)
    m->sgprs = (descriptor_get(kd, KD_SGPR_BLOCKS) + 1) * m->chip->sgprs.encoding_granule;
}

/* Each wave's scratch is a region of its own, at a nonzero offset that its code must add. */
static void make_waves(machine *m) {
  dispatch *d = m->dispatch;
  unsigned count = (unsigned)divide_up(d->group[0] * d->group[1] * d->group[2], m->wave_size);
  bool enabled = descriptor_get(&d->kernel->descriptor, KD_PRIVATE_SEGMENT);
  uint64_t bytes = enabled ? (uint64_t)d->stack_bytes * m->wave_size : 0;
  uint64_t slot = align_up(bytes, SCRATCH_ALIGN) + SCRATCH_ALIGN;
  m->scratch_base = sim_reserve(&d->memory, (count + 1) * slot, SCRATCH_ALIGN);
  m->waves = arena_array(m->arena, wave, count);
  for (unsigned i = 0; i < count; i++) {
    wave *w = &m->waves[i];
    w->number = i;
    w->lanes = low_bits(m->wave_size);
    vector_register *zero = machine_lines(m, (1 + m->vector_rows) * sizeof *zero);
    w->vector = zero + (REG_VGPR0 - ZERO_VECTOR);
    w->item_ids.group_size[0] = 0;
    w->scratch = sim_undefined_region(m->arena, "the wave's stacks", m->scratch_base + (i + 1) * slot, bytes);
    w->calls = NULL;
  }
}

static void load_code(machine *m) {
  dispatch *d = m->dispatch;
  const object *o = d->object;
  buffer_words scratch = scratch_descriptor(m);
  const object_import imports[] = {{"SCRATCH_RSRC_DWORD0", scratch.at[0]},
                                   {"SCRATCH_RSRC_DWORD1", scratch.at[1]}};
  m->image = object_map(o, sim_reserve(&d->memory, d->memory.spacing, 0), imports, COUNT_OF(imports));
  m->steps = arena_new(m->arena, step *, m->image.size / 4 + 1);
  uint64_t used = 0;
  for (uint32_t i = 0; i < o->sections.count; i++) {
    const object_section *section = &o->sections.at[i];
    uint64_t address = m->image.section_addresses[i];
    used = MAX(used, address - m->image.base + section->size);
    sim_add_region(&d->memory, (sim_region){.name = section->name,
                                            .base = address,
                                            .size = section->size,
                                            .bytes = m->image.bytes + (address - m->image.base),
                                            .ready = section->size,
                                            .writable = section->kind >= OBJECT_DATA});
  }
  sim_add_region(&d->memory, (sim_region){.name = "the global offset table",
                                          .base = m->image.base + used,
                                          .size = m->image.size - used,
                                          .bytes = m->image.bytes + used,
                                          .ready = m->image.size - used});
}

static machine *make_machine(dispatch *d) {
  const object *o = d->object;
  machine *m = arena_new(&d->job->arena, machine, 1);
  m->dispatch = d;
  m->arena = &d->job->arena;
  m->chip = o->chip;
  m->model = sim_model_of(o->chip);
  m->wave_size = d->kernel->wave_size;
  if (!m->model) job_fail(d->job, "there is no simulator for %s", o->chip->name);
  if (!chip_has_wave_size(o->chip, m->wave_size))
    dispatch_fail(d, "%s has no waves of %u", o->chip->name, m->wave_size);
  unsigned xnack = o->flags >> XNACK_FIELD & 3;
  m->unaligned = o->os == TARGET_OS_AMDHSA;
  m->replays = o->os == TARGET_OS_AMDHSA && chip_has(o->chip, FEATURE_XNACK) &&
               (xnack == XNACK_ANY || xnack == XNACK_ON);
  m->group_spans_caches =
      chip_has(o->chip, FEATURE_WGP) && descriptor_get(&d->kernel->descriptor, KD_WGP_MODE);
  m->bindings = arena_new(m->arena, operation_binding, ISA_OP_COUNT);
  m->lds = sim_undefined_region(m->arena, "work-group memory", 0, d->lds_bytes);
  m->cost = cost_model_new(m->arena, m->chip);
  count_registers(m);
  make_waves(m);
  load_code(m);
  wave_prepare_launch(m, m->waves);
  return m;
}

static void run(dispatch *d) {
  machine *m = make_machine(d);
  uint32_t *id = m->group_id;
  for (id[2] = 0; id[2] < divide_up(d->grid[2], d->group[2]); id[2]++)
    for (id[1] = 0; id[1] < divide_up(d->grid[1], d->group[1]); id[1]++)
      for (id[0] = 0; id[0] < divide_up(d->grid[0], d->group[0]); id[0]++) run_group(m);

  sim_counters *c = &d->counters;
  uint64_t *by_unit[UNIT_COUNT] = {&c->scalar_alu, &c->vector_alu, &c->scalar_memory, &c->vector_memory,
                                   &c->lds,        &c->branches,   &c->other};
  for (unsigned unit = 0; unit < UNIT_COUNT; unit++) c->instructions += *by_unit[unit] = m->executed[unit];
  timing_finish(m);
}

const sim_core sim_gcn_core = {1 << ABI_STAGE_KERNEL | 1 << ABI_STAGE_VS | 1 << ABI_STAGE_PS |
                                   1 << ABI_STAGE_GS | 1 << ABI_STAGE_CS,
                               1ULL << 32,
                               SHARED_APERTURE,
                               PRIVATE_APERTURE,
                               describe_image,
                               describe_sampler,
                               run};
