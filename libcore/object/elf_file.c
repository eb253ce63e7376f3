#include "object/elf_file.h"

static uint32_t add_name(buffer *names, const char *name) {
  if (!names->size) buffer_append(names, "", 1);
  if (!*name) return 0;
  size_t offset = names->size;
  buffer_append(names, name, strlen(name) + 1);
  return (uint32_t)offset;
}

elf_file elf_file_new(object *o) {
  arena *a = &o->job->arena;
  elf_version(EV_CURRENT);
  elf_file file = {
      .o = o, .arena = a, .names.arena = a, .index_of = arena_new(a, uint32_t, o->sections.count)};
  elf_add_section(&file, "", (GElf_Shdr){0}, NULL);
  return file;
}

uint32_t elf_add_section(elf_file *file, const char *name, GElf_Shdr header, void *bytes) {
  if (file->sections.count == SHN_LORESERVE) job_fail(file->o->job, "the object has too many sections");
  header.sh_name = add_name(&file->names, name);
  vec_push(file->arena, file->sections, (elf_section){header, bytes});
  return file->sections.count - 1;
}

/* The file gets a copy, in which relocated fields can be filled in. */
void elf_add_object_section(elf_file *file, uint32_t index) {
  static const uint64_t flags[] = {
      [OBJECT_CODE] = SHF_EXECINSTR, [OBJECT_DATA] = SHF_WRITE, [OBJECT_ZEROS] = SHF_WRITE};
  const object_section *section = &file->o->sections.at[index];
  GElf_Shdr header = {.sh_type = section->bytes ? SHT_PROGBITS : SHT_NOBITS,
                      .sh_flags = SHF_ALLOC | flags[section->kind],
                      .sh_size = section->size,
                      .sh_addralign = section->align};
  void *bytes =
      section->relocations.count ? arena_copy(file->arena, section->bytes, section->size) : section->bytes;
  file->index_of[index] = elf_add_section(file, section->name, header, bytes);
}

static Elf64_Sym symbol_entry(const elf_file *file, const object_symbol *symbol, buffer *names) {
  static const uint8_t bindings[] = {
      [IR_LINK_INTERNAL] = STB_LOCAL, [IR_LINK_EXTERNAL] = STB_GLOBAL, [IR_LINK_WEAK] = STB_WEAK};
  static const uint8_t visibilities[] = {[IR_VISIBLE_HIDDEN] = STV_HIDDEN,
                                         [IR_VISIBLE_PROTECTED] = STV_PROTECTED};
  static const uint8_t types[] = {[OBJECT_SYMBOL_VARIABLE] = STT_OBJECT,
                                  [OBJECT_SYMBOL_FUNCTION] = STT_FUNC,
                                  [OBJECT_SYMBOL_SECTION] = STT_SECTION,
                                  [OBJECT_SYMBOL_HEADED_KERNEL] = ELF_SYMBOL_HSA_KERNEL};
  Elf64_Sym entry = {.st_name = add_name(names, symbol->kind == OBJECT_SYMBOL_SECTION ? "" : symbol->name),
                     .st_info = ELF64_ST_INFO(bindings[symbol->linkage], types[symbol->kind]),
                     .st_other = visibilities[symbol->visibility],
                     .st_value = symbol->value,
                     .st_size = symbol->size};
  if (symbol->section == OBJECT_ABSOLUTE) entry.st_shndx = SHN_ABS;
  if (symbol->section == OBJECT_LDS) entry.st_shndx = ELF_SECTION_LDS;
  if (symbol->section >= 0) {
    entry.st_shndx = (uint16_t)file->index_of[symbol->section];
    entry.st_value += file->sections.at[entry.st_shndx].header.sh_addr;
  }
  return entry;
}

/* The R600 family's files are ELF32, and keep addends in the relocated fields. */
size_t elf_entry_size(const elf_file *file, Elf_Type type) {
  return (object_is_r600(file->o) ? elf32_fsize : elf64_fsize)(type, 1, EV_CURRENT);
}

