/* The walk. It visits definitions before their uses, and goes back over whatever an expansion builds. */
#include "expand/expander.h"
#include "expand/passes.h"
#include "ir/cfg.h"
#include "ir/intrinsic.h"
#include "target/chip.h"

/* Expansions nest a few deep. More means that they and the folder undo each other. */
enum { MAX_NESTING = 32 };

void expand_refuse(const expander *e) {
  const ir_inst *inst = e->inst;
  unsigned bits = 0;
  for (unsigned i = 0; i < (unsigned)inst->def_count + inst->src_count; i++)
    bits = MAX(bits, width_of(e, inst->operands[i].value));
  if (inst->op == IR_INTRINSIC) ir_fail(e->f, inst, "%s is not supported", inst->name);
  if (inst->op == IR_PARAMS || inst->op == IR_CALL || inst->op == IR_RETURN)
    ir_fail(e->f, inst, "an argument or a result of %u bits needs lower-abi to run before expand", bits);
  if (ir_is_target_op(inst->op))
    ir_fail(e->f, inst, "%s is not supported on this chip", ir_intrinsics[inst->imm].name);
  ir_fail(e->f, inst, "'%s' of %u bits is not supported on %s", ir_generic_ops[inst->op].name, bits,
          e->target->chip_name ? e->target->chip_name : "this chip");
}

static bool has_wide_operand(const expander *e, const ir_inst *inst) {
  for (unsigned i = 0; i < (unsigned)inst->def_count + inst->src_count; i++) {
    if (is_wide(e, width_of(e, inst->operands[i].value))) return true;
  }
  return false;
}

static bool is_halving(const expander *e, ir_value whole, unsigned piece_count, ir_value first_piece) {
  unsigned bits = width_of(e, whole);
  return piece_count == 2 && (bits == 32 || bits == e->target->word_bits) &&
         bits == 2 * width_of(e, first_piece);
}

/* The optimiser forms these in legal code, and a selector without the instruction uses shifts. */
static bool is_fixed_field(const expander *e, const ir_inst *inst) {
  if ((inst->op != IR_UBFE && inst->op != IR_SBFE) || width_of(e, ir_def(inst, 0)) != 32) return false;
  if (!ir_is_const(e->f, ir_src(inst, 1)) || !ir_is_const(e->f, ir_src(inst, 2))) return false;
  uint64_t offset = ir_const_value(e->f, ir_src(inst, 1)), width = ir_const_value(e->f, ir_src(inst, 2));
  return width && width < 32 && offset + width <= 32;
}

static bool is_fixed_long_funnel(const expander *e, const ir_inst *inst) {
  return width_of(e, ir_def(inst, 0)) == 64 && !is_wide(e, 64) && ir_is_const(e->f, ir_src(inst, 2));
}

static bool is_legal(const expander *e, const ir_inst *inst) {
  if (is_fixed_field(e, inst)) return true;
  switch (inst->op) {
  case IR_FSHR: return is_fixed_long_funnel(e, inst) || takes(e, IR_FSHR, width_of(e, ir_def(inst, 0)));
  case IR_ICMP:
  case IR_FCMP:
  case IR_FCLASS:
  case IR_FREXP_EXP: return takes(e, inst->op, width_of(e, ir_src(inst, 0)));
  case IR_ZEXT:
  case IR_SEXT:
  case IR_TRUNC: return !has_wide_operand(e, inst);
  case IR_COLLECT: return is_halving(e, ir_def(inst, 0), inst->src_count, ir_src(inst, 0));
  case IR_SPLIT: return is_halving(e, ir_src(inst, 0), inst->def_count, ir_def(inst, 0));
  case IR_FCONVERT:
  case IR_FPTOSI:
  case IR_FPTOUI:
  case IR_SITOFP:
  case IR_UITOFP: return is_legal_conversion(e, inst);
  case IR_LOAD:
  case IR_STORE: return is_legal_access(e, inst) && !is_wide(e, width_of(e, ir_src(inst, 0)));
  case IR_ATOMIC:
  case IR_CMPXCHG: return is_legal_atomic(e, inst) && !is_wide(e, width_of(e, ir_src(inst, 0)));
  case IR_TARGET_PURE:
  case IR_TARGET_CONVERGENT:
  case IR_TARGET_EFFECT: return e->target->has_intrinsics && !needs_replay(e, inst);
  case IR_CAST_SPACE:
  case IR_MEMCPY:
  case IR_MEMMOVE:
  case IR_MEMSET: return false;
  case IR_PHI:
  case IR_READ_FIRST_LANE:
  case IR_READ_LANE:
  case IR_WRITE_LANE: return takes(e, inst->op, width_of(e, ir_def(inst, 0)));
  default:
    if (inst->op < IR_ADD || inst->op > IR_TRIG_PREOP) return !has_wide_operand(e, inst);
    return takes(e, inst->op, width_of(e, ir_def(inst, 0)));
  }
}

