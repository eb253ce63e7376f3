/* What can be told of a generic value from the few instructions behind it. Nothing is stored: each
 * question walks back a bounded distance, so the answers stay right while a pass rewrites code. Values
 * may be forwarded. Nothing is known of a value wider than 64 bits. */
#ifndef WK_IR_KNOWN_BITS_H
#define WK_IR_KNOWN_BITS_H

#include "ir/ir.h"

/* Neither set has a bit past the value's width. */
typedef struct ir_known {
  uint64_t zeros, ones;
} ir_known;

ir_known ir_known_bits(const ir_function *f, ir_value v);
/* How many of the highest bits equal the sign bit, itself included. */
unsigned ir_sign_bits(const ir_function *f, ir_value v);

/* Whether `v` is the zero extension of its `bits` lowest bits. */
static inline bool ir_fits_unsigned(const ir_function *f, ir_value v, unsigned bits) {
  unsigned width = ir_bits(f, v);
  return width <= bits || (width <= 64 && (ir_known_bits(f, v).zeros | low_bits(bits)) == low_bits(width));
}

/* Whether `v` is the sign extension of its `bits` lowest bits. */
static inline bool ir_fits_signed(const ir_function *f, ir_value v, unsigned bits) {
  return ir_sign_bits(f, v) + bits > ir_bits(f, v);
}

static inline bool ir_is_non_negative(const ir_function *f, ir_value v) {
  return ir_fits_unsigned(f, v, ir_bits(f, v) - 1);
}

/* Of `v` read as a float. A canonical value is what `canonicalize` leaves alone: no signalling NaN, and no
 * denormal where the function flushes them. Sources of fmin and fmax that are never signalling need no
 * quieting. */
bool ir_is_canonical(const ir_function *f, ir_value v);
bool ir_is_never_signalling(const ir_function *f, ir_value v);
bool ir_is_never_nan(const ir_function *f, ir_value v);

static inline bool ir_flushes_denormals(const ir_function *f, unsigned bits) {
  return bits == 32 ? f->flushes_f32 : f->flushes_f16_f64;
}

#endif
