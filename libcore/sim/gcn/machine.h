/* The GCN core: the state of one work-group's waves, and instructions decoded into steps.
 *
 * A step takes effect at once, memory operations too. What hardware would do later is modelled by
 * refusing to touch a register too early (counters.c and hazards.c).
 *
 * Every register bit has a poison bit, which is set while its value is undefined. */
#ifndef WK_SIM_GCN_MACHINE_H
#define WK_SIM_GCN_MACHINE_H

#include "gcn/isa/isa.h"
#include "sim/alu/lanes.h"
#include "sim/dispatch.h"
#include "sim/gcn/alu.h"
#include "sim/gcn/counters.h"
#include "sim/gcn/hazards.h"
#include "sim/gcn/model.h"
#include "sim/gcn/timing.h"

#define SHARED_APERTURE 0x1000000000000ULL
#define PRIVATE_APERTURE 0x2000000000000ULL

enum mode_field {
  MODE_ROUND_32 = 0,
  MODE_ROUND_16_64 = 2,
  MODE_DENORMALS_32 = 4,
  MODE_DENORMALS_16_64 = 6,
  MODE_DX10_CLAMP = 8,
  MODE_IEEE = 9,
  MODE_FP16_OVERFLOW = 23,
  MODE_INDEXING = 27,
};

typedef enum wave_state { WAVE_RUNNING, WAVE_AT_BARRIER, WAVE_BLOCKED, WAVE_ENDED } wave_state;

/* So that absent operands need no branch, the zero registers are always zero and defined, and nothing reads
 * the sink. The scalar ones are pairs of numbers that encode constants, and the vector one is the row before
 * v0. */
enum { ZERO_SCALARS = 192, SINK_SCALARS = 194, ZERO_VECTOR = REG_VGPR0 - 1 };

typedef struct call_frame call_frame;
typedef struct wave_export wave_export;
typedef struct global_share global_share;
typedef struct matrix_room matrix_room;
typedef struct matrix_shape matrix_shape;

/* What a wave's first VGPRs start with, in a group of this size. */
typedef struct item_ids {
  uint32_t group_size[3];
  unsigned lanes, registers;
  uint32_t values[3][MAX_LANES];
} item_ids;

struct wave {
  uint64_t pc; /* of the next instruction; ordinary steps leave it behind, and end no turn */
  wave_state state;
  unsigned number; /* in its group */
  uint32_t serial; /* what its stores are stamped with; consecutive within a group */
  uint64_t lanes;  /* all that the wave size has */
  uint32_t mode;
  uint32_t scalar[REG_VGPR0], scalar_poison[REG_VGPR0];
  vector_register *vector; /* from REG_VGPR0 */
  sim_region scratch;
  uint64_t barriers_signalled, barriers_awaited;
  const step *barrier; /* the last one that it reached */
  call_frame *calls;
  bool is_queued;          /* at a semaphore or a barrier of global wave sync */
  bool has_released_order; /* so later waves may use the ordered counters */
  uint64_t sync_round;     /* of that barrier */
  item_ids item_ids;
  wave_counters counters;
  wave_hazards hazards;
  wave_timing timing;
};

typedef enum step_unit {
  UNIT_SCALAR,
  UNIT_VECTOR,
  UNIT_SCALAR_MEMORY,
  UNIT_VECTOR_MEMORY,
  UNIT_LDS,
  UNIT_BRANCH,
  UNIT_OTHER,
  UNIT_COUNT
} step_unit;

/* The padding is numbers that no instruction reads and writes, so what is noted about them has no effect. */
enum { READS_AT_ONCE = 4, WRITES_AT_ONCE = 2, READ_PADDING = REG_NULL, WRITE_PADDING = REG_VGPR0 - 1 };

/* Registers one by one, in rising order of operand. The exec mask that every vector step uses is left out. */
typedef struct register_list {
  uint32_t count;
  const uint16_t *at;
  scalar_set scalars; /* the same, as far as they fit */
} register_list;

/* The first few, and perhaps padding, need neither a pointer nor a loop whose length the host must predict.
 */
#define each_first(reg, first, ...)                                                                          \
  _Pragma("GCC unroll 4") for (size_t item = 0; item < COUNT_OF(first); item++) {                            \
    size_t reg = (first)[item];                                                                              \
    __VA_ARGS__;                                                                                             \
  }

