/* From an isa_inst to text. It also prints instructions that cannot be encoded, for error messages. */
#include <inttypes.h>
#include <stdio.h>

#include "gcn/isa/syntax.h"

typedef struct printer {
  buffer *out;
  const chip *chip;
  const isa_inst *inst;
  const isa_info *info;
  isa_form form;
  const char *symbol;
  bool halves; /* 16-bit VGPRs are written as v1.l and v1.h */
} printer;

/* ---- Operands ---- */

void isa_print_register(buffer *out, unsigned reg, unsigned dwords) {
  const char *name = dwords == 2 ? syntax_name_of(syntax_register_pairs, reg) : NULL;
  if (!name && reg >= REG_VCC && reg < REG_VGPR0) name = syntax_name_of(syntax_registers, reg);
  if (name) {
    buffer_puts(out, name);
    return;
  }
  bool trap = reg >= REG_TTMP0 && reg < REG_M0;
  const char *file = reg >= REG_AGPR0 ? "a" : reg >= REG_VGPR0 ? "v" : trap ? "ttmp" : "s";
  unsigned index = trap ? reg - REG_TTMP0 : reg % 256;
  if (dwords > 1)
    buffer_printf(out, "%s[%u:%u]", file, index, index + dwords - 1);
  else
    buffer_printf(out, "%s%u", file, index);
}

static void print_inline(const printer *p, isa_type type, unsigned code) {
  static const char *const floats[] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                       "-2.0", "4.0",  "-4.0", "0.15915494"};
  if (code < CODE_FIRST_FLOAT)
    buffer_printf(p->out, "%d",
                  code < CODE_MINUS_ONE ? (int)code - CODE_ZERO : CODE_MINUS_ONE - 1 - (int)code);
  else
    buffer_puts(p->out, floats[code - CODE_FIRST_FLOAT]);
  if (code == CODE_INV_2PI && type >= ISA_B64 && type <= ISA_F64) buffer_puts(p->out, "309189532");
}

/* The point is written apart from the digits, since the host's locale might spell it otherwise. */
static void print_double(buffer *out, uint64_t bits) {
  double value;
  char text[40];
  memcpy(&value, &bits, sizeof value);
  snprintf(text, sizeof text, "%.16e", value);
  int whole = (int)strspn(text, "-0123456789");
  buffer_printf(out, "%.*s.%s", whole, text, text + whole + strcspn(text + whole, "0123456789"));
}

static void print_constant(const printer *p, const isa_operand *operand, isa_type type, bool always_literal) {
  unsigned code = isa_inline_code(p->chip, type, operand->value);
  if (operand->kind == ISA_CONSTANT && code != CODE_LITERAL && !always_literal) {
    print_inline(p, type, code);
  } else if (p->symbol) {
    buffer_puts(p->out, p->symbol);
  } else if (!isa_fits_literal(type, operand->value)) {
    buffer_printf(p->out, "0x%" PRIx64, operand->value);
  } else if (type == ISA_F64 && (operand->modifiers & (ISA_NEG | ISA_ABS)) && code == CODE_LITERAL &&
             (~operand->value >> 52 & 0x7ff)) {
    /* LLVM takes no modifier on such a literal if it is written as an integer. */
    print_double(p->out, operand->value);
  } else {
    uint32_t literal = isa_literal_of(type, operand->value);
    bool ambiguous = (type == ISA_F16 && !chip_has(p->chip, FEATURE_16_BIT_ALU)) || code != CODE_LITERAL ||
                     isa_is_inline_constant(p->chip, type, literal) ||
                     (literal <= UINT16_MAX && isa_is_inline_constant(p->chip, ISA_F16, literal) &&
                      (type == ISA_B16 || (p->info->traits & ISA_MIXED)));
    buffer_printf(p->out, ambiguous && !always_literal ? "lit(0x%x)" : "0x%x", literal);
  }
}

static bool is_vgpr(const isa_operand *operand) {
  return operand->kind == ISA_REGISTER && operand->reg >= REG_VGPR0;
}

/* Packed math lists its negations after the operands. */
static bool lists_negations(const isa_info *info) {
  return info->format == ISA_VOP3P && !(info->traits & ISA_MIXED);
}

