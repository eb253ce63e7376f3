/* Spilling, after Braun and Hack: walk the blocks in order with the set of values that are in registers,
 * and when it overflows evict the one whose next use is furthest away.
 *
 * A value that is ever evicted is stored once, behind its definition. A reload defines the same value
 * again, so no phi is needed to join it: a join keeps in registers only what all its predecessors do.
 * A phi that does not fit lives in its slot, and its predecessors store to that. */
#include "gcn/regalloc/regalloc.h"
#include "ir/cfg.h"

enum { LEAVING_A_LOOP = 1 << 20 };

typedef struct block_state {
  uint32_t start, end; /* positions */
  uint32_t loop_pressure,
      loop_room; /* of a header: the highest in its loop, and the least that its calls leave */
  u32_vec at_entry, at_exit;
} block_state;

typedef enum residence { IN_REGISTER, SPILLED, PHI_IN_SLOT } residence;

typedef struct spiller {
  ir_function *f;
  const liveness *live;
  ir_bank bank;
  ir_graph graph;
  unsigned limit;
  uint32_t value_count;
  block_state *blocks;
  u32_vec *uses; /* by value: positions, ascending */
  uint8_t *residences;
  uint32_t *tally; /* by value; zero between uses */
  value_set in_registers;
  bool changed;
} spiller;

static bool is_ours(const spiller *s, const ir_operand *operand) {
  return operand->bank == s->bank && gcn_is_variable(s->f, operand);
}

static bool is_made_anew(const spiller *s, const ir_inst *def) {
  return !gcn_of(s->f)->spills_constants && gcn_is_rematerialisable(s->f, def);
}

static const ir_block *sole_successor(const spiller *s, const ir_block *block) {
  return block->edges[s->graph].succ_count == 1 ? block->edges[s->graph].succs[0] : NULL;
}

static void number_positions(spiller *s) {
  arena *scratch = ir_scratch(s->f);
  uint32_t position = 0;
  ir_each_block(block, s->f) {
    s->blocks[block->index].start = ++position;
    ir_each_inst(inst, block) {
      inst->mark = ++position;
      ir_each_src(src, inst) {
        if (is_ours(s, src)) vec_push(scratch, s->uses[src->value], position);
      }
    }
    s->blocks[block->index].end = position;
    const ir_block *succ = sole_successor(s, block);
    if (!succ) continue;
    ir_each_phi(phi, succ) {
      if (ir_defs(phi)->bank == s->bank)
        vec_push(scratch, s->uses[ir_src(phi, ir_pred_index(succ, s->graph, block))], position);
    }
  }
}

