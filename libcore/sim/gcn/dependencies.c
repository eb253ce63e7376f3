/* RDNA's hazards: cases where its interlocks fail, and the program must wait on a dependency counter. */
#include "sim/gcn/machine.h"

/* The fields of s_waitcnt_depctr. Each waits fully when it is zero. */
enum {
  WAIT_SCALAR_WRITES = 0x0001,
  WAIT_VCC_WRITES = 0x0002,
  WAIT_MEMORY_SOURCES = 0x001c,
  WAIT_SGPR_WRITES = 0x0e00,
  WAIT_VGPR_WRITES = 0xf000,
};

#define NO_SCALARS ((scalar_set){0, 0})
#define VCC_SET ((scalar_set){0, 3ULL << (REG_VCC - 64)})
#define EXEC_SET ((scalar_set){0, 3ULL << (REG_EXEC - 64)})
#define M0_SET ((scalar_set){0, 1ULL << (REG_M0 - 64)})

static inline scalar_set either(scalar_set a, scalar_set b) {
  return (scalar_set){a.low | b.low, a.high | b.high};
}
static inline scalar_set both(scalar_set a, scalar_set b) {
  return (scalar_set){a.low & b.low, a.high & b.high};
}
static inline scalar_set without(scalar_set a, scalar_set b) {
  return (scalar_set){a.low & ~b.low, a.high & ~b.high};
}
static inline bool any(scalar_set a) { return a.low | a.high; }
static inline scalar_set ordinary(scalar_set a) { return without(a, either(EXEC_SET, M0_SET)); }

static inline uint64_t whole_pairs(uint64_t bits) { return ((bits | bits >> 1) & 0x5555555555555555) * 3; }

static void forbid(const machine *m, scalar_set clash, const char *what, const char *remedy) {
  if (!any(clash)) return;
  unsigned reg = clash.low ? trailing_zeros(clash.low) : 64 + trailing_zeros(clash.high);
  machine_fault(m, "hazard: %s is %s; that needs %s", machine_register_name(m, reg), what, remedy);
}

static void apply_wait(wave_hazards *h, uint32_t fields) {
  if (!(fields & WAIT_SCALAR_WRITES)) {
    h->scalar_written = h->read_as_mask = NO_SCALARS;
    h->exec_read_by_scalar = false;
  }
  if (!(fields & WAIT_VCC_WRITES)) h->vector_written = without(h->vector_written, VCC_SET);
  if (!(fields & WAIT_SGPR_WRITES)) h->vector_written = both(h->vector_written, VCC_SET);
  if (!(fields & WAIT_MEMORY_SOURCES)) h->read_by_vector_memory = NO_SCALARS;
  if (!(fields & WAIT_VGPR_WRITES)) h->drained = h->now.vector_ops;
}

/* How many vector instructions have followed the one that wrote the register, if it may be in flight. */
static bool in_flight(const wave_hazards *h, unsigned reg, uint32_t *age) {
  const hazard_event *write = &h->vector_write[reg];
  *age = h->now.vector_ops - write->vector_ops;
  return reg >= REG_VGPR0 && write->by && *age < h->now.vector_ops - h->drained;
}

static void check_transcendental_use(const machine *m, const wave_hazards *h, const step *s) {
  if (h->now.vector_ops - h->transcendentals[0] >= TRANSCENDENTAL_REACH) return;
  for (unsigned i = 0; i < s->reads.count; i++) {
    unsigned reg = s->reads.at[i];
    const hazard_event *write = &h->vector_write[reg];
    uint32_t age;
    if (in_flight(h, reg, &age) && age < TRANSCENDENTAL_REACH && (write->by->traits & ISA_TRANSCENDENTAL) &&
        age <= h->now.vector_ops - h->transcendentals[1])
      machine_fault(m, "hazard: %s is read too soon after %s; that needs a wait on va_vdst",
                    machine_register_name(m, reg), machine_step_text(m, write->by));
  }
}

