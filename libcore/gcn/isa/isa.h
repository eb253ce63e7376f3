/* GCN, RDNA and CDNA machine instructions: what each opcode takes, and its bytes and text on each chip.
 *
 * One opcode enum covers all generations. An opcode is named after its gfx11 mnemonic (ISA_S_ADD_U32,
 * ISA_V_MAX_F32, ISA_GLOBAL_LOAD_B32) or, if gfx11 lacks it, that of a chip that has it. The tables are
 * in targets/gcn/, and the enum is generated as gcn/isa/opcodes.h. */
#ifndef WK_GCN_ISA_ISA_H
#define WK_GCN_ISA_ISA_H

#include "gcn/isa/opcodes.h"
#include "support/buffer.h"
#include "support/regset.h"
#include "target/chip.h"

/* Operands beyond those of support/regset.h. */
enum {
  REG_FLAT_SCRATCH = 232, /* two registers each; the encoder knows where the chip has them */
  REG_XNACK_MASK = 230,
  REG_SHARED_BASE = 235,
  REG_SHARED_LIMIT = 236,
  REG_PRIVATE_BASE = 237,
  REG_PRIVATE_LIMIT = 238,
  REG_POPS_EXITING_WAVE_ID = 239,
  REG_VCCZ = 251,
  REG_EXECZ = 252,
  REG_LDS_DIRECT = 254,
};

/* ---- Opcodes ---- */

/* A compare is the first of its family plus a relation: ISA_V_CMP_F_F32 + ISA_FLOAT_LT, or
 * ISA_V_CMPX_F_U64 + ISA_INT_GE. The scalar float compares (ISA_S_CMP_F_F32) follow the same rule. */
typedef enum isa_float_relation {
  ISA_FLOAT_F,
  ISA_FLOAT_LT,
  ISA_FLOAT_EQ,
  ISA_FLOAT_LE,
  ISA_FLOAT_GT,
  ISA_FLOAT_LG,
  ISA_FLOAT_GE,
  ISA_FLOAT_O,
  ISA_FLOAT_U,
  ISA_FLOAT_NGE,
  ISA_FLOAT_NLG,
  ISA_FLOAT_NGT,
  ISA_FLOAT_NLE,
  ISA_FLOAT_NEQ,
  ISA_FLOAT_NLT,
  ISA_FLOAT_T,
} isa_float_relation;

typedef enum isa_int_relation {
  ISA_INT_F,
  ISA_INT_LT,
  ISA_INT_EQ,
  ISA_INT_LE,
  ISA_INT_GT,
  ISA_INT_NE,
  ISA_INT_GE,
  ISA_INT_T,
} isa_int_relation;

/* The scalar integer ones have their own order, from ISA_S_CMP_EQ_I32, _U32 and ISA_S_CMPK_EQ_I32, _U32. */
typedef enum isa_scalar_relation {
  ISA_SCALAR_EQ,
  ISA_SCALAR_LG,
  ISA_SCALAR_GT,
  ISA_SCALAR_GE,
  ISA_SCALAR_LT,
  ISA_SCALAR_LE,
} isa_scalar_relation;

/* The family of an opcode, the same on every chip. */
typedef enum isa_format {
  ISA_SALU,
  ISA_SOPK, /* scalar, with a 16-bit `imm` */
  ISA_SOPP, /* program control, with nothing but `imm` */
  ISA_VALU,
  ISA_VOPC,
  ISA_VOP3P,
  ISA_VINTRP,  /* interpolation that reads LDS */
  ISA_VINTERP, /* interpolation from registers */
  ISA_LDSDIR,
  ISA_EXPORT,
  ISA_SMEM,
  ISA_DS,
  ISA_FLAT,
  ISA_GLOBAL,
  ISA_SCRATCH,
  ISA_MUBUF,
  ISA_MTBUF,
  ISA_IMAGE,
} isa_format;

/* A type decides which constants are inline, and how a 32-bit literal is widened. */
typedef enum isa_type {
  ISA_UNUSED,
  ISA_B16,
  ISA_F16,
  ISA_BF16,
  ISA_B32,
  ISA_F32,
  ISA_B64, /* a literal is zero-extended */
  ISA_I64, /* a literal is sign-extended */
  ISA_F64, /* a literal is the high half */
  ISA_PACKED_B16,
  ISA_PACKED_F16,
  ISA_PACKED_BF16,
  ISA_PACKED_F32, /* two dwords; a constant is the low one */
  ISA_MASK,       /* a bit per lane: one or two SGPRs */
  ISA_TUPLE,      /* any other run of dwords */
} isa_type;

