/* What the files of the scheduler share.
 *
 * An ALU instruction's slot is the channel of its result, and its read ports depend on the registers of its
 * sources. So one walk forms groups and clauses and allocates registers: a value gets its register when its
 * instruction is placed. The walk leaves the function as it is, and is repeated after spilling if the
 * registers run out. A register is 4 * GPR + channel. */
#ifndef WK_R600_SCHEDULE_SCHEDULER_H
#define WK_R600_SCHEDULE_SCHEDULER_H

#include "r600/schedule/clauses.h"

/* The phis of a block are not live into it; their sources are live out of its predecessors. */
typedef struct r600_live {
  u32_vec in, out;
} r600_live;

/* Values that must share a GPR. The first to be defined reserves the channels of all. */
typedef struct r600_quad {
  uint8_t channels;
  bool is_placed;
  uint8_t gpr;
  ir_value members[R600_CHANNELS];
} r600_quad;

typedef struct r600_value {
  r600_quad *quad;
  ir_value phi;       /* one that it is a source of */
  uint32_t uses_left; /* in this block, and one more if it is live out */
  uint32_t node;      /* of its instruction in the block */
  uint32_t group;     /* the serial number of the group that can forward it */
  uint16_t reg, hint; /* REG_NONE until known; a phi's hint is the register of its first source */
  uint8_t channel;    /* in the quad */
  uint8_t slot;       /* that forwards it */
} r600_value;

typedef struct r600_registers {
  uint64_t free[R600_CHANNELS][2];
  unsigned taken;
} r600_registers;

/* The options of the pass. */
typedef struct r600_policy {
  unsigned window;
  unsigned fetch_clause, alu_clause; /* their greatest lengths */
} r600_policy;

typedef struct scheduler {
  const chip *chip;
  r600_policy policy;
  ir_function *f;
  const r600_live *live;
  r600_value *values;
  r600_registers registers;
  unsigned gprs;        /* the highest in use plus one */
  unsigned gprs_wanted; /* no instruction moves up at the price of more than these */
  bool is_out_of_registers;
  r600_writer out;
} scheduler;

/* live.c, quads.c, order.c, spill.c */
r600_live *r600_find_live(const ir_function *f);
/* Gives values their quads, and copies those that cannot be where an instruction needs them. */
r600_value *r600_claim_quads(ir_function *f);
/* Leaves in each instruction's mark how many values are live in front of it, and returns the most. A block
 * with more than `harmless` is first reordered, if that lowers its count. */
unsigned r600_measure_pressure(ir_function *f, const r600_live *live, unsigned harmless);
/* Keeps values in scratch memory until about `most` are live at a time. */
void r600_spill(ir_function *f, const r600_live *live, unsigned most);

/* registers.c */
enum { R600_ANY_CHANNEL = 15 };
void r600_take(scheduler *k, unsigned reg);
/* Frees all but the block's live-in values, and gives its phis and parameters their registers. */
void r600_enter_block(scheduler *k, const ir_block *block);
/* Counts off the uses of some sources, and frees those that die; the second undoes the count alone. */
void r600_use(scheduler *k, const ir_operand *srcs, unsigned count);
void r600_unuse(scheduler *k, const ir_operand *srcs, unsigned count);
/* A free register for `v` in one of `channels`, if it can be in one of `preferred`; else REG_NONE. */
unsigned r600_choose(const scheduler *k, ir_value v, unsigned channels, unsigned preferred);
/* The lowest GPR with `count` free channels, as its first register, or REG_NONE. */
unsigned r600_choose_gpr(const scheduler *k, unsigned count);
bool r600_is_free(const scheduler *k, unsigned reg);
void r600_assign(scheduler *k, ir_value v, unsigned reg);

/* issue_alu.c, issue_memory.c: each adds to the scheduler's output, unless that needs a GPR from `gpr_limit`
 * on. */
typedef enum r600_issue { R600_REFUSED, R600_ISSUED, R600_HALF_ISSUED } r600_issue;
/* Into the open group. What is half issued must be finished as the first of the next group. */
r600_issue r600_issue_alu(scheduler *k, const ir_inst *inst, unsigned gpr_limit);
void r600_finish_alu(scheduler *k, const ir_inst *inst);
bool r600_issue_fetch(scheduler *k, const ir_inst *inst, unsigned gpr_limit);
bool r600_issue_control(scheduler *k, const ir_inst *inst, unsigned gpr_limit);

/* list.c, copies.c */
void r600_schedule_block(scheduler *k, const ir_block *block);
/* Appends to each predecessor the moves that the block's phis need. */
void r600_copy_phi_sources(scheduler *k, const ir_block *block);

#endif
