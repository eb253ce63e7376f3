/* Emits ALU instructions with legal operands. */
#include "gcn/select/selector.h"

/* The flags of a generic instruction that still matter in machine code. */
static uint16_t inherited_flags(const selector *s, const isa_info *info) {
  uint16_t flags = info->float_sources && s->inst ? s->inst->flags & IR_KEEP_DENORMALS : 0;
  return flags | (info->traits & ISA_EARLY_CLOBBER ? IR_LATE_KILL : 0);
}

static ir_operand new_alu_result(const selector *s, const isa_operand_info *info) {
  unsigned dwords = info->type == ISA_MASK ? gcn_mask_dwords(s->f) : info->dwords;
  return gcn_new_result(s->f, info->places & ISA_IN_VGPR ? IR_BANK_VECTOR : IR_BANK_SCALAR, dwords);
}

static ir_operand fixed_to(ir_operand x, unsigned reg) {
  x.flags |= IR_FIXED;
  x.reg = (uint16_t)reg;
  return x;
}

/* A constant goes first, which is where the short form has room for a literal. */
static isa_op put_constant_first(const selector *s, isa_op op, unsigned count, ir_operand *srcs) {
  isa_op swapped = isa_info_of(op)->swapped;
  if (count < 2 || !is_constant(s, srcs[1]) || !is_vector(s, srcs[0]) || swapped == ISA_INVALID ||
      !has_op(s, swapped))
    return op;
  ir_operand first = srcs[1];
  srcs[1] = srcs[0];
  srcs[0] = first;
  return swapped;
}

/* v_div_scale relies on equal sources being one register, so they move together. */
OUT_OF_LINE static void move_misfit(selector *s, isa_op op, unsigned count, ir_operand *srcs,
                                    gcn_misfit misfit) {
  ir_operand moving = srcs[misfit.source];
  for (unsigned i = 0; i < MIN(count, isa_info_of(op)->src_count); i++) {
    bool may_follow = misfit.bank == IR_BANK_SCALAR || (isa_info_of(op)->srcs[i].places & ISA_IN_VGPR);
    if (srcs[i].value == moving.value && srcs[i].reg == moving.reg && may_follow)
      srcs[i] = in_bank(s, srcs[i], misfit.bank);
  }
}

/* Moving a source between scc's writer and its reader must not touch scc, and no move does. */
static void make_legal(selector *s, isa_op op, unsigned count, ir_operand *srcs, bool has_output_modifier) {
  for (unsigned i = 0; i < count; i++) {
    if (SELDOM(ir_is_undef(s->f, srcs[i].value)) && srcs[i].value)
      srcs[i].value = ir_const(s->f, ir_bits(s->f, srcs[i].value), 0);
  }
  for (unsigned moves = 0;; moves++) {
    gcn_misfit misfit = gcn_find_misfit(s->f, op, count, srcs, has_output_modifier);
    if (!SELDOM(misfit.bank)) return;
    job_check(ir_job(s->f), moves < 2 * count);
    move_misfit(s, op, count, srcs, misfit);
  }
}

/* The copy that makes a source legal goes in front of the whole bundle. */
OUT_OF_LINE static void close_bundle(const selector *s, ir_inst *reader) {
  ir_inst *writer = ir_def_of(s->f, ir_src(reader, reader->src_count - 1U));
  if (reader->prev == writer) return;
  ir_inst *head = writer;
  while (gcn_ends_bundle(head)) head = head->prev;
  while (writer->next != reader) {
    ir_inst *between = writer->next;
    ir_unlink(between);
    bool splits_result = between->op == IR_SPLIT && ir_def_of(s->f, ir_src(between, 0)) == writer;
    ir_insert(reader->block, splits_result ? reader->next : head, between);
  }
}

