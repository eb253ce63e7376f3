/* The fragment stage: interpolation, derivatives, discarding, and the exports of colour and depth. */
#include <spirv/unified1/GLSL.std.450.h>

#include "gcn/isa/isa.h"
#include "spirv/stage.h"

enum { PARAMETER_P0 = 2 << 24, PLACE_BITS = 16 };

static void need_fragment(reader *r) {
  if (r->model != SpvExecutionModelFragment) spirv_fail(r, "only a fragment shader can have it");
}

/* Interpolation. Until the routes are known, an instruction's place is the index of its component. */

static ir_value interpolate(reader *r, ir_builder *b, ir_interpolation step, uint32_t place, unsigned count,
                            const ir_value *srcs) {
  ir_inst *inst = ir_emit(b, IR_INTERPOLATE, 1, count, srcs);
  inst->imm = step;
  inst->offset = (int32_t)place;
  return ir_new_def(r->f, inst, 0, 32);
}

static bool interpolates_from_registers(const reader *r) { return isa_has(r->c->chip, ISA_LDS_PARAM_LOAD); }

static ir_value parameters_of(reader *r, uint32_t index) {
  ir_value *loaded = &r->stage->parameters[index];
  if (!*loaded)
    *loaded = interpolate(r, &r->prologue, IR_INTERP_LOAD, index, 1,
                          (ir_value[]){spirv_system_value(r, SYSTEM_PRIMITIVE_MASK, 0)});
  return *loaded;
}

static ir_value weigh(reader *r, ir_builder *b, uint32_t index, const ir_value *weights) {
  if (interpolates_from_registers(r)) {
    ir_value terms = parameters_of(r, index);
    ir_value partial =
        interpolate(r, b, IR_INTERP_REGISTERS_P10, 0, 3, (ir_value[]){terms, weights[0], terms});
    return interpolate(r, b, IR_INTERP_REGISTERS_P2, 0, 3, (ir_value[]){terms, weights[1], partial});
  }
  ir_value mask = spirv_system_value(r, SYSTEM_PRIMITIVE_MASK, 0);
  ir_value partial = interpolate(r, b, IR_INTERP_P1, index, 2, (ir_value[]){weights[0], mask});
  return interpolate(r, b, IR_INTERP_P2, index, 3, (ir_value[]){partial, weights[1], mask});
}

static void weights_for(reader *r, uint32_t marks, ir_value *weights) {
  spirv_system which = marks & MARK_SAMPLE     ? SYSTEM_PERSP_SAMPLE
                       : marks & MARK_CENTROID ? SYSTEM_PERSP_CENTROID
                                               : SYSTEM_PERSP_CENTER;
  if (marks & MARK_NO_PERSPECTIVE) which += SYSTEM_LINEAR_SAMPLE;
  for (unsigned i = 0; i < 2; i++) weights[i] = spirv_system_value(r, which, i);
}

ir_value spirv_varying(reader *r, uint32_t index, uint32_t marks) {
  ir_value *known = &r->stage->inputs[index], weights[2];
  if (*known) return *known;
  r->stage->routes[index].is_flat = marks & MARK_FLAT;
  if (!(marks & MARK_FLAT)) {
    weights_for(r, marks, weights);
    return *known = weigh(r, &r->prologue, index, weights);
  }
  if (interpolates_from_registers(r))
    return *known = spirv_quad_swizzle(r, &r->prologue, parameters_of(r, index), 0);
  return *known = interpolate(r, &r->prologue, IR_INTERP_MOVE, index | PARAMETER_P0, 1,
                              (ir_value[]){spirv_system_value(r, SYSTEM_PRIMITIVE_MASK, 0)});
}

void spirv_finish_fragment(reader *r) {
  vec(ir_inst *) steps = {0};
  ir_each_block(block, r->f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_INTERPOLATE || inst->imm > IR_INTERP_LOAD) continue;
      vec_push(r->arena, steps, inst);
      r->stage->routes[inst->offset & low_bits(PLACE_BITS)].is_set = true;
    }
  }
  uint32_t slots = spirv_assign_routes(r, r->environment->packs_varyings);
  r->stage->shader->pixel_control = slots;
  field_add_integer(&r->stage->shader->reflection, "slots", slots);
  vec_each(step, steps) {
    spirv_route route = r->stage->routes[(*step)->offset & low_bits(PLACE_BITS)];
    (*step)->offset = ((*step)->offset & PARAMETER_P0) | route.slot | route.channel << 8;
  }
}

