/* Runs an ALU group: every slot reads, then every slot computes, then every slot writes. Floats flush their
 * denormals. */
#include <math.h>

#include "sim/r600/vliw.h"

typedef struct slot_values {
  const r600_alu *alu; /* null for an empty slot */
  const slot_meaning *meaning;
  uint64_t lanes;
  vector_register sources[3], result;
} slot_values;

static double real_of(uint32_t bits) { return sim_widen(sim_flushed(bits, SIM_SINGLE), SIM_SINGLE); }
static uint32_t bits_of(double real) {
  return (uint32_t)sim_flushed(sim_single_bits((float)real), SIM_SINGLE);
}

static uint64_t extended(const alu_operand *operand, uint32_t raw) {
  uint64_t bits = raw >> operand->shift & low_bits(operand->type.bits);
  return operand->type.kind == VALUE_SIGNED ? (uint64_t)sign_extend(bits, operand->type.bits) : bits;
}

static uint64_t widen_source(alu_workspace *space, const alu_operand *operand, const vector_register *from,
                             unsigned index) {
  alu_values *x = &space->results[0].alu;
  uint64_t dirty = 0;
  each_lane(lane, x->active) {
    if (is_float_type(operand->type))
      x->in[index][lane].f = real_of(from->value[lane]);
    else
      x->in[index][lane].u = extended(operand, from->value[lane]);
    space->source_poison[index][lane] = extended(operand, lane_poison(from, lane));
    dirty |= (uint64_t)(space->source_poison[index][lane] != 0) << lane;
  }
  return dirty;
}

static void compute(vliw *v, slot_values *slot, bool trans) {
  static const vector_register zeros;
  const alu_plan *plan = &slot->meaning->plan;
  alu_result *result = &v->workspace.results[0];
  alu_values *x = &result->alu;
  x->active = slot->lanes;
  x->count = floor_log2(slot->lanes) + 1;
  x->bits = plan->result.type.bits;
  x->source_bits = plan->sources[0].type.bits;
  x->is_signed = plan->sources[0].type.kind == VALUE_SIGNED;
  x->variant = plan->variant;
  x->narrow_trig = true;
  x->rounding = trans && slot->alu->op == R600_FLT_TO_INT ? SIM_TOWARD_ZERO : SIM_TO_NEAREST;
  uint64_t dirty[ALU_INPUTS] = {0};
  for (unsigned i = 0; i < plan->source_count; i++) {
    bool against_zero = i && slot->meaning->kind == SLOT_SELECT;
    dirty[i] = widen_source(&v->workspace, &plan->sources[i], against_zero ? &zeros : &slot->sources[i], i);
  }
  plan->compute(x);
  result->poisoned = result->flag_poison = 0;
  if (dirty[0] | dirty[1] | dirty[2]) alu_trace_poison(&v->workspace, plan, dirty, result);
  each_lane(lane, slot->lanes) {
    uint32_t value = is_float_type(plan->result.type) ? bits_of(x->out[lane].f) : (uint32_t)x->out[lane].u;
    if (slot->meaning->kind == SLOT_FLAG)
      lane_set(&slot->result, lane, (uint32_t)x->flag[lane].u, result->flag_poison >> lane & 1);
    else
      lane_set(&slot->result, lane, value, result->poisoned >> lane & 1 ? (uint32_t)result->poison[lane] : 0);
  }
}

/* ---- Results of a test ---- */

static uint64_t true_lanes(const slot_values *slot) {
  uint64_t lanes = 0;
  each_lane(lane, slot->lanes) lanes |= (uint64_t)(slot->result.value[lane] & 1) << lane;
  return lanes;
}

static void give_truth(slot_values *slot, uint32_t if_true, uint32_t if_false) {
  each_lane(lane, slot->lanes) lane_set(&slot->result, lane, slot->result.value[lane] ? if_true : if_false,
                                        lane_poison(&slot->result, lane) ? if_true ^ if_false : 0);
}

static void select_source(slot_values *slot) {
  each_lane(lane, slot->lanes) {
    const vector_register *chosen = &slot->sources[slot->result.value[lane] ? 1 : 2];
    const vector_register *other = &slot->sources[slot->result.value[lane] ? 2 : 1];
    uint32_t doubt = lane_poison(&slot->result, lane)
                         ? (chosen->value[lane] ^ other->value[lane]) | lane_poison(other, lane)
                         : 0;
    lane_set(&slot->result, lane, chosen->value[lane], lane_poison(chosen, lane) | doubt);
  }
}

static void set_predicate(const vliw *v, clause_state *clause, slot_values *slot) {
  uint64_t passed = true_lanes(slot), undefined = slot->result.poisoned & slot->lanes;
  if (slot->alu->update_exec) {
    if (undefined)
      vliw_fault(v, "an undefined value decides whether lane %u runs", trailing_zeros(undefined));
    clause->next_active = (clause->next_active & ~slot->lanes) | passed;
  }
  if (slot->alu->update_predicate) {
    clause->predicate = (clause->predicate & ~slot->lanes) | passed;
    clause->predicate_poison = (clause->predicate_poison & ~slot->lanes) | undefined;
  }
  give_truth(slot, 0, sim_single_bits(1));
}

