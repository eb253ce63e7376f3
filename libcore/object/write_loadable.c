/* Writes a shared object, as a ROCm loader takes it: a read-only segment with the note, the dynamic
 * tables and the constants, one with the code, and a writable one with the rest. Symbols bind within the
 * object; only what depends on the load address or on undefined symbols is left to the loader. */
#include "object/elf_file.h"

enum { DYNAMIC_ENTRIES = 9, SEGMENT_COUNT = 3, HEADER_COUNT = SEGMENT_COUNT + 3 };

typedef struct writer {
  elf_file file;
  const object *o;
  object_got got;
  uint32_t note, symbols, hash, strings, relocations, dynamic, slots; /* sections */
  uint32_t segment_starts[SEGMENT_COUNT + 1];                         /* sections */
  elf_symbols exported;
  buffer left; /* relocations for the loader */
} writer;

static GElf_Shdr *header_of(const writer *w, uint32_t section) {
  return &w->file.sections.at[section].header;
}

static bool is_exported(const object_symbol *symbol) {
  return symbol->linkage != IR_LINK_INTERNAL &&
         (symbol->visibility != IR_VISIBLE_HIDDEN || symbol->section < 0);
}

static bool is_loaders(const object_symbol *symbol) {
  return symbol->section == OBJECT_UNDEFINED || symbol->section == OBJECT_LDS;
}

static bool needs_loader(const object *o, const object_relocation *r) {
  return relocation_is_absolute(r->kind) && o->symbols.at[r->symbol].section != OBJECT_ABSOLUTE;
}

static size_t count_loader_relocations(const writer *w) {
  size_t count = 0;
  vec_each(symbol, w->got.symbols) count += w->o->symbols.at[*symbol].section != OBJECT_ABSOLUTE;
  vec_each(section, w->o->sections)
    vec_each(r, section->relocations) count += needs_loader(w->o, r);
  return count;
}

static uint32_t add_table(writer *w, const char *name, unsigned type, uint64_t flags, size_t count,
                          size_t entry_size) {
  GElf_Shdr header = {.sh_type = type,
                      .sh_flags = SHF_ALLOC | flags,
                      .sh_size = count * entry_size,
                      .sh_addralign = MIN(entry_size, 8),
                      .sh_entsize = type == SHT_PROGBITS || type == SHT_STRTAB ? 0 : entry_size};
  return elf_add_section(&w->file, name, header, arena_zeroed(w->file.arena, header.sh_size));
}

static void add_sections_of_kind(writer *w, object_section_kind kind) {
  for (uint32_t i = 0; i < w->o->sections.count; i++)
    if (w->o->sections.at[i].kind == kind) elf_add_object_section(&w->file, i);
}

static void add_sections(writer *w) {
  size_t symbols = 1, names = 1;
  vec_each(symbol, w->o->symbols) {
    if (!is_exported(symbol)) continue;
    symbols++;
    names += strlen(symbol->name) + 1;
  }
  buffer note = {.arena = w->file.arena};
  notes_write_standard(w->o, &note);
  GElf_Shdr header = {.sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_size = note.size, .sh_addralign = 4};
  w->note = w->segment_starts[0] = elf_add_section(&w->file, ".note", header, note.bytes);
  w->symbols = add_table(w, ".dynsym", SHT_DYNSYM, 0, symbols, sizeof(Elf64_Sym));
  w->hash = add_table(w, ".hash", SHT_HASH, 0, 2 + 2 * symbols, sizeof(uint32_t));
  w->strings = add_table(w, ".dynstr", SHT_STRTAB, 0, names, 1);
  size_t left = count_loader_relocations(w);
  if (left) w->relocations = add_table(w, ".rela.dyn", SHT_RELA, 0, left, sizeof(Elf64_Rela));
  add_sections_of_kind(w, OBJECT_CONSTANTS);
  w->segment_starts[1] = w->file.sections.count;
  add_sections_of_kind(w, OBJECT_CODE);
  w->segment_starts[2] = w->file.sections.count;
  w->dynamic = add_table(w, ".dynamic", SHT_DYNAMIC, SHF_WRITE, DYNAMIC_ENTRIES, sizeof(Elf64_Dyn));
  if (w->got.symbols.count) w->slots = add_table(w, ".got", SHT_PROGBITS, SHF_WRITE, w->got.symbols.count, 8);
  add_sections_of_kind(w, OBJECT_DATA);
  add_sections_of_kind(w, OBJECT_ZEROS);
  w->segment_starts[SEGMENT_COUNT] = w->file.sections.count;

  header_of(w, w->symbols)->sh_link = header_of(w, w->dynamic)->sh_link = w->strings;
  header_of(w, w->symbols)->sh_info = 1;
  header_of(w, w->hash)->sh_link = w->symbols;
  if (left) header_of(w, w->relocations)->sh_link = w->symbols;
}

