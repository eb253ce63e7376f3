/* Every arithmetic expansion gives what the interpreter gives for the operation itself, on edge and random
 * values. An argument sets how many values each trial takes. */
#include <math.h>

#include "expand_bench.h"

enum { SLOT_BYTES = 32, RESULT_SLOT = 3, WORDS = SLOT_BYTES / 8 };

typedef enum source_kind { NONE, INTEGER, FLOAT, BELOW_WIDTH, DIVISOR, EXPONENT, MODEST } source_kind;

typedef struct source {
  source_kind kind;
  unsigned bits;
  unsigned narrow_bits; /* extended from so many, so that known bits have something to find */
  bool is_signed, is_constant;
} source;

typedef struct trial {
  bench *t;
  ir_op op;
  unsigned bits; /* of the result */
  source sources[3];
  uint32_t imm;
  uint16_t flags;
  bool flushes, gives_float;
  unsigned ulps;    /* from the nearest float */
  double tolerance; /* or this much of the result, or of 1 if that is more */
} trial;

static unsigned values_per_trial = 150;

static void draw_integer(bench *t, uint64_t *words, unsigned bits) {
  unsigned shape = draw_below(t, 6);
  unsigned length = draw_below(t, 3) ? draw_below(t, bits + 1) : bits - draw_below(t, 2);
  bool inverted = !draw_below(t, 3);
  for (unsigned i = 0; i < WORDS; i++) {
    uint64_t mask = length > 64 * i ? low_bits(length - 64 * i) : 0;
    words[i] = (shape == 0 ? ~0ULL : shape == 1 ? 0 : draw(t)) & mask;
  }
  /* Sparse bits make ties for rounding. */
  for (unsigned i = 0; shape == 1 && i <= draw_below(t, 4); i++) {
    static const unsigned distances[] = {0, 24, 53, 11, 23, 52};
    unsigned down = i ? distances[draw_below(t, COUNT_OF(distances))] : 0;
    bitset_add(words, i == 3 || down > length ? 0 : length - down);
  }
  for (unsigned i = 0; i < WORDS; i++)
    words[i] = (inverted ? ~words[i] : words[i]) & (bits > 64 * i ? low_bits(bits - 64 * i) : 0);
}

static unsigned mantissa_of(unsigned bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }

static uint64_t draw_float(bench *t, unsigned bits, bool modest) {
  unsigned precision = mantissa_of(bits);
  unsigned top = (unsigned)low_bits(bits - 1 - precision);
  uint64_t mantissa[WORDS];
  draw_integer(t, mantissa, precision);
  if (draw_below(t, 2))
    mantissa[0] = draw(t) << draw_below(t, 2) * draw_below(t, precision) & low_bits(precision);
  if (!draw_below(t, 8)) mantissa[0] = 0;
  unsigned choices[] = {top / 2 - 3 + draw_below(t, 6),
                        0,
                        draw_below(t, 3),
                        top - draw_below(t, 3),
                        top / 2 - 2 + draw_below(t, 11),
                        top / 2 + draw_below(t, MIN(140, top / 2)),
                        draw_below(t, top),
                        top / 2 - draw_below(t, MIN(30, top / 2))};
  uint64_t exponent = choices[modest ? 0 : draw_below(t, COUNT_OF(choices))];
  return (draw(t) & 1) << (bits - 1) | exponent << precision | mantissa[0];
}

static void draw_source(const trial *c, const source *s, uint64_t *words) {
  bench *t = c->t;
  draw_integer(t, words, s->narrow_bits ? s->narrow_bits : s->bits);
  if (s->kind == FLOAT || s->kind == MODEST) words[0] = draw_float(t, s->bits, s->kind == MODEST);
  if (s->kind == BELOW_WIDTH) words[0] = draw_below(t, c->bits);
  if (s->kind == EXPONENT && draw_below(t, 4)) words[0] = (uint32_t)(draw_below(t, 80) - 40);
  if (s->kind == DIVISOR && !words[0]) words[0] = 1;
}

static ir_value build_source(const trial *c, unsigned i) {
  bench *t = c->t;
  const source *s = &c->sources[i];
  uint64_t words[WORDS];
  if (s->is_constant) {
    draw_source(c, s, words);
    return ir_const(t->b.f, s->bits, words[0]);
  }
  for (unsigned item = 0; item < t->items; item++) {
    draw_source(c, s, words);
    memcpy(t->input + item * t->record_bytes + i * SLOT_BYTES, words, SLOT_BYTES);
  }
  unsigned bits = s->narrow_bits ? s->narrow_bits : s->bits;
  ir_value loaded =
      ir_load(&t->b, in_record, t->record, (int32_t)(i * SLOT_BYTES), (unsigned)align_up(bits, 8));
  return ir_resize(&t->b, s->is_signed ? IR_SEXT : IR_ZEXT, s->bits, ir_resize(&t->b, IR_ZEXT, bits, loaded));
}

