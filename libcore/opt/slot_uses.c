#include "opt/slot_uses.h"

#include "opt/alias.h"

bool opt_is_fixed_transfer(const ir_function *f, const ir_inst *inst) {
  if (inst->op != IR_MEMCPY && inst->op != IR_MEMMOVE && inst->op != IR_MEMSET) return false;
  unsigned flags = inst->memory.flags | (inst->op == IR_MEMSET ? 0 : inst->source_memory.flags);
  return ir_is_const(f, ir_src(inst, 2)) && !(flags & IR_VOLATILE);
}

static slot_address derive(const ir_function *f, const slot_uses *uses, const ir_inst *inst) {
  if (inst->op == IR_SLOT) return (slot_address){.slot = inst->imm + 1};
  bool is_sum = inst->op == IR_ADD;
  if (!is_sum && inst->op != IR_PHI && inst->op != IR_SELECT) return (slot_address){0};
  for (unsigned i = 0; i < inst->src_count; i++) {
    slot_address address = uses->addresses[ir_src(inst, i)];
    if (!address.slot) continue;
    address.varies |= !is_sum || !ir_is_const(f, ir_src(inst, 1 - i));
    if (!address.varies)
      address.offset = sign_extend(ir_const_value(f, ir_src(inst, 1 - i)) + (uint64_t)address.offset, 32);
    return address;
  }
  return (slot_address){0};
}

static bool merges_one_slot(const ir_function *f, const slot_uses *uses, const ir_inst *inst, uint32_t slot) {
  for (unsigned i = inst->op == IR_SELECT; i < inst->src_count; i++) {
    if (uses->addresses[ir_src(inst, i)].slot != slot && !ir_is_undef(f, ir_src(inst, i))) return false;
  }
  return true;
}

static bool is_contained_use(const ir_function *f, const slot_uses *uses, const ir_inst *inst, unsigned i) {
  uint32_t slot = uses->addresses[ir_src(inst, i)].slot;
  switch (inst->op) {
  case IR_ADD: return !uses->addresses[ir_src(inst, 1 - i)].slot;
  case IR_PHI:
  case IR_SELECT:
    return uses->addresses[ir_def(inst, 0)].slot == slot && merges_one_slot(f, uses, inst, slot);
  case IR_ICMP: return inst->imm <= IR_NE && merges_one_slot(f, uses, inst, slot);
  case IR_LOAD:
  case IR_STORE: return i == 0 && opt_is_plain_access(inst);
  default: return opt_is_fixed_transfer(f, inst);
  }
}

slot_uses opt_find_slot_uses(const ir_function *f) {
  slot_uses uses = {.addresses = arena_new(ir_scratch(f), slot_address, f->values.count),
                    .value_count = f->values.count,
                    .used = arena_new(ir_scratch(f), bool, f->slots.count),
                    .escapes = arena_new(ir_scratch(f), bool, f->slots.count)};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->def_count == 1) uses.addresses[ir_def(inst, 0)] = derive(f, &uses, inst);
      if (inst->op == IR_SLOT) uses.used[inst->imm] = true;
    }
  }
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      for (unsigned i = 0; i < inst->src_count; i++) {
        uint32_t slot = uses.addresses[ir_src(inst, i)].slot;
        if (slot && !uses.escapes[slot - 1]) uses.escapes[slot - 1] = !is_contained_use(f, &uses, inst, i);
      }
    }
  }
  return uses;
}
