/* The container that generic and machine code share: functions, blocks, instructions and values.
 *
 * There are use counts but no use lists. ir_replace leaves a forwarding address in the old value, and
 * operands catch up in ir_resolve_sources or, all at once, in ir_sweep. A pass that replaces values
 * ends with a sweep, so the next one never sees a forwarded value. */
#ifndef WK_IR_IR_H
#define WK_IR_IR_H

#include "ir/module.h"
#include "ir/ops.h"
#include "support/regset.h"

typedef struct ir_block ir_block;
typedef struct ir_inst ir_inst;
typedef struct abi_layout abi_layout;

/* An index into the function's values; 0 is none. */
typedef uint32_t ir_value;

typedef enum ir_value_kind { IR_RESULT, IR_CONSTANT, IR_UNDEF, IR_FORWARDED } ir_value_kind;

typedef enum ir_bank { IR_BANK_NONE, IR_BANK_SCALAR, IR_BANK_VECTOR, IR_BANK_ACCUMULATOR } ir_bank;

typedef struct ir_value_info {
  union {
    ir_inst *def;
    uint64_t constant; /* zero-extended, also to widths past 64; equal constants are one value */
    ir_value forward;
  };
  uint32_t uses; /* exact after a sweep, and never too low */
  uint16_t bits;
  uint8_t kind;          /* ir_value_kind */
  uint8_t bank : 2;      /* ir_bank; machine results only */
  uint8_t divergent : 1; /* valid with IR_HAS_UNIFORMITY */
} ir_value_info;

enum { IR_MAX_BITS = UINT16_MAX, IR_MAX_OPERANDS = UINT16_MAX };

enum ir_operand_flag {
  IR_FIXED = 1 << 0,  /* must be in `reg`; with no value, it is that register itself */
  IR_TIED = 1 << 1,   /* a source that shares its register with a result */
  IR_KILL = 1 << 2,   /* the last use of a source, or a result that is never used */
  IR_JOINED = 1 << 3, /* in the register after that of the operand before */
  IR_NEG = 1 << 4,
  IR_ABSOLUTE = 1 << 5,
  IR_HIGH_HALF = 1 << 6,
  IR_HALF_ONLY = 1 << 7, /* packed and mixed-precision math reads just that one half */
};

typedef struct ir_operand {
  ir_value value;
  uint16_t reg;       /* REG_NONE until fixed or allocated */
  uint8_t flags;      /* ir_operand_flag */
  uint8_t dwords : 6; /* of a register operand with no value */
  uint8_t bank : 2;   /* with IR_HAS_DWORD_VALUES: where it needs a register, as even a constant may */
} ir_operand;

enum ir_inst_flag {
  IR_NO_NAN = 1 << 0,
  IR_NO_INF = 1 << 1,
  IR_NO_SIGNED_ZERO = 1 << 2,
  IR_RECIPROCAL = 1 << 3,
  IR_CONTRACT = 1 << 4,
  IR_APPROXIMATE = 1 << 5,
  IR_REASSOCIATE = 1 << 6,
  IR_FAST_MATH = (1 << 7) - 1,
  IR_NO_UNSIGNED_WRAP = 1 << 7,
  IR_NO_SIGNED_WRAP = 1 << 8,
  IR_EXACT = 1 << 9,           /* a division or right shift that drops no set bit; an `or` of disjoint bits */
  IR_IN_BOUNDS = 1 << 10,      /* an add of an address and an offset, which stays inside one object */
  IR_KEEP_DENORMALS = 1 << 11, /* float arithmetic that keeps them whatever the function's mode */
  IR_LATE_KILL = 1 << 12,      /* machine code: no result may share a register with a source */
  IR_MUST_STAY = 1 << 13,      /* machine code: stays even if no result is used */
  IR_PASSES_M0 = 1 << 14,      /* GCN code: the last source is read from m0 */
};

typedef enum ir_ordering {
  IR_NOT_ATOMIC,
  IR_RELAXED,
  IR_ACQUIRE,
  IR_RELEASE,
  IR_ACQ_REL,
  IR_SEQ_CST,
} ir_ordering;

typedef enum ir_scope {
  IR_SCOPE_THREAD,
  IR_SCOPE_WAVE,
  IR_SCOPE_GROUP,
  IR_SCOPE_AGENT,
  IR_SCOPE_SYSTEM,
} ir_scope;

