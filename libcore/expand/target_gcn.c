/* What the GCN selector takes on a given chip. */
#include "expand/target.h"
#include "gcn/select/selector.h"

#define ANY_BUT_1 (WIDTH_16 | WIDTH_32 | WIDTH_64 | WIDTH_OTHER)
#define ANY (ANY_BUT_1 | WIDTH_1)
#define NATIVE (WIDTH_16 | WIDTH_32 | WIDTH_64)
#define SHORT (WIDTH_16 | WIDTH_32)
#define LONG (WIDTH_32 | WIDTH_64)

/* On a chip that has everything; describe_arithmetic takes away from it. */
// clang-format off
static const uint8_t most[IR_GENERIC_OP_COUNT] = {
    [IR_PHI] = ANY, [IR_SELECT] = ANY,
    [IR_AND] = ANY, [IR_OR] = ANY, [IR_XOR] = ANY,
    [IR_ADD] = ANY_BUT_1, [IR_SUB] = ANY_BUT_1, [IR_MUL] = ANY_BUT_1, [IR_SHL] = ANY_BUT_1,
    [IR_LSHR] = NATIVE, [IR_ASHR] = NATIVE, [IR_ICMP] = NATIVE,
    [IR_UMIN] = SHORT, [IR_UMAX] = SHORT, [IR_SMIN] = SHORT, [IR_SMAX] = SHORT,
    [IR_UMULHI] = WIDTH_32, [IR_SMULHI] = WIDTH_32, [IR_UMUL24] = WIDTH_32, [IR_SMUL24] = WIDTH_32,
    [IR_FSHR] = WIDTH_32, [IR_ABS] = WIDTH_32, [IR_UBFE] = WIDTH_32, [IR_SBFE] = WIDTH_32,
    [IR_FIND_HIGH] = WIDTH_32, [IR_FIND_LOW] = WIDTH_32, [IR_FIND_SIGN] = WIDTH_32,
    [IR_CTPOP] = WIDTH_32, [IR_BITREVERSE] = WIDTH_32, [IR_BSWAP] = WIDTH_32,
    [IR_UADD_SAT] = WIDTH_32, [IR_SADD_SAT] = WIDTH_32, [IR_USUB_SAT] = WIDTH_32, [IR_SSUB_SAT] = WIDTH_32,
    [IR_READ_FIRST_LANE] = WIDTH_32, [IR_READ_LANE] = WIDTH_32, [IR_WRITE_LANE] = WIDTH_32,

    [IR_FADD] = NATIVE, [IR_FSUB] = NATIVE, [IR_FMUL] = NATIVE, [IR_FMA] = NATIVE,
    [IR_FNEG] = NATIVE, [IR_FABS] = NATIVE, [IR_COPYSIGN] = NATIVE,
    [IR_FMIN] = NATIVE, [IR_FMAX] = NATIVE, [IR_FSAT] = NATIVE, [IR_CANONICALIZE] = NATIVE,
    [IR_FLOOR] = NATIVE, [IR_CEIL] = NATIVE, [IR_FTRUNC] = NATIVE, [IR_RINT] = NATIVE, [IR_FRACT] = NATIVE,
    [IR_LDEXP] = NATIVE, [IR_FREXP_MANT] = NATIVE, [IR_FREXP_EXP] = NATIVE,
    [IR_FCMP] = NATIVE, [IR_FCLASS] = NATIVE,
    [IR_HW_RCP] = NATIVE, [IR_HW_RSQ] = NATIVE, [IR_HW_SQRT] = NATIVE,
    [IR_HW_EXP2] = SHORT, [IR_HW_LOG2] = SHORT, [IR_HW_SIN] = SHORT, [IR_HW_COS] = SHORT,
    [IR_FMED3] = SHORT, [IR_HW_MUL_LEGACY] = WIDTH_32,
    [IR_DIV_SCALE] = LONG, [IR_DIV_FMAS] = LONG, [IR_DIV_FIXUP] = NATIVE, [IR_TRIG_PREOP] = WIDTH_64,
};
// clang-format on

static void describe_arithmetic(expand_target *target, const chip *c) {
  uint8_t *widths = target->widths;
  memcpy(widths, most, sizeof most);
  for (unsigned op = 0; op < IR_GENERIC_OP_COUNT && !chip_has(c, FEATURE_16_BIT_ALU); op++) {
    if (!(widths[op] & WIDTH_OTHER)) widths[op] &= ~WIDTH_16;
  }
  if (!isa_has(c, ISA_V_MED3_F16)) widths[IR_FMED3] = WIDTH_32;
  if (!isa_has(c, ISA_V_FLOOR_F64))
    widths[IR_FLOOR] = widths[IR_CEIL] = widths[IR_FTRUNC] = widths[IR_RINT] &= SHORT;
  if (chip_has(c, FEATURE_FRACT_BUG)) widths[IR_FRACT] &= SHORT;
  if (!isa_has(c, ISA_V_ADD_NC_I32)) widths[IR_SADD_SAT] = widths[IR_SSUB_SAT] = 0;
  for (unsigned op = IR_UADD_SAT; op <= IR_SSUB_SAT && chip_has(c, FEATURE_PACKED_MATH); op++)
    widths[op] |= WIDTH_16;
  if (chip_has(c, FEATURE_MAD32)) widths[IR_HW_MAD] = WIDTH_32;
  if (isa_has(c, ISA_V_MINIMUM_F32)) widths[IR_FMINIMUM] = widths[IR_FMAXIMUM] = NATIVE;
  target->fast_fma32 = chip_has(c, FEATURE_FAST_FMA32) || isa_has(c, ISA_V_FMAC_F32);
  target->prefers_fma_to_mad = isa_has(c, ISA_V_FMAC_F32);
  target->signalling_nan_wins = chip_has(c, FEATURE_IEEE_MODE);
  target->reduced_trig_range = chip_has(c, FEATURE_TRIG_REDUCED_RANGE);
  target->div_scale_flag_bug = chip_has(c, FEATURE_DIV_SCALE_MASK_BUG);
}

