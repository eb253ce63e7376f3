/* Source-level types with AMDGPU's data layout, and their spelling in LLVM's syntax. Types are not
 * interned: compare them with ir_type_equal. A type that is too large fails the job. */
#ifndef WK_IR_TYPE_H
#define WK_IR_TYPE_H

#include "ir/module.h"
#include "support/buffer.h"

/* Readers refuse a type that nests deeper, so code may recurse over one. */
enum { IR_MAX_TYPE_DEPTH = 64 };
enum { IR_MAX_INTEGER_BITS = 1 << 23, IR_MAX_SPACE = (1 << 24) - 1 };
enum { IR_PARAM_HAS_POINTEE = IR_PARAM_BYVAL | IR_PARAM_BYREF | IR_PARAM_SRET };

/* The width of an address from GCN on. On R600 every address has 32 bits. */
unsigned ir_space_bits(unsigned space);

static inline bool ir_triple_has_narrow_pointers(const char *triple) { return !strncmp(triple, "r600", 4); }

/* Void (of 0 bits), an integer, a float or a bfloat. */
const ir_type *ir_type_scalar(arena *a, ir_type_kind kind, unsigned bits);
const ir_type *ir_type_pointer(arena *a, unsigned space, unsigned bits);
const ir_type *ir_type_vector(arena *a, const ir_type *element, uint64_t count);
const ir_type *ir_type_array(arena *a, const ir_type *element, uint64_t count);
/* Copies the list of members. */
const ir_type *ir_type_struct(arena *a, const ir_type *const *members, uint32_t count, bool packed);

static inline bool ir_type_is_scalar(const ir_type *type) {
  return type->kind != IR_TYPE_VOID && type->kind <= IR_TYPE_POINTER;
}

/* The element of a vector, or else the type itself. */
static inline const ir_type *ir_type_element(const ir_type *type) {
  return type->kind == IR_TYPE_VECTOR ? type->element : type;
}

/* A structure that is less aligned than one of its members. */
bool ir_type_is_packed(const ir_type *type);
bool ir_type_equal(const ir_type *a, const ir_type *b);
/* The bytes that a store writes: the size without the tail padding of a scalar or a vector. */
uint32_t ir_type_store_size(const ir_type *type);

typedef struct ir_leaf {
  const ir_type *type;
  uint32_t offset; /* in memory, in bytes */
  uint32_t bit;    /* in that byte; not 0 only in a vector of elements that are not whole bytes */
} ir_leaf;

/* The type's `leaves` scalars, depth first. */
const ir_leaf *ir_type_leaves(arena *a, const ir_type *type);

void ir_type_print(buffer *out, const ir_type *type);
/* As in "amdgpu_gfx signext i8 (<4 x i8>, ptr addrspace(5) byval({ i32, half }) align 4, ...)". The
 * convention is left out if it is "ccc". At a variadic call, the extra arguments follow the dots. */
void ir_signature_print(buffer *out, const ir_signature *signature);

/* These take the whole of `text`, or fail the job. */
const ir_type *ir_type_parse(arena *a, const char *text);
ir_signature *ir_signature_parse(arena *a, const char *text);

#endif