enum ir_memory_flag {
  IR_VOLATILE = 1 << 0,
  IR_NONTEMPORAL = 1 << 1,
  IR_INVARIANT = 1 << 2,      /* nothing writes it while the program runs */
  IR_UNCLOBBERED = 1 << 3,    /* nothing in this launch can have written it before this load */
  IR_ONE_SPACE = 1 << 4,      /* the ordering covers only this access's own space */
  IR_DISTINCT_ROOT = 1 << 5,  /* no access with another nonzero root touches the same bytes */
  IR_COARSE_GRAINED = 1 << 6, /* an atomic's target is not fine-grained memory */
  IR_ANY_DENORMALS = 1 << 7,  /* a float atomic may flush them or not */
};

typedef struct ir_memory {
  uint8_t space;        /* ir_space */
  uint8_t align_log2;   /* of the whole address */
  uint8_t ordering : 4; /* ir_ordering */
  uint8_t scope : 4;    /* ir_scope */
  uint8_t flags;        /* ir_memory_flag */
  uint32_t root;        /* names the object that the address is derived from; 0 if not known */
} ir_memory;

/* These spaces are memories of their own. Their address 0 is in use, so their null is all ones. */
static inline bool ir_is_segment(unsigned space) {
  return space == IR_SPACE_LOCAL || space == IR_SPACE_PRIVATE || space == IR_SPACE_REGION;
}

typedef enum ir_image_dim {
  IR_DIM_1D,
  IR_DIM_2D,
  IR_DIM_3D,
  IR_DIM_CUBE,
  IR_DIM_1D_ARRAY,
  IR_DIM_2D_ARRAY,
  IR_DIM_2D_MSAA,
  IR_DIM_2D_MSAA_ARRAY,
} ir_image_dim;

enum ir_image_variant {
  IR_IMAGE_LOD = 1 << 0, /* `.l`, or `.mip` on a load or store */
  IR_IMAGE_LOD_ZERO = 1 << 1,
  IR_IMAGE_BIAS = 1 << 2,
  IR_IMAGE_DERIVATIVES = 1 << 3,
  IR_IMAGE_COMPARE = 1 << 4,
  IR_IMAGE_CLAMP = 1 << 5,
  IR_IMAGE_OFFSET = 1 << 6,
  IR_IMAGE_GATHER = 1 << 7,
  IR_IMAGE_COARSE = 1 << 8,       /* derivatives are shared by a quad */
  IR_IMAGE_QUERY_LOD = 1 << 9,    /* a sample that gives its level of detail instead */
  IR_IMAGE_SAMPLES = 1 << 10,     /* a load of one channel of four samples */
  IR_IMAGE_STATUS = 1 << 11,      /* one more result says whether the texel is resident */
  IR_IMAGE_LOD_WARNING = 1 << 12, /* that result also reports a clamped level */
  IR_IMAGE_RAY = 1 << 13,         /* a gathering load that tests a node of a BVH, with half a descriptor */
};

typedef struct ir_image {
  uint8_t dim;      /* ir_image_dim */
  uint8_t dmask;    /* the channels; there is a result or a stored value for each, or four if gathered */
  uint16_t variant; /* ir_image_variant */
  uint8_t cache;    /* the intrinsic's cache policy bits */
  uint8_t atomic;   /* ir_resource_atomic */
  bool unnormalized;
} ir_image;

typedef struct ir_call {
  const ir_signature *signature;
  const abi_layout *layout; /* once the ABI is lowered */
  uint32_t callee;          /* the symbol's number plus one, and the target source is undef; 0 if indirect */
  bool tail, must_tail;
} ir_call;

struct ir_inst {
  ir_inst *prev, *next;
  ir_block *block;
  uint16_t op;    /* ir_op, or a machine opcode */
  uint16_t flags; /* ir_inst_flag */
  uint16_t def_count, src_count;
  union {
    struct {
      uint32_t imm;
      int32_t offset;
    };
    ir_image image;
    ir_memory source_memory;
    ir_call *call;
    const char *name;
    uint64_t payload; /* all of the above, to copy or compare */
  };
  ir_memory memory;
  uint32_t location;
  uint32_t mark;         /* the running pass's to use */
  ir_operand operands[]; /* results, then sources */
};

/* Lanes follow logical edges; the wave's program counter follows linear ones. Only GCN code has the
 * latter, from the exec-mask pass on. */
typedef enum ir_graph { IR_LOGICAL, IR_LINEAR, IR_GRAPH_COUNT } ir_graph;

typedef vec(ir_block *) ir_block_vec;

typedef struct ir_edges {
  ir_block_vec preds;
  ir_block *succs[2];
  uint32_t succ_count;
  uint32_t place; /* a guess at this block's index among a successor's predecessors */
} ir_edges;

