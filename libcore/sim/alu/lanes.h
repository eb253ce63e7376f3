/* A dword for each lane of a wave, with a poison bit for each bit that is undefined. */
#ifndef WK_SIM_ALU_LANES_H
#define WK_SIM_ALU_LANES_H

#include "sim/alu/operations.h"
#include "sim/memory.h"

typedef struct vector_register {
  uint32_t value[MAX_LANES];
  uint32_t poison[MAX_LANES]; /* meaningful only in the poisoned lanes */
  uint64_t poisoned;
  uint64_t padding[7]; /* so that in an array, every register starts a cache line if the first does */
} vector_register;

static inline uint32_t lane_poison(const vector_register *r, uint64_t lane) {
  return r->poisoned >> lane & 1 ? r->poison[lane] : 0;
}

static inline void lane_set(vector_register *r, uint64_t lane, uint32_t value, uint32_t poison) {
  r->value[lane] = value;
  if (poison) r->poison[lane] = poison;
  r->poisoned = (r->poisoned & ~(1ULL << lane)) | (uint64_t)(poison != 0) << lane;
}

static inline void lanes_undefine(vector_register *r) {
  memset(r->value, SIM_GARBAGE, sizeof r->value);
  memset(r->poison, 0xff, sizeof r->poison);
  r->poisoned = ~0ULL;
}

#endif
