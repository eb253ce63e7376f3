/* The .amdhsa_kernel block, from which a kernel's descriptor is made. */
#include "assembler/internal.h"
#include "object/listing.h"

/* Settings that are not fields, but decide the register counts. */
enum {
  NEXT_VGPR,
  NEXT_SGPR,
  ACCUM_OFFSET,
  RESERVE_VCC,
  RESERVE_FLAT_SCRATCH,
  RESERVE_XNACK,
  USER_SGPRS,
  AMOUNT_COUNT
};

static const char *const amount_names[AMOUNT_COUNT] = {
    "next_free_vgpr",       "next_free_sgpr",     "accum_offset",   "reserve_vcc",
    "reserve_flat_scratch", "reserve_xnack_mask", "user_sgpr_count"};

enum { NOT_GIVEN = UINT16_MAX };

void asm_read_kernel(assembler *a) {
  const char *name = asm_scan_name(a, &a->s);
  asm_kernel kernel = {asm_symbol_named(a, name), asm_symbol_named(a, arena_format(a->arena, "%s.kd", name)),
                       .line = a->job->line};
  if (a->section->role != ROLE_CONTENT || a->section->kind == OBJECT_ZEROS ||
      a->section->size % sizeof(descriptor))
    job_fail(a->job, "a descriptor must be at a multiple of 64 bytes in a section of data");
  asm_define_label(a, kernel.descriptor);
  asm_extend(a, sizeof(descriptor));
  a->section->align = MAX(a->section->align, sizeof(descriptor));
  while (asm_next_line(a)) {
    scan_word word = scan_name(&a->s);
    if (word_is(word, ".end_amdhsa_kernel")) {
      vec_push(a->arena, a->kernels, kernel);
      return;
    }
    if (!word.length) continue;
    if (!word_drop_prefix(&word, ".amdhsa_")) job_fail(a->job, "expected an .amdhsa_ directive");
    asm_setting setting = {word, asm_scan_expression(a)};
    vec_push(a->arena, kernel.settings, setting);
  }
  job_fail(a->job, "expected .end_amdhsa_kernel");
}

static descriptor default_descriptor(const chip *c) {
  descriptor d = {0};
  descriptor_set(&d, KD_DENORM_MODE_16_64, 3);
  descriptor_set(&d, KD_GROUP_ID_X, 1);
  descriptor_set(&d, KD_DX10_CLAMP, chip_has(c, FEATURE_IEEE_MODE));
  descriptor_set(&d, KD_IEEE_MODE, chip_has(c, FEATURE_IEEE_MODE));
  descriptor_set(&d, KD_WGP_MODE, chip_has(c, FEATURE_WGP));
  descriptor_set(&d, KD_MEMORY_ORDERED, chip_has(c, FEATURE_WGP));
  descriptor_set(&d, KD_FORWARD_PROGRESS, chip_has(c, FEATURE_WGP));
  descriptor_set(&d, KD_WAVE32, c->default_wave_size == 32);
  return d;
}

static void apply_setting(assembler *a, const asm_setting *setting, descriptor *d, uint32_t *amounts) {
  const char *name = arena_string(a->arena, setting->name.text, setting->name.length);
  descriptor_field field;
  for (unsigned i = 0; i < AMOUNT_COUNT; i++) {
    if (strcmp(name, amount_names[i]) != 0) continue;
    amounts[i] = (uint32_t)asm_number(a, &setting->value, REG_COUNT);
    return;
  }
  if (listing_descriptor_field(a->o->chip, name, &field)) {
    descriptor_set(d, field, (uint32_t)asm_number(a, &setting->value, descriptor_max(field)));
    return;
  }
  bool is_off = asm_number(a, &setting->value, UINT64_MAX) == 0;
  if (!is_off || (strcmp(name, "tg_split") != 0 && strcmp(name, "shared_vgpr_count") != 0))
    job_fail(a->job, ".amdhsa_%s is not supported on %s", name, a->o->chip->name);
}

static void set_count(assembler *a, descriptor *d, descriptor_field field, uint32_t count, unsigned granule,
                      const char *what) {
  uint64_t blocks = divide_up(MAX(count, 1), granule) - 1;
  if (blocks > descriptor_max(field)) job_fail(a->job, "the kernel has too many %s", what);
  descriptor_set(d, field, (uint32_t)blocks);
}

