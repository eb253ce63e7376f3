/* The generic opcodes.
 *
 * A value is a string of bits with a width and no other type: the opcode says how it is read. Float
 * opcodes take half, float or double by width. Pointers are integers. Vectors and aggregates are lists
 * of values. Unless a row says otherwise, sources and the result have one width.
 *
 * A row is X(NAME, "text", sources, results, traits); -1 stands for any number. */
#ifndef WK_IR_OPS_H
#define WK_IR_OPS_H

enum ir_trait {
  IR_PURE = 1 << 0,       /* the results depend on the sources and `imm` alone */
  IR_COMMUTES = 1 << 1,   /* the first two sources may swap */
  IR_TERMINATOR = 1 << 2, /* ends a block */
  IR_READS = 1 << 3,      /* reads the memory that `memory` describes */
  IR_WRITES = 1 << 4,     /* writes it */
  IR_EFFECT = 1 << 5,     /* stays even if no result is used */
  IR_CONVERGENT = 1 << 6, /* depends on which lanes are active, so it stays in its block */
  IR_FLOAT_MATH = 1 << 7, /* reads its sources as floats */
};

// clang-format off
#define IR_ARITH (IR_PURE | IR_COMMUTES)
#define IR_FLOAT (IR_PURE | IR_FLOAT_MATH)
#define IR_FARITH (IR_FLOAT | IR_COMMUTES)
#define IR_UPDATE (IR_READS | IR_WRITES | IR_EFFECT)

