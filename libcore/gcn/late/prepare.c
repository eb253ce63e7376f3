/* Brings a stream into the shape that the late passes work on, and runs their analyses. */
#include "gcn/late/late.h"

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

static uint32_t classes_of_opcode(isa_op op) {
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

static void add_span(gcn_inst *inst, unsigned first, unsigned count) {
  inst->spans[inst->span_count++] = (gcn_span){(uint16_t)first, (uint16_t)count};
}

static void add_written(gcn_inst *inst, const isa_operand *operand) {
  if (operand->kind != ISA_REGISTER || operand->reg == REG_NULL) return;
  add_span(inst, operand->reg, operand->dwords);
  if (operand->reg >= REG_VGPR0) {
    if (operand->select || (operand->modifiers & ISA_HIGH_HALF)) inst->classes |= GCN_WRITES_PART;
    return;
  }
  inst->classes |= GCN_WRITES_SCALAR | (inst->classes & GCN_VALU ? GCN_VALU_WRITES_SGPR : 0);
  if ((operand->reg & ~1) == REG_EXEC) inst->classes |= GCN_WRITES_EXEC | GCN_PINNED;
}

static void add_writes(const gcn_stream *s, gcn_inst *inst, uint32_t traits) {
  add_written(inst, &inst->isa.defs[0]);
  add_written(inst, &inst->isa.defs[1]);
  if (traits & ISA_SWAPS) add_written(inst, &inst->isa.srcs[0]);
  if (traits & (ISA_WRITES_EXEC | ISA_WRITES_M0)) {
    isa_operand implied = traits & ISA_WRITES_EXEC ? isa_register(REG_EXEC, s->function->wave_size / 32)
                                                   : isa_register(REG_M0, 1);
    add_written(inst, &implied);
  }
  inst->write_count = inst->span_count;
}

static void add_image_addresses(gcn_inst *inst) {
  const isa_inst *isa = &inst->isa;
  for (unsigned i = 0; i < isa->image.address_count; i++) {
    add_span(inst, isa->image.addresses[i], 1);
    if (isa->image.addresses[i] != isa->image.addresses[0] + i || (isa->flags & ISA_NSA))
      inst->classes |= GCN_SEPARATE_ADDRESSES;
  }
}

/* Exec is listed for memory instructions only: whatever writes it is pinned. */
static void add_implied_reads(const gcn_stream *s, gcn_inst *inst, uint32_t traits) {
  const isa_inst *isa = &inst->isa;
  if (isa->flags & (ISA_TO_LDS | ISA_GDS)) traits |= ISA_READS_M0;
  if (traits & ISA_READS_VCC) add_span(inst, REG_VCC, s->function->wave_size / 32);
  if (traits & ISA_READS_M0) add_span(inst, REG_M0, 1);
  if (traits & ISA_READS_M0) inst->classes |= GCN_READS_M0_EARLY;
  if ((traits & ISA_KEEPS_HALF) ||
      ((inst->classes & (GCN_VMEM | GCN_DS)) && (isa->flags & (ISA_TFE | ISA_LWE | ISA_D16))))
    if (isa->defs[0].kind == ISA_REGISTER) add_span(inst, isa->defs[0].reg, isa->defs[0].dwords);
  if ((traits & ISA_READS_EXEC) && !(inst->classes & GCN_VALU)) inst->classes |= GCN_READS_EXEC_ELSEWHERE;
  if ((inst->classes & GCN_SMEM) && isa->srcs[ISA_BASE].dwords > 2) inst->classes |= GCN_BUFFER;
  if (!(inst->classes & (GCN_VMEM | GCN_DS))) return;
  inst->classes |= GCN_READS_EXEC_ELSEWHERE;
  add_span(inst, REG_EXEC, 2);
  isa_format format = isa_info_of(isa->op)->format;
  if (format == ISA_FLAT || format == ISA_SCRATCH) add_span(inst, REG_FLAT_SCRATCH, 2);
  if (format == ISA_IMAGE)
    add_image_addresses(inst);
  else if (format != ISA_DS && (traits & ISA_STORES) && isa->srcs[ISA_DATA].dwords > 2)
    inst->classes |= GCN_WIDE_STORE;
}

/* Returns false for an operand whose hazards have no rules. */
static bool add_reads(gcn_inst *inst, unsigned count) {
  unsigned vgprs = 0, scalars = 0;
  for (const isa_operand *src = inst->isa.srcs; src < inst->isa.srcs + count; src++) {
    if (src->kind != ISA_REGISTER || src->reg == REG_NULL) continue;
    add_span(inst, src->reg, src->dwords);
    if (src->reg >= REG_VGPR0)
      vgprs += src->dwords;
    else if (src->reg < REG_M0)
      scalars++;
    else if (src->reg == REG_SCC)
      inst->classes |= GCN_PINNED;
    else if (src->reg >= REG_VCCZ)
      return false;
    else if ((src->reg & ~1) == REG_EXEC && !(inst->classes & GCN_VALU))
      inst->classes |= GCN_READS_EXEC_ELSEWHERE;
  }
  if (vgprs > 1) inst->classes |= GCN_READS_TWO_VGPRS;
  if (scalars && (inst->classes & GCN_VALU)) inst->classes |= GCN_VALU_READS_SGPR;
  return true;
}

static uint32_t classes_of_traits(uint32_t traits) {
  return (traits & ISA_TRANSCENDENTAL ? GCN_TRANSCENDENTAL : 0) |
         (traits & ISA_CROSS_LANE ? GCN_CROSS_LANE : 0) | (traits & ISA_DOT ? GCN_DOT : 0) |
         (traits & ISA_MATRIX ? GCN_MATRIX : 0) |
         (traits & (ISA_JUMP | ISA_BRANCH) ? GCN_BRANCHES | GCN_PINNED : 0) |
         (traits & (ISA_SIDE_EFFECT | ISA_WRITES_MODE) ? GCN_PINNED : 0);
}

void gcn_summarise(gcn_stream *s, gcn_inst *inst) {
  const isa_inst *isa = &inst->isa;
  const isa_info *info = isa_info_of(isa->op);
  uint32_t traits = info->traits;
  inst->classes = classes_of_format(info->format) | classes_of_opcode(isa->op) | classes_of_traits(traits);
  inst->span_count = 0;
  if (traits & ISA_SIDE_EFFECT) inst->classes &= ~(uint32_t)GCN_SCALAR_WORK;
  if (isa->form >= ISA_DPP && isa->form <= ISA_E64_DPP8) inst->classes |= GCN_DPP;
  /* The first source's op_sel_hi is the bit that elsewhere selects the result's high half. LLVM waits after
   * both. */
  if (info->format == ISA_VOP3P && !(inst->classes & (GCN_MATRIX | GCN_DPP)) &&
      !(isa->srcs[0].modifiers & ISA_HIGH_FROM_LOW))
    inst->classes |= GCN_WRITES_PART;
  if (info->srcs[2].type == ISA_MASK) inst->classes |= GCN_READS_MASK;
  /* A load straight from LDS overtakes the vector ALU unless it is told to wait for it. */
  if (info->format == ISA_LDSDIR) inst->isa.interp.wait_vdst = inst->isa.interp.wait_vsrc = 0;
  add_writes(s, inst, traits);
  if (traits & ISA_SWAPS) {
    add_span(inst, isa->defs[0].reg, isa->defs[0].dwords);
    inst->classes |= GCN_READS_TWO_VGPRS;
  }
  if (!add_reads(inst, isa->form == ISA_DUAL ? ISA_MAX_SRCS : info->src_count))
    job_fail(s->c->job, "the waits and hazards of this %s are not supported", isa_name(isa->op));
  if ((traits & (ISA_READS_VCC | ISA_READS_M0 | ISA_KEEPS_HALF)) || !(inst->classes & GCN_VALU))
    add_implied_reads(s, inst, traits);
  s->classes |= inst->classes;
}

gcn_inst *gcn_control(gcn_stream *s, isa_op op, uint32_t immediate) {
  gcn_inst **known = &s->c->gcn->controls[((immediate << 12 ^ op) * 0x9e3779b1U >> 16) % GCN_SHARED_CONTROLS];
  if (*known && (*known)->isa.op == op && (*known)->isa.imm == (int32_t)immediate) return *known;
  gcn_inst *inst = *known = arena_new(&s->c->job->arena, gcn_inst, 1);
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

static void resolve_labels(gcn_stream *s) {
  vec_each(block, s->blocks) {
    vec_each(it, block->insts) {
      gcn_inst *inst = *it;
      gcn_summarise(s, inst);
      if (inst->role != GCN_BRANCH) continue;
      job_check(s->c->job,
                inst->target < s->block_of_label.count && s->block_of_label.at[inst->target] != UINT32_MAX);
      inst->target = s->block_of_label.at[inst->target];
    }
  }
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

static void merge_blocks(gcn_stream *s) {
  uint32_t *number = arena_new(&s->arena, uint32_t, s->blocks.count), count = 1;
  vec_each(block, s->blocks)
    vec_each(inst, block->insts)
      if ((*inst)->role == GCN_BRANCH) number[(*inst)->target] = true;
  number[0] = 0;
  for (uint32_t b = 1; b < s->blocks.count; b++) {
    gcn_block *last = &s->blocks.at[count - 1], block = s->blocks.at[b];
    if (last->insts.count && (number[b] || !gcn_falls_through(last))) {
      s->blocks.at[count++] = block;
    } else {
      vec_reserve(&s->arena, last->insts, (size_t)last->insts.count + block.insts.count);
      vec_each(inst, block.insts) last->insts.at[last->insts.count++] = *inst;
    }
    number[b] = count - 1;
  }
  s->blocks.count = count;
  vec_each(block, s->blocks)
    vec_each(inst, block->insts)
      if ((*inst)->role == GCN_BRANCH) (*inst)->target = number[(*inst)->target];
}

gcn_stream *gcn_prepared_stream(const compilation *c, const ir_function *f) {
  gcn_stream *s = gcn_stream_of(c, f);
  if (!s->blocks.count) ir_fail(f, NULL, "its instructions have already been encoded");
  if (s->prepared) return s;
  s->prepared = true;
  resolve_labels(s);
  simplify_branches(s);
  merge_blocks(s);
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
    flow->out = &rewritten[block];
    flow->out->count = 0;
    vec_reserve(&s->arena, *flow->out, (size_t)s->blocks.at[block].insts.count * 5 / 4 + 4);
    rewrite(flow, block);
  }
  for (uint32_t block = 0; block < count; block++) s->blocks.at[block].insts = rewritten[block];
}

void gcn_flow_emit_depctr(gcn_flow *flow, unsigned fields) {
  uint32_t waits = DEPCTR_NO_WAIT;
  if (flow->out->count && vec_last(*flow->out)->isa.op == ISA_S_WAITCNT_DEPCTR)
    waits = (uint32_t)vec_pop(*flow->out)->isa.imm;
  gcn_flow_emit(flow, gcn_control(flow->stream, ISA_S_WAITCNT_DEPCTR, waits & ~fields));
}
