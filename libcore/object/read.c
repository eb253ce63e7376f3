/* Takes an ELF file apart into an object. libelf checks the tables; every index and range that they hold
 * is checked here, so that no later user has to. */
#include <gelf.h>
#include <limits.h>

#include "object/internal.h"

typedef struct reader {
  object *o;
  job *job;
  Elf *elf;
  uint8_t *image;
  size_t size, section_count, names;
  GElf_Shdr *headers;
  int32_t *sections; /* by ELF index: ours, or OBJECT_UNDEFINED */
  size_t symbol_table;
  uint32_t *symbols; /* by index in that table: ours, or OBJECT_NO_SYMBOL */
  size_t symbol_count;
  name_map by_name; /* loadable objects only */
} reader;

static _Noreturn void damaged(const reader *r, const char *cause) {
  job_fail(r->job, "damaged object: %s", cause);
}

static bool lies_within(uint64_t offset, uint64_t size, uint64_t whole) {
  return offset <= whole && size <= whole - offset;
}

static const char *string_at(const reader *r, size_t table, size_t offset) {
  const char *text = elf_strptr(r->elf, table, offset);
  if (!text) damaged(r, "a name lies outside its string table");
  return arena_string(&r->job->arena, text, strlen(text));
}

static uint8_t *contents(const reader *r, const GElf_Shdr *header) {
  if (!lies_within(header->sh_offset, header->sh_size, r->size))
    damaged(r, "a section lies outside the file");
  return r->image + header->sh_offset;
}

static Elf_Data *table_data(const reader *r, size_t index) {
  Elf_Data *data = elf_getdata(elf_getscn(r->elf, index), NULL);
  if (!data) damaged(r, "a table cannot be read");
  return data;
}

static target_os read_os(const reader *r, const GElf_Ehdr *header) {
  switch (header->e_ident[EI_OSABI]) {
  case ELF_OS_HSA: return TARGET_OS_AMDHSA;
  case ELF_OS_PAL: return TARGET_OS_AMDPAL;
  case ELF_OS_MESA: return TARGET_OS_MESA3D;
  case ELFOSABI_NONE: return TARGET_OS_NONE;
  default: job_fail(r->job, "the object is for the unknown OS ABI %u", header->e_ident[EI_OSABI]);
  }
}

static void read_header(reader *r) {
  GElf_Ehdr header;
  if (elf_kind(r->elf) != ELF_K_ELF || !gelf_getehdr(r->elf, &header)) job_fail(r->job, "not an ELF file");
  if (header.e_machine != EM_AMDGPU || header.e_ident[EI_DATA] != ELFDATA2LSB)
    job_fail(r->job, "not an AMD GPU code object");
  if (header.e_type != ET_REL && header.e_type != ET_DYN)
    damaged(r, "it is neither relocatable nor loadable");
  const chip *target = chip_find_elf_machine(gelf_getclass(r->elf) == ELFCLASS32 ? CHIP_R600 : CHIP_GCN,
                                             header.e_flags & ELF_FLAG_CHIP);
  if (!target)
    job_fail(r->job, "the object is for an unsupported chip (number 0x%x)", header.e_flags & ELF_FLAG_CHIP);
  target_os os = read_os(r, &header);
  if (target->architecture == CHIP_R600 && (os != TARGET_OS_NONE || header.e_type != ET_REL))
    damaged(r, "an object for the R600 family is relocatable, and names no OS");
  unsigned version = os == TARGET_OS_AMDHSA ? header.e_ident[EI_ABIVERSION] + ELF_HSA_VERSION_BIAS : 0;
  if (os == TARGET_OS_AMDHSA && (version < 4 || version > 6))
    job_fail(r->job, "code object version %u is not supported, only 4 to 6", version);
  r->o = object_new(r->job, target, os, version);
  r->o->flags = header.e_flags;
  r->o->loadable = header.e_type == ET_DYN;
  if (elf_getshdrnum(r->elf, &r->section_count) || elf_getshdrstrndx(r->elf, &r->names) || !r->section_count)
    damaged(r, "it has no section table");
}

