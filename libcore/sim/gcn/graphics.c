/* Shaders' waves: their inputs, interpolation and exports. */
#include <math.h>
#include <stdio.h>

#include "sim/floats.h"
#include "sim/gcn/descriptors.h"
#include "sim/shader.h"

enum {
  TARGET_DEPTH = 8,
  TARGET_NULL = 9,
  TARGET_POSITION = 12,
  TARGET_PRIMITIVE = 20,
  TARGET_PARAMETER = 32
};

/* As in SPI_SHADER_COL_FORMAT. */
typedef enum colour_format {
  COLOUR_ZERO,
  COLOUR_R,
  COLOUR_GR,
  COLOUR_AR,
  COLOUR_FLOAT16,
  COLOUR_UNORM16,
  COLOUR_SNORM16,
  COLOUR_UINT16,
  COLOUR_SINT16,
  COLOUR_ABGR
} colour_format;

enum { IMAGE_DWORDS = 8, SAMPLER_DWORDS = 4, MERGED_SYSTEM_SGPRS = 8 };

struct wave_export {
  uint8_t *target;
  unsigned channel;
  uint64_t lanes;
  uint32_t values[MAX_LANES];
};

/* ---- Inputs ---- */

/* A buffer gives its address, and an image or a sampler the descriptor itself. */
static void give_scalar_input(machine *m, wave *w, unsigned reg) {
  dispatch *d = m->dispatch;
  char name[8];
  snprintf(name, sizeof name, "s%u", reg);
  const sim_argument *input = dispatch_find_input(d, name);
  if (!input) return;
  bool described = input->kind == SIM_ARGUMENT_IMAGE || input->kind == SIM_ARGUMENT_SAMPLER;
  size_t size = described ? input->kind == SIM_ARGUMENT_IMAGE ? 4 * IMAGE_DWORDS : 4 * SAMPLER_DWORDS
                : input->kind == SIM_ARGUMENT_BYTES  ? input->size
                : input->kind == SIM_ARGUMENT_BUFFER ? 8
                                                     : 4;
  if (size > 4 * (size_t)(REG_VCC - reg)) dispatch_fail(d, "the input '%s' does not fit the SGPRs", name);
  dispatch_input(d, name, &w->scalar[reg], described ? 8 : (uint32_t)size);
  if (described) memcpy(&w->scalar[reg], sim_find_region(&d->memory, wave_pair(w->scalar, reg))->bytes, size);
  memset(&w->scalar_poison[reg], 0, size);
}

/* Mesa's way: a compute shader gets the first half of the scratch descriptor, and any other its address. */
static void give_scratch_descriptor(machine *m, wave *w) {
  dispatch *d = m->dispatch;
  uint64_t reg;
  if (!shader_setting(d, "scratch_sgpr", &reg) || reg >= REG_VCC - 1) return;
  buffer_words words = scratch_descriptor(m);
  uint64_t value = wave_pair(words.at, 0);
  if (d->kernel->stage != ABI_STAGE_CS)
    value = sim_map(&d->memory, "the scratch descriptor", arena_copy(m->arena, &words, sizeof words),
                    sizeof words, false)
                ->base;
  wave_set_scalar(m, w, (unsigned)reg, 2, value, 0);
}

void shader_give_scalars(machine *m, wave *w) {
  const dispatch *d = m->dispatch;
  if (d->kernel->stage != ABI_STAGE_CS)
    shader_check_launch(d, sizeof(uint32_t));
  else if (d->launch->argument_count)
    dispatch_fail(d, "%s", "a compute shader takes inputs, and no arguments");
  for (unsigned reg = 0; reg < REG_VCC; reg++) give_scalar_input(m, w, reg);
  give_scratch_descriptor(m, w);
}

