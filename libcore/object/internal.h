/* What the files of this folder share. */
#ifndef WK_OBJECT_INTERNAL_H
#define WK_OBJECT_INTERNAL_H

#include "object/object.h"
#include "target/chip.h"

/* ELF numbers of AMDGPU's that <elf.h> lacks. */
enum {
  ELF_OS_HSA = 64,
  ELF_OS_PAL = 65,
  ELF_OS_MESA = 66,
  ELF_HSA_VERSION_BIAS = 2, /* the code object version less the header's ABI version */
  ELF_FLAG_CHIP = 0xff,
  ELF_FLAG_XNACK = 0x300,
  ELF_FLAG_XNACK_ANY = 0x100,
  ELF_FLAG_XNACK_OFF = 0x200,
  ELF_FLAG_SRAMECC = 0xc00,
  ELF_FLAG_SRAMECC_ANY = 0x400,
  ELF_FLAG_SRAMECC_OFF = 0x800,
  ELF_FLAG_GENERIC_SHIFT = 24,
  ELF_SECTION_LDS = 0xff00,
  ELF_SYMBOL_HSA_KERNEL = 10,
  ELF_NOTE_ISA_NAME = 11,
  ELF_NOTE_METADATA = 32,
  ELF_NOTE_OURS = 0x574b,
};

#define OBJECT_NOTE_OWNER "Wavekiln"
#define OBJECT_NOTE_SECTION ".note.wavekiln"
#define OBJECT_CONFIG_SECTION ".AMDGPU.config"

enum { OBJECT_PAGE = 4096, OBJECT_MAX_ALIGN = 1 << 20, OBJECT_MAX_SIZE = 1 << 30 };

/* Files and hosts are both little-endian. */
static inline uint64_t object_load(const uint8_t *at, unsigned bytes) {
  uint64_t value = 0;
  memcpy(&value, at, bytes);
  return value;
}

static inline void object_store(uint8_t *at, unsigned bytes, uint64_t value) { memcpy(at, &value, bytes); }

static inline bool object_is_r600(const object *o) { return o->chip->architecture == CHIP_R600; }

/* As in "amdgcn-amd-amdhsa--gfx900:xnack-". */
const char *object_target_name(const object *o);
/* For each symbol, its entry in `functions` or null. */
object_function **object_functions_by_symbol(const object *o);
/* The indexes of the functions that have code. */
u32_vec object_functions_by_address(const object *o);
/* Whether an assembler takes the text as a name without quotes. */
bool object_is_plain_name(const char *text, size_t length);
/* Sorts what may not be in order yet. */
void object_sort_relocations(object_section *section);

/* A map from names to numbers, with room for a fixed number of them. */
typedef struct name_map {
  struct name_entry {
    const char *name;
    uint32_t value;
  } *entries;
  size_t mask;
} name_map;

name_map name_map_new(arena *a, size_t capacity);
/* OBJECT_NO_SYMBOL if the name is not there. */
uint32_t name_map_get(const name_map *map, const char *name);
void name_map_set(name_map *map, const char *name, uint32_t value);

/* Where names repeat, a symbol that other objects can see wins. */
name_map object_symbols_by_name(const object *o);

/* Resources (resources.c). */

/* Whether the code may run with xnack on, so that memory instructions can be issued again. */
bool object_may_replay(const object *o);
/* An inverse of object_allocated_sgprs. */
void object_set_allocated_sgprs(const object *o, object_resources *resources, unsigned allocated);
/* Works out `total` for described functions that are not kernels, since no file stores it. */
void object_sum_described(object *o);

/* Relocations (relocate.c). */

/* The size of the field, or 0 for a kind that we do not know. */
unsigned relocation_bytes(unsigned kind);
bool relocation_uses_got(object_relocation_kind kind);
bool relocation_is_absolute(object_relocation_kind kind);
/* Fills the field at `at`, whose address is `place`. `target` is the symbol's address, or its slot's. */
void relocation_apply(const object *o, const object_relocation *r, uint8_t *at, uint64_t place,
                      uint64_t target);

/* The global offset table: the symbols whose addresses code loads from memory. */
typedef struct object_got {
  u32_vec symbols;
  uint32_t *slots; /* by symbol */
} object_got;

object_got object_plan_got(const object *o);

/* Descriptors in the three containers (container.c). */

/* Makes `functions` from the symbols, and finds each kernel's descriptor. */
void container_read(object *o, const uint8_t *config, size_t config_size);
/* Copies the descriptors into the sections that hold them. */
void container_store_descriptors(object *o);
/* The contents of .AMDGPU.config; empty under HSA. */
buffer container_config(const object *o);

/* One function's record in the R600 family's .AMDGPU.config (container_r600.c). Returns the bytes used. */
size_t container_read_r600(object_function *f, const uint8_t *config, size_t size);
void container_write_r600(const object *o, const object_function *f, buffer *config);

/* The hardware registers of each stage (stages.c). */

typedef struct stage_register {
  uint32_t address, value;
} stage_register;

typedef vec(stage_register) stage_registers;

/* Those of the function's record in .AMDGPU.config, and the inverse for one of them. */
stage_registers stage_config(const object *o, const object_function *f);
void stage_take_config(const object *o, object_function *f, stage_register given);
stage_registers stage_pal_registers(const object *o, const object_function *f);

/* Notes (read_notes.c, write_notes.c). */

void notes_read_hsa(object *o, const uint8_t *bytes, size_t size);
void notes_read_ours(object *o, const uint8_t *bytes, size_t size);
/* Each appends a whole ELF note. */
void notes_write_standard(const object *o, buffer *out);
void notes_write_ours(const object *o, buffer *out);
void notes_print_hsa(const object *o, buffer *out);
void notes_print_pal(const object *o, buffer *out);

/* Code (statistics.c, statistics_r600.c). */

void object_count_r600(const object *o, const uint8_t *code, uint64_t size, object_statistics *stats);
/* What a function that we did not compile needs, as far as its instructions tell. */
object_resources object_scan_resources(const object *o, const object_function *f, bool *calls);

#endif
