/* Inlining, callees before their callers, and the removal of internal functions that nothing refers to. A
 * call that closes a cycle stays. */
#include "ir/build.h"
#include "opt/clone.h"
#include "opt/passes.h"
#include "opt/tidy_cfg.h"

enum { OPTION_THRESHOLD, OPTION_EVERYTHING, OPTION_LIMIT };

static const pass_option options[] = {
    {"threshold", "also inline functions of up to this many instructions", PASS_INTEGER, 0, 0, 100000, NULL},
    {"everything", "inline every call that can be, noinline or not", PASS_BOOLEAN, 0, 0, 1, NULL},
    {"limit", "the most instructions that a caller may grow to", PASS_INTEGER, 1000000, 0, 100000000, NULL},
};

/* Callers each stay under the option `limit`, but a deep tree of calls has many of them. */
enum { MOST_COPIED = 2000000 };

typedef enum progress { UNSEEN, OPEN, DONE } progress;

typedef struct candidate {
  progress progress;
  bool is_wanted;
  bool moves_stack;
  uint32_t size; /* once done, if it is wanted */
} candidate;

typedef struct inliner {
  ir_module *module;
  const int32_t *options;
  candidate *candidates; /* by symbol */
  uint64_t copied;       /* instructions, in the whole module */
} inliner;

typedef vec(ir_inst *) inst_vec;

static ir_function *body_of(const ir_module *module, uint32_t symbol) {
  ir_function *f = module->symbols.at[symbol].function;
  return f && f->blocks.count ? f : NULL;
}

static uint32_t size_of(const ir_function *f) {
  return opt_count_instructions(f, f->blocks.at[0], vec_last(f->blocks));
}

static bool is_wanted(const inliner *in, const ir_function *f) {
  if (f->is_entry || f->signature->variadic) return false;
  if (in->options[OPTION_EVERYTHING] || ir_attribute_value(&f->attributes, "alwaysinline")) return true;
  return in->options[OPTION_THRESHOLD] && in->module->symbols.at[f->symbol].linkage != IR_LINK_WEAK &&
         !ir_attribute_value(&f->attributes, "noinline") &&
         size_of(f) <= (uint32_t)in->options[OPTION_THRESHOLD];
}

static bool widths_agree(const ir_function *f, const ir_operand *a, const ir_function *g, const ir_operand *b,
                         unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    if (ir_bits(f, a[i].value) != ir_bits(g, b[i].value)) return false;
  }
  return true;
}

static const ir_inst *parameters_of(const ir_function *f) {
  const ir_inst *first = f->blocks.at[0]->first;
  return first->op == IR_PARAMS ? first : NULL;
}

/* A call may name a function with a signature that is not its own. */
static bool call_agrees(const ir_function *caller, const ir_inst *call, const ir_function *callee) {
  const ir_inst *params = parameters_of(callee);
  if ((params ? params->def_count : 0) != call->src_count - 1) return false;
  if (params && !widths_agree(caller, ir_srcs(call) + 1, callee, ir_defs(params), params->def_count))
    return false;
  ir_each_block(block, callee) {
    const ir_inst *last = block->last;
    if (last->op == IR_RETURN &&
        (last->src_count != call->def_count ||
         !widths_agree(caller, ir_defs(call), callee, ir_srcs(last), last->src_count)))
      return false;
  }
  return true;
}

static ir_value copy_by_value(ir_builder *b, const ir_param *param, ir_value original) {
  ir_function *f = b->f;
  vec_push(&f->arena, f->slots, (ir_slot){param->pointee->size, MAX(param->align, param->pointee->align)});
  ir_value copy = ir_build(b, IR_SLOT, 32, f->slots.count - 1, 0, NULL);
  ir_inst *transfer =
      ir_emit(b, IR_MEMCPY, 0, 3, (ir_value[]){copy, original, ir_const(f, 32, param->pointee->size)});
  transfer->memory =
      (ir_memory){.space = IR_SPACE_PRIVATE, .align_log2 = (uint8_t)floor_log2(vec_last(f->slots).align)};
  transfer->source_memory = (ir_memory){.space = (uint8_t)param->type->space,
                                        .align_log2 = (uint8_t)floor_log2(MAX(param->align, 1))};
  if (param->type->space == IR_SPACE_PRIVATE) return copy;
  ir_inst *cast = ir_emit(b, IR_CAST_SPACE, 1, 1, &copy);
  cast->offset = IR_SPACE_PRIVATE;
  cast->imm = param->type->space;
  return ir_new_def(f, cast, 0, ir_bits(f, original));
}

