/* The importer: from a verified LLVM module to generic IR.
 *
 * An LLVM value becomes the list of its type's leaves, so vector and aggregate instructions mostly
 * rearrange lists. What cannot be said in generic IR never fails the import, since the llvm engine may
 * still compile it: it becomes an IR_INTRINSIC whose name says what it was. */
#ifndef WK_LLVM_HELPER_IMPORT_H
#define WK_LLVM_HELPER_IMPORT_H

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "ir/build.h"
#include "ir/type.h"
#include "llvm/helper/pointer_map.h"

/* Fills `flat`, which is empty, with the flat form (ir/flat.h). */
void import_module(job *j, LLVMModuleRef source, const char *name, buffer *flat);

/* What is known of the object that a pointer points into. */
typedef struct provenance {
  uint32_t root;
  uint8_t flags; /* IR_DISTINCT_ROOT and IR_INVARIANT */
} provenance;

/* An LLVM value in the function being imported. */
typedef struct imported {
  const ir_type *type;
  const ir_block *only_in; /* a constant that took instructions is built anew in each block */
  provenance provenance;
  ir_value leaves[];
} imported;

/* An LLVM function or variable. */
typedef struct imported_global {
  uint32_t symbol;
  provenance provenance;
} imported_global;

typedef struct imported_block {
  LLVMBasicBlockRef source;
  ir_block *first;
  LLVMValueRef incoming; /* what the phi being filled takes from here */
} imported_block;

typedef struct pending_phi {
  LLVMValueRef source;
  ir_inst **leaves;
} pending_phi;

/* A register in which inline assembly leaves a value for a later statement. */
typedef struct kept_register {
  const char *code; /* as in a constraint */
  uint32_t slot;
} kept_register;

enum {
  MD_RANGE,
  MD_FPMATH,
  MD_NONTEMPORAL,
  MD_INVARIANT_LOAD,
  MD_NOCLOBBER,
  MD_COARSE_GRAINED,
  MD_ANY_DENORMALS,
  MD_GROUP_SIZE, /* the first of those that a function has */
  MD_GROUP_SIZE_HINT,
  MD_VECTOR_TYPE_HINT,
  MD_ARG_NAME,
  MD_ARG_TYPE,
  MD_ARG_BASE_TYPE,
  MD_ARG_ACCESS,
  MD_ARG_QUALIFIERS,
  MD_COUNT,
};

enum { PARAM_ATTRIBUTE_COUNT = 11, FUNCTION_ATTRIBUTE_COUNT = 12, SYNC_SCOPE_COUNT = 12 };

typedef struct importer {
  job *job;
  ir_module *module; /* its functions keep no bodies: those go to `flat` as they are made */
  buffer *flat;
  LLVMContextRef context;
  LLVMTargetDataRef layout;
  LLVMBuilderRef folder; /* for arithmetic on constants */
  bool narrow_pointers, has_locations;
  pointer_map types, globals, intrinsics, locations;
  /* The numbers that this context gives to names. */
  unsigned metadata_kinds[MD_COUNT], sync_scopes[SYNC_SCOPE_COUNT];
  unsigned param_attributes[PARAM_ATTRIBUTE_COUNT], function_attributes[FUNCTION_ATTRIBUTE_COUNT];
  /* The nodes of the global that was last asked for one, by MD_ kind. */
  LLVMValueRef described;
  LLVMMetadataRef descriptions[MD_COUNT];
  uint32_t root_count;
  const char *refusal;
  /* The function being imported. All of this is in the job's scratch arena. */
  struct {
    ir_function *f;
    ir_builder b;
    uint16_t float_flags; /* what its attributes allow everywhere */
    pointer_map values, blocks;
    imported_block *current;
    vec(imported_block *) reached; /* each after its dominators */
    vec(imported_block *) origins; /* by the index of one of our blocks */
    vec(pending_phi) phis;
    vec(kept_register) kept_registers;
  };
} importer;

/* module.c */

