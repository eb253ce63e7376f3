/* Applies the rules of targets/gcn/hazards.lua. The state is the list of rules that are open, each with
 * the registers that it watches and how long it has left. */
#include "gcn/late/late.h"

enum { MAX_NOP_STATES = 8, UNLIMITED = UINT8_MAX };

typedef struct open_hazard {
  gcn_span span;
  uint8_t rule;
  bool armed; /* its `via` has been seen, or it has none */
  uint8_t wait_states, vector_alus, transcendentals;
} open_hazard;

typedef vec(open_hazard) hazard_state;

typedef struct checker {
  gcn_flow flow;
  gcn_stream *s;
  const hazard_rule *rules;
  uint32_t active;       /* the rules whose instructions the function has */
  uint32_t openers;      /* an instruction with none of these classes opens no rule */
  hazard_state *entries; /* by block */
  hazard_state now;
  gcn_inst **current, **end; /* among the old instructions of the block */
} checker;

/* What an instruction needs around it. */
typedef struct remedy {
  unsigned nops, counters_before, counters_after;
  unsigned fixes; /* a bit for each hazard_fix */
} remedy;

static bool has_all(uint32_t classes, uint32_t wanted) { return (classes & wanted) == wanted; }

static unsigned counter_of(hazard_fix fix) {
  switch (fix) {
  case HAZARD_FIX_VM_VSRC: return DEPCTR_VM_VSRC;
  case HAZARD_FIX_VA_VDST: return DEPCTR_VA_VDST;
  case HAZARD_FIX_SA_SDST: return DEPCTR_SA_SDST;
  case HAZARD_FIX_VA_SDST: return DEPCTR_VA_SDST;
  case HAZARD_FIX_VA_VCC: return DEPCTR_VA_VCC;
  default: return 0;
  }
}

/* Returns how many spans there are at `*spans`, which may come to point at `single`. */
static unsigned operands_of(const gcn_inst *inst, hazard_operands which, const gcn_span **spans,
                            gcn_span *single) {
  *spans = inst->spans + (which != HAZARD_WRITES ? inst->write_count : 0);
  if (which == HAZARD_WRITES) return inst->write_count;
  if (which == HAZARD_READS) return inst->span_count - inst->write_count;
  if (which == HAZARD_FACTORS) {
    const isa_operand *sum = &inst->isa.srcs[isa_info_of(inst->isa.op)->src_count - 1];
    return inst->span_count - inst->write_count - (sum->kind == ISA_REGISTER);
  }
  const isa_operand *operand = &inst->isa.srcs[which == HAZARD_DATA   ? ISA_DATA
                                               : which == HAZARD_LANE ? 1
                                                                      : 2];
  *spans = single;
  *single = (gcn_span){operand->reg, operand->dwords};
  if (which == HAZARD_MASK && (inst->classes & GCN_DIV_FMAS)) *single = (gcn_span){REG_VCC, 2};
  return operand->kind == ISA_REGISTER || (inst->classes & GCN_DIV_FMAS);
}

static bool breaks(const gcn_inst *inst, const hazard_rule *rule, const open_hazard *open) {
  if (!open->armed || !has_all(inst->classes, rule->second)) return false;
  if (rule->meets == HAZARD_NONE) return true;
  const gcn_span *spans;
  gcn_span single;
  for (unsigned i = operands_of(inst, rule->meets, &spans, &single); i--;)
    if (gcn_spans_overlap(spans[i], open->span)) return true;
  return false;
}

static remedy remedy_for(const checker *k, const gcn_inst *inst) {
  remedy needed = {0};
  vec_each(open, k->now) {
    const hazard_rule *rule = &k->rules[open->rule];
    if (!breaks(inst, rule, open)) continue;
    if (rule->fix == HAZARD_FIX_NOPS) needed.nops = MAX(needed.nops, open->wait_states);
    needed.fixes |= 1U << rule->fix;
    *(rule->fix_after ? &needed.counters_after : &needed.counters_before) |= counter_of(rule->fix);
  }
  return needed;
}

/* Returns whether any is left. */
static bool count_down(uint8_t *left, unsigned passed) {
  if (*left != UNLIMITED) *left = (uint8_t)(*left > passed ? *left - passed : 0);
  return *left;
}

static void let_pass(checker *k, const gcn_inst *inst) {
  unsigned wait_states = inst->isa.op == ISA_S_NOP ? (unsigned)inst->isa.imm + 1 : 1;
  unsigned busy = inst->isa.op == ISA_S_WAITCNT_DEPCTR ? (unsigned)inst->isa.imm : DEPCTR_NO_WAIT;
  uint32_t classes = inst->classes, kept = 0;
  vec_each(open, k->now) {
    const hazard_rule *rule = &k->rules[open->rule];
    unsigned counter = counter_of(rule->closed_by_wait);
    open->armed |= has_all(classes, rule->via);
    if (!(classes & rule->closed_by) && (!counter || (busy & counter)) &&
        count_down(&open->wait_states, wait_states) &&
        count_down(&open->vector_alus, (classes & GCN_VALU) != 0) &&
        count_down(&open->transcendentals, (classes & GCN_TRANSCENDENTAL) != 0))
      k->now.at[kept++] = *open;
  }
  k->now.count = kept;
}

