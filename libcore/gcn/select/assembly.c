/* Turns the constraints of inline assembly into operands. */
#include "gcn/assembly.h"

#include <stdlib.h>

#include "gcn/isa/parse.h"
#include "gcn/select/selector.h"
#include "ir/assembly.h"

typedef struct constraint {
  char role; /* '=' for an output, '~' for a clobber, else 0 */
  bool is_early;
  const char *code;
  size_t length;
  unsigned dwords;
  unsigned first; /* of its results or sources in the generic instruction */
  struct constraint *tie;
  ir_operand operand;
} constraint;

typedef vec(constraint) constraint_vec;

static _Noreturn void refuse_constraint(const selector *s, const constraint *k, const char *problem) {
  ir_fail(s->f, s->inst, "the inline assembly constraint '%.*s' %s", (int)k->length, k->code, problem);
}

/* Text may hold any constraints beside any operands. */
static bool describes_operands(const selector *s, const constraint *k) {
  if (k->role == '~') return true;
  const ir_operand *operands = k->role ? ir_defs(s->inst) : ir_srcs(s->inst);
  unsigned end = k->first + MAX(k->dwords, 1);
  if (k->dwords > 32 || end > (k->role ? s->inst->def_count : s->inst->src_count)) return false;
  for (unsigned i = k->first; i < end; i++) {
    unsigned bits = ir_bits(s->g, operands[i].value);
    if (bits > 32 || (bits == 1) != !k->dwords) return false;
  }
  return true;
}

static const char *parse_constraints(const selector *s, constraint_vec *list) {
  const char *at = s->inst->name + strlen(IR_ASSEMBLY_PREFIX);
  unsigned taken[2] = {0, 0};
  while (*at && *at != '\n') {
    char *rest = NULL;
    constraint k = {.dwords = (unsigned)strtoul(at, &rest, 10)};
    at = rest + strspn(rest, " ");
    if (*at == '=' || *at == '~') k.role = *at++;
    k.is_early = *at == '&';
    k.code = at + k.is_early;
    k.length = strcspn(k.code, ",\n");
    k.first = taken[k.role == '='];
    if (k.role != '~') taken[k.role == '='] += MAX(k.dwords, 1);
    if (k.code[k.length] != ',' || !describes_operands(s, &k))
      refuse_constraint(s, &k, "does not fit the operands");
    vec_push(ir_scratch(s->f), *list, k);
    at = k.code + k.length + 1;
  }
  if (!*at || taken[0] != s->inst->src_count || taken[1] != s->inst->def_count)
    ir_fail(s->f, s->inst, "the inline assembly has operands with no constraint");
  return at + 1;
}

static isa_operand named_register(const constraint *k) {
  return *k->code == '{' && k->length > 2 ? isa_parse_register(k->code + 1, k->length - 2) : (isa_operand){0};
}

static bool wants_agprs(const constraint *k) { return *k->code == 'a' || named_register(k).reg >= REG_AGPR0; }

/* AGPRs count as VGPRs until gcn_place_accumulators. */
static ir_bank bank_of(const selector *s, const constraint *k) {
  bool is_class = *k->code == 'v' || *k->code == 'a' || *k->code == 's' || *k->code == 'r' ||
                  (k->length == 3 && !strncmp(k->code, "^VA", 3));
  isa_operand named = named_register(k);
  if (!is_class && !named.kind) refuse_constraint(s, k, "is not supported");
  if (wants_agprs(k) && !chip_has(s->chip, FEATURE_AGPRS)) refuse_constraint(s, k, "needs a chip with AGPRs");
  return ir_assembly_names_scalars(k->code) ? IR_BANK_SCALAR : IR_BANK_VECTOR;
}

static unsigned register_dwords(const selector *s, const constraint *k, ir_bank bank) {
  return k->dwords ? k->dwords : bank == IR_BANK_SCALAR ? gcn_mask_dwords(s->f) : 1;
}

