/* What a launch gives a vertex or pixel shader, on any core. Its grid counts vertices or pixels, its
 * arguments are its first vector registers, and everything else is an input with a numbered name. */
#ifndef WK_SIM_SHADER_H
#define WK_SIM_SHADER_H

#include "sim/dispatch.h"

/* Numbered as R600 numbers them. */
typedef enum shader_export { SHADER_PIXEL, SHADER_POSITION, SHADER_PARAMETER } shader_export;
typedef enum shader_term { SHADER_P0, SHADER_P10, SHADER_P20 } shader_term;

/* Each argument must have `item_bytes` for every item. */
void shader_check_launch(const dispatch *d, unsigned item_bytes);
/* The input "NAMEnumber", which must be of that kind; a buffer will do for bytes. Null if there is none. */
const sim_argument *shader_input(const dispatch *d, const char *name, unsigned number,
                                 sim_argument_kind kind);
const sim_argument *shader_needed_input(const dispatch *d, const char *name, unsigned number,
                                        sim_argument_kind kind);
/* Four dwords for each item, or null if the launch does not want this export. */
uint8_t *shader_export_target(const dispatch *d, shader_export type, unsigned number);
/* The bits of one term of an attribute's plane equation, P0 + i P10 + j P20. */
uint32_t shader_attribute(const dispatch *d, unsigned number, shader_term term, unsigned channel);
/* Of up to 64 items from `first`, those that the input "coverage" does not mark as helpers with a zero. */
uint64_t shader_covered(const dispatch *d, uint32_t first, unsigned count);

static inline uint64_t shader_whole_quads(uint64_t lanes) {
  lanes |= lanes >> 1;
  return ((lanes | lanes >> 2) & 0x1111111111111111) * 15;
}

#endif
