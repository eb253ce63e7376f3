/* Shortcuts for the commonest vector instructions, on 32-bit lanes and in the host's vector unit.
 *
 * The operations of sim/alu/ define what an instruction does. A shortcut gives the same bits for ordinary
 * values, and names the lanes that have others, such as a NaN; the instruction then goes the general way, as
 * it does with undefined bits or another rounding mode. tests/spec/simulator_shortcuts_spec.lua compares the
 * two ways. */
#ifndef WK_SIM_GCN_SHORTCUTS_H
#define WK_SIM_GCN_SHORTCUTS_H

#include "gcn/isa/isa.h"
#include "sim/gcn/blocks.h"

enum { SHORTCUT_ROWS = 4 };

typedef struct shortcut_values {
  _Alignas(64) words low[MOST_BLOCKS];
  words high[MOST_BLOCKS];        /* of a 64-bit result */
  const words *in[SHORTCUT_ROWS]; /* a row for each dword of the sources */
  uint64_t mask;                  /* the source that has a bit per lane */
  uint64_t flags;                 /* a comparison's result, or a carry */
  unsigned blocks, variant;
} shortcut_values;

/* Returns the lanes that it could not compute. */
typedef uint64_t shortcut_function(shortcut_values *x);

/* Null if the opcode has none. Sources come in the order of the opcode's operation, after any swap. */
shortcut_function *shortcut_of(isa_op op);

#endif
