/* A module: its symbols, and the source-level types that signatures and metadata need. */
#ifndef WK_IR_MODULE_H
#define WK_IR_MODULE_H

#include "support/arena.h"

typedef struct ir_function ir_function;

/* LLVM's numbering for AMDGPU. */
typedef enum ir_space {
  IR_SPACE_FLAT,
  IR_SPACE_GLOBAL,
  IR_SPACE_REGION,
  IR_SPACE_LOCAL,
  IR_SPACE_CONSTANT,
  IR_SPACE_PRIVATE,
  IR_SPACE_CONSTANT32,
} ir_space;

typedef enum ir_type_kind {
  IR_TYPE_VOID,
  IR_TYPE_INT,
  IR_TYPE_FLOAT,
  IR_TYPE_BFLOAT,
  IR_TYPE_POINTER,
  IR_TYPE_VECTOR,
  IR_TYPE_ARRAY,
  IR_TYPE_STRUCT,
} ir_type_kind;

/* In code, something of this type is `leaves` values: its scalars, depth first. */
typedef struct ir_type {
  ir_type_kind kind;
  uint32_t bits;        /* of a scalar */
  uint32_t space;       /* of a pointer */
  uint32_t count;       /* elements or members */
  uint32_t leaves;      /* saturates at UINT32_MAX */
  uint32_t size, align; /* in memory, in bytes; the size includes tail padding */
  const struct ir_type *element;
  const struct ir_type **members;
  const uint32_t *offsets; /* of the members */
} ir_type;

enum ir_param_flag {
  IR_PARAM_INREG = 1 << 0,
  IR_PARAM_SIGNEXT = 1 << 1,
  IR_PARAM_ZEROEXT = 1 << 2,
  IR_PARAM_BYVAL = 1 << 3,
  IR_PARAM_BYREF = 1 << 4,
  IR_PARAM_SRET = 1 << 5,
  IR_PARAM_NOALIAS = 1 << 6,
  IR_PARAM_READONLY = 1 << 7,
  IR_PARAM_WRITEONLY = 1 << 8,
};

typedef struct ir_param {
  const ir_type *type;
  const ir_type *pointee; /* with byval, byref or sret */
  uint32_t flags;
  uint32_t align; /* of what a pointer points at; 0 if not stated */
  /* For the metadata, each null if absent: the name, and OpenCL's kernel_arg_* strings. */
  const char *name, *type_name, *base_type_name, *access, *qualifiers;
} ir_param;

typedef struct ir_signature {
  const char *convention; /* as LLVM spells it: "ccc", "fastcc", "amdgpu_kernel", "amdgpu_gfx", ... */
  ir_param result;
  ir_param *params;
  uint32_t param_count;
  uint32_t fixed_count; /* less than param_count only at a variadic call */
  bool variadic;
} ir_signature;

typedef enum ir_linkage { IR_LINK_INTERNAL, IR_LINK_EXTERNAL, IR_LINK_WEAK } ir_linkage;
typedef enum ir_visibility { IR_VISIBLE_DEFAULT, IR_VISIBLE_HIDDEN, IR_VISIBLE_PROTECTED } ir_visibility;

/* An address inside a variable's initial bytes. */
typedef struct ir_data_reference {
  uint64_t offset;
  int64_t addend;
  uint32_t symbol, bytes;
} ir_data_reference;

/* A function or a variable. */
typedef struct ir_symbol {
  const char *name;
  ir_linkage linkage;
  ir_visibility visibility;
  bool defined;
  uint32_t align;
  ir_function *function; /* null for a variable; has no blocks if not defined */
  /* Variables only. */
  ir_space space;
  bool constant;
  uint64_t size;
  const uint8_t *bytes; /* null: all zeros, or nothing in particular in local memory */
  vec(ir_data_reference) references;
} ir_symbol;

/* Another name for a place in a symbol. Code refers to the symbol itself. */
typedef struct ir_alias {
  const char *name;
  ir_linkage linkage;
  ir_visibility visibility;
  uint32_t symbol;
  int64_t offset;
} ir_alias;

typedef struct ir_attribute {
  const char *key, *value; /* the value is "" for a bare attribute */
} ir_attribute;

typedef vec(ir_attribute) ir_attributes;

/* The key of a module flag that holds one of OpenCL's printf formats. It may repeat. */
#define IR_PRINTF_FORMAT "llvm.printf.fmts"

typedef struct ir_location {
  const char *file;
  uint32_t line, column;
} ir_location;

typedef struct ir_module {
  job *job; /* the module lives in the job's arena */
  const char *name;
  const char *triple;  /* "" if none */
  ir_attributes flags; /* integer module flags, in decimal, such as amdhsa_code_object_version */
  vec(ir_symbol) symbols;
  vec(ir_alias) aliases;
  vec(ir_location) locations; /* an instruction's `location` is an index here plus one, or 0 */
} ir_module;

ir_module *ir_module_new(job *j, const char *name);
/* The value for `key`, or null. */
const char *ir_attribute_value(const ir_attributes *attributes, const char *key);

#endif
