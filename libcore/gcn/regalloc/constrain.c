/* The general case of one instruction: its tuples, fixed and tied operands and clobbers.
 *
 * First every constrained operand gets a window of registers, whatever is in them. Then each value that
 * is in the way moves. Values are single dwords and fit anywhere, so this works whenever the registers
 * suffice by count, which the spiller has seen to. The last resort packs the windows largest first, where
 * alignment cannot leave a hole that matters. */
#include "gcn/regalloc/assign.h"

typedef enum effort {
  KEEP_HOMES,  /* a window gets a copy, and the value stays where it was */
  SHARE_HOMES, /* the value moves into its window */
  PACK,
} effort;

typedef struct plan {
  assignment *a;
  ir_inst *inst;
  effort effort;
  bankset sources, results, lost; /* lost: results and clobbers */
  bankset taken;                  /* by values that have their home for this instruction */
  bankset dying, read_freely;     /* by the register that the value is in now */
  ir_value wanted[BANK_SIZE];     /* in the sources' windows */
  uint16_t goes_to[BANK_SIZE];    /* the new home of each register's value */
} plan;

static bool is_undef(const plan *p, const ir_operand *operand) {
  return ir_is_undef(p->a->f, operand->value);
}

static bool needs_window(const plan *p, const ir_operand *src, unsigned size) {
  return size > 1 || (src->flags & (IR_FIXED | IR_TIED)) || !gcn_is_variable(p->a->f, src);
}

static bool lives_through(const plan *p, unsigned reg) {
  return p->a->holder[reg] && !bankset_has(&p->dying, reg);
}
static bool needs_home(const plan *p, unsigned reg) {
  return lives_through(p, reg) || bankset_has(&p->read_freely, reg);
}

static void claim_results(plan *p, ir_operand *defs, unsigned size, unsigned first) {
  for (unsigned i = 0; i < size; i++) {
    defs[i].reg = (uint16_t)(p->a->base + first + i);
    bankset_add(&p->results, first + i);
    bankset_add(&p->lost, first + i);
  }
}

static void claim_sources(plan *p, ir_operand *srcs, unsigned size, unsigned first) {
  for (unsigned i = 0; i < size; i++) {
    srcs[i].reg = (uint16_t)(p->a->base + first + i);
    if (is_undef(p, &srcs[i])) continue;
    bankset_add(&p->sources, first + i);
    p->wanted[first + i] = srcs[i].value;
  }
  if (srcs->flags & IR_TIED) claim_results(p, gcn_tied_result(p->inst, srcs), size, first);
}

enum { IMPOSSIBLE = 1 << 20, MOVE = 4 };

static unsigned source_window_cost(const plan *p, const ir_operand *srcs, unsigned size, unsigned first) {
  const assignment *a = p->a;
  bool is_tied = srcs->flags & IR_TIED;
  unsigned cost = 0;
  for (unsigned i = 0, reg = first; i < size; i++, reg++) {
    ir_value v = srcs[i].value;
    bool is_claimed = bankset_has(&p->sources, reg);
    bool is_late = p->inst->flags & IR_LATE_KILL;
    if ((bankset_has(&p->results, reg) && (is_tied || is_late)) || (is_claimed && is_tied && is_late))
      return IMPOSSIBLE;
    if (is_tied && lives_through(p, reg)) cost += MOVE;
    if (is_undef(p, &srcs[i])) continue;
    if (is_claimed && p->wanted[reg] != v) return IMPOSSIBLE;
    if (!is_claimed && a->content[reg] != v)
      cost += MOVE + (a->holder[reg] ? MOVE : a->promised_until[reg] > a->now);
  }
  return cost;
}

static unsigned result_window_cost(const plan *p, const ir_operand *defs, unsigned size, unsigned first) {
  const assignment *a = p->a;
  bool is_late = p->inst->flags & IR_LATE_KILL;
  unsigned cost = 0;
  for (unsigned i = 0, reg = first; i < size; i++, reg++) {
    bool is_source = bankset_has(&p->sources, reg);
    bool is_evicted_anyway = is_source && p->wanted[reg] != a->holder[reg];
    if (bankset_has(&p->results, reg) || (is_late && is_source)) return IMPOSSIBLE;
    if (!is_evicted_anyway && (is_late ? needs_home(p, reg) : lives_through(p, reg))) cost += MOVE;
    if (p->effort > KEEP_HOMES) cost += !is_source && !bankset_has(&p->dying, reg);
    if (p->effort == KEEP_HOMES) cost += place_in_tuple(a, defs[i].value) != reg;
  }
  return cost;
}

