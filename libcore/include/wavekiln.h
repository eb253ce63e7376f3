/* Wavekiln, an AMD GPU compiler back end. This header declares the whole library, for C and C++;
 * docs/c-api.md is its manual.
 *
 * The library has no global state, and never exits, aborts or prints. A context is for one thread at a
 * time. Modules and programs never change once made, so any number of contexts may use them at once, and
 * they may outlive the context that made them. Every *_free function accepts null.
 *
 * A result described as "borrowed" belongs to the context, and lasts until the end of the next call that
 * takes that context.
 *
 * Structures and enumerators keep their layout and values. What is new comes as a new function, or as an
 * option, limit or figure with a new name. */
#ifndef WAVEKILN_H
#define WAVEKILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wavekiln_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WK_API __attribute__((visibility("default")))

typedef struct wk_context wk_context;
typedef struct wk_options wk_options;
typedef struct wk_module wk_module;   /* input, ready to compile */
typedef struct wk_program wk_program; /* a code object */

typedef enum wk_status {
  WK_OK,
  WK_FAILED,    /* bad input, a fault in simulated code, or no memory */
  WK_MISUSE,    /* an unknown name or a value out of range; the message names the nearest valid choice */
  WK_CANCELLED, /* by wk_context_cancel, or by the options' cancel check */
  WK_TIMED_OUT, /* past the limit "time_ms" or the option "time_limit_ms" */
} wk_status;

typedef struct wk_bytes {
  const char *data;
  size_t size;
} wk_bytes;

typedef struct wk_figure {
  const char *name;
  uint64_t value;
} wk_figure;

typedef struct wk_figures {
  const wk_figure *at;
  size_t count;
} wk_figures;

typedef struct wk_names {
  const char *const *at;
  size_t count;
} wk_names;

/* "MAJOR.MINOR.PATCH" */
WK_API const char *wk_version(void);

/* Contexts. */

/* The contract of lua_Alloc: a new size of 0 frees, and null means that there is no memory. */
typedef void *wk_allocator(void *user, void *block, size_t old_size, size_t new_size);

/* A null allocator means the C library's. A handle is freed with the allocator that made it, on whichever
 * thread frees it. Returns null if there is no memory. */
WK_API wk_context *wk_context_new(wk_allocator *allocate, void *user);
WK_API void wk_context_free(wk_context *context);
/* Why the latest failed call failed, as "file:line: in function 'name': cause", as far as that is known. */
WK_API const char *wk_context_error(const wk_context *context);

typedef enum wk_severity { WK_SEVERITY_ERROR, WK_SEVERITY_WARNING } wk_severity;

/* The strings last until the handler returns. */
typedef struct wk_diagnostic {
  wk_severity severity;
  const char *text;            /* the place and the cause, as wk_context_error gives them */
  const char *file, *function; /* null if not known */
  uint32_t line;               /* from 1; 0 if not known */
  const char *cause;
} wk_diagnostic;

/* Hears of every failed call and every warning, before the call returns. It must not use the context. */
typedef void wk_diagnostic_handler(void *user, const wk_diagnostic *diagnostic);
WK_API void wk_context_on_diagnostic(wk_context *context, wk_diagnostic_handler *handler, void *user);

/* Makes the context's running call return WK_CANCELLED soon, and its later calls at once, until
 * wk_context_resume. These two alone are safe from any thread and from a signal handler. */
WK_API void wk_context_cancel(wk_context *context);
WK_API void wk_context_resume(wk_context *context);

/* Limits on each call: "input_mib", "memory_mib", "time_ms", "llvm_memory_mib" and "llvm_time_ms". A value of
 * 0 brings back the default. docs/limits.md describes them. */
WK_API wk_status wk_context_set_limit(wk_context *context, const char *name, uint64_t value);
/* The limits in force. They belong to the context, and follow its changes. */
WK_API wk_figures wk_context_limits(const wk_context *context);

/* Chips. */

typedef struct wk_chip {
  const char *name, *generation;
  bool wave32, wave64;
  bool native; /* false if only the llvm engine compiles for it */
} wk_chip;

/* False once `index` is past the last chip. */
WK_API bool wk_chip_at(size_t index, wk_chip *description);

/* Compile options. docs/lua.md lists their names and values. Once set, they serve any number of contexts at
 * once. */

