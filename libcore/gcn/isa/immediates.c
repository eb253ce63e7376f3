#include "gcn/isa/immediates.h"

const immediate_part immediate_depctr_parts[] = {
    {"depctr_hold_cnt", 7, 1, NULL}, {"depctr_sa_sdst", 0, 1, NULL},
    {"depctr_va_vdst", 12, 4, NULL}, {"depctr_va_sdst", 9, 3, NULL},
    {"depctr_va_ssrc", 8, 1, NULL},  {"depctr_va_vcc", 1, 1, NULL},
    {"depctr_vm_vsrc", 2, 3, NULL},  {0}};

static const char *const dependencies[16] = {
    "NO_DEP",        "VALU_DEP_1",    "VALU_DEP_2",        "VALU_DEP_3",   "VALU_DEP_4",   "TRANS32_DEP_1",
    "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3"};
static const char *const skips[8] = {"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};

const immediate_part immediate_delay_parts[] = {
    {"instid0", 0, 4, dependencies}, {"instskip", 4, 3, skips}, {"instid1", 7, 4, dependencies}, {0}};

const char *const immediate_counters[] = {"vmcnt", "expcnt", "lgkmcnt"};
const char *const immediate_parameters[] = {"p10", "p20", "p0", "invalid"};
const char *const immediate_index_modes[] = {"SRC0", "SRC1", "SRC2", "DST"};

const immediate_target immediate_targets[] = {{"mrtz", 8, 1},    {"mrt", 0, 8},
                                              {"null", 9, 1},    {"pos", 12, 5},
                                              {"prim", 20, 1},   {"dual_src_blend", 21, 2},
                                              {"param", 32, 32}, {0}};

static unsigned value_of(const immediate_part *part, unsigned imm) {
  return imm >> part->shift & (unsigned)low_bits(part->bits);
}

/* False, having printed nothing, if the names cannot express it. */
static bool print_parts(buffer *out, const immediate_part *parts, unsigned imm, unsigned omitted,
                        const char *separator) {
  unsigned named = 0;
  for (const immediate_part *part = parts; part->name; part++) {
    if (part->values && !part->values[value_of(part, imm)]) return false;
    named |= (unsigned)low_bits(part->bits) << part->shift;
  }
  if ((imm & ~named) || imm == (omitted & named)) return false;
  const char *before = "";
  for (const immediate_part *part = parts; part->name; part++) {
    unsigned value = value_of(part, imm);
    if (value == value_of(part, omitted)) continue;
    if (part->values)
      buffer_printf(out, "%s%s(%s)", before, part->name, part->values[value]);
    else
      buffer_printf(out, "%s%s(%u)", before, part->name, value);
    before = separator;
  }
  return true;
}

static bool print_waitcnt(buffer *out, const chip *c, uint16_t imm) {
  isa_waitcnt wait = isa_unpack_waitcnt(c, imm);
  const uint8_t counts[] = {wait.vm, wait.exp, wait.lgkm};
  if (isa_pack_waitcnt(c, wait) != imm) return false;
  bool printed = false;
  for (unsigned i = 0; i < COUNT_OF(counts); i++) {
    if (counts[i] == ISA_NO_WAIT) continue;
    buffer_printf(out, "%s%s(%u)", printed ? " " : "", immediate_counters[i], counts[i]);
    printed = true;
  }
  return printed;
}

static void print_hwreg(buffer *out, const chip *c, unsigned imm) {
  const char *name = syntax_name_of(c->isa->hardware_registers, imm % 64);
  unsigned first_bit = imm >> 6 & 31, bit_count = (imm >> 11) + 1;
  if (name)
    buffer_printf(out, "hwreg(%s", name);
  else
    buffer_printf(out, "hwreg(%u", imm % 64);
  if (first_bit || bit_count != 32) buffer_printf(out, ", %u, %u", first_bit, bit_count);
  buffer_puts(out, ")");
}

/* Messages that need an operation beside them stay numbers. */
static bool print_message(buffer *out, const chip *c, unsigned imm) {
  const char *name = syntax_name_of(c->isa->messages, imm);
  if (name) buffer_printf(out, "sendmsg(%s)", name);
  return name;
}

static void print_index_mode(buffer *out, unsigned imm) {
  buffer_puts(out, "gpr_idx(");
  for (unsigned i = 0; i < COUNT_OF(immediate_index_modes); i++)
    if (imm >> i & 1) buffer_printf(out, "%s%s", imm & low_bits(i) ? "," : "", immediate_index_modes[i]);
  buffer_puts(out, ")");
}

static bool print_target(buffer *out, unsigned imm) {
  const immediate_target *target = immediate_targets;
  while (target->name && imm - target->first >= target->count) target++;
  if (target->name) buffer_printf(out, target->count > 1 ? "%s%u" : "%s", target->name, imm - target->first);
  return target->name;
}

static bool print_symbolic(buffer *out, const chip *c, const isa_info *info, uint16_t imm) {
  switch (info->immediate) {
  case ISA_IMM_WAITCNT: return print_waitcnt(out, c, imm);
  case ISA_IMM_DEPCTR:
    return chip_has(c, FEATURE_DELAY_ALU) && print_parts(out, immediate_depctr_parts, imm, UINT16_MAX, " ");
  case ISA_IMM_DELAY: return print_parts(out, immediate_delay_parts, imm, 0, " | ");
  case ISA_IMM_MESSAGE: return print_message(out, c, imm);
  case ISA_IMM_EXPORT: return print_target(out, imm);
  case ISA_IMM_HWREG: print_hwreg(out, c, imm); return true;
  case ISA_IMM_GPR_INDEX: print_index_mode(out, imm); return true;
  case ISA_IMM_PARAMETER: buffer_puts(out, immediate_parameters[imm % 4]); return true;
  case ISA_IMM_SIGNED:
  case ISA_IMM_TARGET: buffer_printf(out, "%d", (int16_t)imm); return true;
  case ISA_IMM_NUMBER:
  case ISA_IMM_OPTIONAL: buffer_printf(out, "%u", imm); return true;
  default: return false;
  }
}

void syntax_print_immediate(buffer *out, const chip *c, const isa_inst *inst) {
  uint16_t imm = (uint16_t)inst->imm;
  if (!print_symbolic(out, c, isa_info_of(inst->op), imm)) buffer_printf(out, "0x%x", imm);
}
