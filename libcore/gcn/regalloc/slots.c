/* Linear scan over spill slots. A slot lives from its first store to its last access, and on to the end
 * of any loop that reads it without holding that store. */
#include "gcn/regalloc/regalloc.h"
#include "ir/cfg.h"

typedef struct lifetime {
  const ir_block *first_store;
  uint32_t end;
  uint32_t slot; /* plus one, once it has one */
  uint32_t next; /* another that ends at the same position */
} lifetime;

static bool accesses_slot(const ir_inst *inst, ir_bank bank) {
  return (inst->op == IR_SPILL || inst->op == IR_RELOAD) && inst->operands[0].bank == bank;
}

static void extend(lifetime *life, const ir_inst *access) {
  if (!life->first_store) life->first_store = access->block;
  life->end = MAX(life->end, access->mark);
  for (const ir_loop *loop = access->block->loop; !ir_loop_contains(loop, life->first_store);
       loop = loop->parent)
    life->end = MAX(life->end, loop->last->last->mark);
}

void gcn_pack_spill_slots(ir_function *f, ir_bank bank) {
  lifetime *lives = arena_new(ir_scratch(f), lifetime, f->values.count);
  vec(ir_inst *) accesses = {0};
  uint32_t position = 0;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      inst->mark = ++position;
      if (accesses_slot(inst, bank)) vec_push(ir_scratch(f), accesses, inst);
    }
  }
  vec_each(access, accesses) extend(&lives[(*access)->imm], *access);
  u32_vec free_slots = {0};
  uint32_t *ending = arena_new(ir_scratch(f), uint32_t, position + 1); /* by position: the first of a list */
  uint32_t count = 0, passed = 0;
  vec_each(access, accesses) {
    for (; passed < (*access)->mark; passed++) {
      for (uint32_t v = ending[passed]; v; v = lives[v].next)
        vec_push(ir_scratch(f), free_slots, lives[v].slot);
    }
    lifetime *life = &lives[(*access)->imm];
    if (!life->slot) {
      life->slot = free_slots.count && !gcn_of(f)->writes_inactive_lanes ? vec_pop(free_slots) : ++count;
      life->next = ending[life->end];
      ending[life->end] = (*access)->imm;
    }
    (*access)->imm = life->slot - 1;
  }
  gcn_of(f)->spill_slots[bank] = count;
}
