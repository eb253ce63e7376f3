#include "sim/gcn/shortcuts.h"

#include "sim/alu/operations.h"

#define SIGN 0x80000000U

/* One block of each row, as unsigned and signed integers and as floats. */
#define BLOCK_SOURCES                                                                                        \
  __attribute__((unused)) const words a = row_block(&in_a, i), b = row_block(&in_b, i),                      \
                                      c = row_block(&in_c, i), d = row_block(&in_d, i);                      \
  __attribute__((unused)) const integers ia = (integers)a, ib = (integers)b, ic = (integers)c;               \
  __attribute__((unused)) const singles fa = (singles)a, fb = (singles)b, fc = (singles)c;                   \
  __attribute__((unused)) const integers set = block_from_mask(mask >> i * BLOCK_LANES)

/* The statements compute one block. They may set `flag` and `unusual` in some of its lanes. Sources that they
 * do not name cost nothing. */
#define SHORTCUT(name, ...)                                                                                  \
  static WITH_BLOCKS uint64_t name(const wave *w, const shortcut_sources *from, size_t blocks,               \
                                   shortcut_results *to) {                                                   \
    const row_reader in_a = row_open(w, &from->rows[0]), in_b = row_open(w, &from->rows[1]),                 \
                     in_c = row_open(w, &from->rows[2]), in_d = row_open(w, &from->rows[3]);                 \
    __attribute__((unused)) const uint64_t mask = wave_pair(w->scalar, from->mask), variant = from->variant; \
    uint64_t flags = 0, failed = 0;                                                                          \
    each_block_down(i, blocks) {                                                                             \
      BLOCK_SOURCES;                                                                                         \
      integers flag = {0}, unusual = {0};                                                                    \
      __VA_ARGS__;                                                                                           \
      flags = flags << BLOCK_LANES | block_to_mask(flag);                                                    \
      failed = failed << BLOCK_LANES | block_to_mask(unusual);                                               \
    }                                                                                                        \
    to->flags = flags;                                                                                       \
    return failed;                                                                                           \
  }

#define LOW to->low[i]
#define HIGH to->high[i]
#define INTEGER(name, ...) SHORTCUT(name, LOW = (words)(__VA_ARGS__))
/* Which NaN comes out is for the general way to say. */
#define FLOAT_UNLESS(name, condition, ...)                                                                   \
  SHORTCUT(name, words result = (words)(__VA_ARGS__); LOW = result;                                          \
           unusual = block_is_nan(result) | (condition))
#define FLOAT(name, ...) FLOAT_UNLESS(name, 0, __VA_ARGS__)

/* ---- Integers ---- */

BLOCK_FUNCTION words unsigned24(words a) { return a & 0xffffff; }
BLOCK_FUNCTION words signed24(words a) { return (words)((integers)(a << 8) >> 8); }
BLOCK_FUNCTION words sign_of(words a) { return (words)((integers)a >> 31); }

BLOCK_FUNCTION words funnel_right(words high, words low, words distance) {
  return high << 1 << (~distance & 31) | low >> (distance & 31);
}

BLOCK_FUNCTION integers outcomes(uint64_t relation, integers less, integers equal, integers greater) {
  return (less & -(int)(relation & IF_LESS)) | (equal & -!!(relation & IF_EQUAL)) |
         (greater & -!!(relation & IF_GREATER)) | (~(less | equal | greater) & -!!(relation & IF_UNORDERED));
}

INTEGER(move, a)
INTEGER(pick, block_choose(set, b, a))
INTEGER(add, a + b)
INTEGER(subtract, a - b)
INTEGER(add3, a + b + c)
INTEGER(multiply, a *b)
INTEGER(multiply_high, block_multiply_high(a, b))
INTEGER(multiply_high_i32, block_multiply_high_signed(a, b))
INTEGER(multiply_u24, unsigned24(a) * unsigned24(b))
INTEGER(multiply_i24, signed24(a) * signed24(b))
INTEGER(multiply_add_u24, unsigned24(a) * unsigned24(b) + c)
INTEGER(multiply_add_i24, signed24(a) * signed24(b) + c)
INTEGER(minimum_u32, block_least(a, b))
INTEGER(maximum_u32, block_most(a, b))
INTEGER(minimum_i32, block_least_signed(a, b))
INTEGER(maximum_i32, block_most_signed(a, b))
INTEGER(median_i32,
        block_most_signed(block_least_signed(a, b), block_least_signed(block_most_signed(a, b), c)))
