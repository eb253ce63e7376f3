/* The hazards that a rule cannot express. hazard_table.h says what each is. */
#include "gcn/late/late.h"

static void insert(gcn_stream *s, gcn_block *block, gcn_inst_vec *out, uint32_t before, gcn_inst *inst) {
  if (!out->count)
    for (uint32_t i = 0; i < before; i++) vec_push(&s->arena, *out, block->insts.at[i]);
  vec_push(&s->arena, *out, inst);
}

/* Puts what `choose` returns, if anything, in front of each instruction, in layout order. */
static inline void insert_in_order(gcn_stream *s,
                                   gcn_inst *(*choose)(gcn_stream *s, void *state, const gcn_inst *inst,
                                                       bool first),
                                   void *state) {
  vec_each(block, s->blocks) {
    gcn_inst_vec out = {0};
    for (uint32_t i = 0; i < block->insts.count; i++) {
      gcn_inst *added = choose(s, state, block->insts.at[i], !i);
      if (added) insert(s, block, &out, i, added);
      if (out.count) vec_push(&s->arena, out, block->insts.at[i]);
    }
    if (out.count) block->insts = out;
  }
}

typedef struct soft_clause {
  uint32_t kind; /* GCN_SMEM, GCN_VMEM, or 0 outside a clause */
  bool writes;
  regset written, read;
} soft_clause;

/* Returns whether the clause now overwrites something that it would need in order to run again. */
static bool join_clause(soft_clause *clause, const gcn_inst *inst) {
  for (unsigned i = 0; i < inst->span_count; i++)
    regset_add(i < inst->write_count ? &clause->written : &clause->read, inst->spans[i].first,
               inst->spans[i].count);
  clause->writes |= inst->write_count > 0;
  regset both = clause->written;
  regset_intersect(&both, &clause->read);
  return regset_next(&both, 0) != REG_COUNT;
}

/* A store after a load could change what the load sees the second time. */
static gcn_inst *clause_breaker(gcn_stream *s, void *state, const gcn_inst *inst, bool first) {
  (void)first;
  soft_clause *clause = state;
  uint32_t kind = inst->classes & (GCN_SMEM | GCN_VMEM);
  bool needs_break = false;
  if (kind && kind == clause->kind) {
    bool had_results = clause->writes;
    bool clashes =
        join_clause(clause, inst) || (isa_info_of(inst->isa.op)->traits & (ISA_STORES | ISA_ATOMIC));
    if (!had_results || (!clashes && inst->write_count)) return NULL;
    needs_break = true;
  }
  clause->kind = kind;
  if (!kind) return NULL;
  *clause = (soft_clause){.kind = kind};
  join_clause(clause, inst);
  return needs_break ? gcn_control(s, ISA_S_NOP, 0) : NULL;
}

void gcn_break_soft_clauses(gcn_stream *s) { insert_in_order(s, clause_breaker, &(soft_clause){0}); }

/* vccz is trusted only after a write of all of vcc on the same straight run of code. */
static gcn_inst *vccz_refresher(gcn_stream *s, void *state, const gcn_inst *inst, bool first) {
  bool *trusted = state;
  gcn_inst *move = NULL;
  if (first) *trusted = false;
  if (!(inst->classes & (GCN_WRITES_SCALAR | GCN_PINNED))) return NULL;
  if (gcn_has_quirk(s, QUIRK_LOADS_SPOIL_VCCZ)) *trusted = false;
  if (!*trusted && (inst->isa.op == ISA_S_CBRANCH_VCCZ || inst->isa.op == ISA_S_CBRANCH_VCCNZ)) {
    move = gcn_inst_new(s, ISA_S_MOV_B64);
    move->isa.defs[0] = move->isa.srcs[0] = isa_register(REG_VCC, 2);
    gcn_summarise(s, move);
  }
  for (unsigned i = 0; i < inst->write_count; i++)
    if (gcn_spans_overlap(inst->spans[i], (gcn_span){REG_VCC, 2})) *trusted = inst->spans[i].count == 2;
  if (inst->role != GCN_ORDINARY) *trusted = false;
  return move;
}

