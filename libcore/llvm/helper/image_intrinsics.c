/* llvm.amdgcn.image.OPERATION.VARIANT....DIMENSION. The arguments are the data if it stores, the channel
 * mask, the address in the hardware's order, the descriptor, the sampler and `unorm` if it samples, the
 * request for a failure status, and the cache policy. */
#include "llvm/helper/intrinsics.h"

typedef struct name_part {
  const char *text;
  unsigned value;
} name_part;

static const name_part operations[] = {
    {"sample", IR_IMAGE_SAMPLE}, {"gather4", IR_IMAGE_SAMPLE},  {"load", IR_IMAGE_LOAD},
    {"store", IR_IMAGE_STORE},   {"getresinfo", IR_IMAGE_SIZE}, {0},
};

static const name_part variants[] = {
    {"l", IR_IMAGE_LOD},    {"mip", IR_IMAGE_LOD},       {"lz", IR_IMAGE_LOD_ZERO},
    {"b", IR_IMAGE_BIAS},   {"d", IR_IMAGE_DERIVATIVES}, {"c", IR_IMAGE_COMPARE},
    {"cl", IR_IMAGE_CLAMP}, {"o", IR_IMAGE_OFFSET},      {0},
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

/* A row's `imm` is the variant, and the dimension from this bit on. */
enum { DIMENSION_SHIFT = 8, DESCRIPTOR_DWORDS = 8 };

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

static const imported *import_image(importer *im, LLVMValueRef call, const intrinsic *row) {
  bool stores = row->op == IR_IMAGE_STORE, samples = row->op == IR_IMAGE_SAMPLE;
  unsigned count = LLVMGetNumArgOperands(call);
  unsigned descriptor = count - (samples ? 5 : 3);
  imported *result = import_new_result(im, call);
  const imported *data = stores ? import_operand(im, call, 0) : result;
  unsigned bits = import_element_bits(data);
  ir_image image = {.dim = row->imm >> DIMENSION_SHIFT,
                    .variant = (uint8_t)row->imm,
                    .dmask = first_channels(import_immediate(call, stores) & 15, data->type->leaves),
                    .cache = (uint8_t)import_immediate(call, count - 1),
                    .unnormalized = samples && import_immediate(call, descriptor + 2)};
  if (import_immediate(call, count - 2) || (bits != 16 && bits != 32) || (stores && !image.dmask) ||
      import_operand(im, call, descriptor)->type->leaves != DESCRIPTOR_DWORDS ||
      (samples && import_operand(im, call, descriptor + 1)->type->leaves != DESCRIPTOR_DWORDS / 2))
    return NULL;
  for (uint32_t i = 0; i < result->type->leaves; i++) result->leaves[i] = ir_undef(im->f, bits);
  if (!image.dmask) return result;
  unsigned channels = image.variant & IR_IMAGE_GATHER ? 4 : count_ones(image.dmask);
  u32_vec srcs = {0};
  im->b.flags = 0;
  add_leaves(im, &srcs, import_operand(im, call, descriptor));
  if (samples) add_leaves(im, &srcs, import_operand(im, call, descriptor + 1));
  for (unsigned i = 0; stores && i < channels; i++) vec_push(ir_scratch(im->f), srcs, data->leaves[i]);
  for (unsigned i = stores + 1; i < descriptor; i++)
    vec_push(ir_scratch(im->f), srcs, address_value(im, import_operand(im, call, i)));
  ir_inst *inst = ir_emit(&im->b, row->op, stores ? 0 : channels, srcs.count, srcs.at);
  inst->image = image;
  if (row->op != IR_IMAGE_SIZE) inst->memory.space = IR_SPACE_GLOBAL;
  for (unsigned i = 0; i < inst->def_count; i++) ir_new_def(im->f, inst, i, bits);
  for (unsigned i = 0; i < MIN(inst->def_count, result->type->leaves); i++)
    result->leaves[i] = ir_def(inst, i);
  return result;
}

bool describe_image_intrinsic(const char *name, intrinsic *row) {
  static const char prefix[] = "amdgcn.image.";
  if (strncmp(name, prefix, strlen(prefix))) return false;
  const char *rest = name + strlen(prefix);
  unsigned variant = strncmp(rest, "gather4", strlen("gather4")) ? 0 : IR_IMAGE_GATHER;
  const name_part *operation = take_part(&rest, operations);
  for (const name_part *part; (part = take_part(&rest, variants));) variant |= part->value;
  const name_part *dimension = take_part(&rest, dimensions);
  if (!operation || !dimension || *rest) return false;
  *row = (intrinsic){name, import_image, operation->value, dimension->value << DIMENSION_SHIFT | variant};
  return true;
}
