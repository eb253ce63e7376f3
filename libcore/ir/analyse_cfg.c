/* Dominators, loops and block order. Nothing here recurses, since a function may have any number of
 * blocks. */
#include "ir/cfg.h"

enum { UNREACHED = UINT32_MAX, ON_THE_WAY = UINT32_MAX - 1 };

/* Of two successors, the one that only jumps goes first: it is usually an edge's block and vanishes. */
static ir_block *succ_in_visiting_order(const ir_block *block, unsigned nth) {
  const ir_edges *edges = &block->logical;
  if (edges->succ_count == 1) return edges->succs[0];
  bool second_first = edges->succs[1]->first == edges->succs[1]->last;
  return edges->succs[second_first ? nth : 1 - nth];
}

static ir_block_vec postorder(ir_function *f) {
  typedef struct {
    ir_block *block;
    unsigned visited;
  } frame;
  frame *stack = arena_array(ir_scratch(f), frame, f->blocks.count);
  ir_block_vec order = {0};
  vec_reserve(ir_scratch(f), order, f->blocks.count);
  vec_each(block, f->blocks) (*block)->index = UNREACHED;
  unsigned depth = 1;
  stack[0] = (frame){f->blocks.at[0], 0};
  stack[0].block->index = ON_THE_WAY;
  while (depth) {
    frame *top = &stack[depth - 1];
    if (top->visited == top->block->logical.succ_count) {
      order.at[order.count++] = stack[--depth].block;
      continue;
    }
    ir_block *succ = succ_in_visiting_order(top->block, top->visited++);
    if (succ->index != UNREACHED) continue;
    succ->index = ON_THE_WAY;
    stack[depth++] = (frame){succ, 0};
  }
  return order;
}

static void put_in_reverse_postorder(ir_function *f) {
  ir_block_vec order = postorder(f);
  vec_each(block, f->blocks) {
    while ((*block)->index == UNREACHED && (*block)->logical.succ_count) ir_remove_edge(*block, 0);
  }
  f->blocks.count = order.count;
  for (uint32_t i = 0; i < order.count; i++) {
    ir_block *block = f->blocks.at[i] = order.at[order.count - 1 - i];
    block->index = i;
    block->idom = NULL;
    block->loop = NULL;
  }
}

/* A block with this stamp has been climbed past, and lies below `found` already. So a join of many
 * predecessors climbs past each block once. dom_enter holds the stamps until the tree is numbered. */
static ir_block *common_dominator(ir_block *found, ir_block *other, uint32_t stamp) {
  while (found != other && other->dom_enter != stamp) {
    ir_block **later = found->index > other->index ? &found : &other;
    (*later)->dom_enter = stamp;
    *later = (*later)->idom;
  }
  return found;
}

/* One round of Cooper, Harvey and Kennedy's iteration. */
static bool refine_dominators(ir_function *f) {
  bool changed = false;
  ir_each_block(block, f) block->dom_enter = 0;
  ir_each_block(block, f) {
    ir_block *idom = NULL;
    vec_each(pred, block->logical.preds) {
      if ((*pred)->index && !(*pred)->idom) continue;
      idom = idom ? common_dominator(idom, *pred, block->index) : *pred;
    }
    changed |= idom != block->idom;
    block->idom = idom;
  }
  return changed;
}

/* Gives each subtree a range of numbers. dom_leave first counts the subtree's blocks. */
static void number_dominator_tree(ir_function *f) {
  uint32_t *next_free = arena_array(ir_scratch(f), uint32_t, f->blocks.count);
  ir_each_block(block, f) block->dom_leave = 1;
  ir_each_block_reverse(block, f) {
    if (block->idom) block->idom->dom_leave += block->dom_leave;
  }
  ir_each_block(block, f) {
    block->dom_enter = block->idom ? next_free[block->idom->index] : 0;
    block->dom_leave += block->dom_enter;
    if (block->idom) next_free[block->idom->index] = block->dom_leave;
    next_free[block->index] = block->dom_enter + 1;
  }
}