void gcn_refresh_vccz(gcn_stream *s) { insert_in_order(s, vccz_refresher, &(bool){false}); }

void gcn_cover_wide_shifts(gcn_stream *s) {
  vec_each(block, s->blocks) {
    vec_each(it, block->insts) {
      const isa_inst *isa = &(*it)->isa;
      bool is_wide_shift =
          isa->op == ISA_V_LSHLREV_B64 || isa->op == ISA_V_LSHRREV_B64 || isa->op == ISA_V_ASHRREV_I64;
      if (!is_wide_shift || !gcn_is_vgpr(&isa->srcs[0])) continue;
      s->min_vgprs = MAX(s->min_vgprs, isa->srcs[0].reg - REG_VGPR0 + 2U);
    }
  }
}

/* Sets of SGPRs hold a bit for each, vcc aside. */
typedef struct sgpr_state {
  uint64_t read_pairs; /* that the vector ALU has read */
  uint64_t from_salu[2], from_valu[2];
  uint32_t vcc; /* the counters that a write of vcc may still be in */
} sgpr_state;

typedef struct sgpr_waiter {
  gcn_flow flow;
  sgpr_state *entries; /* by block */
} sgpr_waiter;

static void settle(sgpr_state *state, unsigned counters) {
  state->vcc &= ~counters;
  if (counters & DEPCTR_SA_SDST) state->from_salu[0] = state->from_salu[1] = 0;
  if (counters & DEPCTR_VA_SDST) state->from_valu[0] = state->from_valu[1] = 0;
}

static unsigned counters_of_wait(uint32_t immediate) {
  return (immediate & DEPCTR_SA_SDST ? 0 : DEPCTR_SA_SDST) | (immediate & DEPCTR_VA_VCC ? 0 : DEPCTR_VA_VCC) |
         (immediate & DEPCTR_VA_SDST ? 0 : DEPCTR_VA_SDST);
}

static bool is_vcc(gcn_span span) { return (span.first & ~1) == REG_VCC; }

/* An ALU's operands are aligned, so they lie within one word. */
static uint64_t bits_of(gcn_span span) { return low_bits(span.count) << (span.first % 64); }

static unsigned counters_for_read(sgpr_state *state, gcn_span span, bool vector, bool interlocks) {
  bool watched = state->read_pairs >> (span.first / 2) & 1;
  state->read_pairs |= (uint64_t)vector << (span.first / 2);
  if (!watched) return 0;
  if (interlocks) settle(state, is_vcc(span) ? DEPCTR_VA_VCC : DEPCTR_VA_SDST);
  if (is_vcc(span)) return state->vcc;
  return (state->from_salu[span.first / 64] & bits_of(span) ? DEPCTR_SA_SDST : 0) |
         (state->from_valu[span.first / 64] & bits_of(span) ? DEPCTR_VA_SDST : 0);
}

/* The scalar ALU does wait for the vector ALU's results. LLVM tracks every trap temporary as if it were
 * s0; doing that as well costs a rare wait, and lets its analysis confirm our code. */
static unsigned counters_for_reads(sgpr_state *state, const gcn_inst *inst) {
  unsigned counters = 0;
  bool vector = inst->classes & GCN_VALU;
  for (unsigned i = inst->write_count; i < inst->span_count; i++) {
    gcn_span span = inst->spans[i];
    if (span.first >= REG_M0) continue;
    bool temporary = span.first >= REG_TTMP0;
    counters |= counters_for_read(state, span, vector, !vector && !temporary);
    if (temporary) counters |= counters_for_read(state, (gcn_span){0, span.count}, vector, false);
  }
  return counters;
}

