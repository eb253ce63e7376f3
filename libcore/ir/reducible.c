/* Makes a control-flow graph reducible without copying code. The edges into a cycle with several
 * entries, and its back edges, are led into one hub, which dispatches on a number that each edge brings.
 *
 * No block of the cycle dominates an entry, so every definition still dominates its uses afterwards.
 * Only the entries' phis have to move. */
#include "ir/build.h"
#include "ir/cfg.h"

static ir_block *first_side_entered_header(ir_function *f) {
  ir_each_block(block, f) {
    vec_each(pred, block->logical.preds) {
      if ((*pred)->index >= block->index && !ir_dominates(block, *pred)) return block;
    }
  }
  return NULL;
}

/* The blocks that `start` reaches, or that reach it, without passing an earlier block. */
static bool *connected_with(ir_function *f, ir_block *start, bool forwards) {
  bool *found = arena_new(ir_scratch(f), bool, f->blocks.count);
  ir_block_vec work = {0};
  vec_push(ir_scratch(f), work, start);
  while (work.count) {
    ir_block *block = vec_pop(work);
    if (block->index < start->index || found[block->index]) continue;
    found[block->index] = true;
    ir_block **next = forwards ? block->logical.succs : block->logical.preds.at;
    unsigned count = forwards ? block->logical.succ_count : block->logical.preds.count;
    for (unsigned i = 0; i < count; i++) vec_push(ir_scratch(f), work, next[i]);
  }
  return found;
}

/* For each entry of the cycle, a block that gathers the edges that the hub takes over. */
static ir_block_vec gather_entering_edges(ir_function *f, ir_block *header) {
  uint32_t count = f->blocks.count;
  bool *inside = connected_with(f, header, true);
  const bool *returns = connected_with(f, header, false);
  for (uint32_t i = 0; i < count; i++) inside[i] &= returns[i];
  ir_block_vec funnels = {0};
  for (uint32_t i = header->index; i < count; i++) {
    ir_block *block = f->blocks.at[i];
    if (!inside[i]) continue;
    ir_block_vec entering = {0};
    vec_each(pred, block->logical.preds) {
      if (block == header || !inside[(*pred)->index]) vec_push(ir_scratch(f), entering, *pred);
    }
    if (!entering.count) continue;
    ir_block *funnel = ir_funnel_edges(f, block, &entering);
    vec_push(ir_scratch(f), funnels, funnel);
  }
  return funnels;
}

/* The funnel is the entry's last predecessor. What it brings now passes through phis in the hub. */
static void carry_phis_through(ir_function *f, ir_block *entry, ir_block *hub, unsigned way, unsigned ways) {
  ir_each_phi(phi, entry) {
    unsigned bits = ir_bits(f, ir_def(phi, 0));
    unsigned last = phi->src_count - 1U;
    ir_inst *carried = ir_phi(f, hub, bits, ways);
    for (unsigned i = 0; i < ways; i++)
      ir_set_src(f, carried, i, i == way ? ir_src(phi, last) : ir_undef(f, bits));
    ir_set_src(f, phi, last, ir_def(carried, 0));
  }
  entry->logical.preds.count--;
}

static void add_hub(ir_function *f, ir_block *header) {
  ir_block_vec funnels = gather_entering_edges(f, header);
  job_check(ir_job(f), funnels.count > 1);
  ir_block *hub = ir_block_new(f);
  ir_inst *way = ir_phi(f, hub, 32, funnels.count);
  ir_block **entries = arena_array(ir_scratch(f), ir_block *, funnels.count);
  for (unsigned i = 0; i < funnels.count; i++) {
    entries[i] = funnels.at[i]->logical.succs[0];
    carry_phis_through(f, entries[i], hub, i, funnels.count);
    funnels.at[i]->logical.succ_count = 0;
    ir_add_edge(f, IR_LOGICAL, funnels.at[i], hub);
    ir_set_src(f, way, i, ir_const(f, 32, i));
  }
  ir_builder b = ir_at_end(f, hub);
  for (unsigned i = 0; i + 1 < funnels.count; i++) {
    ir_block *others = i + 2 == funnels.count ? entries[i + 1] : ir_block_new(f);
    ir_branch(&b, ir_icmp(&b, IR_EQ, ir_def(way, 0), ir_const(f, 32, i)), entries[i], others);
    b.block = others;
  }
}

void ir_make_reducible(ir_function *f) {
  while (!ir_analyse_cfg(f)) add_hub(f, first_side_entered_header(f));
}