static double real_of(uint64_t pattern, unsigned bits) {
  unsigned precision = mantissa_of(bits);
  int top = (int)low_bits(bits - 1 - precision);
  int exponent = (int)(pattern >> precision) & top;
  double mantissa = (double)(pattern & low_bits(precision));
  double magnitude = ldexp(mantissa + (exponent ? ldexp(1, (int)precision) : 0),
                           MAX(exponent, 1) - top / 2 - (int)precision);
  if (exponent == top) magnitude = mantissa != 0 ? NAN : INFINITY;
  return pattern >> (bits - 1) ? -magnitude : magnitude;
}

static bool is_defined(const trial *c, uint64_t first) {
  if (c->op == IR_CTLZ || c->op == IR_CTTZ) return !c->imm || first;
  if ((c->op != IR_FPTOSI && c->op != IR_FPTOUI) || c->imm) return true;
  double whole = trunc(real_of(first, c->sources[0].bits));
  double limit = ldexp(1, (int)c->bits - (c->op == IR_FPTOSI));
  return whole < limit && whole >= (c->op == IR_FPTOSI ? -limit : 0);
}

static bool is_close(const trial *c, uint64_t wanted, uint64_t found) {
  if (c->op == IR_TO_BFLOAT) return isnan(real_of(wanted << 16, 32)) && isnan(real_of(found << 16, 32));
  if (!c->gives_float) return false;
  double x = real_of(wanted, c->bits);
  double y = real_of(found, c->bits);
  if (isnan(x) || isnan(y)) return isnan(x) && isnan(y);
  if (c->tolerance > 0 && fabs(x - y) <= c->tolerance * fmax(fabs(x), 1)) return true;
  /* A result that is an ulp too low may be flushed. */
  uint64_t least_normal = 1ULL << mantissa_of(c->bits);
  if (c->flushes && c->ulps && x == 0) wanted |= least_normal;
  if (c->flushes && c->ulps && y == 0) found |= least_normal;
  return MAX(wanted, found) - MIN(wanted, found) <= c->ulps;
}

static void run_operation(job *j, void *data) {
  const trial *c = data;
  bench *t = c->t;
  bool has_constant = c->sources[0].is_constant || c->sources[1].is_constant || c->sources[2].is_constant;
  begin_kernel(t, has_constant ? values_per_trial / 4 : values_per_trial, 4 * SLOT_BYTES);
  t->b.f->flushes_f32 = c->flushes;
  ir_value srcs[3];
  unsigned count = 0;
  for (; count < 3 && c->sources[count].kind; count++) srcs[count] = build_source(c, count);
  ir_inst *inst = ir_emit(&t->b, c->op, 1, count, srcs);
  inst->imm = c->imm;
  inst->flags = c->flags;
  ir_value result = ir_new_def(t->b.f, inst, 0, c->bits);
  ir_store(&t->b, in_record, t->record, RESULT_SLOT * SLOT_BYTES,
           ir_resize(&t->b, IR_ZEXT, (unsigned)align_up(c->bits, 8), result));
  run_before_and_after(t);
  for (unsigned item = 0; item < t->items; item++) {
    unsigned long long wanted[4][WORDS];
    unsigned long long found[4][WORDS];
    memcpy(wanted, t->before + item * t->record_bytes, sizeof wanted);
    memcpy(found, t->after + item * t->record_bytes, sizeof found);
    if (!memcmp(wanted, found, sizeof found) || !is_defined(c, wanted[0][0]) ||
        is_close(c, wanted[RESULT_SLOT][0], found[RESULT_SLOT][0]))
      continue;
    for (unsigned i = 0; i < count; i++) {
      if (c->sources[i].is_constant) wanted[i][0] = ir_const_value(t->b.f, srcs[i]);
    }
    job_fail(j, "%llx %llx %llx gives %llx, not %llx (low words)", wanted[0][0], wanted[1][0], wanted[2][0],
             found[RESULT_SLOT][0], wanted[RESULT_SLOT][0]);
  }
}

