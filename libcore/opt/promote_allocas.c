/* Stack slots whose addresses do not escape become values.
 *
 * A slot is cut into cells wherever an access starts or ends, and each cell is an SSA variable. The slot's
 * address becomes 0, so that every address in it is its own offset. A slot with an access at a varying
 * offset has cells of one size: such a load picks among them, and such a store offers its value to each. */
#include "ir/fold.h"
#include "ir/known_bits.h"
#include "ir/ssa.h"
#include "opt/alias.h"
#include "opt/passes.h"
#include "opt/slot_uses.h"
#include "opt/unroll.h"

enum { OPTION_BYTES, OPTION_INDEXED_CELLS, OPTION_INDEXED_TOTAL, OPTION_INDEXED_COST, OPTION_UNROLL };

static const pass_option options[] = {
    {"bytes", "the largest slot to promote", PASS_INTEGER, 1024, 0, 16384, NULL},
    {"indexed_cells", "the most elements in a slot with variable indices", PASS_INTEGER, 32, 0, 256, NULL},
    {"indexed_total", "the most such elements in a function", PASS_INTEGER, 64, 0, 1024, NULL},
    {"indexed_cost", "the most selects to spend on one slot", PASS_INTEGER, 2048, 0, 65536, NULL},
    {"unroll", "the most instructions that a loop may unroll to, to make its indices constant", PASS_INTEGER,
     1024, 0, 100000, NULL},
};

/* Each round frees the slots whose addresses were kept in those of the round before. */
enum { MAX_ROUNDS = 8, MAX_CELL_BYTES = 8 };

typedef struct block_value {
  ir_block *block;
  ir_value value;
} block_value;

typedef vec(block_value) block_values;

typedef struct cell {
  uint32_t bytes;
  block_values assigned; /* at the ends of blocks */
  block_values wanted;   /* stand-ins for what it holds at their starts */
} cell;

typedef struct slot_plan {
  bool promoted;
  uint64_t *cuts;         /* the offsets at which cells meet */
  uint32_t unit;          /* the largest power of two that divides every cut */
  uint32_t varying_bytes; /* accessed at varying offsets, in all */
  cell **cell_at;         /* by offset */
} slot_plan;

typedef struct promoter {
  ir_function *f;
  const int32_t *options;
  slot_uses uses;
  slot_plan *plans;
  vec(cell *) cells;
  u32_vec pieces, choices;
} promoter;

static slot_plan *plan_for(const promoter *p, ir_value address) {
  uint32_t slot = opt_slot_address(&p->uses, address).slot;
  return slot && p->plans[slot - 1].promoted ? &p->plans[slot - 1] : NULL;
}

static uint32_t size_of(const promoter *p, const slot_plan *plan) {
  return p->f->slots.at[plan - p->plans].size;
}

static ir_value repeat_byte(ir_builder *b, ir_value byte, unsigned bits) {
  return ir_op2_imm(b, IR_MUL, ir_resize(b, IR_ZEXT, bits, byte), 0x01010101);
}

/* As one load and one store, which is right even where the two overlap. */
static void open_transfer(ir_function *f, ir_inst *transfer) {
  uint32_t length = (uint32_t)ir_const_value(f, ir_src(transfer, 2));
  unsigned dwords = length / 4, count = dwords + length % 4;
  ir_builder b = ir_before(f, transfer);
  ir_value *srcs = arena_array(ir_scratch(f), ir_value, count + 1);
  srcs[0] = ir_src(transfer, 0);
  ir_value source = ir_src(transfer, 1);
  if (count && transfer->op != IR_MEMSET) {
    ir_inst *load = ir_emit(&b, IR_LOAD, count, 1, &source);
    load->memory = transfer->source_memory;
    for (unsigned i = 0; i < count; i++) srcs[1 + i] = ir_new_def(f, load, i, i < dwords ? 32 : 8);
  } else {
    ir_value dword = dwords ? repeat_byte(&b, source, 32) : 0;
    for (unsigned i = 0; i < count; i++) srcs[1 + i] = i < dwords ? dword : source;
  }
  if (count) ir_emit(&b, IR_STORE, 0, count + 1, srcs)->memory = transfer->memory;
  ir_remove(f, transfer);
}

