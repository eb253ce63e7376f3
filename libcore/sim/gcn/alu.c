/* Reads the sources of an ALU plan and computes it. */
#include <fenv.h>

#include "sim/gcn/machine.h"

enum { ALLOW_SOURCE_DENORMALS = 1, ALLOW_RESULT_DENORMALS = 2 };

bool alu_flushes(const machine *m, const wave *w, const alu_plan *plan, value_type type, bool result) {
  unsigned traits = plan->traits;
  if (type.kind != VALUE_FLOAT || ((traits & KEEPS_DENORMALS) && !result)) return false;
  if ((traits & FLUSHES) || ((traits & FLUSHES_F32) && type.bits == 32)) return true;
  if ((traits & SELECTS) && (result || !chip_has(m->chip, FEATURE_MIN_MAX_FLUSH_DENORMALS))) return false;
  unsigned allowed = w->mode >> (type.bits == 32 ? MODE_DENORMALS_32 : MODE_DENORMALS_16_64);
  return !(allowed & (result ? ALLOW_RESULT_DENORMALS : ALLOW_SOURCE_DENORMALS));
}

/* The operand's bits, from those of its registers. Poison goes the same way. */
static inline uint64_t selected(const alu_operand *from, uint64_t raw) {
  raw = raw >> from->shift & low_bits(from->width);
  if (from->padding == PAD_SIGN) raw = (uint64_t)sign_extend(raw, from->width);
  return raw & low_bits(from->type.bits);
}

static inline uint64_t extended(value_type type, uint64_t bits) {
  return type.kind == VALUE_SIGNED ? (uint64_t)sign_extend(bits, type.bits) : bits;
}

static inline lane_value widened(const alu_operand *from, uint64_t raw, bool flush) {
  uint64_t bits = selected(from, raw), sign = 1ULL << (from->type.bits - 1);
  if (from->absolute) bits &= ~sign;
  if (from->negate) bits ^= sign;
  if (!is_float_type(from->type)) return (lane_value){.u = extended(from->type, bits)};
  sim_float_format format = float_format_of(from->type);
  return (lane_value){.f = sim_widen(flush ? sim_flushed(bits, format) : bits, format)};
}

/* False if some lane needs the general path: the host would quiet a NaN, and flushing is rare. */
static bool widen_singles(const alu_operand *from, const uint32_t *restrict values, unsigned count,
                          bool flush, lane_value *restrict to) {
  uint32_t keep = from->absolute ? INT32_MAX : UINT32_MAX, flip = from->negate ? 1U << 31 : 0;
  int32_t lowest_normal = flush ? 0x00800000 : 0, unusual = 0;
  for (size_t i = 0; i < count; i++) {
    int32_t magnitude = (int32_t)(values[i] & INT32_MAX);
    unusual |= (magnitude > 0x7f800000) | ((magnitude > 0) & (magnitude < lowest_normal));
    to[i].f = sim_single_from((values[i] & keep) ^ flip);
  }
  return !unusual;
}

static void read_vector(const alu_operand *from, const vector_register *r, const alu_values *x, bool flush,
                        lane_value *restrict to) {
  const uint32_t *restrict low = r->value;
  size_t count = x->count;
  bool wide = from->width > 32;
  if (from->type.kind == VALUE_FLOAT && from->type.bits == 32 && from->width == 32) {
    if (widen_singles(from, low, x->count, flush, to)) return;
  } else if (from->plain && wide && !flush) {
    const uint32_t *restrict high = r[1].value;
    for (size_t i = 0; i < count; i++) to[i].u = low[i] | (uint64_t)high[i] << 32;
    return;
  } else if (!is_float_type(from->type) && !wide && !from->negate && !from->absolute &&
             from->padding != PAD_SIGN) {
    unsigned width = MIN(from->width, from->type.bits), above = 32 - MIN(32, from->shift + width),
             below = above + from->shift;
    if (from->type.kind == VALUE_SIGNED && width == from->type.bits)
      for (size_t i = 0; i < count; i++) to[i].i = (int32_t)(low[i] << above) >> below;
    else
      for (size_t i = 0; i < count; i++) to[i].u = low[i] << above >> below;
    return;
  }
  each_lane(i, x->active) to[i] = widened(from, low[i] | (wide ? (uint64_t)r[1].value[i] << 32 : 0), flush);
}

