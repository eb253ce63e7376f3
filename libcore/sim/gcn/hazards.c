/* Classifies steps, and checks the hazards that are measured in wait states. */
#include "sim/gcn/machine.h"

static bool stores_wide_data(const step *s) {
  const isa_inst *inst = &s->inst;
  isa_format format = isa_info_of(inst->op)->format;
  if (s->unit != UNIT_VECTOR_MEMORY || format == ISA_IMAGE || inst->srcs[ISA_DATA].dwords <= 2) return false;
  return (format != ISA_MUBUF && format != ISA_MTBUF) || inst->srcs[ISA_OFFSET].kind != ISA_REGISTER;
}

static uint32_t operand_roles(const machine *m, const isa_inst *inst) {
  const isa_info *info = isa_info_of(inst->op);
  uint32_t roles = 0;
  for (unsigned i = 0; i < ISA_MAX_SRCS; i++) {
    const isa_operand *source = &inst->srcs[i];
    if (source->kind == ISA_REGISTER && (source->reg == REG_VCCZ || source->reg == REG_EXECZ))
      roles |= ROLE_ZERO_FLAGS;
    if (isa_is_constant(source) &&
        (source->kind == ISA_LITERAL || !isa_is_inline_constant(m->chip, info->srcs[i].type, source->value)))
      roles |= ROLE_LITERAL;
  }
  if (inst->defs[0].select != ISA_DWORD || (inst->defs[0].modifiers & ISA_HIGH_HALF))
    roles |= ROLE_PARTIAL_WRITE;
  return roles;
}

void hazards_classify(const machine *m, step *s) {
  const isa_inst *inst = &s->inst;
  const char *name = isa_name(inst->op);
  s->wait_states = inst->op == ISA_S_NOP ? 1 + (inst->imm & 0xf) : 1;
  s->roles = operand_roles(m, inst);
  if (isa_info_of(inst->op)->format == ISA_FLAT) s->roles |= ROLE_FLAT;
  if (inst->form >= ISA_DPP && inst->form <= ISA_E64_DPP8) s->roles |= ROLE_DPP;
  if (inst->op == ISA_V_READLANE_B32 || inst->op == ISA_V_WRITELANE_B32) s->roles |= ROLE_LANE_SELECT;
  if (inst->op == ISA_V_READLANE_B32 || inst->op == ISA_V_READFIRSTLANE_B32) s->roles |= ROLE_READS_LANE;
  if ((s->traits & ISA_CROSS_LANE) && !strncmp(name, "v_permlane", 10)) s->roles |= ROLE_PERMLANE;
  if (isa_info_of(inst->op)->format == ISA_VINTERP) s->roles |= ROLE_WAITS_FOR_EXPORTS;
  if (isa_info_of(inst->op)->format == ISA_VINTRP) s->roles |= ROLE_M0_INDEX;
  if (stores_wide_data(s)) s->roles |= ROLE_WIDE_STORE;
  if (inst->op == ISA_S_GETREG_B32) s->roles |= ROLE_GETREG;
  if (inst->op == ISA_S_SETREG_B32 || inst->op == ISA_S_SETREG_IMM32_B32) s->roles |= ROLE_SETREG;
  if (!(s->traits & ISA_READS_M0)) return;
  if (s->unit == UNIT_OTHER && !(s->traits & ISA_WRITES_M0)) s->roles |= ROLE_M0_MESSAGE;
  if (s->unit == UNIT_LDS || s->unit == UNIT_SCALAR || s->unit == UNIT_VECTOR_MEMORY)
    s->roles |= ROLE_M0_INDEX;
}

void hazards_require(const machine *m, const wave *w, const hazard_event *first, unsigned states) {
  uint32_t passed = w->hazards.now.states - first->states;
  if (first->by && passed < states)
    machine_fault(m, "hazard: it needs %u wait state%s after %s, and has %u", states, states == 1 ? "" : "s",
                  machine_step_text(m, first->by), passed);
}

static void require_written(const machine *m, const wave *w, unsigned reg, unsigned dwords, unsigned states) {
  while (dwords--) hazards_require(m, w, &w->hazards.vector_write[reg++], states);
}

/* For each source in [first, end) that the vector ALU wrote. */
static void require_sources(const machine *m, const wave *w, const step *s, unsigned first, unsigned end,
                            unsigned states) {
  for (unsigned i = 0; i < s->reads.count; i++)
    if (s->reads.at[i] >= first && s->reads.at[i] < end) require_written(m, w, s->reads.at[i], 1, states);
}

