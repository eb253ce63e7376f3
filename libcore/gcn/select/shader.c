/* Exports, interpolation, and changes of exec that control flow does not explain. */
#include "gcn/select/intrinsics.h"

static ir_operand vector_source(selector *s, unsigned i) { return in_bank(s, source(s, i), IR_BANK_VECTOR); }
static ir_operand last_source(selector *s) { return source(s, s->inst->src_count - 1U); }

static uint32_t export_flags(const selector *s) {
  uint32_t imm = s->inst->imm;
  bool by_row = chip_has(s->chip, FEATURE_EXPORT_BY_ROW);

  if (!has_op(s, ISA_EXP)) refuse(s, "llvm.amdgcn.exp");
  if (by_row && s->inst->offset >= IR_TARGET_PARAMETER) refuse(s, "an export of a parameter");
  if (by_row && s->inst->offset == IR_TARGET_NULL) refuse(s, "an export to the null target");
  if (imm & (by_row ? IR_EXPORT_COMPRESSED : IR_EXPORT_ROW))
    refuse(s, by_row ? "llvm.amdgcn.exp.compr" : "llvm.amdgcn.exp.row");
  return (imm & IR_EXPORT_DONE ? ISA_DONE : 0) | (imm & IR_EXPORT_COMPRESSED ? ISA_COMPRESSED : 0) |
         (imm & IR_EXPORT_ROW ? ISA_ROW : 0) | (imm & IR_EXPORT_VALID_MASK && !by_row ? ISA_VALID_MASK : 0);
}

static void select_export(selector *s) {
  uint32_t imm = s->inst->imm;
  ir_operand srcs[4];
  for (unsigned i = 0; i < 4; i++) {
    unsigned channels = imm & IR_EXPORT_COMPRESSED ? 3U << 2 * i : 1U << i;
    srcs[i] = imm & channels & IR_EXPORT_CHANNELS ? vector_source(s, i) : GCN_ABSENT;
  }

  ir_inst *inst = gcn_emit(&s->b, ISA_EXP, 0, NULL, 4, srcs);
  inst->imm = export_flags(s);
  inst->offset = s->inst->offset;
  inst->flags = IR_MUST_STAY;
  if (imm & IR_EXPORT_ROW) with_m0(s, inst, last_source(s));
}

static ir_operand interpolate(selector *s, isa_op op, unsigned count, ir_operand *srcs) {
  enum { PLACE_BITS = 0x7f7f033f }; /* LLVM too drops the bits that the encoding has no room for */
  if (!has_op(s, op)) refuse(s, "this kind of interpolation");
  const isa_info *info = isa_info_of(op);
  ir_operand result = gcn_new_result(s->f, IR_BANK_VECTOR, 1);
  ir_inst *inst = gcn_emit(&s->b, op, 1, &result, count, srcs);
  if (info->traits & ISA_TIED) ir_srcs(inst)[count - 1].flags |= IR_TIED;
  if (info->traits & ISA_READS_M0) inst = with_m0(s, inst, last_source(s));
  inst->offset = info->format == ISA_VINTERP ? 0 : s->inst->offset & PLACE_BITS;
  /* With 16 banks the first step takes two passes, and reads its source again in the second. */
  if (op == ISA_V_INTERP_LDS_P1_F32 && chip_has(s->chip, FEATURE_16_LDS_BANKS)) inst->flags |= IR_LATE_KILL;
  inst->memory = (ir_memory){.space = IR_SPACE_LOCAL};
  return result;
}

static ir_operand first_step_of_half(selector *s) {
  enum { PARAMETER_P0 = 2 << 24, PLACE = 0x33f };
  ir_operand weight = vector_source(s, 0);
  if (!chip_has(s->chip, FEATURE_16_LDS_BANKS))
    return interpolate(s, ISA_V_INTERP_P1LL_F16, GCN_LIST(weight));
  ir_operand origin = interpolate(s, ISA_V_INTERP_LDS_MOV_F32, 0, NULL);
  ir_def_of(s->f, origin.value)->offset = (s->inst->offset & PLACE) | PARAMETER_P0;
  return interpolate(s, ISA_V_INTERP_P1LV_F16, GCN_LIST(weight, origin));
}

static ir_operand from_registers(selector *s) {
  static const isa_op ops[] = {ISA_V_INTERP_P10_F32,         ISA_V_INTERP_P2_F32,
                               ISA_V_INTERP_P10_F16_F32,     ISA_V_INTERP_P2_F16_F32,
                               ISA_V_INTERP_P10_RTZ_F16_F32, ISA_V_INTERP_P2_RTZ_F16_F32};
  isa_op op = ops[s->inst->imm - IR_INTERP_REGISTERS_P10];
  ir_operand srcs[3];
  for (unsigned i = 0; i < 3; i++) {
    srcs[i] = vector_source(s, i);
    if (isa_info_of(op)->srcs[i].type == ISA_F16 && (s->inst->offset >> 16 & 1)) srcs[i].flags = IR_HIGH_HALF;
  }
  return interpolate(s, op, 3, srcs);
}

static ir_operand second_step(selector *s, isa_op op) {
  ir_operand partial = vector_source(s, 0);
  ir_operand weight = vector_source(s, 1);
  return interpolate(s, op, GCN_LIST(weight, partial));
}

