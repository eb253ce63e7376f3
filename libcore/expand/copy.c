/* memcpy, memmove and memset: straight-line code when short, else a loop over blocks and one over the rest.
 */
#include "expand/expander.h"

enum {
  MAX_STRAIGHT_UNITS = 64, /* a move holds them all in registers */
  UNITS_PER_ACCESS = 16,
  UNITS_PER_TURN = 4,
};

typedef struct copy {
  ir_value to, from; /* `from` is the byte of a memset, repeated to fill a dword */
  ir_memory to_memory, from_memory;
  bool fills;
  unsigned unit;     /* bytes in a value */
  ir_value backward; /* whether a move that may overlap must start at the end; else 0 */
  ir_value length;
} copy;

typedef struct run {
  uint32_t offset;
  unsigned count, bytes;
  ir_value values[1 + UNITS_PER_ACCESS]; /* behind a place for the address */
} run;

static void read_run(expander *e, const copy *c, run *r) {
  if (c->fills) {
    ir_value pattern = resize(e, IR_ZEXT, 8 * r->bytes, c->from);
    for (unsigned i = 0; i < r->count; i++) r->values[1 + i] = pattern;
    return;
  }
  ir_inst *load = ir_emit(&e->b, IR_LOAD, r->count, 1, &c->from);
  load->memory = memory_at(c->from_memory, r->offset);
  load->offset = (int32_t)r->offset;
  for (unsigned i = 0; i < r->count; i++) r->values[1 + i] = ir_new_def(e->f, load, i, 8 * r->bytes);
}

static void write_run(expander *e, const copy *c, run *r) {
  r->values[0] = c->to;
  ir_inst *store = ir_emit(&e->b, IR_STORE, 0, 1 + r->count, r->values);
  store->memory = memory_at(c->to_memory, r->offset);
  store->offset = (int32_t)r->offset;
}

static void copy_straight(expander *e, const copy *c, uint32_t size) {
  bool reads_first = e->inst->op == IR_MEMMOVE;
  vec(run) held = {0};
  for (uint32_t at = 0; at < size;) {
    run r = {.offset = at, .bytes = MIN(c->unit, 1U << floor_log2(size - at))};
    r.count = r.bytes == 4 ? MIN((size - at) / 4, UNITS_PER_ACCESS) : 1;
    read_run(e, c, &r);
    if (reads_first)
      vec_push(ir_scratch(e->f), held, r);
    else
      write_run(e, c, &r);
    at += r.count * r.bytes;
  }
  vec_each(r, held) write_run(e, c, r);
}

static ir_value advanced(expander *e, ir_value address, ir_value offset) {
  unsigned bits = width_of(e, address);
  if (bits <= 64) return op2(e, IR_ADD, address, resize(e, IR_ZEXT, bits, offset));
  /* No carry may reach the descriptor of a buffer pointer, which would then differ between lanes. */
  ir_value *limbs = extended_limbs(e, address, IR_ZEXT, limb_count(bits));
  limbs[0] = op2(e, IR_ADD, limbs[0], resize(e, IR_ZEXT, 32, offset));
  return from_limbs(e, bits, limbs);
}

/* Copies `size` bytes when `done` have been, a multiple of `stride`. */
static void copy_part(expander *e, copy c, ir_value done, uint32_t size, unsigned stride) {
  ir_value offset = done;
  if (c.backward)
    offset = select_if(e, c.backward, op2(e, IR_SUB, op_imm(e, IR_SUB, c.length, size), done), done);
  c.to = advanced(e, c.to, offset);
  if (!c.fills) c.from = advanced(e, c.from, offset);
  c.to_memory = memory_at(c.to_memory, c.backward ? stride | size : stride);
  c.from_memory = memory_at(c.from_memory, c.backward ? stride | size : stride);
  copy_straight(e, &c, size);
}

static void copy_in_loop(expander *e, const copy *c, ir_value start, ir_value end, unsigned stride) {
  ir_value enter = compare(e, IR_NE, start, end);
  expand_loop loop = loop_begin(e, ir_is_const_equal(e->f, enter, 1) ? 0 : enter);
  ir_value done = loop_variable(e, &loop, start);
  copy_part(e, *c, done, stride, stride);
  ir_value next = op_imm(e, IR_ADD, done, stride);
  loop_update(e, done, next);
  loop_end(e, &loop, compare(e, IR_NE, next, end));
}

/* 0 if the two cannot overlap. */
static ir_value must_go_backward(expander *e, const copy *c) {
  unsigned to_space = c->to_memory.space;
  unsigned from_space = c->from_memory.space;
  if (to_space == from_space) return compare(e, IR_UGT, c->to, c->from);
  bool has_flat = to_space == IR_SPACE_FLAT || from_space == IR_SPACE_FLAT;
  if (!has_flat && (ir_is_segment(to_space) || ir_is_segment(from_space))) return 0;
  unsigned bits = MAX(width_of(e, c->to), width_of(e, c->from));
  if (bits > 64) expand_refuse(e);
  ir_value to = cast_space(e, c->to, to_space, IR_SPACE_FLAT, bits);
  return compare(e, IR_UGT, to, cast_space(e, c->from, from_space, IR_SPACE_FLAT, bits));
}

static unsigned common_unit(const expander *e, const copy *c) {
  return MIN(access_unit(e, c->to_memory, 0), c->fills ? 4 : access_unit(e, c->from_memory, 0));
}

static void copy_in_loops(expander *e, copy *c) {
  unsigned address_bits = MIN(MIN(width_of(e, c->to), 64), c->fills ? 64 : width_of(e, c->from));
  c->length = resize(e, IR_ZEXT, ir_fits_unsigned(e->f, c->length, 32) ? 32 : address_bits, c->length);
  uint64_t granule = 1ULL << MIN(trailing_zeros(~ir_known_bits(e->f, c->length).zeros), 8);
  if (e->inst->op == IR_MEMMOVE) c->backward = must_go_backward(e, c);
  if (c->backward) {
    c->to_memory = memory_at(c->to_memory, granule);
    c->from_memory = memory_at(c->from_memory, granule);
    c->unit = common_unit(e, c);
  }
  unsigned stride = UNITS_PER_TURN * c->unit;
  ir_value in_blocks = op_imm(e, IR_AND, c->length, ~(uint64_t)(stride - 1));
  copy_in_loop(e, c, zero_like(e, c->length), in_blocks, stride);
  if (granule >= stride) return;
  if (ir_is_const(e->f, c->length))
    copy_part(e, *c, in_blocks, (uint32_t)(ir_const_value(e->f, c->length) % stride), stride);
  else
    copy_in_loop(e, c, in_blocks, c->length, (unsigned)granule);
}

void expand_copy(expander *e) {
  copy c = {.to = source(e, 0), .from = source(e, 1), .length = source(e, 2), .to_memory = e->inst->memory};
  c.fills = e->inst->op == IR_MEMSET;
  if (c.fills)
    c.from = op_imm(e, IR_MUL, resize(e, IR_ZEXT, 32, c.from), 0x01010101);
  else
    c.from_memory = e->inst->source_memory;
  c.unit = common_unit(e, &c);
  if (ir_is_const(e->f, c.length) && ir_const_value(e->f, c.length) <= MAX_STRAIGHT_UNITS * c.unit)
    copy_straight(e, &c, (uint32_t)ir_const_value(e->f, c.length));
  else
    copy_in_loops(e, &c);
}
