/* What the files of the expansion share.
 *
 * An expansion builds in front of the instruction and returns the value that replaces its result. It may
 * use any operation at any width, as long as it is simpler: the walk visits what was built. */
#ifndef WK_EXPAND_EXPANDER_H
#define WK_EXPAND_EXPANDER_H

#include "expand/target.h"
#include "ir/build.h"
#include "ir/known_bits.h"

typedef struct expander {
  ir_function *f;
  const expand_target *target;
  ir_builder b;
  ir_inst *inst;               /* the one being expanded */
  bool quiets_min_max;         /* the sources of fmin and fmax must not be signalling NaNs */
  vec(const ir_value *) limbs; /* by wide value */
  vec(ir_inst *) wide_phis;
  ir_block_vec new_blocks; /* made by this expansion, each after its dominators */
} expander;

static inline unsigned width_of(const expander *e, ir_value v) { return ir_bits(e->f, v); }
static inline bool is_wide(const expander *e, unsigned bits) { return bits > e->target->word_bits; }

static inline bool takes(const expander *e, unsigned op, unsigned bits) {
  unsigned width = bits == 32   ? WIDTH_32
                   : bits == 64 ? WIDTH_64
                   : bits == 1  ? WIDTH_1
                   : bits == 16 ? WIDTH_16
                                : WIDTH_OTHER;
  return (e->target->widths[op] & width) && !is_wide(e, bits);
}

/* The instruction being expanded. */
static inline ir_value source(const expander *e, unsigned i) { return ir_src(e->inst, i); }
static inline unsigned result_bits(const expander *e) { return width_of(e, ir_def(e->inst, 0)); }
_Noreturn void expand_refuse(const expander *e);

/* Short forms of the builder. No call should have two arguments that build: C leaves their order open. */
static inline ir_value op1(expander *e, ir_op op, ir_value x) { return ir_op1(&e->b, op, x); }
static inline ir_value op2(expander *e, ir_op op, ir_value x, ir_value y) { return ir_op2(&e->b, op, x, y); }
static inline ir_value op3(expander *e, ir_op op, ir_value x, ir_value y, ir_value z) {
  return ir_op3(&e->b, op, x, y, z);
}
static inline ir_value op_imm(expander *e, ir_op op, ir_value x, uint64_t y) {
  return ir_op2_imm(&e->b, op, x, y);
}
static inline ir_value dword(expander *e, uint32_t constant) { return ir_const(e->f, 32, constant); }
static inline ir_value zero_like(expander *e, ir_value x) { return ir_const(e->f, width_of(e, x), 0); }
static inline ir_value negate(expander *e, ir_value x) { return op2(e, IR_SUB, zero_like(e, x), x); }
static inline ir_value select_if(expander *e, ir_value condition, ir_value if_true, ir_value if_false) {
  return ir_select(&e->b, condition, if_true, if_false);
}
static inline ir_value compare(expander *e, ir_int_predicate predicate, ir_value x, ir_value y) {
  return ir_icmp(&e->b, predicate, x, y);
}
static inline ir_value is_nonzero(expander *e, ir_value x) { return compare(e, IR_NE, x, zero_like(e, x)); }
static inline ir_value convert(expander *e, ir_op op, unsigned bits, ir_value x) {
  return ir_convert(&e->b, op, bits, x);
}
static inline ir_value resize(expander *e, ir_op extension, unsigned bits, ir_value x) {
  return ir_resize(&e->b, extension, bits, x);
}
static inline ir_value join(expander *e, ir_value low, ir_value high) {
  return ir_collect(&e->b, 2, (ir_value[]){low, high});
}
/* All ones if `x` is negative, else zero. */
static inline ir_value sign_mask(expander *e, ir_value x) {
  return op_imm(e, IR_ASHR, x, width_of(e, x) - 1);
}
static inline ir_value negate_if(expander *e, ir_value mask, ir_value x) {
  return op2(e, IR_SUB, op2(e, IR_XOR, x, mask), mask);
}

/* loop.c: a loop of one block, put where the builder stands. The builder then builds its body, and after
 * loop_end what follows it. With an `enter` condition, no value of the body may be used behind it. */
typedef struct expand_loop {
  ir_block *body, *exit;
} expand_loop;

expand_loop loop_begin(expander *e, ir_value enter);
ir_value loop_variable(expander *e, const expand_loop *loop, ir_value initial);
void loop_update(expander *e, ir_value variable, ir_value next);
void loop_end(expander *e, const expand_loop *loop, ir_value again);

