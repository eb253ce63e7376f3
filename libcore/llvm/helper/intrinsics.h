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
    target_intrinsics[], packed_intrinsics[], shader_intrinsics[];

/* Makes a row for a name that starts with "amdgcn.image.". False if no opcode covers it. */
bool describe_image_intrinsic(const char *name, intrinsic *row);

/* The row's opcode and immediate on each lane of as many arguments as the opcode takes. */
intrinsic_importer intrinsic_lanewise;
/* A hint: no code, and an undefined result. */
intrinsic_importer intrinsic_ignored;
intrinsic_importer intrinsic_first_argument;
/* The row's immediate. */
intrinsic_importer intrinsic_constant;

/* A scalar result. */
const imported *intrinsic_result(importer *im, LLVMValueRef call, ir_value value);

#endif