typedef unsigned window_cost(const plan *p, const ir_operand *operands, unsigned size, unsigned first);

static unsigned best_window(const plan *p, const ir_operand *operands, unsigned size, window_cost *cost_of) {
  unsigned best = NOWHERE;
  unsigned least = IMPOSSIBLE;
  bankset_each(first, &p->a->usable) {
    if (!is_valid_run(p->a, first, size) || !bankset_has_run(&p->a->usable, first, size)) continue;
    unsigned cost = cost_of(p, operands, size, first);
    if (cost >= least) continue;
    best = first;
    least = cost;
    if (!cost || p->effort == PACK) break;
  }
  return best;
}

static bool is_in_place(const plan *p, const ir_operand *srcs, unsigned size) {
  unsigned first = home_of(p->a, srcs->value);
  return bankset_has_run(&p->a->allowed, first, size) && is_valid_run(p->a, first, size) &&
         !source_window_cost(p, srcs, size, first);
}

/* Claims the fixed operands and the tuples that are in place. The other operands lose their registers. */
static void claim_settled(plan *p) {
  const assignment *a = p->a;
  for (unsigned i = 0; i < p->inst->def_count + p->inst->src_count; i++) {
    ir_operand *operand = &p->inst->operands[i];
    if (operand->bank != a->bank) continue;
    if (!(operand->flags & IR_FIXED)) {
      operand->reg = REG_NONE;
    } else if (i < p->inst->def_count) {
      claim_results(p, operand, 1, operand->reg - a->base);
    } else {
      claim_sources(p, operand, 1, operand->reg - a->base);
    }
  }
  unsigned size = 1;
  for (ir_operand *src = ir_srcs(p->inst), *end = src + p->inst->src_count; src != end; src += size) {
    size = gcn_tuple_size(src, end);
    bool is_open = src->bank == a->bank && src->reg == REG_NONE && needs_window(p, src, size);
    if (is_open && p->effort != PACK && is_in_place(p, src, size))
      claim_sources(p, src, size, home_of(a, src->value));
  }
}

/* The largest tuple between `first` and `end` that has no registers yet, or null. */
static ir_operand *largest_open(const plan *p, ir_operand *first, const ir_operand *end, bool are_sources,
                                unsigned *largest) {
  ir_operand *found = NULL;
  *largest = 0;
  for (unsigned size = 1; first != end; first += size) {
    size = gcn_tuple_size(first, end);
    if (first->bank != p->a->bank || first->reg != REG_NONE || size <= *largest) continue;
    if (are_sources && !needs_window(p, first, size)) continue;
    found = first;
    *largest = size;
  }
  return found;
}

static bool claim_windows(plan *p) {
  ir_operand *srcs = ir_srcs(p->inst);
  unsigned size = 0;
  for (ir_operand *src; (src = largest_open(p, srcs, srcs + p->inst->src_count, true, &size));) {
    unsigned first = best_window(p, src, size, source_window_cost);
    if (first == NOWHERE) return false;
    claim_sources(p, src, size, first);
  }
  for (ir_operand *def; (def = largest_open(p, ir_defs(p->inst), srcs, false, &size));) {
    bankset room = bankset_minus(p->a->free, bankset_or(p->sources, p->results));
    unsigned first = p->effort == KEEP_HOMES ? choose_registers(p->a, def, size, room, NOWHERE) : NOWHERE;
    if (first == NOWHERE) first = best_window(p, def, size, result_window_cost);
    if (first == NOWHERE) return false;
    claim_results(p, def, size, first);
  }
  return true;
}

/* Where the value now in `reg` must not be, apart from other values' windows. */
static bankset forbidden_for(const plan *p, unsigned reg) {
  if (lives_through(p, reg)) return p->lost;
  return p->inst->flags & IR_LATE_KILL ? p->results : (bankset){0};
}

static void give_home(plan *p, unsigned reg, unsigned home) {
  p->goes_to[reg] = (uint16_t)home;
  bankset_add(&p->taken, home);
}

static bool move_into_own_window(plan *p, unsigned reg) {
  bankset windows = bankset_minus(bankset_and(p->sources, p->a->allowed), forbidden_for(p, reg));
  bankset_each(slot, &windows) {
    if (p->wanted[slot] != p->a->holder[reg]) continue;
    give_home(p, reg, slot);
    return true;
  }
  return false;
}

static bool may_stay(const plan *p, unsigned reg) {
  bankset forbidden = forbidden_for(p, reg);
  return !bankset_has(&forbidden, reg) &&
         (!bankset_has(&p->sources, reg) || p->wanted[reg] == p->a->holder[reg]);
}

