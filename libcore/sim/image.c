#include "sim/image.h"

#include <math.h>

#include "sim/floats.h"
#include "support/bits.h"

const char *const sim_channels_names[] = {"r", "rg", "rgba", "bgra", NULL};
const char *const sim_channel_type_names[] = {"unorm8",  "snorm8",  "uint8",  "sint8",   "unorm16",
                                              "snorm16", "uint16",  "sint16", "float16", "uint32",
                                              "sint32",  "float32", NULL};
const char *const sim_addressing_names[] = {"clamp_to_edge", "clamp", "repeat", "mirrored_repeat", NULL};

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
  return (texture_sampler){.wrap = {wrap, wrap, wrap},
                           .normalized = sampler->normalized,
                           .linear = sampler->linear,
                           .shrinks_linearly = sampler->linear};
}

static uint32_t one_of(const texel_format *format) {
  return texel_is_integer(format) ? 1 : sim_single_bits(1);
}

static unsigned width_of(const texel_format *format, unsigned channel) {
  unsigned bits = format->channel_bits;
  return bits % 8 ? MIN(bits, 32 - channel * bits) : bits;
}

/* Floats of under 16 bits are halves with no sign and a shorter fraction. */
static unsigned half_shift(unsigned bits) { return bits < 16 ? 15 - bits : 0; }

static double from_srgb(double value) {
  return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double to_srgb(double value) {
  return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

static uint32_t decode_channel(const texel_format *format, unsigned channel, uint32_t raw) {
  unsigned bits = width_of(format, channel);
  int64_t extended = sign_extend(raw, bits);
  switch (format->number) {
  case TEXEL_UNORM: return sim_single_bits((float)(raw / (double)low_bits(bits)));
  case TEXEL_SNORM: return sim_single_bits((float)fmax((double)extended / (double)low_bits(bits - 1), -1));
  case TEXEL_USCALED: return sim_single_bits((float)raw);
  case TEXEL_SSCALED: return sim_single_bits((float)extended);
  case TEXEL_SINT: return (uint32_t)extended;
  case TEXEL_FLOAT:
    return bits < 32 ? sim_single_bits((float)sim_widen(raw << half_shift(bits), SIM_HALF)) : raw;
  case TEXEL_SRGB: return sim_single_bits((float)(channel < 3 ? from_srgb(raw / 255.0) : raw / 255.0));
  default: return raw;
  }
}

static uint32_t rounded_within(double value, double low, double high) {
  return isnan(value) ? 0 : (uint32_t)(int64_t)rint(fmin(fmax(value, low), high));
}

static uint32_t encode_channel(const texel_format *format, unsigned channel, uint32_t component) {
  unsigned bits = width_of(format, channel);
  double real = sim_single_from(component);
  double most = (double)low_bits(bits), most_signed = (double)low_bits(bits - 1);
  switch (format->number) {
  case TEXEL_UNORM: return rounded_within(real * most, 0, most);
  case TEXEL_SNORM: return rounded_within(real * most_signed, -most_signed, most_signed);
  case TEXEL_USCALED: return rounded_within(trunc(real), 0, most);
  case TEXEL_SSCALED: return rounded_within(trunc(real), -most_signed - 1, most_signed);
  case TEXEL_UINT: return rounded_within(component, 0, most);
  case TEXEL_SINT: return rounded_within((int32_t)component, -most_signed - 1, most_signed);
  case TEXEL_SRGB: return rounded_within((channel < 3 ? to_srgb(real) : real) * most, 0, most);
  default:
    if (bits == 32) return component;
    return (uint32_t)sim_narrow(bits < 16 && real <= 0 ? 0 : real, SIM_HALF, SIM_TOWARD_ZERO) >>
           half_shift(bits);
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

/* No channel straddles two dwords. */
texel texel_decode(const texel_format *format, const uint8_t *bytes) {
  texel channels = {{0}};
  uint32_t words[4] = {0};
  if (bytes) memcpy(words, bytes, texel_bytes(format));
  for (unsigned i = 0; bytes && i < format->channels; i++) {
    unsigned first = i * format->channel_bits;
    channels.at[i] =
        decode_channel(format, i, words[first / 32] >> first % 32 & low_bits(width_of(format, i)));
  }
  return select_components(format, &channels);
}

void texel_encode(const texel_format *format, texel value, uint8_t *bytes) {
  uint32_t words[4] = {0};
  for (unsigned channel = 0; channel < format->channels; channel++) {
    unsigned component = 0, first = channel * format->channel_bits;
    while (component < 4 && format->select[component] != TEXEL_SELECT_FIRST + channel) component++;
    uint32_t raw = encode_channel(format, channel, value.at[component < 4 ? component : channel]);
    words[first / 32] |= (uint32_t)(raw & low_bits(width_of(format, channel))) << first % 32;
  }
  memcpy(bytes, words, texel_bytes(format));
}

texel texel_border(const texel_format *format, texture_border border) {
  uint32_t colour = border == BORDER_WHITE ? one_of(format) : 0;
  return select_components(
      format, &(texel){{colour, colour, colour, border == BORDER_TRANSPARENT ? 0 : one_of(format)}});
}
