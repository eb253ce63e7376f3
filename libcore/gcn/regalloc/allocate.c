/* The register allocation pass. Scalars and AGPRs go first, since they spill into or through VGPRs. */
#include "gcn/assembly.h"
#include "gcn/frame.h"
#include "gcn/passes.h"
#include "gcn/regalloc/regalloc.h"

static bool is_transfer(const ir_inst *inst) {
  return inst->op == IR_PARAMS || inst->op == IR_CALL || inst->op == IR_RETURN;
}

/* What the function's parameters, calls and returns say about registers. */
typedef struct transfers {
  regset fixed, clobbered;
  regset named; /* by inline assembly, which may go past the budget */
} transfers;

static void note_transfer(const ir_function *f, const ir_inst *inst, transfers *t) {
  for (unsigned i = 0; i < inst->def_count + inst->src_count; i++) {
    const ir_operand *operand = &inst->operands[i];
    bool is_unused_parameter = inst->op == IR_PARAMS && !ir_info(f, operand->value)->uses;
    if (!is_unused_parameter) regset_add(&t->fixed, operand->reg, 1);
  }
  if (inst->op != IR_CALL) return;
  regset clobbers = gcn_call_clobbers(f, inst);
  regset_unite(&t->clobbered, &clobbers);
}

static void note_assembly(const ir_function *f, const ir_inst *inst, transfers *t) {
  regset_unite(&t->named, &gcn_of(f)->assemblies.at[inst->imm]->clobbers);
  for (unsigned i = 0; i < inst->def_count + inst->src_count; i++) {
    if (inst->operands[i].flags & IR_FIXED) regset_add(&t->named, inst->operands[i].reg, 1);
  }
}

static transfers find_transfers(const ir_function *f) {
  transfers t = {0};
  ir_each_block(block, f) {
    bool may_have_one =
        gcn_of(f)->has_calls || gcn_of(f)->assemblies.count || !block->index || !block->linear.succ_count;
    for (const ir_inst *inst = may_have_one ? block->first : NULL; inst; inst = inst->next) {
      if (is_transfer(inst)) note_transfer(f, inst, &t);
      if (inst->op == IR_INTRINSIC) note_assembly(f, inst, &t);
    }
  }
  return t;
}

static void cover_fixed_registers(ir_function *f, const regset *fixed, ir_bank bank) {
  bankset registers = bankset_of(fixed, bank);
  unsigned needed = 0;
  bankset_each(reg, &registers) {
    if (bank == IR_BANK_VECTOR || reg < REG_VCC) needed = reg + 1;
  }
  if (needed > gcn_of(f)->budget[bank]) gcn_stretch_budget(f, bank, needed - gcn_of(f)->budget[bank]);
}

/* Takes a register out of allocation: the lowest that no transfer names, and if possible none clobbers. */
static uint16_t try_to_set_aside(ir_function *f, const transfers *t, ir_bank bank) {
  gcn_function *m = gcn_of(f);
  bankset open = bankset_minus(bankset_of(&m->allocatable, bank),
                               bankset_or(bankset_of(&t->fixed, bank), bankset_of(&t->named, bank)));
  bankset safe = bankset_minus(open, bankset_of(&t->clobbered, bank));
  unsigned reg = bankset_next(bankset_count(safe) ? &safe : &open, 0);
  if (reg >= m->budget[bank]) return REG_NONE;
  regset_remove(&m->allocatable, bank_base(bank) + reg, 1);
  regset_add(&m->written, bank_base(bank) + reg, 1);
  return (uint16_t)(bank_base(bank) + reg);
}

static uint16_t set_aside(ir_function *f, const transfers *t, ir_bank bank) {
  uint16_t reg;
  while ((reg = try_to_set_aside(f, t, bank)) == REG_NONE) gcn_stretch_budget(f, bank, 1);
  return reg;
}

