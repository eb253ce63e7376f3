/* Register numbers and sets of them. The numbering is that of a GCN source operand. */
#ifndef WK_SUPPORT_REGSET_H
#define WK_SUPPORT_REGSET_H

#include "support/bits.h"

enum {
  REG_SGPR0 = 0,
  REG_VCC = 106,
  REG_TTMP0 = 108,
  REG_M0 = 124, /* the encoder swaps m0 and null where the chip does */
  REG_NULL = 125,
  REG_EXEC = 126,
  REG_SCC = 253,
  REG_VGPR0 = 256,
  REG_AGPR0 = 512,
  REG_COUNT = 768,
  REG_NONE = 0xffff,
};

typedef struct regset {
  uint64_t words[BITSET_WORDS(REG_COUNT)];
} regset;

static inline bool regset_has(const regset *set, unsigned reg) { return bitset_has(set->words, reg); }

static inline void regset_add(regset *set, unsigned first, unsigned count) {
  for (unsigned reg = first, end = first + count; reg < end; reg = (reg | 63) + 1)
    set->words[reg / 64] |= low_bits(end - reg) << reg % 64;
}

static inline void regset_remove(regset *set, unsigned first, unsigned count) {
  for (unsigned reg = first, end = first + count; reg < end; reg = (reg | 63) + 1)
    set->words[reg / 64] &= ~(low_bits(end - reg) << reg % 64);
}

static inline void regset_unite(regset *set, const regset *other) {
  for (unsigned i = 0; i < BITSET_WORDS(REG_COUNT); i++) set->words[i] |= other->words[i];
}

static inline void regset_intersect(regset *set, const regset *other) {
  for (unsigned i = 0; i < BITSET_WORDS(REG_COUNT); i++) set->words[i] &= other->words[i];
}

static inline void regset_subtract(regset *set, const regset *other) {
  for (unsigned i = 0; i < BITSET_WORDS(REG_COUNT); i++) set->words[i] &= ~other->words[i];
}

/* The lowest member that is at least `from`, or REG_COUNT. */
static inline unsigned regset_next(const regset *set, unsigned from) {
  for (unsigned i = from / 64; i < BITSET_WORDS(REG_COUNT); i++) {
    uint64_t word = i == from / 64 ? set->words[i] & ~low_bits(from % 64) : set->words[i];
    if (word) return i * 64 + trailing_zeros(word);
  }
  return REG_COUNT;
}

#endif
