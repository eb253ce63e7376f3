/* Operations on the wave as a whole: across lanes, and on its surroundings. */
#include "gcn/select/selector.h"

static ir_operand ballot(selector *s) {
  ir_operand mask = source(s, 0);
  const ir_inst *def = ir_def_of(s->f, mask.value);
  bool is_masked =
      def && def->block == s->b.block && gcn_is_machine(def) && gcn_info(def)->format == ISA_VOPC;
  if (!is_masked) mask = ALU(s, GCN_MASK_OP(s->f, S_AND), mask, gcn_exec(s->f));
  if (result_bits(s) == s->f->wave_size) return mask;
  return result_bits(s) == 64 ? join_halves(s, mask, number(s, 0)) : halves_of(s, mask).low;
}

static ir_operand write_lane(selector *s) {
  ir_operand value = for_bank(s, source(s, 0), IR_BANK_SCALAR);
  ir_operand lane = for_bank(s, source(s, 1), IR_BANK_SCALAR);
  ir_operand others = in_bank(s, source(s, 2), IR_BANK_VECTOR);
  if (is_constant(s, lane)) lane = number(s, ir_const_value(s->f, lane.value) % s->f->wave_size);
  if (is_constant(s, lane) || s->chip->constant_bus_limit > 1)
    return ALU(s, ISA_V_WRITELANE_B32, value, lane, others);
  /* m0 does not count against the constant bus here. */
  value = in_bank(s, value, IR_BANK_SCALAR);
  others.flags = IR_TIED;
  GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(REG_M0, 1), lane);
  return result_of(GCN_EMIT(&s->b, ISA_V_WRITELANE_B32, gcn_new_result(s->f, IR_BANK_VECTOR, 1), value,
                            gcn_register(REG_M0, 1), others),
                   0);
}

static ir_operand read_lane(selector *s) {
  if (!is_vector(s, source(s, 0))) return source(s, 0);
  ir_operand lane = for_bank(s, source(s, 1), IR_BANK_SCALAR);
  if (is_constant(s, lane)) lane = number(s, ir_const_value(s->f, lane.value) % s->f->wave_size);
  return ALU(s, ISA_V_READLANE_B32, source(s, 0), lane);
}

/* Not through the cache of copies: which lane is first depends on the block. */
static ir_operand read_first_lane(selector *s) {
  return is_vector(s, source(s, 0)) ? ALU(s, ISA_V_READFIRSTLANE_B32, source(s, 0)) : source(s, 0);
}

static ir_operand aperture(selector *s) {
  bool is_private = s->inst->imm == IR_SPACE_PRIVATE;

  if (!chip_has(s->chip, FEATURE_APERTURE_REGISTERS)) refuse(s, "a cast to a flat address");
  return halves_of(s, ALU(s, ISA_S_MOV_B64, gcn_register(is_private ? REG_PRIVATE_BASE : REG_SHARED_BASE, 2)))
      .high;
}

/* An undefined symbol of the private space is a number that the loader supplies. */
static ir_operand symbol_address(selector *s) {
  const ir_symbol *symbol = &s->f->module->symbols.at[s->inst->imm];
  bool is_number = !symbol->function && !symbol->defined && symbol->space == IR_SPACE_PRIVATE;
  ir_operand result = gcn_new_result(s->f, IR_BANK_SCALAR, is_number ? 1 : 2);
  ir_set_def(s->f, emit_pseudo(s, IR_SYMBOL, 1, 0), 0, result.value);
  if (is_number) return add32(s, result, number(s, (uint32_t)s->inst->offset));
  return result_bits(s) == 32 ? halves_of(s, result).low : result;
}

static ir_operand get_lane(selector *s) {
  ir_operand result = gcn_new_result(s->f, IR_BANK_SCALAR, 1);
  ir_set_def(s->f, emit_pseudo(s, IR_GET_LANE, 1, 0), 0, result.value);
  return result;
}

static void put_lane(selector *s) {
  ir_value scalar = in_bank(s, source(s, 0), IR_BANK_SCALAR).value;
  ir_set_src(s->f, emit_pseudo(s, IR_PUT_LANE, 0, 1), 0, scalar);
}

static ir_operand wave_value(selector *s) {
  switch (s->inst->op) {
  case IR_BALLOT: return ballot(s);
  case IR_READ_FIRST_LANE: return read_first_lane(s);
  case IR_READ_LANE: return read_lane(s);
  case IR_WRITE_LANE: return write_lane(s);
  case IR_APERTURE: return aperture(s);
  case IR_SYMBOL: return symbol_address(s);
  case IR_GET_LANE: return get_lane(s);
  default: return in_bank(s, source(s, 0), IR_BANK_VECTOR);
  }
}

void select_wave_operation(selector *s) {
  if (s->inst->op == IR_PUT_LANE) {
    put_lane(s);
  } else if (s->inst->def_count) {
    define(s, ir_def(s->inst, 0), wave_value(s));
  } else {
    emit_pseudo(s, s->inst->op, 0, 0);
  }
}
