#include "sim/gcn/quick_images.h"

#include "sim/gcn/blocks.h"

enum { SUBTEXEL_BITS = 8, SUBTEXELS = 1 << SUBTEXEL_BITS };

typedef struct request {
  wave *wave;
  const isa_inst *inst;
  const surface *image;
  uint64_t exec;
  unsigned blocks;
  unsigned channels; /* the first ones, which are worth reading */
  const words *coordinates[2];
} request;

/* Along one axis: the two texels that each lane reads, as byte offsets, and the weight of the second. */
typedef struct footprint {
  lane_row first, second, weight;
} footprint;

static bool is_plain(const texture *t) {
  const texel_format *format = &t->first.format;
  bool plain = t->first.bytes && t->kind == TEXTURE_2D && !t->last_level && format->channel_bits == 32 &&
               (uint64_t)t->first.width * t->first.height * texel_bytes(format) <= UINT32_MAX;
  for (unsigned i = 0; i < 4; i++)
    plain &= i < format->channels ? format->select[i] == TEXEL_SELECT_FIRST + i
                                  : format->select[i] <= TEXEL_SELECT_ONE;
  return plain;
}

/* Four channels at once cost less than two by themselves. */
static unsigned channels_to_read(const isa_inst *inst, const texel_format *format) {
  return inst->image.dmask == 1 ? 1 : format->channels;
}

static bool start(const machine *m, wave *w, const texture *image, request *r) {
  const isa_inst *inst = &m->step->inst;
  const vector_register *x = wave_vector(w, inst->image.addresses[0]);
  const vector_register *y = wave_vector(w, inst->image.addresses[1]);
  *r = (request){w,
                 inst,
                 &image->first,
                 wave_exec(w),
                 m->wave_size / BLOCK_LANES,
                 channels_to_read(inst, &image->first.format),
                 {(const words *)x->value, (const words *)y->value}};
  return host_has_blocks() && is_plain(image) && !(inst->flags & ISA_D16) &&
         !((x->poisoned | y->poisoned) & r->exec);
}

static WITH_BLOCKS void give_channels(const request *r, lane_row channels[4]) {
  const texel_format *format = &r->image->format;
  vector_register *to = wave_vector(r->wave, r->inst->defs[0].reg);
  uint32_t one = texel_is_integer(format) ? 1 : sim_single_bits(1);
  each_lane(component, r->inst->image.dmask & 15U) {
    for (size_t i = 0; component >= format->channels && i < r->blocks; i++)
      channels[component][i] = block_of(format->select[component] == TEXEL_SELECT_ONE ? one : 0);
    block_write_row(to++, channels[component], r->blocks, r->exec);
  }
}

static WITH_BLOCKS void fetch(const request *r, const words *across, const words *down,
                              lane_row channels[4]) {
  lane_row offsets;
  each_block_down(i, r->blocks) offsets[i] = across[i] + down[i];
  block_gather(channels, r->channels, r->image->bytes, 4, (const uint32_t *)offsets, r->blocks);
}

BLOCK_FUNCTION words clamped_index(integers index, int32_t last) {
  return block_least_signed(block_most_signed((words)index, block_of(0)), block_of((uint32_t)last));
}

/* Returns the lanes that are too far out for fixed point, or outside the image unless it clamps to its edge.
 */
BLOCK_FUNCTION uint64_t find_footprint(const request *r, const texture_sampler *sampler, bool is_linear,
                                       unsigned axis, footprint *to) {
  uint32_t size = axis ? r->image->height : r->image->width;
  uint32_t pitch = texel_bytes(&r->image->format) * (axis ? r->image->width : 1);
  float scale = (float)(SUBTEXELS * (sampler->normalized ? size : 1));
  int32_t last = (int32_t)size - 1, rounds = -(is_linear || !sampler->truncates);
  bool wraps = sampler->wrap[axis] != WRAP_EDGE;
  const words *coordinates = r->coordinates[axis];
  uint64_t usable = 0;
  for (size_t i = r->blocks; i--;) {
    singles exact = (singles)coordinates[i] * scale;
    integers is_usable = ((integers)exact & INT32_MAX) < (int32_t)sim_single_bits(0x1p30F);
    singles whole = (singles)((integers)block_floor(exact) & is_usable);
    integers fixed = __builtin_convertvector(whole, integers) - ((exact - whole >= 0.5F) & rounds);
    if (is_linear) fixed -= SUBTEXELS / 2;
    integers index = fixed >> SUBTEXEL_BITS;
    to->first[i] = clamped_index(index, last) * pitch;
    if (is_linear) {
      to->second[i] = clamped_index(index + 1, last) * pitch;
      to->weight[i] = (words)(fixed & (SUBTEXELS - 1));
    }
    if (wraps) is_usable &= ~((exact < 0) | (index < 0) | (index + (int32_t)is_linear > last));
    usable = usable << BLOCK_LANES | block_to_mask(is_usable);
  }
  return ~usable;
}

