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

#ifdef __cplusplus
}
#endif

#endif
