/* Branches, waits, barriers, messages and the hardware registers. */
#include "sim/gcn/machine.h"

enum {
  HWREG_MODE = 1,
  HWREG_TRAP_STATUS = 3,
  HWREG_MEMORY_BASES = 15,
  HWREG_SCRATCH_LOW = 20,
  HWREG_SCRATCH_HIGH = 21,
  HWREG_CYCLES = 29
};
enum { TRAP_DEBUG = 3, MESSAGE_FREE_VGPRS = 3, MESSAGE_REAL_TIME = 0x83 };

static void nothing(machine *m, wave *w, const step *s) { (void)m, (void)w, (void)s; }

static uint64_t branch_target(const wave *w, const step *s) {
  return w->pc + 4 * (int64_t)(int16_t)s->inst.imm;
}

static void branch(machine *m, wave *w, const step *s) {
  (void)m;
  w->pc = branch_target(w, s);
}

/* The variant is the register to test, with this if the branch is taken on zero. */
enum { ON_ZERO = 1 << 8 };

static void branch_if(machine *m, wave *w, const step *s) {
  unsigned reg = s->variant & ~ON_ZERO;
  uint64_t used = reg == REG_SCC ? 1 : w->lanes;
  uint64_t undefined = wave_pair(w->scalar_poison, reg) & used,
           set = wave_pair(w->scalar, reg) & used & ~undefined;
  if (!set && undefined) machine_fault(m, "an undefined value decides the branch");
  if (!set == !!(s->variant & ON_ZERO)) w->pc = branch_target(w, s);
}

static void get_pc(machine *m, wave *w, const step *s) {
  wave_set_scalar(m, w, s->inst.defs[0].reg, 2, w->pc, 0);
}

static void jump(machine *m, wave *w, const step *s) {
  w->pc = wave_defined_scalar(m, w, &s->inst.srcs[0], "the target of a jump");
  wave_note_jump(m, w, w->pc);
}

static void call(machine *m, wave *w, const step *s) {
  uint64_t target = s->traits & ISA_BRANCH
                        ? branch_target(w, s)
                        : wave_defined_scalar(m, w, &s->inst.srcs[0], "the target of a call");
  get_pc(m, w, s);
  wave_enter_call(m, w, target, w->pc);
  w->pc = target;
}

static void end(machine *m, wave *w, const step *s) {
  (void)s;
  w->state = WAVE_ENDED;
  if (machine_runs_shader(m)) shader_end_wave(m);
  wave_drop_calls(m, w);
}

static void run_off(machine *m, wave *w, const step *s) {
  (void)w, (void)s;
  machine_fault(m, "control runs past the end of the code");
}

static void trap(machine *m, wave *w, const step *s) {
  (void)w;
  if (s->inst.imm != TRAP_DEBUG) machine_fault(m, "the kernel traps");
}

static void halt(machine *m, wave *w, const step *s) {
  (void)w;
  if (s->variant || (s->inst.imm & 1))
    machine_fault(m, "the wave halts, and there is no debugger to wake it");
}

/* ---- Waits and barriers ---- */

static void wait_for_data_share(wave *w, unsigned outstanding) {
  counters_wait(w, STREAM_LDS, outstanding);
  counters_wait(w, STREAM_SCALAR, outstanding);
}

static void wait_packed(machine *m, wave *w, const step *s) {
  (void)m;
  isa_waitcnt counts = s->counts;
  if (counts.vm != ISA_NO_WAIT) counters_wait(w, STREAM_LOAD, counts.vm);
  if (counts.exp != ISA_NO_WAIT) counters_wait(w, STREAM_EXPORT, counts.exp);
  if (counts.lgkm != ISA_NO_WAIT) wait_for_data_share(w, counts.lgkm);
}

static unsigned wait_count(const machine *m, const wave *w, const step *s) {
  return (uint16_t)(s->inst.imm + wave_defined_scalar(m, w, &s->inst.srcs[0], "a count to wait for"));
}

static void wait_one(machine *m, wave *w, const step *s) {
  counters_wait(w, s->variant, wait_count(m, w, s));
}
static void wait_lgkm(machine *m, wave *w, const step *s) { wait_for_data_share(w, wait_count(m, w, s)); }

static void wait_with_lds(machine *m, wave *w, const step *s) {
  (void)m;
  counters_wait(w, s->variant, s->inst.imm >> 8 & 0x3f);
  counters_wait(w, STREAM_LDS, s->inst.imm & 0x3f);
}

static void wait_idle(machine *m, wave *w, const step *s) {
  (void)m, (void)s;
  for (stream in = 0; in < STREAM_COUNT; in++) counters_wait(w, in, 0);
}

enum { SIGNALS = 1, WAITS = 2, TELLS_IF_FIRST = 4 };

