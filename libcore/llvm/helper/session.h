/* One request, as the helper works on it. Nothing of LLVM's is shared between requests, so that one cannot
 * change the result of the next. */
#ifndef WK_LLVM_HELPER_SESSION_H
#define WK_LLVM_HELPER_SESSION_H

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include "llvm/client.h"

typedef struct session {
  job job;
  llvm_request request; /* its bytes are terminated, and may be changed */
  const char *triple;   /* the one in force, once the module is read */
  const char *error;    /* the first that LLVM reported through its diagnostic handler */
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMTargetMachineRef machine;
} session;

/* Parses and verifies the request's module, and gives it the triple and the data layout. */
void session_read(session *s);
/* Makes the target machine, and puts the request's options in place of the functions' attributes. */
void session_retarget(session *s);
void session_run_passes(session *s);
void session_emit(session *s, buffer *object);
void session_end_engine(session *s);

/* Moves one of LLVM's messages into the job. */
char *session_take_message(session *s, char *message);
/* Fails the job if LLVM has reported an error, which it may do and still return success. */
void session_check(session *s);

#endif
