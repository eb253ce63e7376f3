/* Where each container keeps a kernel's descriptor: HSA in the symbol NAME.kd, Mesa in a header in front
 * of the code, and everything but HSA as register values in .AMDGPU.config. */
#include <stdlib.h>

#include "object/internal.h"

/* Byte offsets in Mesa's header, amd_kernel_code_t. */
enum {
  HEADER_VERSION = 0,
  HEADER_MACHINE = 8,
  HEADER_ENTRY_OFFSET = 16,
  HEADER_RSRC1 = 48,
  HEADER_RSRC2 = 52,
  HEADER_PROPERTIES = 56,
  HEADER_PRIVATE_SIZE = 60,
  HEADER_GROUP_SIZE = 64,
  HEADER_KERNARG_SIZE = 72,
  HEADER_SGPRS = 84,
  HEADER_VGPRS = 86,
  HEADER_ALIGNMENTS = 100, /* the logarithms for the kernarg, group and private segments */
  HEADER_WAVE_SIZE = 103,
  HEADER_CONVENTION = 104,
};

enum {
  PROPERTY_AS_IN_DESCRIPTOR = 0x47f,
  PROPERTY_DWORD_ELEMENTS = 1 << 17,
  PROPERTY_64_BIT_POINTERS = 1 << 19,
  PROPERTY_DYNAMIC_STACK = 1 << 20,
  PROPERTY_XNACK = 1 << 22,
};

/* The keys of .AMDGPU.config that are no hardware registers. A function's record ends with
 * CONFIG_SPILLED_VGPRS. */
enum {
  CONFIG_SPILLED_SGPRS = 4,
  CONFIG_SPILLED_VGPRS = 8,
};

static uint8_t *bytes_of(const object *o, uint32_t index) {
  const object_symbol *symbol = &o->symbols.at[index];
  return o->sections.at[symbol->section].bytes + symbol->value;
}

/* The counts are what the hardware allocates, until metadata says better. */
static void take_resources_from_descriptor(const object *o, object_function *f) {
  const descriptor *d = &f->descriptor;
  f->is_kernel = true;
  f->wave_size = descriptor_get(d, KD_WAVE32) && chip_has_wave_size(o->chip, 32)
                     ? 32
                     : 64; /* else the bit is reserved */
  f->kernarg_size = descriptor_get(d, KD_KERNARG_SIZE);
  f->kernarg_align = 16;
  f->total.vgprs =
      (descriptor_get(d, KD_VGPR_BLOCKS) + 1) * chip_vgprs(o->chip, f->wave_size)->encoding_granule;
  object_set_allocated_sgprs(o, &f->total,
                             o->chip->sgprs.per_simd
                                 ? (descriptor_get(d, KD_SGPR_BLOCKS) + 1) * o->chip->sgprs.encoding_granule
                                 : o->chip->sgprs.limit + chip_extra_sgprs(o->chip, true, false, false));
  f->total.stack_bytes = descriptor_get(d, KD_PRIVATE_SEGMENT_SIZE);
  f->total.lds_bytes = descriptor_get(d, KD_GROUP_SEGMENT_SIZE);
  f->total.dynamic_stack = descriptor_get(d, KD_DYNAMIC_STACK);
  if (f->kernarg_size > OBJECT_MAX_SIZE)
    job_fail(o->job, "damaged object: '%s' has too many arguments", f->name);
}

static void read_hsa_descriptors(object *o) {
  name_map symbols = object_symbols_by_name(o);
  vec_each(f, o->functions) {
    uint32_t index = name_map_get(&symbols, arena_format(&o->job->arena, "%s.kd", f->name));
    if (index == OBJECT_NO_SYMBOL || o->symbols.at[index].section < 0) continue;
    if (o->symbols.at[index].size != sizeof(descriptor) ||
        !o->sections.at[o->symbols.at[index].section].bytes)
      job_fail(o->job, "damaged object: '%s.kd' is not a kernel descriptor", f->name);
    f->descriptor_symbol = index;
    memcpy(&f->descriptor, bytes_of(o, index), sizeof(descriptor));
    f->descriptor.dwords[DESCRIPTOR_ENTRY_OFFSET] = f->descriptor.dwords[DESCRIPTOR_ENTRY_OFFSET + 1] = 0;
    take_resources_from_descriptor(o, f);
  }
}