static object_section_kind kind_of_section(const GElf_Shdr *header) {
  if (header->sh_type == SHT_NOBITS) return OBJECT_ZEROS;
  if (header->sh_flags & SHF_EXECINSTR) return OBJECT_CODE;
  return header->sh_flags & SHF_WRITE ? OBJECT_DATA : OBJECT_CONSTANTS;
}

static bool holds_code_or_data(const GElf_Shdr *header) {
  unsigned type = header->sh_type;
  return (header->sh_flags & SHF_ALLOC) &&
         (type == SHT_PROGBITS || type == SHT_NOBITS || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY);
}

static void read_sections(reader *r) {
  arena *a = &r->job->arena;
  r->headers = arena_new(a, GElf_Shdr, r->section_count);
  r->sections = arena_array(a, int32_t, r->section_count);
  for (size_t i = 0; i < r->section_count; i++) {
    GElf_Shdr *header = &r->headers[i];
    if (!gelf_getshdr(elf_getscn(r->elf, i), header)) damaged(r, "a section header cannot be read");
    if (header->sh_type == SHT_SYMTAB || (header->sh_type == SHT_DYNSYM && !r->symbol_table))
      r->symbol_table = i;
    r->sections[i] = OBJECT_UNDEFINED;
    if (!holds_code_or_data(header)) continue;
    object_section section = {.name = string_at(r, r->names, header->sh_name),
                              .kind = kind_of_section(header),
                              .size = header->sh_size,
                              .align = MAX(header->sh_addralign, 1),
                              .address = r->o->loadable ? header->sh_addr : 0};
    if (!is_power_of_two(section.align) || section.align > OBJECT_MAX_ALIGN)
      damaged(r, "a section's alignment is wrong");
    if (!lies_within(section.address, section.size, OBJECT_MAX_SIZE)) damaged(r, "a section is too large");
    if (section.kind != OBJECT_ZEROS) section.bytes = contents(r, header);
    r->sections[i] = (int32_t)r->o->sections.count;
    vec_push(a, r->o->sections, section);
  }
}

static object_symbol_kind kind_of_symbol(const GElf_Sym *entry) {
  switch (GELF_ST_TYPE(entry->st_info)) {
  case STT_OBJECT: return OBJECT_SYMBOL_VARIABLE;
  case STT_FUNC: return OBJECT_SYMBOL_FUNCTION;
  case STT_SECTION: return OBJECT_SYMBOL_SECTION;
  case ELF_SYMBOL_HSA_KERNEL: return OBJECT_SYMBOL_HEADED_KERNEL;
  default: return OBJECT_SYMBOL_PLAIN;
  }
}

/* A common symbol asks for zeroed room, and yields to a real definition. */
static void place_common(const reader *r, object_symbol *symbol) {
  symbol->section = object_usual_section(r->o, OBJECT_ZEROS);
  object_section *section = &r->o->sections.at[symbol->section];
  if (!is_power_of_two(symbol->value) || symbol->value > OBJECT_MAX_ALIGN)
    damaged(r, "a symbol's alignment is wrong");
  section->align = MAX(section->align, symbol->value);
  symbol->value = align_up(section->size, symbol->value);
  if (!lies_within(symbol->value, symbol->size, OBJECT_MAX_SIZE)) damaged(r, "a symbol is too large");
  section->size = symbol->value + symbol->size;
  symbol->linkage = IR_LINK_WEAK;
}

/* False for a symbol in a section that we leave out. */
static bool place_symbol(const reader *r, const GElf_Sym *entry, object_symbol *symbol) {
  switch (entry->st_shndx) {
  case SHN_UNDEF: symbol->section = OBJECT_UNDEFINED; return true;
  case SHN_ABS: symbol->section = OBJECT_ABSOLUTE; return true;
  case ELF_SECTION_LDS: symbol->section = OBJECT_LDS; return true;
  case SHN_COMMON: place_common(r, symbol); return true;
  default: break;
  }
  if (entry->st_shndx >= r->section_count) damaged(r, "a symbol's section does not exist");
  symbol->section = r->sections[entry->st_shndx];
  if (symbol->section < 0) return false;
  const object_section *section = &r->o->sections.at[symbol->section];
  symbol->value -= section->address;
  if (!lies_within(symbol->value, symbol->size, section->size))
    damaged(r, "a symbol lies outside its section");
  if (symbol->kind == OBJECT_SYMBOL_SECTION) symbol->name = section->name;
  return true;
}

