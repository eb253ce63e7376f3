/* What surrounds a shader's own code: the registers that it starts with, its inputs and its outputs. */
#ifndef WK_SPIRV_STAGE_H
#define WK_SPIRV_STAGE_H

#include "abi/layout.h"
#include "spirv/reader.h"

/* The locations of the built-in varyings. */
enum {
  LOCATION_POINT_COORD = SPIRV_USER_LOCATIONS,
  LOCATION_PRIMITIVE_ID,
  LOCATION_LAYER,
  LOCATION_VIEWPORT,
  LOCATION_CLIP,
  LOCATION_CULL = LOCATION_CLIP + 2,
};

/* What the hardware puts in registers. The first sixteen are the bits of SPI_PS_INPUT_ENA. */
typedef enum spirv_system {
  SYSTEM_PERSP_SAMPLE,
  SYSTEM_PERSP_CENTER,
  SYSTEM_PERSP_CENTROID,
  SYSTEM_PERSP_PULL,
  SYSTEM_LINEAR_SAMPLE,
  SYSTEM_LINEAR_CENTER,
  SYSTEM_LINEAR_CENTROID,
  SYSTEM_STIPPLE,
  SYSTEM_POSITION_X,
  SYSTEM_POSITION_Y,
  SYSTEM_POSITION_Z,
  SYSTEM_POSITION_W,
  SYSTEM_FRONT_FACE,
  SYSTEM_ANCILLARY,
  SYSTEM_SAMPLE_COVERAGE,
  SYSTEM_FIXED_POSITION,
  SYSTEM_PRIMITIVE_MASK,
  SYSTEM_WAVE_INFO,
  SYSTEM_ATTRIBUTE_OFFSET,
  SYSTEM_PRIMITIVE,
  SYSTEM_VERTEX_ID,
  SYSTEM_INSTANCE_ID,
  SYSTEM_GROUP_ID_X,
  SYSTEM_GROUP_ID_Y,
  SYSTEM_GROUP_ID_Z,
  SYSTEM_LOCAL_ID_X,
  SYSTEM_LOCAL_ID_Y,
  SYSTEM_LOCAL_ID_Z,
  SYSTEM_LOCAL_IDS,
  SYSTEM_COUNT,
  SYSTEM_PIXEL_VGPRS = SYSTEM_PRIMITIVE_MASK,
} spirv_system;

typedef struct spirv_system_info {
  const char *name;
  uint8_t dwords;
} spirv_system_info;

extern const spirv_system_info spirv_systems[SYSTEM_COUNT];

typedef struct spirv_user_data {
  spirv_item item;
  uint32_t reg;
  ir_value dwords[SPIRV_MAX_USER_SGPRS];
} spirv_user_data;

typedef struct spirv_register {
  const char *name;
  uint32_t value;
} spirv_register;

/* What is left of an entry point once it is translated. */
typedef struct spirv_shader {
  const char *name;
  abi_stage hardware;
  uint32_t user_sgprs;
  uint32_t rsrc1, rsrc2; /* the bits that the back end does not know */
  uint32_t pixel_control;
  vec(spirv_register) registers;
  field_builder reflection;
} spirv_shader;

struct spirv_program {
  vec(spirv_shader *) shaders;
};

struct spirv_stage {
  spirv_shader *shader;
  /* Stand-ins, or 0. */
  vec(spirv_user_data *) user_data;
  ir_value system[SYSTEM_COUNT][3];
  ir_value inputs[4 * SPIRV_LOCATIONS]; /* by component; in a fragment shader, what it has made of them */
  uint32_t direct_sets;                 /* a bit for each that has a pointer of its own */
  uint32_t push_room;                   /* user SGPRs that push constants may still take */
  field_builder system_sgprs, vgprs;    /* for the reflection */
  vec(spirv_variable *) interface;
  spirv_attribute attributes[SPIRV_USER_LOCATIONS];
  uint32_t vertex_stride;
  spirv_route routes[4 * SPIRV_LOCATIONS];
  ir_value parameters[4 * SPIRV_LOCATIONS]; /* as loaded into the lanes of each quad */
  ir_block *end;                            /* of an NGG shader, where the lanes without a vertex wait */
  uint32_t group_size[3];
  bool kills, has_early_tests, is_per_sample, writes_memory;
};

/* arguments.c */

void spirv_plan_user_data(reader *r);
/* Makes `*place` a stand-in if it is not one yet. */
ir_value spirv_stand_in(reader *r, ir_value *place);
/* Null if the environment has a list of its own without it. Descriptors and addresses are never added. */
spirv_user_data *spirv_find_user_data(reader *r, spirv_item wanted);
ir_value spirv_user_dword(reader *r, spirv_item_kind kind, unsigned i);
ir_value spirv_user_address(reader *r, ir_builder *b, spirv_item wanted);
ir_value spirv_widen_address(const reader *r, ir_builder *b, ir_value low);
/* 0 if that dword of the push constants is not in a register. */
ir_value spirv_push_dword(reader *r, uint32_t index);
ir_value spirv_system_value(reader *r, spirv_system which, unsigned i);
/* After a sweep. */
void spirv_forget_unused(reader *r);
/* Gives the function its signature, and puts its parameters in place of the stand-ins. */
void spirv_place_arguments(reader *r);
void spirv_describe_argument(field_builder *list, const char *name, uint32_t reg, uint32_t dwords);
void spirv_set_register(reader *r, const char *name, uint32_t value);

/* interface.c */

void spirv_add_to_interface(reader *r, spirv_variable *v);
/* The port at an offset of its variable. */
const spirv_port *spirv_port_at(reader *r, const spirv_variable *v, uint32_t offset);
/* As it would lie in memory. */
ir_value spirv_read_port(reader *r, const spirv_port *port);
ir_value spirv_from_dwords(reader *r, const spirv_type *type, const ir_value *dwords);

/* The outputs as dwords, with 0 for those that are never written. */
typedef struct spirv_outputs {
  ir_value generic[4 * SPIRV_LOCATIONS];
  ir_value position[4], point_size, depth, stencil, sample_mask;
  uint32_t clip_count, cull_count;
  bool has_second_source; /* of a blend, in target 1 */
} spirv_outputs;

spirv_outputs *spirv_gather_outputs(reader *r);
/* Of the stage's routes that are marked as set, unless the environment has its own. Returns the slots. */
uint32_t spirv_assign_routes(reader *r, bool packs);
/* A channel that is 0 is left out. `flags` are ir_export bits. */
ir_inst *spirv_export_channels(reader *r, unsigned target, const ir_value *channels, unsigned flags);

/* builtins.c */

ir_value spirv_read_builtin(reader *r, uint32_t builtin, uint32_t index);

/* vertex.c and fragment.c. `begin` comes before the shader's own code and `end` behind it. `finish` comes
 * once what is unused has gone. */

void spirv_begin_vertex(reader *r);
void spirv_end_vertex(reader *r);
void spirv_finish_vertex(reader *r);
void spirv_end_fragment(reader *r);
void spirv_finish_fragment(reader *r);
/* Component `index`, interpolated as its marks say. */
ir_value spirv_varying(reader *r, uint32_t index, uint32_t marks);
/* InterpolateAtCentroid, InterpolateAtSample or InterpolateAtOffset. */
void spirv_read_interpolation(reader *r, uint32_t number);
/* Ends the lanes for which `stays` is false, or makes helpers of them. */
void spirv_keep_alive(reader *r, ir_value stays, bool demotes);

/* reflect.c */

/* All that is known before the back end has run. */
void spirv_describe(reader *r);

#endif