static void check_store_data(const machine *m, const wave *w, const step *s, unsigned states) {
  const hazard_event *store = &w->hazards.wide_store;
  if (!store->by || w->hazards.now.states - store->states >= states) return;
  const isa_operand *data = &store->by->inst.srcs[ISA_DATA];
  for (unsigned i = 0; i < s->writes.count; i++)
    if (s->writes.at[i] >= data->reg && s->writes.at[i] < data->reg + data->dwords)
      hazards_require(m, w, store, states);
}

static void check_forwarding(const machine *m, const wave *w, const step *s) {
  require_sources(m, w, s, 0, SCALAR_FILE, 2);
  if (s->roles & (ROLE_READS_LANE | ROLE_LANE_SELECT)) require_written(m, w, REG_EXEC, 2, 4);
  for (unsigned i = 0; i < s->reads.count; i++) {
    const hazard_event *write = &w->hazards.vector_write[s->reads.at[i]];
    if (!write->by || s->reads.at[i] < REG_VGPR0) continue;
    bool leaves_transcendental_unit = write->by->traits & ~s->traits & ISA_TRANSCENDENTAL;
    if (leaves_transcendental_unit || (write->by->roles & ROLE_PARTIAL_WRITE) || (s->roles & ROLE_READS_LANE))
      hazards_require(m, w, write, 1);
  }
}

static void check_vector_op(const machine *m, const wave *w, const step *s) {
  uint32_t hazards = m->model->hazards;
  const isa_operand *select = &s->inst.srcs[1];
  if ((s->roles & ROLE_LANE_SELECT) && select->kind == ISA_REGISTER) require_written(m, w, select->reg, 1, 4);
  if (s->traits & ISA_READS_VCC) require_written(m, w, REG_VCC, 2, 4);
  if (s->roles & ROLE_ZERO_FLAGS) require_written(m, w, REG_VCC, 2, 5);
  if (s->roles & (ROLE_DPP | ROLE_ZERO_FLAGS)) require_written(m, w, REG_EXEC, 2, 5);
  if (s->roles & ROLE_DPP) require_sources(m, w, s, REG_VGPR0, REG_AGPR0, 2);
  if (hazards & HAZARD_STORE_DATA) check_store_data(m, w, s, hazards & HAZARD_FORWARDING ? 2 : 1);
  if (hazards & HAZARD_FORWARDING) check_forwarding(m, w, s);
}

static void check_wait_states(const machine *m, const wave *w, const step *s) {
  uint32_t hazards = m->model->hazards;
  const wave_hazards *h = &w->hazards;
  if (s->unit == UNIT_VECTOR) check_vector_op(m, w, s);
  if (s->unit == UNIT_SCALAR_MEMORY && (hazards & HAZARD_SGPR_TO_SMEM))
    require_sources(m, w, s, 0, REG_VGPR0, 4);
  if (s->unit == UNIT_VECTOR_MEMORY && (hazards & HAZARD_SGPR_TO_VMEM))
    require_sources(m, w, s, 0, REG_VGPR0, 5);
  if (!s->roles) return;
  if (s->roles & (ROLE_GETREG | ROLE_SETREG))
    hazards_require(m, w, &h->setreg[s->inst.imm % HARDWARE_REGISTERS],
                    s->roles & ROLE_GETREG ? 2 : m->model->setreg_wait_states);
  if (((s->roles & ROLE_M0_MESSAGE) && (hazards & HAZARD_M0_TO_MESSAGE)) ||
      ((s->roles & ROLE_M0_INDEX) && (hazards & HAZARD_M0_TO_INDEX)))
    hazards_require(m, w, &h->m0_write, 1);
}

static void add_registers(regset *set, const register_list *list) {
  for (unsigned i = 0; i < list->count; i++) regset_add(set, list->at[i], 1);
}

/* After a page fault, a whole run of adjacent loads starts again, so none may overwrite what one reads. */
static void check_replay(const machine *m, const wave_hazards *h, const step *s) {
  regset reads = {0}, writes = {0};
  for (unsigned i = 0; i < h->clause_length; i++) {
    add_registers(&reads, &h->clause[i]->reads);
    add_registers(&writes, &h->clause[i]->writes);
  }
  if (regset_next(&writes, 0) == REG_COUNT) return;
  add_registers(&reads, &s->reads);
  add_registers(&writes, &s->writes);
  regset_intersect(&reads, &writes);
  unsigned reg = regset_next(&reads, 0);
  if (reg != REG_COUNT)
    machine_fault(
        m, "hazard: its run of memory instructions reads and writes %s, so a page fault could not replay it",
        machine_register_name(m, reg));
}

