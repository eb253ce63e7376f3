/* Expanded memory operations, regroupings and wide phis leave the same bytes as the originals. */
#include "expand_bench.h"

enum { HALF = 512, RECORD_BYTES = 2 * HALF, ITEMS = 12, MAX_VALUES = 9 };

typedef struct trial {
  bench *t;
  void (*build)(bench *t);
} trial;

static ir_memory aligned_as(unsigned offset) {
  return (ir_memory){.space = IR_SPACE_GLOBAL, .align_log2 = (uint8_t)MIN(trailing_zeros(offset), 4)};
}

static ir_value load_at(bench *t, unsigned offset, unsigned bits) {
  ir_value whole =
      ir_load(&t->b, aligned_as(offset), t->record, (int32_t)offset, (unsigned)align_up(bits, 8));
  return ir_resize(&t->b, IR_ZEXT, bits, whole);
}

static void store_at(bench *t, unsigned offset, ir_value v) {
  unsigned bits = (unsigned)align_up(ir_bits(t->b.f, v), 8);
  ir_store(&t->b, aligned_as(offset), t->record, (int32_t)offset, ir_resize(&t->b, IR_ZEXT, bits, v));
}

static unsigned draw_width(bench *t) {
  static const unsigned widths[] = {8, 8, 16, 16, 24, 32, 32, 40, 64, 72, 128};
  return widths[draw_below(t, COUNT_OF(widths))];
}

static void build_load_and_store(bench *t) {
  unsigned count = 1 + draw_below(t, MAX_VALUES);
  unsigned from = draw_below(t, 9);
  unsigned to = HALF + draw_below(t, 9);
  ir_value values[1 + MAX_VALUES] = {t->record};
  ir_inst *load = ir_emit(&t->b, IR_LOAD, count, 1, values);
  load->memory = aligned_as(from);
  load->offset = (int32_t)from;
  for (unsigned i = 0; i < count; i++) values[count - i] = ir_new_def(t->b.f, load, i, draw_width(t));
  ir_inst *store = ir_emit(&t->b, IR_STORE, 0, 1 + count, values);
  store->memory = aligned_as(to);
  store->offset = (int32_t)to;
}

static void build_regrouping(bench *t) {
  unsigned count = 2 + draw_below(t, MAX_VALUES - 1);
  ir_value pieces[MAX_VALUES];
  for (unsigned i = 0; i < count; i++)
    pieces[i] = load_at(t, 16 * i, draw_below(t, 2) ? draw_width(t) : 1 + draw_below(t, 70));
  ir_value whole = ir_collect(&t->b, count, pieces);
  ir_inst *split = ir_emit(&t->b, IR_SPLIT, count, 1, &whole);
  for (unsigned i = 0; i < count; i++)
    store_at(t, HALF + 16 * i, ir_new_def(t->b.f, split, i, ir_bits(t->b.f, pieces[count - 1 - i])));
}

static void build_pick(bench *t) {
  unsigned count = 1 + draw_below(t, MAX_VALUES);
  unsigned bits = draw_width(t);
  ir_value srcs[1 + MAX_VALUES] = {ir_op2_imm(&t->b, IR_UREM, load_at(t, HALF, 32), count)};
  for (unsigned i = 0; i < count; i++) srcs[1 + i] = load_at(t, 16 * i, bits);
  store_at(t, HALF, ir_build(&t->b, IR_PICK, bits, 0, 1 + count, srcs));
}

