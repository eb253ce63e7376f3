/* Folding, combining and value numbering in one walk, in block order. When an instruction is rewritten the
 * walk steps back to what was built for it, and sources that lose their last use go at once, so that use
 * counts stay good enough to decide on.
 *
 * Loads are numbered too. Whatever may change memory is logged in the order of the walk, and a block that a
 * later one can reach logs a change of everything. All paths from an access to one that it dominates then
 * lie between the two in the log. */
#include "ir/known_bits.h"
#include "opt/alias.h"
#include "opt/combine.h"
#include "opt/passes.h"
#include "opt/scalars.h"
#include "opt/tidy_cfg.h"
#include "opt/unroll.h"

enum {
  OPTION_ROUNDS,
  OPTION_LOOK_BACK,
  OPTION_SIBLINGS,
  OPTION_SCALAR_BASES,
  OPTION_CONTRACT,
  OPTION_CLAMPS,
  OPTION_MUL24,
  OPTION_FIELDS
};

static const pass_option options[] = {
    {"rounds", "the most walks; another follows one that decided a branch", PASS_INTEGER, 3, 1, 16, NULL},
    {"look_back", "how many writes a reused load may pass", PASS_INTEGER, 32, 0, 1024, NULL},
    {"siblings", "how many blocks apart two branches may share a value", PASS_INTEGER, 16, 0, 256, NULL},
    {"scalar_bases", "add the scalar terms of an address first", PASS_BOOLEAN, 1, 0, 1, NULL},
    {"contract", "join multiplies and adds where their flags allow", PASS_BOOLEAN, 1, 0, 1, NULL},
    {"clamps", "form minima, maxima, medians and saturation", PASS_BOOLEAN, 1, 0, 1, NULL},
    {"mul24", "form 24-bit multiplies, once operations are legal", PASS_BOOLEAN, 1, 0, 1, NULL},
    {"fields", "form bit-field extracts, once operations are legal", PASS_BOOLEAN, 1, 0, 1, NULL},
};

/* Far more than any program needs. It bounds the walk whatever the rules do. */
enum { REWRITES_PER_VALUE = 16 };

enum { MAX_TWIN_TRIES = 8 };

typedef struct entry {
  ir_inst *inst; /* has no block once it is removed */
  uint32_t hash;
  uint32_t changes_before; /* of an access: the length of the log just behind it */
} entry;

typedef struct simplifier {
  ir_function *f;
  unsigned forms, look_back, siblings;
  uint64_t rewrites_left;
  bool changed_edges;
  entry *table;
  uint32_t capacity, count;
  vec(const ir_inst *) changes; /* null stands for a change of everything */
  u32_vec sources;
} simplifier;

static bool is_access(const ir_inst *inst) { return inst->op == IR_LOAD || inst->op == IR_STORE; }

/* The table is searched at `home` first, and then from `hash` on. Homes follow the newest source, so a walk
 * through a large function moves through the table in step, and stays in the cache. */
typedef struct key {
  uint32_t hash, home;
} key;

/* A store has the key of the load that would read it back. The sum lets two sources commute. */
static key key_of(const ir_inst *inst) {
  uint64_t sum = is_access(inst) ? (uint32_t)inst->offset : inst->payload * 31 + inst->op;
  unsigned count = is_access(inst) ? 1 : inst->src_count;
  ir_value newest = 0;
  for (unsigned i = 0; i < count; i++) {
    uint64_t v = ir_src(inst, i);
    sum = (i < 2 ? sum : sum * 33) + v * (v + 0x9e3779b9);
    newest = MAX(newest, ir_src(inst, i));
  }
  uint32_t hash = (uint32_t)(sum * 0x9e3779b97f4a7c15ULL >> 32);
  return (key){hash, 2 * newest + (hash >> 31)};
}

static bool have_same_widths(const ir_function *f, const ir_operand *a, const ir_operand *b, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    if (ir_bits(f, a[i].value) != ir_bits(f, b[i].value)) return false;
  }
  return true;
}