static void signal_barrier(machine *m, wave *w, const step *s) {
  if (w->barriers_signalled > m->barriers_passed) machine_fault(m, "the wave signals the same barrier twice");
  if (s->variant & TELLS_IF_FIRST) wave_set_scalar(m, w, REG_SCC, 1, !m->barrier_arrivals, 0);
  w->barriers_signalled++;
  w->barrier = s;
  wave_counters *c = &w->counters;
  memcpy(c->issued_at_barrier, c->issued, sizeof c->issued);
  memcpy(c->done_at_barrier, c->done, sizeof c->done);
  if (++m->barrier_arrivals < m->wave_count) return;
  m->barrier_arrivals = 0;
  m->barriers_passed++;
}

static void check_barrier_number(const machine *m, int16_t number) {
  if (number != -1) machine_fault(m, "the simulator has only the work-group's barrier, which is -1");
}

static void barrier(machine *m, wave *w, const step *s) {
  int16_t number = -1;
  if (s->variant == WAITS) number = (int16_t)s->inst.imm;
  if (!(s->variant & WAITS))
    number = (int16_t)wave_defined_scalar(m, w, &s->inst.srcs[0], "a barrier's number");
  check_barrier_number(m, number);
  if (s->variant & SIGNALS) signal_barrier(m, w, s);
  if (!(s->variant & WAITS)) return;
  if (++w->barriers_awaited > w->barriers_signalled)
    machine_fault(m, "the wave waits at a barrier that it has not signalled");
  if (w->barriers_awaited > m->barriers_passed) w->state = WAVE_AT_BARRIER;
}

static void get_barrier_state(machine *m, wave *w, const step *s) {
  enum { VALID = 1, MEMBERS = 4, SIGNALLED = 16 };
  check_barrier_number(m, (int16_t)wave_defined_scalar(m, w, &s->inst.srcs[0], "a barrier's number"));
  wave_set_scalar(m, w, s->inst.defs[0].reg, 1,
                  VALID | m->wave_count << MEMBERS | m->barrier_arrivals << SIGNALLED, 0);
  counters_issue(w, s, STREAM_SCALAR, true);
}

/* ---- Messages and hardware registers ---- */

static void send_message(machine *m, wave *w, const step *s) {
  counters_issue(w, s, STREAM_SCALAR, false);
  if (s->inst.imm == MESSAGE_FREE_VGPRS && isa_has(m->chip, ISA_S_SENDMSG_RTN_B32))
    wave_undefine_vectors(w, 0, m->vgprs);
}

static void ask_message(machine *m, wave *w, const step *s) {
  const isa_operand *result = &s->inst.defs[0];
  wave_set_scalar(m, w, result->reg, result->dwords,
                  s->inst.imm == MESSAGE_REAL_TIME ? w->hazards.now.states : 0, 0);
  counters_issue(w, s, STREAM_SCALAR, true);
}

static uint32_t with_field(uint32_t word, unsigned first, unsigned width, uint64_t value) {
  uint32_t field = (uint32_t)(low_bits(width) << first);
  return (word & ~field) | ((uint32_t)(value << first) & field);
}

static unsigned hwreg_first(const step *s) { return s->inst.imm >> 6 & 31; }
static unsigned hwreg_width(const step *s) { return (s->inst.imm >> 11 & 31) + 1; }

/* Status and identity registers read as zero: the only wave of an idle machine. */
static void get_register(machine *m, wave *w, const step *s) {
  unsigned id = s->inst.imm % HARDWARE_REGISTERS;
  uint32_t value = 0;
  if (id == HWREG_MODE) value = w->mode;
  if (id == HWREG_MEMORY_BASES) value = (uint32_t)(SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48);
  if (id == HWREG_CYCLES) value = w->hazards.now.states;
  if (id == HWREG_SCRATCH_LOW || id == HWREG_SCRATCH_HIGH) value = w->scalar[REG_FLAT_SCRATCH + id % 2];
  wave_set_scalar(m, w, s->inst.defs[0].reg, 1, value >> hwreg_first(s) & low_bits(hwreg_width(s)), 0);
}

static void set_register(machine *m, wave *w, const step *s) {
  unsigned id = s->inst.imm % HARDWARE_REGISTERS;
  uint64_t poison, value = wave_scalar_operand(w, &s->inst.srcs[0], &poison);
  bool scratch = (id == HWREG_SCRATCH_LOW || id == HWREG_SCRATCH_HIGH) &&
                 !chip_has(m->chip, FEATURE_FLAT_SCRATCH_IN_SGPRS) &&
                 !chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH);
  if (scratch) {
    wave_set_scalar(m, w, REG_FLAT_SCRATCH + id % 2, 1, value, poison);
    return;
  }
  /* Nothing raises an exception here, so there is none to clear. */
  if (id == HWREG_TRAP_STATUS && !(value | poison)) return;
  if (id != HWREG_MODE) machine_fault(m, "the simulator cannot write hardware register %u", id);
  if (poison & low_bits(hwreg_width(s))) machine_fault(m, "an undefined value sets the mode");
  w->mode = with_field(w->mode, hwreg_first(s), hwreg_width(s), value);
}

static void set_mode(machine *m, wave *w, const step *s) {
  (void)m;
  w->mode = with_field(w->mode, s->variant, 4, (uint64_t)s->inst.imm);
}

