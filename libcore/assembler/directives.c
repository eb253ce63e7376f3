/* The directives, each with a small number that tells its variants apart. */
#include "assembler/internal.h"
#include "gcn/isa/isa.h"

static uint64_t read_number(assembler *a, uint64_t max) {
  asm_expression expression = asm_scan_expression(a);
  return asm_number(a, &expression, max);
}

static uint64_t read_next_number(assembler *a, uint64_t max, uint64_t otherwise) {
  if (!scan_accept(&a->s, ",") || scan_peek(&a->s) == ',') return otherwise;
  return read_number(a, max);
}

static asm_symbol *read_symbol(assembler *a) {
  const char *name = asm_scan_name(a, &a->s);
  asm_check(a, &a->s);
  return asm_symbol_named(a, name);
}

static void expect_comma(assembler *a) {
  scan_expect(&a->s, ",", "expected ','");
  asm_check(a, &a->s);
}

static void skip_line(assembler *a, unsigned unused) {
  (void)unused;
  a->s.at = a->s.end;
}

/* ---- Sections ---- */

static const char *const usual_sections[] = {[OBJECT_CODE] = ".text",
                                             [OBJECT_CONSTANTS] = ".rodata",
                                             [OBJECT_DATA] = ".data",
                                             [OBJECT_ZEROS] = ".bss"};

static void usual_section(assembler *a, unsigned kind) {
  asm_enter_section(a, usual_sections[kind], ROLE_CONTENT, kind);
}

static const char *read_section_name(assembler *a) {
  if (scan_peek(&a->s) == '"') return asm_scan_name(a, &a->s);
  const char *start = a->s.at;
  while (a->s.at < a->s.end && !strchr(", \t\r", *a->s.at)) a->s.at++;
  if (a->s.at == start) job_fail(a->job, "expected the name of a section");
  return arena_string(a->arena, start, (size_t)(a->s.at - start));
}

/* Without flags, a name that starts like a usual one gives the kind. */
static void section(assembler *a, unsigned unused) {
  const char *name = read_section_name(a);
  unsigned kind = 0;
  while (kind < COUNT_OF(usual_sections) &&
         strncmp(name, usual_sections[kind], strlen(usual_sections[kind])) != 0)
    kind++;
  bool loaded = kind < COUNT_OF(usual_sections);
  if (scan_accept(&a->s, ",") && scan_peek(&a->s) == '"') {
    buffer flags = {.arena = a->arena};
    asm_scan_string(&a->s, &flags);
    buffer_puts(&flags, " ");
    bool zeros = scan_accept(&a->s, ",") && scan_accept(&a->s, "@nobits");
    loaded = strchr(flags.bytes, 'a');
    kind = zeros                      ? OBJECT_ZEROS
           : strchr(flags.bytes, 'x') ? OBJECT_CODE
           : strchr(flags.bytes, 'w') ? OBJECT_DATA
                                      : OBJECT_CONSTANTS;
  }
  asm_role role = strcmp(name, OBJECT_CONFIG_SECTION) == 0 ? ROLE_CONFIG
                  : strcmp(name, OBJECT_NOTE_SECTION) == 0 ? ROLE_NOTE
                  : loaded                                 ? ROLE_CONTENT
                                                           : ROLE_DROPPED;
  asm_enter_section(a, name, role, role == ROLE_CONTENT ? kind : OBJECT_CONSTANTS);
  skip_line(a, unused);
}

static void push_section(assembler *a, unsigned unused) {
  vec_push(a->arena, a->pushed_sections, a->section);
  section(a, unused);
}

static void pop_section(assembler *a, unsigned unused) {
  (void)unused;
  if (!a->pushed_sections.count) job_fail(a->job, ".popsection has no .pushsection");
  a->section = vec_pop(a->pushed_sections);
}

static void fill_with(assembler *a, uint64_t size, uint64_t pattern, unsigned pattern_bytes) {
  uint8_t *bytes = asm_extend(a, size);
  if (!bytes && pattern) job_fail(a->job, "the section can hold only zeros");
  for (uint64_t at = size % pattern_bytes; pattern && at < size; at += pattern_bytes)
    object_store(bytes + at, pattern_bytes, pattern);
}

static uint32_t padding_word(assembler *a) {
  uint32_t words[ISA_MAX_WORDS] = {0};
  if (a->section->kind == OBJECT_CODE && !object_is_r600(a->o))
    isa_encode(a->job, a->o->chip, &(isa_inst){.op = ISA_S_NOP}, words);
  return words[0];
}

enum { ALIGN_BYTES, ALIGN_POWER, ALIGN_POWER_WITH_WORDS };

static void align(assembler *a, unsigned variant) {
  uint64_t alignment = variant == ALIGN_BYTES ? read_number(a, OBJECT_MAX_ALIGN)
                                              : 1ULL << read_number(a, floor_log2(OBJECT_MAX_ALIGN));
  if (!is_power_of_two(alignment)) job_fail(a->job, "an alignment must be a power of two");
  bool words = variant == ALIGN_POWER_WITH_WORDS;
  uint64_t given = read_next_number(a, words ? UINT32_MAX : UINT8_MAX, 0),
           size = align_up(a->section->size, alignment) - a->section->size;
  a->section->align = MAX(a->section->align, alignment);
  if (size <= read_next_number(a, UINT64_MAX, size))
    fill_with(a, size, given ? given : padding_word(a), words || !given ? 4 : 1);
}