static void give_wave_scalars(machine *m, wave *w) {
  const dispatch *d = m->dispatch;
  uint64_t waves = divide_up(d->grid[0], m->wave_size), reg;
  for (reg = 0; d->kernel->stage == ABI_STAGE_GS && reg < MERGED_SYSTEM_SGPRS; reg++) {
    const sim_argument *input = shader_input(d, "wave_s", (unsigned)reg, SIM_ARGUMENT_BYTES);
    if (!input) continue;
    if (input->size != sizeof(uint32_t) * waves)
      dispatch_fail(d, "the input 'wave_s%u' must have 4 bytes for each wave", (unsigned)reg);
    uint32_t value;
    memcpy(&value, (const uint8_t *)input->bytes + sizeof value * m->group_id[0], sizeof value);
    wave_set_scalar(m, w, (unsigned)reg, 1, value, 0);
  }
  if (chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH))
    wave_set_scalar(m, w, REG_FLAT_SCRATCH, 2, w->scratch.base, 0);
  else if (shader_setting(d, "scratch_offset_sgpr", &reg) && reg < REG_VCC)
    wave_set_scalar(m, w, (unsigned)reg, 1, w->scratch.base - m->scratch_base, 0);
}

/* Helper pixels have their inputs, but start inactive. A merged stage must set exec for itself. */
void shader_start_wave(machine *m, wave *w) {
  const dispatch *d = m->dispatch;
  uint32_t first = m->group_id[0] * m->wave_size, count = MIN(d->grid[0] - first, m->wave_size);
  m->surviving = shader_covered(d, first, count);
  m->exports.count = m->exported = m->exports_done = 0;
  wave_set_scalar(m, w, REG_EXEC, 2, d->kernel->stage == ABI_STAGE_GS ? 0 : m->surviving, 0);
  give_wave_scalars(m, w);
  for (unsigned i = 0; i < MIN(d->launch->argument_count, m->vgprs); i++) {
    const sim_argument *argument = &d->launch->arguments[i];
    if (!argument->size) continue;
    memcpy(w->vector[i].value, (const uint8_t *)argument->bytes + first * sizeof(uint32_t),
           count * sizeof(uint32_t));
    w->vector[i].poisoned = ~low_bits(count);
  }
}

/* ---- Interpolation ---- */

/* The variant of a step on halves is a shader_term and perhaps this flag. */
enum { TERM_MASK = 3, ROUNDS_TO_ZERO = 4 };

static uint32_t attribute_term(const machine *m, const wave *w, const step *s, shader_term term) {
  if (m->dispatch->kernel->stage != ABI_STAGE_PS) machine_fault(m, "only a pixel shader has attributes");
  wave_check_defined(m, w, REG_M0, 1, 0, "the place of the attributes");
  uint64_t expected;
  if (shader_setting(m->dispatch, "primitive_mask", &expected) && w->scalar[REG_M0] != expected)
    machine_fault(m, "m0 does not hold the wave's primitive mask");
  return shader_attribute(m->dispatch, s->inst.interp.attribute, term, s->inst.interp.channel);
}

/* A float source in one lane. `undefined` gathers its poison. */
static float source_in(const wave *w, const isa_operand *source, uint64_t lane, uint32_t *undefined) {
  const vector_register *r = wave_vector(w, source->reg);
  float value = sim_single_from(r->value[lane]);
  *undefined |= lane_poison(r, lane) ? UINT32_MAX : 0;
  if (source->modifiers & ISA_ABS) value = fabsf(value);
  return source->modifiers & ISA_NEG ? -value : value;
}

static void give_float(const step *s, vector_register *to, uint64_t lane, float value, uint32_t undefined) {
  if (s->inst.flags & ISA_CLAMP) value = value > 1 ? 1 : value > 0 ? value : 0;
  lane_set(to, lane, sim_single_bits(value), undefined);
}

/* The variant is the term that the weight multiplies. */
static void interpolate_from_lds(machine *m, wave *w, const step *s) {
  float slope = sim_single_from(attribute_term(m, w, s, s->variant));
  float origin = sim_single_from(attribute_term(m, w, s, SHADER_P0));
  each_lane(lane, wave_exec(w)) {
    uint32_t undefined = 0;
    float weight = source_in(w, &s->inst.srcs[0], lane, &undefined);
    float sum = s->variant == SHADER_P10 ? origin : source_in(w, &s->inst.srcs[1], lane, &undefined);
    give_float(s, wave_vector(w, s->inst.defs[0].reg), lane, fmaf(slope, weight, sum), undefined);
  }
}

