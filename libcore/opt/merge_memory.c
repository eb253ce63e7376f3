/* Neighbouring loads of a block become one at the place of the first, and neighbouring stores one at the
 * place of the last. Expansion cuts up again what the chip cannot do at that width or alignment.
 *
 * Scalar loads come in powers of two, and scalar registers are seldom short. So loads that look scalar are
 * merged as whole dwords, across gaps, and padded where the bytes behind them are known to be there. */
#include <stdlib.h>

#include "ir/fold.h"
#include "ir/known_bits.h"
#include "opt/alias.h"
#include "opt/passes.h"
#include "opt/scalars.h"
#include "opt/trim.h"

enum { OPTION_DWORDS, OPTION_SCALAR_DWORDS, OPTION_GAP, OPTION_PADDING, OPTION_WINDOW };
enum { MAX_DWORDS = 16 };

static const pass_option options[] = {
    {"dwords", "the widest merged access", PASS_INTEGER, 4, 1, MAX_DWORDS, NULL},
    {"scalar_dwords", "the widest merged scalar load", PASS_INTEGER, 16, 1, MAX_DWORDS, NULL},
    {"gap", "how many unused dwords may lie between the parts of a scalar load", PASS_INTEGER, 8, 0, 14,
     NULL},
    {"padding", "how many may follow them, to reach a power of two", PASS_INTEGER, 7, 0, 7, NULL},
    {"window", "how many other accesses one may move past", PASS_INTEGER, 32, 0, 1024, NULL},
};

typedef struct access {
  ir_inst *inst;
  uint64_t kind;      /* accesses merge only with their own */
  int64_t start, end; /* offsets */
  uint32_t position;  /* among the block's instructions that touch memory */
  bool in_dwords;     /* a scalar load that is taken as whole dwords */
} access;

typedef struct merger {
  ir_function *f;
  const int32_t *options;
  vec(access) accesses;
  vec(ir_inst *) in_order; /* null where one was merged away */
  bool needs_sweep;
} merger;

static bool looks_scalar(const ir_function *f, const ir_inst *inst) {
  return inst->op == IR_LOAD && opt_is_scalar(f, ir_def(inst, 0));
}

static void note_access(merger *m, ir_inst *inst) {
  ir_function *f = m->f;
  uint64_t kind = (uint64_t)ir_src(inst, 0) << 32 | (uint64_t)(inst->op == IR_STORE) << 16 |
                  (uint64_t)inst->memory.space << 8 | (inst->memory.flags & ~IR_DISTINCT_ROOT);
  int64_t end = (int64_t)inst->offset + opt_accessed_bytes(f, inst);
  vec_push(ir_scratch(f), m->accesses, (access){inst, kind, inst->offset, end, m->in_order.count, false});
}

static int compare_accesses(const void *left, const void *right) {
  const access *a = left, *b = right;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return a->position < b->position ? -1 : a->position > b->position;
}

/* Needs the base's place in a dword. Only in constant memory is the rest of a dword sure to be there. */
static void round_to_dwords(const merger *m, access *first, const access *end) {
  const access *aligned = first;
  while (aligned != end && aligned->inst->memory.align_log2 < 2) aligned++;
  if (aligned == end && (ir_known_bits(m->f, ir_src(first->inst, 0)).zeros & 3) != 3) return;
  int64_t origin = aligned == end ? 0 : aligned->start;
  for (access *a = first; a != end; a++) {
    int64_t start = a->start - ((a->start - origin) & 3), limit = a->end + ((origin - a->end) & 3);
    bool grows = start != a->start || limit != a->end;
    if (limit - start > 4 * MAX_DWORDS || start < INT32_MIN ||
        (grows && !opt_is_constant_space(a->inst->memory.space)))
      continue;
    a->start = start;
    a->end = limit;
    a->in_dwords = true;
  }
}

static bool may_move(const merger *m, const access *a, uint32_t to) {
  uint32_t low = MIN(a->position, to), high = MAX(a->position, to);
  if (opt_is_invariant_load(a->inst) || (a->inst->memory.flags & IR_UNCLOBBERED)) return true;
  if (high - low > (uint32_t)m->options[OPTION_WINDOW] + 1) return false;
  for (uint32_t i = low; i <= high; i++) {
    const ir_inst *other = m->in_order.at[i];
    if (!other || other == a->inst || (a->inst->op == IR_LOAD && !opt_may_change_memory(other))) continue;
    if (opt_may_conflict(m->f, a->inst, other)) return false;
  }
  return true;
}

/* Accesses of one kind that are to be one. */
typedef struct run {
  const access *first, *end, *anchor;
  int64_t limit; /* the offset behind its last byte */
} run;

static bool is_in_reach(const merger *m, const run *r, const access *next) {
  int64_t gap = next->start - r->limit, bytes = MAX(r->limit, next->end) - r->first->start;
  if (next->in_dwords != r->first->in_dwords) return false;
  if (!next->in_dwords) return gap == 0 && bytes <= 4 * m->options[OPTION_DWORDS];
  return gap <= 4 * m->options[OPTION_GAP] && bytes <= 4 * m->options[OPTION_SCALAR_DWORDS];
}

static bool extend_run(const merger *m, run *r) {
  const access *next = r->end;
  if (!is_in_reach(m, r, next)) return false;
  if ((next->position > r->anchor->position) == (next->inst->op == IR_STORE)) {
    for (const access *a = r->first; a != next; a++) {
      if (!may_move(m, a, next->position)) return false;
    }
    r->anchor = next;
  } else if (!may_move(m, next, r->anchor->position)) {
    return false;
  }
  r->end++;
  r->limit = MAX(r->limit, next->end);
  return true;
}

