/* A switch becomes a balanced tree of unsigned comparisons over ranges of cases. */
#include <stdlib.h>

#include "llvm/helper/import.h"

/* A tree of this many ranges costs as much as trying them in turn. */
enum { LONGEST_CHAIN = 3 };

typedef struct case_range {
  uint64_t low, high;
  LLVMBasicBlockRef target;
} case_range;

/* Ranges that are left to tell apart, and the bounds that the value is known to lie in. */
typedef struct subtree {
  const case_range *ranges;
  uint32_t count;
  uint64_t low, high;
} subtree;

typedef struct tree {
  importer *im;
  ir_value value;
  LLVMBasicBlockRef otherwise; /* null if some case always matches */
} tree;

static ir_value compare(const tree *t, ir_int_predicate predicate, ir_value x, uint64_t y) {
  return ir_icmp(&t->im->b, predicate, x, ir_const(t->im->f, ir_bits(t->im->f, x), y));
}

static ir_value is_in_first_range(const tree *t, subtree s) {
  case_range range = s.ranges[0];
  if (range.low == range.high) return compare(t, IR_EQ, t->value, range.low);
  if (range.low == s.low || !t->otherwise) return compare(t, IR_ULE, t->value, range.high);
  if (range.high == s.high) return compare(t, IR_UGE, t->value, range.low);
  return compare(t, IR_ULE, ir_op2_imm(&t->im->b, IR_SUB, t->value, range.low), range.high - range.low);
}

/* Where every value in the bounds goes, or null if that takes a test. */
static LLVMBasicBlockRef sole_target(const tree *t, subtree s) {
  if (!s.count) return t->otherwise;
  bool covers = !t->otherwise || (s.ranges[0].low == s.low && s.ranges[0].high == s.high);
  return s.count == 1 && covers ? s.ranges[0].target : NULL;
}

static void build_tests(const tree *t, subtree s) {
  importer *im = t->im;
  uint32_t half = s.count > LONGEST_CHAIN ? s.count / 2 : 1;
  subtree sides[] = {{s.ranges, half, s.low, s.high}, {s.ranges + half, s.count - half, s.low, s.high}};
  ir_value condition;
  if (s.count > LONGEST_CHAIN) {
    sides[1].low = s.ranges[half].low;
    sides[0].high = sides[1].low - 1;
    condition = compare(t, IR_ULT, t->value, sides[1].low);
  } else {
    sides[0].low = s.ranges[0].low;
    sides[0].high = s.ranges[0].high;
    if (s.ranges[0].low == s.low) sides[1].low = s.ranges[0].high + 1;
    condition = is_in_first_range(t, s);
  }
  ir_block *blocks[2];
  for (unsigned i = 0; i < 2; i++)
    blocks[i] =
        sole_target(t, sides[i]) ? import_target(im, sole_target(t, sides[i])) : import_extra_block(im);
  import_branch(im, condition, blocks[0], blocks[1]);
  for (unsigned i = 0; i < 2; i++) {
    im->b.block = blocks[i];
    if (!sole_target(t, sides[i])) build_tests(t, sides[i]);
  }
}

static int by_value(const void *a, const void *b) {
  uint64_t x = ((const case_range *)a)->low, y = ((const case_range *)b)->low;
  return (x > y) - (x < y);
}

static subtree merged_ranges(const tree *t, LLVMValueRef inst) {
  unsigned successors = LLVMGetNumSuccessors(inst);
  case_range *ranges = arena_array(ir_scratch(t->im->f), case_range, successors);
  uint32_t cases = 0, count = 0;
  for (unsigned i = 1; i < successors; i++) {
    uint64_t value = LLVMConstIntGetZExtValue(LLVMGetSwitchCaseValue(inst, i));
    if (LLVMGetSuccessor(inst, i) != t->otherwise)
      ranges[cases++] = (case_range){value, value, LLVMGetSuccessor(inst, i)};
  }
  qsort(ranges, cases, sizeof *ranges, by_value);
  for (uint32_t i = 0; i < cases; i++) {
    case_range *last = count ? &ranges[count - 1] : NULL;
    bool joins =
        last && last->target == ranges[i].target && (!t->otherwise || last->high + 1 == ranges[i].low);
    if (joins) last->high = ranges[i].high;
    if (!joins) ranges[count++] = ranges[i];
  }
  return (subtree){ranges, count, 0, low_bits(ir_bits(t->im->f, t->value))};
}

/* For values too wide to sort as numbers of ours. */
static void build_chain(const tree *t, LLVMValueRef inst) {
  importer *im = t->im;
  for (unsigned i = 1; i < LLVMGetNumSuccessors(inst); i++) {
    ir_value value = import_value(im, LLVMGetSwitchCaseValue(inst, i))->leaves[0];
    ir_block *next = import_extra_block(im);
    ir_branch(&im->b, ir_icmp(&im->b, IR_EQ, t->value, value), import_target(im, LLVMGetSuccessor(inst, i)),
              next);
    im->b.block = next;
  }
  ir_jump(&im->b, import_target(im, t->otherwise));
}

void import_switch(importer *im, LLVMValueRef inst) {
  tree t = {im, import_scalar_operand(im, inst, 0), LLVMGetSwitchDefaultDest(inst)};
  if (ir_bits(im->f, t.value) > 64) {
    build_chain(&t, inst);
    return;
  }
  if (LLVMGetNumSuccessors(inst) > 1 && LLVMIsAUnreachableInst(LLVMGetFirstInstruction(t.otherwise)))
    t.otherwise = NULL;
  subtree all = merged_ranges(&t, inst);
  if (sole_target(&t, all)) {
    ir_jump(&im->b, import_target(im, sole_target(&t, all)));
  } else {
    build_tests(&t, all);
  }
}
