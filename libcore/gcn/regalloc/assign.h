/* The state that the parts of register assignment share. Registers are numbered within the bank. */
#ifndef WK_GCN_REGALLOC_ASSIGN_H
#define WK_GCN_REGALLOC_ASSIGN_H

#include "gcn/regalloc/regalloc.h"

enum { NOWHERE = BANK_SIZE };

/* Values that some instruction wants in consecutive registers. */
typedef struct tuple {
  const ir_operand *members;
  uint32_t position; /* of that instruction */
  uint16_t size;
  uint16_t base; /* NOWHERE until the first member is placed */
} tuple;

typedef struct value_state {
  uint32_t defined_at, last_used_at; /* positions, taking no account of loops */
  ir_value feeds;                    /* a phi or a tied result whose register it had best share */
  uint32_t tuple;                    /* its first one, plus one */
  uint16_t tuple_offset;
  uint16_t fixed; /* the register that its first fixed use wants, plus one */
  uint16_t home;  /* the register that it is or was last in, plus one */
} value_state;

/* An instruction's mark is its position, above a bit for each bank that it has an operand in. The bit of
 * IR_BANK_NONE says instead that it is plain: a machine instruction with one result and no constraint. */
enum { MARK_BANK_BITS = GCN_BANKS, MARK_PLAIN = 1 << IR_BANK_NONE };

static inline uint32_t position_of(const ir_inst *inst) { return inst->mark >> MARK_BANK_BITS; }
static inline bool touches_bank(const ir_inst *inst, ir_bank bank) { return inst->mark >> bank & 1; }

static inline bool is_plain(const ir_inst *inst) { return inst->mark & MARK_PLAIN; }

struct affinities {
  value_state *values;
  vec(tuple) tuples;
};

typedef struct assignment {
  ir_function *f;
  const liveness *live;
  ir_bank bank;
  unsigned base;
  bankset allowed; /* by the budget */
  bankset usable;  /* those of them that cost no more waves than pressure does */
  bankset cheap;   /* need no saving in the prologue */
  bankset safe;    /* survive every call */
  bankset free, written;
  uint32_t now;
  unsigned reached; /* no register from this one on has held a value */
  ir_value holder[BANK_SIZE];
  ir_value content[BANK_SIZE]; /* also of free registers, as far as this block has shown */
  /* A register is promised to a tuple's member or a phi's source that is defined at this position. */
  uint32_t promised_until[BANK_SIZE];
  value_state *values;
  tuple *tuples;
} assignment;

static inline unsigned home_of(const assignment *a, ir_value v) { return a->values[v].home - 1U; }

static inline void occupy(assignment *a, unsigned reg, ir_value v) {
  a->holder[reg] = a->content[reg] = v;
  a->values[v].home = (uint16_t)(reg + 1);
  bankset_remove(&a->free, reg);
}

static inline void vacate(assignment *a, unsigned reg) {
  a->holder[reg] = 0;
  if (bankset_has(&a->usable, reg)) bankset_add(&a->free, reg);
}

static inline unsigned tuple_alignment(const assignment *a, unsigned size) {
  if (size == 1) return 1;
  if (a->bank == IR_BANK_SCALAR) return size == 2 ? 2 : 4;
  return chip_has(gcn_of(a->f)->chip, FEATURE_ALIGNED_VGPRS) ? 2 : 1;
}

/* The registers that a run of `size` may use. vcc is no part of a longer one. */
static inline bool is_valid_run(const assignment *a, unsigned first, unsigned size) {
  return !(first & (tuple_alignment(a, size) - 1)) &&
         (size <= 2 || a->bank != IR_BANK_SCALAR || first + size <= REG_VCC);
}

typedef struct move {
  ir_value value;
  uint16_t from, to; /* a constant comes from NOWHERE */
} move;

typedef vec(move) move_vec;

/* affinity.c */

/* The first of `size` registers of `room` for these results, or NOWHERE. */
unsigned choose_registers(assignment *a, const ir_operand *defs, unsigned size, bankset room,
                          unsigned fallback);
/* The same for one result and all free registers, of which there must be one. */
unsigned choose_free_register(assignment *a, const ir_operand *def, unsigned fallback);
/* Where the value's tuple has been placed, or NOWHERE. */
unsigned place_in_tuple(const assignment *a, ir_value v);
/* Lets the rest of the value's tuple follow it to `reg`, unless the tuple has a place already. */
void anchor_tuple(assignment *a, ir_value v, unsigned reg);

/* constrain.c */

/* Meets all of the instruction's constraints, with one parallel copy in front of it. Afterwards every
 * operand has its register, and the file holds what lives through the instruction. */
void satisfy_constraints(assignment *a, ir_inst *inst);

/* assign.c */

void emit_moves(assignment *a, ir_inst *before, const move_vec *moves);
/* Gives up waves for more registers, and fails if the budget has no more. */
void require_more_registers(assignment *a);

#endif
