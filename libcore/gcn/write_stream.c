/* Writes allocated code as the stream of instructions that the late passes take. Blocks that only jump
 * are left out, and the remaining pseudo-instructions become real ones. */
#include "gcn/annotate.h"
#include "gcn/assembly.h"
#include "gcn/jumps.h"
#include "gcn/memory_model.h"
#include "gcn/passes.h"

typedef struct writer {
  ir_function *f;
  const chip *chip;
  gcn_stream *s;
  ir_block **destination; /* by block: where control goes on from there */
  bool keeps_denormals;   /* the mode has been switched, in a function that flushes them */
  ir_operand m0;          /* what it is known to equal, or absent */
  uint32_t next_label;
  uint64_t constant_masks[ISA_TUPLE + 1]; /* by isa_type: the bits that an operand sees */
} writer;

static uint8_t modifiers_of(const isa_info *info, isa_type type, unsigned flags) {
  uint8_t modifiers = (flags & IR_NEG ? ISA_NEG : 0) | (flags & IR_ABSOLUTE ? ISA_ABS : 0) |
                      (flags & IR_HIGH_HALF ? ISA_HIGH_HALF : 0);
  if (info->format != ISA_VOP3P) return modifiers;
  if (info->traits & ISA_MIXED) return modifiers | (flags & IR_HALF_ONLY ? ISA_MIX_F16 : 0);
  /* The halves are read as they lie, swapped, or one of them twice. */
  bool high_reads_low = !(flags & IR_HIGH_HALF) != !(flags & IR_HALF_ONLY);
  bool is_packed = type >= ISA_PACKED_B16 && type <= ISA_PACKED_F32;
  return modifiers | (is_packed && (flags & IR_NEG) ? ISA_NEG_HIGH : 0) |
         (high_reads_low ? ISA_HIGH_FROM_LOW : 0);
}

/* The operands at `to` are zero so far. Returns all their flags. */
static inline unsigned write_operands(const writer *w, const isa_operand_info *kind, const ir_operand *from,
                                      isa_operand *to, unsigned count) {
  unsigned flags = 0;
  for (const ir_operand *end = from + count; from < end; from++, to++, kind++) {
    flags |= from->flags;
    if (from->value) {
      to->value = ir_const_value(w->f, from->value) & w->constant_masks[kind->type];
      to->kind = ISA_CONSTANT;
    } else if (from->reg != REG_NONE) {
      to->reg = from->reg;
      to->dwords = from->dwords;
      to->kind = ISA_REGISTER;
    }
  }
  return flags;
}

static void write_modifiers(const isa_info *info, const isa_operand_info *kinds, const ir_operand *from,
                            isa_operand *to, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (from[i].flags >= IR_NEG) to[i].modifiers = modifiers_of(info, kinds[i].type, from[i].flags);
}

static void write_image_fields(const ir_inst *inst, isa_inst *out) {
  out->image.dmask = inst->offset & 0xff;
  out->image.dim = inst->offset >> 8 & 0xff;
  for (unsigned i = GCN_IMAGE_ADDRESSES; i < inst->src_count; i++) {
    const ir_operand *address = &ir_srcs(inst)[i];
    for (unsigned k = 0; k < address->dwords; k++)
      out->image.addresses[out->image.address_count++] = (uint16_t)(address->reg + k);
  }
}

static void write_interpolation_fields(const ir_inst *inst, isa_inst *out) {
  out->interp.attribute = inst->offset & 0xff;
  out->interp.channel = inst->offset >> 8 & 0xff;
  out->flags |= inst->offset >> 16 & 1 ? ISA_HIGH_ATTRIBUTE : 0;
  out->imm = inst->offset >> 24;
}

static void write_dpp_fields(const ir_inst *inst, isa_inst *out) {
  uint32_t fields = (uint32_t)inst->offset;
  out->form = inst->imm & GCN_FORM_DPP ? ISA_DPP : ISA_DPP8;
  out->flags &= ~(uint32_t)(GCN_FORM_DPP | GCN_FORM_DPP8);
  out->dpp.control = fields & (uint32_t)low_bits(GCN_TOP_BYTE_SHIFT);
  out->dpp.row_mask = fields >> GCN_TOP_BYTE_SHIFT & 15;
  out->dpp.bank_mask = (uint8_t)(fields >> (GCN_TOP_BYTE_SHIFT + 4));
}

