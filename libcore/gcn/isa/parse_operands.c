/* Registers, constants and immediates in assembly text. */
#include <math.h>

#include "gcn/isa/immediates.h"
#include "gcn/isa/parser.h"

/* ---- Registers ---- */

static isa_operand named_register(scan_word word) {
  const syntax_name *found = word_find(word, syntax_register_pairs);
  if (found) return isa_register(found->value, 2);
  for (found = syntax_registers; found->name; found++) {
    scan_word without_prefix = {found->name, strlen(found->name)};
    word_drop_prefix(&without_prefix, "src_");
    if (word_is(word, found->name) || word_is(word, without_prefix.text))
      return isa_register(found->value, 1);
  }
  return (isa_operand){0};
}

static isa_operand numbered_register(scanner *s, scan_word word) {
  static const struct {
    const char *prefix;
    uint16_t first, count;
  } files[] = {{"v", REG_VGPR0, 256},
               {"s", REG_SGPR0, REG_VCC},
               {"acc", REG_AGPR0, 256},
               {"a", REG_AGPR0, 256},
               {"ttmp", REG_TTMP0, REG_M0 - REG_TTMP0}};
  bool high = word_drop_suffix(&word, ".h");
  if (!high) word_drop_suffix(&word, ".l");
  unsigned file = 0, first, last;
  while (file < COUNT_OF(files) && !word_drop_prefix(&word, files[file].prefix)) file++;
  if (file == COUNT_OF(files)) return (isa_operand){0};
  if (word_number(word, &first)) {
    last = first;
  } else if (!word.length && scan_accept(s, "[")) {
    first = (unsigned)scan_integer_in(s, 0, UINT8_MAX);
    last = scan_accept(s, ":") ? (unsigned)scan_integer_in(s, first, first + 31) : first;
    scan_expect(s, "]", "expected ']'");
  } else {
    return (isa_operand){0};
  }
  if (last >= files[file].count) scan_fail(s, "there is no such register");
  isa_operand operand = isa_register(files[file].first + first, last - first + 1);
  operand.modifiers = high ? ISA_HIGH_HALF : 0;
  return operand;
}

/* Consumes nothing if no register comes next. */
isa_operand scan_register(scanner *s) {
  scanner ahead = *s;
  scan_word word = scan_name(&ahead);
  isa_operand operand = numbered_register(&ahead, word);
  if (!operand.kind) operand = named_register(word);
  if (operand.kind) *s = ahead;
  return operand;
}

/* ---- Constants ---- */

/* Rounds to the nearest, ties to even. False if the value is too large. */
static bool round_to_format(double value, int exponent_bits, int fraction_bits, uint64_t *bits) {
  int bias = (1 << (exponent_bits - 1)) - 1, exponent;
  if (isinf(value)) return false;
  frexp(value, &exponent);
  exponent = value == 0 ? 1 - bias : MAX(exponent - 1, 1 - bias);
  double scaled = ldexp(fabs(value), fraction_bits - exponent);
  uint64_t significand = (uint64_t)scaled;
  double rest = scaled - (double)significand;
  significand += rest > 0.5 || (rest == 0.5 && significand % 2);
  /* The significand's leading bit, or a carry out of it, adds to the exponent. */
  uint64_t magnitude = ((uint64_t)(exponent + bias - 1) << fraction_bits) + significand;
  *bits = magnitude | (uint64_t)(signbit(value) != 0) << (exponent_bits + fraction_bits);
  return magnitude >> fraction_bits < low_bits((unsigned)exponent_bits);
}

static bool is_64_bit(isa_type type) { return type == ISA_B64 || type == ISA_I64 || type == ISA_F64; }

static uint64_t float_bits(scanner *s, const chip *c, isa_type type, double value) {
  uint64_t bits;
  if (is_64_bit(type)) {
    memcpy(&bits, &value, sizeof bits);
    /* A literal keeps only the high half. */
    return type != ISA_F64 || isa_is_inline_constant(c, type, bits) ? bits : bits & ~low_bits(32);
  }
  bool fits = round_to_format(value, 8, 23, &bits);
  bool inline_f32 = fits && isa_is_inline_constant(c, ISA_F32, bits);
  if (type == ISA_F16 || type == ISA_PACKED_F16 || (type == ISA_B16 && !inline_f32))
    fits = round_to_format(value, 5, 10, &bits);
  if (type == ISA_BF16 || type == ISA_PACKED_BF16) {
    bits >>= 16;
    if (!inline_f32) fits = round_to_format(value, 8, 7, &bits);
  }
  return fits ? bits : scan_fail(s, "the number is too large for its operand");
}