/* Derivatives. The lanes of a quad are its top left, top right, bottom left and bottom right pixels. */

static ir_value derivative(reader *r, ir_builder *b, ir_value x, unsigned axis, bool is_fine) {
  static const uint8_t fine[2][2] = {{0xa0, 0xf5}, {0x44, 0xee}}, coarse[2][2] = {{0x00, 0x55}, {0x00, 0xaa}};
  const uint8_t *patterns = (is_fine ? fine : coarse)[axis];
  ir_value from = spirv_quad_swizzle(r, b, x, patterns[0]);
  ir_value difference = ir_op2(b, IR_FSUB, spirv_quad_swizzle(r, b, x, patterns[1]), from);
  return ir_build(b, IR_IN_LANES, 32, IR_LANES_HELPERS, 1, &difference);
}

/* `which` is x, y or the width. */
static void read_derivative(reader *r, unsigned which, bool is_fine) {
  ir_builder *b = &r->b;
  spirv_value *result = spirv_result(r, KIND_FLOAT);
  unsigned bits = result->type->bits;
  const ir_value *x = spirv_components(r, spirv_argument(r, 0), KIND_FLOAT, bits, result->type->leaves);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    ir_value v = bits == 32 ? x[i] : ir_convert(b, IR_FCONVERT, 32, x[i]),
             rate = derivative(r, b, v, which % 2, is_fine);
    if (which == 2) {
      rate = ir_op1(b, IR_FABS, rate);
      rate = ir_op2(b, IR_FADD, rate, ir_op1(b, IR_FABS, derivative(r, b, v, 1, is_fine)));
    }
    result->leaves[i] = bits == 32 ? rate : ir_convert(b, IR_FCONVERT, bits, rate);
  }
}

/* The table has each sample's place in the pixel as two floats from 0 to 1. */
static void offset_of_sample(reader *r, ir_value *offset) {
  ir_builder *b = &r->b;
  ir_value bytes = ir_op2_imm(b, IR_SHL, ir_resize(b, IR_ZEXT, 32, spirv_integer(r, 1)), 3);
  ir_value table = spirv_user_address(r, b, (spirv_item){.kind = ITEM_SAMPLE_POSITIONS});
  spirv_load_table(b, ir_op2(b, IR_ADD, table, ir_convert(b, IR_ZEXT, 64, bytes)), 0, 2, offset);
  for (unsigned i = 0; i < 2; i++) offset[i] = ir_op2(b, IR_FSUB, offset[i], spirv_real(r, 32, 0.5));
}

/* The weights at the pixel's centre, carried on along their derivatives. */
static void move_weights(reader *r, uint32_t number, ir_value *weights) {
  ir_value offset[2];
  if (number == GLSLstd450InterpolateAtSample)
    offset_of_sample(r, offset);
  else
    memcpy(offset, spirv_components(r, spirv_argument(r, 1), KIND_FLOAT, 0, 2), sizeof offset);
  for (unsigned i = 0; i < 2; i++) {
    ir_value centre = weights[i];
    for (unsigned axis = 0; axis < 2; axis++) {
      if (ir_bits(r->f, offset[axis]) != 32) offset[axis] = ir_convert(&r->b, IR_FCONVERT, 32, offset[axis]);
      weights[i] =
          spirv_multiply_add(r, derivative(r, &r->prologue, centre, axis, true), offset[axis], weights[i]);
    }
  }
}

static ir_value interpolate_port(reader *r, const spirv_port *port, uint32_t number) {
  if (port->builtin != SPIRV_UNSET || (port->marks & MARK_FLAT) || port->type->bits > 32)
    return spirv_read_port(r, port);
  ir_value weights[2];
  weights_for(r,
              (port->marks & MARK_NO_PERSPECTIVE) |
                  (number == GLSLstd450InterpolateAtCentroid ? MARK_CENTROID : 0),
              weights);
  if (number != GLSLstd450InterpolateAtCentroid) move_weights(r, number, weights);
  return spirv_from_dwords(r, port->type, (ir_value[]){weigh(r, &r->b, port->index, weights)});
}

