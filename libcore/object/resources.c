/* Registers, stack and LDS over the call graph. */
#include "object/internal.h"

bool object_may_replay(const object *o) {
  return (o->flags & ELF_FLAG_XNACK) && (o->flags & ELF_FLAG_XNACK) != ELF_FLAG_XNACK_OFF;
}

unsigned object_allocated_sgprs(const object *o, const object_resources *resources) {
  if (object_is_r600(o)) return 0;
  return resources->sgprs +
         chip_extra_sgprs(o->chip, resources->uses_vcc, resources->uses_flat_scratch, object_may_replay(o));
}

/* Files do not say which special registers a count includes. This takes the reading that leaves the
 * fewest ordinary ones, so whoever needs their exact number looks at the code. */
void object_set_allocated_sgprs(const object *o, object_resources *resources, unsigned allocated) {
  for (unsigned specials = 3; specials--;) {
    *resources = (object_resources){.vgprs = resources->vgprs,
                                    .stack_bytes = resources->stack_bytes,
                                    .lds_bytes = resources->lds_bytes,
                                    .dynamic_stack = resources->dynamic_stack,
                                    .uses_vcc = specials >= 1,
                                    .uses_flat_scratch = specials >= 2};
    unsigned extra = object_allocated_sgprs(o, resources);
    if (extra > allocated) continue;
    resources->sgprs = allocated - extra;
    return;
  }
}

/* Takes in everything but the stack's size. Returns whether that changed anything. */
static bool absorb(object_resources *total, const object_resources *callee) {
  bool grows = callee->vgprs > total->vgprs || callee->agprs > total->agprs || callee->sgprs > total->sgprs ||
               callee->lds_bytes > total->lds_bytes || callee->uses_vcc > total->uses_vcc ||
               callee->uses_flat_scratch > total->uses_flat_scratch ||
               callee->dynamic_stack > total->dynamic_stack;
  total->vgprs = MAX(total->vgprs, callee->vgprs);
  total->agprs = MAX(total->agprs, callee->agprs);
  total->sgprs = MAX(total->sgprs, callee->sgprs);
  total->lds_bytes = MAX(total->lds_bytes, callee->lds_bytes);
  total->uses_vcc |= callee->uses_vcc;
  total->uses_flat_scratch |= callee->uses_flat_scratch;
  total->dynamic_stack |= callee->dynamic_stack;
  return grows;
}

typedef enum visit { UNSEEN, OPEN, SUMMED } visit;

typedef struct call_graph {
  object *o;
  object_function **by_symbol;
  object_resources *totals; /* by function */
  uint8_t *visits;          /* by function */
  object_resources any;     /* what an indirect call may need */
  bool has_cycle;
} call_graph;

/* UINT32_MAX for a callee whose code is elsewhere. */
static uint32_t function_of(const call_graph *g, uint32_t symbol) {
  const object_function *f = g->by_symbol[symbol];
  return f && object_has_code(g->o, f) ? (uint32_t)(f - g->o->functions.at) : UINT32_MAX;
}

/* Every callee has been summed, or is still open and so part of a cycle. */
static void sum_function(call_graph *g, uint32_t index) {
  const object_function *f = &g->o->functions.at[index];
  object_resources *total = &g->totals[index];
  uint32_t deepest = f->calls_indirectly ? g->any.stack_bytes : 0;
  if (f->calls_indirectly) absorb(total, &g->any);
  vec_each(symbol, f->callees) {
    uint32_t callee = function_of(g, *symbol);
    if (callee != UINT32_MAX && g->visits[callee] == SUMMED) {
      absorb(total, &g->totals[callee]);
      deepest = MAX(deepest, g->totals[callee].stack_bytes);
    } else {
      total->dynamic_stack = true;
      g->has_cycle |= callee != UINT32_MAX;
    }
  }
  total->stack_bytes = (uint32_t)MIN((uint64_t)total->stack_bytes + deepest, UINT32_MAX);
  g->visits[index] = SUMMED;
}

static void sum_from(call_graph *g, uint32_t root, u32_vec *stack) {
  arena *a = &g->o->job->arena;
  vec_push(a, *stack, root);
  while (stack->count) {
    uint32_t index = vec_last(*stack);
    if (g->visits[index] != UNSEEN) {
      if (g->visits[index] == OPEN) sum_function(g, index);
      stack->count--;
      continue;
    }
    g->visits[index] = OPEN;
    vec_each(symbol, g->o->functions.at[index].callees) {
      uint32_t callee = function_of(g, *symbol);
      if (callee != UINT32_MAX && g->visits[callee] == UNSEEN) vec_push(a, *stack, callee);
    }
  }
}

static void settle_cycles(const call_graph *g) {
  for (bool changed = g->has_cycle; changed;) {
    changed = false;
    for (uint32_t i = 0; i < g->o->functions.count; i++) {
      vec_each(symbol, g->o->functions.at[i].callees) {
        uint32_t callee = function_of(g, *symbol);
        if (callee != UINT32_MAX) changed |= absorb(&g->totals[i], &g->totals[callee]);
      }
    }
  }
}