/* Two sources that were written shortly before and after a change of exec are forwarded wrongly. */
static void check_partial_forwarding(const machine *m, const wave_hazards *h, const step *s) {
  uint32_t exec_age = h->now.vector_ops - h->exec_write.vector_ops, before = UINT32_MAX, after = UINT32_MAX;
  if (!h->exec_write.by || exec_age >= EXEC_REACH || s->reads.count < 2) return;
  for (const isa_operand *source = s->inst.srcs; source < s->inst.srcs + ISA_MAX_SRCS; source++) {
    if (source->kind != ISA_REGISTER || source->reg < REG_VGPR0) continue;
    uint32_t age = UINT32_MAX, part;
    for (unsigned i = 0; i < source->dwords; i++)
      if (in_flight(h, source->reg + i, &part)) age = MIN(age, part);
    uint32_t *nearest = age >= exec_age ? &before : &after;
    *nearest = MIN(*nearest, age);
  }
  if (after <= 4 && before != UINT32_MAX && before - after <= 3)
    machine_fault(m, "hazard: its sources were written on both sides of %s; that needs a wait on va_vdst",
                  machine_step_text(m, h->exec_write.by));
}

static scalar_set mask_sources(const step *s) {
  scalar_set masks = NO_SCALARS;
  for (unsigned p = 0; any(s->reads.scalars) && p < s->plan_count; p++) {
    const alu_operand *last = &s->plans[p].sources[s->plans[p].source_count - 1];
    if (last->place != PLACE_MASK || last->reg >= SCALAR_FILE) continue;
    *(last->reg < 64 ? &masks.low : &masks.high) |= 3ULL << last->reg % 64;
  }
  return ordinary(masks);
}

/* The second half of a wave64 instruction reads its mask late, and may bring back the old value. */
static void check_mask_write(const machine *m, wave_hazards *h, const step *s) {
  if (s->unit != UNIT_VECTOR && s->unit != UNIT_SCALAR) return;
  if (!any(either(h->read_as_mask, either(h->scalar_written, h->vector_written)))) {
    if (s->unit == UNIT_VECTOR) h->read_as_mask = without(mask_sources(s), s->writes.scalars);
    return;
  }
  scalar_set reads = ordinary(s->reads.scalars);
  const char *what = "read after it was overwritten while in use as a lane mask";
  forbid(m, both(reads, h->scalar_written), what, "a wait on sa_sdst");
  forbid(m, both(reads, h->vector_written), what, "a wait on va_sdst or va_vcc");
  bool vector = s->unit == UNIT_VECTOR;
  if (vector && (any(reads) || (s->roles & ROLE_LITERAL))) h->read_as_mask = NO_SCALARS;
  scalar_set *written = vector ? &h->vector_written : &h->scalar_written;
  *written = either(*written, both(s->writes.scalars, h->read_as_mask));
  h->read_as_mask = without(either(h->read_as_mask, mask_sources(s)), s->writes.scalars);
}

/* Once the vector ALU has read a pair of SGPRs, later writes to that pair are not interlocked. */
static void check_sgpr_cache(const machine *m, wave_hazards *h, const step *s) {
  if (s->unit == UNIT_SCALAR_MEMORY || s->unit == UNIT_VECTOR_MEMORY)
    h->scalar_written = h->vector_written = NO_SCALARS;
  if (s->unit != UNIT_VECTOR && s->unit != UNIT_SCALAR && s->unit != UNIT_BRANCH) return;
  scalar_set reads = ordinary(s->reads.scalars);
  if (any(reads)) {
    forbid(m, both(reads, h->scalar_written), "read after a scalar write", "a wait on sa_sdst");
    if (s->unit == UNIT_VECTOR) {
      forbid(m, both(reads, h->vector_written), "read after a vector write", "a wait on va_sdst or va_vcc");
      h->cached = either(h->cached, (scalar_set){whole_pairs(reads.low), whole_pairs(reads.high)});
    } else {
      /* The scalar unit does wait for the vector ALU's writes. */
      apply_wait(h, ~((any(both(reads, VCC_SET)) ? WAIT_VCC_WRITES : 0U) |
                      (any(without(reads, VCC_SET)) ? WAIT_SGPR_WRITES : 0U)));
    }
  }
  scalar_set writes = both(s->writes.scalars, h->cached), vcc = both(writes, VCC_SET);
  if (s->unit == UNIT_VECTOR) {
    h->vector_written = either(h->vector_written, writes);
    if (any(vcc)) h->scalar_written = without(h->scalar_written, VCC_SET);
  } else if (s->unit == UNIT_SCALAR) {
    h->scalar_written = either(h->scalar_written, writes);
    if (any(vcc)) h->vector_written = without(h->vector_written, VCC_SET);
  }
}

static bool waits_for_zero(const step *s, isa_op op) { return s->inst.op == op && !s->inst.imm; }