static void write_fields(const ir_inst *inst, const isa_info *info, isa_inst *out) {
  out->flags = inst->imm & GCN_FLAG_MASK;
  out->cache = inst->imm >> GCN_CACHE_SHIFT & GCN_CACHE_MASK;
  out->omod = (uint8_t)(inst->imm >> GCN_OMOD_SHIFT);
  if (info->format == ISA_IMAGE) {
    write_image_fields(inst, out);
  } else if (info->format == ISA_VINTRP || info->format == ISA_LDSDIR) {
    write_interpolation_fields(inst, out);
  } else if (inst->imm & (GCN_FORM_DPP | GCN_FORM_DPP8)) {
    write_dpp_fields(inst, out);
  } else if (info->traits & ISA_MATRIX) {
    out->matrix.cbsz = (uint8_t)inst->offset;
    out->matrix.abid = (uint8_t)(inst->offset >> 8);
    out->matrix.blgp = (uint8_t)(inst->offset >> 16);
  } else if (info->format == ISA_MTBUF) {
    out->offset = inst->offset & (int32_t)low_bits(GCN_TOP_BYTE_SHIFT);
    out->imm = inst->offset >> GCN_TOP_BYTE_SHIFT;
  } else if (info->traits & ISA_TWO_OFFSETS) {
    out->offset = inst->offset & 0xff;
    out->offset1 = (uint8_t)(inst->offset >> 8);
  } else if (info->format >= ISA_SMEM) {
    out->offset = inst->offset;
  } else {
    out->imm = inst->offset;
  }
}

/* Writing a scalar register from the vector unit has hazards; vcc is worth them for the short form. */
static void drop_carry(const writer *w, isa_inst *out) {
  bool may_be_short = out->defs[1].reg == REG_VCC && isa_has_form(w->chip, out->op, ISA_E32);
  if (!may_be_short && chip_has(w->chip, FEATURE_NULL_REGISTER)) out->defs[1].reg = REG_NULL;
}

static void narrow_operands(const isa_info *info, isa_inst *out) {
  /* A buffer's or an image's compare-and-swap returns its value in the first half of its data. */
  if ((info->traits & ISA_COMPARE_SWAP) && info->format >= ISA_MUBUF) out->defs[0].dwords /= 2;
  if ((info->traits & ISA_NEEDS_GDS) && out->srcs[0].kind) out->srcs[0].dwords = 1;
}

static unsigned source_count(const ir_inst *inst, const isa_info *info) {
  return MIN(inst->src_count - (inst->flags & IR_PASSES_M0 ? 1U : 0), info->src_count);
}

/* What most instructions do without, once their operands are written. */
OUT_OF_LINE static void write_details(const writer *w, const ir_inst *inst, isa_inst *out) {
  const isa_info *info = gcn_info(inst);
  write_fields(inst, info, out);
  write_modifiers(info, info->defs, ir_defs(inst), out->defs, inst->def_count);
  write_modifiers(info, info->srcs, ir_srcs(inst), out->srcs, source_count(inst, info));
  narrow_operands(info, out);
  if (inst->def_count < 2) return;
  if (info->traits & ISA_SWAPS) {
    /* An extra first result stands for the source that is rewritten. */
    out->defs[0] = out->defs[1];
    out->defs[1] = (isa_operand){0};
  } else if (ir_defs(inst)[1].flags & IR_KILL) {
    drop_carry(w, out);
  }
}

static inline isa_inst *write_plain(const writer *w, const ir_inst *inst) {
  const isa_info *info = gcn_info(inst);
  isa_inst *out = gcn_append(w->s, gcn_op(inst));
  unsigned flags = write_operands(w, info->srcs, ir_srcs(inst), out->srcs, source_count(inst, info));
  flags |= write_operands(w, info->defs, ir_defs(inst), out->defs, inst->def_count);
  if (flags >= IR_NEG || inst->imm || inst->offset || inst->def_count > 1 || info->format >= ISA_SMEM)
    write_details(w, inst, out);
  return out;
}

