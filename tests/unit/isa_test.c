/* Builds instructions of every opcode and form on a chip of each instruction set, and checks that
 *   - they decode to something that encodes and prints the same, and not when cut short;
 *   - their text parses to the same bytes;
 *   - llvm-mc assembles their text to the same bytes.
 * Arguments: the chips to check, if not the default ones. ISA_TEST_VARIANTS sets the draws for each form. */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gcn/isa/parse.h"

typedef struct sample {
  char *text;
  unsigned word_count;
  uint32_t words[ISA_MAX_WORDS];
} sample;

typedef struct tester {
  job job;
  const chip *chip;
  unsigned wave_size, variants, failures;
  uint64_t seed;
  bool plain; /* draw nothing optional */
  vec(sample) samples;
} tester;

static void fail(tester *t, const char *text, const char *problem) {
  t->failures++;
  printf("%s wave%u: %s: %s\n", t->chip->name, t->wave_size, text, problem);
}

static unsigned draw(tester *t, unsigned count) {
  t->seed = t->seed * 6364136223846793005ULL + 1442695040888963407ULL;
  return (unsigned)((t->seed >> 33) % count);
}

static bool sometimes(tester *t, unsigned one_in) { return !t->plain && draw(t, one_in) == 0; }

static uint32_t some_bits(tester *t, uint32_t candidates, unsigned one_in) {
  uint32_t bits = 0;
  for (; candidates; candidates &= candidates - 1)
    if (sometimes(t, one_in)) bits |= candidates & -candidates;
  return bits;
}

/* ---- Drawing instructions. The encoder throws out the draws that the chip cannot do. ---- */

static isa_operand draw_constant(tester *t, isa_type type) {
  static const uint64_t wide[] = {0x3ff0ULL << 48, 0xc010ULL << 48, 0x3fc45f306dc9c882, 0x4059ULL << 48,
                                  0x12345};
  static const uint32_t narrow[] = {0x3c00,     0xc400,     0x3118, 0x3f800000,
                                    0xc0800000, 0x3e22f983, 0x4321, 0x87654321};
  bool is_wide = type == ISA_B64 || type == ISA_I64 || type == ISA_F64;
  uint64_t value = is_wide ? wide[draw(t, COUNT_OF(wide))] : narrow[draw(t, COUNT_OF(narrow))];
  if (type == ISA_TUPLE || draw(t, 2)) value = (uint64_t)draw(t, 83) - 17;
  return isa_constant(value & low_bits(is_wide ? 64 : type <= ISA_BF16 ? 16 : 32));
}

static isa_operand draw_scalar(tester *t, const isa_operand_info *info, unsigned dwords) {
  if (dwords <= 2 && (info->type == ISA_MASK ? t->plain || draw(t, 2) : sometimes(t, 6)))
    return isa_register(REG_VCC, dwords);
  if (dwords <= 4 && dwords != 3 && sometimes(t, 8)) return isa_register(REG_TTMP0 + 4, dwords);
  if (dwords == 1 && (info->places & ISA_IN_CONSTANT) && sometimes(t, 8)) return isa_register(REG_M0, 1);
  return isa_register(draw(t, 80) & ~(dwords > 2 ? 3U : dwords - 1), dwords);
}

static isa_operand draw_operand(tester *t, const isa_operand_info *info, unsigned dwords) {
  unsigned places = info->places;
  bool vector = places & (ISA_IN_VGPR | ISA_IN_AGPR);
  if (!dwords) return (isa_operand){0};
  if (places == ISA_IN_LITERAL || ((places & ISA_IN_CONSTANT) && (sometimes(t, 4) || (t->plain && !vector))))
    return t->plain ? isa_constant(5) : draw_constant(t, (isa_type)info->type);
  if (!vector || ((places & ISA_IN_SGPR) && sometimes(t, 4))) return draw_scalar(t, info, dwords);
  bool agpr = !(places & ISA_IN_VGPR) ||
              ((places & ISA_IN_AGPR) && chip_has(t->chip, FEATURE_AGPRS) && sometimes(t, 3));
  unsigned index = draw(t, sometimes(t, 3) ? 224 : 96);
  if (chip_has(t->chip, FEATURE_ALIGNED_VGPRS) && dwords > 1) index &= ~1U;
  return isa_register((agpr ? REG_AGPR0 : REG_VGPR0) + index, dwords);
}

