/* Functions, blocks and branches. The back end needs no structure, so merge instructions are not read.
 * Blocks are read in reverse postorder, and those that only a decided branch leads to are left out. */
#include "spirv/stage.h"

typedef struct spirv_phi {
  spirv_inst inst;
  const spirv_pointer *slot; /* each predecessor stores to it */
} spirv_phi;

typedef struct spirv_block {
  uint32_t label, function;
  uint32_t start; /* behind the label */
  spirv_inst terminator;
  vec(spirv_phi) phis;
  bool has_code, is_ordered;
  uint32_t next_successor; /* while it is being ordered */
  /* Of the call in hand. */
  ir_block *code; /* null until an edge leads to it */
  const struct spirv_block *last_from;
  bool is_passed;
} spirv_block;

typedef vec(spirv_block *) block_list;

typedef struct spirv_function {
  spirv_inst head;
  block_list postorder;
  bool is_active;
} spirv_function;

typedef struct spirv_frame {
  unsigned depth;
  uint32_t function;
  const spirv_type *type;
  /* A function of one block needs only `result`. */
  ir_block *after;
  const spirv_pointer *slot;
  const spirv_value *result;
} spirv_frame;

static bool is_terminator(SpvOp op) {
  return (op >= SpvOpBranch && op <= SpvOpUnreachable) || op == SpvOpTerminateInvocation;
}

static spirv_block *block_named(reader *r, uint32_t function, uint32_t label) {
  spirv_block *block = label < r->binary->bound ? r->blocks[label] : NULL;
  if (!block || block->function != function)
    spirv_fail(r, "the id %u is not a block of this function", label);
  return block;
}

static spirv_block *target(reader *r, uint32_t operand) {
  return block_named(r, r->frame->function, spirv_literal(r, operand));
}

/* The words of a switch's literals. They follow from its selector's type, which is a global. */
static uint32_t case_words(reader *r) {
  uint32_t selector = spirv_literal(r, 0);
  uint32_t at = selector < r->binary->bound ? r->binary->ids[selector].defined_at : 0;
  if (!at) spirv_fail(r, "the id %u is not a value here", selector);
  return spirv_type_of(r, spirv_decode(r->binary, at).type)->bits > 32 ? 2 : 1;
}

/* The operand of the terminator in hand that names successor `i`; past the last, one that it lacks. */
static uint32_t successor_operand(reader *r, uint32_t i) {
  switch (r->inst.op) {
  case SpvOpBranch: return i < 1 ? i : UINT32_MAX;
  case SpvOpBranchConditional: return i < 2 ? 1 + i : UINT32_MAX;
  case SpvOpSwitch: return 1 + i * (1 + case_words(r));
  default: return UINT32_MAX;
  }
}

static void order_blocks(reader *r, spirv_function *function, spirv_block *first) {
  block_list path = {0};
  vec_push(r->arena, path, first);
  first->is_ordered = true;
  while (path.count) {
    spirv_block *block = vec_last(path);
    r->inst = block->terminator;
    uint32_t operand = successor_operand(r, block->next_successor++);
    if (operand >= r->inst.count) {
      vec_push(r->arena, function->postorder, vec_pop(path));
      continue;
    }
    spirv_block *next = block_named(r, block->function, r->inst.operands[operand]);
    if (next == first) spirv_fail(r, "it leads to the first block");
    if (!next->is_ordered) vec_push(r->arena, path, next);
    next->is_ordered = true;
  }
}

static void advance(reader *r) {
  r->inst = spirv_decode(r->binary, r->inst.end);
  spirv_charge(r, 1);
}

/* From its label to its terminator. */
static spirv_block *outline_block(reader *r, uint32_t function) {
  spirv_block *block = r->blocks[r->inst.result] = arena_new(r->arena, spirv_block, 1);
  *block = (spirv_block){.label = r->inst.result, .function = function, .start = r->inst.end};
  for (advance(r); !is_terminator(r->inst.op); advance(r)) {
    if (r->inst.op == SpvOpLabel || r->inst.op == SpvOpFunctionEnd)
      spirv_fail(r, "the block before it has no end");
    if (r->inst.op == SpvOpPhi) vec_push(r->arena, block->phis, (spirv_phi){r->inst, NULL});
    block->has_code |= !spirv_is_remark(r->inst.op);
  }
  block->terminator = r->inst;
  return block;
}