/* LDS and vector memory instructions may pass each other across a branch. */
static void check_memory_across_branch(const machine *m, wave_hazards *h, const step *s) {
  if (waits_for_zero(s, ISA_S_WAITCNT_VSCNT)) h->memory_before_branch = h->memory_since_branch = 0;
  if ((s->traits & ISA_BRANCH) && h->memory_since_branch) h->memory_before_branch = h->memory_since_branch;
  if ((s->unit != UNIT_LDS && s->unit != UNIT_VECTOR_MEMORY) || (s->roles & ROLE_FLAT)) return;
  if (h->memory_before_branch && h->memory_before_branch != s->unit)
    machine_fault(m, "hazard: only a branch lies between it and an access to the other memory; that needs a "
                     "wait on vscnt");
  h->memory_before_branch = 0;
  h->memory_since_branch = s->unit;
}

/* Mesa's notes count exec among the registers that a memory instruction reads late. llc sees only the results
 * that an instruction names, so another compiler's s_and_saveexec is let through. */
static scalar_set checked_writes(const machine *m, const step *s) {
  bool unnamed = (s->traits & ISA_WRITES_EXEC) && !m->dispatch->kernel->described;
  return unnamed ? without(s->writes.scalars, EXEC_SET) : s->writes.scalars;
}

static void check_scalar_overwrites(const machine *m, wave_hazards *h, const step *s) {
  scalar_set reads = s->reads.scalars, writes = s->writes.scalars;
  if (s->traits & ISA_READS_EXEC) reads = either(reads, EXEC_SET);
  if (s->unit == UNIT_VECTOR) {
    forbid(m, both(writes, h->read_by_scalar_memory), "written while a scalar load may still read it",
           "a scalar instruction or a wait between them");
    if (h->exec_read_by_scalar)
      forbid(m, both(writes, EXEC_SET), "written while the scalar unit may still read it",
             "a wait on sa_sdst");
    h->exec_read_by_scalar &= !any(ordinary(writes));
    h->read_by_vector_memory = NO_SCALARS;
    return;
  }
  h->exec_read_by_scalar |= any(both(reads, EXEC_SET));
  if (s->unit == UNIT_SCALAR || s->unit == UNIT_SCALAR_MEMORY)
    forbid(m, both(checked_writes(m, s), h->read_by_vector_memory),
           "written while a memory instruction may still read it", "a wait on vm_vsrc");
  if (s->unit == UNIT_VECTOR_MEMORY || s->unit == UNIT_LDS)
    h->read_by_vector_memory = either(h->read_by_vector_memory, reads);
  if (s->unit == UNIT_SCALAR_MEMORY) h->read_by_scalar_memory = either(h->read_by_scalar_memory, reads);
  if (waits_for_zero(s, ISA_S_WAITCNT)) h->read_by_vector_memory = NO_SCALARS;
  bool loads_done = waits_for_zero(s, ISA_S_WAITCNT_LGKMCNT) ||
                    (s->inst.op == ISA_S_WAITCNT && !isa_unpack_waitcnt(m->chip, (uint16_t)s->inst.imm).lgkm);
  if (loads_done || s->unit == UNIT_SCALAR || (s->traits & ISA_JUMP)) h->read_by_scalar_memory = NO_SCALARS;
}

void hazards_check_dependencies(const machine *m, wave *w, const step *s) {
  wave_hazards *h = &w->hazards;
  uint32_t hazards = m->model->hazards;
  bool wave64 = (hazards & HAZARD_WAVE64_FORWARDING) && m->wave_size == 64;
  if (s->inst.op == ISA_S_WAITCNT_DEPCTR) apply_wait(h, (uint32_t)s->inst.imm);
  if (s->unit == UNIT_VECTOR_MEMORY || s->unit == UNIT_LDS || s->inst.op == ISA_EXP)
    h->drained = h->now.vector_ops;
  if (s->unit == UNIT_VECTOR) {
    if (hazards & HAZARD_TRANSCENDENTAL_USE) check_transcendental_use(m, h, s);
    if (wave64) check_partial_forwarding(m, h, s);
    if ((s->roles & ROLE_PERMLANE) && (hazards & HAZARD_CMPX_PERMLANE) && h->last_vector_op &&
        (h->last_vector_op->traits & ISA_WRITES_EXEC))
      machine_fault(m, "hazard: it needs another vector instruction after %s",
                    machine_step_text(m, h->last_vector_op));
  }
  if (wave64) check_mask_write(m, h, s);
  if (hazards & HAZARD_SGPR_CACHE) check_sgpr_cache(m, h, s);
  if (hazards & HAZARD_SCALAR_OVERWRITES) {
    check_scalar_overwrites(m, h, s);
    check_memory_across_branch(m, h, s);
  }
}
