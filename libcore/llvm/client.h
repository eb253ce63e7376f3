/* The host's side of the LLVM helper: a process that holds libLLVM, so that the host never loads it and
 * survives its crashes. It starts with the first request, and again after it has died. One thread at
 * a time may use a client. */
#ifndef WK_LLVM_CLIENT_H
#define WK_LLVM_CLIENT_H

#include "support/buffer.h"

/* All zeros is a client with the default limits and no process yet. */
typedef struct llvm_client {
  const char *program;    /* null: look beside the library or program that holds this code */
  uint32_t memory_mib;    /* for the process; 0: LLVM_DEFAULT_MEMORY_MIB */
  uint32_t time_limit_ms; /* for one request; 0: LLVM_DEFAULT_TIME_LIMIT_MS */
  int process;            /* 0 if none is running */
  int owner;              /* the process that started it: a fork starts a helper of its own */
  int socket;
  bool needs_engine; /* a request has asked for more than the reader can do */
} llvm_client;

enum { LLVM_DEFAULT_MEMORY_MIB = 4096, LLVM_DEFAULT_TIME_LIMIT_MS = 300000 };

/* Every string but the name may be null. What is given wins over the module's triple and attributes. */
typedef struct llvm_request {
  const char *name;  /* for messages */
  const void *bytes; /* LLVM text or bitcode */
  size_t size;
  const char *passes; /* an LLVM pass pipeline to run first, such as "default<O2>" */
  const char *triple; /* "amdgcn-amd-amdhsa", "amdgcn--", "r600--", ...; it decides the data layout */
  const char *chip;   /* LLVM's name, which LLVM does not check; llvm_compile needs it and the triple */
  uint32_t wave_size, max_vgprs, max_sgprs; /* 0: not given */
} llvm_request;

/* These fail the job with "name:line: cause". Their results are in the job's arena. */

/* The module in flat form, for ir_flat_read. What has no generic form becomes an IR_INTRINSIC whose name
 * says what it was, so that only a native compile refuses it. */
buffer llvm_import(llvm_client *client, job *j, const llvm_request *request);
/* The relocatable object that libLLVM's code generator makes at -O2. */
buffer llvm_compile(llvm_client *client, job *j, const llvm_request *request);

/* Ends the process, if there is one. The client stays usable. */
void llvm_client_stop(llvm_client *client);

#endif
