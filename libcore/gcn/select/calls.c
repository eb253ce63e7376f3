/* Parameters, calls, returns and the stack. The ABI pass has fixed every register already.
 *
 * The return address is an ordinary value from the parameters to the return. gcn/jumps.h has the forms of
 * a tail call. */
#include "gcn/jumps.h"
#include "gcn/select/selector.h"

static bool is_tail_call(const ir_inst *inst) {
  return inst && inst->op == IR_CALL && inst->call->tail && inst->next->op == IR_RETURN;
}

static void note_calls_and_allocas(const selector *s) {
  gcn_function *m = gcn_of(s->f);
  ir_each_block(block, s->g) {
    ir_each_inst(inst, block) {
      /* An entry sets up the stack even for a function that it jumps to. */
      m->has_calls |= inst->op == IR_CALL && (s->f->is_entry || !is_tail_call(inst));
      m->has_dynamic_stack |=
          inst->op == IR_ALLOCA || inst->op == IR_STACK_SAVE || inst->op == IR_STACK_RESTORE;
    }
  }
}

/* A callable function cannot know its frame's alignment beyond the stack's, so a slot that asks for more
 * gets room to be aligned in at run time. */
void plan_frame(selector *s) {
  ir_function *f = s->f;
  gcn_function *m = gcn_of(f);
  note_calls_and_allocas(s);
  /* A function that leaves the stack pointer alone can use it as its frame pointer. */
  bool moves_stack = m->has_calls || m->has_dynamic_stack;
  m->frame_register = f->is_entry   ? REG_NONE
                      : moves_stack ? f->layout->frame_pointer
                                    : f->layout->stack_pointer;
  uint64_t size = f->is_entry ? 0 : f->layout->stack_bytes;
  s->slot_offsets = arena_array(ir_scratch(f), uint32_t, f->slots.count);
  for (uint32_t i = 0; i < f->slots.count; i++) {
    ir_slot slot = f->slots.at[i];
    uint32_t align = MAX(4, f->is_entry ? slot.align : MIN(slot.align, f->layout->stack_align));
    size = align_up(size, align);
    s->slot_offsets[i] = (uint32_t)size;
    size += slot.size + (uint64_t)(slot.align > align ? slot.align - align : 0);
  }
  uint32_t limit = s->chip->max_scratch / s->f->wave_size;
  if (size > limit)
    ir_fail(f, NULL, "its stack frame takes %llu bytes, and %s has %u for each work-item",
            (unsigned long long)size, s->chip->name, limit);
  m->frame_bytes = (uint32_t)align_up(size, 4);
}

static ir_operand fixed_result(const selector *s, unsigned reg, unsigned dwords) {
  ir_operand result = gcn_new_result(s->f, gcn_bank_of_register(reg), dwords);
  return (ir_operand){.value = result.value, .reg = (uint16_t)reg, .flags = IR_FIXED};
}

static void set_result(const selector *s, ir_inst *inst, unsigned i, ir_operand result) {
  ir_defs(inst)[i] = result;
  ir_set_def(s->f, inst, i, result.value);
}

static void define_fixed_results(selector *s, ir_inst *inst) {
  for (unsigned i = 0; i < s->inst->def_count; i++) {
    ir_operand def = ir_defs(s->inst)[i];
    ir_operand result = fixed_result(s, def.reg, ir_bits(s->g, def.value) == 1 ? gcn_mask_dwords(s->f) : 1);
    set_result(s, inst, i, result);
    define(s, def.value, result);
  }
}

static bool has_return_address(const ir_function *f) {
  return !f->is_entry && f->layout->return_address != REG_NONE;
}

void select_params(selector *s) {
  ir_inst *params = emit_pseudo(s, IR_PARAMS, s->inst->def_count + has_return_address(s->f), 0);
  define_fixed_results(s, params);
  if (!has_return_address(s->f)) return;
  set_result(s, params, s->inst->def_count, fixed_result(s, s->f->layout->return_address, 2));
  s->return_address = ir_def(params, s->inst->def_count);
}

static ir_operand fixed_source(selector *s, ir_operand x, unsigned reg) {
  return (ir_operand){
      .value = for_bank(s, x, gcn_bank_of_register(reg)).value, .reg = (uint16_t)reg, .flags = IR_FIXED};
}