void spirv_read_interpolation(reader *r, uint32_t number) {
  need_fragment(r);
  const spirv_pointer *p = spirv_pointer_argument(r, 0);
  spirv_value *result = spirv_result(r, KIND_FLOAT);
  const spirv_type *type = result->type;
  if (p->storage != SpvStorageClassInput) spirv_fail(r, "its pointer is not to an input");
  spirv_expect_like(r, p->type, type);
  r->b.flags = 0;
  for (uint32_t i = 0; i < type->leaves; i++) {
    uint32_t offset = p->offset + i * type->bits / 8;
    result->leaves[i] = interpolate_port(r, spirv_port_at(r, p->variable, offset), number);
    /* With a varying index, every later scalar of the array is a candidate. */
    vec_each(port, p->variable->ports) {
      if (!p->varying || port->offset <= offset || port->offset >= p->end || port->type->bits != type->bits)
        continue;
      ir_value is_it = ir_icmp(&r->b, IR_EQ, p->varying, spirv_dword(r, port->offset - offset));
      spirv_charge(r, 32);
      result->leaves[i] = ir_select(&r->b, is_it, interpolate_port(r, port, number), result->leaves[i]);
    }
  }
}

void spirv_keep_alive(reader *r, ir_value stays, bool demotes) {
  need_fragment(r);
  ir_emit(&r->b, IR_KEEP_ALIVE, 0, 1, &stays)->imm = demotes;
  r->stage->kills = true;
}

bool spirv_read_fragment(reader *r) {
  SpvOp op = r->inst.op;
  bool is_derivative = op >= SpvOpDPdx && op <= SpvOpFwidthCoarse;
  if (!is_derivative && op != SpvOpDemoteToHelperInvocation && op != SpvOpIsHelperInvocationEXT) return false;
  need_fragment(r);
  if (is_derivative)
    read_derivative(r, (op - SpvOpDPdx) % 3, op >= SpvOpDPdxFine && op <= SpvOpFwidthFine);
  else if (op == SpvOpDemoteToHelperInvocation)
    spirv_keep_alive(r, ir_const(r->f, 1, 0), true);
  else
    spirv_define_scalar(r, ir_not(&r->b, ir_build(&r->b, IR_IS_ALIVE, 1, 0, 0, NULL)));
  return true;
}

/* Exports. */

static ir_inst *export_pairs(reader *r, unsigned target, const ir_value *colour, spirv_export format) {
  static const ir_intrinsic packers[] = {INTRINSIC_CVT_PKRTZ, INTRINSIC_CVT_PKNORM_U16,
                                         INTRINSIC_CVT_PKNORM_I16, INTRINSIC_CVT_PK_U16,
                                         INTRINSIC_CVT_PK_I16};
  ir_value pairs[4] = {0}, nothing = ir_undef(r->f, 32);
  for (size_t i = 0; i < 2; i++) {
    ir_value low = colour[2 * i], high = colour[2 * i + 1];
    if (low || high)
      pairs[i] = spirv_intrinsic(&r->b, packers[format - EXPORT_FP16], 2,
                                 (ir_value[]){low ? low : nothing, high ? high : nothing});
  }
  return spirv_export_channels(r, target, pairs,
                               chip_has(r->c->chip, FEATURE_EXPORT_BY_ROW) ? 0 : IR_EXPORT_COMPRESSED);
}

static ir_inst *export_target(reader *r, unsigned target, const ir_value *colour, spirv_export format) {
  ir_value channels[4] = {colour[0]};
  if (format >= EXPORT_FP16 && format <= EXPORT_SINT16) return export_pairs(r, target, colour, format);
  if (format == EXPORT_32_GR) channels[1] = colour[1];
  if (format == EXPORT_32_AR) channels[r->facts->alpha_follows_red ? 1 : 3] = colour[3];
  return spirv_export_channels(r, target, format == EXPORT_32_ABGR ? colour : channels, 0);
}