INTEGER(min_max_i32, block_most_signed(block_least_signed(a, b), c))
INTEGER(max_min_i32, block_least_signed(block_most_signed(a, b), c))
INTEGER(and2, a &b)
INTEGER(or2, a | b)
INTEGER(xor2, a ^ b)
INTEGER(invert, ~a)
INTEGER(xor3, a ^ b ^ c)
INTEGER(xor_add, (a ^ b) + c)
INTEGER(or3, a | b | c)
INTEGER(and_or, (a & b) | c)
INTEGER(insert_field, block_choose(ia, b, c))
INTEGER(extract_field, a >> (b & 31) & ((block_of(1) << (c & 31)) - 1))
INTEGER(shift_left, a << (b & 31))
INTEGER(shift_right, a >> (b & 31))
INTEGER(shift_signed, ia >> (ib & 31))
INTEGER(shift_add, (a << (b & 31)) + c)
INTEGER(shift_or, a << (b & 31) | c)
INTEGER(add_shift, (a + b) << (c & 31))
INTEGER(align_bits, funnel_right(a, b, c))

SHORTCUT(compare_u32, flag = outcomes(variant, (a < b), a == b, (a > b)))
SHORTCUT(compare_i32, flag = outcomes(variant, (ia < ib), ia == ib, (ia > ib)))
SHORTCUT(add_out, LOW = a + b; flag = a + b < a)
SHORTCUT(subtract_out, LOW = a - b; flag = a < b)
SHORTCUT(add_in_out, LOW = a + b - (words)set; flag = (a + b < a) | (set & (a + b == ~0U)))
SHORTCUT(subtract_in_out, LOW = a - b + (words)set; flag = (a < b) | (set & (a == b)))

SHORTCUT(shift_left_wide, integers far = (c & 32) != 0; words low = a << (c & 31); LOW = low & ~(words)far;
         HIGH = block_choose(far, low, b << (c & 31) | a >> 1 >> (~c & 31)))
SHORTCUT(shift_right_wide, integers far = (c & 32) != 0; words high = b >> (c & 31);
         LOW = block_choose(far, high, funnel_right(b, a, c)); HIGH = high & ~(words)far)
SHORTCUT(shift_signed_wide, integers far = (c & 32) != 0; words high = (words)(ib >> (ic & 31));
         LOW = block_choose(far, high, funnel_right(b, a, c)); HIGH = block_choose(far, sign_of(b), high))

/* The product's upper half is at most 2^32 - 2, so it takes the lower carry without one of its own. */
SHORTCUT(multiply_add_u64, words low = a * b + c;
         words high = block_multiply_high(a, b) - (words)(low < c) + d; LOW = low; HIGH = high;
         flag = high < d)
/* The flag is bit 64 of the exact result: the sum of both signs and the carry into that bit. */
SHORTCUT(multiply_add_i64, words low = a * b + c; words upper = block_multiply_high_signed(a, b);
         words high = upper + d - (words)(low < c); LOW = low; HIGH = high;
         flag = (integers)sign_of(upper ^ d ^ ((upper & d) | ((upper | d) & ~high))))

/* ---- Floats ---- */

BLOCK_FUNCTION words magnitude(words a) { return a & ~SIGN; }
BLOCK_FUNCTION integers exponent_field(words a) { return (integers)(magnitude(a) >> 23); }
BLOCK_FUNCTION integers is_normal(words a) { return (words)exponent_field(a) - 1 < 254; }
BLOCK_FUNCTION integers any_is_nan(words a, words b, words c) {
  return block_is_nan(a) | block_is_nan(b) | block_is_nan(c);
}
BLOCK_FUNCTION integers is_zero(words a) { return magnitude(a) == 0; }
BLOCK_FUNCTION words with_sign(singles a, words sign) { return magnitude((words)a) | (sign & SIGN); }

/* Of two zeros, the negative one is the smaller. */
BLOCK_FUNCTION words smaller(words a, words b) {
  return (a & ~(words)((singles)a > (singles)b)) | (b & ~(words)((singles)a < (singles)b));
}
BLOCK_FUNCTION words larger(words a, words b) { return smaller(a ^ SIGN, b ^ SIGN) ^ SIGN; }

BLOCK_FUNCTION words middle(words a, words b, words c) {
  singles top = (singles)larger(larger(a, b), c);
  integers a_is_top = top == (singles)a;
  return larger(block_choose(a_is_top, b, a), block_choose(a_is_top | (top == (singles)b), c, b));
}