static uint64_t read_vector_poison(const alu_operand *from, const vector_register *r, uint64_t active,
                                   uint64_t *poison) {
  bool wide = from->width > 32;
  uint64_t dirty = 0;
  each_lane(i, (r->poisoned | (wide ? r[1].poisoned : 0)) & active) {
    uint64_t raw = lane_poison(r, i) | (wide ? (uint64_t)lane_poison(r + 1, i) << 32 : 0);
    poison[i] = extended(from->type, selected(from, raw));
    dirty |= (uint64_t)(poison[i] != 0) << i;
  }
  return dirty;
}

static inline uint64_t scalar_bits(const uint32_t *registers, const alu_operand *from) {
  return from->width > 32 ? wave_pair(registers, from->reg) : registers[from->reg];
}

/* Returns the active lanes where the source has poison, which it leaves in `poison`. */
static uint64_t read_source(const wave *w, const alu_operand *from, const vector_register *r, bool flush,
                            const alu_values *x, lane_value *restrict to, uint64_t *poison) {
  size_t count = x->count;
  uint64_t raw = from->constant, undefined = 0;
  switch (from->place) {
  case PLACE_VECTOR:
    read_vector(from, r, x, flush, to);
    return read_vector_poison(from, r, x->active, poison);
  case PLACE_LANE_NUMBER:
    for (size_t i = 0; i < count; i++) to[i].u = i;
    return 0;
  case PLACE_MASK:
    raw = wave_pair(w->scalar, from->reg);
    for (size_t i = 0; i < count; i++, raw >>= 1) to[i].u = raw & 1;
    undefined = wave_pair(w->scalar_poison, from->reg) & x->active;
    each_lane(i, undefined) poison[i] = 1;
    return undefined;
  case PLACE_SCALAR:
    raw = scalar_bits(w->scalar, from);
    undefined = scalar_bits(w->scalar_poison, from);
    if (undefined) undefined = extended(from->type, selected(from, undefined));
  }
  lane_value value = widened(from, raw, flush);
  for (size_t i = 0; i < count; i++) to[i] = value;
  if (!undefined) return 0;
  each_lane(i, x->active) poison[i] = undefined;
  return x->active;
}

static void compute_rounded(const alu_plan *plan, alu_values *x) {
  static const int host_modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  fesetround(host_modes[x->rounding]);
  plan->compute(x);
  fesetround(FE_TONEAREST);
}

static void prepare(const machine *m, const wave *w, const alu_plan *plan, uint64_t active, alu_values *x) {
  x->active = active;
  x->count = active ? floor_log2(active) + 1 : 0;
  x->bits = plan->result.type.bits;
  x->variant = plan->variant;
  x->clamp = plan->clamp;
  value_type first = plan->sources[plan->traits & SWAPS ? 1 : 0].type;
  x->source_bits = first.bits;
  x->is_signed = first.kind == VALUE_SIGNED;
  x->rounding = SIM_TO_NEAREST;
  x->unsigned_zero = m->model->quirks & QUIRK_UNSIGNED_ZERO_BYTES;
  if (!plan->on_floats) return;
  x->rounding = w->mode >> (x->bits == 32 ? MODE_ROUND_32 : MODE_ROUND_16_64) & 3;
  x->ieee = w->mode >> MODE_IEEE & 1;
  x->saturates = w->mode >> MODE_FP16_OVERFLOW & 1;
  x->narrow_trig = chip_has(m->chip, FEATURE_TRIG_REDUCED_RANGE);
}

static void compute_plan(machine *m, wave *w, const step *s, const alu_plan *plan, alu_result *result) {
  alu_values *x = &result->alu;
  vector_register moved[2];
  uint64_t active = plan->scalar ? 1 : wave_exec(w);
  bool dpp = plan->dpp && plan->sources[0].place == PLACE_VECTOR;
  for (unsigned i = 0; dpp && i < 1U + (plan->sources[0].width > 32); i++)
    active &= dpp_gather(m, w, &s->inst, wave_vector(w, plan->sources[0].reg + i), &moved[i]);
  prepare(m, w, plan, active, x);

  uint64_t dirty[ALU_INPUTS] = {0}, any_dirty = 0;
  for (unsigned i = 0; i < plan->source_count; i++) {
    const alu_operand *from = &plan->sources[i];
    const vector_register *r = from->place != PLACE_VECTOR ? NULL
                               : dpp && !i                 ? moved
                                                           : wave_vector(w, from->reg);
    bool flush = plan->on_floats && alu_flushes(m, w, plan, from->type, false);
    unsigned slot = (plan->traits & SWAPS) && i < 2 ? 1 - i : i;
    dirty[slot] = read_source(w, from, r, flush, x, x->in[slot], m->workspace.source_poison[slot]);
    any_dirty |= dirty[slot];
  }
  if (x->rounding == SIM_TO_NEAREST)
    plan->compute(x);
  else
    compute_rounded(plan, x);
  result->poisoned = result->flag_poison = 0;
  if (any_dirty) alu_trace_poison(&m->workspace, plan, dirty, result);
}

