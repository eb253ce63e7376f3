/* Inserts the waits for memory results. A counter counts operations in flight; where they complete in
 * order, waiting until no more are left than were issued after the one that is needed is enough. The state
 * is the short list of registers that operations in flight will write. */
#include "gcn/late/late.h"

/* Kinds of operation. Those that share a counter keep their order only among their own kind. */
enum event {
  EVENT_VMEM = 1 << 0,
  EVENT_LDS = 1 << 1,
  EVENT_SMEM = 1 << 2, /* these three keep no order at all */
  EVENT_FLAT = 1 << 3,
  EVENT_EXPORT = 1 << 4,
  EVENT_MESSAGE = 1 << 5,
  EVENT_UNORDERED = EVENT_SMEM | EVENT_FLAT | EVENT_EXPORT,
};

/* Loads that take the same path also write their registers in order. */
typedef enum load_path { PATH_NONE, PATH_PLAIN, PATH_SAMPLER, PATH_BVH, PATH_PARAMETER } load_path;

typedef struct pending {
  gcn_span span;
  uint8_t counter; /* chip_counter */
  uint8_t path;    /* load_path */
  uint8_t later;   /* the fewest operations that the counter can have counted since */
} pending;

typedef struct wait_state {
  vec(pending) pending;
  uint8_t events[COUNTER_COUNT]; /* of what may be in flight */
} wait_state;

typedef struct counts {
  uint8_t of[8]; /* by counter: how many may be left, or ISA_NO_WAIT */
} counts;

typedef struct waiter {
  gcn_flow flow;
  gcn_stream *s;
  wait_state *entries; /* by block */
  wait_state now;
  uint64_t filter[2];              /* a bit for each pending register's number modulo 64: scalar, vector */
  counts wanted;                   /* before the next instruction */
  uint8_t counters[COUNTER_COUNT]; /* the one that does each one's job on this chip */
  uint8_t most[COUNTER_COUNT];     /* the largest count that still waits */
  bool conservative;
} waiter;

static const counts no_wait = {
    {ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT}};

enum { WAIT_FOR_RESULTS = GCN_WAIT_LOADS | GCN_WAIT_LDS | GCN_WAIT_SCALAR | GCN_WAIT_EXPORTS };

static uint64_t filter_bits(gcn_span span) {
  uint64_t bits = low_bits(span.count);
  return bits << (span.first % 64) | bits >> (-span.first & 63);
}

static void refresh_filter(waiter *w) {
  w->filter[0] = w->filter[1] = 0;
  vec_each(p, w->now.pending) w->filter[p->span.first >= REG_VGPR0] |= filter_bits(p->span);
}

static void want_empty(waiter *w, chip_counter counter, bool always) {
  counter = w->counters[counter];
  if (always || w->now.events[counter]) w->wanted.of[counter] = 0;
}

static void want_kinds(waiter *w, unsigned kinds) {
  static const uint8_t kind_of[COUNTER_COUNT] = {
      [COUNTER_LOAD] = GCN_WAIT_LOADS,    [COUNTER_SAMPLE] = GCN_WAIT_LOADS,
      [COUNTER_BVH] = GCN_WAIT_LOADS,     [COUNTER_STORE] = GCN_WAIT_STORES,
      [COUNTER_DS] = GCN_WAIT_LDS,        [COUNTER_SCALAR] = GCN_WAIT_SCALAR,
      [COUNTER_EXPORT] = GCN_WAIT_EXPORTS};
  for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
    if (kinds & kind_of[counter]) want_empty(w, counter, kinds & GCN_WAIT_ALWAYS);
}

static bool keeps_order(const wait_state *state, unsigned counter) {
  unsigned events = state->events[counter];
  if ((counter == COUNTER_LOAD || counter == COUNTER_DS) &&
      ((state->events[COUNTER_LOAD] | state->events[COUNTER_DS]) & EVENT_FLAT))
    return false;
  return is_power_of_two(events) && !(events & EVENT_UNORDERED);
}

static load_path path_of(const gcn_inst *inst) {
  const isa_info *info = isa_info_of(inst->isa.op);
  if (!(inst->classes & GCN_VMEM) || info->format == ISA_FLAT) return PATH_NONE;
  if (info->image & ISA_IMAGE_BVH) return PATH_BVH;
  bool sampled = inst->isa.srcs[ISA_SAMPLER].kind != ISA_ABSENT || inst->isa.op == ISA_IMAGE_MSAA_LOAD;
  return info->format == ISA_IMAGE && sampled ? PATH_SAMPLER : PATH_PLAIN;
}