static void put_symbol(const elf_file *file, buffer *table, Elf64_Sym entry) {
  Elf32_Sym narrow = {entry.st_name, (uint32_t)entry.st_value, (uint32_t)entry.st_size,
                      entry.st_info, entry.st_other,           entry.st_shndx};
  buffer_append(table, object_is_r600(file->o) ? (void *)&narrow : &entry, elf_entry_size(file, ELF_T_SYM));
}

elf_symbols elf_make_symbols(const elf_file *file, buffer *names,
                             bool (*wanted)(const object_symbol *symbol)) {
  const object *o = file->o;
  elf_symbols table = {.entries.arena = file->arena,
                       .index_of = arena_new(file->arena, uint32_t, o->symbols.count),
                       .count = 1};
  put_symbol(file, &table.entries, (Elf64_Sym){.st_name = add_name(names, "")});
  for (int global = 0; global < 2; global++) {
    table.first_global = table.count;
    for (uint32_t i = 0; i < o->symbols.count; i++) {
      const object_symbol *symbol = &o->symbols.at[i];
      if ((symbol->linkage != IR_LINK_INTERNAL) != global || (wanted && !wanted(symbol))) continue;
      put_symbol(file, &table.entries, symbol_entry(file, symbol, names));
      table.index_of[i] = table.count++;
    }
  }
  return table;
}

void elf_put_relocation(const elf_file *file, buffer *table, uint64_t offset, uint32_t symbol, unsigned kind,
                        const int64_t *addend) {
  Elf64_Rela entry = {offset, ELF64_R_INFO(symbol, kind), addend ? *addend : 0};
  Elf32_Rel narrow = {(uint32_t)offset, ELF32_R_INFO(symbol, kind)};
  buffer_append(table, object_is_r600(file->o) ? (void *)&narrow : &entry,
                elf_entry_size(file, addend ? ELF_T_RELA : ELF_T_REL));
}

static void add_unloaded(elf_file *file, const char *name, unsigned type, buffer contents) {
  if (contents.size)
    elf_add_section(file, name, (GElf_Shdr){.sh_type = type, .sh_size = contents.size, .sh_addralign = 4},
                    contents.bytes);
}

/* Returns the index of the names. */
static uint32_t add_last_sections(elf_file *file, const elf_symbols *symbols) {
  buffer ours = {.arena = file->arena};
  notes_write_ours(file->o, &ours);
  add_unloaded(file, OBJECT_CONFIG_SECTION, SHT_PROGBITS, container_config(file->o));
  add_unloaded(file, OBJECT_NOTE_SECTION, SHT_NOTE, ours);
  GElf_Shdr header = {.sh_type = SHT_SYMTAB,
                      .sh_size = symbols->entries.size,
                      .sh_link = file->sections.count + 1,
                      .sh_info = symbols->first_global,
                      .sh_addralign = 8,
                      .sh_entsize = elf_entry_size(file, ELF_T_SYM)};
  uint32_t table = elf_add_section(file, ".symtab", header, symbols->entries.bytes);
  uint32_t names =
      elf_add_section(file, ".strtab", (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1}, NULL);
  file->sections.at[names].header.sh_size = file->names.size;
  file->sections.at[names].bytes = file->names.bytes;
  vec_each(section, file->sections)
    if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
        !section->header.sh_link)
      section->header.sh_link = table;
  return names;
}

/* Returns where the section table goes. */
static uint64_t place_remaining_sections(elf_file *file) {
  uint64_t end = sizeof(Elf64_Ehdr);
  for (uint32_t i = 1; i < file->sections.count; i++) {
    GElf_Shdr *header = &file->sections.at[i].header;
    if (!header->sh_offset) header->sh_offset = align_up(end, header->sh_addralign);
    end = MAX(end, header->sh_offset + (header->sh_type == SHT_NOBITS ? 0 : header->sh_size));
  }
  return align_up(end, 8);
}