static const object_resources *sum_all(object *o) {
  arena *a = &o->job->arena;
  call_graph g = {.o = o,
                  .by_symbol = object_functions_by_symbol(o),
                  .totals = arena_array(a, object_resources, o->functions.count),
                  .visits = arena_new(a, uint8_t, o->functions.count),
                  .any.dynamic_stack = true};
  for (uint32_t i = 0; i < o->functions.count; i++) {
    const object_function *f = &o->functions.at[i];
    g.totals[i] = f->own;
    if (f->is_kernel) continue;
    absorb(&g.any, &f->own);
    g.any.stack_bytes = MAX(g.any.stack_bytes, f->own.stack_bytes);
  }
  u32_vec stack = {0};
  for (uint32_t i = 0; i < o->functions.count; i++) sum_from(&g, i, &stack);
  settle_cycles(&g);
  return g.totals;
}

void object_sum_described(object *o) {
  const object_resources *totals = sum_all(o);
  for (uint32_t i = 0; i < o->functions.count; i++) {
    object_function *f = &o->functions.at[i];
    if (f->described && !f->is_kernel) f->total = totals[i];
    if (!f->described || !f->is_kernel) continue;
    object_resources exact = f->total;
    exact.sgprs = totals[i].sgprs;
    exact.uses_vcc = totals[i].uses_vcc;
    exact.uses_flat_scratch = totals[i].uses_flat_scratch;
    exact.dynamic_stack = totals[i].dynamic_stack;
    if (object_allocated_sgprs(o, &exact) == object_allocated_sgprs(o, &f->total)) f->total = exact;
  }
}

static void check_limit(const object *o, const object_function *f, uint64_t needed, uint64_t limit,
                        const char *what) {
  if (needed <= limit) return;
  o->job->function = f->name;
  job_fail(o->job, "needs %llu %s, and %s has %llu", (unsigned long long)needed, what, o->chip->name,
           (unsigned long long)limit);
}

static uint32_t blocks_less_one(uint32_t count, uint32_t granule) {
  return (uint32_t)divide_up(MAX(count, 1), granule) - 1;
}

/* AGPRs follow the VGPRs in one file, or are a second file with the same count. */
static void count_agprs_as_vgprs(const chip *c, object_function *f) {
  object_resources *total = &f->total;
  f->agprs = total->agprs;
  if (!chip_has(c, FEATURE_UNIFIED_AGPRS)) {
    total->vgprs = MAX(total->vgprs, total->agprs);
    return;
  }
  uint32_t offset = blocks_less_one(total->vgprs, 4);
  descriptor_set(&f->descriptor, KD_AGPR_OFFSET, offset);
  if (total->agprs) total->vgprs = 4 * (offset + 1) + total->agprs;
}

static void update_descriptor(const object *o, object_function *f) {
  const chip *c = o->chip;
  const chip_registers *vgprs = chip_vgprs(c, f->wave_size);
  const object_resources *total = &f->total;
  descriptor *d = &f->descriptor;
  check_limit(o, f, MAX(total->vgprs, total->agprs), vgprs->limit, "VGPRs");
  count_agprs_as_vgprs(c, f);
  check_limit(o, f, total->lds_bytes, c->lds_bytes, "bytes of LDS");
  descriptor_set(d, KD_GROUP_SEGMENT_SIZE, total->lds_bytes);
  descriptor_set(d, KD_PRIVATE_SEGMENT_SIZE, total->stack_bytes);
  if (object_is_r600(o)) return;
  check_limit(o, f, total->stack_bytes, c->max_scratch / f->wave_size,
              "bytes of scratch memory per work-item");
  descriptor_set(d, KD_VGPR_BLOCKS, blocks_less_one(total->vgprs, vgprs->encoding_granule));

  unsigned sgprs = chip_has(c, FEATURE_SGPR_INIT_BUG) ? c->sgprs.limit : object_allocated_sgprs(o, total);
  if (c->sgprs.per_simd) descriptor_set(d, KD_SGPR_BLOCKS, blocks_less_one(sgprs, c->sgprs.encoding_granule));
  if (o->os != TARGET_OS_AMDHSA)
    descriptor_set(d, KD_LDS_BLOCKS, (uint32_t)divide_up(total->lds_bytes, c->lds_granule));
  descriptor_set(d, KD_DYNAMIC_STACK, total->dynamic_stack);
  if (total->stack_bytes || total->dynamic_stack) descriptor_set(d, KD_PRIVATE_SEGMENT, 1);
}

void object_sum_resources(object *o) {
  const object_resources *totals = sum_all(o);
  for (uint32_t i = 0; i < o->functions.count; i++) {
    object_function *f = &o->functions.at[i];
    f->total = totals[i];
    if (f->is_kernel) update_descriptor(o, f);
  }
}
