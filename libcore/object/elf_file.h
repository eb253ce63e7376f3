/* An ELF file on its way out: finished sections and segments, which libelf turns into bytes. */
#ifndef WK_OBJECT_ELF_FILE_H
#define WK_OBJECT_ELF_FILE_H

#include <gelf.h>

#include "object/internal.h"

typedef struct elf_section {
  GElf_Shdr header;
  void *bytes; /* already in the file's form */
} elf_section;

typedef struct elf_file {
  object *o;
  arena *arena;
  vec(elf_section) sections; /* the first is the null section */
  vec(GElf_Phdr) segments;
  buffer names;       /* of sections and symbols */
  uint32_t *index_of; /* for each of the object's sections, its index in the file */
} elf_file;

typedef struct elf_symbols {
  buffer entries;
  uint32_t *index_of; /* for each of the object's symbols, its index in the table, or 0 */
  uint32_t count, first_global;
} elf_symbols;

elf_file elf_file_new(object *o);
/* Returns the section's index. Its offset is left to elf_finish unless the caller sets one. */
uint32_t elf_add_section(elf_file *file, const char *name, GElf_Shdr header, void *bytes);
void elf_add_object_section(elf_file *file, uint32_t index);
/* Locals first. Sections must have their indexes and addresses by now. Names go to `names`. */
elf_symbols elf_make_symbols(const elf_file *file, buffer *names,
                             bool (*wanted)(const object_symbol *symbol));
size_t elf_entry_size(const elf_file *file, Elf_Type type);
void elf_put_relocation(const elf_file *file, buffer *table, uint64_t offset, uint32_t symbol, unsigned kind,
                        const int64_t *addend);
/* Adds .AMDGPU.config, our note, the symbol table and the names, and returns the file. Relocation
 * sections with no link get that of the symbol table. */
buffer elf_finish(elf_file *file, unsigned type, const elf_symbols *symbols);

buffer object_write_loadable(object *o);

#endif
