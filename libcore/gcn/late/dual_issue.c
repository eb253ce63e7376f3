/* Pairs vector instructions into dual ones. A window of instructions is scheduled again over its register
 * dependences: what cannot be paired goes out as soon as it is ready, so that as many candidates as
 * possible are ready at once, and a candidate goes alone only when no two of them fit together. */
#include "gcn/isa/tables.h"
#include "gcn/late/late.h"

enum { MAX_WINDOW = 64 };

/* The two halves must not share a read port's bank, or the parity of their results. */
enum { PORT_SRC0 = 0, PORT_SRC1 = 4, PORT_SRC2 = 8, PORT_RESULT = 10 };

/* One way to write an instruction as half of a pair. */
typedef struct half {
  uint16_t op, ports;
  bool exchanged; /* its first two sources */
  bool can_lead;
} half;

typedef struct node {
  gcn_inst *inst;
  uint64_t needs;    /* the nodes that must come first, leaving out some that those need in turn */
  uint64_t rejected; /* earlier candidates that it does not fit with */
  half halves[2];
  uint8_t half_count;
  uint8_t dependants; /* itself and all that need it, directly or not; 0 until they are counted */
  bool has_literal, reads_vcc;
  uint16_t sgpr; /* or REG_NONE */
  uint32_t literal;
} node;

/* Sets of nodes. */
typedef struct register_use {
  uint64_t writers, readers;
} register_use;

typedef struct pairer {
  gcn_stream *s;
  const isa_opcode *opcodes;
  unsigned count;
  uint64_t candidates, left;
  uint64_t odd;      /* the candidates whose result is in an odd register */
  uint64_t in_order; /* the last node outside the vector ALU, all of which keep their order */
  /* A sweep looks only at the nodes in the first set. The others wait for the node of the index before. */
  uint64_t sleepers[1 + MAX_WINDOW];
  register_use *uses; /* by register */
  bool *is_loading;   /* by register: a load writes it, and nothing has used it yet */
  gcn_inst **out;
  node nodes[MAX_WINDOW]; /* not cleared */
} pairer;

enum { AWAKE = 0 };

static bool can_pair(const pairer *p, isa_op op) { return p->opcodes[op].forms & 1 << ISA_DUAL; }

/* A bit for the VGPR's bank; none for another operand. */
static unsigned bank_of(const isa_operand *operand, unsigned banks) {
  return (unsigned)gcn_is_vgpr(operand) << operand->reg % banks;
}

static void add_halves(const pairer *p, node *n, isa_op op, bool exchanged) {
  const isa_inst *isa = &n->inst->isa;
  unsigned first = bank_of(&isa->srcs[exchanged], 4), second = bank_of(&isa->srcs[!exchanged], 4);
  unsigned rest = bank_of(&isa->srcs[2], 2) << PORT_SRC2 | bank_of(&isa->defs[0], 2) << PORT_RESULT;
  isa_op swapped = isa_info_of(op)->swapped;
  n->halves[0] = (half){(uint16_t)op, (uint16_t)(first << PORT_SRC0 | second << PORT_SRC1 | rest), exchanged,
                        p->opcodes[op].leads_dual};
  if (op == ISA_V_FMAMK_F32) {
    n->half_count = isa_is_constant(&isa->srcs[!exchanged]);
    return;
  }
  unsigned count = second || op == ISA_V_MOV_B32;
  n->halves[count] = (half){(uint16_t)swapped, (uint16_t)(second << PORT_SRC0 | first << PORT_SRC1 | rest),
                            true, p->opcodes[swapped].leads_dual};
  n->half_count = (uint8_t)(count + (first && can_pair(p, swapped)));
}

/* False if it would take a second literal or SGPR. */
static bool add_scalar(const chip *c, node *n, const isa_operand *operand, bool always_literal) {
  if (operand->kind == ISA_ABSENT || gcn_is_vgpr(operand)) return true;
  if (operand->kind == ISA_REGISTER) {
    if (n->sgpr != REG_NONE) return false;
    n->sgpr = operand->reg;
    return true;
  }
  if (operand->kind == ISA_CONSTANT && !always_literal && isa_is_inline_constant(c, ISA_B32, operand->value))
    return true;
  if (n->has_literal && n->literal != (uint32_t)operand->value) return false;
  n->has_literal = true;
  n->literal = (uint32_t)operand->value;
  return true;
}

