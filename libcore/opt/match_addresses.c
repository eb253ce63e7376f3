/* Accesses whose addresses differ by a constant come to share a base, with the constant in their offsets.
 *
 * Each address is read as a sum of scaled terms and a constant, through the extensions that no-wrap flags or
 * known bits let the arithmetic pass. An access with the terms of one that dominates it takes that one's
 * base. This is exact even where the arithmetic could not be regrouped, since both addresses were computed
 * without overflow. The first of a group sheds those constants that it can shed for nothing. */
#include "ir/cfg.h"
#include "ir/fold.h"
#include "ir/known_bits.h"
#include "opt/passes.h"

enum { OPTION_REACH, OPTION_ACROSS_BLOCKS };

static const pass_option options[] = {
    {"reach", "the farthest that an access may be from the base it shares, in bytes", PASS_INTEGER, 1 << 20,
     0, 1 << 28, NULL},
    {"across_blocks", "share bases between blocks too", PASS_BOOLEAN, 1, 0, 1, NULL},
};

enum { MAX_TERMS = 6, MAX_DEPTH = 8, MAX_SHED = 1 << 28 };

/* How a value counts toward the address: as it is, or as IR_SEXT or IR_ZEXT widens it. */
enum { UNEXTENDED = IR_PHI };

typedef struct term {
  ir_value value;
  uint32_t extension;
  uint64_t scale;
} term;

typedef struct linear_form {
  term terms[MAX_TERMS]; /* in the order of their values */
  unsigned count;
  bool too_long;
  uint64_t constant;
} linear_form;

typedef struct group {
  linear_form form; /* of the leader's address source */
  ir_inst *leader;
  int64_t least; /* of its members' distances */
  ir_value base;
  int64_t base_distance;
} group;

typedef struct member {
  ir_inst *access;
  group *group;
  int64_t distance; /* from the leader's address source */
} member;

static uint64_t most(const ir_function *f, ir_value v) {
  return ~ir_known_bits(f, v).zeros & low_bits(ir_bits(f, v));
}

static bool is_disjoint_or(const ir_inst *inst) { return inst->op == IR_OR && (inst->flags & IR_EXACT); }

/* Whether extending the result of an add, sub, mul or shl is the same as extending its sources. */
static bool passes_extension(const ir_function *f, const ir_inst *inst, unsigned extension) {
  if (extension == UNEXTENDED || is_disjoint_or(inst)) return true;
  if (inst->flags & (extension == IR_SEXT ? IR_NO_SIGNED_WRAP : IR_NO_UNSIGNED_WRAP)) return true;
  unsigned bits = ir_bits(f, ir_def(inst, 0));
  if (bits > 32 || inst->op == IR_SUB) return false;
  uint64_t x = most(f, ir_src(inst, 0)), y = most(f, ir_src(inst, 1));
  uint64_t greatest = inst->op == IR_ADD ? x + y : inst->op == IR_MUL ? x * y : x << MIN(y, 32);
  return greatest <= low_bits(bits - (extension == IR_SEXT));
}

/* A value that is not negative may pass as either extension, so take the one that its flags allow. */
static unsigned extension_of(const ir_function *f, const ir_inst *conversion) {
  ir_value narrow = ir_src(conversion, 0);
  const ir_inst *def = ir_def_of(f, narrow);
  bool is_signed_only = def && (def->flags & (IR_NO_SIGNED_WRAP | IR_NO_UNSIGNED_WRAP)) == IR_NO_SIGNED_WRAP;
  return conversion->op == IR_ZEXT && is_signed_only && ir_is_non_negative(f, narrow) ? IR_SEXT
                                                                                      : conversion->op;
}

static uint64_t extended_constant(const ir_function *f, ir_value v, unsigned extension) {
  return extension == IR_ZEXT ? ir_const_value(f, v)
                              : (uint64_t)sign_extend(ir_const_value(f, v), ir_bits(f, v));
}

/* What a mul or shl multiplies its first source by, or 0 if that is not constant. */
static uint64_t factor_of(const ir_function *f, const ir_inst *inst, unsigned extension) {
  ir_value y = ir_src(inst, 1);
  if (!ir_is_const(f, y)) return 0;
  if (inst->op == IR_MUL) return extended_constant(f, y, extension);
  return ir_const_value(f, y) < ir_bits(f, ir_src(inst, 0)) ? 1ULL << ir_const_value(f, y) : 0;
}

