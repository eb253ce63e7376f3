/* Register assignment: one walk over the blocks in order, with the register file as its state.
 *
 * The first predecessor of a block decides where its values and phis are, and later ones end with a
 * parallel copy that matches. A value keeps its name when it moves; only operands record registers. */
#include "gcn/regalloc/assign.h"

enum { SHORT_LIFE = 24 };

typedef struct block_state {
  uint8_t *registers; /* of the live-in values; null until a predecessor has ended */
  bool has_hoisted_copy;
} block_state;

typedef struct walk {
  assignment a;
  block_state *blocks;
  ir_graph graph;
  bool block_touches_bank;
  const ir_block *continued; /* the next block, if the file is as it needs it */
  move_vec moves;
} walk;

void emit_moves(assignment *a, ir_inst *before, const move_vec *moves) {
  if (!moves->count) return;
  ir_inst *copy = ir_inst_new(a->f, IR_COPY, moves->count, moves->count);
  copy->location = before->location;
  for (unsigned i = 0; i < moves->count; i++) {
    move m = moves->at[i];
    ir_defs(copy)[i] = (ir_operand){.value = m.value, .reg = (uint16_t)(a->base + m.to), .bank = a->bank};
    ir_srcs(copy)[i].value = m.value;
    if (m.from != NOWHERE)
      ir_srcs(copy)[i] = (ir_operand){.value = m.value, .reg = (uint16_t)(a->base + m.from), .bank = a->bank};
    bankset_add(&a->written, m.to);
    a->reached = MAX(a->reached, m.to + 1U);
  }
  ir_insert(before->block, before, copy);
}

static void use_registers_below(assignment *a, unsigned limit) {
  bankset wanted = bankset_below(limit);
  if (a->bank == IR_BANK_SCALAR)
    wanted = bankset_or(wanted, bankset_minus(a->allowed, bankset_below(REG_VCC)));
  bankset added = bankset_minus(bankset_and(wanted, a->allowed), a->usable);
  a->usable = bankset_or(a->usable, added);
  a->free = bankset_or(a->free, added);
  for (unsigned reg = bankset_next(&added, 0); reg < a->reached; reg = bankset_next(&added, reg + 1)) {
    if (a->holder[reg]) bankset_remove(&a->free, reg);
  }
}

static bool use_more_registers(assignment *a) {
  bankset unused = bankset_minus(a->allowed, a->usable);
  unsigned next = bankset_next(&unused, 0);
  if (next == BANK_SIZE) return false;
  use_registers_below(a, gcn_registers_at_same_occupancy(a->f, a->bank, next + 1));
  return true;
}

void require_more_registers(assignment *a) {
  while (!use_more_registers(a)) {
    gcn_stretch_budget(a->f, a->bank, 1);
    a->allowed = bankset_of(&gcn_of(a->f)->allocatable, a->bank);
  }
}

/* Gives each source the register that it is in, and notes those that die. False if that breaks a constraint.
 */
static bool read_sources_in_place(const assignment *a, const ir_inst *inst, bankset *dying) {
  ir_each_src(src, inst) {
    if (src->bank != a->bank) continue;
    unsigned home = home_of(a, src->value);
    if (home >= BANK_SIZE) return false;
    if (src->flags & (IR_FIXED | IR_JOINED | IR_TIED)) {
      if (src->flags & IR_TIED) return false;
      if (a->base + home != (src->flags & IR_FIXED ? src->reg : src[-1].reg + 1U)) return false;
    } else if (src + 1 != src_end && (src[1].flags & IR_JOINED)) {
      if (!is_valid_run(a, home, gcn_tuple_size(src, src_end))) return false;
    }
    src->reg = (uint16_t)(a->base + home);
    dying->words[home / 64] |= (uint64_t)!!(src->flags & IR_KILL) << home % 64;
  }
  return true;
}

/* The short forms want a lane mask in vcc, and a multiply-add's result over its addend. */
static unsigned register_for_short_form(const assignment *a, const ir_inst *inst, const ir_operand *def) {
  if (!gcn_is_valu(inst) || a->bank == IR_BANK_ACCUMULATOR) return NOWHERE;
  if (a->bank == IR_BANK_SCALAR) {
    bool is_mask = gcn_info(inst)->defs[0].type == ISA_MASK || def != ir_defs(inst);
    return is_mask && a->values[def->value].last_used_at <= a->now + SHORT_LIFE ? REG_VCC : NOWHERE;
  }
  const ir_operand *addend = &ir_srcs(inst)[2];
  bool has_addend = inst->src_count == 3 && addend->bank == IR_BANK_VECTOR;
  return has_addend ? addend->reg - a->base : NOWHERE;
}

