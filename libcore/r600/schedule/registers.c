/* The register file, one channel at a time. */
#include "r600/schedule/scheduler.h"

enum { MAX_PHI_CHAIN = 4 };

bool r600_is_free(const scheduler *k, unsigned reg) {
  return reg != REG_NONE && bitset_has(k->registers.free[reg % R600_CHANNELS], reg / R600_CHANNELS);
}

void r600_take(scheduler *k, unsigned reg) {
  k->registers.taken += r600_is_free(k, reg);
  bitset_remove(k->registers.free[reg % R600_CHANNELS], reg / R600_CHANNELS);
  k->gprs = MAX(k->gprs, reg / R600_CHANNELS + 1);
}

void r600_use(scheduler *k, const ir_operand *srcs, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    r600_value *value = &k->values[srcs[i].value];
    if (value->reg == REG_NONE || --value->uses_left) continue;
    bitset_add(k->registers.free[value->reg % R600_CHANNELS], value->reg / R600_CHANNELS);
    k->registers.taken--;
  }
}

void r600_unuse(scheduler *k, const ir_operand *srcs, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    k->values[srcs[i].value].uses_left += k->values[srcs[i].value].reg != REG_NONE;
}

static unsigned lowest(const uint64_t *gprs, unsigned channel) {
  if (!(gprs[0] | gprs[1])) return REG_NONE;
  return R600_CHANNELS * (gprs[0] ? trailing_zeros(gprs[0]) : 64 + trailing_zeros(gprs[1])) + channel;
}

/* Indices and single dwords of data need the first channel, so it is the last choice. */
static unsigned lowest_in_any(const scheduler *k, unsigned channels) {
  unsigned best = REG_NONE;
  for (unsigned channel = R600_CHANNELS; channel--;) {
    unsigned reg = channels >> channel & 1 ? lowest(k->registers.free[channel], channel) : REG_NONE;
    if (reg / R600_CHANNELS < best / R600_CHANNELS) best = reg;
  }
  return best;
}

/* Adds the GPRs whose `channel` is sure to be free just when `member` is computed: its sources die there. */
static void add_inherited(const scheduler *k, ir_value member, unsigned channel, uint64_t *gprs) {
  const ir_inst *def = ir_def_of(k->f, member);
  if (def->op < R600_FIRST_ALU_OP || def->memory.space || def->def_count > 1) return;
  ir_each_src(src, def) {
    const r600_value *source = &k->values[src->value];
    unsigned uses = 0;
    ir_each_src(other, def) uses += other->value == src->value;
    if (source->reg != REG_NONE && source->reg % R600_CHANNELS == channel && source->uses_left == uses)
      bitset_add(gprs, source->reg / R600_CHANNELS);
  }
}

static unsigned choose_in_quad(const scheduler *k, const r600_value *value) {
  if (value->quad->is_placed) return R600_CHANNELS * value->quad->gpr + value->channel;
  uint64_t gprs[2] = {~0ULL, ~0ULL};
  for (unsigned left = value->quad->channels; left; left &= left - 1) {
    unsigned channel = trailing_zeros(left);
    uint64_t usable[] = {k->registers.free[channel][0], k->registers.free[channel][1]};
    if (channel != value->channel) add_inherited(k, value->quad->members[channel], channel, usable);
    for (unsigned i = 0; i < 2; i++) gprs[i] &= usable[i];
  }
  return lowest(gprs, value->channel);
}

/* Where a phi that `v` flows into is, or is likely to be. */
static unsigned hint_for(const scheduler *k, ir_value v) {
  for (unsigned i = 0; i < MAX_PHI_CHAIN && (v = k->values[v].phi); i++) {
    unsigned reg = k->values[v].reg != REG_NONE ? k->values[v].reg : k->values[v].hint;
    if (r600_is_free(k, reg)) return reg;
  }
  return REG_NONE;
}

unsigned r600_choose(const scheduler *k, ir_value v, unsigned channels, unsigned preferred) {
  const r600_value *value = &k->values[v];
  unsigned reg = value->quad ? choose_in_quad(k, value) : hint_for(k, v);
  if (value->quad || reg != REG_NONE) return channels >> reg % R600_CHANNELS & 1 ? reg : REG_NONE;
  reg = lowest_in_any(k, preferred & channels);
  return reg / R600_CHANNELS < k->gprs || preferred == channels ? reg : lowest_in_any(k, channels);
}

unsigned r600_choose_gpr(const scheduler *k, unsigned count) {
  uint64_t at_least[R600_CHANNELS + 1][2] = {{~0ULL, ~0ULL}};
  for (unsigned channel = 0; channel < R600_CHANNELS; channel++) {
    for (unsigned n = count; n; n--) {
      for (unsigned i = 0; i < 2; i++) at_least[n][i] |= at_least[n - 1][i] & k->registers.free[channel][i];
    }
  }
  return lowest(at_least[count], 0);
}

void r600_assign(scheduler *k, ir_value v, unsigned reg) {
  r600_value *value = &k->values[v];
  value->reg = (uint16_t)reg;
  r600_take(k, reg);
  if (value->phi && k->values[value->phi].hint == REG_NONE) k->values[value->phi].hint = value->reg;
  if (!value->quad || value->quad->is_placed) return;
  value->quad->is_placed = true;
  value->quad->gpr = (uint8_t)(reg / R600_CHANNELS);
  for (unsigned left = value->quad->channels; left; left &= left - 1)
    r600_take(k, reg - value->channel + trailing_zeros(left));
}

static void place_phis(scheduler *k, const ir_block *block) {
  ir_each_phi(phi, block) {
    unsigned reg = hint_for(k, ir_def(phi, 0));
    for (unsigned i = phi->src_count; i--;) {
      if (r600_is_free(k, k->values[ir_src(phi, i)].reg)) reg = k->values[ir_src(phi, i)].reg;
    }
    if (reg != REG_NONE) r600_assign(k, ir_def(phi, 0), reg);
  }
  ir_each_phi(phi, block) {
    if (k->values[ir_def(phi, 0)].reg != REG_NONE) continue;
    unsigned reg = lowest_in_any(k, R600_ANY_CHANNEL);
    k->is_out_of_registers |= reg == REG_NONE;
    if (reg != REG_NONE) r600_assign(k, ir_def(phi, 0), reg);
  }
}

void r600_enter_block(scheduler *k, const ir_block *block) {
  const r600_function *m = r600_of(k->f);
  for (unsigned channel = 0; channel < R600_CHANNELS; channel++) {
    k->registers.free[channel][0] = low_bits(m->gpr_limit);
    k->registers.free[channel][1] = m->gpr_limit > 64 ? low_bits(m->gpr_limit - 64) : 0;
  }
  for (unsigned gpr = m->guard_gpr; gpr < m->frame_gpr + m->frame_gprs; gpr++)
    r600_take(k, r600_last_channel(gpr));
  const regset *reserved = &k->f->layout->reserved;
  for (unsigned reg = regset_next(reserved, REG_VGPR0); reg < REG_COUNT; reg = regset_next(reserved, reg + 1))
    r600_take(k, reg - REG_VGPR0);
  k->registers.taken = 0;
  vec_each(v, k->live[block->index].in) r600_take(k, k->values[*v].reg);
  place_phis(k, block);
  if (block->index) return;
  ir_each_def(def, block->first) {
    if (ir_info(k->f, def->value)->uses) r600_assign(k, def->value, def->reg - REG_VGPR0);
  }
}
