#include "sim/texture.h"

#include <math.h>

#include "sim/floats.h"
#include "support/bits.h"

/* The texture unit holds coordinates and levels in fixed point. */
#define SUBTEXEL_STEPS 256.0
#define FARTHEST_COORDINATE 0x1p30

/* ---- Memory ---- */

static uint32_t shrunk(uint32_t size, uint32_t level) { return MAX(size >> level, 1); }

static uint32_t slices_at(const texture *t, uint32_t level) {
  return t->kind == TEXTURE_3D ? shrunk(t->slices, level) : t->slices;
}

static uint64_t bytes_before(const texture *t, uint32_t level) {
  uint64_t texels = 0;
  while (level--)
    texels += (uint64_t)shrunk(t->first.width, level) * shrunk(t->first.height, level) * slices_at(t, level);
  return texels * t->samples * texel_bytes(&t->first.format);
}

uint64_t texture_bytes(const texture *t) { return bytes_before(t, t->last_level + 1); }

bool texture_size(const texture *t, uint32_t level, uint32_t size[3]) {
  if (!t->first.bytes || level > t->last_level - t->first_level) return false;
  level += t->first_level;
  size[0] = shrunk(t->first.width, level);
  size[1] = shrunk(t->first.height, level);
  size[2] = slices_at(t, level) - t->first_layer;
  return true;
}

uint8_t *texture_texel(const texture *t, const uint32_t at[3], uint32_t level, uint32_t sample) {
  uint32_t size[3];
  if (!texture_size(t, level, size) || at[0] >= size[0] || at[1] >= size[1] || at[2] >= size[2] ||
      sample >= t->samples)
    return NULL;
  uint64_t plane = (uint64_t)(t->first_layer + at[2]) * t->samples + sample;
  return t->first.bytes + bytes_before(t, t->first_level + level) +
         ((plane * size[1] + at[1]) * size[0] + at[0]) * texel_bytes(&t->first.format);
}

/* ---- Cubes ---- */

/* The directions in which a face looks, and in which its two coordinates grow. */
static const int8_t face_axes[CUBE_FACES][3][3] = {
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
    {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},   {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
    {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}},
};

/* How far a point of the face `from` lies along an axis of the face `to`. */
static double along_face_axis(unsigned from, const double at[2], unsigned to, unsigned axis) {
  const int8_t (*own)[3] = face_axes[from];
  double sum = 0;
  for (unsigned i = 0; i < 3; i++)
    sum += face_axes[to][axis][i] * (own[0][i] + (2 * at[0] - 1) * own[1][i] + (2 * at[1] - 1) * own[2][i]);
  return sum;
}

void cube_project(unsigned from, unsigned to, double at[2]) {
  if (from == to) return;
  double depth = 2 * fabs(along_face_axis(from, at, to, 0));
  double across = along_face_axis(from, at, to, 1), down = along_face_axis(from, at, to, 2);
  at[0] = across / depth + 0.5;
  at[1] = down / depth + 0.5;
}

/* Turns a texel beyond one edge of its face into the one that lies there on the next face. */
static void cross_edge(int64_t index[3], uint32_t size) {
  unsigned face = (unsigned)(index[2] % CUBE_FACES), next = 0;
  double at[2] = {((double)index[0] + 0.5) / size, ((double)index[1] + 0.5) / size};
  for (unsigned other = 1; other < CUBE_FACES; other++)
    if (along_face_axis(face, at, other, 0) > along_face_axis(face, at, next, 0)) next = other;
  cube_project(face, next, at);
  for (unsigned axis = 0; axis < 2; axis++) index[axis] = (int64_t)fmin(fmax(at[axis] * size, 0), size - 1);
  index[2] += (int64_t)next - face;
}

/* ---- Filters ---- */

typedef struct filter {
  const texture *texture;
  const texture_sampler *sampler;
  const texture_lookup *lookup;
  unsigned axes;
  uint32_t level, size[3];
  bool seamless;
  /* Of the texels read so far. */
  double sums[4];
  bool any;
} filter;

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