/* The new result, or 0 if the expansion has dealt with the results itself. */
static ir_value replacement(expander *e) {
  unsigned op = e->inst->op;
  switch (op) {
  case IR_PHI: return expand_wide_phi(e);
  case IR_COLLECT:
  case IR_SPLIT: replace_results(e, source_values(e, 0)); return 0;
  case IR_PICK: return expand_pick(e);
  case IR_READ_FIRST_LANE:
  case IR_READ_LANE:
  case IR_WRITE_LANE: return expand_by_limb(e);
  case IR_UDIV:
  case IR_SDIV:
  case IR_UREM:
  case IR_SREM: return expand_integer_division(e);
  case IR_FCONVERT:
  case IR_TO_BFLOAT:
  case IR_FPTOSI:
  case IR_FPTOUI:
  case IR_SITOFP:
  case IR_UITOFP: return expand_conversion(e);
  case IR_CAST_SPACE:
    return cast_space(e, source(e, 0), (unsigned)e->inst->offset, e->inst->imm, result_bits(e));
  case IR_LOAD:
  case IR_STORE: expand_access(e); return 0;
  case IR_ATOMIC:
  case IR_CMPXCHG: return expand_atomic(e);
  case IR_MEMCPY:
  case IR_MEMMOVE:
  case IR_MEMSET: expand_copy(e); return 0;
  case IR_TARGET_EFFECT:
    if (!needs_replay(e, e->inst) || e->inst->def_count) expand_refuse(e);
    expand_replay(e);
    return 0;
  default:
    if (op >= IR_ADD && op < IR_FADD) return expand_integer(e);
    if (op >= IR_FADD && op <= IR_TRIG_PREOP) return expand_float(e);
    expand_refuse(e);
  }
}

/* Returns the first instruction in `block` that has not been visited. */
static ir_inst *expand_inst(expander *e, ir_block *block, ir_inst *inst) {
  ir_inst *before = inst->prev;
  e->inst = inst;
  e->b = ir_before(e->f, inst);
  ir_value result = replacement(e);
  if (result) ir_replace(e->f, ir_def(inst, 0), result);
  ir_remove(e->f, inst);
  return before ? before->next : block->first;
}

static void expand_block(expander *e, ir_block *block) {
  const ir_inst *ends[MAX_NESTING]; /* what follows each of the expansions that are being visited */
  unsigned depth = 0;
  for (ir_inst *inst = block->first; inst;) {
    while (depth && ends[depth - 1] == inst) depth--;
    ir_resolve_sources(e->f, inst);
    if (is_legal(e, inst)) {
      if ((inst->op == IR_FMIN || inst->op == IR_FMAX) && e->quiets_min_max) {
        e->inst = inst;
        quiet_sources(e);
      }
      inst = inst->next;
      continue;
    }
    if (depth == MAX_NESTING)
      ir_fail(e->f, inst, "internal error: expanding '%s' does not end", ir_generic_ops[inst->op].name);
    ends[depth++] = inst->next;
    inst = expand_inst(e, block, inst);
  }
}

static bool has_ieee_mode(const ir_function *f) {
  const char *mode = ir_attribute_value(&f->attributes, "amdgpu-ieee");
  if (mode) return !strcmp(mode, "true");
  return !f->is_entry || !f->signature || strstr(f->signature->convention, "kernel");
}

void expand_function(ir_function *f, const expand_target *target) {
  expander e = {.f = f, .target = target, .quiets_min_max = target->signalling_nan_wins && has_ieee_mode(f)};
  if (expand_freezes(f)) ir_sweep(f);
  /* From here on, the folder makes nothing that the selector lacks. */
  f->properties |= IR_HAS_LEGAL_OPS;
  uint32_t block_count = f->blocks.count;
  ir_block_vec pending = {0};
  for (uint32_t i = 0; i < block_count; i++) {
    vec_push(ir_scratch(f), pending, f->blocks.at[i]);
    while (pending.count) {
      expand_block(&e, vec_pop(pending));
      while (e.new_blocks.count) vec_push(ir_scratch(f), pending, vec_pop(e.new_blocks));
    }
  }
  finish_wide_phis(&e);
  if (f->blocks.count != block_count) ir_analyse_cfg(f);
  if (e.inst) ir_sweep(f);
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  expand_target target;
  if (c->chip->architecture == CHIP_R600)
    expand_describe_r600(&target, c->chip);
  else
    expand_describe_gcn(&target, c->chip, c->os);
  expand_function(f, &target);
}

const pass expand_pass = {
    .name = "expand",
    .description = "Rewrites the operations and widths that the chip lacks",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .gives = IR_HAS_LEGAL_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .run_on_function = run,
};
