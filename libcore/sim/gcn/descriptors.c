#include "sim/gcn/descriptors.h"

#include <inttypes.h>

/* Bit positions that every chip shares. */
enum {
  BUFFER_STRIDE = 48,
  BUFFER_SWIZZLE_END = 64,
  BUFFER_RECORDS = 64,
  SELECTS_FIELD = 96,
  BUFFER_FORMAT = 108,
  BUFFER_DATA_FORMAT = 111,
  BUFFER_ELEMENT_SIZE = 115,
  BUFFER_INDEX_STRIDE = 117,
  BUFFER_ADD_LANE = 119,
  BUFFER_RANGE_CHECK = 124,
  IMAGE_NUMBER_FORMAT = 58,
  IMAGE_HEIGHT = 78,
  IMAGE_TYPE = 124,
  IMAGE_DEPTH = 128,
  SAMPLER_COMPARE = 12,
  SAMPLER_UNNORMALIZED = 15,
  SAMPLER_TRUNCATES = 27,
  SAMPLER_SEPARATE_FACES = 28,
  SAMPLER_REDUCTION = 29,
  SAMPLER_LOD_LIMITS = 32,
  SAMPLER_LOD_BIAS = 64,
  SAMPLER_FILTERS = 84,
  SAMPLER_MIP_FILTER = 90,
  SAMPLER_BORDER = 126,
};

enum { TYPE_1D = 8, TYPE_2D = 9, NUMBER_FLOAT = 7, NUMBER_SRGB = 9, FORMAT_NUMBERS = 128 };
enum { DATA_SMALL_FLOATS = 6, LAYER_BITS = 13, LOD_FRACTION_BITS = 8, LOD_BIAS_BITS = 14 };

enum { IMAGE_ATTRIBUTES = 8, IMAGE_DWORDS = 12, SAMPLER_DWORDS = 8 };

static uint64_t get(const uint32_t *words, unsigned first, unsigned width) {
  uint64_t pair = words[first / 32];
  if (first % 32 + width > 32) pair |= (uint64_t)words[first / 32 + 1] << 32;
  return pair >> first % 32 & low_bits(width);
}

static void put(uint32_t *words, unsigned first, unsigned width, uint64_t value) {
  for (unsigned i = 0; i < width; i++)
    words[(first + i) / 32] |= (uint32_t)(value >> i & 1) << (first + i) % 32;
}

/* Old chips number a format's shape and its kind of number apart. Later ones number the pairs that exist,
 * shape by shape, with the packed formats in the middle. */
static const struct shape {
  uint8_t channels, bits, data_format;
  int8_t first;
  bool after_packed;
} shapes[] = {{1, 8, 1, 1, false},   {1, 16, 2, 7, false},  {2, 8, 3, 14, false}, {1, 32, 4, 20, false},
              {2, 16, 5, 23, false}, {4, 8, 10, 0, true},   {2, 32, 11, 6, true}, {4, 16, 12, 9, true},
              {3, 32, 13, 16, true}, {4, 32, 14, 19, true}, {4, 10, 9, -6, true}};

/* Where formats are not one number, `number` is the data format plus 16 times the number format. */
static texel_format format_numbered(const descriptor_layout *layout, unsigned number) {
  bool single = layout->first_8888_format;
  if (number == (single ? layout->small_float_format : DATA_SMALL_FLOATS + 16 * NUMBER_FLOAT))
    return (texel_format){3, 11, TEXEL_FLOAT, {4, 5, 6, 7}};
  unsigned srgb = layout->first_srgb_format;
  for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
    if (shape->bits == 8 && number == (single ? srgb++ : shape->data_format + 16U * NUMBER_SRGB))
      return (texel_format){shape->channels, 8, TEXEL_SRGB, {4, 5, 6, 7}};
    unsigned lowest = shape->bits == 32 ? TEXEL_UINT : TEXEL_UNORM,
             highest = shape->bits < 16 ? TEXEL_SINT : TEXEL_FLOAT;
    unsigned kind = lowest + number - shape->first - (shape->after_packed ? layout->first_8888_format : 0);
    if (!single) {
      if (number % 16 != shape->data_format || number / 16 == TEXEL_FLOAT) continue;
      kind = number / 16 == NUMBER_FLOAT ? TEXEL_FLOAT : number / 16;
    }
    if (kind >= lowest && kind <= highest)
      return (texel_format){shape->channels, shape->bits, kind, {4, 5, 6, 7}};
  }
  return (texel_format){0};
}

