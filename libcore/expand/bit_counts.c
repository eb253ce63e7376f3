/* Counting, finding and reversing the bits of a dword, on chips with no instruction for that. */
#include "expand/expander.h"

/* The lower of each two neighbouring fields of 1, 2, 4 and 8 bits. */
static const uint32_t lower_fields[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff};

static ir_value upper_fields_lowered(expander *e, ir_value x, unsigned level) {
  return op_imm(e, IR_AND, op_imm(e, IR_LSHR, x, 1U << level), lower_fields[level]);
}

static ir_value population(expander *e, ir_value x) {
  for (unsigned level = 0; level < 3; level++) {
    ir_value upper = upper_fields_lowered(e, x, level);
    x = op2(e, IR_ADD, op_imm(e, IR_AND, x, lower_fields[level]), upper);
  }
  return op_imm(e, IR_LSHR, op_imm(e, IR_MUL, x, 0x01010101), 24);
}

static ir_value swap_fields(expander *e, ir_value x, unsigned level) {
  ir_value upper = upper_fields_lowered(e, x, level);
  return op2(e, IR_OR, op_imm(e, IR_SHL, op_imm(e, IR_AND, x, lower_fields[level]), 1U << level), upper);
}

static ir_value reverse(expander *e, ir_value x, unsigned first_level) {
  for (unsigned level = first_level; level < COUNT_OF(lower_fields); level++) x = swap_fields(e, x, level);
  return op3(e, IR_FSHR, x, x, dword(e, 16));
}

/* With the bit below it cleared, the highest bit survives the rounding as the float's exponent. */
static ir_value highest_position(expander *e, ir_value x) {
  ir_value sparse = op2(e, IR_AND, x, ir_not(&e->b, op_imm(e, IR_LSHR, x, 1)));
  ir_value field = op_imm(e, IR_LSHR, convert(e, IR_UITOFP, 32, sparse), mantissa_bits(32));
  return op_imm(e, IR_SUB, field, (uint64_t)exponent_bias(32));
}

static ir_value unless_zero(expander *e, ir_value x, ir_value position) {
  return select_if(e, is_nonzero(e, x), position, dword(e, UINT32_MAX));
}

ir_value expand_dword_bits(expander *e) {
  ir_value x = source(e, 0);
  switch (e->inst->op) {
  case IR_CTPOP: return population(e, x);
  case IR_BITREVERSE: return reverse(e, x, 0);
  case IR_BSWAP: return reverse(e, x, 3);
  case IR_FIND_HIGH: return unless_zero(e, x, op_imm(e, IR_XOR, highest_position(e, x), 31));
  case IR_FIND_LOW: return unless_zero(e, x, highest_position(e, op2(e, IR_AND, x, negate(e, x))));
  default: return op1(e, IR_FIND_HIGH, op2(e, IR_XOR, x, sign_mask(e, x)));
  }
}