static void kill(const vliw *v, vliw_wave *w, slot_values *slot) {
  if (v->program->stage != ABI_STAGE_PS) vliw_fault(v, "only a pixel shader may kill");
  if (!v->program->kills) vliw_fault(v, "the program's configuration does not enable kills");
  each_lane(lane, slot->lanes) vliw_defined(v, &slot->result, lane, "the condition of a kill");
  w->valid &= ~true_lanes(slot);
  give_truth(slot, sim_single_bits(1), 0);
}

/* ---- Slots that work together ---- */

static void reduce(slot_values *slots, slot_kind kind) {
  each_lane(lane, slots[0].lanes) {
    double total = real_of(slots[0].result.value[lane]);
    uint32_t poison = lane_poison(&slots[0].result, lane);
    for (unsigned i = 1; i < CHANNELS; i++) {
      double part = real_of(slots[i].result.value[lane]);
      total = kind == SLOT_DOT ? total + part : fmax(total, part);
      poison |= lane_poison(&slots[i].result, lane);
    }
    for (unsigned i = 0; i < CHANNELS; i++)
      lane_set(&slots[i].result, lane, bits_of(total), poison ? UINT32_MAX : 0);
  }
}

/* The slots' first sources are z, z, x and y. Their results are t, s, twice the major axis, and the face. */
static void map_cube(vliw *v, slot_values *slots) {
  static const char *const operations[CHANNELS] = {"v_cubetc_f32", "v_cubesc_f32", "v_cubema_f32",
                                                   "v_cubeid_f32"};
  const vector_register *axes[3] = {&slots[2].sources[0], &slots[3].sources[0], &slots[0].sources[0]};
  const alu_operand real = {.type = {VALUE_FLOAT, 32}};
  alu_values *x = &v->workspace.results[0].alu;
  uint64_t dirty = 0;
  for (unsigned i = 0; i < 3; i++) dirty |= widen_source(&v->workspace, &real, axes[i], i);
  for (unsigned i = 0; i < CHANNELS; i++) {
    operation_binding binding;
    job_check(v->dispatch->job, operation_find(operations[i], &binding));
    x->variant = operation_variant(&binding);
    binding.operation->compute(x);
    each_lane(lane, x->active)
        lane_set(&slots[i].result, lane, bits_of(x->out[lane].f), dirty >> lane & 1 ? UINT32_MAX : 0);
  }
}

/* Each pair of slots has j and then i as its first sources. */
static void interpolate(const vliw *v, slot_values *slots, unsigned channel) {
  slot_values *slot = &slots[channel];
  const vector_register *j = &slots[channel & 2].sources[0], *i = &slots[channel | 1].sources[0];
  double p[3];
  for (unsigned which = 0; which < 3; which++)
    p[which] = vliw_parameter(v, slot->alu->srcs[1].select, which, channel);
  bool upper = slot->alu->op == R600_INTERP_ZW || slot->alu->op == R600_INTERP_Z;
  bool single = slot->alu->op == R600_INTERP_X || slot->alu->op == R600_INTERP_Z;
  bool computed = upper == (channel >= 2) && !(single && channel % 2);
  each_lane(lane, slot->lanes) lane_set(
      &slot->result, lane, bits_of(p[0] + p[1] * real_of(i->value[lane]) + p[2] * real_of(j->value[lane])),
      !computed || lane_poison(i, lane) || lane_poison(j, lane) ? UINT32_MAX : 0);
}

static void add_next_channel(const vliw *v, slot_values *slots, unsigned channel) {
  if (channel + 1 >= CHANNELS || !slots[channel + 1].alu)
    vliw_fault(v, "the next channel has no result to add");
  vector_register *sum = &slots[channel].result;
  const vector_register *next = &slots[channel + 1].result;
  each_lane(lane, slots[channel].lanes)
      lane_set(sum, lane, sum->value[lane] + next->value[lane],
               lane_poison(sum, lane) || lane_poison(next, lane) ? UINT32_MAX : 0);
}

static void finish(vliw *v, vliw_wave *w, slot_values *slots, unsigned index) {
  slot_values *slot = &slots[index];
  switch (slot->meaning->kind) {
  case SLOT_SET_FLOAT: give_truth(slot, sim_single_bits(1), 0); break;
  case SLOT_SET_MASK: give_truth(slot, UINT32_MAX, 0); break;
  case SLOT_SELECT: select_source(slot); break;
  case SLOT_PREDICATE: set_predicate(v, &w->clause, slot); break;
  case SLOT_KILL: kill(v, w, slot); break;
  case SLOT_DOT:
  case SLOT_MAXIMUM:
    if (!index) reduce(slots, slot->meaning->kind);
    break;
  case SLOT_CUBE:
    v->workspace.results[0].alu.active = slot->lanes;
    if (!index) map_cube(v, slots);
    break;
  case SLOT_INTERPOLATE: interpolate(v, slots, index); break;
  case SLOT_ADD_NEXT: add_next_channel(v, slots, index); break;
  case SLOT_LDS: vliw_run_lds(v, w, slot->alu, slot->sources, slot->lanes); break;
  case SLOT_BARRIER:
    if (w->clause.lanes != w->present) vliw_fault(v, "only some lanes of the wave reach this barrier");
    w->at_barrier = true;
    break;
  default: break;
  }
}

