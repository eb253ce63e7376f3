/* What each ALU opcode computes: mostly what some GCN opcode does. */
#include <math.h>

#include "sim/r600/vliw.h"

/* Beyond its range, the conversion keeps the low bits. */
static int64_t wrapped_integer(double value, sim_rounding rounding) {
  if (!isfinite(value)) return isnan(value) ? 0 : value < 0 ? INT32_MIN : INT32_MAX;
  return (int64_t)fmod(rounding == SIM_TO_NEAREST ? rint(value) : trunc(value), 0x1p32);
}

/* The first chips take radians, and only those of one turn. */
static double of_radians(double angle, bool cosine) {
  return fabs(angle) > 0x1.921fb6p1 ? NAN : cosine ? cos(angle) : sin(angle);
}

COSTLY(to_integer, i, wrapped_integer(a.f, x->rounding))
COSTLY(fraction_of_one, u, a.u > 1 ? (1ULL << 32) / a.u : UINT32_MAX)
COSTLY(radian_sine, f, of_radians(a.f, x->variant))
COSTLY(half_toward_zero, u, sim_narrow(a.f, SIM_HALF, SIM_TOWARD_ZERO))
COSTLY(half_nearest, u, sim_narrow(a.f, SIM_HALF, SIM_TO_NEAREST))
COSTLY(from_half, f, sim_widen(a.u, SIM_HALF))
COSTLY(bits_below_lane, u, count_ones(a.u << x->variant & low_bits(i)))
COSTLY(bits_set, u, count_ones(a.u))

static const operation own_operations[] = {
    {"to_integer", "i:f", to_integer, 0, 0},
    {"fraction_of_one", "u:u", fraction_of_one, 0, 0},
    {"radian_sine", "f:f", radian_sine, 0, 0},
    {"radian_cosine", "f:f", radian_sine, 0, 1},
    {"half_toward_zero", "u:f", half_toward_zero, 0, 0},
    {"half_nearest", "u:f", half_nearest, 0, 0},
    {"from_half", "f:w", from_half, 0, 0},
    {"low_bits_below", "u:u", bits_below_lane, 0, 0},
    {"high_bits_below", "u:u", bits_below_lane, 0, 32},
    {"bits_set", "u:u", bits_set, 0, 0},
};

enum { TIMES_2 = 1, TIMES_4, HALVED };

typedef struct meaning_row {
  const char *operation;
  slot_kind kind;
  uint8_t omod;
} meaning_row;

