/* Small elements are taken out of a dword to be worked on, and put together again to be stored. Those that
 * come back side by side as they were need neither. */
#include "opt/combine.h"

enum { MAX_DEPTH = 6 };

/* Some bits of `source`, after moving it `shift` bits up; the others are 0. */
typedef struct field {
  ir_value source;
  int shift;
  uint32_t mask;
} field;

static field moved(field x, int shift) {
  return (field){x.source, x.shift + shift, shift >= 0 ? x.mask << shift : x.mask >> -shift};
}

static field masked(field x, uint64_t mask) { return (field){x.source, x.shift, x.mask & (uint32_t)mask}; }

static field field_of(const ir_function *f, ir_value v, unsigned depth);

/* Of an `or` or a collect; the source is 0 unless all parts have one source and one shift. */
static field joined_field(const ir_function *f, const ir_inst *inst, unsigned depth) {
  field whole = {0};
  unsigned offset = 0;
  for (unsigned i = 0; i < inst->src_count; i++) {
    field part = moved(field_of(f, ir_resolved_src(f, inst, i), depth), (int)offset);
    if (i && (part.source != whole.source || part.shift != whole.shift)) return (field){0};
    whole = (field){part.source, part.shift, whole.mask | part.mask};
    if (inst->op == IR_COLLECT) offset += ir_bits(f, ir_src(inst, i));
  }
  return whole;
}

/* The source is 0 if the instruction does more than move and clear bits. */
static field field_of_result(const ir_function *f, const ir_inst *inst, ir_value v, unsigned depth) {
  if (!inst->src_count || ir_bits(f, ir_src(inst, 0)) > 32) return (field){0};
  ir_value x = ir_resolved_src(f, inst, 0);
  uint64_t constant = 0;
  switch (inst->op) {
  case IR_ZEXT:
  case IR_TRUNC: return field_of(f, x, depth);
  case IR_AND:
    return ir_match_imm(f, v, IR_AND, &constant) ? masked(field_of(f, x, depth), constant) : (field){0};
  case IR_SHL:
  case IR_LSHR:
    if (!ir_match_shift(f, v, inst->op, &constant)) return (field){0};
    return moved(field_of(f, x, depth), inst->op == IR_SHL ? (int)constant : -(int)constant);
  case IR_UBFE: {
    ir_value width = ir_resolved_src(f, inst, 2);
    if (!ir_match_shift(f, v, IR_UBFE, &constant) || !ir_is_const(f, width)) return (field){0};
    return masked(moved(field_of(f, x, depth), -(int)constant), low_bits(ir_const_value(f, width) % 32));
  }
  case IR_SPLIT:
    for (unsigned i = 0; ir_def(inst, i) != v; i++) constant += ir_bits(f, ir_def(inst, i));
    return moved(field_of(f, x, depth), -(int)constant);
  case IR_OR:
  case IR_COLLECT: return inst->src_count == 2 ? joined_field(f, inst, depth) : (field){0};
  default: return (field){0};
  }
}

static field field_of(const ir_function *f, ir_value v, unsigned depth) {
  const ir_inst *def = depth ? ir_def_of(f, v) : NULL;
  field x = def ? field_of_result(f, def, v, depth - 1) : (field){0};
  return masked(x.source ? x : (field){v, 0, UINT32_MAX}, low_bits(ir_bits(f, v)));
}

ir_value opt_join_fields(ir_builder *b, const ir_inst *inst) {
  ir_function *f = b->f;
  unsigned bits = ir_bits(f, ir_def(inst, 0));
  field x = bits > 1 && bits <= 32 && inst->src_count <= 4 ? joined_field(f, inst, MAX_DEPTH) : (field){0};
  if (!x.source || !x.mask) return 0;
  ir_value dword = ir_resize(b, IR_ZEXT, 32, x.source);
  dword = x.shift >= 0 ? ir_op2_imm(b, IR_SHL, dword, (uint64_t)x.shift)
                       : ir_op2_imm(b, IR_LSHR, dword, (uint64_t)-x.shift);
  return ir_resize(b, IR_ZEXT, bits, ir_op2_imm(b, IR_AND, dword, x.mask));
}