static bool find_new_home(plan *p, unsigned reg) {
  assignment *a = p->a;
  bankset room =
      bankset_minus(a->usable, bankset_or(bankset_or(p->taken, p->sources), forbidden_for(p, reg)));
  /* A register that the same copy empties could close a cycle, which costs a swap. */
  bankset empty = bankset_and(room, a->free);
  ir_operand result = gcn_value(a->holder[reg]);
  unsigned home = choose_registers(a, &result, 1, empty, NOWHERE);
  if (home == NOWHERE) home = bankset_next(&room, 0);
  if (home != NOWHERE) give_home(p, reg, home);
  return home != NOWHERE;
}

static bool find_homes(plan *p, const bankset *occupied) {
  bankset displaced = {0};
  bankset_each(reg, occupied) {
    p->goes_to[reg] = NOWHERE;
    if (!needs_home(p, reg) || (p->effort > KEEP_HOMES && move_into_own_window(p, reg))) continue;
    if (may_stay(p, reg)) {
      give_home(p, reg, reg);
    } else if (!move_into_own_window(p, reg)) {
      bankset_add(&displaced, reg);
    }
  }
  /* What lives on has fewer places to go, so it chooses first. */
  for (int through = 1; through >= 0; through--) {
    bankset_each(reg, &displaced) {
      if (lives_through(p, reg) == through && !find_new_home(p, reg)) return false;
    }
  }
  return true;
}

static void carry_out(plan *p, const bankset *occupied) {
  assignment *a = p->a;
  move_vec moves = {0};
  bankset_each(slot, &p->sources) {
    ir_value v = p->wanted[slot];
    unsigned from = ir_is_const(a->f, v) ? NOWHERE : home_of(a, v);
    if (a->content[slot] != v) vec_push(ir_scratch(a->f), moves, (move){v, (uint16_t)from, (uint16_t)slot});
  }
  ir_each_src(src, p->inst) {
    if (src->bank == a->bank && src->reg == REG_NONE)
      src->reg = (uint16_t)(a->base + p->goes_to[home_of(a, src->value)]);
  }
  move_vec rehomed = {0};
  bankset_each(reg, occupied) {
    move m = {a->holder[reg], (uint16_t)reg, p->goes_to[reg]};
    if (m.to != reg && m.to != NOWHERE && !bankset_has(&p->sources, m.to))
      vec_push(ir_scratch(a->f), moves, m);
    if (m.to != reg && lives_through(p, reg)) vec_push(ir_scratch(a->f), rehomed, m);
    if (m.to != reg || !lives_through(p, reg)) vacate(a, reg);
  }
  emit_moves(a, p->inst, &moves);
  vec_each(m, moves) a->content[m->to] = m->value;
  bankset_each(reg, &p->lost) a->content[reg] = 0;
  vec_each(m, rehomed) occupy(a, m->to, m->value);
}

static void note_reads(plan *p) {
  unsigned size = 1;
  for (ir_operand *src = ir_srcs(p->inst), *end = src + p->inst->src_count; src != end; src += size) {
    size = gcn_tuple_size(src, end);
    if (src->bank != p->a->bank) continue;
    if (!needs_window(p, src, size)) bankset_add(&p->read_freely, home_of(p->a, src->value));
    for (unsigned i = 0; i < size; i++) {
      if ((src[i].flags & IR_KILL) && gcn_is_variable(p->a->f, &src[i]))
        bankset_add(&p->dying, home_of(p->a, src[i].value));
    }
  }
}

void satisfy_constraints(assignment *a, ir_inst *inst) {
  plan p;
  p.a = a;
  p.inst = inst;
  p.dying = p.read_freely = (bankset){0};
  note_reads(&p);
  regset clobbers = inst->op == IR_CALL ? gcn_call_clobbers(a->f, inst) : (regset){0};
  bankset occupied = {0};
  for (unsigned reg = 0; reg < BANK_SIZE; reg++)
    occupied.words[reg / 64] |= (uint64_t)(a->holder[reg] != 0) << (reg % 64);
  for (;; require_more_registers(a)) {
    for (p.effort = KEEP_HOMES; p.effort <= PACK; p.effort++) {
      p.sources = p.results = p.taken = (bankset){0};
      p.lost = bankset_of(&clobbers, a->bank);
      claim_settled(&p);
      if (!claim_windows(&p) || !find_homes(&p, &occupied)) continue;
      carry_out(&p, &occupied);
      return;
    }
  }
}