#define VALUE(name) {name, SLOT_VALUE, 0}
#define FLOAT_RELATIONS(prefix, suffix, kind)                                                                \
  [prefix##E##suffix] = {"v_cmp_eq_f32", kind, 0}, [prefix##GT##suffix] = {"v_cmp_gt_f32", kind, 0},         \
  [prefix##GE##suffix] = {"v_cmp_ge_f32", kind, 0}, [prefix##NE##suffix] = {"v_cmp_neq_f32", kind, 0}
#define INTEGER_RELATIONS(prefix, kind)                                                                      \
  [prefix##E_INT] = {"v_cmp_eq_i32", kind, 0}, [prefix##GT_INT] = {"v_cmp_gt_i32", kind, 0},                 \
  [prefix##GE_INT] = {"v_cmp_ge_i32", kind, 0}, [prefix##NE_INT] = {"v_cmp_ne_i32", kind, 0},                \
  [prefix##GT_UINT] = {"v_cmp_gt_u32", kind, 0}, [prefix##GE_UINT] = {"v_cmp_ge_u32", kind, 0}

static const meaning_row rows[R600_OP_COUNT] = {
    [R600_NOP] = {"v_mov_b32", SLOT_NOTHING, 0},
    [R600_GROUP_BARRIER] = {"v_mov_b32", SLOT_BARRIER, 0},
    [R600_MOV] = VALUE("v_mov_b32"),
    [R600_MOVA_INT] = {"v_mov_b32", SLOT_INDEX, 0},
    [R600_MOVA_GPR_INT] = {"v_mov_b32", SLOT_INDEX, 0},
    [R600_MOVA] = {"v_cvt_nearest_i32_f32", SLOT_INDEX, 0},
    [R600_MOVA_FLOOR] = {"v_cvt_floor_i32_f32", SLOT_INDEX, 0},

    FLOAT_RELATIONS(R600_SET, , SLOT_SET_FLOAT),
    FLOAT_RELATIONS(R600_SET, _DX10, SLOT_SET_MASK),
    FLOAT_RELATIONS(R600_PRED_SET, , SLOT_PREDICATE),
    FLOAT_RELATIONS(R600_KILL, , SLOT_KILL),
    INTEGER_RELATIONS(R600_SET, SLOT_SET_MASK),
    INTEGER_RELATIONS(R600_PRED_SET, SLOT_PREDICATE),
    INTEGER_RELATIONS(R600_KILL, SLOT_KILL),
    [R600_CNDE] = {"v_cmp_eq_f32", SLOT_SELECT, 0},
    [R600_CNDGT] = {"v_cmp_gt_f32", SLOT_SELECT, 0},
    [R600_CNDGE] = {"v_cmp_ge_f32", SLOT_SELECT, 0},
    [R600_CNDE_INT] = {"v_cmp_eq_i32", SLOT_SELECT, 0},
    [R600_CNDGT_INT] = {"v_cmp_gt_i32", SLOT_SELECT, 0},
    [R600_CNDGE_INT] = {"v_cmp_ge_i32", SLOT_SELECT, 0},

    [R600_ADD] = VALUE("v_add_f32"),
    [R600_MUL] = VALUE("v_mul_dx9_zero_f32"),
    [R600_MUL_IEEE] = VALUE("v_mul_f32"),
    [R600_MULADD] = VALUE("v_mad_legacy_f32"),
    [R600_MULADD_M2] = {"v_mad_legacy_f32", SLOT_VALUE, TIMES_2},
    [R600_MULADD_M4] = {"v_mad_legacy_f32", SLOT_VALUE, TIMES_4},
    [R600_MULADD_D2] = {"v_mad_legacy_f32", SLOT_VALUE, HALVED},
    [R600_MULADD_IEEE] = VALUE("v_mad_f32"),
    [R600_MULADD_IEEE_M2] = {"v_mad_f32", SLOT_VALUE, TIMES_2},
    [R600_MULADD_IEEE_M4] = {"v_mad_f32", SLOT_VALUE, TIMES_4},
    [R600_MULADD_IEEE_D2] = {"v_mad_f32", SLOT_VALUE, HALVED},
    [R600_FMA] = VALUE("v_fma_f32"),
    [R600_MUL_LIT] = VALUE("v_mullit_f32"),
    [R600_MAX] = VALUE("v_max_legacy_f32"),
    [R600_MIN] = VALUE("v_min_legacy_f32"),
    [R600_MAX_DX10] = VALUE("v_max_f32"),
    [R600_MIN_DX10] = VALUE("v_min_f32"),
    [R600_FRACT] = VALUE("v_fract_f32"),
    [R600_TRUNC] = VALUE("v_trunc_f32"),
    [R600_CEIL] = VALUE("v_ceil_f32"),
    [R600_RNDNE] = VALUE("v_rndne_f32"),
    [R600_FLOOR] = VALUE("v_floor_f32"),
    [R600_EXP_IEEE] = VALUE("v_exp_f32"),
    [R600_LOG_IEEE] = VALUE("v_log_f32"),
    [R600_LOG_CLAMPED] = VALUE("v_log_clamp_f32"),
    [R600_RECIP_IEEE] = VALUE("v_rcp_f32"),
    [R600_RECIP_CLAMPED] = VALUE("v_rcp_clamp_f32"),
    [R600_RECIP_FF] = VALUE("v_rcp_legacy_f32"),
    [R600_RECIPSQRT_IEEE] = VALUE("v_rsq_f32"),
    [R600_RECIPSQRT_CLAMPED] = VALUE("v_rsq_clamp_f32"),
    [R600_RECIPSQRT_FF] = VALUE("v_rsq_legacy_f32"),
    [R600_SQRT_IEEE] = VALUE("v_sqrt_f32"),
    [R600_SIN] = VALUE("v_sin_f32"),
    [R600_COS] = VALUE("v_cos_f32"),
    [R600_DOT4] = {"v_mul_dx9_zero_f32", SLOT_DOT, 0},
    [R600_DOT4_IEEE] = {"v_mul_f32", SLOT_DOT, 0},
    [R600_MAX4] = {"v_mov_b32", SLOT_MAXIMUM, 0},
    [R600_CUBE] = {"v_mov_b32", SLOT_CUBE, 0},
    [R600_INTERP_XY] = {"v_mov_b32", SLOT_INTERPOLATE, 0},
    [R600_INTERP_ZW] = {"v_mov_b32", SLOT_INTERPOLATE, 0},
    [R600_INTERP_X] = {"v_mov_b32", SLOT_INTERPOLATE, 0},
    [R600_INTERP_Z] = {"v_mov_b32", SLOT_INTERPOLATE, 0},
    [R600_INTERP_LOAD_P0] = VALUE("v_mov_b32"),

    [R600_AND_INT] = VALUE("v_and_b32"),
    [R600_OR_INT] = VALUE("v_or_b32"),
    [R600_XOR_INT] = VALUE("v_xor_b32"),
    [R600_NOT_INT] = VALUE("v_not_b32"),
    [R600_ADD_INT] = VALUE("v_add_nc_u32"),
    [R600_SUB_INT] = VALUE("v_sub_nc_u32"),
    [R600_ADDC_UINT] = {"v_add_co_u32", SLOT_FLAG, 0},
    [R600_SUBB_UINT] = {"v_sub_co_u32", SLOT_FLAG, 0},
    [R600_MAX_INT] = VALUE("v_max_i32"),
    [R600_MIN_INT] = VALUE("v_min_i32"),
    [R600_MAX_UINT] = VALUE("v_max_u32"),
    [R600_MIN_UINT] = VALUE("v_min_u32"),
    [R600_ASHR_INT] = VALUE("v_ashr_i32"),
    [R600_LSHR_INT] = VALUE("v_lshr_b32"),
    [R600_LSHL_INT] = VALUE("v_lshl_b32"),
    [R600_MULLO_INT] = VALUE("v_mul_lo_u32"),
    [R600_MULLO_UINT] = VALUE("v_mul_lo_u32"),
    [R600_MULHI_INT] = VALUE("v_mul_hi_i32"),
    [R600_MULHI_UINT] = VALUE("v_mul_hi_u32"),
    [R600_MUL_INT24] = VALUE("v_mul_i32_i24"),
    [R600_MUL_UINT24] = VALUE("v_mul_u32_u24"),
    [R600_MULHI_INT24] = VALUE("v_mul_hi_i32_i24"),
    [R600_MULHI_UINT24] = VALUE("v_mul_hi_u32_u24"),
    [R600_MULADD_INT24] = VALUE("v_mad_i32_i24"),
    [R600_MULADD_UINT24] = VALUE("v_mad_u32_u24"),
    [R600_RECIP_UINT] = VALUE("fraction_of_one"),
    [R600_BFE_UINT] = VALUE("v_bfe_u32"),
    [R600_BFE_INT] = VALUE("v_bfe_i32"),
    [R600_BFI_INT] = VALUE("v_bfi_b32"),
    [R600_BFM_INT] = VALUE("v_bfm_b32"),
    [R600_BFREV_INT] = VALUE("v_bfrev_b32"),
    [R600_BIT_ALIGN_INT] = VALUE("v_alignbit_b32"),
    [R600_BYTE_ALIGN_INT] = VALUE("v_alignbyte_b32"),
    [R600_LERP_UINT] = VALUE("v_lerp_u8"),
    [R600_SAD_ACCUM_UINT] = VALUE("v_sad_u8"),
    [R600_SAD_ACCUM_HI_UINT] = VALUE("v_sad_hi_u8"),
    [R600_FFBH_UINT] = VALUE("v_clz_i32_u32"),
    [R600_FFBH_INT] = VALUE("v_cls_i32"),
    [R600_FFBL_INT] = VALUE("v_ctz_i32_b32"),
    [R600_BCNT_INT] = VALUE("bits_set"),
    [R600_BCNT_ACCUM_PREV_INT] = {"bits_set", SLOT_ADD_NEXT, 0},
    [R600_MBCNT_32HI_INT] = VALUE("high_bits_below"),
    [R600_MBCNT_32LO_ACCUM_PREV_INT] = {"low_bits_below", SLOT_ADD_NEXT, 0},

    [R600_FLT_TO_INT] = VALUE("to_integer"),
    [R600_FLT_TO_INT_TRUNC] = VALUE("v_cvt_i32_f32"),
    [R600_FLT_TO_INT_RPI] = VALUE("v_cvt_nearest_i32_f32"),
    [R600_FLT_TO_INT_FLOOR] = VALUE("v_cvt_floor_i32_f32"),
    [R600_FLT_TO_UINT] = VALUE("v_cvt_u32_f32"),
    [R600_INT_TO_FLT] = VALUE("v_cvt_f32_i32"),
    [R600_UINT_TO_FLT] = VALUE("v_cvt_f32_u32"),
    [R600_FLT32_TO_FLT16] = VALUE("half_nearest"),
    [R600_FLT32_TO_FLT16_RTZ] = VALUE("half_toward_zero"),
    [R600_FLT16_TO_FLT32] = VALUE("from_half"),
    [R600_UBYTE0_FLT] = VALUE("v_cvt_f32_ubyte0"),
    [R600_UBYTE1_FLT] = VALUE("v_cvt_f32_ubyte1"),
    [R600_UBYTE2_FLT] = VALUE("v_cvt_f32_ubyte2"),
    [R600_UBYTE3_FLT] = VALUE("v_cvt_f32_ubyte3"),
    [R600_OFFSET_TO_FLT] = VALUE("v_cvt_off_f32_i4"),
};

static bool find(const char *name, operation_binding *binding) {
  for (size_t i = 0; i < COUNT_OF(own_operations); i++)
    if (!strcmp(own_operations[i].pattern, name)) binding->operation = &own_operations[i];
  return binding->operation || operation_find(name, binding);
}

static alu_plan plan_of(const operation_binding *binding) {
  const operation *row = binding->operation;
  alu_plan plan = {.compute = row->compute, .traits = row->traits, .variant = operation_variant(binding)};
  plan.result.type = operation_type(binding, row->signature[0]);
  plan.on_floats = is_float_type(plan.result.type);
  for (const char *letter = row->signature + 2; *letter; letter++) {
    alu_operand *source = &plan.sources[plan.source_count++];
    source->type = operation_type(binding, *letter);
    source->shift = *letter == 'b' ? 8 * plan.variant : 0;
    plan.on_floats |= is_float_type(source->type);
  }
  return plan;
}

const slot_meaning *vliw_meaning(vliw *v, r600_op op) {
  slot_meaning *meaning = &v->meanings[op];
  if (meaning->bound) return meaning;
  meaning_row row = vliw_has_lds_op(op) ? (meaning_row){"v_mov_b32", SLOT_LDS, 0} : rows[op];
  if ((op == R600_SIN || op == R600_COS) && !chip_has(v->chip, FEATURE_HALF_TURN_TRIG))
    row.operation = op == R600_SIN ? "radian_sine" : "radian_cosine";
  operation_binding binding = {0};
  if (!row.operation || !find(row.operation, &binding)) return NULL;
  *meaning = (slot_meaning){true, row.kind, row.omod, plan_of(&binding)};
  return meaning;
}
