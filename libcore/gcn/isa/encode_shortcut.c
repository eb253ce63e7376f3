/* Encodes the usual arithmetic instruction in few steps: its operands' codes are gathered in one word, which
 * a single test holds against all the fields of a form. What this declines goes to the general encoder,
 * which alone says why an instruction is refused. */
#include "gcn/isa/encoder.h"

enum { LANE_MASK = (1 << SHORTCUT_LANE_BITS) - 1, RESULT_BITS = ISA_MAX_DEFS * SHORTCUT_LANE_BITS };

#define IN_EACH_LANE(bits)                                                                                   \
  ((uint64_t)(bits) * (((1ULL << SHORTCUT_LANES * SHORTCUT_LANE_BITS) - 1) / LANE_MASK))

typedef struct literal {
  uint32_t word;
  bool is_present;
} literal;

typedef struct gathered {
  uint64_t codes;
  uint64_t on_bus; /* a bit for each source that is an SGPR or a literal */
  unsigned marks;  /* the sources' modifiers and selectors */
} gathered;

static unsigned register_lane(const isa_set *set, unsigned reg) {
  return set->lane_of_register[MIN(reg, REG_AGPR0)];
}

static unsigned tuple_lane(const chip *c, const isa_operand *operand, const isa_operand_info *info) {
  unsigned reg = operand->reg, dwords = operand->dwords, last = reg + dwords - 1;
  if (dwords < 2 || dwords != (info->type == ISA_MASK ? 2 : info->dwords)) return 0;
  bool is_aligned = reg % 2 == 0, is_whole = register_lane(c->isa, last);
  bool is_legal = reg >= REG_VGPR0
                      ? is_whole && (is_aligned || !chip_has(c, FEATURE_ALIGNED_VGPRS))
                      : is_whole && is_aligned && dwords == 2 && (reg <= REG_VCC || reg == REG_EXEC);
  return is_legal || reg == REG_NULL ? register_lane(c->isa, reg) : 0;
}

static unsigned constant_lane(const chip *c, const isa_operand *operand, const isa_operand_info *info,
                              literal *l) {
  isa_type type = (isa_type)info->type;
  if (operand->kind == ISA_CONSTANT && info->places != ISA_IN_LITERAL) {
    unsigned code = isa_inline_code(c, type, operand->value);
    if (code != CODE_LITERAL) return LANE_USUAL | code;
  }
  uint32_t word = isa_literal_of(type, operand->value);
  if (!isa_fits_literal(type, operand->value) || (l->is_present && l->word != word)) return 0;
  *l = (literal){word, true};
  return LANE_USUAL | LANE_ON_BUS | CODE_LITERAL;
}

OUT_OF_LINE static unsigned other_lane(const chip *c, const isa_operand *operand,
                                       const isa_operand_info *info, literal *l) {
  if (operand->kind == ISA_ABSENT) return 0;
  unsigned width = info->dwords > 1 ? LANE_WIDE : 0;
  return width |
         (operand->kind == ISA_REGISTER ? tuple_lane(c, operand, info) : constant_lane(c, operand, info, l));
}

static inline uint64_t lane_of(const chip *c, const isa_operand *operand, const isa_operand_info *info,
                               literal *l) {
  bool is_one_register = operand->kind == ISA_REGISTER && operand->dwords == 1;
  return is_one_register ? register_lane(c->isa, operand->reg) : other_lane(c, operand, info, l);
}

static bool is_marked(const isa_operand *operand) { return operand->modifiers || operand->select; }