static void set_user_sgprs(assembler *a, descriptor *d, uint32_t given) {
  uint32_t pairs = descriptor_get(d, KD_USER_DISPATCH_PTR) + descriptor_get(d, KD_USER_QUEUE_PTR) +
                   descriptor_get(d, KD_USER_KERNARG_PTR) + descriptor_get(d, KD_USER_DISPATCH_ID) +
                   descriptor_get(d, KD_USER_FLAT_SCRATCH_INIT) +
                   2 * descriptor_get(d, KD_USER_PRIVATE_SEGMENT_BUFFER);
  uint32_t needed =
      2 * pairs + descriptor_get(d, KD_USER_PRIVATE_SEGMENT_SIZE) + descriptor_get(d, KD_PRELOAD_DWORDS);
  if (given < needed) job_fail(a->job, "the kernel enables %u user SGPRs, but counts %u", needed, given);
  set_count(a, d, KD_USER_SGPR_COUNT, (given == NOT_GIVEN ? needed : given) + 1, 1, "user SGPRs");
}

static void set_counts(assembler *a, descriptor *d, const uint32_t *amounts) {
  const chip *c = a->o->chip;
  bool has_agprs = chip_has(c, FEATURE_UNIFIED_AGPRS);
  for (unsigned i = NEXT_VGPR; i <= (has_agprs ? ACCUM_OFFSET : NEXT_SGPR); i++)
    if (amounts[i] == NOT_GIVEN) job_fail(a->job, "the kernel lacks .amdhsa_%s", amount_names[i]);
  const chip_registers *vgprs = chip_vgprs(c, descriptor_get(d, KD_WAVE32) ? 32 : 64);
  if (amounts[NEXT_VGPR] > (has_agprs ? vgprs->per_simd : vgprs->limit))
    job_fail(a->job, "the kernel has too many VGPRs");
  set_count(a, d, KD_VGPR_BLOCKS, amounts[NEXT_VGPR], vgprs->encoding_granule, "VGPRs");
  if (has_agprs) set_count(a, d, KD_AGPR_OFFSET, amounts[ACCUM_OFFSET], 4, "VGPRs before its AGPRs");
  unsigned sgprs =
      amounts[NEXT_SGPR] +
      chip_extra_sgprs(c, amounts[RESERVE_VCC], amounts[RESERVE_FLAT_SCRATCH], amounts[RESERVE_XNACK]);
  if (chip_has(c, FEATURE_SGPR_INIT_BUG)) sgprs = c->sgprs.limit;
  if (c->sgprs.per_simd) set_count(a, d, KD_SGPR_BLOCKS, sgprs, c->sgprs.encoding_granule, "SGPRs");
  set_user_sgprs(a, d, amounts[USER_SGPRS]);
}

/* The descriptor is as visible as the kernel was declared, and the kernel itself at most protected, so that
 * the distance between them is known when linking. */
void asm_finish_kernel(assembler *a, const asm_kernel *kernel) {
  uint32_t amounts[AMOUNT_COUNT] = {NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, true, true, object_may_replay(a->o),
                                    NOT_GIVEN};
  descriptor d = default_descriptor(a->o->chip);
  vec_each(setting, kernel->settings) apply_setting(a, setting, &d, amounts);
  a->job->line = kernel->line;
  set_counts(a, &d, amounts);
  object_symbol *code = &kernel->symbol->as_is, *record = &kernel->descriptor->as_is;
  if (kernel->symbol->state != STATE_LABEL || code->kind != OBJECT_SYMBOL_FUNCTION)
    job_fail(a->job, "the kernel '%s' is not a label whose .type is @function", code->name);
  memcpy(kernel->descriptor->section->bytes.bytes + record->value, &d, sizeof d);
  record->kind = OBJECT_SYMBOL_VARIABLE;
  record->size = sizeof d;
  record->linkage = code->linkage;
  record->visibility = code->visibility;
  if (code->visibility == IR_VISIBLE_DEFAULT) code->visibility = IR_VISIBLE_PROTECTED;
}
