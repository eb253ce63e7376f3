/* Puts an ALU instruction into the open group: its slot, its result's register and its sources. */
#include "r600/schedule/scheduler.h"

/* One operation of the hardware. It writes `result`, or else `reg`, or nothing. */
typedef struct operation {
  r600_alu alu;
  r600_input inputs[3];
  ir_value result;
  unsigned reg;
} operation;

static r600_input input_of(const scheduler *k, ir_operand x, bool may_forward) {
  const r600_value *value = &k->values[x.value];
  r600_input input =
      value->reg == REG_NONE ? (r600_input){.constant = x.value} : r600_register_input(value->reg);
  if (may_forward && value->group == k->out.group) {
    input.source.select = value->slot == R600_SLOT_T ? R600_SELECT_PS : R600_SELECT_PV;
    input.source.channel = value->slot % R600_CHANNELS;
  }
  input.source.negate = x.flags & IR_NEG;
  input.source.absolute = x.flags & IR_ABSOLUTE;
  return input;
}

static ir_value used_result(const scheduler *k, const ir_inst *inst, unsigned i) {
  return i < inst->def_count && ir_info(k->f, ir_def(inst, i))->uses ? ir_def(inst, i) : 0;
}

static r600_alu writing(r600_alu alu, unsigned channel, unsigned reg) {
  alu.dst_channel = (uint8_t)channel;
  alu.write = reg != REG_NONE && reg % R600_CHANNELS == channel;
  alu.dst_gpr = alu.write ? (uint8_t)(reg / R600_CHANNELS) : 0;
  return alu;
}

static bool is_within(unsigned reg, unsigned gpr_limit) { return reg / R600_CHANNELS < gpr_limit; }

static bool place_single(scheduler *k, const operation *o, unsigned gpr_limit) {
  bool is_lds = r600_info_of(o->alu.op)->format == R600_FORMAT_LDS;
  unsigned slots = r600_slots_of(k->chip, o->alu.op) & r600_free_slots(&k->out);
  if (is_lds || r600_info_of(o->alu.op)->traits & R600_SETS_INDEX) slots &= 1;
  unsigned vector = slots & R600_VECTOR_SLOTS, channels = slots & R600_TRANS_SLOT ? R600_ANY_CHANNEL : vector;
  if (!channels) return false;
  unsigned reg = o->result ? r600_choose(k, o->result, channels, vector) : o->reg;
  if (o->result && !is_within(reg, gpr_limit)) return false;
  unsigned channel = reg != REG_NONE ? reg % R600_CHANNELS : vector ? trailing_zeros(vector) : 0;
  unsigned slot = vector >> channel & 1 ? channel : R600_SLOT_T;
  if (!(channels >> channel & 1) ||
      !r600_add_to_group(&k->out, slot, writing(o->alu, channel, reg), o->inputs))
    return false;
  if (!o->result) return true;
  r600_assign(k, o->result, reg);
  k->values[o->result].group = k->out.group + 1;
  k->values[o->result].slot = (uint8_t)slot;
  return true;
}

/* Cayman repeats a transcendental operation in the first `width` slots, and in that of its result. */
static bool place_repeated(scheduler *k, const operation *o, unsigned width, unsigned gpr_limit) {
  if (k->out.ports.slots & low_bits(width)) return false;
  unsigned reg = r600_choose(k, o->result, r600_free_slots(&k->out), (unsigned)low_bits(width));
  if (!is_within(reg, gpr_limit)) return false;
  for (unsigned slot = 0; slot < MAX(width, reg % R600_CHANNELS + 1); slot++) {
    if (!r600_add_to_group(&k->out, slot, writing(o->alu, slot, reg), o->inputs)) return false;
  }
  r600_assign(k, o->result, reg);
  return true;
}

static bool place_dot4(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  unsigned reg = r600_choose(k, ir_def(inst, 0), R600_ANY_CHANNEL, R600_ANY_CHANNEL);
  if (!is_within(reg, gpr_limit)) return false;
  for (unsigned slot = 0; slot < R600_CHANNELS; slot++) {
    r600_input inputs[] = {input_of(k, ir_srcs(inst)[slot], true),
                           input_of(k, ir_srcs(inst)[R600_CHANNELS + slot], true)};
    if (!r600_add_to_group(&k->out, slot, writing((r600_alu){.op = R600_DOT4}, slot, reg), inputs))
      return false;
  }
  r600_assign(k, ir_def(inst, 0), reg);
  return true;
}

/* Each slot has a result of its own, or none. */
static bool place_by_slot(scheduler *k, const operation *slots, unsigned count, unsigned gpr_limit) {
  unsigned regs[R600_CHANNELS];
  for (unsigned slot = 0; slot < count; slot++) {
    ir_value v = slots[slot].result;
    if (v) k->values[v].phi = 0; /* its channel is not ours to choose */
    regs[slot] = v ? r600_choose(k, v, 1U << slot, 1U << slot) : REG_NONE;
    if (v && !is_within(regs[slot], gpr_limit)) return false;
  }
  for (unsigned slot = 0; slot < count; slot++) {
    if (!r600_add_to_group(&k->out, slot, writing(slots[slot].alu, slot, regs[slot]), slots[slot].inputs))
      return false;
  }
  for (unsigned slot = 0; slot < count; slot++) {
    if (slots[slot].result) r600_assign(k, slots[slot].result, regs[slot]);
  }
  return true;
}