static spirv_function *function_named(reader *r, uint32_t id) {
  uint32_t at = id < r->binary->bound ? r->binary->ids[id].defined_at : 0;
  if (at && r->functions[id]) return r->functions[id];
  if (!at || spirv_decode(r->binary, at).op != SpvOpFunction)
    spirv_fail(r, "the id %u is not a function", id);
  spirv_inst caller = r->inst;
  spirv_function *function = r->functions[id] = arena_new(r->arena, spirv_function, 1);
  spirv_block *first = NULL;
  r->inst = function->head = spirv_decode(r->binary, at);
  for (advance(r); r->inst.op != SpvOpFunctionEnd; advance(r)) {
    if (r->inst.op == SpvOpFunction) spirv_fail(r, "the function before it has no end");
    spirv_block *block = r->inst.op == SpvOpLabel ? outline_block(r, id) : NULL;
    if (!first) first = block;
  }
  if (!first) spirv_fail(r, "the function has no body");
  order_blocks(r, function, first);
  r->inst = caller;
  return function;
}

static const spirv_pointer *slot_of(reader *r, spirv_phi *phi) {
  if (!phi->slot) phi->slot = spirv_temporary(r, &r->prologue, spirv_type_of(r, phi->inst.type));
  return phi->slot;
}

/* Gives the phis of `to` their values. Edges that are not taken may do so too: the one that is comes last. */
static ir_block *enter(reader *r, const spirv_block *from, spirv_block *to) {
  if (!to->code && to->is_passed) spirv_fail(r, "it enters a loop other than by its header");
  if (!to->code) to->code = ir_block_new(r->f);
  if (to->last_from == from) return to->code;
  to->last_from = from;
  vec_each(phi, to->phis) {
    r->inst = phi->inst;
    uint32_t i = 0;
    while (spirv_literal(r, i + 1) != from->label) i += 2;
    spirv_charge(r, 1 + i / 16);
    spirv_store(r, slot_of(r, phi), spirv_argument(r, i));
  }
  r->inst = from->terminator;
  return to->code;
}

static bool only_kills(const spirv_block *block) {
  return !block->has_code &&
         (block->terminator.op == SpvOpKill || block->terminator.op == SpvOpTerminateInvocation);
}

static void branch(reader *r, const spirv_block *from) {
  ir_value condition = *spirv_components(r, spirv_argument(r, 0), KIND_BOOL, 1, 1);
  spirv_block *if_true = target(r, 1), *if_false = target(r, 2);
  if (ir_is_const(r->f, condition) || if_true == if_false) {
    ir_jump(&r->b, enter(r, from, ir_is_const_equal(r->f, condition, 1) ? if_true : if_false));
  } else if (only_kills(if_true) || only_kills(if_false)) {
    spirv_keep_alive(r, only_kills(if_true) ? ir_not(&r->b, condition) : condition, false);
    ir_jump(&r->b, enter(r, from, only_kills(if_true) ? if_false : if_true));
  } else {
    ir_block *taken = enter(r, from, if_true), *other = enter(r, from, if_false);
    ir_branch(&r->b, condition, taken, other);
  }
}

/* A chain of tests, one for each run of cases that go to one block. */
static void choose_case(reader *r, const spirv_block *from) {
  ir_value selector = spirv_integer(r, 0), matches = ir_const(r->f, 1, 0);
  uint32_t words = case_words(r), step = words + 1;
  spirv_charge(r, r->inst.count);
  for (uint32_t i = 2; i < r->inst.count; i += step) {
    spirv_block *to = target(r, i + words);
    uint64_t value = r->inst.operands[i] | (words > 1 ? (uint64_t)r->inst.operands[i + 1] << 32 : 0);
    if (to == target(r, 1)) continue;
    ir_value is_case = ir_icmp(&r->b, IR_EQ, selector, ir_const(r->f, ir_bits(r->f, selector), value));
    matches = ir_op2(&r->b, IR_OR, is_case, matches);
    if (ir_is_const_equal(r->f, matches, 1)) {
      ir_jump(&r->b, enter(r, from, to));
      return;
    }
    if (ir_is_const(r->f, matches) || (i + step < r->inst.count && target(r, i + step + words) == to))
      continue;
    ir_block *taken = enter(r, from, to), *rest = ir_block_new(r->f);
    ir_branch(&r->b, matches, taken, rest);
    r->b.block = rest;
    matches = ir_const(r->f, 1, 0);
  }
  ir_jump(&r->b, enter(r, from, target(r, 1)));
}