#define each_further(reg, list, at_once, ...)                                                                \
  for (size_t item = (at_once); item < (list).count; item++) {                                               \
    size_t reg = (list).at[item];                                                                            \
    __VA_ARGS__;                                                                                             \
  }

typedef void step_function(machine *m, wave *w, const step *s);
typedef struct atomic_operation atomic_operation;
typedef struct quick_plan quick_plan;
typedef struct scalar_plan scalar_plan;
typedef struct image_binding image_binding;

/* It starts at a cache line of the host, which holds all that an ordinary step needs. */
struct step {
  step_function *execute;
  step *next; /* the one that follows it in memory, once a wave has gone on to that */
  /* What binding has worked out for `execute`. */
  union {
    const quick_plan *quick; /* for each plan */
    const scalar_plan *scalar;
    image_binding *image;
    isa_waitcnt counts;
  };
  uint8_t unit; /* step_unit */
  uint8_t size;
  uint8_t plan_count;
  uint8_t wait_states; /* that it provides */
  bool is_ordinary;    /* an ALU step or a hint, with short lists, plain timing and no hazards of its own */
  uint8_t replayable_after; /* this many steps of its unit are known to make a sound run with it */
  bool has_hazards;         /* else only an alert wave needs to check it */
  bool starts_hazard;       /* beyond what every write of the vector ALU does */
  bool is_quick;            /* a load or a store that may take quick_memory.c's way */
  bool is_vector_work;      /* a vector step other than v_nop */
  step_timing timing;
  uint16_t first_reads[READS_AT_ONCE], first_writes[WRITES_AT_ONCE]; /* copies from the lists, padded */
  uint16_t variant; /* tells apart the opcodes that share `execute` */
  uint32_t traits;  /* isa_trait */
  uint32_t roles;   /* hazard_role */
  uint8_t stream;   /* of a memory instruction that is not flat */
  register_list reads, writes;
  const alu_plan *plans;
  const atomic_operation *atomic;
  const matrix_shape *matrix;
  uint8_t passes;  /* of CDNA's matrix unit */
  value_type type; /* of an atomic's elements */
  uint64_t address;
  isa_inst inst;
};

struct machine {
  dispatch *dispatch;
  arena *arena;
  const chip *chip;
  const model *model;
  unsigned wave_size;
  bool unaligned; /* the runtime lets accesses be unaligned where the chip can */
  bool replays;   /* memory instructions may be replayed after a page fault */
  object_image image;
  step **steps;                 /* for each dword of the image */
  operation_binding *bindings;  /* for each opcode */
  unsigned vgprs, agprs, sgprs; /* as the descriptor declares them; no SGPRs: the chip ignores that */
  unsigned vector_rows;
  struct {
    unsigned sgprs;
    bool vcc, flat_scratch;
  } seen; /* in the steps decoded so far */
  uint64_t scratch_base, entry;
  uint32_t initial_scalar[REG_VGPR0], initial_poison[REG_VGPR0]; /* what all waves start with */

  uint32_t group_id[3];
  wave *waves;
  unsigned wave_count;
  sim_region lds;
  uint64_t barriers_passed;
  unsigned barrier_arrivals;
  bool group_spans_caches; /* its waves see each other's global stores only once those are complete */
  call_frame *spare_frames;
  global_share *global_share; /* this and the next are null until they are needed */
  matrix_room *matrix_room;

  /* A shader's wave is a group by itself. Its exports take effect when it ends, for the surviving items. */
  uint64_t surviving;
  unsigned exported, exports_done; /* a bit for each shader_export */
  vec(wave_export) exports;

  /* What a fault names. */
  const wave *wave;
  const step *step;

  uint64_t executed[UNIT_COUNT];
  cost_model *cost;
  uint64_t alu_cycles[2];     /* for which the scalar and the vector unit have been busy */
  uint64_t barrier_clocks[2]; /* when the last wave reached the even and the odd barriers */
  alu_workspace workspace;
};

/* faults.c */
_Noreturn void machine_fault(const machine *m, const char *format, ...) PRINTF_LIKE(2);
const char *machine_register_name(const machine *m, unsigned reg);
/* "0x1a04 (main+0x4) `s_nop 0`" */
const char *machine_step_text(const machine *m, const step *s);

enum { HOST_LINE = 64 };

