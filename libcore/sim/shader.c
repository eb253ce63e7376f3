#include "sim/shader.h"

#include <stdio.h>
#include <stdlib.h>

#include "target/chip.h"

enum { EXPORT_BYTES = 16, RSRC1_OF_EVERY_STAGE = 0xffffff };

/* The simulator's own regions go behind all of the launch's that lie below this. */
#define HIGH_ADDRESSES (1ULL << 46)

static bool has_bytes(const sim_argument *input) {
  return input->kind == SIM_ARGUMENT_BUFFER || input->kind == SIM_ARGUMENT_BYTES;
}

bool shader_setting(const dispatch *d, const char *name, uint64_t *value) {
  const sim_argument *input = dispatch_find_input(d, name);
  if (input && input->kind != SIM_ARGUMENT_INTEGER)
    dispatch_fail(d, "the input '%s' must be an integer", name);
  if (input) *value = (uint64_t)input->integer;
  return input;
}

/* The name is "memory" and the address, and then perhaps a space and what messages call it. */
static void map_memory(dispatch *d, const sim_input *input) {
  const sim_argument *value = &input->value;
  char *end;
  uint64_t base = strtoull(input->name + strlen("memory"), &end, 0);
  if ((*end && *end != ' ') || !has_bytes(value) || base + value->size < base)
    dispatch_fail(d, "the input '%s' must be a buffer or a string, named after its address", input->name);
  vec_each(other, d->memory.regions) {
    if (base < (*other)->base + (*other)->size && (*other)->base < base + value->size)
      dispatch_fail(d, "the input '%s' overlaps %s", input->name, (*other)->name);
  }
  sim_add_region(&d->memory, (sim_region){.name = *end ? end + 1 : input->name,
                                          .base = base,
                                          .size = value->size,
                                          .bytes = value->bytes,
                                          .ready = value->size,
                                          .writable = value->kind == SIM_ARGUMENT_BUFFER});
  if (base < HIGH_ADDRESSES) d->memory.next = MAX(d->memory.next, base + value->size);
}

/* Only a compute shader's registers are laid out wholly as a kernel's. */
static void take_registers(dispatch *d) {
  object_function *shader = arena_copy(&d->job->arena, d->kernel, sizeof *shader);
  uint32_t *dwords = shader->descriptor.dwords;
  uint64_t value;
  if (shader_setting(d, "rsrc1", &value))
    dwords[DESCRIPTOR_RSRC1] =
        (uint32_t)value & (shader->stage == ABI_STAGE_CS ? UINT32_MAX : RSRC1_OF_EVERY_STAGE);
  if (shader_setting(d, "rsrc2", &value)) dwords[DESCRIPTOR_RSRC2] = (uint32_t)value;
  d->kernel = shader;
}

void shader_prepare(dispatch *d) {
  take_registers(d);
  const descriptor *kd = &d->kernel->descriptor;
  if (d->kernel->stage == ABI_STAGE_CS)
    d->lds_bytes = d->static_lds_bytes = descriptor_get(kd, KD_LDS_BLOCKS) * d->object->chip->lds_granule;
  else
    d->group[0] = d->kernel->wave_size, d->group[1] = d->group[2] = 1;
  for (unsigned i = 0; i < d->launch->input_count; i++)
    if (!strncmp(d->launch->inputs[i].name, "memory", strlen("memory"))) map_memory(d, &d->launch->inputs[i]);
}

void shader_check_launch(const dispatch *d, unsigned item_bytes) {
  if (d->launch->dimensions != 1)
    dispatch_fail(d, "%s", "a shader's grid is its number of vertices or pixels");
  for (unsigned i = 0; i < d->launch->argument_count; i++) {
    const sim_argument *input = &d->launch->arguments[i];
    if (!has_bytes(input) || (input->size && input->size != (uint64_t)item_bytes * d->grid[0]))
      dispatch_fail(d, "argument %u must have %u bytes for each of the %u items", i + 1, item_bytes,
                    d->grid[0]);
  }
}

const sim_argument *shader_input(const dispatch *d, const char *name, unsigned number,
                                 sim_argument_kind kind) {
  char full[32];
  snprintf(full, sizeof full, "%s%u", name, number);
  const sim_argument *input = dispatch_find_input(d, full);
  if (input && (kind == SIM_ARGUMENT_BYTES ? !has_bytes(input) : input->kind != kind))
    dispatch_fail(d, "the input '%s' must be %s", full, dispatch_kind_text(kind));
  return input;
}

const sim_argument *shader_needed_input(const dispatch *d, const char *name, unsigned number,
                                        sim_argument_kind kind) {
  const sim_argument *input = shader_input(d, name, number, kind);
  if (!input) dispatch_fail(d, "it needs the input '%s%u', which the launch does not give", name, number);
  return input;
}

uint8_t *shader_export_target(const dispatch *d, shader_export type, unsigned number) {
  static const char *const names[] = {[SHADER_PIXEL] = "pixel",
                                      [SHADER_POSITION] = "position",
                                      [SHADER_PARAMETER] = "parameter",
                                      [SHADER_PRIMITIVE] = "primitive"};
  const sim_argument *target = shader_input(d, names[type], number, SIM_ARGUMENT_BUFFER);
  if (target && target->size != (uint64_t)EXPORT_BYTES * d->grid[0])
    dispatch_fail(d, "the input '%s%u' must have %u bytes for each of the %u items", names[type], number,
                  EXPORT_BYTES, d->grid[0]);
  return target ? target->bytes : NULL;
}

uint32_t shader_attribute(const dispatch *d, unsigned number, shader_term term, unsigned channel) {
  uint32_t terms[3][4];
  const sim_argument *input = shader_needed_input(d, "attribute", number, SIM_ARGUMENT_BYTES);
  if (input->size != sizeof terms)
    dispatch_fail(d, "the input 'attribute%u' must have P0, P10 and P20 in %zu bytes", number, sizeof terms);
  memcpy(terms, input->bytes, sizeof terms);
  return terms[term][channel];
}

uint64_t shader_covered(const dispatch *d, uint32_t first, unsigned count) {
  const sim_argument *input = dispatch_find_input(d, "coverage");
  if (!input) return low_bits(count);
  if (!has_bytes(input) || input->size != d->grid[0])
    dispatch_fail(d, "the input 'coverage' must have a byte for each of the %u items", d->grid[0]);
  uint64_t covered = 0;
  for (unsigned i = 0; i < count; i++)
    covered |= (uint64_t)(((const uint8_t *)input->bytes)[first + i] != 0) << i;
  return covered;
}

void shader_report_survivors(const dispatch *d, size_t first, uint64_t survivors) {
  const sim_argument *input = dispatch_find_input(d, "survivors");
  if (!input) return;
  if (input->kind != SIM_ARGUMENT_BUFFER || input->size != d->grid[0])
    dispatch_fail(d, "the input 'survivors' must be a buffer of a byte for each of the %u items", d->grid[0]);
  for (; survivors; survivors &= survivors - 1)
    ((uint8_t *)input->bytes)[first + trailing_zeros(survivors)] = 1;
}
