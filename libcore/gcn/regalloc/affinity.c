/* Chooses registers so that few copies are needed: values go where their tuple, their phi or a fixed
 * use will want them, and other values keep out of those places. All of this is only advice. */
#include "gcn/regalloc/assign.h"

enum { LAST_POSITION = UINT32_MAX >> MARK_BANK_BITS, LONGEST_PHI_CHAIN = 4 };

static bool already_form_a_tuple(const affinities *a, const ir_operand *members, unsigned size) {
  const value_state *first = &a->values[members[0].value];
  for (unsigned i = 0; i < size; i++) {
    const value_state *state = &a->values[members[i].value];
    if (!state->tuple || state->tuple != first->tuple || state->tuple_offset != first->tuple_offset + i)
      return false;
  }
  return true;
}

static void note_tuple(const ir_function *f, affinities *a, tuple wanted) {
  if (already_form_a_tuple(a, wanted.members, wanted.size)) return;
  vec_push(ir_scratch(f), a->tuples, wanted);
  for (unsigned i = wanted.size; i--;) {
    if (!gcn_is_variable(f, &wanted.members[i])) continue;
    a->values[wanted.members[i].value].tuple = a->tuples.count;
    a->values[wanted.members[i].value].tuple_offset = (uint16_t)i;
  }
}

static void note_constraints(const ir_function *f, affinities *a, const ir_inst *inst, uint32_t position) {
  ir_each_src(src, inst) {
    if (!src->bank) continue;
    value_state *state = &a->values[src->value];
    if (src->flags & IR_TIED) state->feeds = gcn_tied_result(inst, src)->value;
    if (src->flags & IR_FIXED) {
      state->fixed = (uint16_t)(src->reg - bank_base(src->bank) + 1);
    } else if (!(src->flags & IR_JOINED) && src + 1 != src_end && (src[1].flags & IR_JOINED)) {
      note_tuple(f, a, (tuple){src, position, (uint16_t)gcn_tuple_size(src, src_end), NOWHERE});
    }
  }
}

static bool is_unconstrained(const ir_inst *inst, unsigned operand_flags, unsigned banks) {
  return gcn_is_machine(inst) && inst->def_count == 1 &&
         !(operand_flags & (IR_TIED | IR_FIXED | IR_JOINED)) && !(inst->flags & IR_LATE_KILL) &&
         !(banks >> IR_BANK_ACCUMULATOR & 1);
}

/* Returns the low bits of its mark. */
static unsigned note_operands(const ir_function *f, affinities *a, const ir_inst *inst, uint32_t position) {
  value_state *values = a->values;
  unsigned banks = inst->op == IR_CALL ? low_bits(MARK_BANK_BITS) : 0, flags = 0;
  ir_each_src(src, inst) {
    values[src->value].last_used_at = MAX(values[src->value].last_used_at, position);
    banks |= 1U << src->bank;
    flags |= src->bank ? src->flags : 0;
  }
  if (flags & (IR_TIED | IR_FIXED | IR_JOINED)) note_constraints(f, a, inst, position);
  ir_each_def(def, inst) {
    values[def->value].defined_at = position;
    banks |= 1U << def->bank;
    flags |= def->bank ? def->flags : 0;
  }
  return (banks & ~MARK_PLAIN) | (is_unconstrained(inst, flags, banks) ? MARK_PLAIN : 0);
}

static unsigned note_phi(affinities *a, const ir_inst *phi, uint32_t position) {
  a->values[ir_def(phi, 0)].defined_at = position;
  for (unsigned i = 0; i < phi->src_count; i++) {
    value_state *state = &a->values[ir_src(phi, i)];
    const ir_block *pred = phi->block->edges[gcn_graph_of(ir_defs(phi)->bank)].preds.at[i];
    bool comes_round = pred->index >= phi->block->index;
    if (!state->feeds || comes_round) state->feeds = ir_def(phi, 0);
    state->last_used_at = MAX(state->last_used_at, comes_round ? position_of(pred->last) : position);
  }
  return 1U << ir_defs(phi)->bank & ~MARK_PLAIN;
}

/* Backwards, so that the earliest wish is the one that stays. */
affinities *gcn_find_affinities(const ir_function *f) {
  affinities *a = arena_new(ir_scratch(f), affinities, 1);
  a->values = arena_new(ir_scratch(f), value_state, f->values.count);
  uint32_t position = LAST_POSITION;
  ir_each_block_reverse(block, f) {
    for (ir_inst *inst = block->last; inst; inst = inst->prev, position--) {
      unsigned banks = inst->op == IR_PHI ? note_phi(a, inst, position) : note_operands(f, a, inst, position);
      inst->mark = position << MARK_BANK_BITS | (inst->op == IR_COPY ? 0 : banks);
    }
  }
  return a;
}

static bool crosses_call(const assignment *a, ir_value v) {
  return a->live->crosses_call && a->live->crosses_call[v];
}

/* When a member needs its register. A constant needs it only for the instruction itself. */
static uint32_t member_due(const assignment *a, const tuple *t, unsigned i) {
  uint32_t defined_at = a->values[t->members[i].value].defined_at;
  return defined_at >= a->now ? defined_at : t->position - 1;
}

