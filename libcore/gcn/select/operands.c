/* From generic values to machine operands, and between banks and widths. */
#include "gcn/select/selector.h"

static unsigned register_bits(const selector *s, unsigned bits) {
  return bits == 1 ? s->f->wave_size : (unsigned)align_up(bits, 32);
}

ir_value select_constant(selector *s, ir_value generic) {
  const ir_value_info *info = ir_info(s->g, generic);
  job_check(ir_job(s->f), info->kind != IR_RESULT && info->bits <= 64);
  unsigned bits = register_bits(s, info->bits);
  uint64_t constant = (uint64_t)sign_extend(info->constant, info->bits);
  return s->selected[generic] =
             info->kind == IR_UNDEF ? ir_undef(s->f, bits) : ir_const(s->f, bits, constant);
}

ir_operand float_operand_of(selector *s, ir_value generic) {
  uint8_t modifiers = 0;
  for (const ir_inst *def; (def = ir_def_of(s->g, generic)) && (def->op == IR_FNEG || def->op == IR_FABS);) {
    if (!ir_loop_contains(def->block->loop, s->b.block)) break;
    if (def->op == IR_FABS) modifiers |= IR_ABSOLUTE;
    if (def->op == IR_FNEG && !(modifiers & IR_ABSOLUTE)) modifiers ^= IR_NEG;
    generic = ir_src(def, 0);
  }
  ir_operand x = operand_of(s, generic);
  x.flags = modifiers;
  return x;
}

static ir_operand copy_dword(selector *s, ir_operand x, ir_bank bank) {
  isa_op op = bank == IR_BANK_VECTOR ? ISA_V_MOV_B32
              : is_vector(s, x)      ? ISA_V_READFIRSTLANE_B32
                                     : ISA_S_MOV_B32;
  if (ir_is_undef(s->f, x.value)) x = number(s, 0);
  return result_of(GCN_EMIT(&s->b, op, gcn_new_result(s->f, bank, 1), x), 0);
}

static ir_operand copy_to_bank(selector *s, ir_operand x, ir_bank bank) {
  unsigned count = dwords_of(s, x);
  if (count == 1) return copy_dword(s, x, bank);
  if (bank == IR_BANK_SCALAR && is_constant(s, x) &&
      isa_is_inline_constant(s->chip, ISA_B64, ir_const_value(s->f, x.value)))
    return result_of(GCN_EMIT(&s->b, ISA_S_MOV_B64, gcn_new_result(s->f, bank, 2), x), 0);
  ir_operand dwords[32];
  split_dwords(s, x, dwords);
  /* The halves of a constant are not shared, or the pairs that they are in would have to be copied. */
  for (unsigned i = 0; i < count; i++)
    dwords[i] = is_constant(s, x) ? copy_dword(s, dwords[i], bank) : in_bank(s, dwords[i], bank);
  return collect_dwords(s, count, dwords, bank);
}

/* A scalar constant is made in front of the loop that needs it. The spiller brings it back if it must. */
static ir_builder enter_preheader(selector *s) {
  ir_builder inside = s->b;
  if (inside.block->loop) s->b = gcn_before_terminator(s->f, inside.block->loop->header->idom);
  return inside;
}

static ir_operand make_copy(selector *s, ir_operand x, ir_bank bank) {
  ir_builder here = bank == IR_BANK_SCALAR && is_constant(s, x) ? enter_preheader(s) : s->b;
  ir_operand copy = copy_to_bank(s, x, bank);
  s->b = here;
  return copy;
}

/* A vector register is too dear to hold a copy beyond its block. */
static bool can_reuse(const selector *s, ir_value copy, ir_bank bank) {
  const ir_block *block = ir_def_of(s->f, copy)->block;
  if (block == s->b.block) return true;
  return bank == IR_BANK_SCALAR && ir_dominates(block, s->b.block) &&
         ir_loop_contains(block->loop, s->b.block);
}

ir_operand in_bank(selector *s, ir_operand x, ir_bank bank) {
  if (ir_info(s->f, x.value)->bank == bank) return x;
  if (!x.value) return x.reg == REG_NONE ? x : copy_dword(s, x, bank);
  uint32_t key = 2 * x.value + (bank == IR_BANK_VECTOR);
  ir_value copy = key < s->copies.count ? s->copies.at[key] : 0;
  if (!copy || !can_reuse(s, copy, bank)) {
    copy = make_copy(s, gcn_value(x.value), bank).value;
    while (s->copies.count <= key) vec_push(ir_scratch(s->f), s->copies, 0);
    s->copies.at[key] = copy;
  }
  x.value = copy;
  return x;
}

ir_operand for_bank(selector *s, ir_operand x, ir_bank bank) {
  return ir_def_of(s->f, x.value) ? in_bank(s, x, bank) : x;
}

ir_inst *with_m0(selector *s, ir_inst *inst, ir_operand x) {
  ir_builder here = s->b;
  s->b.before = inst;
  x = ir_is_undef(s->f, x.value) ? number(s, 0) : for_bank(s, x, IR_BANK_SCALAR);
  s->b = here;
  inst = ir_resize_sources(s->f, inst, inst->src_count + 1U);
  ir_set_src(s->f, inst, inst->src_count - 1U, x.value);
  inst->flags |= IR_PASSES_M0;
  return inst;
}

