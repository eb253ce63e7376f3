/* What the code generated from targets/gcn/rules.lua calls. All values here are generic. */
#ifndef WK_GCN_SELECT_RULES_H
#define WK_GCN_SELECT_RULES_H

#include "gcn/select/selector.h"

/* Swallowing a scalar operation into a vector one pays only if the constant bus takes both its sources. */
static inline const ir_inst *swallowed(const selector *s, ir_value v, ir_op op) {
  const ir_inst *def = foldable_def(s, v, op);
  if (!def || s->scalar || s->chip->constant_bus_limit > 1) return def;
  return is_vector(s, gcn_value(s->selected[v])) ? def : NULL;
}

static inline ir_operand rule_operand(selector *s, isa_op op, unsigned i, ir_value v, bool negated) {
  ir_operand x = isa_info_of(op)->float_sources >> i & 1 ? float_operand_of(s, v) : operand_of(s, v);
  x.flags ^= negated ? IR_NEG : 0;
  return x;
}

static inline uint32_t rule_number(const selector *s, ir_value v) {
  return (uint32_t)ir_const_value(s->g, v);
}

static inline bool rule_is_constant(const selector *s, ir_value v) { return ir_is_const(s->g, v); }
static inline bool rule_is_undefined(const selector *s, ir_value v) { return ir_is_undef(s->g, v); }
static inline bool rule_is_unsigned24(const selector *s, ir_value v) { return ir_fits_unsigned(s->g, v, 24); }
static inline bool rule_is_signed24(const selector *s, ir_value v) { return ir_fits_signed(s->g, v, 24); }
static inline bool rule_is_signed16(const selector *s, ir_value v) { return ir_fits_signed(s->g, v, 16); }

static inline bool rule_is_scalar(const selector *s, ir_value v) {
  return !rule_is_constant(s, v) && !rule_is_undefined(s, v) && !is_vector(s, gcn_value(s->selected[v]));
}

/* A second scalar source, where an instruction may have only one. */
static inline bool rule_is_past_constant_bus(const selector *s, ir_value v) {
  return s->chip->constant_bus_limit == 1 && rule_is_scalar(s, v);
}

/* Logic on a constant half often folds away, which beats any rule. */
static inline bool rule_has_no_constant_half(const selector *s, ir_value v) {
  const ir_inst *def = s->selected[v] ? ir_def_of(s->f, s->selected[v]) : NULL;
  return def &&
         (def->op != IR_COLLECT || (ir_def_of(s->f, ir_src(def, 0)) && ir_def_of(s->f, ir_src(def, 1))));
}

static inline bool rule_is_low_mask(const selector *s, ir_value v) {
  return rule_is_constant(s, v) && is_power_of_two(rule_number(s, v) + 1U);
}

static inline bool rule_is_power_of_two_plus_one(const selector *s, ir_value v) {
  return rule_is_constant(s, v) && rule_number(s, v) > 2 && is_power_of_two(rule_number(s, v) - 1U);
}

static inline bool rule_is_complement_of(const selector *s, ir_value v, ir_value other) {
  return ir_is_const_equal(s->g, v, ~ir_const_value(s->g, other));
}

static inline bool rule_is_not_below_u(const selector *s, ir_value v, ir_value bound) {
  return rule_is_constant(s, v) && rule_number(s, v) >= rule_number(s, bound);
}

static inline bool rule_is_not_below_s(const selector *s, ir_value v, ir_value bound) {
  return rule_is_constant(s, v) && (int32_t)rule_number(s, v) >= (int32_t)rule_number(s, bound);
}

static inline bool rule_is_not_above_u(const selector *s, ir_value v, ir_value bound) {
  return rule_is_constant(s, v) && rule_is_not_below_u(s, bound, v);
}

static inline bool rule_is_not_above_s(const selector *s, ir_value v, ir_value bound) {
  return rule_is_constant(s, v) && rule_is_not_below_s(s, bound, v);
}

static inline bool rule_is_flushed_by_max(const selector *s, ir_value v) {
  return chip_has(s->chip, FEATURE_MIN_MAX_FLUSH_DENORMALS) || !ir_flushes_denormals(s->g, ir_bits(s->g, v));
}

static inline ir_operand rule_log2(const selector *s, ir_value v) {
  return number(s, floor_log2(rule_number(s, v)));
}
static inline ir_operand rule_ones(const selector *s, ir_value v) {
  return number(s, count_ones(rule_number(s, v)));
}

/* The operand of a scalar bit-field extract. */
static inline ir_operand rule_field(const selector *s, ir_value offset, ir_value width) {
  return number(s, rule_number(s, offset) % 32 | rule_number(s, width) % 32 << 16);
}

static inline ir_operand rule_masked_field(const selector *s, ir_value offset, ir_value mask) {
  return number(s, rule_number(s, offset) % 32 | count_ones(rule_number(s, mask)) << 16);
}

/* 1.0 at the width of `v`. */
static inline ir_operand rule_one(const selector *s, ir_value v) {
  unsigned bits = ir_bits(s->g, v);
  return bits == 64 ? gcn_value(ir_const(s->f, 64, 0x3ffULL << 52))
                    : number(s, bits == 32 ? 0x3f800000 : 0x3c00);
}

#endif