static GElf_Ehdr file_header(const object *o, unsigned type) {
  static const uint8_t systems[] = {[TARGET_OS_AMDHSA] = ELF_OS_HSA,
                                    [TARGET_OS_MESA3D] = ELF_OS_MESA,
                                    [TARGET_OS_AMDPAL] = ELF_OS_PAL,
                                    [TARGET_OS_NONE] = ELFOSABI_NONE};
  uint8_t version = o->os == TARGET_OS_AMDHSA ? (uint8_t)(o->version - ELF_HSA_VERSION_BIAS) : 0;
  return (GElf_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                                 object_is_r600(o) ? ELFCLASS32 : ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                                 systems[o->os], version},
                     .e_type = (uint16_t)type,
                     .e_machine = EM_AMDGPU,
                     .e_version = EV_CURRENT,
                     .e_flags = o->flags};
}

static void put_file_header(const elf_file *file, char *at, GElf_Ehdr h) {
  Elf32_Ehdr narrow = {{0},
                       h.e_type,
                       h.e_machine,
                       h.e_version,
                       0,
                       (uint32_t)h.e_phoff,
                       (uint32_t)h.e_shoff,
                       h.e_flags,
                       h.e_ehsize,
                       h.e_phentsize,
                       h.e_phnum,
                       h.e_shentsize,
                       h.e_shnum,
                       h.e_shstrndx};
  memcpy(narrow.e_ident, h.e_ident, sizeof h.e_ident);
  memcpy(at, object_is_r600(file->o) ? (void *)&narrow : &h, h.e_ehsize);
}

static void put_section_header(const elf_file *file, buffer *out, GElf_Shdr h) {
  Elf32_Shdr narrow = {h.sh_name,
                       h.sh_type,
                       (uint32_t)h.sh_flags,
                       (uint32_t)h.sh_addr,
                       (uint32_t)h.sh_offset,
                       (uint32_t)h.sh_size,
                       h.sh_link,
                       h.sh_info,
                       (uint32_t)h.sh_addralign,
                       (uint32_t)h.sh_entsize};
  buffer_append(out, object_is_r600(file->o) ? (void *)&narrow : &h, elf_entry_size(file, ELF_T_SHDR));
}

/* libelf writes only to a descriptor, which a host's limits on files would apply to. */
buffer elf_finish(elf_file *file, unsigned type, const elf_symbols *symbols) {
  GElf_Ehdr header = file_header(file->o, type);
  header.e_shstrndx = (uint16_t)add_last_sections(file, symbols);
  header.e_ehsize = (uint16_t)elf_entry_size(file, ELF_T_EHDR);
  header.e_shoff = place_remaining_sections(file);
  header.e_shnum = (uint16_t)file->sections.count;
  header.e_shentsize = (uint16_t)elf_entry_size(file, ELF_T_SHDR);
  header.e_phnum = (uint16_t)file->segments.count;
  header.e_phoff = header.e_phnum ? sizeof header : 0;
  header.e_phentsize = header.e_phnum ? sizeof(GElf_Phdr) : 0;
  job_check(file->o->job, !header.e_phnum || !object_is_r600(file->o));

  buffer out = {.arena = file->arena};
  buffer_grow(&out, header.e_shoff + (size_t)header.e_shnum * header.e_shentsize);
  char *bytes = memset(buffer_extend(&out, header.e_shoff), 0, header.e_shoff);
  put_file_header(file, bytes, header);
  if (header.e_phnum) memcpy(bytes + header.e_phoff, file->segments.at, header.e_phnum * sizeof(GElf_Phdr));
  vec_each(section, file->sections) {
    if (section->bytes && section->header.sh_type != SHT_NOBITS)
      memcpy(bytes + section->header.sh_offset, section->bytes, section->header.sh_size);
    put_section_header(file, &out, section->header);
  }
  return out;
}
