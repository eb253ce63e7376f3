/* Image instructions a wave at a time, for 2D images of one level with 32-bit channels. Each returns false,
 * having done nothing, if the image, the sampler or some lane needs the general way. The current step must
 * have two whole coordinates and nothing else in its address. */
#ifndef WK_SIM_GCN_QUICK_IMAGES_H
#define WK_SIM_GCN_QUICK_IMAGES_H

#include "sim/gcn/machine.h"
#include "sim/texture.h"

bool sample_quickly(const machine *m, wave *w, const texture *image, const texture_sampler *sampler);
/* A load or a store. */
bool transfer_texels_quickly(const machine *m, wave *w, const texture *image);

#endif