/* With an inline constant, the forms that hold it as a literal are no shorter, but they can be paired. */
static isa_op pairable_multiply_add(const isa_inst *isa) {
  if (isa_is_constant(&isa->srcs[2])) return ISA_V_FMAAK_F32;
  if (!gcn_is_vgpr(&isa->srcs[2])) return ISA_INVALID;
  return isa->srcs[2].reg == isa->defs[0].reg ? ISA_V_FMAC_F32 : ISA_V_FMAMK_F32;
}

static bool find_halves(const pairer *p, node *n) {
  const chip *c = p->s->chip;
  const isa_inst *isa = &n->inst->isa;
  const isa_operand *srcs = isa->srcs;
  isa_op op = isa->op == ISA_V_FMA_F32 ? pairable_multiply_add(isa) : isa->op;
  if (!can_pair(p, op) || isa->form > ISA_E64 || isa->flags || isa->omod || n->inst->relocation ||
      (srcs[0].modifiers | srcs[1].modifiers | srcs[2].modifiers) || (isa_info_of(op)->traits & ISA_DOT))
    return false;
  n->dependants = 0;
  n->rejected = 0;
  n->has_literal = false;
  n->sgpr = REG_NONE;
  n->reads_vcc = op == ISA_V_CNDMASK_B32;
  if (n->reads_vcc ? srcs[2].kind != ISA_REGISTER || srcs[2].reg != REG_VCC
                   : !add_scalar(c, n, &srcs[2], true))
    return false;
  bool by_constant = op == ISA_V_FMAMK_F32, exchanged = by_constant && !isa_is_constant(&srcs[1]);
  if (!add_scalar(c, n, &srcs[exchanged], false) || !add_scalar(c, n, &srcs[!exchanged], by_constant))
    return false;
  add_halves(p, n, op, exchanged);
  return n->half_count > 0;
}

static bool scalars_fit(const node *a, const node *b) {
  if (a->has_literal && b->has_literal && a->literal != b->literal) return false;
  return (a->has_literal || b->has_literal) + (a->sgpr != REG_NONE) +
             (b->sgpr != REG_NONE && b->sgpr != a->sgpr) + a->reads_vcc + b->reads_vcc <=
         2;
}

static void fill_half(isa_inst *dual, unsigned index, const node *n, half h) {
  isa_operand *srcs = dual->srcs + (size_t)index * ISA_DUAL_SRCS;
  dual->defs[index] = n->inst->isa.defs[0];
  srcs[0] = n->inst->isa.srcs[h.exchanged];
  srcs[1] = n->inst->isa.srcs[!h.exchanged];
  srcs[2] = n->inst->isa.srcs[2];
}

/* So that a pair does not hide the peak of register pressure. */
static uint32_t fuller_annotation(const gcn_stream *s, uint32_t a, uint32_t b) {
  return a && b && s->annotations.at[b - 1].live_vgprs > s->annotations.at[a - 1].live_vgprs ? b : a;
}

static void emit_pair(pairer *p, const node *x, half x_half, const node *y, half y_half) {
  isa_inst dual = {.op = x_half.op, .dual_op = y_half.op, .form = ISA_DUAL};
  fill_half(&dual, 0, x, x_half);
  fill_half(&dual, 1, y, y_half);
  x->inst->isa = dual;
  x->inst->annotation = fuller_annotation(p->s, x->inst->annotation, y->inst->annotation);
  gcn_summarise(p->s, x->inst);
  *p->out++ = x->inst;
}

static unsigned shared_ports(const pairer *p, half a, half b) {
  bool moves =
      a.op == ISA_V_MOV_B32 && b.op == ISA_V_MOV_B32 && gcn_has_quirk(p->s, QUIRK_DUAL_MOVES_SHARE_BANKS);
  return (unsigned)(a.ports & b.ports) >> (moves ? PORT_RESULT : 0);
}

static void retire(pairer *p, unsigned index) {
  p->left &= ~(1ULL << index);
  p->sleepers[AWAKE] |= p->sleepers[1 + index];
}

/* Until the last of the nodes `awaited` is ready or has gone out; if there are none, it is awake. */
static void put_to_sleep(pairer *p, uint64_t sleeper, uint64_t awaited) {
  p->sleepers[floor_log2(awaited << 1 | 1)] |= sleeper;
}

