/* The data of buffer and image instructions. */
#include "gcn/select/intrinsics.h"

enum { MOST_DWORDS = 16, MOST_CHANNELS = 4, LOW_HALVES = 0x05040100 };

ir_operand source_tuple(selector *s, unsigned first, unsigned count, ir_bank bank) {
  ir_operand dwords[MOST_DWORDS];
  if (count > MOST_DWORDS) refuse(s, "an operand of more than 16 dwords");
  for (unsigned i = 0; i < count; i++) dwords[i] = source(s, first + i);
  return collect_dwords(s, count, dwords, bank);
}

static bool is_packed(const selector *s, unsigned bits) {
  return bits == 16 && chip_has(s->chip, FEATURE_PACKED_D16);
}

static ir_operand pack_halves(selector *s, ir_operand low, ir_operand high) {
  if (is_constant(s, low) && is_constant(s, high))
    return number(s, (uint32_t)((ir_const_value(s->f, low.value) & UINT16_MAX) |
                                ir_const_value(s->f, high.value) << 16));
  return ALU(s, ISA_V_PERM_B32, high, low, number(s, LOW_HALVES));
}

ir_operand channel_tuple(selector *s, unsigned first, unsigned count) {
  if (!is_packed(s, source_bits(s, first))) return source_tuple(s, first, count, IR_BANK_VECTOR);
  ir_operand dwords[MOST_CHANNELS / 2];
  for (unsigned i = 0; i < count; i += 2) {
    ir_operand low = source(s, first + i);
    dwords[i / 2] = i + 1 < count ? pack_halves(s, low, source(s, first + i + 1)) : low;
  }
  return collect_dwords(s, (count + 1) / 2, dwords, IR_BANK_VECTOR);
}

unsigned channel_dwords(const selector *s, bool has_status) {
  unsigned channels = s->inst->def_count - (unsigned)has_status;
  return (is_packed(s, result_bits(s)) ? (channels + 1) / 2 : channels) + has_status;
}

void define_channels(selector *s, ir_operand loaded, bool has_status) {
  ir_operand dwords[MOST_CHANNELS + 1];
  unsigned channels = s->inst->def_count - (unsigned)has_status;
  unsigned per_dword = is_packed(s, result_bits(s)) ? 2 : 1;
  split_dwords(s, loaded, dwords);
  for (unsigned i = 0; i < channels; i++)
    define(s, ir_def(s->inst, i), shift32(s, IR_LSHR, dwords[i / per_dword], number(s, i % per_dword * 16)));
  if (has_status) define(s, ir_def(s->inst, channels), dwords[dwords_of(s, loaded) - 1]);
}

ir_operand cleared_result(selector *s, unsigned dwords) {
  ir_operand zeros[MOST_CHANNELS + 1];
  for (unsigned i = 0; i < dwords; i++) zeros[i] = number(s, 0);
  ir_operand old = collect_dwords(s, dwords, zeros, IR_BANK_VECTOR);
  old.flags = IR_TIED;
  return old;
}

uint32_t cache_policy(const selector *s, unsigned policy, bool is_atomic) {
  unsigned known = ISA_GLC | ISA_SLC;
  if (chip_has(s->chip, FEATURE_DLC)) known |= ISA_DLC;
  if (chip_has(s->chip, FEATURE_UNIFIED_AGPRS)) known |= ISA_SCC;
  if (chip_has(s->chip, FEATURE_CACHE_SCOPES)) known = ISA_HINT_MASK | ISA_SCOPE_MASK;
  /* The last hint has no meaning for a load, and no name in assembly. */
  bool only_loads = !(ir_traits(s->inst) & IR_WRITES);
  if (chip_has(s->chip, FEATURE_CACHE_SCOPES) && only_loads && (policy & ISA_HINT_MASK) == ISA_HINT_MASK)
    known = ISA_SCOPE_MASK;
  return (policy & known & ~(is_atomic ? (unsigned)ISA_GLC : 0)) << GCN_CACHE_SHIFT;
}

bool has_used_result(const selector *s) {
  ir_each_def(def, s->inst) {
    if (ir_info(s->g, def->value)->uses) return true;
  }
  return false;
}
