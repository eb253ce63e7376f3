#include "ir/edit.h"

#include "ir/cfg.h"
#include "ir/verify.h"

static bool is_machine(const ir_editor *e) { return e->f->properties & IR_HAS_MACHINE_OPS; }

static _Noreturn void refuse(const ir_editor *e, const ir_inst *inst, const char *fault) {
  buffer text = {.arena = ir_scratch(e->f)};
  ir_print_inst(&text, e->f, inst, e->dialect);
  job_fail(ir_job(e->f), "%s: %s", fault, text.bytes);
}

static void require(const ir_editor *e, bool holds, const char *fault) {
  if (!holds) job_fail(ir_job(e->f), "%s", fault);
}

static void require_writable(ir_editor *e) {
  require(e, !e->read_only, "a pass that inspects cannot change the code");
  require(e, !is_machine(e) || e->rules, "this back end's machine code cannot be changed");
  e->is_unverified = true;
}

/* A sweep makes the use counts exact. */
void ir_edit_begin(ir_editor *e) {
  if (!e->read_only) ir_sweep(e->f);
  ir_each_block(block, e->f)
    ir_each_inst(inst, block) inst->mark = 0;
}

uint32_t ir_edit_id(ir_editor *e, ir_inst *inst) {
  if (!inst) return 0;
  if (!inst->mark) {
    vec_push(ir_scratch(e->f), e->insts, inst);
    inst->mark = e->insts.count;
  }
  return inst->mark;
}

ir_inst *ir_edit_inst(const ir_editor *e, uint32_t id) {
  require(e, id && id <= e->insts.count, "there is no such instruction");
  require(e, e->insts.at[id - 1], "the instruction has been removed");
  ir_resolve_sources(e->f, e->insts.at[id - 1]);
  return e->insts.at[id - 1];
}

ir_value ir_edit_value(const ir_editor *e, uint32_t number) {
  require(e, number && number < e->f->values.count, "there is no such value");
  ir_value v = ir_resolve(e->f, number);
  const ir_inst *def = ir_def_of(e->f, v);
  bool exists = e->read_only || ir_info(e->f, v)->kind != IR_RESULT ||
                (def && (!def->mark || (def->mark <= e->insts.count && e->insts.at[def->mark - 1] == def)));
  require(e, exists, "the value's instruction has been removed");
  return v;
}

ir_value ir_edit_constant(ir_editor *e, unsigned bits, uint64_t constant) {
  require(e, bits >= 1 && bits <= 64, "a constant has 1 to 64 bits");
  return ir_const(e->f, bits, constant);
}

/* In machine code, nothing would later keep a copy of a scalar for the lanes that leave a loop early. */
static void require_usable_in(const ir_editor *e, ir_value v, const ir_block *block) {
  const ir_inst *def = ir_def_of(e->f, v);
  if (!def || !is_machine(e)) return;
  ir_bank bank = ir_info(e->f, v)->bank;
  require(e, bank, "the value is in no register bank");
  require(e, bank == IR_BANK_VECTOR || ir_loop_contains(def->block->loop, block),
          "a scalar cannot be taken out of its loop");
}

static void require_exchangeable(const ir_editor *e, ir_value old, ir_value fresh, const ir_block *block) {
  const ir_value_info *a = ir_info(e->f, old), *b = ir_info(e->f, fresh);
  if (a->bits != b->bits)
    job_fail(ir_job(e->f), "a value of %u bits cannot take the place of one of %u", b->bits, a->bits);
  require(e, !is_machine(e) || (a->bank && a->bank == b->bank),
          "in machine code, a value can only give way to one in the same register bank");
  require_usable_in(e, fresh, block);
}

/* These shape the graph or the ABI, or mean something only inside a back end. */
static bool is_structural(unsigned op) {
  return op == IR_PHI || op == IR_PARAMS || op == IR_HOLD || op == IR_CALL || op == IR_COPY ||
         op == IR_SPILL || op == IR_RELOAD || op == IR_PUT_LANE || op == IR_GET_LANE || op == IR_INCOMING ||
         op == IR_OUTGOING || (ir_generic_ops[op].traits & IR_TERMINATOR);
}

static unsigned usual_bits(const ir_function *f, unsigned op, unsigned count, const ir_value *srcs) {
  unsigned total = 0;
  for (unsigned i = 0; i < count; i++) total += ir_bits(f, srcs[i]);
  switch (op) {
  case IR_ICMP:
  case IR_FCMP:
  case IR_FCLASS: return 1;
  case IR_COLLECT: return total;
  case IR_SELECT:
  case IR_PICK:
  case IR_ATOMIC:
  case IR_CMPXCHG: return count ? ir_bits(f, srcs[count - 1]) : 32;
  case IR_LOAD: return 32;
  default: return count ? ir_bits(f, srcs[0]) : 32;
  }
}

