/* Random expressions, dense in the shapes that folds and combines look for, give the same on the interpreter
 * before and after `simplify`. They are emitted past the builder, which would fold them first. Known bits
 * are checked against the same runs. An argument sets the number of seeds. */
#include <stdio.h>
#include <stdlib.h>

#include "ir/cfg.h"
#include "ir/evaluate.h"
#include "ir/interp.h"
#include "ir/known_bits.h"
#include "ir/type.h"
#include "ir/verify.h"
#include "opt/passes.h"

enum { LANES = 24, INPUTS = 3, OUTPUTS = 3, OPERATIONS = 10, CELLS = 2 * INPUTS + OUTPUTS };

typedef struct trial {
  uint64_t state;
  ir_builder b;
  u32_vec integers, floats;
  unsigned float_bits;
  ir_value outputs[OUTPUTS];
  bool is_float[OUTPUTS];
  buffer listing;
} trial;

static uint64_t random_bits(trial *t) {
  uint64_t x = t->state += 0x9e3779b97f4a7c15ULL;
  x = (x ^ x >> 31) * 0xd6e8feb86659fd93ULL;
  x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
  return x ^ x >> 32;
}

static unsigned below(trial *t, size_t limit) { return (unsigned)(random_bits(t) % limit); }
#define PICK(t, type, ...) ((const type[]){__VA_ARGS__})[below(t, COUNT_OF(((const type[]){__VA_ARGS__})))]

static unsigned edge_count(trial *t) {
  return PICK(t, unsigned, 0, 1, 2, 5, 7, 8, 15, 16, 23, 24, 30, 31, 32, 33, 63);
}

static uint64_t edge_integer(trial *t) {
  uint64_t mask = low_bits(edge_count(t));
  switch (below(t, 7)) {
  case 0: return mask;
  case 1: return ~mask;
  case 2: return mask + 1;
  case 3: return random_bits(t) & mask;
  case 4: return mask << edge_count(t);
  case 5: return below(t, 5) - 2ULL;
  default: return random_bits(t);
  }
}

/* Never a signalling NaN, on which minima and maxima have a choice. */
static uint64_t edge_float(trial *t) {
  unsigned bits = t->float_bits;
  uint64_t sign = (uint64_t)below(t, 2) << (bits - 1);
  if (!below(t, 8)) return sign | PICK(t, uint64_t, 1, low_bits(bits - 1));
  return sign |
         ir_encode_float(bits, PICK(t, double, 0, 0, 1, 1, 0.5, 2, 3, 0.1, 2.5, 65504, 1e-5, 1e300 * 1e300));
}

static ir_value emit(trial *t, ir_op op, unsigned bits, uint32_t imm, ir_value x, ir_value y, ir_value z) {
  ir_inst *inst = ir_emit(&t->b, op, 1, (size_t)(x != 0) + (y != 0) + (z != 0), (ir_value[]){x, y, z});
  inst->imm = imm;
  return ir_new_def(t->b.f, inst, 0, bits);
}

static ir_value recent(trial *t, const u32_vec *values) {
  unsigned back = below(t, below(t, 3) ? 2 : values->count);
  return values->at[values->count - 1 - back];
}

static ir_value resized(trial *t, ir_value v, unsigned bits) {
  unsigned from = ir_bits(t->b.f, v);
  return from == bits ? v
                      : emit(t, bits < from ? IR_TRUNC : PICK(t, ir_op, IR_ZEXT, IR_SEXT), bits, 0, v, 0, 0);
}

static ir_value integer(trial *t, unsigned bits, unsigned percent_constant) {
  if (below(t, 100) < percent_constant) return ir_const(t->b.f, bits, edge_integer(t));
  return resized(t, recent(t, &t->integers), bits);
}

static ir_value number(trial *t, unsigned percent_constant) {
  return below(t, 100) < percent_constant ? ir_const(t->b.f, t->float_bits, edge_float(t))
                                          : recent(t, &t->floats);
}

