/* A layout says where everything that enters or leaves a function is. It is the checked result of a
 * convention (for a callable function) or an environment (for an entry), and the one thing that the
 * caller, the callee, the object's metadata and the simulator's launch all read. */
#ifndef WK_ABI_LAYOUT_H
#define WK_ABI_LAYOUT_H

#include "ir/ir.h"

/* Implicit inputs: what the hardware or the runtime puts in registers, and callers hand down. An entry's
 * enabled SGPR inputs are dense from s0, in the order of its environment. */
typedef enum abi_input {
  ABI_INPUT_SCRATCH_DESCRIPTOR,
  ABI_INPUT_DISPATCH_PTR,
  ABI_INPUT_QUEUE_PTR,
  ABI_INPUT_KERNARG_PTR,
  ABI_INPUT_DISPATCH_ID,
  ABI_INPUT_FLAT_SCRATCH_INIT,
  ABI_INPUT_PRELOADED_ARGUMENTS, /* the first dwords of the kernarg segment */
  ABI_INPUT_GROUP_ID_X,
  ABI_INPUT_GROUP_ID_Y,
  ABI_INPUT_GROUP_ID_Z,
  ABI_INPUT_SCRATCH_WAVE_OFFSET,
  ABI_INPUT_LOCAL_ID_X,
  ABI_INPUT_LOCAL_ID_Y,
  ABI_INPUT_LOCAL_ID_Z,
  ABI_INPUT_LOCAL_IDS,   /* x, y and z, ten bits each */
  ABI_INPUT_GROUP_ID_YZ, /* sixteen bits each, on chips that keep group ids in trap temporaries */
  ABI_INPUT_IMPLICITARG_PTR,
  ABI_INPUT_LDS_KERNEL_ID,
  ABI_INPUT_FIRST_CUSTOM, /* from here on, the user SGPRs that a script's environment adds */
  ABI_INPUT_COUNT = 32,
} abi_input;

/* A set of abi_input. */
typedef uint32_t abi_inputs;
#define ABI_INPUT_BIT(input) ((abi_inputs)1 << (input))

/* Entries. */

/* R600 has only vector registers: channel c of GPR n is REG_VGPR0 + 4 * n + c. Its kernarg segment is a
 * constant buffer, whose address is always 0; this register stands for that. */
enum { ABI_CONSTANT_BUFFER_REGISTER = REG_NULL };

typedef struct abi_preload {
  const char *name;
  uint16_t reg; /* REG_NONE if it takes no register of its own */
  uint8_t dwords;
} abi_preload;

/* A field of the kernarg segment, in the terms of HSA's metadata. Every environment names its hidden
 * fields as HSA v5 does ("hidden_block_count_x", "hidden_group_size_x", "hidden_grid_dims",
 * "hidden_global_offset_x", ...), at a size of its own; "hidden_global_size_x" is ours. A field that a
 * script adds is "hidden_none" with a name. */
typedef struct abi_argument {
  const char *kind; /* .value_kind */
  uint32_t offset, size;
  const ir_param *param; /* null for a hidden one */
  const ir_type *type;   /* of the bytes in the segment; null for a hidden one */
  /* Each is null, zero or false where the metadata leaves it out. */
  const char *name, *type_name, *address_space, *access, *actual_access;
  uint32_t pointee_align;
  bool is_const, is_restrict, is_volatile, is_pipe;
} abi_argument;

/* How an entry gets its scratch descriptor on a chip without architected scratch. */
typedef enum abi_scratch_source {
  ABI_SCRATCH_PRELOADED,   /* as ABI_INPUT_SCRATCH_DESCRIPTOR */
  ABI_SCRATCH_RELOCATIONS, /* dwords 0 and 1 are the symbols SCRATCH_RSRC_DWORD0 and SCRATCH_RSRC_DWORD1 */
  /* In the rest, ABI_INPUT_SCRATCH_DESCRIPTOR is something shorter that leads to the descriptor. */
  ABI_SCRATCH_TABLE,   /* the low half of the address of a table that holds it; the high half is the pc's */
  ABI_SCRATCH_POINTER, /* the address of its dwords 0 and 1 */
  ABI_SCRATCH_BASE,    /* its dwords 0 and 1 */
} abi_scratch_source;

/* The hardware stage that an entry runs as. */
typedef enum abi_stage {
  ABI_STAGE_KERNEL,
  ABI_STAGE_PS,
  ABI_STAGE_VS,
  ABI_STAGE_GS,
  ABI_STAGE_ES,
  ABI_STAGE_HS,
  ABI_STAGE_LS,
  ABI_STAGE_CS,
  ABI_STAGE_COUNT,
} abi_stage;

extern const char *const abi_stage_names[];

/* A shader stage has no kernarg segment. Its layout has `arguments` and `results`, as a function's does. */
typedef struct abi_entry {
  const struct abi_environment *environment;
  abi_stage stage;
  uint32_t pixel_enable, pixel_address; /* the inputs that are loaded, and those that take VGPRs */
  uint32_t code_object_version;         /* 4 to 6 under HSA, else 0 */
  abi_argument *arguments;              /* explicit and hidden, by offset */
  uint32_t argument_count;
  uint32_t kernarg_bytes, kernarg_align;
  uint32_t implicit_offset; /* where the implicit-argument pointer points */
  uint32_t lds_bytes, gds_bytes;
  bool uses_dynamic_lds; /* it starts at lds_bytes */
  abi_scratch_source scratch_source;
  uint32_t scratch_table_offset;
  abi_inputs readable; /* what the kernel or its callees may read */
  /* The rest is final after abi_place_entry_inputs. */
  abi_preload inputs[ABI_INPUT_COUNT];
  /* The descriptor's enable bits. Ids are enabled one by one here even where they share a register, and
   * the wave offset, which is the bit that enables scratch, even where it takes none. */
  abi_inputs enabled;
  uint32_t user_sgprs;   /* the descriptor's count, padding included */
  uint32_t sgprs, vgprs; /* that the hardware writes, from s0 and v0 */
} abi_entry;