/* Gives each result a register of `room`. False if one finds none. */
static bool place_results(assignment *a, const ir_inst *inst, bankset room) {
  unsigned size = 1;
  for (ir_operand *def = ir_defs(inst), *end = ir_srcs(inst); def != end; def += size) {
    size = gcn_tuple_size(def, end);
    if (def->bank != a->bank) continue;
    if (def->flags & IR_FIXED) return false;
    unsigned first = choose_registers(a, def, size, room, register_for_short_form(a, inst, def));
    if (first == NOWHERE) return false;
    for (unsigned i = 0; i < size; i++) {
      def[i].reg = (uint16_t)(a->base + first + i);
      bankset_remove(&room, first + i);
    }
  }
  return true;
}

static bool assign_without_moves(assignment *a, const ir_inst *inst) {
  bankset dying = {0};
  if (inst->op == IR_CALL || !read_sources_in_place(a, inst, &dying)) return false;
  bankset free_after = bankset_or(a->free, bankset_and(dying, a->usable));
  if (!place_results(a, inst, inst->flags & IR_LATE_KILL ? a->free : free_after)) return false;
  a->free = free_after;
  ir_each_src(src, inst) {
    if (src->bank == a->bank && (src->flags & IR_KILL)) a->holder[src->reg - a->base] = 0;
  }
  return true;
}

static inline void write_result(assignment *a, const ir_operand *def, unsigned reg) {
  occupy(a, reg, def->value);
  a->reached = MAX(a->reached, reg + 1);
  if (a->values[def->value].tuple) anchor_tuple(a, def->value, reg);
  if (def->flags & IR_KILL) vacate(a, reg);
}

static void write_results(assignment *a, const ir_inst *inst) {
  ir_each_def(def, inst) {
    if (def->bank != a->bank) continue;
    write_result(a, def, def->reg - a->base);
    if (inst->op != IR_PARAMS) bankset_add(&a->written, def->reg - a->base);
  }
}

/* With a register to spare this cannot fail, and so it changes the file as it goes. */
static void assign_plain(assignment *a, const ir_inst *inst) {
  const ir_bank bank = a->bank;
  const unsigned base = a->base;
  ir_each_src(src, inst) {
    if (src->bank != bank) continue;
    unsigned home = home_of(a, src->value);
    src->reg = (uint16_t)(base + home);
    if (src->flags & IR_KILL) vacate(a, home);
  }
  ir_operand *def = ir_defs(inst);
  if (def->bank != bank) return;
  unsigned reg = choose_free_register(a, def, register_for_short_form(a, inst, def));
  def->reg = (uint16_t)(base + reg);
  write_result(a, def, reg);
  bankset_add(&a->written, reg);
}

/* A parameter leaves its register at once if the function needs that for something else, or if a call
 * would push it out later, perhaps in a loop. */
static void move_parameters(walk *w, const ir_inst *params) {
  assignment *a = &w->a;
  w->moves.count = 0;
  ir_each_def(def, params) {
    if (def->bank != a->bank || (def->flags & IR_KILL)) continue;
    unsigned reg = def->reg - a->base;
    bool is_reserved = !bankset_has(&a->allowed, reg) && (a->bank == IR_BANK_VECTOR || reg < REG_VCC);
    bool is_exposed =
        a->live->crosses_call && a->live->crosses_call[def->value] && !bankset_has(&a->safe, reg);
    if (!is_reserved && !is_exposed) continue;
    unsigned to = choose_registers(a, def, 1, is_reserved ? a->free : bankset_and(a->free, a->safe), NOWHERE);
    for (; to == NOWHERE && is_reserved; to = bankset_next(&a->free, 0)) require_more_registers(a);
    if (to == NOWHERE) continue;
    vec_push(ir_scratch(a->f), w->moves, (move){def->value, (uint16_t)reg, (uint16_t)to});
    vacate(a, reg);
    occupy(a, to, def->value);
  }
  const ir_inst *ready = a->f->is_entry && a->bank == IR_BANK_VECTOR ? gcn_of(a->f)->set_up_end : params;
  emit_moves(a, ready->next, &w->moves);
}

OUT_OF_LINE static void assign_any(walk *w, ir_inst *inst) {
  assignment *a = &w->a;
  if (inst->op != IR_PHI && inst->op != IR_PARAMS && !assign_without_moves(a, inst))
    satisfy_constraints(a, inst);
  write_results(a, inst);
  if (inst->op == IR_PARAMS) move_parameters(w, inst);
}