static ir_value shift_count(trial *t, unsigned bits) {
  if (bits < 32 || below(t, 4)) return ir_const(t->b.f, 32, edge_count(t) % bits);
  return integer(t, 32, 10);
}

static ir_value rejoined(trial *t, ir_value x, unsigned bits) {
  ir_inst *split = ir_emit(&t->b, IR_SPLIT, 2, 1, &x);
  ir_value halves[2];
  for (unsigned i = 0; i < 2; i++) halves[i] = ir_new_def(t->b.f, split, i, bits / 2);
  if (below(t, 2)) return halves[below(t, 2)];
  unsigned replaced = below(t, 3);
  if (replaced < 2) halves[replaced] = integer(t, bits / 2, 50);
  return emit(t, IR_COLLECT, bits, 0, halves[0], halves[1], 0);
}

static ir_value rare_integer(trial *t, ir_value x, unsigned bits) {
  ir_value y = integer(t, bits, 60);
  switch (below(t, 5)) {
  case 0: return emit(t, PICK(t, ir_op, IR_ABS, IR_CTLZ, IR_CTTZ, IR_CTPOP, IR_BITREVERSE), bits, 0, x, 0, 0);
  case 1: return emit(t, PICK(t, ir_op, IR_FSHL, IR_FSHR), bits, 0, x, y, shift_count(t, bits));
  case 2:
    y = emit(t, IR_UMAX, bits, 0, y, ir_const(t->b.f, bits, 1), 0);
    return emit(t, PICK(t, ir_op, IR_UDIV, IR_UREM, IR_SDIV, IR_SREM), bits, 0, x, y, 0);
  case 3:
    if (bits != 32) return x;
    if (below(t, 2)) return emit(t, PICK(t, ir_op, IR_UBFE, IR_SBFE), 32, 0, x, y, shift_count(t, 32));
    if (below(t, 2)) return emit(t, PICK(t, ir_op, IR_UMUL24, IR_SMUL24), 32, 0, x, y, 0);
    return emit(t, PICK(t, ir_op, IR_FIND_HIGH, IR_FIND_LOW, IR_FIND_SIGN, IR_BSWAP), 32, 0, x, 0, 0);
  default:
    return emit(t, PICK(t, ir_op, IR_UMULHI, IR_SMULHI, IR_UADD_SAT, IR_SADD_SAT, IR_USUB_SAT, IR_SSUB_SAT),
                bits, 0, x, y, 0);
  }
}

static ir_value random_integer(trial *t) {
  unsigned bits = ir_bits(t->b.f, vec_last(t->integers));
  if (!below(t, 4)) bits = PICK(t, unsigned, 1, 8, 16, 24, 32, 32, 64, 64);
  ir_value x = integer(t, bits, 12);
  unsigned kind = below(t, 12);
  if (bits == 1 && kind > 6) kind = 0;
  if (kind > 6 && kind < 10)
    return emit(t, PICK(t, ir_op, IR_SHL, IR_LSHR, IR_ASHR), bits, 0, x, shift_count(t, bits), 0);
  if (kind >= 10) return kind == 10 && bits % 2 == 0 ? rejoined(t, x, bits) : rare_integer(t, x, bits);
  ir_value y = integer(t, bits, 50);
  if (kind < 4)
    return emit(t, PICK(t, ir_op, IR_ADD, IR_SUB, IR_MUL, IR_AND, IR_AND, IR_OR, IR_XOR), bits, 0, x, y, 0);
  if (kind == 4) return emit(t, PICK(t, ir_op, IR_UMIN, IR_UMAX, IR_SMIN, IR_SMAX), bits, 0, x, y, 0);
  ir_value condition = below(t, 4) ? emit(t, IR_ICMP, 1, below(t, IR_SLE + 1), x, y, 0) : integer(t, 1, 10);
  if (kind == 5) return condition;
  return below(t, 2) ? emit(t, IR_SELECT, bits, 0, condition, x, y)
                     : emit(t, IR_SELECT, bits, 0, condition, y, x);
}

