/* What the library knows about each chip. The rows are generated from targets/chips.lua. */
#ifndef WK_TARGET_CHIP_H
#define WK_TARGET_CHIP_H

#include <stdbool.h>
#include <stdint.h>

typedef struct chip chip;
typedef struct isa_set isa_set;
typedef struct r600_set r600_set;

/* Facts that isa_has cannot answer. targets/chips.lua spells them in lower case, without the prefix. */
typedef enum chip_feature {
  /* Operands and forms. */
  FEATURE_VOP3_LITERAL,
  FEATURE_INLINE_INV_2PI,
  FEATURE_NULL_REGISTER,
  FEATURE_SDWA,
  FEATURE_SDWA_SCALAR, /* SDWA takes scalar sources, inline constants, omod and any compare result */
  FEATURE_DPP,
  FEATURE_DPP_WAVE_SHIFTS,   /* and row broadcasts; the other chips have row_share and row_xmask */
  FEATURE_DPP_ROW_BROADCAST, /* row_newbcast */
  FEATURE_DPP8,
  FEATURE_VOP3_DPP,
  FEATURE_DPP_SCALAR_SOURCE, /* the second source of a long DPP form may be scalar */
  FEATURE_DUAL_ISSUE,
  FEATURE_DUAL_MOVE_ANY_BANK, /* a pair of moves may read VGPRs of one bank */
  FEATURE_TRUE16,             /* short forms reach 16-bit operands only in v0 to v127, but in either half */
  FEATURE_TRUE16_SYNTAX,      /* LLVM's assembler writes those halves as v1.l and v1.h */
  FEATURE_CMPX_WRITES_MASK,
  FEATURE_INTEGER_CLAMP,
  FEATURE_AGPRS,
  FEATURE_UNIFIED_AGPRS, /* they follow the VGPRs in one file, and memory instructions reach them */
  FEATURE_ALIGNED_VGPRS, /* a tuple starts at an even register */

  /* Arithmetic. */
  FEATURE_16_BIT_ALU,
  FEATURE_16_BIT_KEEPS_HIGH_HALF, /* every 16-bit result leaves the other half of its register alone */
  FEATURE_PACKED_MATH,
  FEATURE_PACKED_F32,
  FEATURE_SCALAR_FLOAT,
  FEATURE_MATRIX_F64_NEGATION, /* blgp of an f64 MFMA negates its sources */
  FEATURE_WMMA_REPEATS_INPUTS,
  FEATURE_FAST_FMA32,
  FEATURE_FAST_DENORMALS32,
  FEATURE_MAD32,
  FEATURE_IEEE_MODE, /* the mode register has the IEEE and DX10 clamp bits */
  FEATURE_MIN_MAX_FLUSH_DENORMALS,
  FEATURE_TRIG_REDUCED_RANGE, /* v_sin and v_cos need an argument within 256 turns */
  FEATURE_DIV_SCALE_MASK_BUG, /* the mask that v_div_scale writes is unusable */
  FEATURE_FRACT_BUG,          /* v_fract_f64 may give 1.0, and v_frexp mishandles infinities and NaNs */

  /* Launch. */
  FEATURE_PACKED_WORK_ITEM_IDS,
  FEATURE_ARCHITECTED_FLAT_SCRATCH,
  FEATURE_GROUP_IDS_IN_TTMP,
  FEATURE_KERNARG_PRELOAD,
  FEATURE_MERGED_STAGES,    /* a hull or geometry wave also runs the stage before it */
  FEATURE_COARSE_PIXEL_LDS, /* a pixel shader counts its LDS in pairs of granules */
  FEATURE_WGP,              /* a work-group may span the two compute units of a work-group processor */
  FEATURE_THREAD_GROUP_SPLIT,
  FEATURE_XNACK,
  FEATURE_XNACK_MASK_SLOT, /* xnack_mask lies between flat_scratch and vcc, even without xnack */
  FEATURE_SRAMECC,
  FEATURE_SGPR_INIT_BUG,        /* a kernel must declare exactly 96 SGPRs */
  FEATURE_USER_SGPR_INIT16_BUG, /* a wave32 kernel must have 16 SGPRs preloaded */
  FEATURE_INSTRUCTION_PREFETCH, /* code must be followed by padding that may be fetched */
  FEATURE_LAUNCH_PREFETCH,      /* a descriptor says how much code to fetch before a wave starts */

  /* Memory. */
  FEATURE_FLAT,
  FEATURE_GLOBAL_AND_SCRATCH,    /* the global_ and scratch_ instructions */
  FEATURE_FLAT_SCRATCH_IN_SGPRS, /* flat_scratch is a scalar operand; other chips set it with s_setreg */
  FEATURE_SCRATCH_NO_ADDRESS,    /* scratch_ with an immediate offset alone */
  FEATURE_SCRATCH_TWO_ADDRESSES, /* scratch_ with both a scalar and a vector address */
  FEATURE_SIGNED_SCRATCH_ADDRESS,
  FEATURE_APERTURE_REGISTERS,
  FEATURE_BUFFER_ADDR64,
  FEATURE_BUFFER_CONSTANT_OFFSET, /* a buffer's scalar offset may be an inline constant */
  FEATURE_SMEM_DWORD_OFFSETS,     /* immediate offsets must be multiples of four */
  FEATURE_SMEM_TWO_OFFSETS,       /* a register and an immediate offset at once */
  FEATURE_SUBDWORD_SCALAR_LOADS,
  FEATURE_UNALIGNED_GLOBAL,
  FEATURE_UNALIGNED_SCRATCH,
  FEATURE_UNALIGNED_LDS,
  FEATURE_LDS_NEEDS_M0,
  FEATURE_LDS_NEGATIVE_BASE_BUG, /* an offset is only right when the address is not negative */
  FEATURE_DS_COMPARE_FIRST,      /* the hardware takes the value to compare first; isa_inst hides that */
  FEATURE_LDS_MISALIGNED_BUG, /* across a work-group processor, a wide access must be aligned to its size */
  FEATURE_16_LDS_BANKS,
  FEATURE_REMOTE_ATOMICS,            /* agent-scope atomics work on fine-grained remote memory */
  FEATURE_FLOAT_ADD_NO_RETURN,       /* see isa_atomic_can_return */
  FEATURE_FLOAT_ADD_KEEPS_DENORMALS, /* a float atomic in global memory does */
  FEATURE_LOADS_TO_LDS,
  FEATURE_GDS,
  FEATURE_EXPORT_BY_ROW,   /* and with no compressed form, valid mask or null target */
  FEATURE_POPS_REGISTER,   /* an operand tells which wave has left its ordered section of a pixel shader */
  FEATURE_GWS_AUTO_REPLAY, /* a wave-sync operation that was pre-empted is issued again by the hardware */
  FEATURE_ORDERED_COUNT_STAGE, /* ds_ordered_count names the shader stage */
  FEATURE_PACKED_D16,
  FEATURE_IMAGES,
  FEATURE_IMAGE_DIM, /* an image instruction names its dimension */
  FEATURE_IMAGE_A16,
  FEATURE_IMAGE_G16,
  FEATURE_IMAGE_1D_AS_2D,
  FEATURE_PARTIAL_NSA, /* the last of the separate image addresses may be a tuple */
  FEATURE_UNIFIED_BUFFER_FORMAT,
  FEATURE_DLC,
  FEATURE_DLC_MEANS_NO_ALLOCATE, /* in the last-level cache; elsewhere it bypasses the second level */
  FEATURE_CACHE_SCOPES,          /* temporal hints and scopes take the place of glc, slc and dlc */
  FEATURE_CACHE_SCOPE_BITS,      /* glc, scc and slc mean sc0, sc1 and nt */

  /* Synchronisation. */
  FEATURE_STORE_COUNTER, /* stores count in vscnt or storecnt, not with the loads */
  FEATURE_SPLIT_WAIT_COUNTERS,
  FEATURE_SPLIT_BARRIERS,
  FEATURE_BACK_OFF_BARRIER, /* a barrier does not need the counters to be zero */
  FEATURE_DELAY_ALU,

  /* The R600 family. */
  FEATURE_VLIW4, /* no trans slot, and programs end with CF_END */
  FEATURE_VERTEX_CACHE,
  FEATURE_CF_ALU_BUG, /* a clause that also pushes or pops may corrupt the stack at an entry's boundary */
  FEATURE_NESTED_LOOP_PUSH_BUG,  /* a clause cannot also push inside two loops */
  FEATURE_RELATIVE_WRITE_HAZARD, /* the group behind an indexed write must not read GPRs */
  FEATURE_HALF_TURN_TRIG,        /* SIN and COS take -0.5 to 0.5 turns, not -pi to pi */
  FEATURE_COMPUTE,               /* a compute stage, with RAT writes, LDS and barriers */
  FEATURE_COUNT
} chip_feature;

