/* Sampling, fetching, writing and measuring images and texel buffers. */
#include "ir/resource.h"
#include "spirv/stage.h"

enum { IMAGE_DWORDS = 8, MOST_SOURCES = 32, CUBE_FACES = 6, FACES_PER_LAYER = 8 };

/* One instruction's operands. Those that it lacks are 0 or null. */
typedef struct image_access {
  const spirv_value *image;
  spirv_image_type shape;
  unsigned axes; /* the coordinates without the layer */
  ir_value coordinates[4];
  ir_value bias, lod, least_lod, reference, sample;
  ir_value gradients[2][3], offset[3];
  const ir_value *offsets; /* a pair for each texel of a gather */
  bool is_coherent;
} image_access;

typedef struct sources {
  ir_value at[MOST_SOURCES];
  unsigned count;
} sources;

static void add(sources *s, ir_value v) {
  if (v) s->at[s->count++] = v;
}

static void add_all(sources *s, const ir_value *values, unsigned count) {
  for (unsigned i = 0; i < count; i++) add(s, values[i]);
}

static image_access begin_access(reader *r, const spirv_value *image, spirv_kind kind) {
  bool is_texel_buffer = image->type->kind == KIND_SAMPLED_IMAGE && image->type->image.dim == SpvDimBuffer;
  if (image->type->kind != kind || is_texel_buffer) spirv_fail(r, "an operand has the wrong type");
  spirv_image_type shape = image->type->image;
  unsigned axes = shape.dim == SpvDim1D || shape.dim == SpvDimBuffer ? 1
                  : shape.dim == SpvDim3D || shape.dim == SpvDimCube ? 3
                                                                     : 2;
  bool is_coherent = image->variable && (image->variable->notes.marks & MARK_COHERENT);
  return (image_access){.image = image, .shape = shape, .axes = axes, .is_coherent = is_coherent};
}

static ir_value widened(reader *r, ir_value v, spirv_kind kind, bool is_signed) {
  if (kind == KIND_INT) return ir_resize(&r->b, is_signed ? IR_SEXT : IR_ZEXT, 32, v);
  return ir_bits(r->f, v) == 32 ? v : ir_convert(&r->b, IR_FCONVERT, 32, v);
}

/* The first `count` components, with 32 bits. */
static void take(reader *r, const spirv_value *value, spirv_kind kind, unsigned count, ir_value *to) {
  const ir_value *x = spirv_components(r, value, kind, 0, MAX(value->type->leaves, count));
  for (unsigned i = 0; i < count; i++) to[i] = widened(r, x[i], kind, true);
}

static const ir_value *gather_offsets(reader *r, const spirv_value *value) {
  const spirv_type *type = value->type;
  if (type->kind != KIND_ARRAY || type->count != 4 || type->leaves != 8 ||
      type->element->scalar != KIND_INT || type->element->bits != 32)
    spirv_fail(r, "an operand has the wrong type");
  return value->leaves;
}

/* `kind` is that of the level of detail. */
static void take_options(reader *r, image_access *a, uint32_t next, spirv_kind kind) {
  uint32_t mask = next < r->inst.count ? r->inst.operands[next++] : 0;
  if (mask & SpvImageOperandsBiasMask) take(r, spirv_argument(r, next++), KIND_FLOAT, 1, &a->bias);
  if (mask & SpvImageOperandsLodMask) take(r, spirv_argument(r, next++), kind, 1, &a->lod);
  for (unsigned i = 0; i < 2 && (mask & SpvImageOperandsGradMask); i++)
    take(r, spirv_argument(r, next++), KIND_FLOAT, a->axes, a->gradients[i]);
  if (mask & SpvImageOperandsConstOffsetMask)
    take(r, spirv_argument(r, next++), KIND_INT, a->axes, a->offset);
  if (mask & SpvImageOperandsOffsetMask) take(r, spirv_argument(r, next++), KIND_INT, a->axes, a->offset);
  if (mask & SpvImageOperandsConstOffsetsMask) a->offsets = gather_offsets(r, spirv_argument(r, next++));
  if (mask & SpvImageOperandsSampleMask) take(r, spirv_argument(r, next++), KIND_INT, 1, &a->sample);
  if (mask & SpvImageOperandsMinLodMask) take(r, spirv_argument(r, next++), KIND_FLOAT, 1, &a->least_lod);
  next += count_ones(mask & (SpvImageOperandsMakeTexelAvailableMask | SpvImageOperandsMakeTexelVisibleMask));
  if (mask & SpvImageOperandsOffsetsMask) a->offsets = gather_offsets(r, spirv_argument(r, next));
  a->is_coherent |= (mask & (SpvImageOperandsNonPrivateTexelMask | SpvImageOperandsVolatileTexelMask)) != 0;
}