static ir_value random_float(trial *t) {
  unsigned bits = t->float_bits;
  ir_value x = number(t, 15), y = number(t, 55);
  switch (below(t, 9)) {
  case 0: return emit(t, PICK(t, ir_op, IR_FNEG, IR_FNEG, IR_FABS), bits, 0, x, 0, 0);
  case 1:
    return emit(
        t, PICK(t, ir_op, IR_FLOOR, IR_CEIL, IR_FTRUNC, IR_RINT, IR_ROUND, IR_SQRT, IR_FSAT, IR_CANONICALIZE),
        bits, 0, x, 0, 0);
  case 2: return emit(t, PICK(t, ir_op, IR_FMIN, IR_FMAX), bits, 0, x, y, 0);
  case 3: return emit(t, PICK(t, ir_op, IR_FMA, IR_FMED3), bits, 0, x, y, number(t, 50));
  case 4:
    return emit(t, PICK(t, ir_op, IR_SITOFP, IR_UITOFP), bits, 0, integer(t, PICK(t, unsigned, 32, 64), 30),
                0, 0);
  case 5:
    vec_push(&t->b.f->arena, t->integers, emit(t, IR_FCMP, 1, below(t, 16), x, y, 0));
    return below(t, 2) ? emit(t, IR_SELECT, bits, 0, vec_last(t->integers), x, y)
                       : emit(t, IR_SELECT, bits, 0, vec_last(t->integers), y, x);
  case 6: return emit(t, IR_COPYSIGN, bits, 0, x, below(t, 2) ? t->floats.at[0] : number(t, 100), 0);
  default: return emit(t, PICK(t, ir_op, IR_FADD, IR_FSUB, IR_FMUL, IR_FDIV), bits, 0, x, y, 0);
  }
}

static ir_function *empty_kernel(job *j) {
  ir_module *module = ir_module_new(j, "random");
  ir_function *f =
      ir_function_new(module, "test", ir_signature_parse(&j->arena, "amdgpu_kernel void (ptr addrspace(1))"));
  f->is_entry = true;
  vec_push(&j->arena, module->symbols,
           (ir_symbol){.name = "test", .linkage = IR_LINK_EXTERNAL, .defined = true, .function = f});
  ir_block_new(f);
  return f;
}

/* Each lane has a row of 64-bit cells: integers, floats, and then its results. */
static ir_function *random_kernel(job *j, trial *t) {
  ir_function *f = empty_kernel(j);
  ir_builder *b = &t->b;
  *b = ir_at_end(f, f->blocks.at[0]);
  ir_value rows = ir_new_def(f, ir_emit(b, IR_PARAMS, 1, 0, NULL), 0, 64);
  ir_value lane = ir_convert(b, IR_ZEXT, 64, ir_build(b, IR_INPUT, 32, IR_INPUT_LOCAL_ID_X, 0, NULL));
  ir_value row = ir_op2(b, IR_ADD, rows, ir_op2_imm(b, IR_MUL, lane, 8 * CELLS));
  ir_memory memory = {.space = IR_SPACE_GLOBAL, .align_log2 = 3};
  t->float_bits = PICK(t, unsigned, 16, 32, 32, 64);
  for (int i = 0; i < INPUTS; i++) {
    vec_push(&f->arena, t->integers, ir_load(b, memory, row, 8 * i, PICK(t, unsigned, 8, 32, 64)));
    vec_push(&f->arena, t->floats, ir_load(b, memory, row, 8 * (INPUTS + i), t->float_bits));
  }
  unsigned percent_float = PICK(t, unsigned, 0, 0, 80);
  for (unsigned i = 0; i < OPERATIONS; i++) {
    bool is_float = below(t, 100) < percent_float;
    ir_value v = is_float ? random_float(t) : random_integer(t);
    u32_vec *pool = is_float ? &t->floats : &t->integers;
    vec_push(&f->arena, *pool, v);
    t->outputs[i * OUTPUTS / OPERATIONS] = v;
    t->is_float[i * OUTPUTS / OPERATIONS] = is_float;
  }
  for (int i = 0; i < OUTPUTS; i++) {
    ir_value v = t->outputs[i];
    ir_store(b, memory, row, 8 * (2 * INPUTS + i), ir_bits(f, v) % 8 ? emit(t, IR_ZEXT, 64, 0, v, 0, 0) : v);
  }
  ir_emit(b, IR_RETURN, 0, 0, NULL);
  ir_analyse_cfg(f);
  return f;
}

