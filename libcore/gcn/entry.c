/* The start of a kernel or a shader: its inputs, and the registers through which it reaches scratch. */
#include "abi/passes.h"
#include "gcn/frame.h"
#include "gcn/late/stream.h"

typedef struct set_up {
  ir_function *f;
  ir_inst *params;
  ir_builder b;
} set_up;

/* The parameter for a dword that the hardware has put in `reg`. A shader may have it already. */
static ir_operand take_input(set_up *s, unsigned reg) {
  ir_inst *old = s->params;
  ir_each_def(def, old) {
    if (def->reg == reg) return (ir_operand){.value = def->value, .reg = REG_NONE, .bank = IR_BANK_SCALAR};
  }
  s->params = ir_inst_new(s->f, IR_PARAMS, old->def_count + 1U, 0);
  for (unsigned i = 0; i < old->def_count; i++) {
    ir_defs(s->params)[i] = ir_defs(old)[i];
    ir_set_def(s->f, s->params, i, ir_def(old, i));
  }
  ir_value v = gcn_new_result(s->f, IR_BANK_SCALAR, 1).value;
  ir_defs(s->params)[old->def_count] =
      (ir_operand){.reg = (uint16_t)reg, .flags = IR_FIXED, .bank = IR_BANK_SCALAR};
  ir_set_def(s->f, s->params, old->def_count, v);
  ir_insert(old->block, old, s->params);
  ir_unlink(old);
  return (ir_operand){.value = v, .reg = REG_NONE, .bank = IR_BANK_SCALAR};
}

static void add_wave_offset(set_up *s, unsigned pair, ir_operand low, ir_operand high,
                            ir_operand wave_offset) {
  GCN_EMIT(&s->b, ISA_S_ADD_U32, gcn_register(pair, 1), low, wave_offset);
  GCN_EMIT(&s->b, ISA_S_ADDC_U32, gcn_register(pair + 1, 1), high, gcn_const(s->f, 0));
}

enum { STRIDE_OF_32 = 1 << 21 };

static void take_inputs(set_up *s, unsigned to, unsigned from, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(to + i, 1), take_input(s, from + i));
}

/* No parameter is in vcc, so it holds the address. */
static void load_through_vcc(set_up *s, isa_op op, unsigned quad, unsigned dwords, uint32_t offset) {
  ir_inst *load = GCN_EMIT(&s->b, op, gcn_register(quad, dwords), GCN_ABSENT, gcn_register(REG_VCC, 2));
  load->offset = (int32_t)offset;
  load->memory = (ir_memory){.space = IR_SPACE_CONSTANT, .flags = IR_INVARIANT};
}

/* PAL's table has the descriptor for 64 lanes. */
static void load_from_table(set_up *s, unsigned quad, unsigned arrives_in) {
  gcn_emit(&s->b, ISA_S_GETPC_B64, GCN_LIST(gcn_register(REG_VCC, 2)), 0, NULL);
  take_inputs(s, REG_VCC, arrives_in, 1);
  load_through_vcc(s, ISA_S_LOAD_B128, quad, 4, s->f->layout->entry->scratch_table_offset);
  if (s->f->wave_size == 32)
    GCN_EMIT(&s->b, ISA_S_SUB_U32, gcn_register(quad + 3, 1), gcn_register(quad + 3, 1),
             gcn_const(s->f, STRIDE_OF_32));
}

static void load_base(set_up *s, unsigned quad, unsigned arrives_in) {
  abi_scratch_source source = s->f->layout->entry->scratch_source;
  if (source == ABI_SCRATCH_BASE && arrives_in != quad) take_inputs(s, quad, arrives_in, 2);
  if (source == ABI_SCRATCH_POINTER) {
    take_inputs(s, REG_VCC, arrives_in, 2);
    load_through_vcc(s, ISA_S_LOAD_B64, quad, 2, 0);
  }
  for (unsigned i = 0; source == ABI_SCRATCH_RELOCATIONS && i < 2; i++) {
    ir_inst *symbol = ir_emit(&s->b, IR_SYMBOL, 1, 0, NULL);
    ir_defs(symbol)[0] = gcn_register(quad + i, 1);
    symbol->imm = GCN_SYMBOL_SCRATCH_RSRC0 + i;
  }
}