BLOCK_FUNCTION integers class_bit(words a) {
  integers size = (integers)magnitude(a), rank = -((size > 0) + (size >= 0x00800000) + (size >= 0x7f800000));
  return (integers)block_choose((integers)a < 0, (words)(5 - rank), (words)(6 + rank));
}

/* Neither side nor the quotient comes near the ends of the range. */
BLOCK_FUNCTION integers needs_no_scaling(words below, words above) {
  integers bottom = exponent_field(below), top = exponent_field(above);
  return (bottom > 0) & (bottom < 253) & (top > 23) & (top < 255) & (top - bottom < 96) &
         (bottom - top < 120);
}

/* Rounds an estimate that is good to 45 bits. Gives a NaN where the exact value might round otherwise. */
BLOCK_FUNCTION singles rounded_safely(const doubles *estimate) {
  singles below = __builtin_convertvector(*estimate * (1 - 0x1p-44), singles);
  singles above = __builtin_convertvector(*estimate * (1 + 0x1p-44), singles);
  return (singles)((integers)below | (below != above));
}

/* Two steps of Newton's method. */
BLOCK_FUNCTION singles reciprocal_root_of(singles a) {
  doubles half = __builtin_convertvector(a, doubles) / 2;
  doubles root = __builtin_convertvector(1 / block_sqrt(a), doubles);
  root *= 1.5 - half * root * root;
  root *= 1.5 - half * root * root;
  return rounded_safely(&root);
}

/* Taylor's series around the nearest integer. Small results are flushed in every mode. */
BLOCK_FUNCTION words power_of_two_of(singles a) {
  singles whole = (singles)((integers)block_nearest(a) & (a > -128) & (a < 128));
  doubles rest = __builtin_convertvector(a - whole, doubles) * M_LN2, sum = rest * (1.0 / 39916800);
  double coefficient = 1.0 / 3628800;
#pragma GCC unroll 10
  for (int power = 10; power; coefficient *= power--) sum = (sum + coefficient) * rest;
  sum += 1;
  singles unit = (singles)((__builtin_convertvector(whole, integers) + 127) << 23);
  return (words)(rounded_safely(&sum) * unit) & ~(words)(a < -127);
}

/* The series of the inverse hyperbolic tangent, on a mantissa between the roots of 1/2 and 2. */
BLOCK_FUNCTION singles logarithm_of(words a) {
  integers exponent = (integers)(a - 0x3f3504f3) >> 23;
  doubles mantissa = __builtin_convertvector((singles)(a - ((words)exponent << 23)), doubles);
  doubles ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio, sum = {0};
#pragma GCC unroll 9
  for (int power = 17; power > 0; power -= 2) sum = sum * square + 1.0 / power;
  sum = __builtin_convertvector(exponent, doubles) + 2 * M_LOG2E * ratio * sum;
  return rounded_safely(&sum);
}

FLOAT(add_f32, fa + fb)
FLOAT(subtract_f32, fa - fb)
FLOAT(multiply_f32, fa *fb)
FLOAT(fuse_f32, block_fma(fa, fb, fc))
FLOAT_UNLESS(multiply_add_f32, block_is_denormal((words)(fa * fb)), fa *fb + fc)
FLOAT_UNLESS(minimum_f32, block_is_nan(a) | block_is_nan(b), smaller(a, b))
FLOAT_UNLESS(maximum_f32, block_is_nan(a) | block_is_nan(b), larger(a, b))
FLOAT_UNLESS(minimum3_f32, any_is_nan(a, b, c), smaller(smaller(a, b), c))
FLOAT_UNLESS(maximum3_f32, any_is_nan(a, b, c), larger(larger(a, b), c))
FLOAT_UNLESS(median_f32, any_is_nan(a, b, c), middle(a, b, c))
FLOAT(round_down, block_floor(fa))
FLOAT(round_up, -block_floor(-fa))
FLOAT(round_to_zero, with_sign(block_floor((singles)magnitude(a)), a))
FLOAT(round_to_even, block_nearest(fa))
FLOAT_UNLESS(fraction, fa - block_floor(fa) >= 1, fa - block_floor(fa))
FLOAT(reciprocal, 1 / fa)
FLOAT(root, block_sqrt(fa))
FLOAT(reciprocal_root, reciprocal_root_of(fa))
FLOAT_UNLESS(power_of_two, ~((fa < -127) | ((fa >= -125) & (fa <= 127))), power_of_two_of(fa))
FLOAT_UNLESS(logarithm, ~is_normal(a) | (ia < 0), logarithm_of(a))
FLOAT_UNLESS(min_max_f32, any_is_nan(a, b, c), larger(smaller(a, b), c))
FLOAT_UNLESS(max_min_f32, any_is_nan(a, b, c), smaller(larger(a, b), c))
FLOAT_UNLESS(scale, b + 126 > 253, fa *(singles)((b + 127) << 23))
FLOAT_UNLESS(mantissa, ~is_normal(a), (a & 0x807fffff) | 126U << 23)
FLOAT_UNLESS(divide_scale, ~needs_no_scaling(b, c), a)
FLOAT_UNLESS(divide_finish, set, block_fma(fa, fb, fc))
FLOAT_UNLESS(divide_fix_up, ~needs_no_scaling(b, c), with_sign(fa, b ^ c))
INTEGER(from_i32, __builtin_convertvector(ia, singles))
INTEGER(from_u32, __builtin_convertvector((integers)(a >> 16), singles) * 65536 +
                      __builtin_convertvector((integers)(a & 0xffff), singles))

