/* Wavekiln, an AMD GPU compiler back end.
 *
 * The library has no global state, and never exits, aborts or prints. A context is for one thread at a
 * time. Modules and programs never change once made, so any number of contexts may use them at once, and
 * they may outlive the context that made them. Every *_free function accepts null.
 *
 * A result described as "borrowed" belongs to the context, and lasts until the end of the next call that
 * takes that context. */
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
  WK_FAILED, /* bad input, a fault in simulated code, or no memory */
  WK_MISUSE, /* an unknown name or a value out of range; the message names the nearest valid choice */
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

/* A null allocator means the C library's. Returns null if there is no memory. */
WK_API wk_context *wk_context_new(wk_allocator *allocate, void *user);
WK_API void wk_context_free(wk_context *context);
/* Why the latest failed call failed, as "file:line: in function 'name': cause", as far as that is known. */
WK_API const char *wk_context_error(const wk_context *context);

/* Chips. */

typedef struct wk_chip {
  const char *name, *generation;
  bool wave32, wave64;
  bool native; /* false if only the llvm engine compiles for it */
} wk_chip;

/* False once `index` is past the last chip. */
WK_API bool wk_chip_at(size_t index, wk_chip *description);

/* Compile options. docs/lua.md lists their names and values. */

WK_API wk_status wk_options_new(wk_context *context, wk_options **options);
WK_API void wk_options_free(wk_options *options);
/* `value` is a name, a decimal integer, "true" or "false". A pass's option is called "PASS.OPTION". */
WK_API wk_status wk_options_set(wk_context *context, wk_options *options, const char *name,
                                const char *value);

/* Sets `convention` or `environment`. The field must last as long as the options are used. */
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
/* A listing that llvm-mc assembles. Borrowed. */
WK_API wk_status wk_program_asm(wk_context *context, const wk_program *program, wk_bytes *text);
/* The names of the kernels. Borrowed. */
WK_API wk_status wk_program_kernels(wk_context *context, const wk_program *program, wk_names *kernels);
/* Instructions, registers, memory and occupancy of a kernel or another function. Borrowed. */
WK_API wk_status wk_program_stats(wk_context *context, const wk_program *program, const char *function,
                                  wk_figures *stats);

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

#ifdef __cplusplus
}
#endif

#include "wavekiln_inspect.h"
#include "wavekiln_passes.h"

#endif