static inline bool isa_is_16_bit(isa_type type) {
  return type == ISA_B16 || type == ISA_F16 || type == ISA_BF16;
}

static inline unsigned isa_constant_bits(isa_type type) {
  return isa_is_16_bit(type) ? 16 : type == ISA_B64 || type == ISA_I64 || type == ISA_F64 ? 64 : 32;
}

typedef enum isa_place {
  ISA_IN_SGPR = 1 << 0, /* or a special scalar register */
  ISA_IN_VGPR = 1 << 1,
  ISA_IN_AGPR = 1 << 2,
  ISA_IN_CONSTANT = 1 << 3,
  ISA_IN_LITERAL = 1 << 4, /* always a literal, like the K of v_fmaak */
  ISA_IN_INLINE = 1 << 5,  /* the constant must be inline */
} isa_place;

typedef struct isa_operand_info {
  uint8_t type;          /* isa_type */
  uint8_t dwords;        /* 0 where the wave size or the instruction's fields decide */
  uint8_t places;        /* isa_place, in the most general form */
  uint8_t wave32_dwords; /* of a matrix that is spread over the wave */
} isa_operand_info;

enum isa_trait {
  ISA_READS_SCC = 1 << 0,
  ISA_WRITES_SCC = 1 << 1,
  ISA_READS_VCC = 1 << 2,  /* without naming it */
  ISA_READS_EXEC = 1 << 3, /* a scalar instruction that does, or any that acts on active lanes only */
  ISA_WRITES_EXEC = 1 << 4,
  ISA_READS_M0 = 1 << 5, /* on every chip; see also FEATURE_LDS_NEEDS_M0 */
  ISA_WRITES_M0 = 1 << 6,
  ISA_WRITES_MODE = 1 << 7,
  ISA_TAKES_CLAMP = 1 << 8,
  ISA_TAKES_OMOD = 1 << 9,
  ISA_TAKES_OPSEL = 1 << 10, /* ISA_HIGH_HALF works in the long form even without FEATURE_TRUE16 */
  ISA_TIED = 1 << 11,        /* the last source is the old value of the first result, in its register */
  ISA_KEEPS_HALF = 1 << 12,  /* a load that may leave half of its result's register as it was */
  ISA_EARLY_CLOBBER = 1 << 13,
  ISA_TRANSCENDENTAL = 1 << 14,
  ISA_CROSS_LANE = 1 << 15,
  ISA_MIXED = 1 << 16, /* each source is f32 or, with ISA_MIX_F16, f16 */
  ISA_MATRIX = 1 << 17,
  ISA_DOT = 1 << 18,
  ISA_LOADS = 1 << 19,
  ISA_STORES = 1 << 20,
  ISA_ATOMIC = 1 << 21,      /* also loads and stores */
  ISA_TWO_OFFSETS = 1 << 22, /* a DS instruction with `offset` and `offset1`, in elements */
  ISA_BRANCH = 1 << 23,      /* `imm` is the signed distance in dwords from the next instruction */
  ISA_JUMP = 1 << 24,        /* to an address in registers */
  ISA_NO_FALL_THROUGH = 1 << 25,
  ISA_SIDE_EFFECT = 1 << 26, /* one that no other trait names */
  ISA_COMPARE_SWAP = 1 << 27,
  ISA_SWAPS = 1 << 28,      /* also reads its result and writes its source */
  ISA_NEEDS_GDS = 1 << 29,  /* the ISA_GDS flag must be set */
  ISA_NARROW_BUS = 1 << 30, /* reads one scalar at most, on every chip */
};

/* What an image opcode's address holds besides coordinates, and how it uses the mask. */
enum isa_image_trait {
  ISA_IMAGE_OFFSET = 1 << 0,
  ISA_IMAGE_BIAS = 1 << 1,
  ISA_IMAGE_COMPARE = 1 << 2,
  ISA_IMAGE_DERIVATIVES = 1 << 3,
  ISA_IMAGE_G16 = 1 << 4,
  ISA_IMAGE_LOD = 1 << 5, /* or a mip level */
  ISA_IMAGE_CLAMP = 1 << 6,
  ISA_IMAGE_LOD_ZERO = 1 << 7,
  ISA_IMAGE_GATHER = 1 << 8, /* four results whatever the mask */
  ISA_IMAGE_NO_COORDINATES = 1 << 9,
  ISA_IMAGE_BVH = 1 << 10,
};