/* Such a chip keeps a 1D image as a 2D one of one row. */
static bool has_extra_row(const reader *r, const image_access *a) {
  return a->shape.dim == SpvDim1D && chip_has(r->c->chip, FEATURE_IMAGE_1D_AS_2D);
}

static ir_image_dim hardware_dim(const reader *r, const image_access *a) {
  bool is_arrayed = a->shape.is_arrayed;
  if (a->shape.dim == SpvDim3D) return IR_DIM_3D;
  if (a->shape.dim == SpvDimCube) return a->shape.is_storage ? IR_DIM_2D_ARRAY : IR_DIM_CUBE;
  if (a->shape.dim == SpvDim1D && !has_extra_row(r, a)) return is_arrayed ? IR_DIM_1D_ARRAY : IR_DIM_1D;
  if (a->shape.is_multisampled) return is_arrayed ? IR_DIM_2D_MSAA_ARRAY : IR_DIM_2D_MSAA;
  return is_arrayed ? IR_DIM_2D_ARRAY : IR_DIM_2D;
}

static ir_inst *emit_image(reader *r, const image_access *a, ir_op op, ir_image image, unsigned def_count,
                           const sources *s) {
  ir_inst *inst = ir_emit(&r->b, op, def_count, s->count, s->at);
  inst->flags = 0;
  inst->image = image;
  inst->image.dim = hardware_dim(r, a);
  if (op != IR_IMAGE_SIZE) inst->memory.space = IR_SPACE_GLOBAL;
  if (op != IR_IMAGE_SIZE && !a->shape.is_storage) inst->memory.flags = IR_INVARIANT;
  for (unsigned i = 0; i < def_count; i++) ir_new_def(r->f, inst, i, 32);
  return inst;
}

/* The result is the texel, or a structure of its residency and the texel. */
static void define_texel(reader *r, const ir_value *channels, unsigned count, ir_value status) {
  spirv_value *result = spirv_value_new(r, spirv_result_type(r));
  const spirv_type *type = result->type;
  if (status) {
    if (type->kind != KIND_STRUCT || type->count != 2 || type->members[0].type->kind != KIND_INT ||
        type->members[0].type->bits != 32)
      spirv_fail(r, "its result has the wrong type");
    result->leaves[0] = status;
    type = type->members[1].type;
  }
  if (type->scalar < KIND_INT || type->leaves > count || type->bits > 32)
    spirv_fail(r, "its result has the wrong type");
  for (unsigned i = 0; i < type->leaves; i++)
    result->leaves[(status != 0) + i] =
        type->bits == 32
            ? channels[i]
            : ir_convert(&r->b, type->scalar == KIND_INT ? IR_TRUNC : IR_FCONVERT, type->bits, channels[i]);
  spirv_define(r, result);
}

static void define_results(reader *r, const ir_inst *inst, bool is_sparse) {
  ir_value channels[5] = {0};
  for (unsigned i = 0; i < inst->def_count; i++) channels[i] = ir_def(inst, i);
  define_texel(r, channels, inst->def_count - is_sparse, is_sparse ? channels[inst->def_count - 1] : 0);
}