/* An integer that is not inline is written as the 32 bits of the literal, whatever they are widened to. */
static isa_operand integer_operand(scanner *s, const chip *c, isa_type type, int64_t value,
                                   bool force_literal) {
  unsigned width = isa_is_16_bit(type) ? 16 : 32;
  bool narrow = value >= -(1LL << (width - 1)) && value < 1LL << width;
  if (!is_64_bit(type)) {
    if (!narrow && !(type == ISA_B16 && isa_is_inline_constant(c, ISA_F32, (uint64_t)value)))
      scan_fail(s, "the number is too large for its operand");
    return isa_constant((uint64_t)value & low_bits(narrow ? width : 32));
  }
  if (!narrow || (!force_literal && isa_is_inline_constant(c, type, (uint64_t)value)))
    return isa_constant((uint64_t)value);
  return isa_constant(isa_value_of_literal(type, (uint32_t)value));
}

static isa_operand scan_constant(scanner *s, const chip *c, isa_type type, bool between_bars,
                                 scan_word *symbol) {
  bool literal = scan_accept_call(s, "lit");
  isa_operand operand = isa_constant(0);
  double real;
  scan_word expression;
  bool symbolic = false;
  if (scan_accept_float(s, &real))
    operand.value = float_bits(s, c, type, real);
  else if (between_bars || !(symbolic = scan_accept_symbolic(s, &expression)))
    operand = integer_operand(s, c, type, between_bars ? scan_term(s) : scan_integer(s), literal);
  if (symbolic) {
    if (symbol->length) scan_fail(s, "only one operand can name a symbol");
    *symbol = expression;
  }
  if (literal) scan_expect(s, ")", "expected ')'");
  if (literal || symbolic) operand.kind = ISA_LITERAL;
  return operand;
}

/* A minus sign before a number is part of the number. */
static bool accept_negation(scanner *s) {
  scanner ahead = *s;
  if (!scan_accept(&ahead, "-")) return false;
  scanner operand = ahead;
  if (scan_peek(&ahead) != '|' && !scan_accept_call(&operand, "abs") && !scan_register(&operand).kind)
    return false;
  *s = ahead;
  return true;
}

void scan_operand(scanner *s, const chip *c, const isa_operand_info *info, isa_operand *operand,
                  scan_word *symbol) {
  scanner ahead = *s;
  if (word_is(scan_name(&ahead), "off")) {
    *s = ahead;
    return;
  }
  bool sext = scan_accept_call(s, "sext"), neg_call = scan_accept_call(s, "neg");
  bool neg = neg_call || accept_negation(s), abs_call = scan_accept_call(s, "abs");
  bool bars = !abs_call && scan_accept(s, "|");
  *operand = scan_register(s);
  if (!operand->kind && !(info->places & (ISA_IN_CONSTANT | ISA_IN_LITERAL)))
    scan_fail(s, "expected a register");
  if (!operand->kind) *operand = scan_constant(s, c, (isa_type)info->type, bars, symbol);
  /* These have whatever size is wanted. */
  if (operand->kind == ISA_REGISTER && info->dwords &&
      (operand->reg == REG_NULL || (operand->reg >= REG_SHARED_BASE && operand->reg < REG_VGPR0)))
    operand->dwords = info->dwords;
  if (bars) scan_expect(s, "|", "expected '|'");
  for (int calls = sext + neg_call + abs_call; calls; calls--) scan_expect(s, ")", "expected ')'");
  operand->modifiers |=
      (uint8_t)((sext ? ISA_SEXT : 0) | (neg ? ISA_NEG : 0) | (bars || abs_call ? ISA_ABS : 0));
}

/* ---- Immediates ---- */

static bool name_follows(scanner *s) {
  scanner ahead = *s;
  return scan_name(&ahead).length;
}

static bool accept_separator(scanner *s) {
  return scan_accept(s, "&") || scan_accept(s, ",") || scan_accept(s, "|") || name_follows(s);
}

static unsigned scan_waitcnt(scanner *s, const chip *c) {
  uint8_t counts[3] = {ISA_NO_WAIT, ISA_NO_WAIT, ISA_NO_WAIT};
  do {
    unsigned counter = scan_choice(s, immediate_counters, 3, "expected vmcnt, expcnt or lgkmcnt");
    scan_expect(s, "(", "expected '('");
    counts[counter] =
        (uint8_t)scan_integer_in(s, 0, (int64_t)low_bits(count_ones(c->isa->waitcnt_masks[counter])));
    scan_expect(s, ")", "expected ')'");
  } while (accept_separator(s));
  return isa_pack_waitcnt(c, (isa_waitcnt){counts[0], counts[1], counts[2]});
}