static ir_operand fix_if_named(const selector *s, const constraint *k, ir_operand x) {
  isa_operand named = named_register(k);
  if (!named.kind) return x;
  if (named.dwords != dwords_of(s, x) && named.dwords != 1)
    refuse_constraint(s, k, "is not as wide as its operand");
  return (ir_operand){.value = x.value, .reg = named.reg, .flags = IR_FIXED};
}

static ir_operand input_value(selector *s, const constraint *k, ir_bank bank) {
  ir_operand dwords[32];
  for (unsigned i = 0; i < MAX(k->dwords, 1); i++) dwords[i] = source(s, k->first + i);
  if (!k->dwords && bank == IR_BANK_VECTOR)
    return ALU(s, ISA_V_CNDMASK_B32, number(s, 0), number(s, 1), dwords[0]);
  return collect_dwords(s, MAX(k->dwords, 1), dwords, bank);
}

static ir_operand immediate(selector *s, const constraint *k) {
  ir_operand x = source(s, k->first);
  if (k->dwords == 2) x = join_halves(s, x, source(s, k->first + 1));
  if (!is_constant(s, x) || k->dwords > 2) refuse_constraint(s, k, "needs a constant");
  return x;
}

static bool is_constant_letter(char letter) { return letter && strchr("inIJABC", letter); }

/* Of several letters the first counts, unless the value is too varied for it. */
static void choose_letter(selector *s, constraint *k) {
  bool is_divergent = false;
  for (unsigned i = 0; i < k->dwords; i++)
    is_divergent |= ir_info(s->g, ir_src(s->inst, k->first + i))->divergent;
  while (k->length > 1 && (is_constant_letter(*k->code) ? !is_constant(s, source(s, k->first))
                                                        : *k->code == 's' && is_divergent)) {
    k->code++;
    k->length--;
  }
  if (*k->code == 'r' && is_divergent)
    *k = (constraint){.code = "v", .length = 1, .dwords = k->dwords, .first = k->first};
}

static void make_input(selector *s, constraint *k, const constraint_vec *list) {
  choose_letter(s, k);
  if (*k->code >= '0' && *k->code <= '9') {
    unsigned long index = strtoul(k->code, NULL, 10);
    if (index >= list->count || list->at[index].role != '=') refuse_constraint(s, k, "names no output");
    constraint *output = &list->at[index];
    k->operand = fix_if_named(s, output, input_value(s, k, bank_of(s, output)));
    if (dwords_of(s, k->operand) != dwords_of(s, output->operand))
      refuse_constraint(s, k, "is not as wide as its output");
    if (k->operand.flags & IR_FIXED) return;
    k->operand.flags = IR_TIED;
    k->tie = output;
    output->tie = k;
  } else if (is_constant_letter(*k->code) || !strncmp(k->code, "^D", 2)) {
    k->operand = immediate(s, k);
  } else {
    k->operand = fix_if_named(s, k, input_value(s, k, bank_of(s, k)));
  }
}

static void define_output(selector *s, const constraint *k) {
  ir_operand whole = gcn_value(k->operand.value);
  ir_operand dwords[32] = {whole};
  if (k->dwords) split_dwords(s, whole, dwords);
  if (!k->dwords && is_vector(s, whole))
    dwords[0] = ALU(s, ISA_V_CMP_F_U32 + ISA_INT_NE, logic32(s, IR_AND, whole, number(s, 1)), number(s, 0));
  for (unsigned i = 0; i < MAX(k->dwords, 1); i++) define(s, ir_def(s->inst, k->first + i), dwords[i]);
}

static void mark_accumulators(const selector *s, const constraint_vec *list) {
  vec_each(k, *list) {
    if (!chip_has(s->chip, FEATURE_AGPRS) || !(wants_agprs(k) || (k->tie && wants_agprs(k->tie)))) continue;
    k->operand.bank = IR_BANK_ACCUMULATOR;
    k->is_early = true; /* a matrix result must not overlap its addend in part */
    gcn_of(s->f)->has_accumulators = true;
  }
}