/* An upper bound, for an entry has to ask for scratch before anything is spilled. */
static bool may_spill_vectors(const ir_function *f, const liveness *live) {
  const gcn_function *m = gcn_of(f);

  unsigned lanes = 0;
  if (m->has_accumulators && live->demand[IR_BANK_ACCUMULATOR] > m->budget[IR_BANK_ACCUMULATOR]) return true;
  if (live->demand[IR_BANK_SCALAR] + GCN_SCRATCH_SET_UP_SGPRS > m->budget[IR_BANK_SCALAR]) {
    vec_each(info, f->values) lanes += info->bank == IR_BANK_SCALAR && info->uses;
  }
  unsigned room = bankset_count(bankset_of(&m->allocatable, IR_BANK_VECTOR));
  unsigned carriers = m->has_accumulators ? COUNT_OF(m->agpr_carriers) : 0;
  return live->demand[IR_BANK_VECTOR] + carriers + divide_up(2ULL * lanes, f->wave_size) > room;
}

/* Copies are lowered for all banks at once, unless spilling needs the earlier banks out of the way. */
typedef struct progress {
  liveness *live;
  affinities *wishes; /* null once the code has changed */
  unsigned assigned;  /* a bit for each bank whose copies are still to be lowered */
} progress;

static void allocate_bank(const compilation *c, ir_function *f, progress *p, ir_bank bank) {
  if (gcn_may_spill(f, p->live, bank)) {
    if (p->assigned) gcn_lower_copies(f, p->assigned);
    p->assigned = 0;
    p->wishes = NULL;
    if (gcn_spill(f, p->live, bank)) p->live = gcn_find_liveness(f);
  }
  if (!p->wishes) p->wishes = gcn_find_affinities(f);
  gcn_assign_registers(f, p->live, p->wishes, bank);
  if (c->verify) gcn_check_allocation(f, bank);
  p->assigned |= 1U << bank;
}

static void allocate_accumulators(const compilation *c, ir_function *f, progress *p, const transfers *t) {
  gcn_function *m = gcn_of(f);
  for (unsigned i = 0; i < COUNT_OF(m->agpr_carriers); i++)
    m->agpr_carriers[i] = set_aside(f, t, IR_BANK_VECTOR);
  allocate_bank(c, f, p, IR_BANK_ACCUMULATOR);
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  gcn_function *m = gcn_of(f);
  m->spills_constants = !options[0];

  progress p = {.live = m->live ? m->live : gcn_find_liveness(f)};
  bool may_spill = f->is_entry && may_spill_vectors(f, p.live);
  if (f->is_entry && gcn_set_up_entry(c, f, may_spill)) gcn_mark_kills(f, p.live);
  transfers t = find_transfers(f);
  cover_fixed_registers(f, &t.fixed, IR_BANK_SCALAR);
  cover_fixed_registers(f, &t.fixed, IR_BANK_VECTOR);
  if (f->is_entry && (may_spill || m->has_calls)) m->offset_register = set_aside(f, &t, IR_BANK_SCALAR);
  regset_unite(&m->written, &t.clobbered);
  regset_unite(&m->written, &t.named);
  allocate_bank(c, f, &p, IR_BANK_SCALAR);
  unsigned lanes = m->spill_slots[IR_BANK_SCALAR] + gcn_count_saved_sgprs(f);
  while (m->lane_registers.count * f->wave_size < lanes) {
    uint16_t reg = set_aside(f, &t, IR_BANK_VECTOR);
    vec_push(&f->arena, m->lane_registers, reg);
  }
  if (m->has_accumulators) allocate_accumulators(c, f, &p, &t);
  allocate_bank(c, f, &p, IR_BANK_VECTOR);
  gcn_lower_copies(f, p.assigned);
}

static const pass_option options[] = {
    {"rematerialise", "make an evicted constant anew, instead of storing and reloading it", PASS_BOOLEAN, 1,
     0, 1, NULL},
};

const pass gcn_allocate_pass = {
    .name = "allocate",
    .description = "spill, assign registers and leave SSA form",
    .needs = IR_HAS_DWORD_VALUES,
    .refuses = IR_HAS_REGISTERS,
    .gives = IR_HAS_REGISTERS,
    .breaks = IR_HAS_SSA,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run,
};