WK_API wk_status wk_options_new(wk_context *context, wk_options **options);
WK_API void wk_options_free(wk_options *options);
/* `value` is a name, a decimal integer, "true" or "false". A pass's option is called "PASS.OPTION". */
WK_API wk_status wk_options_set(wk_context *context, wk_options *options, const char *name,
                                const char *value);

/* Sets `convention`, `environment` or `bindings`. The field must last as long as the options are used. */
WK_API wk_status wk_options_set_field(wk_context *context, wk_options *options, const char *name,
                                      const wk_field *value);

/* The built-ins of a group ("conventions", "splits" or "environments") as a table by name, or null if there
 * is no such group. They last as long as the library. */
WK_API const wk_field *wk_abi_builtins(const char *group);
/* Fills in what a definition of that group takes from its `base`, and checks the form of each field. How
 * the fields fit together is checked where the definition is used. Borrowed. */
WK_API wk_status wk_abi_resolve(wk_context *context, const char *group, const wk_field *definition,
                                const wk_field **resolved);
/* Where the parameters and the result of a signature in LLVM's syntax go under the options, which must
 * name a chip: in the environment for a kernel, else under the convention. Borrowed. */
WK_API wk_status wk_abi_layout(wk_context *context, const wk_options *options, const char *signature,
                               const wk_field **layout);

/* One run of one pass. The strings last until the observer returns. */
typedef struct wk_pass_event {
  const char *pass;
  const char *function; /* null for a pass over the whole module */
  const char *ir;       /* the result as text if the option print_after selects the pass, else null */
  uint64_t nanoseconds;
} wk_pass_event;

/* Returning false fails the compile. */
typedef bool wk_pass_observer(void *user, const wk_pass_event *event);
WK_API void wk_options_observe(wk_options *options, wk_pass_observer *observer, void *user);

/* Asked about once a millisecond during a compile, on its thread. Returning true cancels the compile. It must
 * not use the context. */
typedef bool wk_cancel_check(void *user);
WK_API void wk_options_cancel_when(wk_options *options, wk_cancel_check *check, void *user);

/* Modules. The format is told by content. `name` is what error messages call the input. */

WK_API wk_status wk_module_parse(wk_context *context, wk_bytes input, const char *name, wk_module **module);
WK_API void wk_module_free(wk_module *module);
/* The module in Wavekiln's own IR text, which wk_module_parse reads back. Borrowed. */
WK_API wk_status wk_module_ir(wk_context *context, const wk_module *module, wk_bytes *text);

/* Programs. */

WK_API wk_status wk_compile(wk_context *context, const wk_module *module, const wk_options *options,
                            wk_program **program);
/* Makes a program of a code object from any compiler. `name` may be null. */
WK_API wk_status wk_program_load(wk_context *context, wk_bytes object_bytes, const char *name,
                                 wk_program **program);
/* Makes a relocatable program of a listing. `name` may be null, and so may `chip_name` if the text names it.
 */
WK_API wk_status wk_assemble(wk_context *context, wk_bytes text, const char *name, const char *chip_name,
                             wk_program **program);
/* Joins relocatable code objects into a loadable one. */
WK_API wk_status wk_link(wk_context *context, const wk_bytes *objects, size_t count, wk_program **program);
WK_API void wk_program_free(wk_program *program);
/* The ELF code object, which lasts as long as the program. */
WK_API wk_bytes wk_program_bytes(const wk_program *program);
/* What the compile warned of, as "file: cause". They last as long as the program. */
WK_API wk_names wk_program_warnings(const wk_program *program);
/* How to launch an entry point that was compiled from SPIR-V; docs/bindings.md has the fields. `entry` may
 * be null if there is only one. The result lasts as long as the program. */
WK_API wk_status wk_program_reflect(wk_context *context, const wk_program *program, const char *entry,
                                    const wk_field **reflection);
/* The instructions of a function, or of the only entry if `function` is null. Borrowed. */
WK_API wk_status wk_program_code(wk_context *context, const wk_program *program, const char *function,
                                 wk_bytes *code);
/* A listing that llvm-mc assembles. Borrowed. */
WK_API wk_status wk_program_asm(wk_context *context, const wk_program *program, wk_bytes *text);
/* The names of the kernels. Borrowed. */
WK_API wk_status wk_program_kernels(wk_context *context, const wk_program *program, wk_names *kernels);
/* Instructions, registers, memory and occupancy of a kernel or another function. Borrowed. */
WK_API wk_status wk_program_stats(wk_context *context, const wk_program *program, const char *function,
                                  wk_figures *stats);

