/* What atomic operations compute. */
#ifndef WK_SIM_ALU_ATOMIC_H
#define WK_SIM_ALU_ATOMIC_H

#include "sim/alu/plan.h"

typedef enum atomic_kind {
  ATOMIC_SWAP,
  ATOMIC_COMPARE_SWAP,
  ATOMIC_ADD,
  ATOMIC_SUBTRACT,
  ATOMIC_SUBTRACT_FROM,
  ATOMIC_SUBTRACT_TO_ZERO,
  ATOMIC_SUBTRACT_IF_ENOUGH,
  ATOMIC_MIN,
  ATOMIC_MAX,
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_INCREMENT,
  ATOMIC_DECREMENT,
  ATOMIC_MASK_OR,
  ATOMIC_WRAP,
  ATOMIC_ORDERED_ADD,
  ATOMIC_SWAP_MARKED, /* each dword whose top bit is set, without that bit */
} atomic_kind;

typedef struct atomic_request {
  atomic_kind kind;
  value_type type; /* of the elements; only floats come several at a time */
  unsigned size;   /* bytes */
  bool flush;      /* denormals */
  /* The old value, the data, and the value to compare with or a second datum. */
  uint64_t values[3], poisons[3];
} atomic_request;

/* The new value of memory, and its undefined bits. */
uint64_t atomic_result(const atomic_request *request, uint64_t *poison);

#endif
