/* Disassembles an object into a listing from which llvm-mc makes the same sections. Whatever would not
 * come back as the same bytes is written as data. */
#include "object/listing.h"

#include <stdlib.h>

#include "gcn/isa/parse.h"
#include "r600/isa/isa.h"

typedef struct placed_symbol {
  uint64_t place; /* the section, then the offset */
  uint32_t index;
} placed_symbol;

enum word_mark { WORD_STARTS_STATEMENT = 1, WORD_IS_TARGET = 2 };

typedef struct lister {
  const object *o;
  buffer out, operand;
  object_function **functions; /* by symbol; a descriptor's is its kernel */
  placed_symbol *symbols;      /* those in sections, by place */
  uint32_t symbol_count;
  unsigned wave_sizes; /* of all the functions, or-ed */
  /* The section that is being listed. */
  const object_section *section;
  uint32_t index, relocation;
  uint8_t *marks; /* word_mark, by dword */
  unsigned wave_size;
  bool marking; /* this is the first of two walks, which finds the labels and prints nothing */
} lister;

static uint64_t place_of(uint32_t section, uint64_t offset) { return (uint64_t)section << 32 | offset; }

static int compare_places(const void *left, const void *right) {
  const placed_symbol *a = left, *b = right;
  if (a->place != b->place) return a->place < b->place ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

/* The position in `symbols` of the first one at or after `place`. */
static uint32_t first_symbol_from(const lister *l, uint64_t place) {
  uint32_t low = 0, high = l->symbol_count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (l->symbols[middle].place < place)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Names a place by the nearest local symbol before it, for which an assembler puts the section back.
 * Returns how much of `offset` that accounts for. */
static int64_t print_place(lister *l, uint32_t section, int64_t offset) {
  uint32_t after =
      first_symbol_from(l, place_of(section, (uint64_t)MAX(MIN(offset, OBJECT_MAX_SIZE), 0) + 1));
  const object_symbol *nearest = after ? &l->o->symbols.at[l->symbols[after - 1].index] : NULL;
  if (nearest && nearest->section == (int32_t)section && nearest->linkage == IR_LINK_INTERNAL) {
    listing_name(&l->operand, nearest->name);
    return (int64_t)nearest->value;
  }
  buffer_printf(&l->operand, ".Lsection%u", section);
  return 0;
}

static uint32_t section_holding(const object *o, uint64_t address) {
  uint32_t found = 0;
  for (uint32_t i = 0; i < o->sections.count; i++)
    if (o->sections.at[i].address <= address && address - o->sections.at[i].address <= o->sections.at[i].size)
      found = i;
  return found;
}

static const char *expression(lister *l, const object_relocation *r) {
  static const char *const suffixes[RELOC_REL16 + 1] = {[RELOC_ABS32_LO] = "@abs32@lo",
                                                        [RELOC_ABS32_HI] = "@abs32@hi",
                                                        [RELOC_REL64] = "@rel64",
                                                        [RELOC_GOTPCREL] = "@gotpcrel",
                                                        [RELOC_GOTPCREL32_LO] = "@gotpcrel32@lo",
                                                        [RELOC_GOTPCREL32_HI] = "@gotpcrel32@hi",
                                                        [RELOC_REL32_LO] = "@rel32@lo",
                                                        [RELOC_REL32_HI] = "@rel32@hi"};
  uint64_t addend = (uint64_t)r->addend;
  l->operand.size = 0;
  if (r->symbol == OBJECT_NO_SYMBOL) {
    uint32_t section = section_holding(l->o, addend);
    addend -= l->o->sections.at[section].address;
    addend -= (uint64_t)print_place(l, section, (int64_t)addend);
  } else if (l->o->symbols.at[r->symbol].kind == OBJECT_SYMBOL_SECTION &&
             l->o->symbols.at[r->symbol].section >= 0) {
    /* The usual sequence has its literals 4 and 12 bytes behind the address that they are added to. */
    uint64_t distance = r->kind == RELOC_REL32_LO ? 4 : r->kind == RELOC_REL32_HI ? 12 : 0;
    addend += l->o->symbols.at[r->symbol].value;
    addend -=
        (uint64_t)print_place(l, (uint32_t)l->o->symbols.at[r->symbol].section, (int64_t)(addend - distance));
  } else {
    listing_name(&l->operand, l->o->symbols.at[r->symbol].name);
  }
  if (suffixes[r->kind]) buffer_puts(&l->operand, suffixes[r->kind]);
  if (addend) buffer_printf(&l->operand, "%+lld", (long long)addend);
  return l->operand.bytes;
}

/* The first relocation at or after `offset`, or null. */
static const object_relocation *relocation_from(lister *l, uint64_t offset) {
  const object_section *section = l->section;
  while (l->relocation < section->relocations.count && section->relocations.at[l->relocation].offset < offset)
    l->relocation++;
  return l->relocation < section->relocations.count ? &section->relocations.at[l->relocation] : NULL;
}

static void list_data(lister *l, uint64_t at, uint64_t end) {
  if (l->marking || at == end) return;
  if (!l->section->bytes) {
    buffer_printf(&l->out, "\t.zero %llu\n", (unsigned long long)(end - at));
    return;
  }
  for (const object_relocation *r;
       (r = relocation_from(l, at)) && r->offset + relocation_bytes(r->kind) <= end;) {
    listing_bytes(&l->out, l->section->bytes + at, r->offset - at);
    unsigned bytes = relocation_bytes(r->kind);
    buffer_printf(&l->out, "\t.%s %s%s\n",
                  bytes == 8   ? "quad"
                  : bytes == 4 ? "long"
                               : "short",
                  expression(l, r), r->kind == RELOC_REL32 ? "-." : "");
    at = r->offset + bytes;
  }
  listing_bytes(&l->out, l->section->bytes + at, end - at);
}

/* The dword that a branch goes to, or -1 if that is outside the section. */
static int64_t branch_target(const lister *l, const isa_inst *inst, uint64_t next) {
  int64_t target = (int64_t)(next / 4) + (int16_t)inst->imm;
  return (isa_info_of(inst->op)->traits & ISA_BRANCH) && target >= 0 &&
                 (uint64_t)target < l->section->size / 4
             ? target
             : -1;
}

static bool has_literal(const isa_inst *inst) {
  for (unsigned i = 0; i < ISA_MAX_SRCS; i++)
    if (isa_is_constant(&inst->srcs[i])) return true;
  return false;
}

/* llvm-mc takes one wave size for a whole file. Where functions differ, that is the chip's usual one. */
static bool suits_assembler(const lister *l, const isa_inst *inst) {
  const chip *c = l->o->chip;
  if (l->wave_sizes != (32 | 64) || l->wave_size == c->default_wave_size) return true;
  buffer text = {.arena = &l->o->job->arena};
  isa_print(&text, c, inst, NULL);
  return isa_try_parse(c, c->default_wave_size, text.bytes, text.size, &(isa_statement){0});
}

/* False if the instruction has to be written as data. */
static bool print_instruction(lister *l, const isa_inst *inst, uint64_t at, unsigned size) {
  uint32_t words[ISA_MAX_WORDS];
  if (4 * isa_try_encode(l->o->chip, inst, words, NULL) != size ||
      memcmp(words, l->section->bytes + at, size) != 0)
    return false;
  const object_relocation *r = relocation_from(l, at);
  int64_t target = branch_target(l, inst, at + size);
  const char *symbol = NULL;
  if (r && r->offset < at + size) {
    bool in_branch =
        r->kind == RELOC_REL16 && r->offset == at && (isa_info_of(inst->op)->traits & ISA_BRANCH);
    if (!in_branch &&
        (size == 4 || r->offset != at + size - 4 || relocation_bytes(r->kind) != 4 || !has_literal(inst)))
      return false;
    symbol = expression(l, r);
  } else if (target >= 0 && (l->marks[target] & WORD_STARTS_STATEMENT)) {
    l->operand.size = 0;
    buffer_printf(&l->operand, ".L%u_%llx", l->index, 4 * (unsigned long long)target);
    symbol = l->operand.bytes;
  }
  bool assembles = suits_assembler(l, inst);
  buffer_puts(&l->out, assembles ? "\t" : "\t; ");
  isa_print(&l->out, l->o->chip, inst, symbol);
  buffer_puts(&l->out, "\n");
  return assembles;
}

static void list_instructions(lister *l, uint64_t at, uint64_t end) {
  while (at % 4 == 0 && at + 4 <= end) {
    isa_inst inst;
    unsigned size = isa_decode(l->o->chip, l->wave_size, l->section->bytes + at, end - at, &inst);
    if (l->marking) {
      int64_t target = size ? branch_target(l, &inst, at + size) : -1;
      l->marks[at / 4] |= WORD_STARTS_STATEMENT;
      if (target >= 0) l->marks[target] |= WORD_IS_TARGET;
    } else {
      if (l->marks[at / 4] & WORD_IS_TARGET)
        buffer_printf(&l->out, ".L%u_%llx:\n", l->index, (unsigned long long)at);
      if (!size || !print_instruction(l, &inst, at, size)) list_data(l, at, at + MAX(size, 4));
    }
    at += MAX(size, 4);
  }
  list_data(l, at, end);
}

static void print_about(buffer *out, const char *directive, const object_symbol *symbol, const char *rest) {
  buffer_printf(out, "\t.%s ", directive);
  listing_name(out, symbol->name);
  buffer_printf(out, "%s\n", rest);
}

static void print_size(lister *l, const object_symbol *symbol) {
  if (symbol->size && !l->marking)
    print_about(&l->out, "size", symbol,
                arena_format(&l->o->job->arena, ", %llu", (unsigned long long)symbol->size));
}

static void print_attributes(buffer *out, const object_symbol *symbol) {
  if (symbol->linkage != IR_LINK_INTERNAL)
    print_about(out, symbol->linkage == IR_LINK_WEAK ? "weak" : "globl", symbol, "");
  if (symbol->visibility != IR_VISIBLE_DEFAULT)
    print_about(out, symbol->visibility == IR_VISIBLE_HIDDEN ? "hidden" : "protected", symbol, "");
  if (symbol->kind == OBJECT_SYMBOL_VARIABLE) print_about(out, "type", symbol, ",@object");
  if (symbol->kind == OBJECT_SYMBOL_FUNCTION) print_about(out, "type", symbol, ",@function");
  if (symbol->kind == OBJECT_SYMBOL_HEADED_KERNEL) print_about(out, "amdgpu_hsa_kernel", symbol, "");
}

/* Where a walk over a section stands. */
typedef struct cursor {
  uint64_t at, data_end;
  const object_symbol *function; /* that `at` is in */
} cursor;

static void enter_symbol(lister *l, cursor *c, uint32_t index) {
  const object_symbol *symbol = &l->o->symbols.at[index];
  const object_function *f = l->functions[index];
  if (f && f->descriptor_symbol == index && symbol->value == c->at) {
    if (!l->marking) listing_descriptor(l->o, f, &l->out);
    c->at += symbol->size;
    return;
  }
  if (!l->marking) {
    buffer_puts(&l->out, "\n");
    print_attributes(&l->out, symbol);
    listing_name(&l->out, symbol->name);
    buffer_puts(&l->out, ":\n");
  }
  if (f && f->symbol == index && !c->function && symbol->size) {
    c->function = symbol;
    c->data_end = object_code_offset(l->o, f);
    l->wave_size = f->wave_size;
    return;
  }
  if (symbol->kind == OBJECT_SYMBOL_VARIABLE) c->data_end = symbol->value + symbol->size;
  print_size(l, symbol);
}

/* Between functions there is usually nothing but one or two runs of a padding word. */
static bool is_padding(const lister *l, uint64_t at, uint64_t end) {
  for (; at + 4 <= end; at += 4) {
    isa_inst inst;
    if (object_load(l->section->bytes + at, 4) &&
        (!isa_decode(l->o->chip, l->wave_size, l->section->bytes + at, 4, &inst) ||
         (inst.op != ISA_S_NOP && inst.op != ISA_S_CODE_END)))
      return false;
  }
  return true;
}

/* A program of the R600 family can only be read from its start. */
static void list_r600_program(lister *l, uint64_t at, uint64_t end) {
  for (const object_relocation *r = relocation_from(l, at); r && r->offset < end;
       r = relocation_from(l, r->offset + 1))
    buffer_printf(&l->out, "\t.reloc .+%llu, R_AMDGPU_ABS32, %s\n", (unsigned long long)(r->offset - at),
                  expression(l, r));
  r600_disassemble(&l->out, l->o->chip, l->section->bytes + at, end - at);
}

static void list_piece(lister *l, const cursor *c, uint64_t end) {
  bool may_be_code = l->section->kind == OBJECT_CODE && c->at >= c->data_end;
  if (object_is_r600(l->o))
    (may_be_code && c->function && c->function->value == c->at ? list_r600_program : list_data)(l, c->at,
                                                                                                end);
  else
    (may_be_code && (c->function || !is_padding(l, c->at, end)) ? list_instructions : list_data)(l, c->at,
                                                                                                 end);
}

static void walk_section(lister *l) {
  uint32_t next = first_symbol_from(l, place_of(l->index, 0)),
           last = first_symbol_from(l, place_of(l->index + 1, 0));
  cursor c = {0};
  l->relocation = 0;
  while (c.at < l->section->size || next < last || c.function) {
    uint64_t end = next < last ? (uint32_t)l->symbols[next].place : l->section->size;
    if (c.function) end = MIN(end, c.function->value + c.function->size);
    if (c.at < c.data_end) end = MIN(end, c.data_end);
    if (c.at < end) {
      list_piece(l, &c, end);
      c.at = end;
    } else if (c.function && c.at >= c.function->value + c.function->size) {
      print_size(l, c.function);
      c.function = NULL;
    } else {
      enter_symbol(l, &c, l->symbols[next++].index);
    }
  }
}

static void list_section(lister *l, uint32_t index) {
  static const char *const flags[] = {[OBJECT_CODE] = "\"ax\",@progbits",
                                      [OBJECT_CONSTANTS] = "\"a\",@progbits",
                                      [OBJECT_DATA] = "\"aw\",@progbits",
                                      [OBJECT_ZEROS] = "\"aw\",@nobits"};
  const object_section *section = l->section = &l->o->sections.at[index];
  l->index = index;
  buffer_puts(&l->out, "\n\t.section ");
  listing_name(&l->out, section->name);
  buffer_printf(&l->out, ",%s\n\t.p2align %u\n.Lsection%u:\n", flags[section->kind],
                floor_log2(section->align), index);
  l->marking = section->kind == OBJECT_CODE && !object_is_r600(l->o);
  if (l->marking) {
    l->marks = arena_new(&l->o->job->arena, uint8_t, section->size / 4);
    unsigned wave_size = l->wave_size;
    walk_section(l);
    l->wave_size = wave_size;
  }
  l->marking = false;
  walk_section(l);
}

/* Prints the symbols that lie in no section, and sorts the others. */
static void sort_symbols(lister *l) {
  const object *o = l->o;
  l->symbols = arena_array(&o->job->arena, placed_symbol, o->symbols.count);
  for (uint32_t i = 0; i < o->symbols.count; i++) {
    const object_symbol *symbol = &o->symbols.at[i];
    unsigned long long value = symbol->value, size = symbol->size;
    if (symbol->kind == OBJECT_SYMBOL_SECTION || !*symbol->name) continue;
    if (symbol->section >= 0) {
      l->symbols[l->symbol_count++] = (placed_symbol){place_of((uint32_t)symbol->section, value), i};
      continue;
    }
    print_attributes(&l->out, symbol);
    if (symbol->section == OBJECT_ABSOLUTE)
      print_about(&l->out, "set", symbol, arena_format(&o->job->arena, ", %llu", value));
    if (symbol->section == OBJECT_LDS)
      print_about(&l->out, "amdgpu_lds", symbol, arena_format(&o->job->arena, ", %llu, %llu", size, value));
  }
  qsort(l->symbols, l->symbol_count, sizeof *l->symbols, compare_places);
}

static void list_metadata(const object *o, buffer *out) {
  buffer config = container_config(o), ours = {.arena = out->arena};
  if (config.size) buffer_puts(out, "\n\t.section " OBJECT_CONFIG_SECTION ",\"\",@progbits\n");
  for (size_t at = 0; at < config.size; at += 8) listing_bytes(out, (uint8_t *)config.bytes + at, 8);
  notes_write_ours(o, &ours);
  if (ours.size) buffer_puts(out, "\n\t.section " OBJECT_NOTE_SECTION ",\"\",@note\n\t.p2align 2\n");
  listing_text(out, ours.bytes, ours.size);
  buffer_puts(out, "\n");
  if (o->os == TARGET_OS_AMDHSA)
    notes_print_hsa(o, out);
  else if (!object_is_r600(o))
    buffer_printf(out, "\t.amd_amdgpu_isa \"%s\"\n", object_target_name(o));
  if (o->os == TARGET_OS_AMDPAL) notes_print_pal(o, out);
}

buffer object_listing(const object *o) {
  arena *a = &o->job->arena;
  lister l = {.o = o,
              .out.arena = a,
              .operand.arena = a,
              .functions = object_functions_by_symbol(o),
              .wave_size = o->chip->default_wave_size};
  vec_each(f, o->functions) {
    if (f->descriptor_symbol != OBJECT_NO_SYMBOL) l.functions[f->descriptor_symbol] = f;
    if (f->is_kernel || f->described) l.wave_sizes |= f->wave_size;
  }
  if (o->os == TARGET_OS_AMDHSA)
    buffer_printf(&l.out, "\t.amdgcn_target \"%s\"\n\t.amdhsa_code_object_version %u\n",
                  object_target_name(o), o->version);
  sort_symbols(&l);
  for (unsigned kind = OBJECT_CODE; kind <= OBJECT_ZEROS; kind++)
    for (uint32_t i = 0; i < o->sections.count; i++)
      if (o->sections.at[i].kind == kind) list_section(&l, i);
  list_metadata(o, &l.out);
  return l.out;
}
