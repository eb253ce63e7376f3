/* The allocation's checker. It knows nothing of liveness or of how registers were chosen: it runs the
 * code on symbols, and keeps at a join only what every predecessor agrees on. */
#include "gcn/regalloc/regalloc.h"

typedef struct checker {
  ir_function *f;
  ir_bank bank;
  unsigned size;      /* registers, then spill slots */
  ir_value **entries; /* by block; null until reached */
  ir_value *state;
  bool is_final; /* the entries have settled, so a mismatch is an error */
  bool changed;
} checker;

static ir_value *place_of(const checker *k, const ir_inst *inst, const ir_operand *operand) {
  unsigned reg = operand->reg - bank_base(k->bank);
  if (reg >= BANK_SIZE)
    ir_fail(k->f, inst, "internal error: %%%u has no register of its bank", operand->value);
  return &k->state[reg];
}

static void expect(const checker *k, const ir_inst *inst, ir_value found, ir_value wanted) {
  if (!k->is_final || found == wanted || ir_is_undef(k->f, wanted)) return;
  ir_fail(k->f, inst, "internal error: after allocation, %s in block %u finds %%%u where it wants %%%u",
          gcn_is_machine(inst) ? isa_name(gcn_op(inst)) : ir_generic_ops[inst->op].name, inst->block->index,
          found, wanted);
}

static void check_shape(const checker *k, const ir_inst *inst) {
  ir_each_src(src, inst) {
    if (src->bank != k->bank) continue;
    if (src->flags & IR_JOINED) job_check(ir_job(k->f), src->reg == src[-1].reg + 1);
    if (src->flags & IR_TIED) job_check(ir_job(k->f), src->reg == gcn_tied_result(inst, src)->reg);
    if (src->flags & (IR_TIED | IR_FIXED)) continue;
    ir_each_def(def, inst)
      job_check(ir_job(k->f),
                !(inst->flags & IR_LATE_KILL) || def->reg != src->reg || ir_is_undef(k->f, src->value));
  }
  ir_each_def(def, inst) {
    if (def->flags & IR_JOINED) job_check(ir_job(k->f), def->bank != k->bank || def->reg == def[-1].reg + 1);
  }
}

static void run_copy(const checker *k, const ir_inst *copy) {
  ir_value moved[BANK_SIZE];
  for (unsigned i = 0; i < copy->def_count; i++) {
    const ir_operand *src = &ir_srcs(copy)[i];
    moved[i] = src->bank ? *place_of(k, copy, src) : src->value;
  }
  for (unsigned i = 0; i < copy->def_count; i++) *place_of(k, copy, &ir_defs(copy)[i]) = moved[i];
}

static void clobber(const checker *k, const ir_inst *call) {
  regset clobbers = gcn_call_clobbers(k->f, call);
  bankset lost = bankset_of(&clobbers, k->bank);
  bankset_each(reg, &lost) k->state[reg] = 0;
}

static void run_instruction(const checker *k, const ir_inst *inst) {
  if (inst->op == IR_COPY) {
    if (inst->operands[0].bank == k->bank) run_copy(k, inst);
    return;
  }
  check_shape(k, inst);
  ir_each_src(src, inst) {
    if (src->bank == k->bank) expect(k, inst, *place_of(k, inst, src), src->value);
  }
  if (inst->op == IR_CALL) clobber(k, inst);
  if (inst->op == IR_SPILL && inst->operands[0].bank == k->bank)
    k->state[BANK_SIZE + inst->imm] = (ir_value)inst->offset;
  ir_each_def(def, inst) {
    if (def->bank != k->bank) continue;
    if (inst->op == IR_RELOAD) expect(k, inst, k->state[BANK_SIZE + inst->imm], (ir_value)inst->offset);
    *place_of(k, inst, def) = def->value;
  }
}

static void follow_edge(checker *k, const ir_block *from, const ir_block *to) {
  for (int renaming = 0; renaming < 2; renaming++) {
    ir_each_phi(phi, to) {
      if (ir_defs(phi)->bank != k->bank) continue;
      ir_value *place = place_of(k, phi, ir_defs(phi));
      if (renaming) *place = ir_def(phi, 0);
      if (!renaming) expect(k, phi, *place, ir_src(phi, ir_pred_index(to, gcn_graph_of(k->bank), from)));
    }
  }
  ir_value *entry = k->entries[to->index];
  if (!entry) k->entries[to->index] = arena_copy(ir_scratch(k->f), k->state, k->size * sizeof(ir_value));
  for (unsigned i = 0; entry && i < k->size; i++) {
    if (!entry[i] || entry[i] == k->state[i]) continue;
    entry[i] = 0;
    k->changed |= to->index <= from->index;
  }
}

static void run_blocks(checker *k) {
  ir_each_block(block, k->f) {
    if (!k->entries[block->index]) continue;
    memcpy(k->state, k->entries[block->index], k->size * sizeof(ir_value));
    for (const ir_inst *inst = ir_first_after_phis(block); inst; inst = inst->next) run_instruction(k, inst);
    const ir_edges *edges = &block->edges[gcn_graph_of(k->bank)];
    for (unsigned i = 0; i < edges->succ_count; i++) follow_edge(k, block, edges->succs[i]);
  }
}

void gcn_check_allocation(ir_function *f, ir_bank bank) {
  checker k = {.f = f, .bank = bank, .size = BANK_SIZE + gcn_of(f)->spill_slots[bank]};
  k.entries = arena_new(ir_scratch(f), ir_value *, f->blocks.count);
  k.entries[0] = arena_new(ir_scratch(f), ir_value, k.size);
  k.state = arena_new(ir_scratch(f), ir_value, k.size);
  do {
    k.changed = false;
    run_blocks(&k);
  } while (k.changed);
  k.is_final = true;
  run_blocks(&k);
}
