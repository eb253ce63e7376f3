/* The clean-up that ends a rewrite. Code is live if an effect reaches it, so dead cycles of phis go
 * too. One backward walk settles everything but what a loop carries, which a work list finishes. */
#include "ir/ir.h"

typedef struct sweep {
  ir_function *f;
  vec(ir_inst *) passed;  /* not yet known to be live */
  vec(ir_inst *) revived; /* found live after the walk had passed them */
} sweep;

/* No instruction keeps the mark PASSED beyond a sweep, and no other pass's marks come near it. */
enum { LIVE = 0, PASSED = INT32_MAX };

ir_value ir_sole_source(ir_function *f, const ir_inst *phi) {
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
      ir_value sole = replaced ? 0 : ir_sole_source(f, phi);
      if (sole) ir_replace(f, ir_def(phi, 0), sole);
      if (sole || replaced) ir_unlink(phi);
      removed |= sole != 0;
    }
  }
  return removed;
}

static inline bool is_needed(const ir_value_info *values, const ir_inst *inst) {
  ir_each_def(def, inst) {
    if (values[def->value].uses && def->value) return true;
  }
  return ir_has_effect(inst);
}

static inline ir_value_info *resolve(ir_value_info *values, ir_operand *src) {
  ir_value_info *info = &values[src->value];
  while (SELDOM(info->kind == IR_FORWARDED)) info = &values[src->value = info->forward];
  return info;
}

static void use_and_revive_sources(sweep *s, ir_inst *inst) {
  ir_each_src(src, inst) {
    ir_value_info *info = resolve(s->f->values.at, src);
    if (info->uses++ || info->kind != IR_RESULT || info->def->mark != PASSED) continue;
    info->def->mark = LIVE;
    vec_push(ir_scratch(s->f), s->revived, info->def);
  }
}

static void sweep_block(sweep *s, const ir_block *block) {
  ir_value_info *values = s->f->values.at;
  for (ir_inst *inst = block->last; inst; inst = inst->prev) {
    if (SELDOM(!is_needed(values, inst))) {
      inst->mark = PASSED;
      vec_push(ir_scratch(s->f), s->passed, inst);
    } else if (SELDOM(inst->op == IR_PHI)) {
      use_and_revive_sources(s, inst);
    } else {
      ir_each_src(src, inst) resolve(values, src)->uses++;
    }
  }
}

void ir_sweep(ir_function *f) {
  while (remove_trivial_phis(f)) job_poll_now(ir_job(f));
  vec_each(info, f->values) info->uses = 0;
  sweep s = {.f = f};
  ir_each_block_reverse(block, f) sweep_block(&s, block);
  while (s.revived.count) use_and_revive_sources(&s, vec_pop(s.revived));
  vec_each(inst, s.passed) {
    if ((*inst)->mark == PASSED) ir_unlink(*inst);
  }
}