void split_dwords(selector *s, ir_operand x, ir_operand *dwords) {
  ir_function *f = s->f;
  unsigned count = dwords_of(s, x);
  const ir_inst *def = ir_def_of(f, x.value);
  if (count == 1) {
    dwords[0] = x;
  } else if (!def) {
    uint64_t bits = ir_const_value(f, x.value);
    for (unsigned i = 0; i < count; i++, bits >>= 32)
      dwords[i] = is_constant(s, x) ? number(s, (uint32_t)bits) : gcn_value(ir_undef(f, 32));
  } else if (def->op == IR_COLLECT) {
    memcpy(dwords, ir_srcs(def), count * sizeof *dwords);
  } else {
    /* One split serves all uses, straight behind the definition. */
    ir_builder b = ir_after(f, (ir_inst *)def);
    ir_inst *split = b.before;
    if (!split || split->op != IR_SPLIT || ir_src(split, 0) != x.value) {
      split = ir_emit(&b, IR_SPLIT, count, 1, &x.value);
      for (unsigned i = 0; i < count; i++)
        ir_set_def(f, split, i, gcn_new_result(f, ir_info(f, x.value)->bank, 1).value);
    }
    memcpy(dwords, ir_defs(split), count * sizeof *dwords);
  }
}

/* The tuple that these dwords were split from, if they are all of it. */
static ir_value common_whole(const selector *s, unsigned count, const ir_operand *dwords) {
  const ir_inst *split = ir_def_if(s->f, dwords[0].value, IR_SPLIT);
  if (!split || split->def_count != count) return 0;
  for (unsigned i = 0; i < count; i++) {
    if (ir_def(split, i) != dwords[i].value) return 0;
  }
  return ir_src(split, 0);
}

static ir_operand emit_collect(selector *s, unsigned count, const ir_value *members, ir_bank bank) {
  ir_operand result = gcn_new_result(s->f, bank, count);
  ir_set_def(s->f, ir_emit(&s->b, IR_COLLECT, 1, count, members), 0, result.value);
  return result;
}

static bool holds_constants(const selector *s, ir_value tuple, unsigned count, const ir_operand *dwords) {
  const ir_inst *collect = ir_def_of(s->f, tuple);
  for (unsigned i = 0; i < count; i++) {
    if (collect->src_count != count || ir_src(ir_def_of(s->f, ir_src(collect, i)), 0) != dwords[i].value)
      return false;
  }
  return true;
}

/* A constant sampler or descriptor tends to be used again. */
static ir_operand constant_tuple(selector *s, unsigned count, const ir_operand *dwords) {
  for (unsigned i = 0; i < COUNT_OF(s->constant_tuples); i++) {
    ir_value tuple = s->constant_tuples[i];
    if (tuple && holds_constants(s, tuple, count, dwords) && can_reuse(s, tuple, IR_BANK_SCALAR))
      return gcn_value(tuple);
  }
  ir_builder here = enter_preheader(s);
  ir_value members[32];
  for (unsigned i = 0; i < count; i++) members[i] = copy_dword(s, dwords[i], IR_BANK_SCALAR).value;
  ir_operand tuple = emit_collect(s, count, members, IR_BANK_SCALAR);
  s->b = here;
  memmove(s->constant_tuples + 1, s->constant_tuples, sizeof s->constant_tuples - sizeof(ir_value));
  s->constant_tuples[0] = tuple.value;
  return tuple;
}

ir_operand collect_dwords(selector *s, unsigned count, const ir_operand *dwords, ir_bank bank) {
  if (count == 1) return in_bank(s, dwords[0], bank);
  ir_value whole = common_whole(s, count, dwords);
  if (whole && ir_info(s->f, whole)->bank == bank) return gcn_value(whole);
  ir_value members[32];
  unsigned constants = 0;
  for (unsigned i = 0; i < count; i++) constants += is_constant(s, dwords[i]);
  if (bank == IR_BANK_SCALAR && constants == count) return constant_tuple(s, count, dwords);
  for (unsigned i = 0; i < count; i++) members[i] = for_bank(s, dwords[i], bank).value;
  return emit_collect(s, count, members, bank);
}

halves halves_of(selector *s, ir_operand x) {
  ir_operand dwords[2];
  job_check(ir_job(s->f), dwords_of(s, x) == 2);
  split_dwords(s, x, dwords);
  return (halves){dwords[0], dwords[1]};
}

ir_operand join_halves(selector *s, ir_operand low, ir_operand high) {
  if (!ir_def_of(s->f, low.value) && !ir_def_of(s->f, high.value))
    return gcn_value(
        ir_const(s->f, 64, ir_const_value(s->f, low.value) | ir_const_value(s->f, high.value) << 32));
  return collect_dwords(s, GCN_LIST(low, high),
                        is_vector(s, low) || is_vector(s, high) ? IR_BANK_VECTOR : IR_BANK_SCALAR);
}