/* Returns whether the state grew. */
static bool add_open(const checker *k, hazard_state *state, open_hazard added) {
  vec_each(open, *state) {
    if (open->rule != added.rule || open->armed != added.armed || open->span.first != added.span.first ||
        open->span.count != added.span.count)
      continue;
    bool grows = added.wait_states > open->wait_states || added.vector_alus > open->vector_alus ||
                 added.transcendentals > open->transcendentals;
    open->wait_states = MAX(open->wait_states, added.wait_states);
    open->vector_alus = MAX(open->vector_alus, added.vector_alus);
    open->transcendentals = MAX(open->transcendentals, added.transcendentals);
    return grows;
  }
  vec_push(&k->s->arena, *state, added);
  return true;
}

static uint8_t limit(uint8_t count) { return count ? count : UNLIMITED; }

static open_hazard newly_open(const checker *k, unsigned index) {
  const hazard_rule *rule = &k->rules[index];
  return (open_hazard){rule->registers,          (uint8_t)index,           !rule->via,
                       limit(rule->wait_states), limit(rule->vector_alus), limit(rule->transcendentals)};
}

/* Whether the rule's wait states pass within the block before any instruction could break it. */
static bool lapses_unmet(const checker *k, const hazard_rule *rule) {
  if (!rule->wait_states || k->end - k->current <= rule->wait_states) return false;
  for (unsigned i = 0; i <= rule->wait_states; i++)
    if (has_all(k->current[i]->classes, rule->second) || k->current[i]->role != GCN_ORDINARY) return false;
  return true;
}

static void open_rule(checker *k, unsigned index, const gcn_inst *inst) {
  const hazard_rule *rule = &k->rules[index];
  open_hazard open = newly_open(k, index);
  if (rule->marks == HAZARD_NONE) {
    add_open(k, &k->now, open);
    return;
  }
  const gcn_span *spans;
  gcn_span single;
  for (unsigned i = operands_of(inst, rule->marks, &spans, &single); i--;) {
    open.span = spans[i];
    if (gcn_spans_overlap(open.span, rule->registers)) add_open(k, &k->now, open);
  }
}

static void emit(checker *k, gcn_inst *inst) {
  gcn_flow_emit(&k->flow, inst);
  if (k->now.count) let_pass(k, inst);
  if (!(inst->classes & k->openers)) return;
  for (uint32_t rules = k->active; rules; rules &= rules - 1) {
    unsigned index = trailing_zeros(rules);
    const hazard_rule *rule = &k->rules[index];
    if (has_all(inst->classes, rule->first) && !lapses_unmet(k, rule)) open_rule(k, index, inst);
  }
}

static void emit_counter_wait(checker *k, unsigned counters) {
  if (counters) emit(k, gcn_control(k->s, ISA_S_WAITCNT_DEPCTR, DEPCTR_NO_WAIT & ~counters));
}

static void emit_nops(checker *k, unsigned wait_states) {
  for (unsigned left = wait_states; left; left -= MIN(left, MAX_NOP_STATES))
    emit(k, gcn_control(k->s, ISA_S_NOP, MIN(left, MAX_NOP_STATES) - 1));
}

static void emit_move(checker *k, isa_op op, isa_operand to, isa_operand from) {
  gcn_inst *move = gcn_inst_new(k->s, op);
  move->isa.defs[0] = to;
  move->isa.srcs[0] = from;
  gcn_summarise(k->s, move);
  emit(k, move);
}

/* A v_nop would be dropped before it reaches the vector ALU. The move in its place reads what the
 * instruction reads, so the instruction's other remedies cover it too. */
static void emit_with_remedy(checker *k, gcn_inst *inst) {
  remedy needed = remedy_for(k, inst);
  if (!needed.fixes) {
    emit(k, inst);
    return;
  }
  emit_counter_wait(k, needed.counters_before);
  isa_operand source = isa_register(inst->isa.srcs[0].reg, 1);
  if (needed.fixes & 1 << HAZARD_FIX_MOVE) emit_move(k, ISA_V_MOV_B32, source, source);
  if (needed.fixes & 1 << HAZARD_FIX_SCALAR_MOVE)
    emit_move(k, ISA_S_MOV_B32, isa_register(REG_NULL, 1), isa_constant(0));
  if (needed.fixes & 1 << HAZARD_FIX_VECTOR_NOP) emit_move(k, ISA_V_NOP, (isa_operand){0}, (isa_operand){0});
  if (needed.fixes & 1 << HAZARD_FIX_STORE_WAIT) emit(k, gcn_control(k->s, ISA_S_WAITCNT_VSCNT, 0));
  emit_nops(k, needed.nops);
  emit(k, inst);
  emit_counter_wait(k, needed.counters_after);
}