/* limbs.c: a value of any width as dwords, lowest first. Bits past the width are undefined. */
static inline unsigned limb_count(unsigned bits) { return (bits + 31) / 32; }
/* A value that no code defines, and of which the folder can tell nothing. */
ir_value opaque_value(expander *e, unsigned bits);
ir_value *new_limbs(expander *e, unsigned count);
const ir_value *limbs_of(expander *e, ir_value v);
/* A copy, extended with IR_ZEXT or IR_SEXT to fill `count` limbs. */
ir_value *extended_limbs(expander *e, ir_value v, ir_op extension, unsigned count);
/* The array must not change afterwards. */
ir_value from_limbs(expander *e, unsigned bits, const ir_value *limbs);

/* Reads values of any widths from the bits of others, laid end to end. */
typedef struct bit_reader {
  const ir_value *next;
  ir_value current;
  const ir_value *limbs;
  unsigned position, size;
} bit_reader;

ir_value read_bits(expander *e, bit_reader *reader, unsigned bits);
/* Replaces each result of the instruction with the next bits of `values`. */
void replace_results(expander *e, const ir_value *values);
ir_value *source_values(expander *e, unsigned first);

/* wide.c */
ir_value expand_wide_phi(expander *e);
void finish_wide_phis(expander *e);
ir_value expand_by_limb(expander *e);
ir_value expand_wide_resize(expander *e);
ir_value expand_wide_sum(expander *e);
ir_value expand_wide_product(expander *e);
ir_value expand_wide_shift(expander *e);
ir_value expand_wide_compare(expander *e);

/* integer.c, divide.c */
ir_value expand_integer(expander *e);
ir_value expand_pick(expander *e);
ir_value expand_integer_division(expander *e);

/* float.c */
static inline unsigned mantissa_bits(unsigned bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }
static inline int exponent_bias(unsigned bits) { return bits == 16 ? 15 : bits == 32 ? 127 : 1023; }
/* The nearest float of that width. It must not be denormal. */
ir_value real(expander *e, unsigned bits, double constant);
/* Infinity if that is too large. */
ir_value real_power_of_two(expander *e, unsigned bits, int exponent);
static inline ir_value fop_imm(expander *e, ir_op op, ir_value x, double y) {
  return op2(e, op, x, real(e, width_of(e, x), y));
}
static inline ir_value fcompare_imm(expander *e, unsigned relations, ir_value x, double y) {
  return ir_fcmp(&e->b, relations, x, real(e, width_of(e, x), y));
}
/* z - x * y, rounded once. */
static inline ir_value residual(expander *e, ir_value z, ir_value x, ir_value y) {
  return op3(e, IR_FMA, op1(e, IR_FNEG, x), y, z);
}
static inline ir_value exponent_of(expander *e, ir_value x) { return convert(e, IR_FREXP_EXP, 32, x); }
/* Whether a float could reach the hardware's own functions as a denormal, which they would read as zero. */
bool may_be_denormal(const expander *e, ir_value x);
/* The same operation on floats of `bits` bits, rounded back. */
ir_value in_wider_float(expander *e, unsigned bits);
void quiet_sources(expander *e);
ir_value expand_float(expander *e);

/* bit_counts.c: ctpop, the searches and the reversals at 32 bits. */
ir_value expand_dword_bits(expander *e);

/* float_fields.c: ldexp, frexp and fma on the bits of floats, in a function that flushes denormals. */
ir_value expand_by_fields(expander *e);
ir_value expand_fclass(expander *e);

/* float_divide.c, transcendental.c, convert.c */
ir_value expand_fdiv(expander *e);
ir_value expand_sqrt(expander *e);
ir_value expand_frem(expander *e);
ir_value expand_transcendental(expander *e);
bool is_legal_conversion(const expander *e, const ir_inst *inst);
ir_value expand_conversion(expander *e);

/* memory.c, copy.c, atomic.c */
/* The widest of 4, 2 and 1 bytes that one access may have, `offset` bytes on. */
unsigned access_unit(const expander *e, ir_memory memory, uint64_t offset);
ir_memory memory_at(ir_memory memory, uint64_t offset);
ir_value cast_space(expander *e, ir_value address, unsigned from, unsigned to, unsigned bits);
bool is_legal_access(const expander *e, const ir_inst *inst);
void expand_access(expander *e);
void expand_copy(expander *e);
bool is_legal_atomic(const expander *e, const ir_inst *inst);
ir_value expand_atomic(expander *e);

/* freeze.c: true if there were any. The function then needs a sweep. */
bool expand_freezes(ir_function *f);

/* wave_sync.c */
bool needs_replay(const expander *e, const ir_inst *inst);
void expand_replay(expander *e);

/* buffer.c: for an access that is legal but for its wide address. */
void expand_buffer_access(expander *e);

#endif
