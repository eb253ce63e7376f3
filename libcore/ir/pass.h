/* Passes, and the compilation that they work on. */
#ifndef WK_IR_PASS_H
#define WK_IR_PASS_H

#include "ir/ir.h"

typedef struct chip chip;
typedef struct abi_module abi_module;
typedef struct gcn_module gcn_module;
typedef struct r600_module r600_module;

typedef enum target_os { TARGET_OS_AMDHSA, TARGET_OS_MESA3D, TARGET_OS_AMDPAL, TARGET_OS_NONE } target_os;

/* One compile of one module, with the options resolved. The module is a private copy. */
typedef struct compilation {
  job *job;
  ir_module *module;
  const chip *chip;
  target_os os;
  unsigned wave_size;            /* of the functions that call or can be called */
  unsigned max_vgprs, max_sgprs; /* 0: as many as the chip and the function allow */
  unsigned needed_vgprs,
      needed_sgprs;           /* set by a pass that fails for want of them: what would get it further */
  bool verify;                /* check the IR after each pass, and the allocation */
  const struct pass *running; /* the function pass */
  vec(const char *) warnings; /* in the job's arena, each with its place */
  abi_module *abi;            /* the ABI's choices and results */
  gcn_module *gcn;            /* the GCN back end's results */
  r600_module *r600;          /* the R600 back end's */
} compilation;

typedef enum pass_option_type { PASS_BOOLEAN, PASS_INTEGER, PASS_CHOICE } pass_option_type;

typedef struct pass_option {
  const char *name, *description;
  pass_option_type type;
  int32_t initial, min, max;
  const char *const *choices; /* the names of 0 to max */
} pass_option;

/* A pass has one of the two run functions. `options` holds a value for each of its options. */
typedef struct pass {
  const char *name, *description;
  uint32_t needs, refuses, gives, breaks; /* ir_property */
  const pass_option *options;
  unsigned option_count;
  void (*run_on_module)(compilation *c, const int32_t *options);
  void (*run_on_function)(compilation *c, ir_function *f, const int32_t *options);
} pass;

#endif