static void flow_into(checker *k, uint32_t block) {
  vec_each(open, k->now)
    if (add_open(k, &k->entries[block], *open)) gcn_flow_revisit(&k->flow, block);
}

/* The other side of a call or a return knows nothing of what is open here. The jump is one wait state. */
static void close_before_leaving(checker *k) {
  unsigned counters = 0, wait_states = 1;
  vec_each(open, k->now) {
    const hazard_rule *rule = &k->rules[open->rule];
    if (open->armed) counters |= counter_of(rule->closed_by_wait);
    if (open->armed && rule->fix == HAZARD_FIX_NOPS) wait_states = MAX(wait_states, open->wait_states);
  }
  emit_counter_wait(k, counters);
  emit_nops(k, wait_states - 1);
}

/* Another compiler's code does not do the same for us. */
static void open_after_arriving(checker *k) {
  for (uint32_t rules = k->active; rules; rules &= rules - 1)
    if (k->rules[trailing_zeros(rules)].across_calls)
      add_open(k, &k->now, newly_open(k, trailing_zeros(rules)));
}

/* Keeps instructions for as long as no rule can be open. Returns whether any are left. */
static bool pass_harmless(checker *k) {
  gcn_inst **first = k->current, **it = first;
  while (!k->now.count && it < k->end && !((*it)->classes & k->openers) && (*it)->role != GCN_CALL) it++;
  if (it > first) gcn_flow_keep(&k->flow, first, it);
  k->current = it;
  return it < k->end;
}

static void rewrite_block(gcn_flow *flow, uint32_t block) {
  checker *k = (checker *)flow;
  k->now.count = 0;
  vec_each(open, k->entries[block]) vec_push(&k->s->arena, k->now, *open);
  if (!block && !k->s->function->layout->entry) open_after_arriving(k);
  gcn_inst_vec old = k->s->blocks.at[block].insts;
  for (k->current = old.at, k->end = old.at + old.count; pass_harmless(k); k->current++) {
    gcn_inst *inst = *k->current;
    if (inst->role == GCN_CALL || inst->role == GCN_LEAVE) close_before_leaving(k);
    if (k->now.count)
      emit_with_remedy(k, inst);
    else
      emit(k, inst);
    if (inst->role == GCN_CALL) open_after_arriving(k);
    if (inst->role == GCN_BRANCH) flow_into(k, inst->target);
  }
  if (block + 1 < k->s->blocks.count && gcn_falls_through(&k->s->blocks.at[block])) flow_into(k, block + 1);
}

/* The instruction that would need the wait states may be another function's. */
static bool can_apply(const gcn_stream *s, const hazard_rule *rule) {
  if (rule->wave_size && rule->wave_size != s->function->wave_size) return false;
  if (rule->feature != FEATURE_COUNT && !chip_has(s->chip, rule->feature)) return false;
  uint32_t second = s->meets_other_code && rule->fix == HAZARD_FIX_NOPS ? 0 : rule->second;
  return has_all(s->classes, (rule->across_calls ? 0 : rule->first) | rule->via | second);
}

/* One class that whatever opens the rule has. The later in gcn_class, the rarer as a rule. */
static uint32_t telling_class(const hazard_rule *rule) {
  return rule->first ? 1U << floor_log2(rule->first) : UINT32_MAX;
}

static void apply_rules(gcn_stream *s) {
  checker k = {.s = s, .rules = s->hazards->rules};
  for (unsigned i = 0; i < s->hazards->rule_count; i++) {
    if (!can_apply(s, &k.rules[i])) continue;
    k.active |= 1U << i;
    k.openers |= telling_class(&k.rules[i]);
  }
  if (!k.active) return;
  k.entries = arena_new(&s->arena, hazard_state, s->blocks.count);
  gcn_flow_run(&k.flow, s, rewrite_block);
}

static void run_hazards(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  gcn_stream *s = gcn_prepared_stream(c, f);
  if (gcn_has_quirk(s, QUIRK_PARTIAL_VCC_WRITES) && s->branches_on_vcc) gcn_refresh_vccz(s);
  if (gcn_has_quirk(s, QUIRK_WIDE_SHIFT_READS_ON) && chip_has(c->chip, FEATURE_UNIFIED_AGPRS))
    gcn_cover_wide_shifts(s);
  apply_rules(s);
  if (gcn_has_quirk(s, QUIRK_SOFT_CLAUSES) && chip_has(c->chip, FEATURE_XNACK)) gcn_break_soft_clauses(s);
  if (gcn_has_quirk(s, QUIRK_STALE_SGPR_READS)) gcn_wait_for_sgprs(s);
}

const pass gcn_hazards_pass = {
    .name = "hazards",
    .description = "keep apart the instructions that the hardware does not interlock",
    .needs = IR_HAS_CODE | IR_HAS_WAITS,
    .refuses = IR_HAS_HAZARD_FIXES,
    .gives = IR_HAS_HAZARD_FIXES,
    .run_on_function = run_hazards,
};