static void open_transfers(promoter *p) {
  ir_function *f = p->f;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (!opt_is_fixed_transfer(f, inst)) continue;
      slot_plan *plans[] = {plan_for(p, ir_src(inst, 0)), plan_for(p, ir_src(inst, 1))};
      if (!plans[0] && !plans[1]) continue;
      if (ir_const_value(f, ir_src(inst, 2)) <= (uint64_t)p->options[OPTION_BYTES]) {
        open_transfer(f, inst);
        continue;
      }
      for (unsigned i = 0; i < COUNT_OF(plans); i++) {
        if (plans[i]) plans[i]->promoted = false;
      }
    }
  }
}

static void note_multiple(slot_plan *plan, uint64_t multiple) {
  while (multiple % plan->unit) plan->unit /= 2;
}

static void note_access(promoter *p, slot_plan *plan, const ir_inst *access) {
  slot_address address = opt_slot_address(&p->uses, ir_src(access, 0));
  int64_t at = address.varies ? 0 : address.offset + access->offset;
  uint32_t bytes = opt_accessed_bytes(p->f, access);
  if (at < 0 || at + bytes > size_of(p, plan)) {
    plan->promoted = false;
    return;
  }
  if (address.varies) {
    note_multiple(plan,
                  MIN(1ULL << access->memory.align_log2, MAX(p->f->slots.at[address.slot - 1].align, 1)));
    plan->varying_bytes = MIN(plan->varying_bytes + bytes, 1U << 24);
  }
  for (unsigned i = 0;; at += ir_bits(p->f, opt_accessed_values(access)[i++].value) / 8) {
    note_multiple(plan, (uint64_t)at);
    bitset_add(plan->cuts, (unsigned)at);
    if (i == opt_accessed_count(access)) return;
  }
}

static void make_cells(promoter *p, slot_plan *plan) {
  arena *scratch = ir_scratch(p->f);
  uint32_t size = size_of(p, plan);
  plan->cell_at = arena_new(scratch, cell *, size + 1);
  for (uint32_t start = 0, end = 1; end <= size; end++) {
    if (plan->varying_bytes ? end % plan->unit : !bitset_has(plan->cuts, end)) continue;
    cell *c = plan->cell_at[start] = arena_new(scratch, cell, 1);
    c->bytes = end - start;
    vec_push(scratch, p->cells, c);
    start = end;
  }
}

/* True if any slot is promoted. */
static bool plan_slots(promoter *p, uint32_t *cells_left) {
  ir_function *f = p->f;
  for (uint32_t i = 0; i < f->slots.count; i++) {
    uint32_t size = f->slots.at[i].size;
    if (!p->uses.used[i] || p->uses.escapes[i] || size > (uint32_t)p->options[OPTION_BYTES]) continue;
    p->plans[i] = (slot_plan){.promoted = true,
                              .unit = MAX_CELL_BYTES,
                              .cuts = arena_new(ir_scratch(f), uint64_t, BITSET_WORDS(size + 1))};
  }
  open_transfers(p);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      slot_plan *plan = opt_is_plain_access(inst) ? plan_for(p, ir_src(inst, 0)) : NULL;
      if (plan) note_access(p, plan, inst);
    }
  }
  bool any = false;
  for (slot_plan *plan = p->plans; plan != p->plans + f->slots.count; plan++) {
    if (plan->promoted && plan->varying_bytes) {
      uint32_t cells = size_of(p, plan) / plan->unit;
      uint64_t cost = (uint64_t)cells * (plan->varying_bytes / plan->unit);
      plan->promoted = cells <= MIN(*cells_left, (uint32_t)p->options[OPTION_INDEXED_CELLS]) &&
                       cost <= (uint64_t)p->options[OPTION_INDEXED_COST];
      if (plan->promoted) *cells_left -= cells;
    }
    if (plan->promoted) make_cells(p, plan);
    any |= plan->promoted;
  }
  return any;
}

