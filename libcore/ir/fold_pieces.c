/* The algebra of extensions, truncations, collects and splits. */
#include "ir/fold.h"

/* Bounds the walk through values that are made of other values' pieces. */
enum { MAX_STEPS = 8 };

/* Bits of a value, from `offset` on. */
typedef struct place {
  ir_value whole;
  unsigned offset;
} place;

static bool is_register_width(unsigned bits) { return bits == 32 || bits == 64; }

/* Expansion spells values of other widths as pieces, which must not turn back into conversions. */
static bool may_resize(const ir_function *f, unsigned bits) {
  return is_register_width(bits) || !(f->properties & IR_HAS_LEGAL_OPS);
}

/* Where `v` was cut from; `whole` is 0 if it was not. */
static place origin_of(const ir_function *f, ir_value v) {
  const ir_inst *def = ir_def_of(f, v);
  if (!def || (def->op != IR_TRUNC && def->op != IR_SPLIT)) return (place){0};
  place origin = {ir_resolved_src(f, def, 0), 0};
  for (unsigned i = 0; ir_def(def, i) != v; i++) origin.offset += ir_bits(f, ir_def(def, i));
  return origin;
}

/* The same bits, in a source of the instruction that defines `at.whole`; `whole` is 0 if no source has all.
 */
static place in_source(const ir_function *f, place at, unsigned bits) {
  const ir_inst *def = ir_def_of(f, at.whole);
  uint64_t count;
  ir_value source;
  switch (def ? def->op : IR_GENERIC_OP_COUNT) {
  case IR_COLLECT:
  case IR_ZEXT:
  case IR_SEXT:
    ir_each_src(src, def) {
      unsigned width = ir_bits(f, src->value);
      if (at.offset < width)
        return (place){at.offset + bits <= width ? ir_resolve(f, src->value) : 0, at.offset};
      at.offset -= width;
    }
    return (place){0};
  case IR_TRUNC: return (place){ir_resolved_src(f, def, 0), at.offset};
  case IR_SHL:
    source = ir_match_shift(f, at.whole, IR_SHL, &count);
    return source && count <= at.offset ? (place){source, at.offset - (unsigned)count} : (place){0};
  case IR_LSHR:
  case IR_ASHR:
    source = ir_match_shift(f, at.whole, def->op, &count);
    if (!source || at.offset + count + bits > ir_bits(f, source)) return (place){0};
    return (place){source, at.offset + (unsigned)count};
  default: return (place){0};
  }
}

static bool is_filled_with_zeros(const ir_function *f, place at, unsigned bits) {
  uint64_t count;
  ir_value narrow = ir_match(f, at.whole, IR_ZEXT);
  if (narrow) return at.offset >= ir_bits(f, narrow);
  if (ir_match_shift(f, at.whole, IR_SHL, &count)) return at.offset + bits <= count;
  return ir_match_shift(f, at.whole, IR_LSHR, &count) && at.offset + count >= ir_bits(f, at.whole);
}

/* A value that is already there, or 0. */
static ir_value existing_piece(ir_function *f, place at, unsigned bits) {
  for (unsigned step = 0; at.whole && step < MAX_STEPS; step++, at = in_source(f, at, bits)) {
    if (ir_bits(f, at.whole) == bits) return at.whole;
    if (ir_is_undef(f, at.whole)) return ir_undef(f, bits);
    if (ir_is_const(f, at.whole))
      return ir_const(f, bits, at.offset < 64 ? ir_const_value(f, at.whole) >> at.offset : 0);
    if (is_filled_with_zeros(f, at, bits)) return ir_const(f, bits, 0);
  }
  return 0;
}

ir_value ir_fold_piece(ir_builder *b, ir_value v, unsigned offset, unsigned bits) {
  ir_function *f = b->f;
  v = ir_resolve(f, v);
  ir_value piece = existing_piece(f, (place){v, offset}, bits);
  const ir_inst *def = ir_def_of(f, v);
  if (piece || !def || (def->op != IR_ZEXT && def->op != IR_SEXT)) return piece;
  ir_builder plain = ir_with_flags(b, 0);
  ir_value narrow = ir_resolved_src(f, def, 0);
  if (ir_bits(f, narrow) > bits) return 0;
  if (offset == 0) return ir_convert(&plain, def->op, bits, narrow);
  if (def->op != IR_SEXT || offset < ir_bits(f, narrow) || !is_register_width(bits)) return 0;
  ir_value extended = ir_resize(&plain, IR_SEXT, bits, narrow);
  return ir_bits(f, narrow) == 1 ? extended : ir_op2_imm(&plain, IR_ASHR, extended, bits - 1);
}