/* LLVM has a notation for the high half of a 16-bit operand only on some chips, and only in a VGPR. */
static bool may_draw_high_half(tester *t, const isa_inst *inst, const isa_operand *operand, unsigned type) {
  const isa_info *info = isa_info_of(inst->op);
  if (strstr(isa_name(inst->op), "scalef32"))
    return operand != inst->defs ? info->srcs[0].type == ISA_B32 : type == ISA_B16;
  if (info->format == ISA_VOP3P) return !(info->traits & ISA_DOT) || !chip_has(t->chip, FEATURE_AGPRS);
  if (type > ISA_BF16) return false;
  if (chip_has(t->chip, FEATURE_TRUE16_SYNTAX))
    return operand->kind == ISA_REGISTER && operand->reg >= REG_VGPR0;
  return (info->traits & ISA_TAKES_OPSEL) && inst->form != ISA_E32;
}

static void draw_modifiers(tester *t, const isa_inst *inst, isa_operand *operand, unsigned type,
                           uint32_t others) {
  const isa_info *info = isa_info_of(inst->op);
  if (type == ISA_MASK || (info->traits & ISA_MATRIX) || strstr(isa_name(inst->op), "accvgpr")) return;
  if (inst->op == ISA_V_LDEXP_F16 && isa_is_constant(operand)) others &= ~(uint32_t)ISA_SEXT;
  if (may_draw_high_half(t, inst, operand, type)) others |= ISA_HIGH_HALF;
  if (info->format == ISA_VOP3P && operand != inst->defs && !(info->traits & ISA_DOT))
    others |= info->traits & ISA_MIXED ? ISA_MIX_F16 : ISA_HIGH_FROM_LOW;
  operand->modifiers = (uint8_t)some_bits(t, others, 4);
  if (inst->form == ISA_SDWA && !t->plain) operand->select = (uint8_t)draw(t, ISA_WORD1 + 1);
}

static void draw_alu_operands(tester *t, isa_inst *inst) {
  const isa_info *info = isa_info_of(inst->op);
  bool sdwa = inst->form == ISA_SDWA, vector = info->format >= ISA_VALU && info->format != ISA_EXPORT;
  for (unsigned i = 0; i < info->def_count; i++)
    inst->defs[i] = draw_operand(t, &info->defs[i], isa_def_dwords(t->chip, t->wave_size, inst, i));
  if (vector && info->def_count)
    draw_modifiers(t, inst, &inst->defs[0], info->defs[0].type,
                   sdwa ? draw(t, 2) ? ISA_SEXT : ISA_PRESERVE : 0);
  for (unsigned i = 0; i < info->src_count; i++) {
    isa_operand *src = &inst->srcs[i];
    *src = draw_operand(t, &info->srcs[i], isa_src_dwords(t->chip, t->wave_size, inst, i));
    uint32_t signs = info->format == ISA_VOP3P ? ISA_NEG | ISA_ABS | ISA_NEG_HIGH : ISA_NEG | ISA_ABS;
    if (vector && inst->form != ISA_DUAL)
      draw_modifiers(t, inst, src, info->srcs[i].type,
                     inst->form == ISA_E32          ? 0
                     : info->float_sources >> i & 1 ? signs
                     : sdwa                         ? ISA_SEXT
                                                    : 0);
    if ((info->traits & ISA_TIED) && i + 1 == info->src_count) {
      *src = isa_register(inst->defs[0].reg, inst->defs[0].dwords);
      if (info->srcs[i].type <= ISA_BF16) src->modifiers = inst->defs[0].modifiers & ISA_HIGH_HALF;
    }
  }
}

static void draw_second_of_pair(tester *t, isa_inst *inst) {
  isa_inst second = {.op = inst->op, .form = ISA_DUAL};
  do inst->op = (uint16_t)draw(t, ISA_OP_COUNT);
  while (!isa_can_lead_dual(t->chip, inst->op));
  draw_alu_operands(t, &second);
  inst->dual_op = second.op;
  inst->defs[1] = second.defs[0];
  memcpy(inst->srcs + ISA_DUAL_SRCS, second.srcs, ISA_DUAL_SRCS * sizeof *second.srcs);
}