static void read_header(const object *o, object_function *f) {
  const uint8_t *header = bytes_of(o, f->symbol);
  descriptor *d = &f->descriptor;
  uint32_t properties = (uint32_t)object_load(header + HEADER_PROPERTIES, 4);
  d->dwords[DESCRIPTOR_RSRC1] = (uint32_t)object_load(header + HEADER_RSRC1, 4);
  d->dwords[DESCRIPTOR_RSRC2] = (uint32_t)object_load(header + HEADER_RSRC2, 4);
  d->dwords[DESCRIPTOR_PROPERTIES] = properties & PROPERTY_AS_IN_DESCRIPTOR;
  descriptor_set(d, KD_DYNAMIC_STACK, (properties & PROPERTY_DYNAMIC_STACK) != 0);
  descriptor_set(d, KD_PRIVATE_SEGMENT_SIZE, (uint32_t)object_load(header + HEADER_PRIVATE_SIZE, 4));
  descriptor_set(d, KD_GROUP_SEGMENT_SIZE, (uint32_t)object_load(header + HEADER_GROUP_SIZE, 4));
  descriptor_set(d, KD_KERNARG_SIZE, (uint32_t)object_load(header + HEADER_KERNARG_SIZE, 4));
  take_resources_from_descriptor(o, f);
  f->total.vgprs = (uint32_t)object_load(header + HEADER_VGPRS, 2);
  object_set_allocated_sgprs(o, &f->total, (unsigned)object_load(header + HEADER_SGPRS, 2));
}

static void write_header(const object *o, const object_function *f) {
  uint8_t *header = bytes_of(o, f->symbol);
  const descriptor *d = &f->descriptor;
  uint32_t properties = (d->dwords[DESCRIPTOR_PROPERTIES] & PROPERTY_AS_IN_DESCRIPTOR) |
                        PROPERTY_DWORD_ELEMENTS | PROPERTY_64_BIT_POINTERS;
  if (f->total.dynamic_stack) properties |= PROPERTY_DYNAMIC_STACK;
  if (object_may_replay(o)) properties |= PROPERTY_XNACK;
  memset(header, 0, OBJECT_KERNEL_HEADER_SIZE);
  object_store(header + HEADER_VERSION, 8, 1 | 2ULL << 32);
  object_store(header + HEADER_MACHINE, 2, 1);
  for (size_t i = 0; i < 3; i++) object_store(header + HEADER_MACHINE + 2 + 2 * i, 2, o->chip->version[i]);
  object_store(header + HEADER_ENTRY_OFFSET, 8, OBJECT_KERNEL_HEADER_SIZE);
  object_store(header + HEADER_RSRC1, 4, d->dwords[DESCRIPTOR_RSRC1]);
  object_store(header + HEADER_RSRC2, 4, d->dwords[DESCRIPTOR_RSRC2]);
  object_store(header + HEADER_PROPERTIES, 4, properties);
  object_store(header + HEADER_PRIVATE_SIZE, 4, f->total.stack_bytes);
  object_store(header + HEADER_GROUP_SIZE, 4, f->total.lds_bytes);
  object_store(header + HEADER_KERNARG_SIZE, 8, f->kernarg_size);
  object_store(header + HEADER_SGPRS, 2, object_allocated_sgprs(o, &f->total));
  object_store(header + HEADER_VGPRS, 2, f->total.vgprs);
  header[HEADER_ALIGNMENTS] = (uint8_t)floor_log2(MAX(f->kernarg_align, 16));
  header[HEADER_ALIGNMENTS + 1] = header[HEADER_ALIGNMENTS + 2] = 4;
  header[HEADER_WAVE_SIZE] = (uint8_t)floor_log2(f->wave_size);
  object_store(header + HEADER_CONVENTION, 4, UINT32_MAX);
}

/* Returns the bytes used. A function that is not a kernel has a record of zeros. */
static size_t read_config_record(const object *o, object_function *f, const uint8_t *config, size_t size) {
  descriptor *d = &f->descriptor;
  unsigned wave_size = o->chip->default_wave_size;
  size_t at = 0;
  for (uint32_t key = 0; key != CONFIG_SPILLED_VGPRS && at + 8 <= size; at += 8) {
    key = (uint32_t)object_load(config + at, 4);
    uint32_t value = (uint32_t)object_load(config + at + 4, 4);
    stage_take_config(o, f, (stage_register){key, value});
    if (key == CONFIG_SPILLED_SGPRS) f->sgpr_spills = value;
    if (key == CONFIG_SPILLED_VGPRS) f->vgpr_spills = value;
  }
  if (f->stage || d->dwords[DESCRIPTOR_RSRC1] || d->dwords[DESCRIPTOR_RSRC2]) {
    descriptor_set(d, KD_WAVE32, wave_size == 32);
    descriptor_set(d, KD_GROUP_SEGMENT_SIZE, descriptor_get(d, KD_LDS_BLOCKS) * o->chip->lds_granule);
    take_resources_from_descriptor(o, f);
  }
  return at;
}

