/* Eight lanes at a time, in the host's vector unit. On x86-64 that takes AVX2 and FMA, so a function that
 * touches a block is marked WITH_BLOCKS, and may be called only if host_has_blocks(). */
#ifndef WK_SIM_GCN_BLOCKS_H
#define WK_SIM_GCN_BLOCKS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>
#define WITH_BLOCKS __attribute__((target("avx2,fma")))
static inline bool host_has_blocks(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#else
#define WITH_BLOCKS
static inline bool host_has_blocks(void) { return true; }
#endif

enum { BLOCK_LANES = 8 };

/* Casts between these keep the bits. A comparison gives all ones in the lanes where it holds. */
typedef uint32_t words __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t integers __attribute__((vector_size(32)));
typedef float singles __attribute__((vector_size(32)));

#define BLOCK_FUNCTION static inline __attribute__((always_inline)) WITH_BLOCKS

BLOCK_FUNCTION words block_of(uint32_t value) { return (words){0} + value; }

BLOCK_FUNCTION words block_choose(integers where, words chosen, words otherwise) {
  return ((words)where & chosen) | (~(words)where & otherwise);
}

/* From the low eight bits of a lane mask. */
BLOCK_FUNCTION integers block_from_mask(uint64_t mask) {
  const words bits = {1, 2, 4, 8, 16, 32, 64, 128};
  return (block_of((uint32_t)mask) & bits) == bits;
}

#ifdef __x86_64__

BLOCK_FUNCTION uint64_t block_to_mask(integers where) { return (unsigned)_mm256_movemask_ps((__m256)where); }
BLOCK_FUNCTION singles block_fma(singles a, singles b, singles c) { return _mm256_fmadd_ps(a, b, c); }
BLOCK_FUNCTION singles block_sqrt(singles a) { return _mm256_sqrt_ps(a); }
BLOCK_FUNCTION singles block_floor(singles a) { return _mm256_floor_ps(a); }
BLOCK_FUNCTION singles block_nearest(singles a) { return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT); }

BLOCK_FUNCTION words block_multiply_high(words a, words b) {
  __m256i even = _mm256_mul_epu32((__m256i)a, (__m256i)b);
  __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)a, 32), _mm256_srli_epi64((__m256i)b, 32));
  return (words)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
}

#else

#define LANE_BY_LANE(...)                                                                                    \
  for (unsigned i = 0; i < BLOCK_LANES; i++) a[i] = (__VA_ARGS__);                                           \
  return a

BLOCK_FUNCTION uint64_t block_to_mask(integers where) {
  uint64_t mask = 0;
  for (unsigned i = 0; i < BLOCK_LANES; i++) mask |= (uint64_t)(where[i] < 0) << i;
  return mask;
}

BLOCK_FUNCTION singles block_fma(singles a, singles b, singles c) { LANE_BY_LANE(fmaf(a[i], b[i], c[i])); }
BLOCK_FUNCTION singles block_sqrt(singles a) { LANE_BY_LANE(sqrtf(a[i])); }
BLOCK_FUNCTION singles block_floor(singles a) { LANE_BY_LANE(floorf(a[i])); }
BLOCK_FUNCTION singles block_nearest(singles a) { LANE_BY_LANE(rintf(a[i])); }
BLOCK_FUNCTION words block_multiply_high(words a, words b) { LANE_BY_LANE((uint64_t)a[i] * b[i] >> 32); }

#endif

/* The dword at each lane's offset goes to the lanes of the mask. Every lane's offset must be valid. */
BLOCK_FUNCTION void block_gather_row(uint32_t *row, const uint8_t *bytes, const uint32_t *offsets,
                                     uint64_t mask, unsigned lanes) {
  typedef uint32_t unaligned __attribute__((aligned(1), may_alias));
  for (size_t at = 0; at < lanes; at += BLOCK_LANES) {
#define LANE(i) *(const unaligned *)(bytes + offsets[at + i])
    words loaded = {LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
    *(words *)&row[at] = block_choose(block_from_mask(mask >> at), loaded, *(words *)&row[at]);
  }
}

BLOCK_FUNCTION integers block_is_denormal(words bits) { return (bits << 1) - 1 < 0x00ffffff; }

#endif