static void draw_alu(tester *t, isa_inst *inst) {
  if (inst->form == ISA_DUAL) draw_second_of_pair(t, inst);
  const isa_info *info = isa_info_of(inst->op);
  if ((info->traits & ISA_MATRIX) && chip_has(t->chip, FEATURE_AGPRS)) {
    bool has_formats = !info->srcs[0].dwords;
    inst->matrix.cbsz = (uint8_t)draw(t, 5);
    inst->matrix.abid = has_formats ? 0 : (uint8_t)draw(t, 16);
    inst->matrix.blgp = info->traits & ISA_TIED ? 0 : (uint8_t)draw(t, has_formats ? 5 : 8);
  }
  draw_alu_operands(t, inst);
  if (inst->form == ISA_E64 || inst->form == ISA_SDWA || inst->form >= ISA_E64_DPP) {
    inst->flags = some_bits(t, ISA_CLAMP, 3);
    if ((info->traits & ISA_TAKES_OMOD) && sometimes(t, 3)) inst->omod = (uint8_t)draw(t, 4);
  }
  if (inst->form >= ISA_DPP && inst->form <= ISA_E64_DPP8) {
    bool eight = inst->form == ISA_DPP8 || inst->form == ISA_E64_DPP8;
    inst->dpp.control = draw(t, eight ? 1 << 24 : 0x170);
    inst->dpp.row_mask = eight ? 0 : (uint8_t)draw(t, 16);
    inst->dpp.bank_mask = eight ? 0 : (uint8_t)draw(t, 16);
  }
  if (inst->form >= ISA_DPP || (info->traits & ISA_CROSS_LANE))
    inst->flags |= some_bits(t, ISA_BOUND_CTRL | ISA_FETCH_INACTIVE, 3);
  if (info->format == ISA_VINTRP || inst->op == ISA_LDS_PARAM_LOAD) {
    inst->interp.attribute = (uint8_t)draw(t, 32);
    inst->interp.channel = (uint8_t)draw(t, 4);
  }

  if (info->format == ISA_VINTERP) inst->interp.wait_exp = (uint8_t)draw(t, 8);
  if (info->format == ISA_LDSDIR) inst->interp.wait_vdst = (uint8_t)draw(t, 16);
  if (info->format == ISA_EXPORT) {
    inst->flags = some_bits(t, ISA_DONE | ISA_VALID_MASK | ISA_COMPRESSED | ISA_ROW, 3);
    for (unsigned i = 0; i < 4; i++)
      if (sometimes(t, 3)) inst->srcs[i] = (isa_operand){0};
  }
}

static void draw_image(tester *t, isa_inst *inst) {
  const isa_info *info = isa_info_of(inst->op);
  inst->image.dim = (uint8_t)draw(t, 8);
  inst->image.dmask = (uint8_t)(info->image & ISA_IMAGE_GATHER ? 1U << draw(t, 4) : 1 + draw(t, 15));
  inst->flags = some_bits(t, ISA_UNORM | ISA_A16 | ISA_ARRAY | ISA_LWE, 4);
  if (info->image || info->srcs[ISA_SAMPLER].type) inst->image.dim %= 6;
  if (inst->op == ISA_IMAGE_MSAA_LOAD || inst->op == ISA_IMAGE_MSAA_LOAD_X) inst->image.dim |= 6;
  if (inst->op == ISA_IMAGE_SAMPLE || inst->op == ISA_IMAGE_LOAD)
    inst->flags |= some_bits(t, ISA_D16 | ISA_TFE, 3);
  if (info->traits & ISA_ATOMIC) inst->image.dmask = info->traits & ISA_COMPARE_SWAP ? 3 : 1;
  if (info->image & ISA_IMAGE_BVH) {
    inst->flags &= info->defs[0].dwords == 4 ? ISA_A16 : 0;
    inst->cache = inst->image.dim = 0;
  }
  inst->image.address_count = (uint8_t)isa_image_address_dwords(t->chip, inst);
  unsigned reg = REG_VGPR0 + 2 * draw(t, 60);
  for (unsigned i = 0; i < inst->image.address_count; i++) {
    if (i && sometimes(t, 4)) reg += 7;
    inst->image.addresses[i] = (uint16_t)reg++;
  }
}

static uint8_t draw_cache(tester *t, const isa_info *info) {
  if (!(info->traits & (ISA_LOADS | ISA_STORES)) || info->format == ISA_DS || t->plain) return 0;
  bool atomic = info->traits & ISA_ATOMIC;
  /* LLVM refuses a returning non-temporal atomic of system scope. */
  if (chip_has(t->chip, FEATURE_CACHE_SCOPES)) {
    if (atomic && draw(t, 2)) return ISA_HINT_ATOMIC_NT;
    unsigned hint = atomic ? 0 : draw(t, 7);
    return (uint8_t)(hint | draw(t, 4) * ISA_SCOPE_SE);
  }
  /* It also drops dlc and scc from some atomics. */
  return (uint8_t)some_bits(t, atomic ? ISA_SLC : ISA_GLC | ISA_SLC | ISA_DLC | ISA_SCC, 3);
}

