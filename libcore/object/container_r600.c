/* The R600 family's .AMDGPU.config: for each function, pairs of a register's address and its value. */
#include "object/internal.h"

enum {
  REGISTER_PIXEL_CONTROL = 0x2880c,
  PIXEL_CONTROL_KILLS = 1 << 6,
  REGISTER_LDS_DWORDS = 0x288e8,
  RESOURCES_STACK_SHIFT = 8,
  RESOURCES_FIELD = 0xff,
};

/* A record starts with its stage's resource register. The oldest chips run all but pixels as vertices. */
static const uint32_t resource_registers[2][4] = {
    {[ABI_STAGE_KERNEL] = 0x28868,
     [ABI_STAGE_VS] = 0x28868,
     [ABI_STAGE_PS] = 0x28850,
     [ABI_STAGE_GS] = 0x28868},
    {[ABI_STAGE_KERNEL] = 0x288d4,
     [ABI_STAGE_VS] = 0x28860,
     [ABI_STAGE_PS] = 0x28844,
     [ABI_STAGE_GS] = 0x28878},
};

/* ABI_STAGE_KERNEL for any other register; a compute record is told by its LDS size. */
static abi_stage stage_of(uint32_t address, bool *starts_record) {
  *starts_record = true;
  for (unsigned stage = ABI_STAGE_PS; stage <= ABI_STAGE_GS; stage++)
    if (address == resource_registers[0][stage] || address == resource_registers[1][stage]) return stage;
  *starts_record = address == resource_registers[1][ABI_STAGE_KERNEL];
  return ABI_STAGE_KERNEL;
}

size_t container_read_r600(object_function *f, const uint8_t *config, size_t size) {
  size_t at = 0;
  for (; at + 8 <= size; at += 8) {
    uint32_t address = (uint32_t)object_load(config + at, 4),
             value = (uint32_t)object_load(config + at + 4, 4);
    bool starts_record;
    abi_stage stage = stage_of(address, &starts_record);
    if (starts_record && at) break;
    if (starts_record) {
      f->is_kernel = true;
      f->stage = stage;
      f->total.vgprs = value & RESOURCES_FIELD;
      f->cf_stack_entries = value >> RESOURCES_STACK_SHIFT & RESOURCES_FIELD;
    }
    if (address == REGISTER_PIXEL_CONTROL) f->kills = value & PIXEL_CONTROL_KILLS;
    if (address == REGISTER_LDS_DWORDS) {
      f->stage = ABI_STAGE_KERNEL;
      f->total.lds_bytes = 4 * value;
    }
  }
  descriptor_set(&f->descriptor, KD_GROUP_SEGMENT_SIZE, f->total.lds_bytes);
  return at;
}

void container_write_r600(const object *o, const object_function *f, buffer *config) {
  if (f->total.vgprs > RESOURCES_FIELD || f->cf_stack_entries > RESOURCES_FIELD)
    job_fail(o->job,
             "'%s' needs %u GPRs and %u entries of the control-flow stack; neither can be more than %d",
             f->name, f->total.vgprs, f->cf_stack_entries, RESOURCES_FIELD);
  const uint32_t record[][2] = {{resource_registers[chip_has(o->chip, FEATURE_COMPUTE)][f->stage],
                                 MAX(f->total.vgprs, 1) | f->cf_stack_entries << RESOURCES_STACK_SHIFT},
                                {REGISTER_PIXEL_CONTROL, f->kills ? PIXEL_CONTROL_KILLS : 0},
                                {REGISTER_LDS_DWORDS, (uint32_t)divide_up(f->total.lds_bytes, 4)}};
  buffer_append(config, record, sizeof record - (f->stage == ABI_STAGE_KERNEL ? 0 : sizeof *record));
}
