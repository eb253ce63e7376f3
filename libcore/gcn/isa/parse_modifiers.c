/* What follows the operands of a statement: `name` or `name:value`, in any order. */
#include "gcn/isa/parser.h"

typedef struct modifier_parser {
  scanner *s;
  const chip *chip;
  isa_inst *inst;
  const isa_info *info;
  isa_form form;
  bool has_row_mask, has_bank_mask, has_unused;
} modifier_parser;

/* ---- Lists with an entry for each source ---- */

static void mark_sources(modifier_parser *p, uint32_t bits, unsigned modifier) {
  for (unsigned i = 0; i < isa_selectable_sources(p->info); i++)
    if (bits >> i & 1) p->inst->srcs[i].modifiers |= (uint8_t)modifier;
}

static uint32_t bit_list(modifier_parser *p) {
  unsigned count;
  return scan_list(p->s, 1, 4, &count);
}

static void parse_op_sel(modifier_parser *p) {
  isa_inst *inst = p->inst;
  uint32_t bits = bit_list(p);
  const isa_layout *layout = isa_layout_of(p->chip, inst->op, ISA_E64);
  if (layout && (layout->masks[FIELD_FLAGS] & ISA_FETCH_INACTIVE)) {
    inst->flags |= (bits & 1 ? ISA_FETCH_INACTIVE : 0) | (bits & 2 ? ISA_BOUND_CTRL : 0);
  } else if (p->info->immediate == ISA_IMM_BYTE) {
    inst->imm = (int32_t)(bits >> 2);
  } else {
    mark_sources(p, bits, ISA_HIGH_HALF);
    if (bits >> isa_selectable_sources(p->info)) inst->defs[0].modifiers |= ISA_HIGH_HALF;
  }
}

static void parse_op_sel_hi(modifier_parser *p) {
  bool mixed = p->info->traits & ISA_MIXED;
  uint32_t bits = bit_list(p);
  mark_sources(p, mixed ? bits : ~bits, mixed ? ISA_MIX_F16 : ISA_HIGH_FROM_LOW);
}

static bool parse_list(modifier_parser *p, scan_word name) {
  if (word_is(name, "op_sel"))
    parse_op_sel(p);
  else if (word_is(name, "op_sel_hi"))
    parse_op_sel_hi(p);
  else if (word_is(name, "neg_lo"))
    mark_sources(p, bit_list(p), ISA_NEG);
  else if (word_is(name, "neg_hi"))
    mark_sources(p, bit_list(p), ISA_NEG_HIGH);
  else if (word_is(name, "neg") && p->info->srcs[0].type == ISA_F64 && (p->info->traits & ISA_MATRIX))
    p->inst->matrix.blgp = (uint8_t)bit_list(p);
  else
    return false;
  return true;
}

/* ---- SDWA and DPP ---- */

