/* A code object in memory: what the back ends build, the linker joins, and the simulator loads.
 *
 * Only sections with code or data appear here. Symbol tables, relocation sections, notes and dynamic
 * tables are taken apart on reading and made afresh on writing. `functions` is the authority on
 * descriptors and metadata: writing stores them wherever the object's container keeps them.
 *
 * Everything lives in the job's arena, and every failure is a job_fail. */
#ifndef WK_OBJECT_OBJECT_H
#define WK_OBJECT_OBJECT_H

#include "abi/layout.h"
#include "ir/pass.h"
#include "object/descriptor.h"
#include "support/buffer.h"

/* The numbers are those of R_AMDGPU_*. */
typedef enum object_relocation_kind {
  RELOC_NONE = 0,
  RELOC_ABS32_LO = 1,
  RELOC_ABS32_HI = 2,
  RELOC_ABS64 = 3,
  RELOC_REL32 = 4,
  RELOC_REL64 = 5,
  RELOC_ABS32 = 6,
  RELOC_GOTPCREL = 7,
  RELOC_GOTPCREL32_LO = 8,
  RELOC_GOTPCREL32_HI = 9,
  RELOC_REL32_LO = 10,
  RELOC_REL32_HI = 11,
  RELOC_RELATIVE64 = 13, /* the load address plus the addend; has no symbol */
  RELOC_REL16 = 14,
} object_relocation_kind;

#define OBJECT_NO_SYMBOL UINT32_MAX

typedef struct object_relocation {
  uint64_t offset; /* in the section, where the whole field lies */
  int64_t addend;  /* also where the file keeps it in the field */
  uint32_t symbol;
  object_relocation_kind kind;
} object_relocation;

typedef enum object_section_kind {
  OBJECT_CODE,
  OBJECT_CONSTANTS,
  OBJECT_DATA,
  OBJECT_ZEROS,
} object_section_kind;

typedef struct object_section {
  const char *name;
  object_section_kind kind;
  uint64_t size, align;
  uint64_t address;                   /* from the load address; loadable objects only */
  uint8_t *bytes;                     /* null for OBJECT_ZEROS */
  vec(object_relocation) relocations; /* by offset; in a loadable object, those left for the loader */
} object_section;

/* A symbol's section is an index, or one of these. */
enum {
  OBJECT_UNDEFINED = -1,
  OBJECT_ABSOLUTE = -2,
  OBJECT_LDS = -3, /* for the loader to place in local memory; the value is the alignment */
};

typedef enum object_symbol_kind {
  OBJECT_SYMBOL_PLAIN,
  OBJECT_SYMBOL_VARIABLE,
  OBJECT_SYMBOL_FUNCTION,
  OBJECT_SYMBOL_SECTION,
  OBJECT_SYMBOL_HEADED_KERNEL, /* Mesa's: the code follows a header of OBJECT_KERNEL_HEADER_SIZE bytes */
} object_symbol_kind;

enum { OBJECT_KERNEL_HEADER_SIZE = 256, OBJECT_KERNEL_ALIGN = 256 };

typedef struct object_symbol {
  const char *name;
  object_symbol_kind kind;
  ir_linkage linkage;
  ir_visibility visibility;
  int32_t section;
  uint64_t value, size; /* in a section, an offset; the bytes that it covers are all there */
} object_symbol;

/* What a number becomes when it is passed to an argument. */
typedef enum object_number {
  OBJECT_NUMBER_UNKNOWN,
  OBJECT_NUMBER_INTEGER,
  OBJECT_NUMBER_FLOAT,
  OBJECT_NUMBER_BFLOAT,
} object_number;

/* A piece of the kernel-argument segment. Strings are spelled as in HSA metadata, and null if absent. */
typedef struct object_argument {
  const char *kind; /* never null: "by_value", "global_buffer", "hidden_block_count_x", ... */
  const char *name, *type_name, *address_space, *access, *actual_access;
  uint32_t offset, size; /* within the segment */
  uint32_t pointee_align;
  bool is_const, is_restrict, is_volatile, is_pipe;
  object_number number; /* from our note, else from the type's name */
} object_argument;

/* A value that a kernel finds in registers, under the name that its environment gives it. */
typedef struct object_input {
  const char *name;
  uint32_t reg, dwords;
} object_input;