static void pad_run(const merger *m, run *r, int64_t readable) {
  int64_t bytes = r->limit - r->first->start, padded = (int64_t)(1ULL << floor_log2(2 * (uint64_t)bytes - 1));
  if (padded - bytes <= 4 * m->options[OPTION_PADDING] && padded <= 4 * m->options[OPTION_SCALAR_DWORDS] &&
      r->first->start + padded <= readable)
    r->limit = r->first->start + padded;
}

static ir_memory merged_memory(const run *r) {
  ir_memory memory = r->first->inst->memory;
  memory.align_log2 = r->first->in_dwords ? 2 : 0;
  for (const access *a = r->first; a != r->end; a++) {
    memory.align_log2 = MAX(memory.align_log2, opt_alignment_at(a->inst, r->first->start));
    memory.flags &= a->inst->memory.flags;
    if (a->inst->memory.root != memory.root) memory.root = 0;
  }
  return memory;
}

/* The accesses lie end to end, and keep their values. */
static ir_inst *concatenate(ir_builder *b, const run *r) {
  ir_value values[1 + 4 * MAX_DWORDS] = {ir_src(r->first->inst, 0)};
  unsigned count = 0;
  for (const access *a = r->first; a != r->end; a++) {
    for (unsigned i = 0; i < opt_accessed_count(a->inst); i++)
      values[++count] = opt_accessed_values(a->inst)[i].value;
  }
  if (r->first->inst->op == IR_STORE) return ir_emit(b, IR_STORE, 0, 1 + count, values);
  ir_inst *load = ir_emit(b, IR_LOAD, count, 1, values);
  for (unsigned i = 0; i < count; i++) ir_set_def(b->f, load, i, values[1 + i]);
  return load;
}

static ir_inst *load_dwords(merger *m, ir_builder *b, const run *r) {
  ir_function *f = b->f;
  ir_value base = ir_src(r->first->inst, 0), dwords[MAX_DWORDS];
  ir_inst *load = ir_emit(b, IR_LOAD, (size_t)(r->limit - r->first->start) / 4, 1, &base);
  for (unsigned i = 0; i < load->def_count; i++) dwords[i] = ir_new_def(f, load, i, 32);
  for (const access *a = r->first; a != r->end; a++) {
    ir_builder in_place = ir_before(f, a->inst);
    unsigned at = 8 * (unsigned)(a->inst->offset - r->first->start);
    ir_each_def(def, a->inst) {
      unsigned bits = ir_bits(f, def->value);
      ir_value around = ir_collect(&in_place, (unsigned)divide_up(at % 32 + bits, 32), &dwords[at / 32]);
      ir_value piece = ir_resize(&in_place, IR_ZEXT, bits,
                                 at % 32 ? ir_op2_imm(&in_place, IR_LSHR, around, at % 32) : around);
      bool is_settled = ir_take_over(f, def->value, ir_resolve(f, piece));
      m->needs_sweep |= !is_settled || !ir_info(f, def->value)->uses;
      at += bits;
    }
  }
  return load;
}

static void merge_run(merger *m, const run *r) {
  ir_builder b = ir_before(m->f, r->anchor->inst);
  ir_inst *merged = r->first->in_dwords ? load_dwords(m, &b, r) : concatenate(&b, r);
  merged->memory = merged_memory(r);
  merged->offset = (int32_t)r->first->start;
  for (const access *a = r->first; a != r->end; a++) {
    m->in_order.at[a->position] = a == r->anchor ? merged : NULL;
    ir_remove(m->f, a->inst);
  }
}

static void merge_kind(merger *m, access *first, const access *end) {
  int64_t readable = INT64_MIN;
  if (looks_scalar(m->f, first->inst)) {
    round_to_dwords(m, first, end);
    for (const access *a = first; a != end; a++)
      readable = MAX(readable, a->end + opt_trimmed_bytes(a->inst) / 4 * 4);
  }
  for (const access *a = first; a != end;) {
    run r = {a, a + 1, a, a->end};
    while (r.end != end && extend_run(m, &r)) {
    }
    if (a->in_dwords) pad_run(m, &r, readable);
    if (r.end != a + 1 || r.limit - a->start != opt_accessed_bytes(m->f, a->inst)) merge_run(m, &r);
    a = r.end;
  }
}

static void merge_block(merger *m, ir_block *block) {
  m->accesses.count = m->in_order.count = 0;
  ir_each_inst(inst, block) {
    opt_guess_scalars(m->f, inst);
    if (!(ir_traits(inst) & (IR_READS | IR_WRITES | IR_EFFECT))) continue;
    if (opt_is_plain_access(inst)) note_access(m, inst);
    vec_push(ir_scratch(m->f), m->in_order, inst);
  }
  if (!m->accesses.count) return;
  qsort(m->accesses.at, m->accesses.count, sizeof(access), compare_accesses);
  const access *all_end = m->accesses.at + m->accesses.count;
  for (access *first = m->accesses.at, *end = first; first != all_end; first = end) {
    while (end != all_end && end->kind == first->kind) end++;
    merge_kind(m, first, end);
  }
}

static void merge_memory(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  merger m = {.f = f, .options = values};
  opt_trim_results(f);
  ir_each_block(block, f) merge_block(&m, block);
  if (m.needs_sweep) ir_sweep(f);
}

const pass merge_memory_pass = {
    .name = "merge-memory",
    .description = "joins neighbouring loads and stores, and drops unused results of loads and images",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_LEGAL_OPS | IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = merge_memory,
};