static void want_registers(waiter *w, const gcn_inst *inst) {
  for (unsigned i = 0; i < inst->span_count; i++) {
    gcn_span span = inst->spans[i];
    if (!(w->filter[span.first >= REG_VGPR0] & filter_bits(span))) continue;
    bool written = i < inst->write_count;
    load_path path = written && !gcn_has_quirk(w->s, QUIRK_UNORDERED_LOAD_WRITES) ? path_of(inst) : PATH_NONE;
    vec_each(p, w->now.pending) {
      if (!gcn_spans_overlap(p->span, span) || (path && p->path == path)) continue;
      if (p->counter == COUNTER_EXPORT && p->path != PATH_PARAMETER && !written) continue;
      uint8_t left = keeps_order(&w->now, p->counter) ? p->later : 0;
      w->wanted.of[p->counter] = MIN(w->wanted.of[p->counter], left);
    }
  }
}

static bool is_cache_control(const gcn_inst *inst) {
  return (inst->classes & GCN_VMEM) && !inst->write_count && inst->isa.srcs[ISA_DATA].kind == ISA_ABSENT;
}

static bool has_scalar_loads(const waiter *w) {
  return w->now.events[w->counters[COUNTER_SCALAR]] & EVENT_SMEM;
}

static void want_for_memory(waiter *w, const gcn_inst *inst) {
  const isa_info *info = isa_info_of(inst->isa.op);
  /* An invalidation must not be overtaken by the loads before it. */
  if (info->format == ISA_MUBUF && is_cache_control(inst)) want_empty(w, COUNTER_LOAD, false);
  /* Scalar loads take another path, on which a later store could overtake them. */
  if ((info->traits & (ISA_STORES | ISA_ATOMIC)) && info->format != ISA_SCRATCH && has_scalar_loads(w))
    want_empty(w, COUNTER_SCALAR, false);
}

static void want_for(waiter *w, const gcn_inst *inst) {
  if (w->now.pending.count) want_registers(w, inst);
  if (inst->classes & GCN_VMEM) want_for_memory(w, inst);
  if (w->conservative) want_kinds(w, WAIT_FOR_RESULTS | GCN_WAIT_STORES);
  if (!(inst->classes & GCN_PINNED)) return;
  if ((inst->classes & GCN_WRITES_EXEC) && (w->now.events[COUNTER_EXPORT] & EVENT_EXPORT))
    want_empty(w, COUNTER_EXPORT, false);
  if ((isa_info_of(inst->isa.op)->traits & ISA_READS_VCC) && gcn_has_quirk(w->s, QUIRK_LOADS_SPOIL_VCCZ) &&
      has_scalar_loads(w))
    want_empty(w, COUNTER_SCALAR, false);
  if (gcn_is_indirect(inst->isa.op) ||
      ((inst->role == GCN_CALL || inst->role == GCN_LEAVE) && !inst->crossing_waits))
    want_kinds(w, WAIT_FOR_RESULTS);
  if (inst->isa.op == ISA_S_BARRIER && !chip_has(w->s->chip, FEATURE_BACK_OFF_BARRIER))
    want_kinds(w, WAIT_FOR_RESULTS | GCN_WAIT_STORES);
}

static void emit(waiter *w, isa_op op, uint32_t immediate) {
  gcn_flow_emit(&w->flow, gcn_control(w->s, op, immediate));
}

static void emit_split_waits(waiter *w, counts left) {
  static const uint16_t ops[COUNTER_COUNT] = {
      [COUNTER_LOAD] = ISA_S_WAIT_LOADCNT,     [COUNTER_STORE] = ISA_S_WAIT_STORECNT,
      [COUNTER_EXPORT] = ISA_S_WAIT_EXPCNT,    [COUNTER_DS] = ISA_S_WAIT_DSCNT,
      [COUNTER_SAMPLE] = ISA_S_WAIT_SAMPLECNT, [COUNTER_BVH] = ISA_S_WAIT_BVHCNT,
      [COUNTER_SCALAR] = ISA_S_WAIT_KMCNT};
  unsigned partner = left.of[COUNTER_LOAD] != ISA_NO_WAIT ? COUNTER_LOAD : COUNTER_STORE;
  if (left.of[COUNTER_DS] != ISA_NO_WAIT && left.of[partner] != ISA_NO_WAIT) {
    emit(w, partner == COUNTER_LOAD ? ISA_S_WAIT_LOADCNT_DSCNT : ISA_S_WAIT_STORECNT_DSCNT,
         (uint32_t)left.of[partner] << 8 | left.of[COUNTER_DS]);
    left.of[COUNTER_DS] = left.of[partner] = ISA_NO_WAIT;
  }
  for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
    if (left.of[counter] != ISA_NO_WAIT) emit(w, ops[counter], left.of[counter]);
}