/* A run has no branch in it, so its length says which steps it has, and each length needs checking once. */
static void extend_clause(const machine *m, wave_hazards *h, step *s) {
  if (!h->now.by || h->now.by->unit != s->unit) h->clause_length = h->clause_end = 0;
  if (h->clause_length > s->replayable_after) {
    check_replay(m, h, s);
    s->replayable_after = h->clause_length;
  }
  h->clause[h->clause_end++] = s;
  h->clause_length = MAX(h->clause_length, h->clause_end);
  if (h->clause_end == CLAUSE_WINDOW) h->clause_end = 0;
}

void hazards_check(const machine *m, wave *w, step *s) {
  bool counts_states = m->model->hazards & HAZARD_WAIT_STATES;
  if (counts_states)
    check_wait_states(m, w, s);
  else
    hazards_check_dependencies(m, w, s);
  if (chip_has(m->chip, FEATURE_AGPRS))
    hazards_check_matrices(m, w, s);
  else if (s->roles & ROLE_MATRIX)
    hazards_check_wmma(m, w, s);
  if (m->replays && (s->unit == UNIT_SCALAR_MEMORY || (s->unit == UNIT_VECTOR_MEMORY && counts_states)))
    extend_clause(m, &w->hazards, s);
}

static bool writes_scalar(const step *s, unsigned reg, unsigned dwords) {
  return s->unit == UNIT_SCALAR && (s->writes.scalars.high >> (reg - 64) & low_bits(dwords));
}

static bool forwards_halves(const machine *m) {
  return (m->model->hazards & HAZARD_WAVE64_FORWARDING) && m->wave_size == 64;
}

void hazards_record(const machine *m, wave *w, const step *s) {
  wave_hazards *h = &w->hazards;
  if (writes_scalar(s, REG_M0, 1)) h->m0_write = h->now;
  if (writes_scalar(s, REG_EXEC, 2)) {
    h->exec_write = h->now;
    if (forwards_halves(m)) h->alert = MAX(h->alert, EXEC_REACH);
  }
  if (s->roles & ROLE_WIDE_STORE) {
    h->wide_store = h->now;
    h->alert = MAX(h->alert, STORE_DATA_REACH);
  }
  if (s->passes) h->products[h->product_count++ % RECENT_PRODUCTS] = h->now;
  if (s->roles & ROLE_SETREG) h->setreg[s->inst.imm % HARDWARE_REGISTERS] = h->now;
  if ((s->traits & ISA_TRANSCENDENTAL) && (m->model->hazards & HAZARD_TRANSCENDENTAL_USE)) {
    h->transcendentals[1] = h->transcendentals[0];
    h->transcendentals[0] = h->now.vector_ops;
    h->alert = MAX(h->alert, TRANSCENDENTAL_REACH);
  }
}

/* Whether the checks could find or note anything about the step, outside an alert. */
static bool needs_check(const machine *m, const step *s) {
  uint32_t hazards = m->model->hazards;
  bool is_alu = s->unit == UNIT_VECTOR || s->unit == UNIT_SCALAR;
  if ((s->roles & ~(uint32_t)ROLE_LITERAL) || (hazards & (HAZARD_FORWARDING | HAZARD_SCALAR_OVERWRITES)))
    return true;
  if (s->unit == UNIT_OTHER) return s->inst.op == ISA_S_WAITCNT_DEPCTR || s->inst.op == ISA_EXP;
  if (s->unit == UNIT_VECTOR && chip_has(m->chip, FEATURE_AGPRS)) return true;
  if (!is_alu || (s->traits & ISA_READS_VCC)) return true;
  if (!(hazards & HAZARD_SGPR_CACHE) && !forwards_halves(m)) return false;
  scalar_set reads = s->reads.scalars, writes = s->writes.scalars;
  return (reads.low | reads.high | writes.low | writes.high) || (s->roles && forwards_halves(m));
}

void hazards_summarise(const machine *m, step *s) {
  s->is_vector_work = s->unit == UNIT_VECTOR && s->inst.op != ISA_V_NOP;
  s->has_hazards = needs_check(m, s);
  s->starts_hazard = (s->roles & (ROLE_WIDE_STORE | ROLE_SETREG | ROLE_MATRIX)) ||
                     (s->traits & ISA_TRANSCENDENTAL) || writes_scalar(s, REG_M0, 1) ||
                     writes_scalar(s, REG_EXEC, 2);
}
