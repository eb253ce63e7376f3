#include "sim/image.h"

#include <math.h>

#include "sim/floats.h"
#include "support/bits.h"

const char *const sim_channels_names[] = {"r", "rg", "rgba", "bgra", NULL};
const char *const sim_channel_type_names[] = {"unorm8",  "snorm8",  "uint8",  "sint8",   "unorm16",
                                              "snorm16", "uint16",  "sint16", "float16", "uint32",
                                              "sint32",  "float32", NULL};
const char *const sim_addressing_names[] = {"clamp_to_edge", "clamp", "repeat", "mirrored_repeat", NULL};

/* The texture unit holds coordinates in fixed point. */
#define SUBTEXEL_STEPS 256.0
#define FARTHEST_COORDINATE 0x1p30

texel_format texel_format_of(const sim_image *image) {
  static const texel_format orders[] = {
      [SIM_CHANNELS_R] = {.channels = 1, .select = {4, 0, 0, 1}},
      [SIM_CHANNELS_RG] = {.channels = 2, .select = {4, 5, 0, 1}},
      [SIM_CHANNELS_RGBA] = {.channels = 4, .select = {4, 5, 6, 7}},
      [SIM_CHANNELS_BGRA] = {.channels = 4, .select = {6, 5, 4, 7}},
  };
  static const struct {
    uint8_t bits;
    texel_number number;
  } types[] = {
      [SIM_UNORM8] = {8, TEXEL_UNORM}, [SIM_SNORM8] = {8, TEXEL_SNORM},   [SIM_UINT8] = {8, TEXEL_UINT},
      [SIM_SINT8] = {8, TEXEL_SINT},   [SIM_UNORM16] = {16, TEXEL_UNORM}, [SIM_SNORM16] = {16, TEXEL_SNORM},
      [SIM_UINT16] = {16, TEXEL_UINT}, [SIM_SINT16] = {16, TEXEL_SINT},   [SIM_FLOAT16] = {16, TEXEL_FLOAT},
      [SIM_UINT32] = {32, TEXEL_UINT}, [SIM_SINT32] = {32, TEXEL_SINT},   [SIM_FLOAT32] = {32, TEXEL_FLOAT},
  };
  texel_format format = orders[image->channels];
  format.channel_bits = types[image->type].bits;
  format.number = types[image->type].number;
  return format;
}

uint64_t sim_image_bytes(const sim_image *image) {
  texel_format format = texel_format_of(image);
  return (uint64_t)image->width * image->height * texel_bytes(&format);
}

void sim_image_attributes(const sim_image *image, uint32_t words[3]) {
  /* HSA's numbers, which the library turns into OpenCL's. */
  static const uint8_t orders[] = {
      [SIM_CHANNELS_R] = 1, [SIM_CHANNELS_RG] = 3, [SIM_CHANNELS_RGBA] = 8, [SIM_CHANNELS_BGRA] = 9};
  static const uint8_t types[] = {[SIM_SNORM8] = 0,  [SIM_SNORM16] = 1,  [SIM_UNORM8] = 2,
                                  [SIM_UNORM16] = 3, [SIM_SINT8] = 8,    [SIM_SINT16] = 9,
                                  [SIM_SINT32] = 10, [SIM_UINT8] = 11,   [SIM_UINT16] = 12,
                                  [SIM_UINT32] = 13, [SIM_FLOAT16] = 14, [SIM_FLOAT32] = 15};
  words[0] = types[image->type];
  words[1] = orders[image->channels];
  words[2] = image->width;
}

texture_sampler texture_sampler_of(const sim_sampler *sampler) {
  static const texture_wrap wraps[] = {[SIM_ADDRESS_CLAMP_TO_EDGE] = WRAP_EDGE,
                                       [SIM_ADDRESS_CLAMP] = WRAP_BORDER,
                                       [SIM_ADDRESS_REPEAT] = WRAP_REPEAT,
                                       [SIM_ADDRESS_MIRRORED_REPEAT] = WRAP_MIRROR};
  texture_wrap wrap = wraps[sampler->addressing];
  return (texture_sampler){{wrap, wrap}, BORDER_TRANSPARENT, sampler->normalized, sampler->linear};
}

static bool is_integer(const texel_format *format) {
  return format->number == TEXEL_UINT || format->number == TEXEL_SINT;
}

static uint32_t one_of(const texel_format *format) { return is_integer(format) ? 1 : sim_single_bits(1); }

static uint32_t decode_channel(const texel_format *format, uint32_t raw) {
  unsigned bits = format->channel_bits;
  int64_t extended = sign_extend(raw, bits);
  switch (format->number) {
  case TEXEL_UNORM: return sim_single_bits((float)(raw / (double)low_bits(bits)));
  case TEXEL_SNORM: return sim_single_bits((float)fmax((double)extended / (double)low_bits(bits - 1), -1));
  case TEXEL_USCALED: return sim_single_bits((float)raw);
  case TEXEL_SSCALED: return sim_single_bits((float)extended);
  case TEXEL_SINT: return (uint32_t)extended;
  case TEXEL_FLOAT: return bits == 16 ? sim_single_bits((float)sim_widen(raw, SIM_HALF)) : raw;
  default: return raw;
  }
}

static uint32_t rounded_within(double value, double low, double high) {
  return isnan(value) ? 0 : (uint32_t)(int64_t)rint(fmin(fmax(value, low), high));
}

