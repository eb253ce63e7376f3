/* Integer and bit operations. A result is exact as far as 64 bits allow, so that clamping can follow. */
#include "sim/alu/operations.h"

/* Truth tables are written as expressions of these. */
enum { A = 0xf0, B = 0xcc, C = 0xaa };
#define TABLE(expression) ((expression) & 0xff)

static inline uint64_t all_if(unsigned table, unsigned row) { return 0 - (uint64_t)(table >> row & 1); }
static inline uint64_t choose(uint64_t mask, uint64_t set, uint64_t clear) {
  return (mask & set) | (~mask & clear);
}

static inline uint64_t look_up(unsigned table, uint64_t a, uint64_t b) {
  return choose(a, choose(b, all_if(table, 6), all_if(table, 4)),
                choose(b, all_if(table, 2), all_if(table, 0)));
}

CHEAP(move, u, a.u)
CHEAP(and2, u, a.u & b.u)
CHEAP(logic2, u, look_up(variant, a.u, b.u))
CHEAP(logic3, u, choose(c.u, look_up(variant >> 1, a.u, b.u), look_up(variant, a.u, b.u)))
CHEAP(pick, u, choose(0 - c.u, b.u, a.u))
CHEAP(add, u, a.u + b.u)
CHEAP(subtract, u, a.u - b.u)
CHEAP(add3, u, a.u + b.u + c.u)
CHEAP(multiply, u, a.u *b.u)
CHEAP(multiply_high, u, a.u *b.u >> 32)
CHEAP(multiply_add, u, a.u *b.u + c.u)
CHEAP(xor_add, u, (a.u ^ b.u) + c.u)
CHEAP(shift_left, u, a.u << (b.u & (bits - 1)))
CHEAP(shift_right, u, a.u >> (b.u & (bits - 1)))
CHEAP(shift_signed, i, a.i >> (b.u & (bits - 1)))
CHEAP(shift_add, u, (a.u << (b.u & (bits == 64 ? 7 : 31))) + c.u)
CHEAP(shift_or, u, a.u << (b.u & 31) | c.u)
CHEAP(add_shift, u, (a.u + b.u) << (c.u & 31))
CHEAP(align_bits, u, (a.u << 32 | b.u) >> (c.u & 31))
CHEAP(align_bytes, u, (a.u << 32 | b.u) >> (c.u & 3) * 8)
CHEAP(field_mask, u, low_bits(a.u &(bits - 1)) << (b.u & (bits - 1)))
CHEAP(minimum, i, MIN(a.i, b.i))
CHEAP(maximum, i, MAX(a.i, b.i))
CHEAP(minimum3, i, MIN(MIN(a.i, b.i), c.i))
CHEAP(maximum3, i, MAX(MAX(a.i, b.i), c.i))
CHEAP(min_max, i, MAX(MIN(a.i, b.i), c.i))
CHEAP(max_min, i, MIN(MAX(a.i, b.i), c.i))
CHEAP(median, i, MAX(MIN(a.i, b.i), MIN(MAX(a.i, b.i), c.i)))
CHEAP(absolute, u, a.i < 0 ? -a.u : a.u)
CHEAP(absolute_difference, u, (int32_t)(a.u - b.u) < 0 ? b.u - a.u : a.u - b.u)
CHEAP(pack_halves, u, (a.u >> (variant & 1 ? 16 : 0) & 0xffff) | b.u >> (variant & 2 ? 16 : 0) << 16)
CHEAP(test_bit, u, (a.u >> (b.u & (x->source_bits - 1)) & 1) == variant)
CHEAP(set_bit, u, choose(1ULL << (a.u & (bits - 1)), all_if(variant, 0), b.u))
CHEAP(order_signed, u, (variant & (a.i < b.i ? IF_LESS : a.i == b.i ? IF_EQUAL : IF_GREATER)) != 0)
CHEAP(order_unsigned, u, (variant & (a.u < b.u ? IF_LESS : a.u == b.u ? IF_EQUAL : IF_GREATER)) != 0)