static void draw_offset(tester *t, isa_inst *inst) {
  static const uint8_t accesses[] = {[ISA_SMEM] = ACCESS_SMEM_BUFFER, [ISA_DS] = ACCESS_DS,
                                     [ISA_FLAT] = ACCESS_FLAT,        [ISA_GLOBAL] = ACCESS_GLOBAL,
                                     [ISA_SCRATCH] = ACCESS_SCRATCH,  [ISA_MUBUF] = ACCESS_BUFFER,
                                     [ISA_MTBUF] = ACCESS_BUFFER};
  const isa_info *info = isa_info_of(inst->op);
  if (!(info->traits & (ISA_LOADS | ISA_STORES)) || !sometimes(t, 2)) return;
  bool scalar_pointer = info->format == ISA_SMEM && info->srcs[ISA_BASE].dwords == 2;
  chip_offsets range = t->chip->offsets[scalar_pointer ? ACCESS_SMEM : accesses[info->format]];
  inst->offset = draw(t, 2) ? draw(t, 2) ? range.min : range.max : (int32_t)draw(t, 256);
  if (info->traits & ISA_TWO_OFFSETS) inst->offset1 = (uint8_t)draw(t, 256);
}

static void draw_memory(tester *t, isa_inst *inst) {
  const isa_info *info = isa_info_of(inst->op);
  inst->cache = draw_cache(t, info);
  if (info->format == ISA_IMAGE)
    draw_image(t, inst);
  else
    draw_offset(t, inst);
  if (info->format >= ISA_MUBUF && info->srcs[ISA_ADDRESS].type)
    inst->flags = sometimes(t, 4) ? ISA_ADDR64 : some_bits(t, ISA_OFFEN | ISA_IDXEN, 2);
  if (inst->op == ISA_BUFFER_LOAD_B32) inst->flags |= some_bits(t, draw(t, 2) ? ISA_TFE : ISA_TO_LDS, 2);
  if (inst->op == ISA_BUFFER_STORE_LDS_B32) inst->flags = ISA_TO_LDS;
  bool may_use_gds = info->format == ISA_DS && (info->traits & ISA_STORES) && chip_has(t->chip, FEATURE_GDS);
  if ((info->traits & ISA_NEEDS_GDS) || (may_use_gds && sometimes(t, 4))) inst->flags = ISA_GDS;
  /* Backwards, since the base decides the size of the address. */
  for (unsigned i = info->src_count; i--;)
    if (i >= ISA_DATA || !sometimes(t, 3))
      inst->srcs[i] = draw_operand(t, &info->srcs[i], isa_src_dwords(t->chip, t->wave_size, inst, i));
  if (t->plain && info->format == ISA_SCRATCH) inst->srcs[ISA_BASE] = (isa_operand){0};
  inst->defs[0] = draw_operand(t, &info->defs[0], isa_def_dwords(t->chip, t->wave_size, inst, 0));
  if (!(info->traits & ISA_ATOMIC) || info->format == ISA_DS) return;
  if (info->format == ISA_SMEM || info->format >= ISA_MUBUF) inst->defs[0].reg = inst->srcs[ISA_DATA].reg;
  /* LLVM cannot return these in an AGPR. */
  if (draw(t, 2) || ((inst->op == ISA_GLOBAL_ATOMIC_PK_ADD_F16 || inst->op == ISA_GLOBAL_ATOMIC_ADD_F32) &&
                     inst->defs[0].reg >= REG_AGPR0))
    inst->defs[0] = (isa_operand){0};
}

