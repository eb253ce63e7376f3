/* Starting and ending the helper's process. */
#ifndef WK_LLVM_PROCESS_H
#define WK_LLVM_PROCESS_H

#include "llvm/client.h"

void llvm_process_start(llvm_client *client, job *j);
/* The signal that the process died of, or 0 if it exited or that is not known. */
int llvm_process_end(llvm_client *client);

#endif