static unsigned number_of_format(const descriptor_layout *layout, const texel_format *format) {
  for (unsigned number = 0; number < FORMAT_NUMBERS; number++) {
    texel_format found = format_numbered(layout, number);
    if (found.channels == format->channels && found.channel_bits == format->channel_bits &&
        found.number == format->number)
      return number;
  }
  return 0;
}

static texel_format checked_format(const machine *m, unsigned number, const uint32_t *selects) {
  texel_format format = format_numbered(&m->model->descriptors, number);
  if (!format.channels) machine_fault(m, "the simulator does not have format %u", number);
  for (unsigned i = 0; selects && i < 4; i++)
    format.select[i] = (uint8_t)get(selects, SELECTS_FIELD + 3 * i, 3);
  return format;
}

static const uint32_t *descriptor_in(const machine *m, const wave *w, unsigned source, const char *use) {
  const isa_operand *operand = &m->step->inst.srcs[source];
  wave_check_defined(m, w, operand->reg, operand->dwords, 0, use);
  return &w->scalar[operand->reg];
}

/* ---- Buffers ---- */

buffer_words scratch_descriptor(const machine *m) {
  const descriptor_layout *layout = &m->model->descriptors;
  buffer_words words = {{0}};
  put(words.at, 0, 48, m->scratch_base);
  put(words.at, BUFFER_SWIZZLE_END - layout->swizzle_bits, 1, 1);
  put(words.at, BUFFER_RECORDS, 32, UINT32_MAX);
  put(words.at, BUFFER_ELEMENT_SIZE, 2, layout->element_size_field);
  put(words.at, BUFFER_INDEX_STRIDE, 2, floor_log2(m->wave_size / 8));
  put(words.at, BUFFER_ADD_LANE, 1, 1);
  put(words.at, BUFFER_RANGE_CHECK, 2, layout->range_check_field ? CHECK_NOT_EMPTY : 0);
  return words;
}

buffer_resource read_buffer_resource(const machine *m, const wave *w) {
  const descriptor_layout *layout = &m->model->descriptors;
  const uint32_t *words = descriptor_in(m, w, ISA_BASE, "a buffer's descriptor");
  buffer_resource resource = {.base = get(words, 0, 48),
                              .stride = (uint32_t)get(words, BUFFER_STRIDE, 14),
                              .records = words[BUFFER_RECORDS / 32],
                              .index_stride = 8U << get(words, BUFFER_INDEX_STRIDE, 2),
                              .adds_lane = get(words, BUFFER_ADD_LANE, 1)};
  uint64_t swizzle = get(words, BUFFER_SWIZZLE_END - layout->swizzle_bits, layout->swizzle_bits);
  if (swizzle)
    resource.element_bytes =
        2U << (layout->element_size_field ? get(words, BUFFER_ELEMENT_SIZE, 2) : swizzle);
  bool indexed = resource.stride && (m->step->inst.flags & ISA_IDXEN);
  resource.check = layout->range_check_field ? (range_check)get(words, BUFFER_RANGE_CHECK, 2)
                   : indexed                 ? CHECK_INDEX
                                             : CHECK_BYTES;
  if (resource.adds_lane && !indexed) resource.check = CHECK_NOT_EMPTY;
  return resource;
}

texel_format read_buffer_format(const machine *m, const wave *w) {
  const isa_inst *inst = &m->step->inst;
  if (isa_info_of(inst->op)->format == ISA_MTBUF) {
    texel_format format = checked_format(m, (unsigned)inst->imm, NULL);
    for (unsigned i = format.channels; i < 4; i++)
      format.select[i] = i == 3 ? TEXEL_SELECT_ONE : TEXEL_SELECT_ZERO;
    return format;
  }
  const descriptor_layout *layout = &m->model->descriptors;
  const uint32_t *words = descriptor_in(m, w, ISA_BASE, "a buffer's descriptor");
  uint64_t number = layout->first_8888_format
                        ? get(words, BUFFER_FORMAT, 8U - layout->swizzle_bits)
                        : get(words, BUFFER_DATA_FORMAT, 4) + 16 * get(words, BUFFER_FORMAT, 3);
  return checked_format(m, (unsigned)number, words);
}

