/* Some operands must be in scalar registers: descriptors, a call's target, an alloca's size. Where one is
 * divergent, a loop makes it uniform. */
#include "gcn/machine.h"
#include "gcn/passes.h"
#include "ir/cfg.h"
#include "ir/passes.h"
#include "ir/resource.h"

/* How many leading sources must be uniform. */
static unsigned scalar_source_count(const ir_inst *inst) {
  switch (inst->op) {
  case IR_IMAGE_SAMPLE: return 12;
  case IR_IMAGE_LOAD:
  case IR_IMAGE_STORE:
  case IR_IMAGE_ATOMIC:
  case IR_IMAGE_SIZE: return 8;
  case IR_BUFFER_TO_LDS:
  case IR_BUFFER_LOAD:
  case IR_BUFFER_STORE:
  case IR_BUFFER_ATOMIC: return IR_BUFFER_SCALAR_OFFSET + 1;
  case IR_CALL:
  case IR_ALLOCA: return 1;
  default: return 0;
  }
}

static bool needs_loop(const ir_function *f, const ir_inst *inst) {
  for (unsigned i = 0, count = scalar_source_count(inst); i < count; i++) {
    if (ir_info(f, ir_src(inst, i))->divergent) return true;
  }
  return false;
}

/* The first lane's value. `*same` keeps only the lanes that have it too. */
static ir_value first_lane_of(ir_builder *b, ir_value v, ir_value *same) {
  ir_value dwords[2];
  unsigned count = ir_bits(b->f, v) / 32;
  ir_split(b, v, count, dwords);
  for (unsigned i = 0; i < count; i++) dwords[i] = ir_op1(b, IR_READ_FIRST_LANE, dwords[i]);
  ir_value first = ir_collect(b, count, dwords);
  *same = ir_op2(b, IR_AND, ir_icmp(b, IR_EQ, v, first), *same);
  return first;
}

/* A descriptor is mostly loaded from a table. Comparing its index takes two instructions, not two for each
 * dword, and the load becomes a scalar one. */
enum { LONGEST_CHAIN = 4 };

/* 0 unless there is just one. */
static ir_value sole_divergent_source(const ir_function *f, const ir_inst *inst) {
  ir_value sole = 0;
  ir_each_src(src, inst) {
    if (!ir_info(f, src->value)->divergent) continue;
    if (sole) return 0;
    sole = src->value;
  }
  return sole;
}

/* The offset in a constant table that `v` is loaded from, or else `v`. */
static ir_value origin_of(const ir_function *f, ir_value v) {
  const ir_inst *def = ir_def_if(f, v, IR_LOAD);
  if (!def || def->memory.space != IR_SPACE_CONSTANT || ir_has_effect(def)) return v;
  for (unsigned step = 0; step < LONGEST_CHAIN; step++) {
    ir_value source = sole_divergent_source(f, def);
    if (!source) break;
    if (ir_bits(f, source) == 32) return source;
    def = ir_def_of(f, source);
    if (def->op != IR_ADD && def->op != IR_ZEXT && def->op != IR_COLLECT) break;
  }
  return v;
}

/* Values of the loop's body, and the divergent ones that they stand for. */
typedef struct rebuilder {
  ir_builder header, body;
  ir_value same;
  u32_vec old, uniform;
} rebuilder;

static ir_value remember(rebuilder *r, ir_value old, ir_value uniform) {
  vec_push(ir_scratch(r->body.f), r->old, old);
  vec_push(ir_scratch(r->body.f), r->uniform, uniform);
  return uniform;
}

static ir_value rebuild(rebuilder *r, ir_value v, ir_value origin) {
  ir_function *f = r->body.f;
  for (uint32_t i = 0; i < r->old.count; i++) {
    if (r->old.at[i] == v) return r->uniform.at[i];
  }
  if (v == origin) return remember(r, v, first_lane_of(&r->header, v, &r->same));
  const ir_inst *def = ir_def_of(f, v);
  ir_inst *copy = ir_inst_new(f, def->op, def->def_count, def->src_count);
  *copy = *def;
  for (unsigned i = 0; i < def->src_count; i++) {
    ir_value source = ir_src(def, i);
    ir_set_src(f, copy, i, ir_info(f, source)->divergent ? rebuild(r, source, origin) : source);
  }
  ir_insert(r->body.block, r->body.before, copy);
  for (unsigned i = 0; i < def->def_count; i++)
    remember(r, ir_def(def, i), ir_new_def(f, copy, i, ir_bits(f, ir_def(def, i))));
  return rebuild(r, v, origin);
}