/* How an opcode's `imm` is written. */
typedef enum isa_immediate {
  ISA_IMM_NONE,
  ISA_IMM_NUMBER,
  ISA_IMM_OPTIONAL,
  ISA_IMM_HEX,
  ISA_IMM_SIGNED,
  ISA_IMM_TARGET,
  ISA_IMM_WAITCNT,
  ISA_IMM_DEPCTR,
  ISA_IMM_DELAY,
  ISA_IMM_HWREG,
  ISA_IMM_MESSAGE,
  ISA_IMM_GPR_INDEX,
  ISA_IMM_PARAMETER,
  ISA_IMM_EXPORT,
  /* The rest follow the operands, and are left out if zero. */
  ISA_IMM_TRUTH_TABLE,
  ISA_IMM_INDEX_KEY,
  ISA_IMM_BYTE, /* of the source or the result of an 8-bit float conversion */
} isa_immediate;

/* Operands have the same place in every form and on every chip, and vcc is always spelled out.
 *
 * ALU:      defs = result, carry out;  srcs = src0, src1, src2. A compare's result is its mask, which a
 *           v_cmpx has only with FEATURE_CMPX_WRITES_MASK. The mask of v_cndmask and a carry in are src2.
 *           fmac, fmaak and fmamk all compute srcs[0] * srcs[1] + srcs[2]. v_writelane is value, lane, old.
 * SOPK:     s_addk, s_mulk and s_cmovk have a tied srcs[0]; s_cmpk, s_setreg and waits only srcs[0].
 * Dual:     `op` has defs[0] and srcs[0..2]; `dual_op` has defs[1] and srcs[3..5].
 * Export:   srcs[0..3], absent where disabled; a compressed one has two.
 * Memory:   defs[0] is what is loaded, and an atomic returns a value exactly when it has one. A buffer or
 *           image atomic returns it in the register of its data. Sources are indexed as below. */
enum {
  ISA_ADDRESS = 0, /* VGPRs; an image has image.addresses instead */
  ISA_BASE = 1,    /* SGPRs: the base address or the resource */
  ISA_OFFSET = 2,  /* the scalar offset of SMEM and buffers; absent is zero */
  ISA_SAMPLER = 2,
  ISA_DATA = 3,  /* of a compare-and-swap: the new value, then (but for DS) the one to compare */
  ISA_DATA2 = 4, /* DS only; of a compare-and-swap, the value to compare, on every chip */
  ISA_DUAL_SRCS = 3,
  ISA_MAX_DEFS = 2,
  ISA_MAX_SRCS = 6,
  ISA_MAX_IMAGE_ADDRESSES = 13,
  ISA_MAX_WORDS = 5,
};

typedef struct isa_info {
  uint32_t traits;       /* isa_trait */
  uint16_t swapped;      /* the opcode that does the same with srcs 0 and 1 exchanged, or ISA_INVALID */
  uint16_t image;        /* isa_image_trait */
  uint8_t format;        /* isa_format */
  uint8_t immediate;     /* isa_immediate */
  uint8_t float_sources; /* a bit for each source that takes ISA_NEG and ISA_ABS */
  uint8_t access_bytes;  /* of memory, per lane and per offset; 0 where a format or a mask decides */
  uint8_t channels : 3;  /* of a buffer format instruction */
  uint8_t d16 : 1;       /* they are 16 bits wide in registers */
  uint8_t def_count, src_count; /* one past the last that is used */
  isa_operand_info defs[ISA_MAX_DEFS], srcs[ISA_MAX_SRCS];
} isa_info;

extern const isa_info isa_infos[ISA_OP_COUNT];

static inline const isa_info *isa_info_of(isa_op op) { return &isa_infos[op]; }
/* The name in the enum, in lower case and without the prefix. */
const char *isa_name(isa_op op);
const char *isa_mnemonic(const chip *c, isa_op op);

typedef enum isa_form {
  ISA_PLAIN, /* the only form outside the vector ALU; there, the shorter of E32 and E64 that fits */
  ISA_E32,
  ISA_E64, /* also packed math and VINTERP */
  ISA_SDWA,
  ISA_DPP,
  ISA_DPP8,
  ISA_E64_DPP,
  ISA_E64_DPP8,
  ISA_DUAL,
  ISA_FORM_COUNT
} isa_form;

