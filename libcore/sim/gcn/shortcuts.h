/* Shortcuts for the commonest vector instructions, on 32-bit lanes and in the host's vector unit.
 *
 * The operations of sim/alu/ define what an instruction does. A shortcut gives the same bits for ordinary
 * values, and names the lanes that have others, such as a NaN; the instruction then goes the general way, as
 * it does with undefined bits or another rounding mode. tests/spec/simulator_shortcuts_spec.lua compares the
 * two ways. */
#ifndef WK_SIM_GCN_SHORTCUTS_H
#define WK_SIM_GCN_SHORTCUTS_H

#include "sim/gcn/blocks.h"
#include "sim/gcn/machine.h"

enum { SHORTCUT_ROWS = 4 };

/* One dword of a source is ((vector ^ scalar) & keep) ^ flip, whatever its place: the registers that it does
 * not have are the zero ones. */
typedef struct shortcut_row {
  int32_t vector; /* in bytes from v0 */
  uint32_t scalar, keep, flip;
} shortcut_row;

typedef struct shortcut_sources {
  shortcut_row rows[SHORTCUT_ROWS];
  uint16_t mask; /* the pair that has a bit per lane */
  uint16_t variant;
} shortcut_sources;

typedef struct shortcut_results {
  _Alignas(32) words low[MOST_BLOCKS];
  words high[MOST_BLOCKS]; /* of a 64-bit result */
  uint64_t flags;          /* a comparison's result, or a carry */
} shortcut_results;

/* A row as a wave has it now. */
typedef struct row_reader {
  const words *blocks;
  words keep, flip;
} row_reader;

static inline const vector_register *row_vector(const wave *w, const shortcut_row *row) {
  return (const vector_register *)((const char *)w->vector + row->vector);
}

BLOCK_FUNCTION row_reader row_open(const wave *w, const shortcut_row *row) {
  words keep = block_of(row->keep);
  return (row_reader){(const words *)row_vector(w, row)->value, keep,
                      (block_of(w->scalar[row->scalar]) & keep) ^ row->flip};
}

BLOCK_FUNCTION words row_block(const row_reader *row, size_t at) {
  return (row->blocks[at] & row->keep) ^ row->flip;
}

/* Returns the lanes that it could not compute. */
typedef uint64_t shortcut_function(const wave *w, const shortcut_sources *from, size_t blocks,
                                   shortcut_results *to);

/* Null if the opcode has none. Sources come in the order of the opcode's operation, after any swap. */
shortcut_function *shortcut_of(isa_op op);

#endif
