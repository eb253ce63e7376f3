/* Encodes the usual arithmetic instruction in few steps: its operands' codes are gathered in one word, which
 * a single test holds against all the fields of a form. What this declines goes to the general encoder,
 * which alone says why an instruction is refused. */
#include "gcn/isa/encoder.h"

enum { LANE_MASK = (1 << SHORTCUT_LANE_BITS) - 1 };

/* Above an operand's code: that nothing takes it, and that it has the operand's size of several dwords. */
enum { CODE_UNUSUAL = 2 * CODE_VGPR0, CODE_WIDE = 4 * CODE_VGPR0 };

/* What is learnt about an instruction besides its codes. */
typedef struct gathered {
  uint32_t literal;
  bool has_literal;
  unsigned scalars; /* an upper bound on the SGPRs that it reads */
  unsigned marks;   /* the sources' modifiers and selectors */
} gathered;

static unsigned width_of(const isa_operand_info *info) { return info->dwords > 1 ? CODE_WIDE : 0; }

static unsigned tuple_code(const chip *c, const isa_operand *operand, const isa_operand_info *info) {
  unsigned reg = operand->reg, dwords = operand->dwords, last = reg + dwords - 1;
  if (dwords < 2 || dwords != (info->type == ISA_MASK ? 2 : info->dwords)) return CODE_UNUSUAL;
  if (reg >= REG_VGPR0)
    return last >= REG_AGPR0 || (reg % 2 && chip_has(c, FEATURE_ALIGNED_VGPRS)) ? CODE_UNUSUAL : reg;
  const uint8_t *codes = c->isa->code_of_register;
  bool is_pair = dwords == 2 && (last <= REG_VCC + 1 || reg == REG_EXEC) && reg % 2 == 0 && codes[last];
  return codes[reg] && (is_pair || reg == REG_NULL) ? codes[reg] - 1U : CODE_UNUSUAL;
}

static inline unsigned register_code(const chip *c, const isa_operand *operand,
                                     const isa_operand_info *info) {
  unsigned reg = operand->reg;
  if (operand->dwords != 1) return tuple_code(c, operand, info) | width_of(info);
  unsigned scalar = c->isa->code_of_register[reg % REG_VGPR0] - 1U;
  return MIN(reg < REG_VGPR0 ? scalar : reg, CODE_UNUSUAL);
}

static unsigned constant_code(const chip *c, const isa_operand *operand, const isa_operand_info *info,
                              gathered *g) {
  isa_type type = (isa_type)info->type;
  if (operand->kind == ISA_ABSENT) return CODE_UNUSUAL;
  if (operand->kind == ISA_CONSTANT && info->places != ISA_IN_LITERAL) {
    unsigned code = isa_inline_code(c, type, operand->value);
    if (code != CODE_LITERAL) return code;
  }
  uint32_t literal = isa_literal_of(type, operand->value);
  if (!isa_fits_literal(type, operand->value) || (g->has_literal && g->literal != literal))
    return CODE_UNUSUAL;
  g->has_literal = true;
  g->literal = literal;
  return CODE_LITERAL;
}

static inline uint64_t result_code(const chip *c, const isa_operand *def, const isa_operand_info *info) {
  if (def->kind != ISA_REGISTER || def->modifiers || def->select) return CODE_UNUSUAL;
  return register_code(c, def, info);
}

static bool is_tied_to(const isa_operand *src, const isa_operand *def) {
  return is_register(src, def->reg) && !src->modifiers && !src->select;
}

static inline __attribute__((always_inline)) uint64_t gather_codes(const chip *c, const isa_info *info,
                                                                   const isa_operand *defs,
                                                                   const isa_operand *srcs, gathered *g) {
  uint64_t codes = 0;
  unsigned count = info->src_count;
  if ((info->traits & ISA_TIED) && !is_tied_to(&srcs[--count], defs)) return CODE_UNUSUAL;
  while (count--) {
    const isa_operand *src = &srcs[count];
    codes <<= SHORTCUT_LANE_BITS;
    g->marks |= src->modifiers | src->select;
    if (src->kind == ISA_REGISTER) {
      codes |= register_code(c, src, &info->srcs[count]);
      g->scalars += src->reg < REG_VGPR0;
    } else {
      codes |= constant_code(c, src, &info->srcs[count], g) | width_of(&info->srcs[count]);
    }
  }
  codes <<= ISA_MAX_DEFS * SHORTCUT_LANE_BITS;
  if (info->def_count) codes |= result_code(c, &defs[0], &info->defs[0]);
  if (info->def_count > 1) codes |= result_code(c, &defs[1], &info->defs[1]) << SHORTCUT_LANE_BITS;
  return codes | 1ULL << SHORTCUT_LANES * SHORTCUT_LANE_BITS;
}