/* Two values trade places on each turn, and the division splits the loop's block. */
static void build_wide_loop(bench *t) {
  ir_function *f = t->b.f;
  unsigned bits = 33 + draw_below(t, 100);
  ir_value initial[] = {load_at(t, 0, bits), load_at(t, 32, bits), ir_const(f, 32, 3)};
  ir_block *body = ir_block_new(f);
  ir_block *exit = ir_block_new(f);
  ir_jump(&t->b, body);
  t->b.block = body;
  ir_inst *phis[3];
  for (unsigned i = 0; i < 3; i++) phis[i] = ir_phi(f, body, ir_bits(f, initial[i]), 2);
  ir_value remainder = ir_op2_imm(&t->b, IR_UREM, ir_def(phis[0], 0), 1000003);
  ir_value next[] = {ir_def(phis[1], 0), ir_op2(&t->b, IR_SUB, remainder, ir_def(phis[1], 0)), 0};
  next[2] = ir_op2_imm(&t->b, IR_SUB, ir_def(phis[2], 0), 1);
  for (unsigned i = 0; i < 3; i++) {
    ir_set_src(f, phis[i], 0, initial[i]);
    ir_set_src(f, phis[i], 1, next[i]);
  }
  ir_branch(&t->b, ir_icmp(&t->b, IR_NE, next[2], ir_const(f, 32, 0)), body, exit);
  t->b.block = exit;
  store_at(t, HALF, next[1]);
}

static void build_exact_division(bench *t) {
  unsigned bits = 24 + 8 * draw_below(t, 6);
  bool is_signed = draw(t) & 1;
  uint64_t divisor = (1 + draw_below(t, 200)) * (is_signed && (draw(t) & 1) ? ~0ULL : 1);
  ir_value quotient = ir_convert(&t->b, is_signed ? IR_SEXT : IR_ZEXT, bits, load_at(t, 0, 16));
  store_at(t, 16, ir_op2_imm(&t->b, IR_MUL, quotient, divisor));
  ir_value product = load_at(t, 16, bits);
  t->b.flags = IR_EXACT;
  quotient = ir_op2_imm(&t->b, is_signed ? IR_SDIV : IR_UDIV, product, divisor);
  t->b.flags = 0;
  store_at(t, HALF, quotient);
}

static ir_value address_at(bench *t, unsigned offset) { return ir_op2_imm(&t->b, IR_ADD, t->record, offset); }

static void emit_copy(bench *t, ir_op op, ir_value to, ir_memory to_memory, ir_value from,
                      ir_memory from_memory, ir_value length) {
  ir_inst *copy = ir_emit(&t->b, op, 0, 3, (ir_value[]){to, from, length});
  copy->memory = to_memory;
  if (op != IR_MEMSET) copy->source_memory = from_memory;
}

static void build_copy(bench *t) {
  ir_op op = IR_MEMCPY + draw_below(t, 3);
  unsigned step = 1U << draw_below(t, 3);
  unsigned from = step * draw_below(t, 8);
  unsigned to = step * draw_below(t, 8) + (op == IR_MEMMOVE ? 0 : HALF);
  unsigned bits = draw(t) & 1 ? 32 : 64;
  ir_value length = ir_const(t->b.f, bits, draw_below(t, draw(t) & 1 ? 20 : 400));
  if (draw(t) & 1) length = ir_op2_imm(&t->b, IR_AND, load_at(t, 8, bits), 63 & ~low_bits(draw_below(t, 6)));
  ir_value source = op == IR_MEMSET ? load_at(t, 0, 8) : address_at(t, from);
  emit_copy(t, op, address_at(t, to), aligned_as(to), source, aligned_as(from), length);
}

static void emit_atomic(bench *t, ir_value address, ir_memory memory, unsigned offset, unsigned bits) {
  unsigned kind = draw_below(t, bits == 8 ? IR_ATOMIC_FADD + 1 : IR_ATOMIC_COUNT + 1);
  bool swaps = kind == (bits == 8 ? IR_ATOMIC_FADD : IR_ATOMIC_COUNT);
  ir_value srcs[] = {address, load_at(t, draw(t) & 1 ? offset : 32, bits), load_at(t, 48, bits)};
  ir_inst *atomic = ir_emit(&t->b, swaps ? IR_CMPXCHG : IR_ATOMIC, 1, swaps ? 3 : 2, srcs);
  atomic->imm = swaps ? 0 : kind;
  atomic->offset = (int32_t)offset;
  atomic->memory = memory;
  atomic->memory.ordering = IR_RELAXED;
  atomic->memory.align_log2 = aligned_as(offset).align_log2;
  store_at(t, HALF, ir_new_def(t->b.f, atomic, 0, bits));
}