static void print_operand(const printer *p, const isa_operand *operand, const isa_operand_info *info) {
  bool neg = (operand->modifiers & ISA_NEG) && !lists_negations(p->info), abs = operand->modifiers & ISA_ABS;
  bool neg_call = neg && !abs && isa_is_constant(operand);
  buffer_puts(p->out, neg_call ? "neg(" : neg ? "-" : "");
  if (abs) buffer_puts(p->out, "|");
  if (operand->kind == ISA_ABSENT) {
    buffer_puts(p->out, "off");
  } else if (operand->kind == ISA_REGISTER) {
    isa_print_register(p->out, operand->reg, operand->dwords);
    if (p->halves && is_vgpr(operand) && isa_is_16_bit(info->type))
      buffer_puts(p->out, operand->modifiers & ISA_HIGH_HALF ? ".h" : ".l");
  } else {
    isa_type type = operand->modifiers & ISA_MIX_F16 ? ISA_F16 : (isa_type)info->type;
    print_constant(p, operand, type, info->places == ISA_IN_LITERAL);
  }
  buffer_puts(p->out, neg_call ? ")" : abs ? "|" : "");
}

static void print_source(const printer *p, const isa_operand *src, unsigned index) {
  bool zero_offset =
      isa_is_memory(p->info) && index == ISA_OFFSET && src->kind != ISA_REGISTER && !src->value;
  if (zero_offset) {
    buffer_puts(p->out, chip_has(p->chip, FEATURE_BUFFER_CONSTANT_OFFSET) ? "0" : "null");
    return;
  }
  if (src->modifiers & ISA_SEXT) buffer_puts(p->out, "sext(");
  print_operand(p, src, &p->info->srcs[index]);
  if (src->modifiers & ISA_SEXT) buffer_puts(p->out, ")");
}

static void print_hex_offset(const printer *p) {
  int64_t offset = p->inst->offset / (chip_has(p->chip, FEATURE_SMEM_DWORD_OFFSETS) ? 4 : 1);
  buffer_printf(p->out, "%s0x%x", offset < 0 ? "-" : "", (unsigned)(offset < 0 ? -offset : offset));
}

static void print_image_address(const printer *p) {
  const isa_inst *inst = p->inst;
  if (!isa_has(p->chip, inst->op) || inst->image.address_count > ISA_MAX_IMAGE_ADDRESSES) return;
  isa_address_runs runs = isa_image_runs(p->chip, inst);
  const uint16_t *address = inst->image.addresses;
  for (unsigned i = 0; i < runs.count; address += runs.dwords[i++]) {
    if (runs.count > 1) buffer_puts(p->out, i ? ", " : "[");
    isa_print_register(p->out, *address, runs.dwords[i]);
  }
  if (runs.count > 1) buffer_puts(p->out, "]");
}

static void print_slot(const printer *p, unsigned slot, const isa_operand *defs, const isa_operand *srcs) {
  const isa_inst *inst = p->inst;
  switch (slot) {
  case SLOT_DEF0:
  case SLOT_DEF1: print_operand(p, &defs[slot], &p->info->defs[slot]); break;
  case SLOT_IMMEDIATE:
    if (p->symbol && p->info->immediate == ISA_IMM_TARGET)
      buffer_puts(p->out, p->symbol);
    else
      syntax_print_immediate(p->out, p->chip, inst);
    break;
  case SLOT_SCALAR_OFFSET:
    if (srcs[ISA_OFFSET].kind != ISA_ABSENT) {
      print_operand(p, &srcs[ISA_OFFSET], &p->info->srcs[ISA_OFFSET]);
      if (!inst->offset) break;
      buffer_puts(p->out, " offset:");
    }
    print_hex_offset(p);
    break;
  case SLOT_OFFSET: print_hex_offset(p); break;
  case SLOT_IMAGE_ADDRESS: print_image_address(p); break;
  case SLOT_ATTRIBUTE:
    buffer_printf(p->out, "attr%u.%c", inst->interp.attribute, "xyzw"[inst->interp.channel % 4]);
    break;
  default: print_source(p, &srcs[slot - SLOT_SRC0], slot - SLOT_SRC0); break;
  }
}