/* With indexing on, m0 holds a distance in its low byte, and from bit 12 the operands that it moves. */
enum { SETS_INDEX = 1, SETS_OPERANDS = 2 };

static void set_indexing(machine *m, wave *w, const step *s) {
  uint32_t *m0 = &w->scalar[REG_M0];
  if (s->variant & SETS_INDEX) {
    *m0 = with_field(*m0, 0, 8, wave_defined_scalar(m, w, &s->inst.srcs[0], "a register index"));
    w->scalar_poison[REG_M0] = 0;
  }
  if (s->variant & SETS_OPERANDS) *m0 = with_field(*m0, 12, 4, (uint64_t)s->inst.imm);
  if (s->variant == (SETS_INDEX | SETS_OPERANDS) || !s->variant)
    w->mode = with_field(w->mode, MODE_INDEXING, 1, s->variant != 0);
}

static const step_row rows[] = {
    {"s_delay_alu|s_nop|s_clause|s_waitcnt_depctr|s_set_inst_prefetch_distance|v_nop", nothing, 0},
    {"s_waitcnt", wait_packed, 0},
    {"s_branch", branch, 0},
    {"s_cbranch_scc0", branch_if, REG_SCC | ON_ZERO},
    {"s_cbranch_scc1", branch_if, REG_SCC},
    {"s_cbranch_vccz", branch_if, REG_VCC | ON_ZERO},
    {"s_cbranch_vccnz", branch_if, REG_VCC},
    {"s_cbranch_execz", branch_if, REG_EXEC | ON_ZERO},
    {"s_cbranch_execnz", branch_if, REG_EXEC},
    {"s_waitcnt_vmcnt|s_wait_loadcnt", wait_one, STREAM_LOAD},
    {"s_waitcnt_vscnt|s_wait_storecnt", wait_one, STREAM_STORE},
    {"s_waitcnt_expcnt|s_wait_expcnt", wait_one, STREAM_EXPORT},
    {"s_wait_samplecnt", wait_one, STREAM_SAMPLE},
    {"s_wait_bvhcnt", wait_one, STREAM_BVH},
    {"s_wait_dscnt", wait_one, STREAM_LDS},
    {"s_wait_kmcnt", wait_one, STREAM_SCALAR},
    {"s_waitcnt_lgkmcnt", wait_lgkm, 0},
    {"s_wait_loadcnt_dscnt", wait_with_lds, STREAM_LOAD},
    {"s_wait_storecnt_dscnt", wait_with_lds, STREAM_STORE},
    {"s_wait_idle", wait_idle, 0},
    {"s_getpc_b64", get_pc, 0},
    {"s_setpc_b64", jump, 0},
    {"s_swappc_b64|s_call_b64", call, 0},
    {"s_endpgm|s_endpgm_saved|s_endpgm_ordered_ps_done", end, 0},
    {"s_code_end", run_off, 0},
    {"s_trap", trap, 0},
    {"s_sethalt", halt, 0},
    {"s_sendmsghalt", halt, 1},
    {"s_get_barrier_state", get_barrier_state, 0},
    {"s_barrier", barrier, SIGNALS | WAITS},
    {"s_barrier_signal", barrier, SIGNALS},
    {"s_barrier_signal_isfirst", barrier, SIGNALS | TELLS_IF_FIRST},
    {"s_barrier_wait", barrier, WAITS},
    {"s_sendmsg", send_message, 0},
    {"s_sendmsg_rtn_N", ask_message, 0},
    {"s_getreg_b32", get_register, 0},
    {"s_setreg_b32|s_setreg_imm32_b32", set_register, 0},
    {"s_round_mode", set_mode, MODE_ROUND_32},
    {"s_denorm_mode", set_mode, MODE_DENORMALS_32},
    {"s_set_gpr_idx_on", set_indexing, SETS_INDEX | SETS_OPERANDS},
    {"s_set_gpr_idx_idx", set_indexing, SETS_INDEX},
    {"s_set_gpr_idx_mode", set_indexing, SETS_OPERANDS},
    {"s_set_gpr_idx_off", set_indexing, 0},
    /* Hints, waits for units that a kernel does not use, and branches for a debugger that is not there. */
    {"s_sleep|s_sleep_var|s_wakeup|s_setprio|s_incperflevel|s_decperflevel|s_icache_inv|s_version|s_"
     "ttracedata|"
     "s_ttracedata_imm|s_wait_event|v_pipeflush|v_clrexcp|"
     "s_cbranch_cdbgsys|s_cbranch_cdbguser|s_cbranch_cdbgsys_or_user|s_cbranch_cdbgsys_and_user",
     nothing, 0},
    {NULL, NULL, 0},
};

bool bind_control(const machine *m, step *s) {
  if (s->inst.op == ISA_S_WAITCNT) s->counts = isa_unpack_waitcnt(m->chip, (uint16_t)s->inst.imm);
  return bind_from_rows(s, rows);
}
