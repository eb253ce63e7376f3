/* A branch reaches 32,768 dwords either way. Longer ones hop from island to island: groups of plain
 * branches at regular distances, which the code around them jumps over. Unlike a jump through a register,
 * that needs no free SGPRs and leaves scc alone. */
#include "gcn/late/late.h"

/* In dwords of the code without islands. A hop passes at most two islands, which may take up the rest. */
enum { ISLAND_SPACING = 12 << 10, DIRECT_REACH = 16 << 10 };

typedef struct hop {
  uint32_t destination, label;
} hop;

typedef struct island {
  uint32_t position;
  gcn_inst *const *next; /* the place of the instruction that it goes in front of */
  vec(hop) hops;
  gcn_inst_vec branches;
} island;

typedef struct relay {
  gcn_stream *s;
  uint32_t *block_positions;
  vec(island) islands;
  uint32_t labels; /* the old blocks' numbers, and then the new ones */
} relay;

static uint32_t dwords_of(const relay *r, const gcn_inst *inst) {
  return isa_size(r->s->chip, &inst->isa) / 4;
}

static void place_islands(relay *r) {
  uint32_t position = 0, due = ISLAND_SPACING, clause_left = 0;
  for (uint32_t block = 0; block < r->s->blocks.count; block++) {
    r->block_positions[block] = position;
    vec_each(it, r->s->blocks.at[block].insts) {
      const gcn_inst *inst = *it;
      if (position >= due && !clause_left && inst->role != GCN_BRANCH) {
        vec_push(&r->s->arena, r->islands, (island){.position = position, .next = it});
        due = position + ISLAND_SPACING;
      }
      clause_left =
          inst->isa.op == ISA_S_CLAUSE ? (uint32_t)inst->isa.imm + 1 : clause_left - (clause_left > 0);
      position += dwords_of(r, inst);
    }
  }
}

static gcn_inst *branch_to(const relay *r, uint32_t label) {
  gcn_inst *branch = gcn_inst_new(r->s, ISA_S_BRANCH);
  branch->role = GCN_BRANCH;
  branch->target = label;
  return branch;
}

/* `ahead` is the first island after the branch. Routes to one destination share their hops. */
static void route(relay *r, gcn_inst *branch, uint32_t position, uint32_t ahead) {
  uint32_t destination = branch->target, goal = r->block_positions[destination];
  bool forward = goal > position;
  for (uint32_t index = forward ? ahead : ahead - 1; index < r->islands.count;
       index += forward ? 1 : UINT32_MAX) {
    if ((forward ? goal - MIN(position, goal) : position - MIN(position, goal)) <= DIRECT_REACH) return;
    island *stop = &r->islands.at[index];
    vec_each(known, stop->hops) {
      if (known->destination != destination) continue;
      branch->target = known->label;
      return;
    }
    branch->target = r->labels++;
    vec_push(&r->s->arena, stop->hops, (hop){destination, branch->target});
    branch = branch_to(r, destination);
    vec_push(&r->s->arena, stop->branches, branch);
    position = stop->position;
  }
}

static void route_all(relay *r) {
  uint32_t position = 0, ahead = 0;
  vec_each(block, r->s->blocks) {
    vec_each(inst, block->insts) {
      ahead += ahead < r->islands.count && r->islands.at[ahead].next == inst;
      if ((*inst)->role == GCN_BRANCH) route(r, *inst, position, ahead);
      position += dwords_of(r, *inst);
    }
  }
}

static void append(gcn_stream *s, gcn_inst *inst) { vec_push(&s->arena, vec_last(s->blocks).insts, inst); }

static void append_island(relay *r, const island *stop) {
  if (!stop->hops.count) return;
  uint32_t beyond = r->labels++;
  append(r->s, branch_to(r, beyond));
  for (uint32_t i = 0; i < stop->hops.count; i++) {
    gcn_begin_block(r->s, stop->hops.at[i].label);
    append(r->s, stop->branches.at[i]);
  }
  gcn_begin_block(r->s, beyond);
}

void gcn_relay_far_branches(gcn_stream *s) {
  uint32_t count = s->blocks.count, ahead = 0;
  relay r = {.s = s, .block_positions = arena_array(&s->arena, uint32_t, count), .labels = count};
  place_islands(&r);
  route_all(&r);
  const gcn_block *old = arena_copy(&s->arena, s->blocks.at, count * sizeof *old);
  s->blocks.count = 0;
  for (uint32_t block = 0; block < count; block++) {
    gcn_begin_block(s, block);
    vec_each(inst, old[block].insts) {
      if (ahead < r.islands.count && r.islands.at[ahead].next == inst)
        append_island(&r, &r.islands.at[ahead++]);
      append(s, *inst);
    }
  }
  vec_each(block, s->blocks)
    vec_each(inst, block->insts)
      if ((*inst)->role == GCN_BRANCH) (*inst)->target = s->block_of_label.at[(*inst)->target];
}