bool isa_has(const chip *c, isa_op op);
/* For ISA_DUAL, whether `op` can be the second of a pair. */
bool isa_has_form(const chip *c, isa_op op, isa_form form);
bool isa_can_lead_dual(const chip *c, isa_op op);
bool isa_atomic_can_return(const chip *c, isa_op op);
bool isa_takes_clamp(const chip *c, isa_op op, isa_form form);
/* How many distinct SGPRs and literals a vector instruction can read. */
unsigned isa_constant_bus_limit(const chip *c, isa_op op);

/* ---- Instructions ---- */

typedef enum isa_operand_kind {
  ISA_ABSENT,
  ISA_REGISTER,
  ISA_CONSTANT, /* inline if it can be, else a literal */
  ISA_LITERAL,  /* a literal whatever its value, as a relocation needs; it is the instruction's last word */
} isa_operand_kind;

enum isa_modifier {
  ISA_NEG = 1 << 0, /* in packed math, of the low half */
  ISA_ABS = 1 << 1,
  ISA_HIGH_HALF = 1 << 2,     /* op_sel, or v1.h; in packed math, the low result reads the high half */
  ISA_HIGH_FROM_LOW = 1 << 3, /* packed math: the high result reads the low half (op_sel_hi is 0) */
  ISA_NEG_HIGH = 1 << 4,
  ISA_MIX_F16 = 1 << 5,
  ISA_SEXT = 1 << 6,     /* SDWA: a source is sign-extended from, or a result above, what is selected */
  ISA_PRESERVE = 1 << 7, /* SDWA: the rest of the result's register stays */
};

typedef enum isa_select {
  ISA_DWORD,
  ISA_BYTE0,
  ISA_BYTE1,
  ISA_BYTE2,
  ISA_BYTE3,
  ISA_WORD0,
  ISA_WORD1,
} isa_select;

typedef struct isa_operand {
  uint64_t value; /* a constant's bits as the instruction sees them, zero-extended from the operand's width */
  uint16_t reg;
  uint8_t kind; /* isa_operand_kind */
  uint8_t dwords;
  uint8_t modifiers; /* isa_modifier */
  uint8_t select;    /* isa_select */
} isa_operand;

static inline isa_operand isa_register(unsigned reg, unsigned dwords) {
  return (isa_operand){.kind = ISA_REGISTER, .reg = (uint16_t)reg, .dwords = (uint8_t)dwords};
}

static inline isa_operand isa_constant(uint64_t value) {
  return (isa_operand){.kind = ISA_CONSTANT, .value = value};
}

static inline bool isa_is_constant(const isa_operand *operand) { return operand->kind >= ISA_CONSTANT; }

/* The bits of isa_inst.cache are those of the cache policy in LLVM's intrinsics. The one that makes an
 * atomic return a value follows from defs[0], and is never set in an atomic's `cache`. */
enum isa_cache {
  ISA_GLC = 1 << 0,
  ISA_SLC = 1 << 1,
  ISA_DLC = 1 << 2,
  ISA_SCC = 1 << 4,
  /* With FEATURE_CACHE_SCOPES: a temporal hint, or-ed with a scope. */
  ISA_HINT_MASK = 7,
  ISA_HINT_NT = 1,
  ISA_HINT_HT = 2,
  ISA_HINT_LAST_USE = 3,
  ISA_HINT_ATOMIC_NT = 2,
  ISA_SCOPE_CU = 0 << 3,
  ISA_SCOPE_SE = 1 << 3,
  ISA_SCOPE_DEVICE = 2 << 3,
  ISA_SCOPE_SYSTEM = 3 << 3,
  ISA_SCOPE_MASK = 3 << 3,
};

enum isa_flag {
  ISA_CLAMP = 1 << 0,
  ISA_OFFEN = 1 << 1, /* a buffer's address holds an offset, after the index if both */
  ISA_IDXEN = 1 << 2,
  ISA_ADDR64 = 1 << 3,
  ISA_TO_LDS = 1 << 4,
  ISA_TFE = 1 << 5,
  ISA_LWE = 1 << 6,
  ISA_GDS = 1 << 7,
  ISA_UNORM = 1 << 8,
  ISA_ARRAY = 1 << 9, /* `da`, on chips without FEATURE_IMAGE_DIM */
  ISA_R128 = 1 << 10,
  ISA_A16 = 1 << 11,
  ISA_D16 = 1 << 12,
  ISA_NSA = 1 << 13, /* separate image addresses even if they are consecutive */
  ISA_DONE = 1 << 14,
  ISA_COMPRESSED = 1 << 15,
  ISA_VALID_MASK = 1 << 16,
  ISA_ROW = 1 << 17,
  ISA_BOUND_CTRL = 1 << 18,     /* DPP and v_permlane16 */
  ISA_FETCH_INACTIVE = 1 << 19, /* likewise */
  ISA_HIGH_ATTRIBUTE = 1 << 20,
};

