/* What ALU instructions compute. An operation sees every operand widened to 64 bits, integers extended
 * and floats as doubles, so one function serves all widths and both the scalar and the vector unit. */
#ifndef WK_SIM_ALU_OPERATIONS_H
#define WK_SIM_ALU_OPERATIONS_H

#include "sim/floats.h"
#include "support/bits.h"
#include "support/job.h"

enum { MAX_LANES = 64, ALU_INPUTS = 4 };

#define each_lane(lane, mask)                                                                                \
  for (uint64_t lane##_rest = (mask), lane; lane = trailing_zeros(lane##_rest), lane##_rest;                 \
       lane##_rest &= lane##_rest - 1)

typedef union lane_value {
  uint64_t u;
  int64_t i;
  double f;
} lane_value;

typedef struct alu_values {
  unsigned count;             /* lanes to compute */
  uint64_t active;            /* those of them whose results are used */
  unsigned bits, source_bits; /* of the result and of the first source */
  unsigned variant;
  sim_rounding rounding;
  bool is_signed; /* the first source */
  bool ieee, clamp, narrow_trig;
  bool saturates, unsigned_zero; /* 8-bit floats do, and have */
  lane_value in[ALU_INPUTS][MAX_LANES], out[MAX_LANES];
  lane_value flag[MAX_LANES]; /* a carry or the like, 0 or 1 */
} alu_values;

enum operation_trait {
  SETS_FLAG = 1 << 0,       /* otherwise scc tells whether the result is nonzero */
  FLUSHES = 1 << 1,         /* denormals, whatever the mode */
  FLUSHES_F32 = 1 << 2,     /* the same, in single precision only */
  KEEPS_DENORMALS = 1 << 3, /* in its sources, whatever the mode */
  SELECTS = 1 << 4,         /* returns one of its sources, which old chips then do not flush */
  PAIRS = 1 << 5,           /* each half of the result comes from one source */
  SAVES_EXEC = 1 << 6,      /* the result goes to exec, and the old exec to the destination */
  COPIES_EXEC = 1 << 7,     /* the result goes to both */
  SWAPS = 1 << 8,           /* the first two sources change places */
  TO_HIGH_HALF = 1 << 9,
  IMMEDIATE_VARIANT = 1 << 10,  /* the instruction's immediate is the variant */
  NEGATION_VARIANT = 1 << 11,   /* a source's negation bit adds SIGNED_A or SIGNED_B to the variant */
  FROM_NUMBERED_BYTE = 1 << 12, /* the immediate picks a byte of the first source */
  TO_NUMBERED_BYTE = 1 << 13,   /* or of the result */
};

/* A pattern is opcode names separated by "|". One without "s_" or "v_" stands for both, and for "v_pk_".
 * F matches a float type, N an integer or bit type, and R a relation, which then is the variant.
 *
 * A signature is the result's type, a colon, and the sources' types:
 *   1 2      the first or second type that the pattern matched
 *   h f d    float of 16, 32 or 64 bits
 *   w u U    unsigned of 16, 32 or 64 bits
 *   s i I    signed of 16, 32 or 64 bits
 *   b        the byte that the variant numbers
 *   m        this lane's bit of a mask, or scc
 * These sources are not among the instruction's operands:
 *   o k e l  the old value of the result; the 16-bit immediate; exec; the lane's number */
typedef struct operation {
  const char *pattern, *signature;
  void (*compute)(alu_values *x);
  uint16_t traits; /* operation_trait */
  uint16_t variant;
} operation;

enum { SIGNED_A = 1 << 8, SIGNED_B = 1 << 9 };

/* A relation is the set of outcomes that make it true. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8 };

/* Each ends with a null pattern. The first match wins. */
extern const operation sim_integer_operations[], sim_float_operations[];

#define LANE_SOURCES                                                                                         \
  const lane_value a = x->in[0][i], b = x->in[1][i], c = x->in[2][i];                                        \
  (void)a, (void)b, (void)c

/* Defines an operation by its result in one lane, from sources `a`, `b` and `c`. Cheap ones run over all
 * lanes, as a loop that vectorises; costly ones skip the inactive. */
#define CHEAP(name, member, ...)                                                                             \
  static void name(alu_values *x) {                                                                          \
    const unsigned count = x->count, bits = x->bits, variant = x->variant;                                   \
    (void)bits, (void)variant;                                                                               \
    for (size_t i = 0; i < count; i++) {                                                                     \
      LANE_SOURCES;                                                                                          \
      x->out[i].member = (__VA_ARGS__);                                                                      \
    }                                                                                                        \
  }

#define COSTLY(name, member, ...)                                                                            \
  static void name(alu_values *x) {                                                                          \
    for (uint64_t rest = x->active; rest; rest &= rest - 1) {                                                \
      unsigned i = trailing_zeros(rest);                                                                     \
      LANE_SOURCES;                                                                                          \
      x->out[i].member = (__VA_ARGS__);                                                                      \
    }                                                                                                        \
  }

#endif
