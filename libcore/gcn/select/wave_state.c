/* The intrinsics that read or write the wave's own registers, and need more than their row in the table. */
#include "gcn/select/intrinsics.h"

static ir_operand read_scalar(selector *s, isa_op op, uint16_t immediate) {
  ir_operand result = gcn_new_result(s->f, IR_BANK_SCALAR, result_dwords_of(s, op));
  ir_inst *inst = gcn_emit(&s->b, op, 1, &result, 0, NULL);
  inst->offset = immediate;
  pin(inst);
  return result;
}

/* If the high half changed while the low one was read, the moment of that change will do. */
static ir_operand read_cycles(selector *s) {
  enum { CYCLES = 29, CYCLES_HIGH = 30, SHORT_COUNTER_BITS = 20 };
  if (has_op(s, ISA_S_MEMTIME)) return read_scalar(s, ISA_S_MEMTIME, 0);
  if (!chip_has(s->chip, FEATURE_SPLIT_WAIT_COUNTERS))
    return join_halves(s, read_scalar(s, ISA_S_GETREG_B32, isa_hwreg(CYCLES, 0, SHORT_COUNTER_BITS)),
                       number(s, 0));
  ir_operand before = read_scalar(s, ISA_S_GETREG_B32, isa_hwreg(CYCLES_HIGH, 0, 32));
  ir_operand low = read_scalar(s, ISA_S_GETREG_B32, isa_hwreg(CYCLES, 0, 32));
  ir_operand high = read_scalar(s, ISA_S_GETREG_B32, isa_hwreg(CYCLES_HIGH, 0, 32));
  ir_operand is_steady = scc_of(ALU_WITH_SCC(s, ISA_S_CMP_EQ_U32, before, high));
  return join_halves(s, ALU(s, ISA_S_CSELECT_B32, low, number(s, 0), is_steady), high);
}

/* Not every chip extends the 48 bits itself. */
static ir_operand read_program_counter(selector *s) {
  halves pc = halves_of(s, read_scalar(s, ISA_S_GETPC_B64, 0));
  return join_halves(s, pc.low, extend32(s, IR_SEXT, pc.high, 16));
}

static ir_operand lane_mask(selector *s) {
  unsigned dwords = gcn_mask_dwords(s->f);
  if (s->inst->src_count < dwords) refuse_arguments(s);
  return source_tuple(s, 0, dwords, IR_BANK_SCALAR);
}

static ir_operand return_address(selector *s) {
  return gcn_value(s->return_address ? s->return_address : ir_const(s->f, 64, 0));
}

static ir_operand read_special(selector *s, unsigned reg) {
  ir_inst *move =
      GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_new_result(s->f, IR_BANK_SCALAR, 1), gcn_register(reg, 1));
  pin(move);
  return result_of(move, 0);
}

static unsigned named_register(selector *s, unsigned src_count) {
  static const uint16_t registers[] = {[IR_REGISTER_M0] = REG_M0,
                                       [IR_REGISTER_EXEC_LOW] = REG_EXEC,
                                       [IR_REGISTER_EXEC_HIGH] = REG_EXEC + 1,
                                       [IR_REGISTER_FLAT_SCRATCH_LOW] = REG_FLAT_SCRATCH,
                                       [IR_REGISTER_FLAT_SCRATCH_HIGH] = REG_FLAT_SCRATCH + 1};
  if (s->inst->src_count != src_count || !is_constant(s, source(s, 0))) refuse_arguments(s);
  uint64_t name = ir_const_value(s->f, source(s, 0).value);
  if (name >= COUNT_OF(registers)) refuse_arguments(s);
  if (name >= IR_REGISTER_FLAT_SCRATCH_LOW && !chip_has(s->chip, FEATURE_FLAT_SCRATCH_IN_SGPRS))
    refuse(s, "the register flat_scratch");
  return registers[name];
}