static bool is_same_access(const ir_function *f, const ir_inst *a, const ir_inst *b) {
  return is_access(a) && is_access(b) && ir_src(a, 0) == ir_src(b, 0) && a->offset == b->offset &&
         a->memory.space == b->memory.space && opt_accessed_count(a) == opt_accessed_count(b) &&
         have_same_widths(f, opt_accessed_values(a), opt_accessed_values(b), opt_accessed_count(a));
}

OUT_OF_LINE static bool is_same(const ir_function *f, const ir_inst *a, const ir_inst *b) {
  if (is_access(a) || is_access(b)) return is_same_access(f, a, b);
  if (a->op != b->op || a->payload != b->payload || a->src_count != b->src_count ||
      a->def_count != b->def_count || ((a->flags ^ b->flags) & IR_KEEP_DENORMALS) ||
      (a->op == IR_PHI && a->block != b->block))
    return false;
  bool swapped = (ir_traits(a) & IR_COMMUTES) && ir_src(a, 0) == ir_src(b, 1) && ir_src(a, 1) == ir_src(b, 0);
  for (unsigned i = swapped ? 2 : 0; i < a->src_count; i++) {
    if (ir_src(a, i) != ir_src(b, i)) return false;
  }
  return have_same_widths(f, ir_defs(a), ir_defs(b), a->def_count);
}

OUT_OF_LINE static void grow_table(simplifier *s, uint32_t capacity) {
  const entry *old = s->table;
  uint32_t old_capacity = s->capacity;
  s->table = arena_new(ir_scratch(s->f), entry, capacity);
  s->capacity = capacity;
  for (uint32_t i = 0; i < old_capacity; i++) {
    if (!old[i].inst) continue;
    uint32_t at = key_of(old[i].inst).home, next = old[i].hash;
    while (s->table[at & (capacity - 1)].inst) at = next++;
    s->table[at & (capacity - 1)] = old[i];
  }
}

OUT_OF_LINE static bool memory_is_unchanged(const simplifier *s, const entry *earlier, const ir_inst *load) {
  if (opt_is_invariant_load(load)) return true;
  if (s->changes.count - earlier->changes_before > s->look_back) return false;
  for (uint32_t i = earlier->changes_before; i < s->changes.count; i++) {
    if (!s->changes.at[i] || opt_may_conflict(s->f, load, s->changes.at[i])) return false;
  }
  return true;
}

/* Moves a pure instruction up to where it dominates `block` too, if its sources are there. */
OUT_OF_LINE static bool lift_over(const simplifier *s, ir_inst *inst, const ir_block *block) {
  ir_block *above = inst->block;
  if (!(ir_traits(inst) & IR_PURE) || block->index - above->index > s->siblings || above->loop != block->loop)
    return false;
  for (unsigned step = 0; step < s->siblings && !ir_dominates(above, block); step++) above = above->idom;
  if (!ir_dominates(above, block) || above->loop != block->loop || !above->logical.succ_count) return false;
  ir_each_src(src, inst) {
    const ir_inst *def = ir_def_of(s->f, ir_resolve(s->f, src->value));
    if (def && !ir_dominates(def->block, above)) return false;
  }
  ir_unlink(inst);
  ir_insert(above, above->last, inst);
  return true;
}

/* An earlier instruction that gives the same, or null once `inst` has taken the place of any such. */
static ir_inst *find_or_add(simplifier *s, ir_inst *inst) {
  if (SELDOM(4 * s->count >= 3 * s->capacity)) grow_table(s, 2 * s->capacity);
  key k = key_of(inst);
  entry *e;
  for (uint32_t at = k.home, next = k.hash; (e = &s->table[at & (s->capacity - 1)])->inst; at = next++) {
    if (!SELDOM(e->hash == k.hash)) continue;
    if (!e->inst->block) break;
    if (!is_same(s->f, e->inst, inst)) continue;
    if (e->inst == inst || inst->op == IR_STORE) break;
    if (!ir_dominates(e->inst->block, inst->block) && !lift_over(s, e->inst, inst->block)) break;
    if (inst->op != IR_LOAD || memory_is_unchanged(s, e, inst)) return e->inst;
    break;
  }
  s->count += !e->inst;
  *e = (entry){inst, k.hash, s->changes.count};
  return NULL;
}