/* ---- Images and samplers ---- */

static const descriptor_layout *layout_of(const dispatch *d) {
  const model *found = sim_model_of(d->object->chip);
  if (!found || !chip_has(d->object->chip, FEATURE_IMAGES))
    dispatch_fail(d, "%s has no images", d->object->chip->name);
  return &found->descriptors;
}

static uint64_t map_descriptor(dispatch *d, const char *name, const uint32_t *words, size_t size) {
  return sim_map(&d->memory, name, arena_copy(&d->job->arena, words, size), size, false)->base;
}

uint64_t describe_image(dispatch *d, const sim_image *image, const sim_region *pixels) {
  const descriptor_layout *layout = layout_of(d);
  uint32_t most = 1U << layout->image_width_bits, words[IMAGE_DWORDS] = {0};
  if (image->width > most || image->height > most)
    dispatch_fail(d, "%s is %u by %u, and %s has images up to %u", pixels->name, image->width, image->height,
                  d->object->chip->name, most);
  texel_format format = texel_format_of(image);
  unsigned number = number_of_format(layout, &format);
  put(words, 0, 40, pixels->base >> 8);
  put(words, layout->image_format, layout->first_8888_format ? 8 : 4, number);
  if (!layout->first_8888_format) put(words, IMAGE_NUMBER_FORMAT, 4, number / 16);
  put(words, layout->image_width, layout->image_width_bits, image->width - 1);
  put(words, IMAGE_HEIGHT, layout->image_width_bits, image->height - 1);
  put(words, layout->image_pitch, layout->image_pitch_bits, image->width - 1);
  for (unsigned i = 0; i < 4; i++) put(words, SELECTS_FIELD + 3 * i, 3, format.select[i]);
  put(words, IMAGE_TYPE, 4, TYPE_2D);
  sim_image_attributes(image, &words[IMAGE_ATTRIBUTES]);
  return map_descriptor(d, "an image's descriptor", words, sizeof words);
}

texture_kind described_image_kind(const wave *w, const isa_inst *inst) {
  uint64_t type = get(&w->scalar[inst->srcs[ISA_BASE].reg], IMAGE_TYPE, 4);
  return type < TYPE_1D ? TEXTURE_2D : (texture_kind)(type - TYPE_1D);
}

/* A multisampled image has the logarithm of its samples in place of its last level. */
static void read_view(const machine *m, const uint32_t *words, texture *t) {
  const descriptor_layout *layout = &m->model->descriptors;
  t->first_level = (uint32_t)get(words, layout->first_level, layout->level_bits);
  t->last_level = (uint32_t)get(words, layout->last_level, layout->level_bits);
  if (t->kind >= TEXTURE_MULTISAMPLED) t->samples = 1U << t->last_level % 8, t->last_level = 0;
  if (texture_axes(t->kind) == 1) t->first.height = 1;
  if (t->kind == TEXTURE_3D) {
    t->slices = (uint32_t)get(words, IMAGE_DEPTH, LAYER_BITS) + 1;
  } else if (t->kind >= TEXTURE_CUBE && t->kind != TEXTURE_MULTISAMPLED) {
    t->first_layer = (uint32_t)get(words, layout->first_layer, LAYER_BITS);
    t->slices = (uint32_t)get(words, layout->last_layer, LAYER_BITS) + 1;
  }
  if (t->first_level > t->last_level || t->first_layer >= t->slices)
    machine_fault(m, "its descriptor's first level or layer lies behind the last");
}