/* A target below one that is written needs a format, though nothing is exported to it. */
static ir_inst *export_colours(reader *r, const spirv_outputs *o, ir_inst *last) {
  static const uint8_t channels[] = {[EXPORT_32_R] = 1, [EXPORT_32_GR] = 3, [EXPORT_32_AR] = 9};
  uint32_t formats = 0, mask = 0;
  for (size_t target = 0; target < SPIRV_USER_LOCATIONS; target++) {
    const ir_value *colour = &o->generic[4 * target];
    if (!(colour[0] | colour[1] | colour[2] | colour[3])) continue;
    if (target >= SPIRV_TARGETS) spirv_fail(r, "a colour is past location %d", SPIRV_TARGETS - 1);
    spirv_export format = r->environment->exports[o->has_second_source ? 0 : target];
    if (format == EXPORT_ZERO) continue;
    last = export_target(r, (unsigned)target, colour, format);
    for (unsigned below = 0; below < target; below++)
      formats |= formats >> 4 * below & 15 ? 0 : EXPORT_32_R << 4 * below;
    formats |= (uint32_t)format << 4 * target;
    mask |= (format < COUNT_OF(channels) ? channels[format] : 15U) << 4 * target;
  }
  vec_push(&r->job->arena, r->f->attributes,
           (ir_attribute){"amdgpu-color-export", formats || !last ? "1" : "0"});
  spirv_set_register(r, "SPI_SHADER_COL_FORMAT", last ? formats : EXPORT_32_R);
  spirv_set_register(r, "CB_SHADER_MASK", mask);
  return last;
}

/* The bits of DB_SHADER_CONTROL. */
enum {
  EXPORTS_DEPTH = 1 << 0,
  EXPORTS_STENCIL = 1 << 1,
  EARLY_THEN_LATE_TESTS = 1 << 4,
  KILLS = 1 << 6,
  EXPORTS_MASK = 1 << 8,
  RUNS_IF_COARSE_TEST_FAILS = 1 << 9,
  RUNS_WITHOUT_TARGETS = 1 << 10,
  TESTS_BEFORE_SHADER = 1 << 12,
};

static uint32_t depth_control(const spirv_stage *s, const spirv_outputs *o) {
  uint32_t order = s->has_early_tests ? TESTS_BEFORE_SHADER | EARLY_THEN_LATE_TESTS |
                                            (s->writes_memory ? RUNS_WITHOUT_TARGETS : 0)
                   : s->writes_memory ? RUNS_IF_COARSE_TEST_FAILS | RUNS_WITHOUT_TARGETS
                                      : EARLY_THEN_LATE_TESTS;
  return order | (o->depth ? EXPORTS_DEPTH : 0) | (o->stencil ? EXPORTS_STENCIL : 0) |
         (o->sample_mask ? EXPORTS_MASK : 0) | (s->kills ? KILLS : 0);
}

void spirv_end_fragment(reader *r) {
  const spirv_outputs *o = spirv_gather_outputs(r);
  spirv_export depth_format = o->sample_mask ? EXPORT_32_ABGR
                              : o->stencil   ? EXPORT_32_GR
                              : o->depth     ? EXPORT_32_R
                                             : EXPORT_ZERO;
  ir_inst *last = depth_format ? spirv_export_channels(r, IR_TARGET_DEPTH,
                                                       (ir_value[4]){o->depth, o->stencil, o->sample_mask}, 0)
                               : NULL;
  vec_push(&r->job->arena, r->f->attributes, (ir_attribute){"amdgpu-depth-export", last ? "1" : "0"});
  last = export_colours(r, o, last);
  if (!last)
    last = spirv_export_channels(r, chip_has(r->c->chip, FEATURE_EXPORT_BY_ROW) ? 0 : IR_TARGET_NULL,
                                 (ir_value[4]){0}, 0);
  last->imm |= IR_EXPORT_DONE | IR_EXPORT_VALID_MASK;
  spirv_set_register(r, "SPI_SHADER_Z_FORMAT", depth_format);
  spirv_set_register(r, "DB_SHADER_CONTROL", depth_control(r->stage, o));
}