/* The sampler's function has a bit for each of less, equal and greater. */
static texel compared(const filter *f, texel value) {
  float reference = f->lookup->reference, depth = sim_single_from(value.at[0]);
  if (f->texture->first.format.number == TEXEL_UNORM) reference = fminf(fmaxf(reference, 0), 1);
  unsigned relation = reference < depth ? 0 : reference == depth ? 1 : 2;
  uint32_t result = sim_single_bits((float)(f->sampler->compare >> relation & 1));
  return (texel){{result, result, result, result}};
}

static texel fetch_wrapped(const filter *f, const int64_t index[3]) {
  const texel_format *format = &f->texture->first.format;
  uint32_t at[3] = {0, 0, (uint32_t)index[2]};
  bool inside = true;
  for (unsigned axis = 0; axis < f->axes; axis++) {
    int64_t place = wrapped(index[axis], f->size[axis], f->seamless ? WRAP_EDGE : f->sampler->wrap[axis]);
    inside &= place >= 0;
    at[axis] = (uint32_t)place;
  }
  texel value = inside ? texel_decode(format, texture_texel(f->texture, at, f->level, 0))
                       : texel_border(format, f->sampler->border);
  return f->lookup->compares ? compared(f, value) : value;
}

/* No texel lies beyond a cube's corner, so the three that meet there stand in for it. */
static texel fetch_across_faces(const filter *f, const int64_t index[3]) {
  int64_t last = f->size[0] - 1, x = MIN(MAX(index[0], 0), last), y = MIN(MAX(index[1], 0), last);
  int64_t beside[3] = {index[0], y, index[2]}, below[3] = {x, index[1], index[2]};
  if (x != index[0]) cross_edge(beside, f->size[0]);
  if (y != index[1]) cross_edge(below, f->size[0]);
  if (x == index[0] || y == index[1]) return fetch_wrapped(f, x == index[0] ? below : beside);
  texel own = fetch_wrapped(f, index), second = fetch_wrapped(f, beside), third = fetch_wrapped(f, below);
  for (unsigned i = 0; i < 4 && !texel_is_integer(&f->texture->first.format); i++)
    own.at[i] = sim_single_bits(
        (sim_single_from(own.at[i]) + sim_single_from(second.at[i]) + sim_single_from(third.at[i])) / 3);
  return own;
}

static texel fetch_corner(const filter *f, const int64_t first[3], unsigned corner) {
  int64_t index[3] = {first[0] + (corner & 1), first[1] + (corner >> 1 & 1), first[2] + (corner >> 2)};
  return f->seamless ? fetch_across_faces(f, index) : fetch_wrapped(f, index);
}

static double in_texels(const filter *f, unsigned axis) {
  texture_wrap wrap = f->sampler->wrap[axis];
  double size = f->size[axis];
  double position = f->lookup->at[axis] * (f->sampler->normalized ? size : 1) + f->lookup->offset[axis];
  bool bounded = f->seamless || wrap == WRAP_HALF_BORDER;
  double limit = bounded || wrap == WRAP_MIRROR_ONCE_HALF_BORDER ? size : FARTHEST_COORDINATE;
  return isnan(position) ? 0 : fmin(fmax(position, bounded ? 0 : -limit), limit);
}

static double in_fixed_point(double value) { return floor(value * SUBTEXEL_STEPS + 0.5) / SUBTEXEL_STEPS; }

/* The first texel that the filter reads, and along each axis the weight of the one after it. */
static void find_footprint(const filter *f, bool linear, int64_t first[3], double fractions[3]) {
  first[1] = 0;
  first[2] = f->lookup->layer;
  fractions[1] = fractions[2] = 0;
  for (unsigned axis = 0; axis < f->axes; axis++) {
    double position = in_texels(f, axis);
    if (linear || !f->sampler->truncates) position = in_fixed_point(position) - (linear ? 0.5 : 0);
    first[axis] = (int64_t)floor(position);
    fractions[axis] = linear ? position - floor(position) : 0;
  }
}

static void accumulate(filter *f, texel value, double weight) {
  texture_reduction reduction = f->sampler->reduction;
  for (unsigned i = 0; i < 4; i++) {
    double component = sim_single_from(value.at[i]);
    f->sums[i] = reduction == REDUCE_BY_WEIGHT  ? f->sums[i] + weight * component
                 : !f->any                      ? component
                 : reduction == REDUCE_TO_LEAST ? fmin(f->sums[i], component)
                                                : fmax(f->sums[i], component);
  }
  f->any = true;
}

