/* Helper lanes, kill and demote, as ordinary control flow over one boolean variable: whether the lane is
 * alive. A shader that needs derivatives runs in whole quads from start to end, with its helper lanes
 * never alive. Effects are guarded by the variable, a killed lane branches to the end, and a wave with no
 * lane left alive makes the empty export that the hardware waits for. */
#include "gcn/lane_modes.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/resource.h"
#include "ir/ssa.h"
#include "target/chip.h"

typedef struct lowering {
  ir_function *f;
  ir_value at_start;
  bool has_dead_lanes; /* that keep running */
  bool kills;
  ir_block *exports;      /* has them all and ends the shader; null if they are not so placed */
  vec(ir_inst *) reads;   /* placeholders for the variable as it enters their block */
  vec(ir_inst *) changes; /* each gives the variable's value at the end of its block */
} lowering;

static ir_value read_alive(lowering *l, ir_builder *b) {
  ir_inst *read = ir_emit(b, IR_IS_ALIVE, 1, 0, NULL);
  vec_push(ir_scratch(l->f), l->reads, read);
  return ir_new_def(l->f, read, 0, 1);
}

/* The hardware drops the exports of the helpers that it made itself. */
static bool is_visible_effect(const lowering *l, const ir_inst *inst) {
  if (inst->op == IR_EXPORT) return l->kills && !l->exports;
  bool is_opaque =
      inst->op == IR_CALL || inst->op == IR_INTRINSIC || inst->op == IR_FENCE || inst->op == IR_BARRIER;
  return (ir_traits(inst) & IR_WRITES) && !is_opaque && inst->memory.space != IR_SPACE_PRIVATE;
}

/* What a lane that skips the effect takes for a result. Its compare-and-swap succeeds, so that a loop around
 * that ends. */
static ir_value skipped_result(ir_function *f, const ir_inst *inst, unsigned i) {
  bool swaps_in_buffer = inst->op == IR_BUFFER_ATOMIC && ir_buffer_detail(inst) == IR_ATOMIC_COMPARE_SWAP;
  if (inst->op == IR_CMPXCHG || swaps_in_buffer) {
    ir_value expected = ir_src(inst, swaps_in_buffer ? IR_BUFFER_DATA + inst->def_count + i : 1);
    const ir_inst *def = ir_def_of(f, expected);
    if (!def || def->block != inst->block) return expected;
  }
  return ir_undef(f, ir_bits(f, ir_def(inst, i)));
}

static void guard_effects(lowering *l, ir_inst *first) {
  ir_function *f = l->f;
  ir_inst *end = first;
  while (is_visible_effect(l, end)) end = end->next;
  ir_builder b = ir_at_end(f, first->block);
  ir_block *guarded = ir_split_block(f, first);
  ir_block *rest = ir_split_block(f, end);
  ir_branch(&b, read_alive(l, &b), guarded, rest);
  ir_each_inst(inst, guarded) {
    for (unsigned i = 0; i < inst->def_count; i++) {
      unsigned bits = ir_bits(f, ir_def(inst, i));
      ir_inst *phi = ir_phi(f, rest, bits, 2);
      ir_set_def(f, phi, 0, ir_def(inst, i));
      ir_set_src(f, phi, 0, skipped_result(f, inst, i));
      ir_set_src(f, phi, 1, ir_new_def(f, inst, i, bits));
      for (ir_inst *later = inst->next; later; later = later->next) {
        ir_each_src(src, later) src->value = src->value == ir_def(phi, 0) ? ir_def(inst, i) : src->value;
      }
    }
  }
  b.block = guarded;
  ir_jump(&b, rest);
}

