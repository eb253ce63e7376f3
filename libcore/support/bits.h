/* Bit arithmetic, and bit sets as arrays of 64-bit words. */
#ifndef WK_SUPPORT_BITS_H
#define WK_SUPPORT_BITS_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t low_bits(unsigned count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

/* `bits` is 1 to 64. */
static inline int64_t sign_extend(uint64_t value, unsigned bits) {
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool is_power_of_two(uint64_t value) { return value && !(value & (value - 1)); }
static inline unsigned floor_log2(uint64_t nonzero) { return 63 - (unsigned)__builtin_clzll(nonzero); }
static inline unsigned trailing_zeros(uint64_t value) {
  return value ? (unsigned)__builtin_ctzll(value) : 64;
}
static inline unsigned count_ones(uint64_t value) { return (unsigned)__builtin_popcountll(value); }
static inline uint64_t divide_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

#define BITSET_WORDS(bits) (((bits) + 63) / 64)

static inline bool bitset_has(const uint64_t *set, unsigned bit) { return set[bit / 64] >> (bit % 64) & 1; }
static inline void bitset_add(uint64_t *set, unsigned bit) { set[bit / 64] |= 1ULL << (bit % 64); }
static inline void bitset_remove(uint64_t *set, unsigned bit) { set[bit / 64] &= ~(1ULL << (bit % 64)); }

#endif