static isa_inst draw_inst(tester *t, isa_op op, isa_form form) {
  static const unsigned immediate_counts[] = {
      [ISA_IMM_NONE] = 1,          [ISA_IMM_NUMBER] = 16,    [ISA_IMM_OPTIONAL] = 4,  [ISA_IMM_MESSAGE] = 12,
      [ISA_IMM_DELAY] = 1 << 11,   [ISA_IMM_GPR_INDEX] = 16, [ISA_IMM_PARAMETER] = 3, [ISA_IMM_EXPORT] = 9,
      [ISA_IMM_TRUTH_TABLE] = 256, [ISA_IMM_INDEX_KEY] = 1,  [ISA_IMM_BYTE] = 4};
  const isa_info *info = isa_info_of(op);
  unsigned count = immediate_counts[info->immediate];
  isa_inst inst = {
      .op = (uint16_t)op, .form = (uint8_t)form, .imm = (int32_t)draw(t, count ? count : 1 << 16)};
  if (info->immediate == ISA_IMM_WAITCNT && draw(t, 4))
    inst.imm = isa_pack_waitcnt(t->chip, isa_unpack_waitcnt(t->chip, (uint16_t)inst.imm));
  if (info->format >= ISA_SMEM)
    draw_memory(t, &inst);
  else
    draw_alu(t, &inst);
  /* These take less than their operand's description allows. */
  if (op >= ISA_S_WAITCNT_VSCNT && op <= ISA_S_WAITCNT_LGKMCNT) inst.srcs[0] = isa_register(REG_NULL, 1);
  if (strstr(isa_name(op), "s_barrier_") || op == ISA_S_GET_BARRIER_STATE)
    if (info->src_count) inst.srcs[0] = draw(t, 2) ? isa_register(REG_M0, 1) : isa_constant(draw(t, 16));
  return inst;
}

/* ---- Checks ---- */

static char *text_of(tester *t, const isa_inst *inst) {
  buffer text = {.arena = &t->job.arena};
  isa_print(&text, t->chip, inst, NULL);
  return text.bytes;
}

static bool encodes_as(tester *t, const isa_inst *inst, const sample *s) {
  uint32_t words[ISA_MAX_WORDS];
  return isa_try_encode(t->chip, inst, words, NULL) == s->word_count &&
         memcmp(words, s->words, sizeof *words * s->word_count) == 0;
}

/* Without a dimension, the size of an image address is not encoded. */
static bool words_say_all(tester *t, const isa_inst *inst) {
  return isa_info_of(inst->op)->format != ISA_IMAGE || chip_has(t->chip, FEATURE_IMAGE_DIM);
}

static void check_round_trip(tester *t, const sample *s) {
  isa_inst again;
  size_t size = sizeof *s->words * s->word_count;
  if (isa_decode(t->chip, t->wave_size, s->words, size - 1, &again))
    fail(t, s->text, "decodes when cut short");
  if (isa_decode(t->chip, t->wave_size, s->words, size, &again) != size)
    fail(t, s->text, "does not decode");
  else if (!encodes_as(t, &again, s) ||
           (words_say_all(t, &again) && strcmp(text_of(t, &again), s->text) != 0))
    fail(t, s->text, arena_format(&t->job.arena, "decodes as %s", text_of(t, &again)));
  isa_statement parsed;
  if (!isa_try_parse(t->chip, t->wave_size, s->text, strlen(s->text), &parsed))
    fail(t, s->text, arena_format(&t->job.arena, "does not parse: %s", parsed.problem));
  else if (!encodes_as(t, &parsed.inst, s))
    fail(t, s->text, arena_format(&t->job.arena, "does not parse right: %s", text_of(t, &parsed.inst)));
}

static void add_samples(tester *t, isa_op op, isa_form form) {
  const char *problem = NULL;
  unsigned made = 0;
  for (unsigned tries = 0; made < t->variants && tries < 100 * t->variants; tries++) {
    t->plain = made == 0 && tries < 50;
    isa_inst inst = draw_inst(t, op, form);
    sample s = {0};
    s.word_count = isa_try_encode(t->chip, &inst, s.words, &problem);
    if (!s.word_count) continue;
    s.text = text_of(t, &inst);
    check_round_trip(t, &s);
    vec_push(&t->job.arena, t->samples, s);
    made++;
  }
  if (!made) fail(t, isa_name(op), problem);
}

static void compare_encoding(tester *t, const sample *s, const char *theirs) {
  buffer ours = {.arena = &t->job.arena};
  for (unsigned i = 0; i < 4 * s->word_count; i++)
    buffer_printf(&ours, "%c0x%02x", i ? ',' : '[', s->words[i / 4] >> i % 4 * 8 & 0xff);
  buffer_puts(&ours, "]");
  if (strcmp(ours.bytes, theirs) != 0)
    fail(t, s->text, arena_format(&t->job.arena, "is %s, but llvm-mc makes %s", ours.bytes, theirs));
}