/* A callee may overwrite the register whose lanes carry its arguments, so each round fills it again. */
static void gather_lane_arguments(ir_inst *last, ir_inst *call) {
  for (ir_inst *inst = last, *before; inst && inst->op != IR_CALL; inst = before) {
    before = inst->prev;
    if (inst->op != IR_PUT_LANE) continue;
    ir_unlink(inst);
    ir_insert(call->block, call, inst);
  }
}

/* Each round serves the lanes that agree with the first, which then leave. The instruction has to be
 * inside the loop, so it is guarded by a branch of its own rather than sitting on the way out. */
static void serve_in_turns(ir_function *f, ir_inst *inst) {
  ir_builder b = ir_at_end(f, inst->block);
  if (inst->op == IR_CALL) inst->call->tail = false;
  ir_block *body = ir_split_block(f, inst);
  ir_block *rest = ir_split_block(f, inst->next);
  ir_block *header = ir_block_new(f);
  ir_block *latch = ir_block_new(f);
  if (inst->op == IR_CALL) gather_lane_arguments(b.block->last, inst);
  ir_jump(&b, header);
  b.block = header;
  rebuilder r = {.header = b, .body = ir_before(f, inst), .same = ir_const(f, 1, 1)};
  for (unsigned i = 0; i < scalar_source_count(inst); i++) {
    ir_value v = ir_resolve(f, ir_src(inst, i));
    if (ir_info(f, v)->divergent)
      ir_set_src(f, inst, i, rebuild(&r, v, inst->op == IR_CALL ? v : origin_of(f, v)));
  }
  ir_value same = r.same;
  ir_branch(&b, same, body, latch);
  b.block = body;
  ir_jump(&b, latch);
  for (unsigned i = 0; i < inst->def_count; i++) {
    ir_value old = ir_def(inst, i);
    ir_inst *phi = ir_phi(f, latch, ir_bits(f, old), 2);
    ir_set_def(f, phi, 0, old);
    ir_set_src(f, phi, 0, ir_undef(f, ir_bits(f, old)));
    ir_set_src(f, phi, 1, ir_new_def(f, inst, i, ir_bits(f, old)));
  }
  b.block = latch;
  ir_branch(&b, same, rest, header);
}

/* Every lane gets as much stack as the one that wants most. */
static void allocate_largest(ir_function *f, ir_inst *alloca) {
  ir_builder b = ir_at_end(f, alloca->block);
  ir_block *rest = ir_split_block(f, alloca);
  ir_block *header = ir_block_new(f);
  ir_block *latch = ir_block_new(f);
  ir_value size = ir_resize(&b, IR_ZEXT, 32, ir_src(alloca, 0));
  ir_jump(&b, header);
  b.block = header;
  ir_inst *largest = ir_phi(f, header, 32, 2);
  ir_value larger = ir_convert(&b, IR_BALLOT, 64, ir_icmp(&b, IR_UGT, size, ir_def(largest, 0)));
  ir_branch(&b, ir_icmp(&b, IR_NE, larger, ir_const(f, 64, 0)), latch, rest);
  b.block = latch;
  ir_value halves[2];
  ir_split(&b, larger, 2, halves);
  ir_value in_low_half = ir_op1(&b, IR_FIND_LOW, halves[0]);
  ir_value lane =
      ir_op2(&b, IR_UMIN, in_low_half, ir_op2_imm(&b, IR_OR, ir_op1(&b, IR_FIND_LOW, halves[1]), 32));
  ir_set_src(f, largest, 0, ir_const(f, 32, 0));
  ir_set_src(f, largest, 1, ir_op2(&b, IR_READ_LANE, size, lane));
  ir_jump(&b, header);
  ir_set_src(f, alloca, 0, ir_def(largest, 0));
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  vec(ir_inst *) divergent = {0};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (needs_loop(f, inst)) vec_push(ir_scratch(f), divergent, inst);
    }
  }
  if (!divergent.count) return;
  vec_each(inst, divergent) {
    if ((*inst)->op == IR_ALLOCA) allocate_largest(f, *inst);
    if ((*inst)->op != IR_ALLOCA) serve_in_turns(f, *inst);
  }
  ir_make_canonical(f);
  uniformity_pass.run_on_function(c, f, options);
}

const pass gcn_waterfall_pass = {
    .name = "waterfall",
    .description = "loop over the values of divergent descriptors and call targets",
    .needs = IR_HAS_UNIFORMITY | IR_HAS_LEGAL_OPS,
    .refuses = IR_HAS_MACHINE_OPS,
    .gives = IR_HAS_SCALAR_OPERANDS,
    .run_on_function = run,
};
