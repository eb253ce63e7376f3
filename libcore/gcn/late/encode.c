/* Turns a stream into bytes and relocations, and notes the registers that it names. */
#include "gcn/late/late.h"

enum { PRELOAD_PROLOGUE_WORDS = 64 };

typedef struct branch_site {
  uint32_t position;
  gcn_inst *inst;
} branch_site;

/* Positions are in dwords. */
typedef struct encoder {
  gcn_stream *s;
  uint32_t *words, count;
  uint32_t *block_positions;
  uint32_t after_getpc, annotated;
  vec(branch_site) branches;
} encoder;

static void count_registers(gcn_stream *s) {
  object_resources *used = &s->resources;
  uint32_t sgprs = gcn_named_among(s, REG_SGPR0, REG_VCC), vgprs = gcn_named_among(s, REG_VGPR0, REG_AGPR0);
  uint32_t agprs = gcn_named_among(s, REG_AGPR0, REG_COUNT);
  used->sgprs = MAX(used->sgprs, sgprs);
  used->vgprs = MAX(used->vgprs, vgprs);
  used->agprs = MAX(used->agprs, agprs);
  used->uses_vcc = gcn_named_among(s, REG_VCC, REG_VCC + 2) != 0;
}

/* A relative value is added to the address that s_getpc gave, not to that of the literal. */
static void add_relocation(encoder *e, const gcn_inst *inst) {
  uint32_t literal = e->count - 1;
  int64_t addend =
      inst->addend + (gcn_counts_from_getpc(inst->relocation) ? 4 * (int64_t)(literal - e->after_getpc) : 0);
  vec_push(&e->s->c->job->arena, e->s->code.relocations,
           (object_relocation){4ULL * literal, addend, inst->target, inst->relocation});
}

/* Waits and hints have none, and go with the instruction that they are for. */
static void place_annotation(encoder *e, const gcn_inst *inst) {
  object_annotation placed = e->s->annotations.at[inst->annotation - 1];
  placed.offset = 4 * e->annotated;
  e->annotated = e->count;
  vec_push(&e->s->c->job->arena, e->s->placed_annotations, placed);
}

static void encode_instruction(encoder *e, gcn_inst *inst) {
  if (inst->word) {
    e->words[e->count++] = inst->word;
    return;
  }
  if (inst->role == GCN_BRANCH) vec_push(&e->s->arena, e->branches, (branch_site){e->count, inst});
  e->count += isa_encode(e->s->c->job, e->s->chip, &inst->isa, e->words + e->count);
  if (inst->padded) e->words[e->count++] = gcn_control(e->s, ISA_S_NOP, 0)->word;
  if (inst->annotation) place_annotation(e, inst);
  if (inst->relocation) add_relocation(e, inst);
  if (inst->isa.op == ISA_S_GETPC_B64) e->after_getpc = e->count;
}

typedef enum outcome { ENCODED, PADDING_ADDED, OUT_OF_REACH } outcome;

static outcome resolve_branches(const encoder *e) {
  outcome result = ENCODED;
  vec_each(branch, e->branches) {
    int64_t distance = (int64_t)e->block_positions[branch->inst->target] - branch->position - 1;
    if (distance != (int16_t)distance) return OUT_OF_REACH;
    e->words[branch->position] |= (uint16_t)distance;
    if (distance != 63 || !gcn_has_quirk(e->s, QUIRK_BRANCH_OVER_63)) continue;
    job_check(e->s->c->job, !branch->inst->padded);
    branch->inst->padded = true;
    result = PADDING_ADDED;
  }
  return result;
}

static void encode_bare(encoder *e, isa_inst inst) {
  e->count += isa_encode(e->s->c->job, e->s->chip, &inst, e->words + e->count);
}

/* Firmware that preloads arguments starts a kernel behind this. Older firmware runs it. */
static void encode_preload_prologue(encoder *e, const abi_entry *entry) {
  const abi_preload *preloaded = &entry->inputs[ABI_INPUT_PRELOADED_ARGUMENTS];
  for (unsigned i = 0; i < preloaded->dwords; i++) {
    isa_inst load = {.op = ISA_S_LOAD_B32, .offset = (int32_t)(4 * i)};
    load.defs[0] = isa_register(preloaded->reg + i, 1);
    load.srcs[ISA_BASE] = isa_register(entry->inputs[ABI_INPUT_KERNARG_PTR].reg, 2);
    encode_bare(e, load);
  }
  encode_bare(e, (isa_inst){.op = ISA_S_WAITCNT});
  encode_bare(e, (isa_inst){.op = ISA_S_BRANCH, .imm = (int32_t)(PRELOAD_PROLOGUE_WORDS - e->count - 1)});
  while (e->count < PRELOAD_PROLOGUE_WORDS) encode_bare(e, (isa_inst){.op = ISA_S_NOP});
}

/* False if a branch does not reach. */
static bool encode_stream(gcn_stream *s) {
  size_t instructions = 0;
  vec_each(block, s->blocks) instructions += block->insts.count;
  encoder e = {.s = s,
               .words =
                   arena_array(&s->arena, uint32_t, PRELOAD_PROLOGUE_WORDS + instructions * ISA_MAX_WORDS),
               .block_positions = arena_array(&s->arena, uint32_t, s->blocks.count)};
  const abi_entry *entry = s->function->layout->entry;
  for (outcome result = PADDING_ADDED; result != ENCODED;) {
    e.count = e.annotated = e.branches.count = s->code.relocations.count = s->placed_annotations.count = 0;
    if (entry && entry->enabled & ABI_INPUT_BIT(ABI_INPUT_PRELOADED_ARGUMENTS))
      encode_preload_prologue(&e, entry);
    for (uint32_t block = 0; block < s->blocks.count; block++) {
      e.block_positions[block] = e.count;
      vec_each(inst, s->blocks.at[block].insts) encode_instruction(&e, *inst);
    }
    result = resolve_branches(&e);
    if (result == OUT_OF_REACH) return false;
  }
  count_registers(s);
  s->code.size = 4ULL * e.count;
  s->code.bytes = arena_copy(&s->c->job->arena, e.words, s->code.size);
  return true;
}

static void run_encode(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  gcn_stream *s = gcn_prepared_stream(c, f);
  const abi_entry *entry = f->layout->entry;
  s->resources = (object_resources){.vgprs = MAX(s->min_vgprs, entry ? entry->vgprs : 0),
                                    .agprs = s->min_agprs,
                                    .sgprs = MAX(s->min_sgprs, entry ? entry->sgprs : 0),
                                    .stack_bytes = s->stack_bytes,
                                    .lds_bytes = entry ? entry->lds_bytes : 0,
                                    .uses_flat_scratch = s->uses_flat_scratch,
                                    .dynamic_stack = s->dynamic_stack};
  if (!encode_stream(s)) {
    gcn_relay_far_branches(s);
    if (!encode_stream(s)) ir_fail(f, NULL, "too many branches span more than 128 KiB of code");
  }
  s->blocks.count = 0;
  arena_release(&s->arena);
}

const pass gcn_encode_pass = {
    .name = "encode",
    .description = "turn instructions into bytes, relaying branches that cannot reach",
    .needs = IR_HAS_CODE | IR_HAS_HAZARD_FIXES,
    .refuses = IR_HAS_BYTES,
    .gives = IR_HAS_BYTES,
    .run_on_function = run_encode,
};
