/* The target, the walk over the lines, and instructions. */
#include "assembler/internal.h"
#include "gcn/isa/parse.h"
#include "r600/isa/isa.h"

void asm_check(assembler *a, const scanner *s) {
  if (s->problem) job_fail(a->job, "%s", s->problem);
}

bool asm_next_line(assembler *a) {
  job_poll(a->job);
  if (scan_peek(&a->s) || a->s.at != a->s.end) scan_fail(&a->s, "expected the end of the line");
  asm_check(a, &a->s);
  asm_leave_expansions(a);
  if (a->next == a->end) return false;
  a->line = a->next;
  a->s = scan_line(&a->next, a->end);
  a->job->line += !a->expansions.count;
  return true;
}

void asm_enter_section(assembler *a, const char *name, asm_role role, object_section_kind kind) {
  vec_each(section, a->sections) {
    a->section = *section;
    if (strcmp(a->section->name, name) == 0) return;
  }
  a->section = arena_new(a->arena, asm_section, 1);
  *a->section = (asm_section){name,
                              role,
                              kind,
                              .align = kind == OBJECT_CODE ? 4 : 1,
                              .bytes.arena = a->arena,
                              .symbol = OBJECT_NO_SYMBOL};
  vec_push(a->arena, a->sections, a->section);
}

uint8_t *asm_extend(assembler *a, uint64_t size) {
  asm_section *section = a->section;
  if (size > OBJECT_MAX_SIZE - section->size) job_fail(a->job, "the section is too large");
  section->size += size;
  return section->kind == OBJECT_ZEROS ? NULL : memset(buffer_extend(&section->bytes, size), 0, size);
}

void asm_define_label(assembler *a, asm_symbol *symbol) {
  if (symbol->state != STATE_UNDEFINED) job_fail(a->job, "'%s' is defined twice", symbol->as_is.name);
  symbol->state = STATE_LABEL;
  symbol->section = a->section;
  symbol->as_is.value = a->section->size;
}

/* ---- Instructions ---- */

/* The bytes do not depend on the wave size, so a statement may be written for either. */
static void parse_instruction(assembler *a, const char *text, size_t length, isa_statement *statement) {
  const chip *c = a->o->chip;
  bool other_size_fits = !isa_try_parse(c, c->default_wave_size, text, length, statement) &&
                         isa_try_parse(c, 32 + 64 - c->default_wave_size, text, length, statement);
  if (!other_size_fits && statement->problem)
    isa_parse(a->job, c, c->default_wave_size, text, length, statement);
}

static void assemble_instruction(assembler *a) {
  const char *text = a->s.at, *end = a->s.end;
  isa_statement statement;
  if (a->section->kind != OBJECT_CODE) job_fail(a->job, "an instruction must be in a section of code");
  parse_instruction(a, text, (size_t)(end - text), &statement);
  a->s.at = end;
  bool is_branch = isa_info_of(statement.inst.op)->immediate == ISA_IMM_TARGET;
  asm_expression expression = {
      .line = a->job->line, .section = a->section, .offset = a->section->size, .epoch = a->epoch};
  uint64_t number;
  if (statement.symbol) {
    const char *after = statement.symbol + statement.symbol_length;
    expression.text = (scanner){.at = statement.symbol, .end = after};
    if (!is_branch && asm_try_number(a, &expression, &number)) {
      /* It may well be an inline constant. */
      text = arena_format(a->arena, "%.*s%lld%.*s", (int)(statement.symbol - text), text, (long long)number,
                          (int)(end - after), after);
      parse_instruction(a, text, strlen(text), &statement);
    }
  }
  uint32_t words[ISA_MAX_WORDS];
  size_t size = sizeof *words * isa_encode(a->job, a->o->chip, &statement.inst, words);
  memcpy(asm_extend(a, size), words, size);

  if (statement.symbol)
    vec_push(a->arena, a->fixups,
             (asm_fixup){expression, is_branch ? USE_BRANCH : USE_LITERAL, a->section->size - 4,
                         is_branch ? 2 : 4, NULL});
}

static bool starts_with(scanner s, const char *name) { return word_is(scan_name(&s), name); }

static bool ends_r600_program(scanner line) {
  return scan_peek(&line) == '.' && !starts_with(line, ".long") && !starts_with(line, ".byte") &&
         !starts_with(line, ".align_fetch");
}

/* A function of the R600 family is one program, which runs up to the next directive that is not data. */
static void assemble_r600_program(assembler *a) {
  for (const char *rest = a->next; rest < a->end && starts_with(scan_line(&rest, a->end), ".reloc");) {
    asm_next_line(a);
    asm_directive(a, scan_name(&a->s));
  }
  const char *start = a->next;
  uint32_t lines = 0;
  for (const char *rest = start; rest < a->end && !ends_r600_program(scan_line(&rest, a->end)); lines++)
    a->next = rest;
  buffer code = {.arena = a->arena};
  asm_check(a, &a->s);
  r600_assemble(&code, a->o->chip, start, (size_t)(a->next - start));
  a->job->line += lines;
  if (code.size) memcpy(asm_extend(a, code.size), code.bytes, code.size);
}

/* Returns the label, if the statement starts with one. */
static asm_symbol *read_label_or_assignment(assembler *a) {
  scanner ahead = a->s;
  if (scan_peek(&ahead) == '"')
    asm_scan_name(a, &ahead);
  else if (!scan_name(&ahead).length)
    return NULL;
  char mark = scan_peek(&ahead);
  if (mark != ':' && mark != '=') return NULL;
  asm_symbol *symbol = asm_symbol_named(a, asm_scan_name(a, &a->s));
  a->s.at = ahead.at + 1;
  (mark == ':' ? asm_define_label : asm_assign)(a, symbol);
  return symbol;
}

