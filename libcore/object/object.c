#include <stdlib.h>

#include "object/internal.h"

object *object_new(job *j, const chip *target, target_os os, unsigned version) {
  object *o = arena_array(&j->arena, object, 1);
  *o = (object){.job = j, .chip = target, .os = os, .version = version, .flags = target->elf_machine};
  if (chip_has(target, FEATURE_XNACK)) o->flags |= ELF_FLAG_XNACK_ANY;
  if (chip_has(target, FEATURE_SRAMECC)) o->flags |= ELF_FLAG_SRAMECC_ANY;
  o->flags |= (uint32_t)target->generic_version << ELF_FLAG_GENERIC_SHIFT;
  return o;
}

int32_t object_usual_section(object *o, object_section_kind kind) {
  static const char *const names[] = {[OBJECT_CODE] = ".text",
                                      [OBJECT_CONSTANTS] = ".rodata",
                                      [OBJECT_DATA] = ".data",
                                      [OBJECT_ZEROS] = ".bss"};
  for (uint32_t i = 0; i < o->sections.count; i++)
    if (o->sections.at[i].kind == kind && !strcmp(o->sections.at[i].name, names[kind])) return (int32_t)i;
  object_section section = {.name = names[kind], .kind = kind, .align = 1};
  if (kind != OBJECT_ZEROS) section.bytes = arena_alloc(&o->job->arena, 0);
  vec_push(&o->job->arena, o->sections, section);
  return (int32_t)o->sections.count - 1;
}

uint64_t object_reserve(object *o, int32_t index, uint64_t size, uint64_t align) {
  object_section *section = &o->sections.at[index];
  uint64_t offset = align_up(section->size, align);
  if (align > OBJECT_MAX_ALIGN) job_fail(o->job, "an alignment is more than %d bytes", OBJECT_MAX_ALIGN);
  if (size > OBJECT_MAX_SIZE || offset + size > OBJECT_MAX_SIZE)
    job_fail(o->job, "section %s needs more than %d MiB", section->name, OBJECT_MAX_SIZE >> 20);
  section->align = MAX(section->align, align);
  section->size = offset + size;
  return offset;
}

void object_allocate_sections(object *o) {
  vec_each(section, o->sections) {
    if (section->kind == OBJECT_ZEROS) continue;
    section->bytes = arena_zeroed(&o->job->arena, section->size);
  }
}

uint32_t object_add_symbol(object *o, object_symbol symbol) {
  vec_push(&o->job->arena, o->symbols, symbol);
  return o->symbols.count - 1;
}

object_function *object_add_function(object *o, uint32_t symbol) {
  vec_push(&o->job->arena, o->functions,
           (object_function){.name = o->symbols.at[symbol].name,
                             .symbol = symbol,
                             .wave_size = o->chip->default_wave_size,
                             .descriptor_symbol = OBJECT_NO_SYMBOL});
  return &vec_last(o->functions);
}

object_function *object_find_function(const object *o, const char *name) {
  vec_each(f, o->functions)
    if (object_has_code(o, f) && !strcmp(f->name, name)) return f;
  return NULL;
}

static uint64_t header_size(const object_symbol *symbol) {
  return symbol->kind == OBJECT_SYMBOL_HEADED_KERNEL ? OBJECT_KERNEL_HEADER_SIZE : 0;
}

uint64_t object_code_offset(const object *o, const object_function *f) {
  return o->symbols.at[f->symbol].value + header_size(&o->symbols.at[f->symbol]);
}

uint64_t object_code_size(const object *o, const object_function *f) {
  return o->symbols.at[f->symbol].size - header_size(&o->symbols.at[f->symbol]);
}

bool object_is_plain_name(const char *text, size_t length) {
  for (size_t i = 0; i < length; i++) {
    char c = text[i];
    if (!((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
          (i && (c == '.' || (c >= '0' && c <= '9')))))
      return false;
  }
  return length > 0;
}

static const char *setting(uint32_t flags, uint32_t field, uint32_t off, const char *if_off,
                           const char *if_on) {
  if ((flags & field) == field) return if_on;
  return (flags & field) == off ? if_off : "";
}

const char *object_target_name(const object *o) {
  static const char *const systems[] = {[TARGET_OS_AMDHSA] = "amd-amdhsa",
                                        [TARGET_OS_MESA3D] = "mesa-mesa3d",
                                        [TARGET_OS_AMDPAL] = "amd-amdpal",
                                        [TARGET_OS_NONE] = "unknown-unknown"};
  return arena_format(&o->job->arena, "%s-%s--%s%s%s", object_is_r600(o) ? "r600" : "amdgcn", systems[o->os],
                      o->chip->name,
                      setting(o->flags, ELF_FLAG_SRAMECC, ELF_FLAG_SRAMECC_OFF, ":sramecc-", ":sramecc+"),
                      setting(o->flags, ELF_FLAG_XNACK, ELF_FLAG_XNACK_OFF, ":xnack-", ":xnack+"));
}

object_function **object_functions_by_symbol(const object *o) {
  object_function **functions = arena_new(&o->job->arena, object_function *, o->symbols.count);
  vec_each(f, o->functions) functions[f->symbol] = f;
  return functions;
}

static int compare_relocations(const void *left, const void *right) {
  const object_relocation *a = left, *b = right;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

void object_sort_relocations(object_section *section) {
  if (section->relocations.count > 1)
    qsort(section->relocations.at, section->relocations.count, sizeof(object_relocation),
          compare_relocations);
}

name_map name_map_new(arena *a, size_t capacity) {
  size_t buckets = (size_t)4 << floor_log2(capacity + 1);
  return (name_map){arena_new(a, struct name_entry, buckets), buckets - 1};
}

static struct name_entry *name_map_place(const name_map *map, const char *name) {
  size_t hash = 0;
  for (const char *at = name; *at; at++) hash = hash * 131 + (unsigned char)*at;
  for (hash ^= hash >> 11;; hash++) {
    struct name_entry *entry = &map->entries[hash & map->mask];
    if (!entry->name || !strcmp(entry->name, name)) return entry;
  }
}

uint32_t name_map_get(const name_map *map, const char *name) {
  const struct name_entry *entry = name_map_place(map, name);
  return entry->name ? entry->value : OBJECT_NO_SYMBOL;
}

void name_map_set(name_map *map, const char *name, uint32_t value) {
  *name_map_place(map, name) = (struct name_entry){name, value};
}

name_map object_symbols_by_name(const object *o) {
  name_map map = name_map_new(&o->job->arena, o->symbols.count);
  for (uint32_t i = 0; i < o->symbols.count; i++) {
    const object_symbol *symbol = &o->symbols.at[i];
    if (symbol->linkage != IR_LINK_INTERNAL || name_map_get(&map, symbol->name) == OBJECT_NO_SYMBOL)
      name_map_set(&map, symbol->name, i);
  }
  return map;
}

static void apply_feature(object *o, const char *features, const char *name, uint32_t mask, uint32_t off) {
  const char *found = strstr(features, name);
  if (!found) return;
  if (!(o->flags & mask)) job_fail(o->job, "%s has no %s", o->chip->name, name + 1);
  o->flags = (o->flags & ~mask) | (found[strlen(name)] == '+' ? mask : off);
}

void object_apply_settings(object *o, const char *settings) {
  apply_feature(o, settings, ":xnack", ELF_FLAG_XNACK, ELF_FLAG_XNACK_OFF);
  apply_feature(o, settings, ":sramecc", ELF_FLAG_SRAMECC, ELF_FLAG_SRAMECC_OFF);
}