static void move_term(machine *m, wave *w, const step *s) {
  uint32_t bits = attribute_term(m, w, s, (shader_term)((s->inst.imm + 1) % 3));
  each_lane(lane, wave_exec(w)) lane_set(wave_vector(w, s->inst.defs[0].reg), lane, bits, 0);
}

/* The first three lanes of every quad with an active lane get the three terms. */
static void load_terms(machine *m, wave *w, const step *s) {
  each_lane(lane, shader_whole_quads(wave_exec(w))) lane_set(
      wave_vector(w, s->inst.defs[0].reg), lane, lane % 4 < 3 ? attribute_term(m, w, s, lane % 4) : 0, 0);
  counters_issue(w, s, STREAM_EXPORT, true);
}

static void interpolate_from_quad(machine *m, wave *w, const step *s) {
  (void)m;
  const isa_operand *sources = s->inst.srcs;
  vector_register *to = wave_vector(w, s->inst.defs[0].reg), result = *to;
  each_lane(lane, wave_exec(w)) {
    uint32_t undefined = 0;
    float slope = source_in(w, &sources[0], (lane & ~3ULL) + s->variant, &undefined);
    float weight = source_in(w, &sources[1], lane, &undefined);
    float sum = source_in(w, &sources[2], s->variant == SHADER_P10 ? lane & ~3ULL : lane, &undefined);
    give_float(s, &result, lane, fmaf(slope, weight, sum), undefined);
  }
  *to = result;
}

static double half_of(uint32_t pair, bool is_high) {
  return sim_widen(pair >> 16 * is_high & 0xffff, SIM_HALF);
}

static double half_source_in(const wave *w, const isa_operand *source, bool is_high, uint64_t lane,
                             uint32_t *undefined) {
  const vector_register *r = wave_vector(w, source->reg);
  double value = half_of(r->value[lane], is_high);
  *undefined |= lane_poison(r, lane) >> 16 * is_high & 0xffff ? UINT32_MAX : 0;
  if (source->modifiers & ISA_ABS) value = fabs(value);
  return source->modifiers & ISA_NEG ? -value : value;
}

/* The first step gives a float and the second a half, beside which gfx8 leaves zeros. */
static void give_step(const machine *m, const step *s, vector_register *to, uint64_t lane, double value,
                      uint32_t undefined) {
  sim_rounding rounding = s->variant & ROUNDS_TO_ZERO ? SIM_TOWARD_ZERO : SIM_TO_NEAREST;
  if (s->inst.flags & ISA_CLAMP) value = value > 1 ? 1 : value > 0 ? value : 0;
  if ((s->variant & TERM_MASK) == SHADER_P10) {
    lane_set(to, lane, (uint32_t)sim_narrow(value, SIM_SINGLE, rounding), undefined);
    return;
  }
  unsigned shift = s->inst.defs[0].modifiers & ISA_HIGH_HALF ? 16 : 0;
  bool keeps = chip_has(m->chip, FEATURE_PACKED_MATH) && s->inst.op != ISA_V_INTERP_P2_LEGACY_F16;
  uint32_t kept = keeps ? ~(0xffffU << shift) : 0;
  lane_set(to, lane, (to->value[lane] & kept) | (uint32_t)sim_narrow(value, SIM_HALF, rounding) << shift,
           (lane_poison(to, lane) & kept) | (undefined & 0xffff) << shift);
}

static void interpolate_halves_from_lds(machine *m, wave *w, const step *s) {
  const isa_operand *sources = s->inst.srcs;
  bool is_high = s->inst.flags & ISA_HIGH_ATTRIBUTE;
  double slope = half_of(attribute_term(m, w, s, s->variant), is_high);
  each_lane(lane, wave_exec(w)) {
    uint32_t undefined = 0;
    double weight = source_in(w, &sources[0], lane, &undefined);
    double sum = s->variant == SHADER_P20 ? source_in(w, &sources[1], lane, &undefined)
                 : sources[1].kind        ? half_source_in(w, &sources[1], is_high, lane, &undefined)
                                          : half_of(attribute_term(m, w, s, SHADER_P0), is_high);
    give_step(m, s, wave_vector(w, s->inst.defs[0].reg), lane, slope * weight + sum, undefined);
  }
}