static void compare(alu_values *x) { (x->is_signed ? order_signed : order_unsigned)(x); }

/* Operations of 32 bits whose exact result leaves the type's range when they carry or overflow. */
static void flag_overflow(alu_values *x) {
  uint64_t bias = x->is_signed ? 1ULL << 31 : 0;
  for (size_t i = 0, count = x->count; i < count; i++) x->flag[i].u = (x->out[i].u + bias) >> 32 != 0;
}

#define CARRYING(name, ...)                                                                                  \
  CHEAP(name##_exactly, u, __VA_ARGS__)                                                                      \
  static void name(alu_values *x) {                                                                          \
    name##_exactly(x);                                                                                       \
    flag_overflow(x);                                                                                        \
  }

CARRYING(add_out, a.u + b.u)
CARRYING(add_in_out, a.u + b.u + c.u)
CARRYING(subtract_out, a.u - b.u)
CARRYING(subtract_in_out, a.u - b.u - c.u)
CARRYING(scale_add_out, (a.u << variant) + b.u)

static uint64_t wide_multiply_add(alu_values *x, unsigned lane, uint64_t product, uint64_t addend) {
  uint64_t sum = product + addend;
  bool overflow = x->is_signed ? (~(product ^ addend) & (sum ^ addend)) >> 63 : sum < addend;
  /* The flag is bit 64 of the exact result. */
  x->flag[lane].u = x->is_signed ? overflow ^ (sum >> 63) : overflow;
  if (!overflow || !x->clamp) return sum;
  return x->is_signed ? low_bits(63) + (addend >> 63) : ~0ULL;
}

COSTLY(multiply_add_wide, u, wide_multiply_add(x, i, a.u *b.u, c.u))
COSTLY(scalar_minimum, i, (x->flag[i].u = a.i < b.i) ? a.i : b.i)
COSTLY(scalar_maximum, i, (x->flag[i].u = a.i > b.i) ? a.i : b.i)

static uint64_t field(const alu_values *x, lane_value value, uint64_t first, uint64_t width) {
  first &= x->bits - 1;
  if (!width) return 0;
  width = MIN(width, 64);
  if (x->is_signed) return (uint64_t)sign_extend((uint64_t)(value.i >> first), (unsigned)width);
  return value.u >> first & low_bits((unsigned)width);
}

COSTLY(vector_field, u, field(x, a, b.u, c.u & 31))
COSTLY(scalar_field, u, field(x, a, b.u, b.u >> 16 & 0x7f))

static uint64_t reversed(uint64_t value, unsigned bits) {
  uint64_t result = 0;
  for (; value; value &= value - 1) result |= 1ULL << (bits - 1 - trailing_zeros(value));
  return result;
}

/* These three give all ones where no bit is found. */
static uint64_t from_top(uint64_t value, unsigned bits) {
  return value ? bits - 1 - floor_log2(value) : ~0ULL;
}
static uint64_t from_bottom(uint64_t value) { return value ? trailing_zeros(value) : ~0ULL; }
static uint64_t sign_run(int64_t value, unsigned bits) {
  return from_top((uint64_t)(value < 0 ? ~value : value), bits);
}

static uint64_t inverted_if(const alu_values *x, uint64_t value) {
  return x->variant ? ~value & low_bits(x->source_bits) : value;
}

COSTLY(reverse, u, reversed(a.u, x->bits))
COSTLY(leading_zeros, u, from_top(a.u, x->source_bits))
COSTLY(leading_signs, u, sign_run(a.i, x->source_bits))
COSTLY(lowest_bit, u, from_bottom(inverted_if(x, a.u)))
COSTLY(count_bits, u, count_ones(inverted_if(x, a.u)))
COSTLY(count_add, u, count_ones(a.u) + b.u)
COSTLY(count_below, u, count_ones(a.u << x->variant & low_bits((unsigned)c.u)) + b.u)

/* Each `from` bits of the value become `to` bits, all set if any of those was. */
static uint64_t regroup(uint64_t value, unsigned from, unsigned to) {
  uint64_t result = 0;
  for (unsigned group = 0; group < 64 / MAX(from, to); group++)
    if (value >> group * from & low_bits(from)) result |= low_bits(to) << group * to;
  return result;
}

COSTLY(whole_quads, u, regroup(a.u, 4, 4))
COSTLY(quad_mask, u, regroup(a.u, 4, 1))
COSTLY(double_bits, u, regroup(a.u, 1, 2))

static uint64_t permuted(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; i++) {
    unsigned selector = selectors >> 8 * i & 0xff;
    uint64_t byte = selector < 8    ? bytes >> 8 * selector
                    : selector < 12 ? 0 - (bytes >> (16 * (selector - 8) + 15) & 1)
                                    : 0 - (uint64_t)(selector > 12);
    result |= (byte & 0xff) << 8 * i;
  }
  return result;
}