/* ---- Data ---- */

static void data(assembler *a, unsigned bytes) {
  do {
    asm_fixup fixup = {asm_scan_expression(a), USE_DATA, a->section->size, bytes, NULL};
    uint64_t number;
    if (asm_try_number(a, &fixup.expression, &number) && number <= low_bits(8 * bytes)) {
      fill_with(a, bytes, number, bytes);
      continue;
    }
    if (!asm_extend(a, bytes)) job_fail(a->job, "the section can hold only zeros");
    if (a->section->role != ROLE_DROPPED) vec_push(a->arena, a->fixups, fixup);
  } while (scan_accept(&a->s, ","));
}

static void space(assembler *a, unsigned unused) {
  (void)unused;
  uint64_t size = read_number(a, OBJECT_MAX_SIZE);
  fill_with(a, size, read_next_number(a, UINT8_MAX, 0), 1);
}

static void fill(assembler *a, unsigned unused) {
  (void)unused;
  uint64_t count = read_number(a, OBJECT_MAX_SIZE), bytes = read_next_number(a, 8, 1);
  fill_with(a, count * bytes, read_next_number(a, UINT64_MAX, 0), (unsigned)MAX(bytes, 1));
}

static void string(assembler *a, unsigned terminators) {
  if (a->section->kind == OBJECT_ZEROS) job_fail(a->job, "the section can hold only zeros");
  do {
    asm_scan_string(&a->s, &a->section->bytes);
    a->section->size = a->section->bytes.size;
    asm_extend(a, terminators);
  } while (scan_accept(&a->s, ","));
}

static void relocation(assembler *a, unsigned unused) {
  (void)unused;
  asm_expression place = asm_scan_expression(a);
  asm_value value = asm_evaluate(a, &place);
  if (value.plus != a->section || value.minus) job_fail(a->job, "the place must be in this section");
  expect_comma(a);
  scan_expect(&a->s, "R_AMDGPU_ABS32", "expected R_AMDGPU_ABS32");
  expect_comma(a);
  asm_fixup fixup = {asm_scan_expression(a), USE_RELOCATION, value.number, 4, NULL};
  vec_push(a->arena, a->fixups, fixup);
}

/* ---- Symbols ---- */

static void linkage(assembler *a, unsigned value) {
  do {
    asm_symbol *symbol = read_symbol(a);
    symbol->as_is.linkage = value;
    symbol->declared_local = value == IR_LINK_INTERNAL;
  } while (scan_accept(&a->s, ","));
}

static void visibility(assembler *a, unsigned value) {
  do read_symbol(a)->as_is.visibility = value;
  while (scan_accept(&a->s, ","));
}

static void type(assembler *a, unsigned given) {
  static const char *const names[] = {[OBJECT_SYMBOL_PLAIN] = "notype",
                                      [OBJECT_SYMBOL_VARIABLE] = "object",
                                      [OBJECT_SYMBOL_FUNCTION] = "function"};
  asm_symbol *symbol = read_symbol(a);
  if (!given) {
    expect_comma(a);
    scan_expect(&a->s, "@", "expected @function or @object");
    given = scan_choice(&a->s, names, COUNT_OF(names), "expected @function or @object");
  }
  symbol->as_is.kind = given;
}

static void size(assembler *a, unsigned unused) {
  (void)unused;
  asm_symbol *symbol = read_symbol(a);
  expect_comma(a);
  asm_fixup fixup = {asm_scan_expression(a), USE_SIZE, .symbol = symbol};
  vec_push(a->arena, a->fixups, fixup);
}

/* A number may be assigned again, as in `.set i, i + 1`. */
void asm_assign(assembler *a, asm_symbol *symbol) {
  if (symbol->state != STATE_UNDEFINED && symbol->state != STATE_NUMBER)
    job_fail(a->job, "'%s' is defined twice", symbol->as_is.name);
  asm_expression definition = asm_scan_expression(a);
  if (symbol->state == STATE_NUMBER)
    vec_push(a->arena, symbol->former, (asm_former_value){++a->epoch, symbol->as_is.value});
  uint64_t number;
  symbol->state = asm_try_number(a, &definition, &number) ? STATE_NUMBER : STATE_PENDING;
  symbol->as_is.value = number;
  symbol->definition = definition;
}

static void set(assembler *a, unsigned unused) {
  (void)unused;
  asm_symbol *symbol = read_symbol(a);
  expect_comma(a);
  asm_assign(a, symbol);
}

enum { ROOM_COMMON, ROOM_LOCAL, ROOM_LDS };