/* ---- Writing ---- */

static void modify_result(slot_values *slot) {
  static const double factors[] = {1, 2, 4, 0.5};
  unsigned omod = slot->alu->omod | slot->meaning->omod;
  if (!omod && !slot->alu->clamp) return;
  each_lane(lane, slot->lanes) {
    double value = real_of(slot->result.value[lane]) * factors[omod];
    if (slot->alu->clamp) value = value > 1 ? 1 : value > 0 ? value : 0;
    lane_set(&slot->result, lane, bits_of(value), lane_poison(&slot->result, lane) ? UINT32_MAX : 0);
  }
}

static void copy_lanes(vector_register *to, const vector_register *from, uint64_t lanes) {
  each_lane(lane, lanes) lane_set(to, lane, from->value[lane], lane_poison(from, lane));
}

static void write_result(const vliw *v, vliw_wave *w, slot_values *slot, unsigned index) {
  clause_state *clause = &w->clause;
  const r600_alu *alu = slot->alu;
  slot_kind kind = slot->meaning->kind;
  if (kind >= SLOT_LDS) return;
  if (kind == SLOT_INDEX) {
    if (!clause->has_index) lanes_undefine(&clause->index);
    copy_lanes(&clause->index, &slot->result, slot->lanes);
    clause->has_index = true;
    lanes_undefine(&slot->result);
  }
  modify_result(slot);
  if (alu->write && !alu->dst_relative)
    copy_lanes(vliw_gpr(w, alu->dst_gpr, alu->dst_channel), &slot->result, slot->lanes);
  each_lane(lane, alu->write && alu->dst_relative ? slot->lanes : 0) copy_lanes(
      vliw_gpr(w, vliw_indexed_gpr(v, w, alu->dst_gpr, lane), alu->dst_channel), &slot->result, 1ULL << lane);
  if (slot->lanes != clause->lanes) lanes_undefine(&clause->previous[index]);
  copy_lanes(&clause->previous[index], &slot->result, slot->lanes);
  clause->forwarded |= 1 << index;
}

static uint64_t predicated_lanes(const vliw *v, const clause_state *clause, const r600_alu *alu) {
  if (alu->predicate == R600_PREDICATE_OFF) return clause->lanes;
  uint64_t undefined = clause->predicate_poison & clause->lanes;
  if (undefined) vliw_fault(v, "an undefined value decides whether lane %u runs", trailing_zeros(undefined));
  return clause->lanes & (alu->predicate == R600_PREDICATE_ONE ? clause->predicate : ~clause->predicate);
}

/* Returns whether a source pops the LDS queue. */
static bool read_slot(vliw *v, const vliw_wave *w, slot_values *slot) {
  bool pops = false;
  slot->lanes = predicated_lanes(v, &w->clause, slot->alu);
  slot->result.poisoned = 0;
  for (unsigned i = 0; i < r600_info_of(slot->alu->op)->src_count; i++) {
    const r600_source *source = &slot->alu->srcs[i];
    vliw_read_source(v, w, source, slot->lanes, &slot->sources[i]);
    pops |= source->select == R600_SELECT_POP_A || source->select == R600_SELECT_POP_B;
  }
  return pops;
}

void vliw_run_group(vliw *v, vliw_wave *w, const vliw_group *group) {
  slot_values slots[R600_MAX_SLOTS];
  bool pops = false;
  for (unsigned i = 0; i < R600_MAX_SLOTS; i++) slots[i].alu = NULL;
  for (unsigned i = 0; i < group->code.count; i++) {
    slot_values *slot = &slots[group->slots[i]];
    v->alu = slot->alu = &group->code.alus[i];
    slot->meaning = group->meanings[i];
    pops |= read_slot(v, w, slot);
    if (slot->lanes && slot->meaning->kind < SLOT_LDS) compute(v, slot, group->slots[i] == R600_SLOT_T);
  }
  w->clause.queue_head += pops;
  w->clause.forwarded = 0;
  for (unsigned i = R600_MAX_SLOTS; i--;)
    if ((v->alu = slots[i].alu)) finish(v, w, slots, i);
  for (unsigned i = 0; i < R600_MAX_SLOTS; i++)
    if ((v->alu = slots[i].alu)) write_result(v, w, &slots[i], i);
  v->alu = NULL;
}