/* Sampling. */

/* The rate of change of a face's coordinates along the direction `d`, by the rule for a quotient. */
static void project_gradient(reader *r, ir_value *d, ir_value face, ir_value major, const ir_value *place) {
  ir_builder *b = &r->b;
  ir_value is_x = ir_fcmp(b, IR_LESS, face, spirv_real(r, 32, 2)),
           is_z = ir_fcmp(b, IR_GREATER, face, spirv_real(r, 32, 3));
  ir_value is_y = ir_not(b, ir_op2(b, IR_OR, is_x, is_z)),
           sign = ir_op2(b, IR_COPYSIGN, spirv_real(r, 32, 1), major);
  ir_value signed_x = ir_op2(b, IR_FMUL, d[0], sign), signed_z = ir_op2(b, IR_FMUL, d[2], sign);
  ir_value of_others = ir_select(b, is_z, signed_x, d[0]), rates[2];
  rates[0] = ir_select(b, is_x, ir_op1(b, IR_FNEG, signed_z), of_others);
  rates[1] = ir_select(b, is_y, signed_z, ir_op1(b, IR_FNEG, d[1]));
  ir_value outward = ir_op2(b, IR_FMUL, ir_select(b, is_x, d[0], ir_select(b, is_y, d[1], d[2])), sign);
  ir_value shrinking = spirv_scale(r, outward, -2), scale = ir_op1(b, IR_HW_RCP, ir_op1(b, IR_FABS, major));
  for (unsigned i = 0; i < 2; i++)
    d[i] = ir_op2(b, IR_FMUL, spirv_multiply_add(r, shrinking, place[i], rates[i]), scale);
  d[2] = 0;
}

/* The hardware wants a place from 1 to 2 on a face, and the face plus eight times the layer. */
static void project_on_cube(reader *r, image_access *a) {
  ir_builder *b = &r->b;
  ir_value *c = a->coordinates, place[2];
  ir_value major = spirv_intrinsic(b, INTRINSIC_CUBEMA, 3, c),
           face = spirv_intrinsic(b, INTRINSIC_CUBEID, 3, c);
  ir_value scale = ir_op1(b, IR_HW_RCP, ir_op1(b, IR_FABS, major));
  for (unsigned i = 0; i < 2; i++)
    place[i] = spirv_intrinsic(b, i ? INTRINSIC_CUBETC : INTRINSIC_CUBESC, 3, c);
  for (unsigned i = 0; i < 2; i++) c[i] = spirv_multiply_add(r, place[i], scale, spirv_real(r, 32, 1.5));
  for (unsigned i = 0; i < 2 && a->gradients[0][0]; i++) place[i] = ir_op2(b, IR_FMUL, place[i], scale);
  for (unsigned i = 0; i < 2 && a->gradients[0][0]; i++)
    project_gradient(r, a->gradients[i], face, major, place);
  /* A negative layer would spill into the face. */
  c[2] =
      c[3] ? spirv_multiply_add(r, ir_op2_imm(b, IR_FMAX, c[3], 0), spirv_real(r, 32, FACES_PER_LAYER), face)
           : face;
  c[3] = 0;
}

static void prepare_coordinates(reader *r, image_access *a) {
  ir_value *c = a->coordinates;
  if (c[a->axes]) c[a->axes] = ir_op1(&r->b, IR_RINT, c[a->axes]);
  if (a->shape.dim == SpvDimCube) project_on_cube(r, a);
  if (!has_extra_row(r, a)) return;
  c[2] = c[1];
  c[1] = spirv_real(r, 32, 0.5);
  for (unsigned i = 0; i < 2 && a->gradients[0][0]; i++) a->gradients[i][1] = spirv_dword(r, 0);
}

