/* R600 machine code in the shared container, and what the back end keeps beside it.
 *
 * Every value has 32 bits. A result in the vector bank lives in one channel of a GPR. One in the scalar bank
 * only names an operand, and its instruction is never issued. */
#ifndef WK_R600_MACHINE_H
#define WK_R600_MACHINE_H

#include "abi/layout.h"
#include "ir/build.h"
#include "object/object.h"
#include "r600/isa/isa.h"
#include "r600/nesting.h"

enum {
  R600_CHANNELS = 4,
  R600_USABLE_GPRS = 124, /* the last four are clause temporaries */
  R600_SPACE_ARGUMENTS = 7,
  R600_SPACE_CONSTANT_BUFFER0 = 8,
  R600_CONSTANT_BUFFERS = 16,
  R600_CONSTANT_BUFFER_BYTES = 1 << 16,
};

/* The fetch resources that the driver binds for a kernel. */
enum r600_buffer {
  R600_BUFFER_GLOBAL = 1,
  R600_BUFFER_OBJECT = 2,
  R600_BUFFER_ARGUMENTS = 3,
  R600_BUFFER_RETURNS = 160, /* of atomic updates */
  /* A shader's first resources are its constant buffers, so its global memory and the object lie behind. */
  R600_BUFFER_SHADER_BASE = R600_CONSTANT_BUFFERS,
};

/* A quad is four sources that share a GPR, each in the channel of its position; absent ones are undef.
 * Scratch memory and the frame in GPRs count in dwords, at `offset` plus the index if there is one. */
// clang-format off
#define R600_PSEUDO_OPS(X) \
  /* Operands. */ \
  X(CONSTANT, "constant")           /* dword `offset` of constant buffer `imm` */ \
  X(ADDRESS, "address")             /* a literal: symbol `imm` plus `offset` */ \
  X(SPECIAL, "special")             /* the ALU source that `imm` selects */ \
  /* In ALU clauses. */ \
  X(SET_GUARD, "set_guard") \
  X(FRAME_READ, "frame_read")       /* index */ \
  X(FRAME_WRITE, "frame_write")     /* value, index */ \
  X(LANE_ID, "lane_id") \
  /* In fetch clauses. All results share a GPR. */ \
  X(FETCH, "fetch")                 /* address; `imm` is an r600_access */ \
  X(SAMPLE, "sample")               /* quad; the payload is an r600_sampling */ \
  X(SCRATCH_READ, "scratch_read")   /* index */ \
  /* Control-flow instructions. `imm` is an r600_access. */ \
  X(SCRATCH_IMPORT, "scratch_import") /* index quad; a read that overwrites a whole GPR */ \
  X(RAT, "rat")                     /* data quad, index quad */ \
  X(SCRATCH_WRITE, "scratch_write") /* data quad, index quad */ \
  X(EXPORT, "export")               /* quad; to `offset` */ \
  X(STREAM_OUT, "stream_out")       /* quad; to `offset` */ \
  X(FENCE, "wait_ack")

enum r600_pseudo_op {
  R600_BEFORE_PSEUDO_OPS = IR_FIRST_MACHINE_OP - 1,
#define X(NAME, text) R600_P_##NAME,
  R600_PSEUDO_OPS(X)
#undef X
  R600_FIRST_ALU_OP, /* plus an r600_op; `imm` has r600_alu_flag */
};
// clang-format on

enum r600_alu_flag { R600_CLAMPS = 1 << 0, R600_SETS_MASK = 1 << 1, R600_ENDS_CLAUSE = 1 << 2 };

typedef union r600_access {
  struct {
    uint16_t op;      /* of a RAT */
    uint8_t resource; /* a buffer, a RAT, a stream or a type of export */
    uint8_t size : 7; /* in bytes of a fetch, else the mask of channels */
    bool is_signed : 1;
  };
  uint32_t imm;
} r600_access;

typedef union r600_sampling {
  struct {
    uint16_t op;
    uint8_t resource, sampler;
    uint8_t normalised; /* a bit for each coordinate */
    int8_t offsets[3];
  };
  uint64_t payload;
} r600_sampling;

/* f->machine. */
typedef struct r600_function {
  const chip *chip;
  const r600_nest *nests;
  unsigned gpr_limit;
  unsigned input_gprs; /* of a shader: up to the last that its layout fills or reserves */
  /* The guard and the frame are in the last channel. */
  bool has_guard;
  unsigned guard_gpr, frame_gpr, frame_gprs;
  uint32_t frame_scratch_dwords, scratch_dwords; /* without the spills, and with them */
  uint32_t spills;
  abi_stage stage;
  bool kills;
} r600_function;

/* An encoded entry point. */
typedef struct r600_program {
  const ir_function *source;
  r600_function facts;
  uint32_t *words;
  uint32_t word_count;
  vec(object_relocation) relocations; /* against the module's symbols */
  unsigned gprs, stack_entries;
} r600_program;

struct r600_module {
  r600_program **programs; /* by symbol */
  object *object;
};

static inline r600_function *r600_of(const ir_function *f) { return f->machine; }
static inline bool r600_is_register(const ir_function *f, ir_value v) {
  return ir_info(f, v)->bank == IR_BANK_VECTOR;
}
static inline bool r600_is_alu(const ir_inst *inst, r600_op op) {
  return inst && inst->op == R600_FIRST_ALU_OP + op;
}
static inline r600_access r600_access_of(const ir_inst *inst) { return (r600_access){.imm = inst->imm}; }

static inline bool r600_reads_floats(r600_op op) { return r600_info_of(op)->traits & R600_FLOAT_SOURCES; }
static inline unsigned r600_last_channel(unsigned gpr) { return R600_CHANNELS * gpr + R600_CHANNELS - 1; }
/* The oldest chips read scratch memory with a control-flow instruction, and acknowledge no write. */
static inline bool r600_fetches_scratch(const chip *c) { return r600_has(c, R600_MEM_READ_SCRATCH); }
/* Not so phis, parameters, terminators and operands. */
static inline bool r600_is_issued(const ir_inst *inst) { return inst->op > R600_P_SPECIAL; }

/* Zero or one, which a swizzle can name. */
static inline bool r600_is_swizzle_constant(const ir_function *f, ir_value v) {
  return ir_is_const_equal(f, v, 0) || ir_is_const_equal(f, v, 0x3f800000);
}

/* Inserts an instruction whose results are new registers. */
ir_inst *r600_insert(ir_builder *b, unsigned op, unsigned def_count, unsigned src_count,
                     const ir_operand *srcs);
ir_value r600_insert_move(ir_builder *b, ir_operand source);
/* The first source that one instruction cannot read beside the earlier ones, or `count`. */
unsigned r600_find_misfit(const ir_function *f, unsigned count, const ir_operand *srcs);
/* `index` is 0 for none. */
void r600_insert_scratch_write(ir_builder *b, ir_value v, ir_value index, uint32_t offset);
ir_value r600_insert_scratch_read(ir_builder *b, ir_value index, uint32_t offset);

static inline ir_operand r600_operand(ir_value v) { return (ir_operand){.value = v, .reg = REG_NONE}; }

const char *r600_machine_op_name(const void *context, unsigned op);

#endif