typedef enum chip_architecture { CHIP_GCN, CHIP_R600 } chip_architecture;

typedef struct chip_registers {
  uint16_t per_simd;         /* shared by its waves; 0 if they never limit occupancy */
  uint16_t granule;          /* a wave gets a multiple of this, which need not be a power of two */
  uint16_t encoding_granule; /* the unit of the count in a kernel descriptor */
  uint16_t limit;            /* what one wave can name; without vcc and the other special SGPRs */
} chip_registers;

typedef enum chip_access {
  ACCESS_SMEM,
  ACCESS_SMEM_BUFFER,
  ACCESS_GLOBAL,
  ACCESS_SCRATCH,
  ACCESS_FLAT,
  ACCESS_BUFFER,
  ACCESS_DS,
  ACCESS_COUNT
} chip_access;

/* In bytes, inclusive. These are the offsets that work, which may be fewer than a field holds. */
typedef struct chip_offsets {
  int32_t min, max;
} chip_offsets;

/* Without split counters, LOAD is vmcnt, STORE is vscnt and DS is lgkmcnt. */
typedef enum chip_counter {
  COUNTER_LOAD,
  COUNTER_STORE,
  COUNTER_EXPORT,
  COUNTER_DS,
  COUNTER_SAMPLE,
  COUNTER_BVH,
  COUNTER_SCALAR,
  COUNTER_COUNT
} chip_counter;