/* Six bits of each, a byte apart. 0 if there is no offset. */
static ir_value packed_offset(reader *r, const ir_value *offset, unsigned count) {
  ir_builder plain = r->b;
  ir_value packed = spirv_dword(r, 0);
  plain.flags = 0;
  for (unsigned i = 0; i < count && offset[i]; i++)
    packed = ir_op2(&plain, IR_OR,
                    ir_op2_imm(&plain, IR_SHL, ir_op2_imm(&plain, IR_AND, offset[i], 63), 8ULL * i), packed);
  return ir_is_const_equal(r->f, packed, 0) ? 0 : packed;
}

static ir_inst *emit_sample(reader *r, const image_access *a, ir_value offset, ir_image image) {
  bool is_level_zero = a->lod && ir_is_const_equal(r->f, a->lod, 0);
  sources s = {0};
  add_all(&s, a->image->leaves, a->image->type->leaves);
  add_all(&s, (ir_value[]){offset, a->bias, a->reference}, 3);
  for (unsigned i = 0; i < 2; i++) add_all(&s, a->gradients[i], 3);
  add_all(&s, a->coordinates, 4);
  add(&s, is_level_zero ? 0 : a->lod ? a->lod : a->least_lod);
  image.variant |= (offset ? IR_IMAGE_OFFSET : 0) | (a->bias ? IR_IMAGE_BIAS : 0) |
                   (a->reference ? IR_IMAGE_COMPARE : 0) | (a->gradients[0][0] ? IR_IMAGE_DERIVATIVES : 0) |
                   (is_level_zero  ? IR_IMAGE_LOD_ZERO
                    : a->lod       ? IR_IMAGE_LOD
                    : a->least_lod ? IR_IMAGE_CLAMP
                                   : 0);
  unsigned channels = image.variant & IR_IMAGE_GATHER ? 4 : count_ones(image.dmask);
  return emit_image(r, a, IR_IMAGE_SAMPLE, image, channels + !!(image.variant & IR_IMAGE_STATUS), &s);
}

/* Each texel is the last of a gather of its own, which is the one at the offset itself. */
static void gather_apart(reader *r, const image_access *a, ir_image image) {
  ir_value channels[4], status = 0;
  for (size_t i = 0; i < 4; i++) {
    const ir_inst *inst = emit_sample(r, a, packed_offset(r, a->offsets + 2 * i, 2), image);
    channels[i] = ir_def(inst, 3);
    if (inst->def_count > 4)
      status = status ? ir_op2(&r->b, IR_OR, status, ir_def(inst, 4)) : ir_def(inst, 4);
  }
  define_texel(r, channels, 4, status);
}

enum sampling { PROJECTS = 1, COMPARES = 2, GATHERS = 4, IS_SPARSE = 8, FINDS_LOD = 16 };

