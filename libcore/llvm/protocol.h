/* What the client and the helper say to each other over the socket that is the helper's standard input.
 * Each request gets one reply. */
#ifndef WK_LLVM_PROTOCOL_H
#define WK_LLVM_PROTOCOL_H

#include <stdint.h>

enum { LLVM_PROTOCOL = 0x574b4c01 };

typedef enum llvm_task { LLVM_TASK_IMPORT, LLVM_TASK_COMPILE } llvm_task;

/* The strings that follow a request's header, in this order and with no terminator. Empty is not given. */
enum llvm_part {
  LLVM_PART_NAME,
  LLVM_PART_PASSES,
  LLVM_PART_TRIPLE,
  LLVM_PART_CHIP,
  LLVM_PART_SOURCE,
  LLVM_PARTS
};

typedef struct llvm_request_header {
  uint32_t protocol, task, memory_mib;
  uint32_t wave_size, max_vgprs, max_sgprs;
  uint64_t sizes[LLVM_PARTS];
} llvm_request_header;

typedef enum llvm_outcome {
  LLVM_DONE,    /* the result follows */
  LLVM_REFUSED, /* the cause follows */
  LLVM_FATAL,   /* the cause follows, and the helper ends */
} llvm_outcome;

typedef struct llvm_reply_header {
  uint32_t outcome;
  uint32_t line; /* of a cause, or 0 */
  uint64_t size;
} llvm_reply_header;

#endif
