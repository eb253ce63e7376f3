/* Works out an instruction's classes and the registers that it writes and reads, and notes in the stream what
 * follows from them for the whole function. */
#include "gcn/late/late.h"

/* Not a gcn_class: there is more to the opcode than its results and three sources. */
static const uint32_t NEEDS_CARE = 1U << 31;

static uint32_t classes_of_format(isa_format format) {
  switch (format) {
  case ISA_SALU:
  case ISA_SOPK: return GCN_SALU | GCN_SCALAR_WORK;
  case ISA_SOPP: return GCN_SALU | GCN_PINNED;
  case ISA_VALU:
  case ISA_VOPC:
  case ISA_VOP3P:
  case ISA_VINTRP:
  case ISA_VINTERP: return GCN_VALU;
  case ISA_LDSDIR:
  case ISA_EXPORT: return GCN_EXPORT;
  case ISA_SMEM: return GCN_SMEM;
  case ISA_DS: return GCN_DS;
  case ISA_MUBUF:
  case ISA_MTBUF: return GCN_VMEM | GCN_BUFFER;
  default: return GCN_VMEM;
  }
}

static uint32_t classes_by_name(isa_op op) {
  switch (op) {
  case ISA_V_DIV_FMAS_F32:
  case ISA_V_DIV_FMAS_F64: return GCN_DIV_FMAS | GCN_READS_MASK;
  case ISA_V_READLANE_B32:
  case ISA_V_WRITELANE_B32: return GCN_SELECTS_LANE;
  case ISA_V_PERMLANE16_B32:
  case ISA_V_PERMLANEX16_B32:
  case ISA_V_PERMLANE16_VAR_B32:
  case ISA_V_PERMLANEX16_VAR_B32:
  case ISA_V_PERMLANE16_SWAP_B32:
  case ISA_V_PERMLANE32_SWAP_B32:
  case ISA_V_PERMLANE64_B32: return GCN_PERMLANE;
  case ISA_V_ACCVGPR_READ_B32:
  case ISA_V_ACCVGPR_WRITE_B32: return GCN_DPP;
  case ISA_S_SETREG_B32:
  case ISA_S_SETREG_IMM32_B32:
  case ISA_S_DENORM_MODE:
  case ISA_S_GETREG_B32: return GCN_HARDWARE_REGISTER;
  default: return gcn_is_indirect(op) ? GCN_PINNED : 0;
  }
}

static uint32_t classes_of_traits(uint32_t traits) {
  return (traits & ISA_TRANSCENDENTAL ? GCN_TRANSCENDENTAL : 0) |
         (traits & ISA_CROSS_LANE ? GCN_CROSS_LANE : 0) | (traits & ISA_DOT ? GCN_DOT : 0) |
         (traits & ISA_MATRIX ? GCN_MATRIX : 0) |
         (traits & (ISA_JUMP | ISA_BRANCH) ? GCN_BRANCHES | GCN_PINNED : 0) |
         (traits & (ISA_SIDE_EFFECT | ISA_WRITES_MODE) ? GCN_PINNED : 0);
}

static uint32_t classes_of_opcode(isa_op op) {
  enum {
    IMPLYING = ISA_SWAPS | ISA_WRITES_EXEC | ISA_WRITES_M0 | ISA_READS_VCC | ISA_READS_M0 | ISA_KEEPS_HALF
  };
  const isa_info *info = isa_info_of(op);
  uint32_t classes = classes_of_format(info->format) | classes_by_name(op) | classes_of_traits(info->traits);
  if (info->traits & ISA_SIDE_EFFECT) classes &= ~(uint32_t)GCN_SCALAR_WORK;
  if (info->srcs[2].type == ISA_MASK) classes |= GCN_READS_MASK;
  if ((info->traits & ISA_READS_EXEC) && !(classes & GCN_VALU)) classes |= GCN_READS_EXEC_ELSEWHERE;
  bool is_simple =
      !(info->traits & IMPLYING) && info->format <= ISA_VOPC && info->src_count <= GCN_NARROW_SOURCES;
  return classes | (is_simple ? 0 : NEEDS_CARE);
}

/* The summary of an instruction while it is made. */
typedef struct summary {
  gcn_stream *s;
  const isa_inst *isa;
  bool *register_ends;
  gcn_span *next;
  uint32_t classes;
  unsigned vgprs_read;
} summary;

static inline void add_span(summary *m, unsigned first, unsigned count) {
  *m->next++ = (gcn_span){(uint16_t)first, (uint16_t)count};
  m->register_ends[(first + count) % GCN_REGISTER_ENDS] = true;
}

static inline void add_written(summary *m, const isa_operand *operand) {
  unsigned reg = operand->reg;
  if (operand->kind != ISA_REGISTER || reg == REG_NULL) return;
  add_span(m, reg, operand->dwords);
  if (reg >= REG_VGPR0) {
    if (operand->select | (operand->modifiers & ISA_HIGH_HALF)) m->classes |= GCN_WRITES_PART;
    return;
  }
  m->classes |= GCN_WRITES_SCALAR | (m->classes & GCN_VALU ? GCN_VALU_WRITES_SGPR : 0);
  if ((reg & ~1U) == REG_EXEC) m->classes |= GCN_WRITES_EXEC | GCN_PINNED;
  if ((reg & ~1U) == REG_FLAT_SCRATCH) m->s->uses_flat_scratch = true;
}

