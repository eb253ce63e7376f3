/* The translation of one entry point.
 *
 * A logical pointer or a descriptor means nothing outside the reader, so calls are inlined as they are read.
 * Variables, phis and results of calls become stack slots, which promote-allocas turns into values. What the
 * hardware supplies is a stand-in until then, so that only what is really used takes a register. */
#ifndef WK_SPIRV_READER_H
#define WK_SPIRV_READER_H

#include "ir/build.h"
#include "ir/intrinsic.h"
#include "spirv/binary.h"
#include "spirv/environment.h"
#include "target/chip.h"

typedef struct spirv_type spirv_type;
typedef struct spirv_value spirv_value;
typedef struct spirv_variable spirv_variable;
typedef struct spirv_stage spirv_stage;

/* Decorations. */

enum spirv_mark {
  MARK_BUFFER_BLOCK = 1 << 0,
  MARK_ROW_MAJOR = 1 << 1,
  MARK_FLAT = 1 << 2,
  MARK_NO_PERSPECTIVE = 1 << 3,
  MARK_CENTROID = 1 << 4,
  MARK_SAMPLE = 1 << 5,
  MARK_COHERENT = 1 << 6, /* or volatile */
  MARK_RESTRICT = 1 << 7,
  MARK_READ_ONLY = 1 << 8,
  MARK_PRECISE = 1 << 9,
  MARK_TOWARD_ZERO = 1 << 10,
  MARK_SECOND_SOURCE = 1 << 11,
};

/* `builtin`, `location` and `spec_id` are SPIRV_UNSET if they are not given, and the rest 0. */
typedef struct spirv_notes {
  const char *name;
  uint32_t marks; /* spirv_mark */
  uint32_t builtin, location, component, spec_id;
  uint32_t set, binding;
  uint32_t offset, stride; /* of an array, or of a member's matrices */
} spirv_notes;

/* Types. */

typedef enum spirv_kind {
  KIND_VOID,
  KIND_BOOL,
  KIND_INT,
  KIND_FLOAT,
  KIND_POINTER,
  KIND_IMAGE,
  KIND_SAMPLER,
  KIND_SAMPLED_IMAGE,
  KIND_VECTOR,
  KIND_MATRIX,
  KIND_ARRAY,
  KIND_STRUCT,
} spirv_kind;

typedef struct spirv_member {
  const spirv_type *type;
  uint32_t first_leaf, natural_offset;
  spirv_notes notes;
} spirv_member;

typedef struct spirv_image_type {
  uint32_t dim, format;
  bool is_depth, is_arrayed, is_multisampled, is_storage;
} spirv_image_type;

/* A value is `leaves` scalars, depth first. An image or a sampler is the dwords of its descriptor. */
struct spirv_type {
  spirv_kind kind;
  spirv_kind scalar; /* the kind of the components of a scalar, a vector or a matrix; else void */
  bool is_signed;
  uint8_t bits; /* of those components, or of a pointer */
  uint8_t depth;
  uint32_t count;            /* 0 for an array with no length */
  uint32_t leaves;           /* saturates above SPIRV_MAX_LEAVES */
  uint32_t size, align;      /* in the natural layout, which memory without decorations has */
  uint32_t storage;          /* of a pointer */
  const spirv_type *element; /* also what a pointer points at, the image of a sampled one, a texel's scalar */
  spirv_member *members;
  spirv_image_type image;
  spirv_notes notes;
};

/* Values. */

/* How a matrix or a vector lies in memory with an explicit layout. */
typedef struct spirv_strides {
  uint32_t matrix, component; /* a component stride of 0 is the natural one */
  bool is_row_major;
} spirv_strides;

typedef struct spirv_pointer {
  const spirv_type *type; /* of what it points at */
  uint32_t storage;
  spirv_variable *variable; /* null if it came from an address */
  ir_value base;            /* that address */
  ir_value element;         /* which of the variable's descriptors */
  ir_value varying;         /* 32 bits of offset, or 0 */
  uint32_t offset;
  uint32_t first, end; /* with a varying offset, the bytes of the variable that it may reach */
  uint64_t reach;      /* the most that `varying` can be */
  uint32_t marks;
  spirv_strides strides;
  bool is_among_descriptors;               /* its type is still an array of them */
  const spirv_value *coordinates, *sample; /* of a texel, whose image the rest points at */
} spirv_pointer;

struct spirv_value {
  const spirv_type *type;
  ir_value *leaves;              /* null for a pointer that is not yet an address */
  const spirv_pointer *pointer;  /* null for a pointer that is only an address */
  spirv_variable *variable;      /* that an image was loaded from */
  const spirv_value *factors[2]; /* of a product of matrices */
};