static void emit_joint_waits(waiter *w, counts left) {
  isa_waitcnt joint = {left.of[COUNTER_LOAD], left.of[COUNTER_EXPORT], left.of[COUNTER_DS]};
  if ((joint.vm & joint.exp & joint.lgkm) != ISA_NO_WAIT)
    emit(w, ISA_S_WAITCNT, isa_pack_waitcnt(w->s->chip, joint));
  if (left.of[COUNTER_STORE] != ISA_NO_WAIT) emit(w, ISA_S_WAITCNT_VSCNT, left.of[COUNTER_STORE]);
}

/* Takes it that what is wanted has been waited for. */
static void retire(waiter *w) {
  uint32_t kept = 0;
  vec_each(p, w->now.pending)
    if (p->later < w->wanted.of[p->counter]) w->now.pending.at[kept++] = *p;
  w->now.pending.count = kept;
  for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
    if (!w->wanted.of[counter]) w->now.events[counter] = 0;
  w->wanted = no_wait;
  refresh_filter(w);
}

static bool wants_any(const waiter *w) { return memcmp(&w->wanted, &no_wait, sizeof no_wait) != 0; }

static void emit_wanted(waiter *w) {
  if (!wants_any(w)) return;
  if (chip_has(w->s->chip, FEATURE_SPLIT_WAIT_COUNTERS))
    emit_split_waits(w, w->wanted);
  else
    emit_joint_waits(w, w->wanted);
  retire(w);
}

/* Returns whether the state grew. */
static bool add_pending(waiter *w, wait_state *state, pending added) {
  vec_each(p, state->pending) {
    if (p->span.first != added.span.first || p->span.count != added.span.count ||
        p->counter != added.counter || p->path != added.path)
      continue;
    if (p->later <= added.later) return false;
    p->later = added.later;
    return true;
  }
  vec_push(&w->s->arena, state->pending, added);
  return true;
}

static void hold(waiter *w, const gcn_inst *inst, gcn_span span, chip_counter counter) {
  load_path path = counter == COUNTER_EXPORT ? PATH_NONE : path_of(inst);
  if ((inst->classes & GCN_EXPORT) && span.first >= REG_VGPR0 && inst->write_count) path = PATH_PARAMETER;
  add_pending(w, &w->now, (pending){span, (uint8_t)counter, (uint8_t)path, 0});
  w->filter[span.first >= REG_VGPR0] |= filter_bits(span);
}

static void issue(waiter *w, const gcn_inst *inst, chip_counter counter, enum event event) {
  counter = w->counters[counter];
  w->now.events[counter] |= event;
  vec_each(p, w->now.pending) p->later += p->counter == counter && p->later < w->most[counter];
  const isa_operand *data = &inst->isa.srcs[ISA_DATA];
  if (counter == COUNTER_EXPORT && event == EVENT_VMEM) {
    hold(w, inst, (gcn_span){data->reg, data->dwords}, counter);
    return;
  }
  unsigned count = counter == COUNTER_EXPORT ? inst->span_count : inst->write_count;
  for (unsigned i = 0; i < count; i++) hold(w, inst, inst->spans[i], counter);
}

