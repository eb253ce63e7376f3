/* Atomic updates that the chip lacks, as compare-and-swap loops. In private memory they are plain code. */
#include "expand/expander.h"

bool is_legal_atomic(const expander *e, const ir_inst *inst) {
  unsigned bits = width_of(e, ir_def(inst, 0));
  ir_memory memory = inst->memory;
  if (memory.space == IR_SPACE_PRIVATE || (bits != 32 && bits != e->target->word_bits)) return false;
  if (8U << MIN(memory.align_log2, 3) < bits) return false;
  if (inst->op == IR_CMPXCHG) return true;
  const expand_space *space =
      &e->target->spaces[memory.space < EXPAND_SPACE_COUNT ? memory.space : IR_SPACE_GLOBAL];
  uint32_t native = space->atomics[bits == 64] & ~(memory.scope == IR_SCOPE_SYSTEM ? space->agent_only : 0);
  bool may_flush = bits == 64 || e->f->flushes_f32 || (memory.flags & IR_ANY_DENORMALS);
  if (memory.flags & IR_COARSE_GRAINED)
    native |= space->coarse_grained[bits == 64] & ~(may_flush ? 0 : space->flushing);
  return native >> inst->imm & 1;
}

static ir_value updated(expander *e, ir_value old) {
  static const ir_op plain[IR_ATOMIC_COUNT] = {
      [IR_ATOMIC_ADD] = IR_ADD,           [IR_ATOMIC_SUB] = IR_SUB,
      [IR_ATOMIC_AND] = IR_AND,           [IR_ATOMIC_OR] = IR_OR,
      [IR_ATOMIC_XOR] = IR_XOR,           [IR_ATOMIC_SMIN] = IR_SMIN,
      [IR_ATOMIC_SMAX] = IR_SMAX,         [IR_ATOMIC_UMIN] = IR_UMIN,
      [IR_ATOMIC_UMAX] = IR_UMAX,         [IR_ATOMIC_USUB_SAT] = IR_USUB_SAT,
      [IR_ATOMIC_FADD] = IR_FADD,         [IR_ATOMIC_FSUB] = IR_FSUB,
      [IR_ATOMIC_FMIN] = IR_FMIN,         [IR_ATOMIC_FMAX] = IR_FMAX,
      [IR_ATOMIC_FMINIMUM] = IR_FMINIMUM, [IR_ATOMIC_FMAXIMUM] = IR_FMAXIMUM,
  };
  ir_value operand = source(e, 1);
  if (e->inst->op == IR_CMPXCHG) return select_if(e, compare(e, IR_EQ, old, operand), source(e, 2), old);
  ir_value stepped;
  switch (e->inst->imm) {
  case IR_ATOMIC_XCHG: return operand;
  case IR_ATOMIC_NAND: return ir_not(&e->b, op2(e, IR_AND, old, operand));
  case IR_ATOMIC_INC_WRAP:
    stepped = op_imm(e, IR_ADD, old, 1);
    return select_if(e, compare(e, IR_ULT, old, operand), stepped, zero_like(e, old));
  case IR_ATOMIC_DEC_WRAP: return op2(e, IR_UMIN, op_imm(e, IR_SUB, old, 1), operand);
  case IR_ATOMIC_USUB_COND:
    stepped = op2(e, IR_SUB, old, operand);
    return select_if(e, compare(e, IR_UGE, old, operand), stepped, old);
  default: return op2(e, plain[e->inst->imm], old, operand);
  }
}

static ir_memory without_ordering(ir_memory memory) {
  memory.ordering = IR_NOT_ATOMIC;
  memory.scope = IR_SCOPE_THREAD;
  return memory;
}

/* A value of less than 32 bits is a field of the aligned dword that holds it. */
static ir_value update_in_loop(expander *e) {
  unsigned bits = result_bits(e);
  ir_memory memory = e->inst->memory;
  ir_value address = op_imm(e, IR_ADD, source(e, 0), (uint64_t)(int64_t)e->inst->offset);
  ir_value shift = dword(e, 0);
  if (memory.align_log2 < 2) {
    shift = op_imm(e, IR_SHL, op_imm(e, IR_AND, resize(e, IR_ZEXT, 32, address), 3), 3);
    address = op2(e, IR_AND, address, ir_signed_const(&e->b, width_of(e, address), -4));
    memory.align_log2 = 2;
  }
  ir_value first_guess = ir_load(&e->b, without_ordering(memory), address, 0, MAX(bits, 32));

  expand_loop loop = loop_begin(e, 0);
  ir_value guess = loop_variable(e, &loop, first_guess);
  ir_value old = bits < 32 ? convert(e, IR_TRUNC, bits, op2(e, IR_LSHR, guess, shift)) : guess;
  ir_value wanted = updated(e, old);
  if (bits < 32) {
    ir_value change = convert(e, IR_ZEXT, 32, op2(e, IR_XOR, old, wanted));
    wanted = op2(e, IR_XOR, guess, op2(e, IR_SHL, change, shift));
  }
  ir_inst *swap = ir_emit(&e->b, IR_CMPXCHG, 1, 3, (ir_value[]){address, guess, wanted});
  swap->memory = memory;
  ir_value found = ir_new_def(e->f, swap, 0, MAX(bits, 32));
  loop_update(e, guess, found);
  loop_end(e, &loop, compare(e, IR_NE, found, guess));
  return bits < 32 ? old : found;
}

ir_value expand_atomic(expander *e) {
  const ir_inst *inst = e->inst;
  unsigned bits = result_bits(e);
  if (is_legal_atomic(e, inst)) {
    expand_buffer_access(e);
    return 0;
  }
  if (inst->memory.space == IR_SPACE_PRIVATE) {
    ir_memory memory = without_ordering(inst->memory);
    ir_value old = ir_load(&e->b, memory, source(e, 0), inst->offset, bits);
    ir_store(&e->b, memory, source(e, 0), inst->offset, updated(e, old));
    return old;
  }
  if (is_wide(e, bits) || !is_power_of_two(bits) || 8U << MIN(inst->memory.align_log2, 3) < bits)
    ir_fail(e->f, inst, "an atomic update of %u bytes, aligned to %u, is not supported", bits / 8,
            1U << inst->memory.align_log2);
  return update_in_loop(e);
}
