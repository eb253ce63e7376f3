/* What a launch gives a shader, on any core. Its grid counts vertices, pixels or work-items, its arguments
 * are its first vector registers, and everything else is an input, most with a numbered name. */
#ifndef WK_SIM_SHADER_H
#define WK_SIM_SHADER_H

#include "sim/dispatch.h"

/* Numbered as R600 numbers them. */
typedef enum shader_export {
  SHADER_PIXEL,
  SHADER_POSITION,
  SHADER_PARAMETER,
  SHADER_PRIMITIVE
} shader_export;
typedef enum shader_term { SHADER_P0, SHADER_P10, SHADER_P20 } shader_term;

/* Starts the shader from the inputs "rsrc1" and "rsrc2" where it has them, and maps "memoryADDRESS". */
void shader_prepare(dispatch *d);
/* False if the launch has no input of that name, which must be an integer. */
bool shader_setting(const dispatch *d, const char *name, uint64_t *value);
/* Each argument must have `item_bytes` for every item, or none to leave its register undefined. */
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
/* Sets the byte of each such item in the input "survivors", if there is one. */
void shader_report_survivors(const dispatch *d, size_t first, uint64_t survivors);

static inline uint64_t shader_whole_quads(uint64_t lanes) {
  lanes |= lanes >> 1;
  return ((lanes | lanes >> 2) & 0x1111111111111111) * 15;
}

#endif
