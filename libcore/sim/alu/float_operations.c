/* Floating-point operations, on doubles. The caller rounds a result to its type, which is harmless after a
 * sum, product, quotient or root; the fused operations round to odd to stay correct through it. */
#include <float.h>
#include <math.h>

#include "sim/alu/operations.h"

#define PI 3.14159265358979323846
#define QUIET_BIT (1ULL << 51)

static inline double quieted(double nan) { return sim_double_from(sim_double_bits(nan) | QUIET_BIT); }
static inline bool is_signalling(double value) {
  return isnan(value) && !(sim_double_bits(value) & QUIET_BIT);
}
static double smallest_normal(unsigned bits) { return sim_smallest_normal(sim_format_of(bits)); }

/* Of two NaNs the first comes out. The host would go by the order in which its compiler put them. */
static inline double sum_of(double a, double b) { return a + (isnan(a) ? a : b); }
static inline double product_of(double a, double b) { return a * (isnan(a) ? a : b); }

/* The sum of two doubles, with its last bit set if it is inexact. */
static inline double sum_to_odd(double p, double q) {
  double sum = sum_of(p, q), from_q = sum - p, error = (p - (sum - from_q)) + (q - from_q);
  uint64_t bits = sim_double_bits(sum), inexact = fabs(error) > 0;
  uint64_t too_large = (sim_double_bits(error) ^ bits) >> 63 & inexact;
  return sim_double_from((bits - too_large) | inexact);
}

static double fused(const alu_values *x, double a, double b, double c) {
  if (x->bits == 64) return fma(a, b, c);
  return x->rounding == SIM_TO_NEAREST ? sum_to_odd(product_of(a, b), c) : sum_of(product_of(a, b), c);
}

static double rounded(const alu_values *x, double value, sim_float_format format) {
  return sim_widen(sim_narrow(value, format, x->rounding), format);
}

static double flushed(const alu_values *x, double value, sim_float_format format) {
  return sim_widen(sim_flushed(sim_narrow(value, format, x->rounding), format), format);
}

/* Under Direct3D 9's rules, zero times anything is zero. */
static double zero_wins(double factor, double other) { return factor == 0 || other == 0 ? 0 : factor; }

CHEAP(copy, f, a.f)
CHEAP(add, f, sum_of(a.f, b.f))
CHEAP(subtract, f, a.f - b.f)
CHEAP(multiply, f, product_of(a.f, b.f))
CHEAP(fuse_to_odd, f, sum_to_odd(product_of(a.f, b.f), c.f))
COSTLY(fuse_generally, f, fused(x, a.f, b.f, c.f))
COSTLY(fuse_mixed, f, rounded(x, fused(x, a.f, b.f, c.f), SIM_SINGLE))
COSTLY(multiply_add, f, sum_of(flushed(x, product_of(a.f, b.f), sim_format_of(x->bits)), c.f))
COSTLY(multiply_add_mixed, f, flushed(x, flushed(x, a.f *b.f, SIM_SINGLE) + c.f, SIM_SINGLE))
COSTLY(multiply_legacy, f, zero_wins(a.f, b.f) * zero_wins(b.f, a.f))
COSTLY(fuse_legacy, f, fused(x, zero_wins(a.f, b.f), zero_wins(b.f, a.f), c.f))
COSTLY(multiply_add_legacy, f, flushed(x, zero_wins(a.f, b.f) * zero_wins(b.f, a.f), SIM_SINGLE) + c.f)
COSTLY(multiply_for_lighting, f,
       b.f > -FLT_MAX && c.f > 0 ? zero_wins(a.f, b.f) * zero_wins(b.f, a.f) : -FLT_MAX)

static void fuse(alu_values *x) {
  (x->bits < 64 && x->rounding == SIM_TO_NEAREST ? fuse_to_odd : fuse_generally)(x);
}

CHEAP(compare, u,
      (variant & (a.f < b.f    ? IF_LESS
                  : a.f > b.f  ? IF_GREATER
                  : a.f == b.f ? IF_EQUAL
                               : IF_UNORDERED)) != 0)

