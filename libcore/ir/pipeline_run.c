/* Running a pipeline. One function goes through a whole stretch of passes before the next one starts, so
 * that it stays in the cache and its memory can be reused. */
#include <time.h>

#include "ir/pipeline.h"
#include "ir/verify.h"

typedef struct runner {
  compilation *c;
  const pipeline_plan *plan;
  const pipeline_observer *observer;
  u32_vec order; /* symbols, callees first */
} runner;

static ir_function *function_with_body(const ir_module *module, uint32_t symbol) {
  ir_function *f = module->symbols.at[symbol].function;
  return f && f->blocks.count ? f : NULL;
}

/* A step of the walk over the call graph is a symbol to enter or, with this bit, to leave. */
static const uint32_t LEAVE = 1U << 31;

static void push_callees(const ir_function *f, u32_vec *stack) {
  ir_each_block(block, f) {
    for (const ir_inst *inst = block->first; inst; inst = inst->next)
      if (inst->op == IR_CALL && inst->call->callee) vec_push(ir_scratch(f), *stack, inst->call->callee - 1);
  }
}

static bool has_callable_body(const ir_module *module) {
  vec_each(symbol, module->symbols) {
    if (symbol->function && symbol->function->blocks.count && !symbol->function->is_entry) return true;
  }
  return false;
}

/* A post-order of the call graph. It starts from the order before, which still holds for machine code,
 * where calls are no longer generic instructions. */
static void order_functions(runner *r) {
  const ir_module *module = r->c->module;
  job *j = r->c->job;
  bool has_calls = has_callable_body(module);
  bool *entered = arena_new(&j->scratch, bool, module->symbols.count);
  u32_vec stack = {0};
  for (uint32_t symbol = module->symbols.count; symbol--;) vec_push(&j->scratch, stack, symbol);
  while (r->order.count) {
    uint32_t symbol = vec_pop(r->order);
    if (symbol < module->symbols.count) vec_push(&j->scratch, stack, symbol);
  }
  while (stack.count) {
    uint32_t step = vec_pop(stack);
    if (step & LEAVE) {
      vec_push(&j->arena, r->order, step & ~LEAVE);
    } else if (!entered[step] && function_with_body(module, step)) {
      entered[step] = true;
      vec_push(&j->scratch, stack, step | LEAVE);
      if (has_calls) push_callees(function_with_body(module, step), &stack);
    }
  }
  arena_release(&j->scratch);
}

static uint64_t clock_if_observed(const runner *r) {
  struct timespec now;
  if (!r->observer->after_pass || clock_gettime(CLOCK_MONOTONIC, &now)) return 0;
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void report(const runner *r, const pass *p, const ir_function *f, uint64_t started) {
  if (r->observer->after_pass)
    r->observer->after_pass(r->observer->user, p, f, clock_if_observed(r) - started);
}

typedef struct verification {
  const ir_function *f;
  const ir_dialect *dialect;
} verification;

static void run_verifier(job *j, void *data) {
  (void)j;
  const verification *v = data;
  ir_verify(v->f, v->dialect);
}

static void verify_after(const runner *r, const pass *p, const ir_function *f) {
  job *j = r->c->job;
  verification v = {f, r->observer->dialect};
  if ((f->properties & IR_HAS_CODE) || job_run(j, run_verifier, &v)) return;
  j->file = j->function = NULL; /* the verifier's message has the place */
  job_fail(j, "%s (after the pass '%s')", j->message, p->name);
}

static void apply_properties(const pass *p, ir_function *f) {
  f->properties = (f->properties & ~p->breaks) | p->gives;
}

static void run_module_pass(runner *r, const pipeline_step *step) {
  compilation *c = r->c;
  uint64_t started = clock_if_observed(r);
  step->pass->run_on_module(c, step->options);
  c->job->function = NULL;
  vec_each(symbol, c->module->symbols) {
    if (symbol->function) apply_properties(step->pass, symbol->function);
  }
  report(r, step->pass, NULL, started);
  for (uint32_t symbol = 0; c->verify && symbol < c->module->symbols.count; symbol++) {
    const ir_function *f = function_with_body(c->module, symbol);
    if (f) verify_after(r, step->pass, f);
  }
  arena_release(&c->job->scratch);
}

static void release_body(ir_function *f) {
  arena_release(&f->arena);
  f->blocks = (ir_block_vec){0};
  memset(&f->values, 0, sizeof f->values);
  memset(&f->slots, 0, sizeof f->slots);
  memset(&f->constants, 0, sizeof f->constants);
}

/* The function passes that follow a number of module passes. */
typedef struct stretch {
  uint32_t first, end;
} stretch;

static stretch stretch_after(const pipeline *steps, unsigned module_passes) {
  stretch s = {0};
  for (; module_passes; s.first++) module_passes -= steps->at[s.first].pass->run_on_module != NULL;
  for (s.end = s.first; s.end < steps->count && !steps->at[s.end].pass->run_on_module;) s.end++;
  return s;
}

/* The last exception wins. */
static const pipeline *pipeline_of(const pipeline_plan *plan, const char *function) {
  for (uint32_t i = plan->exceptions.count; i--;)
    if (!strcmp(plan->exceptions.at[i].function, function)) return &plan->exceptions.at[i].steps;
  return &plan->steps;
}

/* A pass may put a fresh function in the symbol's place, so each step looks it up again. */
static void run_function_passes(runner *r, uint32_t symbol, unsigned module_passes) {
  compilation *c = r->c;
  const pipeline *steps = pipeline_of(r->plan, c->module->symbols.at[symbol].name);
  ir_function *f = function_with_body(c->module, symbol);
  for (stretch s = stretch_after(steps, module_passes); f && s.first < s.end; s.first++) {
    const pipeline_step *step = &steps->at[s.first];
    uint64_t started = clock_if_observed(r);
    c->job->function = f->name;
    c->running = step->pass;
    job_poll_now(c->job);
    step->pass->run_on_function(c, f, step->options);
    f = function_with_body(c->module, symbol);
    if (f) apply_properties(step->pass, f);
    if (f) report(r, step->pass, f, started);
    if (f && c->verify) verify_after(r, step->pass, f);
    arena_release(&c->job->scratch);
  }
  c->job->function = NULL;
  if (f && (f->properties & IR_HAS_CODE)) release_body(f);
}

void pipeline_run(compilation *c, const pipeline_plan *plan, const pipeline_observer *observer) {
  runner r = {.c = c, .plan = plan, .observer = observer};
  for (unsigned module_passes = 0;; module_passes++) {
    stretch common = stretch_after(&plan->steps, module_passes);
    if (common.first < common.end || plan->exceptions.count) {
      order_functions(&r);
      vec_each(symbol, r.order) run_function_passes(&r, *symbol, module_passes);
    }
    if (common.end == plan->steps.count) return;
    run_module_pass(&r, &plan->steps.at[common.end]);
  }
}