static void add_term(const ir_function *f, linear_form *form, term t) {
  if (t.extension == IR_ZEXT && ir_is_non_negative(f, t.value)) t.extension = IR_SEXT;
  unsigned at = 0;
  while (at < form->count && form->terms[at].value < t.value) at++;
  if (at < form->count && form->terms[at].value == t.value && form->terms[at].extension == t.extension) {
    form->terms[at].scale += t.scale;
  } else if (form->count == MAX_TERMS) {
    form->too_long = true;
  } else {
    for (unsigned i = form->count++; i > at; i--) form->terms[i] = form->terms[i - 1];
    form->terms[at] = t;
  }
}

static void decompose(const ir_function *f, linear_form *form, term t, unsigned depth) {
  if (ir_is_const(f, t.value)) {
    form->constant += t.scale * extended_constant(f, t.value, t.extension);
    return;
  }
  const ir_inst *def = depth && !form->too_long ? ir_def_of(f, t.value) : NULL;
  ir_op op = !def ? IR_GENERIC_OP_COUNT : is_disjoint_or(def) ? IR_ADD : def->op;
  uint64_t factor = op == IR_MUL || op == IR_SHL ? factor_of(f, def, t.extension) : 0;
  if ((op == IR_ADD || op == IR_SUB) && passes_extension(f, def, t.extension)) {
    decompose(f, form, (term){ir_src(def, 0), t.extension, t.scale}, depth - 1);
    decompose(f, form, (term){ir_src(def, 1), t.extension, op == IR_SUB ? -t.scale : t.scale}, depth - 1);
  } else if (factor && passes_extension(f, def, t.extension)) {
    decompose(f, form, (term){ir_src(def, 0), t.extension, t.scale * factor}, depth - 1);
  } else if (op == IR_ZEXT || (op == IR_SEXT && t.extension != IR_ZEXT)) {
    decompose(f, form, (term){ir_src(def, 0), extension_of(f, def), t.scale}, depth - 1);
  } else {
    add_term(f, form, t);
  }
}

static linear_form form_of(const ir_function *f, ir_value address) {
  linear_form form = {0};
  term whole = {address, UNEXTENDED, 1};
  decompose(f, &form, whole, MAX_DEPTH);
  return form.too_long ? (linear_form){.terms = {whole}, .count = 1} : form;
}

/* `value` is what remains of an address once `constant` is taken out. */
typedef struct residue {
  ir_value value;
  uint64_t constant;
} residue;

/* Rebuilds only what nothing else uses. Under a sign extension, a sum that lost a term could overflow, so
 * only the outermost constant goes. Unless it `builds`, it just finds the constant. */
static residue shed(ir_function *f, bool builds, ir_value v, unsigned extension, unsigned depth) {
  residue unchanged = {v, 0};
  ir_inst *def = ir_def_of(f, v);
  if (!def || !depth || (depth < MAX_DEPTH && !ir_has_one_use(f, v))) return unchanged;
  ir_builder b = ir_before(f, def);
  ir_op op = is_disjoint_or(def) ? IR_ADD : def->op;
  if ((op == IR_ZEXT || op == IR_SEXT) && extension == UNEXTENDED) {
    residue r = shed(f, builds, ir_src(def, 0), op, depth - 1);
    return r.constant ? (residue){builds ? ir_convert(&b, op, ir_bits(f, v), r.value) : 0, r.constant}
                      : unchanged;
  }
  uint64_t factor = op == IR_MUL || op == IR_SHL ? factor_of(f, def, extension) : 0;
  if ((op != IR_ADD && !factor) || !passes_extension(f, def, extension)) return unchanged;
  ir_value x = ir_src(def, 0), y = ir_src(def, 1);
  bool adds_constant = op == IR_ADD && ir_is_const(f, y);
  if (extension == IR_SEXT)
    return adds_constant ? (residue){x, extended_constant(f, y, extension)} : unchanged;
  residue first = shed(f, builds, x, extension, depth - 1);
  if (adds_constant) return (residue){first.value, first.constant + extended_constant(f, y, extension)};
  residue second = factor ? (residue){y, 0} : shed(f, builds, y, extension, depth - 1);
  uint64_t constant = factor ? first.constant * factor : first.constant + second.constant;
  return constant ? (residue){builds ? ir_op2(&b, op, first.value, second.value) : 0, constant} : unchanged;
}