static unsigned class_number(double value, unsigned bits) {
  if (isnan(value)) return !is_signalling(value);
  unsigned rank = isinf(value) ? 3 : fabs(value) >= smallest_normal(bits) ? 2 : value != 0;
  return signbit(value) ? 5 - rank : 6 + rank;
}

COSTLY(classify, u, b.u >> class_number(a.f, x->source_bits) & 1)

enum { PROPAGATES_NAN = 1 };

static inline double extreme(const alu_values *x, double a, double b, bool larger) {
  if (a < b) return larger ? b : a;
  if (a > b) return larger ? a : b;
  if (a == b) return (signbit(a) != 0) == larger ? b : a;
  if (x->ieee && (is_signalling(a) || is_signalling(b))) return quieted(is_signalling(a) ? a : b);
  if (x->variant == PROPAGATES_NAN) return quieted(isnan(a) ? a : b);
  return isnan(b) ? a : b;
}

static inline double least(const alu_values *x, double a, double b) { return extreme(x, a, b, false); }
static inline double most(const alu_values *x, double a, double b) { return extreme(x, a, b, true); }

static double middle(const alu_values *x, double a, double b, double c) {
  if (isnan(a) || isnan(b) || isnan(c)) return least(x, least(x, a, b), c);
  double top = most(x, most(x, a, b), c);
  return top == a ? most(x, b, c) : top == b ? most(x, a, c) : most(x, a, b);
}

COSTLY(minimum, f, least(x, a.f, b.f))
COSTLY(maximum, f, most(x, a.f, b.f))
COSTLY(minimum3, f, least(x, least(x, a.f, b.f), c.f))
COSTLY(maximum3, f, most(x, most(x, a.f, b.f), c.f))
COSTLY(min_max, f, most(x, least(x, a.f, b.f), c.f))
COSTLY(max_min, f, least(x, most(x, a.f, b.f), c.f))
COSTLY(median, f, middle(x, a.f, b.f, c.f))
COSTLY(minimum_legacy, f, a.f < b.f ? a.f : b.f)
COSTLY(maximum_legacy, f, a.f >= b.f ? a.f : b.f)

static double to_even(double value) {
  return fabs(value - trunc(value)) == 0.5 ? 2 * round(value / 2) : round(value);
}

static double fraction_of(double value, unsigned bits) {
  double below_one = 1 - ldexp(1, -1 - sim_format_of(bits).fraction_bits), fraction = value - floor(value);
  return fraction > below_one ? below_one : fraction;
}

static double mantissa_of(double value) {
  int exponent;
  return frexp(value, &exponent);
}

static int exponent_of(double value) { return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0; }

/* The exponent is limited so that a narrow type's overflow or underflow happens in its own rounding. */
static double scaled(double value, int64_t exponent, unsigned bits) {
  int64_t limit = bits == 64 ? 4096 : 512;
  return ldexp(value, (int)MIN(MAX(exponent, -limit), limit));
}

COSTLY(round_down, f, floor(a.f))
COSTLY(round_up, f, ceil(a.f))
COSTLY(round_to_zero, f, trunc(a.f))
COSTLY(round_to_even, f, to_even(a.f))
COSTLY(fraction, f, fraction_of(a.f, x->bits))
COSTLY(mantissa, f, mantissa_of(a.f))
COSTLY(exponent, i, exponent_of(a.f))
COSTLY(scale, f, scaled(a.f, b.i, x->bits))

enum { INFINITY_TO_MAX = 1, INFINITY_TO_ZERO };

/* The hardware's double-precision reciprocals and roots are right in their upper half only, and code that
 * trusts the rest must not pass. */
static double approximate(const alu_values *x, double value) {
  if (isinf(value) && x->variant)
    return copysign(x->variant == INFINITY_TO_ZERO ? 0 : x->bits == 64 ? DBL_MAX : FLT_MAX, value);
  if (x->bits != 64 || !isnormal(value)) return value;
  return sim_double_from(sim_double_bits(value) & ~low_bits(26));
}

