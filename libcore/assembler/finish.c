/* What is left once every label is known: fixups, and the object's own tables. */
#include "assembler/internal.h"

static bool is_temporary(const asm_symbol *symbol) { return strncmp(symbol->as_is.name, ".L", 2) == 0; }

static void add_sections(assembler *a) {
  vec_each(it, a->sections) {
    asm_section *section = *it;
    if (section->role != ROLE_CONTENT) continue;
    if (section->kind != OBJECT_ZEROS) buffer_puts(&section->bytes, "");
    section->index = (int32_t)a->o->sections.count;
    vec_push(a->arena, a->o->sections,
             (object_section){section->name, section->kind, section->size, section->align,
                              .bytes = (uint8_t *)section->bytes.bytes});
  }
}

/* A function that is given no size runs up to the next one. */
static uint64_t size_of(const assembler *a, const asm_symbol *symbol) {
  uint64_t end = symbol->section->size;
  if (symbol->as_is.kind != OBJECT_SYMBOL_FUNCTION || symbol->has_size) return symbol->as_is.size;
  job_poll(a->job);
  vec_each(it, a->symbols) {
    const asm_symbol *other = *it;
    if (other->section == symbol->section && other->as_is.kind && other->as_is.value > symbol->as_is.value)
      end = MIN(end, other->as_is.value);
  }
  return end - symbol->as_is.value;
}

static void add_symbol(assembler *a, asm_symbol *symbol) {
  object_symbol entry = symbol->as_is;
  entry.section = symbol->state == STATE_NUMBER ? OBJECT_ABSOLUTE
                  : symbol->state == STATE_LDS  ? OBJECT_LDS
                                                : OBJECT_UNDEFINED;
  if (symbol->state == STATE_UNDEFINED && entry.linkage == IR_LINK_INTERNAL) entry.linkage = IR_LINK_EXTERNAL;
  if (symbol->state == STATE_LABEL) {
    entry.section = symbol->section->index;
    if (entry.value > symbol->section->size || entry.size > symbol->section->size - entry.value)
      job_fail(a->job, "'%s' does not lie within its section", entry.name);
    entry.size = size_of(a, symbol);
  }
  symbol->index = object_add_symbol(a->o, entry);
}

static void add_symbols(assembler *a) {
  vec_each(it, a->symbols) {
    asm_symbol *symbol = *it;
    bool is_local = symbol->as_is.linkage == IR_LINK_INTERNAL;
    bool is_dropped = symbol->state == STATE_LABEL && symbol->section->role != ROLE_CONTENT;
    /* An undefined symbol that was never declared is added if a relocation needs it. */
    if (!is_dropped && !(is_local && (is_temporary(symbol) || symbol->state == STATE_UNDEFINED)))
      add_symbol(a, symbol);
  }
}

static uint32_t section_symbol(assembler *a, asm_section *section) {
  if (section->role != ROLE_CONTENT)
    job_fail(a->job, "the section %s is not part of the object", section->name);
  if (section->symbol == OBJECT_NO_SYMBOL)
    section->symbol = object_add_symbol(a->o, (object_symbol){section->name, OBJECT_SYMBOL_SECTION,
                                                              IR_LINK_INTERNAL, .section = section->index});
  return section->symbol;
}

/* As with llvm-mc, a local label is reached from the start of its section. */
static void add_relocation(assembler *a, asm_section *section, uint64_t offset, asm_value value) {
  asm_symbol *symbol = value.symbol;
  object_relocation r = {offset, (int64_t)value.number, OBJECT_NO_SYMBOL, value.kind};
  if (section->role != ROLE_CONTENT) job_fail(a->job, "the section %s cannot hold addresses", section->name);
  if (object_is_r600(a->o) && r.kind != RELOC_ABS32)
    job_fail(a->job, "the chip has only 32-bit absolute addresses");
  if (value.plus && (!symbol || symbol->index == OBJECT_NO_SYMBOL ||
                     (symbol->as_is.linkage == IR_LINK_INTERNAL && !relocation_uses_got(r.kind)))) {
    if (relocation_uses_got(r.kind)) job_fail(a->job, "a temporary label has no entry in the offset table");
    r.symbol = section_symbol(a, value.plus);
  } else {
    if (is_temporary(symbol) && symbol->state == STATE_UNDEFINED)
      job_fail(a->job, "'%s' is not defined", symbol->as_is.name);
    if (symbol->index == OBJECT_NO_SYMBOL) add_symbol(a, symbol);
    r.symbol = symbol->index;
    if (value.plus) r.addend = (int64_t)(value.number - symbol->as_is.value);
  }
  vec_push(a->arena, a->o->sections.at[section->index].relocations, r);
}

static void store_number(assembler *a, const asm_fixup *fixup, uint64_t number) {
  unsigned bits = 8 * fixup->bytes;
  bool fits_signed = (uint64_t)sign_extend(number, bits) == number;
  if (!fits_signed && (fixup->use == USE_BRANCH || number > low_bits(bits)))
    job_fail(a->job,
             fixup->use == USE_BRANCH ? "the target is too far away" : "the value does not fit its field");
  object_store((uint8_t *)fixup->expression.section->bytes.bytes + fixup->offset, fixup->bytes, number);
}