static void interpolate_halves_from_quad(machine *m, wave *w, const step *s) {
  const isa_operand *sources = s->inst.srcs;
  unsigned term = s->variant & TERM_MASK;
  vector_register *to = wave_vector(w, s->inst.defs[0].reg), result = *to;
  each_lane(lane, wave_exec(w)) {
    uint32_t undefined = 0;
    uint64_t quad = lane & ~3ULL;
    double slope =
        half_source_in(w, &sources[0], sources[0].modifiers & ISA_HIGH_HALF, quad + term, &undefined);
    double weight = source_in(w, &sources[1], lane, &undefined);
    double sum = term == SHADER_P20
                     ? source_in(w, &sources[2], lane, &undefined)
                     : half_source_in(w, &sources[2], sources[2].modifiers & ISA_HIGH_HALF, quad, &undefined);
    give_step(m, s, &result, lane, slope * weight + sum, undefined);
  }
  *to = result;
}

/* ---- Exports ---- */

/* Without a register that says otherwise, a compressed export holds halves. */
static colour_format format_of_export(const machine *m, const step *s) {
  unsigned id = (unsigned)s->inst.imm;
  bool compressed = s->inst.flags & ISA_COMPRESSED;
  uint64_t formats;
  if (id > TARGET_DEPTH || !shader_setting(m->dispatch, "pixel_formats", &formats))
    return compressed ? COLOUR_FLOAT16 : COLOUR_ABGR;
  colour_format format = formats >> 4 * id & 0xf;
  if (format == COLOUR_ZERO || format > COLOUR_ABGR) machine_fault(m, "its target has no format");
  bool narrow = format >= COLOUR_FLOAT16 && format <= COLOUR_SINT16;
  if (narrow != compressed && !isa_has(m->chip, ISA_LDS_PARAM_LOAD))
    machine_fault(m, "it is %scompressed, unlike its target's format", compressed ? "" : "not ");
  return format;
}

/* The source that holds a channel, or -1. */
static int source_of_channel(const machine *m, colour_format format, unsigned channel) {
  switch (format) {
  case COLOUR_R: return channel ? -1 : 0;
  case COLOUR_GR: return channel < 2 ? (int)channel : -1;
  case COLOUR_AR: return !channel ? 0 : channel < 3 ? -1 : chip_has(m->chip, FEATURE_IMAGE_DIM) ? 1 : 3;
  case COLOUR_ABGR: return (int)channel;
  default: return (int)channel / 2;
  }
}

static uint32_t channel_in(colour_format format, uint32_t bits, unsigned channel) {
  static const texel_number numbers[] = {TEXEL_FLOAT, TEXEL_UNORM, TEXEL_SNORM, TEXEL_UINT, TEXEL_SINT};
  if (format < COLOUR_FLOAT16 || format > COLOUR_SINT16) return bits;
  texel_format pair = {2, 16, numbers[format - COLOUR_FLOAT16], {4, 5, 0, 0}};
  return texel_decode(&pair, (const uint8_t *)&bits).at[channel % 2];
}

static void keep_export(machine *m, const wave *w, const step *s, uint8_t *target) {
  colour_format format = format_of_export(m, s);
  for (unsigned channel = 0; channel < 4; channel++) {
    int source = source_of_channel(m, format, channel);
    if (source < 0 || s->inst.srcs[source].kind != ISA_REGISTER) continue;
    const vector_register *r = wave_vector(w, s->inst.srcs[source].reg);
    wave_export kept = {target, channel, wave_exec(w), {0}};
    each_lane(lane, kept.lanes) kept.values[lane] = channel_in(format, r->value[lane], channel);
    vec_push(m->arena, m->exports, kept);
  }
}

