/* Splits every value into dwords. Collects and splits vanish, and an operand that needs consecutive
 * registers becomes a run of joined operands. From here on each dword lives, dies, moves and spills by
 * itself, and can belong to any number of tuples. */
#include "gcn/accumulators.h"
#include "gcn/passes.h"

typedef struct flattening {
  ir_function *f;
  ir_value **parts;
} flattening;

static unsigned width_of(const ir_function *f, ir_value v) {
  return ir_info(f, v)->kind == IR_RESULT && ir_bits(f, v) > 32 ? ir_bits(f, v) / 32 : 1;
}

static ir_value part_of(const flattening *t, ir_value v, unsigned i) {
  ir_function *f = t->f;
  v = ir_resolve(f, v);
  if (ir_is_undef(f, v)) return ir_undef(f, 32);
  if (ir_is_const(f, v)) return ir_const(f, 32, i < 2 ? ir_const_value(f, v) >> (32 * i) : 0);
  return ir_bits(f, v) > 32 ? t->parts[v][i] : v;
}

static void give_new_parts(const flattening *t, ir_value v) {
  unsigned width = width_of(t->f, v);
  t->parts[v] = arena_array(ir_scratch(t->f), ir_value, width);
  for (unsigned i = 0; i < width; i++) t->parts[v][i] = gcn_new_result(t->f, ir_info(t->f, v)->bank, 1).value;
}

/* Both are a run of dwords in, and the same run out. */
static void dissolve(const flattening *t, ir_inst *inst) {
  ir_function *f = t->f;
  unsigned total = 0;
  ir_each_def(def, inst) total += width_of(f, def->value);
  ir_value *run = arena_array(ir_scratch(f), ir_value, total);
  unsigned filled = 0;
  ir_each_src(src, inst) {
    unsigned width = ir_bits(f, src->value) / 32;
    job_check(ir_job(f), filled + width <= total);
    for (unsigned i = 0; i < width; i++) run[filled++] = part_of(t, src->value, i);
  }
  job_check(ir_job(f), filled == total);
  ir_each_def(def, inst) {
    unsigned width = width_of(f, def->value);
    if (width == 1) ir_replace(f, def->value, *run);
    t->parts[def->value] = run;
    run += width;
  }
  ir_remove(f, inst);
}

/* A constant or undef that is fixed to a register needs that register. */
static ir_bank bank_needed(const ir_value_info *info, const ir_operand *operand) {
  if (!SELDOM(operand->bank || (operand->flags & IR_FIXED))) return info->bank;
  if (!operand->value || operand->reg == REG_SCC) return IR_BANK_NONE;
  if (operand->bank == IR_BANK_ACCUMULATOR) return IR_BANK_ACCUMULATOR;
  return operand->flags & IR_FIXED ? gcn_bank_of_register(operand->reg) : info->bank;
}

/* Also resolves the sources. True if an operand has several dwords. */
static bool give_banks(const ir_function *f, ir_inst *inst) {
  const ir_value_info *values = f->values.at;
  bool has_tuple = false;
  for (ir_operand *operand = inst->operands, *end = ir_srcs(inst) + inst->src_count; operand != end;
       operand++) {
    if (SELDOM(values[operand->value].kind == IR_FORWARDED)) operand->value = ir_resolve(f, operand->value);
    ir_bank bank = operand->bank = bank_needed(&values[operand->value], operand);
    has_tuple |= (bank != IR_BANK_NONE) & (values[operand->value].bits > 32);
  }
  return has_tuple;
}

static unsigned operand_width(const ir_function *f, const ir_operand *operand) {
  return operand->bank ? MAX(1, ir_bits(f, operand->value) / 32) : 1;
}

static ir_operand *spread(const flattening *t, const ir_operand *whole, ir_operand *out) {
  unsigned width = operand_width(t->f, whole);
  for (unsigned i = 0; i < width; i++) {
    out[i] = *whole;
    if (whole->bank) out[i].value = part_of(t, whole->value, i);
    if (i) out[i].flags |= IR_JOINED;
    if (whole->flags & IR_FIXED) out[i].reg = (uint16_t)(whole->reg + i);
  }
  return out + width;
}

static void flatten_instruction(const flattening *t, ir_inst *inst) {
  ir_function *f = t->f;
  unsigned count = inst->def_count + inst->src_count;
  unsigned totals[2] = {0, 0};
  for (unsigned i = 0; i < count; i++) {
    const ir_operand *operand = &inst->operands[i];
    unsigned width = operand_width(f, operand);
    if (width > 1 && i < inst->def_count) give_new_parts(t, operand->value);
    totals[i >= inst->def_count] += width;
  }

  ir_inst *flat = ir_inst_new(f, inst->op, totals[0], totals[1]);
  *flat = *inst;
  flat->def_count = (uint16_t)totals[0];
  flat->src_count = (uint16_t)totals[1];
  ir_operand *out = flat->operands;
  for (unsigned i = 0; i < count; i++) out = spread(t, &inst->operands[i], out);
  ir_each_def(def, flat) {
    if (def->value) ir_info(f, def->value)->def = flat;
  }
  ir_each_src(src, flat) ir_info(f, src->value)->uses++;
  ir_insert(inst->block, inst, flat);
  ir_remove(f, inst);
}

/* True if some of its dwords may be unused, or the same on every edge. */
static bool flatten_phi(const flattening *t, ir_inst *phi) {
  ir_function *f = t->f;
  ir_value whole = ir_def(phi, 0);
  unsigned width = width_of(f, whole);
  for (unsigned part = 0; part < width; part++) {
    ir_inst *flat = width == 1 ? phi : ir_inst_new(f, IR_PHI, 1, phi->src_count);
    ir_set_def(f, flat, 0, part_of(t, whole, part));
    ir_defs(flat)->bank = ir_info(f, whole)->bank;
    for (unsigned i = 0; i < phi->src_count; i++) ir_srcs(flat)[i].value = part_of(t, ir_src(phi, i), part);
    if (width > 1) ir_insert(phi->block, phi, flat);
  }
  if (width > 1) ir_unlink(phi);
  return width > 1 || ir_sole_source(f, phi) || ir_is_unused(f, phi);
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)c;
  (void)options;
  flattening t = {.f = f, .parts = arena_array(ir_scratch(f), ir_value *, f->values.count)};

  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_COLLECT || inst->op == IR_SPLIT) {
        dissolve(&t, inst);
      } else if (inst->op != IR_PHI) {
        if (give_banks(f, inst)) flatten_instruction(&t, inst);
      } else if (width_of(f, ir_def(inst, 0)) > 1) {
        give_new_parts(&t, ir_def(inst, 0));
      }
    }
  }
  bool needs_sweep = false;
  ir_each_block(block, f) {
    ir_each_phi(phi, block) needs_sweep |= flatten_phi(&t, phi);
  }
  if (needs_sweep) ir_sweep(f);
  gcn_place_accumulators(f);
}

const pass gcn_flatten_pass = {
    .name = "flatten-tuples",
    .description = "split values into dwords, so that each lives and moves by itself",
    .needs = IR_HAS_EXEC_MASKS,
    .refuses = IR_HAS_DWORD_VALUES,
    .gives = IR_HAS_DWORD_VALUES,
    .run_on_function = run,
};