static object_relocation_kind implied_kind(const asm_fixup *fixup, asm_value value) {
  bool relative = value.minus;
  /* As with llvm-mc, a bare symbol in an instruction is relative, but for the two that a driver defines. */
  if (fixup->use == USE_LITERAL)
    return value.symbol &&
                   strstr(value.symbol->as_is.name, "SCRATCH_RSRC_DWORD") == value.symbol->as_is.name &&
                   !relative
               ? RELOC_ABS32_LO
               : RELOC_REL32;
  if (fixup->use == USE_BRANCH) return RELOC_REL16;
  if (fixup->bytes == 8) return relative ? RELOC_REL64 : RELOC_ABS64;

  return relative ? RELOC_REL32 : RELOC_ABS32;
}

static void apply_fixup(assembler *a, const asm_fixup *fixup) {
  asm_section *section = fixup->expression.section;
  a->is_branching = fixup->use == USE_BRANCH;
  asm_value value = asm_evaluate(a, &fixup->expression);
  if (fixup->offset > section->bytes.size || fixup->bytes > section->bytes.size - fixup->offset)
    job_fail(a->job, "the place lies outside its section");
  if (fixup->use == USE_BRANCH && value.plus == section && !value.minus && !value.kind) {
    if ((value.number - fixup->offset) % 4) job_fail(a->job, "the target is not at a multiple of four bytes");
    store_number(a, fixup, (uint64_t)((int64_t)(value.number - fixup->offset - 4) / 4));
    return;
  }
  bool has_address = value.symbol || value.plus;
  if (!has_address && !value.minus && fixup->use != USE_RELOCATION) {
    store_number(a, fixup, value.number);
    return;
  }
  if (!has_address || (value.minus && (value.minus != section || value.kind)))
    job_fail(a->job, "no relocation can give this value");
  if (value.minus) value.number += fixup->offset;
  if (!value.kind) value.kind = implied_kind(fixup, value);
  if (relocation_bytes(value.kind) != fixup->bytes) job_fail(a->job, "the address does not fit its field");
  add_relocation(a, section, fixup->offset, value);
}

static const buffer *bytes_with_role(const assembler *a, asm_role role) {
  static const buffer empty;
  vec_each(section, a->sections)
    if ((*section)->role == role) return &(*section)->bytes;
  return &empty;
}

/* The section has one note: three words of header, the owner's name, and the body. */
static void read_our_note(assembler *a, const buffer *note) {
  const uint8_t *bytes = (const uint8_t *)note->bytes;
  size_t body = 12 + align_up(sizeof OBJECT_NOTE_OWNER, 4);
  if (note->size < body || object_load(bytes + 4, 4) > note->size - body ||
      object_load(bytes + 8, 4) != ELF_NOTE_OURS)
    job_fail(a->job, "the section " OBJECT_NOTE_SECTION " does not hold Wavekiln's note");
  notes_read_ours(a->o, bytes + body, object_load(bytes + 4, 4));
}

static void read_functions(assembler *a) {
  const buffer *config = bytes_with_role(a, ROLE_CONFIG), *note = bytes_with_role(a, ROLE_NOTE);
  container_read(a->o, (const uint8_t *)config->bytes, config->size);
  if (a->metadata.size) notes_read_hsa(a->o, (const uint8_t *)a->metadata.bytes, a->metadata.size);
  if (note->size) read_our_note(a, note);
  if (a->has_pal_metadata && !note->size)
    job_fail(a->job, "PAL metadata can be made only from Wavekiln's note");
  vec_each(f, a->o->functions)
    if (!f->described) f->own = f->total;
  object_sum_described(a->o);
}

/* Evaluating may add symbols, so this counts rather than iterates. */
static void settle_symbols(assembler *a) {
  for (uint32_t i = 0; i < a->symbols.count; i++) {
    asm_symbol *symbol = a->symbols.at[i];
    if (symbol->state == STATE_PENDING) asm_settle(a, symbol);
  }
  vec_each(fixup, a->fixups) {
    if (fixup->use != USE_SIZE) continue;
    fixup->symbol->as_is.size = asm_number(a, &fixup->expression, OBJECT_MAX_SIZE);
    fixup->symbol->has_size = true;
  }
}

void asm_finish(assembler *a) {
  settle_symbols(a);
  vec_each(kernel, a->kernels) asm_finish_kernel(a, kernel);
  a->job->line = 0;
  add_sections(a);
  add_symbols(a);
  vec_each(fixup, a->fixups)
    if (fixup->use != USE_SIZE) apply_fixup(a, fixup);
  a->job->line = 0;
  vec_each(kernel, a->kernels) {
    asm_symbol *code = kernel->symbol;
    uint64_t field = sizeof(uint32_t) * DESCRIPTOR_ENTRY_OFFSET;
    add_relocation(a, kernel->descriptor->section, kernel->descriptor->as_is.value + field,
                   (asm_value){code->as_is.value + field, code, code->section, .kind = RELOC_REL64});
  }
  vec_each(section, a->o->sections) object_sort_relocations(section);
  read_functions(a);
}