static object_symbol read_symbol(const reader *r, size_t table, Elf_Data *data, size_t index,
                                 GElf_Sym *entry) {
  if (index > INT_MAX || !gelf_getsym(data, (int)index, entry)) damaged(r, "a symbol does not exist");
  unsigned binding = GELF_ST_BIND(entry->st_info), visibility = GELF_ST_VISIBILITY(entry->st_other);
  object_symbol symbol = {.name = string_at(r, r->headers[table].sh_link, entry->st_name),
                          .kind = kind_of_symbol(entry),
                          .linkage = binding == STB_WEAK ? IR_LINK_WEAK : IR_LINK_EXTERNAL,
                          .visibility =
                              visibility == STV_PROTECTED ? IR_VISIBLE_PROTECTED : IR_VISIBLE_HIDDEN,
                          .value = entry->st_value,
                          .size = entry->st_size};
  if (binding == STB_LOCAL) symbol.linkage = IR_LINK_INTERNAL;
  if (visibility == STV_DEFAULT) symbol.visibility = IR_VISIBLE_DEFAULT;
  return symbol;
}

static void read_symbols(reader *r) {
  if (!r->symbol_table) return;
  Elf_Data *data = table_data(r, r->symbol_table);
  r->symbol_count = data->d_size / gelf_fsize(r->elf, ELF_T_SYM, 1, EV_CURRENT);
  r->symbols = arena_array(&r->job->arena, uint32_t, r->symbol_count);
  for (size_t i = 0; i < r->symbol_count; i++) {
    GElf_Sym entry;
    object_symbol symbol = read_symbol(r, r->symbol_table, data, i, &entry);
    bool kept = i && GELF_ST_TYPE(entry.st_info) != STT_FILE && place_symbol(r, &entry, &symbol);
    r->symbols[i] = kept ? object_add_symbol(r->o, symbol) : OBJECT_NO_SYMBOL;
  }
  if (r->o->loadable) r->by_name = object_symbols_by_name(r->o);
}

/* A loader's relocations name the dynamic symbols, which the full table repeats. */
static uint32_t relocation_symbol(const reader *r, size_t table, size_t index) {
  uint32_t symbol = OBJECT_NO_SYMBOL;
  if (table == r->symbol_table) {
    if (index < r->symbol_count) symbol = r->symbols[index];
  } else if (r->by_name.entries && table < r->section_count && r->headers[table].sh_type == SHT_DYNSYM) {
    GElf_Sym entry;
    symbol = name_map_get(&r->by_name, read_symbol(r, table, table_data(r, table), index, &entry).name);
  }
  if (symbol == OBJECT_NO_SYMBOL) damaged(r, "a relocation's symbol does not exist");
  return symbol;
}

static object_section *section_at(const reader *r, uint64_t address) {
  vec_each(section, r->o->sections)
    if (section->bytes && address - section->address < section->size) return section;
  damaged(r, "a relocation lies outside every section");
}

static void add_relocation(const reader *r, const GElf_Shdr *header, const GElf_Rela *entry) {
  unsigned kind = (unsigned)GELF_R_TYPE(entry->r_info), bytes = relocation_bytes(kind);
  if (kind == RELOC_NONE) return;
  if (!bytes || (object_is_r600(r->o) && kind != RELOC_ABS32))
    job_fail(r->job, "the object has a relocation of the unknown type %u", kind);
  object_section *section =
      r->o->loadable ? section_at(r, entry->r_offset) : &r->o->sections.at[r->sections[header->sh_info]];
  object_relocation relocation = {entry->r_offset - section->address, entry->r_addend, OBJECT_NO_SYMBOL,
                                  kind};
  if (!section->bytes || !lies_within(relocation.offset, bytes, section->size))
    damaged(r, "a relocation lies outside its section");
  if (kind == RELOC_RELATIVE64 && !r->o->loadable)
    damaged(r, "a relocatable object has a loader's relocation");
  if (kind != RELOC_RELATIVE64)
    relocation.symbol = relocation_symbol(r, header->sh_link, GELF_R_SYM(entry->r_info));
  if (header->sh_type == SHT_REL)
    relocation.addend = sign_extend(object_load(section->bytes + relocation.offset, bytes), 8 * bytes);
  vec_push(&r->job->arena, section->relocations, relocation);
}