static void read_sample(reader *r, unsigned how) {
  image_access a = begin_access(r, spirv_argument(r, 0), KIND_SAMPLED_IMAGE);
  ir_image image = {.dmask = how & COMPARES ? 1 : 15,
                    .variant =
                        (how & IS_SPARSE ? IR_IMAGE_STATUS : 0) | (how & GATHERS ? IR_IMAGE_GATHER : 0)};
  bool has_more = (how & PROJECTS) || (a.shape.is_arrayed && !(how & FINDS_LOD));
  if (a.shape.is_multisampled || a.shape.dim == SpvDimSubpassData)
    spirv_fail(r, "its image cannot be sampled");
  r->b.flags = r->float_flags;
  take(r, spirv_argument(r, 1), KIND_FLOAT, a.axes + has_more, a.coordinates);
  if (how & COMPARES) take(r, spirv_argument(r, 2), KIND_FLOAT, 1, &a.reference);
  if ((how & GATHERS) && !(how & COMPARES))
    image.dmask = (uint8_t)(1U << (spirv_constant_integer(r, spirv_literal(r, 2)) & 3));
  take_options(r, &a, how & (COMPARES | GATHERS) ? 3 : 2, KIND_FLOAT);
  if (how & PROJECTS) {
    ir_value divisor = a.coordinates[a.axes];
    for (unsigned i = 0; i < a.axes; i++) a.coordinates[i] = spirv_divide(r, a.coordinates[i], divisor);
    if (a.reference) a.reference = spirv_divide(r, a.reference, divisor);
    a.coordinates[a.axes] = 0;
  }
  if (how & FINDS_LOD) {
    image = (ir_image){.dmask = 3, .variant = IR_IMAGE_QUERY_LOD};
    a.shape.is_arrayed = false;
  } else if (!a.lod && !a.gradients[0][0] && ((how & GATHERS) || r->model != SpvExecutionModelFragment)) {
    a.lod = spirv_dword(r, 0);
  }
  prepare_coordinates(r, &a);
  r->b.flags = 0;
  if (a.offsets && (how & GATHERS))
    gather_apart(r, &a, image);
  else
    define_results(r, emit_sample(r, &a, packed_offset(r, a.offset, 3), image), how & IS_SPARSE);
}

/* Single texels. */

static bool is_buffer(const image_access *a) { return a->shape.dim == SpvDimBuffer; }

/* A cube's third coordinate counts the faces of all its layers. */
static void take_texel_place(reader *r, image_access *a, const spirv_value *coordinates) {
  ir_value *c = a->coordinates;
  take(r, coordinates, KIND_INT, a->axes + (a->shape.is_arrayed && a->shape.dim != SpvDimCube), c);
  for (unsigned i = 0; i < a->axes; i++) {
    if (a->offset[i]) c[i] = ir_op2(&r->b, IR_ADD, c[i], a->offset[i]);
    if (a->shape.dim != SpvDimSubpassData) continue;
    c[i] = ir_op2(&r->b, IR_ADD, c[i],
                  ir_convert(&r->b, IR_FPTOUI, 32, spirv_read_builtin(r, SpvBuiltInFragCoord, i)));
  }
  if (has_extra_row(r, a)) {
    c[2] = c[1];
    c[1] = spirv_dword(r, 0);
  }
  if (a->shape.is_multisampled && !a->sample) spirv_fail(r, "it names no sample");
  if (a->shape.is_multisampled || (a->lod && ir_is_const_equal(r->f, a->lod, 0))) a->lod = 0;
}

/* `ops` are the opcodes for an image and for a buffer. */
static ir_inst *access_texel(reader *r, const image_access *a, const ir_op *ops, ir_image image,
                             unsigned def_count, const ir_value *data, unsigned data_count) {
  sources s = {0};
  add_all(&s, a->image->leaves, a->image->type->leaves);
  if (is_buffer(a)) add_all(&s, (ir_value[]){spirv_dword(r, 0), spirv_dword(r, 0), a->coordinates[0]}, 3);
  add_all(&s, data, data_count);
  if (a->is_coherent && ops[0] != IR_IMAGE_ATOMIC)
    image.cache = spirv_coherent_policy(r, ops[0] == IR_IMAGE_LOAD);
  if (!is_buffer(a)) {
    add_all(&s, a->coordinates, 3);
    add(&s, a->shape.is_multisampled ? a->sample : a->lod);
    image.variant |= a->lod ? IR_IMAGE_LOD : 0;
    return emit_image(r, a, ops[0], image, def_count, &s);
  }
  ir_inst *inst = emit_image(r, a, ops[1], image, def_count, &s);
  inst->payload = 0;
  inst->imm =
      image.cache | IR_BUFFER_INDEXED | (image.variant & IR_IMAGE_STATUS ? IR_BUFFER_STATUS : 0) |
      (ops[1] == IR_BUFFER_ATOMIC ? (uint32_t)image.atomic << IR_BUFFER_DETAIL_SHIFT : IR_BUFFER_FORMATTED);
  return inst;
}

