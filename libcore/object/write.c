/* Writes a relocatable file, with the relocations that llvm-mc makes from the same listing. */
#include "object/elf_file.h"

static uint32_t section_symbol(object *o, int32_t section, uint32_t *known) {
  if (known[section] == OBJECT_NO_SYMBOL)
    known[section] = object_add_symbol(o, (object_symbol){.name = o->sections.at[section].name,
                                                          .kind = OBJECT_SYMBOL_SECTION,
                                                          .section = section});
  return known[section];
}

/* A reference to a local symbol becomes one to its section. */
static void refer_to_sections(object *o) {
  uint32_t *known = arena_array(&o->job->arena, uint32_t, o->sections.count);
  memset(known, 0xff, sizeof *known * o->sections.count);
  for (uint32_t i = 0; i < o->symbols.count; i++) {
    const object_symbol *symbol = &o->symbols.at[i];
    if (symbol->kind == OBJECT_SYMBOL_SECTION && symbol->section >= 0 && !symbol->value)
      known[symbol->section] = i;
  }
  vec_each(section, o->sections) {
    vec_each(r, section->relocations) {
      object_symbol target = o->symbols.at[r->symbol];
      if (target.linkage != IR_LINK_INTERNAL || target.section < 0 || relocation_uses_got(r->kind)) continue;
      r->addend = (int64_t)((uint64_t)r->addend + target.value);
      r->symbol = section_symbol(o, target.section, known);
    }
  }
}

/* HSA keeps addends in the table, and the other systems in the fields. */
static void add_relocations(elf_file *file, uint32_t index, const elf_symbols *symbols) {
  const object_section *section = &file->o->sections.at[index];
  uint8_t *bytes = file->sections.at[file->index_of[index]].bytes;
  bool in_table = file->o->os == TARGET_OS_AMDHSA;
  buffer table = {.arena = file->arena};
  vec_each(r, section->relocations) {
    elf_put_relocation(file, &table, r->offset, symbols->index_of[r->symbol], r->kind,
                       in_table ? &r->addend : NULL);
    object_store(bytes + r->offset, relocation_bytes(r->kind), in_table ? 0 : (uint64_t)r->addend);
  }
  GElf_Shdr header = {.sh_type = in_table ? SHT_RELA : SHT_REL,
                      .sh_flags = SHF_INFO_LINK,
                      .sh_size = table.size,
                      .sh_info = file->index_of[index],
                      .sh_addralign = 8,
                      .sh_entsize = elf_entry_size(file, in_table ? ELF_T_RELA : ELF_T_REL)};
  elf_add_section(file, arena_format(file->arena, "%s%s", in_table ? ".rela" : ".rel", section->name), header,
                  table.bytes);
}

static buffer write_relocatable(object *o) {
  refer_to_sections(o);
  elf_file file = elf_file_new(o);
  for (uint32_t i = 0; i < o->sections.count; i++) elf_add_object_section(&file, i);
  elf_symbols symbols = elf_make_symbols(&file, &file.names, NULL);
  for (uint32_t i = 0; i < o->sections.count; i++)
    if (o->sections.at[i].relocations.count) add_relocations(&file, i, &symbols);
  buffer note = {.arena = file.arena};
  notes_write_standard(o, &note);
  GElf_Shdr header = {.sh_type = SHT_NOTE,
                      .sh_flags = o->os == TARGET_OS_AMDHSA ? SHF_ALLOC : 0,
                      .sh_size = note.size,
                      .sh_addralign = 4};
  if (!object_is_r600(o)) elf_add_section(&file, ".note", header, note.bytes);
  return elf_finish(&file, ET_REL, &symbols);
}

buffer object_write(object *o, bool loadable) {
  if (o->loadable) job_fail(o->job, "a loadable object cannot be written again");
  if (object_is_r600(o) && o->os != TARGET_OS_NONE)
    job_fail(o->job, "the only os of %s is 'none'", o->chip->name);
  if (object_is_r600(o) && loadable) job_fail(o->job, "%s has only relocatable objects", o->chip->name);
  container_store_descriptors(o);
  return loadable ? object_write_loadable(o) : write_relocatable(o);
}