#define IR_GENERIC_OPS(X) \
  /* Structure. Machine code uses these too. */ \
  X(PHI, "phi", -1, 1, 0)                     /* a source per predecessor, in their order */ \
  X(PARAMS, "params", 0, -1, IR_EFFECT)       /* first in the entry block: the parameters' leaves */ \
  X(COLLECT, "collect", -1, 1, IR_PURE)       /* joins sources of any widths, lowest bits first */ \
  X(SPLIT, "split", 1, -1, IR_PURE)           /* the inverse; the results' widths add up to the source's */ \
  X(HOLD, "hold", 1, 1, IR_CONVERGENT)        /* a per-lane copy that outlives a divergent loop */ \
  X(CALL, "call", -1, -1, IR_UPDATE | IR_CONVERGENT) /* target address, then the arguments' leaves; `call` */ \
  X(JUMP, "jump", 0, 0, IR_TERMINATOR | IR_EFFECT) \
  X(BRANCH, "branch", 1, 0, IR_TERMINATOR | IR_EFFECT) /* to successor 0 if true, else 1; they differ */ \
  X(RETURN, "return", -1, 0, IR_TERMINATOR | IR_EFFECT) /* the result's leaves */ \
  X(UNREACHABLE, "unreachable", 0, 0, IR_TERMINATOR | IR_EFFECT) \
  /* Machine code only. `imm` is a spill slot, and `offset` names the value that the slot stands for. */ \
  X(COPY, "copy", -1, -1, 0)                  /* all at once, each source to the result of its number */ \
  X(SPILL, "spill", 1, 0, IR_EFFECT) \
  X(RELOAD, "reload", 0, 1, 0)                /* defines a value once more */ \
  /* Integers. */ \
  X(ADD, "add", 2, 1, IR_ARITH) \
  X(SUB, "sub", 2, 1, IR_PURE) \
  X(MUL, "mul", 2, 1, IR_ARITH) \
  X(UMULHI, "umulhi", 2, 1, IR_ARITH) \
  X(SMULHI, "smulhi", 2, 1, IR_ARITH) \
  X(UMUL24, "umul24", 2, 1, IR_ARITH)         /* 32 bits; reads the low 24 of each source */ \
  X(SMUL24, "smul24", 2, 1, IR_ARITH) \
  X(UDIV, "udiv", 2, 1, IR_PURE)              /* division never traps; by zero it gives any value */ \
  X(SDIV, "sdiv", 2, 1, IR_PURE) \
  X(UREM, "urem", 2, 1, IR_PURE) \
  X(SREM, "srem", 2, 1, IR_PURE) \
  X(AND, "and", 2, 1, IR_ARITH) \
  X(OR, "or", 2, 1, IR_ARITH) \
  X(XOR, "xor", 2, 1, IR_ARITH)               /* also `not`, with all ones */ \
  /* A shift count has 32 bits. At widths 32 and 64 it is taken modulo the width; at others, a count \
   * past the width gives any value. */ \
  X(SHL, "shl", 2, 1, IR_PURE) \
  X(LSHR, "lshr", 2, 1, IR_PURE) \
  X(ASHR, "ashr", 2, 1, IR_PURE) \
  X(FSHL, "fshl", 3, 1, IR_PURE)              /* high, low, 32-bit count modulo the width */ \
  X(FSHR, "fshr", 3, 1, IR_PURE) \
  X(UMIN, "umin", 2, 1, IR_ARITH) \
  X(UMAX, "umax", 2, 1, IR_ARITH) \
  X(SMIN, "smin", 2, 1, IR_ARITH) \
  X(SMAX, "smax", 2, 1, IR_ARITH) \
  X(ABS, "abs", 1, 1, IR_PURE) \
  X(UADD_SAT, "uadd_sat", 2, 1, IR_ARITH) \
  X(SADD_SAT, "sadd_sat", 2, 1, IR_ARITH) \
  X(USUB_SAT, "usub_sat", 2, 1, IR_PURE) \
  X(SSUB_SAT, "ssub_sat", 2, 1, IR_PURE) \
  X(CTLZ, "ctlz", 1, 1, IR_PURE)              /* the width for 0; any value there if `imm` is 1 */ \
  X(CTTZ, "cttz", 1, 1, IR_PURE) \
  X(FIND_HIGH, "find_high", 1, 1, IR_PURE)    /* 32 bits; ctlz, but all ones for 0 */ \
  X(FIND_LOW, "find_low", 1, 1, IR_PURE)      /* 32 bits; cttz, but all ones for 0 */ \
  X(FIND_SIGN, "find_sign", 1, 1, IR_PURE)    /* 32 bits; leading bits equal to the sign; all ones for 0, -1 */ \
  X(CTPOP, "ctpop", 1, 1, IR_PURE) \
  X(BITREVERSE, "bitreverse", 1, 1, IR_PURE) \
  X(BSWAP, "bswap", 1, 1, IR_PURE) \
  X(UBFE, "ubfe", 3, 1, IR_PURE)              /* 32 bits; value, offset, width, both modulo 32 */ \
  X(SBFE, "sbfe", 3, 1, IR_PURE) \
  X(ICMP, "icmp", 2, 1, IR_PURE)              /* `imm` is an ir_int_predicate; 1 bit */ \
  X(SELECT, "select", 3, 1, IR_PURE)          /* 1-bit condition, if true, if false */ \
  X(PICK, "pick", -1, 1, IR_PURE)             /* 32-bit index, then the choices; past them, any value */ \
  X(ZEXT, "zext", 1, 1, IR_PURE) \
  X(SEXT, "sext", 1, 1, IR_PURE) \
  X(TRUNC, "trunc", 1, 1, IR_PURE) \
  /* Floats, with the meaning and the accuracy of the LLVM operation of that name. */ \
  X(FADD, "fadd", 2, 1, IR_FARITH) \
  X(FSUB, "fsub", 2, 1, IR_FLOAT) \
  X(FMUL, "fmul", 2, 1, IR_FARITH) \
  X(FDIV, "fdiv", 2, 1, IR_FLOAT)             /* `imm`: allowed error in half ulps, 0 for correct rounding */ \
  X(FREM, "frem", 2, 1, IR_FLOAT) \
  X(FMA, "fma", 3, 1, IR_FARITH) \
  X(FMULADD, "fmuladd", 3, 1, IR_FARITH)      /* fused or not */ \
  X(FNEG, "fneg", 1, 1, IR_PURE) \
  X(FABS, "fabs", 1, 1, IR_PURE) \
  X(COPYSIGN, "copysign", 2, 1, IR_PURE) \
  X(FMIN, "fmin", 2, 1, IR_FARITH)            /* minnum: a quiet NaN loses */ \
  X(FMAX, "fmax", 2, 1, IR_FARITH) \
  X(FMINIMUM, "fminimum", 2, 1, IR_FARITH)    /* a NaN wins */ \
  X(FMAXIMUM, "fmaximum", 2, 1, IR_FARITH) \
  X(FMED3, "fmed3", 3, 1, IR_FLOAT)           /* llvm.amdgcn.fmed3 */ \
  X(FSAT, "fsat", 1, 1, IR_FLOAT)             /* clamps to [0, 1]; a NaN gives 0 */ \
  X(CANONICALIZE, "canonicalize", 1, 1, IR_FLOAT) \
  X(FLOOR, "floor", 1, 1, IR_FLOAT) \
  X(CEIL, "ceil", 1, 1, IR_FLOAT) \
  X(FTRUNC, "ftrunc", 1, 1, IR_FLOAT) \
  X(RINT, "rint", 1, 1, IR_FLOAT) \
  X(ROUND, "round", 1, 1, IR_FLOAT) \
  X(FRACT, "fract", 1, 1, IR_FLOAT)           /* llvm.amdgcn.fract */ \
  X(SQRT, "sqrt", 1, 1, IR_FLOAT)             /* `imm` as for fdiv */ \
  X(EXP, "exp", 1, 1, IR_FLOAT) \
  X(EXP2, "exp2", 1, 1, IR_FLOAT) \
  X(EXP10, "exp10", 1, 1, IR_FLOAT) \
  X(LOG, "log", 1, 1, IR_FLOAT) \
  X(LOG2, "log2", 1, 1, IR_FLOAT) \
  X(LOG10, "log10", 1, 1, IR_FLOAT) \
  X(POW, "pow", 2, 1, IR_FLOAT) \
  X(SIN, "sin", 1, 1, IR_FLOAT) \
  X(COS, "cos", 1, 1, IR_FLOAT) \
  X(LDEXP, "ldexp", 2, 1, IR_FLOAT)           /* the exponent has 32 bits */ \
  X(FREXP_MANT, "frexp_mant", 1, 1, IR_FLOAT) /* an infinity or a NaN gives itself */ \
  X(FREXP_EXP, "frexp_exp", 1, 1, IR_FLOAT)   /* 32 bits; an infinity or a NaN gives 0 */ \
  X(FCMP, "fcmp", 2, 1, IR_FLOAT)             /* `imm` is a set of ir_float_relation; 1 bit */ \
  X(FCLASS, "fclass", 2, 1, IR_PURE)          /* value, 32-bit set of classes as in llvm.is.fpclass; 1 bit */ \
  X(FCONVERT, "fconvert", 1, 1, IR_FLOAT)     /* to another width, rounding to nearest even */ \
  X(TO_BFLOAT, "to_bfloat", 1, 1, IR_FLOAT)   /* from float or double; the way back is a shift */ \
  X(FPTOSI, "fptosi", 1, 1, IR_FLOAT)         /* out of range gives any value, or saturates if `imm` is 1 */ \
  X(FPTOUI, "fptoui", 1, 1, IR_FLOAT) \
  X(SITOFP, "sitofp", 1, 1, IR_PURE) \
  X(UITOFP, "uitofp", 1, 1, IR_PURE) \
  /* The hardware's own arithmetic, with the meaning of the llvm.amdgcn intrinsic. */ \
  X(HW_RCP, "hw_rcp", 1, 1, IR_FLOAT) \
  X(HW_RSQ, "hw_rsq", 1, 1, IR_FLOAT) \
  X(HW_SQRT, "hw_sqrt", 1, 1, IR_FLOAT) \
  X(HW_EXP2, "hw_exp2", 1, 1, IR_FLOAT) \
  X(HW_LOG2, "hw_log2", 1, 1, IR_FLOAT) \
  X(HW_SIN, "hw_sin", 1, 1, IR_FLOAT)         /* of turns, not radians */ \
  X(HW_COS, "hw_cos", 1, 1, IR_FLOAT) \
  X(HW_MAD, "hw_mad", 3, 1, IR_FARITH)        /* rounds twice and flushes denormals */ \
  X(HW_MUL_LEGACY, "hw_mul_legacy", 2, 1, IR_FARITH) /* zero times anything is zero */ \
  X(DIV_SCALE, "div_scale", 3, 2, IR_FLOAT)   /* the one to scale, denominator, numerator; value and flag */ \
  X(DIV_FMAS, "div_fmas", 4, 1, IR_FLOAT) \
  X(DIV_FIXUP, "div_fixup", 3, 1, IR_FLOAT) \
  X(TRIG_PREOP, "trig_preop", 2, 1, IR_FLOAT) \
  X(FREEZE, "freeze", 1, 1, IR_PURE)          /* its source, of which nothing may be assumed */ \
  /* Addresses. Private and local ones have 32 bits. */ \
  X(SYMBOL, "symbol", 0, 1, IR_PURE)          /* of the module's symbol number `imm`, plus `offset` */ \
  X(SLOT, "slot", 0, 1, IR_PURE)              /* of the function's stack slot number `imm` */ \
  X(ALLOCA, "alloca", 1, 1, IR_EFFECT | IR_CONVERGENT) /* of as many new stack bytes, aligned to `imm` */ \
  X(STACK_SAVE, "stack_save", 0, 1, IR_EFFECT | IR_CONVERGENT) \
  X(STACK_RESTORE, "stack_restore", 1, 0, IR_EFFECT | IR_CONVERGENT) \
  X(INCOMING, "incoming", 0, 1, IR_PURE)      /* of the stack arguments that the caller passed */ \
  X(OUTGOING, "outgoing", 0, 1, IR_CONVERGENT) /* of those that the next call passes */ \
  X(VA_START, "va_start", 0, 1, IR_PURE)      /* of the first variadic argument */ \
  X(CAST_SPACE, "cast_space", 1, 1, IR_PURE)  /* from space `offset` to space `imm`; null stays null */ \
  X(APERTURE, "aperture", 0, 1, IR_PURE)      /* the high 32 bits of flat addresses in space `imm` */ \
  /* Memory. The address is the first source plus `offset`. Values are whole bytes and lie end to end. */ \
  X(LOAD, "load", 1, -1, IR_READS)            /* `imm`, unless 0, is the most that a sole result can be */ \
  X(STORE, "store", -1, 0, IR_WRITES | IR_EFFECT) \
  X(ATOMIC, "atomic", 2, 1, IR_UPDATE)        /* `imm` is an ir_atomic; gives the old value */ \
  X(CMPXCHG, "cmpxchg", 3, 1, IR_UPDATE)      /* address, expected, new; gives the old value */ \
  /* Destination, source or byte, length. `memory` is the destination's, `source_memory` the source's. */ \
  X(MEMCPY, "memcpy", 3, 0, IR_UPDATE) \
  X(MEMMOVE, "memmove", 3, 0, IR_UPDATE) \
  X(MEMSET, "memset", 3, 0, IR_WRITES | IR_EFFECT) \
  X(FENCE, "fence", 0, 0, IR_UPDATE) \
  X(BARRIER, "barrier", 0, 0, IR_UPDATE | IR_CONVERGENT) /* of the work-group; orders no memory itself */ \
  /* Images: 8 descriptor dwords, 4 sampler dwords if sampled, the data if stored, then the address \
   * values in the hardware's order. `image` says which variant. */ \
  X(IMAGE_SAMPLE, "image_sample", -1, -1, IR_READS) \
  X(IMAGE_LOAD, "image_load", -1, -1, IR_READS) \
  X(IMAGE_STORE, "image_store", -1, 0, IR_WRITES | IR_EFFECT) \
  X(IMAGE_ATOMIC, "image_atomic", -1, -1, IR_UPDATE) /* `dmask` covers the dwords of its data */ \
  X(IMAGE_SIZE, "image_size", -1, -1, IR_PURE) \
  /* Buffers; see ir/resource.h. */ \
  X(BUFFER_LOAD, "buffer_load", 7, -1, IR_READS) \
  X(BUFFER_STORE, "buffer_store", -1, 0, IR_WRITES | IR_EFFECT) \
  X(BUFFER_ATOMIC, "buffer_atomic", -1, -1, IR_UPDATE) \
  /* From a buffer or a global address to the LDS address in the last source. The detail is the size. */ \
  X(BUFFER_TO_LDS, "buffer_to_lds", 8, 0, IR_UPDATE | IR_CONVERGENT) \
  X(GLOBAL_TO_LDS, "global_to_lds", 2, 0, IR_UPDATE | IR_CONVERGENT) \
  /* Row `imm` of the table of intrinsics; see ir/intrinsic.h. */ \
  X(TARGET_PURE, "target", -1, -1, IR_PURE) \
  X(TARGET_CONVERGENT, "target_convergent", -1, -1, IR_CONVERGENT) \
  X(TARGET_EFFECT, "target_effect", -1, -1, IR_UPDATE | IR_CONVERGENT) \
  /* The wave and its surroundings. */ \
  X(INPUT, "input", 0, 1, IR_PURE)            /* `imm` is an ir_input */ \
  X(READ_FIRST_LANE, "read_first_lane", 1, 1, IR_CONVERGENT) \
  X(READ_LANE, "read_lane", 2, 1, IR_CONVERGENT)    /* value, uniform lane */ \
  X(WRITE_LANE, "write_lane", 3, 1, IR_CONVERGENT)  /* uniform value, uniform lane, the other lanes */ \
  /* A uniform dword into, and out of, lane `offset` of the reserved register `imm`. */ \
  X(PUT_LANE, "put_lane", 1, 0, IR_EFFECT | IR_CONVERGENT) \
  X(GET_LANE, "get_lane", 0, 1, IR_EFFECT | IR_CONVERGENT) \
  X(BALLOT, "ballot", 1, 1, IR_CONVERGENT)    /* 32 or 64 bits */ \
  X(TRAP, "trap", 0, 0, IR_EFFECT)            /* `imm` is the trap's id */ \
  /* Shader stages. An export has four dwords, then perhaps a row; `imm` is ir_export bits and `offset` the \
   * target. An interpolation's `imm` is an ir_interpolation, its sources are the intrinsic's, and the bytes \
   * of `offset` are the attribute, the channel, whether to take the high half, and the parameter. */ \
  X(EXPORT, "export", -1, 0, IR_EFFECT | IR_CONVERGENT) \
  X(INTERPOLATE, "interpolate", -1, 1, IR_CONVERGENT) \
  X(KEEP_ALIVE, "keep_alive", 1, 0, IR_UPDATE | IR_CONVERGENT) /* if false, kills; or demotes if `imm` is 1 */ \
  X(IS_ALIVE, "is_alive", 0, 1, IR_CONVERGENT) /* now; or at the start if `imm` is 1 */ \
  X(ANY_IN_QUAD, "any_in_quad", 1, 1, IR_CONVERGENT) \
  X(IN_LANES, "in_lanes", 1, 1, IR_CONVERGENT) /* its source, as computed in the ir_lanes `imm` */ \
  X(SET_INACTIVE, "set_inactive", 2, 1, IR_CONVERGENT) /* the second source in lanes that only those add */ \
  X(END_WAVE, "end_wave", 0, 0, IR_UPDATE | IR_CONVERGENT) \
  /* Changes of exec, which no optimisation knows. Entering gives the lanes that were active; leaving takes \
   * those, and a value to bring out. The start is a mask or, if `imm` is 1, a count at bit `offset`. */ \
  X(ENTER_LANES, "enter_lanes", 0, 1, IR_EFFECT | IR_CONVERGENT) \
  X(LEAVE_LANES, "leave_lanes", -1, -1, IR_EFFECT | IR_CONVERGENT) \
  X(NARROW_LANES, "narrow_lanes", 1, 0, IR_EFFECT | IR_CONVERGENT) \
  X(START_LANES, "start_lanes", 1, 0, IR_EFFECT | IR_CONVERGENT) \
  /* An intrinsic with no opcode of its own; `name` has no type suffix. A back end that does not know it \
   * refuses it by name. */ \
  X(INTRINSIC, "intrinsic", -1, -1, IR_UPDATE | IR_CONVERGENT)