static void read_fetch(reader *r, bool is_sparse) {
  image_access a = begin_access(r, spirv_argument(r, 0), KIND_IMAGE);
  take_options(r, &a, 2, KIND_INT);
  take_texel_place(r, &a, spirv_argument(r, 1));
  ir_image image = {.dmask = 15, .variant = is_sparse ? IR_IMAGE_STATUS : 0};
  define_results(r,
                 access_texel(r, &a, (ir_op[]){IR_IMAGE_LOAD, IR_BUFFER_LOAD}, image, 4 + is_sparse, NULL, 0),
                 is_sparse);
}

static void read_write(reader *r) {
  image_access a = begin_access(r, spirv_argument(r, 0), KIND_IMAGE);
  take_options(r, &a, 3, KIND_INT);
  take_texel_place(r, &a, spirv_argument(r, 1));
  const spirv_value *texel = spirv_argument(r, 2);
  const spirv_type *type = texel->type;
  if (type->scalar < KIND_INT || type->leaves > 4 || !a.shape.is_storage)
    spirv_fail(r, "an operand has the wrong type");
  ir_value data[4] = {0};
  for (unsigned i = 0; i < type->leaves; i++)
    data[i] = widened(r, texel->leaves[i], type->scalar, type->is_signed);
  ir_image image = {.dmask = (uint8_t)low_bits(type->leaves)};
  access_texel(r, &a, (ir_op[]){IR_IMAGE_STORE, IR_BUFFER_STORE}, image, 0, data, type->leaves);
  r->stage->writes_memory = true;
  if (a.image->variable) a.image->variable->is_written = true;
}

ir_value spirv_texel_atomic(reader *r, const spirv_pointer *p, unsigned atomic, const ir_value *data,
                            ir_memory memory) {
  image_access a = begin_access(r, spirv_load(r, p), KIND_IMAGE);
  if (ir_bits(r->f, data[0]) != 32 || !a.shape.is_storage)
    spirv_fail(r, "its image is not a storage image of dwords");
  take(r, p->sample, KIND_INT, 1, &a.sample);
  take_texel_place(r, &a, p->coordinates);
  unsigned count = atomic == IR_ATOMIC_COMPARE_SWAP ? 2 : 1;
  ir_image image = {.dmask = (uint8_t)low_bits(count), .atomic = (uint8_t)atomic};
  ir_inst *inst = access_texel(r, &a, (ir_op[]){IR_IMAGE_ATOMIC, IR_BUFFER_ATOMIC}, image, 1, data, count);
  inst->memory = memory;
  return ir_def(inst, 0);
}

/* Queries. */

static ir_value descriptor_field(reader *r, const image_access *a, unsigned dword, unsigned first,
                                 unsigned bits) {
  return ir_op2_imm(&r->b, IR_AND, ir_op2_imm(&r->b, IR_LSHR, a->image->leaves[dword], first),
                    low_bits(bits));
}

static ir_value texels_in_buffer(reader *r, const image_access *a) {
  ir_value records = a->image->leaves[2];
  return r->facts->texel_buffers_count_bytes
             ? ir_op2(&r->b, IR_UDIV, records, descriptor_field(r, a, 1, 16, 14))
             : records;
}

