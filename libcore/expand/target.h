/* What a selector takes. Expansion rewrites everything else.
 *
 * Every selector takes these, whatever the description says:
 * - zext, sext and trunc between widths up to `word_bits`;
 * - collect and split between a value of 32 or 64 bits and its two halves, up to `word_bits`;
 * - fshr of 64 bits by a constant, if `word_bits` is 64;
 * - a load or store of one 8- or 16-bit value, or of any number of values of 32 or `word_bits` bits, aligned
 *   to its size or to four bytes, whichever is less;
 * - cmpxchg at 32 and `word_bits` bits, outside private memory;
 * - fconvert between 16 and 32 bits, and conversions between floats and 32-bit integers. Those to an integer
 *   saturate, unless `fptosi_wraps`. With 64-bit fadd, the same for doubles, and fconvert between 32 and 64
 *   bits;
 * - control flow, calls, addresses, images, fences and the like.
 * None takes pick, cast_space, memcpy, memmove or memset. */
#ifndef WK_EXPAND_TARGET_H
#define WK_EXPAND_TARGET_H

#include "ir/pass.h"

enum expand_width {
  WIDTH_1 = 1 << 0,
  WIDTH_16 = 1 << 1,
  WIDTH_32 = 1 << 2,
  WIDTH_64 = 1 << 3,
  WIDTH_OTHER = 1 << 4, /* the rest, up to `word_bits` */
};

enum { EXPAND_SPACE_COUNT = IR_SPACE_CONSTANT32 + 1 };

typedef struct expand_space {
  bool unaligned;
  uint32_t atomics[2];        /* sets of ir_atomic, at 32 and at 64 bits */
  uint32_t agent_only;        /* those of them that are not atomic at system scope */
  uint32_t coarse_grained[2]; /* those that it also has, at any scope, with IR_COARSE_GRAINED */
  uint32_t flushing;          /* those of 32 bits that flush denormals whatever the mode */
} expand_space;

typedef struct expand_target {
  const char *chip_name; /* for messages; may be null */
  unsigned word_bits;    /* 32 or 64; wider values are cut into 32-bit limbs */
  /* Sets of expand_width: of the source for comparisons, fclass and frexp_exp, else of the result. */
  uint8_t widths[IR_GENERIC_OP_COUNT];
  bool has_intrinsics;    /* it takes buffer accesses, and the table of intrinsics */
  bool replays_wave_sync; /* software must repeat an operation that was pre-empted */
  bool fast_fma32;
  bool fptosi_wraps; /* instead of saturating */
  bool prefers_fma_to_mad;
  bool signalling_nan_wins; /* in fmin and fmax, unless the function turns IEEE mode off */
  bool reduced_trig_range;  /* hw_sin and hw_cos need a small argument */
  bool div_scale_flag_bug;  /* the flag of a 64-bit div_scale is unusable */
  expand_space spaces[EXPAND_SPACE_COUNT];
} expand_target;

/* Where private and local memory start among flat addresses of 32 bits. */
#define NARROW_APERTURE 0x80000000U

void expand_describe_gcn(expand_target *target, const chip *c, target_os os);
void expand_describe_r600(expand_target *target, const chip *c);

/* Gives IR_HAS_LEGAL_OPS, or fails the job with the operation that the chip cannot do. */
void expand_function(ir_function *f, const expand_target *target);

#endif
