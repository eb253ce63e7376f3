/* The one place that knows which operands an ALU instruction can read. */
#include "gcn/machine.h"

typedef struct reading {
  const ir_function *f;
  const isa_info *info;
  unsigned count;
  const ir_operand *srcs;
} reading;

static inline isa_place place_of(const reading *r, unsigned i) {
  const ir_operand *src = &r->srcs[i];
  const ir_value_info *info = ir_info(r->f, src->value);
  if (!src->value) return src->reg >= REG_VGPR0 ? ISA_IN_VGPR : ISA_IN_SGPR;
  if (info->kind == IR_RESULT) return info->bank == IR_BANK_VECTOR ? ISA_IN_VGPR : ISA_IN_SGPR;
  isa_type type = gcn_operand_type(r->f, &r->info->srcs[i]);
  return isa_is_inline_constant(gcn_of(r->f)->chip, type, info->constant) ? ISA_IN_CONSTANT : ISA_IN_LITERAL;
}

isa_type gcn_operand_type(const ir_function *f, const isa_operand_info *operand) {
  if (operand->type != ISA_MASK) return operand->type;
  return f->wave_size == 32 ? ISA_B32 : ISA_B64;
}

static bool repeats_earlier(const reading *r, unsigned i) {
  for (unsigned k = 0; k < i; k++) {
    bool same_size = r->info->srcs[k].type == r->info->srcs[i].type || ir_def_of(r->f, r->srcs[i].value);
    if (r->srcs[k].value == r->srcs[i].value && r->srcs[k].reg == r->srcs[i].reg && same_size) return true;
  }
  return false;
}

/* Without FEATURE_VOP3_LITERAL only the short form has a literal, as its first source. */
static bool short_form_takes_literal(const reading *r, isa_op op, unsigned i) {
  if (i || r->count > 2 || !isa_has_form(gcn_of(r->f)->chip, op, ISA_E32)) return false;
  for (unsigned k = 0; k < r->count; k++) {
    if (r->srcs[k].flags & (IR_NEG | IR_ABSOLUTE | IR_HIGH_HALF)) return false;
  }
  return r->count == 1 || place_of(r, 1) == ISA_IN_VGPR;
}

static bool takes_literal(const reading *r, isa_op op, unsigned i, bool has_output_modifier) {
  if (!isa_fits_literal(gcn_operand_type(r->f, &r->info->srcs[i]), ir_const_value(r->f, r->srcs[i].value)))
    return false;
  if (!gcn_is_valu_format(r->info->format) || chip_has(gcn_of(r->f)->chip, FEATURE_VOP3_LITERAL)) return true;
  return !has_output_modifier && short_form_takes_literal(r, op, i);
}

static unsigned constant_bus_limit(const reading *r, isa_op op) {
  if (!gcn_is_valu_format(r->info->format)) return ISA_MAX_SRCS;
  bool is_wide_shift = op == ISA_V_LSHLREV_B64 || op == ISA_V_LSHRREV_B64 || op == ISA_V_ASHRREV_I64;
  unsigned limit = is_wide_shift ? 1 : gcn_of(r->f)->chip->constant_bus_limit;
  return limit - ((r->info->traits & ISA_READS_VCC) != 0);
}

/* The bus that is left once the sources that can only be scalars have had their share. */
static int room_on_bus(const reading *r, isa_op op, const isa_place *where) {
  int room = (int)constant_bus_limit(r, op);
  for (unsigned i = 0; gcn_is_valu_format(r->info->format) && i < r->count; i++)
    room -= !(r->info->srcs[i].places & ISA_IN_VGPR) && where[i] == ISA_IN_SGPR;
  return room;
}

OUT_OF_LINE static gcn_misfit first_misfit(const reading *r, isa_op op, const isa_place *where,
                                           bool has_output_modifier) {
  int room = room_on_bus(r, op, where);
  unsigned literals = 0;
  for (unsigned i = 0; i < r->count; i++) {
    unsigned places = r->info->srcs[i].places;
    isa_place place = where[i];
    ir_bank natural = places & ISA_IN_VGPR ? IR_BANK_VECTOR : IR_BANK_SCALAR;
    if (!(places & (place == ISA_IN_LITERAL ? ISA_IN_CONSTANT : place))) return (gcn_misfit){i, natural};
    if (place == ISA_IN_VGPR || place == ISA_IN_CONSTANT || repeats_earlier(r, i)) continue;
    if (natural == IR_BANK_VECTOR && room-- <= 0) return (gcn_misfit){i, IR_BANK_VECTOR};
    if (place == ISA_IN_LITERAL && (literals++ || !takes_literal(r, op, i, has_output_modifier)))
      return (gcn_misfit){i, IR_BANK_SCALAR};
  }
  return (gcn_misfit){0, IR_BANK_NONE};
}

gcn_misfit gcn_find_misfit(const ir_function *f, isa_op op, unsigned count, const ir_operand *srcs,
                           bool has_output_modifier) {
  reading r = {f, isa_info_of(op), MIN(count, isa_info_of(op)->src_count), srcs};
  isa_place where[ISA_MAX_SRCS];
  unsigned misplaced = 0, scalars = 0;
  for (unsigned i = 0; i < r.count; i++) {
    where[i] = place_of(&r, i);
    misplaced |= where[i] & ~(r.info->srcs[i].places & ~ISA_IN_LITERAL);
    scalars += where[i] == ISA_IN_SGPR;
  }
  /* Every bus has room for one scalar, unless an unnamed vcc has taken it. */
  if (!misplaced && scalars <= !(r.info->traits & ISA_READS_VCC)) return (gcn_misfit){0, IR_BANK_NONE};
  return first_misfit(&r, op, where, has_output_modifier);
}

bool gcn_has_literal(const ir_function *f, const ir_inst *inst) {
  reading r = {f, gcn_info(inst), MIN(inst->src_count, gcn_info(inst)->src_count), ir_srcs(inst)};
  for (unsigned i = 0; i < r.count; i++) {
    if (place_of(&r, i) == ISA_IN_LITERAL) return true;
  }
  return false;
}