static void write_special(selector *s) {
  unsigned reg = named_register(s, 2);
  pin(GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(reg, 1), in_bank(s, source(s, 1), IR_BANK_SCALAR)));
  forget_copies(s);
}

static ir_operand signal_and_tell_if_first(selector *s) {
  if (s->inst->src_count != 1 || !is_constant(s, source(s, 0))) refuse_arguments(s);
  /* Outside a work-group the signal leaves scc alone, and the one wave is the first. */
  ir_operand unchanged = scc_of(ALU_WITH_SCC(s, ISA_S_CMP_EQ_U32, number(s, 0), number(s, 0)));
  ir_inst *signal = ALU_WITH_SCC(s, ISA_S_BARRIER_SIGNAL_ISFIRST, source(s, 0), unchanged);
  pin(signal);
  unsigned lanes = s->f->wave_size;
  return ALU(s, GCN_MASK_OP(s->f, S_CSELECT), gcn_value(ir_const(s->f, lanes, UINT64_MAX)),
             gcn_value(ir_const(s->f, lanes, 0)), scc_of(signal));
}

/* Gives the lanes that were active. A prologue would have saved registers only in those. */
static ir_operand start_whole_wave(selector *s) {
  ir_function *f = s->f;
  if (!f->is_entry && regset_next(&f->layout->preserved, REG_VGPR0) < REG_COUNT)
    refuse(s, "llvm.amdgcn.init.whole.wave in a function that preserves VGPRs");
  ir_operand active = gcn_new_result(f, IR_BANK_SCALAR, gcn_mask_dwords(f));
  pin(GCN_EMIT(&s->b, GCN_MASK_OP(f, S_MOV), active, gcn_exec(f)));
  GCN_EMIT(&s->b, GCN_MASK_OP(f, S_MOV), gcn_exec(f), gcn_value(ir_const(f, f->wave_size, UINT64_MAX)));
  return active;
}

static ir_operand wave_id(selector *s) {
  enum { HOLDER = REG_TTMP0 + 8, FIELD = 25 | 5 << 16 };
  return ALU(s, ISA_S_BFE_U32, gcn_register(HOLDER, 1), number(s, FIELD));
}

/* `bits` is 0 for no result. */
static void expect_result(const selector *s, unsigned bits) {
  if (s->inst->def_count != divide_up(bits, 32) || (bits && result_bits(s) != MIN(bits, 32)))
    refuse_arguments(s);
}

static void give(selector *s, unsigned bits, ir_operand result) {
  expect_result(s, bits);
  if (bits == 1) define(s, ir_def(s->inst, 0), result);
  if (bits != 1) define_result(s, result);
}

bool select_wave_state(selector *s) {
  switch (s->inst->imm) {
  case INTRINSIC_INVERSE_BALLOT: give(s, 1, lane_mask(s)); break;
  case INTRINSIC_INIT_WHOLE_WAVE: give(s, 1, start_whole_wave(s)); break;
  case INTRINSIC_S_BARRIER_SIGNAL_ISFIRST: give(s, 1, signal_and_tell_if_first(s)); break;
  case INTRINSIC_WAVE_ID: give(s, 32, wave_id(s)); break;
  case INTRINSIC_POPS_EXITING_WAVE_ID: give(s, 32, read_special(s, REG_POPS_EXITING_WAVE_ID)); break;
  case INTRINSIC_READ_REGISTER: give(s, 32, read_special(s, named_register(s, 1))); break;
  case INTRINSIC_READCYCLECOUNTER: give(s, 64, read_cycles(s)); break;
  case INTRINSIC_S_GETPC: give(s, 64, read_program_counter(s)); break;
  case INTRINSIC_RETURNADDRESS: give(s, 64, return_address(s)); break;
  case INTRINSIC_WRITE_REGISTER:
    expect_result(s, 0);
    write_special(s);
    break;
  default:
    if (s->inst->def_count && result_bits(s) == 1) refuse_arguments(s);
    return false;
  }
  return true;
}