static void bind_arguments(cloner *c, ir_builder *b, const ir_inst *call) {
  const ir_signature *signature = c->from->signature;
  const ir_inst *params = parameters_of(c->from);
  for (unsigned i = 0, leaf = 0; i < signature->param_count; i++) {
    const ir_param *param = &signature->params[i];
    for (unsigned end = leaf + param->type->leaves; leaf < end; leaf++) {
      ir_value argument = ir_src(call, 1 + leaf);
      c->copies[ir_def(params, leaf)] =
          param->flags & IR_PARAM_BYVAL ? copy_by_value(b, param, argument) : argument;
    }
  }
}

static void adapt_instruction(ir_inst *inst, uint32_t first_slot) {

  if (inst->op == IR_SLOT) inst->imm += first_slot;
  if (inst->op == IR_CALL) inst->call->tail = inst->call->must_tail = false;
}

static void join_returns(ir_function *f, const ir_inst *call, const inst_vec *returns) {
  ir_block *behind = call->block;
  for (unsigned i = 0; i < call->def_count; i++) {
    ir_inst *phi = ir_phi(f, behind, ir_bits(f, ir_def(call, i)), returns->count);
    for (unsigned k = 0; k < returns->count; k++) ir_set_src(f, phi, k, ir_src(returns->at[k], i));
    ir_replace(f, ir_def(call, i), ir_def(phi, 0));
  }
  vec_each(exit, *returns) {
    ir_builder b = ir_before(f, *exit);
    ir_jump(&b, behind);
    ir_remove(f, *exit);
  }
}

static void inline_call(ir_function *f, ir_inst *call, const ir_function *callee, bool moves_stack) {
  ir_builder in_front = ir_at_end(f, call->block);
  in_front.location = call->location;
  ir_split_block(f, call);
  cloner c = opt_cloner(callee, f);
  bind_arguments(&c, &in_front, call);
  if (moves_stack) {
    ir_value top = ir_new_def(f, ir_emit(&in_front, IR_STACK_SAVE, 1, 0, NULL), 0, 32);
    ir_builder behind = ir_before(f, call);
    ir_emit(&behind, IR_STACK_RESTORE, 0, 1, &top);
  }
  ir_block *entry = opt_clone_blocks(&c, callee->blocks.at[0], vec_last(callee->blocks));
  inst_vec returns = {0};
  for (uint32_t i = entry->index; i < f->blocks.count; i++) {
    ir_block *block = f->blocks.at[i];
    ir_each_inst(inst, block) adapt_instruction(inst, f->slots.count);
    if (block->last->op == IR_RETURN) vec_push(ir_scratch(f), returns, block->last);
  }
  vec_each(slot, callee->slots) vec_push(&f->arena, f->slots, *slot);
  ir_jump(&in_front, entry);
  join_returns(f, call, &returns);
  ir_remove(f, call);
}

static inst_vec direct_calls(const ir_function *f) {
  inst_vec calls = {0};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_CALL && inst->call->callee && body_of(f->module, inst->call->callee - 1))
        vec_push(ir_scratch(f), calls, inst);
    }
  }
  return calls;
}

static void count_copy(inliner *in, const ir_function *f, uint32_t size) {
  unsigned most = MAX(MOST_COPIED, 2 * (unsigned)in->options[OPTION_LIMIT]);
  in->copied += size;
  if (in->copied > most) ir_fail(f, NULL, "inlining would copy more than the limit of %u instructions", most);
}