static unsigned scan_parts(scanner *s, const immediate_part *parts, unsigned omitted) {
  unsigned imm = 0;
  for (const immediate_part *part = parts; part->name; part++)
    imm |= omitted & (unsigned)low_bits(part->bits) << part->shift;
  do {
    const immediate_part *part = parts;
    while (part->name && !scan_accept_call(s, part->name)) part++;
    if (!part->name) return scan_fail(s, "the immediate has no such part");
    unsigned mask = (unsigned)low_bits(part->bits);
    unsigned value = part->values ? scan_choice(s, part->values, mask + 1, "the part has no such value")
                                  : (unsigned)scan_integer_in(s, 0, mask);
    imm = (imm & ~(mask << part->shift)) | value << part->shift;
    scan_expect(s, ")", "expected ')'");
  } while (accept_separator(s));
  return imm;
}

/* The names have a longer prefix on the latest chips. */
static const syntax_name *find_wave_register(scan_word word, const syntax_name *names) {
  while (names->name && !(strstr(names->name, "HW_REG_") && word_is(word, names->name + strlen("HW_REG_"))))
    names++;
  return names->name ? names : NULL;
}

static unsigned scan_name_or_number(scanner *s, const syntax_name *names, const syntax_name *more,
                                    unsigned max) {
  if (!name_follows(s)) return (unsigned)scan_integer_in(s, 0, max);
  scanner ahead = *s;
  scan_word word = scan_name(&ahead);
  const syntax_name *found = word_find(word, names);
  if (!found && word_drop_prefix(&word, "HW_REG_WAVE_")) found = find_wave_register(word, names);
  if (!found && more) found = word_find(word, more);
  if (!found) return scan_fail(s, "the chip has nothing of this name");
  *s = ahead;
  return found->value;
}

static unsigned scan_hwreg(scanner *s, const chip *c) {
  unsigned id = scan_name_or_number(s, c->isa->hardware_registers, NULL, 63), first_bit = 0, bit_count = 32;
  if (scan_accept(s, ",")) {
    first_bit = (unsigned)scan_integer_in(s, 0, 31);
    scan_expect(s, ",", "expected ','");
    bit_count = (unsigned)scan_integer_in(s, 1, 32);
  }
  scan_expect(s, ")", "expected ')'");
  return isa_hwreg(id, first_bit, bit_count);
}

static unsigned scan_message(scanner *s, const chip *c) {
  static const syntax_name operations[] = {{"GS_OP_NOP", 0},
                                           {"GS_OP_CUT", 1},
                                           {"GS_OP_EMIT", 2},
                                           {"GS_OP_EMIT_CUT", 3},
                                           {"SYSMSG_OP_ECC_ERR_INTERRUPT", 1},
                                           {"SYSMSG_OP_REG_RD", 2},
                                           {"SYSMSG_OP_HOST_TRAP_ACK", 3},
                                           {"SYSMSG_OP_TTRACE_PC", 4},
                                           {0}};
  unsigned imm = scan_name_or_number(s, c->isa->messages, c->isa->operation_messages, UINT8_MAX);
  if (scan_accept(s, ",")) imm |= scan_name_or_number(s, operations, NULL, 7) << 4;
  if (scan_accept(s, ",")) imm |= (unsigned)scan_integer_in(s, 0, 3) << 8;
  scan_expect(s, ")", "expected ')'");
  return imm;
}

static unsigned scan_index_mode(scanner *s) {
  unsigned imm = 0;
  if (scan_accept(s, ")")) return imm;
  do imm |= 1U << scan_choice(s, immediate_index_modes, 4, "expected SRC0, SRC1, SRC2 or DST");
  while (scan_accept(s, ","));
  scan_expect(s, ")", "expected ')'");
  return imm;
}

static unsigned scan_target(scanner *s) {
  scanner ahead = *s;
  scan_word word = scan_name(&ahead);
  for (const immediate_target *target = immediate_targets; target->name; target++) {
    scan_word rest = word;
    unsigned index = 0;
    if (!word_drop_prefix(&rest, target->name)) continue;
    if (target->count == 1 ? rest.length != 0 : !word_number(rest, &index) || index >= target->count)
      continue;
    *s = ahead;
    return target->first + index;
  }
  return scan_fail(s, "expected an export target");
}