static bool parse_sdwa(modifier_parser *p, scan_word name) {
  static const char *const unused[] = {"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
  static const uint8_t unused_modifiers[] = {0, ISA_SEXT, ISA_PRESERVE};
  isa_inst *inst = p->inst;
  isa_operand *selected = word_is(name, "dst_sel")    ? &inst->defs[0]
                          : word_is(name, "src0_sel") ? &inst->srcs[0]
                          : word_is(name, "src1_sel") ? &inst->srcs[1]
                                                      : NULL;
  if (selected) {
    selected->select = (uint8_t)scan_choice(p->s, syntax_selects, COUNT_OF(syntax_selects),
                                            "expected a byte, a word or DWORD");
  } else if (word_is(name, "dst_unused")) {
    inst->defs[0].modifiers |= unused_modifiers[scan_choice(
        p->s, unused, COUNT_OF(unused), "expected UNUSED_PAD, UNUSED_SEXT or UNUSED_PRESERVE")];
    p->has_unused = true;
  } else {
    return false;
  }
  p->form = ISA_SDWA;
  return true;
}

static bool parse_dpp_run(modifier_parser *p, scan_word name, bool has_value) {
  const syntax_dpp *run = syntax_next_dpp(p->chip, NULL);
  while (run && !(word_is(name, run->name) && has_value == (run->high != 0)))
    run = syntax_next_dpp(p->chip, run);
  if (!run) return false;
  unsigned value = has_value ? (unsigned)scan_integer_in(p->s, 0, 31) : 0;
  while (run && !(word_is(name, run->name) && value >= run->low && value <= run->high))
    run = syntax_next_dpp(p->chip, run);
  p->inst->dpp.control = run ? run->first + value - run->low : scan_fail(p->s, "the number is out of range");
  p->form = ISA_DPP;
  return true;
}

static bool parse_dpp(modifier_parser *p, scan_word name) {
  isa_inst *inst = p->inst;
  bool eight = word_is(name, "dpp8");
  if (eight || word_is(name, "quad_perm")) {
    unsigned count, lanes = eight ? 8 : 4;
    inst->dpp.control = scan_list(p->s, eight ? 3 : 2, lanes, &count);
    if (count != lanes) scan_fail(p->s, "expected an entry for each lane");
    p->form = eight ? ISA_DPP8 : ISA_DPP;
  } else if (word_is(name, "row_mask")) {
    inst->dpp.row_mask = (uint8_t)scan_integer_in(p->s, 0, 15);
    p->has_row_mask = true;
  } else if (word_is(name, "bank_mask")) {
    inst->dpp.bank_mask = (uint8_t)scan_integer_in(p->s, 0, 15);
    p->has_bank_mask = true;
  } else if (word_is(name, "bound_ctrl")) {
    /* Older tools wrote the set bit as bound_ctrl:0, and LLVM still reads that so until gfx11. */
    if (scan_integer_in(p->s, 0, 1) || !chip_has(p->chip, FEATURE_VOP3_DPP)) inst->flags |= ISA_BOUND_CTRL;
  } else if (word_is(name, "fi")) {
    if (scan_integer_in(p->s, 0, 1)) inst->flags |= ISA_FETCH_INACTIVE;
  } else {
    return parse_dpp_run(p, name, true);
  }
  return true;
}

/* ---- Plain numbers ---- */

static uint8_t *byte_named(modifier_parser *p, scan_word name) {
  isa_inst *inst = p->inst;
  unsigned format = p->info->format;
  bool matrix = p->info->traits & ISA_MATRIX;
  if (word_is(name, "offset1") && (p->info->traits & ISA_TWO_OFFSETS)) return &inst->offset1;
  if (word_is(name, "dmask") && format == ISA_IMAGE) return &inst->image.dmask;
  if (word_is(name, "wait_exp") && format == ISA_VINTERP) return &inst->interp.wait_exp;
  if ((word_is(name, "wait_vdst") || word_is(name, "wait_va_vdst")) && format == ISA_LDSDIR)
    return &inst->interp.wait_vdst;
  if (word_is(name, "wait_vm_vsrc") && format == ISA_LDSDIR) return &inst->interp.wait_vsrc;
  if (word_is(name, "cbsz") && matrix) return &inst->matrix.cbsz;
  if (word_is(name, "abid") && matrix) return &inst->matrix.abid;
  return word_is(name, "blgp") && matrix ? &inst->matrix.blgp : NULL;
}

static bool names_immediate(const isa_info *info, scan_word name) {
  switch (info->immediate) {
  case ISA_IMM_TRUTH_TABLE: return word_is(name, "bitop3");
  case ISA_IMM_INDEX_KEY: return word_is(name, "index_key");
  case ISA_IMM_BYTE: return word_is(name, "byte_sel");
  default: return false;
  }
}

static void parse_omod(modifier_parser *p, bool divides) {
  int64_t factor = scan_integer_in(p->s, 1, divides ? 2 : 4);
  if (factor == 3) scan_fail(p->s, "expected 1, 2 or 4");
  p->inst->omod = factor == 1 ? ISA_OMOD_NONE : divides ? ISA_DIV2 : factor == 2 ? ISA_MUL2 : ISA_MUL4;
}

static bool parse_alu_value(modifier_parser *p, scan_word name) {
  if (word_is(name, "mul") || word_is(name, "div"))
    parse_omod(p, word_is(name, "div"));
  else if (names_immediate(p->info, name))
    p->inst->imm = (int32_t)scan_integer_in(p->s, 0, UINT8_MAX);
  else
    return parse_list(p, name) || parse_sdwa(p, name) || parse_dpp(p, name);
  return true;
}

/* ---- Memory ---- */

static void parse_hint(modifier_parser *p) {
  scanner ahead = *p->s;
  scan_word word = scan_name(&ahead);
  /* One hint has another name at system scope. */
  for (unsigned i = 0; i < 2 * (ISA_HINT_MASK + 1); i++) {
    unsigned hint = i / 2;
    if (!word_is(word, syntax_hint(p->info, hint | (i % 2 ? ISA_SCOPE_SYSTEM : 0)))) continue;
    p->inst->cache |= (uint8_t)hint;
    *p->s = ahead;
    return;
  }
  if (word.length) scan_fail(p->s, "the instruction has no such hint");
  p->inst->cache |= (uint8_t)scan_integer_in(p->s, 0, ISA_HINT_MASK);
}

static void parse_dim(modifier_parser *p) {
  scan_accept(p->s, "SQ_RSRC_IMG_");
  p->inst->image.dim =
      (uint8_t)scan_choice(p->s, syntax_dims, COUNT_OF(syntax_dims), "there is no such dimension");
}

/* A chip has either unified formats, or separate data and number formats that each replace their bits. */
static void parse_format(modifier_parser *p) {
  if (!scan_accept(p->s, "[")) {
    p->inst->imm = (int32_t)scan_integer_in(p->s, 0, INT8_MAX);
    return;
  }
  do {
    scan_word word = scan_name(p->s);
    const syntax_name *found = word_find(word, p->chip->isa->buffer_formats);
    int32_t kept = word_drop_prefix(&word, "BUF_DATA_")  ? 0x70
                   : word_drop_prefix(&word, "BUF_NUM_") ? 0xf
                                                         : 0;
    p->inst->imm = (p->inst->imm & kept) |
                   (int32_t)(found ? found->value : scan_fail(p->s, "the chip has no such format"));
  } while (scan_accept(p->s, ","));
  scan_expect(p->s, "]", "expected ']'");
}

static bool parse_memory_value(modifier_parser *p, scan_word name) {
  isa_inst *inst = p->inst;
  bool scopes = chip_has(p->chip, FEATURE_CACHE_SCOPES);
  if (word_is(name, p->info->traits & ISA_TWO_OFFSETS ? "offset0" : "offset"))
    inst->offset = inst->op == ISA_DS_SWIZZLE_B32 && scan_accept_call(p->s, "swizzle")
                       ? scan_swizzle(p->s)
                       : (int32_t)scan_integer_in(p->s, INT32_MIN, INT32_MAX);
  else if (word_is(name, "th") && scopes)
    parse_hint(p);
  else if (word_is(name, "scope") && scopes)
    inst->cache |= (uint8_t)(ISA_SCOPE_SE * scan_choice(p->s, syntax_scopes, COUNT_OF(syntax_scopes),
                                                        "there is no such scope"));
  else if (word_is(name, "dim") && p->info->format == ISA_IMAGE && chip_has(p->chip, FEATURE_IMAGE_DIM))
    parse_dim(p);
  else if (word_is(name, "format") && p->info->format == ISA_MTBUF)
    parse_format(p);
  else
    return false;
  return true;
}

static bool parse_value(modifier_parser *p, scan_word name) {
  uint8_t *byte = byte_named(p, name);
  if (byte) *byte = (uint8_t)scan_integer_in(p->s, 0, UINT8_MAX);
  if (byte) return true;
  if (isa_is_memory(p->info)) return parse_memory_value(p, name);
  return p->info->format >= ISA_VALU && parse_alu_value(p, name);
}

static bool parse_flag(modifier_parser *p, scan_word name) {
  const syntax_name *flag = word_find(name, syntax_flags);
  const syntax_name *cache = word_find(name, syntax_cache_bits(p->chip, p->info));
  if (chip_has(p->chip, FEATURE_CACHE_SCOPES)) cache = NULL;
  if (flag) p->inst->flags |= flag->value;
  if (cache) p->inst->cache |= (uint8_t)cache->value;
  return flag || cache || parse_dpp_run(p, name, false);
}

isa_form scan_modifiers(scanner *s, const chip *c, isa_inst *inst) {
  modifier_parser p = {s, c, inst, isa_info_of(inst->op), .form = ISA_PLAIN};
  while (scan_peek(s)) {
    scan_accept(s, ",");
    scan_word name = scan_name(s);
    if (name.length && (scan_accept(s, ":") ? parse_value(&p, name) : parse_flag(&p, name))) continue;
    s->at = name.text;
    scan_fail(s, name.length ? "the instruction has no such modifier" : "expected a modifier");
  }
  if (p.form == ISA_DPP && !p.has_row_mask) inst->dpp.row_mask = 0xf;
  if (p.form == ISA_DPP && !p.has_bank_mask) inst->dpp.bank_mask = 0xf;
  const isa_layout *sdwa =
      p.form == ISA_SDWA || inst->form == ISA_SDWA ? isa_layout_of(c, inst->op, ISA_SDWA) : NULL;
  if (sdwa && !p.has_unused)
    inst->defs[0].modifiers |= (uint8_t)(sdwa->masks[FIELD_MODIFIERS_DEF] & ISA_PRESERVE);
  return p.form;
}