static bool ends_in(const block_values *values, const ir_block *block) {
  return values->count && vec_last(*values).block == block;
}

static ir_value read_cell(ir_builder *b, cell *c) {
  if (ends_in(&c->assigned, b->block)) return vec_last(c->assigned).value;
  if (!ends_in(&c->wanted, b->block))
    vec_push(ir_scratch(b->f), c->wanted, (block_value){b->block, ir_value_new(b->f, 8 * c->bytes)});
  return vec_last(c->wanted).value;
}

static void write_cell(ir_builder *b, cell *c, ir_value v) {
  c->assigned.count -= ends_in(&c->assigned, b->block);
  vec_push(ir_scratch(b->f), c->assigned, (block_value){b->block, v});
}

/* The offsets at which an access may start are `first`, and `count` in all at steps of `stride`. */
typedef struct candidates {
  uint32_t first, stride, count;
  ir_value index; /* which of them it is, if there are several */
} candidates;

static candidates locate(promoter *p, ir_builder *b, const slot_plan *plan, const ir_inst *access,
                         slot_address address) {
  if (!address.varies) return (candidates){(uint32_t)(address.offset + access->offset), 0, 1, 0};
  ir_function *f = p->f;
  ir_value offset = ir_op2_imm(b, IR_ADD, ir_src(access, 0), (uint64_t)(int64_t)access->offset);
  ir_known known = ir_known_bits(f, offset);
  unsigned shift = MAX(MIN(trailing_zeros(~(known.zeros | known.ones)), 16), floor_log2(plan->unit));
  candidates c = {.first = (uint32_t)(known.ones & low_bits(shift)) & ~(plan->unit - 1),
                  .stride = 1U << shift};
  uint32_t last = size_of(p, plan) - opt_accessed_bytes(f, access);
  if (c.first > last) c.first = 0;
  c.count = (last - c.first) / c.stride + 1;
  /* Scaling that cannot wrap need not be done and undone. */
  uint64_t count;
  ir_value steps = ir_op2_imm(b, IR_SUB, offset, c.first), index = ir_match_shift(f, steps, IR_SHL, &count);
  bool is_exact =
      index && count == shift && (ir_def_of(f, steps)->flags & (IR_NO_SIGNED_WRAP | IR_NO_UNSIGNED_WRAP));
  c.index = is_exact ? index : ir_op2_imm(b, IR_LSHR, steps, shift);
  return c;
}

/* What is `at` bytes into the access. */
static ir_value load_piece(promoter *p, ir_builder *b, const slot_plan *plan, candidates c, uint32_t at) {
  if (c.count == 1) return read_cell(b, plan->cell_at[c.first + at]);
  p->choices.count = 0;
  vec_push(ir_scratch(p->f), p->choices, c.index);
  for (uint32_t i = 0; i < c.count; i++)
    vec_push(ir_scratch(p->f), p->choices, read_cell(b, plan->cell_at[c.first + i * c.stride + at]));
  return ir_build(b, IR_PICK, 8 * plan->unit, 0, p->choices.count, p->choices.at);
}

static void store_piece(ir_builder *b, const slot_plan *plan, candidates c, uint32_t at, ir_value piece) {
  for (uint32_t i = 0; i < c.count; i++) {
    cell *target = plan->cell_at[c.first + i * c.stride + at];
    ir_value is_hit = c.count > 1 ? ir_icmp(b, IR_EQ, c.index, ir_const(b->f, 32, i)) : 0;
    write_cell(b, target, is_hit ? ir_select(b, is_hit, piece, read_cell(b, target)) : piece);
  }
}