typedef enum isa_omod { ISA_OMOD_NONE, ISA_MUL2, ISA_MUL4, ISA_DIV2 } isa_omod;

typedef struct isa_inst {
  uint16_t op;      /* isa_op */
  uint16_t dual_op; /* isa_op */
  uint8_t form;     /* isa_form */
  uint8_t omod;     /* isa_omod */
  uint8_t cache;    /* isa_cache */
  uint8_t offset1;
  uint32_t flags; /* isa_flag */
  int32_t offset; /* in bytes, unless ISA_TWO_OFFSETS */
  /* 16 bits, signed or not, and decoded as unsigned. Also an export's target, a typed buffer's format and
   * the truth table of v_bitop3. */
  int32_t imm;
  union {
    struct {
      uint32_t control; /* dpp_ctrl, or the eight lane selects of DPP8 */
      uint8_t row_mask, bank_mask;
    } dpp;
    struct {
      uint8_t dmask;
      uint8_t dim; /* ir_image_dim; without FEATURE_IMAGE_DIM it is not encoded, and decodes as 0 */
      /* The VGPR of each dword; the encoder uses NSA unless they are consecutive. Without
       * FEATURE_IMAGE_DIM the decoder gives the fewest that the opcode takes, and any others follow. */
      uint8_t address_count;
      uint16_t addresses[ISA_MAX_IMAGE_ADDRESSES];
    } image;
    struct {
      uint8_t attribute, channel;
      uint8_t wait_exp, wait_vdst, wait_vsrc;
    } interp; /* `imm` is the parameter of v_interp_mov: p10, p20, p0 */
    struct {
      uint8_t cbsz, abid, blgp;
    } matrix;
  };
  isa_operand defs[ISA_MAX_DEFS], srcs[ISA_MAX_SRCS];
} isa_inst;

/* The size that an operand must have, given the instruction's flags, mask and base; 0 if it has none. */
unsigned isa_def_dwords(const chip *c, unsigned wave_size, const isa_inst *inst, unsigned index);
unsigned isa_src_dwords(const chip *c, unsigned wave_size, const isa_inst *inst, unsigned index);
unsigned isa_image_address_dwords(const chip *c, const isa_inst *inst);

/* Bits above the type's width are ignored by both. */
bool isa_is_inline_constant(const chip *c, isa_type type, uint64_t bits);
/* Whether a 32-bit literal can give this value. */
bool isa_fits_literal(isa_type type, uint64_t bits);

/* Returns the number of words, or 0 with the reason in `*problem` (which may be null). It checks every
 * field's range, register classes, sizes and alignment, literals, the constant bus and dual-issue banks. */
unsigned isa_try_encode(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS],
                        const char **problem);
/* The same, but what does not fit fails the job with a message that shows the instruction. */
unsigned isa_encode(job *j, const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS]);
/* In bytes; 0 if it cannot be encoded. */
unsigned isa_size(const chip *c, const isa_inst *inst);
/* Returns the bytes used; 0 if they are no instruction of this chip, or are cut short. */
unsigned isa_decode(const chip *c, unsigned wave_size, const void *bytes, size_t size, isa_inst *inst);

/* Appends one statement in the syntax of LLVM 22, with no newline. `symbol`, if not null, stands for the
 * branch target or the literal. */
void isa_print(buffer *out, const chip *c, const isa_inst *inst, const char *symbol);
void isa_print_register(buffer *out, unsigned reg, unsigned dwords);

/* ---- Immediates ---- */

enum { ISA_NO_WAIT = 0xff };

/* How many operations may still be outstanding. A count too large for its field does not wait. */
typedef struct isa_waitcnt {
  uint8_t vm, exp, lgkm;
} isa_waitcnt;

uint16_t isa_pack_waitcnt(const chip *c, isa_waitcnt counts);
/* A field that is all ones gives ISA_NO_WAIT. */
isa_waitcnt isa_unpack_waitcnt(const chip *c, uint16_t imm);

static inline uint16_t isa_hwreg(unsigned id, unsigned first_bit, unsigned bit_count) {
  return (uint16_t)(id | first_bit << 6 | (bit_count - 1) << 11);
}

#endif
