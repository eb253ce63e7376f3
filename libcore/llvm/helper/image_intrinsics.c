/* llvm.amdgcn.image.OPERATION.VARIANT....DIMENSION. The arguments are the data if it stores, the channel
 * mask, the address in the hardware's order, the descriptor, the sampler and `unorm` if it samples, the
 * request for a failure status, and the cache policy. */
#include "ir/resource.h"
#include "llvm/helper/intrinsics.h"

typedef struct name_part {
  const char *text;
  unsigned value;
} name_part;

static const name_part operations[] = {
    {"sample", IR_IMAGE_SAMPLE},
    {"gather4", IR_IMAGE_SAMPLE},
    {"load", IR_IMAGE_LOAD},
    {"store", IR_IMAGE_STORE},
    {"getresinfo", IR_IMAGE_SIZE},
    {"getlod", IR_IMAGE_SAMPLE},
    {0},
};

static const name_part variants[] = {
    {"l", IR_IMAGE_LOD},
    {"mip", IR_IMAGE_LOD},
    {"lz", IR_IMAGE_LOD_ZERO},
    {"b", IR_IMAGE_BIAS},
    {"d", IR_IMAGE_DERIVATIVES},
    {"c", IR_IMAGE_COMPARE},
    {"cl", IR_IMAGE_CLAMP},
    {"o", IR_IMAGE_OFFSET},
    {"cd", IR_IMAGE_DERIVATIVES | IR_IMAGE_COARSE},
    {0},
};

static const name_part dimensions[] = {
    {"1d", IR_DIM_1D},
    {"2d", IR_DIM_2D},
    {"3d", IR_DIM_3D},
    {"cube", IR_DIM_CUBE},
    {"1darray", IR_DIM_1D_ARRAY},
    {"2darray", IR_DIM_2D_ARRAY},
    {"2dmsaa", IR_DIM_2D_MSAA},
    {"2darraymsaa", IR_DIM_2D_MSAA_ARRAY},
    {0},
};

/* A row's `imm` is the variant or the atomic, and the dimension from this bit on. */
enum { DIMENSION_SHIFT = 16, DESCRIPTOR_DWORDS = 8 };

static const name_part *take_part(const char **name, const name_part *parts) {
  size_t length = strcspn(*name, ".");
  for (const name_part *part = parts; part->text; part++) {
    if (strlen(part->text) != length || strncmp(part->text, *name, length)) continue;
    *name += length + ((*name)[length] != 0);
    return part;
  }
  return NULL;
}

static void add_leaves(importer *im, u32_vec *srcs, const imported *value) {
  for (uint32_t i = 0; i < value->type->leaves; i++) vec_push(ir_scratch(im->f), *srcs, value->leaves[i]);
}

/* Sixteen-bit addresses only save registers: they mean what their extensions do. */
static ir_value address_value(importer *im, const imported *value) {
  if (value->type->bits == 32) return value->leaves[0];
  return ir_convert(&im->b, value->type->kind == IR_TYPE_INT ? IR_ZEXT : IR_FCONVERT, 32, value->leaves[0]);
}

/* The first `count` of the channels. */
static uint8_t first_channels(unsigned dmask, uint32_t count) {
  while (count_ones(dmask) > count) dmask &= ~(1U << floor_log2(dmask));
  return (uint8_t)dmask;
}

/* False if one of them has a type that no instruction takes. */
static bool add_addresses(importer *im, u32_vec *srcs, LLVMValueRef call, unsigned first, unsigned end) {
  for (unsigned i = first; i < end; i++) {
    const imported *address = import_operand(im, call, i);
    const ir_type *type = address->type;
    if (type->bits != 32 && (type->bits != 16 || type->kind == IR_TYPE_BFLOAT)) return false;
    vec_push(ir_scratch(im->f), *srcs, address_value(im, address));
  }
  return true;
}

static bool is_descriptor(const imported *value, unsigned dwords) {
  return value->type->kind == IR_TYPE_VECTOR && value->type->leaves == dwords &&
         import_element_bits(value) == 32;
}