static void read_relocations(const reader *r, size_t index) {
  const GElf_Shdr *header = &r->headers[index];
  if (r->o->loadable && !(header->sh_flags & SHF_ALLOC)) return;
  if (!r->o->loadable && header->sh_info >= r->section_count)
    damaged(r, "a relocated section does not exist");
  if (!r->o->loadable && r->sections[header->sh_info] < 0) return;
  Elf_Data *data = table_data(r, index);
  GElf_Rela entry;
  GElf_Rel plain;
  if (header->sh_type == SHT_RELA)
    for (int i = 0; gelf_getrela(data, i, &entry); i++) add_relocation(r, header, &entry);
  else
    for (int i = 0; gelf_getrel(data, i, &plain); i++)
      add_relocation(r, header, &(GElf_Rela){plain.r_offset, plain.r_info, 0});
}

static void read_notes(const reader *r, const char *owner, unsigned type,
                       void (*read)(object *o, const uint8_t *bytes, size_t size)) {
  for (size_t i = 0; i < r->section_count; i++) {
    if (r->headers[i].sh_type != SHT_NOTE || !r->headers[i].sh_size) continue;
    Elf_Data *data = table_data(r, i);
    const uint8_t *bytes = data->d_buf;
    GElf_Nhdr note;
    size_t name, body;
    for (size_t at = 0; at < data->d_size;) {
      at = gelf_getnote(data, at, &note, &name, &body);
      if (!at) damaged(r, "a note is cut short");
      if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
          !memcmp(bytes + name, owner, note.n_namesz))
        read(r->o, bytes + body, note.n_descsz);
    }
  }
}

static void read_functions(const reader *r) {
  const GElf_Shdr *config = NULL;
  for (size_t i = 0; i < r->section_count; i++)
    if (r->headers[i].sh_type == SHT_PROGBITS &&
        !strcmp(string_at(r, r->names, r->headers[i].sh_name), OBJECT_CONFIG_SECTION))
      config = &r->headers[i];
  container_read(r->o, config ? contents(r, config) : NULL, config ? config->sh_size : 0);
  if (r->o->os == TARGET_OS_AMDHSA) read_notes(r, "AMDGPU", ELF_NOTE_METADATA, notes_read_hsa);
  read_notes(r, OBJECT_NOTE_OWNER, ELF_NOTE_OURS, notes_read_ours);
  vec_each(f, r->o->functions)
    if (!f->described) f->own = f->total;
  object_sum_described(r->o);
}

static void release_elf(void *elf) { elf_end(elf); }

object *object_read(job *j, const void *bytes, size_t size) {
  if (size < EI_NIDENT) job_fail(j, "not an ELF file");
  reader r = {.job = j, .image = arena_copy(&j->arena, bytes, size), .size = size};
  job_cleanup cleanup;
  elf_version(EV_CURRENT);
  r.elf = elf_memory((char *)r.image, size);
  if (!r.elf) job_fail(j, "not an ELF file: %s", elf_errmsg(-1));
  job_push_cleanup(j, &cleanup, release_elf, r.elf);
  read_header(&r);
  read_sections(&r);
  read_symbols(&r);
  for (size_t i = 0; i < r.section_count; i++)
    if (r.headers[i].sh_type == SHT_RELA || r.headers[i].sh_type == SHT_REL) read_relocations(&r, i);
  vec_each(section, r.o->sections) object_sort_relocations(section);
  read_functions(&r);
  job_pop_cleanup(j);
  return r.o;
}