static void rewrite_access(promoter *p, const slot_plan *plan, ir_inst *access) {
  ir_function *f = p->f;
  ir_builder b = ir_before(f, access);
  candidates c = locate(p, &b, plan, access, opt_slot_address(&p->uses, ir_src(access, 0)));
  uint32_t at = 0;
  for (unsigned i = 0; i < opt_accessed_count(access); i++) {
    ir_value v = opt_accessed_values(access)[i].value;
    uint32_t start = at, end = at + ir_bits(f, v) / 8;
    for (p->pieces.count = 0; at < end; at += plan->cell_at[c.first + at]->bytes)
      vec_push(ir_scratch(f), p->pieces, access->op == IR_LOAD ? load_piece(p, &b, plan, c, at) : v);
    if (access->op == IR_LOAD) {
      ir_replace(f, v, ir_collect(&b, p->pieces.count, p->pieces.at));
      continue;
    }
    ir_inst *split = p->pieces.count > 1 ? ir_emit(&b, IR_SPLIT, p->pieces.count, 1, &v) : NULL;
    for (unsigned k = 0; start < end; k++) {
      uint32_t bytes = plan->cell_at[c.first + start]->bytes;
      store_piece(&b, plan, c, start, split ? ir_new_def(f, split, k, 8 * bytes) : v);
      start += bytes;
    }
  }
  ir_remove(f, access);
}

static void rewrite_accesses(promoter *p) {
  ir_function *f = p->f;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_SLOT && p->plans[inst->imm].promoted)
        ir_replace(f, ir_def(inst, 0), ir_const(f, 32, 0));
      const slot_plan *plan = opt_is_plain_access(inst) ? plan_for(p, ir_src(inst, 0)) : NULL;
      if (plan) rewrite_access(p, plan, inst);
    }
  }
}

static void connect_cells(promoter *p) {
  ir_ssa ssa = ir_ssa_new(p->f, IR_LOGICAL);
  vec_each(c, p->cells) {
    ir_ssa_begin(&ssa, 8 * (*c)->bytes, IR_BANK_NONE);
    vec_each(last, (*c)->assigned) ir_ssa_assign(&ssa, last->block, last->value);
    vec_each(first, (*c)->wanted) ir_replace(p->f, first->value, ir_ssa_at_start(&ssa, first->block));
  }
}

static void drop_unused_slots(ir_function *f) {
  uint32_t *new_number = arena_new(ir_scratch(f), uint32_t, f->slots.count); /* plus one */
  const ir_slot *old = arena_copy(ir_scratch(f), f->slots.at, f->slots.count * sizeof *old);
  f->slots.count = 0;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op != IR_SLOT) continue;
      if (!new_number[inst->imm]) {
        f->slots.at[f->slots.count++] = old[inst->imm];
        new_number[inst->imm] = f->slots.count;
      }
      inst->imm = new_number[inst->imm] - 1;
    }
  }
}

static void promote_in_rounds(ir_function *f, const int32_t *values, uint32_t cells_left) {
  bool promoted = true;
  for (unsigned round = 0; round < MAX_ROUNDS && promoted && f->slots.count; round++) {
    promoter p = {.f = f, .options = values, .uses = opt_find_slot_uses(f)};
    p.plans = arena_new(ir_scratch(f), slot_plan, f->slots.count);
    promoted = plan_slots(&p, &cells_left);
    rewrite_accesses(&p);
    connect_cells(&p);
    ir_sweep(f);
    drop_unused_slots(f);
  }
}

static bool has_loop(const ir_function *f) {
  ir_each_block(block, f) {
    if (block->loop) return true;
  }
  return false;
}

/* A loop's counter may be in a slot itself, so the plain slots go first. */
static void promote_allocas(compilation *c, ir_function *f, const int32_t *values) {
  enum { TRIPS = 32, LEVELS = 3 };
  (void)c;
  if (f->slots.count && values[OPTION_UNROLL] && has_loop(f)) {
    promote_in_rounds(f, values, 0);
    opt_unrolling limits = {TRIPS, (uint32_t)values[OPTION_UNROLL], LEVELS, .only_for_stack = true};
    if (f->slots.count && opt_unroll(f, limits)) opt_fold_function(f);
  }
  promote_in_rounds(f, values, (uint32_t)values[OPTION_INDEXED_TOTAL]);
}

const pass promote_allocas_pass = {
    .name = "promote-allocas",
    .description = "turns stack slots into values",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_ABI | IR_HAS_LEGAL_OPS | IR_HAS_MACHINE_OPS,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = promote_allocas,
};
