/* The option `bindings`, checked and in plain structures. */
#ifndef WK_SPIRV_ENVIRONMENT_H
#define WK_SPIRV_ENVIRONMENT_H

#include "abi/fields.h"
#include "spirv/spirv.h"

enum {
  SPIRV_MAX_SETS = 32,
  SPIRV_USER_LOCATIONS = 32,
  SPIRV_LOCATIONS = 40, /* with those of the built-in varyings */
  SPIRV_SLOTS = 32,
  SPIRV_TARGETS = 8,
  SPIRV_MAX_USER_SGPRS = 32,
  SPIRV_UNSET = INT32_MAX,
};

/* Addresses come first, so that they are aligned when the items are placed in this order. */
typedef enum spirv_item_kind {
  ITEM_SET,
  ITEM_SETS,
  ITEM_PUSH_CONSTANTS,
  ITEM_VERTEX_BUFFERS,
  ITEM_ATTRIBUTE_RING,
  ITEM_SAMPLE_POSITIONS,
  ITEM_ADDRESS,
  ITEM_DESCRIPTOR,
  ITEM_PUSH_VALUES,
  ITEM_BASE_VERTEX,
  ITEM_BASE_INSTANCE,
  ITEM_DRAW_INDEX,
  ITEM_VIEW_INDEX,
  ITEM_GROUP_COUNT,
  ITEM_KIND_COUNT,
} spirv_item_kind;

extern const char *const spirv_item_names[];

/* Something in user SGPRs. */
typedef struct spirv_item {
  spirv_item_kind kind;
  uint32_t set, binding, offset;
  uint32_t dwords; /* of a descriptor, 0 if the shader's binding decides */
} spirv_item;

typedef enum spirv_number {
  NUMBER_FLOAT,
  NUMBER_UNORM,
  NUMBER_SNORM,
  NUMBER_UINT,
  NUMBER_SINT,
  NUMBER_USCALED,
  NUMBER_SSCALED,
} spirv_number;

typedef enum spirv_fetch { FETCH_RAW, FETCH_DESCRIPTOR, FETCH_REGISTERS } spirv_fetch;

typedef struct spirv_attribute {
  const char *format; /* null if nothing says what it is */
  spirv_fetch fetch;
  spirv_number number;
  uint32_t buffer, offset;
  uint8_t channels, bits; /* 10 bits: the fourth channel has 2 */
  bool swaps_red_and_blue, per_instance;
} spirv_attribute;

/* The numbers are those of SPI_SHADER_COL_FORMAT. */
typedef enum spirv_export {
  EXPORT_ZERO,
  EXPORT_32_R,
  EXPORT_32_GR,
  EXPORT_32_AR,
  EXPORT_FP16,
  EXPORT_UNORM16,
  EXPORT_SNORM16,
  EXPORT_UINT16,
  EXPORT_SINT16,
  EXPORT_32_ABGR,
} spirv_export;

extern const char *const spirv_export_names[];

/* Where a component of a varying travels. */
typedef struct spirv_route {
  bool is_set, is_flat;
  uint8_t slot, channel;
} spirv_route;

/* Where a binding is in its set's table. A field that a script leaves out is SPIRV_UNSET. */
typedef struct spirv_placement {
  uint32_t set, binding, offset, stride, sampler_offset;
} spirv_placement;

struct spirv_environment {
  field_reader reader;
  bool has_items, has_attributes, has_routes, has_address_high;
  bool is_robust, packs_varyings;
  uint32_t address_high, unsized_count;
  vec(spirv_item) items;
  const wk_field *descriptors; /* a function, a list that is also in `placements`, or null */
  vec(spirv_placement) placements;
  spirv_attribute attributes[SPIRV_USER_LOCATIONS];
  spirv_route routes[4 * SPIRV_LOCATIONS];
  spirv_export exports[SPIRV_TARGETS];
};

spirv_placement spirv_placement_read(const field_reader *r);
uint32_t spirv_item_dwords(const spirv_environment *e, spirv_item_kind kind);

#endif
