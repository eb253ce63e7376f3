/* A set of registers of one bank, numbered from the bank's first. */
#ifndef WK_GCN_REGALLOC_BANKSET_H
#define WK_GCN_REGALLOC_BANKSET_H

#include "gcn/machine.h"

enum { BANK_SIZE = 256, BANK_WORDS = BITSET_WORDS(BANK_SIZE) };

typedef struct bankset {
  uint64_t words[BANK_WORDS];
} bankset;

static inline unsigned bank_base(ir_bank bank) { return (bank - IR_BANK_SCALAR) * BANK_SIZE; }

static inline bankset bankset_of(const regset *set, ir_bank bank) {
  bankset part;
  memcpy(part.words, set->words + bank_base(bank) / 64, sizeof part.words);
  return part;
}

static inline bankset bankset_below(unsigned limit) {
  bankset set;
  for (unsigned i = 0; i < BANK_WORDS; i++) set.words[i] = low_bits(limit - MIN(limit, 64 * i));
  return set;
}

static inline bool bankset_has(const bankset *set, unsigned reg) { return bitset_has(set->words, reg); }
static inline void bankset_add(bankset *set, unsigned reg) { bitset_add(set->words, reg); }
static inline void bankset_remove(bankset *set, unsigned reg) { bitset_remove(set->words, reg); }

static inline bankset bankset_and(bankset a, bankset b) {
  for (unsigned i = 0; i < BANK_WORDS; i++) a.words[i] &= b.words[i];
  return a;
}

static inline bankset bankset_or(bankset a, bankset b) {
  for (unsigned i = 0; i < BANK_WORDS; i++) a.words[i] |= b.words[i];
  return a;
}

static inline bankset bankset_minus(bankset a, bankset b) {
  for (unsigned i = 0; i < BANK_WORDS; i++) a.words[i] &= ~b.words[i];
  return a;
}

static inline bool bankset_is_empty(const bankset *set) {
  for (unsigned i = 0; i < BANK_WORDS; i++) {
    if (set->words[i]) return false;
  }
  return true;
}

static inline unsigned bankset_count(bankset set) {
  unsigned count = 0;
  for (unsigned i = 0; i < BANK_WORDS; i++) count += count_ones(set.words[i]);
  return count;
}

/* The lowest member that is at least `from`, or BANK_SIZE. */
static inline unsigned bankset_next(const bankset *set, unsigned from) {
  for (unsigned i = from / 64; i < BANK_WORDS; i++) {
    uint64_t word = i == from / 64 ? set->words[i] >> (from % 64) << (from % 64) : set->words[i];
    if (word) return i * 64 + trailing_zeros(word);
  }
  return BANK_SIZE;
}

static inline bool bankset_has_run(const bankset *set, unsigned first, unsigned count) {
  if (first >= BANK_SIZE || first + count > BANK_SIZE) return false;
  for (unsigned i = 0; i < count; i++) {
    if (!bankset_has(set, first + i)) return false;
  }
  return true;
}

#define bankset_each(reg, set)                                                                               \
  for (unsigned reg = bankset_next(set, 0); reg < BANK_SIZE; reg = bankset_next(set, reg + 1))

#endif