static void check(trial c) {
  char description[128];
  (void)snprintf(description, sizeof description, "%s %u (%u) to %u, imm %u, flags %x%s",
                 ir_generic_ops[c.op].name, c.sources[0].bits, c.sources[0].narrow_bits, c.bits, c.imm,
                 c.flags, c.flushes ? ", flushing" : "");
  run_trial(c.t, run_operation, &c, description);
}

static void check_with_constants(trial c, unsigned source_number, unsigned constants) {
  check(c);
  c.sources[source_number].is_constant = true;
  while (constants--) check(c);
}

static const unsigned integer_widths[] = {1, 2, 8, 13, 16, 24, 32, 33, 48, 64, 65, 96, 128, 200};

static void check_division(bench *t, ir_op op, unsigned bits) {
  static const unsigned narrow[] = {0, 8, 21, 22, 24, 25, 31, 32, 33, 63};
  for (unsigned i = 0; i < (bits == 32 || bits == 64 ? COUNT_OF(narrow) : 1) && narrow[i] < bits; i++) {
    for (unsigned shape = 0; shape < (i ? 4U : 1U); shape++) {
      source x = {INTEGER, bits, narrow[i], .is_signed = shape & 1};
      source y = {DIVISOR, bits, shape & 2 ? narrow[i] : 0, .is_signed = shape & 1};
      check_with_constants((trial){t, op, bits, .sources = {x, y}}, 1, i || bits > 64 ? 2 : 12);
    }
  }
}

static void check_integers(bench *t, unsigned bits) {
  static const ir_op unary[] = {IR_ABS, IR_CTLZ, IR_CTTZ, IR_CTPOP, IR_BITREVERSE, IR_READ_FIRST_LANE};
  static const ir_op binary[] = {IR_ADD,      IR_SUB,      IR_MUL,      IR_UMULHI,  IR_SMULHI, IR_AND,
                                 IR_OR,       IR_XOR,      IR_UMIN,     IR_UMAX,    IR_SMIN,   IR_SMAX,
                                 IR_UADD_SAT, IR_SADD_SAT, IR_USUB_SAT, IR_SSUB_SAT};
  source x = {INTEGER, .bits = bits};
  for (unsigned i = 0; i < COUNT_OF(unary); i++) check((trial){t, unary[i], bits, .sources = {x}});
  for (unsigned i = 0; i < COUNT_OF(binary); i++)
    check_with_constants((trial){t, binary[i], bits, .sources = {x, x}}, 1, 1);
  for (ir_op op = IR_CTLZ; op <= IR_CTTZ; op++) check((trial){t, op, bits, {x}, .imm = 1});
  for (ir_op op = IR_UDIV; op <= IR_SREM; op++) check_division(t, op, bits);
  for (ir_op op = IR_SHL; op <= IR_ASHR; op++)
    check_with_constants((trial){t, op, bits, .sources = {x, {BELOW_WIDTH, .bits = 32}}}, 1, 4);
  for (ir_op op = IR_FSHL; op <= IR_FSHR; op++)
    check_with_constants((trial){t, op, bits, .sources = {x, x, {INTEGER, .bits = 32}}}, 2, 4);
  for (unsigned predicate = IR_EQ; predicate <= IR_SLE; predicate++)
    check((trial){t, IR_ICMP, 1, {x, x}, .imm = predicate});
  if (bits % 16 == 0) check((trial){t, IR_BSWAP, bits, .sources = {x}});
  check((trial){t, IR_SELECT, bits, .sources = {{INTEGER, .bits = 1}, x, x}});
  for (unsigned i = 0; i < COUNT_OF(integer_widths); i++) {
    unsigned to = integer_widths[i];
    if (to != bits) check((trial){t, to < bits ? IR_TRUNC : IR_SEXT, to, .sources = {x}});
  }
}

static void check_transcendentals(trial c) {
  for (c.op = IR_EXP; c.op <= IR_LOG10; c.op++) {
    c.ulps = c.op >= IR_LOG && c.op != IR_LOG2 ? 2 : 1;
    check(c);
  }
  c.flags = IR_APPROXIMATE;
  c.ulps = 100;
  for (c.op = IR_EXP; c.op <= IR_LOG10; c.op++) check(c);
  c.sources[0].kind = MODEST;
  c.tolerance = c.bits == 16 ? 1e-2 : 2e-6;
  c.ulps = 0;
  for (c.op = IR_SIN; c.op <= IR_COS; c.op++) check(c);
  c.op = IR_POW;
  c.sources[1] = c.sources[0];
  c.sources[0].narrow_bits = c.bits - 1;
  c.tolerance *= 4;
  check(c);
}