#define ATOMIC(NAME) (1U << IR_ATOMIC_##NAME)
#define INTEGER_ATOMICS ((2 * ATOMIC(DEC_WRAP) - 1) & ~ATOMIC(NAND))
#define CLAMPED_ATOMICS (ATOMIC(USUB_COND) | ATOMIC(USUB_SAT))
#define EXTREME_ATOMICS (ATOMIC(FMIN) | ATOMIC(FMAX))

static uint32_t if_chip_has(const chip *c, isa_op op, uint32_t atomics) {
  return isa_has(c, op) ? atomics : 0;
}

static expand_space describe_lds(const chip *c) {
  expand_space lds = {.atomics = {INTEGER_ATOMICS | EXTREME_ATOMICS, INTEGER_ATOMICS | EXTREME_ATOMICS}};
  lds.atomics[0] |= if_chip_has(c, ISA_DS_ADD_RTN_F32, ATOMIC(FADD));
  lds.atomics[0] |= if_chip_has(c, ISA_DS_COND_SUB_RTN_U32, CLAMPED_ATOMICS);
  lds.atomics[1] |= if_chip_has(c, ISA_DS_ADD_RTN_F64, ATOMIC(FADD));
  return lds;
}

/* The bus has none of the newer atomics. On fine-grained memory, which any pointer may name, they silently
 * do nothing unless the chip's cache performs them, and that is atomic only within the agent. */
static expand_space describe_global(const chip *c) {
  expand_space global = {.atomics = {INTEGER_ATOMICS, INTEGER_ATOMICS}, .agent_only = ~INTEGER_ATOMICS};
  if (!chip_has(c, FEATURE_REMOTE_ATOMICS)) return global;
  global.atomics[0] |= if_chip_has(c, ISA_FLAT_ATOMIC_ADD_F32, ATOMIC(FADD));
  global.atomics[0] |= if_chip_has(c, ISA_FLAT_ATOMIC_MIN_F32, EXTREME_ATOMICS);
  global.atomics[0] |= if_chip_has(c, ISA_FLAT_ATOMIC_COND_SUB_U32, CLAMPED_ATOMICS);
  global.atomics[1] |= if_chip_has(c, ISA_FLAT_ATOMIC_ADD_F64, ATOMIC(FADD));
  global.atomics[1] |= if_chip_has(c, ISA_FLAT_ATOMIC_MIN_F64, EXTREME_ATOMICS);
  return global;
}

/* A chip whose float addition cannot return a value is left to its compare-and-swap loop. */
static void describe_coarse_grained(expand_space *space, const chip *c, ir_space number) {
  static const ir_atomic newer[] = {IR_ATOMIC_FADD, IR_ATOMIC_FMIN, IR_ATOMIC_FMAX, IR_ATOMIC_USUB_COND,
                                    IR_ATOMIC_USUB_SAT};
  for (unsigned i = 0; i < 2 * COUNT_OF(newer); i++) {
    isa_op op = gcn_atomic_opcode(c, number, newer[i / 2], 32U << i % 2, true);
    if (op != ISA_INVALID && isa_atomic_can_return(c, op)) space->coarse_grained[i % 2] |= 1U << newer[i / 2];
  }
  if (!chip_has(c, FEATURE_FLOAT_ADD_KEEPS_DENORMALS)) space->flushing = ATOMIC(FADD);
}

static void describe_memory(expand_space *spaces, const chip *c, target_os os) {
  spaces[IR_SPACE_LOCAL] = spaces[IR_SPACE_REGION] = describe_lds(c);
  spaces[IR_SPACE_GLOBAL] = spaces[IR_SPACE_FLAT] = describe_global(c);
  describe_coarse_grained(&spaces[IR_SPACE_GLOBAL], c, IR_SPACE_GLOBAL);
  describe_coarse_grained(&spaces[IR_SPACE_FLAT], c, IR_SPACE_FLAT);
  /* Only HSA promises to put the hardware in the mode that allows unaligned accesses. */
  if (os != TARGET_OS_AMDHSA) return;
  bool global = chip_has(c, FEATURE_UNALIGNED_GLOBAL);
  spaces[IR_SPACE_GLOBAL].unaligned = global;
  spaces[IR_SPACE_CONSTANT].unaligned = spaces[IR_SPACE_CONSTANT32].unaligned = global;
  spaces[IR_SPACE_LOCAL].unaligned = chip_has(c, FEATURE_UNALIGNED_LDS);
  spaces[IR_SPACE_PRIVATE].unaligned = chip_has(c, FEATURE_UNALIGNED_SCRATCH);
  spaces[IR_SPACE_FLAT].unaligned =
      global && spaces[IR_SPACE_LOCAL].unaligned && spaces[IR_SPACE_PRIVATE].unaligned;
}

void expand_describe_gcn(expand_target *target, const chip *c, target_os os) {
  *target = (expand_target){
      .word_bits = 64, .has_intrinsics = true, .replays_wave_sync = !chip_has(c, FEATURE_GWS_AUTO_REPLAY)};
  describe_arithmetic(target, c);
  describe_memory(target->spaces, c, os);
}