/* If `second` overwrites a source of `first`, it must be the pair's second half. */
static bool try_pair(pairer *p, unsigned first, unsigned second) {
  const node *a = &p->nodes[first], *b = &p->nodes[second];
  bool ordered = b->needs >> first & 1;
  for (unsigned i = 0; i < a->half_count; i++) {
    for (unsigned k = 0; k < b->half_count; k++) {
      half x = a->halves[i], y = b->halves[k];
      if (shared_ports(p, x, y) || !(x.can_lead || (y.can_lead && !ordered))) continue;
      if (!scalars_fit(a, b)) return false;
      if (x.can_lead)
        emit_pair(p, a, x, b, y);
      else
        emit_pair(p, b, y, a, x);
      retire(p, first);
      retire(p, second);
      return true;
    }
  }
  return false;
}

static bool touches_result(const node *user, const node *producer) {
  for (unsigned i = 0; i < user->inst->span_count; i++)
    if (gcn_spans_overlap(user->inst->spans[i], producer->inst->spans[0])) return true;
  return false;
}

/* Tries the node with each of the earlier ready candidates. */
static bool pair_with_any(pairer *p, unsigned index, uint64_t partners) {
  node *n = &p->nodes[index];
  partners &= p->odd >> index & 1 ? ~p->odd : p->odd;
  for (partners &= ~n->rejected; partners; partners &= partners - 1) {
    unsigned other = trailing_zeros(partners);
    if (!((n->needs >> other & 1) && touches_result(n, &p->nodes[other])) && try_pair(p, other, index))
      return true;
    n->rejected |= 1ULL << other;
  }
  return false;
}

static void emit_alone(pairer *p, unsigned index) {
  *p->out++ = p->nodes[index].inst;
  retire(p, index);
}

/* Candidates that need a ready one may be able to pair with it. */
static void wake_candidates(pairer *p, unsigned index) {
  p->sleepers[AWAKE] |= p->sleepers[1 + index] & p->candidates;
  p->sleepers[1 + index] &= ~p->candidates;
}

/* Emits what it can in one sweep, and returns the candidates that are ready and have no partner. After a
 * pair it stops, since nodes that it has passed may have become ready. */
static uint64_t sweep(pairer *p) {
  uint64_t ready = 0;
  for (uint64_t rest, ahead = UINT64_MAX; (rest = p->sleepers[AWAKE] & p->left & ahead);) {
    unsigned index = trailing_zeros(rest);
    uint64_t own = 1ULL << index, missing = p->nodes[index].needs & p->left;
    uint64_t awaited = p->candidates & own ? missing & ~ready : missing;
    ahead = ~(rest ^ (rest - 1));
    if (awaited) {
      p->sleepers[AWAKE] &= ~own;
      put_to_sleep(p, own, awaited);
    } else if (!(p->candidates & own)) {
      emit_alone(p, index);
    } else if (!(missing & (missing - 1))) {
      if (pair_with_any(p, index, missing ? missing : ready)) return 0;
      if (missing) continue;
      ready |= own;
      wake_candidates(p, index);
    }
  }
  return ready;
}

static unsigned count_dependants(pairer *p, unsigned index) {
  node *n = &p->nodes[index];
  if (n->dependants) return n->dependants;
  uint64_t reached = 1ULL << index;
  unsigned count = 1;
  for (unsigned later = index + 1; later < p->count; later++) {
    uint64_t depends = (p->nodes[later].needs & reached) != 0;
    reached |= depends << later;
    count += depends;
  }
  return n->dependants = (uint8_t)count;
}

/* The one that the most others are waiting for. */
static unsigned most_needed(pairer *p, uint64_t ready) {
  if (is_power_of_two(ready)) return trailing_zeros(ready);
  unsigned best = 0, best_count = 0;
  for (; ready; ready &= ready - 1) {
    unsigned index = trailing_zeros(ready), count = count_dependants(p, index);
    if (count <= best_count) continue;
    best = index;
    best_count = count;
  }
  return best;
}

static void forget_use(pairer *p, unsigned reg) { p->uses[reg] = (register_use){0}; }

static void forget_uses(pairer *p, const gcn_inst *inst) {
  if (inst->is_narrow) {
    forget_use(p, inst->result);
    for (unsigned i = 0; i < GCN_NARROW_SOURCES; i++) forget_use(p, inst->sources[i]);
    return;
  }
  for (unsigned i = 0; i < inst->span_count; i++)
    for (unsigned k = 0; k < inst->spans[i].count; k++) forget_use(p, inst->spans[i].first + k);
}

