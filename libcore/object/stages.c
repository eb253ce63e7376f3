/* The hardware registers that start each shader stage, as Mesa's .AMDGPU.config and PAL's metadata give them.
 */
#include "object/internal.h"
#include "target/chip.h"

/* Byte addresses. A stage's second resource register follows its first. */
enum {
  PIXEL_INPUT_ENABLE = 0x286cc,
  PIXEL_INPUT_ADDRESS = 0x286d0,
  PIXEL_INPUT_CONTROL = 0x286d8,
  GRAPHICS_SCRATCH = 0x286e8,
  STAGES_ENABLE = 0x28b54,
  DISPATCH_INITIATOR = 0xb800,
  COMPUTE_RSRC1 = 0xb848,
  COMPUTE_SCRATCH = 0xb860,
};

enum {
  RSRC1_REGISTER_BLOCKS = 0x3ff,
  RSRC1_AS_IN_COMPUTE = 0xffffff,
  RSRC2_SCRATCH = 1,
  RSRC2_PIXEL_LDS_SHIFT = 8,
  SCRATCH_SHIFT = 12,
};

/* A bit number of 0 means that the stage has no such bit. */
static const struct stage {
  uint32_t rsrc1, wave32_register;
  uint8_t wave32_bit, memory_ordered_bit, wgp_bit;
} stages[ABI_STAGE_COUNT] = {
    [ABI_STAGE_KERNEL] = {COMPUTE_RSRC1, DISPATCH_INITIATOR, 15, 0, 0},
    [ABI_STAGE_CS] = {COMPUTE_RSRC1, DISPATCH_INITIATOR, 15, 0, 0},
    [ABI_STAGE_PS] = {0xb028, PIXEL_INPUT_CONTROL, 15, 25, 0},
    [ABI_STAGE_VS] = {0xb128, STAGES_ENABLE, 23, 27, 0},
    [ABI_STAGE_GS] = {0xb228, STAGES_ENABLE, 22, 25, 27},
    [ABI_STAGE_ES] = {0xb328, 0, 0, 0, 0},
    [ABI_STAGE_HS] = {0xb428, STAGES_ENABLE, 21, 24, 26},
    [ABI_STAGE_LS] = {0xb528, 0, 0, 0, 0},
};

static bool is_compute(const object_function *f) { return stages[f->stage].rsrc1 == COMPUTE_RSRC1; }

static void set(const object *o, stage_registers *list, uint32_t address, uint32_t value) {
  vec_push(&o->job->arena, *list, (stage_register){address, value});
}

static uint32_t pixel_lds(const object *o, const object_function *f) {
  uint32_t blocks = descriptor_get(&f->descriptor, KD_LDS_BLOCKS);
  if (chip_has(o->chip, FEATURE_COARSE_PIXEL_LDS)) blocks = (uint32_t)divide_up(blocks, 2);
  return f->stage == ABI_STAGE_PS ? blocks << RSRC2_PIXEL_LDS_SHIFT : 0;
}

static void set_pixel_inputs(const object *o, const object_function *f, stage_registers *list) {
  set(o, list, PIXEL_INPUT_ENABLE, f->pixel_enable);
  set(o, list, PIXEL_INPUT_ADDRESS, f->pixel_address);
}

/* Mesa fills in the rest of a graphics stage's registers itself. */
stage_registers stage_config(const object *o, const object_function *f) {
  stage_registers list = {0};
  const uint32_t *dwords = f->descriptor.dwords;
  uint32_t rsrc1 = stages[f->stage].rsrc1;
  uint64_t scratch =
      f->is_kernel ? divide_up((uint64_t)f->total.stack_bytes * f->wave_size, o->chip->scratch_granule) : 0;
  set(o, &list, rsrc1, dwords[DESCRIPTOR_RSRC1] & (is_compute(f) ? UINT32_MAX : RSRC1_REGISTER_BLOCKS));
  if (is_compute(f)) set(o, &list, rsrc1 + 4, dwords[DESCRIPTOR_RSRC2]);
  set(o, &list, is_compute(f) ? COMPUTE_SCRATCH : GRAPHICS_SCRATCH, (uint32_t)scratch << SCRATCH_SHIFT);
  if (f->stage != ABI_STAGE_PS) return list;
  set(o, &list, rsrc1 + 4, pixel_lds(o, f));
  set_pixel_inputs(o, f, &list);
  return list;
}

void stage_take_config(const object *o, object_function *f, stage_register given) {
  descriptor *d = &f->descriptor;
  if (given.address == COMPUTE_RSRC1 + 4) d->dwords[DESCRIPTOR_RSRC2] = given.value;
  if (given.address == PIXEL_INPUT_ENABLE) f->pixel_enable = given.value;
  if (given.address == PIXEL_INPUT_ADDRESS) f->pixel_address = given.value;
  if (given.address == COMPUTE_SCRATCH || given.address == GRAPHICS_SCRATCH)
    descriptor_set(d, KD_PRIVATE_SEGMENT_SIZE,
                   (given.value >> SCRATCH_SHIFT) * o->chip->scratch_granule / o->chip->default_wave_size);
  /* llc gives a callable function the first register of a kernel and the scratch register of a graphics
   * stage. */
  if (given.address == GRAPHICS_SCRATCH && is_compute(f)) *d = (descriptor){0};
  for (unsigned stage = 0; stage < ABI_STAGE_CS; stage++) {
    if (given.address != stages[stage].rsrc1) continue;
    f->stage = stage;
    d->dwords[DESCRIPTOR_RSRC1] = given.value;
  }
}

static uint32_t bit_if(uint32_t condition, unsigned bit) { return bit ? condition << bit : 0; }

stage_registers stage_pal_registers(const object *o, const object_function *f) {
  stage_registers list = {0};
  const struct stage *stage = &stages[f->stage];
  const descriptor *d = &f->descriptor;
  uint32_t rsrc1 = d->dwords[DESCRIPTOR_RSRC1], rsrc2 = d->dwords[DESCRIPTOR_RSRC2];
  if (!is_compute(f)) {
    rsrc1 = (rsrc1 & RSRC1_AS_IN_COMPUTE) |
            bit_if(descriptor_get(d, KD_MEMORY_ORDERED), stage->memory_ordered_bit) |
            bit_if(descriptor_get(d, KD_WGP_MODE), stage->wgp_bit);
    rsrc2 = (rsrc2 & RSRC2_SCRATCH) | pixel_lds(o, f);
  }
  set(o, &list, stage->rsrc1, rsrc1);
  set(o, &list, stage->rsrc1 + 4, rsrc2);
  if (f->stage == ABI_STAGE_PS) set_pixel_inputs(o, f, &list);
  if (f->wave_size == 32 && stage->wave32_bit) set(o, &list, stage->wave32_register, 1U << stage->wave32_bit);
  return list;
}