// clang-format on

typedef enum ir_op {
#define IR_OP_ENUMERATOR(NAME, text, sources, results, traits) IR_##NAME,
  IR_GENERIC_OPS(IR_OP_ENUMERATOR)
#undef IR_OP_ENUMERATOR
      IR_GENERIC_OP_COUNT,
  IR_FIRST_MACHINE_OP = 256, /* a back end's opcodes start here */
} ir_op;

typedef enum ir_int_predicate {
  IR_EQ,
  IR_NE,
  IR_ULT,
  IR_UGE,
  IR_UGT,
  IR_ULE,
  IR_SLT,
  IR_SGE,
  IR_SGT,
  IR_SLE,
} ir_int_predicate; /* flipping the lowest bit negates */

/* A float comparison is the set of relations for which it holds, as in the hardware's opcode numbers. */
enum ir_float_relation { IR_LESS = 1, IR_EQUAL = 2, IR_GREATER = 4, IR_UNORDERED = 8, IR_ANY_RELATION = 15 };

typedef enum ir_atomic {
  IR_ATOMIC_XCHG,
  IR_ATOMIC_ADD,
  IR_ATOMIC_SUB,
  IR_ATOMIC_AND,
  IR_ATOMIC_NAND,
  IR_ATOMIC_OR,
  IR_ATOMIC_XOR,
  IR_ATOMIC_SMIN,
  IR_ATOMIC_SMAX,
  IR_ATOMIC_UMIN,
  IR_ATOMIC_UMAX,
  IR_ATOMIC_INC_WRAP,
  IR_ATOMIC_DEC_WRAP,
  IR_ATOMIC_USUB_COND,
  IR_ATOMIC_USUB_SAT,
  IR_ATOMIC_FADD,
  IR_ATOMIC_FSUB,
  IR_ATOMIC_FMIN,
  IR_ATOMIC_FMAX,
  IR_ATOMIC_FMINIMUM,
  IR_ATOMIC_FMAXIMUM,
  IR_ATOMIC_COUNT,
} ir_atomic;

