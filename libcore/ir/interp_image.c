/* Two-dimensional images with one level. The texture unit is the simulator's, since the compiler does none
 * of its arithmetic. Image descriptors differ between chips, so here one names the kernel's argument, and
 * has only what ROCm's library reads besides. The fields of a sampler that matter lie alike on all chips,
 * and programs spell them as constants. */
#include "ir/interp_state.h"
#include "sim/image.h"

enum { DESCRIPTOR_DWORDS = 8, SAMPLER_DWORDS = 4, HEIGHT_BIT = 14 };
enum { WRAP_BITS = 3, UNNORMALIZED_BIT = 15, MAG_FILTER_BIT = 20, MIN_FILTER_BIT = 22, BORDER_BIT = 30 };

void interp_describe_image(uint8_t *descriptor, unsigned argument, const sim_image *image) {
  uint32_t words[DESCRIPTOR_DWORDS + 3] = {argument + 1, 0, (image->height - 1) << HEIGHT_BIT};
  sim_image_attributes(image, words + DESCRIPTOR_DWORDS);
  for (unsigned i = 0; i < COUNT_OF(words); i++)
    interp_put_bits(descriptor, 32 * i, &(uint64_t){words[i]}, 32);
}

void interp_describe_sampler(uint8_t *descriptor, const sim_sampler *sampler) {
  texture_sampler s = texture_sampler_of(sampler);
  uint64_t words[2] = {s.wrap[0] | s.wrap[1] << WRAP_BITS | !s.normalized << UNNORMALIZED_BIT,
                       s.linear << MAG_FILTER_BIT | s.linear << MIN_FILTER_BIT};
  interp_put_bits(descriptor, 0, words, 32 * SAMPLER_DWORDS);
}

static texture_sampler sampler_of(const interp *m, const ir_inst *inst) {
  uint64_t first = interp_source(m, DESCRIPTOR_DWORDS)[0];
  return (texture_sampler){
      .wrap = {first & low_bits(WRAP_BITS), first >> WRAP_BITS & low_bits(WRAP_BITS)},
      .border = interp_source(m, DESCRIPTOR_DWORDS + 3)[0] >> BORDER_BIT,
      .normalized = !(first >> UNNORMALIZED_BIT & 1) && !inst->image.unnormalized,
      .linear = interp_source(m, DESCRIPTOR_DWORDS + 2)[0] >> MAG_FILTER_BIT & 1,
  };
}

static surface surface_of(const interp *m) {
  uint64_t index = interp_source(m, 0)[0] - 1;
  if (index >= m->launch->argument_count || m->launch->arguments[index].kind != SIM_ARGUMENT_IMAGE)
    interp_fail(m, "the descriptor is not that of an image argument");
  const sim_argument *argument = &m->launch->arguments[index];
  return (surface){.bytes = argument->bytes,
                   .width = argument->image.width,
                   .height = argument->image.height,
                   .format = texel_format_of(&argument->image)};
}

static double coordinate(const interp *m, unsigned source) {
  return interp_decode(interp_source(m, source)[0], interp_bits(m, ir_src(m->frame->inst, source)));
}

/* Null outside the image. */
static uint8_t *texel_at(const interp *m, const surface *s, unsigned source) {
  uint64_t x = interp_source(m, source)[0];
  uint64_t y = interp_source(m, source + 1)[0];
  return x < s->width && y < s->height ? surface_texel(s, (uint32_t)x, (uint32_t)y) : NULL;
}

static void store(const interp *m, const ir_inst *inst, const surface *s) {
  texel value = {{0}};
  unsigned source = DESCRIPTOR_DWORDS;
  for (unsigned channel = 0; channel < 4; channel++) {
    if (inst->image.dmask >> channel & 1) value.at[channel] = (uint32_t)interp_source(m, source++)[0];
  }
  uint8_t *bytes = texel_at(m, s, source);
  if (bytes) texel_encode(&s->format, value, bytes);
}

static bool is_supported(const interp *m, const ir_inst *inst) {
  unsigned channels = count_ones(inst->image.dmask & 15);
  bool stores = inst->op == IR_IMAGE_STORE;
  unsigned before_address = DESCRIPTOR_DWORDS + (stores                        ? channels
                                                 : inst->op == IR_IMAGE_SAMPLE ? SAMPLER_DWORDS
                                                                               : 0);
  if (inst->image.dim != IR_DIM_2D || (inst->image.variant & ~(IR_IMAGE_LOD | IR_IMAGE_LOD_ZERO)))
    return false;
  if (!channels || inst->def_count != (stores ? 0 : channels)) return false;
  if (inst->src_count < before_address + (inst->op == IR_IMAGE_SIZE ? 0 : 2)) return false;
  return interp_bits(m, stores ? ir_src(inst, DESCRIPTOR_DWORDS) : ir_def(inst, 0)) == 32;
}

void interp_image(interp *m, const ir_inst *inst) {
  if (!is_supported(m, inst))
    interp_fail(m, "the interpreter has only plain 2D image accesses with 32-bit channels");
  surface s = surface_of(m);
  texel value = {{s.width, s.height, 1, 1}};
  if (inst->op == IR_IMAGE_STORE) store(m, inst, &s);
  if (inst->op == IR_IMAGE_LOAD) value = texel_decode(&s.format, texel_at(m, &s, DESCRIPTOR_DWORDS));
  if (inst->op == IR_IMAGE_SAMPLE) {
    texture_sampler sampler = sampler_of(m, inst);
    unsigned first = DESCRIPTOR_DWORDS + SAMPLER_DWORDS;
    double x = coordinate(m, first) * (sampler.normalized ? s.width : 1);
    double y = coordinate(m, first + 1) * (sampler.normalized ? s.height : 1);
    value = surface_sample(&s, &sampler, x, y);
  }
  for (unsigned channel = 0, result = 0; result < inst->def_count; channel++) {
    if (inst->image.dmask >> channel & 1) interp_set(m, result++, value.at[channel]);
  }
}