static gcn_access access_of(const ir_inst *inst) {
  if (gcn_traits(inst) & ISA_ATOMIC) return inst->def_count ? GCN_RETURNING_ATOMIC : GCN_ATOMIC;
  return gcn_traits(inst) & ISA_STORES ? GCN_STORE : GCN_LOAD;
}

OUT_OF_LINE static void write_ordered_access(const writer *w, const ir_inst *inst) {
  gcn_order_before(w->s, inst->memory, access_of(inst));
  isa_inst *out = write_plain(w, inst);
  if (gcn_info(inst)->format != ISA_DS) out->cache |= gcn_cache_bits(w->chip, inst->memory, access_of(inst));
  gcn_order_after(w->s, inst->memory, access_of(inst));
}

static void set_denormal_mode(writer *w, bool keep) {
  enum { HWREG_MODE = 1, F32_DENORMALS_AT = 4, KEEP = 3 };
  if (w->keeps_denormals == keep) return;
  w->keeps_denormals = keep;
  if (isa_has(w->chip, ISA_S_DENORM_MODE)) {
    gcn_append(w->s, ISA_S_DENORM_MODE)->imm = (keep ? KEEP : 0) | (w->f->flushes_f16_f64 ? 0 : KEEP << 2);
    return;
  }
  isa_inst *set = gcn_append(w->s, ISA_S_SETREG_IMM32_B32);
  set->imm = isa_hwreg(HWREG_MODE, F32_DENORMALS_AT, 2);
  set->srcs[0] = isa_constant(keep ? KEEP : 0);
}

static bool computes_with_floats(const isa_info *info) {
  return info->srcs[0].type == ISA_F32 || info->defs[0].type == ISA_F32;
}

static void set_m0(writer *w, ir_operand source) {
  if (source.value == w->m0.value && source.reg == w->m0.reg) return;
  isa_inst *move = gcn_append(w->s, ISA_S_MOV_B32);
  move->defs[0] = isa_register(REG_M0, 1);
  move->srcs[0] =
      source.value ? isa_constant(ir_const_value(w->f, source.value)) : isa_register(source.reg, 1);
  w->m0 = source;
}

/* On some chips m0 is also the limit of LDS addresses. */
static void supply_m0(writer *w, const ir_inst *inst, const isa_info *info) {
  bool reads_m0 = inst->flags & IR_PASSES_M0;
  if (reads_m0) set_m0(w, ir_srcs(inst)[inst->src_count - 1]);
  bool is_bounded = info->format == ISA_DS && chip_has(w->chip, FEATURE_LDS_NEEDS_M0);
  if (is_bounded && !reads_m0) set_m0(w, gcn_const(w->f, UINT32_MAX));
}

static void track_m0(writer *w, const ir_inst *inst) {
  ir_each_def(def, inst) {
    if (def->reg == REG_M0 || (unsigned)(w->m0.reg - def->reg) < def->dwords) w->m0 = GCN_ABSENT;
  }
}

static void write_machine(writer *w, const ir_inst *inst) {
  const isa_info *info = gcn_info(inst);
  if ((inst->flags & IR_PASSES_M0) || info->format == ISA_DS) supply_m0(w, inst, info);
  if (w->m0.reg != REG_NONE || w->m0.value) track_m0(w, inst);
  if (w->f->flushes_f32 && computes_with_floats(info)) set_denormal_mode(w, inst->flags & IR_KEEP_DENORMALS);
  bool is_access = info->format > ISA_SMEM && info->format < ISA_IMAGE;
  if (is_access && (inst->memory.ordering || (inst->memory.flags & (IR_VOLATILE | IR_NONTEMPORAL)))) {
    write_ordered_access(w, inst);
  } else {
    write_plain(w, inst);
  }
}

static void write_symbol(const writer *w, const ir_inst *inst) {
  const ir_operand *result = ir_defs(inst);
  if (result->dwords == 1) gcn_append_symbol_move(w->s, result->reg, inst->imm, RELOC_ABS32_LO);
  if (result->dwords == 2) gcn_append_address(w->s, result->reg, inst->imm, inst->offset);
}

