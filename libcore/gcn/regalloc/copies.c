/* Leaves SSA form: parallel copies become moves, and a tuple becomes one operand again. */
#include "gcn/accumulators.h"
#include "gcn/regalloc/regalloc.h"

typedef struct sequence {
  ir_builder b;
  ir_bank bank;
  unsigned count;
  ir_operand *defs, *srcs; /* the moves still to make */
  uint16_t readers[BANK_SIZE];
} sequence;

static uint16_t *readers_of(sequence *s, unsigned reg) { return &s->readers[reg % BANK_SIZE]; }

static bool is_wide_constant_inline(const ir_function *f, const ir_operand *low, const ir_operand *high,
                                    uint64_t *bits) {
  *bits = ir_const_value(f, low->value) | ir_const_value(f, high->value) << 32;
  return isa_is_inline_constant(gcn_of(f)->chip, ISA_B64, *bits);
}

/* Two scalar moves of an aligned pair are one s_mov_b64. */
static bool widen_previous_move(const sequence *s, const ir_inst *first, ir_operand def, ir_operand src) {
  ir_inst *previous = s->b.before->prev;
  if (previous == first || !gcn_is(previous, ISA_S_MOV_B32) || (ir_defs(previous)->reg ^ def.reg) != 1)
    return false;
  bool is_high = def.reg & 1;
  const ir_operand *low = is_high ? ir_srcs(previous) : &src;
  const ir_operand *high = is_high ? &src : ir_srcs(previous);
  uint64_t bits = 0;
  if (low->value && high->value && is_wide_constant_inline(s->b.f, low, high, &bits)) {
    ir_srcs(previous)[0] = gcn_value(ir_const(s->b.f, 64, bits));
  } else if (!low->value && !high->value && low->reg < REG_M0 && low->reg % 2 == 0 &&
             high->reg == low->reg + 1) {
    ir_srcs(previous)[0] = gcn_register(low->reg, 2);
  } else {
    return false;
  }
  gcn_set_op(previous, ISA_S_MOV_B64);
  ir_defs(previous)[0] = gcn_register(def.reg & ~1U, 2);
  return true;
}

static void drop_move(sequence *s, unsigned i) {
  if (!s->srcs[i].value) --*readers_of(s, s->srcs[i].reg);
  s->count--;
  memmove(&s->defs[i], &s->defs[i + 1], (s->count - i) * sizeof *s->defs);
  memmove(&s->srcs[i], &s->srcs[i + 1], (s->count - i) * sizeof *s->srcs);
}

static void make_move(sequence *s, const ir_inst *first, ir_operand def, ir_operand src) {
  if (s->bank == IR_BANK_ACCUMULATOR) {
    gcn_move_to_agpr(&s->b, def, src);
  } else if (!widen_previous_move(s, first, def, src)) {
    GCN_EMIT(&s->b, s->bank == IR_BANK_SCALAR ? ISA_S_MOV_B32 : ISA_V_MOV_B32, def, src);
  }
}

static bool make_unblocked_moves(sequence *s, const ir_inst *first) {
  unsigned before = s->count;
  for (unsigned i = 0; i < s->count;) {
    bool is_in_place = s->defs[i].reg == s->srcs[i].reg;
    if (!is_in_place && *readers_of(s, s->defs[i].reg)) {
      i++;
      continue;
    }
    if (!is_in_place) make_move(s, first, s->defs[i], s->srcs[i]);
    drop_move(s, i);
  }
  return s->count < before;
}

static void redirect(sequence *s, unsigned from, unsigned to) {
  for (unsigned i = 0; i < s->count; i++) {
    if (s->srcs[i].reg == from) s->srcs[i].reg = (uint16_t)to;
  }
  *readers_of(s, to) = *readers_of(s, from);
  *readers_of(s, from) = 0;
}

/* Only cycles are left. scc may be live, so scalars go through m0 rather than through s_xor. */
static void break_cycle(sequence *s) {
  ir_operand x = s->defs[0];
  ir_operand y = s->srcs[0];
  if (s->bank == IR_BANK_SCALAR) {
    GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(REG_M0, 1), x);
    redirect(s, x.reg, REG_M0);
    return;
  }
  if (s->bank == IR_BANK_ACCUMULATOR) {
    gcn_swap_agprs(&s->b, x, y);
  } else if (isa_has(gcn_of(s->b.f)->chip, ISA_V_SWAP_B32)) {
    gcn_emit(&s->b, ISA_V_SWAP_B32, GCN_LIST(x), GCN_LIST(y));
  } else {
    GCN_EMIT(&s->b, ISA_V_XOR_B32, x, x, y);
    GCN_EMIT(&s->b, ISA_V_XOR_B32, y, x, y);
    GCN_EMIT(&s->b, ISA_V_XOR_B32, x, x, y);
  }
  drop_move(s, 0);
  redirect(s, x.reg, y.reg);
}

static void lower_copy(ir_function *f, ir_inst *copy) {
  sequence s = {.b = ir_before(f, copy), .bank = ir_defs(copy)->bank, .count = copy->def_count};
  s.defs = ir_defs(copy);
  s.srcs = ir_srcs(copy);
  for (unsigned i = 0; i < s.count; i++) {
    s.defs[i] = gcn_register(s.defs[i].reg, 1);
    if (!s.srcs[i].bank) continue;
    s.srcs[i] = gcn_register(s.srcs[i].reg, 1);
    ++*readers_of(&s, s.srcs[i].reg);
  }
  const ir_inst *first = copy->prev;
  while (s.count) {
    if (!make_unblocked_moves(&s, first)) break_cycle(&s);
  }
  ir_unlink(copy);
}

/* IR_KILL stays on a result of which no dword is used. scc is implicit from here on, but in a branch. */
static inline uint16_t join_tuples(const ir_inst *inst, unsigned banks, const ir_operand *in, unsigned count,
                                   ir_operand *out) {
  const ir_operand *start = out;
  for (const ir_operand *end = in + count; in != end;) {
    const ir_operand *first = in++;
    if (first->reg == REG_SCC && inst->op != IR_BRANCH) continue;
    if (!(banks >> first->bank & 1) && first->reg != REG_SCC) {
      *out++ = *first;
      continue;
    }
    unsigned flags = first->flags | IR_FIXED;
    for (; in != end && (in->flags & IR_JOINED); in++) flags &= in->flags | ~IR_KILL;
    *out++ = (ir_operand){.reg = first->reg, .flags = (uint8_t)flags, .dwords = (in - first) & 63};
  }
  return (uint16_t)(out - start);
}

static bool is_unused_constant(const ir_function *f, const ir_inst *inst) {
  return (ir_defs(inst)->flags & IR_KILL) && gcn_is_rematerialisable(f, inst);
}

void gcn_lower_copies(ir_function *f, unsigned banks) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      bool defines_in_bank = inst->def_count && (banks >> ir_defs(inst)->bank & 1);
      if (defines_in_bank && (inst->op == IR_PHI || is_unused_constant(f, inst))) {
        ir_unlink(inst);
      } else if (inst->op == IR_COPY) {
        lower_copy(f, inst);
      } else {
        const ir_operand *srcs = ir_srcs(inst);
        inst->def_count = join_tuples(inst, banks, ir_defs(inst), inst->def_count, ir_defs(inst));
        inst->src_count = join_tuples(inst, banks, srcs, inst->src_count, ir_srcs(inst));
      }
    }
  }
}