/* Callable functions. */

typedef enum abi_carrier {
  ABI_IN_VGPR,
  ABI_IN_SGPR,
  ABI_IN_MASK, /* a bit per lane, in one SGPR or an aligned pair */
  ABI_IN_LANE, /* a uniform dword in one lane of a VGPR */
  ABI_ON_STACK,
} abi_carrier;

/* Room for one dword, or one lane mask. */
typedef struct abi_place {
  abi_carrier carrier;
  uint16_t reg;
  uint16_t used_bits; /* from bit 0 to the end of the last piece */
  uint32_t offset;    /* bytes into the stack arguments, or the lane */
} abi_place;

typedef enum abi_extension {
  ABI_EXTEND_NONE,
  ABI_EXTEND_ZERO,
  ABI_EXTEND_SIGN,
  ABI_EXTEND_FLOAT, /* a 16-bit float travels as a 32-bit one */
} abi_extension;

/* Some bits of one leaf of a value, at bit `shift` of a place. */
typedef struct abi_piece {
  uint32_t leaf, place;
  uint16_t offset; /* in the leaf */
  uint8_t bits, shift;
  abi_extension extension; /* over the rest of the place */
} abi_piece;

typedef enum abi_role {
  ABI_PARAMETER,
  ABI_RESULT,
  ABI_RESULT_ADDRESS, /* where the callee stores a result that does not travel in registers */
  ABI_VARIADIC_LIST,  /* the flat address of the variadic arguments */
  ABI_IMPLICIT,
} abi_role;

typedef enum abi_passing {
  ABI_DIRECT,       /* bits that no piece covers are dropped */
  ABI_BY_REFERENCE, /* the pieces carry the private address of the caller's copy */
  ABI_STACK_COPY,   /* byval: what it points at lies among the stack arguments, and there are no pieces */
} abi_passing;

typedef struct abi_value {
  abi_role role;
  abi_passing passing;
  const ir_type *type;
  uint32_t index;                    /* of the parameter, or the abi_input */
  uint32_t first_piece, piece_count; /* by leaf, then by offset */
  uint32_t stack_offset;             /* of a stack copy */
} abi_value;

/* Everything that goes one way: in, or out. */
typedef struct abi_transfer {
  vec(abi_value) values;
  vec(abi_piece) pieces;
  vec(abi_place) places;
  regset registers; /* of the places, the lane register aside */
} abi_transfer;

typedef enum abi_exit {
  ABI_EXIT_RETURN,       /* to the return address */
  ABI_EXIT_END,          /* ends the wave */
  ABI_EXIT_FALL_THROUGH, /* runs into whatever code the loader puts behind it */
  ABI_EXIT_JUMP,         /* leaves by a tail call; a plain return ends the wave */
} abi_exit;

/* Who waits for memory operations that are in flight when control crosses a call or a return. */
typedef enum abi_waiter {
  ABI_CALLEE_WAITS, /* on entry, and before it returns */
  ABI_CALLER_WAITS, /* before the call, and after it */
} abi_waiter;

struct abi_layout {
  const char *name; /* of the convention or the environment */
  abi_entry *entry; /* null for a callable function */
  abi_transfer arguments, results;
  /* What a call leaves as it was: also the reserved and the frame registers, and never a result's
   * register or the return address. An argument's register may be among them. */
  regset preserved;
  /* Never allocated. It has the stack pointer and the scratch descriptor only in a callable function,
   * since an entry may need neither, and never the frame pointer. */
  regset reserved;
  /* In a function's own layout: reserved VGPRs that it writes whatever exec is, to pass arguments in lanes.
   * Unless it is an entry, it saves and restores all their lanes. */
  regset lane_registers;
  /* First registers, or REG_NONE. A function that returns agrees with its callees on the stack pointer and
   * the scratch descriptor. Its callees preserve any function's frame pointer. */
  uint16_t return_address, stack_pointer, frame_pointer;
  uint16_t scratch_descriptor; /* REG_NONE with architected scratch */
  uint16_t lane_register;      /* of the ABI_IN_LANE places */
  /* Per lane. The stack grows upwards; arguments start at the stack pointer that the callee receives. */
  uint32_t stack_align, stack_bytes;
  abi_waiter waiter;
  abi_exit exit;
  bool internal; /* the code that a call reaches is this module's, so its real clobbers can be used */
  /* Unless it is a kernel's: the table that people read, and a hash of what both sides must agree on. */
  const char *text;
  uint64_t hash;
};

/* The stack pointer and the scratch descriptor. */
static inline regset abi_frame_registers(const abi_layout *layout) {
  regset set = {0};
  regset_add(&set, layout->stack_pointer, 1);
  if (layout->scratch_descriptor != REG_NONE) regset_add(&set, layout->scratch_descriptor, 4);
  return set;
}

#endif
