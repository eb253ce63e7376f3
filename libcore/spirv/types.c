/* Types and decorations. */
#include "spirv/reader.h"

/* No variable may be larger, so offsets cannot overflow. */
enum { MOST_BYTES = 1 << 30 };

static const spirv_notes no_notes = {.builtin = SPIRV_UNSET, .location = SPIRV_UNSET, .spec_id = SPIRV_UNSET};

static void apply_note(const reader *r, spirv_notes *notes, const spirv_note *note) {
  switch (note->kind) {
  case SPIRV_MEMBER_NAME: notes->name = (const char *)(r->binary->words + note->value); break;
  case SpvDecorationBuiltIn: notes->builtin = note->value; break;
  case SpvDecorationLocation: notes->location = note->value; break;
  case SpvDecorationComponent: notes->component = note->value; break;
  case SpvDecorationSpecId: notes->spec_id = note->value; break;
  case SpvDecorationDescriptorSet: notes->set = note->value; break;
  case SpvDecorationBinding: notes->binding = note->value; break;
  case SpvDecorationOffset: notes->offset = note->value; break;
  case SpvDecorationArrayStride:
  case SpvDecorationMatrixStride: notes->stride = note->value; break;
  case SpvDecorationBufferBlock: notes->marks |= MARK_BUFFER_BLOCK; break;
  case SpvDecorationRowMajor: notes->marks |= MARK_ROW_MAJOR; break;
  case SpvDecorationFlat: notes->marks |= MARK_FLAT; break;
  case SpvDecorationNoPerspective: notes->marks |= MARK_NO_PERSPECTIVE; break;
  case SpvDecorationCentroid: notes->marks |= MARK_CENTROID; break;
  case SpvDecorationSample: notes->marks |= MARK_SAMPLE; break;
  case SpvDecorationVolatile:
  case SpvDecorationCoherent: notes->marks |= MARK_COHERENT; break;
  case SpvDecorationRestrict: notes->marks |= MARK_RESTRICT; break;
  case SpvDecorationNonWritable: notes->marks |= MARK_READ_ONLY; break;
  case SpvDecorationNoContraction: notes->marks |= MARK_PRECISE; break;
  case SpvDecorationFPRoundingMode:
    notes->marks |= note->value == SpvFPRoundingModeRTZ ? MARK_TOWARD_ZERO : 0;
    break;
  case SpvDecorationIndex: notes->marks |= note->value ? MARK_SECOND_SOURCE : 0; break;
  default: break;
  }
}

spirv_notes spirv_notes_of(const reader *r, uint32_t id) {
  spirv_notes notes = no_notes;
  notes.name = spirv_name(r->binary, id);
  for (const spirv_note *note = r->binary->ids[id].notes; note; note = note->next) {
    ++*r->work;
    if (note->member == SPIRV_NO_MEMBER) apply_note(r, &notes, note);
  }
  return notes;
}

const spirv_type *spirv_type_of(reader *r, uint32_t id) {
  if (id >= r->binary->bound || !r->types[id]) spirv_fail(r, "the id %u is not a type", id);
  return r->types[id];
}

static const spirv_type *type_argument(reader *r, uint32_t i) {
  return spirv_type_of(r, spirv_literal(r, i));
}

static spirv_type scalar_type(reader *r, spirv_kind kind, uint32_t bits) {
  bool is_known = bits == 16 || bits == 32 || bits == 64 || (bits == 8 && kind == KIND_INT);
  if (kind != KIND_BOOL && !is_known) spirv_fail(r, "a width of %u bits is not supported", bits);
  uint32_t size = kind == KIND_BOOL ? 4 : bits / 8;
  return (spirv_type){
      .kind = kind, .scalar = kind, .bits = (uint8_t)bits, .leaves = 1, .size = size, .align = size};
}

static spirv_type descriptor_type(spirv_kind kind, uint32_t dwords) {
  return (spirv_type){.kind = kind, .bits = 32, .leaves = dwords, .size = 4 * dwords, .align = 4};
}

static uint32_t checked_size(reader *r, uint64_t size) {
  if (size > MOST_BYTES) spirv_fail(r, "the type has more than %d bytes", MOST_BYTES);
  return (uint32_t)size;
}

static uint32_t saturated(uint64_t leaves) { return (uint32_t)MIN(leaves, SPIRV_MAX_LEAVES + 1); }

static spirv_type repeated_type(reader *r, spirv_kind kind, const spirv_type *element, uint32_t count) {
  if (element->kind == KIND_VOID) spirv_fail(r, "its elements are void");
  return (spirv_type){.kind = kind,
                      .depth = element->depth + 1,
                      .count = count,
                      .leaves = saturated(count ? (uint64_t)count * element->leaves : UINT32_MAX),
                      .size = checked_size(r, (uint64_t)count * element->size),
                      .align = element->align,
                      .element = element};
}

static spirv_type numeric_type(reader *r, spirv_kind kind) {
  const spirv_type *element = type_argument(r, 0);
  uint32_t count = spirv_literal(r, 1);
  bool suits = kind == KIND_MATRIX ? element->kind == KIND_VECTOR && element->scalar == KIND_FLOAT
                                   : element->scalar && element->kind == element->scalar;
  if (!suits || count < 2 || count > 4) spirv_fail(r, "it cannot have %u elements of that type", count);
  spirv_type type = repeated_type(r, kind, element, count);
  type.scalar = element->scalar;
  type.bits = element->bits;
  type.is_signed = element->is_signed;
  return type;
}

