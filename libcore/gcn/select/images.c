/* Image instructions. */
#include "gcn/select/selector.h"

enum { DESCRIPTOR_DWORDS = 8, SAMPLER_DWORDS = 4 };

typedef struct variant_row {
  uint8_t variant; /* ir_image_variant */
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
      WITH_OFFSET((variant) | IR_IMAGE_DERIVATIVES | IR_IMAGE_CLAMP, name##_D_CL)

static const variant_row samples[] = {
    SAMPLE_VARIANTS(0, ISA_IMAGE_SAMPLE),
    SAMPLE_VARIANTS(IR_IMAGE_COMPARE, ISA_IMAGE_SAMPLE_C),
    COMMON_VARIANTS(IR_IMAGE_GATHER, ISA_IMAGE_GATHER4),
    COMMON_VARIANTS(IR_IMAGE_GATHER | IR_IMAGE_COMPARE, ISA_IMAGE_GATHER4_C),
};

static isa_op image_opcode(const selector *s) {
  uint8_t variant = s->inst->image.variant;
  if (s->inst->op == IR_IMAGE_SIZE) return ISA_IMAGE_GET_RESINFO;
  if (s->inst->op == IR_IMAGE_LOAD) return variant & IR_IMAGE_LOD ? ISA_IMAGE_LOAD_MIP : ISA_IMAGE_LOAD;
  if (s->inst->op == IR_IMAGE_STORE) return variant & IR_IMAGE_LOD ? ISA_IMAGE_STORE_MIP : ISA_IMAGE_STORE;
  for (unsigned i = 0; i < COUNT_OF(samples); i++) {
    if (samples[i].variant == variant && has_op(s, samples[i].op)) return samples[i].op;
  }
  refuse(s, "this kind of image sample");
}

/* Takes `count` sources from `*next` on. */
static ir_operand take_tuple(selector *s, unsigned *next, unsigned count, ir_bank bank) {
  ir_operand dwords[16];
  for (unsigned i = 0; i < count; i++) dwords[i] = source(s, (*next)++);
  return collect_dwords(s, count, dwords, bank);
}

/* Where the chip can name each address register, only those past its limit form a tuple. */
static unsigned take_addresses(selector *s, unsigned next, ir_operand *out) {
  unsigned count = s->inst->src_count - next;
  unsigned limit = s->chip->nsa_limit;
  unsigned separate = count <= limit ? count : chip_has(s->chip, FEATURE_PARTIAL_NSA) ? limit - 1 : 0;
  for (unsigned i = 0; i < separate; i++) out[i] = take_tuple(s, &next, 1, IR_BANK_VECTOR);
  if (separate == count) return count;
  out[separate] = take_tuple(s, &next, count - separate, IR_BANK_VECTOR);
  return separate + 1;
}

static uint32_t image_flags(const selector *s) {
  ir_image image = s->inst->image;
  bool is_layered = image.dim == IR_DIM_CUBE || image.dim == IR_DIM_1D_ARRAY ||
                    image.dim == IR_DIM_2D_ARRAY || image.dim == IR_DIM_2D_MSAA_ARRAY;
  bool is_sampled = s->inst->op == IR_IMAGE_SAMPLE;
  /* With cache scopes, an access with no sampler has an encoding of its own, and no such bit. */
  bool is_unnormalized = is_sampled ? image.unnormalized : !chip_has(s->chip, FEATURE_CACHE_SCOPES);
  return (is_unnormalized ? ISA_UNORM : 0) |
         (is_layered && !chip_has(s->chip, FEATURE_IMAGE_DIM) ? ISA_ARRAY : 0) |
         (uint32_t)(image.cache & GCN_CACHE_MASK) << GCN_CACHE_SHIFT;
}

void select_image(selector *s) {
  const ir_inst *generic = s->inst;
  for (unsigned i = 0; i < generic->def_count + generic->src_count; i++) {
    if (ir_bits(s->g, generic->operands[i].value) != 32) refuse(s, "an image operation on 16-bit values");
  }
  if (generic->def_count > 4) refuse(s, "an image operation that reports its status");
  ir_operand srcs[GCN_IMAGE_ADDRESSES + ISA_MAX_IMAGE_ADDRESSES] = {GCN_ABSENT, GCN_ABSENT, GCN_ABSENT,
                                                                    GCN_ABSENT};
  unsigned next = 0;
  srcs[ISA_BASE] = take_tuple(s, &next, DESCRIPTOR_DWORDS, IR_BANK_SCALAR);
  if (generic->op == IR_IMAGE_SAMPLE)
    srcs[ISA_SAMPLER] = take_tuple(s, &next, SAMPLER_DWORDS, IR_BANK_SCALAR);
  if (generic->op == IR_IMAGE_STORE)
    srcs[ISA_DATA] = take_tuple(s, &next, count_ones(generic->image.dmask), IR_BANK_VECTOR);
  unsigned count = GCN_IMAGE_ADDRESSES + take_addresses(s, next, srcs + GCN_IMAGE_ADDRESSES);
  ir_operand result =
      generic->def_count ? gcn_new_result(s->f, IR_BANK_VECTOR, generic->def_count) : GCN_ABSENT;
  ir_inst *inst = gcn_emit(&s->b, image_opcode(s), generic->def_count > 0, &result, count, srcs);
  inst->imm = image_flags(s);
  inst->offset = generic->image.dmask | generic->image.dim << 8;
  inst->memory = generic->memory;
  if (!generic->def_count) inst->flags |= IR_MUST_STAY;
  ir_operand channels[4];
  if (generic->def_count) split_dwords(s, result, channels);
  for (unsigned i = 0; i < generic->def_count; i++) define(s, ir_def(generic, i), channels[i]);
}