/* A natural loop. Its blocks are those from the header to `last`, in the function's order. */
typedef struct ir_loop {
  struct ir_loop *parent;
  ir_block *header, *last;
  uint32_t depth; /* 1 for an outermost loop */
  bool divergent; /* lanes may leave it in different iterations */
} ir_loop;

struct ir_block {
  ir_inst *first, *last;
  union {
    ir_edges edges[IR_GRAPH_COUNT];
    struct {
      ir_edges logical, linear;
    };
  };
  uint32_t index; /* in the function's blocks */
  /* From ir_analyse_cfg. */
  ir_block *idom;
  ir_loop *loop; /* the innermost; null outside loops */
  uint32_t dom_enter, dom_leave;
  /* From the uniformity analysis. */
  ir_block *next_waiting; /* the first later block that may hold lanes when this one is entered */
  bool waits;             /* lanes may wait for it while other blocks run */
  bool diverges;          /* its branch narrows exec instead of jumping */
};

typedef struct ir_slot {
  uint32_t size, align;
} ir_slot;

/* What holds of a function. Passes declare which of these they need, give and break. */
enum ir_property {
  IR_HAS_SSA = 1 << 0,
  IR_HAS_ABI = 1 << 1,           /* parameters, calls and returns name registers */
  IR_HAS_LEGAL_OPS = 1 << 2,     /* only what the chip's selector takes */
  IR_HAS_CANONICAL_CFG = 1 << 3, /* see ir/cfg.h */
  IR_HAS_UNIFORMITY = 1 << 4,
  IR_HAS_MACHINE_OPS = 1 << 5,
  IR_HAS_EXEC_MASKS = 1 << 6,
  IR_HAS_DWORD_VALUES = 1 << 7, /* every value fills one register, and tuples are joined operands */
  IR_HAS_REGISTERS = 1 << 8,
  IR_HAS_FRAME = 1 << 9,
  IR_HAS_CODE = 1 << 10, /* the back end holds its instructions, and the IR is no longer looked at */
  IR_HAS_WAITS = 1 << 11,
  IR_HAS_HAZARD_FIXES = 1 << 12,
  IR_HAS_HINTS = 1 << 13,
  IR_HAS_BYTES = 1 << 14,
  IR_HAS_OBJECT = 1 << 15,
  IR_HAS_LANE_MODES = 1 << 17,      /* changes of exec are explicit, and nothing may move across them */
  IR_HAS_SCALAR_OPERANDS = 1 << 16, /* whatever must be in a scalar register is uniform */
  IR_HAS_ONLY_ENTRIES = 1 << 18,    /* no call is left, and no function but the entry points */
};

struct ir_function {
  arena arena;
  ir_module *module;
  const char *name;
  uint32_t symbol;
  const ir_signature *signature;
  const abi_layout *layout; /* once the ABI is lowered */
  /* LLVM's function attributes, and reqd_work_group_size and the like as "x,y,z". */
  ir_attributes attributes;
  bool is_entry;                     /* a kernel or a shader stage */
  bool flushes_f32, flushes_f16_f64; /* denormals */
  uint32_t wave_size;                /* once a compile has settled it */
  uint32_t max_group_size;           /* in work-items */
  uint32_t required_group_size[3];   /* zeros if free */
  uint32_t properties;               /* ir_property */
  ir_block_vec blocks;               /* the first is the entry, and has no predecessor */
  vec(ir_value_info) values;
  vec(ir_slot) slots;
  void *machine; /* the back end's, from selection on */
  struct {
    ir_value *buckets;
    uint32_t count, capacity;
  } constants;
};

typedef struct ir_op_info {
  const char *name;
  int8_t src_count, def_count;
  uint8_t traits; /* ir_trait */
} ir_op_info;

extern const ir_op_info ir_generic_ops[IR_GENERIC_OP_COUNT];

/* An empty function with the value 0 taken. It is no symbol's until the caller makes it so. */
ir_function *ir_function_new(ir_module *module, const char *name, const ir_signature *signature);
static inline job *ir_job(const ir_function *f) { return f->arena.job; }
static inline arena *ir_scratch(const ir_function *f) { return &f->arena.job->scratch; }
uint32_t ir_high_half_of_short_addresses(const ir_function *f);
/* Fails the job, naming the function, and the source line of `at` if it is not null and has one. */
_Noreturn void ir_fail(const ir_function *f, const ir_inst *at, const char *format, ...) PRINTF_LIKE(3);

/* Values. A pointer to a value's info lasts only until the next value is made. */