static void note_writes(sgpr_state *state, const gcn_inst *inst) {
  bool vector = inst->classes & GCN_VALU;
  for (unsigned i = 0; i < inst->write_count; i++) {
    gcn_span span = inst->spans[i];
    if (span.first >= REG_M0 || !(state->read_pairs >> (span.first / 2) & 1)) continue;
    if (is_vcc(span))
      state->vcc = vector ? DEPCTR_VA_VCC : DEPCTR_SA_SDST;
    else
      (vector ? state->from_valu : state->from_salu)[span.first / 64] |= bits_of(span);
  }
}

static unsigned counters_in_use(const sgpr_state *state) {
  return state->vcc | (state->from_salu[0] | state->from_salu[1] ? DEPCTR_SA_SDST : 0) |
         (state->from_valu[0] | state->from_valu[1] ? DEPCTR_VA_SDST : 0);
}

static void flow_sgprs_into(sgpr_waiter *w, const sgpr_state *state, uint32_t block) {
  sgpr_state *entry = &w->entries[block];
  uint64_t added = (state->read_pairs & ~entry->read_pairs) | (state->vcc & ~entry->vcc);
  entry->read_pairs |= state->read_pairs;
  entry->vcc |= state->vcc;
  for (unsigned i = 0; i < 2; i++) {
    added |= (state->from_salu[i] & ~entry->from_salu[i]) | (state->from_valu[i] & ~entry->from_valu[i]);
    entry->from_salu[i] |= state->from_salu[i];
    entry->from_valu[i] |= state->from_valu[i];
  }
  if (added) gcn_flow_revisit(&w->flow, block);
}

/* Scalar, buffer and image accesses wait for every SGPR write before them. */
static bool drains_sgpr_writes(const gcn_inst *inst) {
  return (inst->classes & GCN_SMEM) ||
         ((inst->classes & GCN_VMEM) && isa_info_of(inst->isa.op)->format >= ISA_MUBUF);
}

static void step(sgpr_waiter *w, sgpr_state *state, const gcn_inst *inst) {
  if (drains_sgpr_writes(inst)) settle(state, DEPCTR_NO_WAIT);
  if (inst->isa.op == ISA_S_WAITCNT_DEPCTR) settle(state, counters_of_wait((uint32_t)inst->isa.imm));
  if (!(inst->classes & (GCN_SALU | GCN_VALU))) return;
  bool leaves = inst->role == GCN_CALL || inst->role == GCN_LEAVE;
  unsigned counters = leaves ? counters_in_use(state) : counters_for_reads(state, inst);
  if (counters) gcn_flow_emit_depctr(&w->flow, counters);
  settle(state, counters);
  if (leaves) state->read_pairs = UINT64_MAX;
  if (inst->classes & GCN_WRITES_SCALAR) note_writes(state, inst);
  if (inst->role == GCN_BRANCH) flow_sgprs_into(w, state, inst->target);
}

static void rewrite_for_sgprs(gcn_flow *flow, uint32_t block) {
  sgpr_waiter *w = (sgpr_waiter *)flow;
  const gcn_stream *s = flow->stream;
  sgpr_state state = w->entries[block];
  vec_each(it, s->blocks.at[block].insts) {
    if (((*it)->classes & (GCN_VALU | GCN_VALU_READS_SGPR | GCN_WRITES_SCALAR | GCN_READS_MASK)) != GCN_VALU)
      step(w, &state, *it);
    gcn_flow_emit(flow, *it);
  }
  if (block + 1 < s->blocks.count && gcn_falls_through(&s->blocks.at[block]))
    flow_sgprs_into(w, &state, block + 1);
}

void gcn_wait_for_sgprs(gcn_stream *s) {
  sgpr_waiter w = {.entries = arena_new(&s->arena, sgpr_state, s->blocks.count)};
  if (!s->function->layout->entry) w.entries[0].read_pairs = UINT64_MAX;
  gcn_flow_run(&w.flow, s, rewrite_for_sgprs);
}