texture read_image_resource(const machine *m, const wave *w, bool stores) {
  static const uint32_t unbound[IMAGE_ATTRIBUTES];
  const descriptor_layout *layout = &m->model->descriptors;
  uint32_t words[IMAGE_ATTRIBUTES] = {0};
  memcpy(words, descriptor_in(m, w, ISA_BASE, "an image's descriptor"),
         MIN(sizeof words, sizeof *words * m->step->inst.srcs[ISA_BASE].dwords));
  texture t = {.kind = described_image_kind(w, &m->step->inst), .slices = 1, .samples = 1};
  if (!memcmp(words, unbound, sizeof words)) return t;
  uint64_t type = get(words, IMAGE_TYPE, 4), base = get(words, 0, 40) << 8;
  if (type < TYPE_1D) machine_fault(m, "its descriptor is of type %" PRIu64 ", which is no image", type);
  uint64_t number = layout->first_8888_format
                        ? get(words, layout->image_format, 8)
                        : get(words, layout->image_format, 4) + 16 * get(words, IMAGE_NUMBER_FORMAT, 4);
  t.first = (surface){.address = base,
                      .width = (uint32_t)get(words, layout->image_width, layout->image_width_bits) + 1,
                      .height = (uint32_t)get(words, IMAGE_HEIGHT, layout->image_width_bits) + 1,
                      .format = checked_format(m, (unsigned)number, words)};
  read_view(m, words, &t);
  sim_memory *memory = &m->dispatch->memory;
  sim_region *region = sim_find_region(memory, base);
  uint64_t size = texture_bytes(&t);
  if (!region || region->poison || base - region->base + size > region->size)
    machine_fault(m, "an image of %" PRIu64 " bytes is %s", size, sim_describe_address(memory, base));
  if (stores && !region->writable) machine_fault(m, "it stores to %s, which is constant", region->name);
  t.first.bytes = region->bytes + (base - region->base);
  return t;
}

uint64_t describe_sampler(dispatch *d, const sim_sampler *sampler) {
  texture_sampler settings = texture_sampler_of(sampler);
  uint32_t words[SAMPLER_DWORDS] = {0};
  for (unsigned axis = 0; axis < 3; axis++) put(words, 3 * axis, 3, settings.wrap[0]);
  put(words, SAMPLER_UNNORMALIZED, 1, !settings.normalized);
  put(words, SAMPLER_FILTERS, 2, settings.linear);
  put(words, SAMPLER_FILTERS + 2, 2, settings.linear);
  put(words, SAMPLER_BORDER, 2, settings.border);
  return map_descriptor(d, "a sampler's descriptor", words, sizeof words);
}

texture_sampler read_sampler(const machine *m, const wave *w) {
  const uint32_t *words = descriptor_in(m, w, ISA_SAMPLER, "a sampler");
  uint64_t border = get(words, SAMPLER_BORDER, 2);
  if (border > BORDER_WHITE) machine_fault(m, "the simulator has no table of border colours");
  unsigned lod_bits = m->model->descriptors.level_bits + LOD_FRACTION_BITS;
  double lod_unit = 1.0 / (1 << LOD_FRACTION_BITS);
  return (texture_sampler){
      .wrap = {(texture_wrap)get(words, 0, 3), (texture_wrap)get(words, 3, 3),
               (texture_wrap)get(words, 6, 3)},
      .border = (texture_border)border,
      .normalized = !get(words, SAMPLER_UNNORMALIZED, 1) && !(m->step->inst.flags & ISA_UNORM),
      .linear = get(words, SAMPLER_FILTERS, 1),
      .shrinks_linearly = get(words, SAMPLER_FILTERS + 2, 1),
      .truncates = get(words, SAMPLER_TRUNCATES, 1),
      .separate_faces = get(words, SAMPLER_SEPARATE_FACES, 1),
      .compare = (uint8_t)get(words, SAMPLER_COMPARE, 3),
      .mips = (texture_mips)get(words, SAMPLER_MIP_FILTER, 2),
      .reduction = (texture_reduction)get(words, SAMPLER_REDUCTION, 2),
      .lod_bias = lod_unit * (double)sign_extend(get(words, SAMPLER_LOD_BIAS, LOD_BIAS_BITS), LOD_BIAS_BITS),
      .least_lod = lod_unit * (double)get(words, SAMPLER_LOD_LIMITS, lod_bits),
      .most_lod = lod_unit * (double)get(words, SAMPLER_LOD_LIMITS + lod_bits, lod_bits),
  };
}
