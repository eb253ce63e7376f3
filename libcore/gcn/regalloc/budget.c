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

/* An option wins over the attributes, but not over the work-group's need to fit. */
static unsigned vgpr_budget(const compilation *c, const ir_function *f, unsigned group_waves,
                            unsigned wished_waves) {
  unsigned asked = c->max_vgprs ? c->max_vgprs : attribute_number(f, "amdgpu-num-vgpr");
  unsigned most =
      MIN(BANK_SIZE, chip_max_vgprs(c->chip, c->wave_size, c->max_vgprs ? group_waves : wished_waves));
  return asked ? MIN(asked, most) : most;
}

static unsigned sgpr_budget(const compilation *c, const ir_function *f, unsigned group_waves,
                            unsigned wished_waves) {
  unsigned asked = c->max_sgprs ? c->max_sgprs : attribute_number(f, "amdgpu-num-sgpr");
  unsigned extra = extra_sgprs(c->chip);
  unsigned most = chip_max_sgprs(c->chip, c->max_sgprs ? group_waves : wished_waves, extra);
  return asked ? MIN(MAX(asked, extra) - extra, most) : most;
}

static void set_limit(ir_function *f, ir_bank bank, unsigned limit) {
  gcn_function *m = gcn_of(f);
  m->budget[bank] = limit;
  regset_add(&m->allocatable, bank_base(bank), limit);
}

void gcn_set_budget(const compilation *c, ir_function *f) {
  gcn_function *m = gcn_of(f);
  unsigned group_waves = MAX(1, chip_waves_for_group(c->chip, c->wave_size, f->max_group_size));
  unsigned wished_waves =
      MAX(group_waves, MIN(attribute_number(f, "amdgpu-waves-per-eu"), c->chip->max_waves));
  set_limit(f, IR_BANK_VECTOR, vgpr_budget(c, f, group_waves, wished_waves));
  set_limit(f, IR_BANK_SCALAR, sgpr_budget(c, f, group_waves, wished_waves));
  regset_add(&m->allocatable, REG_VCC, 2);
  regset_subtract(&m->allocatable, &f->layout->reserved);
  if (m->frame_register != REG_NONE) regset_remove(&m->allocatable, m->frame_register, 1);
}

unsigned gcn_registers_at_same_occupancy(const ir_function *f, ir_bank bank, unsigned count) {
  const gcn_function *m = gcn_of(f);
  unsigned extra = extra_sgprs(m->chip);
  unsigned most =
      bank == IR_BANK_VECTOR
          ? chip_max_vgprs(m->chip, m->wave_size, MAX(1, chip_waves_with_vgprs(m->chip, m->wave_size, count)))
          : chip_max_sgprs(m->chip, MAX(1, chip_waves_with_sgprs(m->chip, count + extra)), extra);
  return MAX(most, count);
}

void gcn_refuse_budget(const ir_function *f, ir_bank bank, unsigned missing) {
  bool is_vector = bank == IR_BANK_VECTOR;
  unsigned budget = gcn_of(f)->budget[bank] + (is_vector ? 0 : extra_sgprs(gcn_of(f)->chip));
  compilation *c = gcn_of(f)->compilation;
  *(is_vector ? &c->needed_vgprs : &c->needed_sgprs) = budget + missing;
  ir_fail(f, NULL, "%u %s are too few: one instruction or call needs %s = %u at the least", budget,
          is_vector ? "VGPRs" : "SGPRs", is_vector ? "max_vgprs" : "max_sgprs", budget + missing);
}