static void print_operands(const printer *p, isa_op op, const isa_operand *defs, const isa_operand *srcs) {
  syntax_slots slots = syntax_slots_of(p->chip, op, defs[0].kind != ISA_ABSENT);
  bool compressed = p->inst->flags & ISA_COMPRESSED;
  if (p->info->immediate == ISA_IMM_OPTIONAL && !p->inst->imm) return;
  const char *separator = " ";
  for (unsigned i = 0; i < slots.count; i++) {
    unsigned slot = compressed ? SLOT_SRC0 + i / 2 : slots.at[i];
    bool implied =
        (slot == SLOT_DEF0 && (p->inst->flags & ISA_TO_LDS)) ||
        (p->form == ISA_DUAL && slot >= SLOT_SRC0 && p->info->srcs[slot - SLOT_SRC0].type == ISA_MASK);
    if (implied) continue;
    buffer_puts(p->out, separator);
    print_slot(p, slot, defs, srcs);
    separator = ", ";
  }
}

/* ---- Modifiers ---- */

static void print_names(const printer *p, const syntax_name *names, uint32_t bits) {
  for (; bits && names->name; names++)
    if (bits & names->value) buffer_printf(p->out, " %s", names->name);
}

static void print_list(const printer *p, const char *name, uint32_t bits, unsigned count, unsigned width) {
  buffer_printf(p->out, " %s:", name);
  for (unsigned i = 0; i < count; i++)
    buffer_printf(p->out, "%c%u", i ? ',' : '[', (unsigned)(bits >> i * width & low_bits(width)));
  buffer_puts(p->out, "]");
}

static unsigned sources_with(const printer *p, unsigned modifier) {
  unsigned bits = 0;
  for (unsigned i = 0; i < isa_selectable_sources(p->info); i++)
    if (p->inst->srcs[i].modifiers & modifier) bits |= 1U << i;
  return bits;
}

static unsigned selectors(const printer *p) {
  bool result = p->inst->defs[0].modifiers & ISA_HIGH_HALF;
  return sources_with(p, ISA_HIGH_HALF) | (unsigned)result << isa_selectable_sources(p->info);
}

static bool halves_say_all(const printer *p) {
  for (unsigned i = 0; i < p->info->src_count; i++)
    if ((p->inst->srcs[i].modifiers & ISA_HIGH_HALF) && !is_vgpr(&p->inst->srcs[i])) return false;
  return p->halves;
}

static void print_selectors(const printer *p) {
  unsigned count = syntax_selector_count(p->info), bits;
  if ((bits = selectors(p)) && !halves_say_all(p)) print_list(p, "op_sel", bits, count, 1);
  if ((bits = sources_with(p, ISA_HIGH_FROM_LOW))) print_list(p, "op_sel_hi", ~bits, count, 1);
  if ((bits = sources_with(p, ISA_MIX_F16))) print_list(p, "op_sel_hi", bits, count, 1);
  if (lists_negations(p->info) && (bits = sources_with(p, ISA_NEG))) print_list(p, "neg_lo", bits, count, 1);
  if ((bits = sources_with(p, ISA_NEG_HIGH))) print_list(p, "neg_hi", bits, count, 1);
  bits = (p->inst->flags & ISA_FETCH_INACTIVE ? 1 : 0) | (p->inst->flags & ISA_BOUND_CTRL ? 2 : 0);
  if (bits && p->form == ISA_E64) print_list(p, "op_sel", bits, 2, 1);
}

static void print_sdwa(const printer *p) {
  const isa_operand *def = &p->inst->defs[0];
  const char *unused = def->modifiers & ISA_PRESERVE ? "PRESERVE"
                       : def->modifiers & ISA_SEXT   ? "SEXT"
                                                     : "PAD";
  const isa_layout *layout = isa_layout_of(p->chip, p->inst->op, ISA_SDWA);
  if (layout && layout->masks[FIELD_SELECT_DEF])
    buffer_printf(p->out, " dst_sel:%s dst_unused:UNUSED_%s", syntax_selects[def->select % 7], unused);
  for (unsigned i = 0; i < MIN(p->info->src_count, 2); i++)
    buffer_printf(p->out, " src%u_sel:%s", i, syntax_selects[p->inst->srcs[i].select % 7]);
}