/* Gives up on the function or variable. The text completes "... is not supported". */
_Noreturn void import_refuse(importer *im, const char *format, ...) PRINTF_LIKE(2);
/* Adds a finished body to the flat form, and frees it. */
void import_hand_over_body(importer *im, ir_function *f);
/* Null if the instruction or global object has none of that MD_ kind; else the node's operands. */
LLVMValueRef *import_metadata(importer *im, LLVMValueRef owner, unsigned kind, unsigned *count);
/* Null unless `value` is a metadata string. */
const char *import_metadata_string(importer *im, LLVMValueRef value);
/* Null unless `value` is a metadata node that starts with a string. */
const char *import_metadata_name(importer *im, LLVMValueRef value);

/* types.c */

/* A type from the table brings its own depth with it. */
typedef struct known_type {
  const ir_type *type;
  unsigned depth;
} known_type;

const ir_type *import_nested_type(importer *im, LLVMTypeRef type, unsigned depth);

static inline const ir_type *import_type(importer *im, LLVMTypeRef type) {
  const known_type *known = pointer_map_get(&im->types, type);
  return known ? known->type : import_nested_type(im, type, 0);
}

/* Steps from `*type` into what index number `position` of a getelementptr names, and returns the offset of
 * that part. Only a structure's `index` matters to the step, so with an index of 1 this gives a stride. */
uint64_t import_step_into(importer *im, LLVMTypeRef *type, unsigned position, uint64_t index);
/* Of a variable, or of a pointer that is accessed. */
ir_space import_space(importer *im, unsigned space);

/* signature.c */

void import_look_up_attributes(importer *im);
/* Of a function, or of what a call passes. */
ir_signature *import_signature(importer *im, LLVMValueRef function_or_call);
/* The attributes, and the modes and sizes that they stand for. */
void import_function_settings(importer *im, LLVMValueRef source, ir_function *f);
/* The `align` attribute of a call's argument, or 1. */
uint32_t import_argument_alignment(const importer *im, LLVMValueRef call, unsigned argument);

/* constants.c */

/* A symbol's address plus a number, or with a null global, the number alone. */
typedef struct constant_address {
  const imported_global *global;
  int64_t offset;
} constant_address;

const imported *import_constant(importer *im, LLVMValueRef constant);
constant_address import_constant_address(importer *im, LLVMValueRef constant);
void import_initialiser(importer *im, LLVMValueRef constant, ir_symbol *variable);

/* assembly.c */

const imported *import_assembly(importer *im, LLVMValueRef call, LLVMValueRef assembly);

/* constructors.c */

/* Null unless the global is the list of constructors or of destructors. */
const char *import_list_kernel_name(LLVMValueRef global);
bool import_list_needs_kernel(LLVMValueRef list);
void import_list_kernel(importer *im, LLVMValueRef list, ir_symbol *symbol);

/* function.c */

void import_body(importer *im, LLVMValueRef source, ir_function *f);
/* For a constant that the block being filled cannot use yet. */
const imported *import_new_constant(importer *im, LLVMValueRef constant);
/* One more block for the LLVM block being imported. */
ir_block *import_extra_block(importer *im);
/* Where the LLVM block starts. Asking makes it reachable. */
ir_block *import_target(importer *im, LLVMBasicBlockRef block);
void import_branch(importer *im, ir_value condition, ir_block *if_true, ir_block *if_false);
/* Gives `inst` a result for each leaf of `value`. */
void import_define(importer *im, ir_inst *inst, imported *value);

/* With its leaves left to fill. */
static inline imported *import_new(importer *im, const ir_type *type) {
  if (type->leaves >= IR_MAX_OPERANDS) import_refuse(im, "a value with %u elements", type->leaves);
  imported *value = arena_alloc(&im->job->scratch, sizeof *value + type->leaves * sizeof(ir_value));
  *value = (imported){.type = type};
  return value;
}

