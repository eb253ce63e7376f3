/* From text to an isa_inst. A mnemonic may stand for several opcodes, and some operands may be left out, so
 * each reading is tried in turn. If all fail, the one that got furthest is reported. */
#include "gcn/isa/parse.h"

#include "gcn/isa/parser.h"

enum { MAX_MNEMONIC = 64, MAX_QUOTED = 200 };

typedef struct parser {
  scanner s;
  const chip *chip;
  unsigned wave_size;
  /* The optional operands are left out: a flat atomic's result, vcc, the data of a load into LDS. */
  bool terse;
  isa_inst inst;
  scan_word symbol;
  scanner operand_starts[ISA_MAX_SRCS];
} parser;

/* ---- Mnemonics ---- */

/* The first entry that is not before `name`. */
static const isa_spelling *find_spelling(const char *name) {
  unsigned low = 0, high = isa_spelling_count;
  while (low < high) {
    unsigned middle = (low + high) / 2;
    if (strcmp(isa_names[isa_spellings[middle].name], name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return &isa_spellings[low];
}

typedef struct candidates {
  unsigned count;
  isa_op ops[4];
  bool known; /* on some chip */
} candidates;

static candidates opcodes_named(const chip *c, const char *prefix, scan_word word, isa_form form) {
  candidates found = {0};
  char name[MAX_MNEMONIC] = {0};
  size_t start = strlen(prefix);
  if (start + word.length >= sizeof name) return found;
  memcpy(name, prefix, start + 1);
  for (size_t i = 0; i < word.length; i++)
    name[start + i] = (char)(word.text[i] >= 'A' && word.text[i] <= 'Z' ? word.text[i] | 0x20 : word.text[i]);
  for (const isa_spelling *at = find_spelling(name);
       at < isa_spellings + isa_spelling_count && strcmp(isa_names[at->name], name) == 0; at++) {
    const isa_info *info = isa_info_of(at->op);
    found.known = true;
    if (!isa_has_form(c, at->op, form)) continue;
    if (strcmp(isa_mnemonic(c, at->op), name) == 0) return (candidates){1, {at->op}, true};
    /* The two spellings of this one take their data in opposite orders. */
    bool misleading = info->format == ISA_DS && (info->traits & ISA_COMPARE_SWAP);
    if (!misleading && found.count < COUNT_OF(found.ops)) found.ops[found.count++] = at->op;
  }
  return found;
}

static isa_form drop_form_suffix(scan_word *word) {
  static const syntax_name suffixes[] = {{"_e64_dpp", ISA_E64_DPP},
                                         {"_dpp", ISA_DPP},
                                         {"_sdwa", ISA_SDWA},
                                         {"_e32", ISA_E32},
                                         {"_e64", ISA_E64}};
  for (unsigned i = 0; i < COUNT_OF(suffixes); i++)
    if (word_drop_suffix(word, suffixes[i].name)) return (isa_form)suffixes[i].value;
  return ISA_PLAIN;
}

/* ---- Operands ---- */

static void add_addresses(parser *p) {
  isa_operand run = scan_register(&p->s);
  isa_inst *inst = &p->inst;
  if (!run.kind) scan_fail(&p->s, "expected a register");
  /* A tuple may be longer than the address, to reach a size that LLVM has. */
  for (unsigned i = 0; i < run.dwords && inst->image.address_count < ISA_MAX_IMAGE_ADDRESSES; i++)
    inst->image.addresses[inst->image.address_count++] = (uint16_t)(run.reg + i);
}

static void parse_image_address(parser *p) {
  if (!scan_accept(&p->s, "[")) {
    add_addresses(p);
    return;
  }
  add_addresses(p);
  for (; scan_accept(&p->s, ","); p->inst.flags |= ISA_NSA) add_addresses(p);
  scan_expect(&p->s, "]", "expected ']'");
}

static void parse_attribute(parser *p) {
  static const char *const channels[] = {".x", ".y", ".z", ".w"};
  scan_word word = scan_name(&p->s);
  unsigned channel = 0, attribute = 0;
  while (channel < COUNT_OF(channels) && !word_drop_suffix(&word, channels[channel])) channel++;
  if (channel == COUNT_OF(channels) || !word_drop_prefix(&word, "attr") || !word_number(word, &attribute) ||
      attribute > UINT8_MAX)
    scan_fail(&p->s, "expected an attribute such as attr0.x");
  p->inst.interp.attribute = (uint8_t)attribute;
  p->inst.interp.channel = (uint8_t)channel;
}

static void parse_scalar_offset(parser *p) {
  int32_t unit = chip_has(p->chip, FEATURE_SMEM_DWORD_OFFSETS) ? 4 : 1;
  p->inst.offset = unit * (int32_t)scan_integer_in(&p->s, INT32_MIN / unit, INT32_MAX / unit);
}

static void parse_operand(parser *p, const isa_operand_info *info, isa_operand *operand) {
  scan_operand(&p->s, p->chip, info, operand, &p->symbol);
  if (info->type != ISA_MASK || operand->kind != ISA_REGISTER) return;
  if (operand->reg == REG_NULL) operand->dwords = (uint8_t)(p->wave_size / 32);
  if (operand->dwords != p->wave_size / 32) scan_fail(&p->s, "the mask does not have the size of the wave");
}

static void parse_slot(parser *p, const isa_info *info, unsigned slot, isa_operand *defs, isa_operand *srcs) {
  switch (slot) {
  case SLOT_DEF0:
  case SLOT_DEF1: parse_operand(p, &info->defs[slot], &defs[slot]); break;
  case SLOT_IMMEDIATE:
    if (info->immediate != ISA_IMM_TARGET || !scan_accept_symbolic(&p->s, &p->symbol))
      p->inst.imm = scan_immediate(&p->s, p->chip, (isa_immediate)info->immediate);
    break;
  case SLOT_SCALAR_OFFSET:
    srcs[ISA_OFFSET] = scan_register(&p->s);
    if (!srcs[ISA_OFFSET].kind) parse_scalar_offset(p);
    break;
  case SLOT_OFFSET: parse_scalar_offset(p); break;
  case SLOT_IMAGE_ADDRESS: parse_image_address(p); break;
  case SLOT_ATTRIBUTE: parse_attribute(p); break;
  default:
    p->operand_starts[slot - SLOT_SRC0] = p->s;
    parse_operand(p, &info->srcs[slot - SLOT_SRC0], &srcs[slot - SLOT_SRC0]);
    break;
  }
}

/* True if the slot is left out, having given it the operand that it then has. */
static bool take_default(parser *p, const isa_info *info, unsigned slot, isa_operand *defs,
                         isa_operand *srcs) {
  if (slot == SLOT_IMMEDIATE) return info->immediate == ISA_IMM_OPTIONAL && !scan_peek(&p->s);
  if (slot > SLOT_LAST_SRC || !(p->terse || p->inst.form == ISA_DUAL)) return false;
  if (slot == SLOT_DEF0 && info->format >= ISA_GLOBAL) return true;
  if ((slot < SLOT_SRC0 ? info->defs[slot].type : info->srcs[slot - SLOT_SRC0].type) != ISA_MASK)
    return false;
  *(slot < SLOT_SRC0 ? &defs[slot] : &srcs[slot - SLOT_SRC0]) = isa_register(REG_VCC, p->wave_size / 32);
  return true;
}

static void parse_operands(parser *p, isa_op op, isa_operand *defs, isa_operand *srcs) {
  const isa_info *info = isa_info_of(op);
  syntax_slots slots = syntax_slots_of(p->chip, op, !p->terse);
  bool first = true;
  for (unsigned i = 0; i < slots.count; i++) {
    if (take_default(p, info, slots.at[i], defs, srcs)) continue;
    if (!first) scan_accept(&p->s, ",");
    if (!scan_peek(&p->s)) scan_fail(&p->s, "an operand is missing");
    parse_slot(p, info, slots.at[i], defs, srcs);
    first = false;
  }
  if (info->traits & ISA_TIED) srcs[info->src_count - 1] = isa_register(defs[0].reg, defs[0].dwords);
}

/* ---- What only the modifiers decide ---- */

static void settle_atomic(parser *p) {
  isa_inst *inst = &p->inst;
  bool returns = inst->cache & ISA_GLC;
  inst->cache &= (uint8_t)~ISA_GLC;
  if (returns && isa_returns_in_data(isa_info_of(inst->op)))
    inst->defs[0] = isa_register(inst->srcs[ISA_DATA].reg, isa_def_dwords(p->chip, p->wave_size, inst, 0));
  if (returns != (inst->defs[0].kind != ISA_ABSENT))
    scan_fail(&p->s, "an atomic has a result exactly when its modifiers ask for one");
}

static void settle_image(parser *p) {
  isa_inst *inst = &p->inst;
  unsigned wanted = isa_image_address_dwords(p->chip, inst);
  bool padded = inst->image.address_count > wanted && inst->image.address_count >= 8;
  if (chip_has(p->chip, FEATURE_IMAGE_DIM) && padded) inst->image.address_count = (uint8_t)wanted;
}

/* A constant of a mixed-precision instruction was read as f32. */
static void settle_mixed(parser *p) {
  static const isa_operand_info half = {ISA_F16, 1, ISA_IN_CONSTANT, 0};
  for (unsigned i = 0; i < ISA_DUAL_SRCS; i++) {
    isa_operand *src = &p->inst.srcs[i], again = {0};
    if (!isa_is_constant(src) || !(src->modifiers & ISA_MIX_F16)) continue;
    scan_word symbol = {0};
    scan_operand(&p->operand_starts[i], p->chip, &half, &again, &symbol);
    if (p->operand_starts[i].problem) scan_fail(&p->s, p->operand_starts[i].problem);
    src->value = again.value;
  }
}

static void settle_export(isa_inst *inst) {
  inst->srcs[1] = inst->srcs[2];
  inst->srcs[2] = inst->srcs[3] = (isa_operand){0};
}

static bool fits(parser *p, isa_form form, const char **problem) {
  uint32_t words[ISA_MAX_WORDS];
  p->inst.form = (uint8_t)form;
  p->inst.form = (uint8_t)isa_resolved_form(p->chip, &p->inst);
  return isa_try_encode(p->chip, &p->inst, words, problem);
}

static void settle_form(parser *p, isa_form called_for) {
  isa_form written = (isa_form)p->inst.form, form = called_for == ISA_PLAIN ? written : called_for;
  bool dpp = called_for == ISA_DPP || called_for == ISA_DPP8;
  bool dpp_written = written == ISA_DPP || written == ISA_E64_DPP;
  const char *problem = "the mnemonic's suffix and the modifiers disagree";
  if (written == ISA_PLAIN || (dpp == dpp_written && (called_for != ISA_SDWA || written == ISA_SDWA))) {
    if (written != ISA_E64_DPP && fits(p, form, &problem)) return;
    isa_form long_form = form == ISA_DPP ? ISA_E64_DPP : ISA_E64_DPP8;
    bool may_be_long = written == ISA_E64_DPP || isa_has_form(p->chip, p->inst.op, long_form);
    if (dpp && may_be_long && fits(p, long_form, &problem)) return;
  }
  scan_fail(&p->s, problem);
}

/* ---- Statements ---- */

static void parse_single(parser *p) {
  isa_inst *inst = &p->inst;
  const isa_info *info = isa_info_of(inst->op);
  if (info->format == ISA_EXPORT) inst->imm = scan_immediate(&p->s, p->chip, ISA_IMM_EXPORT);
  if (info->format == ISA_MTBUF) inst->imm = 1; /* 8_UNORM */
  parse_operands(p, inst->op, inst->defs, inst->srcs);
  isa_form called_for = scan_modifiers(&p->s, p->chip, inst);
  if (p->s.problem) return;
  if (isa_may_return(info)) settle_atomic(p);
  if (info->format == ISA_IMAGE) settle_image(p);
  if (info->traits & ISA_MIXED) settle_mixed(p);
  if (inst->flags & ISA_COMPRESSED) settle_export(inst);
  settle_form(p, called_for);
}

static isa_op parse_half_of_pair(parser *p, unsigned half) {
  scan_word word = scan_name(&p->s);
  candidates found = {0};
  if (word_drop_prefix(&word, "v_dual_")) found = opcodes_named(p->chip, "v_", word, ISA_DUAL);
  if (!found.count)
    return (isa_op)scan_fail(&p->s, "expected an instruction that the chip can issue in a pair");
  parse_operands(p, found.ops[0], &p->inst.defs[half], &p->inst.srcs[(size_t)half * ISA_DUAL_SRCS]);
  return found.ops[0];
}

static void parse_pair(parser *p) {
  p->inst.form = ISA_DUAL;
  if (p->wave_size != 32) scan_fail(&p->s, "dual issue needs wave32");
  p->inst.op = (uint16_t)parse_half_of_pair(p, 0);
  scan_expect(&p->s, "::", "expected '::'");
  p->inst.dual_op = (uint16_t)parse_half_of_pair(p, 1);
  if (scan_peek(&p->s)) scan_fail(&p->s, "a pair takes no modifiers");
  settle_form(p, ISA_PLAIN);
}

/* Before gfx8 the 64-bit shifts take their count last. False unless `word` names such a shift as later chips
 * do. */
static bool parse_reversed_shift(parser *p, scan_word word) {
  static const isa_op shifts[][2] = {{ISA_V_LSHLREV_B64, ISA_V_LSHL_B64},
                                     {ISA_V_LSHRREV_B64, ISA_V_LSHR_B64},
                                     {ISA_V_ASHRREV_I64, ISA_V_ASHR_I64}};
  for (unsigned i = 0; i < COUNT_OF(shifts); i++) {
    if (!isa_has(p->chip, shifts[i][1]) || !word_is(word, isa_name(shifts[i][0]))) continue;
    isa_operand srcs[ISA_MAX_SRCS] = {0};
    p->inst.op = (uint16_t)shifts[i][1];
    parse_operands(p, shifts[i][0], p->inst.defs, srcs);
    p->inst.srcs[0] = srcs[1];
    p->inst.srcs[1] = srcs[0];
    if (scan_peek(&p->s)) scan_fail(&p->s, "a shift takes no modifiers");
    if (!p->s.problem) settle_form(p, ISA_PLAIN);
    return true;
  }
  return false;
}

static void parse_statement(parser *p) {
  parser start = *p;
  scan_word word = scan_name(&start.s), dual = word;
  if (word_drop_prefix(&dual, "v_dual_")) {
    parse_pair(p);
    return;
  }
  start.inst.form = (uint8_t)drop_form_suffix(&word);
  candidates found = opcodes_named(p->chip, "", word, ISA_PLAIN);
  if (!found.count && parse_reversed_shift(&start, word)) {
    *p = start;
    return;
  }
  scan_peek(&p->s);
  scan_fail(&p->s, found.known ? "the chip lacks this instruction" : "there is no such instruction");
  for (unsigned i = 0; i < 2 * found.count && p->s.problem; i++) {
    parser reading = start;
    reading.inst.op = (uint16_t)found.ops[i % found.count];
    reading.terse = i >= found.count;
    bool omits_vcc = reading.terse && !isa_is_memory(isa_info_of(reading.inst.op));
    if (omits_vcc && !isa_has_form(p->chip, reading.inst.op, ISA_E32)) continue;
    parse_single(&reading);
    if (!reading.s.problem || (!omits_vcc && reading.s.problem_at > p->s.problem_at)) *p = reading;
  }
}

bool isa_try_parse(const chip *c, unsigned wave_size, const char *text, size_t length,
                   isa_statement *statement) {
  const char *rest = text;
  parser p = {.s = scan_line(&rest, text + length), .chip = c, .wave_size = wave_size};
  if (rest != text + length) scan_fail(&p.s, "there is more than one line");
  if (memchr(text, 0, length)) scan_fail(&p.s, "the text holds a null character");
  if (!c->isa || !chip_has_wave_size(c, wave_size)) scan_fail(&p.s, "the chip lacks this wave size");
  if (!p.s.problem) parse_statement(&p);
  *statement = (isa_statement){p.inst, p.symbol.text, p.symbol.length, p.s.problem,
                               p.s.problem ? (size_t)(p.s.problem_at - text) : 0};
  return !p.s.problem;
}

void isa_parse(job *j, const chip *c, unsigned wave_size, const char *text, size_t length,
               isa_statement *statement) {
  if (!isa_try_parse(c, wave_size, text, length, statement))
    job_fail(j, "cannot assemble '%.*s' for %s: column %zu: %s", (int)MIN(length, MAX_QUOTED), text, c->name,
             statement->column + 1, statement->problem);
}

isa_operand isa_parse_register(const char *text, size_t length) {
  scanner s = {.at = text, .end = text + length};
  isa_operand operand = scan_register(&s);
  return s.problem || s.at != s.end ? (isa_operand){0} : operand;
}