static ir_value build_generic(const ir_editor *e, ir_builder *b, const ir_inst *head, unsigned bits,
                              unsigned count, const ir_value *srcs) {
  ir_function *f = e->f;
  require(e, head->op < IR_GENERIC_OP_COUNT, "generic code cannot have a machine instruction");
  if (is_structural(head->op)) job_fail(ir_job(f), "a pass cannot build a %s", ir_generic_ops[head->op].name);
  bool has_result = ir_generic_ops[head->op].def_count != 0;
  if (!bits) bits = usual_bits(f, head->op, count, srcs);
  require(e, bits <= IR_MAX_BITS, "the result is too wide");
  b->flags = head->flags;
  ir_inst *inst = ir_emit(b, head->op, has_result, count, srcs);
  inst->payload = head->payload;
  inst->memory = head->memory;
  ir_value result = has_result ? ir_new_def(f, inst, 0, bits) : 0;
  const char *fault = ir_operation_fault(f, inst);
  if (fault) {
    ir_remove(f, inst);
    refuse(e, inst, fault);
  }
  bool folds = (ir_traits(inst) & IR_PURE) && count && ir_generic_ops[head->op].def_count == 1;
  ir_value folded = folds ? ir_fold(b, &(ir_expression){head->op, bits, head->imm, count, srcs}) : 0;
  if (folded) ir_remove(f, inst);
  return folded ? folded : result;
}

ir_value ir_edit_build(ir_editor *e, ir_inst *before, const char *operation, unsigned bits, size_t count,
                       const uint32_t *srcs) {
  require_writable(e);
  require(e, before->op != IR_PHI && before->op != IR_PARAMS,
          "nothing can go in front of phis or parameters");
  require(e, count <= IR_MAX_OPERANDS, "there are too many sources");
  ir_value *values = arena_array(ir_scratch(e->f), ir_value, count);
  for (size_t i = 0; i < count; i++) {
    values[i] = ir_edit_value(e, srcs[i]);
    require_usable_in(e, values[i], before->block);
  }
  if (!e->reader) e->reader = ir_operation_reader_new(e->f, e->dialect);
  const ir_inst *head = ir_read_operation(e->reader, operation);
  ir_builder b = ir_before(e->f, before);
  if (!is_machine(e)) return build_generic(e, &b, head, bits, (unsigned)count, values);
  require(e, head->op >= IR_FIRST_MACHINE_OP, "machine code cannot have a generic instruction");
  return ir_def(e->rules->build(&b, head, (unsigned)count, values), 0);
}

/* The old definition gets a fresh, unused result, since it may have an effect and stay. */
void ir_edit_replace(ir_editor *e, ir_value old, ir_value replacement) {
  ir_inst *def = ir_def_of(e->f, old);
  require_writable(e);
  require(e, def, "only an instruction's result can be replaced");
  require_exchangeable(e, old, replacement, def->block);
  if (old == replacement) return;
  unsigned index = 0;
  while (ir_def(def, index) != old) index++;
  ir_value unused = ir_new_def(e->f, def, index, ir_bits(e->f, old));
  ir_info(e->f, unused)->bank = ir_info(e->f, old)->bank;
  ir_replace(e->f, old, replacement);
}

void ir_edit_set_source(ir_editor *e, ir_inst *inst, size_t index, ir_value v) {
  require_writable(e);
  if (index >= inst->src_count || !ir_src(inst, (unsigned)index)) refuse(e, inst, "there is no such source");
  require_exchangeable(e, ir_src(inst, (unsigned)index), v, inst->block);
  ir_set_src(e->f, inst, (unsigned)index, v);
}

void ir_edit_remove(ir_editor *e, ir_inst *inst) {
  require_writable(e);
  if (inst->op == IR_PARAMS || inst == inst->block->last)
    refuse(e, inst, "the function cannot do without it");
  ir_each_def(def, inst) {
    if (def->value && ir_info(e->f, def->value)->uses) refuse(e, inst, "a result is still in use");
  }
  e->insts.at[ir_edit_id(e, inst) - 1] = NULL;
  ir_remove(e->f, inst);
}

static void verify_machine_sources(const ir_editor *e, const ir_inst *inst, const bool *defined) {
  for (unsigned i = 0; i < inst->src_count; i++) {
    const ir_inst *def = ir_def_of(e->f, ir_src(inst, i));
    const ir_block *user = inst->op == IR_PHI ? inst->block->logical.preds.at[i] : inst->block;
    if (def && ((inst->op != IR_PHI && !defined[ir_src(inst, i)]) || !ir_dominates(def->block, user)))
      refuse(e, inst, "a source's definition does not dominate it");
  }
}

static void verify_machine_code(const ir_editor *e) {
  bool *defined = arena_new(ir_scratch(e->f), bool, e->f->values.count);
  ir_each_block(block, e->f) {
    ir_each_inst(inst, block) {
      verify_machine_sources(e, inst, defined);
      const char *fault = e->rules->fault(e->f, inst);
      if (fault) refuse(e, inst, fault);
      ir_each_def(def, inst) defined[def->value] = true;
    }
  }
}

void ir_edit_verify(ir_editor *e) {
  if (!e->is_unverified) return;
  ir_each_block(block, e->f)
    ir_each_inst(inst, block) ir_resolve_sources(e->f, inst);
  ir_verify(e->f, e->dialect);
  if (is_machine(e)) verify_machine_code(e);
  e->is_unverified = false;
}

void ir_edit_end(ir_editor *e) {
  ir_edit_verify(e);
  if (!e->read_only) ir_sweep(e->f);
}
