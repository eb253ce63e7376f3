#include "api/api.h"
#include "support/choice.h"
#include "target/chip.h"

bool wk_chip_at(size_t index, wk_chip *description) {
  const chip *c = index <= UINT16_MAX ? chip_at((unsigned)index) : NULL;
  if (!c) return false;
  *description = (wk_chip){
      .name = c->name,
      .generation = c->generation,
      .wave32 = chip_has_wave_size(c, 32),
      .wave64 = chip_has_wave_size(c, 64),
      .native = c->native,
  };
  return true;
}

const chip *api_chip_named(job *j, const char *name) {
  const chip *c = chip_find(name);
  if (c) return c;
  nearest_name nearest = {.wanted = name};
  for (unsigned i = 0; (c = chip_at(i)); i++) {
    nearest_consider(&nearest, c->name);
    for (const char *const *alias = c->aliases; *alias; alias++) nearest_consider(&nearest, *alias);
  }
  nearest_fail(j, &nearest, "chip");
}

target_os api_usual_os(const chip *c) {
  return c->architecture == CHIP_GCN && chip_has(c, FEATURE_FLAT) ? TARGET_OS_AMDHSA : TARGET_OS_NONE;
}

unsigned api_wave_size(job *j, const wk_options *options, const chip *c) {
  if (!options->wave_size) return c->default_wave_size;
  if (!chip_has_wave_size(c, options->wave_size))
    job_fail(j, "%s has no wave size %u; did you mean %u?", c->name, options->wave_size,
             c->default_wave_size);
  return options->wave_size;
}