struct chip {
  const char *name;
  const char *const *aliases; /* ends with a null */
  const char *generation;     /* "gfx9", "gfx10_3": to show and to key tables, never to compare */
  const isa_set *isa;         /* null on the R600 family */
  const r600_set *r600;       /* null on the others */
  uint8_t architecture;       /* chip_architecture */
  uint8_t version[3];         /* major, minor and stepping, for notes in objects */
  uint8_t elf_machine;        /* the low byte of e_flags */
  uint8_t generic_version;    /* 0 unless this is a generic target */
  bool native;                /* our own back end supports it */
  uint8_t default_wave_size;
  uint8_t wave_sizes; /* 16, 32 or 64, or several or-ed */
  uint8_t max_waves;  /* per SIMD */
  uint8_t simds;      /* that the waves of one work-group are spread over */
  uint8_t max_groups; /* of more than one wave, on those SIMDs */
  uint8_t constant_bus_limit;
  uint8_t max_user_sgprs;
  uint8_t max_fetches;                 /* in a clause of the R600 family */
  uint8_t stack_entry_size;            /* pushes in an entry of its control-flow stack */
  uint8_t stack_reserve;               /* the most extra room, in pushes, that the hardware takes there */
  uint8_t sgpr_occupancy_unit;         /* what LLVM's occupancy figures round an SGPR count up to */
  uint8_t nsa_limit;                   /* separate address operands of an image sample; 0 if none */
  uint8_t counter_bits[COUNTER_COUNT]; /* 0 for a counter that the chip lacks */
  chip_registers sgprs, vgprs_wave32, vgprs_wave64;
  uint32_t lds_bytes;               /* the most for one work-group */
  uint32_t lds_pool_bytes;          /* shared by the work-groups on those SIMDs */
  uint32_t lds_granule;             /* bytes */
  uint32_t scratch_granule;         /* bytes per wave */
  uint32_t max_scratch;             /* bytes per wave */
  uint32_t scratch_descriptor_word; /* the last of a wave64 scratch descriptor, where scratch needs one */
  chip_offsets offsets[ACCESS_COUNT];
  bool features[FEATURE_COUNT];
};

/* By name or alias; null if there is none. */
const chip *chip_find(const char *name);
const chip *chip_find_elf_machine(chip_architecture architecture, unsigned elf_machine);
/* Each chip in turn, then null. */
const chip *chip_at(unsigned index);

static inline bool chip_has(const chip *c, chip_feature feature) { return c->features[feature]; }
/* As targets/chips.lua spells it; null for a feature that no chip has. */
const char *chip_feature_name(chip_feature feature);

static inline bool chip_has_wave_size(const chip *c, unsigned wave_size) {
  return !(wave_size & (wave_size - 1)) && (c->wave_sizes & wave_size);
}

static inline const chip_registers *chip_vgprs(const chip *c, unsigned wave_size) {
  return wave_size == 32 ? &c->vgprs_wave32 : &c->vgprs_wave64;
}

static inline bool chip_offset_fits(const chip *c, chip_access access, int64_t offset) {
  return offset >= c->offsets[access].min && offset <= c->offsets[access].max;
}

/* The special registers that come out of a wave's SGPR allocation. */
unsigned chip_extra_sgprs(const chip *c, bool vcc, bool flat_scratch, bool xnack);

/* Occupancy, in waves per SIMD. SGPR counts include chip_extra_sgprs. */
unsigned chip_waves_with_vgprs(const chip *c, unsigned wave_size, unsigned vgprs);
unsigned chip_waves_with_sgprs(const chip *c, unsigned sgprs);
unsigned chip_waves_with_lds(const chip *c, unsigned wave_size, unsigned lds_bytes, unsigned group_size);
unsigned chip_occupancy(const chip *c, unsigned wave_size, unsigned vgprs, unsigned sgprs, unsigned lds_bytes,
                        unsigned group_size);

/* The waves per SIMD that one work-group of this size needs in order to launch at all. */
unsigned chip_waves_for_group(const chip *c, unsigned wave_size, unsigned group_size);
/* The most registers that leave room for `waves`; the SGPRs are those left beside `extra_sgprs`. */
unsigned chip_max_vgprs(const chip *c, unsigned wave_size, unsigned waves);
unsigned chip_max_sgprs(const chip *c, unsigned waves, unsigned extra_sgprs);

#endif