/* A clobber is a result that nothing reads. Registers that are never allocated need none. */
static void add_clobbers(selector *s, const constraint_vec *list, gcn_assembly *assembly, operand_vec *defs) {
  vec_each(k, *list) {
    isa_operand named = k->role == '~' ? named_register(k) : (isa_operand){0};
    if (named.kind) regset_add(&assembly->clobbers, named.reg, named.dwords);
  }
  regset lost = gcn_of(s->f)->allocatable;
  if (gcn_of(s->f)->has_accumulators) regset_add(&lost, REG_AGPR0, REG_COUNT - REG_AGPR0);
  regset_intersect(&lost, &assembly->clobbers);
  vec_each(k, *list) {
    if (k->role == '=' && (k->operand.flags & IR_FIXED))
      regset_remove(&lost, k->operand.reg, dwords_of(s, k->operand));
  }
  for (unsigned reg = regset_next(&lost, 0); reg < REG_COUNT; reg = regset_next(&lost, reg + 1)) {
    ir_value v = gcn_new_result(s->f, MIN(gcn_bank_of_register(reg), IR_BANK_VECTOR), 1).value;
    vec_push(ir_scratch(s->f), *defs, (ir_operand){.value = v, .reg = (uint16_t)reg, .flags = IR_FIXED});
  }
}

static void emit_assembly(selector *s, const constraint_vec *list, gcn_assembly *assembly) {
  operand_vec defs = {0};
  operand_vec srcs = {0};
  uint32_t *places = arena_new(&s->f->arena, uint32_t, list->count);
  bool is_late = false;
  for (int tied = 1; tied >= 0; tied--) {
    vec_each(k, *list) {
      /* A matrix operation cannot have its result overlap only a part of its addend. */
      is_late |= k->is_early || (k->role == '=' && k->dwords > 4 && wants_agprs(k) && !k->tie);
      if (k->role == '~' || (k->tie != NULL) != tied || (tied && !k->role)) continue;
      operand_vec *side = k->role ? &defs : &srcs;
      places[k - list->at] = side->count;
      vec_push(ir_scratch(s->f), *side, k->operand);
      if (!tied) continue;
      places[k->tie - list->at] = srcs.count;
      vec_push(ir_scratch(s->f), srcs, k->tie->operand);
    }
  }
  uint32_t outputs = defs.count;
  add_clobbers(s, list, assembly, &defs);
  ir_inst *inst = emit_pseudo(s, IR_INTRINSIC, defs.count, srcs.count);
  inst->payload = 0;
  inst->imm = gcn_of(s->f)->assemblies.count;
  inst->flags = is_late || defs.count > outputs ? IR_LATE_KILL : 0;
  for (uint32_t i = 0; i < defs.count + srcs.count; i++)
    inst->operands[i] = i < defs.count ? defs.at[i] : srcs.at[i - defs.count];
  ir_each_def(def, inst) ir_info(s->f, def->value)->def = inst;
  ir_each_src(src, inst) ir_info(s->f, src->value)->uses++;
  vec_each(k, *list) {
    if (k->role != '~')
      vec_push(&s->f->arena, assembly->operands, places[k - list->at] + (k->role ? 0 : defs.count));
  }
}

void select_assembly(selector *s) {
  constraint_vec list = {0};
  gcn_assembly *assembly = arena_new(&s->f->arena, gcn_assembly, 1);
  assembly->text = parse_constraints(s, &list);
  vec_each(k, list) {
    if (k->role == '=')
      k->operand =
          fix_if_named(s, k, gcn_new_result(s->f, bank_of(s, k), register_dwords(s, k, bank_of(s, k))));
    if (!k->role) make_input(s, k, &list);
  }
  mark_accumulators(s, &list);
  emit_assembly(s, &list, assembly);
  vec_push(&s->f->arena, gcn_of(s->f)->assemblies, assembly);
  vec_each(k, list) {
    if (k->role == '=') define_output(s, k);
  }
}
