/* The clean-up that ends a rewrite. Code is live if an effect reaches it, so dead cycles of phis go
 * too. One backward walk settles everything but what a loop carries, which a work list finishes. */
#include "ir/ir.h"

typedef struct sweep {
  ir_function *f;
  vec(ir_inst *) revived; /* found live after the walk had passed them */
} sweep;

/* No instruction keeps the mark PASSED beyond a sweep, and no other pass's marks come near it. */
enum { LIVE = 0, PASSED = INT32_MAX };

/* The one value that a phi merges, apart from itself, or 0. */
static ir_value sole_source(ir_function *f, const ir_inst *phi) {
  ir_value self = ir_def(phi, 0);
  ir_value sole = 0;
  ir_each_src(src, phi) {
    ir_value v = ir_resolve(f, src->value);
    if (v == self || v == sole) continue;
    if (sole) return 0;
    sole = v;
  }
  if (!sole) return ir_undef(f, ir_bits(f, self));
  /* A machine phi also moves its source into a register of its own bank. */
  return ir_info(f, sole)->bank == ir_info(f, self)->bank ? sole : 0;
}

static bool remove_trivial_phis(ir_function *f) {
  bool removed = false;
  ir_each_block(block, f) {
    ir_each_phi(phi, block) {
      bool replaced = ir_info(f, ir_def(phi, 0))->kind == IR_FORWARDED;
      ir_value sole = replaced ? 0 : sole_source(f, phi);
      if (sole) ir_replace(f, ir_def(phi, 0), sole);
      if (sole || replaced) ir_unlink(phi);
      removed |= sole != 0;
    }
  }
  return removed;
}

static bool is_needed(const ir_function *f, const ir_inst *inst) {
  ir_each_def(def, inst) {
    if (def->value && ir_info(f, def->value)->uses) return true;
  }
  return ir_has_effect(inst);
}

static void use_sources(sweep *s, ir_inst *inst, bool may_revive) {
  ir_each_src(src, inst) {
    src->value = ir_resolve(s->f, src->value);
    ir_value_info *info = ir_info(s->f, src->value);
    if (info->uses++ || !may_revive || info->kind != IR_RESULT || info->def->mark != PASSED) continue;
    info->def->mark = LIVE;
    vec_push(ir_scratch(s->f), s->revived, info->def);
  }
}

void ir_sweep(ir_function *f) {
  while (remove_trivial_phis(f)) {
  }
  vec_each(info, f->values) info->uses = 0;
  sweep s = {.f = f};
  vec(ir_inst *) passed = {0};
  ir_each_block_reverse(block, f) {
    ir_each_inst_reverse(inst, block) {
      inst->mark = is_needed(f, inst) ? LIVE : PASSED;
      if (inst->mark == PASSED) vec_push(ir_scratch(f), passed, inst);
      if (inst->mark == LIVE) use_sources(&s, inst, inst->op == IR_PHI);
    }
  }
  while (s.revived.count) use_sources(&s, vec_pop(s.revived), true);
  vec_each(inst, passed) {
    if ((*inst)->mark == PASSED) ir_unlink(*inst);
  }
}