static void settle_tuple(assignment *a, tuple *t, unsigned base) {
  t->base = (uint16_t)base;
  for (unsigned i = 0; i < t->size; i++)
    a->promised_until[base + i] = MAX(a->promised_until[base + i], member_due(a, t, i));
}

unsigned place_in_tuple(const assignment *a, ir_value v) {
  const value_state *state = &a->values[v];
  unsigned base = state->tuple ? a->tuples[state->tuple - 1].base : NOWHERE;
  return base == NOWHERE ? NOWHERE : base + state->tuple_offset;
}

void anchor_tuple(assignment *a, ir_value v, unsigned reg) {
  const value_state *state = &a->values[v];
  if (!state->tuple) return;
  tuple *t = &a->tuples[state->tuple - 1];
  unsigned base = reg - state->tuple_offset;
  if (t->base == NOWHERE && is_valid_run(a, base, t->size) && bankset_has_run(&a->usable, base, t->size))
    settle_tuple(a, t, base);
}

static bool will_be_free(const assignment *a, const bankset *room, unsigned reg, uint32_t due) {
  if (reg >= BANK_SIZE || a->promised_until[reg] > a->now) return false;
  if (bankset_has(room, reg)) return true;
  const value_state *holder = &a->values[a->holder[reg]];
  /* One whose last use is behind us is waiting for the next iteration. */
  return a->holder[reg] && bankset_has(&a->usable, reg) && holder->last_used_at > a->now &&
         holder->last_used_at <= due;
}

/* Finds a place for a whole tuple when its member `first` is about to be defined. */
static unsigned open_tuple(assignment *a, tuple *t, unsigned first, const bankset *room) {
  bankset_each(reg, room) {
    if (reg < first || !is_valid_run(a, reg - first, t->size)) continue;
    unsigned base = reg - first;
    unsigned i = 0;
    while (i < t->size && will_be_free(a, room, base + i, member_due(a, t, i))) i++;
    if (i < t->size) continue;
    settle_tuple(a, t, base);
    return reg;
  }
  return NOWHERE;
}

static unsigned wished_register(assignment *a, ir_value v, const bankset *room) {
  for (unsigned step = 0; v && step < LONGEST_PHI_CHAIN; step++, v = a->values[v].feeds) {
    const value_state *state = &a->values[v];
    if (state->fixed) return state->fixed - 1U;
    if (state->feeds && a->values[state->feeds].home) {
      unsigned reg = home_of(a, state->feeds);
      if (bankset_has(room, reg) || !state->tuple) return reg;
    }
    if (!state->tuple) continue;
    tuple *t = &a->tuples[state->tuple - 1];
    if (t->base != NOWHERE) return t->base + state->tuple_offset;
    return open_tuple(a, t, state->tuple_offset, room);
  }
  return NOWHERE;
}

static bool fits(const assignment *a, const bankset *room, unsigned first, unsigned size) {
  return bankset_has_run(room, first, size) && is_valid_run(a, first, size);
}

static bool is_promised_away(const assignment *a, unsigned reg, const value_state *state) {
  return a->promised_until[reg] > a->now && a->promised_until[reg] < state->last_used_at;
}

static bool keeps_promises(const assignment *a, const ir_operand *defs, unsigned size, unsigned first) {
  for (unsigned i = 0; i < size; i++) {
    if (is_promised_away(a, first + i, &a->values[defs[i].value])) return false;
  }
  return true;
}

static unsigned choose_within(assignment *a, const ir_operand *defs, unsigned size, const bankset *room,
                              unsigned fallback) {
  for (unsigned i = 0; i < size; i++) {
    unsigned wish = wished_register(a, defs[i].value, room);
    if (wish != NOWHERE && fits(a, room, wish - i, size)) return wish - i;
  }
  if (fits(a, room, fallback, size) && keeps_promises(a, defs, size, fallback)) return fallback;
  unsigned breaking_a_promise = NOWHERE;
  bankset_each(reg, room) {
    if (size > 1 && !fits(a, room, reg, size)) continue;
    if (keeps_promises(a, defs, size, reg)) return reg;
    breaking_a_promise = MIN(breaking_a_promise, reg);
  }
  return breaking_a_promise;
}

unsigned choose_registers(assignment *a, const ir_operand *defs, unsigned size, bankset room,
                          unsigned fallback) {
  if (!a->f->is_entry || a->live->crosses_call) {
    bankset better = bankset_and(room, crosses_call(a, defs[0].value) ? a->safe : a->cheap);
    unsigned reg = choose_within(a, defs, size, &better, fallback);
    if (reg != NOWHERE) return reg;
  }
  return choose_within(a, defs, size, &room, fallback);
}

/* Most values have no wish, and find a register that is promised to no other. */
unsigned choose_free_register(assignment *a, const ir_operand *def, unsigned fallback) {
  const value_state *state = &a->values[def->value];
  if (a->f->is_entry && !a->live->crosses_call && !(state->fixed | state->feeds | state->tuple)) {
    if (fallback < BANK_SIZE && bankset_has(&a->free, fallback) && !is_promised_away(a, fallback, state))
      return fallback;
    bankset_each(reg, &a->free) {
      if (!is_promised_away(a, reg, state)) return reg;
    }
  }
  return choose_registers(a, def, 1, a->free, fallback);
}