/* A scalar of an input or an output. */
typedef struct spirv_port {
  const spirv_type *type;
  const char *name;
  uint32_t offset; /* in the variable */
  uint32_t marks, builtin;
  uint32_t index; /* in the built-in; else four times the location, plus the component */
  bool is_written;
} spirv_port;

struct spirv_variable {
  const spirv_type *type;
  uint32_t id, storage;
  spirv_notes notes;
  ir_value address; /* of its slot or its shared memory, once it has one */
  const spirv_value *initial;
  /* All that it holds, as long as the code stays in this block. */
  const spirv_value *content;
  const ir_block *content_block;
  vec(spirv_port) ports;
  /* A resource. */
  const spirv_type *resource; /* without the arrays around it */
  uint32_t count;
  spirv_placement placement;
  bool is_used, is_written, is_unsized, is_placed;
};

typedef struct spirv_constant {
  uint32_t id;
  const char *name;
  const spirv_type *type;
  uint64_t bits;
} spirv_constant;

typedef struct reader {
  compilation *c;
  job *job;
  arena *arena; /* lasts until the entry point is translated */
  const spirv_binary *binary;
  const spirv_request *request;
  const spirv_environment *environment;
  const spirv_chip_facts *facts;
  SpvExecutionModel model;
  spirv_stage *stage;
  ir_function *f;
  ir_builder b;
  ir_builder prologue; /* runs once in every lane, before the shader's own code */
  uint16_t float_flags;
  bool stores_booleans;
  spirv_inst inst;
  uint32_t *work; /* so far, for all entry points */
  bool *settings_used;
  /* By id. */
  spirv_type **types;
  const spirv_value **values;
  struct spirv_block **blocks;
  struct spirv_function **functions;
  struct spirv_frame *frame;
  vec(spirv_variable *) variables; /* the global ones */
  vec(spirv_constant) constants;   /* those that can be specialised */
} reader;

/* values.c: operands of the instruction in hand, and its result. */

#define spirv_fail(r, ...) spirv_fail_at((r)->binary, &(r)->inst, __VA_ARGS__)

static inline uint32_t spirv_literal(const reader *r, uint32_t i) {
  return spirv_operand(r->binary, &r->inst, i);
}

static inline ir_value spirv_dword(const reader *r, uint32_t value) { return ir_const(r->f, 32, value); }

/* Counts towards SPIRV_MAX_WORK. */
void spirv_charge(reader *r, uint32_t work);
const spirv_value *spirv_value_of(reader *r, uint32_t id);
const spirv_value *spirv_argument(reader *r, uint32_t i);
const ir_value *spirv_leaves(reader *r, const spirv_value *value);
/* Fails unless the value has that many components of that kind and, unless it is 0, that width. */
const ir_value *spirv_components(reader *r, const spirv_value *value, spirv_kind scalar, unsigned bits,
                                 uint32_t count);
/* Operand `i`, which must be an integer. */
ir_value spirv_integer(reader *r, uint32_t i);
uint32_t spirv_constant_integer(reader *r, uint32_t id);
/* Fails unless values of the two types have the same leaves. */
void spirv_expect_like(reader *r, const spirv_type *a, const spirv_type *b);
/* With room for its leaves. */
spirv_value *spirv_value_new(reader *r, const spirv_type *type);
const spirv_type *spirv_result_type(reader *r);
void spirv_define(reader *r, const spirv_value *value);
/* Defines the result, whose components must be of that kind, and returns its leaves to be filled in. */
spirv_value *spirv_result(reader *r, spirv_kind scalar);
void spirv_define_scalar(reader *r, ir_value v);
ir_value spirv_real(const reader *r, unsigned bits, double number);
ir_value spirv_intrinsic(ir_builder *b, ir_intrinsic which, unsigned count, const ir_value *srcs);

/* Each of these translates the instruction in hand if it is of its family. */
bool spirv_read_type(reader *r);
bool spirv_read_constant(reader *r);
bool spirv_read_composite(reader *r);
bool spirv_read_arithmetic(reader *r);
bool spirv_read_matrix(reader *r);
bool spirv_read_dot_product(reader *r);
bool spirv_read_pointer(reader *r);
bool spirv_read_access(reader *r);
bool spirv_read_atomic(reader *r);
bool spirv_read_image(reader *r);
bool spirv_read_subgroup(reader *r);
bool spirv_read_fragment(reader *r);
/* The operands start with those of the extended instruction. */
void spirv_read_glsl(reader *r, uint32_t number);

/* types.c */

spirv_notes spirv_notes_of(const reader *r, uint32_t id);
const spirv_type *spirv_type_of(reader *r, uint32_t id);

/* flow.c */

/* Reads the function at the builder, which ends up behind it. The result is null if it has none. */
const spirv_value *spirv_inline(reader *r, uint32_t id, const spirv_value *const *arguments, uint32_t count);