static void visit_instruction(walk *w, ir_inst *inst) {
  assignment *a = &w->a;
  /* What free registers held under one exec, they do not under another. */
  if (SELDOM(inst->op == IR_ENTER_LANES || inst->op == IR_LEAVE_LANES))
    memcpy(a->content, a->holder, sizeof a->content);
  if (!touches_bank(inst, a->bank)) return;
  w->block_touches_bank = true;
  a->now = position_of(inst);
  if (is_plain(inst) && !bankset_is_empty(&a->free))
    assign_plain(a, inst);
  else
    assign_any(w, inst);
}

static const u32_vec *live_in(const walk *w, const ir_block *block) {
  return &w->a.live->blocks[block->index].in[w->a.bank];
}

static bankset registers_entering(const walk *w, const ir_block *block) {
  bankset set = {0};
  for (uint32_t i = 0; i < live_in(w, block)->count; i++)
    bankset_add(&set, w->blocks[block->index].registers[i]);
  return set;
}

/* If the block's copy could run before the branch that leads to it, the branch's other target. The block
 * may then stay empty, and cost neither a jump nor a mask. */
static const ir_block *sibling_for_hoisting(const walk *w, const ir_block *block) {
  const ir_block_vec *preds = &block->edges[w->graph].preds;
  if (w->block_touches_bank || preds->count != 1 || w->blocks[preds->at[0]->index].has_hoisted_copy)
    return NULL;
  const ir_edges *branch = &preds->at[0]->edges[w->graph];
  return branch->succ_count == 2 ? branch->succs[branch->succs[0] == block] : NULL;
}

static void give_phi(assignment *a, const ir_inst *phi, unsigned reg, bankset *room) {
  ir_value v = ir_def(phi, 0);
  ir_defs(phi)->reg = (uint16_t)(a->base + reg);
  a->values[v].home = (uint16_t)(reg + 1);
  bankset_remove(room, reg);
  anchor_tuple(a, v, reg);
  ir_each_src(src, phi)
    a->promised_until[reg] = MAX(a->promised_until[reg], a->values[src->value].defined_at);
}

static unsigned register_without_a_copy(const assignment *a, const ir_inst *phi, unsigned index,
                                        const bankset *room) {
  ir_value v = ir_def(phi, 0);
  unsigned reg = place_in_tuple(a, v);
  if (!bankset_has_run(room, reg, 1)) reg = home_of(a, ir_src(phi, index));
  if (!bankset_has_run(room, reg, 1)) return NOWHERE;
  bool is_exposed = a->live->crosses_call && a->live->crosses_call[v] && !bankset_has(&a->safe, reg);
  return is_exposed ? NOWHERE : reg;
}

static void place_phis(walk *w, const ir_block *from, const ir_block *to, unsigned index) {
  assignment *a = &w->a;
  bankset entering = registers_entering(w, to);
  bankset room = bankset_minus(a->usable, entering);
  ir_each_phi(phi, to) {
    unsigned reg = ir_defs(phi)->bank == a->bank ? register_without_a_copy(a, phi, index, &room) : NOWHERE;
    if (reg != NOWHERE) give_phi(a, phi, reg, &room);
  }
  const ir_block *sibling = sibling_for_hoisting(w, from);
  bankset avoided = sibling ? registers_entering(w, sibling) : (bankset){0};
  ir_each_phi(phi, to) {
    if (ir_defs(phi)->bank != a->bank || ir_defs(phi)->reg != REG_NONE) continue;
    unsigned reg = choose_registers(a, ir_defs(phi), 1, bankset_minus(room, avoided), NOWHERE);
    if (reg == NOWHERE) reg = bankset_next(&room, 0);
    while (reg == NOWHERE) {
      bankset before = a->usable;
      require_more_registers(a);
      room = bankset_or(room, bankset_minus(bankset_minus(a->usable, before), entering));
      reg = bankset_next(&room, 0);
    }
    give_phi(a, phi, reg, &room);
  }
}

static void add_move(walk *w, ir_value v, unsigned to) {
  const assignment *a = &w->a;
  if (ir_is_undef(a->f, v) || a->content[to] == v) return;
  unsigned from = ir_is_const(a->f, v) ? NOWHERE : home_of(a, v);
  vec_push(ir_scratch(a->f), w->moves, (move){v, (uint16_t)from, (uint16_t)to});
}

static const ir_block *block_for_moves(walk *w, const ir_block *from) {
  const ir_block *sibling = sibling_for_hoisting(w, from);
  if (!sibling) return from;
  bankset needed = registers_entering(w, sibling);
  vec_each(m, w->moves) {
    if (bankset_has(&needed, m->to)) return from;
  }
  const ir_block *branching = from->edges[w->graph].preds.at[0];
  w->blocks[branching->index].has_hoisted_copy = true;
  return branching;
}

