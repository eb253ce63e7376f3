/* Fits a canonical graph to the hardware's nested ifs and loops, without changing it.
 *
 * The blocks keep their order, and each one runs with the blocks that it dominates as one tree. The arms of
 * a branch nest under it, and an edge out of a loop is a break. Where lanes with different destinations
 * reach a tree, it runs under a test of the guard: a register that holds the index of each lane's next
 * block. Plain ifs and loops with one exit need no guard.
 *
 * Every lane still follows its own path through the graph and all writes are masked, so registers are
 * allocated on the graph as it is. */
#ifndef WK_R600_NESTING_H
#define WK_R600_NESTING_H

#include "ir/cfg.h"

typedef enum r600_entry { R600_ENTER_PLAIN, R600_ENTER_THEN, R600_ENTER_ELSE, R600_ENTER_GUARDED } r600_entry;

typedef struct r600_nest {
  r600_entry entry;
  uint32_t end;      /* one past the last block of its tree */
  uint32_t guard;    /* what it writes to the guard; 0 for nothing */
  bool breaks;       /* its branch leaves the loop */
  bool breaks_again; /* of a header: some lanes that leave its loop also leave the one around it */
} r600_nest;

/* By block index, in the function's arena. */
r600_nest *r600_find_nesting(ir_function *f);

/* Of a block that ends with a branch: the successor whose lanes its predicate keeps. */
static inline unsigned r600_tested_successor(const ir_block *block) {
  ir_block *const *succs = block->logical.succs;
  if (!ir_loop_contains(block->loop, succs[0])) return 0;
  return !ir_loop_contains(block->loop, succs[1]) || succs[1]->index < succs[0]->index;
}

#endif
