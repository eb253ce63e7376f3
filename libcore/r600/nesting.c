#include "r600/nesting.h"

/* Destinations are block indices, and only the farthest of a set matters. */
typedef struct tree {
  const ir_block *parent;
  uint32_t pending; /* of the lanes that have left the part of the tree that has run */
  uint32_t exits;   /* of those that have left its loop, but not the one around that */
  uint32_t reach;   /* of those that leave the whole tree */
  uint32_t tests;   /* of the guard, up to and including this block's */
  uint32_t target;  /* of its jump or its break */
} tree;

/* The outermost loop around `from` that does not hold `to`, or null. */
static const ir_loop *loop_left(const ir_block *from, const ir_block *to) {
  const ir_loop *left = NULL;
  for (const ir_loop *loop = from->loop; !ir_loop_contains(loop, to); loop = loop->parent) left = loop;
  return left;
}

static void follow_edges(r600_nest *nests, tree *trees, const ir_block *block) {
  const ir_edges *edges = &block->logical;
  tree *own = &trees[block->index];
  if (edges->succ_count == 1 && edges->succs[0]->index > block->index)
    own->pending = own->target = edges->succs[0]->index;
  if (edges->succ_count < 2) return;
  unsigned tested = r600_tested_successor(block);
  const ir_loop *left = loop_left(block, edges->succs[tested]);
  if (!left) {
    nests[edges->succs[tested]->index].entry = R600_ENTER_THEN;
    nests[edges->succs[!tested]->index].entry = R600_ENTER_ELSE;
    return;
  }
  nests[block->index].breaks = true;
  own->target = edges->succs[tested]->index;
  trees[left->header->index].exits = MAX(trees[left->header->index].exits, own->target);
  for (const ir_loop *loop = block->loop; loop != left; loop = loop->parent)
    nests[loop->header->index].breaks_again = true;
}

static void measure_trees(const ir_function *f, r600_nest *nests, tree *trees) {
  ir_each_block_reverse(block, f) {
    tree *own = &trees[block->index];
    r600_nest *nest = &nests[block->index];
    follow_edges(nests, trees, block);
    nest->end = MAX(nest->end, block->index + 1);
    own->reach = MAX(own->reach, MAX(own->pending, own->exits));
    if (!block->idom) continue;
    const ir_loop *left = loop_left(block->idom, block);
    own->parent = left ? left->header : block->idom;
    uint32_t parent = own->parent->index;
    nests[parent].end = MAX(nests[parent].end, nest->end);
    trees[parent].reach = MAX(trees[parent].reach, own->reach);
  }
}

static void place_tests(const ir_function *f, r600_nest *nests, tree *trees) {
  ir_each_block(block, f) {
    tree *own = &trees[block->index];
    r600_nest *nest = &nests[block->index];
    if (!own->parent) continue;
    tree *parent = &trees[own->parent->index];
    if (!ir_loop_contains(own->parent->loop, block)) parent->pending = MAX(parent->pending, parent->exits);
    if (nest->entry == R600_ENTER_PLAIN && parent->pending > block->index) nest->entry = R600_ENTER_GUARDED;
    parent->pending = MAX(parent->pending, own->reach);
    own->tests += own[-1].tests + (nest->entry == R600_ENTER_GUARDED);
    if (nest->breaks_again) trees[block->loop->last->index + 1].tests++;
  }
}

r600_nest *r600_find_nesting(ir_function *f) {
  r600_nest *nests = arena_new(&f->arena, r600_nest, f->blocks.count);
  tree *trees = arena_new(ir_scratch(f), tree, f->blocks.count);
  measure_trees(f, nests, trees);
  place_tests(f, nests, trees);
  for (uint32_t i = 0; i < f->blocks.count; i++) {
    uint32_t target = trees[i].target;
    if (!target || trees[target].tests == trees[i].tests) continue;
    /* A guard that names this block passes no later test. */
    bool is_spent = nests[i].entry == R600_ENTER_GUARDED && !nests[i].breaks;
    if (!is_spent || nests[target].entry == R600_ENTER_GUARDED) nests[i].guard = target;
  }
  return nests;
}
