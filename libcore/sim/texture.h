/* Images of every shape, and what the texture unit does with them.
 *
 * Memory is not tiled as on hardware. It holds level after level; a level holds layer after layer, or the
 * slices of a volume; and each of those holds one surface for each sample. */
#ifndef WK_SIM_TEXTURE_H
#define WK_SIM_TEXTURE_H

#include "sim/image.h"

/* In the order of the hardware's descriptors and instructions. */
typedef enum texture_kind {
  TEXTURE_1D,
  TEXTURE_2D,
  TEXTURE_3D,
  TEXTURE_CUBE,
  TEXTURE_1D_ARRAY,
  TEXTURE_2D_ARRAY,
  TEXTURE_MULTISAMPLED,
  TEXTURE_MULTISAMPLED_ARRAY,
} texture_kind;

enum { CUBE_FACES = 6 };

typedef struct texture {
  surface first; /* of level 0; with no bytes, nothing is bound and every read gives zeros */
  texture_kind kind;
  uint32_t slices, samples; /* of level 0: a volume's depth, or the layers, of which each face is one */
  uint32_t first_layer, first_level, last_level; /* what the view shows; all below counts from there */
} texture;

/* One lane's request. */
typedef struct texture_lookup {
  double at[3]; /* from 0 to 1 across a cube's face */
  int32_t offset[3];
  uint32_t layer; /* of a cube, six times the layer plus the face */
  double lod;     /* with the shader's bias */
  double least_lod;
  bool compares;
  float reference;
} texture_lookup;

/* How many coordinates are filtered. */
static inline unsigned texture_axes(texture_kind kind) {
  return kind == TEXTURE_3D ? 3 : kind == TEXTURE_1D || kind == TEXTURE_1D_ARRAY ? 1 : 2;
}

uint64_t texture_bytes(const texture *t);
/* Width, height and slices. False if the view has no such level. */
bool texture_size(const texture *t, uint32_t level, uint32_t size[3]);
/* `at` is x, y and the slice. Null outside the view. */
uint8_t *texture_texel(const texture *t, const uint32_t at[3], uint32_t level, uint32_t sample);

/* The level of detail for the changes of the coordinates along the screen's two axes. */
double texture_lod(const texture *t, const texture_sampler *sampler, const double slopes[2][3]);
/* The level that a lookup reads, with the fraction of the next. */
double texture_level(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup);
texel texture_sample(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup);
/* One component of each of the four texels that a linear filter would read. */
texel texture_gather(const texture *t, const texture_sampler *sampler, const texture_lookup *lookup,
                     unsigned component);

/* Moves a point of one face to the plane of another, along the ray from the cube's centre. */
void cube_project(unsigned from, unsigned to, double at[2]);

#endif
