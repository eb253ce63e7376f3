#include <string.h>

#include "support/bits.h"
#include "support/job.h"
#include "target/chip_rows.h"

const chip *chip_at(unsigned index) { return index < chip_row_count ? &chip_rows[index] : NULL; }

const chip *chip_find(const char *name) {
  for (const chip *c = chip_rows; c < chip_rows + chip_row_count; c++) {
    if (strcmp(c->name, name) == 0) return c;
    for (const char *const *alias = c->aliases; *alias; alias++)
      if (strcmp(*alias, name) == 0) return c;
  }
  return NULL;
}

const chip *chip_find_elf_machine(chip_architecture architecture, unsigned elf_machine) {
  for (const chip *c = chip_rows; c < chip_rows + chip_row_count; c++)
    if (c->architecture == architecture && c->elf_machine == elf_machine) return c;
  return NULL;
}

const char *chip_feature_name(chip_feature feature) { return chip_feature_names[feature]; }

/* The special registers are stacked at the top of the allocation in the order vcc, xnack_mask and
 * flat_scratch, so using one also pays for those before it. Only gfx7 has no room for the mask. */
unsigned chip_extra_sgprs(const chip *c, bool vcc, bool flat_scratch, bool xnack) {
  if (chip_has(c, FEATURE_FLAT_SCRATCH_IN_SGPRS)) {
    bool has_mask = chip_has(c, FEATURE_XNACK_MASK_SLOT);
    if (flat_scratch || chip_has(c, FEATURE_ARCHITECTED_FLAT_SCRATCH)) return has_mask ? 6 : 4;
    if (xnack && has_mask) return 4;
  }
  return vcc ? 2 : 0;
}

static unsigned waves_with(const chip *c, unsigned pool, unsigned each) {
  return pool ? MAX(MIN(pool / MAX(each, 1), c->max_waves), 1) : c->max_waves;
}

unsigned chip_waves_with_vgprs(const chip *c, unsigned wave_size, unsigned vgprs) {
  const chip_registers *file = chip_vgprs(c, wave_size);
  return waves_with(c, file->per_simd, (unsigned)divide_up(vgprs, file->granule) * file->granule);
}

unsigned chip_waves_with_sgprs(const chip *c, unsigned sgprs) {
  return waves_with(c, c->sgprs.per_simd, (unsigned)align_up(sgprs, c->sgpr_occupancy_unit));
}

unsigned chip_waves_with_lds(const chip *c, unsigned wave_size, unsigned lds_bytes, unsigned group_size) {
  unsigned group_waves = (unsigned)divide_up(MAX(group_size, 1), wave_size);
  unsigned groups = c->max_waves * c->simds / group_waves;
  if (group_waves > 1) groups = MIN(groups, c->max_groups);
  if (lds_bytes) {
    unsigned granules = (unsigned)divide_up(lds_bytes, c->lds_granule);
    groups = MIN(groups, c->lds_pool_bytes / c->lds_granule / granules);
  }
  unsigned waves = (unsigned)divide_up((uint64_t)groups * group_waves, c->simds);
  return MAX(MIN(waves, c->max_waves), 1);
}

unsigned chip_occupancy(const chip *c, unsigned wave_size, unsigned vgprs, unsigned sgprs, unsigned lds_bytes,
                        unsigned group_size) {
  unsigned by_vgprs = chip_waves_with_vgprs(c, wave_size, vgprs), by_sgprs = chip_waves_with_sgprs(c, sgprs);
  unsigned by_lds = chip_waves_with_lds(c, wave_size, lds_bytes, group_size);
  return MIN(MIN(by_vgprs, by_sgprs), by_lds);
}

unsigned chip_waves_for_group(const chip *c, unsigned wave_size, unsigned group_size) {
  return (unsigned)divide_up(divide_up(MAX(group_size, 1), wave_size), c->simds);
}

static unsigned share_of(const chip *c, const chip_registers *file, unsigned waves) {
  return file->per_simd / MAX(MIN(waves, c->max_waves), 1);
}

unsigned chip_max_vgprs(const chip *c, unsigned wave_size, unsigned waves) {
  const chip_registers *file = chip_vgprs(c, wave_size);
  return MIN(share_of(c, file, waves) / file->granule * file->granule, file->limit);
}

unsigned chip_max_sgprs(const chip *c, unsigned waves, unsigned extra_sgprs) {
  if (!c->sgprs.per_simd) return c->sgprs.limit;
  unsigned total = share_of(c, &c->sgprs, waves) & -(unsigned)c->sgpr_occupancy_unit;
  if (chip_has(c, FEATURE_SGPR_INIT_BUG)) total = c->sgprs.limit;
  /* Chips from before the xnack mask count their special registers against the limit too. */
  if (!chip_has(c, FEATURE_XNACK_MASK_SLOT)) total = MIN(total, c->sgprs.limit);
  return MIN(total - extra_sgprs, c->sgprs.limit);
}
