/* CDNA 4's conversions to and from formats of 4, 6 and 8 bits with a scale, and its stochastic ones to 16
 * bits. The shape and the types are read from the opcode's name. */
#include "sim/gcn/scaled.h"

#include <math.h>

#include "sim/floats.h"

enum { MOST_DWORDS = 32, SINGLE_BIAS = 127, PRNG_TAPS = 197 };

/* Formats of fewer than 8 bits have neither infinities nor NaNs. */
typedef struct format {
  const char *name;
  unsigned bits;
  sim_float_format fields;
} format;

static const format formats[] = {{"f32", 32, {8, 23}}, {"f16", 16, {5, 10}}, {"bf16", 16, {8, 7}},
                                 {"fp8", 8, {4, 3}},   {"bf8", 8, {5, 2}},   {"fp6", 6, {2, 3}},
                                 {"bf6", 6, {3, 2}},   {"fp4", 4, {2, 1}}};

typedef struct conversion {
  const format *from, *to;
  unsigned count, data_sources; /* two sources take turns */
  bool is_scaled, by_chance;
} conversion;

typedef struct bits {
  uint32_t dwords[MOST_DWORDS + 1];
} bits;

static const format *format_named(const char *name) {
  const format *found = formats;
  while (strncmp(name, found->name, strlen(found->name)) != 0) found++;
  return found;
}

static conversion conversion_of(isa_op op) {
  const char *name = isa_name(op), *from = strrchr(name, '_'), *to = from - 1;
  while (*to != '_') to--;
  conversion c = {format_named(from + 1), format_named(to + 1), .is_scaled = strstr(name, "scalef32"),
                  .by_chance = strstr(name, "_sr_")};
  c.count = strstr(name, "pk_") ? 2 : strstr(name, "pk") ? 32 : 1;
  c.data_sources = strstr(name, "2xpk") || (c.count == 2 && c.from->bits == 32 && !c.by_chance) ? 2 : 1;
  return c;
}

static sim_byte_format as_byte(const format *f) {
  return (sim_byte_format){.is_bf8 = f->fields.fraction_bits == 2};
}

static double widen(uint32_t code, const format *f) {
  if (f->bits >= 8) return f->bits == 8 ? sim_widen_byte(code, as_byte(f)) : sim_widen(code, f->fields);
  unsigned kept = f->fields.fraction_bits,
           exponent = code >> kept & (unsigned)low_bits(f->fields.exponent_bits);
  double magnitude = ldexp((double)(code & low_bits(kept)) + ((exponent != 0) << kept),
                           (int)(exponent + !exponent - kept) - sim_exponent_bias(f->fields));
  return code >> (f->bits - 1) ? -magnitude : magnitude;
}

/* The distance between the format's two values around a finite one. */
static double step_near(double value, const format *f) {
  int lowest = 1 - sim_exponent_bias(f->fields);
  return ldexp(1, (fabs(value) < ldexp(1, lowest) ? lowest : ilogb(value)) - f->fields.fraction_bits);
}

static uint32_t narrow(double value, const format *f, bool saturates) {
  if (f->bits == 8) return (uint32_t)sim_narrow_byte(value, as_byte(f), true, saturates);
  if (f->bits > 8) return (uint32_t)sim_narrow(value, f->fields, SIM_TO_NEAREST);
  uint32_t sign = 1U << (f->bits - 1), code = 0;
  double rounded =
      isfinite(value) ? nearbyint(fabs(value) / step_near(value, f)) * step_near(value, f) : INFINITY;
  while (code < sign - 1 && widen(code, f) < rounded) code++;
  return code | (signbit(value) ? sign : 0);
}

/* The random number is a fraction of a step, which is added before the rest is cut off. */
static double round_by_chance(double value, const format *f, uint32_t random) {
  if (!isfinite(value)) return value;
  double unit = step_near(value, f);
  return copysign(floor(fabs(value) / unit + ldexp(random, -32)) * unit, value);
}

static uint32_t field_of(const bits *from, unsigned at, unsigned width) {
  return (uint32_t)(wave_pair(from->dwords, at / 32) >> at % 32 & low_bits(width));
}

static void set_field(bits *to, unsigned at, unsigned width, uint64_t value) {
  uint64_t pair = (wave_pair(to->dwords, at / 32) & ~(low_bits(width) << at % 32)) | (value & low_bits(width))
                                                                                         << at % 32;
  memcpy(&to->dwords[at / 32], &pair, sizeof pair);
}

