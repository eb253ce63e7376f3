/* Machine code of R600, R700, Evergreen and Cayman: control flow, ALU groups and fetches.
 *
 * One enum, generated from targets/r600/opcodes.lua as r600/isa/opcodes.h, has the opcodes of every kind
 * under the manuals' names: R600_MULADD_IEEE, R600_LDS_READ_RET, R600_CF_JUMP, R600_VTX_FETCH,
 * R600_TEX_SAMPLE, R600_RAT_STORE_RAW. Members hold the values of the hardware's fields unless a comment
 * says otherwise. A member that the opcode or the chip has no field for must be zero. */
#ifndef WK_R600_ISA_ISA_H
#define WK_R600_ISA_ISA_H

#include "r600/isa/opcodes.h"
#include "support/buffer.h"
#include "target/chip.h"

/* ---- Opcodes ---- */

typedef enum r600_format {
  R600_FORMAT_OP2,
  R600_FORMAT_OP3,
  R600_FORMAT_LDS,
  R600_FORMAT_VERTEX,
  R600_FORMAT_TEXTURE,
  R600_FORMAT_MEMORY_READ,
  R600_FORMAT_FLOW,
  R600_FORMAT_FETCH_CLAUSE,
  R600_FORMAT_ALU_CLAUSE,
  R600_FORMAT_ALU_EXTENSION, /* two more constant cache windows for the clause that follows */
  R600_FORMAT_EXPORT,
  R600_FORMAT_MEMORY_WRITE,
  R600_FORMAT_RAT_WRITE,
  R600_FORMAT_RAT_OP, /* not an instruction, but the rat_op of one */
  R600_FORMAT_COUNT
} r600_format;

enum r600_trait {
  R600_COMMUTES = 1 << 0,      /* in its first two sources */
  R600_FLOAT_SOURCES = 1 << 1, /* negate and absolute mean something */
  R600_FLOAT_RESULT = 1 << 2,  /* so do clamp and omod */
  R600_SETS_PREDICATE = 1 << 3,
  R600_KILLS = 1 << 4,
  R600_SETS_INDEX = 1 << 5,
  R600_REDUCES = 1 << 6, /* four slots, each with its own sources, work together */
  R600_DOUBLE = 1 << 7,
  R600_RETURNS = 1 << 8,     /* an LDS operation that pushes on queue A, or a RAT one with a result */
  R600_RETURNS_TWO = 1 << 9, /* and on queue B */
  R600_HAS_TARGET = 1 << 10, /* the address is that of another control-flow instruction */
  R600_SIDE_EFFECT = 1 << 11,
  R600_HIDDEN_SOURCE = 1 << 12, /* it also reads another slot, or an attribute */
};

typedef struct r600_info {
  const char *name;
  uint16_t traits; /* r600_trait */
  uint8_t format;  /* r600_format */
  uint8_t src_count;
} r600_info;

extern const r600_info r600_infos[R600_OP_COUNT];

static inline const r600_info *r600_info_of(r600_op op) { return &r600_infos[op]; }
bool r600_has(const chip *c, r600_op op);

enum {
  R600_SLOT_T = 4, /* after x, y, z and w */
  R600_MAX_SLOTS = 5,
  R600_VECTOR_SLOTS = 0xf,
  R600_TRANS_SLOT = 1 << R600_SLOT_T,
  R600_MAX_LITERALS = 4,
  R600_MAX_GROUP_WORDS = 2 * R600_MAX_SLOTS + R600_MAX_LITERALS,
  R600_MAX_ALU_CLAUSE = 128, /* pairs of words, literals included */
};

/* A bit for each slot that can run an ALU opcode. */
unsigned r600_slots_of(const chip *c, r600_op op);
/* How many vector slots must hold it at once: 1; 2 for most doubles; 4 for a reduction. On Cayman, what
 * other chips run in the trans slot is repeated in x, y and z (3; add w to write there) or in all (4). */
unsigned r600_width_of(const chip *c, r600_op op);

/* ---- ALU ---- */

