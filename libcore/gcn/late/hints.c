/* Hints that change only timing. s_delay_alu lets another wave run while a result is on its way, instead
 * of stalling the ALU; s_clause keeps a run of memory instructions together, for the caches' sake. */
#include "gcn/late/late.h"

enum {
  DELAY_VALU = 0, /* plus how many vector instructions back, 1 to 4 */
  DELAY_TRANSCENDENTAL = 4,
  DELAY_SALU_CYCLE = 9,
  DELAY_SKIP_SHIFT = 4,
  DELAY_SECOND_SHIFT = 7,
  DELAY_MAX_SKIP = 5,
  DELAY_MAX_VALUS = 4,
  DELAY_MAX_TRANSCENDENTALS = 3,
};

/* In issue slots. */
enum { SALU_LATENCY = 2, VALU_LATENCY = 5, TRANSCENDENTAL_LATENCY = 10 };

typedef enum unit { UNIT_SALU, UNIT_VALU, UNIT_TRANSCENDENTAL, UNIT_COUNT } unit;

typedef struct result {
  uint32_t ready;  /* the slot from which it can be read without a stall */
  uint32_t number; /* among its unit's instructions */
  uint32_t unit;
} result;

typedef struct hinter {
  gcn_stream *s;
  gcn_inst **out;
  gcn_inst **half_used; /* a hint with room for a second delay, or null */
  result *results;      /* by register */
  uint32_t slot, issued[UNIT_COUNT];
  uint32_t finished[UNIT_COUNT]; /* a unit finishes its instructions in order */
} hinter;

static inline void add_delay(hinter *h, uint32_t delay) {
  gcn_inst **hint = h->half_used;
  if (hint && h->out - hint - 1 <= DELAY_MAX_SKIP) {
    uint32_t skip = (uint32_t)(h->out - hint - 1);
    delay = (uint32_t)(*hint)->isa.imm | skip << DELAY_SKIP_SHIFT | delay << DELAY_SECOND_SHIFT;
    h->half_used = NULL;
  } else {
    hint = h->half_used = h->out++;
  }
  *hint = gcn_control(h->s, ISA_S_DELAY_ALU, delay);
}

/* Takes it that the register's unit finishes it first, and returns a bit for the unit if that takes a hint.
 */
static inline unsigned finish(hinter *h, unsigned reg) {
  const result *r = &h->results[reg];
  uint32_t needed = r->number & -(uint32_t)(r->ready > h->slot), finished = h->finished[r->unit];
  h->finished[r->unit] = MAX(finished, needed);
  return (unsigned)(needed > finished) << r->unit;
}

static unsigned finish_sources(hinter *h, const gcn_inst *inst) {
  unsigned units = 0;
  if (inst->is_narrow) {
    for (unsigned i = 0; i < GCN_NARROW_SOURCES; i++) units |= finish(h, inst->sources[i]);
    return units;
  }
  for (unsigned i = inst->write_count; i < inst->span_count; i++)
    units |= finish(h, inst->spans[i].first + inst->spans[i].count - 1U);
  return units;
}

static void delay_for_sources(hinter *h, const gcn_inst *inst) {
  unsigned units = finish_sources(h, inst);
  if (!units) return;
  bool transcendental = units & 1 << UNIT_TRANSCENDENTAL, valu = units & 1 << UNIT_VALU;
  uint32_t transcendentals = h->issued[UNIT_TRANSCENDENTAL] - h->finished[UNIT_TRANSCENDENTAL] + 1;
  uint32_t valus = h->issued[UNIT_VALU] - h->finished[UNIT_VALU] + 1;
  if (transcendental && valu) h->half_used = NULL;
  if (transcendental && transcendentals <= DELAY_MAX_TRANSCENDENTALS)
    add_delay(h, DELAY_TRANSCENDENTAL + transcendentals);
  if (valu && valus <= DELAY_MAX_VALUS) add_delay(h, DELAY_VALU + valus);
  if (!transcendental && !valu) add_delay(h, DELAY_SALU_CYCLE);
}

static inline void note_results(hinter *h, const gcn_inst *inst, unit u) {
  static const uint8_t latencies[] = {SALU_LATENCY, VALU_LATENCY, TRANSCENDENTAL_LATENCY};
  result r = {h->slot + latencies[u], ++h->issued[u], u};
  if (inst->is_narrow) {
    h->results[inst->result] = r;
    return;
  }
  for (unsigned i = 0; i < inst->write_count; i++)
    for (unsigned k = 0; k < inst->spans[i].count; k++) h->results[inst->spans[i].first + k] = r;
}

