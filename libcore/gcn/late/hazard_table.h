/* The form that targets/gcn/hazards.lua takes in C. That file explains the fields. */
#ifndef WK_GCN_LATE_HAZARD_TABLE_H
#define WK_GCN_LATE_HAZARD_TABLE_H

#include "support/regset.h"
#include "target/chip.h"

/* What the late passes need to know about an instruction. */
enum gcn_class {
  GCN_VALU = 1 << 0,
  GCN_SALU = 1 << 1, /* branches and the like too */
  GCN_SMEM = 1 << 2,
  GCN_VMEM = 1 << 3, /* buffer, image, flat, global and scratch */
  GCN_DS = 1 << 4,
  GCN_EXPORT = 1 << 5, /* or a load straight from LDS, which counts as one */
  GCN_TRANSCENDENTAL = 1 << 6,
  GCN_DPP = 1 << 7, /* or a move between a VGPR and an AGPR, which reads as early */
  GCN_DIV_FMAS = 1 << 8,
  GCN_SELECTS_LANE = 1 << 9,
  GCN_PERMLANE = 1 << 10,
  GCN_CROSS_LANE = 1 << 11,
  GCN_HARDWARE_REGISTER = 1 << 12, /* reads or writes one */
  GCN_READS_M0_EARLY = 1 << 13,    /* in a unit that does not wait for the scalar ALU */
  GCN_WIDE_STORE = 1 << 14,
  GCN_WRITES_SCALAR = 1 << 15, /* scc aside */
  GCN_WRITES_EXEC = 1 << 16,
  GCN_READS_MASK = 1 << 17,      /* a lane mask other than exec */
  GCN_VALU_READS_SGPR = 1 << 18, /* or vcc */
  GCN_READS_TWO_VGPRS = 1 << 19,
  GCN_VALU_WRITES_SGPR = 1 << 20,
  GCN_MATRIX = 1 << 21,
  GCN_PINNED = 1 << 22, /* nothing may be moved past it */
  GCN_DOT = 1 << 23,
  GCN_WRITES_PART = 1 << 24, /* of a VGPR, by a selector */
  GCN_BRANCHES = 1 << 25,
  GCN_DRAINS_STORES = 1 << 26,
  GCN_SCALAR_WORK = 1 << 27,          /* goes through the scalar ALU, or waits for every scalar load */
  GCN_READS_EXEC_ELSEWHERE = 1 << 28, /* than in the vector ALU */
  GCN_SEPARATE_ADDRESSES = 1 << 29,
  GCN_BUFFER = 1 << 30,
};

/* A run of registers. */
typedef struct gcn_span {
  uint16_t first, count;
} gcn_span;

static inline bool gcn_spans_overlap(gcn_span a, gcn_span b) {
  return a.first < b.first + b.count && b.first < a.first + a.count;
}

enum hazard_quirk {
  /* With xnack, a run of memory instructions may be issued again from its start. */
  QUIRK_SOFT_CLAUSES = 1 << 0,
  /* Writing one half of vcc does not update vccz. */
  QUIRK_PARTIAL_VCC_WRITES = 1 << 1,
  /* Once the vector ALU has read an SGPR pair, new values in it must be waited for. */
  QUIRK_STALE_SGPR_READS = 1 << 2,
  /* s_getpc_b64 does not sign-extend its 48 bits. */
  QUIRK_PC_NOT_EXTENDED = 1 << 3,
  /* Loads of one kind complete in order, but may write their registers out of order. */
  QUIRK_UNORDERED_LOAD_WRITES = 1 << 4,
  /* The second of a pair of moves reads through another port than the first. */
  QUIRK_DUAL_MOVES_SHARE_BANKS = 1 << 5,
  /* A scalar load that completes may leave vccz wrong. */
  QUIRK_LOADS_SPOIL_VCCZ = 1 << 6,
  /* A store holds on to its data's registers, and counts as an export until it lets go. */
  QUIRK_LATE_STORE_DATA = 1 << 7,
  /* With FEATURE_UNIFIED_AGPRS, a 64-bit shift also reads the VGPR after its amount, which must exist. */
  QUIRK_WIDE_SHIFT_READS_ON = 1 << 8,
  /* A branch over exactly 63 dwords goes wrong. */
  QUIRK_BRANCH_OVER_63 = 1 << 9,
  QUIRK_NO_NSA_IN_CLAUSES = 1 << 10,
};

typedef enum hazard_operands {
  HAZARD_NONE,
  HAZARD_WRITES,
  HAZARD_READS,
  HAZARD_FACTORS,
  HAZARD_DATA,
  HAZARD_LANE,
  HAZARD_MASK,
} hazard_operands;

typedef enum hazard_fix {
  HAZARD_FIX_NOPS,
  HAZARD_FIX_MOVE,
  HAZARD_FIX_VECTOR_NOP,
  HAZARD_FIX_SCALAR_MOVE,
  HAZARD_FIX_STORE_WAIT,
  HAZARD_FIX_VM_VSRC,
  HAZARD_FIX_VA_VDST,
  HAZARD_FIX_SA_SDST,
  HAZARD_FIX_VA_SDST,
  HAZARD_FIX_VA_VCC,
} hazard_fix;

typedef struct hazard_rule {
  uint32_t first, via, second, closed_by; /* gcn_class */
  gcn_span registers;
  uint8_t marks, meets;                              /* hazard_operands */
  uint8_t wait_states, vector_alus, transcendentals; /* 0: no limit */
  uint8_t wave_size;                                 /* 0: both */
  uint8_t feature;                                   /* chip_feature; FEATURE_COUNT for every chip */
  uint8_t fix, closed_by_wait;                       /* hazard_fix */
  bool fix_after, across_calls;
} hazard_rule;

typedef struct hazard_table {
  const char *generation;
  const hazard_rule *rules;
  uint32_t rule_count;
  uint32_t quirks; /* hazard_quirk */
} hazard_table;

/* Ends with a null generation. */
extern const hazard_table hazard_tables[];

#endif