static ir_inst *emit_image(importer *im, LLVMValueRef call, ir_op op, ir_image image, unsigned def_count,
                           const u32_vec *srcs) {
  uint32_t policy = import_immediate(call, LLVMGetNumArgOperands(call) - 1);
  ir_inst *inst = ir_emit(&im->b, op, def_count, srcs->count, srcs->at);
  image.cache = (uint8_t)policy;
  inst->image = image;
  if (op != IR_IMAGE_SIZE)
    inst->memory = (ir_memory){.space = IR_SPACE_GLOBAL, .flags = policy >> 31 ? IR_VOLATILE : 0};
  return inst;
}

/* A result with a status is a structure of the channels and that dword. Even with no channel, there is one.
 */
static ir_image describe_access(LLVMValueRef call, const intrinsic *row, const ir_type *data,
                                bool has_status) {
  enum { LOD_WARNING = 2 };
  unsigned count = LLVMGetNumArgOperands(call);
  ir_image image = {.dim = row->imm >> DIMENSION_SHIFT,
                    .variant = (uint16_t)row->imm,
                    .dmask =
                        first_channels(import_immediate(call, row->op == IR_IMAGE_STORE) & 15, data->leaves),
                    .unnormalized = row->op == IR_IMAGE_SAMPLE && import_immediate(call, count - 3)};
  if (!has_status) return image;
  image.variant |=
      IR_IMAGE_STATUS | (import_immediate(call, count - 2) & LOD_WARNING ? IR_IMAGE_LOD_WARNING : 0);
  image.dmask = MAX(image.dmask, 1);
  return image;
}

static const imported *import_image(importer *im, LLVMValueRef call, const intrinsic *row) {
  bool stores = row->op == IR_IMAGE_STORE, samples = row->op == IR_IMAGE_SAMPLE;
  unsigned count = LLVMGetNumArgOperands(call);
  unsigned descriptor = count - (samples ? 5 : 3);
  imported *result = import_new_result(im, call);
  bool is_pair = result->type->kind == IR_TYPE_STRUCT, has_status = import_immediate(call, count - 2);
  if (is_pair ? result->type->count != 2 || result->type->members[1]->bits != 32 : has_status) return NULL;
  const imported *stored = stores ? import_operand(im, call, 0) : NULL;
  const ir_type *data = stored ? stored->type : is_pair ? result->type->members[0] : result->type;
  unsigned bits = ir_type_element(data)->bits;
  ir_image image = describe_access(call, row, data, has_status);
  if ((bits != 16 && bits != 32) || (stores && !image.dmask) ||
      !is_descriptor(import_operand(im, call, descriptor), DESCRIPTOR_DWORDS) ||
      (samples && !is_descriptor(import_operand(im, call, descriptor + 1), DESCRIPTOR_DWORDS / 2)))
    return NULL;
  for (uint32_t i = 0; i < result->type->leaves; i++)
    result->leaves[i] = ir_undef(im->f, i < data->leaves ? bits : 32);
  if (!image.dmask) return result;
  unsigned channels = image.variant & IR_IMAGE_GATHER ? 4 : count_ones(image.dmask);
  u32_vec srcs = {0};
  vec_reserve(ir_scratch(im->f), srcs, 2 * DESCRIPTOR_DWORDS);
  im->b.flags = 0;
  add_leaves(im, &srcs, import_operand(im, call, descriptor));
  if (samples) add_leaves(im, &srcs, import_operand(im, call, descriptor + 1));
  for (unsigned i = 0; stored && i < channels; i++) vec_push(ir_scratch(im->f), srcs, stored->leaves[i]);
  if (!add_addresses(im, &srcs, call, stores + 1, descriptor)) return NULL;
  ir_inst *inst = emit_image(im, call, row->op, image, stores ? 0 : channels + has_status, &srcs);
  for (unsigned i = 0; !stores && i < channels; i++) {
    ir_value channel = ir_new_def(im->f, inst, i, bits);
    if (i < data->leaves) result->leaves[i] = channel;
  }
  if (has_status) result->leaves[data->leaves] = ir_new_def(im->f, inst, channels, 32);
  return result;
}

