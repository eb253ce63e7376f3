/* The stack frame: spill code, and a callable function's prologue and epilogue.
 *
 * Scalars are kept in lanes of the lane registers. Those writes ignore exec, and inactive lanes of every
 * VGPR are the caller's, so a callable function saves the inactive lanes of its lane registers. For the
 * same reason a caller saves only their active lanes around a call that clobbers them. */
#include "gcn/frame.h"

#include "gcn/jumps.h"
#include "gcn/passes.h"

typedef struct frame {
  ir_function *f;
  gcn_function *m;
  ir_builder b;
  unsigned base; /* the register that accesses start from, or REG_NONE */
  regset saved, saved_inactive;
  uint32_t spills, around_calls, around_regions, saves; /* where each area starts */
} frame;

static bool has_frame_pointer(const ir_function *f) {
  return !f->is_entry && gcn_of(f)->frame_register != f->layout->stack_pointer;
}

static regset registers_to_save(const ir_function *f) {
  regset saved = {0};
  if (f->is_entry || f->layout->exit == ABI_EXIT_END) return saved;
  saved = gcn_of(f)->written;
  regset_intersect(&saved, &f->layout->preserved);
  regset_subtract(&saved, &f->layout->reserved);
  regset_unite(&saved, &f->layout->lane_registers);
  if (has_frame_pointer(f) && f->layout->exit != ABI_EXIT_JUMP)
    regset_add(&saved, gcn_of(f)->frame_register, 1);
  return saved;
}

#define each_register(reg, set, first, end)                                                                  \
  for (unsigned reg = regset_next(set, first); reg < (end); reg = regset_next(set, reg + 1))

unsigned gcn_count_saved_sgprs(const ir_function *f) {
  regset saved = registers_to_save(f);
  unsigned count = 0;
  each_register(reg, &saved, REG_SGPR0, REG_VGPR0) count++;
  return count;
}

static void access_lane(frame *fr, bool is_write, unsigned sgpr, unsigned vgpr, unsigned lane) {
  ir_operand lanes = gcn_register(vgpr, 1);
  if (is_write)
    GCN_EMIT(&fr->b, ISA_V_WRITELANE_B32, lanes, gcn_register(sgpr, 1), gcn_const(fr->f, lane), lanes);
  if (!is_write) GCN_EMIT(&fr->b, ISA_V_READLANE_B32, gcn_register(sgpr, 1), lanes, gcn_const(fr->f, lane));
}

static void access_scalar_slot(frame *fr, bool is_write, unsigned sgpr, unsigned slot) {
  access_lane(fr, is_write, sgpr, fr->m->lane_registers.at[slot / fr->f->wave_size], slot % fr->f->wave_size);
}

static void add_to_register(frame *fr, unsigned reg, int64_t lane_bytes) {
  ir_operand amount = gcn_const(fr->f, (uint32_t)((uint64_t)lane_bytes << gcn_stack_scale(fr->f)));
  GCN_EMIT(&fr->b, ISA_S_ADD_I32, gcn_register(reg, 1), gcn_register(reg, 1), amount);
}

static void emit_scratch_access(frame *fr, bool is_write, unsigned vgpr, unsigned base, uint32_t offset) {
  ir_operand data = gcn_register(vgpr, 1);
  ir_operand from = base == REG_NONE ? GCN_ABSENT : gcn_register(base, 1);
  ir_operand srcs[] = {GCN_ABSENT, from, GCN_ABSENT, data};
  isa_op op = is_write ? ISA_SCRATCH_STORE_B32 : ISA_SCRATCH_LOAD_B32;
  if (gcn_stack_scale(fr->f)) {
    op = is_write ? ISA_BUFFER_STORE_B32 : ISA_BUFFER_LOAD_B32;
    srcs[ISA_BASE] = gcn_register(fr->f->layout->scratch_descriptor, 4);
    srcs[ISA_OFFSET] = from;
  }
  ir_inst *access = gcn_emit(&fr->b, op, !is_write, &data, ISA_DATA + is_write, srcs);
  access->offset = (int32_t)offset;
  access->memory.space = IR_SPACE_PRIVATE;
}