static void flush(pairer *p) {
  if (!p->count) return;
  for (unsigned i = 0; i < p->count; i++) forget_uses(p, p->nodes[i].inst);
  p->left = low_bits(p->count);
  while (p->left & p->candidates & ((p->left & p->candidates) - 1)) {
    uint64_t ready = sweep(p);
    if (ready) emit_alone(p, most_needed(p, ready));
  }
  for (uint64_t rest = p->left; rest; rest &= rest - 1) *p->out++ = p->nodes[trailing_zeros(rest)].inst;
  p->count = 0;
  p->candidates = p->odd = p->in_order = p->sleepers[AWAKE] = 0;
}

/* The first use of a load is where the wave waits, so it stays behind the loads issued before it. */
static inline register_use *use_of(pairer *p, unsigned reg) {
  if (p->is_loading[reg]) {
    p->is_loading[reg] = false;
    p->uses[reg].writers |= p->in_order;
  }
  return &p->uses[reg];
}

/* These enter the node `own` as a user of registers, and return the nodes that it must follow for them. */
static inline uint64_t enter_write(pairer *p, unsigned reg, uint64_t own) {
  register_use *use = use_of(p, reg);
  use->writers |= own;
  return use->writers | use->readers;
}

static inline uint64_t enter_read(pairer *p, unsigned reg, uint64_t own) {
  register_use *use = use_of(p, reg);
  use->readers |= own;
  return use->writers;
}

static uint64_t enter_uses(pairer *p, const gcn_inst *inst, uint64_t own) {
  uint64_t needs = 0;
  if (inst->is_narrow) {
    for (unsigned i = 0; i < GCN_NARROW_SOURCES; i++) needs |= enter_read(p, inst->sources[i], own);
    return (needs | enter_write(p, inst->result, own)) & ~own;
  }
  for (unsigned i = 0; i < inst->span_count; i++)
    for (unsigned reg = inst->spans[i].first, end = reg + inst->spans[i].count; reg < end; reg++)
      needs |= i < inst->write_count ? enter_write(p, reg, own) : enter_read(p, reg, own);
  return needs & ~own;
}

static void add_node(pairer *p, gcn_inst *inst) {
  node *n = &p->nodes[p->count];
  uint64_t own = 1ULL << p->count++;
  p->sleepers[p->count] = 0;
  n->inst = inst;
  n->needs = enter_uses(p, inst, own) | (inst->classes & GCN_VALU ? 0 : p->in_order);
  put_to_sleep(p, own, n->needs);
  if (inst->classes & GCN_VALU) {
    if (!find_halves(p, n)) return;
    p->candidates |= own;
    p->odd |= inst->isa.defs[0].reg % 2 ? own : 0;
    return;
  }
  p->in_order = own;
  if ((inst->classes & GCN_SALU) || !inst->write_count) return;
  for (unsigned i = 0; i < inst->spans[0].count; i++) p->is_loading[inst->spans[0].first + i] = true;
}

static void run_dual_issue(compilation *c, ir_function *f, const int32_t *options) {
  gcn_stream *s = gcn_prepared_stream(c, f);
  if (!gcn_can_dual_issue(s)) return;
  pairer *p = arena_array(ir_scratch(f), pairer, 1);
  memset(p, 0, offsetof(pairer, nodes));
  p->s = s;
  p->uses = arena_new(ir_scratch(f), register_use, gcn_register_end(s));
  p->is_loading = arena_new(ir_scratch(f), bool, gcn_register_end(s));
  p->opcodes = c->chip->isa->opcodes;
  vec_each(block, s->blocks) {
    p->out = block->insts.at;
    vec_each(it, block->insts) {
      gcn_inst *inst = *it;
      if (p->count == (unsigned)options[0] || (inst->classes & GCN_PINNED)) flush(p);
      if (inst->classes & GCN_PINNED)
        *p->out++ = inst;
      else
        add_node(p, inst);
    }
    flush(p);
    if (block->insts.count) block->insts.count = (uint32_t)(p->out - block->insts.at);
  }
}

static const pass_option options[] = {
    {.name = "window",
     .description = "how many instructions are searched for pairs at a time",
     .type = PASS_INTEGER,
     .initial = MAX_WINDOW,
     .min = 2,
     .max = MAX_WINDOW},
};

const pass gcn_dual_issue_pass = {
    .name = "dual-issue",
    .description = "pair independent vector instructions, on chips that can issue two at once",
    .needs = IR_HAS_CODE,
    .refuses = IR_HAS_WAITS,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run_dual_issue,
};
