/* Brings a stream into the shape that the late passes work on, and runs their analyses. */
#include "gcn/late/late.h"

typedef struct branch_site {
  gcn_inst *inst;
  uint32_t block;
} branch_site;

typedef vec(branch_site) branch_sites;

/* Summarises the instructions, and returns the branches in order, with blocks for targets. */
static branch_sites resolve_labels(gcn_stream *s) {
  branch_sites branches = {0};
  for (uint32_t block = 0; block < s->blocks.count; block++) {
    vec_each(it, s->blocks.at[block].insts) {
      gcn_inst *inst = *it;
      gcn_summarise(s, inst);
      if (inst->role != GCN_BRANCH) continue;
      job_check(s->c->job,
                inst->target < s->block_of_label.count && s->block_of_label.at[inst->target] != UINT32_MAX);
      inst->target = s->block_of_label.at[inst->target];
      vec_push(&s->arena, branches, (branch_site){inst, block});
    }
  }
  return branches;
}

/* ISA_INVALID if there is none. */
static isa_op opposite_branch(isa_op op) {
  static const uint16_t pairs[][2] = {{ISA_S_CBRANCH_SCC0, ISA_S_CBRANCH_SCC1},
                                      {ISA_S_CBRANCH_VCCZ, ISA_S_CBRANCH_VCCNZ},
                                      {ISA_S_CBRANCH_EXECZ, ISA_S_CBRANCH_EXECNZ}};
  for (size_t i = 0; i < COUNT_OF(pairs); i++)
    if (pairs[i][0] == op || pairs[i][1] == op) return pairs[i][pairs[i][0] == op];
  return ISA_INVALID;
}

/* The blocks from `from` to `to` all start at the instruction after this block's last. */
static void drop_idle_branches(gcn_block *block, uint32_t from, uint32_t to) {
  while (block->insts.count && vec_last(block->insts)->role == GCN_BRANCH) {
    gcn_inst *last = vec_last(block->insts);
    gcn_inst *before = block->insts.count > 1 ? block->insts.at[block->insts.count - 2] : last;
    if (last->target < from || last->target > to) {
      bool skipped = last->isa.op == ISA_S_BRANCH && before->role == GCN_BRANCH && before->target >= from &&
                     before->target <= to;
      if (!skipped || opposite_branch(before->isa.op) == ISA_INVALID) return;
      before->isa.op = (uint16_t)opposite_branch(before->isa.op);
      before->target = last->target;
    }
    last->role = GCN_ORDINARY; /* for the list of branches, which still has it */
    block->insts.count--;
  }
}

/* Going backwards, a block that only held an idle branch counts as empty for those before it. */
static void simplify_branches(gcn_stream *s) {
  uint32_t filled = s->blocks.count;
  for (uint32_t b = s->blocks.count; b--;) {
    drop_idle_branches(&s->blocks.at[b], b + 1, filled);
    if (s->blocks.at[b].insts.count) filled = b;
  }
}

/* Lists that lie end to end are joined where they are. */
static void append_block(gcn_stream *s, gcn_inst_vec *to, gcn_inst_vec added) {
  if (to->at + to->capacity == added.at)
    to->capacity += added.capacity;
  else
    vec_reserve(&s->arena, *to, (size_t)to->count + added.count);
  memmove((void *)(to->at + to->count), (void *)added.at, added.count * sizeof(gcn_inst *));
  to->count += added.count;
}

static void merge_blocks(gcn_stream *s, branch_sites branches) {
  uint32_t *number = arena_new(&s->arena, uint32_t, s->blocks.count), count = 1;
  vec_each(branch, branches)
    if (branch->inst->role == GCN_BRANCH) number[branch->inst->target] = true;
  number[0] = 0;
  for (uint32_t b = 1; b < s->blocks.count; b++) {
    gcn_block *last = &s->blocks.at[count - 1], block = s->blocks.at[b];
    if (last->insts.count && (number[b] || !gcn_falls_through(last)))
      s->blocks.at[count++] = block;
    else
      append_block(s, &last->insts, block.insts);
    number[b] = count - 1;
  }
  s->blocks.count = count;
  vec_each(branch, branches) {
    if (branch->inst->role != GCN_BRANCH) continue;
    uint32_t from = number[branch->block], to = branch->inst->target = number[branch->inst->target];
    if (to <= from) s->blocks.at[to].loop_end = from + 1;
  }
}

gcn_stream *gcn_prepared_stream(const compilation *c, const ir_function *f) {
  gcn_stream *s = gcn_stream_of(c, f);
  if (!s->blocks.count) ir_fail(f, NULL, "its instructions have already been encoded");
  if (s->prepared) return s;
  s->prepared = true;
  s->register_ends = arena_new(&s->arena, bool, GCN_REGISTER_ENDS);
  s->opcode_classes = c->gcn->opcode_classes;
  branch_sites branches = resolve_labels(s);
  simplify_branches(s);
  merge_blocks(s, branches);
  return s;
}

/* The earliest stale block goes first, so an inner loop settles before what follows it is looked at. */
void gcn_flow_run(gcn_flow *flow, gcn_stream *s, void (*rewrite)(gcn_flow *flow, uint32_t block)) {
  uint32_t count = s->blocks.count;
  gcn_inst_vec *rewritten = arena_new(&s->arena, gcn_inst_vec, count);
  *flow = (gcn_flow){.stream = s, .stale = memset(arena_array(&s->arena, bool, count), true, count)};
  while (flow->next < count) {
    uint32_t block = flow->next++;
    if (!flow->stale[block]) continue;
    job_poll(s->c->job);
    flow->stale[block] = false;
    flow->out = rewritten[block];
    flow->out.count = 0;
    vec_reserve(&s->arena, flow->out, (size_t)s->blocks.at[block].insts.count * 5 / 4 + 4);
    rewrite(flow, block);
    rewritten[block] = flow->out;
  }
  for (uint32_t block = 0; block < count; block++) s->blocks.at[block].insts = rewritten[block];
}

void gcn_flow_emit_depctr(gcn_flow *flow, unsigned fields) {
  uint32_t waits = DEPCTR_NO_WAIT;
  if (flow->out.count && vec_last(flow->out)->isa.op == ISA_S_WAITCNT_DEPCTR)
    waits = (uint32_t)vec_pop(flow->out)->isa.imm;
  gcn_flow_emit(flow, gcn_control(flow->stream, ISA_S_WAITCNT_DEPCTR, waits & ~fields));
}