/* The chip that the program is for. The strings last as long as the library. */
WK_API wk_status wk_program_chip(wk_context *context, const wk_program *program, wk_chip *description);

/* How many waves each resource leaves room for, what would gain one, and the chip's limits. docs/shaders.md
 * lists the figures. Borrowed. */
WK_API wk_status wk_program_occupancy(wk_context *context, const wk_program *program, const char *function,
                                      wk_figures *occupancy);

typedef struct wk_listed_instruction {
  const char *text;
  uint32_t offset;    /* in bytes from the function's first */
  int64_t target;     /* the offset that a branch goes to, or -1 */
  bool falls_through; /* the next one may follow it */
  /* The rest is known only of code that was compiled with the option write-stream.annotate. */
  bool is_annotated;
  const char *file; /* null if the input gave it no place */
  uint32_t line;
  uint32_t live_vgprs, live_sgprs;
} wk_listed_instruction;

typedef struct wk_listing {
  const wk_listed_instruction *at;
  size_t count;
} wk_listing;

/* A function's instructions, one by one. Fails for the R600 family, whose code is in clauses. Borrowed. */
WK_API wk_status wk_program_instructions(wk_context *context, const wk_program *program, const char *function,
                                         wk_listing *listing);

/* Running kernels. */

typedef enum wk_argument_kind {
  WK_BUFFER,  /* `data` and `size`, changed in place; equal `data` are the same memory */
  WK_SHARED,  /* `size` bytes of work-group memory */
  WK_VALUE,   /* `data` and `size`: the exact bytes of a by-value argument, only read */
  WK_INTEGER, /* `integer`, converted to the parameter's type */
  WK_FLOAT,   /* `real`, likewise */
  WK_IMAGE,   /* `image`, with its pixels in `data` and `size`, changed in place */
  WK_SAMPLER, /* `sampler` */
} wk_argument_kind;

/* Rows follow each other with no padding. docs/lua.md lists the names; null picks the default. */
typedef struct wk_image {
  uint32_t width, height;
  const char *channels, *type;
} wk_image;

typedef struct wk_sampler {
  bool normalized;
  const char *filter, *addressing;
} wk_sampler;

typedef struct wk_argument {
  wk_argument_kind kind;
  const char *name; /* of an input */
  void *data;
  size_t size;
  int64_t integer;
  double real;
  wk_image image;
  wk_sampler sampler;
} wk_argument;

/* Zero picks the default of every field but `dimensions` and `grid`. */
typedef struct wk_launch {
  unsigned dimensions; /* 1 to 3 */
  uint32_t grid[3];    /* in work-items */
  uint32_t group[3];
  uint64_t offset[3];
  const wk_argument *arguments;
  size_t argument_count;
  const wk_argument *inputs; /* values, by name, for what the kernel's environment adds */
  size_t input_count;
  uint64_t max_steps;   /* instructions that one work-group may run */
  uint32_t stack_bytes; /* per work-item, for a kernel whose stack size is not static */
  uint32_t wave_size;   /* what lane operations see in the interpreter: 32 or 64 */
} wk_launch;

/* The size of an image's pixels. */
WK_API wk_status wk_image_size(wk_context *context, const wk_image *image, uint64_t *size);
/* Runs a kernel's machine code on the simulator. `counters` may be null, and is borrowed. */
WK_API wk_status wk_program_run(wk_context *context, const wk_program *program, const char *kernel,
                                const wk_launch *launch, wk_figures *counters);
/* Runs a kernel's IR on the interpreter, for no chip in particular. */
WK_API wk_status wk_module_interpret(wk_context *context, const wk_module *module, const char *kernel,
                                     const wk_launch *launch);

/* Passes and pipelines; docs/pipelines.md is the manual.
 *
 * A pipeline is text, set as the option "pipeline": a built-in's name, or steps in order, as in
 * "inline, simplify, unroll(OPTION=VALUE OPTION=VALUE), ...". The option "pipeline@NAME" gives the function
 * NAME a pipeline of its own. Where the options name no chip, the functions below assume a GCN one. */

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