static unsigned scan_symbolic_immediate(scanner *s, const chip *c, isa_immediate kind) {
  switch (kind) {
  case ISA_IMM_WAITCNT: return scan_waitcnt(s, c);
  case ISA_IMM_DEPCTR: return scan_parts(s, immediate_depctr_parts, UINT16_MAX);
  case ISA_IMM_DELAY: return scan_parts(s, immediate_delay_parts, 0);
  case ISA_IMM_PARAMETER: return scan_choice(s, immediate_parameters, 3, "expected p10, p20 or p0");
  case ISA_IMM_EXPORT: return scan_target(s);
  default: break;
  }
  if (kind == ISA_IMM_HWREG && scan_accept_call(s, "hwreg")) return scan_hwreg(s, c);
  if (kind == ISA_IMM_MESSAGE && scan_accept_call(s, "sendmsg")) return scan_message(s, c);
  if (kind == ISA_IMM_GPR_INDEX && scan_accept_call(s, "gpr_idx")) return scan_index_mode(s);
  return scan_fail(s, "expected an integer");
}

int32_t scan_immediate(scanner *s, const chip *c, isa_immediate kind) {
  if (name_follows(s)) return (int32_t)scan_symbolic_immediate(s, c, kind);
  return (uint16_t)scan_integer_in(s, INT16_MIN, UINT16_MAX);
}

/* ---- The patterns of ds_swizzle ---- */

/* Each lane reads the one whose number is its own and-ed, or-ed and xor-ed with three masks. */
static unsigned lane_masks(unsigned and_mask, unsigned or_mask, unsigned xor_mask) {
  return and_mask | or_mask << 5 | xor_mask << 10;
}

static unsigned scan_argument(scanner *s, unsigned min, unsigned max) {
  scan_expect(s, ",", "expected ','");
  return (unsigned)scan_integer_in(s, min, max);
}

static unsigned scan_group_size(scanner *s, unsigned min, unsigned max) {
  unsigned size = scan_argument(s, min, max);
  if (!is_power_of_two(size)) scan_fail(s, "the size of a group must be a power of two");
  return size;
}

static unsigned scan_bit_pattern(scanner *s) {
  scan_expect(s, ",", "expected ','");
  scan_expect(s, "\"", "expected a string");
  scan_word pattern = scan_any_word(s);
  scan_expect(s, "\"", "expected '\"'");
  if (pattern.length != 5) return scan_fail(s, "the pattern must have five characters");
  unsigned masks = 0;
  for (unsigned i = 0; i < 5; i++) {
    char c = pattern.text[i];
    if (!strchr("01pi", c)) return scan_fail(s, "the pattern must consist of 0, 1, p and i");
    masks |= lane_masks(c == 'p' || c == 'i', c == '1', c == 'i') << (4 - i);
  }
  return masks;
}

static unsigned scan_swizzle_pattern(scanner *s) {
  enum { QUAD_PERM, BITMASK_PERM, SWAP, REVERSE, BROADCAST, FFT, ROTATE };
  static const char *const names[] = {"QUAD_PERM", "BITMASK_PERM", "SWAP",  "REVERSE",
                                      "BROADCAST", "FFT",          "ROTATE"};
  unsigned value = 0;
  switch (scan_choice(s, names, COUNT_OF(names), "there is no such swizzle")) {
  case QUAD_PERM:
    for (unsigned lane = 0; lane < 4; lane++) value |= scan_argument(s, 0, 3) << 2 * lane;
    return 0x8000 | value;
  case BITMASK_PERM: return scan_bit_pattern(s);
  case SWAP: return lane_masks(31, 0, scan_group_size(s, 1, 16));
  case REVERSE: return lane_masks(31, 0, scan_group_size(s, 2, 32) - 1);
  case BROADCAST:
    value = scan_group_size(s, 2, 32);
    return lane_masks(32 - value, scan_argument(s, 0, value - 1), 0);
  case FFT: return 0xe000 | scan_argument(s, 0, 31);
  default: value = scan_argument(s, 0, 1); return 0xc000 | value << 10 | scan_argument(s, 0, 31) << 5;
  }
}

int32_t scan_swizzle(scanner *s) {
  unsigned offset = scan_swizzle_pattern(s);
  scan_expect(s, ")", "expected ')'");
  return (int32_t)offset;
}