static uint32_t first_use_from(const spiller *s, ir_value v, uint32_t position) {
  const u32_vec *uses = &s->uses[v];
  uint32_t low = 0;
  for (uint32_t high = uses->count; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (uses->at[middle] < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < uses->count ? uses->at[low] : UINT32_MAX;
}

/* Inside a loop, a use in the next iteration is nearer than any use behind the loop. */
static uint64_t distance_to_use(const spiller *s, ir_value v, const ir_block *block, uint32_t position) {
  uint32_t next = first_use_from(s, v, position);
  uint64_t distance = 0;
  for (const ir_loop *loop = block->loop; loop; loop = loop->parent, distance += LEAVING_A_LOOP) {
    uint32_t start = s->blocks[loop->header->index].start;
    uint32_t end = s->blocks[loop->last->index].end;
    if (next <= end) break;
    uint32_t again =
        ir_loop_contains(loop, ir_def_of(s->f, v)->block) ? UINT32_MAX : first_use_from(s, v, start);
    if (again <= end) return distance + (end - position) + (again - start);
  }
  return distance + (next - position);
}

/* What costs no store, or no memory access at all, goes sooner. */
static uint64_t eviction_merit(const spiller *s, ir_value v, const ir_block *block, uint32_t position) {
  unsigned weight = is_made_anew(s, ir_def_of(s->f, v)) ? 16 : 2 + (s->residences[v] != IN_REGISTER);
  return (distance_to_use(s, v, block, position) + 1) * weight;
}

static void leave_in_memory(spiller *s, ir_value v) {
  if (s->residences[v] == IN_REGISTER) s->residences[v] = SPILLED;
  s->changed = true;
}

/* Values with a tally are exempt. Returns the one evicted, or 0 if there is none to take. */
static ir_value evict(spiller *s, const ir_block *block, uint32_t position) {
  ir_value best = 0;
  uint64_t best_merit = 0;
  for (uint32_t i = 0; i < s->in_registers.count; i++) {
    ir_value v = s->in_registers.members[i];
    uint64_t merit = s->tally[v] ? 0 : eviction_merit(s, v, block, position);
    if (merit <= best_merit) continue;
    best = v;
    best_merit = merit;
  }
  if (!best) return 0;
  value_set_remove(&s->in_registers, best);
  leave_in_memory(s, best);
  return best;
}

static ir_inst *slot_access(const spiller *s, ir_op op, ir_value v, ir_value owner) {
  ir_inst *inst = ir_inst_new(s->f, op, op == IR_RELOAD, op == IR_SPILL);
  inst->operands[0] = (ir_operand){.value = v, .reg = REG_NONE, .bank = s->bank};
  inst->imm = owner;
  inst->offset = (int32_t)owner;
  return inst;
}

static void reload(const spiller *s, ir_inst *before, ir_value v) {
  const ir_inst *def = ir_def_of(s->f, v);
  ir_inst *inst = is_made_anew(s, def) ? arena_copy(&s->f->arena, def, sizeof *def + 2 * sizeof(ir_operand))
                                       : slot_access(s, IR_RELOAD, v, v);
  ir_insert(before->block, before, inst);
}

/* How many values a call can leave in registers. */
static unsigned room_across(const spiller *s, const ir_inst *call) {
  regset room = gcn_of(s->f)->allocatable;
  regset clobbers = gcn_call_clobbers(s->f, call);
  regset_subtract(&room, &clobbers);
  regset_subtract(&room, &call->call->layout->arguments.registers);
  return bankset_count(bankset_of(&room, s->bank));
}

/* The registers that the instruction needs with everything else evicted. */
static unsigned own_demand(const spiller *s, const ir_inst *inst) {
  unsigned count = gcn_extra_registers(s->f, inst, s->bank);
  ir_each_src(src, inst) count += is_ours(s, src) && !s->tally[src->value]++;
  ir_each_src(src, inst) s->tally[src->value] = 0;
  return count;
}

static void require_enough(spiller *s) {
  unsigned least = 2; /* a phi in a slot takes one register on the edge, beside one that stays */
  ir_each_block(block, s->f) {
    for (ir_inst *inst = ir_first_after_phis(block); inst; inst = inst->next) {
      unsigned own = inst->def_count + inst->src_count > least ? own_demand(s, inst) : 0;
      least = MAX(least, own);
    }
  }
  if (least > s->limit) gcn_stretch_budget(s->f, s->bank, least - s->limit);
  s->limit = MAX(s->limit, least);
}

static void visit_instruction(spiller *s, ir_inst *inst) {
  value_set *in_registers = &s->in_registers;
  job_poll(ir_job(s->f));
  ir_each_src(src, inst) {
    if (!is_ours(s, src)) continue;
    s->tally[src->value] = 1;
    if (value_set_add(in_registers, src->value)) reload(s, inst, src->value);
  }
  unsigned extra = gcn_extra_registers(s->f, inst, s->bank);
  while (in_registers->count + extra > s->limit) job_check(ir_job(s->f), evict(s, inst->block, inst->mark));
  ir_each_src(src, inst) {
    s->tally[src->value] = 0;
    if (src->bank == s->bank && (src->flags & IR_KILL)) value_set_remove(in_registers, src->value);
  }
  for (unsigned room = inst->op == IR_CALL ? room_across(s, inst) : s->limit; in_registers->count > room;)
    evict(s, inst->block, inst->mark + 1);
  ir_each_def(def, inst) {
    if (def->bank == s->bank && !(def->flags & IR_KILL)) value_set_add(in_registers, def->value);
  }
}

/* Starts from the live values that every predecessor seen so far has in a register. */
static void inherit(spiller *s, const ir_block *block) {
  unsigned seen = 0;
  const ir_block_vec *preds = &block->edges[s->graph].preds;
  vec_each(pred, *preds) {
    seen += (*pred)->index < block->index;
    vec_each(v, s->blocks[(*pred)->index].at_exit) s->tally[*v]++;
  }
  vec_each(v, s->live->blocks[block->index].in[s->bank]) {
    if (s->tally[*v] == seen) value_set_add(&s->in_registers, *v);
  }
  vec_each(pred, *preds) {
    vec_each(v, s->blocks[(*pred)->index].at_exit) s->tally[*v] = 0;
  }
}

/* Backwards, so that an inner loop is complete when its header hands it to the loop around. */
static void survey_loops(const spiller *s) {
  ir_each_block(block, s->f) s->blocks[block->index].loop_room = s->limit;
  ir_each_block_reverse(block, s->f) {
    if (!block->loop) continue;
    block_state *own = &s->blocks[block->loop->header->index];
    own->loop_pressure = MAX(own->loop_pressure, s->live->blocks[block->index].pressure[s->bank]);
    ir_each_inst(inst, block) {
      unsigned across = inst->op == IR_CALL ? room_across(s, inst) : s->limit;
      own->loop_room = MIN(own->loop_room, across);
    }
    if (!ir_is_loop_header(block) || !block->loop->parent) continue;
    block_state *outer = &s->blocks[block->loop->parent->header->index];
    outer->loop_pressure = MAX(outer->loop_pressure, own->loop_pressure);
    outer->loop_room = MIN(outer->loop_room, own->loop_room);
  }
}

/* What is evicted inside a loop is reloaded on every way round, so make room before entering. */
static void make_room_for_loop(spiller *s, const ir_block *header) {
  unsigned most = s->blocks[header->index].loop_pressure;
  unsigned room = s->blocks[header->index].loop_room;
  enum { TUPLE_SLACK = 2 };
  unsigned absent = s->live->blocks[header->index].in[s->bank].count - s->in_registers.count;
  for (; most + TUPLE_SLACK > room + absent; absent++) {
    if (!evict(s, header, s->blocks[header->index].start)) break;
  }
}

static void admit_phis(spiller *s, const ir_block *block) {
  ir_each_phi(phi, block) {
    if (ir_defs(phi)->bank == s->bank) value_set_add(&s->in_registers, ir_def(phi, 0));
  }
  /* Filling a phi's slot on an edge takes a register. */
  for (unsigned limit = s->limit; s->in_registers.count > limit;) {
    ir_value v = evict(s, block, s->blocks[block->index].start);
    const ir_inst *def = ir_def_of(s->f, v);
    if (def->op != IR_PHI || def->block != block) continue;
    s->residences[v] = PHI_IN_SLOT;
    limit = s->limit - 1;
  }
}

static u32_vec snapshot(const spiller *s) {
  uint32_t count = s->in_registers.count;
  return (u32_vec){arena_copy(ir_scratch(s->f), s->in_registers.members, count * sizeof(ir_value)), count,
                   count};
}

static void visit_block(spiller *s, const ir_block *block) {
  value_set_clear(&s->in_registers);
  inherit(s, block);
  if (ir_is_loop_header(block)) make_room_for_loop(s, block);
  admit_phis(s, block);
  s->blocks[block->index].at_entry = snapshot(s);
  for (ir_inst *inst = ir_first_after_phis(block); inst; inst = inst->next) visit_instruction(s, inst);
  s->blocks[block->index].at_exit = snapshot(s);
}

static bool lives_in_slot(const spiller *s, const ir_inst *phi) {
  return ir_defs(phi)->bank == s->bank && s->residences[ir_def(phi, 0)] == PHI_IN_SLOT;
}

static bool feeds_a_phi_beside_it(const ir_inst *phi) {
  ir_each_phi(other, phi->block) {
    ir_each_src(src, other) {
      if (other != phi && src->value == ir_def(phi, 0)) return true;
    }
  }
  return false;
}

/* Stores the phi's source on the edge. `phi->imm` names the slot. */
static void fill_phi_slot(spiller *s, const ir_inst *phi, const ir_block *pred, unsigned index,
                          bool from_register) {
  ir_value v = ir_src(phi, index);
  bool is_held = value_set_has(&s->in_registers, v);
  if (is_held != from_register) return;
  if (!is_held && ir_def_of(s->f, v)) reload(s, pred->last, v);
  ir_insert(pred->last->block, pred->last, slot_access(s, IR_SPILL, v, phi->imm));
}

/* Stores come first, from registers and then through one, so that pressure only falls until the reloads. */
static void couple_edge(spiller *s, const ir_block *block, unsigned index) {
  const ir_block *pred = block->edges[s->graph].preds.at[index];
  value_set_clear(&s->in_registers);
  vec_each(v, s->blocks[pred->index].at_exit) value_set_add(&s->in_registers, *v);
  for (int from_register = 1; from_register >= 0; from_register--) {
    ir_each_phi(phi, block) {
      if (lives_in_slot(s, phi)) fill_phi_slot(s, phi, pred, index, from_register);
    }
  }
  vec_each(entering, s->blocks[block->index].at_entry) {
    const ir_inst *def = ir_def_of(s->f, *entering);
    ir_value v = def->op == IR_PHI && def->block == block ? ir_src(def, index) : *entering;
    if (ir_def_of(s->f, v) && value_set_add(&s->in_registers, v)) reload(s, pred->last, v);
  }
}

/* An edge may read a phi's old value after writing its new one. Such a phi arrives in a slot of its own. */
static void couple_edges(spiller *s, ir_block *block) {
  ir_each_phi(phi, block) {
    if (lives_in_slot(s, phi))
      phi->imm = feeds_a_phi_beside_it(phi) ? ir_value_new(s->f, 32) : ir_def(phi, 0);
  }
  for (unsigned i = 0; i < block->edges[s->graph].preds.count; i++) couple_edge(s, block, i);
}

static void store_after_definition(const spiller *s, ir_value v) {
  ir_inst *def = ir_def_of(s->f, v);
  if (is_made_anew(s, def)) return;
  bool awaits_scratch = def->op == IR_PARAMS && s->f->is_entry && s->bank == IR_BANK_VECTOR;
  ir_builder b = ir_after(s->f, awaits_scratch ? gcn_of(s->f)->set_up_end : def);
  ir_insert(b.block, b.before, slot_access(s, IR_SPILL, v, v));
}

static void remove_phi_in_slot(const spiller *s, ir_value v) {
  ir_inst *phi = ir_def_of(s->f, v);
  ir_builder b = ir_after(s->f, phi);
  if (phi->imm != v) {
    ir_insert(b.block, b.before, slot_access(s, IR_RELOAD, v, phi->imm));
    ir_insert(b.block, b.before, slot_access(s, IR_SPILL, v, v));
  }
  ir_unlink(phi);
}

bool gcn_may_spill(const ir_function *f, const liveness *live, ir_bank bank) {
  return gcn_of(f)->has_calls ||
         live->demand[bank] > bankset_count(bankset_of(&gcn_of(f)->allocatable, bank));
}

bool gcn_spill(ir_function *f, const liveness *live, ir_bank bank) {
  spiller s = {
      .f = f, .live = live, .bank = bank, .graph = gcn_graph_of(bank), .value_count = f->values.count};
  s.limit = bankset_count(bankset_of(&gcn_of(f)->allocatable, bank));

  arena *scratch = ir_scratch(f);
  s.blocks = arena_new(scratch, block_state, f->blocks.count);
  s.uses = arena_new(scratch, u32_vec, s.value_count);
  s.residences = arena_new(scratch, uint8_t, s.value_count);
  s.tally = arena_new(scratch, uint32_t, s.value_count);
  s.in_registers = value_set_new(f);
  require_enough(&s);
  number_positions(&s);
  survey_loops(&s);
  ir_each_block(block, f) visit_block(&s, block);
  if (!s.changed) return false;
  ir_each_block(block, f) {
    if (block->edges[s.graph].preds.count > 1) couple_edges(&s, block);
  }
  for (ir_value v = 1; v < s.value_count; v++) {
    if (s.residences[v] == SPILLED) store_after_definition(&s, v);
    if (s.residences[v] == PHI_IN_SLOT) remove_phi_in_slot(&s, v);
  }
  gcn_pack_spill_slots(f, bank);
  return true;
}
