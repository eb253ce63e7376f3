/* Inline constants and literals. */
#include "gcn/isa/tables.h"

enum { FLOAT_COUNT = CODE_INV_2PI - CODE_FIRST_FLOAT + 1, MIN_INLINE = -16, MAX_INLINE = 64 };

/* 0.5, 1, 2 and 4, each followed by its negation, and then 1 / (2 pi). */
static const uint64_t *inline_floats(isa_type type) {
  static const uint64_t f16[FLOAT_COUNT] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000,
                                            0xc000, 0x4400, 0xc400, 0x3118};
  static const uint64_t bf16[FLOAT_COUNT] = {0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000,
                                             0xc000, 0x4080, 0xc080, 0x3e22};
  static const uint64_t f32[FLOAT_COUNT] = {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                            0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
  static const uint64_t f64[FLOAT_COUNT] = {0x3fe0ULL << 48, 0xbfe0ULL << 48, 0x3ff0ULL << 48,
                                            0xbff0ULL << 48, 0x4000ULL << 48, 0xc000ULL << 48,
                                            0x4010ULL << 48, 0xc010ULL << 48, 0x3fc45f306dc9c882};
  switch (type) {
  case ISA_F16:
  case ISA_PACKED_F16: return f16;
  case ISA_BF16:
  case ISA_PACKED_BF16: return bf16;
  case ISA_B64:
  case ISA_I64:
  case ISA_F64: return f64;
  default: return f32;
  }
}

static unsigned float_count(const chip *c) { return FLOAT_COUNT - !chip_has(c, FEATURE_INLINE_INV_2PI); }

/* A 16-bit integer operand reads the low half of the f32 that a float code stands for, which is of no use.
 * The decoder gives all 32 bits for such a code, so that encoding them again yields the same word. */
static inline unsigned float_code(const chip *c, isa_type type, uint64_t bits) {
  const uint64_t *floats = inline_floats(type);
  if (type != ISA_B16) bits &= low_bits(isa_constant_bits(type));
  uint64_t sign = floats[1] - floats[0], doubling = floats[2] - floats[0];
  uint64_t above_half = (bits & ~sign) - floats[0];
  if (!(above_half & ~(3 * doubling)))
    return CODE_FIRST_FLOAT + 2 * (unsigned)(above_half >> trailing_zeros(doubling)) + ((bits & sign) != 0);
  return bits == floats[FLOAT_COUNT - 1] && chip_has(c, FEATURE_INLINE_INV_2PI) ? CODE_INV_2PI : CODE_LITERAL;
}

static inline unsigned number_code(const chip *c, isa_type type, uint64_t bits) {
  int64_t integer = sign_extend(bits, isa_constant_bits(type));
  if (integer >= 0 && integer <= MAX_INLINE) return CODE_ZERO + (unsigned)integer;
  if (integer < 0 && integer >= MIN_INLINE) return CODE_MINUS_ONE + (unsigned)(-1 - integer);
  return float_code(c, type, bits);
}

unsigned isa_inline_code(const chip *c, isa_type type, uint64_t bits) {
  if (bits <= MAX_INLINE && type != ISA_F16) return CODE_ZERO + (unsigned)bits;
  if (type == ISA_B32 || type == ISA_F32) return number_code(c, ISA_B32, bits);
  if (type == ISA_B16 && bits > UINT16_MAX && float_code(c, type, bits) != CODE_LITERAL)
    return float_code(c, type, bits);
  /* A chip without 16-bit arithmetic has only 32-bit constants. */
  if (type == ISA_F16 && !chip_has(c, FEATURE_16_BIT_ALU)) return CODE_LITERAL;
  return number_code(c, type, bits);
}

bool isa_inline_value(const chip *c, isa_type type, unsigned code, uint64_t *bits) {
  if (code >= CODE_ZERO && code < CODE_MINUS_ONE) {
    *bits = code - CODE_ZERO;
  } else if (code >= CODE_MINUS_ONE && code < CODE_MINUS_ONE - MIN_INLINE) {
    *bits = ~(uint64_t)(code - CODE_MINUS_ONE) & low_bits(isa_constant_bits(type));
  } else if (code >= CODE_FIRST_FLOAT && code < CODE_FIRST_FLOAT + float_count(c)) {
    *bits = inline_floats(type)[code - CODE_FIRST_FLOAT];
  } else {
    return false;
  }
  return true;
}

bool isa_is_inline_constant(const chip *c, isa_type type, uint64_t bits) {
  return isa_inline_code(c, type, bits) != CODE_LITERAL;
}

uint32_t isa_literal_of(isa_type type, uint64_t bits) {
  return (uint32_t)(type == ISA_F64 ? bits >> 32 : bits & low_bits(isa_constant_bits(type)));
}

uint64_t isa_value_of_literal(isa_type type, uint32_t literal) {
  if (type == ISA_F64) return (uint64_t)literal << 32;
  return type == ISA_I64 ? (uint64_t)sign_extend(literal, 32) : literal & low_bits(isa_constant_bits(type));
}

bool isa_fits_literal(isa_type type, uint64_t bits) {
  return isa_constant_bits(type) < 64 || isa_value_of_literal(type, isa_literal_of(type, bits)) == bits;
}