static void filter_level(filter *f, bool linear, double share) {
  int64_t first[3];
  double fractions[3];
  find_footprint(f, linear, first, fractions);
  for (unsigned corner = 0; corner < (linear ? 1U << f->axes : 1); corner++) {
    double weight = share;
    for (unsigned axis = 0; axis < f->axes; axis++)
      weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
    if (weight != 0) accumulate(f, linear ? fetch_corner(f, first, corner) : fetch_wrapped(f, first), weight);
  }
}

static bool go_to_level(filter *f, uint32_t level) {
  f->level = level;
  return texture_size(f->texture, level, f->size);
}

static filter new_filter(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup) {
  return (filter){.texture = t,
                  .sampler = sampler,
                  .lookup = lookup,
                  .axes = texture_axes(t->kind),
                  .seamless = t->kind == TEXTURE_CUBE && !sampler->separate_faces,
                  .sums = {-0.0, -0.0, -0.0, -0.0}};
}

/* ---- Levels ---- */

double texture_lod(const texture *t, const texture_sampler *sampler, const double slopes[2][3]) {
  uint32_t size[3] = {1, 1, 1};
  if (sampler->normalized) texture_size(t, 0, size);
  double squares[2] = {0, 0};
  for (unsigned axis = 0; axis < texture_axes(t->kind); axis++)
    for (unsigned i = 0; i < 2; i++) squares[i] += pow(slopes[i][axis] * size[axis], 2);
  return log2(fmax(squares[0], squares[1])) / 2;
}

static double clamped_lod(const texture_sampler *sampler, const texture_lookup *lookup) {
  double least = fmax(sampler->least_lod, lookup->least_lod);
  return fmin(fmax(lookup->lod + sampler->lod_bias, least), sampler->most_lod);
}

double texture_level(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup) {
  if (sampler->mips == MIPS_NONE || t->first_level == t->last_level) return 0;
  double level = fmin(fmax(clamped_lod(sampler, lookup), 0), t->last_level - t->first_level);
  return sampler->mips == MIPS_NEAREST ? floor(level + 0.5) : in_fixed_point(level);
}

texel texture_sample(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup) {
  filter f = new_filter(t, sampler, lookup);
  double level = texture_level(t, sampler, lookup), blend = level - floor(level);
  if (!go_to_level(&f, (uint32_t)level)) return (texel){{0}};
  bool linear = clamped_lod(sampler, lookup) > 0 ? sampler->shrinks_linearly : sampler->linear;
  if ((!linear && blend == 0) || texel_is_integer(&t->first.format)) {
    int64_t first[3];
    double fractions[3];
    find_footprint(&f, false, first, fractions);
    return fetch_wrapped(&f, first);
  }
  filter_level(&f, linear, 1 - blend);
  if (blend != 0 && go_to_level(&f, f.level + 1)) filter_level(&f, linear, blend);
  texel result;
  for (unsigned i = 0; i < 4; i++) result.at[i] = sim_single_bits((float)f.sums[i]);
  return result;
}

texel texture_gather(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup,
                     unsigned component) {
  static const uint8_t corners[4] = {2, 3, 1, 0}; /* anticlockwise from the lower left */
  filter f = new_filter(t, sampler, lookup);
  texel result = {{0}};
  if (!go_to_level(&f, (uint32_t)texture_level(t, sampler, lookup))) return result;
  int64_t first[3];
  double fractions[3];
  find_footprint(&f, true, first, fractions);
  for (unsigned i = 0; i < 4; i++) result.at[i] = fetch_corner(&f, first, corners[i]).at[component];
  return result;
}

texel surface_sample(const surface *s, const texture_sampler *sampler, double x, double y) {
  texture t = {.first = *s, .kind = TEXTURE_2D, .slices = 1, .samples = 1};
  texture_sampler unscaled = *sampler;
  unscaled.normalized = false;
  return texture_sample(&t, &unscaled, &(texture_lookup){.at = {x, y}});
}
