/* The state in which the dispatcher starts a wave. Whatever the descriptor does not ask for is undefined. */
#include "sim/gcn/descriptors.h"
#include "sim/gcn/machine.h"

enum {
  PRELOAD_PROLOGUE_BYTES = 256,
  GROUP_INFO_ORDER = 6,
  GROUP_INFO_FIRST_WAVE = 31,
  TTMP_WAVE_NUMBER = 25,
  TTMP_HAS_YZ = 30
};

typedef struct preloader {
  machine *machine;
  wave *wave;
  unsigned next;
} preloader;

static void preload(preloader *p, descriptor_field enable, unsigned dwords, uint64_t value) {
  if (!descriptor_get(&p->machine->dispatch->kernel->descriptor, enable)) return;
  wave_set_scalar(p->machine, p->wave, p->next, dwords, value, 0);
  p->next += dwords;
}

static void preload_arguments(preloader *p) {
  const dispatch *d = p->machine->dispatch;
  const descriptor *kd = &d->kernel->descriptor;
  uint32_t dwords = descriptor_get(kd, KD_PRELOAD_DWORDS), first = descriptor_get(kd, KD_PRELOAD_OFFSET);
  if (!dwords || !chip_has(p->machine->chip, FEATURE_KERNARG_PRELOAD)) return;
  if (4 * (first + dwords) > d->kernarg->size || p->next + dwords > REG_VCC)
    machine_fault(p->machine, "its descriptor preloads more arguments than it has");
  sim_region_read(d->kernarg, 4 * first, 4 * dwords, &p->wave->scalar[p->next],
                  &p->wave->scalar_poison[p->next]);
  p->next += dwords;
  p->wave->pc += PRELOAD_PROLOGUE_BYTES;
}

/* Old chips get an offset and a size, from which the code makes flat_scratch; later ones get an address. */
static uint64_t flat_scratch_init(const machine *m) {
  return chip_has(m->chip, FEATURE_GLOBAL_AND_SCRATCH) ? m->scratch_base
                                                       : (uint64_t)m->dispatch->stack_bytes << 32;
}

static void preload_user_sgprs(preloader *p) {
  machine *m = p->machine;
  dispatch *d = m->dispatch;
  buffer_words scratch = scratch_descriptor(m);
  preload(p, KD_USER_PRIVATE_SEGMENT_BUFFER, 2, wave_pair(scratch.at, 0));
  preload(p, KD_USER_PRIVATE_SEGMENT_BUFFER, 2, wave_pair(scratch.at, 2));
  preload(p, KD_USER_DISPATCH_PTR, 2, d->packet->base);
  preload(p, KD_USER_QUEUE_PTR, 2, d->queue->base);
  preload(p, KD_USER_KERNARG_PTR, 2, d->kernarg->base);
  preload(p, KD_USER_DISPATCH_ID, 2, 0);
  preload(p, KD_USER_FLAT_SCRATCH_INIT, 2, flat_scratch_init(m));
  preload(p, KD_USER_PRIVATE_SEGMENT_SIZE, 1, d->stack_bytes);
  preload_arguments(p);
  unsigned count = descriptor_get(&d->kernel->descriptor, KD_USER_SGPR_COUNT);
  if (p->next > count)
    machine_fault(m, "its descriptor enables %u user SGPRs, and counts %u", p->next, count);
  /* What lies between the standard ones and the count is the environment's own. */
  vec_each(input, d->kernel->inputs) {
    if (input->reg < p->next || input->reg >= count || input->dwords > count - input->reg) continue;
    dispatch_input(d, input->name, &p->wave->scalar[input->reg], 4 * input->dwords);
    memset(&p->wave->scalar_poison[input->reg], 0, 4 * (size_t)input->dwords);
  }
  p->next = count;
}

void wave_prepare_launch(machine *m, wave *first) {
  const dispatch *d = m->dispatch;
  memset(first->scalar, SIM_GARBAGE, sizeof first->scalar);
  memset(first->scalar_poison, 0xff, sizeof first->scalar_poison);
  wave_set_scalar(m, first, ZERO_SCALARS, 2, 0, 0);
  first->scalar[REG_SCC] = first->scalar_poison[REG_SCC] = 1;
  first->pc = object_entry_address(d->object, &m->image, d->kernel);
  preloader p = {m, first, 0};
  if (machine_runs_shader(m))
    shader_give_scalars(m, first);
  else
    preload_user_sgprs(&p);
  m->entry = first->pc;
  memcpy(m->initial_scalar, first->scalar, sizeof first->scalar);
  memcpy(m->initial_poison, first->scalar_poison, sizeof first->scalar_poison);
}