static void grow_loop(ir_function *f, ir_loop *loop, ir_block_vec *work) {
  while (work->count) {
    ir_block *block = vec_pop(*work);
    ir_loop *inner = block->loop;
    while (inner && inner->parent) inner = inner->parent;
    if (inner == loop) continue;
    if (inner) {
      inner->parent = loop;
      block = inner->header;
    } else {
      block->loop = loop;
    }
    vec_each(pred, block->logical.preds) vec_push(ir_scratch(f), *work, *pred);
  }
}

static bool is_reducible(const ir_function *f) {
  ir_each_block(block, f) {
    for (unsigned i = 0; i < block->logical.succ_count; i++) {
      const ir_block *succ = block->logical.succs[i];
      if (succ->index <= block->index && !ir_dominates(succ, block)) return false;
    }
  }
  return true;
}

/* Inner loops are found first, and an outer one then adopts them whole. */
static void find_loops(ir_function *f) {
  ir_block_vec work = {0};
  ir_each_block_reverse(header, f) {
    vec_each(pred, header->logical.preds) {
      if ((*pred)->index < header->index) continue;
      if (ir_dominates(header, *pred)) vec_push(ir_scratch(f), work, *pred);
    }
    if (!work.count) continue;
    header->loop = arena_new(&f->arena, ir_loop, 1);
    header->loop->header = header;
    grow_loop(f, header->loop, &work);
  }
  ir_each_block(block, f) {
    if (ir_is_loop_header(block))
      block->loop->depth = block->loop->parent ? block->loop->parent->depth + 1 : 1;
  }
}

/* The outermost loop around the block's dominator that does not hold the block, or null. */
static ir_loop *loop_left_for(const ir_block *block) {
  unsigned depth = ir_loop_depth(block) - ir_is_loop_header(block);
  ir_loop *left = NULL;
  for (ir_loop *loop = block->idom->loop; loop && loop->depth > depth; loop = loop->parent) left = loop;
  return left;
}

/* Preorder of the dominator tree, children in reverse postorder, after hanging each block that follows a
 * loop from that loop's header, behind the header's own children. */
static void put_in_nesting_order(ir_function *f) {
  uint32_t count = f->blocks.count;
  ir_block **first_child = arena_new(ir_scratch(f), ir_block *, count);
  ir_block **sibling = arena_new(ir_scratch(f), ir_block *, count);
  for (int after_loop = 1; after_loop >= 0; after_loop--) {
    ir_each_block_reverse(block, f) {
      ir_loop *left = block->idom ? loop_left_for(block) : NULL;
      if (!block->idom || (left != NULL) != after_loop) continue;
      uint32_t parent = left ? left->header->index : block->idom->index;
      sibling[block->index] = first_child[parent];
      first_child[parent] = block;
    }
  }
  ir_block **stack = arena_array(ir_scratch(f), ir_block *, count);
  uint32_t depth = 1;
  stack[0] = f->blocks.at[0];
  for (uint32_t i = 0; depth; i++) {
    ir_block *block = f->blocks.at[i] = stack[--depth];
    if (sibling[block->index]) stack[depth++] = sibling[block->index];
    if (first_child[block->index]) stack[depth++] = first_child[block->index];
    block->index = i;
  }
}

bool ir_analyse_cfg(ir_function *f) {
  put_in_reverse_postorder(f);
  refine_dominators(f);
  number_dominator_tree(f);
  /* One round is exact if every edge that leads backwards closes a natural loop. */
  bool reducible = is_reducible(f);
  if (!reducible) {
    while (refine_dominators(f)) job_poll_now(ir_job(f));
    number_dominator_tree(f);
  }
  find_loops(f);
  if (reducible) put_in_nesting_order(f);
  ir_each_block_reverse(block, f) {
    for (ir_loop *loop = block->loop; loop && !loop->last; loop = loop->parent) loop->last = block;
  }
  return reducible;
}