/* Cache control and prefetches may finish at any time, so they make no earlier result older. */
static void issue_vmem(waiter *w, const gcn_inst *inst) {
  static const uint8_t counter_of[] = {[PATH_NONE] = COUNTER_LOAD,
                                       [PATH_PLAIN] = COUNTER_LOAD,
                                       [PATH_SAMPLER] = COUNTER_SAMPLE,
                                       [PATH_BVH] = COUNTER_BVH};
  bool flat = isa_info_of(inst->isa.op)->format == ISA_FLAT;
  if (is_cache_control(inst)) {
    bool writes_back = inst->isa.op == ISA_GLOBAL_WB || inst->isa.op == ISA_GLOBAL_WBINV;
    w->now.events[w->counters[writes_back ? COUNTER_STORE : COUNTER_LOAD]] |= EVENT_VMEM;
    return;
  }
  issue(w, inst, inst->write_count ? counter_of[path_of(inst)] : COUNTER_STORE,
        flat ? EVENT_FLAT : EVENT_VMEM);
  if (flat) issue(w, inst, COUNTER_DS, EVENT_FLAT);
  if (gcn_has_quirk(w->s, QUIRK_LATE_STORE_DATA) && inst->isa.srcs[ISA_DATA].kind == ISA_REGISTER)
    issue(w, inst, COUNTER_EXPORT, EVENT_VMEM);
}

/* Whoever was running may have left stores in flight, and results too unless it waits for them. */
static void take_over(waiter *w, bool results_in_flight) {
  want_kinds(w, WAIT_FOR_RESULTS | GCN_WAIT_ALWAYS);
  if (!results_in_flight) retire(w);
  if (w->counters[COUNTER_STORE] == COUNTER_STORE) w->now.events[COUNTER_STORE] |= EVENT_VMEM;
}

static void record(waiter *w, const gcn_inst *inst) {
  if (inst->classes & GCN_VMEM) issue_vmem(w, inst);
  if (inst->classes & GCN_DS) issue(w, inst, COUNTER_DS, EVENT_LDS);
  if (inst->classes & GCN_SMEM) issue(w, inst, COUNTER_SCALAR, EVENT_SMEM);
  if (inst->classes & GCN_EXPORT)
    issue(w, inst, COUNTER_EXPORT, inst->write_count ? EVENT_LDS : EVENT_EXPORT);
  if (isa_info_of(inst->isa.op)->immediate == ISA_IMM_MESSAGE) issue(w, inst, COUNTER_SCALAR, EVENT_MESSAGE);
  if (inst->isa.op == ISA_S_GET_BARRIER_STATE) issue(w, inst, COUNTER_SCALAR, EVENT_SMEM);
  /* What these write is memory, where no later reader would be noticed. */
  if (inst->isa.flags & ISA_GDS) want_kinds(w, GCN_WAIT_LDS | GCN_WAIT_EXPORTS | GCN_WAIT_ALWAYS);
  if (inst->isa.flags & ISA_TO_LDS) want_kinds(w, GCN_WAIT_LOADS | GCN_WAIT_ALWAYS);
  if (inst->role == GCN_CALL) take_over(w, !inst->crossing_waits);
}

static void flow_into(waiter *w, uint32_t block) {
  wait_state *entry = &w->entries[block];
  bool grew = false;
  for (unsigned counter = 0; counter < COUNTER_COUNT; counter++) {
    grew |= (w->now.events[counter] & ~entry->events[counter]) != 0;
    entry->events[counter] |= w->now.events[counter];
  }
  vec_each(p, w->now.pending) grew |= add_pending(w, entry, *p);
  if (grew) gcn_flow_revisit(&w->flow, block);
}

/* The set of counters that stand for the VGPRs that the instruction reads. */
static unsigned counters_behind_reads(const waiter *w, const gcn_inst *inst) {
  unsigned counters = 0;
  for (unsigned i = inst->write_count; i < inst->span_count; i++) {
    if (inst->spans[i].first < REG_VGPR0 || !(w->filter[1] & filter_bits(inst->spans[i]))) continue;
    vec_each(p, w->now.pending)
      counters |= (unsigned)gcn_spans_overlap(p->span, inst->spans[i]) << p->counter;
  }
  return counters;
}

/* A wait inside a loop for a load from before it would hold up the loop's own accesses in every round. */
static void want_before_loop(waiter *w, uint32_t from, uint32_t header) {
  enum { VMEM_COUNTERS = 1 << COUNTER_LOAD | 1 << COUNTER_SAMPLE | 1 << COUNTER_BVH };
  if (header <= from || !w->filter[1]) return;
  unsigned classes = 0, counters = 0;
  for (uint32_t block = header; block < w->s->blocks.at[header].loop_end; block++) {
    vec_each(inst, w->s->blocks.at[block].insts) {
      classes |= (*inst)->classes;
      counters |= counters_behind_reads(w, *inst);
    }
  }
  if ((classes & GCN_VMEM) && (counters & VMEM_COUNTERS)) want_kinds(w, GCN_WAIT_LOADS);
  if (counters & 1 << COUNTER_DS) want_kinds(w, GCN_WAIT_LDS);
}