typedef struct operand_bits {
  bits value, poison;
} operand_bits;

static operand_bits read_operand(const wave *w, const isa_operand *operand, uint64_t lane) {
  operand_bits read = {0};
  if (operand->kind != ISA_REGISTER || operand->reg < REG_VGPR0) {
    uint64_t poison = 0;
    read.value.dwords[0] = (uint32_t)wave_scalar_operand(w, operand, &poison);
    read.poison.dwords[0] = (uint32_t)poison;
    return read;
  }
  for (unsigned i = 0; i < operand->dwords; i++) {
    read.value.dwords[i] = wave_vector(w, operand->reg + i)->value[lane];
    read.poison.dwords[i] = lane_poison(wave_vector(w, operand->reg + i), lane);
  }
  return read;
}

static unsigned is_high(const isa_operand *operand) { return (operand->modifiers & ISA_HIGH_HALF) != 0; }

/* What fills only a byte or a half of a register is where the instruction's selectors say. */
static unsigned first_source_bit(const isa_inst *inst, unsigned width) {
  return width == 8    ? 8 * (is_high(&inst->srcs[0]) + 2 * is_high(&inst->srcs[1]))
         : width == 16 ? 16 * is_high(&inst->srcs[0])
                       : 0;
}

static unsigned first_result_bit(const isa_inst *inst, unsigned width) {
  return width == 8 ? 8 * (unsigned)inst->imm : width == 16 ? 16 * is_high(&inst->defs[0]) : 0;
}

static double with_modifiers(double value, const isa_operand *operand) {
  if (operand->modifiers & ISA_ABS) value = fabs(value);
  return operand->modifiers & ISA_NEG ? -value : value;
}

static void convert_lane(wave *w, const isa_inst *inst, const conversion *c, uint64_t lane) {
  unsigned count = c->data_sources + c->by_chance + c->is_scaled;
  operand_bits sources[3] = {0}, result = read_operand(w, &inst->defs[0], lane);
  uint32_t doubt = 0;
  for (unsigned i = 0; i < count; i++) sources[i] = read_operand(w, &inst->srcs[i], lane);
  for (unsigned i = c->data_sources; i < count; i++) doubt |= sources[i].poison.dwords[0];
  int scale = c->is_scaled ? (int)field_of(&sources[count - 1].value, 23, 8) - SINGLE_BIAS : 0;
  uint32_t random = sources[1].value.dwords[0];
  for (unsigned i = 0; i < c->count; i++) {
    const operand_bits *source = &sources[i % c->data_sources];
    unsigned from = first_source_bit(inst, c->count * c->from->bits) + i / c->data_sources * c->from->bits;
    unsigned to = first_result_bit(inst, c->count * c->to->bits) + i * c->to->bits;
    double value = widen(field_of(&source->value, from, c->from->bits), c->from);
    value = ldexp(with_modifiers(value, &inst->srcs[i % c->data_sources]),
                  c->to->bits > c->from->bits ? scale : -scale);
    if (c->by_chance) value = round_by_chance(value, c->to, random);
    random = random << 1 ^ (random >> 31 ? PRNG_TAPS : 0);
    set_field(&result.value, to, c->to->bits, narrow(value, c->to, w->mode >> MODE_FP16_OVERFLOW & 1));
    set_field(&result.poison, to, c->to->bits,
              doubt || field_of(&source->poison, from, c->from->bits) ? UINT32_MAX : 0);
  }
  for (unsigned i = 0; i < inst->defs[0].dwords; i++)
    lane_set(wave_vector(w, inst->defs[0].reg + i), lane, result.value.dwords[i], result.poison.dwords[i]);
}

static void convert(machine *m, wave *w, const step *s) {
  (void)m;
  conversion c = conversion_of(s->inst.op);
  each_lane(lane, wave_exec(w)) convert_lane(w, &s->inst, &c, lane);
}

bool bind_scaled_conversion(step *s) {
  isa_op op = s->inst.op;
  if (op != ISA_V_CVT_SR_F16_F32 && op != ISA_V_CVT_SR_BF16_F32 && !strstr(isa_name(op), "scalef32"))
    return false;
  s->execute = convert;
  return true;
}
