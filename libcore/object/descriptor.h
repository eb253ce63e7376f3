/* The kernel descriptor: what the dispatcher needs to start a wave. Every container stores some of these
 * fields (HSA as a 64-byte record, Mesa in a header before the code, the rest in .AMDGPU.config). */
#ifndef WK_OBJECT_DESCRIPTOR_H
#define WK_OBJECT_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>

/* Dwords of the HSA record. */
enum {
  DESCRIPTOR_ENTRY_OFFSET = 4,
  DESCRIPTOR_RSRC3 = 11,
  DESCRIPTOR_RSRC1 = 12,
  DESCRIPTOR_RSRC2 = 13,
  DESCRIPTOR_PROPERTIES = 14,
  DESCRIPTOR_DWORDS = 16,
};

/* Name, dword, lowest bit, width. Fields that overlap belong to different chips. */
#define DESCRIPTOR_FIELDS(X)                                                                                 \
  X(GROUP_SEGMENT_SIZE, 0, 0, 32)                                                                            \
  X(PRIVATE_SEGMENT_SIZE, 1, 0, 32)                                                                          \
  X(KERNARG_SIZE, 2, 0, 32)                                                                                  \
  X(AGPR_OFFSET, 11, 0, 6)                                                                                   \
  X(INST_PREFETCH_SIZE, 11, 4, 8)                                                                            \
  X(VGPR_BLOCKS, 12, 0, 6)                                                                                   \
  X(SGPR_BLOCKS, 12, 6, 4)                                                                                   \
  X(ROUND_MODE_32, 12, 12, 2)                                                                                \
  X(ROUND_MODE_16_64, 12, 14, 2)                                                                             \
  X(DENORM_MODE_32, 12, 16, 2)                                                                               \
  X(DENORM_MODE_16_64, 12, 18, 2)                                                                            \
  X(DX10_CLAMP, 12, 21, 1)                                                                                   \
  X(ROUND_ROBIN, 12, 21, 1)                                                                                  \
  X(IEEE_MODE, 12, 23, 1)                                                                                    \
  X(FP16_OVERFLOW, 12, 26, 1)                                                                                \
  X(WGP_MODE, 12, 29, 1)                                                                                     \
  X(MEMORY_ORDERED, 12, 30, 1)                                                                               \
  X(FORWARD_PROGRESS, 12, 31, 1)                                                                             \
  X(PRIVATE_SEGMENT, 13, 0, 1)                                                                               \
  X(USER_SGPR_COUNT, 13, 1, 5)                                                                               \
  X(GROUP_ID_X, 13, 7, 1)                                                                                    \
  X(GROUP_ID_Y, 13, 8, 1)                                                                                    \
  X(GROUP_ID_Z, 13, 9, 1)                                                                                    \
  X(GROUP_INFO, 13, 10, 1)                                                                                   \
  X(ITEM_ID_DIMENSIONS, 13, 11, 2) /* 0: x, 1: x and y, 2: all three */                                      \
  X(LDS_BLOCKS, 13, 15, 9)         /* outside HSA only */                                                    \
  X(EXCEPTIONS, 13, 24, 7)                                                                                   \
  X(USER_PRIVATE_SEGMENT_BUFFER, 14, 0, 1)                                                                   \
  X(USER_DISPATCH_PTR, 14, 1, 1)                                                                             \
  X(USER_QUEUE_PTR, 14, 2, 1)                                                                                \
  X(USER_KERNARG_PTR, 14, 3, 1)                                                                              \
  X(USER_DISPATCH_ID, 14, 4, 1)                                                                              \
  X(USER_FLAT_SCRATCH_INIT, 14, 5, 1)                                                                        \
  X(USER_PRIVATE_SEGMENT_SIZE, 14, 6, 1)                                                                     \
  X(WAVE32, 14, 10, 1)                                                                                       \
  X(DYNAMIC_STACK, 14, 11, 1)                                                                                \
  X(PRELOAD_DWORDS, 14, 16, 7)                                                                               \
  X(PRELOAD_OFFSET, 14, 23, 9)

/* A field's value packs its place, so that a constant field costs a shift and a mask. */
typedef enum descriptor_field {
#define X(name, dword, shift, width) KD_##name = (dword) << 16 | (shift) << 8 | (width),
  DESCRIPTOR_FIELDS(X)
#undef X
} descriptor_field;

typedef struct descriptor {
  uint32_t dwords[DESCRIPTOR_DWORDS]; /* the entry offset is left zero */
} descriptor;

static inline uint32_t descriptor_max(descriptor_field field) { return UINT32_MAX >> (32 - (field & 0xff)); }

static inline uint32_t descriptor_get(const descriptor *d, descriptor_field field) {
  return d->dwords[field >> 16] >> (field >> 8 & 0xff) & descriptor_max(field);
}

/* `value` is at most descriptor_max(field). */
static inline void descriptor_set(descriptor *d, descriptor_field field, uint32_t value) {
  unsigned shift = field >> 8 & 0xff;
  uint32_t mask = descriptor_max(field) << shift;
  d->dwords[field >> 16] = (d->dwords[field >> 16] & ~mask) | (value << shift & mask);
}

#endif