/* Exact at every quarter turn. */
static double sine_of_turns(const alu_values *x, double turns, bool cosine) {
  if (!isfinite(turns)) return isnan(turns) ? turns : -NAN;
  if (x->narrow_trig && fabs(turns) > 256) return cosine;
  if (turns == 0 && !cosine) return turns;
  double quarters = round(4 * turns), angle = 2 * PI * (turns - quarters / 4);
  int quadrant = ((int)fmod(quarters, 4) + 4 + cosine) % 4;
  double value = quadrant & 1 ? cos(angle) : sin(angle);
  return quadrant & 2 ? 0 - value : value;
}

COSTLY(reciprocal, f, approximate(x, 1 / a.f))
COSTLY(root, f, approximate(x, sqrt(a.f)))
COSTLY(reciprocal_root, f, approximate(x, 1 / sqrt(a.f)))
COSTLY(power_of_two, f, exp2(a.f))
COSTLY(logarithm, f, approximate(x, log2(a.f)))
COSTLY(sine, f, sine_of_turns(x, a.f, x->variant))

/* ---- Division ---- */

static int division_scale(unsigned bits) { return bits == 64 ? 128 : 64; }

static int biased_exponent(double value, unsigned bits) {
  int bias = sim_exponent_bias(sim_format_of(bits));
  return !isfinite(value) ? 2 * bias + 1 : fabs(value) < smallest_normal(bits) ? 0 : ilogb(value) + bias;
}

/* Scales one side, or both, so that no step of the refinement meets a denormal. The flag says that the
 * quotient has changed. */
static double scale_for_division(alu_values *x, unsigned lane, double value, double below, double above) {
  unsigned bits = x->bits;
  int step = division_scale(bits), top = biased_exponent(above, bits);
  double tiny = smallest_normal(bits);
  bool tiny_inverse = isfinite(below) && 1 / fabs(below) < tiny;
  bool tiny_quotient = isfinite(below) && fabs(above / below) < tiny;
  x->flag[lane].u = 0;
  if (below == 0 || above == 0) return NAN;
  if (top - biased_exponent(below, bits) >= (bits == 64 ? 768 : 96)) {
    x->flag[lane].u = 1;
    return value == below ? ldexp(value, step) : value;
  }
  if (fabs(below) < tiny) return ldexp(value, step);
  x->flag[lane].u = tiny_quotient;
  if (tiny_inverse) return !tiny_quotient || value == below ? ldexp(value, -step) : value;
  if (tiny_quotient) return value == above ? ldexp(value, step) : value;
  return top <= (bits == 64 ? 53 : 23) ? ldexp(value, step) : value;
}

/* Undoes that scaling, in the direction that the estimate's size shows, with a single rounding. */
static double finish_division(const alu_values *x, double a, double b, double estimate, bool rescale) {
  double result = fused(x, a, b, estimate);
  if (!rescale) return result;
  int step = fabs(estimate) >= 1 ? division_scale(x->bits) : -division_scale(x->bits);
  double error = fma(a, b, estimate - result);
  bool at_denormal_tie =
      x->bits == 64 && fabs(ldexp(result, step)) <= DBL_MIN && fabs(fmod(ldexp(result, step + 1075), 2)) == 1;
  if (at_denormal_tie && error != 0) result = nextafter(result, copysign(INFINITY, error));
  return ldexp(result, step);
}

static double fix_up_division(const alu_values *x, double quotient, double below, double above) {
  if (isnan(above) || isnan(below)) return quieted(isnan(above) ? above : below);
  if (below == 0 || above == 0 || isinf(below) || isinf(above)) return above / below;
  double sign = signbit(above) == signbit(below) ? 1 : -1;
  int distance = biased_exponent(above, x->bits) - biased_exponent(below, x->bits);
  if (x->bits > 16 && distance < (x->bits == 64 ? -1075 : -150)) return sign * 0;
  /* With finite operands, only an overflow in the refinement leaves a NaN. */
  return copysign(isnan(quotient) ? INFINITY : quotient, sign);
}

COSTLY(divide_scale, f, scale_for_division(x, i, a.f, b.f, c.f))
COSTLY(divide_finish, f, finish_division(x, a.f, b.f, c.f, x->in[3][i].u))
COSTLY(divide_fix_up, f, fix_up_division(x, a.f, b.f, c.f))

