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

/* From the last to the first. A wave has four or eight, and the host's compiler unrolls each four. */
#define each_block_down(at, blocks)                                                                          \
  for (size_t at##_end = (blocks); at##_end; at##_end -= 4)                                                  \
    for (size_t at##_back = 1, at; at = at##_end - at##_back, at##_back <= 4; at##_back++)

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
BLOCK_FUNCTION integers block_is_nan(words a) {
  return (integers)_mm256_cmp_ps((__m256)a, (__m256)a, _CMP_UNORD_Q);
}
BLOCK_FUNCTION singles block_sqrt(singles a) { return _mm256_sqrt_ps(a); }
BLOCK_FUNCTION singles block_floor(singles a) { return _mm256_floor_ps(a); }
BLOCK_FUNCTION singles block_nearest(singles a) { return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT); }

BLOCK_FUNCTION words block_least(words a, words b) { return (words)_mm256_min_epu32((__m256i)a, (__m256i)b); }
BLOCK_FUNCTION words block_most(words a, words b) { return (words)_mm256_max_epu32((__m256i)a, (__m256i)b); }
BLOCK_FUNCTION words block_least_signed(words a, words b) {
  return (words)_mm256_min_epi32((__m256i)a, (__m256i)b);
}
BLOCK_FUNCTION words block_most_signed(words a, words b) {
  return (words)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

/* `multiply` takes the even lanes. */
#define UPPER_HALVES(multiply, a, b)                                                                         \
  (words) _mm256_blend_epi32(                                                                                \
      _mm256_srli_epi64(multiply((__m256i)(a), (__m256i)(b)), 32),                                           \
      multiply(_mm256_srli_epi64((__m256i)(a), 32), _mm256_srli_epi64((__m256i)(b), 32)), 0xaa)

BLOCK_FUNCTION words block_multiply_high(words a, words b) { return UPPER_HALVES(_mm256_mul_epu32, a, b); }
BLOCK_FUNCTION words block_multiply_high_signed(words a, words b) {
  return UPPER_HALVES(_mm256_mul_epi32, a, b);
}

/* Each half of the four blocks is a matrix of four by four. */
BLOCK_FUNCTION void block_transpose(__m256 rows[4]) {
  __m256 low_ab = _mm256_unpacklo_ps(rows[0], rows[1]), low_cd = _mm256_unpacklo_ps(rows[2], rows[3]);
  __m256 high_ab = _mm256_unpackhi_ps(rows[0], rows[1]), high_cd = _mm256_unpackhi_ps(rows[2], rows[3]);
  rows[0] = _mm256_shuffle_ps(low_ab, low_cd, 0x44);
  rows[1] = _mm256_shuffle_ps(low_ab, low_cd, 0xee);
  rows[2] = _mm256_shuffle_ps(high_ab, high_cd, 0x44);
  rows[3] = _mm256_shuffle_ps(high_ab, high_cd, 0xee);
}

/* Four consecutive dwords from each of eight offsets go to block `at` of four rows. */
BLOCK_FUNCTION void block_gather_four(lane_row rows[4], size_t at, const uint8_t *bytes,
                                      const uint32_t *offsets) {
  __m256 four[4];
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++)
    four[i] =
        _mm256_loadu2_m128((const float *)(bytes + offsets[i + 4]), (const float *)(bytes + offsets[i]));
  block_transpose(four);
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++) rows[i][at] = (words)four[i];
}

/* The other way, in the order of the lanes. */
BLOCK_FUNCTION void block_scatter_four(const words *const rows[4], size_t at, uint8_t *bytes,
                                       const uint32_t *offsets) {
  __m256 four[4] = {(__m256)rows[0][at], (__m256)rows[1][at], (__m256)rows[2][at], (__m256)rows[3][at]};
  block_transpose(four);
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++)
    _mm_storeu_ps((float *)(bytes + offsets[i]), _mm256_castps256_ps128(four[i]));
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++)
    _mm_storeu_ps((float *)(bytes + offsets[i + 4]), _mm256_extractf128_ps(four[i], 1));
}

#else

BLOCK_FUNCTION void block_gather_four(lane_row rows[4], size_t at, const uint8_t *bytes,
                                      const uint32_t *offsets) {
  for (size_t lane = 0; lane < BLOCK_LANES; lane++)
    for (size_t i = 0; i < 4; i++) rows[i][at][lane] = dword_at(bytes + offsets[lane] + 4 * i);
}

BLOCK_FUNCTION void block_scatter_four(const words *const rows[4], size_t at, uint8_t *bytes,
                                       const uint32_t *offsets) {
  for (size_t lane = 0; lane < BLOCK_LANES; lane++) {
    const uint32_t four[] = {rows[0][at][lane], rows[1][at][lane], rows[2][at][lane], rows[3][at][lane]};
    memcpy(bytes + offsets[lane], four, sizeof four);
  }
}

BLOCK_FUNCTION integers block_is_nan(words a) { return (integers)(a & INT32_MAX) > 0x7f800000; }
BLOCK_FUNCTION words block_least(words a, words b) { return block_choose(a < b, a, b); }
BLOCK_FUNCTION words block_most(words a, words b) { return block_choose(a > b, a, b); }
BLOCK_FUNCTION words block_least_signed(words a, words b) {
  return block_choose((integers)a < (integers)b, a, b);
}
BLOCK_FUNCTION words block_most_signed(words a, words b) {
  return block_choose((integers)a > (integers)b, a, b);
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
BLOCK_FUNCTION words block_multiply_high_signed(words a, words b) {
  LANE_BY_LANE((int64_t)(int32_t)a[i] * (int32_t)b[i] >> 32);
}

#endif

/* Each lane's dwords, `stride` bytes apart from its offset on, go to a row each. */
BLOCK_FUNCTION void block_gather(lane_row *rows, size_t dwords, const uint8_t *bytes, size_t stride,
                                 const uint32_t *offsets, size_t blocks) {
  if (dwords == 4 && stride == 4) {
    for (size_t at = 0; at < blocks; at++) block_gather_four(rows, at, bytes, offsets + at * BLOCK_LANES);
    return;
  }
#define LANE(lane) dword_at(bytes + offsets[at * BLOCK_LANES + (lane)])
  for (size_t i = 0; i < dwords; i++, bytes += stride)
    for (size_t at = 0; at < blocks; at++)
      rows[i][at] = (words){LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
}

/* The other way, for some lanes. Where two lanes overlap, the later one wins. */
BLOCK_FUNCTION void block_scatter(const words *const rows[4], size_t dwords, uint8_t *bytes, size_t stride,
                                  const uint32_t *offsets, uint64_t lanes) {
  size_t whole_blocks = dwords == 4 && stride == 4 ? trailing_zeros(~lanes) / BLOCK_LANES : 0;
  for (size_t at = 0; at < whole_blocks; at++)
    block_scatter_four(rows, at, bytes, offsets + at * BLOCK_LANES);
  lanes &= ~low_bits((unsigned)whole_blocks * BLOCK_LANES);
  if (dwords == 1)
    each_lane(lane, lanes) memcpy(bytes + offsets[lane], (const uint32_t *)rows[0] + lane, 4);
  else
    each_lane(lane, lanes) {
      for (size_t i = 0; i < dwords; i++)
        memcpy(bytes + offsets[lane] + i * stride, (const uint32_t *)rows[i] + lane, 4);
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

BLOCK_FUNCTION integers block_is_denormal(words bits) { return (bits << 1) - 1 < 0x00ffffff; }

#endif