enum ir_export {
  IR_EXPORT_CHANNELS = 15,
  IR_EXPORT_DONE = 1 << 4,
  IR_EXPORT_VALID_MASK = 1 << 5,
  IR_EXPORT_COMPRESSED = 1 << 6,
  IR_EXPORT_ROW = 1 << 7,
};

/* In an export's `offset`: the first of each kind. */
enum ir_export_target {
  IR_TARGET_COLOUR = 0,
  IR_TARGET_DEPTH = 8,
  IR_TARGET_NULL = 9,
  IR_TARGET_PARAMETER = 32
};

/* From IR_INTERP_LOAD on, the lanes of a quad hold an attribute's three parameters between them. */
typedef enum ir_interpolation {
  IR_INTERP_P1,
  IR_INTERP_P2,
  IR_INTERP_MOVE,
  IR_INTERP_P1_HALF,
  IR_INTERP_P2_HALF,
  IR_INTERP_LOAD,
  IR_INTERP_LOAD_DIRECT,
  IR_INTERP_REGISTERS_P10,
  IR_INTERP_REGISTERS_P2,
  IR_INTERP_REGISTERS_P10_HALF,
  IR_INTERP_REGISTERS_P2_HALF,
  IR_INTERP_REGISTERS_P10_TO_ZERO,
  IR_INTERP_REGISTERS_P2_TO_ZERO,
  IR_INTERP_COUNT,
} ir_interpolation;

