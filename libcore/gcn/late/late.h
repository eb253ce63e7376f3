/* What the late passes share. */
#ifndef WK_GCN_LATE_LATE_H
#define WK_GCN_LATE_LATE_H

#include "gcn/late/passes.h"
#include "gcn/late/stream.h"

/* The fields of s_waitcnt_depctr. A zero field waits for that counter. */
enum {
  DEPCTR_SA_SDST = 0x0001,
  DEPCTR_VA_VCC = 0x0002,
  DEPCTR_VM_VSRC = 0x001c,
  DEPCTR_VA_SDST = 0x0e00,
  DEPCTR_VA_VDST = 0xf000,
  DEPCTR_NO_WAIT = 0xff9f, /* the other two bits are unused */
};

static inline bool gcn_has_quirk(const gcn_stream *s, enum hazard_quirk quirk) {
  return s->hazards->quirks & quirk;
}

static inline bool gcn_can_dual_issue(const gcn_stream *s) {
  return chip_has(s->chip, FEATURE_DUAL_ISSUE) && s->function->wave_size == 32;
}

static inline bool gcn_is_vgpr(const isa_operand *operand) { return operand->reg >= REG_VGPR0; }

/* It reaches registers that it does not name, or lets others do so. */
static inline bool gcn_is_indirect(isa_op op) {
  return op == ISA_S_MOVRELS_B32 || op == ISA_S_MOVRELS_B64 || op == ISA_S_MOVRELD_B32 ||
         op == ISA_S_MOVRELD_B64 || op == ISA_V_MOVRELS_B32 || op == ISA_V_MOVRELD_B32 ||
         op == ISA_V_MOVRELSD_B32 || op == ISA_S_SET_GPR_IDX_ON;
}

static inline bool gcn_falls_through(const gcn_block *block) {
  return !block->insts.count || !(isa_info_of(vec_last(block->insts)->isa.op)->traits & ISA_NO_FALL_THROUGH);
}

/* Not yet in any block. */
gcn_inst *gcn_inst_new(gcn_stream *s, isa_op op);
/* Brings the classes and spans up to date with `isa`. */
void gcn_summarise(gcn_stream *s, gcn_inst *inst);

/* How many of the registers from `first` up to `end` it takes to hold those in the summaries. */
uint32_t gcn_named_among(const gcn_stream *s, unsigned first, unsigned end);

/* For arrays by register: one past the last VGPR or AGPR in the summaries, and so past every scalar. */
static inline uint32_t gcn_register_end(const gcn_stream *s) {
  return REG_VGPR0 + gcn_named_among(s, REG_VGPR0, GCN_REGISTER_ENDS - 1);
}

gcn_inst *gcn_control_new(gcn_stream *s, isa_op op, uint32_t immediate);

/* A wait, a no-op or a hint. They are many and much alike, so the result is shared and must not change. */
static inline gcn_inst *gcn_control(gcn_stream *s, isa_op op, uint32_t immediate) {
  gcn_inst **known = &s->c->gcn->controls[((immediate << 12 ^ op) * 0x9e3779b1U >> 16) % GCN_SHARED_CONTROLS];
  if (!*known || (*known)->isa.op != op || (*known)->isa.imm != (int32_t)immediate)
    *known = gcn_control_new(s, op, immediate);
  return *known;
}

/* The function's stream, summarised. Every block but the first is a branch target or follows a jump, no
 * branch is to the next instruction, and targets are block numbers. */
gcn_stream *gcn_prepared_stream(const compilation *c, const ir_function *f);

/* A forward analysis that rewrites the code as it goes. `rewrite` makes a block's new instructions from
 * the old ones and the block's state on entry, and calls gcn_flow_revisit on each successor whose state it
 * makes grow. It is run again until no state grows, and then the new instructions replace the old. */
typedef struct gcn_flow {
  gcn_stream *stream;
  gcn_inst_vec out; /* of the current block */
  bool *stale;
  uint32_t next;
} gcn_flow;

void gcn_flow_run(gcn_flow *flow, gcn_stream *s, void (*rewrite)(gcn_flow *flow, uint32_t block));

static inline void gcn_flow_revisit(gcn_flow *flow, uint32_t block) {
  flow->stale[block] = true;
  flow->next = MIN(flow->next, block);
}

static inline void gcn_flow_emit(gcn_flow *flow, gcn_inst *inst) {
  vec_push(&flow->stream->arena, flow->out, inst);
}

/* Emits the old instructions from `first` up to `end` as they are. */
static inline void gcn_flow_keep(gcn_flow *flow, gcn_inst *const *first, gcn_inst *const *end) {
  uint32_t count = (uint32_t)(end - first);
  vec_reserve(&flow->stream->arena, flow->out, (size_t)flow->out.count + count);
  memcpy((void *)(flow->out.at + flow->out.count), (const void *)first, count * sizeof(gcn_inst *));
  flow->out.count += count;
}

/* Waits for the dependency counters in `fields`, in the last instruction emitted if that is such a wait. */
void gcn_flow_emit_depctr(gcn_flow *flow, unsigned fields);

/* The parts of the hazard pass that are not driven by rules. */
void gcn_break_soft_clauses(gcn_stream *s);
void gcn_refresh_vccz(gcn_stream *s);
void gcn_cover_wide_shifts(gcn_stream *s);
void gcn_wait_for_sgprs(gcn_stream *s);

/* Sends branches that cannot reach their targets through others that can. */
void gcn_relay_far_branches(gcn_stream *s);

#endif