/* A work-group of one wave is in step already. */
static void write_barrier(const writer *w) {
  enum { WORK_GROUP_BARRIER = -1 };
  if (w->f->is_entry && w->f->max_group_size <= w->f->wave_size) return;
  if (!chip_has(w->chip, FEATURE_SPLIT_BARRIERS)) {
    gcn_append(w->s, ISA_S_BARRIER);
    return;
  }
  gcn_append(w->s, ISA_S_BARRIER_SIGNAL)->srcs[0] = isa_constant((uint32_t)WORK_GROUP_BARRIER);
  gcn_append(w->s, ISA_S_BARRIER_WAIT)->imm = (uint16_t)WORK_GROUP_BARRIER;
}

/* Only HSA installs a trap handler. Elsewhere a trap ends the wave, and a debug trap does nothing. */
static void write_trap(const writer *w, const ir_inst *inst) {
  enum { DEBUG_TRAP = 3 };
  if (w->s->c->os == TARGET_OS_AMDHSA) {
    gcn_append(w->s, ISA_S_TRAP)->imm = (int32_t)inst->imm;
  } else if (inst->imm != DEBUG_TRAP) {
    gcn_append(w->s, ISA_S_ENDPGM);
  }
}

static void move_scalars(const writer *w, unsigned to, unsigned from, unsigned count) {
  for (unsigned i = 0; to != from && i < count; i++) {
    isa_inst *move = gcn_append(w->s, ISA_S_MOV_B32);
    move->defs[0] = isa_register(to + i, 1);
    move->srcs[0] = isa_register(from + i, 1);
  }
}

static void move_frame_registers(const writer *w, const abi_layout *to, const abi_layout *from) {
  move_scalars(w, to->stack_pointer, from->stack_pointer, 1);
  move_scalars(w, to->scratch_descriptor, from->scratch_descriptor, 4);
}

static void hand_on_mask(const writer *w, const ir_inst *jump) {
  unsigned reg = gcn_next_mask_register(w->f, jump->call);
  ir_each_src(src, jump) {
    if (src->reg != reg || reg >= REG_VCC) continue;
    move_scalars(w, REG_EXEC, reg, gcn_mask_dwords(w->f));
  }
}

static void write_call(const writer *w, const ir_inst *inst) {
  const ir_call *call = inst->call;
  bool is_tail = gcn_is_jump(inst);
  unsigned target = gcn_call_target(call, is_tail);
  if (call->callee) gcn_append_address(w->s, target, call->callee - 1, 0);
  if (call->layout->exit == ABI_EXIT_JUMP) hand_on_mask(w, inst);
  move_frame_registers(w, call->layout, w->f->layout);
  gcn_append_call(w->s, call, target, is_tail);
  move_frame_registers(w, w->f->layout, call->layout);
}

static void write_return(const writer *w, const ir_inst *inst) {
  abi_exit exit = w->f->layout->exit;
  if (inst->call) {
    write_call(w, inst);
  } else if (!w->f->is_entry && exit == ABI_EXIT_RETURN) {
    gcn_append_return(w->s, w->f->layout->return_address);
  } else if (exit != ABI_EXIT_FALL_THROUGH) {
    gcn_append(w->s, ISA_S_ENDPGM);
  } else {
    gcn_append_fall_through(w->s);
  }
}

OUT_OF_LINE static void write_pseudo(writer *w, const ir_inst *inst) {
  set_denormal_mode(w, false);
  if (inst->op != IR_BARRIER && inst->op != IR_FENCE) w->m0 = GCN_ABSENT;
  switch (inst->op) {
  case IR_INTRINSIC: gcn_write_assembly(w->s, inst, &w->next_label); break;
  case IR_SYMBOL: write_symbol(w, inst); break;
  case IR_BARRIER: write_barrier(w); break;
  case IR_END_WAVE: gcn_append(w->s, ISA_S_ENDPGM); break;
  case IR_TRAP: write_trap(w, inst); break;
  case IR_CALL: write_call(w, inst); break;
  case IR_RETURN: write_return(w, inst); break;
  case IR_FENCE:
    gcn_order_before(w->s, inst->memory, GCN_FENCE);
    gcn_order_after(w->s, inst->memory, GCN_FENCE);
    break;
  default: job_check(ir_job(w->f), inst->op == IR_PARAMS || inst == inst->block->last);
  }
}

