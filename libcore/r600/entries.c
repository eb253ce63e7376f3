/* Inlines whatever the entry points of a module still call, and leaves only them. */
#include "abi/lower.h"
#include "ir/pipeline.h"
#include "opt/passes.h"
#include "r600/machine.h"
#include "r600/passes.h"

static bool calls_itself(const ir_module *module, uint32_t first) {
  arena *scratch = &module->job->scratch;
  uint8_t *seen = arena_new(scratch, uint8_t, module->symbols.count);
  u32_vec work = {0};
  vec_push(scratch, work, first);
  while (work.count) {
    const ir_function *f = module->symbols.at[vec_pop(work)].function;
    ir_each_block(block, f) {
      ir_each_inst(inst, block) {
        uint32_t callee = inst->op == IR_CALL ? inst->call->callee : 0;
        if (!callee) continue;
        if (callee - 1 == first) return true;
        if (!seen[callee - 1]) vec_push(scratch, work, callee - 1);
        seen[callee - 1] = true;
      }
    }
  }
  return false;
}

static _Noreturn void refuse_call(const compilation *c, const ir_function *f, const ir_inst *call) {
  if (!call->call->callee)
    ir_fail(f, call, "%s has no calls, and an indirect one cannot be inlined", c->chip->name);
  const ir_symbol *callee = &c->module->symbols.at[call->call->callee - 1];
  const char *reason = !callee->defined                        ? "it is external"
                       : callee->function->is_entry            ? "it is an entry point"
                       : callee->function->signature->variadic ? "it is variadic"
                       : calls_itself(c->module, call->call->callee - 1)
                           ? "it is recursive"
                           : "it is too large, or has another type";
  ir_fail(f, call, "%s has no calls, and '%s' cannot be inlined: %s", c->chip->name, callee->name, reason);
}

/* There is no C library to link, so its float functions stand for the operations. */
static bool replace_library_call(ir_function *f, ir_inst *call) {
  static const struct {
    const char *name;
    ir_op op;
  } known[] = {{"fabsf", IR_FABS}, {"floorf", IR_FLOOR},    {"ceilf", IR_CEIL},        {"truncf", IR_FTRUNC},
               {"rintf", IR_RINT}, {"nearbyintf", IR_RINT}, {"roundf", IR_ROUND},      {"sqrtf", IR_SQRT},
               {"sinf", IR_SIN},   {"cosf", IR_COS},        {"exp2f", IR_EXP2},        {"log2f", IR_LOG2},
               {"fminf", IR_FMIN}, {"fmaxf", IR_FMAX},      {"copysignf", IR_COPYSIGN}};
  const ir_symbol *callee = call->call->callee ? &f->module->symbols.at[call->call->callee - 1] : NULL;
  const ir_signature *signature = call->call->signature;
  if (!callee || callee->defined || signature->result.type->kind != IR_TYPE_FLOAT ||
      signature->result.type->bits != 32)
    return false;
  for (uint32_t i = 0; i < signature->param_count; i++) {
    if (!ir_type_equal(signature->params[i].type, signature->result.type)) return false;
  }
  for (size_t i = 0; i < COUNT_OF(known); i++) {
    if (strcmp(known[i].name, callee->name) || ir_generic_ops[known[i].op].src_count != call->src_count - 1)
      continue;
    ir_builder b = ir_before(f, call);
    ir_resolve_sources(f, call);
    ir_value srcs[] = {ir_src(call, 1), ir_src(call, call->src_count - 1U)};
    ir_replace(f, ir_def(call, 0), ir_build(&b, known[i].op, 32, 0, call->src_count - 1U, srcs));
    ir_remove(f, call);
    return true;
  }
  return false;
}

static void prepare_entry(const compilation *c, ir_function *f) {
  bool changed = false, has_flat = false;
  f->flushes_f32 = true;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      has_flat |= inst->op >= IR_LOAD && inst->op <= IR_MEMSET && inst->memory.space == IR_SPACE_FLAT;
      has_flat |=
          (inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE) && inst->source_memory.space == IR_SPACE_FLAT;
      if (inst->op != IR_CALL || abi_custom_input_name(f, inst)) continue;
      if (!replace_library_call(f, inst)) refuse_call(c, f, inst);
      changed = true;
    }
  }
  if (changed) ir_sweep(f);
  if (has_flat) r600_resolve_flat_accesses(f);
}

static void warn_of_dropped(compilation *c, const ir_symbol *symbol) {
  arena *a = &c->job->arena;
  const char *text = arena_format(a, "%s: the external function '%s' leaves no symbol, since %s has no calls",
                                  c->module->name, symbol->name, c->chip->name);
  vec_push(a, c->warnings, text);
}

static void inline_the_rest(compilation *c) {
  int32_t settings[PASS_MAX_OPTIONS];
  for (unsigned i = 0; i < inline_pass.option_count; i++) settings[i] = inline_pass.options[i].initial;
  settings[pass_option_named(c->job, &inline_pass, "everything")] = true;
  inline_pass.run_on_module(c, settings);
}

static void keep_entries(compilation *c, const int32_t *options) {
  (void)options;
  if (c->os != TARGET_OS_NONE)
    job_fail(c->job, "%s runs no code for the os '%s'", c->chip->name, abi_os_names[c->os]);
  inline_the_rest(c);
  c->r600 = arena_new(&c->job->arena, r600_module, 1);
  c->r600->programs = arena_new(&c->job->arena, r600_program *, c->module->symbols.count);
  vec_each(symbol, c->module->symbols) {
    if (symbol->function && symbol->defined && symbol->function->is_entry) prepare_entry(c, symbol->function);
  }
  vec_each(symbol, c->module->symbols) {
    if (!symbol->function || symbol->function->is_entry) continue;
    if (symbol->defined && symbol->linkage != IR_LINK_INTERNAL) warn_of_dropped(c, symbol);
    symbol->defined = false;
    symbol->function->blocks.count = 0;
  }
}

const pass r600_entries_pass = {
    .name = "keep-entries",
    .description =
        "inlines or refuses the calls that are left, and drops the functions that are no entry points",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_ABI,
    .gives = IR_HAS_ONLY_ENTRIES,
    .breaks = IR_HAS_LEGAL_OPS | IR_HAS_CANONICAL_CFG,
    .run_on_module = keep_entries,
};
