/* Neighbouring loads of a block become one at the place of the first, and neighbouring stores one at the
 * place of the last. What is made has only values of 32 and 64 bits, so legal code stays legal. */
#include <stdlib.h>

#include "ir/fold.h"
#include "ir/known_bits.h"
#include "opt/alias.h"
#include "opt/passes.h"

enum { OPTION_DWORDS, OPTION_CONSTANT_DWORDS, OPTION_GAP, OPTION_WINDOW };
enum { MAX_DWORDS = 16 };

static const pass_option options[] = {
    {"dwords", "the widest merged access", PASS_INTEGER, 4, 1, MAX_DWORDS, NULL},
    {"constant_dwords", "the widest merged load of constant memory", PASS_INTEGER, 16, 1, MAX_DWORDS, NULL},
    {"gap", "how many unused dwords of constant memory a load may span", PASS_INTEGER, 4, 0, 14, NULL},
    {"window", "how many other accesses one may move past", PASS_INTEGER, 32, 0, 1024, NULL},
};

typedef struct access {
  ir_inst *inst;
  uint64_t kind;      /* accesses merge only with their own */
  int64_t start, end; /* offsets */
  uint32_t position;  /* among the block's instructions that touch memory */
  bool is_small;      /* it has a value of less than a dword */
} access;

typedef struct merger {
  ir_function *f;
  const int32_t *options;
  vec(access) accesses;
  vec(ir_inst *) in_order; /* null where one was merged away */
  bool changed, widened;
} merger;

static uint8_t alignment_at(const ir_inst *inst, int64_t offset) {
  return (uint8_t)MIN(inst->memory.align_log2, trailing_zeros((uint64_t)(offset - inst->offset)));
}

/* A copy of `inst` in its place, with `count` results that the caller sets. */
static ir_inst *with_result_count(ir_function *f, ir_inst *inst, unsigned count) {
  ir_inst *copy = ir_inst_new(f, inst->op, count, inst->src_count);
  memcpy(copy, inst, sizeof *inst);
  copy->def_count = (uint16_t)count;
  memcpy(ir_srcs(copy), ir_srcs(inst), inst->src_count * sizeof(ir_operand));
  ir_insert(inst->block, inst, copy);
  ir_unlink(inst);
  return copy;
}

static bool is_used(const ir_function *f, const ir_inst *inst, unsigned i) {
  return ir_info(f, ir_def(inst, i))->uses;
}

static void trim_image(ir_function *f, ir_inst *inst) {
  unsigned used = 0;
  for (unsigned i = 0; i < inst->def_count; i++) used += is_used(f, inst, i);
  if (!used || used == inst->def_count || (inst->image.variant & IR_IMAGE_GATHER) ||
      count_ones(inst->image.dmask) != inst->def_count)
    return;
  ir_inst *trimmed = with_result_count(f, inst, used);
  for (unsigned channels = inst->image.dmask, i = 0, kept = 0; channels; channels &= channels - 1, i++) {
    if (is_used(f, inst, i))
      ir_set_def(f, trimmed, kept++, ir_def(inst, i));
    else
      trimmed->image.dmask &= ~(channels & -channels);
  }
}

static void trim_load(ir_function *f, ir_inst *load) {
  unsigned first = 0, end = load->def_count;
  int64_t offset = load->offset;
  while (end && !is_used(f, load, end - 1)) end--;
  while (first < end && !is_used(f, load, first)) offset += ir_bits(f, ir_def(load, first++)) / 8;
  if (first == end || end - first == load->def_count || offset > INT32_MAX) return;
  ir_inst *trimmed = with_result_count(f, load, end - first);
  for (unsigned i = first; i < end; i++) ir_set_def(f, trimmed, i - first, ir_def(load, i));
  trimmed->memory.align_log2 = alignment_at(load, offset);
  trimmed->offset = (int32_t)offset;
  trimmed->imm = 0;
}

static void load_only_low_half(ir_function *f, ir_inst *trunc) {
  ir_inst *load = ir_def_if(f, ir_src(trunc, 0), IR_LOAD);
  if (!load || load->def_count != 1 || !opt_is_plain_access(load) || !ir_has_one_use(f, ir_src(trunc, 0)) ||
      ir_bits(f, ir_def(trunc, 0)) != 32)
    return;
  ir_set_def(f, load, 0, ir_def(trunc, 0));
  ir_unlink(trunc);
}