ir_inst *emit_alu(selector *s, isa_op op, uint32_t flags, bool wants_scc, unsigned count, ir_operand *srcs) {
  if (!has_op(s, op)) refuse(s, arena_format(ir_scratch(s->f), "an operation that needs %s", isa_name(op)));
  op = put_constant_first(s, op, count, srcs);
  const isa_info *info = isa_info_of(op);
  make_legal(s, op, count, srcs, flags != 0);
  ir_operand defs[ISA_MAX_DEFS + 1];
  unsigned def_count = info->def_count;
  for (unsigned i = 0; i < def_count; i++) defs[i] = new_alu_result(s, &info->defs[i]);
  if (wants_scc) defs[def_count++] = fixed_to(gcn_value(ir_value_new(s->f, 1)), REG_SCC);
  if (info->traits & ISA_TIED) srcs[info->src_count - 1].flags |= IR_TIED;
  ir_inst *inst = gcn_emit(&s->b, op, def_count, defs, count, srcs);
  inst->imm = flags;
  inst->flags = inherited_flags(s, info);
  if (gcn_ends_bundle(inst)) close_bundle(s, inst);
  ir_operand *last = &ir_defs(inst)[def_count - 1];
  if (!chip_has(s->chip, FEATURE_VOP3_LITERAL) && gcn_is_valu(inst) &&
      info->defs[def_count - 1].type == ISA_MASK && gcn_has_literal(s->f, inst))
    *last = fixed_to(*last, REG_VCC);
  return inst;
}

static uint32_t number_in(const selector *s, ir_operand x) { return (uint32_t)ir_const_value(s->f, x.value); }
static bool either_is_vector(const selector *s, ir_operand x, ir_operand y) {
  return is_vector(s, x) || is_vector(s, y);
}

ir_operand add32(selector *s, ir_operand x, ir_operand y) {
  if (is_constant(s, x) && is_constant(s, y)) return number(s, number_in(s, x) + number_in(s, y));
  if (is_number(s, y, 0) && x.value) return x;
  if (is_number(s, x, 0) && y.value) return y;
  if (!either_is_vector(s, x, y)) return ALU(s, ISA_S_ADD_I32, x, y);
  return ALU(s, has_op(s, ISA_V_ADD_NC_U32) ? ISA_V_ADD_NC_U32 : ISA_V_ADD_CO_U32, x, y);
}

ir_operand logic32(selector *s, ir_op op, ir_operand x, ir_operand y) {
  static const isa_op ops[][2] = {
      {ISA_S_AND_B32, ISA_V_AND_B32}, {ISA_S_OR_B32, ISA_V_OR_B32}, {ISA_S_XOR_B32, ISA_V_XOR_B32}};
  if (is_constant(s, x) && is_constant(s, y)) {
    uint32_t a = number_in(s, x);
    uint32_t b = number_in(s, y);
    return number(s, op == IR_AND ? a & b : op == IR_OR ? a | b : a ^ b);
  }
  ir_operand variable = is_constant(s, x) ? y : x;
  ir_operand other = is_constant(s, x) ? x : y;
  if (is_number(s, other, op == IR_AND ? UINT32_MAX : 0)) return variable;
  if (op != IR_XOR && is_number(s, other, op == IR_AND ? 0 : UINT32_MAX)) return other;
  return ALU(s, ops[op - IR_AND][either_is_vector(s, x, y)], variable, other);
}

ir_operand shift32(selector *s, ir_op op, ir_operand x, ir_operand count) {
  static const isa_op ops[][2] = {{ISA_S_LSHL_B32, ISA_V_LSHLREV_B32},
                                  {ISA_S_LSHR_B32, ISA_V_LSHRREV_B32},
                                  {ISA_S_ASHR_I32, ISA_V_ASHRREV_I32}};
  if (is_number(s, x, 0) || (is_number(s, count, 0) && x.value)) return x;
  return either_is_vector(s, x, count) ? ALU(s, ops[op - IR_SHL][1], count, x)
                                       : ALU(s, ops[op - IR_SHL][0], x, count);
}

ir_operand extend32(selector *s, ir_op op, ir_operand x, unsigned bits) {
  if (bits == 32) return x;
  if (op == IR_ZEXT) return logic32(s, IR_AND, x, number(s, (uint32_t)low_bits(bits)));
  if (is_vector(s, x)) return ALU(s, ISA_V_BFE_I32, x, number(s, 0), number(s, bits));
  if (bits == 8 || bits == 16) return ALU(s, bits == 8 ? ISA_S_SEXT_I32_I8 : ISA_S_SEXT_I32_I16, x);
  return ALU(s, ISA_S_BFE_I32, x, number(s, bits << 16));
}