static ir_value fold_collect(ir_builder *b, const ir_expression *e) {
  ir_function *f = b->f;
  ir_value first = e->srcs[0];
  if (e->src_count == 1) return first;
  ir_value whole = origin_of(f, first).whole;
  bool all_undef = true, all_constant = e->bits <= 64, rest_is_zero = true;
  uint64_t constant = 0;
  for (unsigned i = 0, offset = 0; i < e->src_count; offset += ir_bits(f, e->srcs[i++])) {
    ir_value piece = e->srcs[i];
    if (ir_is_undef(f, piece)) continue;
    all_undef = false;
    all_constant &= ir_is_const(f, piece);
    if (all_constant) constant |= ir_const_value(f, piece) << offset;
    rest_is_zero &= i == 0 || ir_is_const_equal(f, piece, 0);
    place origin = whole ? origin_of(f, piece) : (place){0};
    if (origin.whole != whole || origin.offset != offset) whole = 0;
  }
  if (all_undef) return ir_undef(f, e->bits);
  if (all_constant) return ir_const(f, e->bits, constant);
  if (whole && ir_bits(f, whole) == e->bits) return whole;
  if (!may_resize(f, e->bits)) return 0;
  if (whole && ir_bits(f, whole) > e->bits && may_resize(f, ir_bits(f, whole)))
    return ir_resize(b, IR_ZEXT, e->bits, whole);
  if (rest_is_zero && !ir_is_undef(f, e->srcs[1])) return ir_convert(b, IR_ZEXT, e->bits, first);
  uint64_t count = 0;
  bool extends_sign = e->src_count == 2 && ir_match_shift(f, e->srcs[1], IR_ASHR, &count) == first &&
                      count + 1 == ir_bits(f, first);
  return extends_sign ? ir_convert(b, IR_SEXT, e->bits, first) : 0;
}

static ir_value fold_truncation(ir_builder *b, ir_value x, unsigned bits) {
  ir_function *f = b->f;
  ir_value piece = ir_fold_piece(b, x, 0, bits);
  if (piece) return piece;
  place inner = in_source(f, (place){x, 0}, bits);
  if (inner.whole && inner.offset == 0 && may_resize(f, ir_bits(f, inner.whole)))
    return ir_convert(b, IR_TRUNC, bits, inner.whole);
  uint64_t mask;
  ir_value masked = ir_match_imm(f, x, IR_AND, &mask);
  return masked && bits <= 64 && !(low_bits(bits) & ~mask) ? ir_convert(b, IR_TRUNC, bits, masked) : 0;
}

static ir_value fold_extension(ir_builder *b, ir_op op, ir_value x, unsigned bits) {
  ir_function *f = b->f;
  if (ir_is_const(f, x)) {
    unsigned from = ir_bits(f, x);
    bool is_negative = from <= 64 && ir_const_value(f, x) >> (from - 1);
    return op == IR_ZEXT || !is_negative ? ir_const(f, bits, ir_const_value(f, x)) : 0;
  }
  const ir_inst *def = ir_def_of(f, x);
  if (!def) return 0;
  if (def->op == IR_ZEXT || def->op == op) return ir_convert(b, def->op, bits, ir_src(def, 0));
  if (def->op != IR_TRUNC || bits != 32 || ir_bits(f, ir_src(def, 0)) != 32) return 0;
  /* A narrow value is a whole register anyway, and only its high bits are in question. */
  ir_value wide = ir_resolved_src(f, def, 0);
  if (op == IR_ZEXT) return ir_op2_imm(b, IR_AND, wide, low_bits(ir_bits(f, x)));
  uint64_t count;
  ir_value shifted = ir_match_shift(f, wide, IR_LSHR, &count);
  return shifted && count + ir_bits(f, x) == 32 ? ir_op2_imm(b, IR_ASHR, shifted, count) : 0;
}

ir_value ir_fold_resize(ir_builder *b, const ir_expression *e) {
  if (e->op == IR_COLLECT) return fold_collect(b, e);
  ir_value x = e->srcs[0];
  if (ir_bits(b->f, x) == e->bits) return x;
  return e->op == IR_TRUNC ? fold_truncation(b, x, e->bits) : fold_extension(b, e->op, x, e->bits);
}
