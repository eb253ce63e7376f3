/* Marks the global loads of a kernel that can only see what was there at its launch. The scalar cache is not
 * kept coherent with vector stores, so only such loads may go through it.
 *
 * All work-items run the same code, and one sees another's write only after they synchronise. Through a
 * barrier, that write precedes the load in the flow graph too. Through an atomic it need not, so an acquire
 * that may follow an atomic read counts as a write to everything. */
#include "opt/alias.h"
#include "opt/passes.h"

/* What may have happened before some point. The higher bits each stand for writes with some roots. */
enum {
  WROTE_ANYWHERE = 1 << 0,
  WROTE_SHARED_ROOT = 1 << 1, /* one that is not distinct */
  READ_ATOMICALLY = 1 << 2,
  FIRST_ROOT_BIT = 3,
};

static uint64_t root_bit(uint32_t root) { return 1ULL << (FIRST_ROOT_BIT + root % (64 - FIRST_ROOT_BIT)); }

static uint64_t write_to(ir_memory memory) {
  if (ir_is_segment(memory.space)) return 0;
  if (!memory.root) return WROTE_ANYWHERE;
  return root_bit(memory.root) | (memory.flags & IR_DISTINCT_ROOT ? 0 : WROTE_SHARED_ROOT);
}

static uint64_t history_after(const ir_inst *inst, uint64_t history) {
  switch (inst->op) {
  case IR_BARRIER: return history;
  case IR_FENCE: break;
  case IR_LOAD:
    if (inst->memory.ordering != IR_NOT_ATOMIC || (inst->memory.flags & IR_VOLATILE))
      history |= READ_ATOMICALLY;
    break;
  case IR_ATOMIC:
  case IR_CMPXCHG: history |= write_to(inst->memory) | READ_ATOMICALLY; break;
  case IR_STORE:
  case IR_MEMCPY:
  case IR_MEMMOVE:
  case IR_MEMSET: return history | write_to(inst->memory);
  /* An image is not reached through a pointer that promises to be the only way to its object. */
  case IR_IMAGE_STORE: return history | WROTE_SHARED_ROOT;
  default: return ir_traits(inst) & IR_WRITES ? history | WROTE_ANYWHERE : history;
  }
  bool acquires = inst->memory.ordering == IR_ACQUIRE || inst->memory.ordering >= IR_ACQ_REL;
  return acquires && (history & READ_ATOMICALLY) ? history | WROTE_ANYWHERE : history;
}

static bool is_clobbered(ir_memory load, uint64_t history) {
  if (!load.root) return history & ~(uint64_t)READ_ATOMICALLY;
  return history &
         (WROTE_ANYWHERE | root_bit(load.root) | (load.flags & IR_DISTINCT_ROOT ? 0 : WROTE_SHARED_ROOT));
}

/* True if a block that was passed learned something. */
static bool mark_block(ir_block *block, uint64_t *at_start) {
  uint64_t history = at_start[block->index];
  ir_each_inst(inst, block) {
    if (inst->op < IR_LOAD && inst->op != IR_CALL) continue;
    if (inst->op == IR_LOAD && inst->memory.space == IR_SPACE_GLOBAL && opt_is_plain_access(inst)) {
      inst->memory.flags &= ~IR_UNCLOBBERED;
      if (!is_clobbered(inst->memory, history)) inst->memory.flags |= IR_UNCLOBBERED;
    }
    history = history_after(inst, history);
  }
  bool reached_back = false;
  for (unsigned i = 0; i < block->logical.succ_count; i++) {
    uint32_t succ = block->logical.succs[i]->index;
    reached_back |= succ <= block->index && (history & ~at_start[succ]);
    at_start[succ] |= history;
  }
  return reached_back;
}

static void mark_unclobbered(compilation *c, ir_function *f, const int32_t *values) {
  (void)c, (void)values;
  if (!f->is_entry) return;
  uint64_t *at_start = arena_new(ir_scratch(f), uint64_t, f->blocks.count);
  for (bool again = true; again;) {
    again = false;
    ir_each_block(block, f) again |= mark_block(block, at_start);
  }
}

const pass mark_unclobbered_pass = {
    .name = "mark-unclobbered",
    .description = "marks a kernel's global loads that no write can precede",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_MACHINE_OPS,
    .run_on_function = mark_unclobbered,
};