static bool fits(const isa_shortcut *form, uint64_t codes) {
  return !((codes ^ form->flips) & ~form->allowed);
}

static inline uint64_t placed(const isa_shortcut *form, uint64_t codes, uint64_t number) {
  uint64_t bits = form->blank | number << form->number_shift;
  codes ^= form->flips;
  for (unsigned lane = 0; lane < SHORTCUT_LANES; lane++)
    bits |= (codes >> lane * SHORTCUT_LANE_BITS & LANE_MASK) << form->shifts[lane];
  return bits;
}

/* Zero unless the sources are marked with nothing but signs for which the form has a place. */
static uint64_t sign_bits(const isa_shortcut *form, const isa_inst *inst) {
  uint64_t bits = 0;
  for (unsigned i = 0; i < isa_info_of(inst->op)->src_count; i++) {
    uint64_t modifiers = inst->srcs[i].modifiers;
    if (inst->srcs[i].select || modifiers > (form->signed_sources >> i & 1 ? ISA_NEG | ISA_ABS : 0)) return 0;
    bits |= (modifiers & ISA_NEG ? 1ULL << (form->neg_shift + i) : 0) |
            (modifiers & ISA_ABS ? 1ULL << (form->abs_shift + i) : 0);
  }
  return bits;
}

static unsigned store(uint32_t *words, uint64_t bits, unsigned count, const gathered *g) {
  words[0] = (uint32_t)bits;
  words[1] = (uint32_t)(bits >> 32);
  words[count] = g->literal;
  return count + g->has_literal;
}

static unsigned encode_single(const chip *c, const isa_inst *inst, uint32_t *words) {
  const isa_opcode *opcode = &c->isa->opcodes[inst->op];
  const isa_info *info = isa_info_of(inst->op);
  if (!opcode->shortcuts) return 0;
  gathered g = {0};
  uint64_t codes = gather_codes(c, info, inst->defs, inst->srcs, &g);
  bool may_clash = g.scalars + g.has_literal > 1 || (info->traits & (ISA_READS_VCC | ISA_READS_M0));
  if (may_clash && info->format > ISA_SOPP && isa_check_ports(c, inst, g.has_literal)) return 0;
  const isa_shortcut *form = &isa_shortcuts[opcode->shortcuts][SHORTCUT_SHORT];
  if (!g.marks && fits(form, codes))
    return store(words, placed(form, codes, opcode->number), form->word_count, &g);
  form = &isa_shortcuts[opcode->shortcuts][SHORTCUT_LONG];
  uint64_t signs = g.marks ? sign_bits(form, inst) : 0;
  if (!fits(form, codes) || (g.marks && !signs) || (g.has_literal && !chip_has(c, FEATURE_VOP3_LITERAL)))
    return 0;
  return store(words, placed(form, codes, opcode->long_number) | signs, form->word_count, &g);
}

/* The results' low bits differ, so that of the second is not stored. */
static unsigned encode_pair(const chip *c, const isa_inst *inst, uint32_t *words) {
  if (inst->dual_op >= ISA_OP_COUNT || (inst->defs[0].reg ^ inst->defs[1].reg) % 2 == 0) return 0;
  gathered g = {0};
  uint64_t bits = 0;
  for (size_t half = 0; half < 2; half++) {
    isa_op op = half ? inst->dual_op : inst->op;
    const isa_opcode *opcode = &c->isa->opcodes[op];
    const isa_shortcut *form = &isa_shortcuts[opcode->shortcuts][SHORTCUT_FIRST_HALF + half];
    if (!form->word_count) return 0;
    uint64_t codes =
        gather_codes(c, isa_info_of(op), &inst->defs[half], &inst->srcs[half * ISA_DUAL_SRCS], &g);
    if (!fits(form, codes)) return 0;
    bits |= placed(form, codes & ~(uint64_t)half, opcode->dual_number);
  }
  return g.marks || isa_check_ports(c, inst, g.has_literal) ? 0 : store(words, bits, 2, &g);
}

unsigned encode_by_shortcut(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS]) {
  if (inst->flags | (uint32_t)inst->imm | inst->omod | inst->cache) return 0;
  if (inst->form == ISA_PLAIN) return encode_single(c, inst, words);
  return inst->form == ISA_DUAL ? encode_pair(c, inst, words) : 0;
}