static uint64_t averaged(uint64_t a, uint64_t b, uint64_t rounding) {
  uint64_t result = 0;
  for (unsigned at = 0; at < 32; at += 8)
    result |= ((a >> at & 0xff) + (b >> at & 0xff) + (rounding >> at & 1)) >> 1 << at;
  return result;
}

/* A masked sum leaves out the elements where `b` is zero. */
static uint64_t sum_of_differences(uint64_t a, uint64_t b, unsigned width, bool masked) {
  uint64_t sum = 0;
  for (unsigned at = 0; at < 32; at += width) {
    uint64_t p = a >> at & low_bits(width), q = b >> at & low_bits(width);
    if (q || !masked) sum += MAX(p, q) - MIN(p, q);
  }
  return sum;
}

static uint64_t sliding_differences(const alu_values *x, uint64_t a, uint64_t b, uint64_t sums) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; i++) {
    uint64_t sum = sum_of_differences(a >> 8 * i, b, 8, x->variant) + (sums >> 16 * i & 0xffff);
    result |= (x->clamp ? MIN(sum, 0xffff) : sum & 0xffff) << 16 * i;
  }
  return result;
}

COSTLY(permute, u, permuted(a.u << 32 | b.u, c.u))
COSTLY(average, u, averaged(a.u, b.u, c.u))
COSTLY(differences, u, sum_of_differences(a.u, b.u, x->variant, false) + c.u)
COSTLY(differences_high, u, (sum_of_differences(a.u, b.u, 8, false) << 16) + c.u)
COSTLY(differences_masked, u, sum_of_differences(a.u >> 8 * x->variant, b.u, 8, true) + c.u)
COSTLY(differences_sliding, u, sliding_differences(x, a.u, b.u, c.u))

static int64_t element(uint64_t packed, unsigned at, unsigned width, bool is_signed) {
  return is_signed ? sign_extend(packed >> at, width) : (int64_t)(packed >> at & low_bits(width));
}

/* The variant is the elements' width, and says which sources are signed. */
static int64_t dot_product(uint64_t a, uint64_t b, unsigned variant) {
  int64_t sum = 0;
  for (unsigned at = 0, width = variant & 0xff; at < 32; at += width)
    sum += element(a, at, width, variant & SIGNED_A) * element(b, at, width, variant & SIGNED_B);
  return sum;
}

static uint64_t saturated(int64_t value, unsigned width, bool is_signed) {
  int64_t most = (int64_t)low_bits(width - is_signed), least = is_signed ? -most - 1 : 0;
  return (uint64_t)MIN(MAX(value, least), most) & low_bits(width);
}

COSTLY(dot, i, dot_product(a.u, b.u, x->variant) + c.i)
COSTLY(pack_saturated, u, saturated(a.i, 16, x->is_signed) | saturated(b.i, 16, x->is_signed) << 16)
COSTLY(pack_bytes, u, saturated((int16_t)a.u, 8, false) | saturated((int16_t)(a.u >> 16), 8, false) << 8)
COSTLY(shift_to_bytes, u,
       saturated(a.i >> (c.u & 31), 8, x->variant) | saturated(b.i >> (c.u & 31), 8, x->variant) << 8)
