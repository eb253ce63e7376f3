#include "sim/gcn/texels.h"

/* Where a component starts, in bits from the first register. */
static unsigned position_of(const machine *m, texel_registers layout, unsigned slot) {
  return layout.halves && chip_has(m->chip, FEATURE_PACKED_D16) ? 16 * (slot + layout.from_high_half)
                                                                : 32 * slot;
}

static uint32_t from_half(const texel_format *format, uint16_t half) {
  if (format->number == TEXEL_UINT) return half;
  if (format->number == TEXEL_SINT) return (uint32_t)(int16_t)half;
  return sim_single_bits((float)sim_widen(half, SIM_HALF));
}

static uint32_t to_half(const texel_format *format, uint32_t component) {
  if (format->number == TEXEL_UINT || format->number == TEXEL_SINT) return component & 0xffff;
  return (uint32_t)sim_narrow(sim_single_from(component), SIM_HALF, SIM_TOWARD_ZERO);
}

texel texel_from_registers(const machine *m, const wave *w, const texel_format *format,
                           texel_registers layout, uint64_t lane) {
  const vector_register *data = wave_vector(w, m->step->inst.srcs[ISA_DATA].reg);
  texel value = {{0}};
  for (unsigned i = 0, slot = 0; i < 4; i++) {
    if (!(layout.components >> i & 1)) continue;
    unsigned position = position_of(m, layout, slot++);
    uint32_t bits = data[position / 32].value[lane] >> position % 32;
    value.at[i] = layout.halves ? from_half(format, (uint16_t)bits) : bits;
  }
  if (!(m->model->quirks & QUIRK_STORES_REPEAT_FIRST) || !layout.components) return value;
  for (unsigned i = 0; i < 4; i++)
    if (!(layout.components >> i & 1)) value.at[i] = value.at[trailing_zeros(layout.components)];
  return value;
}

void texel_to_registers(const machine *m, wave *w, const texel_format *format, texel_registers layout,
                        uint64_t lane, texel value) {
  vector_register *results = wave_vector(w, m->step->inst.defs[0].reg);
  for (unsigned i = 0, slot = 0; i < 4; i++) {
    if (!(layout.components >> i & 1)) continue;
    unsigned position = position_of(m, layout, slot++);
    vector_register *r = &results[position / 32];
    uint32_t kept = layout.halves ? ~(0xffffU << position % 32) : 0;
    uint32_t bits = layout.halves ? to_half(format, value.at[i]) << position % 32 : value.at[i];
    lane_set(r, lane, (r->value[lane] & kept) | bits, lane_poison(r, lane) & kept);
  }
}