static void load_descriptor(set_up *s) {
  gcn_function *m = gcn_of(s->f);
  const abi_entry *entry = s->f->layout->entry;
  unsigned quad = s->f->layout->scratch_descriptor;
  unsigned arrives_in = entry->inputs[ABI_INPUT_SCRATCH_DESCRIPTOR].reg;
  if (entry->scratch_source == ABI_SCRATCH_TABLE) {
    load_from_table(s, quad, arrives_in);
  } else if (entry->scratch_source != ABI_SCRATCH_PRELOADED) {
    load_base(s, quad, arrives_in);
    GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(quad + 2, 1), gcn_const(s->f, UINT32_MAX));
    GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(quad + 3, 1),
             gcn_const(s->f, m->chip->scratch_descriptor_word - (s->f->wave_size == 32 ? STRIDE_OF_32 : 0)));
  } else if (arrives_in != quad) {
    take_inputs(s, quad, arrives_in, 4);
  }
  regset_remove(&m->allocatable, quad, 4);
}

static void set_up_flat_scratch(set_up *s, ir_operand wave_offset) {
  enum { HWREG_FLAT_SCRATCH_LOW = 20 };
  unsigned arrives_in = s->f->layout->entry->inputs[ABI_INPUT_FLAT_SCRATCH_INIT].reg;
  unsigned quad = s->f->layout->scratch_descriptor;
  bool is_preloaded = arrives_in != REG_NONE;
  ir_operand low = is_preloaded ? take_input(s, arrives_in) : gcn_register(quad, 1);
  ir_operand high = is_preloaded ? take_input(s, arrives_in + 1) : gcn_register(REG_M0, 1);
  /* Otherwise the descriptor's base serves, without the stride that shares its second dword. */
  if (!is_preloaded) GCN_EMIT(&s->b, ISA_S_AND_B32, high, gcn_register(quad + 1, 1), gcn_const(s->f, 0xffff));
  if (!chip_has(gcn_of(s->f)->chip, FEATURE_GLOBAL_AND_SCRATCH)) {
    /* Here it is a size, and an offset in units of 256 bytes. */
    ir_operand offset = gcn_register(REG_FLAT_SCRATCH + 1, 1);
    GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(REG_FLAT_SCRATCH, 1), high);
    GCN_EMIT(&s->b, ISA_S_ADD_I32, offset, low, wave_offset);
    GCN_EMIT(&s->b, ISA_S_LSHR_B32, offset, offset, gcn_const(s->f, 8));
    return;
  }
  if (chip_has(gcn_of(s->f)->chip, FEATURE_FLAT_SCRATCH_IN_SGPRS)) {
    add_wave_offset(s, REG_FLAT_SCRATCH, low, high, wave_offset);
    return;
  }
  add_wave_offset(s, REG_VCC, low, high, wave_offset); /* no parameter is in vcc */
  for (unsigned i = 0; i < 2; i++) {
    ir_inst *set = gcn_emit(&s->b, ISA_S_SETREG_B32, 0, NULL, GCN_LIST(gcn_register(REG_VCC + i, 1)));
    set->offset = isa_hwreg(HWREG_FLAT_SCRATCH_LOW + i, 0, 32);
  }
}

/* A shader may go on to choose its lanes. */
static ir_inst *end_of_set_up(ir_inst *end) {
  for (ir_inst *inst = end->next; gcn_is_salu(inst); inst = inst->next) {
    if (inst->def_count && ir_defs(inst)->reg == REG_EXEC) end = inst;
  }
  return end;
}

bool gcn_set_up_entry(compilation *c, ir_function *f, bool may_spill) {
  gcn_function *m = gcn_of(f);
  set_up s = {.f = f, .params = f->blocks.at[0]->first};
  bool moves_stack = m->has_calls || m->has_dynamic_stack;
  bool needs_scratch = may_spill || moves_stack || m->frame_bytes || m->has_private_access;
  m->uses_flat_scratch =
      needs_scratch && chip_has(c->chip, FEATURE_FLAT) && (m->has_calls || m->has_flat_access);
  abi_place_entry_inputs(c, f, s.params, needs_scratch, m->uses_flat_scratch);
  s.params = f->blocks.at[0]->first;
  s.b = ir_after(f, s.params);
  bool needs_set_up = needs_scratch && !chip_has(c->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH);
  if (needs_set_up) {
    ir_operand wave_offset = take_input(&s, f->layout->entry->inputs[ABI_INPUT_SCRATCH_WAVE_OFFSET].reg);
    unsigned quad = f->layout->scratch_descriptor;
    load_descriptor(&s);
    if (m->uses_flat_scratch) set_up_flat_scratch(&s, wave_offset);
    add_wave_offset(&s, quad, gcn_register(quad, 1), gcn_register(quad + 1, 1), wave_offset);
  }
  if (moves_stack) {
    m->stack_start =
        GCN_EMIT(&s.b, ISA_S_MOV_B32, gcn_register(f->layout->stack_pointer, 1), gcn_const(f, 0));
    regset_remove(&m->allocatable, f->layout->stack_pointer, 1);
  }
  m->set_up_end = end_of_set_up(s.b.before->prev);
  return needs_set_up;
}
