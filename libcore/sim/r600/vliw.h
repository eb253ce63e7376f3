/* The R600 core: a control-flow program that starts clauses of ALU groups and of fetches.
 *
 * The hardware runs clauses in order and interlocks nothing within one, so most of its rules are about the
 * shape of a group or a clause. Those are checked when a wave first reaches it. Registers carry poison as
 * they do on GCN. */
#ifndef WK_SIM_R600_VLIW_H
#define WK_SIM_R600_VLIW_H

#include "r600/isa/isa.h"
#include "sim/alu/lanes.h"
#include "sim/alu/plan.h"
#include "sim/cost.h"
#include "sim/image.h"
#include "sim/shader.h"

enum { CHANNELS = 4, KCACHE_WINDOWS = 4, KCACHE_WINDOW_SIZE = 32, QUEUE_DEPTH = 32 };

/* Where the cost model sees the memories that have no global address. */
#define TRACED_SCRATCH (1ULL << 40)
#define TRACED_CONSTANTS (1ULL << 41)

/* Selects that isa.h has no name for. */
enum {
  SELECT_MASK_HIGH = 229,
  SELECT_MASK_LOW = 230,
  SELECT_WAVE_ID = 231,
  SELECT_SIMD_ID = 232,
  SELECT_ENGINE_ID = 233,
  SELECT_WAVE_IN_GROUP = 235,
  SELECT_WAVES_IN_GROUP = 236,
};

/* What becomes of an operation's result. */
typedef enum slot_kind {
  SLOT_VALUE,
  SLOT_FLAG,      /* its carry */
  SLOT_SET_FLOAT, /* 1.0 if true */
  SLOT_SET_MASK,  /* all ones if true */
  SLOT_SELECT,    /* it compares the first source with zero, and picks one of the others */
  SLOT_PREDICATE,
  SLOT_KILL,
  SLOT_INDEX,
  SLOT_DOT,      /* summed over the vector slots */
  SLOT_MAXIMUM,  /* likewise */
  SLOT_ADD_NEXT, /* plus the result of the next channel */
  SLOT_CUBE,
  SLOT_INTERPOLATE,
  SLOT_LDS,
  SLOT_BARRIER,
  SLOT_NOTHING,
} slot_kind;

typedef struct slot_meaning {
  bool bound;
  slot_kind kind;
  uint8_t omod; /* that the opcode implies */
  alu_plan plan;
} slot_meaning;

typedef struct vliw_group {
  r600_group code;
  uint32_t address;
  uint8_t slots[R600_MAX_SLOTS];
  const slot_meaning *meanings[R600_MAX_SLOTS];
} vliw_group;

/* A control-flow instruction with its clause. */
typedef struct vliw_step {
  r600_cf cf;
  uint32_t address, next;
  r600_kcache windows[KCACHE_WINDOWS];
  vec(vliw_group) groups;
  vec(r600_fetch) fetches;
} vliw_step;

typedef struct stack_frame {
  uint64_t active;
  bool is_loop;
  uint64_t outer_broken, outer_continued;
} stack_frame;

/* What lasts for one ALU clause. */
typedef struct clause_state {
  bool open;
  uint32_t next_group;
  uint64_t lanes, next_active; /* those that run it, and those that will be active after it */
  uint64_t predicate, predicate_poison;
  bool has_index;
  uint8_t forwarded; /* a bit for each slot of the last group that left a result */
  uint32_t queue_head, queue_tail;
  vector_register index, previous[R600_MAX_SLOTS];
  vector_register queue[QUEUE_DEPTH][2];
} clause_state;

typedef struct vliw_wave {
  unsigned number;
  uint32_t first_item; /* of a shader's items */
  uint32_t pc;
  uint64_t clock;
  bool ended, at_barrier;
  uint64_t present, valid, active;
  uint64_t broken, continued; /* in the innermost loop */
  vec(stack_frame) stack;
  unsigned pushes, loops;
  unsigned exported, exports_done; /* a bit for each type */
  bool scratch_unacknowledged, scratch_unmarked;
  sim_region scratch;
  vector_register *gprs; /* four for each register */
  clause_state clause;
} vliw_wave;

/* What a returning atomic leaves for a later fetch. */
typedef struct returned_value {
  uint32_t index, value, poison;
  unsigned wave, lane;
  bool marked, acknowledged, contested;
} returned_value;

