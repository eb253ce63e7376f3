/* Texel formats and samplers. A core decodes its descriptors into these structures. */
#ifndef WK_SIM_IMAGE_H
#define WK_SIM_IMAGE_H

#include "sim/sim.h"

typedef enum texel_number {
  TEXEL_UNORM,
  TEXEL_SNORM,
  TEXEL_USCALED,
  TEXEL_SSCALED,
  TEXEL_UINT,
  TEXEL_SINT,
  TEXEL_FLOAT,
  TEXEL_SRGB,
} texel_number;

/* Numbered as in the hardware's descriptors. */
enum { TEXEL_SELECT_ZERO = 0, TEXEL_SELECT_ONE = 1, TEXEL_SELECT_FIRST = 4 };

/* Two formats pack unequal channels into a dword, and go by the width of the first: 10, 10, 10 and 2 bits,
 * and unsigned floats of 11, 11 and 10. */
typedef struct texel_format {
  uint8_t channels, channel_bits; /* no channels: not a format that the simulator has */
  texel_number number;
  uint8_t select[4]; /* where each component comes from */
} texel_format;

/* Components as registers hold them: floats, or integers for the integer formats. */
typedef struct texel {
  uint32_t at[4];
} texel;

typedef struct surface {
  uint8_t *bytes;
  uint64_t address;
  uint32_t width, height;
  texel_format format;
} surface;

/* Numbered as in the hardware's samplers. */
typedef enum texture_wrap {
  WRAP_REPEAT,
  WRAP_MIRROR,
  WRAP_EDGE,
  WRAP_MIRROR_ONCE_EDGE,
  WRAP_HALF_BORDER,
  WRAP_MIRROR_ONCE_HALF_BORDER,
  WRAP_BORDER,
  WRAP_MIRROR_ONCE_BORDER,
} texture_wrap;

typedef enum texture_border { BORDER_TRANSPARENT, BORDER_BLACK, BORDER_WHITE } texture_border;

typedef enum texture_mips { MIPS_NONE, MIPS_NEAREST, MIPS_LINEAR } texture_mips;
typedef enum texture_reduction { REDUCE_BY_WEIGHT, REDUCE_TO_LEAST, REDUCE_TO_MOST } texture_reduction;

typedef struct texture_sampler {
  texture_wrap wrap[3];
  texture_border border;
  bool normalized;
  bool linear, shrinks_linearly; /* when magnifying, and when not */
  bool truncates;                /* a layer, and a coordinate that is not filtered; else they are rounded */
  bool separate_faces;
  uint8_t compare;
  texture_mips mips;
  texture_reduction reduction;
  double lod_bias, least_lod, most_lod;
} texture_sampler;

static inline unsigned texel_bytes(const texel_format *format) {
  return format->channel_bits % 8 ? 4 : format->channels * format->channel_bits / 8U;
}

static inline bool texel_is_integer(const texel_format *format) {
  return format->number == TEXEL_UINT || format->number == TEXEL_SINT;
}

static inline uint8_t *surface_texel(const surface *s, uint32_t x, uint32_t y) {
  return s->bytes + ((size_t)y * s->width + x) * texel_bytes(&s->format);
}

texel_format texel_format_of(const sim_image *image);
/* What ROCm's image library finds behind a descriptor: the channel type, the channel order and the width. */
void sim_image_attributes(const sim_image *image, uint32_t words[3]);
texture_sampler texture_sampler_of(const sim_sampler *sampler);

/* Null `bytes` read as a texel whose channels are all zero. */
texel texel_decode(const texel_format *format, const uint8_t *bytes);
void texel_encode(const texel_format *format, texel value, uint8_t *bytes);
texel texel_border(const texel_format *format, texture_border border);

/* texture.c: the coordinates are in texels. */
texel surface_sample(const surface *s, const texture_sampler *sampler, double x, double y);

#endif
