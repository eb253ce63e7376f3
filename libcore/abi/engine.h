/* The layout engine: conventions and environments, and the layouts that they give to signatures. It knows
 * no function bodies. */
#ifndef WK_ABI_ENGINE_H
#define WK_ABI_ENGINE_H

#include "abi/split.h"
#include "ir/pass.h"
#include "target/chip.h"

/* Conventions. */

typedef enum abi_overflow {
  ABI_OVERFLOW_ERROR,
  ABI_OVERFLOW_STACK,
  ABI_OVERFLOW_VGPR,
  ABI_OVERFLOW_LANES,
} abi_overflow;

/* Registers that are set aside for something with a name. */
typedef struct abi_assignment {
  const char *name;
  regset registers;
} abi_assignment;

typedef vec(abi_assignment) abi_assignments;

typedef struct abi_convention {
  field_reader reader; /* of its resolved definition */
  const char *name;
  const abi_policy *split;
  regset vgpr_args, sgpr_args, vgpr_results, sgpr_results, preserved, reserved;
  abi_overflow sgpr_overflow, vgpr_overflow, result_overflow;
  abi_assignments pinned; /* by parameter number from 1, or "result" */
  abi_assignments inputs;
  uint16_t return_address, stack_pointer, frame_pointer, scratch_descriptor, lane_register;
  uint32_t stack_align, parameter_align; /* in bytes, and in VGPRs */
  abi_waiter waiter;
  abi_exit exit;
  abi_stage stage; /* ABI_STAGE_KERNEL for one of callable functions */
  /* From abi_convention_for. */
  const wk_field *definition;
  abi_inputs named_inputs;
  uint16_t input_registers[ABI_INPUT_COUNT];
} abi_convention;

extern const char *const abi_waiter_names[];
extern const char *const abi_exit_names[];

/* Checks the form of each field, but not how they fit together or on a chip. */
abi_convention *abi_convention_read(job *j, const wk_field *definition);
/* The checked convention for the module's chip. Equal definitions give the same one. */
const abi_convention *abi_convention_for(abi_module *m, const wk_field *definition);
const abi_convention *abi_default_convention(abi_module *m, const char *llvm_name);

/* Environments. */

typedef enum abi_condition {
  ABI_ALWAYS,
  ABI_IF_PRINTF,
  ABI_IF_DYNAMIC_LDS,
  ABI_IF_NO_APERTURES
} abi_condition;

typedef struct abi_hidden {
  const char *name;
  const char *unless; /* a function attribute that leaves it out, or null */
  abi_condition only;
  uint32_t offset, size;
} abi_hidden;

typedef vec(abi_hidden) abi_hidden_vec;

typedef enum abi_preload_rule { ABI_PRELOAD_NONE, ABI_PRELOAD_INREG, ABI_PRELOAD_ALL } abi_preload_rule;

typedef struct abi_environment {
  field_reader reader; /* of its resolved definition */
  const char *name;
  target_os os;
  uint32_t code_object_version;
  abi_scratch_source scratch, stage_scratch;
  abi_preload_rule preload;
  abi_inputs user_sgprs;               /* those that it can supply */
  abi_preload inputs[ABI_INPUT_COUNT]; /* names and sizes; the name is null past the last custom one */
  abi_hidden_vec header, hidden;       /* in front of the explicit arguments, and behind; by offset */
  uint32_t header_bytes, hidden_bytes, hidden_align;
  bool has_stages, has_custom_hidden, lists_unused_hidden;
} abi_environment;

extern const char *const abi_os_names[];

const abi_environment *abi_environment_read(job *j, const wk_field *definition);
/* `version` is the module's amdhsa_code_object_version flag, or null. */
const abi_environment *abi_default_environment(job *j, target_os os, const char *version);
bool abi_is_kernel(const ir_signature *signature);
const abi_hidden *abi_find_hidden(const abi_hidden_vec *fields, const char *name);
/* ABI_INPUT_COUNT if there is none of that name. */
abi_input abi_find_input(const abi_environment *environment, const char *name);

/* Layouts. */

/* On chips that keep group ids in trap temporaries. */
enum { ABI_GROUP_ID_X_REGISTER = REG_TTMP0 + 9, ABI_GROUP_ID_YZ_REGISTER = REG_TTMP0 + 7 };

typedef struct abi_known_layout {
  const abi_convention *convention;
  unsigned wave_size;
  const char *signature;
  abi_inputs inputs;
  const abi_split *splits; /* the result's, then the parameters' */
  const abi_layout *layout;
} abi_known_layout;

struct abi_module {
  job *job;
  const chip *chip;
  unsigned wave_size; /* of the function at hand */
  const abi_environment *environment;
  const wk_field *choice; /* the option `convention`, or null */
  vec(const abi_convention *) conventions;
  vec(abi_known_layout) layouts;
};

/* Without calls, only entries get a layout. Such a chip has no SGPRs or frame registers either. */
static inline bool abi_has_calls(const abi_module *m) { return m->chip->architecture == CHIP_GCN; }

/* The inputs that a caller can hand to a callee on the module's chip. */
abi_inputs abi_passable_inputs(const abi_module *m);

/* Of a callable function that takes `inputs`. Those that the convention has no register for follow the
 * arguments. Variadic arguments make no difference. */
const abi_layout *abi_function_layout(abi_module *m, const abi_convention *convention,
                                      const ir_signature *signature, abi_inputs inputs);

/* The two steps of that: the splits of the result and then of each parameter, and their places. */
const abi_split *abi_split_signature(const abi_module *m, const abi_convention *cc,
                                     const ir_signature *signature);
abi_layout *abi_lay_out(const abi_module *m, const abi_convention *cc, const ir_signature *signature,
                        const abi_split *splits, abi_inputs inputs);

/* What a shader stage's layout depends on, besides its signature. */
typedef struct abi_stage_facts {
  const ir_attributes *attributes;
  const bool *is_used; /* by parameter; null if all are */
} abi_stage_facts;

/* It has no frame registers yet, and is not sealed: nothing calls a stage. */
abi_layout *abi_stage_layout(abi_module *m, const abi_convention *convention, const ir_signature *signature,
                             const abi_stage_facts *facts);
/* For a stage that calls nothing: frame registers that are clear of all that it takes and gives. */
void abi_choose_stage_frame(const abi_module *m, abi_layout *layout);

/* What a kernel's layout depends on, besides its signature. */
typedef struct abi_kernel_facts {
  const ir_attributes *attributes;
  abi_inputs inputs; /* that it or its callees may use */
  bool uses_dynamic_lds, uses_printf;
} abi_kernel_facts;

/* Its inputs have provisional registers, and it has no frame registers yet. */
abi_layout *abi_kernel_layout(abi_module *m, const ir_signature *signature, const abi_kernel_facts *facts);
/* Gives registers to `wanted` and to the inputs that the hardware then supplies as well. */
void abi_enable_inputs(const abi_module *m, abi_entry *entry, abi_inputs wanted);

/* Sets the text and the hash of a callable function's layout. */
void abi_seal_layout(const abi_module *m, abi_layout *layout, const char *signature);
/* The layout as scripts see it. */
wk_field abi_describe_layout(const abi_module *m, const abi_layout *layout, const ir_signature *signature);

#endif
