/* Buffer, image and sampler descriptors, as the hardware reads them and as ROCm's runtime writes them. */
#ifndef WK_SIM_GCN_DESCRIPTORS_H
#define WK_SIM_GCN_DESCRIPTORS_H

#include "sim/gcn/machine.h"
#include "sim/texture.h"

typedef struct buffer_words {
  uint32_t at[4];
} buffer_words;

typedef enum range_check { CHECK_RECORD, CHECK_INDEX, CHECK_NOT_EMPTY, CHECK_BYTES } range_check;

typedef struct buffer_resource {
  uint64_t base;
  uint32_t stride, records;
  uint32_t element_bytes, index_stride; /* no element size: not swizzled */
  bool adds_lane;
  range_check check;
} buffer_resource;

buffer_words scratch_descriptor(const machine *m);
uint64_t describe_image(dispatch *d, const sim_image *image, const sim_region *pixels);
uint64_t describe_sampler(dispatch *d, const sim_sampler *sampler);

/* Each takes the descriptor from the current step's operands, and faults on one that it cannot use. */
buffer_resource read_buffer_resource(const machine *m, const wave *w);
texel_format read_buffer_format(const machine *m, const wave *w);
texture read_image_resource(const machine *m, const wave *w, bool stores);
texture_sampler read_sampler(const machine *m, const wave *w);
/* The same without checks. */
texture_kind described_image_kind(const wave *w, const isa_inst *inst);

#endif
