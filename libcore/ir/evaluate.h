/* Arithmetic on constants of up to 64 bits. A result is exactly what the hardware would compute; where
 * that is open (a NaN's payload, a flushed denormal, an approximation) there is no result. */
#ifndef WK_IR_EVALUATE_H
#define WK_IR_EVALUATE_H

#include "ir/build.h"

/* The sources of `e` are all constants. */
bool ir_evaluate_integer(const ir_function *f, const ir_expression *e, uint64_t *result);
bool ir_evaluate_float(const ir_function *f, const ir_expression *e, uint64_t *result);

bool ir_predicate_holds(ir_int_predicate predicate, unsigned bits, uint64_t x, uint64_t y);

/* Floats of 16, 32 or 64 bits. Encoding rounds to nearest even. */
double ir_decode_float(unsigned bits, uint64_t pattern);
uint64_t ir_encode_float(unsigned bits, double number);

/* The bits of llvm.is.fpclass. */
enum ir_float_class {
  IR_CLASS_SIGNALLING = 1 << 0,
  IR_CLASS_QUIET = 1 << 1,
  IR_CLASS_NAN = IR_CLASS_SIGNALLING | IR_CLASS_QUIET,
  IR_CLASS_NORMAL = 1 << 3 | 1 << 8,
  IR_CLASS_DENORMAL = 1 << 4 | 1 << 7,
  IR_CLASS_ANY = (1 << 10) - 1,
};

unsigned ir_classify_float(unsigned bits, uint64_t pattern);

static inline bool ir_is_float_width(unsigned bits) { return bits == 16 || bits == 32 || bits == 64; }

#endif