typedef struct vliw {
  dispatch *dispatch;
  arena *arena;
  const chip *chip;
  const object_function *program;
  unsigned wave_size, gprs;
  sim_region image;
  const uint8_t *code;
  uint32_t code_slots; /* pairs of words */
  vliw_step **steps;   /* for each of those */
  slot_meaning meanings[R600_OP_COUNT];

  uint32_t group_id[3];
  vliw_wave *waves;
  unsigned wave_count;
  sim_region lds;
  vec(returned_value) returned;
  uint64_t steps_left;
  cost_model *cost;

  /* What a fault names. The last three may be null. */
  const vliw_wave *wave;
  const vliw_step *step;
  const vliw_group *group;
  const r600_alu *alu;
  const r600_fetch *fetch;

  alu_workspace workspace;
} vliw;

static inline vector_register *vliw_gpr(const vliw_wave *w, unsigned gpr, unsigned channel) {
  return &w->gprs[gpr * CHANNELS + channel];
}

static inline bool vliw_is_compute(const vliw *v) { return v->program->stage == ABI_STAGE_KERNEL; }

/* run.c */
_Noreturn void vliw_fault(const vliw *v, const char *format, ...) PRINTF_LIKE(2);
/* The lane's value, which must be defined since it is used as `use`. */
uint32_t vliw_defined(const vliw *v, const vector_register *r, uint64_t lane, const char *use);
void vliw_count_step(vliw *v, uint64_t *counter);

/* decode.c */
const vliw_step *vliw_decode(vliw *v, uint32_t address);
void vliw_check_gpr(const vliw *v, unsigned gpr);

/* ports.c */
void vliw_check_group(vliw *v, const vliw_step *s, const vliw_group *group);
/* Which window a select reads, or -1. */
int vliw_window_of(unsigned select);

/* meanings.c: null if the simulator does not have the opcode. */
const slot_meaning *vliw_meaning(vliw *v, r600_op op);

/* flow.c: runs one control-flow instruction, or a clause up to a barrier. */
void vliw_advance(vliw *v, vliw_wave *w);

/* groups.c */
void vliw_run_group(vliw *v, vliw_wave *w, const vliw_group *group);

/* sources.c */
void vliw_read_source(vliw *v, const vliw_wave *w, const r600_source *source, uint64_t lanes,
                      vector_register *to);
/* The register that a relative operand reaches in one lane. */
unsigned vliw_indexed_gpr(const vliw *v, const vliw_wave *w, unsigned base, uint64_t lane);
float vliw_parameter(const vliw *v, unsigned select, shader_term term, unsigned channel);

/* fetches.c */
void vliw_run_fetch(vliw *v, vliw_wave *w, const r600_fetch *fetch, uint64_t lanes);
/* The image that the launch gives as the input of that name and number. */
surface vliw_surface(const vliw *v, const char *name, unsigned number);
/* A constant buffer's bytes as a region. */
sim_region vliw_constants(const vliw *v, unsigned bank);

/* timing.c: each follows what it times. A step is a control-flow instruction with its clause. */
void vliw_time_group(const vliw *v, vliw_wave *w);
/* Returns its latency. */
unsigned vliw_time_fetch(const vliw *v);
void vliw_time_step(const vliw *v, vliw_wave *w);
void vliw_time_barrier(const vliw *v);

/* writes.c */
bool vliw_has_lds_op(r600_op op);
void vliw_run_lds(vliw *v, vliw_wave *w, const r600_alu *alu, const vector_register sources[3],
                  uint64_t lanes);
void vliw_run_rat(vliw *v, vliw_wave *w, const r600_cf *cf, uint64_t lanes);
void vliw_run_scratch(vliw *v, vliw_wave *w, const r600_cf *cf, uint64_t lanes);
void vliw_run_export(vliw *v, vliw_wave *w, const r600_cf *cf, uint64_t lanes);
/* Fails on any other instruction. */
void vliw_run_stream(const vliw *v, const vliw_wave *w, const r600_cf *cf, uint64_t lanes);
void vliw_acknowledge(vliw *v, vliw_wave *w);
/* Where an element of a lane's scratch memory is. */
uint64_t vliw_scratch_offset(const vliw *v, const vliw_wave *w, uint64_t lane, uint64_t element,
                             unsigned dwords);

#endif
