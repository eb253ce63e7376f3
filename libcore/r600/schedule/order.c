/* Register pressure, and an order of each block's instructions that keeps it low.
 *
 * Vector code arrives one operation at a time, with every element live. Computing each value just before its
 * first user finishes one element before the next, and is taken wherever it needs fewer registers. */
#include "r600/schedule/scheduler.h"

typedef vec(ir_inst *) inst_vec;

typedef struct orderer {
  ir_function *f;
  uint32_t *stamps; /* by value */
  uint32_t stamp;
  inst_vec original, delayed, stack;
} orderer;

static unsigned measure(orderer *o, const inst_vec *order, const u32_vec *live_out) {
  unsigned count = live_out->count, most = count;
  o->stamp++;
  vec_each(v, *live_out) o->stamps[*v] = o->stamp;
  for (uint32_t i = order->count; i--;) {
    ir_inst *inst = order->at[i];
    ir_each_def(def, inst) count -= o->stamps[def->value] == o->stamp;
    ir_each_src(src, inst) {
      count += o->stamps[src->value] != o->stamp && r600_is_register(o->f, src->value);
      o->stamps[src->value] = r600_is_register(o->f, src->value) ? o->stamp : 0;
    }
    inst->mark = count;
    most = MAX(most, count);
  }
  return most;
}

static bool keeps_its_place(const ir_inst *inst) {
  return !inst->def_count || inst->memory.space || inst->flags & IR_MUST_STAY;
}

/* Of the instructions that `inst` still waits for, the one with the longest chain behind it. */
static ir_inst *deepest_source(const orderer *o, const ir_inst *inst) {
  ir_inst *deepest = NULL;
  ir_each_src(src, inst) {
    ir_inst *def = o->stamps[src->value] == o->stamp ? ir_def_of(o->f, src->value) : NULL;
    if (def && def->mark && (!deepest || def->mark > deepest->mark)) deepest = def;
  }
  return deepest;
}

static void place_with_sources(orderer *o, ir_inst *root) {
  if (root->mark) vec_push(ir_scratch(o->f), o->stack, root);
  while (o->stack.count) {
    ir_inst *source = deepest_source(o, vec_last(o->stack));
    if (source) {
      vec_push(ir_scratch(o->f), o->stack, source);
      continue;
    }
    ir_inst *inst = vec_pop(o->stack);
    inst->mark = 0;
    vec_push(ir_scratch(o->f), o->delayed, inst);
  }
}

/* Meanwhile a mark is the depth of an instruction, and 0 once it is placed. */
static void delay(orderer *o) {
  o->stamp++;
  o->delayed.count = 0;
  vec_each(each, o->original) {
    const ir_inst *source = deepest_source(o, *each);
    (*each)->mark = source ? source->mark + 1 : 1;
    ir_each_def(def, *each) o->stamps[def->value] = o->stamp;
  }
  vec_each(each, o->original) {
    if (keeps_its_place(*each) && each + 1 != each_end) place_with_sources(o, *each);
  }
  for (uint32_t i = o->original.count - 1; i--;) place_with_sources(o, o->original.at[i]);
  place_with_sources(o, vec_last(o->original));
}

static unsigned order_block(orderer *o, ir_block *block, const u32_vec *live_out, unsigned harmless) {
  o->original.count = 0;
  ir_each_inst(inst, block) {
    if (r600_is_issued(inst)) vec_push(ir_scratch(o->f), o->original, inst);
  }
  unsigned most = measure(o, &o->original, live_out);
  if (most <= harmless || !o->original.count) return most;
  delay(o);
  unsigned delayed = measure(o, &o->delayed, live_out);
  if (delayed >= most) return measure(o, &o->original, live_out);
  vec_each(each, o->delayed) {
    ir_unlink(*each);
    ir_insert(block, block->last, *each);
  }
  return delayed;
}

unsigned r600_measure_pressure(ir_function *f, const r600_live *live, unsigned harmless) {
  orderer o = {.f = f, .stamps = arena_new(ir_scratch(f), uint32_t, f->values.count)};
  unsigned most = 0;
  ir_each_block(block, f) {
    unsigned here = order_block(&o, block, &live[block->index].out, harmless);
    most = MAX(most, here);
  }
  return most;
}