static spirv_type array_type(reader *r) {
  uint32_t count = r->inst.op == SpvOpTypeArray ? spirv_constant_integer(r, spirv_literal(r, 1)) : 0;
  if (r->inst.op == SpvOpTypeArray && !count) spirv_fail(r, "its length is 0");
  return repeated_type(r, KIND_ARRAY, type_argument(r, 0), count);
}

/* An empty one has no leaves, but counts as work wherever it is walked. */
static spirv_type struct_type(reader *r) {
  spirv_type type = {.kind = KIND_STRUCT, .count = r->inst.count, .align = 1, .depth = 1};
  type.members = arena_array(r->arena, spirv_member, type.count);
  spirv_charge(r, type.count);
  for (uint32_t i = 0; i < type.count; i++) {
    const spirv_type *member = type_argument(r, i);
    if (member->kind == KIND_VOID) spirv_fail(r, "a member is void");
    uint32_t offset = (uint32_t)align_up(type.size, member->align);
    type.members[i] = (spirv_member){member, type.leaves, offset, no_notes};
    type.size = checked_size(r, (uint64_t)offset + member->size);
    type.leaves = saturated((uint64_t)type.leaves + member->leaves);
    type.align = MAX(type.align, member->align);
    type.depth = (uint8_t)MAX(type.depth, member->depth + 1);
  }
  type.size = (uint32_t)align_up(type.size, type.align);
  for (const spirv_note *note = r->binary->ids[r->inst.result].notes; note; note = note->next) {
    if (note->member < type.count) apply_note(r, &type.members[note->member].notes, note);
  }
  return type;
}

static spirv_type image_type(reader *r) {
  spirv_image_type image = {.dim = spirv_literal(r, 1),
                            .is_depth = spirv_literal(r, 2) == 1,
                            .is_arrayed = spirv_literal(r, 3) != 0,
                            .is_multisampled = spirv_literal(r, 4) != 0,
                            .is_storage = spirv_literal(r, 5) == 2,
                            .format = spirv_literal(r, 6)};
  bool is_flat = image.dim == SpvDim2D || image.dim == SpvDimSubpassData;
  if (image.dim > SpvDimSubpassData || image.dim == SpvDimRect || (image.is_multisampled && !is_flat) ||
      (image.is_arrayed && image.dim > SpvDim2D && image.dim != SpvDimCube))
    spirv_fail(r, "an image of this shape is not supported");
  spirv_type type = descriptor_type(KIND_IMAGE, image.dim == SpvDimBuffer ? 4 : 8);
  type.image = image;
  type.element = type_argument(r, 0);
  return type;
}

/* A texel buffer needs no sampler. */
static spirv_type sampled_image_type(reader *r) {
  const spirv_type *image = type_argument(r, 0);
  if (image->kind != KIND_IMAGE) spirv_fail(r, "its operand is not an image type");
  spirv_type type = descriptor_type(KIND_SAMPLED_IMAGE, image->image.dim == SpvDimBuffer ? 4 : 12);
  type.image = image->image;
  type.element = image;
  return type;
}

static spirv_type pointer_type(uint32_t storage, const spirv_type *pointee) {
  uint32_t size = storage == SpvStorageClassWorkgroup ? 4 : 8;
  return (spirv_type){.kind = KIND_POINTER,
                      .bits = (uint8_t)(8 * size),
                      .leaves = 1,
                      .size = size,
                      .align = size,
                      .storage = storage,
                      .element = pointee};
}

static void define_type(reader *r, uint32_t id, spirv_type type) {
  if (type.depth > SPIRV_MAX_DEPTH) spirv_fail(r, "types nest more than %d deep", SPIRV_MAX_DEPTH);
  if (id >= r->binary->bound) spirv_fail(r, "the id %u is out of bounds", id);
  spirv_type *promised = r->types[id];
  if (promised && (promised->element || type.kind != KIND_POINTER || promised->kind != KIND_POINTER ||
                   promised->storage != type.storage))
    spirv_fail(r, "the id %u was declared as another type", id);
  if (!promised) r->types[id] = arena_array(r->arena, spirv_type, 1);
  type.notes = spirv_notes_of(r, id);
  *r->types[id] = type;
}

bool spirv_read_type(reader *r) {
  spirv_type type = {.align = 1};
  switch (r->inst.op) {
  case SpvOpTypeVoid:
  case SpvOpTypeFunction: break;
  case SpvOpTypeBool: type = scalar_type(r, KIND_BOOL, 1); break;
  case SpvOpTypeInt:
    type = scalar_type(r, KIND_INT, spirv_literal(r, 0));
    type.is_signed = spirv_literal(r, 1) != 0;
    break;
  case SpvOpTypeFloat: type = scalar_type(r, KIND_FLOAT, spirv_literal(r, 0)); break;
  case SpvOpTypeVector: type = numeric_type(r, KIND_VECTOR); break;
  case SpvOpTypeMatrix: type = numeric_type(r, KIND_MATRIX); break;
  case SpvOpTypeArray:
  case SpvOpTypeRuntimeArray: type = array_type(r); break;
  case SpvOpTypeStruct: type = struct_type(r); break;
  case SpvOpTypeImage: type = image_type(r); break;
  case SpvOpTypeSampler: type = descriptor_type(KIND_SAMPLER, 4); break;
  case SpvOpTypeSampledImage: type = sampled_image_type(r); break;
  case SpvOpTypePointer: type = pointer_type(spirv_literal(r, 0), type_argument(r, 1)); break;
  case SpvOpTypeForwardPointer:
    define_type(r, spirv_literal(r, 0), pointer_type(spirv_literal(r, 1), NULL));
    return true;
  default: return false;
  }
  define_type(r, r->inst.result, type);
  return true;
}