/* The last call goes first, so that splitting a block moves each instruction once. */
static void inline_calls(inliner *in, ir_function *f) {
  inst_vec calls = direct_calls(f);
  uint64_t before = calls.count ? size_of(f) : 0, size = before;
  while (calls.count) {
    ir_inst *call = vec_pop(calls);
    const candidate *target = &in->candidates[call->call->callee - 1];
    const ir_function *callee = body_of(in->module, call->call->callee - 1);
    if (!target->is_wanted || size + target->size > (uint64_t)in->options[OPTION_LIMIT] ||
        !call_agrees(f, call, callee))
      continue;
    count_copy(in, f, target->size);
    inline_call(f, call, callee, target->moves_stack);
    size += target->size;
  }
  if (size == before) return;
  ir_analyse_cfg(f);
  ir_sweep(f);
  opt_tidy_cfg(f);
}

static void finish(inliner *in, ir_function *f) {
  inline_calls(in, f);
  candidate *self = &in->candidates[f->symbol];
  *self = (candidate){.progress = DONE, .is_wanted = is_wanted(in, f)};
  if (!self->is_wanted) return;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      self->size++;
      self->moves_stack |= inst->op == IR_ALLOCA;
    }
  }
}

static void inline_all(inliner *in) {
  u32_vec stack = {0};
  arena *scratch = &in->module->job->scratch;
  for (uint32_t symbol = in->module->symbols.count; symbol--;) {
    if (body_of(in->module, symbol)) vec_push(scratch, stack, symbol);
  }
  while (stack.count) {
    ir_function *f = body_of(in->module, vec_last(stack));
    candidate *top = &in->candidates[f->symbol];
    if (top->progress != UNSEEN) {
      if (top->progress == OPEN) finish(in, f);
      stack.count--;
      continue;
    }
    top->progress = OPEN;
    inst_vec calls = direct_calls(f);
    vec_each(call, calls) {
      if (in->candidates[(*call)->call->callee - 1].progress == UNSEEN)
        vec_push(scratch, stack, (*call)->call->callee - 1);
    }
  }
}

static bool is_internal_function(const ir_symbol *symbol) {
  return symbol->function && !symbol->function->is_entry && symbol->linkage == IR_LINK_INTERNAL;
}

static void drop_unused_functions(ir_module *module) {
  arena *scratch = &module->job->scratch;
  bool *needed = arena_new(scratch, bool, module->symbols.count);
  u32_vec work = {0};
  for (uint32_t i = 0; i < module->symbols.count; i++) {
    if (!is_internal_function(&module->symbols.at[i])) vec_push(scratch, work, i);
  }
  if (work.count == module->symbols.count) return;
  vec_each(alias, module->aliases) vec_push(scratch, work, alias->symbol);
  while (work.count) {
    uint32_t symbol = vec_pop(work);
    if (needed[symbol]) continue;
    needed[symbol] = true;
    vec_each(reference, module->symbols.at[symbol].references) vec_push(scratch, work, reference->symbol);
    const ir_function *f = body_of(module, symbol);
    if (!f) continue;
    ir_each_block(block, f) {
      ir_each_inst(inst, block) {
        if (inst->op == IR_SYMBOL) vec_push(scratch, work, inst->imm);
        if (inst->op == IR_CALL && inst->call->callee) vec_push(scratch, work, inst->call->callee - 1);
      }
    }
  }
  for (uint32_t i = 0; i < module->symbols.count; i++) {
    if (needed[i]) continue;
    module->symbols.at[i].defined = false;
    module->symbols.at[i].function->blocks.count = 0;
  }
}

static void inline_module(compilation *c, const int32_t *values) {
  inliner in = {c->module, values, arena_new(&c->job->scratch, candidate, c->module->symbols.count), 0};
  bool any_is_wanted = false;
  for (uint32_t symbol = 0; symbol < c->module->symbols.count && !any_is_wanted; symbol++)
    any_is_wanted = body_of(c->module, symbol) && is_wanted(&in, body_of(c->module, symbol));
  if (any_is_wanted) inline_all(&in);
  drop_unused_functions(c->module);
}

const pass inline_pass = {
    .name = "inline",
    .description = "inlines alwaysinline functions, or more, and drops internal ones that nothing uses",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_ABI | IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_LEGAL_OPS | IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_module = inline_module,
};
