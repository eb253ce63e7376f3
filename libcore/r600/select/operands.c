/* Operands, and the ALU instructions that read them. */
#include "r600/select/selector.h"

static const uint32_t SIGN = 1U << 31;

ir_operand r600_modified_operand(selector *s, ir_value generic) {
  const ir_value_info *info = ir_info(s->g, generic);
  if (info->kind == IR_RESULT) return s->selected[generic];
  if (info->kind == IR_UNDEF) return nothing(s);
  return number(s, (uint32_t)(info->bits == 1 ? -info->constant : info->constant));
}

ir_operand r600_plain_operand(selector *s, ir_value generic) {
  ir_operand x = r600_modified_operand(s, generic);
  if (!x.flags) return x;
  return ir_bits(s->g, generic) == 1 ? R600_ALU(s, R600_NOT_INT, r600_operand(x.value))
                                     : R600_ALU(s, R600_MOV, x);
}

ir_operand r600_negated(const selector *s, ir_operand x) {
  if (is_number(s, x) && !x.flags) return number(s, number_in(s, x) ^ SIGN);
  x.flags ^= IR_NEG;
  return x;
}

ir_operand r600_in_register(selector *s, ir_operand x) {
  return r600_is_register(s->f, x.value) && !x.flags ? x : R600_ALU(s, R600_MOV, x);
}

static ir_inst **recent_like(selector *s, unsigned op, uint64_t payload, unsigned count,
                             const ir_operand *srcs) {
  uint32_t hash = op + (uint32_t)(payload >> 32) * 61 + (uint32_t)payload * 17;
  for (unsigned i = 0; i < count; i++) hash = hash * 31 + srcs[i].value;
  return &s->recent[hash % R600_RECENT_COUNT];
}

static bool is_same(const ir_inst *inst, unsigned op, uint64_t payload, unsigned count,
                    const ir_operand *srcs) {
  if (!inst || inst->op != op || inst->payload != payload) return false;
  for (unsigned i = 0; i < count; i++) {
    if (ir_src(inst, i) != srcs[i].value || ir_srcs(inst)[i].flags != srcs[i].flags) return false;
  }
  return true;
}

ir_operand r600_named_operand(selector *s, unsigned op, uint32_t imm, int32_t offset) {
  uint64_t payload = (uint64_t)(uint32_t)offset << 32 | imm;
  ir_inst **recent = recent_like(s, op, payload, 0, NULL);
  if (!is_same(*recent, op, payload, 0, NULL)) {
    ir_builder entry = ir_after(s->f, s->f->blocks.at[0]->first);
    *recent = r600_insert(&entry, op, 1, 0, NULL);
    (*recent)->payload = payload;
    ir_info(s->f, ir_def(*recent, 0))->bank = IR_BANK_SCALAR;
  }
  return r600_operand(ir_def(*recent, 0));
}

void r600_fit_sources(selector *s, unsigned count, ir_operand *srcs) {
  for (unsigned i; (i = r600_find_misfit(s->f, count, srcs)) < count;)
    srcs[i].value = r600_in_register(s, r600_operand(srcs[i].value)).value;
}

ir_operand r600_emit_alu(selector *s, r600_op op, uint32_t flags, unsigned count, ir_operand *srcs) {
  /* The encoding with three sources has no bits for absolute values. */
  for (unsigned i = 0; count == 3 && i < count; i++) {
    if (srcs[i].flags & IR_ABSOLUTE) srcs[i] = r600_in_register(s, srcs[i]);
  }
  r600_fit_sources(s, count, srcs);
  ir_inst **recent = recent_like(s, R600_FIRST_ALU_OP + op, flags, count, srcs);
  if (!is_same(*recent, R600_FIRST_ALU_OP + op, flags, count, srcs) || (*recent)->block != s->b.block) {
    *recent = r600_insert(&s->b, R600_FIRST_ALU_OP + op, 1, count, srcs);
    (*recent)->imm = flags;
  }
  return r600_operand(ir_def(*recent, 0));
}

ir_inst *r600_emit_effect(selector *s, r600_op op, unsigned def_count, unsigned count, ir_operand *srcs) {
  r600_fit_sources(s, count, srcs);
  ir_inst *inst = r600_insert(&s->b, R600_FIRST_ALU_OP + op, def_count, count, srcs);
  inst->memory = s->inst->memory;
  inst->flags = ir_has_effect(s->inst) ? IR_MUST_STAY : 0;
  return inst;
}

/* The limit keeps accesses along a chain of sums from taking quadratic time. */
ir_operand r600_peel_constant(const selector *s, ir_operand x, uint32_t *constant) {
  enum { MAX_TERMS = 8 };
  for (unsigned terms = 0; terms < MAX_TERMS && !is_number(s, x); terms++) {
    const ir_inst *sum = ir_def_of(s->f, x.value);
    if (!r600_is_alu(sum, R600_ADD_INT)) break;
    unsigned term = !is_number(s, ir_srcs(sum)[0]);
    if (!is_number(s, ir_srcs(sum)[term])) break;
    *constant += number_in(s, ir_srcs(sum)[term]);
    x = ir_srcs(sum)[!term];
  }
  if (!is_number(s, x)) return x;
  *constant += number_in(s, x);
  return number(s, 0);
}

ir_operand r600_add(selector *s, ir_operand x, uint32_t constant) {
  if (!constant) return x;
  if (is_number(s, x)) return number(s, number_in(s, x) + constant);
  const ir_inst *address = ir_def_if(s->f, x.value, R600_P_ADDRESS);
  if (address)
    return r600_named_operand(s, R600_P_ADDRESS, address->imm,
                              (int32_t)((uint32_t)address->offset + constant));
  return R600_ALU(s, R600_ADD_INT, x, number(s, constant));
}

ir_operand r600_extend(selector *s, ir_operand x, unsigned bits, bool is_signed) {
  if (is_number(s, x))
    return number(s, (uint32_t)(is_signed ? (uint64_t)sign_extend(number_in(s, x), bits)
                                          : number_in(s, x) & low_bits(bits)));
  const ir_inst *def = ir_def_of(s->f, x.value);
  bool is_shifted = r600_is_alu(def, R600_LSHR_INT) && is_number(s, ir_srcs(def)[1]);
  unsigned from = is_shifted ? number_in(s, ir_srcs(def)[1]) % 32 : 0;
  if (from + bits == 32 && is_shifted)
    return is_signed ? R600_ALU(s, R600_ASHR_INT, ir_srcs(def)[0], number(s, from)) : x;
  if (has_op(s, R600_BFE_INT) && (is_signed || is_shifted) && from + bits < 32)
    return R600_ALU(s, is_signed ? R600_BFE_INT : R600_BFE_UINT, is_shifted ? ir_srcs(def)[0] : x,
                    number(s, from), number(s, bits));
  if (!is_signed) return R600_ALU(s, R600_AND_INT, x, number(s, (uint32_t)low_bits(bits)));
  x = R600_ALU(s, R600_LSHL_INT, x, number(s, 32 - bits));
  return R600_ALU(s, R600_ASHR_INT, x, number(s, 32 - bits));
}