/* Past the immediate's range the base register moves there and back. scc is never live here. */
static void access_frame_directly(frame *fr, bool is_write, unsigned vgpr, uint32_t offset) {
  if (chip_offset_fits(fr->m->chip, gcn_stack_scale(fr->f) ? ACCESS_BUFFER : ACCESS_SCRATCH, offset)) {
    emit_scratch_access(fr, is_write, vgpr, fr->base, offset);
  } else if (fr->base == REG_NONE) {
    GCN_EMIT(&fr->b, ISA_S_MOV_B32, gcn_register(fr->m->offset_register, 1),
             gcn_const(fr->f, offset << gcn_stack_scale(fr->f)));
    emit_scratch_access(fr, is_write, vgpr, fr->m->offset_register, 0);
  } else {
    add_to_register(fr, fr->base, offset);
    emit_scratch_access(fr, is_write, vgpr, fr->base, 0);
    add_to_register(fr, fr->base, -(int64_t)offset);
  }
}

static void access_frame(frame *fr, bool is_write, unsigned reg, uint32_t offset) {
  if (reg < REG_AGPR0 || chip_has(fr->m->chip, FEATURE_UNIFIED_AGPRS)) {
    access_frame_directly(fr, is_write, reg, offset);
    return;
  }
  ir_operand carrier = gcn_register(fr->m->agpr_carriers[0], 1);
  if (is_write) GCN_EMIT(&fr->b, ISA_V_ACCVGPR_READ_B32, carrier, gcn_register(reg, 1));
  access_frame_directly(fr, is_write, carrier.reg, offset);
  if (!is_write) GCN_EMIT(&fr->b, ISA_V_ACCVGPR_WRITE_B32, gcn_register(reg, 1), carrier);
}

static void lower_slot_access(frame *fr, ir_inst *inst) {
  unsigned reg = inst->operands[0].reg;
  bool is_write = inst->op == IR_SPILL || inst->op == IR_PUT_LANE;
  fr->b = ir_before(fr->f, inst);
  if (inst->op == IR_PUT_LANE || inst->op == IR_GET_LANE) {
    access_lane(fr, is_write, reg, inst->imm, (unsigned)inst->offset);
  } else if (reg < REG_VGPR0) {
    access_scalar_slot(fr, is_write, reg, inst->imm);
  } else {
    uint32_t slot = inst->imm + (reg >= REG_AGPR0 ? fr->m->spill_slots[IR_BANK_VECTOR] : 0);
    access_frame(fr, is_write, reg, fr->spills + 4 * slot);
  }
  fr->m->spill_stores[gcn_bank_of_register(reg)] += inst->op == IR_SPILL;
  ir_unlink(inst);
}

static void keep_lanes_across(frame *fr, ir_inst *call) {
  regset clobbers = gcn_call_clobbers(fr->f, call);
  for (unsigned i = 0; i < fr->m->lane_registers.count; i++) {
    unsigned reg = fr->m->lane_registers.at[i];
    if (!regset_has(&clobbers, reg)) continue;
    fr->b = ir_before(fr->f, call);
    access_frame(fr, true, reg, fr->around_calls + 4 * i);
    fr->b = ir_after(fr->f, call);
    access_frame(fr, false, reg, fr->around_calls + 4 * i);
  }
}

static bool clobbers_lane_register(const ir_function *f, const ir_inst *call) {
  regset clobbers = gcn_call_clobbers(f, call);
  vec_each(reg, gcn_of(f)->lane_registers) {
    if (regset_has(&clobbers, *reg)) return true;
  }
  return false;
}

static uint32_t bytes_around_calls(const ir_function *f) {
  const gcn_function *m = gcn_of(f);
  if (!m->has_calls || !m->lane_registers.count) return 0;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_CALL && !gcn_is_jump(inst) && clobbers_lane_register(f, inst))
        return 4 * m->lane_registers.count;
    }
  }
  return 0;
}

/* The VGPRs whose inactive lanes belong to others, and are written before the region is left. */
static regset exposed_in_region(const ir_inst *enter) {
  regset exposed = {0};
  for (const ir_inst *inst = enter->next; enter->offset && inst->op != IR_LEAVE_LANES; inst = inst->next) {
    ir_each_def(def, inst) regset_add(&exposed, def->reg, def->reg >= REG_VGPR0 ? def->dwords : 0);
    if (gcn_is(inst, ISA_V_SWAP_B32)) regset_add(&exposed, ir_srcs(inst)->reg, 1);
  }
  return exposed;
}