/* Each statement has a label, since one that is refused leaves nothing in the listing. */
static void read_listing(tester *t, FILE *listing, const char *path) {
  bool *answered = arena_new(&t->job.arena, bool, t->samples.count);
  unsigned long index = 0;
  for (char line[1024]; fgets(line, sizeof line, listing);) {
    line[strcspn(line, "\n")] = 0;
    const char *encoding = strstr(line, "; encoding: "), *error = strstr(line, "error: ");
    if (line[0] == 'L' && line[strlen(line) - 1] == ':') index = strtoul(line + 1, NULL, 10);
    bool located = error && strncmp(line, path, strlen(path)) == 0;
    unsigned long about = located ? strtoul(line + strlen(path) + 1, NULL, 10) - 1 : index;
    if ((!encoding && !located) || about >= t->samples.count) continue;
    answered[about] = true;
    if (encoding)
      compare_encoding(t, &t->samples.at[about], encoding + strlen("; encoding: "));
    else
      fail(t, t->samples.at[about].text, error);
  }
  for (unsigned i = 0; i < t->samples.count; i++)
    if (!answered[i]) fail(t, t->samples.at[i].text, "llvm-mc gave no answer");
}

static void check_with_llvm(tester *t) {
  const char *directory = getenv("TMPDIR"), *program = getenv("LLVM_MC");
  char *path = arena_format(&t->job.arena, "%s/wavekiln-isa-XXXXXX", directory ? directory : "/tmp");
  FILE *source = fdopen(mkstemp(path), "w");
  if (!source) job_fail(&t->job, "cannot create %s", path);
  for (unsigned i = 0; i < t->samples.count; i++) fprintf(source, "L%u: %s\n", i, t->samples.at[i].text);
  fclose(source);
  /* The listing follows the errors, so that their lines do not mix. */
  char *command =
      arena_format(&t->job.arena,
                   "%s -triple=amdgcn -mcpu=%s -mattr=+wavefrontsize%u -show-encoding '%s' 3>&1 >'%s.out' "
                   "2>&3; cat '%s.out'; rm -f '%s.out'",
                   program ? program : "llvm-mc-22", t->chip->name, t->wave_size, path, path, path, path);
  FILE *listing = popen(command, "r");
  if (!listing) job_fail(&t->job, "cannot run llvm-mc");
  read_listing(t, listing, path);
  pclose(listing);
  unlink(path);
}

static void check_chip(job *j, void *data) {
  tester *t = data;
  (void)j;
  for (unsigned op = 1; op < ISA_OP_COUNT; op++) {
    bool has_forms = isa_has_form(t->chip, op, ISA_E32) || isa_has_form(t->chip, op, ISA_E64);
    for (unsigned form = has_forms; form < ISA_FORM_COUNT; form++)
      if (isa_has_form(t->chip, op, form) && (form != ISA_DUAL || t->wave_size == 32))
        add_samples(t, op, form);
  }
  check_with_llvm(t);
  printf("%s wave%u: %u instructions, %u failures\n", t->chip->name, t->wave_size, t->samples.count,
         t->failures);
}

static bool chip_passes(const char *name, unsigned wave_size) {
  const char *variants = getenv("ISA_TEST_VARIANTS");
  tester t = {.chip = chip_find(name), .wave_size = wave_size, .seed = wave_size};
  if (!t.chip) return false;
  if (!chip_has_wave_size(t.chip, wave_size)) return true;
  t.variants = variants ? (unsigned)strtoul(variants, NULL, 10) : 3;
  job_init(&t.job, allocator_default());
  if (!job_run(&t.job, check_chip, &t)) fail(&t, "the test", t.job.message);
  job_end(&t.job);
  return !t.failures;
}

int main(int argc, char **argv) {
  static const char *const defaults[] = {"gfx600",       "gfx700",         "gfx803",  "gfx900",  "gfx904",
                                         "gfx906",       "gfx908",         "gfx90a",  "gfx942",  "gfx950",
                                         "gfx9-generic", "gfx9-4-generic", "gfx1010", "gfx1011", "gfx1013",
                                         "gfx1030",      "gfx1100",        "gfx1150", "gfx1200"};
  unsigned count = argc > 1 ? (unsigned)argc - 1 : COUNT_OF(defaults);
  bool passed = true;
  for (unsigned i = 0; i < count; i++)
    for (unsigned wave_size = 32; wave_size <= 64; wave_size *= 2)
      passed &= chip_passes(argc > 1 ? argv[i + 1] : defaults[i], wave_size);
  return !passed;
}