static void read_query(reader *r) {
  image_access a = begin_access(r, spirv_argument(r, 0), KIND_IMAGE);
  if (is_buffer(&a) || r->inst.op == SpvOpImageQuerySamples) {
    ir_value answer = is_buffer(&a) ? texels_in_buffer(r, &a)
                                    : ir_op2(&r->b, IR_SHL, spirv_dword(r, 1),
                                             descriptor_field(r, &a, 3, r->facts->samples_bit, 4));
    define_texel(r, &answer, 1, 0);
    return;
  }
  sources s = {0};
  a.lod = spirv_dword(r, 0);
  if (r->inst.op == SpvOpImageQuerySizeLod) take(r, spirv_argument(r, 1), KIND_INT, 1, &a.lod);
  add_all(&s, a.image->leaves, IMAGE_DWORDS);
  add(&s, a.lod);
  const ir_inst *inst = emit_image(r, &a, IR_IMAGE_SIZE, (ir_image){.dmask = 15}, 4, &s);
  ir_value sizes[] = {ir_def(inst, r->inst.op == SpvOpImageQueryLevels ? 3 : 0),
                      ir_def(inst, 1 + has_extra_row(r, &a)), ir_def(inst, 2)};
  if (a.shape.dim == SpvDimCube) sizes[2] = ir_op2_imm(&r->b, IR_UDIV, sizes[2], CUBE_FACES);
  define_texel(r, sizes, COUNT_OF(sizes), 0);
}

/* OpSampledImage and OpImage: the image's dwords come first either way. */
static void repackage(reader *r, bool adds_sampler) {
  const spirv_value *image = spirv_argument(r, 0), *sampler = adds_sampler ? spirv_argument(r, 1) : NULL;
  spirv_value *result = spirv_value_new(r, spirv_result_type(r));
  const spirv_type *whole = adds_sampler ? result->type : image->type,
                   *part = adds_sampler ? image->type : result->type;
  if (whole->kind != KIND_SAMPLED_IMAGE || (sampler && sampler->type->kind != KIND_SAMPLER))
    spirv_fail(r, "an operand has the wrong type");
  spirv_expect_like(r, whole->element, part);
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] = sampler && i >= part->leaves ? sampler->leaves[i - part->leaves] : image->leaves[i];
  result->variable = image->variable;
  spirv_define(r, result);
}

/* Each family has an implicit and an explicit level, then both with a comparison, then all with a projection.
 */
static unsigned sampling_of(unsigned place) {
  return (place & 2 ? COMPARES : 0) | (place & 4 ? PROJECTS : 0);
}

bool spirv_read_image(reader *r) {
  SpvOp op = r->inst.op;
  switch (op) {
  case SpvOpSampledImage:
  case SpvOpImage: repackage(r, op == SpvOpSampledImage); return true;
  case SpvOpImageGather: read_sample(r, GATHERS); return true;
  case SpvOpImageDrefGather: read_sample(r, GATHERS | COMPARES); return true;
  case SpvOpImageSparseGather: read_sample(r, GATHERS | IS_SPARSE); return true;
  case SpvOpImageSparseDrefGather: read_sample(r, GATHERS | COMPARES | IS_SPARSE); return true;
  case SpvOpImageQueryLod: read_sample(r, FINDS_LOD); return true;
  case SpvOpImageFetch:
  case SpvOpImageRead: read_fetch(r, false); return true;
  case SpvOpImageSparseFetch:
  case SpvOpImageSparseRead: read_fetch(r, true); return true;
  case SpvOpImageWrite: read_write(r); return true;
  case SpvOpImageQuerySizeLod:
  case SpvOpImageQuerySize:
  case SpvOpImageQueryLevels:
  case SpvOpImageQuerySamples: read_query(r); return true;
  case SpvOpImageSparseTexelsResident: {
    ir_value status = spirv_integer(r, 0);
    spirv_define_scalar(r, ir_icmp(&r->b, IR_EQ, status, ir_const(r->f, ir_bits(r->f, status), 0)));
    return true;
  }
  default: break;
  }
  if (op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageSampleProjDrefExplicitLod)
    read_sample(r, sampling_of(op - SpvOpImageSampleImplicitLod));
  else if (op >= SpvOpImageSparseSampleImplicitLod && op <= SpvOpImageSparseSampleProjDrefExplicitLod)
    read_sample(r, sampling_of(op - SpvOpImageSparseSampleImplicitLod) | IS_SPARSE);
  else
    return false;
  return true;
}
