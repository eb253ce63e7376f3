/* Image instructions. */
#include "gcn/select/intrinsics.h"

enum { DESCRIPTOR_DWORDS = 8, SAMPLER_DWORDS = 4 };

typedef struct variant_row {
  uint16_t variant; /* ir_image_variant */
  uint16_t op;
} variant_row;

#define WITH_OFFSET(variant, name)                                                                           \
  {variant, name}, { (variant) | IR_IMAGE_OFFSET, name##_O }
#define COMMON_VARIANTS(variant, name)                                                                       \
  WITH_OFFSET((variant) | IR_IMAGE_LOD_ZERO, name##_LZ), WITH_OFFSET(variant, name),                         \
      WITH_OFFSET((variant) | IR_IMAGE_LOD, name##_L), WITH_OFFSET((variant) | IR_IMAGE_BIAS, name##_B),     \
      WITH_OFFSET((variant) | IR_IMAGE_CLAMP, name##_CL),                                                    \
      WITH_OFFSET((variant) | IR_IMAGE_BIAS | IR_IMAGE_CLAMP, name##_B_CL)
#define SAMPLE_VARIANTS(variant, name)                                                                       \
  COMMON_VARIANTS(variant, name), WITH_OFFSET((variant) | IR_IMAGE_DERIVATIVES, name##_D),                   \
      WITH_OFFSET((variant) | IR_IMAGE_DERIVATIVES | IR_IMAGE_CLAMP, name##_D_CL),                           \
      WITH_OFFSET((variant) | IR_IMAGE_DERIVATIVES | IR_IMAGE_COARSE, name##_CD),                            \
      WITH_OFFSET((variant) | IR_IMAGE_DERIVATIVES | IR_IMAGE_COARSE | IR_IMAGE_CLAMP, name##_CD_CL)

static const variant_row samples[] = {
    SAMPLE_VARIANTS(0, ISA_IMAGE_SAMPLE),
    SAMPLE_VARIANTS(IR_IMAGE_COMPARE, ISA_IMAGE_SAMPLE_C),
    COMMON_VARIANTS(IR_IMAGE_GATHER, ISA_IMAGE_GATHER4),
    COMMON_VARIANTS(IR_IMAGE_GATHER | IR_IMAGE_COMPARE, ISA_IMAGE_GATHER4_C),
    {IR_IMAGE_QUERY_LOD, ISA_IMAGE_GET_LOD},
};

static const uint16_t atomics[IR_RESOURCE_ATOMIC_COUNT] = {
    [IR_ATOMIC_XCHG] = ISA_IMAGE_ATOMIC_SWAP,
    [IR_ATOMIC_ADD] = ISA_IMAGE_ATOMIC_ADD,
    [IR_ATOMIC_SUB] = ISA_IMAGE_ATOMIC_SUB,
    [IR_ATOMIC_AND] = ISA_IMAGE_ATOMIC_AND,
    [IR_ATOMIC_OR] = ISA_IMAGE_ATOMIC_OR,
    [IR_ATOMIC_XOR] = ISA_IMAGE_ATOMIC_XOR,
    [IR_ATOMIC_SMIN] = ISA_IMAGE_ATOMIC_SMIN,
    [IR_ATOMIC_SMAX] = ISA_IMAGE_ATOMIC_SMAX,
    [IR_ATOMIC_UMIN] = ISA_IMAGE_ATOMIC_UMIN,
    [IR_ATOMIC_UMAX] = ISA_IMAGE_ATOMIC_UMAX,
    [IR_ATOMIC_INC_WRAP] = ISA_IMAGE_ATOMIC_INC,
    [IR_ATOMIC_DEC_WRAP] = ISA_IMAGE_ATOMIC_DEC,
    [IR_ATOMIC_FADD] = ISA_IMAGE_ATOMIC_FADD,
    [IR_ATOMIC_FMIN] = ISA_IMAGE_ATOMIC_FMIN,
    [IR_ATOMIC_FMAX] = ISA_IMAGE_ATOMIC_FMAX,
    [IR_ATOMIC_COMPARE_SWAP] = ISA_IMAGE_ATOMIC_CMPSWAP,
    [IR_ATOMIC_ADD_HALVES] = ISA_IMAGE_ATOMIC_PK_ADD_F16,
    [IR_ATOMIC_ADD_BFLOATS] = ISA_IMAGE_ATOMIC_PK_ADD_BF16,
};

/* A ray's address is the node, the extent, and then three vectors. */
enum { RAY_VECTORS = 3, RAY_DWORDS = 1 + 3 * RAY_VECTORS };

static bool has_wide_node(const ir_inst *inst) {
  return inst->src_count > DESCRIPTOR_DWORDS + 1 + RAY_DWORDS;
}

static isa_op wanted_opcode(const ir_inst *inst) {
  unsigned variant = inst->image.variant & ~(unsigned)(IR_IMAGE_STATUS | IR_IMAGE_LOD_WARNING);
  if (variant & IR_IMAGE_RAY)
    return has_wide_node(inst) ? ISA_IMAGE_BVH64_INTERSECT_RAY : ISA_IMAGE_BVH_INTERSECT_RAY;
  if (inst->op == IR_IMAGE_SIZE) return ISA_IMAGE_GET_RESINFO;
  if (inst->op == IR_IMAGE_ATOMIC) return atomics[inst->image.atomic];
  if (variant & IR_IMAGE_SAMPLES)
    return variant & IR_IMAGE_GATHER ? ISA_IMAGE_MSAA_LOAD : ISA_IMAGE_MSAA_LOAD_X;
  if (inst->op == IR_IMAGE_LOAD) return variant & IR_IMAGE_LOD ? ISA_IMAGE_LOAD_MIP : ISA_IMAGE_LOAD;
  if (inst->op == IR_IMAGE_STORE) return variant & IR_IMAGE_LOD ? ISA_IMAGE_STORE_MIP : ISA_IMAGE_STORE;
  for (unsigned i = 0; i < COUNT_OF(samples); i++) {
    if (samples[i].variant == variant) return samples[i].op;
  }
  return ISA_INVALID;
}

/* Takes `count` sources from `*next` on. */
static ir_operand take_tuple(selector *s, unsigned *next, unsigned count, ir_bank bank) {
  *next += count;
  return source_tuple(s, *next - count, count, bank);
}

static unsigned take_ray(selector *s, unsigned next, ir_operand *out) {
  if (s->inst->src_count - next != 1U + has_wide_node(s->inst) + RAY_DWORDS) refuse(s, "a ray of this size");
  out[0] = take_tuple(s, &next, 1 + has_wide_node(s->inst), IR_BANK_VECTOR);
  for (unsigned i = 0; i <= RAY_VECTORS; i++) out[1 + i] = take_tuple(s, &next, i ? 3 : 1, IR_BANK_VECTOR);
  return 2 + RAY_VECTORS;
}

/* Where the chip can name each address register, only those past its limit form a tuple. */
static unsigned take_addresses(selector *s, unsigned next, ir_operand *out) {
  unsigned count = s->inst->src_count - next;
  if ((s->inst->image.variant & IR_IMAGE_RAY) && chip_has(s->chip, FEATURE_PARTIAL_NSA))
    return take_ray(s, next, out);
  unsigned limit = s->chip->nsa_limit;
  unsigned separate = count <= limit ? count : chip_has(s->chip, FEATURE_PARTIAL_NSA) ? limit - 1 : 0;
  for (unsigned i = 0; i < separate; i++) out[i] = take_tuple(s, &next, 1, IR_BANK_VECTOR);
  if (separate == count) return count;
  out[separate] = take_tuple(s, &next, count - separate, IR_BANK_VECTOR);
  return separate + 1;
}

static bool has_half_channels(const selector *s) {
  return (s->inst->op == IR_IMAGE_STORE ? source_bits(s, DESCRIPTOR_DWORDS) : result_bits(s)) == 16;
}

static uint32_t image_flags(const selector *s, isa_op op) {
  ir_image image = s->inst->image;
  bool is_layered = image.dim == IR_DIM_CUBE || image.dim == IR_DIM_1D_ARRAY ||
                    image.dim == IR_DIM_2D_ARRAY || image.dim == IR_DIM_2D_MSAA_ARRAY;
  /* With cache scopes, an access with no sampler has an encoding of its own, and no such bit. */
  bool has_unorm_bit = !chip_has(s->chip, FEATURE_CACHE_SCOPES) || op == ISA_IMAGE_MSAA_LOAD;
  bool is_unnormalized = s->inst->op == IR_IMAGE_SAMPLE ? image.unnormalized : has_unorm_bit;
  bool has_warning_bit = has_unorm_bit || s->inst->op == IR_IMAGE_SAMPLE;
  if (has_half_channels(s) && !chip_has(s->chip, FEATURE_16_BIT_ALU))
    refuse(s, "an image access of 16-bit values");
  return (is_unnormalized ? ISA_UNORM : 0) |
         (is_layered && !chip_has(s->chip, FEATURE_IMAGE_DIM) ? ISA_ARRAY : 0) |
         (image.variant & IR_IMAGE_RAY ? ISA_R128 : 0) | (has_half_channels(s) ? ISA_D16 : 0) |
         (image.variant & IR_IMAGE_STATUS ? ISA_TFE : 0) |
         ((image.variant & IR_IMAGE_LOD_WARNING) && has_warning_bit ? ISA_LWE : 0) |
         cache_policy(s, image.cache, s->inst->op == IR_IMAGE_ATOMIC);
}

/* An atomic returns its value in the registers of its data. */
static ir_operand take_data(selector *s, unsigned *next, unsigned result_dwords) {
  const ir_inst *inst = s->inst;
  if (inst->image.variant & IR_IMAGE_STATUS) return cleared_result(s, result_dwords);
  if (inst->op != IR_IMAGE_STORE && inst->op != IR_IMAGE_ATOMIC) return GCN_ABSENT;
  unsigned channels = count_ones(inst->image.dmask);
  ir_operand data = channel_tuple(s, *next, channels);
  *next += channels;
  data.flags = result_dwords ? IR_TIED : 0;
  return data;
}

static unsigned result_dwords(const selector *s) {
  if (s->inst->op == IR_IMAGE_ATOMIC) return has_used_result(s) ? count_ones(s->inst->image.dmask) : 0;
  return s->inst->def_count ? channel_dwords(s, s->inst->image.variant & IR_IMAGE_STATUS) : 0;
}

void select_image(selector *s) {
  const ir_inst *generic = s->inst;
  isa_op op = wanted_opcode(generic);
  if (op == ISA_INVALID) refuse(s, "this kind of image access");
  if (!has_op(s, op)) {
    select_missing(s, arena_format(ir_scratch(s->f), "an access that needs %s", isa_name(op)));
    return;
  }
  ir_operand srcs[GCN_IMAGE_ADDRESSES + ISA_MAX_IMAGE_ADDRESSES] = {GCN_ABSENT, GCN_ABSENT, GCN_ABSENT,
                                                                    GCN_ABSENT};
  unsigned next = DESCRIPTOR_DWORDS, dwords = result_dwords(s);
  srcs[ISA_BASE] =
      source_tuple(s, 0, generic->image.variant & IR_IMAGE_RAY ? next / 2 : next, IR_BANK_SCALAR);
  if (generic->op == IR_IMAGE_SAMPLE)
    srcs[ISA_SAMPLER] = take_tuple(s, &next, SAMPLER_DWORDS, IR_BANK_SCALAR);
  srcs[ISA_DATA] = take_data(s, &next, dwords);
  unsigned count = GCN_IMAGE_ADDRESSES + take_addresses(s, next, srcs + GCN_IMAGE_ADDRESSES);
  ir_operand result = dwords ? gcn_new_result(s->f, IR_BANK_VECTOR, dwords) : GCN_ABSENT;
  ir_inst *inst = gcn_emit(&s->b, op, dwords > 0, &result, count, srcs);
  inst->imm = image_flags(s, op);
  inst->offset = generic->image.dmask | generic->image.dim << 8;
  inst->memory = generic->memory;
  if (ir_has_effect(generic)) inst->flags |= IR_MUST_STAY;
  if (dwords) define_channels(s, result, generic->image.variant & IR_IMAGE_STATUS);
}
