/* Built-in inputs, a dword at a time. A boolean is any dword that is not 0. */
#include "spirv/stage.h"

enum { LOCAL_ID_BITS = 10, SAMPLE_ID_SHIFT = 8, SAMPLE_ID_BITS = 4 };

static ir_value field_of(reader *r, ir_value dword, unsigned first, unsigned bits) {
  return ir_op2_imm(&r->b, IR_AND, ir_op2_imm(&r->b, IR_LSHR, dword, first), low_bits(bits));
}

static ir_value local_id(reader *r, unsigned axis) {
  const uint32_t *size = r->stage->group_size;
  if (size[axis] == 1) return spirv_dword(r, 0);
  if (!chip_has(r->c->chip, FEATURE_PACKED_WORK_ITEM_IDS))
    return spirv_system_value(r, SYSTEM_LOCAL_ID_X + axis, 0);
  ir_value packed = spirv_system_value(r, SYSTEM_LOCAL_IDS, 0);
  return size[1] * size[2] == 1 ? packed : field_of(r, packed, LOCAL_ID_BITS * axis, LOCAL_ID_BITS);
}

static ir_value group_id(reader *r, unsigned axis) {
  if (!chip_has(r->c->chip, FEATURE_GROUP_IDS_IN_TTMP))
    return spirv_system_value(r, SYSTEM_GROUP_ID_X + axis, 0);
  return ir_build(&r->b, IR_INPUT, 32, IR_INPUT_GROUP_ID_X + axis, 0, NULL);
}

static ir_value local_index(reader *r) {
  ir_value index = local_id(r, 2);
  for (unsigned axis = 2; axis--;) {
    index =
        ir_op2_imm(&r->b, ir_is_const(r->f, index) ? IR_MUL : IR_UMUL24, index, r->stage->group_size[axis]);
    index = ir_op2(&r->b, IR_ADD, index, local_id(r, axis));
  }
  return index;
}

static ir_value compute_builtin(reader *r, uint32_t builtin, uint32_t axis) {
  const uint32_t *size = r->stage->group_size;
  if (axis > 2) return 0;
  switch (builtin) {
  case SpvBuiltInNumWorkgroups: return spirv_user_dword(r, ITEM_GROUP_COUNT, axis);
  case SpvBuiltInWorkgroupSize: return spirv_dword(r, size[axis]);
  case SpvBuiltInWorkgroupId: return group_id(r, axis);
  case SpvBuiltInLocalInvocationId: return local_id(r, axis);
  case SpvBuiltInGlobalInvocationId: {
    ir_value first = ir_op2_imm(&r->b, IR_MUL, group_id(r, axis), size[axis]);
    return ir_op2(&r->b, IR_ADD, first, local_id(r, axis));
  }
  case SpvBuiltInLocalInvocationIndex: return local_index(r);
  case SpvBuiltInNumSubgroups:
    return spirv_dword(r, (uint32_t)divide_up((uint64_t)size[0] * size[1] * size[2], r->c->wave_size));
  case SpvBuiltInSubgroupId:
    return ir_op2_imm(&r->b, IR_LSHR, ir_op1(&r->b, IR_READ_FIRST_LANE, local_index(r)),
                      floor_log2(r->c->wave_size));
  default: return 0;
  }
}

static ir_value with_base(reader *r, spirv_system id, spirv_item_kind base) {
  ir_value from_zero = spirv_system_value(r, id, 0);
  return ir_op2(&r->b, IR_ADD, from_zero, spirv_user_dword(r, base, 0));
}

static ir_value vertex_builtin(reader *r, uint32_t builtin) {
  switch (builtin) {
  case SpvBuiltInVertexId:
  case SpvBuiltInVertexIndex: return with_base(r, SYSTEM_VERTEX_ID, ITEM_BASE_VERTEX);
  case SpvBuiltInInstanceId: return spirv_system_value(r, SYSTEM_INSTANCE_ID, 0);
  case SpvBuiltInInstanceIndex: return with_base(r, SYSTEM_INSTANCE_ID, ITEM_BASE_INSTANCE);
  case SpvBuiltInBaseVertex: return spirv_user_dword(r, ITEM_BASE_VERTEX, 0);
  case SpvBuiltInBaseInstance: return spirv_user_dword(r, ITEM_BASE_INSTANCE, 0);
  case SpvBuiltInDrawIndex: return spirv_user_dword(r, ITEM_DRAW_INDEX, 0);
  default: return 0;
  }
}

static ir_value sample_id(reader *r) {
  return field_of(r, spirv_system_value(r, SYSTEM_ANCILLARY, 0), SAMPLE_ID_SHIFT, SAMPLE_ID_BITS);
}