static WITH_BLOCKS uint64_t find_footprints(const request *r, const texture_sampler *sampler,
                                            footprint axes[2]) {
  uint64_t failed = 0;
  for (unsigned axis = 0; axis < 2; axis++)
    failed |= sampler->linear ? find_footprint(r, sampler, true, axis, &axes[axis])
                              : find_footprint(r, sampler, false, axis, &axes[axis]);
  return failed;
}

/* A texel with no weight is left out, even if it is infinite. Returns the lanes that get a NaN. */
static WITH_BLOCKS uint64_t filter(const request *r, const footprint axes[2], lane_row channels[4]) {
  lane_row corners[4][4];
  for (unsigned corner = 0; corner < 4; corner++)
    fetch(r, corner & 1 ? axes[0].second : axes[0].first, corner & 2 ? axes[1].second : axes[1].first,
          corners[corner]);
  uint64_t failed = 0;
  for (size_t i = 0; i < r->blocks; i++) {
    words across = axes[0].weight[i], down = axes[1].weight[i];
    words left = SUBTEXELS - across, up = SUBTEXELS - down;
    const words weights[4] = {left * up, across * up, left * down, across * down};
    for (unsigned channel = 0; channel < r->channels; channel++) {
      doubles sum = -(doubles){0};
      for (unsigned corner = 0; corner < 4; corner++) {
        singles value =
            (singles)block_choose(weights[corner] == 0, block_of(1U << 31), corners[corner][channel][i]);
        sum += __builtin_convertvector((integers)weights[corner], doubles) *
               __builtin_convertvector(value, doubles);
      }
      channels[channel][i] = (words) __builtin_convertvector(sum * (1.0 / SUBTEXELS / SUBTEXELS), singles);
      failed |= block_to_mask(block_is_nan(channels[channel][i])) << i * BLOCK_LANES;
    }
  }
  return failed;
}

bool sample_quickly(const machine *m, wave *w, const texture *image, const texture_sampler *sampler) {
  request r;
  if (!start(m, w, image, &r) || sampler->linear != sampler->shrinks_linearly) return false;
  /* Only a power of two scales a coordinate without rounding. */
  if (sampler->normalized && !(is_power_of_two(r.image->width) && is_power_of_two(r.image->height)))
    return false;
  if (sampler->linear && (sampler->reduction != REDUCE_BY_WEIGHT || texel_is_integer(&r.image->format)))
    return false;
  footprint axes[2];
  lane_row channels[4];
  if (find_footprints(&r, sampler, axes) & r.exec) return false;
  if (!sampler->linear)
    fetch(&r, axes[0].first, axes[1].first, channels);
  else if (filter(&r, axes, channels) & r.exec)
    return false;
  give_channels(&r, channels);
  return true;
}

/* Returns the lanes inside the image. The others get offset zero. */
static WITH_BLOCKS uint64_t find_texels(const request *r, words *offsets) {
  const surface *image = r->image;
  uint64_t lanes = 0;
  for (size_t i = 0; i < r->blocks; i++) {
    words x = r->coordinates[0][i], y = r->coordinates[1][i];
    integers inside = (x < image->width) & (y < image->height);
    offsets[i] = (y * image->width + x) * texel_bytes(&image->format) & (words)inside;
    lanes |= block_to_mask(inside) << i * BLOCK_LANES;
  }
  return lanes;
}

static WITH_BLOCKS void load(const request *r, const uint32_t *offsets) {
  lane_row channels[4];
  block_gather(channels, r->channels, r->image->bytes, 4, offsets, r->blocks);
  give_channels(r, channels);
}

/* The data has a register for each component in the mask. The others are zero, or on some chips the first. */
static WITH_BLOCKS void store(const machine *m, const request *r, const uint32_t *offsets, uint64_t lanes) {
  unsigned given = r->inst->image.dmask & 15U;
  const vector_register *data = wave_vector(r->wave, r->inst->srcs[ISA_DATA].reg);
  bool repeats = given && (m->model->quirks & QUIRK_STORES_REPEAT_FIRST);
  const vector_register *missing = repeats ? data : wave_vector(r->wave, ZERO_VECTOR);
  const words *rows[4];
  for (unsigned i = 0; i < 4; i++) rows[i] = (const words *)(given >> i & 1 ? data++ : missing)->value;
  block_scatter(rows, r->image->format.channels, r->image->bytes, 4, offsets, lanes);
}

bool transfer_texels_quickly(const machine *m, wave *w, const texture *image) {
  request r;
  lane_row row;
  if (!start(m, w, image, &r)) return false;
  uint64_t inside = find_texels(&r, row) & r.exec;
  const uint32_t *offsets = (const uint32_t *)row;
  if (m->step->traits & ISA_STORES) {
    store(m, &r, offsets, inside);
    return true;
  }
  if (inside == r.exec) load(&r, offsets);
  return inside == r.exec;
}