static isa_op branch_opcode(unsigned reg, bool if_set) {
  if (reg == REG_SCC) return if_set ? ISA_S_CBRANCH_SCC1 : ISA_S_CBRANCH_SCC0;
  if (reg == REG_VCC) return if_set ? ISA_S_CBRANCH_VCCNZ : ISA_S_CBRANCH_VCCZ;
  return if_set ? ISA_S_CBRANCH_EXECNZ : ISA_S_CBRANCH_EXECZ;
}

static void write_edges(const writer *w, const ir_block *block, const ir_block *next) {
  const ir_edges *edges = &block->linear;
  if (!edges->succ_count) return;
  const ir_block *if_set = w->destination[edges->succs[0]->index];
  const ir_block *otherwise = w->destination[edges->succs[edges->succ_count - 1]->index];
  if (if_set != otherwise) {
    bool is_inverted = if_set == next;
    gcn_append_branch(w->s, branch_opcode(ir_srcs(block->last)->reg, !is_inverted),
                      (is_inverted ? otherwise : if_set)->index);
    if (is_inverted) return;
  }
  if (otherwise != next) gcn_append_branch(w->s, ISA_S_BRANCH, otherwise->index);
}

/* A loop always has a branch, so a chain of bare jumps ends. Only a latch's leads backwards. */
static void thread_jumps(const writer *w) {
  ir_each_block_reverse(block, w->f) {
    ir_block *to = block;
    while (to->first->op == IR_JUMP && !w->destination[to->index]) to = to->linear.succs[0];
    w->destination[block->index] = w->destination[to->index] ? w->destination[to->index] : to;
  }
}

static bool is_written(const writer *w, const ir_block *block) {
  return w->destination[block->index] == block && (!block->index || block->linear.preds.count);
}

static const ir_block *next_written(const writer *w, const ir_block *block) {
  for (uint32_t i = block->index + 1; i < w->f->blocks.count; i++) {
    if (is_written(w, w->f->blocks.at[i])) return w->f->blocks.at[i];
  }
  return NULL;
}

static void describe_needs(const ir_function *f, gcn_stream *s) {
  const gcn_function *m = gcn_of(f);
  s->stack_bytes = m->frame_bytes;
  s->dynamic_stack = m->has_dynamic_stack;
  s->uses_flat_scratch = m->uses_flat_scratch;
  s->sgpr_spills = m->spill_stores[IR_BANK_SCALAR];
  s->vgpr_spills = m->spill_stores[IR_BANK_VECTOR] + m->spill_stores[IR_BANK_ACCUMULATOR];
}

enum { OPTION_ANNOTATE };

static void run(compilation *c, ir_function *f, const int32_t *options) {
  writer w = {.f = f, .chip = c->chip, .s = gcn_stream_new(c, f), .next_label = f->blocks.count};
  w.destination = arena_new(ir_scratch(f), ir_block *, f->blocks.count);
  for (unsigned type = 0; type < COUNT_OF(w.constant_masks); type++)
    w.constant_masks[type] =
        low_bits(isa_constant_bits(gcn_operand_type(f, &(isa_operand_info){.type = (uint8_t)type})));
  thread_jumps(&w);
  bool annotates = options[OPTION_ANNOTATE];
  if (annotates) gcn_annotate(f, w.s);
  bool falls_in = false;
  for (const ir_block *block = f->blocks.at[0], *next; block; block = next) {
    next = next_written(&w, block);
    if (!falls_in) gcn_begin_block(w.s, block->index);
    ir_each_inst(inst, block) {
      if (annotates) w.s->annotation = inst->mark;
      if (gcn_is_machine(inst))
        write_machine(&w, inst);
      else
        write_pseudo(&w, inst);
    }
    write_edges(&w, block, next);
    falls_in = next && block->linear.succ_count == 1 && block->linear.succs[0] == next &&
               next->linear.preds.count == 1;
  }
  describe_needs(f, w.s);
}

static const pass_option options[] = {
    [OPTION_ANNOTATE] = {.name = "annotate",
                         .description =
                             "note each instruction's source line and live registers in the object",
                         .type = PASS_BOOLEAN,
                         .max = 1},
};

const pass gcn_stream_pass = {
    .name = "write-stream",
    .description = "write out the final instructions, with the memory model's waits and cache control",
    .needs = IR_HAS_FRAME,
    .refuses = IR_HAS_CODE,
    .gives = IR_HAS_CODE,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run,
};
