#include "gcn/edit.h"

#include "gcn/machine.h"

static unsigned operand_dwords(const ir_function *f, const isa_operand_info *operand) {
  return operand->type == ISA_MASK ? gcn_mask_dwords(f) : operand->dwords;
}

static bool is_plain_alu(const isa_info *info) {
  const uint32_t plain = ISA_WRITES_SCC | ISA_TAKES_CLAMP | ISA_TAKES_OMOD | ISA_TAKES_OPSEL |
                         ISA_EARLY_CLOBBER | ISA_TRANSCENDENTAL | ISA_DOT | ISA_NARROW_BUS;
  bool is_vector = info->format == ISA_VALU || info->format == ISA_VOPC;
  if (!is_vector && info->format != ISA_SALU) return false;
  for (unsigned i = 0; i < info->src_count; i++)
    if (info->srcs[i].places & (ISA_IN_LITERAL | ISA_IN_INLINE)) return false;
  return info->def_count && info->src_count && info->immediate == ISA_IMM_NONE &&
         !(info->traits & ~(plain | (is_vector ? ISA_READS_EXEC : 0)));
}

/* A constant of 32 bits is sign-extended for a wider operand. */
static ir_operand take_source(ir_function *f, isa_op op, unsigned index, ir_value v) {
  unsigned bits = 32 * operand_dwords(f, &isa_info_of(op)->srcs[index]);
  if (!ir_def_of(f, v) && ir_bits(f, v) <= bits && bits <= 64)
    return gcn_value(ir_const(f, bits, (uint64_t)sign_extend(ir_const_value(f, v), ir_bits(f, v))));
  if (ir_bits(f, v) != bits)
    job_fail(ir_job(f), "source %u of %s has %u bits, not %u", index + 1, isa_name(op), bits, ir_bits(f, v));
  return gcn_value(v);
}

/* Moves single dwords only, and never from a VGPR to an SGPR, which would drop all lanes but one. */
static void make_legal(ir_builder *b, isa_op op, unsigned count, ir_operand *srcs) {
  ir_function *f = b->f;
  for (gcn_misfit misfit; (misfit = gcn_find_misfit(f, op, count, srcs, false)).bank;) {
    ir_operand *src = &srcs[misfit.source];
    ir_bank bank = ir_info(f, src->value)->bank;
    if (ir_bits(f, src->value) != 32 || bank == IR_BANK_VECTOR || bank == misfit.bank)
      job_fail(ir_job(f), "source %u of %s must be in a %s register", misfit.source + 1, isa_name(op),
               misfit.bank == IR_BANK_VECTOR ? "vector" : "scalar");
    isa_op move = misfit.bank == IR_BANK_VECTOR ? ISA_V_MOV_B32 : ISA_S_MOV_B32;
    *src = gcn_value(ir_def(GCN_EMIT(b, move, gcn_new_result(f, misfit.bank, 1), *src), 0));
  }
}

static ir_inst *build(ir_builder *b, const ir_inst *head, unsigned count, const ir_value *values) {
  ir_function *f = b->f;
  job *j = ir_job(f);
  const chip *target = gcn_of(f)->chip;
  job_check(j, gcn_op(head) < ISA_OP_COUNT);
  isa_op op = gcn_op(head);
  const isa_info *info = isa_info_of(op);
  if (!isa_has(target, op)) job_fail(j, "%s has no %s", target->name, isa_name(op));
  if (!is_plain_alu(info) || head->payload)
    job_fail(j, "a pass cannot build %s: only ALU instructions with no modifier or hidden operand",
             isa_name(op));
  if (count != info->src_count)
    job_fail(j, "%s has %u sources, not %u", isa_name(op), info->src_count, count);
  while (gcn_ends_bundle(b->before)) b->before = b->before->prev;
  ir_operand defs[ISA_MAX_DEFS], srcs[ISA_MAX_SRCS];
  for (unsigned i = 0; i < count; i++) srcs[i] = take_source(f, op, i, values[i]);
  make_legal(b, op, count, srcs);
  for (unsigned i = 0; i < info->def_count; i++) {
    ir_bank bank = info->defs[i].places & ISA_IN_VGPR ? IR_BANK_VECTOR : IR_BANK_SCALAR;
    defs[i] = gcn_new_result(f, bank, operand_dwords(f, &info->defs[i]));
  }
  ir_inst *inst = gcn_emit(b, op, info->def_count, defs, count, srcs);
  inst->flags = (head->flags & IR_KEEP_DENORMALS) | (info->traits & ISA_EARLY_CLOBBER ? IR_LATE_KILL : 0);
  /* Only the short form has room for the literal, and its mask is vcc. */
  bool gives_mask = gcn_is_valu(inst) && info->defs[info->def_count - 1].type == ISA_MASK;
  if (gives_mask && !chip_has(target, FEATURE_VOP3_LITERAL) && gcn_has_literal(f, inst)) {
    ir_defs(inst)[info->def_count - 1].flags |= IR_FIXED;
    ir_defs(inst)[info->def_count - 1].reg = REG_VCC;
  }
  return inst;
}

static const char *fault(const ir_function *f, const ir_inst *inst) {
  if (gcn_ends_bundle(inst) && ir_def_of(f, ir_src(inst, inst->src_count - 1U)) != inst->prev)
    return "scc is not written by the instruction before";
  if (!gcn_is_valu(inst) && !gcn_is_salu(inst)) return NULL;
  gcn_misfit misfit = gcn_find_misfit(f, gcn_op(inst), inst->src_count, ir_srcs(inst), inst->imm != 0);
  return misfit.bank ? "the chip cannot read these sources at once" : NULL;
}

const ir_machine_rules gcn_machine_rules = {build, fault};
