/* Values as lists of dwords. A wide result gives way to an opaque value that only names its limbs; every
 * use of that is expanded in turn, so none is left at the end. */
#include "expand/expander.h"
#include "ir/fold.h"

ir_value opaque_value(expander *e, unsigned bits) {
  ir_inst *maker = ir_inst_new(e->f, IR_INTRINSIC, 1, 0);
  maker->name = "a value in limbs";
  maker->block = e->b.block;
  return ir_new_def(e->f, maker, 0, bits);
}

ir_value *new_limbs(expander *e, unsigned count) { return arena_array(ir_scratch(e->f), ir_value, count); }

const ir_value *limbs_of(expander *e, ir_value v) {
  v = ir_resolve(e->f, v);
  unsigned bits = width_of(e, v);
  if (is_wide(e, bits) && ir_def_of(e->f, v)) {
    job_check(ir_job(e->f), v < e->limbs.count && e->limbs.at[v]);
    return e->limbs.at[v];
  }
  unsigned count = limb_count(bits);
  ir_value *limbs = new_limbs(e, count);
  if (ir_is_undef(e->f, v)) {
    for (unsigned i = 0; i < count; i++) limbs[i] = ir_undef(e->f, 32);
  } else if (ir_is_const(e->f, v)) {
    for (unsigned i = 0; i < count; i++)
      limbs[i] = dword(e, i < 2 ? (uint32_t)(ir_const_value(e->f, v) >> 32 * i) : 0);
  } else {
    ir_split(&e->b, resize(e, IR_ZEXT, 32 * count, v), count, limbs);
  }
  return limbs;
}

ir_value *extended_limbs(expander *e, ir_value v, ir_op extension, unsigned count) {
  if (!is_wide(e, width_of(e, v))) v = resize(e, extension, 32 * limb_count(width_of(e, v)), v);
  unsigned bits = width_of(e, v);
  unsigned top = limb_count(bits) - 1;
  ir_value *limbs = new_limbs(e, count);
  memcpy(limbs, limbs_of(e, v), (top + 1) * sizeof *limbs);
  if (bits % 32) limbs[top] = convert(e, extension, 32, convert(e, IR_TRUNC, bits % 32, limbs[top]));
  if (top + 1 == count) return limbs;
  ir_value fill = extension == IR_SEXT ? sign_mask(e, limbs[top]) : dword(e, 0);
  for (unsigned i = top + 1; i < count; i++) limbs[i] = fill;
  return limbs;
}

ir_value from_limbs(expander *e, unsigned bits, const ir_value *limbs) {
  if (!is_wide(e, bits)) return resize(e, IR_ZEXT, bits, ir_collect(&e->b, limb_count(bits), limbs));
  ir_value v = opaque_value(e, bits);
  while (e->limbs.count < v) vec_push(ir_scratch(e->f), e->limbs, NULL);
  vec_push(ir_scratch(e->f), e->limbs, limbs);
  return v;
}

static void start_next_value(expander *e, bit_reader *r) {
  if (r->position < r->size) return;
  r->current = *r->next++;
  r->limbs = NULL;
  r->position = 0;
  r->size = width_of(e, r->current);
}

/* As many of the next `wanted` bits as lie in one limb. */
static ir_value read_field(expander *e, bit_reader *r, unsigned wanted) {
  start_next_value(e, r);
  unsigned at = r->position;
  unsigned bits = MIN(wanted, MIN(r->size - at, 32 - at % 32));
  r->position += bits;
  if (bits == r->size) return r->current;
  if (!r->limbs) r->limbs = limbs_of(e, r->current);
  ir_value limb = r->limbs[at / 32];
  if (bits == 16 && at % 16 == 0) {
    ir_value halves[2];
    ir_split(&e->b, limb, 2, halves);
    return halves[at / 16 % 2];
  }
  return resize(e, IR_ZEXT, bits, at % 32 ? op_imm(e, IR_LSHR, limb, at % 32) : limb);
}

/* The dword that `field` was cut from at bit `offset`, or 0. */
static ir_value dword_holding(const expander *e, ir_value field, unsigned offset) {
  const ir_inst *cut = ir_def_of(e->f, field);
  if (!cut || (cut->op != IR_TRUNC && cut->op != IR_SPLIT)) return 0;
  ir_value whole = ir_resolve(e->f, ir_src(cut, 0));
  if (width_of(e, whole) != 32) return 0;
  uint64_t shift = ir_def(cut, 0) == field ? 0 : 16;
  if (!shift && offset) whole = ir_match_shift(e->f, whole, IR_LSHR, &shift);
  return shift == offset ? whole : 0;
}

/* The dword that has all the defined fields in their places already, or 0. */
static ir_value common_dword(const expander *e, const ir_value *fields, unsigned count) {
  ir_value common = 0;
  for (unsigned i = 0, offset = 0; i < count; offset += width_of(e, fields[i++])) {
    if (ir_is_undef(e->f, fields[i])) continue;
    ir_value holder = dword_holding(e, ir_resolve(e->f, fields[i]), offset);
    if (!holder || (common && holder != common)) return 0;
    common = holder;
  }
  return common;
}

/* At most 32 bits. */
static ir_value read_short(expander *e, bit_reader *r, unsigned bits) {
  ir_value fields[32] = {0};
  unsigned count = 0;
  for (unsigned filled = 0; filled < bits; filled += width_of(e, fields[count++]))
    fields[count] = read_field(e, r, bits - filled);
  ir_value result = count > 1 ? common_dword(e, fields, count) : 0;
  if (result) return resize(e, IR_ZEXT, bits, result);
  result = fields[0];
  for (unsigned i = 1, filled = width_of(e, result); i < count; i++) {
    ir_value field = fields[i];
    if (width_of(e, result) == 16 && width_of(e, field) == 16) return join(e, result, field);
    ir_value placed = op_imm(e, IR_SHL, convert(e, IR_ZEXT, 32, field), filled);
    result = resize(e, IR_ZEXT, 32, result);
    e->b.flags = IR_EXACT;
    result = op2(e, IR_OR, result, placed);
    e->b.flags = 0;
    filled += width_of(e, field);
  }
  return resize(e, IR_ZEXT, bits, result);
}

ir_value read_bits(expander *e, bit_reader *r, unsigned bits) {
  start_next_value(e, r);
  if (!r->position && r->size == bits) {
    r->position = bits;
    return r->current;
  }
  if (bits <= 32) return read_short(e, r, bits);
  ir_value *limbs = new_limbs(e, limb_count(bits));
  for (unsigned i = 0; i < limb_count(bits); i++)
    limbs[i] = resize(e, IR_ZEXT, 32, read_short(e, r, MIN(32, bits - 32 * i)));
  return from_limbs(e, bits, limbs);
}

void replace_results(expander *e, const ir_value *values) {
  bit_reader reader = {.next = values};
  ir_each_def(def, e->inst) ir_replace(e->f, def->value, read_bits(e, &reader, width_of(e, def->value)));
}

ir_value *source_values(expander *e, unsigned first) {
  ir_value *values = new_limbs(e, e->inst->src_count - first);
  for (unsigned i = first; i < e->inst->src_count; i++) values[i - first] = source(e, i);
  return values;
}
