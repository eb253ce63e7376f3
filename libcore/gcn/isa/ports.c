/* Limits on what a vector instruction can read at once. */
#include "gcn/isa/tables.h"

typedef struct scalar_reads {
  unsigned count;
  uint32_t keys[ISA_MAX_SRCS + 2];
} scalar_reads;

static void note_read(scalar_reads *reads, unsigned reg, unsigned dwords) {
  uint32_t key = reg | dwords << 16;
  for (unsigned i = 0; i < reads->count; i++)
    if (reads->keys[i] == key) return;
  reads->keys[reads->count++] = key;
}

static bool is_vgpr(const isa_operand *operand) {
  return operand->kind == ISA_REGISTER && operand->reg >= REG_VGPR0;
}

static void note_sources(scalar_reads *reads, const isa_operand *srcs, const isa_info *info, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    unsigned reg = srcs[i].reg;
    if (srcs[i].kind == ISA_REGISTER && reg < REG_VGPR0 && reg != REG_NULL && reg != REG_LDS_DIRECT)
      note_read(reads, reg, info->srcs[i].dwords);
  }
}

unsigned isa_constant_bus_limit(const chip *c, isa_op op) {
  return isa_info_of(op)->traits & ISA_NARROW_BUS ? 1 : c->constant_bus_limit;
}

/* The halves of a pair read their first and second sources from four banks, and their third from two. */
static bool banks_collide(const chip *c, const isa_inst *inst) {
  if (inst->op == ISA_V_MOV_B32 && inst->dual_op == ISA_V_MOV_B32 && chip_has(c, FEATURE_DUAL_MOVE_ANY_BANK))
    return false;
  unsigned count = MIN(isa_info_of(inst->op)->src_count, isa_info_of(inst->dual_op)->src_count);
  for (unsigned i = 0; i < count; i++) {
    const isa_operand *x = &inst->srcs[i], *y = &inst->srcs[ISA_DUAL_SRCS + i];
    if (isa_is_tied_source(isa_info_of(inst->op), i)) x = &inst->defs[0];
    if (isa_is_tied_source(isa_info_of(inst->dual_op), i)) y = &inst->defs[1];
    if (is_vgpr(x) && is_vgpr(y) && (x->reg ^ y->reg) % (i < 2 ? 4 : 2) == 0) return true;
  }
  return false;
}

const char *isa_check_ports(const chip *c, const isa_inst *inst, bool has_literal) {
  const isa_info *info = isa_info_of(inst->op);
  scalar_reads reads;
  reads.count = 0;
  /* A lane number in m0 does not travel on the bus. */
  bool lane_in_m0 = inst->op == ISA_V_WRITELANE_B32 && inst->srcs[1].reg == REG_M0;
  note_sources(&reads, inst->srcs, info, lane_in_m0 ? 1 : info->src_count);
  if (info->traits & ISA_READS_VCC) note_read(&reads, REG_VCC, 0);
  if (info->traits & ISA_READS_M0) note_read(&reads, REG_M0, 1);
  if (inst->form == ISA_DUAL) {
    const isa_info *second = isa_info_of(inst->dual_op);
    note_sources(&reads, inst->srcs + ISA_DUAL_SRCS, second, second->src_count);
    if (banks_collide(c, inst)) return "the pair reads two VGPRs of one bank";
  }
  if (reads.count + has_literal > isa_constant_bus_limit(c, inst->op))
    return "it reads more scalars than the constant bus carries";
  if (inst->form == ISA_E64_DPP || inst->form == ISA_E64_DPP8) {
    bool scalar_second = info->src_count > 1 && !is_vgpr(&inst->srcs[1]);
    if (info->format == ISA_VOP3P && (scalar_second || !is_vgpr(&inst->srcs[2])))
      return "packed DPP reads only VGPRs";
    if (scalar_second && !chip_has(c, FEATURE_DPP_SCALAR_SOURCE))
      return "DPP needs its second source in a VGPR";
  }
  return NULL;
}
