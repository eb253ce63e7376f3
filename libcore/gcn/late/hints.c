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
  uint32_t ready;       /* the slot from which it can be read without a stall */
  uint32_t number : 30; /* among its unit's instructions */
  uint32_t unit : 2;
} result;

typedef struct hinter {
  gcn_stream *s;
  gcn_inst_vec out;
  result *results; /* by register */
  uint32_t slot, issued[UNIT_COUNT];
  uint32_t finished[UNIT_COUNT]; /* a unit finishes its instructions in order */
  uint32_t half_used; /* one past the place in `out` of a hint with room for a second delay, or 0 */
} hinter;

static void add_delay(hinter *h, unsigned delay) {
  uint32_t skip = h->out.count - h->half_used;
  if (h->half_used && skip <= DELAY_MAX_SKIP) {
    gcn_inst **hint = &h->out.at[h->half_used - 1];
    *hint = gcn_control(h->s, ISA_S_DELAY_ALU,
                        (uint32_t)(*hint)->isa.imm | skip << DELAY_SKIP_SHIFT | delay << DELAY_SECOND_SHIFT);
    h->half_used = 0;
    return;
  }
  vec_push(&h->s->arena, h->out, gcn_control(h->s, ISA_S_DELAY_ALU, delay));
  h->half_used = h->out.count;
}

static void delay_for_sources(hinter *h, const gcn_inst *inst) {
  uint32_t needed[UNIT_COUNT] = {0};
  for (unsigned i = inst->write_count; i < inst->span_count; i++) {
    result r = h->results[inst->spans[i].first + inst->spans[i].count - 1];
    if (r.ready > h->slot && r.number > h->finished[r.unit]) needed[r.unit] = MAX(needed[r.unit], r.number);
  }
  if (!(needed[UNIT_SALU] | needed[UNIT_VALU] | needed[UNIT_TRANSCENDENTAL])) return;
  uint32_t transcendentals = h->issued[UNIT_TRANSCENDENTAL] - needed[UNIT_TRANSCENDENTAL] + 1;
  uint32_t valus = h->issued[UNIT_VALU] - needed[UNIT_VALU] + 1;
  if (needed[UNIT_TRANSCENDENTAL] && needed[UNIT_VALU]) h->half_used = 0;
  if (needed[UNIT_TRANSCENDENTAL] && transcendentals <= DELAY_MAX_TRANSCENDENTALS)
    add_delay(h, DELAY_TRANSCENDENTAL + transcendentals);
  if (needed[UNIT_VALU] && valus <= DELAY_MAX_VALUS) add_delay(h, DELAY_VALU + valus);
  if (!needed[UNIT_TRANSCENDENTAL] && !needed[UNIT_VALU]) add_delay(h, DELAY_SALU_CYCLE);
  for (unsigned u = 0; u < UNIT_COUNT; u++) h->finished[u] = MAX(h->finished[u], needed[u]);
}

static void note_results(hinter *h, const gcn_inst *inst) {
  static const uint8_t latencies[] = {SALU_LATENCY, VALU_LATENCY, TRANSCENDENTAL_LATENCY};
  unit u = inst->classes & GCN_TRANSCENDENTAL ? UNIT_TRANSCENDENTAL
           : inst->classes & GCN_VALU         ? UNIT_VALU
                                              : UNIT_SALU;
  result r = {h->slot + latencies[u], ++h->issued[u], u};
  for (unsigned i = 0; i < inst->write_count; i++)
    for (unsigned k = 0; k < inst->spans[i].count; k++) h->results[inst->spans[i].first + k] = r;
}

/* The scalar ALU stalls for its own results at no cost to other waves. */
static void time_instruction(hinter *h, const gcn_inst *inst) {
  bool drains = (inst->classes & (GCN_VMEM | GCN_DS | GCN_EXPORT)) || inst->role == GCN_CALL ||
                (inst->isa.op == ISA_S_WAITCNT_DEPCTR && !(inst->isa.imm & DEPCTR_VA_VDST));
  if (drains) memcpy(h->finished, h->issued, sizeof h->finished);
  if (inst->classes & GCN_VALU) delay_for_sources(h, inst);
  if (inst->classes & (GCN_VALU | GCN_SALU)) note_results(h, inst);
  if (inst->role != GCN_ORDINARY) h->half_used = 0;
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

static uint32_t clause_length(const gcn_stream *s, const gcn_block *block, uint32_t first, uint32_t longest) {
  unsigned kind = clause_kind(s, block->insts.at[first]);
  uint32_t length = 1;
  while (kind && length < longest && first + length < block->insts.count &&
         clause_kind(s, block->insts.at[first + length]) == kind)
    length++;
  return length;
}

enum { OPTION_DELAYS, OPTION_CLAUSE };

static void run_hints(compilation *c, ir_function *f, const int32_t *options) {
  gcn_stream *s = gcn_prepared_stream(c, f);
  bool delays = options[OPTION_DELAYS] && isa_has(c->chip, ISA_S_DELAY_ALU);
  uint32_t longest = isa_has(c->chip, ISA_S_CLAUSE) ? (uint32_t)options[OPTION_CLAUSE] : 1;
  if (!delays && longest == 1) return;
  hinter h = {.s = s, .results = arena_new(ir_scratch(f), result, REG_COUNT)};
  vec_each(block, s->blocks) {
    h.out = (gcn_inst_vec){0};
    h.half_used = 0;
    vec_reserve(&s->arena, h.out, (size_t)block->insts.count * 3 / 2);
    for (uint32_t i = 0, clause_end = 0; i < block->insts.count; i++) {
      if (i >= clause_end) {
        clause_end = i + clause_length(s, block, i, longest);
        if (clause_end > i + 1) vec_push(&s->arena, h.out, gcn_control(s, ISA_S_CLAUSE, clause_end - i - 1));
      }
      if (delays) time_instruction(&h, block->insts.at[i]);
      vec_push(&s->arena, h.out, block->insts.at[i]);
    }
    block->insts = h.out;
  }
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
