/* Runs a small kernel on the interpreter before and after expansion. Each work-item has a record of its own
 * in one buffer, which it reads and writes. */
#ifndef WK_TESTS_EXPAND_BENCH_H
#define WK_TESTS_EXPAND_BENCH_H

#include <stdio.h>
#include <stdlib.h>

#include "expand/target.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/interp.h"
#include "ir/type.h"
#include "ir/verify.h"
#include "target/chip.h"

typedef struct bench {
  const char *target_name;
  expand_target target;
  uint64_t random_state;
  unsigned trials, failures;
  /* Of the running trial. */
  job *job;
  ir_builder b;
  ir_value record; /* its address */
  unsigned items, record_bytes;
  uint8_t *input, *before, *after;
} bench;

static const ir_memory in_record = {.space = IR_SPACE_GLOBAL, .align_log2 = 4};

static inline uint64_t draw(bench *t) {
  uint64_t x = t->random_state += 0x9e3779b97f4a7c15ULL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}

static inline unsigned draw_below(bench *t, unsigned limit) { return (unsigned)(draw(t) % limit); }

static inline void begin_kernel(bench *t, unsigned items, unsigned record_bytes) {
  arena *a = &t->job->arena;
  unsigned bits = t->target.word_bits;
  ir_param *param = arena_new(a, ir_param, 1);
  param->type = ir_type_pointer(a, IR_SPACE_GLOBAL, bits);
  ir_signature *signature = arena_new(a, ir_signature, 1);
  *signature =
      (ir_signature){"amdgpu_kernel", {.type = ir_type_scalar(a, IR_TYPE_VOID, 0)}, param, 1, 1, false};
  ir_module *module = ir_module_new(t->job, "bench");
  ir_function *f = ir_function_new(module, "k", signature);
  f->is_entry = true;
  vec_push(a, module->symbols, (ir_symbol){.name = "k", .defined = true, .function = f});
  t->b = ir_at_end(f, ir_block_new(f));
  ir_value base = ir_new_def(f, ir_emit(&t->b, IR_PARAMS, 1, 0, NULL), 0, bits);
  ir_value offset =
      ir_op2_imm(&t->b, IR_MUL, ir_build(&t->b, IR_INPUT, 32, IR_INPUT_GROUP_ID_X, 0, NULL), record_bytes);
  t->record = ir_op2(&t->b, IR_ADD, base, ir_resize(&t->b, IR_ZEXT, bits, offset));
  t->items = items;
  t->record_bytes = record_bytes;
  t->input = arena_new(a, uint8_t, items *record_bytes);
}

static inline uint8_t *interpreted(bench *t) {
  size_t size = (size_t)t->items * t->record_bytes;
  sim_argument records = {SIM_ARGUMENT_BUFFER, .bytes = arena_copy(&t->job->arena, t->input, size),
                          .size = size};
  sim_launch launch = {1, {t->items}, {1}, .arguments = &records, .argument_count = 1};
  ir_interpret(t->job, t->b.f->module, "k", &launch, 64);
  return records.bytes;
}

static inline void run_before_and_after(bench *t) {
  ir_function *f = t->b.f;
  ir_emit(&t->b, IR_RETURN, 0, 0, NULL);
  ir_analyse_cfg(f);
  ir_sweep(f);
  t->before = interpreted(t);
  expand_function(f, &t->target);
  ir_verify(f, NULL);
  t->after = interpreted(t);
}

static inline void run_trial(bench *t, void (*body)(job *j, void *data), void *data,
                             const char *description) {
  job j;
  job_init(&j, allocator_default());
  t->job = &j;
  t->trials++;
  if (!job_run(&j, body, data) && t->failures++ < 100)
    printf("%s: %s: %s\n", t->target_name, description, j.message);
  t->job = NULL;
  job_end(&j);
}

/* The oldest chip, the oldest of them with halves, the newest, and one cut down to 32-bit registers. */
static inline int run_on_every_target(void (*trials)(bench *t)) {
  static const char *const chips[] = {"tahiti", "fiji", "gfx1200", "tahiti"};
  bench t = {0};
  for (unsigned i = 0; i < COUNT_OF(chips); i++) {
    expand_describe_gcn(&t.target, chip_find(chips[i]), i == 2 ? TARGET_OS_AMDHSA : TARGET_OS_NONE);
    t.target_name = i == 3 ? "32-bit" : chips[i];
    if (i == 3) t.target.word_bits = 32;
    trials(&t);
  }
  printf("%u trials, %u failed\n", t.trials, t.failures);
  return t.failures != 0;
}

#endif