static void lower_keep_alive(lowering *l, ir_inst *keep) {
  ir_function *f = l->f;
  ir_builder b = ir_at_end(f, keep->block);
  ir_value stays = ir_src(keep, 0);
  ir_block *rest = ir_split_block(f, keep);
  ir_remove(f, keep);
  ir_inst *change = ir_emit(&b, IR_AND, 1, 2, (ir_value[]){read_alive(l, &b), stays});
  ir_new_def(f, change, 0, 1);
  vec_push(ir_scratch(f), l->changes, change);
  if (keep->imm) {
    ir_jump(&b, rest);
    return;
  }
  ir_block *killed = ir_block_new(f);
  ir_branch(&b, stays, rest, killed);
  b.block = killed;
  ir_emit(&b, IR_UNREACHABLE, 0, 0,
          NULL); /* merging the exits makes this a return of nothing in particular */
}

static void export_nothing(const compilation *c, ir_builder *b) {

  const char *depth = ir_attribute_value(&b->f->attributes, "amdgpu-depth-export");
  const char *colour = ir_attribute_value(&b->f->attributes, "amdgpu-color-export");
  bool only_depth = depth && strcmp(depth, "0") != 0 && colour && !strcmp(colour, "0");
  ir_value none = ir_undef(b->f, 32);
  ir_inst *inst = ir_emit(b, IR_EXPORT, 0, 4, (ir_value[]){none, none, none, none});
  inst->imm = IR_EXPORT_DONE | IR_EXPORT_VALID_MASK;
  inst->offset = !chip_has(c->chip, FEATURE_EXPORT_BY_ROW) ? IR_TARGET_NULL
                 : only_depth                              ? IR_TARGET_DEPTH
                                                           : IR_TARGET_COLOUR;
}

/* Where every export is in the one block that returns, they move to a block of their own behind it. */
static ir_block *set_exports_apart(ir_function *f) {
  ir_block *last = NULL;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_EXPORT && inst->op != IR_RETURN && inst->op != IR_END_WAVE) continue;
      if ((last && last != block) || inst->op == IR_END_WAVE) return NULL;
      last = block;
    }
  }
  if (!last || last->last->op != IR_RETURN || last->last->src_count) return NULL;
  const ir_inst *final = last->last;
  while (final && final->op != IR_EXPORT) final = final->prev;
  if (!final || !(final->imm & IR_EXPORT_DONE) || !(final->imm & IR_EXPORT_VALID_MASK)) return NULL;
  ir_block *apart = ir_split_block(f, last->last);
  ir_each_inst(inst, last) {
    if (inst->op != IR_EXPORT) continue;
    ir_unlink(inst);
    ir_insert(apart, apart->last, inst);
  }
  ir_builder b = ir_at_end(f, last);
  ir_jump(&b, apart);
  return apart;
}

/* The killed lanes come to the exports too, which then run for the live ones, even if there are none. */
static void export_for_survivors(lowering *l) {
  ir_function *f = l->f;
  ir_inst *first = l->exports->first;
  ir_each_block(block, f) {
    if (block->last->op != IR_UNREACHABLE) continue;
    ir_builder b = ir_at_end(f, block);
    ir_remove(f, block->last);
    ir_jump(&b, l->exports);
  }
  unsigned count = l->exports->logical.preds.count;
  for (ir_inst *inst = first; inst->op == IR_EXPORT; inst = inst->next) {
    for (unsigned i = 0; i < inst->src_count; i++) {
      ir_value v = ir_resolve(f, ir_src(inst, i));
      if (!ir_def_of(f, v)) continue;
      ir_inst *phi = ir_phi(f, l->exports, ir_bits(f, v), count);
      for (unsigned k = 0; k < count; k++) ir_set_src(f, phi, k, k ? ir_undef(f, ir_bits(f, v)) : v);
      ir_set_src(f, inst, i, ir_def(phi, 0));
    }
  }
  ir_builder b = ir_before(f, first);
  ir_emit(&b, IR_NARROW_LANES, 0, 1, (ir_value[]){read_alive(l, &b)});
}