static void add_segment(writer *w, unsigned type, unsigned flags, const GElf_Shdr *covered) {
  vec_push(w->file.arena, w->file.segments,
           (GElf_Phdr){type, flags, covered->sh_offset, covered->sh_addr, covered->sh_addr, covered->sh_size,
                       covered->sh_size, covered->sh_addralign});
}

/* Segments follow each other in the file, and each is shifted by a page more than the one before, so
 * that no two share a page in memory. */
static void lay_out(writer *w) {
  static const unsigned permissions[] = {PF_R, PF_R | PF_X, PF_R | PF_W};
  uint64_t page = OBJECT_PAGE, offset = sizeof(Elf64_Ehdr) + HEADER_COUNT * sizeof(Elf64_Phdr);
  vec_each(section, w->o->sections) page = MAX(page, section->align);
  add_segment(
      w, PT_PHDR, PF_R,
      &(GElf_Shdr){.sh_offset = sizeof(Elf64_Ehdr), .sh_addr = sizeof(Elf64_Ehdr), .sh_addralign = 8});
  for (unsigned s = 0; s < SEGMENT_COUNT; s++) {
    uint32_t first = w->segment_starts[s], end = w->segment_starts[s + 1];
    if (first == end) continue;
    uint64_t start = s ? align_up(offset, header_of(w, first)->sh_addralign) : 0, shift = s * page,
             stored = offset;
    for (uint32_t i = first; i < end; i++) {
      GElf_Shdr *header = header_of(w, i);
      offset = align_up(offset, header->sh_addralign);
      header->sh_offset = header->sh_type == SHT_NOBITS ? stored : offset;
      header->sh_addr = offset + shift;
      offset += header->sh_size;
      if (header->sh_type != SHT_NOBITS) stored = offset;
    }
    vec_push(w->file.arena, w->file.segments,
             (GElf_Phdr){PT_LOAD, permissions[s], start, start + shift, start + shift, stored - start,
                         offset - start, page});
  }
  if (offset + SEGMENT_COUNT * page > OBJECT_MAX_SIZE)
    job_fail(w->o->job, "the object needs more than %d MiB", OBJECT_MAX_SIZE >> 20);
  add_segment(w, PT_DYNAMIC, PF_R | PF_W, header_of(w, w->dynamic));
  add_segment(w, PT_NOTE, PF_R, header_of(w, w->note));
  w->file.segments.at[0].p_filesz = w->file.segments.at[0].p_memsz =
      w->file.segments.count * sizeof(Elf64_Phdr);
}

static void fill(const writer *w, uint32_t section, const void *bytes, size_t size) {
  job_check(w->o->job, size <= header_of(w, section)->sh_size);
  memcpy(w->file.sections.at[section].bytes, bytes, size);
}