static const imported *import_image_atomic(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_type *type = import_type(im, LLVMTypeOf(call));
  unsigned atomic = (uint16_t)row->imm, descriptor = LLVMGetNumArgOperands(call) - 3;
  if (!import_resource_atomic(type, &atomic) || import_immediate(call, descriptor + 1) ||
      !is_descriptor(import_operand(im, call, descriptor), DESCRIPTOR_DWORDS))
    return NULL;
  unsigned operands = atomic == IR_ATOMIC_COMPARE_SWAP ? 2 : 1;
  u32_vec srcs = {0};
  im->b.flags = 0;
  add_leaves(im, &srcs, import_operand(im, call, descriptor));
  for (unsigned i = 0; i < operands; i++) import_add_dwords(im, &srcs, import_operand(im, call, i));
  unsigned dwords = srcs.count - DESCRIPTOR_DWORDS;
  if (!add_addresses(im, &srcs, call, operands, descriptor)) return NULL;
  ir_image image = {
      .dim = row->imm >> DIMENSION_SHIFT, .dmask = (uint8_t)low_bits(dwords), .atomic = (uint8_t)atomic};
  ir_inst *inst = emit_image(im, call, row->op, image, dwords / operands, &srcs);
  ir_value old[2];
  for (unsigned i = 0; i < inst->def_count; i++) old[i] = ir_new_def(im->f, inst, i, 32);
  return import_from_pieces(im, type, inst->def_count, old);
}

/* The arguments are the node, the extent, the origin, the direction, its inverse, and the descriptor. */
static const imported *import_ray(importer *im, LLVMValueRef call, const intrinsic *row) {
  enum { DESCRIPTOR = 5 };
  u32_vec srcs = {0};
  im->b.flags = 0;
  add_leaves(im, &srcs, import_operand(im, call, DESCRIPTOR));
  while (srcs.count < DESCRIPTOR_DWORDS) vec_push(ir_scratch(im->f), srcs, ir_undef(im->f, 32));
  if (import_element_bits(import_operand(im, call, 0)) > 64) return NULL;
  import_add_dwords(im, &srcs, import_operand(im, call, 0));
  for (unsigned i = 1; i < DESCRIPTOR; i++) {
    const imported *part = import_operand(im, call, i);
    if (ir_type_element(part->type)->kind != IR_TYPE_FLOAT || (i > 1 && part->type->leaves != 3)) return NULL;
    for (uint32_t k = 0; k < part->type->leaves; k++) {
      ir_value x = part->leaves[k];
      vec_push(ir_scratch(im->f), srcs, ir_bits(im->f, x) == 32 ? x : ir_convert(&im->b, IR_FCONVERT, 32, x));
    }
  }
  imported *result = import_new_result(im, call);
  ir_inst *inst = ir_emit(&im->b, row->op, result->type->leaves, srcs.count, srcs.at);
  inst->image = (ir_image){.dmask = 15, .variant = IR_IMAGE_RAY | IR_IMAGE_GATHER};
  inst->memory.space = IR_SPACE_GLOBAL;
  import_define(im, inst, result);
  return result;
}

static bool take_operation(const char **name, intrinsic *row) {
  if (import_take_prefix(name, "atomic.")) {
    row->import = import_image_atomic;
    row->op = IR_IMAGE_ATOMIC;
    return import_take_atomic_name(name, &row->imm) && import_take_prefix(name, ".");
  }
  if (import_take_prefix(name, "msaa.load.")) {
    row->op = IR_IMAGE_LOAD;
    row->imm = IR_IMAGE_SAMPLES | (import_take_prefix(name, "x.") ? 0 : IR_IMAGE_GATHER);
    return true;
  }
  const name_part *operation = take_part(name, operations);
  if (!operation) return false;
  row->op = operation->value;
  if (!strcmp(operation->text, "gather4")) row->imm = IR_IMAGE_GATHER;
  if (!strcmp(operation->text, "getlod")) row->imm = IR_IMAGE_QUERY_LOD;
  for (const name_part *part; (part = take_part(name, variants));) row->imm |= part->value;
  return true;
}

bool describe_image_intrinsic(const char *name, intrinsic *row) {
  const char *rest = name;
  *row = (intrinsic){.name = name, .import = import_ray, .op = IR_IMAGE_LOAD};
  if (!strcmp(name, "amdgcn.image.bvh.intersect.ray")) return true;
  row->import = import_image;
  if (!import_take_prefix(&rest, "amdgcn.image.") || !take_operation(&rest, row)) return false;
  const name_part *dimension = take_part(&rest, dimensions);
  if (!dimension) return false;
  row->imm |= dimension->value << DIMENSION_SHIFT;
  /* A sample that returns nothing only warms the cache. */
  if (import_take_prefix(&rest, "nortn")) row->import = intrinsic_ignored;
  return !*rest;
}