static void add_read(summary *m, const isa_operand *src) {
  unsigned reg = src->reg;
  if (src->kind != ISA_REGISTER || reg == REG_NULL) return;
  add_span(m, reg, src->dwords);
  if (reg >= REG_VGPR0)
    m->vgprs_read += src->dwords;
  else if (reg < REG_M0)
    m->classes |= m->classes & GCN_VALU ? GCN_VALU_READS_SGPR : 0;
  else if (reg == REG_SCC)
    m->classes |= GCN_PINNED;
  else if (reg >= REG_VCCZ)
    job_fail(m->s->c->job, "the waits and hazards of this %s are not supported", isa_name(m->isa->op));
  else if ((reg & ~1U) == REG_EXEC && !(m->classes & GCN_VALU))
    m->classes |= GCN_READS_EXEC_ELSEWHERE;
}

static void add_implied_writes(summary *m, uint32_t traits) {
  if (traits & ISA_SWAPS) add_written(m, &m->isa->srcs[0]);
  if (!(traits & (ISA_WRITES_EXEC | ISA_WRITES_M0))) return;
  isa_operand implied = traits & ISA_WRITES_EXEC ? isa_register(REG_EXEC, m->s->function->wave_size / 32)
                                                 : isa_register(REG_M0, 1);
  add_written(m, &implied);
}

static void add_image_addresses(summary *m) {
  const isa_inst *isa = m->isa;
  for (unsigned i = 0; i < isa->image.address_count; i++) {
    add_span(m, isa->image.addresses[i], 1);
    if (isa->image.addresses[i] != isa->image.addresses[0] + i || (isa->flags & ISA_NSA))
      m->classes |= GCN_SEPARATE_ADDRESSES;
  }
}

/* Exec is listed for memory instructions only: whatever writes it is pinned. */
static void add_implied_reads(summary *m, uint32_t traits) {
  const isa_inst *isa = m->isa;
  if (isa->flags & (ISA_TO_LDS | ISA_GDS)) traits |= ISA_READS_M0;
  if (traits & ISA_READS_VCC) add_span(m, REG_VCC, m->s->function->wave_size / 32);
  if ((traits & ISA_READS_VCC) && (traits & ISA_BRANCH)) m->s->branches_on_vcc = true;
  if (traits & ISA_READS_M0) add_span(m, REG_M0, 1);
  if (traits & ISA_READS_M0) m->classes |= GCN_READS_M0_EARLY;
  if ((traits & ISA_KEEPS_HALF) ||
      ((m->classes & (GCN_VMEM | GCN_DS)) && (isa->flags & (ISA_TFE | ISA_LWE | ISA_D16))))
    if (isa->defs[0].kind == ISA_REGISTER) add_span(m, isa->defs[0].reg, isa->defs[0].dwords);
  if ((m->classes & GCN_SMEM) && isa->srcs[ISA_BASE].dwords > 2) m->classes |= GCN_BUFFER;
  if (!(m->classes & (GCN_VMEM | GCN_DS))) return;
  m->classes |= GCN_READS_EXEC_ELSEWHERE;
  add_span(m, REG_EXEC, 2);
  isa_format format = isa_info_of(isa->op)->format;
  if (format == ISA_FLAT || format == ISA_SCRATCH) add_span(m, REG_FLAT_SCRATCH, 2);
  if (format == ISA_IMAGE)
    add_image_addresses(m);
  else if (format != ISA_DS && (traits & ISA_STORES) && isa->srcs[ISA_DATA].dwords > 2)
    m->classes |= GCN_WIDE_STORE;
}

static uint32_t classes_of_form(const isa_inst *isa, uint32_t classes) {
  if (isa->form >= ISA_DPP && isa->form <= ISA_E64_DPP8) return GCN_DPP;
  /* The first source's op_sel_hi is the bit that elsewhere selects the result's high half. LLVM waits after
   * both. */
  bool is_packed = isa_info_of(isa->op)->format == ISA_VOP3P && !(classes & (GCN_MATRIX | GCN_DPP));
  return is_packed && !(isa->srcs[0].modifiers & ISA_HIGH_FROM_LOW) ? GCN_WRITES_PART : 0;
}