static inline ir_value_info *ir_info(const ir_function *f, ir_value v) { return &f->values.at[v]; }
static inline unsigned ir_bits(const ir_function *f, ir_value v) { return f->values.at[v].bits; }
static inline bool ir_is_const(const ir_function *f, ir_value v) {
  return ir_info(f, v)->kind == IR_CONSTANT;
}
static inline bool ir_is_undef(const ir_function *f, ir_value v) { return ir_info(f, v)->kind == IR_UNDEF; }
static inline uint64_t ir_const_value(const ir_function *f, ir_value v) { return ir_info(f, v)->constant; }

static inline bool ir_is_const_equal(const ir_function *f, ir_value v, uint64_t constant) {
  return ir_is_const(f, v) && ir_const_value(f, v) == (constant & low_bits(ir_bits(f, v)));
}

/* Null for a constant or undef. */
static inline ir_inst *ir_def_of(const ir_function *f, ir_value v) {
  return ir_info(f, v)->kind == IR_RESULT ? ir_info(f, v)->def : NULL;
}

/* The instruction that defines `v` if it is an `op`, else null. */
static inline ir_inst *ir_def_if(const ir_function *f, ir_value v, unsigned op) {
  ir_inst *def = ir_def_of(f, v);
  return def && def->op == op ? def : NULL;
}

static inline ir_value ir_resolve(const ir_function *f, ir_value v) {
  while (SELDOM(ir_info(f, v)->kind == IR_FORWARDED)) v = ir_info(f, v)->forward;
  return v;
}

/* For a selector: leaves only the value 0. The old values stay valid in a copy of the struct. */
void ir_restart_values(ir_function *f);
/* A result that no instruction defines yet. */
static inline ir_value ir_value_new(ir_function *f, unsigned bits) {
  if (bits > IR_MAX_BITS) ir_fail(f, NULL, "a value of %u bits is past the limit of %d", bits, IR_MAX_BITS);
  vec_push(&f->arena, f->values, (ir_value_info){.bits = (uint16_t)bits});
  return f->values.count - 1;
}

/* `constant` is truncated to `bits`. */
ir_value ir_const(ir_function *f, unsigned bits, uint64_t constant);
ir_value ir_undef(ir_function *f, unsigned bits);
/* Makes every use of the result `old` a use of `replacement`. The instruction that defined `old` must
 * be removed, or be one that a sweep removes. */
void ir_replace(ir_function *f, ir_value old, ir_value replacement);
/* The same, but if nothing uses `fresh` yet, its instruction defines `old` instead. That needs no sweep.
 * False if it came to an ir_replace. */
bool ir_take_over(ir_function *f, ir_value old, ir_value fresh);

/* Instructions. */

static inline ir_operand *ir_defs(const ir_inst *inst) { return (ir_operand *)inst->operands; }
static inline ir_operand *ir_srcs(const ir_inst *inst) { return ir_defs(inst) + inst->def_count; }
static inline ir_value ir_def(const ir_inst *inst, unsigned i) { return ir_defs(inst)[i].value; }
static inline ir_value ir_src(const ir_inst *inst, unsigned i) { return ir_srcs(inst)[i].value; }

/* Machine opcodes have no traits here. */
static inline unsigned ir_traits(const ir_inst *inst) {
  return inst->op < IR_GENERIC_OP_COUNT ? ir_generic_ops[inst->op].traits : 0;
}

static inline bool ir_has_effect(const ir_inst *inst) {
  return (ir_traits(inst) & IR_EFFECT) || (inst->flags & IR_MUST_STAY) ||
         (inst->memory.flags & IR_VOLATILE) || inst->memory.ordering > IR_RELAXED;
}

static inline bool ir_is_unused(const ir_function *f, const ir_inst *inst) {
  for (unsigned i = 0; i < inst->def_count; i++) {
    if (ir_info(f, ir_def(inst, i))->uses) return false;
  }
  return !ir_has_effect(inst);
}

/* In no block, and with operands that the caller must fill in. Both counts are within IR_MAX_OPERANDS. */
static inline ir_inst *ir_inst_unfilled(ir_function *f, unsigned op, size_t def_count, size_t src_count) {
  ir_inst *inst = arena_alloc(&f->arena, sizeof *inst + (def_count + src_count) * sizeof(ir_operand));
  *inst = (ir_inst){.op = (uint16_t)op, .def_count = (uint16_t)def_count, .src_count = (uint16_t)src_count};
  return inst;
}

