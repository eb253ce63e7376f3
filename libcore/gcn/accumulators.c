/* Moves values into and out of AGPRs. Selection knows only VGPRs, and marks the operands that must be
 * accumulators. Here a value goes to the bank that its definition writes, a phi follows its sources, and a
 * use that wants the other bank gets a copy. So a chain of matrix operations never leaves the AGPRs. */
#include "gcn/accumulators.h"

#include "gcn/regalloc/regalloc.h"

typedef struct mover {
  ir_function *f;
  ir_value *copies; /* by value: its latest copy in the other bank */
} mover;

static bool is_accumulator(const ir_function *f, ir_value v) {
  return ir_info(f, v)->bank == IR_BANK_ACCUMULATOR;
}

/* The sum of a matrix operation is its result and the source that is tied to it. */
static void accumulate_in_agprs(ir_inst *inst) {
  ir_each_def(def, inst) def->bank = IR_BANK_ACCUMULATOR;
  ir_each_src(src, inst) {
    if (src->flags & IR_TIED) src->bank = IR_BANK_ACCUMULATOR;
  }
}

static bool follow_sources(const ir_function *f, const ir_inst *phi) {
  if (ir_defs(phi)->bank != IR_BANK_VECTOR) return false;
  ir_each_src(src, phi) {
    if (!is_accumulator(f, src->value)) continue;
    ir_info(f, ir_def(phi, 0))->bank = ir_defs(phi)->bank = IR_BANK_ACCUMULATOR;
    return true;
  }
  return false;
}

static void choose_banks(const ir_function *f, bool for_matrices) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (for_matrices && (gcn_traits(inst) & ISA_MATRIX)) accumulate_in_agprs(inst);
      ir_each_def(def, inst) {
        if (def->bank == IR_BANK_ACCUMULATOR) ir_info(f, def->value)->bank = IR_BANK_ACCUMULATOR;
      }
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    ir_each_block(block, f) {
      ir_each_phi(phi, block) changed |= follow_sources(f, phi);
    }
  }
}

static ir_value emit_move(ir_builder b, isa_op op, ir_bank bank, ir_value from) {
  ir_operand result = gcn_new_result(b.f, bank, 1);
  ir_operand source = gcn_value(from);
  result.bank = bank;
  source.bank = ir_info(b.f, from)->bank;
  GCN_EMIT(&b, op, result, source);
  return result.value;
}

/* An AGPR can be written from a VGPR or with an inline constant. */
static ir_value in_wanted_bank(const mover *m, ir_builder b, ir_value v, ir_bank wanted) {
  const ir_function *f = m->f;
  bool to_agpr = wanted == IR_BANK_ACCUMULATOR;
  if (to_agpr == is_accumulator(f, v) || ir_is_undef(f, v)) return v;
  bool is_constant = ir_is_const(f, v);
  if (is_constant && isa_is_inline_constant(gcn_of(f)->chip, ISA_B32, ir_const_value(f, v))) return v;
  const ir_inst *earlier = m->copies[v] ? ir_def_of(f, m->copies[v]) : NULL;
  if (earlier && earlier->block == b.block) return m->copies[v];
  ir_value from = is_constant ? emit_move(b, ISA_V_MOV_B32, IR_BANK_VECTOR, v) : v;
  return m->copies[v] =
             emit_move(b, to_agpr ? ISA_V_ACCVGPR_WRITE_B32 : ISA_V_ACCVGPR_READ_B32, wanted, from);
}

/* A copy made under one exec does not serve another. */
static void copy_sources(const mover *m, ir_inst *inst, uint32_t value_count) {
  if (inst->op == IR_ENTER_LANES || inst->op == IR_LEAVE_LANES)
    memset(m->copies, 0, value_count * sizeof *m->copies);
  ir_each_src(src, inst) {
    if (src->bank < IR_BANK_VECTOR) continue;
    src->value = in_wanted_bank(m, ir_before(m->f, inst), src->value, src->bank);
  }
}

static void copy_for_phis(const mover *m, ir_block *pred) {
  if (pred->logical.succ_count != 1) return;
  const ir_block *block = pred->logical.succs[0];
  ir_each_phi(phi, block) {
    if (ir_defs(phi)->bank != IR_BANK_ACCUMULATOR) continue;
    ir_operand *src = &ir_srcs(phi)[ir_pred_index(block, IR_LOGICAL, pred)];
    src->value = in_wanted_bank(m, gcn_before_terminator(m->f, pred), src->value, IR_BANK_ACCUMULATOR);
  }
}

/* Where the files are one, AGPRs cost copies, and pay only if they spare spills. */
static bool matrices_need_agprs(ir_function *f) {
  const gcn_function *m = gcn_of(f);
  if (!m->has_matrices || !chip_has(m->chip, FEATURE_AGPRS)) return false;
  if (!chip_has(m->chip, FEATURE_UNIFIED_AGPRS)) return true;
  return gcn_room_for_agprs(f) > BANK_SIZE && gcn_find_liveness(f)->demand[IR_BANK_VECTOR] > BANK_SIZE;
}

void gcn_place_accumulators(ir_function *f) {
  bool for_matrices = matrices_need_agprs(f);
  if (!for_matrices && !gcn_of(f)->has_accumulators) return;
  gcn_of(f)->has_accumulators = true;
  gcn_share_budget_with_agprs(f);
  choose_banks(f, for_matrices);
  uint32_t value_count = f->values.count;
  mover m = {.f = f, .copies = arena_new(ir_scratch(f), ir_value, value_count)};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_PHI) copy_sources(&m, inst, value_count);
    }
    copy_for_phis(&m, block);
  }
}

static ir_operand carrier(const ir_function *f, unsigned which) {
  return gcn_register(gcn_of(f)->agpr_carriers[which], 1);
}

void gcn_move_to_agpr(ir_builder *b, ir_operand to, ir_operand from) {
  if (!from.value && isa_has(gcn_of(b->f)->chip, ISA_V_ACCVGPR_MOV_B32)) {
    GCN_EMIT(b, ISA_V_ACCVGPR_MOV_B32, to, from);
    return;
  }
  if (!from.value) GCN_EMIT(b, ISA_V_ACCVGPR_READ_B32, carrier(b->f, 0), from);
  GCN_EMIT(b, ISA_V_ACCVGPR_WRITE_B32, to, from.value ? from : carrier(b->f, 0));
}

void gcn_swap_agprs(ir_builder *b, ir_operand x, ir_operand y) {
  GCN_EMIT(b, ISA_V_ACCVGPR_READ_B32, carrier(b->f, 1), x);
  gcn_move_to_agpr(b, x, y);
  GCN_EMIT(b, ISA_V_ACCVGPR_WRITE_B32, y, carrier(b->f, 1));
}