CHEAP(next_random, u, a.u << 1 ^ (a.u >> 31) * 197)

const operation sim_integer_operations[] = {
    {"mov_N|v_accvgpr_read_N|v_accvgpr_write_N|v_accvgpr_mov_N", "1:1", move, 0, 0},
    {"v_movreld_N|v_movrels_N|v_movrelsd_N|v_movrelsd_2_N|s_movreld_N|s_movrels_N|s_movrelsd_2_N", "1:1",
     move, 0, 0},
    {"s_movk_N", "1:k", move, 0, 0},
    {"s_sext_N_N|v_cvt_N_N", "1:2", move, 0, 0},
    {"v_cndmask_N", "1:11m", pick, 0, 0},
    {"s_cselect_N", "1:11m", pick, SWAPS, 0},
    {"s_cmov_N", "1:o1m", pick, 0, 0},
    {"s_cmovk_N", "1:okm", pick, 0, 0},
    {"cmp_R_N|v_cmpx_R_N", "m:11", compare, 0, 0},
    {"s_cmpk_R_N", "m:1k", compare, 0, 0},
    {"s_bitcmp0_N", "m:1u", test_bit, 0, 0},
    {"s_bitcmp1_N", "m:1u", test_bit, 0, 1},

    {"v_add_nc_N|v_pk_add_N|s_add_nc_N|s_add_u64", "1:11", add, 0, 0},
    {"v_sub_nc_N|v_pk_sub_N|s_sub_nc_N|s_sub_u64", "1:11", subtract, 0, 0},
    {"v_subrev_nc_N|v_subrev_N", "1:11", subtract, SWAPS, 0},
    {"add_N|add_co_N", "1:11", add_out, SETS_FLAG, 0},
    {"s_addk_N", "1:ok", add_out, SETS_FLAG, 0},
    {"sub_N|sub_co_N", "1:11", subtract_out, SETS_FLAG, 0},
    {"v_subrev_co_N", "1:11", subtract_out, SETS_FLAG | SWAPS, 0},
    {"s_addc_N|v_add_co_ci_N", "1:11m", add_in_out, SETS_FLAG, 0},
    {"s_subb_N|v_sub_co_ci_N", "1:11m", subtract_in_out, SETS_FLAG, 0},
    {"v_subrev_co_ci_N", "1:11m", subtract_in_out, SETS_FLAG | SWAPS, 0},
    {"s_lshl1_add_N", "1:11", scale_add_out, SETS_FLAG, 1},
    {"s_lshl2_add_N", "1:11", scale_add_out, SETS_FLAG, 2},
    {"s_lshl3_add_N", "1:11", scale_add_out, SETS_FLAG, 3},
    {"s_lshl4_add_N", "1:11", scale_add_out, SETS_FLAG, 4},
    {"v_add3_N", "1:111", add3, 0, 0},
    {"v_xad_N", "1:111", xor_add, 0, 0},
    {"s_mul_N|v_mul_lo_N|v_pk_mul_lo_N", "1:11", multiply, 0, 0},
    {"s_mulk_N", "1:ok", multiply, 0, 0},
    {"v_mul_N_N", "1:22", multiply, 0, 0},
    {"mul_hi_N", "1:11", multiply_high, 0, 0},
    {"v_mul_hi_N_N", "1:22", multiply_high, 0, 0},
    {"v_mad_u64_u32", "U:uuU", multiply_add_wide, SETS_FLAG, 0},
    {"v_mad_i64_i32", "I:iiI", multiply_add_wide, SETS_FLAG, 0},
    {"v_mad_N_N", "1:221", multiply_add, 0, 0},
    {"mad_N|v_mad_legacy_N", "1:111", multiply_add, 0, 0},
    {"s_abs_N", "1:1", absolute, 0, 0},
    {"s_absdiff_N", "1:11", absolute_difference, 0, 0},
    {"s_min_N", "1:11", scalar_minimum, SETS_FLAG, 0},
    {"s_max_N", "1:11", scalar_maximum, SETS_FLAG, 0},
    {"min_N", "1:11", minimum, 0, 0},
    {"max_N", "1:11", maximum, 0, 0},
    {"v_min3_N", "1:111", minimum3, 0, 0},
    {"v_max3_N", "1:111", maximum3, 0, 0},
    {"v_med3_N", "1:111", median, 0, 0},
    {"v_minmax_N", "1:111", min_max, 0, 0},
    {"v_maxmin_N", "1:111", max_min, 0, 0},

    {"and_N", "1:11", and2, 0, 0},
    {"or_N", "1:11", logic2, 0, TABLE(A | B)},
    {"xor_N", "1:11", logic2, 0, TABLE(A ^ B)},
    {"not_N", "1:1", logic2, 0, TABLE(~A)},
    {"s_nand_N", "1:11", logic2, 0, TABLE(~(A & B))},
    {"s_nor_N", "1:11", logic2, 0, TABLE(~(A | B))},
    {"xnor_N", "1:11", logic2, 0, TABLE(~(A ^ B))},
    {"s_and_not1_N", "1:11", logic2, 0, TABLE(A & ~B)},
    {"s_or_not1_N", "1:11", logic2, 0, TABLE(A | ~B)},
    {"v_and_or_N", "1:111", logic3, 0, TABLE((A & B) | C)},
    {"v_or3_N", "1:111", logic3, 0, TABLE(A | B | C)},
    {"v_xor3_N", "1:111", logic3, 0, TABLE(A ^ B ^ C)},
    {"v_bfi_N", "1:111", logic3, 0, TABLE((A & B) | (~A & C))},
    {"v_bitop3_N", "1:111", logic3, IMMEDIATE_VARIANT, 0},
    {"s_and_saveexec_N", "1:1e", and2, SAVES_EXEC, 0},
    {"s_or_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(A | B)},
    {"s_xor_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(A ^ B)},
    {"s_nand_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(~(A & B))},
    {"s_nor_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(~(A | B))},
    {"s_xnor_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(~(A ^ B))},
    {"s_and_not0_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(~A & B)},
    {"s_and_not1_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(A & ~B)},
    {"s_or_not0_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(~A | B)},
    {"s_or_not1_saveexec_N", "1:1e", logic2, SAVES_EXEC, TABLE(A | ~B)},
    {"s_and_not0_wrexec_N", "1:1e", logic2, COPIES_EXEC, TABLE(~A & B)},
    {"s_and_not1_wrexec_N", "1:1e", logic2, COPIES_EXEC, TABLE(A & ~B)},

    {"lshl_N", "1:1b", shift_left, 0, 0},
    {"lshr_N", "1:1b", shift_right, 0, 0},
    {"ashr_N", "1:1b", shift_signed, 0, 0},
    {"lshlrev_N", "1:b1", shift_left, SWAPS, 0},
    {"lshrrev_N", "1:b1", shift_right, SWAPS, 0},
    {"ashrrev_N", "1:b1", shift_signed, SWAPS, 0},
    {"v_lshl_add_N", "1:1u1", shift_add, 0, 0},
    {"v_lshl_or_N", "1:111", shift_or, 0, 0},
    {"v_add_lshl_N", "1:111", add_shift, 0, 0},
    {"v_alignbit_N", "1:11b", align_bits, 0, 0},
    {"v_alignbyte_N", "1:11b", align_bytes, 0, 0},
    {"v_bfe_N", "1:1uu", vector_field, 0, 0},
    {"s_bfe_N", "1:1u", scalar_field, 0, 0},
    {"bfm_N", "1:uu", field_mask, 0, 0},
    {"s_bitset0_N", "1:uo", set_bit, 0, 0},
    {"s_bitset1_N", "1:uo", set_bit, 0, 1},
    {"s_brev_N|v_bfrev_N", "1:1", reverse, 0, 0},
    {"clz_N_N", "1:2", leading_zeros, 0, 0},
    {"cls_N", "1:1", leading_signs, 0, 0},
    {"s_cls_N_N", "1:2", leading_signs, 0, 0},
    {"ctz_N_N", "1:2", lowest_bit, 0, 0},
    {"s_ff0_N_N", "1:2", lowest_bit, 0, 1},
    {"s_bcnt1_N_N", "1:2", count_bits, 0, 0},
    {"s_bcnt0_N_N", "1:2", count_bits, 0, 1},
    {"v_bcnt_N_N", "1:21", count_add, 0, 0},
    {"v_mbcnt_lo_N_N", "1:21l", count_below, 0, 0},
    {"v_mbcnt_hi_N_N", "1:21l", count_below, 0, 32},
    {"s_wqm_N", "1:1", whole_quads, 0, 0},
    {"s_quadmask_N", "1:1", quad_mask, 0, 0},
    {"s_bitreplicate_N_N", "1:2", double_bits, 0, 0},

    {"v_pack_b32_f16", "u:ww", pack_halves, 0, 0},
    {"s_pack_ll_N_N", "u:uu", pack_halves, 0, 0},
    {"s_pack_hl_N_N", "u:uu", pack_halves, 0, 1},
    {"s_pack_lh_N_N", "u:uu", pack_halves, 0, 2},
    {"s_pack_hh_N_N", "u:uu", pack_halves, 0, 3},
    {"v_cvt_pk_N_N", "u:22", pack_saturated, 0, 0},
    {"v_sat_pk_u8_i16", "w:u", pack_bytes, 0, 0},
    {"v_ashr_pk_u8_i32", "w:iiu", shift_to_bytes, 0, 0},
    {"v_ashr_pk_i8_i32", "w:iiu", shift_to_bytes, 0, 1},
    {"v_prng_b32", "u:u", next_random, 0, 0},
    {"v_perm_N", "1:111", permute, 0, 0},
    {"v_lerp_u8", "u:uuu", average, 0, 0},
    {"v_sad_u8", "u:uuu", differences, 0, 8},
    {"v_sad_u16", "u:uuu", differences, 0, 16},
    {"v_sad_u32", "u:uuu", differences, 0, 32},
    {"v_sad_hi_u8", "u:uuu", differences_high, 0, 0},
    {"v_msad_u8", "u:uuu", differences_masked, 0, 0},
    {"v_mqsad_u32_u8", "u:Uuu", differences_masked, 0, 0},
    {"v_qsad_pk_u16_u8", "U:UuU", differences_sliding, 0, 0},
    {"v_mqsad_pk_u16_u8", "U:UuU", differences_sliding, 0, 1},
    {"v_dot2_u32_u16", "u:uuu", dot, 0, 16},
    {"v_dot4_u32_u8", "u:uuu", dot, 0, 8},
    {"v_dot8_u32_u4", "u:uuu", dot, 0, 4},
    {"v_dot2_i32_i16|v_dot2c_i32_i16", "i:uui", dot, 0, 16 | SIGNED_A | SIGNED_B},
    {"v_dot4_i32_i8|v_dot4c_i32_i8", "i:uui", dot, 0, 8 | SIGNED_A | SIGNED_B},
    {"v_dot8_i32_i4|v_dot8c_i32_i4", "i:uui", dot, 0, 4 | SIGNED_A | SIGNED_B},
    {"v_dot4_i32_iu8", "i:uui", dot, NEGATION_VARIANT, 8},
    {"v_dot8_i32_iu4", "i:uui", dot, NEGATION_VARIANT, 4},
    {NULL, NULL, NULL, 0, 0},
};