/* In no block, and with empty operands. */
ir_inst *ir_inst_new(ir_function *f, unsigned op, size_t def_count, size_t src_count);
/* Makes `v`, from ir_value_new or from an instruction that is going away, result number `i`. */
static inline void ir_set_def(ir_function *f, ir_inst *inst, unsigned i, ir_value v) {
  ir_defs(inst)[i].value = v;
  ir_info(f, v)->def = inst;
}

/* Gives the instruction a new value as result number `i`. */
ir_value ir_new_def(ir_function *f, ir_inst *inst, unsigned i, unsigned bits);
void ir_set_src(ir_function *f, ir_inst *inst, unsigned i, ir_value v);
static inline void ir_resolve_sources(const ir_function *f, ir_inst *inst) {
  for (ir_operand *src = ir_srcs(inst), *end = src + inst->src_count; src != end; src++) {
    if (SELDOM(ir_info(f, src->value)->kind == IR_FORWARDED)) src->value = ir_resolve(f, src->value);
  }
}

/* In front of `before`, or at the end of the block if that is null. */
static inline void ir_insert(ir_block *block, ir_inst *before, ir_inst *inst) {
  inst->block = block;
  inst->next = before;
  inst->prev = before ? before->prev : block->last;
  *(inst->prev ? &inst->prev->next : &block->first) = inst;
  *(before ? &before->prev : &block->last) = inst;
}

/* Takes it out of its block, to be inserted elsewhere. */
static inline void ir_unlink(ir_inst *inst) {
  *(inst->prev ? &inst->prev->next : &inst->block->first) = inst->next;
  *(inst->next ? &inst->next->prev : &inst->block->last) = inst->prev;
}

/* Takes it out for good. */
void ir_remove(ir_function *f, ir_inst *inst);
/* Also takes out the pure instructions that only it needed. None of them has a block afterwards. */
void ir_retire(ir_function *f, ir_inst *inst);
/* Retires the pure instruction that defines `v`, if nothing uses it. */
void ir_retire_if_unused(ir_function *f, ir_value v);
/* Puts in its place a copy with another number of sources; added ones are empty. */
ir_inst *ir_resize_sources(ir_function *f, ir_inst *inst, size_t src_count);
ir_inst *ir_first_after_phis(const ir_block *block);
/* The one value that a phi merges, apart from itself, or 0. */
ir_value ir_sole_source(ir_function *f, const ir_inst *phi);

/* Resolves forwarded values, removes phis that merge one value and code that nothing needs, and
 * recounts uses. Needs definitions to precede their uses in block order, phis aside. */
void ir_sweep(ir_function *f);

/* Blocks. */

/* An empty block at the end of the function. */
ir_block *ir_block_new(ir_function *f);
/* Leaves the phis of `to` alone. */
void ir_add_edge(ir_function *f, ir_graph graph, ir_block *from, ir_block *to);
unsigned ir_pred_index(const ir_block *block, ir_graph graph, const ir_block *pred);

/* These count for themselves: going by a block's index would make each cache miss wait for the one before. */
#define ir_each_block(block, f)                                                                              \
  for (uint32_t block##_at = 0, block##_once = 1; block##_once; block##_once = 0)                            \
    for (ir_block * block; block##_at < (f)->blocks.count && (block = (f)->blocks.at[block##_at], 1);        \
         block##_at++)
#define ir_each_block_reverse(block, f)                                                                      \
  for (uint32_t block##_at = (f)->blocks.count, block##_once = 1; block##_once; block##_once = 0)            \
    for (ir_block * block; block##_at && (block = (f)->blocks.at[block##_at - 1], 1); block##_at--)
/* The instruction loops allow removing the current instruction, and do not visit what is inserted
 * next to it. */
#define ir_each_inst(inst, block)                                                                            \
  for (ir_inst *inst = (block)->first, *inst##_next; inst && (inst##_next = inst->next, 1);                  \
       inst = inst##_next)
#define ir_each_inst_reverse(inst, block)                                                                    \
  for (ir_inst *inst = (block)->last, *inst##_prev; inst && (inst##_prev = inst->prev, 1); inst = inst##_prev)
#define ir_each_phi(inst, block)                                                                             \
  for (ir_inst *inst = (block)->first, *inst##_next;                                                         \
       inst && inst->op == IR_PHI && (inst##_next = inst->next, 1); inst = inst##_next)
#define ir_each_def(def, inst)                                                                               \
  for (ir_operand *def = ir_defs(inst), *def##_end = def + (inst)->def_count; def != def##_end; def++)
#define ir_each_src(src, inst)                                                                               \
  for (ir_operand *src = ir_srcs(inst), *src##_end = src + (inst)->src_count; src != src##_end; src++)

#endif
