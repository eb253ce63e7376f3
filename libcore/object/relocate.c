/* Relocations, and loading an object at an address. */
#include "object/internal.h"

unsigned relocation_bytes(unsigned kind) {
  switch (kind) {
  case RELOC_REL16: return 2;
  case RELOC_ABS32_LO:
  case RELOC_ABS32_HI:
  case RELOC_ABS32:
  case RELOC_REL32:
  case RELOC_REL32_LO:
  case RELOC_REL32_HI:
  case RELOC_GOTPCREL:
  case RELOC_GOTPCREL32_LO:
  case RELOC_GOTPCREL32_HI: return 4;
  case RELOC_ABS64:
  case RELOC_REL64:
  case RELOC_RELATIVE64: return 8;
  default: return 0;
  }
}

bool relocation_uses_got(object_relocation_kind kind) {
  return kind == RELOC_GOTPCREL || kind == RELOC_GOTPCREL32_LO || kind == RELOC_GOTPCREL32_HI;
}

bool relocation_is_absolute(object_relocation_kind kind) {
  return kind == RELOC_ABS32_LO || kind == RELOC_ABS32_HI || kind == RELOC_ABS32 || kind == RELOC_ABS64 ||
         kind == RELOC_RELATIVE64;
}

void relocation_apply(const object *o, const object_relocation *r, uint8_t *at, uint64_t place,
                      uint64_t target) {
  uint64_t value = target + (uint64_t)r->addend - (relocation_is_absolute(r->kind) ? 0 : place);
  bool fits = true;
  switch (r->kind) {
  case RELOC_ABS32_HI:
  case RELOC_REL32_HI:
  case RELOC_GOTPCREL32_HI: value >>= 32; break;
  case RELOC_ABS32: fits = value <= UINT32_MAX; break;
  case RELOC_REL32:
  case RELOC_GOTPCREL: fits = sign_extend(value, 32) == (int64_t)value; break;
  case RELOC_REL16:
    value = (uint64_t)((int64_t)(value - 4) / 4);
    fits = sign_extend(value, 16) == (int64_t)value;
    break;
  default: break;
  }
  if (!fits) job_fail(o->job, "'%s' is out of reach of a relocation", o->symbols.at[r->symbol].name);
  object_store(at, relocation_bytes(r->kind), value);
}

object_got object_plan_got(const object *o) {
  arena *a = &o->job->arena;
  object_got got = {.slots = arena_array(a, uint32_t, o->symbols.count)};
  memset(got.slots, 0xff, sizeof *got.slots * o->symbols.count);
  vec_each(section, o->sections) {
    vec_each(r, section->relocations) {
      if (!relocation_uses_got(r->kind) || got.slots[r->symbol] != OBJECT_NO_SYMBOL) continue;
      got.slots[r->symbol] = got.symbols.count;
      vec_push(a, got.symbols, r->symbol);
    }
  }
  return got;
}

typedef struct loader {
  const object *o;
  object_image image;
  const object_import *imports;
  size_t import_count;
} loader;

static uint64_t symbol_address(const loader *l, uint32_t index) {
  if (index == OBJECT_NO_SYMBOL) return l->image.base;
  const object_symbol *symbol = &l->o->symbols.at[index];
  if (symbol->section >= 0) return l->image.section_addresses[symbol->section] + symbol->value;
  if (symbol->section == OBJECT_ABSOLUTE) return symbol->value;
  for (size_t i = 0; i < l->import_count; i++)
    if (!strcmp(l->imports[i].name, symbol->name)) return l->imports[i].value;
  if (symbol->section == OBJECT_UNDEFINED && symbol->linkage == IR_LINK_WEAK) return 0;
  job_fail(l->o->job, "undefined symbol '%s'", symbol->name);
}

/* Returns the end of the last section, from the base. */
static uint64_t place_sections(const object *o, uint64_t base, uint64_t *addresses) {
  uint64_t end = 0;
  for (uint32_t i = 0; i < o->sections.count; i++) {
    const object_section *section = &o->sections.at[i];
    addresses[i] = o->loadable ? base + section->address : align_up(base + end, section->align);
    end = MAX(end, addresses[i] - base + section->size);
    if (end > OBJECT_MAX_SIZE) job_fail(o->job, "the object needs more than %d MiB", OBJECT_MAX_SIZE >> 20);
  }
  return end;
}

object_image object_map(const object *o, uint64_t base, const object_import *imports, size_t import_count) {
  arena *a = &o->job->arena;
  uint64_t *addresses = arena_array(a, uint64_t, o->sections.count);
  object_got got = object_plan_got(o);
  uint64_t got_offset = align_up(place_sections(o, base, addresses), 8);
  uint64_t size = got_offset + 8ULL * got.symbols.count;
  loader l = {o, {base, size, arena_zeroed(a, size), addresses}, imports, import_count};

  for (uint32_t i = 0; i < got.symbols.count; i++)
    object_store(l.image.bytes + got_offset + 8ULL * i, 8, symbol_address(&l, got.symbols.at[i]));
  for (uint32_t i = 0; i < o->sections.count; i++) {
    const object_section *section = &o->sections.at[i];
    uint8_t *bytes = l.image.bytes + (addresses[i] - base);
    if (section->bytes) memcpy(bytes, section->bytes, section->size);
    vec_each(r, section->relocations) {
      uint64_t target = relocation_uses_got(r->kind) ? base + got_offset + 8ULL * got.slots[r->symbol]
                                                     : symbol_address(&l, r->symbol);
      relocation_apply(o, r, bytes + r->offset, addresses[i] + r->offset, target);
    }
  }
  return l.image;
}