enum r600_select {
  R600_SELECT_GPR0 = 0,
  R600_SELECT_KCACHE0 = 128, /* 32 constants in each window */
  R600_SELECT_KCACHE1 = 160,
  R600_SELECT_QUEUE_A = 219,
  R600_SELECT_QUEUE_B = 220,
  R600_SELECT_POP_A = 221,
  R600_SELECT_POP_B = 222,
  R600_SELECT_ZERO = 248,
  R600_SELECT_ONE = 249,
  R600_SELECT_ONE_INT = 250,
  R600_SELECT_MINUS_ONE_INT = 251,
  R600_SELECT_HALF = 252,
  R600_SELECT_LITERAL = 253, /* the channel indexes the group's literals */
  R600_SELECT_PV = 254,
  R600_SELECT_PS = 255,
  R600_SELECT_KCACHE2 = 256, /* from Evergreen on; before, the constant file starts here */
  R600_SELECT_KCACHE3 = 288,
  R600_SELECT_PARAMETER0 = 448,
};

typedef struct r600_source {
  uint16_t select; /* r600_select */
  uint8_t channel;
  bool relative, negate, absolute; /* an OP3 has no absolute, and an LDS operation no negate either */
} r600_source;

enum { R600_PREDICATE_OFF = 0, R600_PREDICATE_ZERO = 2, R600_PREDICATE_ONE = 3 };

typedef struct r600_alu {
  uint16_t op;
  r600_source srcs[3];
  uint8_t dst_gpr, dst_channel;
  bool dst_relative;
  bool write; /* always set in an OP3, and never in an LDS operation */
  bool clamp, update_exec, update_predicate;
  uint8_t omod; /* none, times 2, times 4, halved */
  uint8_t predicate, bank_swizzle, index_mode, lds_offset;
} r600_alu;

/* The instructions are in the order of their slots. Each goes to the vector slot of its dst_channel, or to
 * the trans slot if it runs only there or its channel is not above the one before. */
typedef struct r600_group {
  uint8_t count;
  uint8_t literal_count; /* one past the highest that a source names */
  r600_alu alus[R600_MAX_SLOTS];
  uint32_t literals[R600_MAX_LITERALS];
} r600_group;

/* False if the instructions do not fit the slots. */
bool r600_group_slots(const chip *c, const r600_group *group, uint8_t slots[R600_MAX_SLOTS]);

enum { R600_VECTOR_SWIZZLES = 6, R600_TRANS_SWIZZLES = 4 };

/* The cycle, 0 to 2, in which a source is read under a bank swizzle. */
static inline unsigned r600_read_cycle(bool trans, unsigned bank_swizzle, unsigned source) {
  static const uint8_t cycles[2][8][3] = {{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}},
                                          {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}}};
  return cycles[trans][bank_swizzle % 8][source];
}

/* In the pairs of words that clauses count. */
static inline unsigned r600_group_size(const r600_group *group) {
  return group->count + (group->literal_count + 1U) / 2;
}

/* ---- Fetches ---- */

/* An entry of a swizzle is a channel or one of these. */
enum { R600_SWIZZLE_ZERO = 4, R600_SWIZZLE_ONE = 5, R600_SWIZZLE_MASKED = 7 };

enum { R600_FETCH_VERTEX_DATA, R600_FETCH_INSTANCE_DATA, R600_FETCH_NO_INDEX_OFFSET };
enum { R600_NUMBER_NORMALISED, R600_NUMBER_INTEGER, R600_NUMBER_SCALED };

enum {
  R600_DATA_8 = 1,
  R600_DATA_16 = 5,
  R600_DATA_32 = 13,
  R600_DATA_32_32 = 29,
  R600_DATA_32_32_32_32 = 34,
  R600_DATA_32_32_32 = 47,
};