static void run_plans(machine *m, wave *w, const step *s, const alu_plan *plans) {
  for (unsigned i = 0; i < s->plan_count; i++) compute_plan(m, w, s, &plans[i], &m->workspace.results[i]);
  for (unsigned i = 0; i < s->plan_count; i++) alu_write(m, w, &plans[i], &m->workspace.results[i]);
}

static void displace(machine *m, wave *w, alu_operand *operand, uint32_t distance, alu_place file,
                     bool written) {
  if (operand->place != file) return;
  unsigned dwords = operand->width > 32 ? 2 : 1, end = file == PLACE_VECTOR ? REG_AGPR0 : REG_VCC;
  if ((uint64_t)operand->reg + distance + dwords > end)
    machine_fault(m, "the index %u in m0 leads out of the registers", distance);
  operand->reg += distance;
  for (unsigned reg = operand->reg; reg < operand->reg + dwords; reg++) {
    machine_check_declared(m, reg);
    counters_check_register(m, w, reg, written);
  }
}

static void run_indexed(machine *m, wave *w, const step *s, unsigned which, uint32_t index) {
  bool separately = which & INDEX_SEPARATELY;
  alu_place file = s->unit == UNIT_VECTOR ? PLACE_VECTOR : PLACE_SCALAR;
  alu_plan plans[2];
  wave_check_defined(m, w, REG_M0, 1, 0, "a register index");
  for (unsigned p = 0; p < s->plan_count; p++) {
    plans[p] = s->plans[p];
    for (unsigned i = 0; i < MIN(plans[p].source_count, 3); i++)
      if (which >> i & 1)
        displace(m, w, &plans[p].sources[i], separately ? index & 0x3ff : index, file, false);
    if (which & INDEX_RESULT)
      displace(m, w, &plans[p].result, separately ? index >> 16 & 0x3ff : index, file, true);
  }
  run_plans(m, w, s, plans);
}

void alu_execute_indexed(machine *m, wave *w, const step *s) {
  run_indexed(m, w, s, s->variant, w->scalar[REG_M0]);
}

void alu_execute(machine *m, wave *w, const step *s) {
  uint32_t m0 = w->scalar[REG_M0];
  if ((w->mode >> MODE_INDEXING & 1) && s->unit == UNIT_VECTOR)
    run_indexed(m, w, s, m0 >> 12 & 0xf, m0 & 0xff);
  else
    run_plans(m, w, s, s->plans);
}

void alu_execute_in_turn(machine *m, wave *w, const step *s) {
  for (const alu_plan *plan = s->plans; plan < s->plans + s->plan_count; plan++) {
    compute_plan(m, w, s, plan, m->workspace.results);
    alu_write(m, w, plan, m->workspace.results);
  }
}

void alu_execute_scalar(machine *m, wave *w, const step *s) {
  const alu_plan *plan = s->plans;
  alu_result *result = m->workspace.results;
  uint64_t undefined = 0;
  for (unsigned i = 0; i < plan->source_count; i++) {
    const alu_operand *from = &plan->sources[i];
    uint64_t raw = from->constant;
    if (from->place == PLACE_SCALAR) {
      raw = scalar_bits(w->scalar, from);
      undefined |= scalar_bits(w->scalar_poison, from);
    }
    unsigned slot = (plan->traits & SWAPS) && i < 2 ? 1 - i : i;
    result->alu.in[slot][0].u = extended(from->type, raw & low_bits(from->width));
  }
  if (undefined) {
    run_plans(m, w, s, plan);
    return;
  }
  prepare(m, w, plan, 1, &result->alu);
  plan->compute(&result->alu);
  result->poisoned = result->flag_poison = 0;
  alu_write_scalar(m, w, plan, result);
}
