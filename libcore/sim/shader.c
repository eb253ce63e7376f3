#include "sim/shader.h"

#include <stdio.h>

enum { EXPORT_BYTES = 16 };

static bool has_bytes(const sim_argument *input) {
  return input->kind == SIM_ARGUMENT_BUFFER || input->kind == SIM_ARGUMENT_BYTES;
}

void shader_check_launch(const dispatch *d, unsigned item_bytes) {
  if (d->launch->dimensions != 1)
    dispatch_fail(d, "%s", "a shader's grid is its number of vertices or pixels");
  for (unsigned i = 0; i < d->launch->argument_count; i++) {
    const sim_argument *input = &d->launch->arguments[i];
    if (!has_bytes(input) || input->size != (uint64_t)item_bytes * d->grid[0])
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
  static const char *const names[] = {
      [SHADER_PIXEL] = "pixel", [SHADER_POSITION] = "position", [SHADER_PARAMETER] = "parameter"};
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