static uint32_t encode_channel(const texel_format *format, uint32_t component) {
  unsigned bits = format->channel_bits;
  double real = sim_single_from(component);
  double most = (double)low_bits(bits), most_signed = (double)low_bits(bits - 1);
  switch (format->number) {
  case TEXEL_UNORM: return rounded_within(real * most, 0, most);
  case TEXEL_SNORM: return rounded_within(real * most_signed, -most_signed, most_signed);
  case TEXEL_USCALED: return rounded_within(trunc(real), 0, most);
  case TEXEL_SSCALED: return rounded_within(trunc(real), -most_signed - 1, most_signed);
  case TEXEL_UINT: return rounded_within(component, 0, most);
  case TEXEL_SINT: return rounded_within((int32_t)component, -most_signed - 1, most_signed);
  default: return bits == 16 ? (uint32_t)sim_narrow(real, SIM_HALF, SIM_TOWARD_ZERO) : component;
  }
}

static texel select_components(const texel_format *format, const texel *channels) {
  texel result;
  for (unsigned i = 0; i < 4; i++) {
    unsigned select = format->select[i];
    result.at[i] = select >= TEXEL_SELECT_FIRST ? channels->at[select - TEXEL_SELECT_FIRST]
                   : select == TEXEL_SELECT_ONE ? one_of(format)
                                                : 0;
  }
  return result;
}

texel texel_decode(const texel_format *format, const uint8_t *bytes) {
  texel channels = {{0}};
  size_t step = format->channel_bits / 8U;
  for (unsigned i = 0; bytes && i < format->channels; i++) {
    uint32_t raw = 0;
    if (step == sizeof raw)
      memcpy(&raw, bytes + i * step, sizeof raw);
    else
      memcpy(&raw, bytes + i * step, step);
    channels.at[i] = decode_channel(format, raw);
  }
  return select_components(format, &channels);
}

void texel_encode(const texel_format *format, texel value, uint8_t *bytes) {
  size_t step = format->channel_bits / 8U;
  for (unsigned channel = 0; channel < format->channels; channel++) {
    unsigned component = 0;
    while (component < 4 && format->select[component] != TEXEL_SELECT_FIRST + channel) component++;
    uint32_t raw = encode_channel(format, value.at[component < 4 ? component : channel]);
    memcpy(bytes + channel * step, &raw, step);
  }
}

/* The texel that an index stands for, or -1 for the border. */
static int64_t wrapped(int64_t index, int64_t size, texture_wrap wrap) {
  if (index >= 0 && index < size) return index;
  if (wrap == WRAP_REPEAT) return (index % size + size) % size;
  if (wrap == WRAP_MIRROR) {
    index = (index % (2 * size) + 2 * size) % (2 * size);
    return index < size ? index : 2 * size - 1 - index;
  }
  if ((wrap & 1) && index < 0) index = -1 - index;
  if (wrap < WRAP_HALF_BORDER) return MIN(MAX(index, 0), size - 1);
  return index < size ? MAX(index, -1) : -1;
}

static texel fetch(const surface *s, const texture_sampler *sampler, int64_t x, int64_t y) {
  x = wrapped(x, s->width, sampler->wrap[0]);
  y = wrapped(y, s->height, sampler->wrap[1]);
  if (x >= 0 && y >= 0) return texel_decode(&s->format, surface_texel(s, (uint32_t)x, (uint32_t)y));
  uint32_t colour = sampler->border == BORDER_WHITE ? one_of(&s->format) : 0;
  texel border = {{colour, colour, colour, sampler->border == BORDER_TRANSPARENT ? 0 : one_of(&s->format)}};
  return select_components(&s->format, &border);
}

static double in_texels(double coordinate, uint32_t size, texture_wrap wrap) {
  double position = isnan(coordinate) ? 0 : coordinate;
  double limit =
      wrap == WRAP_HALF_BORDER || wrap == WRAP_MIRROR_ONCE_HALF_BORDER ? size : FARTHEST_COORDINATE;
  double lowest = wrap == WRAP_HALF_BORDER ? 0 : -limit;
  position = position < lowest ? lowest : position > limit ? limit : position;
  return floor(position * SUBTEXEL_STEPS + 0.5) / SUBTEXEL_STEPS;
}

texel surface_sample(const surface *s, const texture_sampler *sampler, double x, double y) {
  double u = in_texels(x, s->width, sampler->wrap[0]);
  double v = in_texels(y, s->height, sampler->wrap[1]);
  if (!sampler->linear || is_integer(&s->format))
    return fetch(s, sampler, (int64_t)floor(u), (int64_t)floor(v));

  double left = floor(u - 0.5), top = floor(v - 0.5), across = u - 0.5 - left, down = v - 0.5 - top;
  double sums[4] = {-0.0, -0.0, -0.0, -0.0};
  for (unsigned corner = 0; corner < 4; corner++) {
    double weight = (corner & 1 ? across : 1 - across) * (corner & 2 ? down : 1 - down);
    if (weight == 0) continue;
    texel t = fetch(s, sampler, (int64_t)left + (corner & 1), (int64_t)top + (corner >> 1));
    for (unsigned i = 0; i < 4; i++) sums[i] += weight * sim_single_from(t.at[i]);
  }
  texel result;
  for (unsigned i = 0; i < 4; i++) result.at[i] = sim_single_bits((float)sums[i]);
  return result;
}