typedef enum ir_lanes {
  IR_LANES_HELPERS, /* those of a pixel shader's quads that have come the same way */
  IR_LANES_QUADS,   /* every lane of a quad that has an active one */
  IR_LANES_WAVE,
} ir_lanes;

/* What the hardware or the runtime supplies. Triples are in x, y, z order. */
typedef enum ir_input {
  IR_INPUT_LOCAL_ID_X,
  IR_INPUT_LOCAL_ID_Y,
  IR_INPUT_LOCAL_ID_Z,
  IR_INPUT_GROUP_ID_X,
  IR_INPUT_GROUP_ID_Y,
  IR_INPUT_GROUP_ID_Z,
  IR_INPUT_GROUP_COUNT_X, /* these nine are llvm.r600.read.* */
  IR_INPUT_GROUP_COUNT_Y,
  IR_INPUT_GROUP_COUNT_Z,
  IR_INPUT_GLOBAL_SIZE_X,
  IR_INPUT_GLOBAL_SIZE_Y,
  IR_INPUT_GLOBAL_SIZE_Z,
  IR_INPUT_LOCAL_SIZE_X,
  IR_INPUT_LOCAL_SIZE_Y,
  IR_INPUT_LOCAL_SIZE_Z,
  IR_INPUT_DISPATCH_PTR,
  IR_INPUT_QUEUE_PTR,
  IR_INPUT_KERNARG_PTR,
  IR_INPUT_IMPLICITARG_PTR,
  IR_INPUT_DISPATCH_ID,
  IR_INPUT_LDS_KERNEL_ID,
  IR_INPUT_STATIC_LDS_SIZE,
  IR_INPUT_WAVE_SIZE,
  IR_INPUT_COUNT,
} ir_input;

#endif