/* True if its results were replaced. */
static inline bool reuse_earlier(simplifier *s, ir_inst *inst) {
  ir_inst *earlier = find_or_add(s, inst);
  if (!earlier) return false;
  const ir_operand *values = earlier->op == IR_STORE ? opt_accessed_values(earlier) : ir_defs(earlier);
  earlier->flags &= inst->flags;
  if (earlier->op == IR_LOAD && earlier->imm != inst->imm) earlier->imm = 0;
  for (unsigned i = 0; i < inst->def_count; i++) ir_replace(s->f, ir_def(inst, i), values[i].value);
  return true;
}

/* Only a value from an earlier block will do: a loop that was just cut off must not feed on itself. */
static ir_value sole_source(const ir_function *f, const ir_inst *phi) {
  ir_value sole = 0;
  bool has_undef = false;
  ir_each_src(src, phi) {
    has_undef |= ir_is_undef(f, src->value);
    if (ir_is_undef(f, src->value) || src->value == ir_def(phi, 0) || src->value == sole) continue;
    if (sole) return 0;
    sole = src->value;
  }
  const ir_inst *def = ir_def_of(f, sole);
  if (!def) return sole;
  return def->block->index < phi->block->index && (!has_undef || ir_dominates(def->block, phi->block)) ? sole
                                                                                                       : 0;
}

/* The add by which source `i` follows from the phi, or null. */
static ir_inst *step_of(const ir_function *f, const ir_inst *phi, unsigned i) {
  ir_inst *add = ir_def_if(f, ir_resolved_src(f, phi, i), IR_ADD);
  return add && ir_resolved_src(f, add, 0) == ir_def(phi, 0) ? add : NULL;
}

/* An earlier induction variable of the block with the same start and step. */
static ir_value twin_counter(const ir_function *f, const ir_inst *phi) {
  if (phi->src_count != 2) return 0;
  unsigned back = step_of(f, phi, 1) != NULL, tries = MAX_TWIN_TRIES;
  const ir_inst *step = step_of(f, phi, back);
  for (const ir_inst *other = phi->prev; step && other && tries--; other = other->prev) {
    ir_inst *other_step = step_of(f, other, back);
    if (!other_step || ir_resolved_src(f, other, !back) != ir_src(phi, !back) ||
        ir_resolved_src(f, other_step, 1) != ir_resolved_src(f, step, 1))
      continue;
    other_step->flags &= step->flags;
    return ir_def(other, 0);
  }
  return 0;
}

static ir_value better_value(simplifier *s, ir_inst *inst) {
  ir_function *f = s->f;
  ir_builder b = ir_before(f, inst);
  if (inst->op == IR_PHI) {
    ir_value sole = sole_source(f, inst);
    if (!sole) sole = twin_counter(f, inst);
    return sole ? sole : opt_narrow(&b, inst);
  }

  ir_expression e = {inst->op, ir_bits(f, ir_def(inst, 0)), inst->imm, inst->src_count, s->sources.at};
  b.flags = inst->flags;
  ir_value v = ir_fold(&b, &e);
  if (v) return v;
  if (inst->op >= IR_FADD) return opt_combine_float(&b, inst, s->forms);
  b.flags = 0;
  v = opt_narrow(&b, inst);
  if (!v) v = opt_combine_integer(&b, inst, s->forms);
  return v || inst->op != IR_SELECT ? v : opt_combine_float(&b, inst, s->forms);
}

