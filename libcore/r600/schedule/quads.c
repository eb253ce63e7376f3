/* Stores, exports, samples and reductions read four channels of one GPR. Where it can be, a source is
 * computed right into its channel. */
#include "r600/schedule/scheduler.h"

typedef struct claimer {
  ir_function *f;
  vec(r600_value) values;
} claimer;

typedef struct request {
  ir_inst *user;
  unsigned first;  /* source */
  bool swizzles;   /* any channels will do, and zero and one need none */
  unsigned needed; /* the positions that need a register */
} request;

static r600_value *state_of(claimer *c, ir_value v) {
  while (c->values.count <= v)
    vec_push(ir_scratch(c->f), c->values, (r600_value){.reg = REG_NONE, .hint = REG_NONE});
  return &c->values.at[v];
}

static ir_value member(const request *r, unsigned position) { return ir_src(r->user, r->first + position); }

static void claim(claimer *c, r600_quad *quad, ir_value v, unsigned channel) {
  state_of(c, v)->quad = quad;
  state_of(c, v)->channel = (uint8_t)channel;
  quad->channels |= 1 << channel;
  quad->members[channel] = v;
}

static bool is_in_place(claimer *c, const request *r) {
  ir_value first = member(r, trailing_zeros(r->needed));
  const r600_quad *quad = state_of(c, first)->quad;
  const ir_inst *def = ir_def_of(c->f, first);
  bool is_fetch = def && (def->op == R600_P_FETCH || def->op == R600_P_SAMPLE);
  for (unsigned left = r->needed; left; left &= left - 1) {
    ir_value v = member(r, trailing_zeros(left));
    if (!r600_is_register(c->f, v)) return false;
    if (r->swizzles && (v == first || (is_fetch && ir_def_of(c->f, v) == def))) continue;
    if (!quad || state_of(c, v)->quad != quad) return false;
    if (!r->swizzles && state_of(c, v)->channel != trailing_zeros(left)) return false;
  }
  return true;
}

static bool has_member(const request *r, ir_value v) {
  for (unsigned i = 0; i < R600_CHANNELS; i++) {
    if (member(r, i) == v) return true;
  }
  return false;
}

static bool repeats_earlier(const request *r, unsigned position) {
  for (unsigned i = 0; i < position; i++) {
    if (member(r, i) == member(r, position)) return true;
  }
  return false;
}

/* A reservation does not outlast its block, and the results of a fetch stay together. */
static bool can_claim(claimer *c, const request *r, const r600_quad *quad, unsigned position) {
  ir_value v = member(r, position);
  const ir_inst *def = ir_def_of(c->f, v);
  if (!r600_is_register(c->f, v) || state_of(c, v)->quad || def->op == IR_PHI) return false;
  if (def->op == R600_P_SCRATCH_IMPORT) return false;
  if (def->block != r->user->block && !is_power_of_two(r->needed)) return false;
  for (unsigned i = 0; r600_is_alu(def, R600_CUBE) && i < R600_CHANNELS; i++) {
    if (ir_info(c->f, ir_def(def, i))->uses && (member(r, i) != ir_def(def, i) || repeats_earlier(r, i)))
      return false;
  }
  if (def->op == R600_P_LANE_ID) return position == 0;
  ir_each_def(sibling, def) {
    const r600_quad *taken = state_of(c, sibling->value)->quad;
    if (ir_info(c->f, sibling->value)->uses && (!has_member(r, sibling->value) || (taken && taken != quad)))
      return false;
  }
  return true;
}

static void satisfy(claimer *c, request r) {
  for (unsigned i = 0; i < R600_CHANNELS; i++) {
    ir_value v = member(&r, i);
    bool is_free = r.swizzles && (r600_is_swizzle_constant(c->f, v) || repeats_earlier(&r, i));
    if (r600_is_alu(r.user, R600_DOT4) && r.first) is_free = !r600_is_register(c->f, v);
    if (!is_free && !ir_is_undef(c->f, v)) r.needed |= 1U << i;
  }
  if (!r.needed || is_in_place(c, &r)) return;
  r600_quad *quad = arena_new(ir_scratch(c->f), r600_quad, 1);
  ir_builder b = ir_before(c->f, r.user);
  for (unsigned left = r.needed; left; left &= left - 1) {
    unsigned position = trailing_zeros(left);
    ir_value v = member(&r, position);
    if (!can_claim(c, &r, quad, position)) {
      ir_value copy = r600_insert_move(&b, r600_operand(v));
      for (unsigned i = position; i < (r.swizzles ? R600_CHANNELS : position + 1); i++) {
        if (member(&r, i) == v) ir_set_src(c->f, r.user, r.first + i, copy);
      }
    }
    claim(c, quad, member(&r, position), position);
  }
}

static void claim_inputs(claimer *c, const ir_inst *params) {
  r600_quad *quads = arena_new(ir_scratch(c->f), r600_quad, params->def_count ? R600_USABLE_GPRS : 0);
  ir_each_def(def, params) {
    unsigned gpr = (def->reg - REG_VGPR0) / R600_CHANNELS;
    quads[gpr].is_placed = true;
    quads[gpr].gpr = (uint8_t)gpr;
    claim(c, &quads[gpr], def->value, def->reg % R600_CHANNELS);
  }
}

static bool reads_quads(const ir_inst *inst) {
  return inst->op == R600_P_SAMPLE || (inst->op >= R600_P_SCRATCH_IMPORT && inst->op <= R600_P_STREAM_OUT) ||
         r600_is_alu(inst, R600_DOT4) || r600_is_alu(inst, R600_CUBE);
}

r600_value *r600_claim_quads(ir_function *f) {
  claimer c = {.f = f};
  vec_reserve(ir_scratch(f), c.values, f->values.count + f->values.count / 8);
  claim_inputs(&c, f->blocks.at[0]->first);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      for (unsigned i = 0; inst->op == IR_PHI && i < inst->src_count; i++)
        state_of(&c, ir_src(inst, i))->phi = ir_def(inst, 0);
      bool swizzles = inst->op == R600_P_SAMPLE || inst->op == R600_P_EXPORT;
      for (unsigned first = 0; reads_quads(inst) && first < inst->src_count; first += R600_CHANNELS)
        satisfy(&c, (request){.user = inst, .first = first, .swizzles = swizzles});
    }
  }
  state_of(&c, f->values.count);
  return c.values.at;
}
