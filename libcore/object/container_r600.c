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
    {[OBJECT_STAGE_COMPUTE] = 0x28868,
     [OBJECT_STAGE_VERTEX] = 0x28868,
     [OBJECT_STAGE_PIXEL] = 0x28850,
     [OBJECT_STAGE_GEOMETRY] = 0x28868},
    {[OBJECT_STAGE_COMPUTE] = 0x288d4,
     [OBJECT_STAGE_VERTEX] = 0x28860,
     [OBJECT_STAGE_PIXEL] = 0x28844,
     [OBJECT_STAGE_GEOMETRY] = 0x28878},
};

/* OBJECT_STAGE_COMPUTE for any other register; a compute record is told by its LDS size. */
static object_stage stage_of(uint32_t address, bool *starts_record) {
  *starts_record = true;
  for (unsigned stage = OBJECT_STAGE_VERTEX; stage <= OBJECT_STAGE_GEOMETRY; stage++)
    if (address == resource_registers[0][stage] || address == resource_registers[1][stage]) return stage;
  *starts_record = address == resource_registers[1][OBJECT_STAGE_COMPUTE];
  return OBJECT_STAGE_COMPUTE;
}

size_t container_read_r600(object_function *f, const uint8_t *config, size_t size) {
  size_t at = 0;
  for (; at + 8 <= size; at += 8) {
    uint32_t address = (uint32_t)object_load(config + at, 4),
             value = (uint32_t)object_load(config + at + 4, 4);
    bool starts_record;
    object_stage stage = stage_of(address, &starts_record);
    if (starts_record && at) break;
    if (starts_record) {
      f->is_kernel = true;
      f->stage = stage;
      f->total.vgprs = value & RESOURCES_FIELD;
      f->cf_stack_entries = value >> RESOURCES_STACK_SHIFT & RESOURCES_FIELD;
    }
    if (address == REGISTER_PIXEL_CONTROL) f->kills = value & PIXEL_CONTROL_KILLS;
    if (address == REGISTER_LDS_DWORDS) {
      f->stage = OBJECT_STAGE_COMPUTE;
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
  buffer_append(config, record, sizeof record - (f->stage == OBJECT_STAGE_COMPUTE ? 0 : sizeof *record));
}