static uint32_t largest_region_bytes(const ir_function *f) {
  uint32_t most = 0;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_ENTER_LANES) continue;
      regset exposed = exposed_in_region(inst);
      uint32_t bytes = 0;
      each_register(reg, &exposed, REG_VGPR0, REG_COUNT) bytes += 4;
      most = MAX(most, bytes);
    }
  }
  return most;
}

static void transfer_inactive_lanes(frame *fr, bool is_write, const regset *exposed) {
  uint32_t offset = fr->around_regions;
  if (regset_next(exposed, 0) == REG_COUNT) return;
  GCN_EMIT(&fr->b, GCN_MASK_OP(fr->f, S_NOT), gcn_exec(fr->f), gcn_exec(fr->f));
  each_register(reg, exposed, REG_VGPR0, REG_COUNT) access_frame(fr, is_write, reg, (offset += 4) - 4);
  GCN_EMIT(&fr->b, GCN_MASK_OP(fr->f, S_NOT), gcn_exec(fr->f), gcn_exec(fr->f));
}

static void lower_region(frame *fr, ir_inst *enter) {
  ir_function *f = fr->f;
  regset exposed = exposed_in_region(enter);
  ir_inst *leave = enter;
  while (leave->op != IR_LEAVE_LANES) leave = leave->next;
  fr->b = ir_before(f, enter);
  transfer_inactive_lanes(fr, true, &exposed);
  if (enter->imm == IR_LANES_WAVE) {
    GCN_EMIT(&fr->b, GCN_MASK_OP(f, S_OR_SAVEEXEC), ir_defs(enter)[0],
             gcn_value(ir_const(f, fr->f->wave_size, UINT64_MAX)));
  } else {
    GCN_EMIT(&fr->b, GCN_MASK_OP(f, S_MOV), ir_defs(enter)[0], gcn_exec(f));
    GCN_EMIT(&fr->b, GCN_MASK_OP(f, S_WQM), gcn_exec(f), gcn_exec(f));
  }
  fr->b = ir_before(f, leave);
  GCN_EMIT(&fr->b, GCN_MASK_OP(f, S_MOV), gcn_exec(f), ir_srcs(leave)[0]);
  transfer_inactive_lanes(fr, false, &exposed);
  ir_unlink(enter);
}

static bool has_save_slot(const frame *fr, unsigned reg) {
  return regset_has(&fr->saved, reg) || regset_has(&fr->saved_inactive, reg);
}

static void transfer_vgprs(frame *fr, bool is_write, const regset *which) {
  uint32_t offset = fr->saves;
  for (unsigned reg = REG_VGPR0; reg < REG_COUNT; offset += 4 * has_save_slot(fr, reg), reg++) {
    if (regset_has(which, reg)) access_frame(fr, is_write, reg, offset);
  }
}

/* Flipping exec reaches the inactive lanes with no register to spare. */
static void transfer_saved_vgprs(frame *fr, bool is_write, const regset *saved) {
  fr->base = fr->f->layout->stack_pointer;
  transfer_vgprs(fr, is_write, saved);
  if (regset_next(&fr->saved_inactive, 0) == REG_COUNT) return;
  GCN_EMIT(&fr->b, GCN_MASK_OP(fr->f, S_NOT), gcn_exec(fr->f), gcn_exec(fr->f));
  transfer_vgprs(fr, is_write, &fr->saved_inactive);
  GCN_EMIT(&fr->b, GCN_MASK_OP(fr->f, S_NOT), gcn_exec(fr->f), gcn_exec(fr->f));
}

static void transfer_saved_sgprs(frame *fr, bool is_write, const regset *which) {
  unsigned slot = fr->m->spill_slots[IR_BANK_SCALAR];
  each_register(reg, &fr->saved, REG_SGPR0, REG_VGPR0) {
    if (regset_has(which, reg)) access_scalar_slot(fr, is_write, reg, slot);
    slot++;
  }
}

/* A function that is only jumped to has all of the stack for itself, and is told nothing about it. */
static bool starts_own_stack(const ir_function *f) {
  const gcn_function *m = gcn_of(f);
  return f->layout->exit == ABI_EXIT_JUMP && !f->layout->stack_bytes &&
         (m->frame_bytes || m->has_calls || m->has_dynamic_stack);
}