static void follow_edge(walk *w, const ir_block *from, const ir_block *to) {
  assignment *a = &w->a;
  const u32_vec *values = live_in(w, to);
  block_state *state = &w->blocks[to->index];
  bool is_first = !state->registers;
  w->moves.count = 0;
  if (is_first) state->registers = arena_array(ir_scratch(a->f), uint8_t, values->count);
  uint8_t *registers = state->registers;
  const value_state *states = a->values;
  if (is_first) {
    vec_each(v, *values) *registers++ = (uint8_t)(states[*v].home - 1);
  } else {
    vec_each(v, *values) {
      if (SELDOM(a->content[*registers] != *v)) add_move(w, *v, *registers);
      registers++;
    }
  }
  if (to->first->op == IR_PHI && to->edges[w->graph].preds.count > 1) {
    unsigned index = ir_pred_index(to, w->graph, from);
    if (is_first) place_phis(w, from, to, index);
    ir_each_phi(phi, to) {
      if (ir_defs(phi)->bank == a->bank) add_move(w, ir_src(phi, index), ir_defs(phi)->reg - a->base);
    }
  }
  if (w->moves.count) emit_moves(a, block_for_moves(w, from)->last, &w->moves);
}

static void enter_block(walk *w, const ir_block *block) {
  assignment *a = &w->a;
  memset(a->holder, 0, a->reached * sizeof *a->holder);
  bankset taken = {0};
  const uint8_t *registers = w->blocks[block->index].registers;
  value_state *states = a->values;
  vec_each(live, *live_in(w, block)) {
    unsigned reg = *registers++;
    ir_value v = a->holder[reg] = *live;
    states[v].home = (uint16_t)(reg + 1);
    bankset_add(&taken, reg);
  }
  a->free = bankset_minus(a->usable, taken);
}

/* The block that only this one leads to, and that is the next to be visited. */
static const ir_block *sole_follower(const walk *w, const ir_block *block) {
  const ir_edges *edges = &block->edges[w->graph];
  const ir_block *succ = edges->succs[0];
  bool follows = edges->succ_count == 1 && succ->index == block->index + 1 &&
                 succ->edges[w->graph].preds.count == 1 && succ->first->op != IR_PHI;
  return follows ? succ : NULL;
}

static void visit_block(walk *w, const ir_block *block) {
  assignment *a = &w->a;
  const ir_edges *edges = &block->edges[w->graph];
  if (block->index && !edges->preds.count) return;
  if (block != w->continued) enter_block(w, block);
  memcpy(a->content, a->holder, a->reached * sizeof *a->content);
  w->block_touches_bank = false;
  ir_each_inst(inst, block) visit_instruction(w, inst);
  a->now = position_of(block->last);
  w->continued = sole_follower(w, block);
  for (unsigned i = 0; !w->continued && i < edges->succ_count; i++) follow_edge(w, block, edges->succs[i]);
}

static void classify_registers(assignment *a) {
  const ir_function *f = a->f;
  a->allowed = a->cheap = a->safe = bankset_of(&gcn_of(f)->allocatable, a->bank);
  if (!f->is_entry) a->cheap = bankset_minus(a->cheap, bankset_of(&f->layout->preserved, a->bank));
  if (!gcn_of(f)->has_calls) return;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_CALL) continue;
      regset clobbers = gcn_call_clobbers(f, inst);
      a->safe = bankset_minus(a->safe, bankset_of(&clobbers, a->bank));
    }
  }
}

void gcn_assign_registers(ir_function *f, const liveness *live, affinities *wishes, ir_bank bank) {
  walk *w = arena_new(ir_scratch(f), walk, 1);
  assignment *a = &w->a;
  *a = (assignment){.f = f, .live = live, .bank = bank, .base = bank_base(bank)};
  a->values = wishes->values;
  a->tuples = wishes->tuples.at;
  w->blocks = arena_new(ir_scratch(f), block_state, f->blocks.count);
  w->graph = gcn_graph_of(bank);
  classify_registers(a);
  /* A callee's or a caller's registers decide the occupancy, not this function's. */
  bool shares_the_file = gcn_of(f)->has_calls || !f->is_entry;
  if (shares_the_file) use_registers_below(a, BANK_SIZE);
  while (bankset_count(a->usable) < live->pressure[bank] || !bankset_count(a->usable)) {
    if (!use_more_registers(a)) break;
  }

  ir_each_block(block, f) visit_block(w, block);
  bankset_each(reg, &a->written) regset_add(&gcn_of(f)->written, a->base + reg, 1);
}
