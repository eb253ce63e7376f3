/* Whatever the encoder's shortcut takes, right or wrong, the general encoder turns into the same words. */
#include <stdio.h>

#include "gcn/isa/encoder.h"

enum { TRIES_PER_OPCODE = 300, PAIR_TRIES = 100000, MAX_REPORTS = 20 };

typedef struct tester {
  const chip *chip;
  uint64_t seed;
  unsigned failures;
  unsigned encodable, taken;
} tester;

static unsigned below(tester *t, unsigned bound) {
  t->seed = t->seed * 6364136223846793005ULL + 1442695040888963407ULL;
  return (unsigned)(t->seed >> 33) % bound;
}

static bool rarely(tester *t) { return !below(t, 24); }

static isa_operand any_constant(tester *t) {
  static const uint64_t values[] = {
      0,          64,         65,     0xfffffff0, 0xffffffef,     0x3f800000,
      0x3e22f983, 0x12345678, 0x3c00, UINT64_MAX, 0x3ffULL << 52, 0x123ULL << 32};
  return (isa_operand){.kind = rarely(t) ? ISA_LITERAL : ISA_CONSTANT,
                       .value = values[below(t, COUNT_OF(values))]};
}

static unsigned any_scalar(tester *t) {
  if (below(t, 3)) return below(t, 2) ? REG_VCC : 2 * below(t, 3);
  return below(t, 2) ? 100 + below(t, 28) : 228 + below(t, 28);
}

static unsigned any_vector(tester *t) {
  return rarely(t) ? REG_AGPR0 - 2 + below(t, 4) : REG_VGPR0 + below(t, 256);
}

/* Mostly one that suits the place. */
static isa_operand any_operand(tester *t, const isa_operand_info *info) {
  unsigned places = rarely(t) ? UINT8_MAX : info->places, choice = below(t, 4);
  unsigned dwords = rarely(t) ? below(t, 5) : info->type == ISA_MASK ? 1 + below(t, 2) : info->dwords;
  isa_operand operand = {0};
  if ((places & ISA_IN_LITERAL) || ((places & ISA_IN_CONSTANT) && choice == 0))
    operand = any_constant(t);
  else if ((places & ISA_IN_VGPR) && (choice > 1 || !(places & ISA_IN_SGPR)))
    operand = isa_register(any_vector(t), dwords);
  else if (!rarely(t))
    operand = isa_register(any_scalar(t), dwords);
  if (places == UINT8_MAX && choice)
    operand = isa_register(choice > 1 ? any_vector(t) : any_scalar(t), dwords);
  if (rarely(t)) operand.modifiers = (uint8_t)(below(t, 2) ? below(t, 4) : 1U << below(t, 8));
  if (rarely(t) && below(t, 2)) operand.select = ISA_BYTE1;
  return operand;
}

static void fill_operands(tester *t, isa_op op, isa_operand *defs, isa_operand *srcs) {
  const isa_info *info = isa_info_of(op);
  for (unsigned i = 0; i < info->def_count; i++) defs[i] = any_operand(t, &info->defs[i]);
  for (unsigned i = 0; i < info->src_count; i++)
    srcs[i] = isa_is_tied_source(info, i) && !rarely(t) ? defs[0] : any_operand(t, &info->srcs[i]);
}

static void compare(tester *t, const isa_inst *inst) {
  uint32_t quick[ISA_MAX_WORDS], general[ISA_MAX_WORDS];
  const char *problem;
  unsigned count = encode_by_shortcut(t->chip, inst, quick);
  unsigned expected = encode_in_general(t->chip, inst, general, &problem);
  t->encodable += expected != 0;
  t->taken += count != 0;
  if (!count || (count == expected && !memcmp(quick, general, count * sizeof *quick))) return;
  if (t->failures++ < MAX_REPORTS)
    (void)fprintf(stderr, "%s: %s, shortcut %08x: %s\n", t->chip->name, isa_name(inst->op), quick[0],
                  problem ? problem : "the words differ");
}

static void check_singles(tester *t) {
  for (isa_op op = ISA_INVALID; op < ISA_OP_COUNT; op++) {
    if (!t->chip->isa->opcodes[op].shortcuts) continue;
    for (unsigned i = 0; i < TRIES_PER_OPCODE; i++) {
      isa_inst inst = {.op = (uint16_t)op};
      fill_operands(t, op, inst.defs, inst.srcs);
      compare(t, &inst);
    }
  }
}

static void check_pairs(tester *t) {
  isa_op halves[ISA_OP_COUNT];
  unsigned count = 0;
  for (isa_op op = ISA_INVALID; op < ISA_OP_COUNT; op++)
    if (isa_has_form(t->chip, op, ISA_DUAL)) halves[count++] = op;
  for (unsigned i = 0; count && i < PAIR_TRIES; i++) {
    isa_inst inst = {.op = (uint16_t)halves[below(t, count)], .form = ISA_DUAL};
    inst.dual_op = (uint16_t)halves[below(t, count)];
    fill_operands(t, inst.op, &inst.defs[0], inst.srcs);
    fill_operands(t, inst.dual_op, &inst.defs[1], inst.srcs + ISA_DUAL_SRCS);
    compare(t, &inst);
  }
}

/* A shortcut that declined everything would agree too. */
static void check(tester *t, void (*instructions)(tester *t)) {
  t->encodable = t->taken = 0;
  instructions(t);
  if (2 * t->taken >= t->encodable) return;
  (void)fprintf(stderr, "%s: the shortcut took %u of %u\n", t->chip->name, t->taken, t->encodable);
  t->failures++;
}

int main(void) {
  tester t = {0};
  for (unsigned i = 0; (t.chip = chip_at(i)); i++) {
    if (!t.chip->isa) continue;
    check(&t, check_singles);
    check(&t, check_pairs);
  }
  return t.failures != 0;
}