static void add_prologue(frame *fr) {
  ir_function *f = fr->f;
  ir_operand stack_pointer = gcn_register(f->layout->stack_pointer, 1);
  ir_operand frame_pointer = gcn_register(fr->m->frame_register, 1);
  fr->b = ir_after(f, f->blocks.at[0]->first);
  if (starts_own_stack(f)) GCN_EMIT(&fr->b, ISA_S_MOV_B32, stack_pointer, gcn_const(f, 0));
  transfer_saved_vgprs(fr, true, &fr->saved);
  transfer_saved_sgprs(fr, true, &fr->saved);
  if (has_frame_pointer(f)) GCN_EMIT(&fr->b, ISA_S_MOV_B32, frame_pointer, stack_pointer);
  if (has_frame_pointer(f) && fr->m->frame_bytes) add_to_register(fr, stack_pointer.reg, fr->m->frame_bytes);
}

/* A preserved register that carries an argument of the next function is not restored. */
static void add_epilogue(frame *fr, ir_inst *exit) {
  ir_function *f = fr->f;
  regset restored = fr->saved;
  if (gcn_is_jump(exit)) regset_subtract(&restored, &exit->call->layout->arguments.registers);
  fr->b = ir_before(f, exit);
  if (has_frame_pointer(f))
    GCN_EMIT(&fr->b, ISA_S_MOV_B32, gcn_register(f->layout->stack_pointer, 1),
             gcn_register(fr->m->frame_register, 1));
  transfer_saved_sgprs(fr, false, &restored);
  transfer_saved_vgprs(fr, false, &restored);
}

static void lay_out(frame *fr) {
  const ir_function *f = fr->f;
  gcn_function *m = fr->m;
  if (!f->is_entry && f->layout->exit != ABI_EXIT_END) {
    fr->saved_inactive = f->layout->lane_registers;
    vec_each(reg, m->lane_registers) regset_add(&fr->saved_inactive, *reg, 1);
  }
  fr->spills = m->frame_bytes;
  fr->around_calls = fr->spills + 4 * (m->spill_slots[IR_BANK_VECTOR] + m->spill_slots[IR_BANK_ACCUMULATOR]);
  fr->around_regions = fr->around_calls + bytes_around_calls(f);
  fr->saves = fr->around_regions + (m->writes_inactive_lanes ? largest_region_bytes(f) : 0);
  m->frame_bytes = fr->saves;
  for (unsigned reg = REG_VGPR0; !f->is_entry && reg < REG_COUNT; reg++)
    m->frame_bytes += 4 * has_save_slot(fr, reg);
  if (m->has_calls || m->has_dynamic_stack)
    m->frame_bytes = (uint32_t)align_up(m->frame_bytes, f->layout->stack_align);
}

static void record_clobbers(const ir_function *f) {
  gcn_function *m = gcn_of(f);
  const ir_inst *end = vec_last(f->blocks)->last;
  m->clobbers = end->call ? gcn_call_clobbers(f, end) : (regset){0};
  regset_unite(&m->clobbers, &m->written);
  m->has_clobbers = true;
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)c;
  (void)options;
  frame fr = {.f = f, .m = gcn_of(f), .base = gcn_of(f)->frame_register, .saved = registers_to_save(f)};
  vec(ir_inst *) exits = {0};
  vec_push(ir_scratch(f), exits, vec_last(f->blocks)->last);
  lay_out(&fr);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_CALL && gcn_is_jump(inst)) vec_push(ir_scratch(f), exits, inst);
      if (inst->op == IR_CALL && !gcn_is_jump(inst)) keep_lanes_across(&fr, inst);
      if (inst->op == IR_ENTER_LANES) lower_region(&fr, inst);
      if (inst->op == IR_LEAVE_LANES) ir_unlink(inst);
      if (inst->op == IR_SPILL || inst->op == IR_RELOAD || inst->op == IR_PUT_LANE || inst->op == IR_GET_LANE)
        lower_slot_access(&fr, inst);
    }
  }
  if (fr.m->stack_start)
    ir_srcs(fr.m->stack_start)[0] = gcn_const(f, fr.m->frame_bytes << gcn_stack_scale(f));
  if (!f->is_entry) {
    add_prologue(&fr);
    vec_each(exit, exits) add_epilogue(&fr, *exit);
  }
  record_clobbers(f);
}

const pass gcn_frame_pass = {
    .name = "frame",
    .description = "lay out the stack frame, and write spill code, prologue and epilogue",
    .needs = IR_HAS_REGISTERS,
    .refuses = IR_HAS_FRAME,
    .gives = IR_HAS_FRAME,
    .run_on_function = run,
};