typedef struct object_resources {
  uint32_t vgprs, sgprs; /* the highest in use plus one; without vcc and the like */
  uint32_t agprs;        /* likewise; in a kernel's total, `vgprs` covers them too */
  uint32_t stack_bytes;  /* per work-item */
  uint32_t lds_bytes;
  bool uses_vcc, uses_flat_scratch;
  bool dynamic_stack; /* stack_bytes is only a lower bound */
} object_resources;

/* How a function is called. Known for what we compiled or declared; `text` is null otherwise. */
typedef struct object_layout {
  const char *text;
  uint64_t hash;
  regset preserved;
} object_layout;

/* For reports. It holds from `offset` in a function's code up to the next one's. */
typedef struct object_annotation {
  const char *file; /* null if the place is unknown */
  uint32_t offset, line;
  uint32_t live_vgprs, live_sgprs;
} object_annotation;

typedef vec(object_annotation) object_annotations;

/* Every function symbol has one of these, and so has every declaration whose layout is known. */
typedef struct object_function {
  const char *name;
  uint32_t symbol;
  uint32_t wave_size;
  bool is_kernel; /* or another entry */
  bool described; /* by our note, so that `own`, `callees` and `calls_indirectly` hold */
  object_layout layout;
  object_resources own;   /* without callees */
  object_resources total; /* with them; known for kernels and described functions */
  u32_vec callees;        /* symbols */
  bool calls_indirectly;
  uint32_t vgpr_spills, sgpr_spills;
  object_annotations annotations; /* by offset; empty unless they were asked for */

  /* Kernels only. A shader stage counts as one, and has its registers in a descriptor too. */
  uint32_t stage;                       /* abi_stage */
  uint32_t pixel_enable, pixel_address; /* as in abi_entry */
  descriptor descriptor;
  uint32_t descriptor_symbol; /* NAME.kd under HSA, else OBJECT_NO_SYMBOL */
  bool has_arguments;         /* false where the object does not say what they are */
  vec(object_argument) arguments;
  vec(object_input) inputs; /* empty unless described */
  uint32_t kernarg_size, kernarg_align;
  uint32_t max_group_size;         /* 0 if not stated */
  uint32_t required_group_size[3]; /* zeros if free */
  uint32_t group_size_hint[3];
  bool uniform_groups;  /* the grid must be a whole number of groups */
  const char *language; /* null if not stated */
  uint32_t language_version[2];
  const char *vector_type_hint;
  const char *kind; /* "init" or "fini" for a kernel that the runtime calls itself; else null */
  uint32_t agprs;   /* with FEATURE_UNIFIED_AGPRS, they are also among the VGPRs */

  /* Entries of the R600 family, whose GPRs count as VGPRs. */
  uint32_t cf_stack_entries;
  bool kills;
} object_function;

typedef struct object {
  job *job;
  const chip *chip;
  target_os os;
  unsigned version; /* of an HSA code object: 4 to 6 */
  uint32_t flags;   /* the ELF header's: the chip, xnack and sramecc */
  bool loadable;    /* as read: the sections have addresses */
  vec(object_section) sections;
  vec(object_symbol) symbols;
  vec(object_function) functions;
  vec(const char *) printf_formats;
} object;

/* Building. */

/* An empty relocatable object whose code runs with any setting of xnack and sramecc. */
object *object_new(job *j, const chip *target, target_os os, unsigned version);
/* Narrows that to what a target id says behind its chip, as in ":sramecc+:xnack-". */
void object_apply_settings(object *o, const char *settings);
/* The index of the section with the usual name for `kind`, which is added if there is none. */
int32_t object_usual_section(object *o, object_section_kind kind);
/* Returns the offset of new room in a section. All room is reserved before any is allocated and filled. */
uint64_t object_reserve(object *o, int32_t index, uint64_t size, uint64_t align);
void object_allocate_sections(object *o);
uint32_t object_add_symbol(object *o, object_symbol symbol);
/* The pointer lasts until the next function is added. */
object_function *object_add_function(object *o, uint32_t symbol);
/* Take an entry's arguments, and its preloaded registers with their enable bits, from its layout. */
void object_describe_arguments(object *o, object_function *f, const abi_layout *layout);
void object_describe_inputs(object *o, object_function *f, const abi_layout *layout);
/* Adds what LLVM leaves out of an object that it made from c->module, which has its layouts. */
void object_describe_llvm_kernels(object *o, const compilation *c);
/* Sums `total` over the call graph, and brings each kernel's descriptor into line with it. */
void object_sum_resources(object *o);