/* On the record, or on a private copy of it, which a flat address may name. */
static void build_atomic(bench *t) {
  unsigned bits = 8U << draw_below(t, t->target.word_bits == 64 ? 4 : 3);
  unsigned offset = bits / 8 * draw_below(t, 4);
  unsigned place = draw_below(t, t->target.word_bits == 64 ? 3 : 2);
  if (!place) {
    emit_atomic(t, t->record, in_record, offset, bits);
    return;
  }
  ir_function *f = t->b.f;
  vec_push(&f->arena, f->slots, (ir_slot){32, 16});
  ir_value address = ir_build(&t->b, IR_SLOT, 32, 0, 0, NULL);
  ir_memory memory = {.space = IR_SPACE_PRIVATE, .align_log2 = 4};
  emit_copy(t, IR_MEMCPY, address, memory, t->record, in_record, ir_const(f, 32, 32));
  if (place == 2) {
    ir_inst *cast = ir_emit(&t->b, IR_CAST_SPACE, 1, 1, &address);
    cast->offset = IR_SPACE_PRIVATE;
    cast->imm = memory.space = IR_SPACE_FLAT;
    address = ir_new_def(f, cast, 0, 64);
  }
  emit_atomic(t, address, memory, offset, bits);
  emit_copy(t, IR_MEMMOVE, t->record, in_record, address, memory, ir_const(f, 32, 32));
}

/* A local address, or null, goes to flat and back. */
static void build_casts(bench *t) {
  if (t->target.word_bits == 32) return;
  ir_value address = ir_convert(&t->b, IR_SEXT, 32, load_at(t, 0, 2));
  for (unsigned back = 0; back < 2; back++) {
    ir_inst *cast = ir_emit(&t->b, IR_CAST_SPACE, 1, 1, &address);
    cast->offset = back ? IR_SPACE_FLAT : IR_SPACE_LOCAL;
    cast->imm = back ? IR_SPACE_LOCAL : IR_SPACE_FLAT;
    address = ir_new_def(t->b.f, cast, 0, back ? 32 : 64);
    store_at(t, HALF + 8 * back, address);
  }
}

static void run(job *j, void *data) {
  const trial *c = data;
  bench *t = c->t;
  begin_kernel(t, ITEMS, RECORD_BYTES);
  for (unsigned i = 0; i < ITEMS * RECORD_BYTES; i++) t->input[i] = (uint8_t)draw(t);
  c->build(t);
  run_before_and_after(t);
  for (unsigned i = 0; i < ITEMS * RECORD_BYTES; i++) {
    if (t->before[i] != t->after[i])
      job_fail(j, "byte %u is %u, not %u", i % RECORD_BYTES, t->after[i], t->before[i]);
  }
}

static void check_target(bench *t) {
  static const struct {
    const char *name;
    void (*build)(bench *t);
    unsigned repeats;
  } kinds[] = {
      {"load and store", build_load_and_store, 300},
      {"collect and split", build_regrouping, 300},
      {"pick", build_pick, 30},
      {"wide loop", build_wide_loop, 10},
      {"exact division", build_exact_division, 50},
      {"copy", build_copy, 400},
      {"atomic", build_atomic, 500},
      {"casts", build_casts, 2},
  };
  for (unsigned i = 0; i < COUNT_OF(kinds); i++) {
    for (unsigned n = 0; n < kinds[i].repeats; n++)
      run_trial(t, run, &(trial){t, kinds[i].build}, kinds[i].name);
  }
}

int main(void) { return run_on_every_target(check_target); }