/* Only global accesses have signed offsets on every chip that has offsets for them. */
static void choose_base(ir_function *f, group *g) {
  ir_builder b = ir_before(f, g->leader);
  g->base = ir_src(g->leader, 0);
  int64_t constant =
      sign_extend(shed(f, false, g->base, UNEXTENDED, MAX_DEPTH).constant, ir_bits(f, g->base));
  bool is_signed = g->leader->memory.space == IR_SPACE_GLOBAL;
  if (constant && constant > -MAX_SHED && constant < MAX_SHED && (is_signed || constant + g->least >= 0)) {
    g->base = shed(f, true, g->base, UNEXTENDED, MAX_DEPTH).value;
    g->base_distance = -constant;
  } else if (!is_signed && g->least < 0) {
    g->base = ir_op2_imm(&b, IR_ADD, g->base, (uint64_t)g->least);
    g->base_distance = g->least;
  }
}

static bool have_same_terms(const linear_form *a, const linear_form *b) {
  for (unsigned i = 0; i < a->count; i++) {
    const term *x = &a->terms[i], *y = &b->terms[i];
    if (x->value != y->value || x->extension != y->extension || x->scale != y->scale) return false;
  }
  return a->count == b->count;
}

typedef struct matcher {
  ir_function *f;
  const int32_t *options;
  group **table;
  uint32_t mask;
} matcher;

static group **bucket_for(const matcher *m, const linear_form *form, const ir_inst *access) {
  uint64_t hash = 0;
  for (unsigned i = 0; i < form->count; i++)
    hash = (hash + form->terms[i].value + (form->terms[i].scale << 20)) * 0x9e3779b97f4a7c15ULL;
  for (uint32_t at = (uint32_t)(hash >> 32);; at++) {
    group **bucket = &m->table[at & m->mask];
    if (!*bucket ||
        ((*bucket)->leader->memory.space == access->memory.space && have_same_terms(&(*bucket)->form, form)))
      return bucket;
  }
}

static bool may_follow(const matcher *m, const ir_block *leader, const ir_block *follower) {
  return leader == follower || (m->options[OPTION_ACROSS_BLOCKS] && ir_dominates(leader, follower) &&
                                ir_loop_contains(leader->loop, follower));
}

static member join_group(matcher *m, ir_inst *access) {
  ir_function *f = m->f;
  linear_form form = form_of(f, ir_src(access, 0));
  group **bucket = bucket_for(m, &form, access), *g = *bucket;
  if (g && may_follow(m, g->leader->block, access->block)) {
    uint64_t difference = form.constant - g->form.constant + (uint64_t)(int64_t)access->offset;
    int64_t distance = sign_extend(difference, ir_bits(f, ir_src(access, 0)));
    if (distance >= -m->options[OPTION_REACH] && distance <= m->options[OPTION_REACH]) {
      g->least = MIN(g->least, distance);
      return (member){access, g, distance};
    }
  }
  g = *bucket = arena_array(ir_scratch(f), group, 1);
  *g = (group){.form = form, .leader = access, .least = access->offset};
  return (member){access, g, access->offset};
}

static void match_addresses(compilation *c, ir_function *f, const int32_t *values) {
  (void)c;
  vec(member) members = {0};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op >= IR_LOAD && inst->op <= IR_CMPXCHG && inst->offset > -MAX_SHED &&
          inst->offset < MAX_SHED && ir_bits(f, ir_src(inst, 0)) <= 64)
        vec_push(ir_scratch(f), members, (member){.access = inst});
    }
  }
  if (!members.count) return;
  matcher m = {.f = f, .options = values, .mask = (4U << floor_log2(members.count)) - 1};
  m.table = arena_new(ir_scratch(f), group *, m.mask + 1);
  vec_each(each, members) *each = join_group(&m, each->access);
  u32_vec old_bases = {0};
  vec_each(each, members) {
    group *g = each->group;
    if (!g->base) choose_base(f, g);
    if (g->base != ir_src(each->access, 0)) vec_push(ir_scratch(f), old_bases, ir_src(each->access, 0));
    ir_set_src(f, each->access, 0, g->base);
    each->access->offset = (int32_t)(each->distance - g->base_distance);
  }
  vec_each(base, old_bases) ir_retire_if_unused(f, *base);
}

const pass match_addresses_pass = {
    .name = "match-addresses",
    .description = "moves constants from addresses into offsets, so that neighbours share a base",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = match_addresses,
};