static void check_floats(bench *t, unsigned bits, bool flushes) {
  static const ir_op exact[] = {IR_FADD,         IR_FSUB,  IR_FMUL,       IR_FREM,     IR_FNEG,     IR_FABS,
                                IR_COPYSIGN,     IR_FMIN,  IR_FMAX,       IR_FMINIMUM, IR_FMAXIMUM, IR_FSAT,
                                IR_CANONICALIZE, IR_FLOOR, IR_CEIL,       IR_FTRUNC,   IR_RINT,     IR_ROUND,
                                IR_FRACT,        IR_SQRT,  IR_FREXP_MANT, IR_FMA,      IR_FMED3};
  source x = {FLOAT, .bits = bits};
  source modest = {MODEST, .bits = bits};
  trial base = {t, .bits = bits, .sources = {x}, .flushes = flushes, .gives_float = true};
  for (unsigned i = 0; i < COUNT_OF(exact); i++) {
    trial c = base;
    c.op = exact[i];
    for (int s = 0; s < ir_generic_ops[c.op].src_count; s++) c.sources[s] = x;
    if (c.op == IR_FMA && t->target.word_bits == 32) c.ulps = bits == 16;
    if (c.op != IR_FMED3 || bits != 64) check(c);
  }
  check((trial){t,
                IR_FMULADD,
                bits,
                {modest, modest, modest},
                .flushes = flushes,
                .gives_float = true,
                .tolerance = ldexp(32, -(int)mantissa_of(bits))});
  check((trial){t, IR_LDEXP, bits, {x, {EXPONENT, .bits = 32}}, .flushes = flushes, .gives_float = true});
  check((trial){t, IR_FREXP_EXP, 32, {x}, .flushes = flushes});
  check((trial){t, IR_FCLASS, 1, {x, {INTEGER, .bits = 32}}, .flushes = flushes});
  for (unsigned relations = 1; relations < IR_ANY_RELATION; relations++)
    check((trial){t, IR_FCMP, 1, {x, x}, relations, .flushes = flushes});
  for (unsigned allowed = 0; allowed <= (bits == 32 ? 6U : 0U); allowed++) {
    trial c = base;
    c.imm = allowed;
    c.ulps = allowed / 2;
    c.op = IR_SQRT;
    check(c);
    c.op = IR_FDIV;
    c.sources[1] = x;
    check_with_constants(c, 0, 4);
    check_with_constants(c, 1, 12);
  }
  for (unsigned flags = IR_RECIPROCAL; flags <= IR_APPROXIMATE; flags *= 4)
    check_with_constants((trial){t, IR_FDIV, bits, {modest, modest}, 2, flags, flushes, true, .ulps = 2}, 1,
                         12);
  if (bits < 64) check_transcendentals(base);
}

static void check_conversions(bench *t, unsigned bits, bool flushes) {
  source x = {FLOAT, .bits = bits};
  for (unsigned to = 16; to <= t->target.word_bits; to *= 2) {
    if (to != bits) check((trial){t, IR_FCONVERT, to, {x}, .flushes = flushes, .gives_float = true});
  }
  if (bits > 16 && !flushes) check((trial){t, IR_TO_BFLOAT, 16, .sources = {x}});
  for (unsigned i = 0; i < COUNT_OF(integer_widths); i++) {
    unsigned width = integer_widths[i];
    for (unsigned variant = 0; variant < 4; variant++) {
      check((trial){t, variant & 1 ? IR_FPTOSI : IR_FPTOUI, width, {x}, variant / 2, .flushes = flushes});
      source whole = {INTEGER, width, width > 32 && variant / 2 ? 32 : 0, .is_signed = i & 1};
      check((trial){t, variant & 1 ? IR_SITOFP : IR_UITOFP, bits, {whole}, .flushes = flushes});
    }
  }
}

static void check_target(bench *t) {
  for (unsigned i = 0; i < COUNT_OF(integer_widths); i++) check_integers(t, integer_widths[i]);
  for (unsigned bits = 16; bits <= t->target.word_bits; bits *= 2) {
    for (unsigned flushes = 0; flushes <= (bits == 32); flushes++) {
      check_floats(t, bits, flushes);
      check_conversions(t, bits, flushes);
    }
  }
}

int main(int argc, char **argv) {
  if (argc > 1) values_per_trial = (unsigned)strtoul(argv[1], NULL, 10);
  return run_on_every_target(check_target);
}