/* Zeroed bytes that start at a cache line of the host. */
static inline void *machine_lines(const machine *m, size_t size) {
  char *room = arena_zeroed(m->arena, size + HOST_LINE);
  return room + -(uintptr_t)room % HOST_LINE;
}

/* decode.c */
step *machine_decode(machine *m, uint64_t address);
/* Gives a decoded instruction its meaning. False if the simulator does not have it. */
bool machine_bind(machine *m, step *s);
/* Faults unless the kernel has declared this register. */
void machine_check_declared(machine *m, unsigned reg);

/* Each fills in the step and returns true if the opcode is one of its own. */
bool bind_alu(machine *m, step *s);
bool bind_control(const machine *m, step *s);
bool bind_graphics(step *s);
bool bind_lane_exchange(step *s);
bool bind_matrix(machine *m, step *s);
bool bind_global_share(step *s);
bool bind_transposing_load(step *s);
bool bind_scalar_memory(step *s);
bool bind_vector_memory(machine *m, step *s);
bool bind_image(machine *m, step *s);

typedef struct step_row {
  const char *pattern;
  step_function *execute;
  uint16_t variant;
} step_row;

/* `rows` ends with a null pattern. */
bool bind_from_rows(step *s, const step_row *rows);

/* start.c */
/* Works out what all waves start with, using one of them as room. */
void wave_prepare_launch(machine *m, wave *first);
void wave_undefine_vectors(wave *w, unsigned first, unsigned count);
/* `size` is that of the wave's group. */
void wave_start(machine *m, wave *w, const uint32_t size[3]);

/* graphics.c */
void shader_give_scalars(machine *m, wave *w);
void shader_start_wave(machine *m, wave *w);
void shader_end_wave(machine *m);

static inline bool machine_runs_shader(const machine *m) {
  return m->dispatch->kernel->stage != ABI_STAGE_KERNEL;
}

/* calls.c */
void wave_enter_call(machine *m, wave *w, uint64_t target, uint64_t return_address);
void wave_note_jump(machine *m, wave *w, uint64_t target);
void wave_drop_calls(machine *m, wave *w);

/* lanes.c: a DPP source as its readers see it. Returns the lanes that may write. */
uint64_t dpp_gather(const machine *m, const wave *w, const isa_inst *inst, const vector_register *from,
                    vector_register *to);

static inline uint64_t wave_pair(const uint32_t *registers, unsigned reg) {
  return registers[reg] | (uint64_t)registers[reg + 1] << 32;
}

static inline uint64_t wave_exec(const wave *w) { return wave_pair(w->scalar, REG_EXEC) & w->lanes; }
static inline vector_register *wave_vector(const wave *w, unsigned reg) {
  return &w->vector[(ptrdiff_t)reg - REG_VGPR0];
}

static inline void counters_wait(wave *w, stream in, unsigned outstanding) {
  wave_counters *c = &w->counters;
  if (in == STREAM_SCALAR && outstanding) return;
  if (c->issued[in] - c->done[in] <= outstanding) return;
  c->done[in] = c->issued[in] - outstanding;
  c->newly_done |= 1 << in;
}

/* registers.c */
/* Faults if exec is undefined. */
void wave_check_exec(const machine *m, const wave *w);

/* Writes one or two dwords. */
static inline void wave_set_scalar(const machine *m, wave *w, unsigned reg, unsigned dwords, uint64_t value,
                                   uint64_t poison) {
  if (reg == REG_NULL) return;
  if (dwords == 2) {
    memcpy(&w->scalar[reg], &value, sizeof value);
    memcpy(&w->scalar_poison[reg], &poison, sizeof poison);
  } else {
    w->scalar[reg] = (uint32_t)value;
    w->scalar_poison[reg] = (uint32_t)poison;
  }
  if (poison) wave_check_exec(m, w);
}

/* A scalar or constant operand of up to two dwords; an absent one is zero. */
uint64_t wave_scalar_operand(const wave *w, const isa_operand *operand, uint64_t *poison);
/* The same for a value that must be defined, since it is used as `use`. */
uint64_t wave_defined_scalar(const machine *m, const wave *w, const isa_operand *operand, const char *use);
void wave_check_defined(const machine *m, const wave *w, unsigned reg, unsigned dwords, uint64_t lanes,
                        const char *use);

#endif