static ir_operand interpolation(selector *s) {
  enum { LAST_ATTRIBUTE = 32 }; /* the field has room for more than the hardware has */
  if (s->inst->imm <= IR_INTERP_LOAD && (s->inst->offset & 0xff) > LAST_ATTRIBUTE)
    refuse(s, "an attribute past 32");
  switch (s->inst->imm) {
  case IR_INTERP_P1: return interpolate(s, ISA_V_INTERP_LDS_P1_F32, GCN_LIST(vector_source(s, 0)));
  case IR_INTERP_P2: return second_step(s, ISA_V_INTERP_LDS_P2_F32);
  case IR_INTERP_MOVE: return interpolate(s, ISA_V_INTERP_LDS_MOV_F32, 0, NULL);
  case IR_INTERP_P1_HALF: return first_step_of_half(s);
  case IR_INTERP_P2_HALF: return second_step(s, ISA_V_INTERP_P2_F16);
  case IR_INTERP_LOAD: return interpolate(s, ISA_LDS_PARAM_LOAD, 0, NULL);
  case IR_INTERP_LOAD_DIRECT: return interpolate(s, ISA_LDS_DIRECT_LOAD, 0, NULL);
  default: return from_registers(s);
  }
}

void forget_copies(selector *s) {
  s->copies.count = 0;
  s->rebased = (rebased_address){0};
}

static ir_operand enter_lanes(selector *s) {
  ir_function *f = s->f;
  ir_operand saved = gcn_new_result(f, IR_BANK_SCALAR, gcn_mask_dwords(f));
  forget_copies(s);
  if (s->inst->imm == IR_LANES_HELPERS) {
    GCN_EMIT(&s->b, GCN_MASK_OP(f, S_MOV), saved, gcn_exec(f));
    GCN_EMIT(&s->b, GCN_MASK_OP(f, S_WQM), gcn_exec(f), gcn_exec(f));
    return saved;
  }
  /* Where no lane of an entry waits, the inactive ones hold nothing. */
  ir_inst *enter = emit_pseudo(s, IR_ENTER_LANES, 1, 0);
  enter->offset = !f->is_entry || s->b.block->next_waiting;
  gcn_of(f)->has_private_access |= enter->offset;
  gcn_of(f)->writes_inactive_lanes = true;
  ir_set_def(f, enter, 0, saved.value);
  return saved;
}

static ir_operand leave_lanes(selector *s) {
  ir_set_src(s->f, emit_pseudo(s, IR_LEAVE_LANES, 0, 1), 0, source(s, 0).value);
  forget_copies(s);
  return source(s, 1);
}

static ir_operand as_lane_mask(selector *s, ir_operand x) {
  if (dwords_of(s, x) == gcn_mask_dwords(s->f)) return x;
  return dwords_of(s, x) == 1 ? join_halves(s, x, number(s, 0)) : halves_of(s, x).low;
}

/* Either a mask, or a count of lanes in seven bits of an argument. */
static void start_lanes(selector *s) {
  ir_function *f = s->f;
  unsigned wave_size = f->wave_size;
  if (s->inst->imm == IR_START_OF_CALLEE) {
    s->next_mask = as_lane_mask(s, source(s, 0)).value;
    return;
  }
  if (!s->inst->imm) {
    ir_operand mask = gcn_value(ir_const(f, wave_size, ir_const_value(f, source(s, 0).value)));
    GCN_EMIT(&s->b, GCN_MASK_OP(f, S_MOV), gcn_exec(f), in_bank(s, mask, IR_BANK_SCALAR));
    return;
  }
  ir_operand count = ALU(s, ISA_S_BFE_U32, source(s, 0), number(s, (s->inst->offset & 31) | 7 << 16));
  ir_operand some = ALU(s, GCN_MASK_OP(f, S_BFM), count, number(s, 0));
  ir_operand is_full = scc_of(ALU_WITH_SCC(s, ISA_S_CMP_GE_U32, count, number(s, wave_size)));
  GCN_EMIT(&s->b, GCN_MASK_OP(f, S_CSELECT), gcn_exec(f), gcn_value(ir_const(f, wave_size, UINT64_MAX)), some,
           is_full);
}

static ir_operand shader_value(selector *s) {
  switch (s->inst->op) {
  case IR_INTERPOLATE: return interpolation(s);
  case IR_ENTER_LANES: return enter_lanes(s);
  case IR_LEAVE_LANES: return leave_lanes(s);
  case IR_ANY_IN_QUAD:
    return ALU(s, GCN_MASK_OP(s->f, S_WQM), ALU(s, GCN_MASK_OP(s->f, S_AND), source(s, 0), gcn_exec(s->f)));
  default: return source(s, 0);
  }
}

void select_shader_operation(selector *s) {
  switch (s->inst->op) {
  case IR_EXPORT: select_export(s); break;
  case IR_START_LANES: start_lanes(s); break;
  case IR_NARROW_LANES:
    GCN_EMIT(&s->b, GCN_MASK_OP(s->f, S_AND), gcn_exec(s->f), gcn_exec(s->f), source(s, 0));
    break;
  case IR_END_WAVE: emit_pseudo(s, IR_END_WAVE, 0, 0); break;
  default: define(s, ir_def(s->inst, 0), shader_value(s));
  }
}