static bool is_plain_arithmetic(const gcn_inst *inst) {
  return !(inst->classes & (GCN_PINNED | GCN_SMEM | GCN_VMEM | GCN_DS | GCN_EXPORT));
}

static uint64_t filter_from(const waiter *w, unsigned reg) { return w->filter[reg >= REG_VGPR0] >> reg % 64; }

static bool may_touch_pending(const waiter *w, const gcn_inst *inst) {
  uint64_t hits = 0;
  if (inst->is_narrow) {
    for (unsigned i = 0; i < GCN_NARROW_SOURCES; i++) hits |= filter_from(w, inst->sources[i]);
    return (hits | filter_from(w, inst->result)) & 1;
  }
  for (const gcn_span *span = inst->spans, *end = span + inst->span_count; span < end; span++)
    hits |= w->filter[span->first >= REG_VGPR0] & filter_bits(*span);
  return hits;
}

/* Keeps the instructions from `first` on that neither wait nor change the state, and returns the next. */
static gcn_inst **pass_arithmetic(waiter *w, gcn_inst **first, gcn_inst **end) {
  if (w->conservative || wants_any(w)) return first;
  gcn_inst **it = first;
  while (it < end && is_plain_arithmetic(*it) && !(w->now.pending.count && may_touch_pending(w, *it))) it++;
  if (it > first) gcn_flow_keep(&w->flow, first, it);
  return it;
}

static void step(waiter *w, uint32_t block, gcn_inst *inst) {
  if (inst->role == GCN_WAIT) {
    want_kinds(w, inst->target);
    return;
  }
  want_for(w, inst);
  if (inst->isa.op == ISA_S_BRANCH) want_before_loop(w, block, inst->target);
  emit_wanted(w);
  gcn_flow_emit(&w->flow, inst);
  if (is_plain_arithmetic(inst)) return;
  record(w, inst);
  if (inst->role == GCN_BRANCH) flow_into(w, inst->target);
}

static void rewrite_block(gcn_flow *flow, uint32_t block) {
  waiter *w = (waiter *)flow;
  const abi_layout *layout = w->s->function->layout;
  memcpy(w->now.events, w->entries[block].events, sizeof w->now.events);
  w->now.pending.count = 0;
  vec_each(p, w->entries[block].pending) vec_push(&w->s->arena, w->now.pending, *p);
  refresh_filter(w);
  w->wanted = no_wait;
  if (!block && !layout->entry) take_over(w, layout->waiter == ABI_CALLEE_WAITS);
  gcn_inst **it = w->s->blocks.at[block].insts.at, **end = it + w->s->blocks.at[block].insts.count;
  while ((it = pass_arithmetic(w, it, end)) < end) step(w, block, *it++);
  if (!gcn_falls_through(&w->s->blocks.at[block])) return;
  bool last = block + 1 == w->s->blocks.count;
  if (last) want_kinds(w, WAIT_FOR_RESULTS);
  if (!last) want_before_loop(w, block, block + 1);
  emit_wanted(w);
  if (!last) flow_into(w, block + 1);
}

static void run_waits(compilation *c, ir_function *f, const int32_t *options) {
  gcn_stream *s = gcn_prepared_stream(c, f);
  waiter w = {
      .s = s, .entries = arena_new(&s->arena, wait_state, s->blocks.count), .conservative = options[0]};
  for (unsigned counter = 0; counter < COUNTER_COUNT; counter++) {
    unsigned stand_in = counter == COUNTER_SCALAR ? COUNTER_DS : COUNTER_LOAD;
    w.counters[counter] = (uint8_t)(c->chip->counter_bits[counter] ? counter : stand_in);
    w.most[counter] = (uint8_t)(low_bits(c->chip->counter_bits[counter]) - 1);
  }
  gcn_flow_run(&w.flow, s, rewrite_block);
}

static const pass_option options[] = {
    {.name = "conservative",
     .description = "wait for every memory operation at once",
     .type = PASS_BOOLEAN,
     .max = 1},
};

const pass gcn_waits_pass = {
    .name = "waits",
    .description = "wait for memory results before they are needed",
    .needs = IR_HAS_CODE,
    .refuses = IR_HAS_WAITS,
    .gives = IR_HAS_WAITS,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run_waits,
};