static bool drains_alus(const gcn_inst *inst) {
  return (inst->classes & (GCN_VMEM | GCN_DS | GCN_EXPORT)) || inst->role == GCN_CALL ||
         (inst->isa.op == ISA_S_WAITCNT_DEPCTR && !(inst->isa.imm & DEPCTR_VA_VDST));
}

/* The scalar ALU stalls for its own results at no cost to other waves. */
static void time_instruction(hinter *h, const gcn_inst *inst) {
  if (inst->classes & GCN_VALU) {
    delay_for_sources(h, inst);
    note_results(h, inst, inst->classes & GCN_TRANSCENDENTAL ? UNIT_TRANSCENDENTAL : UNIT_VALU);
  } else {
    if (drains_alus(inst)) memcpy(h->finished, h->issued, sizeof h->finished);
    if (inst->classes & GCN_SALU) note_results(h, inst, UNIT_SALU);
    if (inst->role != GCN_ORDINARY) h->half_used = NULL;
  }
  h->slot++;
}

/* Instructions with the same nonzero kind can share a clause. */
static unsigned clause_kind(const gcn_stream *s, const gcn_inst *inst) {
  if (!(inst->classes & (GCN_SMEM | GCN_VMEM))) return 0;
  if ((inst->classes & GCN_SEPARATE_ADDRESSES) && gcn_has_quirk(s, QUIRK_NO_NSA_IN_CLAUSES)) return 0;
  const isa_info *info = isa_info_of(inst->isa.op);
  unsigned access = info->traits & (ISA_LOADS | ISA_STORES);
  if (!access || (info->traits & ISA_ATOMIC) || (info->image & ISA_IMAGE_BVH)) return 0;
  if (info->format == ISA_IMAGE)
    return access | ISA_IMAGE | (inst->isa.srcs[ISA_SAMPLER].kind != ISA_ABSENT) << 8;
  return access | (info->format == ISA_SMEM || info->format == ISA_FLAT ? info->format : ISA_GLOBAL);
}

/* Returns the end of the clause that starts at `first`, which may hold no other instruction. */
static gcn_inst **open_clause(hinter *h, gcn_inst **first, gcn_inst **end, uint32_t longest) {
  unsigned kind = clause_kind(h->s, *first);
  uint32_t length = 1;
  while (kind && length < longest && first + length < end && clause_kind(h->s, first[length]) == kind)
    length++;
  if (length > 1) *h->out++ = gcn_control(h->s, ISA_S_CLAUSE, length - 1);
  return first + length;
}

/* An instruction gets two hints at most. */
static void hint_block(hinter *h, gcn_inst_vec *insts, bool delays, uint32_t longest) {
  uint32_t room = 3 * insts->count;
  gcn_inst **hinted = h->out = arena_array(&h->s->arena, gcn_inst *, room), **clause_end = insts->at;
  h->half_used = NULL;
  vec_each(it, *insts) {
    gcn_inst *inst = *it;
    if ((inst->classes & (GCN_SMEM | GCN_VMEM)) && it >= clause_end)
      clause_end = open_clause(h, it, it_end, longest);
    if (delays) time_instruction(h, inst);
    *h->out++ = inst;
  }
  *insts = (gcn_inst_vec){hinted, (uint32_t)(h->out - hinted), room};
}

enum { OPTION_DELAYS, OPTION_CLAUSE };

static void run_hints(compilation *c, ir_function *f, const int32_t *options) {
  gcn_stream *s = gcn_prepared_stream(c, f);
  bool delays = options[OPTION_DELAYS] && isa_has(c->chip, ISA_S_DELAY_ALU);
  uint32_t longest = isa_has(c->chip, ISA_S_CLAUSE) ? (uint32_t)options[OPTION_CLAUSE] : 1;
  if (!delays && longest == 1) return;
  hinter h = {.s = s, .results = arena_new(ir_scratch(f), result, delays ? gcn_register_end(s) : 0)};
  vec_each(block, s->blocks) hint_block(&h, &block->insts, delays, longest);
}

static const pass_option options[] = {
    [OPTION_DELAYS] =
        {.name = "delays", .description = "add s_delay_alu", .type = PASS_BOOLEAN, .initial = 1, .max = 1},
    [OPTION_CLAUSE] = {.name = "clause",
                       .description = "the most memory instructions in an s_clause; 1 makes none",
                       .type = PASS_INTEGER,
                       .initial = 32,
                       .min = 1,
                       .max = 32},
};

const pass gcn_hints_pass = {
    .name = "hints",
    .description = "tell the hardware about ALU dependences and runs of memory instructions",
    .needs = IR_HAS_CODE | IR_HAS_HAZARD_FIXES,
    .refuses = IR_HAS_HINTS | IR_HAS_BYTES,
    .gives = IR_HAS_HINTS,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run_hints,
};