static void trim_results(ir_function *f) {
  ir_each_block_reverse(block, f) {
    ir_each_inst_reverse(inst, block) {
      if (inst->op == IR_TRUNC) load_only_low_half(f, inst);
      if (inst->def_count < 2) continue;
      if (inst->op == IR_IMAGE_SAMPLE || inst->op == IR_IMAGE_LOAD || inst->op == IR_IMAGE_SIZE)
        trim_image(f, inst);
      if (opt_is_plain_access(inst)) trim_load(f, inst);
    }
  }
}

static bool reads_constant_memory(const ir_inst *inst) {
  return inst->op == IR_LOAD && opt_is_constant_space(inst->memory.space);
}

static void note_access(merger *m, ir_inst *inst) {
  ir_function *f = m->f;
  bool is_small = false;
  for (unsigned i = 0; i < opt_accessed_count(inst); i++) {
    unsigned bits = ir_bits(f, opt_accessed_values(inst)[i].value);
    if (bits == 32 || bits == 64) continue;
    if (bits > 16 || inst->def_count != 1 || !reads_constant_memory(inst)) return;
    is_small = true;
  }
  uint64_t kind = (uint64_t)ir_src(inst, 0) << 32 | (uint64_t)(inst->op == IR_STORE) << 16 |
                  (uint64_t)inst->memory.space << 8 | (inst->memory.flags & ~IR_DISTINCT_ROOT);
  int64_t end = (int64_t)inst->offset + opt_accessed_bytes(f, inst);
  vec_push(ir_scratch(f), m->accesses, (access){inst, kind, inst->offset, end, m->in_order.count, is_small});
}

static int compare_accesses(const void *left, const void *right) {
  const access *a = left, *b = right;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return a->position < b->position ? -1 : a->position > b->position;
}

/* A small load covers its whole dword, if the base's place in a dword is known. */
static void widen_small_loads(const merger *m, access *first, const access *end) {
  const access *aligned = first;
  while (aligned != end && aligned->inst->memory.align_log2 < 2) aligned++;
  if (aligned == end && (ir_known_bits(m->f, ir_src(first->inst, 0)).zeros & 3) != 3) return;
  int64_t origin = aligned == end ? 0 : aligned->start;
  for (access *a = first; a != end; a++) {
    int64_t start = a->start - ((a->start - origin) & 3);
    if (!a->is_small || a->end > start + 4 || start < INT32_MIN) continue;
    a->start = start;
    a->end = start + 4;
  }
}

