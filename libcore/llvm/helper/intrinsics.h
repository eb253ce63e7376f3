/* The intrinsics that the importer knows, in tables by subject. */
#ifndef WK_LLVM_HELPER_INTRINSICS_H
#define WK_LLVM_HELPER_INTRINSICS_H

#include "llvm/helper/import.h"

typedef struct intrinsic intrinsic;

/* The call's result, with no leaves if it is void. Null leaves the call to the back end, by name. The
 * builder has the call's fast-math flags. */
typedef const imported *intrinsic_importer(importer *im, LLVMValueRef call, const intrinsic *row);

/* What `op` and `imm` mean is up to the row's importer. */
struct intrinsic {
  const char *name; /* with no "llvm." and no type suffix */
  intrinsic_importer *import;
  ir_op op;
  uint32_t imm;
};

/* Each ends with a row of zeros. */
extern const intrinsic integer_intrinsics[], float_intrinsics[], vector_intrinsics[], memory_intrinsics[],
    target_intrinsics[], buffer_intrinsics[], wave_intrinsics[], shader_intrinsics[];

/* Makes a row for a name that starts with "amdgcn.image.". False if no opcode covers it. */
bool describe_image_intrinsic(const char *name, intrinsic *row);
/* Likewise for the buffer intrinsics, and for those of targets/gcn/intrinsics.lua. */
bool describe_buffer_intrinsic(const char *name, intrinsic *row);
bool describe_table_intrinsic(const char *name, intrinsic *row);

/* These step over what they find at the start of `*name`. */
bool import_take_prefix(const char **name, const char *prefix);
bool import_take_atomic_name(const char **name, unsigned *atomic);
/* Whether a buffer or an image has that atomic for the type, which may turn it into its packed form. */
bool import_resource_atomic(const ir_type *type, unsigned *atomic);

/* Appends a scalar or a vector as dwords, padded with zeros. */
void import_add_dwords(importer *im, u32_vec *values, const imported *value);
/* A scalar or a vector from the low bits of the pieces, laid end to end. */
imported *import_from_pieces(importer *im, const ir_type *type, unsigned count, const ir_value *pieces);
/* Row `row` of ir_intrinsics, with dwords as results. */
ir_inst *import_emit_intrinsic(importer *im, unsigned row, unsigned def_count, unsigned src_count,
                               const ir_value *srcs);
/* The row's `imm` is a row of ir_intrinsics. */
intrinsic_importer intrinsic_from_table;

/* The row's opcode and immediate on each lane of as many arguments as the opcode takes. */
intrinsic_importer intrinsic_lanewise;
/* A hint: no code, and an undefined result. */
intrinsic_importer intrinsic_ignored;
intrinsic_importer intrinsic_first_argument;
intrinsic_importer intrinsic_chain;
/* The row's immediate. */
intrinsic_importer intrinsic_constant;

/* A scalar result. */
const imported *intrinsic_result(importer *im, LLVMValueRef call, ir_value value);

#endif