static void print_dpp(const printer *p) {
  const isa_inst *inst = p->inst;
  if (p->form == ISA_DPP8 || p->form == ISA_E64_DPP8) {
    print_list(p, "dpp8", inst->dpp.control, 8, 3);
  } else {
    const syntax_dpp *run = syntax_dpp_of(p->chip, inst->dpp.control);
    if (!run && inst->dpp.control > UINT8_MAX)
      buffer_printf(p->out, " dpp_ctrl:0x%x", inst->dpp.control);
    else if (!run)
      print_list(p, "quad_perm", inst->dpp.control, 4, 2);
    else
      buffer_printf(p->out, run->high ? " %s:%u" : " %s", run->name,
                    inst->dpp.control - run->first + run->low);
    buffer_printf(p->out, " row_mask:0x%x bank_mask:0x%x", inst->dpp.row_mask, inst->dpp.bank_mask);
    if (inst->flags & ISA_BOUND_CTRL) buffer_puts(p->out, " bound_ctrl:1");
  }
  if (inst->flags & ISA_FETCH_INACTIVE) buffer_puts(p->out, " fi:1");
}

static void print_waits(const printer *p) {
  const isa_inst *inst = p->inst;
  if (p->info->format == ISA_VINTERP)
    buffer_printf(p->out, " wait_exp:%u", inst->interp.wait_exp);
  else if (chip_has(p->chip, FEATURE_SPLIT_WAIT_COUNTERS))
    buffer_printf(p->out, " wait_va_vdst:%u wait_vm_vsrc:%u", inst->interp.wait_vdst, inst->interp.wait_vsrc);
  else
    buffer_printf(p->out, " wait_vdst:%u", inst->interp.wait_vdst);
}

static void print_matrix(const printer *p) {
  const isa_inst *inst = p->inst;
  if (inst->matrix.cbsz) buffer_printf(p->out, " cbsz:%u", inst->matrix.cbsz);
  if (inst->matrix.abid) buffer_printf(p->out, " abid:%u", inst->matrix.abid);
  if (!inst->matrix.blgp) return;
  if (p->info->srcs[0].type == ISA_F64 && chip_has(p->chip, FEATURE_MATRIX_F64_NEGATION))
    print_list(p, "neg", inst->matrix.blgp, 3, 1);
  else
    buffer_printf(p->out, " blgp:%u", inst->matrix.blgp);
}

static void print_trailing_immediate(const printer *p) {
  unsigned imm = (unsigned)p->inst->imm, kind = p->info->immediate;
  if (kind == ISA_IMM_TRUTH_TABLE) buffer_printf(p->out, " bitop3:0x%x", imm);
  if (kind == ISA_IMM_INDEX_KEY) buffer_printf(p->out, " index_key:%u", imm);
  if (kind != ISA_IMM_BYTE) return;
  if (chip_has(p->chip, FEATURE_SDWA))
    print_list(p, "op_sel", imm << 2, 4, 1);
  else
    buffer_printf(p->out, " byte_sel:%u", imm);
}

static void print_alu_modifiers(const printer *p) {
  static const char *const omods[] = {"", " mul:2", " mul:4", " div:2"};
  bool flags_first = p->info->format == ISA_VINTERP;
  if (flags_first) print_names(p, syntax_flags, p->inst->flags);
  if (p->inst->imm) print_trailing_immediate(p);
  if (isa_is_long_form(p->form)) print_selectors(p);
  if (p->info->traits & ISA_MATRIX) print_matrix(p);
  if (!flags_first) print_names(p, syntax_flags, p->inst->flags);
  buffer_puts(p->out, omods[p->inst->omod % 4]);
  if (p->form == ISA_SDWA) print_sdwa(p);
  if (p->form >= ISA_DPP && p->form <= ISA_E64_DPP8) print_dpp(p);
  if (p->info->format == ISA_VINTERP || p->info->format == ISA_LDSDIR) print_waits(p);
}

static void print_cache(const printer *p) {
  unsigned cache = p->inst->cache;
  if (isa_may_return(p->info) && p->inst->defs[0].kind != ISA_ABSENT) cache |= ISA_GLC;
  if (!chip_has(p->chip, FEATURE_CACHE_SCOPES)) {
    print_names(p, syntax_cache_bits(p->chip, p->info), cache);
    return;
  }
  const char *hint = syntax_hint(p->info, cache);
  if (!hint)
    buffer_printf(p->out, " th:%u", cache & ISA_HINT_MASK);
  else if (cache & ISA_HINT_MASK)
    buffer_printf(p->out, " th:%s", hint);
  if (cache & ISA_SCOPE_MASK) buffer_printf(p->out, " scope:%s", syntax_scopes[cache / ISA_SCOPE_SE % 4]);
}