static inline __attribute__((always_inline)) gathered gather(const chip *c, const isa_info *info,
                                                             const isa_operand *defs, const isa_operand *srcs,
                                                             literal *l) {
  const gathered unusual = {.codes = UINT64_MAX};
  uint64_t lanes = 0;
  unsigned marks = 0;
  size_t count = info->src_count - (info->traits & ISA_TIED ? 1U : 0U);
  if ((info->traits & ISA_TIED) && (!is_register(&srcs[count], defs->reg) || is_marked(&srcs[count])))
    return unusual;
  while (count--) {
    lanes = lanes << SHORTCUT_LANE_BITS | lane_of(c, &srcs[count], &info->srcs[count], l);
    marks |= srcs[count].modifiers | srcs[count].select;
  }
  uint64_t on_bus = lanes & IN_EACH_LANE(LANE_ON_BUS);
  lanes <<= RESULT_BITS;
  /* No form allows a result the code of a constant. */
  if (info->def_count) lanes |= lane_of(c, &defs[0], &info->defs[0], l);
  if (info->def_count > 1) lanes |= lane_of(c, &defs[1], &info->defs[1], l) << SHORTCUT_LANE_BITS;
  if (is_marked(&defs[0])) return unusual;
  return (gathered){(lanes & ~IN_EACH_LANE(LANE_ON_BUS)) | 1ULL << SHORTCUT_LANES * SHORTCUT_LANE_BITS,
                    on_bus, marks};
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
OUT_OF_LINE static uint64_t sign_bits(const isa_shortcut *form, const isa_inst *inst) {
  uint64_t bits = 0;
  for (unsigned i = 0; i < isa_info_of(inst->op)->src_count; i++) {
    uint64_t modifiers = inst->srcs[i].modifiers;
    if (inst->srcs[i].select || modifiers > (form->signed_sources >> i & 1 ? ISA_NEG | ISA_ABS : 0)) return 0;
    bits |= (modifiers & ISA_NEG ? 1ULL << (form->neg_shift + i) : 0) |
            (modifiers & ISA_ABS ? 1ULL << (form->abs_shift + i) : 0);
  }
  return bits;
}

static unsigned store(uint32_t *words, uint64_t bits, unsigned count, literal l) {
  words[0] = (uint32_t)bits;
  words[1] = (uint32_t)(bits >> 32);
  words[count] = l.word;
  return count + l.is_present;
}

static bool overloads_ports(const chip *c, const isa_inst *inst, uint64_t on_bus, literal l) {
  const isa_info *info = isa_info_of(inst->op);
  bool may_clash = (on_bus & (on_bus - 1)) || (info->traits & (ISA_READS_VCC | ISA_READS_M0));
  return may_clash && info->format > ISA_SOPP && isa_check_ports(c, inst, l.is_present);
}

static unsigned encode_single(const chip *c, const isa_inst *inst, uint32_t *words) {
  const isa_opcode *opcode = &c->isa->opcodes[inst->op];
  if (!opcode->shortcuts) return 0;
  literal l = {0};
  gathered g = gather(c, isa_info_of(inst->op), inst->defs, inst->srcs, &l);
  if (overloads_ports(c, inst, g.on_bus, l)) return 0;
  const isa_shortcut *form = &isa_shortcuts[opcode->shortcuts][SHORTCUT_SHORT];
  if (!g.marks && fits(form, g.codes))
    return store(words, placed(form, g.codes, opcode->number), form->word_count, l);
  form = &isa_shortcuts[opcode->shortcuts][SHORTCUT_LONG];
  uint64_t signs = g.marks ? sign_bits(form, inst) : 0;
  if (!fits(form, g.codes) || (g.marks && !signs) || (l.is_present && !chip_has(c, FEATURE_VOP3_LITERAL)))
    return 0;
  return store(words, placed(form, g.codes, opcode->long_number) | signs, form->word_count, l);
}

/* The results' low bits differ, so that of the second is not stored. */
OUT_OF_LINE static unsigned encode_pair(const chip *c, const isa_inst *inst, uint32_t *words) {
  if (inst->dual_op >= ISA_OP_COUNT || (inst->defs[0].reg ^ inst->defs[1].reg) % 2 == 0) return 0;
  literal l = {0};
  uint64_t bits = 0;
  for (size_t half = 0; half < 2; half++) {
    isa_op op = half ? inst->dual_op : inst->op;
    const isa_opcode *opcode = &c->isa->opcodes[op];
    const isa_shortcut *form = &isa_shortcuts[opcode->shortcuts][SHORTCUT_FIRST_HALF + half];
    if (!form->word_count) return 0;
    gathered g = gather(c, isa_info_of(op), &inst->defs[half], &inst->srcs[half * ISA_DUAL_SRCS], &l);
    if (g.marks || !fits(form, g.codes)) return 0;
    bits |= placed(form, g.codes & ~(uint64_t)half, opcode->dual_number);
  }
  return isa_check_ports(c, inst, l.is_present) ? 0 : store(words, bits, 2, l);
}

unsigned encode_by_shortcut(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS]) {
  if ((inst->flags | (uint32_t)inst->imm | inst->omod | inst->cache) || !c->isa || inst->op >= ISA_OP_COUNT)
    return 0;
  if (inst->form == ISA_PLAIN) return encode_single(c, inst, words);
  return inst->form == ISA_DUAL ? encode_pair(c, inst, words) : 0;
}
