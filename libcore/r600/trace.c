/* One walk in order settles all that does not go around a loop. The rest follows the uses of what has grown.
 */
#include "r600/trace.h"

typedef struct use {
  ir_inst *inst;
  uint32_t next; /* plus one */
} use;

typedef struct tracer {
  const ir_function *f;
  uint8_t *sets;
  r600_transfer *transfer;
  const void *context;
  vec(ir_inst *) grown; /* in the order of finding */
} tracer;

static bool grow(const tracer *t, const ir_inst *inst) {
  unsigned added = 0;
  ir_each_def(def, inst) {
    unsigned fresh = t->transfer(t->context, inst, def) & ~t->sets[def->value];
    t->sets[def->value] |= fresh;
    added |= fresh;
  }
  return added;
}

static void revisit(tracer *t, ir_inst *inst) {
  if (grow(t, inst)) vec_push(ir_scratch(t->f), t->grown, inst);
}

static void follow_uses(tracer *t) {
  uint32_t *first_use = arena_new(ir_scratch(t->f), uint32_t, t->f->values.count);
  vec(use) uses = {0};
  ir_each_block(block, t->f) {
    ir_each_inst(inst, block) {
      ir_each_src(src, inst) {
        vec_push(ir_scratch(t->f), uses, (use){inst, first_use[src->value]});
        first_use[src->value] = uses.count;
      }
    }
  }
  for (uint32_t i = 0; uses.count && i < t->grown.count; i++) {
    const ir_inst *inst = t->grown.at[i];
    ir_each_def(def, inst) {
      for (uint32_t at = first_use[def->value]; at; at = uses.at[at - 1].next)
        revisit(t, uses.at[at - 1].inst);
    }
  }
}

void r600_trace(const ir_function *f, uint8_t *sets, r600_transfer *transfer, const void *context) {
  tracer t = {.f = f, .transfer = transfer, .context = context};
  t.sets = sets;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) grow(&t, inst);
  }
  ir_each_block(block, f) {
    ir_each_phi(phi, block) revisit(&t, phi);
  }
  if (t.grown.count) follow_uses(&t);
}

bool r600_stores_any(const ir_function *f, const uint8_t *sets, unsigned bits) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      for (unsigned i = 1; inst->op > IR_LOAD && inst->op <= IR_CMPXCHG && i < inst->src_count; i++) {
        if (sets[ir_src(inst, i)] & bits) return true;
      }
    }
  }
  return false;
}

static unsigned of_choice(const ir_function *f, const uint8_t *sets, const ir_inst *inst, bool *has_other) {
  unsigned all = 0;
  for (unsigned i = inst->op == IR_SELECT; i < inst->src_count; i++) {
    all |= sets[ir_src(inst, i)];
    *has_other |= !sets[ir_src(inst, i)] && ir_def_of(f, ir_src(inst, i));
  }
  return all;
}

unsigned r600_carried(const ir_function *f, const uint8_t *sets, const ir_inst *inst, bool *has_other) {
  *has_other = false;
  switch (inst->op) {
  case IR_AND: /* the low bits alone are an offset */
    if (ir_is_const(f, ir_src(inst, 1)) && ir_const_value(f, ir_src(inst, 1)) <= UINT8_MAX) return 0;
    /* fall through */
  case IR_ADD:
  case IR_OR:
  case IR_XOR: return sets[ir_src(inst, 0)] | sets[ir_src(inst, 1)];
  default: return r600_is_choice(inst) ? of_choice(f, sets, inst, has_other) : 0;
  }
}