static void export_symbols(writer *w) {
  buffer names = {.arena = w->file.arena};
  w->exported = elf_make_symbols(&w->file, &names, is_exported);
  fill(w, w->symbols, w->exported.entries.bytes, w->exported.entries.size);
  fill(w, w->strings, names.bytes, names.size);
  uint32_t count = w->exported.count, *table = w->file.sections.at[w->hash].bytes;
  uint32_t *buckets = table + 2, *chains = buckets + count;
  table[0] = table[1] = count;
  for (uint32_t i = 0; i < w->o->symbols.count; i++) {
    uint32_t index = w->exported.index_of[i];
    if (!index) continue;
    uint32_t *bucket = &buckets[elf_hash(w->o->symbols.at[i].name) % count];
    chains[index] = *bucket;
    *bucket = index;
  }
}

static uint64_t address_of(const writer *w, const object_symbol *symbol) {
  return symbol->value + (symbol->section < 0 ? 0 : header_of(w, w->file.index_of[symbol->section])->sh_addr);
}

static void relocate(writer *w, const object_relocation *r, uint32_t section) {
  const object_symbol *symbol = &w->o->symbols.at[r->symbol];
  uint8_t *field = (uint8_t *)w->file.sections.at[section].bytes + r->offset;
  uint64_t place = header_of(w, section)->sh_addr + r->offset;
  if (relocation_uses_got(r->kind)) {
    relocation_apply(w->o, r, field, place, header_of(w, w->slots)->sh_addr + 8ULL * w->got.slots[r->symbol]);
  } else if (!needs_loader(w->o, r)) {
    if (is_loaders(symbol)) job_fail(w->o->job, "undefined symbol '%s'", symbol->name);
    relocation_apply(w->o, r, field, place, address_of(w, symbol));
  } else if (r->kind == RELOC_ABS64 && !is_loaders(symbol)) {
    int64_t addend = (int64_t)(address_of(w, symbol) + (uint64_t)r->addend);
    elf_put_relocation(&w->file, &w->left, place, 0, RELOC_RELATIVE64, &addend);
  } else if (w->exported.index_of[r->symbol]) {
    elf_put_relocation(&w->file, &w->left, place, w->exported.index_of[r->symbol], r->kind, &r->addend);
  } else {
    job_fail(w->o->job, "a loadable object cannot hold half of the address of the local symbol '%s'",
             symbol->name);
  }
}

static void relocate_all(writer *w) {
  for (uint32_t i = 0; i < w->got.symbols.count; i++)
    relocate(w, &(object_relocation){8ULL * i, 0, w->got.symbols.at[i], RELOC_ABS64}, w->slots);
  for (uint32_t i = 0; i < w->o->sections.count; i++)
    vec_each(r, w->o->sections.at[i].relocations) relocate(w, r, w->file.index_of[i]);
  if (w->relocations) fill(w, w->relocations, w->left.bytes, w->left.size);
}

static void fill_dynamic(const writer *w) {
  const Elf64_Dyn entries[DYNAMIC_ENTRIES - 1] = {{DT_SYMTAB, {header_of(w, w->symbols)->sh_addr}},
                                                  {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                                  {DT_STRTAB, {header_of(w, w->strings)->sh_addr}},
                                                  {DT_STRSZ, {header_of(w, w->strings)->sh_size}},
                                                  {DT_HASH, {header_of(w, w->hash)->sh_addr}},
                                                  {DT_RELA, {header_of(w, w->relocations)->sh_addr}},
                                                  {DT_RELASZ, {header_of(w, w->relocations)->sh_size}},
                                                  {DT_RELAENT, {sizeof(Elf64_Rela)}}};
  fill(w, w->dynamic, entries, sizeof entries - (w->relocations ? 0 : 3 * sizeof *entries));
}

buffer object_write_loadable(object *o) {
  writer w = {.file = elf_file_new(o), .o = o, .got = object_plan_got(o), .left.arena = &o->job->arena};
  add_sections(&w);
  lay_out(&w);
  export_symbols(&w);
  relocate_all(&w);
  fill_dynamic(&w);
  elf_symbols symbols = elf_make_symbols(&w.file, &w.file.names, NULL);
  return elf_finish(&w.file, ET_DYN, &symbols);
}