/* True if no result is left in use. */
static bool rewrite_split(simplifier *s, ir_inst *split) {
  ir_function *f = s->f;
  ir_builder b = ir_before(f, split);
  bool only_lowest_is_used = split->def_count == 2 && !ir_info(f, ir_def(split, 1))->uses;
  unsigned offset = 0;
  for (unsigned i = 0; i < split->def_count; offset += ir_bits(f, ir_def(split, i++))) {
    ir_value old = ir_def(split, i);
    if (!ir_info(f, old)->uses) continue;
    unsigned bits = ir_bits(f, old);
    ir_value piece = only_lowest_is_used ? ir_convert(&b, IR_TRUNC, bits, ir_src(split, 0))
                                         : ir_fold_piece(&b, ir_src(split, 0), offset, bits);
    if (!piece) continue;
    ir_replace(f, old, piece);
    ir_new_def(f, split, i, bits);
  }
  return ir_is_unused(f, split);
}

/* True if the instruction is no longer needed. */
static bool rewrite(simplifier *s, ir_inst *inst) {
  if (!s->rewrites_left) return false;
  if (inst->op == IR_SPLIT) return rewrite_split(s, inst);
  ir_value v = inst->def_count == 1 && inst->op <= IR_TRIG_PREOP ? better_value(s, inst) : 0;
  if (v) ir_replace(s->f, ir_def(inst, 0), v);
  return v != 0;
}

static void absorb_constant_offset(simplifier *s, ir_inst *access) {
  ir_function *f = s->f;
  uint64_t constant;
  ir_value address = ir_src(access, 0), base = ir_match_imm(f, address, IR_ADD, &constant);
  if (!base) return;
  int64_t offset = sign_extend(constant + (uint64_t)(int64_t)access->offset, ir_bits(f, base));
  /* Where offsets are unsigned or short, the add is needed anyway. */
  if (offset < 0 || offset > UINT16_MAX) return;
  access->offset = (int32_t)offset;
  ir_set_src(f, access, 0, base);
}

/* Wide accesses to work-group memory need it, and addresses there are mostly built from constants. */
static void raise_alignment(const ir_function *f, ir_inst *access) {
  unsigned known = trailing_zeros(~ir_known_bits(f, ir_src(access, 0)).zeros | (uint32_t)access->offset | 16);
  access->memory.align_log2 = (uint8_t)MAX(access->memory.align_log2, known);
}

static void simplify_branch(simplifier *s, ir_inst *branch) {
  ir_function *f = s->f;
  ir_edges *edges = &branch->block->logical;
  ir_value condition = ir_src(branch, 0), opposite = ir_match_not(f, condition);
  if (opposite) {
    ir_block *first = edges->succs[0];
    edges->succs[0] = edges->succs[1];
    edges->succs[1] = first;
    ir_set_src(f, branch, 0, opposite);
  } else if (!ir_def_of(f, condition)) {
    /* Of an undefined branch take the later target, which leaves any loop. */
    bool is_second_later = edges->succs[1]->index > edges->succs[0]->index;
    opt_decide_branch(f, branch->block,
                      ir_is_const(f, condition) ? !ir_const_value(f, condition) : is_second_later);
    s->changed_edges = true;
  }
}

/* Resolves the sources and lists them in `s`. True if one is defined by a bitwise operation. */
static bool take_sources(simplifier *s, ir_inst *inst) {
  const ir_value_info *values = s->f->values.at;
  bool has_bitwise_def = false;
  vec_reserve(ir_scratch(s->f), s->sources, inst->src_count);
  ir_value *listed = s->sources.at;
  ir_each_src(src, inst) {
    const ir_value_info *info = &values[src->value];
    while (SELDOM(info->kind == IR_FORWARDED)) info = &values[src->value = info->forward];
    *listed++ = src->value;
    if (info->kind == IR_RESULT && (unsigned)info->def->op - IR_AND <= IR_XOR - IR_AND)
      has_bitwise_def = true;
  }
  return has_bitwise_def;
}