static void print_memory_modifiers(const printer *p) {
  const isa_inst *inst = p->inst;
  const isa_info *info = p->info;
  uint32_t early = ISA_IDXEN | ISA_OFFEN | ISA_ADDR64 | ISA_UNORM, flags = inst->flags;

  if (info->format == ISA_MTBUF) buffer_printf(p->out, " format:%d", inst->imm);
  if (info->image & ISA_IMAGE_BVH) {
    flags &= ISA_A16;
  } else if (info->format == ISA_IMAGE) {
    buffer_printf(p->out, " dmask:0x%x", inst->image.dmask);
    if (chip_has(p->chip, FEATURE_IMAGE_DIM))
      buffer_printf(p->out, " dim:SQ_RSRC_IMG_%s", syntax_dims[inst->image.dim % 8]);
  }
  print_names(p, syntax_flags, flags & early);
  if (inst->offset && info->format != ISA_SMEM)
    buffer_printf(p->out, " offset%s:%d", info->traits & ISA_TWO_OFFSETS ? "0" : "", inst->offset);
  if (inst->offset1) buffer_printf(p->out, " offset1:%u", inst->offset1);
  uint32_t before_cache = inst->op == ISA_BUFFER_STORE_LDS_B32 ? ISA_TO_LDS : 0;
  print_names(p, syntax_flags, flags & before_cache);
  print_cache(p);
  print_names(p, syntax_flags, flags & ~early & ~before_cache);
}

/* ---- Statements ---- */

static const char *form_suffix(const printer *p) {
  static const char *const suffixes[ISA_FORM_COUNT] = {"",     "_e32",     "_e64",     "_sdwa", "_dpp",
                                                       "_dpp", "_e64_dpp", "_e64_dpp", ""};
  bool both = isa_has_form(p->chip, p->inst->op, ISA_E32) && isa_has_form(p->chip, p->inst->op, ISA_E64);
  return both || p->form > ISA_E64 ? suffixes[p->form] : "";
}

static void print_half_of_pair(printer *p, isa_op op, unsigned half) {
  p->info = isa_info_of(op);
  buffer_printf(p->out, "%sv_dual%s", half ? " :: " : "", strchr(isa_mnemonic(p->chip, op), '_'));
  print_operands(p, op, &p->inst->defs[half], &p->inst->srcs[(size_t)half * ISA_DUAL_SRCS]);
}

void isa_print(buffer *out, const chip *c, const isa_inst *inst, const char *symbol) {
  bool bad_pair = inst->form == ISA_DUAL && (!inst->dual_op || inst->dual_op >= ISA_OP_COUNT);
  if (!c->isa || !inst->op || inst->op >= ISA_OP_COUNT || inst->form >= ISA_FORM_COUNT || bad_pair) {
    buffer_puts(out, isa_name(ISA_INVALID));
    return;
  }
  printer p = {out, c, inst, isa_info_of(inst->op), isa_resolved_form(c, inst), symbol, false};
  if (p.form == ISA_DUAL) {
    print_half_of_pair(&p, inst->op, 0);
    print_half_of_pair(&p, inst->dual_op, 1);
    return;
  }
  /* Where LLVM's assembler lacks the notation for halves, a short form with a high one has no other. */
  p.halves = (chip_has(c, FEATURE_TRUE16_SYNTAX) && p.info->format != ISA_VOP3P) ||
             (isa_is_short_form(p.form) && selectors(&p));
  buffer_puts(out, isa_mnemonic(c, inst->op));
  buffer_puts(out, form_suffix(&p));
  if (p.info->format == ISA_EXPORT) {
    buffer_puts(out, " ");
    syntax_print_immediate(out, c, inst);
  }
  print_operands(&p, inst->op, inst->defs, inst->srcs);
  if (isa_is_memory(p.info))
    print_memory_modifiers(&p);
  else
    print_alu_modifiers(&p);
}