OUT_OF_LINE static void summarise_any(gcn_stream *s, gcn_inst *inst) {
  const isa_inst *isa = &inst->isa;
  const isa_info *info = isa_info_of(isa->op);
  uint32_t *known = &s->opcode_classes[isa->op];
  if (!*known) *known = classes_of_opcode(isa->op);
  bool needs_care = (*known & NEEDS_CARE) || isa->form > ISA_E64;
  summary m = {s, isa, s->register_ends, inst->spans, .classes = *known & ~NEEDS_CARE};
  /* A load straight from LDS overtakes the vector ALU unless it is told to wait for it. */
  if (info->format == ISA_LDSDIR) inst->isa.interp.wait_vdst = inst->isa.interp.wait_vsrc = 0;
  add_written(&m, &isa->defs[0]);
  add_written(&m, &isa->defs[1]);
  if (needs_care) add_implied_writes(&m, info->traits);
  inst->write_count = (uint8_t)(m.next - inst->spans);
  if (info->traits & ISA_SWAPS) add_read(&m, &isa->defs[0]);
  const isa_operand *end = isa->srcs + (isa->form == ISA_DUAL ? ISA_MAX_SRCS : info->src_count);
  for (const isa_operand *src = isa->srcs; src < end; src++) add_read(&m, src);
  if (needs_care) {
    m.classes |= classes_of_form(isa, m.classes);
    add_implied_reads(&m, info->traits);
  }
  inst->span_count = (uint8_t)(m.next - inst->spans);
  inst->is_narrow = false;
  inst->classes = m.classes | (m.vgprs_read > 1 ? GCN_READS_TWO_VGPRS : 0);
  s->classes |= inst->classes;
}

/* Zero for one VGPR, one SGPR or half of vcc, and for what is no register. */
static unsigned is_wide_or_special(const isa_operand *operand) {
  return (operand->dwords & ~1U) | ((unsigned)(operand->reg - REG_M0) < REG_VGPR0 - REG_M0);
}

static bool has_narrow_operands(const isa_inst *isa) {
  const isa_operand *result = &isa->defs[0], *srcs = isa->srcs;
  if (result->dwords != 1 || (isa->defs[1].kind | result->modifiers | result->select) || isa->form > ISA_E64)
    return false;
  return !(is_wide_or_special(result) | is_wide_or_special(&srcs[0]) | is_wide_or_special(&srcs[1]) |
           is_wide_or_special(&srcs[2]));
}

/* The kinds of the operands cannot be predicted, so this does not branch on them. */
static void summarise_narrow(gcn_stream *s, gcn_inst *inst, uint32_t classes) {
  bool *ends = s->register_ends;
  unsigned result = inst->isa.defs[0].reg, count = 1, vgprs = 0;
  inst->spans[0] = (gcn_span){inst->result = (uint16_t)result, 1};
  ends[(result + 1) % GCN_REGISTER_ENDS] = true;
  for (unsigned i = 0; i < GCN_NARROW_SOURCES; i++) {
    unsigned reg = inst->isa.srcs[i].reg, dwords = inst->isa.srcs[i].dwords;
    inst->spans[count] = (gcn_span){(uint16_t)reg, 1};
    inst->sources[i] = (uint16_t)(reg | (REG_NULL & (dwords - 1)));
    ends[(reg + dwords) % GCN_REGISTER_ENDS] = true;
    count += dwords;
    vgprs += reg >= REG_VGPR0;
  }
  uint32_t in_valu = classes & GCN_VALU ? UINT32_MAX : 0;
  classes |= (vgprs > 1) * GCN_READS_TWO_VGPRS | (count > 1 + vgprs) * (GCN_VALU_READS_SGPR & in_valu) |
             (result < REG_VGPR0) * (GCN_WRITES_SCALAR | (GCN_VALU_WRITES_SGPR & in_valu));
  inst->write_count = 1;
  inst->span_count = (uint8_t)count;
  inst->is_narrow = true;
  inst->classes = classes;
  s->classes |= classes;
}

void gcn_summarise(gcn_stream *s, gcn_inst *inst) {
  uint32_t classes = s->opcode_classes[inst->isa.op];
  if (classes && !(classes & NEEDS_CARE) && has_narrow_operands(&inst->isa))
    summarise_narrow(s, inst, classes);
  else
    summarise_any(s, inst);
}

uint32_t gcn_named_among(const gcn_stream *s, unsigned first, unsigned end) {
  const bool *last = memrchr(s->register_ends + first + 1, true, end - first);
  return last ? (uint32_t)(last - s->register_ends) - first : 0;
}

gcn_inst *gcn_control_new(gcn_stream *s, isa_op op, uint32_t immediate) {
  gcn_inst *inst = arena_new(&s->c->job->arena, gcn_inst, 1);
  uint32_t words[ISA_MAX_WORDS];
  inst->classes = GCN_SALU | GCN_PINNED;
  inst->isa.op = (uint16_t)op;
  inst->isa.imm = (int32_t)immediate;
  if (op == ISA_S_WAITCNT_VSCNT && !immediate) inst->classes |= GCN_DRAINS_STORES;
  if (op == ISA_S_WAITCNT && !isa_unpack_waitcnt(s->chip, (uint16_t)immediate).lgkm)
    inst->classes |= GCN_SCALAR_WORK;
  if (isa_info_of(op)->src_count) inst->isa.srcs[0] = isa_register(REG_NULL, 1);
  isa_encode(s->c->job, s->chip, &inst->isa, words);
  inst->word = words[0];
  return inst;
}
