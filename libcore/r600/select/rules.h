/* What the code generated from targets/r600/rules.lua calls. All values here are generic. */
#ifndef WK_R600_SELECT_RULES_H
#define WK_R600_SELECT_RULES_H

#include "r600/select/selector.h"

static inline const ir_inst *swallowed(const selector *s, ir_value v, ir_op op) {
  const ir_inst *def = ir_def_if(s->g, v, op);
  return def && ir_info(s->g, v)->uses == 1 && def->block->loop == s->inst->block->loop ? def : NULL;
}

static inline ir_operand operand_of(selector *s, ir_value v) { return r600_plain_operand(s, v); }

static inline ir_operand rule_operand(selector *s, r600_op op, unsigned i, ir_value v, bool negated) {
  (void)i;
  if (!r600_reads_floats(op)) return operand_of(s, v);
  ir_operand x = r600_modified_operand(s, v);
  return negated ? r600_negated(s, x) : x;
}

static inline uint32_t rule_number(const selector *s, ir_value v) {
  return (uint32_t)ir_const_value(s->g, v);
}

static inline bool rule_is_constant(const selector *s, ir_value v) { return ir_is_const(s->g, v); }
static inline bool rule_is_undefined(const selector *s, ir_value v) { return ir_is_undef(s->g, v); }
static inline bool rule_is_signed24(const selector *s, ir_value v) { return ir_fits_signed(s->g, v, 24); }
static inline bool rule_is_unsigned24(const selector *s, ir_value v) { return ir_fits_unsigned(s->g, v, 24); }

static inline bool rule_is_complement_of(const selector *s, ir_value v, ir_value other) {
  return ir_is_const_equal(s->g, v, ~ir_const_value(s->g, other));
}

static inline bool rule_is_whole(const selector *s, ir_value v) {
  const ir_inst *def = ir_def_of(s->g, v);
  return def && def->op >= IR_FLOOR && def->op <= IR_RINT;
}

static inline bool rule_is_in_radians(const selector *s, ir_value v) {
  (void)v;
  return !chip_has(s->chip, FEATURE_HALF_TURN_TRIG);
}

static inline ir_operand rule_low_mask(const selector *s, ir_value width) {
  return number(s, (uint32_t)low_bits(rule_number(s, width) % 32));
}

/* How many bits lie above a field. */
static inline ir_operand rule_above(const selector *s, ir_value offset, ir_value width) {
  return number(s, 32 - rule_number(s, offset) - rule_number(s, width));
}

static inline ir_operand rule_rest(const selector *s, ir_value width) {
  return number(s, 32 - rule_number(s, width));
}

#endif