/* The hardware gives the coverage of the whole pixel, even to a shader that runs for one sample. */
static ir_value sample_mask(reader *r) {
  ir_value coverage = spirv_system_value(r, SYSTEM_SAMPLE_COVERAGE, 0);
  if (!r->stage->is_per_sample) return coverage;
  return ir_op2(&r->b, IR_AND, coverage, ir_op2(&r->b, IR_SHL, spirv_dword(r, 1), sample_id(r)));
}

static ir_value fragment_builtin(reader *r, uint32_t builtin, uint32_t index) {
  ir_builder *b = &r->b;
  if (index >= (builtin == SpvBuiltInClipDistance || builtin == SpvBuiltInCullDistance ? 8 : 4)) return 0;
  switch (builtin) {
  case SpvBuiltInFragCoord: {
    ir_value v = spirv_system_value(r, SYSTEM_POSITION_X + index, 0);
    return index == 3 ? ir_op1(b, IR_HW_RCP, v) : v;
  }
  case SpvBuiltInFrontFacing: { /* 1 or 0, or else 1.0 or -1.0, as SPI_BARYC_CNTL says */
    ir_value face = spirv_system_value(r, SYSTEM_FRONT_FACE, 0);
    return ir_convert(b, IR_ZEXT, 32, ir_icmp(b, IR_SGT, face, spirv_dword(r, 0)));
  }
  case SpvBuiltInSampleId: return sample_id(r);
  case SpvBuiltInSamplePosition:
    return ir_op1(b, IR_FRACT, spirv_system_value(r, SYSTEM_POSITION_X + index, 0));
  case SpvBuiltInSampleMask: return index ? spirv_dword(r, 0) : sample_mask(r);
  case SpvBuiltInHelperInvocation:
    return ir_convert(b, IR_ZEXT, 32, ir_not(b, ir_build(b, IR_IS_ALIVE, 1, 0, 0, NULL)));
  case SpvBuiltInPointCoord: return spirv_varying(r, 4 * LOCATION_POINT_COORD + index, 0);
  case SpvBuiltInPrimitiveId: return spirv_varying(r, 4 * LOCATION_PRIMITIVE_ID, MARK_FLAT);
  case SpvBuiltInLayer: return spirv_varying(r, 4 * LOCATION_LAYER, MARK_FLAT);
  case SpvBuiltInViewportIndex: return spirv_varying(r, 4 * LOCATION_VIEWPORT, MARK_FLAT);
  case SpvBuiltInClipDistance: return spirv_varying(r, 4 * LOCATION_CLIP + index, 0);
  case SpvBuiltInCullDistance: return spirv_varying(r, 4 * LOCATION_CULL + index, 0);
  default: return 0;
  }
}

static ir_value lane_mask(reader *r, uint32_t builtin, uint32_t index) {
  ir_builder *b = &r->b;
  unsigned bits = r->c->wave_size;
  if (32 * index >= bits) return spirv_dword(r, 0);
  uint64_t pattern = builtin == SpvBuiltInSubgroupEqMask ? 1
                     : builtin == SpvBuiltInSubgroupGeMask || builtin == SpvBuiltInSubgroupLtMask
                         ? UINT64_MAX
                         : UINT64_MAX - 1;
  ir_value mask = ir_op2(b, IR_SHL, ir_const(r->f, bits, pattern), spirv_lane_id(r, b)), dwords[2];
  ir_split(b, builtin >= SpvBuiltInSubgroupLeMask ? ir_not(b, mask) : mask, bits / 32, dwords);
  return dwords[index];
}

ir_value spirv_read_builtin(reader *r, uint32_t builtin, uint32_t index) {
  if (builtin == SpvBuiltInSubgroupSize) return spirv_dword(r, r->c->wave_size);
  if (builtin == SpvBuiltInSubgroupLocalInvocationId) return spirv_lane_id(r, &r->b);
  if (builtin == SpvBuiltInDeviceIndex) return spirv_dword(r, 0);
  if (builtin >= SpvBuiltInSubgroupEqMask && builtin <= SpvBuiltInSubgroupLtMask)
    return lane_mask(r, builtin, index);
  if (builtin == SpvBuiltInViewIndex && r->model != SpvExecutionModelGLCompute)
    return spirv_user_dword(r, ITEM_VIEW_INDEX, 0);
  ir_value v = r->model == SpvExecutionModelVertex     ? vertex_builtin(r, builtin)
               : r->model == SpvExecutionModelFragment ? fragment_builtin(r, builtin, index)
                                                       : compute_builtin(r, builtin, index);
  if (!v)
    spirv_fail(r, "the built-in input %s is not supported here",
               spirv_spell(r->job, &spirv_builtins, builtin));
  return v;
}