static void leave_function(reader *r) {
  spirv_frame *frame = r->frame;
  if ((r->inst.op == SpvOpReturn) != (frame->type->kind == KIND_VOID))
    spirv_fail(r, "it does not suit the function's result");
  if (r->inst.op == SpvOpReturnValue) {
    frame->result = spirv_argument(r, 0);
    spirv_expect_like(r, frame->result->type, frame->type);
    if (frame->slot) spirv_store(r, frame->slot, frame->result);
  }
  if (frame->after) ir_jump(&r->b, frame->after);
}

static void read_terminator(reader *r, const spirv_block *block) {
  r->b.flags = 0;
  switch (r->inst.op) {
  case SpvOpBranch: ir_jump(&r->b, enter(r, block, target(r, 0))); break;
  case SpvOpBranchConditional: branch(r, block); break;
  case SpvOpSwitch: choose_case(r, block); break;
  case SpvOpReturn:
  case SpvOpReturnValue: leave_function(r); break;
  default:
    if (r->inst.op != SpvOpUnreachable) spirv_keep_alive(r, ir_const(r->f, 1, 0), false);
    ir_emit(&r->b, IR_UNREACHABLE, 0, 0, NULL);
  }
}

static void read_block(reader *r, spirv_block *block) {
  spirv_phi *phi = block->phis.at;
  r->b.block = block->code;
  r->inst.end = block->start;
  for (advance(r); r->inst.start != block->terminator.start; advance(r)) {
    r->b.flags = 0;
    if (r->inst.op == SpvOpPhi)
      spirv_define(r, spirv_load(r, slot_of(r, phi++)));
    else
      spirv_read_instruction(r);
  }
  read_terminator(r, block);
}

static void take_arguments(reader *r, const spirv_value *const *arguments, uint32_t count) {
  uint32_t taken = 0;
  for (advance(r); r->inst.op != SpvOpLabel; advance(r)) {
    if (r->inst.op != SpvOpFunctionParameter) continue;
    if (taken == count) spirv_fail(r, "the call has too few arguments");
    spirv_expect_like(r, arguments[taken]->type, spirv_result_type(r));
    spirv_define(r, arguments[taken++]);
  }
}

static void read_body(reader *r, const spirv_function *function) {
  spirv_frame *frame = r->frame;
  spirv_block *first = vec_last(function->postorder);
  if (first->terminator.op != SpvOpReturn && first->terminator.op != SpvOpReturnValue) {
    frame->after = ir_block_new(r->f);
    if (frame->type->kind != KIND_VOID) frame->slot = spirv_temporary(r, &r->b, frame->type);
  }
  spirv_charge(r, function->postorder.count);
  vec_each(block, function->postorder) {
    (*block)->code = NULL;
    (*block)->last_from = NULL;
    (*block)->is_passed = false;
  }
  first->code = r->b.block;
  for (uint32_t i = function->postorder.count; i--;) {
    spirv_block *block = function->postorder.at[i];
    block->is_passed = true;
    if (block->code) read_block(r, block);
  }
  if (frame->after) r->b.block = frame->after;
  if (frame->slot) frame->result = spirv_load(r, frame->slot);
}

const spirv_value *spirv_inline(reader *r, uint32_t id, const spirv_value *const *arguments, uint32_t count) {
  spirv_function *function = function_named(r, id);
  spirv_frame *outer = r->frame, frame = {.depth = outer ? outer->depth + 1 : 0, .function = id};
  if (function->is_active) spirv_fail(r, "a shader cannot be recursive");
  if (frame.depth > SPIRV_MAX_DEPTH) spirv_fail(r, "calls nest more than %d deep", SPIRV_MAX_DEPTH);
  spirv_inst call = r->inst;
  uint32_t location = r->b.location;
  function->is_active = true;
  r->frame = &frame;
  r->inst = function->head;
  frame.type = spirv_result_type(r);
  take_arguments(r, arguments, count);
  read_body(r, function);
  function->is_active = false;
  r->frame = outer;
  r->inst = call;
  r->b.location = location;
  return frame.result;
}