typedef struct placed_function {
  uint64_t place;
  uint32_t index;
} placed_function;

static int compare_places(const void *left, const void *right) {
  const placed_function *a = left, *b = right;
  if (a->place != b->place) return a->place < b->place ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

u32_vec object_functions_by_address(const object *o) {
  arena *a = &o->job->arena;
  placed_function *placed = arena_array(a, placed_function, o->functions.count);
  uint32_t count = 0;
  for (uint32_t i = 0; i < o->functions.count; i++) {
    const object_symbol *symbol = &o->symbols.at[o->functions.at[i].symbol];
    if (symbol->section >= 0)
      placed[count++] = (placed_function){(uint64_t)symbol->section << 32 | symbol->value, i};
  }
  qsort(placed, count, sizeof *placed, compare_places);
  u32_vec order = {0};
  for (uint32_t i = 0; i < count; i++) vec_push(a, order, placed[i].index);
  return order;
}

/* An alias has no record of its own. */
static bool is_alias(const object *o, u32_vec order, uint32_t position) {
  if (!position) return false;
  const object_symbol *symbol = &o->symbols.at[o->functions.at[order.at[position]].symbol];
  const object_symbol *before = &o->symbols.at[o->functions.at[order.at[position - 1]].symbol];
  return before->size && before->section == symbol->section && before->value == symbol->value;
}

static void add_functions(object *o) {
  for (uint32_t i = 0; i < o->symbols.count; i++) {
    const object_symbol *symbol = &o->symbols.at[i];
    bool headed = symbol->kind == OBJECT_SYMBOL_HEADED_KERNEL;
    if (symbol->section < 0 || (symbol->kind != OBJECT_SYMBOL_FUNCTION && !headed)) continue;
    if (o->sections.at[symbol->section].kind != OBJECT_CODE ||
        (headed && symbol->size < OBJECT_KERNEL_HEADER_SIZE))
      job_fail(o->job, "damaged object: the function '%s' has no code", symbol->name);
    object_add_function(o, i);
  }
}

void container_read(object *o, const uint8_t *config, size_t config_size) {
  add_functions(o);
  if (o->os == TARGET_OS_AMDHSA) read_hsa_descriptors(o);
  u32_vec order = object_functions_by_address(o);
  size_t used = 0;
  for (uint32_t i = 0; i < order.count; i++) {
    object_function *f = &o->functions.at[order.at[i]];
    if (used < config_size && o->os != TARGET_OS_AMDHSA && !is_alias(o, order, i))
      used += object_is_r600(o) ? container_read_r600(f, config + used, config_size - used)
                                : read_config_record(o, f, config + used, config_size - used);
    if (o->symbols.at[f->symbol].kind == OBJECT_SYMBOL_HEADED_KERNEL && !object_is_r600(o)) read_header(o, f);
  }
}

void container_store_descriptors(object *o) {
  vec_each(f, o->functions) {
    if (!object_has_code(o, f)) continue;
    if (f->descriptor_symbol != OBJECT_NO_SYMBOL)
      memcpy(bytes_of(o, f->descriptor_symbol), &f->descriptor, sizeof(descriptor));
    if (o->symbols.at[f->symbol].kind == OBJECT_SYMBOL_HEADED_KERNEL) write_header(o, f);
  }
}

static void write_config_record(const object *o, const object_function *f, buffer *config) {
  stage_registers registers = stage_config(o, f);
  const stage_register spills[] = {{CONFIG_SPILLED_SGPRS, f->sgpr_spills},
                                   {CONFIG_SPILLED_VGPRS, f->vgpr_spills}};
  buffer_append(config, registers.at, registers.count * sizeof *registers.at);
  buffer_append(config, spills, sizeof spills);
}

buffer container_config(const object *o) {
  buffer config = {.arena = &o->job->arena};
  if (o->os == TARGET_OS_AMDHSA) return config;
  u32_vec order = object_functions_by_address(o);
  for (uint32_t i = 0; i < order.count; i++)
    if (!is_alias(o, order, i))
      (object_is_r600(o) ? container_write_r600 : write_config_record)(o, &o->functions.at[order.at[i]],
                                                                       &config);
  return config;
}