/* A symbol, its size and its alignment. */
static void room(assembler *a, unsigned variant) {
  asm_symbol *symbol = read_symbol(a);
  asm_section *current = a->section;
  expect_comma(a);
  symbol->as_is.size = read_number(a, OBJECT_MAX_SIZE);
  symbol->as_is.kind = OBJECT_SYMBOL_VARIABLE;
  uint64_t alignment = read_next_number(a, OBJECT_MAX_ALIGN, 4);
  if (!is_power_of_two(alignment)) job_fail(a->job, "an alignment must be a power of two");
  if (variant != ROOM_LOCAL && !symbol->declared_local && symbol->as_is.linkage == IR_LINK_INTERNAL)
    symbol->as_is.linkage = variant == ROOM_LDS ? IR_LINK_EXTERNAL : IR_LINK_WEAK;
  if (variant == ROOM_LDS) {
    asm_define_label(a, symbol);
    symbol->state = STATE_LDS;
    symbol->as_is.value = alignment;
    return;
  }
  usual_section(a, OBJECT_ZEROS);
  a->section->align = MAX(a->section->align, alignment);
  asm_extend(a, align_up(a->section->size, alignment) - a->section->size);
  asm_define_label(a, symbol);
  asm_extend(a, symbol->as_is.size);
  a->section = current;
}

/* ---- Blocks ---- */

enum { BLOCK_KERNEL, BLOCK_METADATA, BLOCK_PAL_METADATA };

static void block(assembler *a, unsigned variant) {
  buffer unused = {.arena = a->arena};
  if (variant == BLOCK_METADATA && (a->metadata.size || a->o->os != TARGET_OS_AMDHSA))
    job_fail(a->job, "there can be one block of metadata, and only under amdhsa");
  a->has_pal_metadata |= variant == BLOCK_PAL_METADATA;
  if (variant == BLOCK_KERNEL) asm_read_kernel(a);
  if (variant == BLOCK_METADATA) asm_read_yaml(a, ".end_amdgpu_metadata", &a->metadata);
  if (variant == BLOCK_PAL_METADATA) asm_read_yaml(a, ".end_amdgpu_pal_metadata", &unused);
}

static const struct {
  const char *name;
  void (*read)(assembler *a, unsigned variant);
  unsigned variant;
} directives[] = {
    {".long", data, 4},
    {".byte", data, 1},
    {".short", data, 2},
    {".int", data, 4},
    {".quad", data, 8},
    {".word", data, 2},
    {".2byte", data, 2},
    {".4byte", data, 4},
    {".8byte", data, 8},
    {".ascii", string, 0},
    {".asciz", string, 1},
    {".string", string, 1},
    {".zero", space, 0},
    {".space", space, 0},
    {".skip", space, 0},
    {".fill", fill, 0},
    {".reloc", relocation, 0},
    {".section", section, 0},
    {".pushsection", push_section, 0},
    {".popsection", pop_section, 0},
    {".text", usual_section, OBJECT_CODE},
    {".rodata", usual_section, OBJECT_CONSTANTS},
    {".data", usual_section, OBJECT_DATA},
    {".bss", usual_section, OBJECT_ZEROS},
    {".p2align", align, ALIGN_POWER},
    {".p2alignl", align, ALIGN_POWER_WITH_WORDS},
    {".balign", align, ALIGN_BYTES},
    {".align", align, ALIGN_BYTES},
    {".globl", linkage, IR_LINK_EXTERNAL},
    {".global", linkage, IR_LINK_EXTERNAL},
    {".weak", linkage, IR_LINK_WEAK},
    {".local", linkage, IR_LINK_INTERNAL},
    {".hidden", visibility, IR_VISIBLE_HIDDEN},
    {".protected", visibility, IR_VISIBLE_PROTECTED},
    {".type", type, 0},
    {".amdgpu_hsa_kernel", type, OBJECT_SYMBOL_HEADED_KERNEL},
    {".size", size, 0},
    {".set", set, 0},
    {".equ", set, 0},
    {".comm", room, ROOM_COMMON},
    {".lcomm", room, ROOM_LOCAL},
    {".amdgpu_lds", room, ROOM_LDS},
    {".amdhsa_kernel", block, BLOCK_KERNEL},
    {".amdgpu_metadata", block, BLOCK_METADATA},
    {".amdgpu_pal_metadata", block, BLOCK_PAL_METADATA},
    /* These were read beforehand. */
    {".amdgcn_target", skip_line, 0},
    {".amd_amdgpu_isa", skip_line, 0},
    {".amdhsa_code_object_version", skip_line, 0},
    /* These describe what objects leave out. */
    {".file", skip_line, 0},
    {".loc", skip_line, 0},
    {".ident", skip_line, 0},
    {".addrsig", skip_line, 0},
    {".addrsig_sym", skip_line, 0},
};

void asm_directive(assembler *a, scan_word name) {
  scan_word rest = name;
  unsigned i = 0;
  while (i < COUNT_OF(directives) && !word_is(name, directives[i].name)) i++;
  if (i < COUNT_OF(directives))
    directives[i].read(a, directives[i].variant);
  else if (word_drop_prefix(&rest, ".cfi_") ||
           (a->section->role == ROLE_DROPPED && word_drop_suffix(&rest, "leb128")))
    skip_line(a, 0);
  else
    job_fail(a->job, "the directive %.*s is not supported", (int)MIN(name.length, 100), name.text);
}