typedef struct r600_fetch {
  uint16_t op;
  uint8_t resource; /* or buffer */
  uint8_t src_gpr, dst_gpr;
  uint8_t src_swizzle[4]; /* only a texture fetch has more than the first */
  uint8_t dst_swizzle[4];
  bool src_relative, dst_relative, whole_quad, alternate_constants;
  uint8_t resource_index_mode;
  /* Vertex fetches and memory reads. */
  uint8_t fetch_type, data_format, number_format, endian_swap;
  uint8_t mega_fetch_count; /* bytes less one; not on Cayman */
  bool mega_fetch, use_resource_format, is_signed, srf_mode, no_stride;
  uint8_t structured;
  bool to_lds, coalesced;
  uint16_t offset;
  /* Memory reads. */
  uint8_t element_size, burst; /* each less one */
  bool uncached, indexed;
  uint16_t array_base, array_size;
  /* Textures. */
  uint8_t sampler, sampler_index_mode, modifier;
  uint8_t normalised; /* a bit for each coordinate */
  int8_t lod_bias, texel_offsets[3];
} r600_fetch;

/* ---- Control flow ---- */

enum { R600_KCACHE_UNUSED, R600_KCACHE_LOCK_1, R600_KCACHE_LOCK_2, R600_KCACHE_LOCK_LOOP_INDEX };
enum { R600_EXPORT_PIXEL, R600_EXPORT_POSITION, R600_EXPORT_PARAMETER };
enum { R600_WRITE, R600_WRITE_INDEXED, R600_WRITE_ACK, R600_WRITE_INDEXED_ACK };
enum { R600_READ = R600_WRITE_ACK }; /* before R700, which has acknowledgements in its place */

typedef struct r600_kcache {
  uint8_t bank, mode;
  uint8_t line; /* of 16 constants */
  uint8_t index_mode;
} r600_kcache;

typedef struct r600_cf {
  uint16_t op;
  uint16_t count;   /* of a clause, from 1: its fetches, or the r600_group_size of its groups */
  uint32_t address; /* in pairs of words from the start of the program */
  bool barrier, whole_quad, valid_pixel;
  bool end_of_program; /* an ALU clause cannot have it, and Cayman ends with CF_END */
  uint8_t pop_count, constant, condition, call_count, jump_table;
  /* ALU clauses. */
  r600_kcache kcache[2];
  bool alternate_constants, waterfall;
  /* Exports and writes. */
  uint8_t type, gpr, index_gpr;
  uint8_t element_size, burst; /* each less one */
  uint8_t swizzle[4];          /* of an export */
  uint8_t mask;                /* of a write */
  bool relative, mark;
  uint16_t array_base, array_size;
  uint16_t rat_op; /* an r600_op */
  uint8_t rat, rat_index_mode;
} r600_cf;

/* ---- Words and text ---- */

/* These fail the job if a member does not fit. The first returns the number of words, and also checks slots
 * and literals; read ports and bank swizzles are the scheduler's business. */
unsigned r600_encode_group(job *j, const chip *c, const r600_group *group,
                           uint32_t words[R600_MAX_GROUP_WORDS]);
void r600_encode_fetch(job *j, const chip *c, const r600_fetch *fetch, uint32_t words[4]);
void r600_encode_cf(job *j, const chip *c, const r600_cf *cf, uint32_t words[2]);

/* Each returns the bytes used; 0 if they are no such instruction of this chip, or are cut short. */
unsigned r600_decode_group(const chip *c, const void *bytes, size_t size, r600_group *group);
unsigned r600_decode_fetch(const chip *c, const void *bytes, size_t size, r600_fetch *fetch);
unsigned r600_decode_cf(const chip *c, const void *bytes, size_t size, r600_cf *cf);

/* One statement, with no newline. `literals` may be null. */
void r600_print_alu(buffer *out, const r600_alu *alu, const uint32_t *literals);
void r600_print_fetch(buffer *out, const r600_fetch *fetch);
void r600_print_cf(buffer *out, const r600_cf *cf);

/* Lists one program, which starts with its control flow. Whatever no clause covers, or does not decode, is
 * listed as data, so r600_assemble turns any listing back into the same bytes. */
void r600_disassemble(buffer *out, const chip *c, const void *bytes, size_t size);
/* Appends a program's bytes. A fault fails the job, with the line in the message, counted on from the job's.
 */
void r600_assemble(buffer *out, const chip *c, const char *text, size_t length);

#endif
