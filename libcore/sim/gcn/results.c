/* Narrows the results of an ALU plan, and writes them. */
#include <math.h>

#include "sim/gcn/machine.h"

static bool applies_omod(const machine *m, const wave *w, const alu_plan *plan, bool flush) {
  if (!plan->omod) return false;
  return !chip_has(m->chip, FEATURE_IEEE_MODE) || (flush && !(w->mode >> MODE_IEEE & 1));
}

static double clamped(double value, bool nan_to_zero) {
  if (isnan(value)) return nan_to_zero ? 0 : value;
  return value > 1 ? 1 : value > 0 ? value : 0;
}

static void narrow_generally(const machine *m, const wave *w, const alu_plan *plan, bool flush,
                             alu_values *x) {
  static const double factors[] = {[ISA_MUL2] = 2, [ISA_MUL4] = 4, [ISA_DIV2] = 0.5};
  sim_float_format format = float_format_of(plan->result.type);
  bool omod = applies_omod(m, w, plan, flush);
  bool nan_to_zero = !chip_has(m->chip, FEATURE_IEEE_MODE) || (w->mode >> MODE_DX10_CLAMP & 1);
  bool saturates = x->bits == 16 && (w->mode >> MODE_FP16_OVERFLOW & 1);
  each_lane(i, x->active) {
    double value = x->out[i].f;
    if (omod) value = value * factors[plan->omod] + 0.0;
    if (plan->clamp) value = clamped(value, nan_to_zero);
    uint64_t bits = sim_narrow(value, format, x->rounding);
    if (saturates && isfinite(value) && isinf(sim_widen(bits, format))) bits--;
    x->out[i].u = flush || omod ? sim_flushed(bits, format) : bits;
  }
}

static void narrow_floats(const machine *m, const wave *w, const alu_plan *plan, alu_values *x) {
  bool flush = alu_flushes(m, w, plan, plan->result.type, true);
  size_t count = x->count;
  if (plan->omod || plan->clamp || x->bits == 16 || x->rounding != SIM_TO_NEAREST) {
    narrow_generally(m, w, plan, flush, x);
    return;
  }
  if (x->bits == 32)
    for (size_t i = 0; i < count; i++) x->out[i].u = sim_single_bits((float)x->out[i].f);
  if (!flush) return;
  sim_float_format format = sim_format_of(x->bits);
  for (size_t i = 0; i < count; i++) x->out[i].u = sim_flushed(x->out[i].u, format);
}

static void saturate(value_type type, alu_values *x) {
  bool is_signed = type.kind == VALUE_SIGNED;
  int64_t most = (int64_t)low_bits(type.bits - is_signed), least = is_signed ? -most - 1 : 0;
  each_lane(i, x->active) x->out[i].i = MIN(MAX(x->out[i].i, least), most);
}

static void write_dword(vector_register *r, const alu_result *result, unsigned shift) {
  const alu_values *x = &result->alu;
  const lane_value *restrict from = x->out;
  uint32_t *restrict to = r->value;
  size_t count = x->count;
  if (x->active == low_bits(x->count))
    for (size_t i = 0; i < count; i++) to[i] = (uint32_t)(from[i].u >> shift);
  else
    each_lane(i, x->active) to[i] = (uint32_t)(from[i].u >> shift);
  r->poisoned &= ~x->active;
  each_lane(i, result->poisoned) lane_set(r, i, to[i], (uint32_t)(result->poison[i] >> shift));
}

static inline uint32_t placed(const alu_operand *to, uint64_t bits, uint32_t old) {
  uint32_t field = (uint32_t)low_bits(to->width) << to->shift;
  bits &= low_bits(MIN(to->width, to->type.bits));
  if (to->padding == PAD_SIGN) bits = (uint64_t)sign_extend(bits, to->width);
  return (uint32_t)bits << to->shift | (to->padding == PAD_KEEP ? old & ~field : 0);
}

static void write_vector(wave *w, const alu_operand *to, const alu_result *result) {
  vector_register *r = wave_vector(w, to->reg);
  if (to->plain) {
    for (unsigned shift = 0; shift < to->width; shift += 32) write_dword(r++, result, shift);
    return;
  }
  each_lane(i, result->alu.active) {
    uint64_t poison = result->poisoned >> i & 1 ? result->poison[i] : 0;
    lane_set(r, i, placed(to, result->alu.out[i].u, r->value[i]), placed(to, poison, lane_poison(r, i)));
  }
}

static uint64_t gathered(const lane_value *bits, const alu_values *x) {
  uint64_t mask = 0;
  for (size_t i = x->count; i--;) mask = mask * 2 + (bits[i].u & 1);
  return mask & x->active;
}

void alu_write_scalar(const machine *m, wave *w, const alu_plan *plan, const alu_result *result) {
  const alu_values *x = &result->alu;
  unsigned dwords = x->bits > 32 ? 2 : 1;
  uint64_t value = x->out[0].u & low_bits(x->bits), poison = result->poisoned ? result->poison[0] : 0;
  uint64_t old_exec = wave_pair(w->scalar, REG_EXEC);
  if (plan->writes_scc) {
    w->scalar[REG_SCC] = plan->traits & SETS_FLAG ? (uint32_t)x->flag[0].u : value != 0;
    w->scalar_poison[REG_SCC] = result->flag_poison != 0;
  }
  if (plan->traits & (SAVES_EXEC | COPIES_EXEC)) wave_set_scalar(m, w, REG_EXEC, dwords, value, poison);
  if (plan->traits & SAVES_EXEC) value = old_exec, poison = 0;
  if (plan->result.place == PLACE_SCALAR) wave_set_scalar(m, w, plan->result.reg, dwords, value, poison);
}

void alu_write(machine *m, wave *w, const alu_plan *plan, alu_result *result) {
  alu_values *x = &result->alu;
  const alu_operand *to = &plan->result;
  if (is_float_type(to->type))
    narrow_floats(m, w, plan, x);
  else if (plan->clamp && x->bits < 64 && !plan->on_floats && chip_has(m->chip, FEATURE_INTEGER_CLAMP))
    saturate(to->type, x);
  if (plan->scalar) {
    alu_write_scalar(m, w, plan, result);
    return;
  }
  unsigned mask_dwords = m->wave_size / 32;
  if (to->place == PLACE_VECTOR) write_vector(w, to, result);
  if (to->place == PLACE_MASK)
    wave_set_scalar(m, w, to->reg, mask_dwords, gathered(x->out, x), result->poisoned);
  if (plan->writes_exec) wave_set_scalar(m, w, REG_EXEC, mask_dwords, gathered(x->out, x), result->poisoned);
  if (plan->flag_register != REG_NONE)
    wave_set_scalar(m, w, plan->flag_register, mask_dwords, gathered(x->flag, x), result->flag_poison);
}