SHORTCUT(exponent, LOW = (words)((exponent_field(a) - 126) & ~is_zero(a));
         unusual = ~is_normal(a) & ~is_zero(a))
SHORTCUT(to_i32, unusual = exponent_field(a) >= 127 + 31;
         LOW = (words) __builtin_convertvector((singles)(ia & ~unusual), integers))
SHORTCUT(to_u32, unusual = (exponent_field(a) >= 127 + 31) | (ia < 0);
         LOW = (words) __builtin_convertvector((singles)(ia & ~unusual), integers))
SHORTCUT(compare_f32, flag = outcomes(variant, (fa < fb), fa == fb, (fa > fb)))
SHORTCUT(classify, flag = (ib >> class_bit(a) & 1) != 0; unusual = block_is_nan(a))

static const struct opcode_row {
  shortcut_function *compute;
  uint16_t ops[6]; /* ended by a zero */
} rows[] = {
    {move, {ISA_V_MOV_B32, ISA_V_ACCVGPR_READ_B32, ISA_V_ACCVGPR_WRITE_B32, ISA_V_ACCVGPR_MOV_B32}},
    {pick, {ISA_V_CNDMASK_B32}},
    {add, {ISA_V_ADD_NC_U32}},
    {subtract, {ISA_V_SUB_NC_U32, ISA_V_SUBREV_NC_U32}},
    {add3, {ISA_V_ADD3_U32}},
    {multiply, {ISA_V_MUL_LO_U32}},
    {multiply_high, {ISA_V_MUL_HI_U32}},
    {multiply_high_i32, {ISA_V_MUL_HI_I32}},
    {multiply_u24, {ISA_V_MUL_U32_U24}},
    {multiply_i24, {ISA_V_MUL_I32_I24}},
    {multiply_add_u24, {ISA_V_MAD_U32_U24}},
    {multiply_add_i24, {ISA_V_MAD_I32_I24}},
    {minimum_u32, {ISA_V_MIN_U32}},
    {maximum_u32, {ISA_V_MAX_U32}},
    {minimum_i32, {ISA_V_MIN_I32}},
    {maximum_i32, {ISA_V_MAX_I32}},
    {median_i32, {ISA_V_MED3_I32}},
    {min_max_i32, {ISA_V_MINMAX_I32}},
    {max_min_i32, {ISA_V_MAXMIN_I32}},
    {and2, {ISA_V_AND_B32}},
    {or2, {ISA_V_OR_B32}},
    {xor2, {ISA_V_XOR_B32}},
    {invert, {ISA_V_NOT_B32}},
    {xor3, {ISA_V_XOR3_B32}},
    {xor_add, {ISA_V_XAD_U32}},
    {or3, {ISA_V_OR3_B32}},
    {and_or, {ISA_V_AND_OR_B32}},
    {insert_field, {ISA_V_BFI_B32}},
    {extract_field, {ISA_V_BFE_U32}},
    {shift_left, {ISA_V_LSHLREV_B32, ISA_V_LSHL_B32}},
    {shift_right, {ISA_V_LSHRREV_B32, ISA_V_LSHR_B32}},
    {shift_signed, {ISA_V_ASHRREV_I32, ISA_V_ASHR_I32}},
    {shift_add, {ISA_V_LSHL_ADD_U32}},
    {shift_or, {ISA_V_LSHL_OR_B32}},
    {add_shift, {ISA_V_ADD_LSHL_U32}},
    {align_bits, {ISA_V_ALIGNBIT_B32}},
    {add_out, {ISA_V_ADD_CO_U32}},
    {subtract_out, {ISA_V_SUB_CO_U32, ISA_V_SUBREV_CO_U32}},
    {add_in_out, {ISA_V_ADD_CO_CI_U32}},
    {subtract_in_out, {ISA_V_SUB_CO_CI_U32, ISA_V_SUBREV_CO_CI_U32}},
    {shift_left_wide, {ISA_V_LSHLREV_B64, ISA_V_LSHL_B64}},
    {shift_right_wide, {ISA_V_LSHRREV_B64, ISA_V_LSHR_B64}},
    {shift_signed_wide, {ISA_V_ASHRREV_I64, ISA_V_ASHR_I64}},
    {multiply_add_u64, {ISA_V_MAD_U64_U32}},
    {multiply_add_i64, {ISA_V_MAD_I64_I32}},
    {add_f32, {ISA_V_ADD_F32, ISA_V_PK_ADD_F32}},
    {subtract_f32, {ISA_V_SUB_F32, ISA_V_SUBREV_F32}},
    {multiply_f32, {ISA_V_MUL_F32, ISA_V_PK_MUL_F32}},
    {fuse_f32, {ISA_V_FMA_F32, ISA_V_FMAC_F32, ISA_V_FMAAK_F32, ISA_V_FMAMK_F32, ISA_V_PK_FMA_F32}},
    {multiply_add_f32, {ISA_V_MAD_F32, ISA_V_MAC_F32, ISA_V_MADAK_F32, ISA_V_MADMK_F32}},
    {minimum_f32, {ISA_V_MIN_F32, ISA_V_MINIMUM_F32}},
    {maximum_f32, {ISA_V_MAX_F32, ISA_V_MAXIMUM_F32}},
    {minimum3_f32, {ISA_V_MIN3_F32}},
    {maximum3_f32, {ISA_V_MAX3_F32}},
    {median_f32, {ISA_V_MED3_F32}},
    {min_max_f32, {ISA_V_MINMAX_F32}},
    {max_min_f32, {ISA_V_MAXMIN_F32}},
    {round_down, {ISA_V_FLOOR_F32}},
    {round_up, {ISA_V_CEIL_F32}},
    {round_to_zero, {ISA_V_TRUNC_F32}},
    {round_to_even, {ISA_V_RNDNE_F32}},
    {fraction, {ISA_V_FRACT_F32}},
    {reciprocal, {ISA_V_RCP_F32, ISA_V_RCP_IFLAG_F32}},
    {root, {ISA_V_SQRT_F32}},
    {reciprocal_root, {ISA_V_RSQ_F32}},
    {power_of_two, {ISA_V_EXP_F32}},
    {logarithm, {ISA_V_LOG_F32}},
    {scale, {ISA_V_LDEXP_F32}},
    {mantissa, {ISA_V_FREXP_MANT_F32}},
    {exponent, {ISA_V_FREXP_EXP_I32_F32}},
    {divide_scale, {ISA_V_DIV_SCALE_F32}},
    {divide_finish, {ISA_V_DIV_FMAS_F32}},
    {divide_fix_up, {ISA_V_DIV_FIXUP_F32}},
    {from_i32, {ISA_V_CVT_F32_I32}},
    {from_u32, {ISA_V_CVT_F32_U32}},
    {to_i32, {ISA_V_CVT_I32_F32}},
    {to_u32, {ISA_V_CVT_U32_F32}},
    {classify, {ISA_V_CMP_CLASS_F32}},
};

static bool is_comparison(isa_op op, isa_op first, isa_op first_with_exec, unsigned last_relation) {
  return (unsigned)(op - first) <= last_relation || (unsigned)(op - first_with_exec) <= last_relation;
}

shortcut_function *shortcut_of(isa_op op) {
  if (!host_has_blocks()) return NULL;
  if (is_comparison(op, ISA_V_CMP_F_F32, ISA_V_CMPX_F_F32, ISA_FLOAT_T)) return compare_f32;
  if (is_comparison(op, ISA_V_CMP_F_I32, ISA_V_CMPX_F_I32, ISA_INT_T)) return compare_i32;
  if (is_comparison(op, ISA_V_CMP_F_U32, ISA_V_CMPX_F_U32, ISA_INT_T)) return compare_u32;
  for (const struct opcode_row *row = rows; row < rows + COUNT_OF(rows); row++)
    for (const uint16_t *listed = row->ops; *listed; listed++)
      if (*listed == op) return row->compute;
  return NULL;
}
