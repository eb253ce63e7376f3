/* What the R600 selector takes on a given chip. */
#include "expand/target.h"
#include "r600/isa/isa.h"

#define UP_TO_32 (WIDTH_16 | WIDTH_32 | WIDTH_OTHER)

static const ir_op any_width[] = {IR_PHI, IR_SELECT, IR_AND, IR_OR, IR_XOR};
static const ir_op with_loose_high_bits[] = {IR_ADD, IR_SUB, IR_MUL, IR_SHL};

static const ir_op on_dwords[] = {
    IR_LSHR,          IR_ASHR,         IR_ICMP,     IR_UMIN,     IR_UMAX,   IR_SMIN,    IR_SMAX,    IR_UMULHI,
    IR_SMULHI,        IR_UMUL24,       IR_SMUL24,   IR_FADD,     IR_FSUB,   IR_FMUL,    IR_FNEG,    IR_FABS,
    IR_FMIN,          IR_FMAX,         IR_FSAT,     IR_FLOOR,    IR_CEIL,   IR_FTRUNC,  IR_RINT,    IR_FCMP,
    IR_HW_RCP,        IR_HW_RSQ,       IR_HW_SQRT,  IR_HW_SIN,   IR_HW_COS, IR_HW_EXP2, IR_HW_LOG2, IR_HW_MAD,
    IR_HW_MUL_LEGACY, IR_CANONICALIZE, IR_UADD_SAT, IR_USUB_SAT,
};

static const struct {
  ir_op op;
  r600_op needed;
} where_present[] = {
    {IR_UBFE, R600_BFE_UINT},       {IR_SBFE, R600_BFE_INT},      {IR_FSHR, R600_BIT_ALIGN_INT},
    {IR_BSWAP, R600_BIT_ALIGN_INT}, {IR_CTPOP, R600_BCNT_INT},    {IR_BITREVERSE, R600_BFREV_INT},
    {IR_FIND_HIGH, R600_FFBH_UINT}, {IR_FIND_LOW, R600_FFBL_INT}, {IR_COPYSIGN, R600_BFI_INT},
};

void expand_describe_r600(expand_target *target, const chip *c) {
  *target = (expand_target){.chip_name = c->name, .word_bits = 32, .fptosi_wraps = true};
  for (size_t i = 0; i < COUNT_OF(any_width); i++) target->widths[any_width[i]] = UP_TO_32 | WIDTH_1;
  for (size_t i = 0; i < COUNT_OF(with_loose_high_bits); i++)
    target->widths[with_loose_high_bits[i]] = UP_TO_32;
  for (size_t i = 0; i < COUNT_OF(on_dwords); i++) target->widths[on_dwords[i]] = WIDTH_32;
  for (size_t i = 0; i < COUNT_OF(where_present); i++)
    target->widths[where_present[i].op] = r600_has(c, where_present[i].needed) ? WIDTH_32 : 0;
  if (chip_has(c, FEATURE_FAST_FMA32)) target->widths[IR_FMA] = WIDTH_32;
  uint32_t atomics = ((2U << IR_ATOMIC_UMAX) - 1) & ~(1U << IR_ATOMIC_NAND);
  target->spaces[IR_SPACE_GLOBAL].atomics[0] = target->spaces[IR_SPACE_LOCAL].atomics[0] = atomics;
}