static shader_export type_of_export(const machine *m, unsigned id) {
  abi_stage stage = m->dispatch->kernel->stage;
  bool vertices = stage == ABI_STAGE_VS || stage == ABI_STAGE_GS;
  if (id < TARGET_POSITION && stage == ABI_STAGE_PS) return SHADER_PIXEL;
  if (id >= TARGET_POSITION && id < TARGET_PRIMITIVE && vertices) return SHADER_POSITION;
  if (id == TARGET_PRIMITIVE && stage == ABI_STAGE_GS) return SHADER_PRIMITIVE;
  if (id >= TARGET_PARAMETER && vertices) return SHADER_PARAMETER;
  machine_fault(m, "its target is none that this stage has in the simulator");
}

/* Later chips have no valid-mask bit: there the last export's exec says which pixels survive. */
static void export_values(machine *m, wave *w, const step *s) {
  static const uint8_t first_targets[] = {[SHADER_POSITION] = TARGET_POSITION,
                                          [SHADER_PARAMETER] = TARGET_PARAMETER,
                                          [SHADER_PRIMITIVE] = TARGET_PRIMITIVE};
  unsigned id = (unsigned)s->inst.imm;
  shader_export type = type_of_export(m, id);
  if (m->exports_done >> type & 1) machine_fault(m, "it follows the export that was marked done");
  bool done = s->inst.flags & ISA_DONE;
  if (type != SHADER_PARAMETER) m->exported |= 1U << type;
  if (type != SHADER_PARAMETER && done) m->exports_done |= 1U << type;
  bool gives_mask = (s->inst.flags & ISA_VALID_MASK) || (done && isa_has(m->chip, ISA_LDS_PARAM_LOAD));
  if (type == SHADER_PIXEL && gives_mask) m->surviving &= wave_exec(w);
  uint8_t *target =
      id == TARGET_NULL ? NULL : shader_export_target(m->dispatch, type, id - first_targets[type]);
  if (target) keep_export(m, w, s, target);
  counters_issue_export(w, s);
}

void shader_end_wave(machine *m) {
  if (m->exported != m->exports_done)
    machine_fault(m, "the wave ends, and its last export was not marked done");
  size_t first = (size_t)m->group_id[0] * m->wave_size;
  shader_report_survivors(m->dispatch, first, m->surviving);
  vec_each(kept, m->exports) {
    each_lane(lane, kept->lanes & m->surviving)
        memcpy(kept->target + 4 * (4 * (first + lane) + kept->channel), &kept->values[lane], 4);
  }
}

static const step_row rows[] = {
    {"exp", export_values, 0},
    {"v_interp_lds_p1_f32", interpolate_from_lds, SHADER_P10},
    {"v_interp_lds_p2_f32", interpolate_from_lds, SHADER_P20},
    {"v_interp_lds_mov_f32", move_term, 0},
    {"lds_param_load", load_terms, 0},
    {"v_interp_p10_f32", interpolate_from_quad, SHADER_P10},
    {"v_interp_p2_f32", interpolate_from_quad, SHADER_P20},
    {"v_interp_p1ll_f16", interpolate_halves_from_lds, SHADER_P10},
    {"v_interp_p1lv_f16", interpolate_halves_from_lds, SHADER_P10},
    {"v_interp_p2_legacy_f16", interpolate_halves_from_lds, SHADER_P20},
    {"v_interp_p2_f16", interpolate_halves_from_lds, SHADER_P20},
    {"v_interp_p10_f16_f32", interpolate_halves_from_quad, SHADER_P10},
    {"v_interp_p2_f16_f32", interpolate_halves_from_quad, SHADER_P20},
    {"v_interp_p10_rtz_f16_f32", interpolate_halves_from_quad, SHADER_P10 | ROUNDS_TO_ZERO},
    {"v_interp_p2_rtz_f16_f32", interpolate_halves_from_quad, SHADER_P20 | ROUNDS_TO_ZERO},
    {NULL, NULL, 0},
};

bool bind_graphics(step *s) { return bind_from_rows(s, rows) && !s->inst.omod; }