static bool place_cube(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  static const uint8_t positions[R600_CHANNELS][2] = {{2, 1}, {2, 0}, {0, 2}, {1, 2}};
  operation slots[R600_CHANNELS];
  for (unsigned slot = 0; slot < R600_CHANNELS; slot++) {
    slots[slot] = (operation){.alu.op = R600_CUBE, .result = used_result(k, inst, slot)};
    for (unsigned i = 0; i < 2; i++)
      slots[slot].inputs[i] = input_of(k, ir_srcs(inst)[positions[slot][i]], false);
  }
  return place_by_slot(k, slots, R600_CHANNELS, gpr_limit);
}

/* The count of the lanes below in the low half of the wave takes in that of the next slot. */
static bool place_lane_id(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  r600_input all = {.source.select = R600_SELECT_MINUS_ONE_INT};
  operation slots[] = {{.alu.op = R600_MBCNT_32LO_ACCUM_PREV_INT, .inputs = {all}, .result = ir_def(inst, 0)},
                       {.alu.op = R600_MBCNT_32HI_INT, .inputs = {all}}};
  return place_by_slot(k, slots, COUNT_OF(slots), gpr_limit);
}

static bool is_indexed(const ir_inst *inst) {
  return inst->src_count == (inst->op == R600_P_FRAME_READ ? 1 : 2) &&
         (inst->op == R600_P_FRAME_READ || inst->op == R600_P_FRAME_WRITE);
}

static bool reads_queue(const ir_inst *inst) {
  return inst->op >= R600_FIRST_ALU_OP && r600_info_of(inst->op - R600_FIRST_ALU_OP)->traits & R600_RETURNS;
}

/* The move to or from the guard or the frame. */
static operation fixed_move(const scheduler *k, const ir_inst *inst) {
  const r600_function *m = r600_of(k->f);
  unsigned reg =
      r600_last_channel(inst->op == R600_P_SET_GUARD ? m->guard_gpr : m->frame_gpr + (unsigned)inst->offset);
  operation move = {
      .alu.op = R600_MOV, .result = used_result(k, inst, 0), .reg = inst->def_count ? REG_NONE : reg};
  move.inputs[0] = inst->def_count ? r600_register_input(reg) : input_of(k, ir_srcs(inst)[0], true);
  *(inst->def_count ? &move.inputs[0].source.relative : &move.alu.dst_relative) = is_indexed(inst);
  return move;
}

static bool place(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  if (inst->op == R600_P_LANE_ID) return place_lane_id(k, inst, gpr_limit);
  if (is_indexed(inst)) {
    operation load = {.alu.op = R600_MOVA_INT,
                      .inputs = {input_of(k, ir_srcs(inst)[inst->src_count - 1], true)},
                      .reg = REG_NONE};
    return place_single(k, &load, gpr_limit);
  }
  if (inst->op < R600_FIRST_ALU_OP) {
    operation move = fixed_move(k, inst);
    return place_single(k, &move, gpr_limit);
  }
  r600_op op = inst->op - R600_FIRST_ALU_OP;
  if (op == R600_DOT4 || op == R600_CUBE)
    return (op == R600_DOT4 ? place_dot4 : place_cube)(k, inst, gpr_limit);
  bool sets_mask = inst->imm & R600_SETS_MASK;
  operation o = {.alu = {.op = op,
                         .clamp = inst->imm & R600_CLAMPS,
                         .update_exec = sets_mask,
                         .update_predicate = sets_mask},
                 .result = reads_queue(inst) ? 0 : used_result(k, inst, 0),
                 .reg = REG_NONE};
  for (unsigned i = 0; i < inst->src_count; i++) o.inputs[i] = input_of(k, ir_srcs(inst)[i], true);
  unsigned width = r600_width_of(k->chip, op);
  return width > 1 ? place_repeated(k, &o, width, gpr_limit) : place_single(k, &o, gpr_limit);
}

/* An index reaches the address register, and a result the queue of local memory, a group before it is read.
 */
r600_issue r600_issue_alu(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  bool has_halves = is_indexed(inst) || reads_queue(inst);
  if (has_halves && k->out.is_second_half) return R600_REFUSED;
  unsigned later = is_indexed(inst) ? inst->src_count - 1U : 0;
  const r600_registers registers = k->registers;
  const r600_ports ports = k->out.ports;
  r600_use(k, ir_srcs(inst) + later, inst->src_count - later);
  if (place(k, inst, gpr_limit)) {
    k->out.is_second_half |= has_halves;
    return has_halves ? R600_HALF_ISSUED : R600_ISSUED;
  }
  r600_unuse(k, ir_srcs(inst) + later, inst->src_count - later);
  k->registers = registers;
  k->out.ports = ports;
  return R600_REFUSED;
}

void r600_finish_alu(scheduler *k, const ir_inst *inst) {
  operation move = {.alu.op = R600_MOV,
                    .inputs = {{.source.select = R600_SELECT_POP_A}},
                    .result = used_result(k, inst, 0),
                    .reg = REG_NONE};
  if (is_indexed(inst)) {
    move = fixed_move(k, inst);
    r600_use(k, ir_srcs(inst), inst->src_count - 1U);
  }
  if (place_single(k, &move, R600_USABLE_GPRS)) return;
  k->is_out_of_registers = true;
}
