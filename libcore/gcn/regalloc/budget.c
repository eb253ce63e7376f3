/* How many registers a function may use. */
#include <stdlib.h>

#include "gcn/regalloc/regalloc.h"

/* The attribute's first number, or 0. */
static unsigned attribute_number(const ir_function *f, const char *key) {
  const char *text = ir_attribute_value(&f->attributes, key);
  return text ? (unsigned)MIN(strtoul(text, NULL, 10), UINT16_MAX) : 0;
}

static unsigned extra_sgprs(const chip *c) {
  return chip_extra_sgprs(c, true, true, chip_has(c, FEATURE_XNACK));
}

static unsigned waves_for_group(const compilation *c, const ir_function *f) {
  return MAX(1, chip_waves_for_group(c->chip, f->wave_size, f->max_group_size));
}

/* An option wins over the attributes, but not over the work-group's need to fit. */
static unsigned least_waves(const compilation *c, const ir_function *f, bool has_option) {
  unsigned wished = has_option ? 0 : MIN(attribute_number(f, "amdgpu-waves-per-eu"), c->chip->max_waves);
  return MAX(waves_for_group(c, f), wished);
}

static unsigned within_asked_vgprs(const compilation *c, const ir_function *f, unsigned most) {
  unsigned asked = c->max_vgprs ? c->max_vgprs : attribute_number(f, "amdgpu-num-vgpr");
  return asked ? MIN(asked, most) : most;
}

static unsigned vgpr_budget(const compilation *c, const ir_function *f) {
  unsigned most = chip_max_vgprs(c->chip, f->wave_size, least_waves(c, f, c->max_vgprs));
  return within_asked_vgprs(c, f, MIN(BANK_SIZE, most));
}

static unsigned sgpr_budget(const compilation *c, const ir_function *f) {
  unsigned asked = c->max_sgprs ? c->max_sgprs : attribute_number(f, "amdgpu-num-sgpr");
  unsigned extra = extra_sgprs(c->chip);
  unsigned most = chip_max_sgprs(c->chip, least_waves(c, f, c->max_sgprs), extra);
  return asked ? MIN(MAX(asked, extra) - extra, most) : most;
}

static void set_limit(ir_function *f, ir_bank bank, unsigned limit) {
  gcn_function *m = gcn_of(f);
  m->budget[bank] = limit;
  regset_add(&m->allocatable, bank_base(bank), limit);
}

void gcn_set_budget(const compilation *c, ir_function *f) {
  gcn_function *m = gcn_of(f);
  set_limit(f, IR_BANK_VECTOR, vgpr_budget(c, f));
  set_limit(f, IR_BANK_SCALAR, sgpr_budget(c, f));
  regset_add(&m->allocatable, REG_VCC, 2);
  regset_subtract(&m->allocatable, &f->layout->reserved);
  if (m->frame_register != REG_NONE) regset_remove(&m->allocatable, m->frame_register, 1);
}

unsigned gcn_room_for_agprs(const ir_function *f) {
  const compilation *c = gcn_of(f)->compilation;
  const chip_registers *file = chip_vgprs(c->chip, f->wave_size);
  unsigned share = file->per_simd / least_waves(c, f, c->max_vgprs);
  return within_asked_vgprs(c, f, share / file->granule * file->granule);
}

/* Every function of a call graph takes at most half for each, since their counts add up in the kernel. */
void gcn_share_budget_with_agprs(ir_function *f) {
  enum { AGPR_OFFSET_UNIT = 4 };
  gcn_function *m = gcn_of(f);
  unsigned each = m->budget[IR_BANK_VECTOR];
  if (chip_has(m->chip, FEATURE_UNIFIED_AGPRS))
    each = MIN(each, gcn_room_for_agprs(f) / 2 / AGPR_OFFSET_UNIT * AGPR_OFFSET_UNIT);
  regset_remove(&m->allocatable, REG_VGPR0 + each, BANK_SIZE - each);
  m->budget[IR_BANK_VECTOR] = each;
  set_limit(f, IR_BANK_ACCUMULATOR, each);
}

unsigned gcn_registers_at_same_occupancy(const ir_function *f, ir_bank bank, unsigned count) {
  const gcn_function *m = gcn_of(f);
  unsigned extra = extra_sgprs(m->chip);
  unsigned most =
      bank != IR_BANK_SCALAR
          ? chip_max_vgprs(m->chip, f->wave_size, MAX(1, chip_waves_with_vgprs(m->chip, f->wave_size, count)))
          : chip_max_sgprs(m->chip, MAX(1, chip_waves_with_sgprs(m->chip, count + extra)), extra);
  return MAX(most, count);
}

static _Noreturn void refuse(const ir_function *f, ir_bank bank, unsigned missing) {
  bool is_vector = bank != IR_BANK_SCALAR;
  bool is_shared =
      is_vector && gcn_of(f)->has_accumulators && chip_has(gcn_of(f)->chip, FEATURE_UNIFIED_AGPRS);
  unsigned budget = gcn_of(f)->budget[bank] + (is_vector ? 0 : extra_sgprs(gcn_of(f)->chip));
  if (is_shared) {
    missing = 2 * (unsigned)align_up(missing, 4);
    budget *= 2;
  }
  compilation *c = gcn_of(f)->compilation;
  *(is_vector ? &c->needed_vgprs : &c->needed_sgprs) = budget + missing;
  ir_fail(f, NULL, "%u %s are too few: one instruction or call needs %s = %u at the least", budget,
          is_vector ? "VGPRs" : "SGPRs", is_vector ? "max_vgprs" : "max_sgprs", budget + missing);
}

/* What the chip allows a work-group of the function, or 0 if an option has set the budget. */
static unsigned room_to_stretch(const ir_function *f, ir_bank bank) {
  const compilation *c = gcn_of(f)->compilation;
  unsigned waves = waves_for_group(c, f);
  if (bank == IR_BANK_SCALAR) return c->max_sgprs ? 0 : chip_max_sgprs(c->chip, waves, extra_sgprs(c->chip));
  return c->max_vgprs ? 0 : MIN(BANK_SIZE, chip_max_vgprs(c->chip, f->wave_size, waves));
}

void gcn_stretch_budget(ir_function *f, ir_bank bank, unsigned missing) {
  gcn_function *m = gcn_of(f);
  for (unsigned most = room_to_stretch(f, bank); missing && m->budget[bank] < most; m->budget[bank]++) {
    unsigned reg = bank_base(bank) + m->budget[bank];
    if (regset_has(&f->layout->reserved, reg) || reg == m->frame_register) continue;
    regset_add(&m->allocatable, reg, 1);
    missing--;
  }
  if (missing) refuse(f, bank, missing);
}
