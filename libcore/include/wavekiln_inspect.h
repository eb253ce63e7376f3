/* A closer look at a program's functions, for statistics and reports. wavekiln.h includes this. */
#ifndef WAVEKILN_INSPECT_H
#define WAVEKILN_INSPECT_H

#include "wavekiln.h"

#ifdef __cplusplus
extern "C" {
#endif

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

#ifdef __cplusplus
}
#endif

#endif
