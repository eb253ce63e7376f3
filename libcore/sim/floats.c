#include "sim/floats.h"

#include <math.h>

#include "support/bits.h"

#define DOUBLE_INFINITY 0x7ff0000000000000ULL

double sim_widen(uint64_t bits, sim_float_format format) {
  if (format.fraction_bits == 52) return sim_double_from(bits);
  uint64_t sign = (bits >> (format.exponent_bits + format.fraction_bits) & 1) << 63;
  uint64_t exponent = bits >> format.fraction_bits & low_bits(format.exponent_bits);
  uint64_t fraction = (bits & low_bits(format.fraction_bits)) << (52 - format.fraction_bits);
  if (exponent == low_bits(format.exponent_bits)) return sim_double_from(sign | DOUBLE_INFINITY | fraction);
  if (exponent)
    return sim_double_from(sign | (exponent + 1023 - (uint64_t)sim_exponent_bias(format)) << 52 | fraction);
  double magnitude = (double)fraction * 0x1p-52 * sim_smallest_normal(format);
  return sign ? -magnitude : magnitude;
}

static bool rounds_away(sim_rounding rounding, bool negative) {
  return rounding == (negative ? SIM_DOWNWARD : SIM_UPWARD);
}

uint64_t sim_narrow(double value, sim_float_format format, sim_rounding rounding) {
  uint64_t bits = sim_double_bits(value), magnitude = bits & low_bits(63);
  unsigned kept = format.fraction_bits;
  uint64_t sign = bits >> 63 << (format.exponent_bits + kept);
  uint64_t infinity = low_bits(format.exponent_bits) << kept;
  if (magnitude > DOUBLE_INFINITY)
    return sign | infinity | 1ULL << (kept - 1) | (bits & low_bits(52)) >> (52 - kept);
  if (kept == 52) return bits;
  if (magnitude == DOUBLE_INFINITY) return sign | infinity;
  if (!magnitude) return sign;

  int exponent = (int)(magnitude >> 52) - 1023 + sim_exponent_bias(format);
  uint64_t significand = (bits & low_bits(52)) | 1ULL << 52;
  unsigned dropped = 52 - kept;
  if (exponent < 1) {
    dropped = exponent < -60 + (int)dropped ? 62 : dropped + (unsigned)(1 - exponent);
    exponent = 1;
  }
  /* The leading one adds to the exponent field, and so does a carry out of the fraction. */
  uint64_t result = ((uint64_t)(exponent - 1) << kept) + (significand >> dropped);
  uint64_t rest = significand & low_bits(dropped), tie = 1ULL << (dropped - 1);
  bool nearest = rounding == SIM_TO_NEAREST, away = rounds_away(rounding, sign != 0);
  result += nearest ? rest > tie || (rest == tie && (result & 1)) : away && rest;
  if (result >= infinity) result = nearest || away ? infinity : infinity - 1;
  return sign | result;
}

enum { BYTE_SIGN = 0x80 };

static int byte_bias(sim_byte_format format) { return (format.is_bf8 ? 15 : 7) + format.has_unsigned_zero; }

static unsigned largest_byte(sim_byte_format format) {
  return format.has_unsigned_zero ? 0x7f : format.is_bf8 ? 0x7b : 0x7e;
}

double sim_widen_byte(uint64_t bits, sim_byte_format format) {
  unsigned kept = sim_byte_fraction_bits(format), magnitude = bits & 0x7f, exponent = magnitude >> kept;
  double sign = bits & BYTE_SIGN ? -1 : 1;
  if (format.has_unsigned_zero && (bits & 0xff) == BYTE_SIGN) return NAN;
  if (magnitude > largest_byte(format)) return copysign(magnitude & low_bits(kept) ? NAN : INFINITY, sign);
  unsigned significand = (magnitude & (unsigned)low_bits(kept)) | (exponent != 0) << kept;
  return ldexp(sign * significand, (int)(exponent + !exponent) - byte_bias(format) - (int)kept);
}

uint64_t sim_narrow_byte(double value, sim_byte_format format, bool to_nearest, bool saturates) {
  uint64_t sign = signbit(value) ? BYTE_SIGN : 0, largest = largest_byte(format), magnitude = largest + 1;
  if (isnan(value)) return format.has_unsigned_zero ? BYTE_SIGN : sign | 0x7f;
  if (isfinite(value)) {
    int kept = (int)sim_byte_fraction_bits(format), lowest = 1 - byte_bias(format);
    int exponent = fabs(value) < ldexp(1, lowest) ? lowest : ilogb(value);
    double units = ldexp(fabs(value), kept - exponent), rest = units - floor(units);
    magnitude = ((uint64_t)(exponent - lowest) << kept) + (uint64_t)units;
    magnitude += to_nearest && (rest > 0.5 || (rest == 0.5 && (magnitude & 1)));
  }
  if (magnitude > largest) magnitude = largest + !saturates;
  return format.has_unsigned_zero && !magnitude ? 0 : sign | magnitude;
}