static void assemble_line(assembler *a) {
  bool is_r600 = object_is_r600(a->o);
  if (scan_peek(&a->s) == '#') a->s.at = a->s.end;
  asm_name_numeric_labels(a);
  for (asm_symbol *label; (label = read_label_or_assignment(a));)
    if (is_r600 && label->state == STATE_LABEL && label->as_is.kind == OBJECT_SYMBOL_FUNCTION &&
        a->section->kind == OBJECT_CODE)
      assemble_r600_program(a);
  if (asm_expand(a)) return;
  if (scan_peek(&a->s) == '.')
    asm_directive(a, scan_name(&a->s));
  else if (scan_peek(&a->s) && is_r600)
    job_fail(a->job, "a program must follow the label of a symbol whose .type is @function");
  else if (scan_peek(&a->s))
    assemble_instruction(a);
}

/* ---- The target ---- */

typedef struct target_choice {
  const chip *chip;
  target_os os;
  unsigned version;
  const char *features; /* as in ":sramecc+:xnack-" */
} target_choice;

/* As in "amdgcn-amd-amdhsa--gfx900:xnack-". */
static void read_target_name(assembler *a, target_choice *choice) {
  const char *name = asm_scan_name(a, &a->s), *processor = name;
  asm_check(a, &a->s);
  for (unsigned dashes = 0; dashes < 4; dashes++) {
    if (!(processor = strchr(processor, '-'))) job_fail(a->job, "'%s' does not name a target", name);
    processor++;
  }
  size_t length = strcspn(processor, ":");
  const chip *named = chip_find(arena_string(a->arena, processor, length));
  if (!named) job_fail(a->job, "the target '%s' has an unknown chip", name);
  if (choice->chip && choice->chip != named)
    job_fail(a->job, "the listing is for %s, not %s", named->name, choice->chip->name);
  choice->chip = named;
  choice->features = processor + length;
  choice->os = strstr(name, "-amdhsa-")   ? TARGET_OS_AMDHSA
               : strstr(name, "-mesa3d-") ? TARGET_OS_MESA3D
               : strstr(name, "-amdpal-") ? TARGET_OS_AMDPAL
                                          : TARGET_OS_NONE;
}

/* The directive that names the target may come last, so this looks ahead through a copy. */
static object *new_object(assembler ahead, const chip *target) {
  target_choice choice = {target, TARGET_OS_NONE, 6, ""};
  while (asm_next_line(&ahead)) {
    scan_word name = scan_name(&ahead.s);
    if (word_is(name, ".amdgcn_target") || word_is(name, ".amd_amdgpu_isa"))
      read_target_name(&ahead, &choice);
    if (word_is(name, ".amdhsa_code_object_version"))
      choice.version = (unsigned)scan_integer_in(&ahead.s, 4, 6);
    if (word_is(name, ".amdhsa_kernel")) choice.os = TARGET_OS_AMDHSA;
    ahead.s.at = ahead.s.end;
  }
  ahead.job->line = 0;
  if (!choice.chip) job_fail(ahead.job, "the listing does not name its chip, and none is given");
  if (choice.chip->architecture == CHIP_R600 && choice.os != TARGET_OS_NONE)
    job_fail(ahead.job, "%s has no operating system's conventions", choice.chip->name);
  object *o =
      object_new(ahead.job, choice.chip, choice.os, choice.os == TARGET_OS_AMDHSA ? choice.version : 0);
  object_apply_settings(o, choice.features);
  return o;
}

static assembler new_assembler(asm_scope *scope, const char *text, size_t length) {
  job *j = scope->job;
  j->line = 0;
  if (length > OBJECT_MAX_SIZE || memchr(text, 0, length)) job_fail(j, "this is not the text of a listing");
  return (assembler){.job = j,
                     .arena = &j->arena,
                     .next = text,
                     .end = text + length,
                     .s = {.at = text, .end = text},
                     .scope = scope,
                     .symbol_indexes = name_map_new(&j->arena, 0),
                     .metadata.arena = &j->arena};
}

static object *assemble_text(assembler *a) {
  asm_enter_section(a, ".text", ROLE_CONTENT, OBJECT_CODE);
  while (asm_next_line(a)) assemble_line(a);
  if (a->open_conditions) job_fail(a->job, ".endif is missing");
  asm_finish(a);
  return a->o;
}

object *assemble(job *j, const chip *target, const char *text, size_t length) {
  asm_scope scope = {.job = j};
  assembler a = new_assembler(&scope, text, length);
  a.o = new_object(a, target);
  return assemble_text(&a);
}

asm_scope *asm_scope_new(job *j, const chip *target, target_os os, unsigned version) {
  asm_scope scope = {.job = j, .chip = target, .os = os, .version = version};
  return arena_copy(&j->arena, &scope, sizeof scope);
}

object *assemble_piece(asm_scope *scope, const char *text, bool code_may_move) {
  assembler a = new_assembler(scope, text, strlen(text));
  a.o = object_new(a.job, scope->chip, scope->os, scope->version);
  a.code_may_move = code_may_move;
  vec_each(number, scope->numbers) {
    asm_symbol *symbol = asm_symbol_named(&a, number->name);
    symbol->state = STATE_NUMBER;
    symbol->as_is.value = number->value;
  }
  assemble_text(&a);
  scope->numbers.count = 0;
  vec_each(symbol, a.symbols) {
    if ((*symbol)->state == STATE_NUMBER) vec_push(a.arena, scope->numbers, (*symbol)->as_is);
  }
  return a.o;
}
