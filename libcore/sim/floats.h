/* The simulator's own floating-point formats. Every value is computed as a double and rounded once. */
#ifndef WK_SIM_FLOATS_H
#define WK_SIM_FLOATS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct sim_float_format {
  uint8_t exponent_bits, fraction_bits;
} sim_float_format;

#define SIM_BFLOAT ((sim_float_format){8, 7})
#define SIM_HALF ((sim_float_format){5, 10})
#define SIM_SINGLE ((sim_float_format){8, 23})
#define SIM_DOUBLE ((sim_float_format){11, 52})

/* Numbered as in the hardware's mode register. */
typedef enum sim_rounding { SIM_TO_NEAREST, SIM_UPWARD, SIM_DOWNWARD, SIM_TOWARD_ZERO } sim_rounding;

static inline sim_float_format sim_format_of(unsigned bits) {
  return bits == 16 ? SIM_HALF : bits == 32 ? SIM_SINGLE : SIM_DOUBLE;
}

static inline int sim_exponent_bias(sim_float_format format) { return (1 << (format.exponent_bits - 1)) - 1; }

static inline uint64_t sim_double_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double sim_double_from(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint32_t sim_single_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float sim_single_from(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline double sim_smallest_normal(sim_float_format format) {
  return sim_double_from((uint64_t)(1024 - sim_exponent_bias(format)) << 52);
}

/* A denormal becomes the zero of its sign. */
static inline uint64_t sim_flushed(uint64_t bits, sim_float_format format) {
  uint64_t sign = 1ULL << (format.exponent_bits + format.fraction_bits);
  return (bits & (sign - 1)) >> format.fraction_bits ? bits : bits & sign;
}

/* Exact. A signalling NaN stays one. */
double sim_widen(uint64_t bits, sim_float_format format);
/* A NaN comes out quiet, with the top of its payload. */
uint64_t sim_narrow(double value, sim_float_format format, sim_rounding rounding);

/* The 8-bit floats: fp8 has 4 bits of exponent and no infinity, and bf8 has 5. With an unsigned zero, the
 * bias is one more, and 0x80 is the only value that is no number. */
typedef struct sim_byte_format {
  bool is_bf8, has_unsigned_zero;
} sim_byte_format;

static inline unsigned sim_byte_fraction_bits(sim_byte_format format) { return format.is_bf8 ? 2 : 3; }
double sim_widen_byte(uint64_t bits, sim_byte_format format);
/* Rounds to the nearest, or else toward zero. What is too large saturates, or becomes infinite or no number.
 */
uint64_t sim_narrow_byte(double value, sim_byte_format format, bool to_nearest, bool saturates);

#endif