static bool may_move(const merger *m, const access *a, uint32_t to) {
  uint32_t low = MIN(a->position, to), high = MAX(a->position, to);
  if (reads_constant_memory(a->inst)) return true;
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

static bool extend_run(const merger *m, run *r) {
  const access *next = r->end;
  bool is_store = next->inst->op == IR_STORE, is_constant = reads_constant_memory(next->inst);
  int64_t gap = next->start - r->limit, limit = MAX(r->limit, next->end);
  if (gap > (is_constant ? 4 * m->options[OPTION_GAP] : 0) || (is_store && gap) || gap % 4 ||
      (next->end - next->start) % 4 || next->start < r->first->start ||
      limit - r->first->start > 4 * m->options[is_constant ? OPTION_CONSTANT_DWORDS : OPTION_DWORDS])
    return false;
  if ((next->position > r->anchor->position) == is_store) {
    for (const access *a = r->first; a != next; a++) {
      if (!may_move(m, a, next->position)) return false;
    }
    r->anchor = next;
  } else if (!may_move(m, next, r->anchor->position)) {
    return false;
  }
  r->end++;
  r->limit = limit;
  return true;
}

static ir_memory merged_memory(const run *r) {
  ir_memory memory = r->first->inst->memory;
  memory.align_log2 = r->first->is_small ? 2 : 0;
  for (const access *a = r->first; a != r->end; a++) {
    memory.align_log2 = MAX(memory.align_log2, alignment_at(a->inst, r->first->start));
    memory.flags &= a->inst->memory.flags;
    if (a->inst->memory.root != memory.root) memory.root = 0;
  }
  return memory;
}

static ir_inst *merge_stores(ir_builder *b, const run *r) {
  ir_value srcs[1 + MAX_DWORDS] = {ir_src(r->first->inst, 0)};
  unsigned count = 1;
  for (const access *a = r->first; a != r->end; a++) {
    for (unsigned i = 1; i < a->inst->src_count; i++) srcs[count++] = ir_src(a->inst, i);
  }
  return ir_emit(b, IR_STORE, 0, count, srcs);
}

static ir_inst *merge_loads(ir_builder *b, const run *r) {
  ir_function *f = b->f;
  ir_value base = ir_src(r->first->inst, 0), dwords[MAX_DWORDS];
  ir_inst *load = ir_emit(b, IR_LOAD, (size_t)(r->limit - r->first->start) / 4, 1, &base);
  for (unsigned i = 0; i < load->def_count; i++) dwords[i] = ir_new_def(f, load, i, 32);
  for (const access *a = r->first; a != r->end; a++) {
    ir_builder in_place = ir_before(f, a->inst);
    uint64_t at = (uint64_t)(a->inst->offset - r->first->start);
    ir_each_def(def, a->inst) {
      unsigned bits = ir_bits(f, def->value);
      ir_value v = bits >= 32 ? ir_collect(&in_place, bits / 32, &dwords[at / 4])
                              : ir_convert(&in_place, IR_TRUNC, bits,
                                           ir_op2_imm(&in_place, IR_LSHR, dwords[at / 4], at % 4 * 8));
      ir_replace(f, def->value, v);
      at += bits / 8;
    }
  }
  return load;
}

static void merge_run(merger *m, const run *r) {
  ir_builder b = ir_before(m->f, r->anchor->inst);
  ir_inst *merged = r->first->inst->op == IR_STORE ? merge_stores(&b, r) : merge_loads(&b, r);
  merged->memory = merged_memory(r);
  merged->offset = (int32_t)r->first->start;
  for (const access *a = r->first; a != r->end; a++) {
    m->in_order.at[a->position] = a == r->anchor ? merged : NULL;
    m->widened |= a->is_small;
    ir_remove(m->f, a->inst);
  }
  m->changed = true;
}

static void merge_kind(merger *m, access *first, const access *end) {
  if (reads_constant_memory(first->inst)) widen_small_loads(m, first, end);
  for (const access *a = first; a != end;) {
    run r = {a, a + 1, a, a->end};
    bool is_whole_dwords = (a->end - a->start) % 4 == 0;
    while (is_whole_dwords && r.end != end && extend_run(m, &r)) {
    }
    if (r.end != a + 1 || (a->is_small && is_whole_dwords)) merge_run(m, &r);
    a = r.end;
  }
}

static void merge_block(merger *m, ir_block *block) {
  m->accesses.count = m->in_order.count = 0;
  ir_each_inst(inst, block) {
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

/* Extending a piece of a widened load takes one mask or shift of its dword. */
static void refold_extensions(ir_function *f) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if ((inst->op != IR_ZEXT && inst->op != IR_SEXT) || ir_info(f, ir_src(inst, 0))->kind != IR_FORWARDED ||
          ir_bits(f, ir_src(inst, 0)) >= 32 || ir_bits(f, ir_def(inst, 0)) < 32)
        continue;
      ir_builder b = ir_before(f, inst);
      ir_value dword = ir_convert(&b, inst->op, 32, ir_src(inst, 0));
      ir_replace(f, ir_def(inst, 0), ir_resize(&b, inst->op, ir_bits(f, ir_def(inst, 0)), dword));
    }
  }
}

static void merge_memory(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  merger m = {.f = f, .options = values};
  trim_results(f);
  ir_each_block(block, f) merge_block(&m, block);
  if (m.widened) refold_extensions(f);
  if (m.changed) ir_sweep(f);
}

const pass merge_memory_pass = {
    .name = "merge-memory",
    .description = "joins neighbouring loads and stores, and drops unused results of loads and images",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = merge_memory,
};
