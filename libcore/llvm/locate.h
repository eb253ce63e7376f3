/* Finding the LLVM helper's file, wherever the installation has been moved. */
#ifndef WK_LLVM_LOCATE_H
#define WK_LLVM_LOCATE_H

#include "support/job.h"

/* A path in the job's arena, at which there may be nothing. Fails in a build without LLVM. */
const char *llvm_locate_helper(job *j);
/* The helper that only reads, and starts sooner, if it lies beside that one; else that one. */
const char *llvm_locate_reader(job *j);

#endif