/* instructions.c */

/* Any instruction of a block but a phi or the terminator. */
void spirv_read_instruction(reader *r);
/* A mark of the source's line, or something else that does nothing. */
bool spirv_is_remark(SpvOp op);

/* pointers.c and accesses.c */

/* A scalar in memory. A boolean takes 32 bits there. */
typedef struct spirv_cell {
  uint32_t offset, bits;
} spirv_cell;

const spirv_pointer *spirv_pointer_argument(reader *r, uint32_t i);
/* A fresh stack slot. */
spirv_pointer *spirv_temporary(reader *r, ir_builder *b, const spirv_type *type);
bool spirv_has_explicit_layout(uint32_t storage);
/* Of a member of what has these strides, or of an element: changes them, and returns its step in bytes. */
uint32_t spirv_step_into(const spirv_type *type, bool is_explicit, spirv_strides *strides);
spirv_strides spirv_member_strides(const spirv_member *member);
/* Without the constant offset. A buffer's is not checked against its size. */
ir_value spirv_address(reader *r, const spirv_pointer *p);
/* The address that an access takes, which is a descriptor with an offset where it is checked. */
ir_value spirv_locate(reader *r, const spirv_pointer *p, ir_memory *memory);
const spirv_value *spirv_load(reader *r, const spirv_pointer *p);
void spirv_store(reader *r, const spirv_pointer *p, const spirv_value *value);
void spirv_note_write(reader *r, const spirv_pointer *p);

/* atomics.c */

/* Fills the shared variables that have an initial value, which can only be zeros. */
void spirv_clear_shared_memory(reader *r);

/* variables.c */

void spirv_promote_variables(reader *r);

/* resources.c */

typedef enum spirv_resource_kind {
  RESOURCE_UNIFORM_BUFFER,
  RESOURCE_STORAGE_BUFFER,
  RESOURCE_UNIFORM_TEXELS,
  RESOURCE_STORAGE_TEXELS,
  RESOURCE_SAMPLED_IMAGE,
  RESOURCE_STORAGE_IMAGE,
  RESOURCE_INPUT_ATTACHMENT,
  RESOURCE_SAMPLER,
  RESOURCE_COMBINED,
} spirv_resource_kind;

extern const char *const spirv_resource_names[];

spirv_resource_kind spirv_resource_kind_of(const spirv_variable *v);
uint32_t spirv_descriptor_dwords(const spirv_variable *v);
/* Gives every resource its place in a packed table. */
void spirv_pack_tables(reader *r);
/* Dwords `first` to `first + count` of the descriptor that `p` is in. */
void spirv_descriptor(reader *r, const spirv_pointer *p, uint32_t first, uint32_t count, ir_value *dwords);
ir_value spirv_buffer_address(reader *r, const spirv_pointer *p);
/* Loads from a table that never changes. */
void spirv_load_table(ir_builder *b, ir_value address, uint32_t offset, uint32_t count, ir_value *dwords);
/* The cache policy of a buffer or image access that other work-groups must see, or see the work of. */
uint8_t spirv_coherent_policy(const reader *r, bool loads);

/* images.c */

/* `data` has the new value and, for a compare-and-swap, the expected one. */
ir_value spirv_texel_atomic(reader *r, const spirv_pointer *p, unsigned atomic, const ir_value *data,
                            ir_memory memory);

/* subgroups.c */

ir_value spirv_lane_id(const reader *r, ir_builder *b);
/* Lane n of each quad reads the lane that bits 2n and 2n + 1 of `pattern` name. */
ir_value spirv_quad_swizzle(const reader *r, ir_builder *b, ir_value v, unsigned pattern);

/* numbers.c: float arithmetic at the builder, with its flags. */

ir_value spirv_scale(reader *r, ir_value x, double factor);
ir_value spirv_multiply_add(reader *r, ir_value x, ir_value y, ir_value z);
ir_value spirv_divide(reader *r, ir_value x, ir_value y);
ir_value spirv_inverse_root(reader *r, ir_value x);
ir_value spirv_clamp(reader *r, ir_value x, double low, double high);
/* The components of each are that many leaves apart. */
ir_value spirv_dot(reader *r, const ir_value *x, uint32_t x_step, const ir_value *y, uint32_t y_step,
                   uint32_t count);
/* The number that `bits` bits at `offset` of a dword stand for, as a 32-bit float or integer. */
ir_value spirv_unpack(reader *r, ir_value dword, unsigned offset, unsigned bits, spirv_number number);
/* One of GLSL.std.450 from Sin to Atan2; `x` is the second argument of the last. */
ir_value spirv_trigonometry(reader *r, uint32_t number, ir_value y, ir_value x);

/* matrices.c */

void spirv_read_determinant(reader *r);
void spirv_read_inverse(reader *r);

#endif