static operand_vec fixed_sources(selector *s, unsigned first) {
  operand_vec srcs = {0};
  for (unsigned i = first; i < s->inst->src_count; i++) {
    unsigned reg = ir_srcs(s->inst)[i].reg;
    bool is_read_only = reg >= REG_TTMP0 && reg < REG_M0;
    if (is_read_only || ir_is_undef(s->g, ir_src(s->inst, i))) continue;
    ir_operand src = fixed_source(s, source(s, i), reg);
    vec_push(ir_scratch(s->f), srcs, src);
  }
  return srcs;
}

static void add_fixed_source(selector *s, operand_vec *srcs, ir_operand x, unsigned reg) {
  ir_operand src = fixed_source(s, x, reg);
  vec_push(ir_scratch(s->f), *srcs, src);
}

static ir_inst *emit_transfer(selector *s, ir_op op, unsigned def_count, const operand_vec *srcs) {
  ir_inst *inst = emit_pseudo(s, op, def_count, srcs->count);
  for (unsigned i = 0; i < srcs->count; i++) {
    ir_srcs(inst)[i] = srcs->at[i];
    ir_info(s->f, srcs->at[i].value)->uses++;
  }
  return inst;
}

/* A jump would abandon lanes that wait elsewhere. A chain promises that there are none. */
static void settle_jump(const selector *s, ir_call *call) {
  bool is_required = call->must_tail || call->layout->exit != ABI_EXIT_RETURN;
  if (call->tail && (!s->b.block->next_waiting || s->next_mask)) return;
  if (is_required || (call->tail && call->layout->stack_bytes))
    ir_fail(s->f, s->inst, "%s must be a jump of the whole wave, but lanes may go different ways here",
            call->must_tail ? "a musttail call" : "this call");
  call->tail = false;
}

static void add_next_mask(selector *s, operand_vec *srcs, const ir_call *call) {
  unsigned reg = gcn_next_mask_register(s->f, call);
  if (!call->tail || reg >= REG_VCC) refuse(s, "a change of exec at this call");
  add_fixed_source(s, srcs, gcn_value(s->next_mask), reg);
  s->next_mask = 0;
}

void select_call(selector *s) {
  ir_call *call = s->inst->call;
  settle_jump(s, call);
  bool is_tail = call->tail;
  operand_vec srcs = fixed_sources(s, 1);
  if (s->next_mask) add_next_mask(s, &srcs, call);
  if (!call->callee) add_fixed_source(s, &srcs, source(s, 0), gcn_call_target(call, is_tail));
  if (is_tail && s->return_address && call->layout->return_address != REG_NONE)
    add_fixed_source(s, &srcs, gcn_value(s->return_address), call->layout->return_address);
  if (is_tail_call(s->inst))
    emit_transfer(s, IR_RETURN, 0, &srcs);
  else
    define_fixed_results(s, emit_transfer(s, IR_CALL, s->inst->def_count, &srcs));
}

void select_return(selector *s) {
  if (is_tail_call(s->inst->prev)) return;
  operand_vec srcs = fixed_sources(s, 0);
  if (s->return_address && s->f->layout->exit == ABI_EXIT_RETURN)
    add_fixed_source(s, &srcs, gcn_value(s->return_address), s->f->layout->return_address);
  emit_transfer(s, IR_RETURN, 0, &srcs)->call = NULL;
}

static void set_stack_pointer(selector *s, ir_operand lane_address) {
  ir_operand scaled =
      shift32(s, IR_SHL, for_bank(s, lane_address, IR_BANK_SCALAR), number(s, gcn_stack_scale(s->f)));
  GCN_EMIT(&s->b, ISA_S_MOV_B32, gcn_register(s->f->layout->stack_pointer, 1), scaled);
}

static ir_operand round_up(selector *s, ir_operand x, uint32_t align) {
  return logic32(s, IR_AND, add32(s, x, number(s, align - 1)), number(s, -align));
}

void select_stack_operation(selector *s) {
  const abi_layout *layout = s->f->layout;
  if (s->inst->op == IR_STACK_RESTORE) {
    set_stack_pointer(s, source(s, 0));
    return;
  }
  ir_operand top =
      shift32(s, IR_LSHR, gcn_register(layout->stack_pointer, 1), number(s, gcn_stack_scale(s->f)));
  if (s->inst->op == IR_ALLOCA) {
    if (s->inst->imm > layout->stack_align) top = round_up(s, top, s->inst->imm);
    ir_operand size = source_bits(s, 0) > 32 ? halves_of(s, source(s, 0)).low : source(s, 0);
    set_stack_pointer(s, add32(s, top, round_up(s, for_bank(s, size, IR_BANK_SCALAR), layout->stack_align)));
  }
  define(s, ir_def(s->inst, 0), top);
}
