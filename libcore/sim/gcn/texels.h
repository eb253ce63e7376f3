/* Texels to and from the data registers of the current step. */
#ifndef WK_SIM_GCN_TEXELS_H
#define WK_SIM_GCN_TEXELS_H

#include "sim/gcn/machine.h"
#include "sim/image.h"

typedef struct texel_registers {
  uint8_t components; /* a bit for each that the registers hold, one after the other */
  bool halves;        /* they have 16 bits */
  bool from_high_half;
} texel_registers;

texel texel_from_registers(const machine *m, const wave *w, const texel_format *format,
                           texel_registers layout, uint64_t lane);
void texel_to_registers(const machine *m, wave *w, const texel_format *format, texel_registers layout,
                        uint64_t lane, texel value);

#endif