static void preload_system_sgprs(machine *m, wave *w) {
  const descriptor *kd = &m->dispatch->kernel->descriptor;
  const uint32_t *id = m->group_id;
  preloader p = {m, w, descriptor_get(kd, KD_USER_SGPR_COUNT)};
  if (chip_has(m->chip, FEATURE_GROUP_IDS_IN_TTMP)) {
    bool has_z = descriptor_get(kd, KD_GROUP_ID_Z), has_y = has_z || descriptor_get(kd, KD_GROUP_ID_Y);
    wave_set_scalar(m, w, REG_TTMP0 + 9, 1, id[0], 0);
    wave_set_scalar(m, w, REG_TTMP0 + 8, 1, w->number << TTMP_WAVE_NUMBER | (unsigned)has_y << TTMP_HAS_YZ,
                    0);
    if (has_y) wave_set_scalar(m, w, REG_TTMP0 + 7, 1, (id[1] & 0xffff) | (has_z ? id[2] << 16 : 0), 0);
  } else {
    preload(&p, KD_GROUP_ID_X, 1, id[0]);
    preload(&p, KD_GROUP_ID_Y, 1, id[1]);
    preload(&p, KD_GROUP_ID_Z, 1, id[2]);
  }
  preload(&p, KD_GROUP_INFO, 1,
          (uint64_t)!w->number << GROUP_INFO_FIRST_WAVE | w->number << 20 | w->number << GROUP_INFO_ORDER |
              m->wave_count);
  if (chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH))
    wave_set_scalar(m, w, REG_FLAT_SCRATCH, 2, descriptor_get(kd, KD_PRIVATE_SEGMENT) ? w->scratch.base : 0,
                    0);
  else
    preload(&p, KD_PRIVATE_SEGMENT, 1, w->scratch.base - m->scratch_base);
}

/* Ids are alike in all groups of one size, so a wave keeps the last that it had. */
static void number_items(const machine *m, wave *w, const uint32_t size[3]) {
  item_ids *ids = &w->item_ids;
  if (!memcmp(ids->group_size, size, sizeof ids->group_size)) return;
  memcpy(ids->group_size, size, sizeof ids->group_size);
  unsigned axes = 1 + MIN(descriptor_get(&m->dispatch->kernel->descriptor, KD_ITEM_ID_DIMENSIONS), 2);
  bool packed = chip_has(m->chip, FEATURE_PACKED_WORK_ITEM_IDS);
  uint32_t first = w->number * m->wave_size;
  uint32_t id[3] = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
  ids->lanes = MIN(size[0] * size[1] * size[2] - first, m->wave_size);
  ids->registers = packed ? 1 : axes;
  for (unsigned lane = 0; lane < ids->lanes; lane++) {
    uint32_t together = 0;
    for (unsigned axis = 0; axis < axes; axis++) {
      together |= id[axis] << 10 * axis;
      ids->values[packed ? 0 : axis][lane] = packed ? together : id[axis];
    }
    for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; axis++) id[axis] = 0;
  }
}

static void preload_item_ids(machine *m, wave *w, const uint32_t size[3]) {
  const item_ids *ids = &w->item_ids;
  number_items(m, w, size);
  wave_set_scalar(m, w, REG_EXEC, 2, low_bits(ids->lanes), 0);
  for (unsigned i = 0; i < ids->registers; i++) {
    memcpy(w->vector[i].value, ids->values[i], ids->lanes * sizeof(uint32_t));
    w->vector[i].poisoned &= ~low_bits(ids->lanes);
  }
}

static uint32_t initial_mode(const machine *m) {
  const descriptor *kd = &m->dispatch->kernel->descriptor;
  uint32_t mode = descriptor_get(kd, KD_ROUND_MODE_32) << MODE_ROUND_32 |
                  descriptor_get(kd, KD_ROUND_MODE_16_64) << MODE_ROUND_16_64 |
                  descriptor_get(kd, KD_DENORM_MODE_32) << MODE_DENORMALS_32 |
                  descriptor_get(kd, KD_DENORM_MODE_16_64) << MODE_DENORMALS_16_64 |
                  descriptor_get(kd, KD_FP16_OVERFLOW) << MODE_FP16_OVERFLOW;
  if (!chip_has(m->chip, FEATURE_IEEE_MODE)) return mode;
  return mode | descriptor_get(kd, KD_DX10_CLAMP) << MODE_DX10_CLAMP |
         descriptor_get(kd, KD_IEEE_MODE) << MODE_IEEE;
}

void wave_undefine_vectors(wave *w, unsigned first, unsigned count) {
  vector_register *registers = &w->vector[first];
  if (count) lanes_undefine(registers);
  /* A few long copies cost less than many short fills. */
  for (unsigned done = 1; done < count; done *= 2)
    memcpy(registers + done, registers, MIN(done, count - done) * sizeof *registers);
}

void wave_start(machine *m, wave *w, const uint32_t size[3]) {
  w->pc = m->entry;
  w->state = WAVE_RUNNING;
  w->mode = initial_mode(m);
  w->barriers_signalled = w->barriers_awaited = 0;
  w->is_queued = w->has_released_order = false;
  w->scratch.ready = 0;
  memcpy(w->scalar, m->initial_scalar, sizeof w->scalar);
  memcpy(w->scalar_poison, m->initial_poison, sizeof w->scalar_poison);
  wave_undefine_vectors(w, 0, m->vgprs);
  if (m->agprs) wave_undefine_vectors(w, REG_AGPR0 - REG_VGPR0, m->agprs);
  counters_reset(&w->counters);
  memset(&w->hazards, 0,
         offsetof(wave_hazards, vector_write) + (REG_VGPR0 + m->vector_rows) * sizeof(hazard_event));
  if (machine_runs_shader(m) && m->dispatch->kernel->stage != ABI_STAGE_CS) {
    shader_start_wave(m, w);
    return;
  }
  preload_system_sgprs(m, w);
  preload_item_ids(m, w, size);
}