/* Looking. */

/* Null if there is no function of that name with code. */
object_function *object_find_function(const object *o, const char *name);
static inline bool object_has_code(const object *o, const object_function *f) {
  return o->symbols.at[f->symbol].section >= 0;
}
/* Where the first instruction is in the function's section, and how many bytes of code follow. */
uint64_t object_code_offset(const object *o, const object_function *f);
uint64_t object_code_size(const object *o, const object_function *f);
/* The SGPRs that a wave is given: with vcc, flat_scratch and the xnack mask where those take some. */
unsigned object_allocated_sgprs(const object *o, const object_resources *resources);

/* Files. */

/* Copies what it needs. Refuses damaged input; every index and range in the result is valid. */
object *object_read(job *j, const void *bytes, size_t size);
/* `o` must be relocatable. A loadable file leaves undefined symbols to the loader where its
 * relocations allow that, and is refused otherwise. */
buffer object_write(object *o, bool loadable);
/* Joins relocatable objects into one, to be written or mapped. `names` are for messages. Refuses
 * undefined and duplicate symbols, other chips, and calls whose two sides have different layouts. */
object *object_link(job *j, object *const *inputs, const char *const *names, size_t count);
/* Joins the two parts of one module. They see each other's local symbols, and may leave some undefined. */
object *object_merge(object *assembled, object *compiled);
/* The whole object in llvm-mc's syntax. */
buffer object_listing(const object *o);

/* Loading. */

/* A value for an undefined symbol, such as SCRATCH_RSRC_DWORD0. */
typedef struct object_import {
  const char *name;
  uint64_t value;
} object_import;

typedef struct object_image {
  uint64_t base, size;
  uint8_t *bytes;
  const uint64_t *section_addresses; /* with the base */
} object_image;

/* Lays the object out at `base`, a multiple of 4096, and applies its relocations, whether it is loadable
 * or not. Refuses a relocation against a symbol that is neither defined, imported nor weak. */
object_image object_map(const object *o, uint64_t base, const object_import *imports, size_t import_count);

static inline uint64_t object_entry_address(const object *o, const object_image *image,
                                            const object_function *f) {
  return image->section_addresses[o->symbols.at[f->symbol].section] + object_code_offset(o, f);
}

/* Statistics. */

#define OBJECT_STATISTICS(X)                                                                                 \
  X(instructions) /* without waits, no-ops and hints; a dual instruction is one */                           \
  X(code_bytes)                                                                                              \
  X(vgprs)                                                                                                   \
  X(sgprs)                                                                                                   \
  X(scratch_bytes)                                                                                           \
  X(lds_bytes)                                                                                               \
  X(waves) /* per SIMD */                                                                                    \
  X(wave_size)                                                                                               \
  X(vgpr_spills)                                                                                             \
  X(sgpr_spills)                                                                                             \
  X(vector_alu)                                                                                              \
  X(scalar_alu)                                                                                              \
  X(vector_memory)                                                                                           \
  X(scalar_memory)                                                                                           \
  X(local_memory)                                                                                            \
  X(branches)                                                                                                \
  X(transcendentals) /* among vector_alu */                                                                  \
  X(images)          /* this and the next are among vector_memory */                                         \
  X(exports)                                                                                                 \
  X(dual_issues)                                                                                             \
  X(waits)                                                                                                   \
  X(nops)                                                                                                    \
  X(alu_groups) /* these four are the R600 family's */                                                       \
  X(slot_use)   /* in percent */                                                                             \
  X(clauses)                                                                                                 \
  X(cf_stack_entries)

typedef struct object_statistics {
#define X(name) uint32_t name;
  OBJECT_STATISTICS(X)
#undef X
} object_statistics;

/* Of a function with code. Counts are of its own instructions; resources include its callees'. */
object_statistics object_measure(const object *o, const object_function *f);

#endif
