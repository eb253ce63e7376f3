/* Passes and pipelines. Included by wavekiln.h; docs/pipelines.md is the manual.
 *
 * A pipeline is text, set as the option "pipeline": a built-in's name, or steps in order, as in
 * "inline, simplify, unroll(OPTION=VALUE OPTION=VALUE), ...". The option "pipeline@NAME" gives the function
 * NAME a pipeline of its own. Where the options name no chip, the functions below assume a GCN one. */
#ifndef WAVEKILN_PASSES_H
#define WAVEKILN_PASSES_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wk_option_type { WK_OPTION_BOOLEAN, WK_OPTION_INTEGER, WK_OPTION_CHOICE } wk_option_type;

typedef struct wk_pass_option {
  const char *name, *description;
  wk_option_type type;
  int32_t initial, min, max;
  const char *const *choices; /* the names of 0 to max */
} wk_pass_option;

typedef struct wk_pass {
  const char *name, *description;
  bool whole_module; /* else it runs on one function at a time */
  wk_names needs, refuses, gives, breaks;
  const wk_pass_option *options;
  size_t option_count;
} wk_pass;

/* Every pass that a pipeline for the options' chip may name. Borrowed. */
WK_API wk_status wk_list_passes(wk_context *context, const wk_options *options, const wk_pass **passes,
                                size_t *count);
/* The steps of the options' pipeline, each with the settings that differ from its pass's initial ones.
 * Their order is not checked. Borrowed. */
WK_API wk_status wk_pipeline_steps(wk_context *context, const wk_options *options, wk_names *steps);
/* WK_MISUSE, naming the pass and the property, unless the options' pipelines lead to an object. */
WK_API wk_status wk_pipeline_check(wk_context *context, const wk_options *options);
/* The module after the options' pipeline, which must leave generic code with no ABI. */
WK_API wk_status wk_module_transform(wk_context *context, const wk_module *module, const wk_options *options,
                                     wk_module **result);

/* Passes of the host's. */

/* The function that a pass is running on. It lasts until the pass returns. */
typedef struct wk_function wk_function;

typedef enum wk_stage {
  WK_STAGE_GENERIC, /* changes generic code; "expand" must come later */
  WK_STAGE_MACHINE, /* changes machine code, between "select" and "exec-masks" */
  WK_STAGE_INSPECT, /* only reads, anywhere before the instructions are written out */
} wk_stage;

typedef struct wk_host_pass {
  const char *name, *description;
  wk_stage stage;
  /* Called for each function. Returning false fails the compile, and so does code that does not verify. */
  bool (*run)(void *user, wk_function *function);
  void *user;
} wk_host_pass;

/* Lets the options' pipelines name the pass. The strings are copied. */
WK_API wk_status wk_options_add_pass(wk_context *context, wk_options *options, const wk_host_pass *host);

/* Blocks are numbered from 0. Instructions and values have ids, and 0 is none. A call that is refused returns
 * WK_MISUSE, with the cause in the compiling context. Lists and text last until the next wk_ir_ call. */

typedef struct wk_ids {
  const uint32_t *at;
  size_t count;
} wk_ids;

typedef struct wk_function_info {
  const char *name;
  bool is_kernel, is_machine;
  uint32_t block_count;
} wk_function_info;

typedef struct wk_block_info {
  uint32_t first, last;
  wk_ids predecessors, successors;
  uint32_t loop_depth;
} wk_block_info;

/* Names are those of the IR's text. */
typedef struct wk_instruction_info {
  const char *op, *variant, *space; /* the last two may be null */
  uint32_t block, previous, next;
  wk_ids results, sources;
  wk_names flags;
  uint32_t immediate;
  int32_t offset;
  bool commutes, has_effect, has_modifiers;
} wk_instruction_info;

typedef struct wk_value_info {
  uint32_t bits, definition, uses;
  bool is_constant, is_divergent;
  uint64_t constant;
  const char *bank; /* null outside machine code */
} wk_value_info;

WK_API wk_function_info wk_ir_function(const wk_function *function);
WK_API wk_status wk_ir_block(wk_function *function, uint32_t block, wk_block_info *info);
WK_API wk_status wk_ir_instruction(wk_function *function, uint32_t instruction, wk_instruction_info *info);
WK_API wk_status wk_ir_value(wk_function *function, uint32_t value, wk_value_info *info);
/* Of the whole function if `instruction` is 0. */
WK_API wk_status wk_ir_text(wk_function *function, uint32_t instruction, wk_bytes *text);

WK_API wk_status wk_ir_constant(wk_function *function, uint64_t constant, unsigned bits, uint32_t *value);
/* `operation` is an instruction's text less its operands. `bits` is the result's width, or 0 for the usual
 * one. Generic code is folded, so `result` may be a constant or an older value. */
WK_API wk_status wk_ir_build(wk_function *function, uint32_t before, const char *operation, wk_ids sources,
                             unsigned bits, uint32_t *result);
/* Makes every use of `value` a use of `replacement`. Unused code is dropped when the pass ends. */
WK_API wk_status wk_ir_replace(wk_function *function, uint32_t value, uint32_t replacement);
WK_API wk_status wk_ir_set_source(wk_function *function, uint32_t instruction, size_t index, uint32_t value);
WK_API wk_status wk_ir_remove(wk_function *function, uint32_t instruction);
/* Checks now what is checked when the pass ends. */
WK_API wk_status wk_ir_verify(wk_function *function);

#ifdef __cplusplus
}
#endif

#endif