typedef struct table {
  uint64_t rows[LANES][CELLS];
} table;

static table run(const ir_function *f, table cells) {
  sim_argument argument = {.kind = SIM_ARGUMENT_BUFFER, .bytes = &cells, .size = sizeof cells};
  sim_launch launch = {
      .dimensions = 1, .grid = {LANES}, .group = {LANES}, .arguments = &argument, .argument_count = 1};
  ir_verify(f, NULL);
  ir_interpret(ir_job(f), f->module, "test", &launch, 32);
  return cells;
}

static void check_known_bits(const ir_function *f, ir_value v, uint64_t actual) {
  ir_known known = ir_known_bits(f, v);
  unsigned bits = ir_bits(f, v);
  job_check(ir_job(f), !(actual & known.zeros) && !(~actual & known.ones));
  job_check(ir_job(f), sign_extend(actual, bits - ir_sign_bits(f, v) + 1) == sign_extend(actual, bits));
}

static void simplify(ir_function *f) {
  int32_t options[16];
  for (unsigned i = 0; i < simplify_pass.option_count; i++) options[i] = simplify_pass.options[i].initial;
  simplify_pass.run_on_function(NULL, f, options);
}

static void try_seed(job *j, void *data) {
  trial *t = data;
  ir_function *f = random_kernel(j, t);
  t->listing.arena = &j->arena;
  ir_print_function(&t->listing, f, NULL);
  table given = {0};
  for (unsigned lane = 0; lane < LANES; lane++) {
    for (unsigned i = 0; i < 2 * INPUTS; i++)
      given.rows[lane][i] = i < INPUTS ? edge_integer(t) : edge_float(t);
  }
  table before = run(f, given);
  for (unsigned lane = 0; lane < LANES; lane++) {
    for (unsigned i = 0; i < OUTPUTS; i++)
      check_known_bits(f, t->outputs[i], before.rows[lane][2 * INPUTS + i]);
  }
  simplify(f);
  f->properties |= IR_HAS_LEGAL_OPS;
  simplify(f);
  ir_print_function(&t->listing, f, NULL);
  table after = run(f, given);
  for (unsigned lane = 0; lane < LANES; lane++) {
    for (unsigned i = 0; i < OUTPUTS; i++) {
      unsigned long long x = before.rows[lane][2 * INPUTS + i], y = after.rows[lane][2 * INPUTS + i];
      bool both_nan = t->is_float[i] && (ir_classify_float(t->float_bits, x) &
                                         ir_classify_float(t->float_bits, y) & IR_CLASS_NAN);
      if (x != y && !both_nan) job_fail(j, "result %u of lane %u was %#llx and is %#llx", i, lane, x, y);
    }
  }
}

int main(int argc, char **argv) {
  uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 10000;
  unsigned failures = 0;
  for (uint64_t seed = 1; seed <= seeds && failures < 4; seed++) {
    job j;
    job_init(&j, allocator_default());
    trial t = {.state = seed << 32};
    if (!job_run(&j, try_seed, &t)) {
      printf("seed %llu: %s\n%s\n", (unsigned long long)seed, j.message,
             t.listing.bytes ? t.listing.bytes : "");
      failures++;
    }
    job_end(&j);
  }
  return failures != 0;
}