/* What the shader falls through into must run for the live lanes alone. */
static void finish_wave(const compilation *c, lowering *l) {
  ir_function *f = l->f;
  ir_inst *end = vec_last(f->blocks)->last;
  ir_builder b = ir_before(f, end);
  ir_value alive = read_alive(l, &b);
  if (l->kills && f->is_entry) {
    ir_value survives =
        ir_icmp(&b, IR_NE, ir_convert(&b, IR_BALLOT, f->wave_size, alive), ir_const(f, f->wave_size, 0));
    b.before = NULL;
    ir_block *rest = ir_split_block(f, end);
    ir_block *empty = ir_block_new(f);
    ir_branch(&b, survives, rest, empty);
    b.block = empty;
    /* The hardware keeps every pixel that is active during the last export, and writes its depth. */
    ir_emit(&b, IR_NARROW_LANES, 0, 1, &alive);
    if (!strcmp(f->signature->convention, "amdgpu_ps")) export_nothing(c, &b);
    ir_emit(&b, IR_END_WAVE, 0, 0, NULL);
    ir_jump(&b, rest);
    b = ir_before(f, end);
  }
  if (end->src_count) ir_emit(&b, IR_NARROW_LANES, 0, 1, &alive);
}

static void connect_reads(lowering *l) {
  ir_function *f = l->f;
  ir_ssa ssa = ir_ssa_new(f, IR_LOGICAL);
  ir_ssa_begin(&ssa, 1, IR_BANK_NONE);
  ir_ssa_assign(&ssa, f->blocks.at[0], l->at_start);
  vec_each(change, l->changes) ir_ssa_assign(&ssa, (*change)->block, ir_def(*change, 0));
  vec_each(read, l->reads) {
    ir_block *block = (*read)->block;
    ir_replace(f, ir_def(*read, 0), block->index ? ir_ssa_at_start(&ssa, block) : l->at_start);
    ir_remove(f, *read);
  }
}

static void rewrite_instructions(lowering *l) {
  ir_function *f = l->f;
  vec(ir_inst *) found = {0};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      l->kills |= inst->op == IR_KEEP_ALIVE;
      l->has_dead_lanes |= inst->op == IR_KEEP_ALIVE && inst->imm;
    }
  }
  if (l->kills && f->is_entry) l->exports = set_exports_apart(f);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      bool starts_effects = is_visible_effect(l, inst) && !(inst->prev && is_visible_effect(l, inst->prev));
      if (inst->op == IR_KEEP_ALIVE || inst->op == IR_IS_ALIVE || starts_effects)
        vec_push(ir_scratch(f), found, inst);
    }
  }
  vec_each(it, found) {
    ir_inst *inst = *it;
    if (inst->op == IR_KEEP_ALIVE) {
      lower_keep_alive(l, inst);
    } else if (inst->op == IR_IS_ALIVE && inst->imm) {
      ir_replace(f, ir_def(inst, 0), l->at_start);
      ir_remove(f, inst);
    } else if (inst->op == IR_IS_ALIVE) {
      vec_push(ir_scratch(f), l->reads, inst);
    } else if (l->has_dead_lanes) {
      guard_effects(l, inst);
    }
  }
}

void gcn_lower_pixel_lanes(const compilation *c, ir_function *f, bool needs_helpers) {
  lowering l = {.f = f, .at_start = ir_const(f, 1, 1), .has_dead_lanes = needs_helpers};
  if (needs_helpers) {
    ir_builder b = ir_after(f, f->blocks.at[0]->first);
    l.at_start = ir_build(&b, IR_ENTER_LANES, 1, IR_LANES_HELPERS, 0, NULL);
  }
  rewrite_instructions(&l);
  if (l.exports) export_for_survivors(&l);
  /* The changes must outlast the sweep, though nothing reads them yet. */
  vec_each(change, l.changes) (*change)->flags |= IR_MUST_STAY;
  vec_each(read, l.reads) (*read)->flags |= IR_MUST_STAY;
  ir_make_canonical(f);
  if (!l.exports) finish_wave(c, &l);
  ir_analyse_cfg(f);
  connect_reads(&l);
  vec_each(change, l.changes) (*change)->flags = 0;
  ir_sweep(f);
}