/* True if the instruction is no longer needed. */
static bool visit(simplifier *s, ir_inst *inst) {
  if (ir_is_unused(s->f, inst)) return true;
  opt_guess_scalars(s->f, inst);
  if ((ir_traits(inst) & IR_PURE) || inst->op == IR_PHI) return rewrite(s, inst) || reuse_earlier(s, inst);
  if (inst->op == IR_BRANCH) simplify_branch(s, inst);
  if (opt_may_change_memory(inst)) vec_push(ir_scratch(s->f), s->changes, inst);
  if (!opt_is_plain_access(inst)) return false;
  absorb_constant_offset(s, inst);
  if (inst->memory.space == IR_SPACE_LOCAL) raise_alignment(s->f, inst);
  return reuse_earlier(s, inst);
}

static void simplify_block(simplifier *s, ir_block *block) {
  ir_function *f = s->f;
  vec_each(pred, block->logical.preds) {
    if ((*pred)->index >= block->index) vec_push(ir_scratch(f), s->changes, NULL);
  }
  for (ir_inst *inst = block->first, *next; inst; inst = next) {
    ir_inst *prev = inst->prev;
    if (inst->op == IR_JUMP) return;

    bool respelled =
        take_sources(s, inst) && (ir_traits(inst) & IR_FLOAT_MATH) && opt_expose_sign_operations(f, inst);
    bool is_dead = !respelled && visit(s, inst);
    ir_inst *first_new = prev ? prev->next : block->first;
    next = first_new != inst && (is_dead || respelled) ? first_new : inst->next;
    if (!is_dead) continue;
    s->rewrites_left -= s->rewrites_left != 0;
    ir_retire(f, inst);
  }
}

static bool walk(ir_function *f, const int32_t *values) {
  bool is_legal = f->properties & IR_HAS_LEGAL_OPS;
  simplifier s = {.f = f,
                  .look_back = (unsigned)values[OPTION_LOOK_BACK],
                  .siblings = (unsigned)values[OPTION_SIBLINGS],
                  .rewrites_left = (uint64_t)REWRITES_PER_VALUE * f->values.count};
  if (values[OPTION_SCALAR_BASES]) s.forms |= OPT_FORM_SCALAR_BASES;
  if (!is_legal && values[OPTION_CONTRACT]) s.forms |= OPT_FORM_FMULADD;
  if (!is_legal && values[OPTION_CLAMPS]) s.forms |= OPT_FORM_CLAMPS;
  if (is_legal && values[OPTION_MUL24]) s.forms |= OPT_FORM_MUL24;
  if (is_legal && values[OPTION_FIELDS]) s.forms |= OPT_FORM_FIELDS;
  grow_table(&s, 2U << floor_log2(f->values.count + 16));
  ir_each_block(block, f) {
    if (!block->index || block->logical.preds.count) {
      simplify_block(&s, block);
      continue;
    }
    while (block->logical.succ_count) ir_remove_edge(block, 0);
  }
  if (s.changed_edges) ir_analyse_cfg(f);
  ir_sweep(f);
  opt_tidy_cfg(f);
  return s.changed_edges;
}

static void simplify(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  bool is_early = f->blocks.count > 1 && !(f->properties & IR_HAS_LEGAL_OPS);
  if (is_early) opt_unroll(f, (opt_unrolling){.trips = 1, .levels = 1}); /* those that never repeat */
  for (int32_t round = 0; round < values[OPTION_ROUNDS] && walk(f, values);) round++;
}

void opt_fold_function(ir_function *f) { walk(f, (int32_t[COUNT_OF(options)]){0}); }

const pass simplify_pass = {
    .name = "simplify",
    .description = "folds, combines and shares values, and removes blocks and branches that do nothing",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = simplify,
};