static inline imported *import_new_result(importer *im, LLVMValueRef inst) {
  return import_new(im, import_type(im, LLVMTypeOf(inst)));
}

static inline const imported *import_value(importer *im, LLVMValueRef value) {
  const imported *known = pointer_map_get(&im->values, value);
  return known && (!known->only_in || known->only_in == im->b.block) ? known : import_new_constant(im, value);
}

static inline const imported *import_operand(importer *im, LLVMValueRef user, unsigned i) {
  return import_value(im, LLVMGetOperand(user, i));
}

static inline ir_value import_scalar_operand(importer *im, LLVMValueRef user, unsigned i) {
  return import_operand(im, user, i)->leaves[0];
}

/* An operand that the verifier has seen to be a small constant. */
static inline uint32_t import_immediate(LLVMValueRef user, unsigned i) {
  return (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(user, i));
}

/* Leaf `i` of a vector, or a scalar that stands for every leaf. */
static inline ir_value import_lane(const imported *value, uint32_t i) {
  return value->leaves[value->type->leaves > 1 ? i : 0];
}

static inline unsigned import_element_bits(const imported *value) {
  return ir_type_element(value->type)->bits;
}

/* switch.c */

void import_switch(importer *im, LLVMValueRef inst);

/* operations.c */

/* An instruction or a constant expression that only computes. */
const imported *import_operation(importer *im, LLVMValueRef source, LLVMOpcode opcode);
/* `op` on each lane of the first `count` operands. */
const imported *import_lanewise(importer *im, LLVMValueRef source, ir_op op, uint32_t imm, unsigned count);
/* The conversion between two types, in a lane of which one or both are floats. */
ir_value import_float_conversion(importer *im, ir_op op, uint32_t imm, ir_value x, const ir_type *from,
                                 const ir_type *to);
/* A leaf of `type` as a value that float opcodes take, and the way back. Others pass through. */
ir_value import_to_arithmetic(importer *im, const ir_type *type, ir_value x);
ir_value import_from_arithmetic(importer *im, const ir_type *type, ir_value x);
uint16_t import_float_flags(const importer *im, LLVMValueRef inst);
/* What !fpmath allows, in half ulps. */
uint32_t import_allowed_error(importer *im, LLVMValueRef inst);
unsigned import_float_relations(LLVMRealPredicate predicate);
ir_int_predicate import_int_predicate(LLVMIntPredicate predicate);
ir_value import_space_cast(importer *im, ir_value pointer, const ir_type *from, const ir_type *to);

/* vectors.c */

/* As import_operation, for those that move leaves about. */
const imported *import_rearrangement(importer *im, LLVMValueRef source, LLVMOpcode opcode);
/* The leaves of a scalar or a vector as one value, and the way back. */
ir_value import_pack(importer *im, const imported *value);
imported *import_unpack(importer *im, const ir_type *type, ir_value whole);

/* addresses.c */

/* The part of a pointer that arithmetic changes, which of a buffer pointer is its offset, and the way back.
 */
ir_value import_pointer_offset(importer *im, ir_value pointer);
ir_value import_with_offset(importer *im, ir_value pointer, ir_value offset);
const imported *import_element_address(importer *im, LLVMValueRef gep);
const imported *import_alloca(importer *im, LLVMValueRef inst);
/* What all the pointers that a phi may stand for have in common. */
provenance import_common_provenance(importer *im, LLVMValueRef merge);

/* memory.c */

void import_look_up_sync_scopes(importer *im);
/* A plain access through a pointer, or through each of a vector of them. */
ir_memory import_access(importer *im, const imported *pointer, uint32_t align);
imported *import_load_of(importer *im, const ir_type *type, ir_memory memory, ir_value address);
void import_store_of(importer *im, const imported *value, ir_memory memory, ir_value address);
/* Null if the instruction has no result. */
const imported *import_memory_instruction(importer *im, LLVMValueRef inst, LLVMOpcode opcode);

/* calls.c */

const imported *import_call(importer *im, LLVMValueRef call);

#endif