/* 53 bits of 2/pi, at their own weight, from where they matter to the remainder of `value`. */
static double segment_of_two_over_pi(double value, unsigned segment) {
  static const uint64_t digits[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  int biased = biased_exponent(value, 64);
  unsigned first = segment * 53 + (unsigned)MAX(biased - 1077, 0);
  uint64_t bits = 0;
  for (unsigned at = first; at < first + 53; at++)
    bits = bits << 1 | (at / 64 < COUNT_OF(digits) ? digits[at / 64] >> (63 - at % 64) & 1 : 0);
  int weight = -53 - (int)first + (biased >= 1968 ? 128 : 0);
  if (weight < -1074) bits &= ~low_bits((unsigned)(-1074 - weight));
  return ldexp((double)bits, weight);
}

COSTLY(trig_segment, f, segment_of_two_over_pi(a.f, b.u & 31))

/* ---- Conversions ---- */

static inline int64_t saturated(double value, unsigned bits, bool is_signed) {
  double high = (double)low_bits(bits - is_signed), low = is_signed ? -high - 1 : 0;
  return isnan(value) ? 0 : (int64_t)(value < low ? low : value > high ? high : value);
}

static uint64_t normalized(double value, bool is_signed) {
  double steps = is_signed ? 32767 : 65535;
  return (uint64_t)saturated(to_even(value < -1 ? -steps : value * steps), 16, is_signed) & 0xffff;
}

static uint64_t with_byte(uint64_t word, uint64_t index, double value) {
  unsigned at = (index & 3) * 8;
  return (word & ~(0xffULL << at)) | (uint64_t)saturated(to_even(value), 8, false) << at;
}

static uint64_t narrow_pair(double low, double high, sim_float_format format, sim_rounding rounding) {
  return sim_narrow(low, format, rounding) | sim_narrow(high, format, rounding) << 16;
}

CHEAP(from_integer, f, (double)a.i)
CHEAP(from_sixteenths, f, (double)sign_extend(a.u, 4) / 16)
COSTLY(from_high_half, f, sim_widen(a.u >> 16, SIM_HALF))
COSTLY(to_integer, i, saturated(a.f, x->bits, x->variant))
COSTLY(to_floor, i, saturated(floor(a.f), 32, true))
COSTLY(to_nearest, i, saturated(floor(a.f + 0.5), 32, true))
COSTLY(to_normalized, u, normalized(a.f, x->variant))
COSTLY(to_byte, u, with_byte(c.u, b.u, a.f))
COSTLY(pack_normalized, u, normalized(a.f, x->variant) | normalized(b.f, x->variant) << 16)
COSTLY(pack_integers, u,
       ((uint64_t)saturated(a.f, 16, x->variant) & 0xffff) | (uint64_t)saturated(b.f, 16, x->variant) << 16)
COSTLY(pack_toward_zero, u, narrow_pair(a.f, b.f, SIM_HALF, SIM_TOWARD_ZERO))
COSTLY(pack_rounded, u, narrow_pair(a.f, b.f, x->variant ? SIM_BFLOAT : SIM_HALF, x->rounding))

/* ---- 8-bit floats ---- */

static sim_byte_format byte_format(const alu_values *x, bool is_bf8) {
  return (sim_byte_format){is_bf8, x->unsigned_zero};
}

static uint64_t byte_pair_to_singles(const alu_values *x, uint64_t pair) {
  uint64_t singles = 0;
  for (unsigned i = 0; i < 2; i++)
    singles |=
        sim_narrow(sim_widen_byte(pair >> 8 * i, byte_format(x, x->variant)), SIM_SINGLE, SIM_TO_NEAREST)
        << 32 * i;
  return singles;
}

static uint64_t nearest_byte(const alu_values *x, double value) {
  return sim_narrow_byte(value, byte_format(x, x->variant), true, x->saturates);
}

/* The top of the random number is added to the bits that are then cut off. */
static uint64_t byte_by_chance(const alu_values *x, double value, uint64_t random) {
  sim_byte_format format = byte_format(x, x->variant);
  uint64_t added = random >> (9 + sim_byte_fraction_bits(format)) << (52 - 23);
  if (isnormal(value)) value = sim_double_from(sim_double_bits(value) + added);
  return sim_narrow_byte(value, format, false, x->saturates);
}

/* The variant has a bit for each source that is of bf8. */
static double dot_product_of_bytes(const alu_values *x, uint64_t a, uint64_t b, double sum) {
  for (unsigned at = 0; at < 32; at += 8)
    sum += sim_widen_byte(a >> at, byte_format(x, x->variant & 1)) *
           sim_widen_byte(b >> at, byte_format(x, x->variant & 2));
  return sum;
}

COSTLY(from_fp8, f, sim_widen_byte(a.u, byte_format(x, false)))
COSTLY(from_bf8, f, sim_widen_byte(a.u, byte_format(x, true)))
COSTLY(from_byte_pair, u, byte_pair_to_singles(x, a.u))
COSTLY(to_byte_pair, u, nearest_byte(x, a.f) | nearest_byte(x, b.f) << 8)
COSTLY(to_byte_by_chance, u, byte_by_chance(x, a.f, b.u))
COSTLY(dot_of_bytes, f, dot_product_of_bytes(x, a.u, b.u, c.f))

/* ---- Dot products and cube maps ---- */

enum { OF_BFLOATS = 1 };

static double dot_product(const alu_values *x, uint64_t a, uint64_t b, double addend) {
  sim_float_format format = x->variant == OF_BFLOATS ? SIM_BFLOAT : SIM_HALF;
  double low = sim_widen(a & 0xffff, format) * sim_widen(b & 0xffff, format);
  return low + sim_widen(a >> 16, format) * sim_widen(b >> 16, format) + addend;
}

enum { CUBE_FACE, CUBE_S, CUBE_T, CUBE_AXIS };

static double cube_coordinate(unsigned which, double x, double y, double z) {
  if (fabs(z) >= fabs(x) && fabs(z) >= fabs(y))
    return (double[]){z < 0 ? 5 : 4, z < 0 ? -x : x, -y, 2 * z}[which];
  if (fabs(y) >= fabs(x)) return (double[]){y < 0 ? 3 : 2, x, y < 0 ? -z : z, 2 * y}[which];
  return (double[]){x < 0 ? 1 : 0, x < 0 ? z : -z, -y, 2 * x}[which];
}

COSTLY(dot, f, dot_product(x, a.u, b.u, c.f))
COSTLY(cube, f, cube_coordinate(x->variant, a.f, b.f, c.f))

const operation sim_float_operations[] = {
    {"add_F", "1:11", add, 0, 0},
    {"sub_F", "1:11", subtract, 0, 0},
    {"v_subrev_F", "1:11", subtract, SWAPS, 0},
    {"mul_F", "1:11", multiply, 0, 0},
    {"fma_F|fmac_F|fmaak_F|fmamk_F|v_fma_legacy_f16", "1:111", fuse, 0, 0},
    {"v_mad_F|v_mac_F|v_madak_F|v_madmk_F|v_mad_legacy_f16", "1:111", multiply_add, FLUSHES, 0},
    {"v_fma_mix_f32", "f:fff", fuse, 0, 0},
    {"v_fma_mixlo_f16", "h:fff", fuse_mixed, 0, 0},
    {"v_fma_mixhi_f16", "h:fff", fuse_mixed, TO_HIGH_HALF, 0},
    {"v_mad_mix_f32", "f:fff", multiply_add_mixed, FLUSHES_F32, 0},
    {"v_mad_mixlo_f16", "h:fff", multiply_add_mixed, FLUSHES_F32, 0},
    {"v_mad_mixhi_f16", "h:fff", multiply_add_mixed, FLUSHES_F32 | TO_HIGH_HALF, 0},
    {"v_mul_dx9_zero_F", "1:11", multiply_legacy, 0, 0},
    {"v_fma_dx9_zero_F|v_fmac_dx9_zero_F", "1:111", fuse_legacy, 0, 0},
    {"v_mad_legacy_F|v_mac_legacy_F", "1:111", multiply_add_legacy, FLUSHES, 0},
    {"v_mullit_F", "1:111", multiply_for_lighting, 0, 0},
    {"cmp_R_F|v_cmpx_R_F|v_cmps_R_F|v_cmpsx_R_F", "m:11", compare, 0, 0},
    {"v_cmp_class_F|v_cmpx_class_F", "m:1w", classify, KEEPS_DENORMALS, 0},

    {"min_F|min_num_F", "1:11", minimum, SELECTS, 0},
    {"max_F|max_num_F", "1:11", maximum, SELECTS, 0},
    {"min3_F", "1:111", minimum3, SELECTS, 0},
    {"max3_F", "1:111", maximum3, SELECTS, 0},
    {"v_med3_F", "1:111", median, SELECTS, 0},
    {"v_minmax_F", "1:111", min_max, SELECTS, 0},
    {"v_maxmin_F", "1:111", max_min, SELECTS, 0},
    {"minimum_F", "1:11", minimum, SELECTS, PROPAGATES_NAN},
    {"maximum_F", "1:11", maximum, SELECTS, PROPAGATES_NAN},
    {"minimum3_F", "1:111", minimum3, SELECTS, PROPAGATES_NAN},
    {"maximum3_F", "1:111", maximum3, SELECTS, PROPAGATES_NAN},
    {"v_minimummaximum_F", "1:111", min_max, SELECTS, PROPAGATES_NAN},
    {"v_maximumminimum_F", "1:111", max_min, SELECTS, PROPAGATES_NAN},
    {"v_min_legacy_F", "1:11", minimum_legacy, SELECTS, 0},
    {"v_max_legacy_F", "1:11", maximum_legacy, SELECTS, 0},

    {"floor_F", "1:1", round_down, 0, 0},
    {"ceil_F", "1:1", round_up, 0, 0},
    {"trunc_F", "1:1", round_to_zero, 0, 0},
    {"rndne_F", "1:1", round_to_even, 0, 0},
    {"v_fract_F", "1:1", fraction, 0, 0},
    {"v_frexp_mant_F", "1:1", mantissa, 0, 0},
    {"v_frexp_exp_N_F", "1:2", exponent, 0, 0},
    {"v_ldexp_f16", "h:hs", scale, 0, 0},
    {"v_ldexp_F", "1:1i", scale, 0, 0},

    {"v_rcp_F|v_rcp_iflag_F|v_s_rcp_F", "1:1", reciprocal, FLUSHES_F32, 0},
    {"v_rcp_clamp_F", "1:1", reciprocal, FLUSHES_F32, INFINITY_TO_MAX},
    {"v_rcp_legacy_F", "1:1", reciprocal, FLUSHES_F32, INFINITY_TO_ZERO},
    {"v_rsq_F|v_s_rsq_F", "1:1", reciprocal_root, FLUSHES_F32, 0},
    {"v_rsq_clamp_F", "1:1", reciprocal_root, FLUSHES_F32, INFINITY_TO_MAX},
    {"v_rsq_legacy_F", "1:1", reciprocal_root, FLUSHES_F32, INFINITY_TO_ZERO},
    {"v_sqrt_F|v_s_sqrt_F", "1:1", root, FLUSHES_F32, 0},
    {"v_exp_F|v_exp_legacy_F|v_s_exp_F", "1:1", power_of_two, FLUSHES_F32, 0},
    {"v_log_F|v_log_legacy_F|v_s_log_F", "1:1", logarithm, FLUSHES_F32, 0},
    {"v_log_clamp_F", "1:1", logarithm, FLUSHES_F32, INFINITY_TO_MAX},
    {"v_sin_F", "1:1", sine, 0, 0},
    {"v_cos_F", "1:1", sine, 0, 1},
    {"v_trig_preop_F", "1:1u", trig_segment, 0, 0},
    {"v_div_scale_F", "1:111", divide_scale, SETS_FLAG, 0},
    {"v_div_fmas_F", "1:111m", divide_finish, KEEPS_DENORMALS, 0},
    {"v_div_fixup_F|v_div_fixup_legacy_F", "1:111", divide_fix_up, 0, 0},

    {"cvt_F_F", "1:2", copy, 0, 0},
    {"s_cvt_hi_f32_f16", "f:u", from_high_half, 0, 0},
    {"v_cvt_off_f32_i4", "f:b", from_sixteenths, 0, 0},
    {"cvt_F_N", "1:2", from_integer, 0, 0},
    {"v_cvt_f32_ubyte0", "f:b", from_integer, 0, 0},
    {"v_cvt_f32_ubyte1", "f:b", from_integer, 0, 1},
    {"v_cvt_f32_ubyte2", "f:b", from_integer, 0, 2},
    {"v_cvt_f32_ubyte3", "f:b", from_integer, 0, 3},
    {"cvt_i32_F", "i:1", to_integer, 0, 1},
    {"v_cvt_i16_F", "s:1", to_integer, 0, 1},
    {"cvt_N_F", "1:2", to_integer, 0, 0},
    {"v_cvt_floor_N_F", "1:2", to_floor, 0, 0},
    {"v_cvt_nearest_N_F", "1:2", to_nearest, 0, 0},
    {"v_cvt_norm_u16_F", "w:1", to_normalized, 0, 0},
    {"v_cvt_norm_i16_F", "w:1", to_normalized, 0, 1},
    {"v_cvt_pk_u8_f32", "u:fuu", to_byte, 0, 0},
    {"v_cvt_pkaccum_u8_f32", "u:fuo", to_byte, 0, 0},
    {"v_cvt_pk_norm_u16_F", "u:11", pack_normalized, PAIRS, 0},
    {"v_cvt_pk_norm_i16_F", "u:11", pack_normalized, PAIRS, 1},
    {"v_cvt_pk_u16_F", "u:11", pack_integers, PAIRS, 0},
    {"v_cvt_pk_i16_F", "u:11", pack_integers, PAIRS, 1},
    {"cvt_pk_rtz_f16_f32", "u:ff", pack_toward_zero, PAIRS, 0},
    {"v_cvt_pk_f16_f32", "u:ff", pack_rounded, PAIRS, 0},
    {"v_cvt_pk_bf16_f32", "u:ff", pack_rounded, PAIRS, 1},

    {"v_cvt_f32_fp8", "f:b", from_fp8, FROM_NUMBERED_BYTE, 0},
    {"v_cvt_f32_bf8", "f:b", from_bf8, FROM_NUMBERED_BYTE, 0},
    {"v_cvt_pk_f32_fp8", "U:w", from_byte_pair, 0, 0},
    {"v_cvt_pk_f32_bf8", "U:w", from_byte_pair, 0, 1},
    {"v_cvt_pk_fp8_f32", "w:ff", to_byte_pair, 0, 0},
    {"v_cvt_pk_bf8_f32", "w:ff", to_byte_pair, 0, 1},
    {"v_cvt_sr_fp8_f32", "b:fu", to_byte_by_chance, TO_NUMBERED_BYTE, 0},
    {"v_cvt_sr_bf8_f32", "b:fu", to_byte_by_chance, TO_NUMBERED_BYTE, 1},
    {"v_dot4_f32_fp8_fp8", "f:uuf", dot_of_bytes, 0, 0},
    {"v_dot4_f32_bf8_fp8", "f:uuf", dot_of_bytes, 0, 1},
    {"v_dot4_f32_fp8_bf8", "f:uuf", dot_of_bytes, 0, 2},
    {"v_dot4_f32_bf8_bf8", "f:uuf", dot_of_bytes, 0, 3},

    {"v_dot2_F_f16|v_dot2acc_F_f16", "1:uu1", dot, 0, 0},
    {"v_dot2_F_bf16|v_dot2acc_F_bf16|v_dot2c_F_bf16", "1:uu1", dot, 0, OF_BFLOATS},
    {"v_cubeid_F", "1:111", cube, 0, CUBE_FACE},
    {"v_cubesc_F", "1:111", cube, 0, CUBE_S},
    {"v_cubetc_F", "1:111", cube, 0, CUBE_T},
    {"v_cubema_F", "1:111", cube, 0, CUBE_AXIS},
    {NULL, NULL, NULL, 0, 0},
};
