/* Eight lanes at a time, in the host's vector unit. On x86-64 that takes AVX2 and FMA, so a function that
 * touches a block is marked WITH_BLOCKS, and may be called only if host_has_blocks(). */
#ifndef WK_SIM_GCN_BLOCKS_H
#define WK_SIM_GCN_BLOCKS_H

#include <math.h>

#include "sim/alu/lanes.h"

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

enum { BLOCK_LANES = 8, MOST_BLOCKS = MAX_LANES / BLOCK_LANES };

/* Casts between these keep the bits. A comparison gives all ones in the lanes where it holds. */
typedef uint32_t words __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t integers __attribute__((vector_size(32)));
typedef float singles __attribute__((vector_size(32)));
typedef double doubles __attribute__((vector_size(64)));
typedef words lane_row[MOST_BLOCKS];

#define BLOCK_FUNCTION static inline __attribute__((always_inline)) WITH_BLOCKS

static inline uint32_t dword_at(const uint8_t *bytes) {
  uint32_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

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

/* Four consecutive dwords from each of eight offsets go to block `at` of four rows. */
BLOCK_FUNCTION void block_gather_four(lane_row rows[4], size_t at, const uint8_t *bytes,
                                      const uint32_t *offsets) {
#define PAIR(i)                                                                                              \
  _mm256_loadu2_m128((const float *)(bytes + offsets[i + 4]), (const float *)(bytes + offsets[i]))
  __m256 a = PAIR(0), b = PAIR(1), c = PAIR(2), d = PAIR(3);
#undef PAIR
  __m256 low_ab = _mm256_unpacklo_ps(a, b), low_cd = _mm256_unpacklo_ps(c, d);
  __m256 high_ab = _mm256_unpackhi_ps(a, b), high_cd = _mm256_unpackhi_ps(c, d);
  rows[0][at] = (words)_mm256_shuffle_ps(low_ab, low_cd, 0x44);
  rows[1][at] = (words)_mm256_shuffle_ps(low_ab, low_cd, 0xee);
  rows[2][at] = (words)_mm256_shuffle_ps(high_ab, high_cd, 0x44);
  rows[3][at] = (words)_mm256_shuffle_ps(high_ab, high_cd, 0xee);
}

#else

BLOCK_FUNCTION void block_gather_four(lane_row rows[4], size_t at, const uint8_t *bytes,
                                      const uint32_t *offsets) {
  for (size_t lane = 0; lane < BLOCK_LANES; lane++)
    for (size_t i = 0; i < 4; i++) rows[i][at][lane] = dword_at(bytes + offsets[lane] + 4 * i);
}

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

/* Each lane's dwords, `stride` bytes apart from its offset on, go to a row each. */
BLOCK_FUNCTION void block_gather(lane_row *rows, size_t dwords, const uint8_t *bytes, size_t stride,
                                 const uint32_t *offsets, size_t blocks) {
  for (size_t at = 0; at < blocks; at++, offsets += BLOCK_LANES) {
    if (dwords == 4 && stride == 4) {
      block_gather_four(rows, at, bytes, offsets);
      continue;
    }
#define LANE(lane) dword_at(bytes + i * stride + offsets[lane])
    for (size_t i = 0; i < dwords; i++)
      rows[i][at] = (words){LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
  }
}

/* The other way, from registers. Where two lanes overlap, the later one wins. */
static inline void block_scatter(const vector_register *from, size_t dwords, uint8_t *bytes, size_t stride,
                                 const uint32_t *offsets, uint64_t lanes) {
  if (dwords == 4 && stride == 4) {
    each_lane(lane, lanes) {
      const uint32_t four[] = {from[0].value[lane], from[1].value[lane], from[2].value[lane],
                               from[3].value[lane]};
      memcpy(bytes + offsets[lane], four, sizeof four);
    }
    return;
  }
  each_lane(lane, lanes) {
    for (size_t i = 0; i < dwords; i++) memcpy(bytes + offsets[lane] + i * stride, &from[i].value[lane], 4);
  }
}

/* Gives those lanes of a register defined values. */
BLOCK_FUNCTION void block_write_row(vector_register *r, const words *from, size_t blocks, uint64_t lanes) {
  words *to = (words *)r->value;
  r->poisoned &= ~lanes;
  if (lanes == low_bits(BLOCK_LANES * (unsigned)blocks))
    for (size_t i = 0; i < blocks; i += 4)
      to[i] = from[i], to[i + 1] = from[i + 1], to[i + 2] = from[i + 2], to[i + 3] = from[i + 3];
  else
    for (size_t i = 0; i < blocks; i++)
      to[i] = block_choose(block_from_mask(lanes >> i * BLOCK_LANES), from[i], to[i]);
}

BLOCK_FUNCTION integers block_is_nan(words bits) { return (integers)(bits & INT32_MAX) > 0x7f800000; }
BLOCK_FUNCTION integers block_is_denormal(words bits) { return (bits << 1) - 1 < 0x00ffffff; }

#endif
