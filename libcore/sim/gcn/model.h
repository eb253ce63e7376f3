/* What the simulator knows about a chip beyond its features. It is kept apart from the compiler's hazard
 * table on purpose: a slip in one then shows as a disagreement with the other. */
#ifndef WK_SIM_GCN_MODEL_H
#define WK_SIM_GCN_MODEL_H

#include "target/chip.h"

enum model_hazard {
  HAZARD_WAIT_STATES = 1 << 0, /* the table of required wait states that GCN chips share */
  HAZARD_SGPR_TO_SMEM = 1 << 1,
  HAZARD_SGPR_TO_VMEM = 1 << 2,
  HAZARD_STORE_DATA = 1 << 3,
  HAZARD_M0_TO_MESSAGE = 1 << 4,
  HAZARD_M0_TO_INDEX = 1 << 5,
  HAZARD_FORWARDING = 1 << 6,        /* CDNA 3 forwards fewer results */
  HAZARD_SCALAR_OVERWRITES = 1 << 7, /* RDNA 1 lets one unit overwrite SGPRs that another still reads */
  HAZARD_CMPX_PERMLANE = 1 << 8,
  HAZARD_TRANSCENDENTAL_USE = 1 << 9,
  HAZARD_WAVE64_FORWARDING = 1 << 10, /* partial forwarding, and overwritten lane masks */
  HAZARD_SGPR_CACHE = 1 << 11,
  HAZARD_SLOWER_MATRICES = 1 << 12, /* CDNA 4's results take longer */
};

enum model_quirk {
  QUIRK_LOADS_WRITE_OUT_OF_ORDER = 1 << 0, /* so two vector loads may not share a destination */
  QUIRK_PERMUTES_HALF_WAVES = 1 << 1,      /* ds_permute and ds_bpermute stay within 32 lanes */
  QUIRK_STORES_REPEAT_FIRST = 1 << 2,      /* a texel's missing components are its first one, not zero */
  QUIRK_CLAMPS_FACE_WITH_LAYER = 1 << 3,   /* so a negative layer of a cube array loses its face */
  QUIRK_UNSIGNED_ZERO_BYTES = 1 << 4,      /* 8-bit floats have one zero, one NaN and no infinity */
  QUIRK_NARROW_GDS = 1 << 5, /* it serves one lane, and its ordered counters are the stream registers */
};

/* Bit positions in descriptors. */
typedef struct descriptor_layout {
  uint8_t image_format, image_width, image_width_bits;
  uint8_t image_pitch, image_pitch_bits; /* no bits: the pitch is the width */
  uint8_t swizzle_bits;                  /* 2 where the field also gives the element size */
  bool element_size_field, range_check_field;
  /* Where a format is a single number, that of 8_8_8_8_UNORM. */
  uint8_t first_8888_format, small_float_format, first_srgb_format;
  uint8_t first_level, last_level, level_bits; /* a sampler's limits on the level have 8 bits more */
  uint8_t first_layer, last_layer;
} descriptor_layout;

typedef struct model {
  const char *name; /* a prefix of chip names */
  uint32_t hazards;
  uint8_t setreg_wait_states;
  uint8_t quirks; /* model_quirk */
  descriptor_layout descriptors;
} model;

/* Null for a chip that the simulator does not know. */
const model *sim_model_of(const chip *c);

#endif
