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

static void funnel_preds(ir_function *f, ir_block *block, const bool *inside, bool from_inside,
                         ir_block_vec *funnels) {
  ir_block_vec preds = {0};
  vec_each(pred, block->logical.preds) {
    if (inside[(*pred)->index] == from_inside) vec_push(ir_scratch(f), preds, *pred);
  }
  if (!preds.count) return;
  ir_block *funnel = ir_funnel_edges(f, block, &preds);
  vec_push(ir_scratch(f), *funnels, funnel);
}

/* Blocks that gather the edges which the hub takes over: those into each entry, the header first, and
 * then the back edges. */
static ir_block_vec gather_edges(ir_function *f, ir_block *header) {
  uint32_t count = f->blocks.count;
  const bool *reached = connected_with(f, header, true);
  const bool *returns = connected_with(f, header, false);
  bool *inside = arena_new(ir_scratch(f), bool, 2 * (size_t)count);
  for (uint32_t i = 0; i < count; i++) inside[i] = reached[i] && returns[i];
  ir_block_vec funnels = {0};
  for (uint32_t i = header->index; i < count; i++) {
    if (inside[i]) funnel_preds(f, f->blocks.at[i], inside, false, &funnels);
  }
  funnel_preds(f, header, inside, true, &funnels);
  return funnels;
}

/* The entry's last predecessors are its funnels. What they bring now passes through phis in the hub. */
static void carry_phis_through(ir_function *f, ir_block *entry, ir_block *hub, unsigned way, unsigned ways) {
  bool is_header = way == 0;
  unsigned first = entry->logical.preds.count -= 1 + is_header;
  ir_each_phi(phi, entry) {
    unsigned bits = ir_bits(f, ir_def(phi, 0));
    ir_inst *carried = ir_phi(f, hub, bits, ways);
    for (unsigned i = 0; i < ways; i++)
      ir_set_src(f, carried, i, i == way ? ir_src(phi, first) : ir_undef(f, bits));
    if (is_header) ir_set_src(f, carried, ways - 1, ir_src(phi, first + 1));
    phi->src_count = (uint16_t)(first + 1);
    ir_set_src(f, phi, first, ir_def(carried, 0));
  }
}

static void add_hub(ir_function *f, ir_block *header) {
  ir_block_vec funnels = gather_edges(f, header);
  unsigned entry_count = funnels.count - 1;
  job_check(ir_job(f), entry_count > 1);
  ir_block *hub = ir_block_new(f);
  ir_inst *way = ir_phi(f, hub, 32, funnels.count);
  ir_block **entries = arena_array(ir_scratch(f), ir_block *, funnels.count);
  for (unsigned i = 0; i < funnels.count; i++) {
    entries[i] = funnels.at[i]->logical.succs[0];
    if (i < entry_count) carry_phis_through(f, entries[i], hub, i, funnels.count);
    funnels.at[i]->logical.succ_count = 0;
    ir_add_edge(f, IR_LOGICAL, funnels.at[i], hub);
    ir_set_src(f, way, i, ir_const(f, 32, i % entry_count));
  }
  ir_builder b = ir_at_end(f, hub);
  for (unsigned i = 0; i + 1 < entry_count; i++) {
    ir_block *others = i + 2 == entry_count ? entries[i + 1] : ir_block_new(f);
    ir_branch(&b, ir_icmp(&b, IR_EQ, ir_def(way, 0), ir_const(f, 32, i)), entries[i], others);
    b.block = others;
  }
}

void ir_make_reducible(ir_function *f) {
  while (!ir_analyse_cfg(f)) add_hub(f, first_side_entered_header(f));
}
