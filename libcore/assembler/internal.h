/* The state of the assembler.
 *
 * The text is read once. No statement's size depends on a symbol that is defined after it, so whatever names
 * one is kept as text and evaluated at the end. */
#ifndef WK_ASSEMBLER_INTERNAL_H
#define WK_ASSEMBLER_INTERNAL_H

#include "assembler/assembler.h"
#include "object/internal.h"
#include "target/scanner.h"

/* Besides the sections of code and data: those that hold metadata, and those that are left out. */
typedef enum asm_role { ROLE_CONTENT, ROLE_CONFIG, ROLE_NOTE, ROLE_DROPPED } asm_role;

typedef struct asm_section {
  const char *name;
  asm_role role;
  object_section_kind kind;
  uint64_t size, align;
  buffer bytes;    /* empty for OBJECT_ZEROS */
  int32_t index;   /* in the object, for ROLE_CONTENT */
  uint32_t symbol; /* the object's symbol for the section, once there is one */
} asm_section;

/* A place in a section, and the text of an expression as it stood there. */
typedef struct asm_expression {
  scanner text;
  uint32_t line;
  asm_section *section;
  uint64_t offset;
  uint64_t epoch; /* the assembler's */
} asm_expression;

typedef enum asm_state { STATE_UNDEFINED, STATE_LABEL, STATE_NUMBER, STATE_PENDING, STATE_LDS } asm_state;

/* What a symbol stood for in the expressions of earlier epochs than `until`. */
typedef struct asm_former_value {
  uint64_t until, number;
} asm_former_value;

typedef struct asm_symbol {
  object_symbol as_is; /* but for its section */
  asm_state state;
  asm_section *section;
  asm_expression definition; /* STATE_PENDING */
  vec(asm_former_value) former;
  bool declared_local, has_size;
  uint32_t index; /* in the object, or OBJECT_NO_SYMBOL */
} asm_symbol;

typedef enum asm_use { USE_DATA, USE_LITERAL, USE_BRANCH, USE_RELOCATION, USE_SIZE } asm_use;

typedef struct asm_fixup {
  asm_expression expression;
  asm_use use;
  uint64_t offset; /* of the field */
  unsigned bytes;
  asm_symbol *symbol; /* USE_SIZE */
} asm_fixup;

typedef struct asm_setting {
  scan_word name;
  asm_expression value;
} asm_setting;

typedef struct asm_kernel {
  asm_symbol *symbol, *descriptor;
  uint32_t line;
  vec(asm_setting) settings;
} asm_kernel;

typedef struct asm_parameter {
  scan_word name, value;
} asm_parameter;

typedef vec(asm_parameter) asm_parameters;

typedef struct asm_macro {
  scan_word name, body;
  asm_parameters parameters; /* with their defaults */
} asm_macro;

/* Text that is read `repeats` more times, in place of the lines from `next` to `end`. */
typedef struct asm_expansion {
  const char *start, *next, *end;
  uint64_t repeats;
} asm_expansion;

struct asm_scope {
  job *job;
  const chip *chip;
  target_os os;
  unsigned version;
  vec(asm_macro) macros;
  vec(object_symbol) numbers;
  uint32_t invocations;
  uint64_t expanded_bytes;
};

typedef struct assembler {
  job *job;
  arena *arena;
  object *o;
  const char *next, *end; /* the lines that are still to be read */
  const char *line;
  scanner s;
  asm_scope *scope;
  vec(asm_expansion) expansions;
  uint32_t open_conditions;
  bool code_may_move, is_branching;
  asm_section *section;
  vec(asm_section *) sections, pushed_sections;
  vec(asm_symbol *) symbols;
  name_map symbol_indexes;
  uint64_t epoch; /* how many times a symbol has been set anew */
  vec(asm_fixup) fixups;
  vec(asm_kernel) kernels;
  buffer metadata; /* MessagePack */
  bool has_pal_metadata;
  /* The expression that is being evaluated. */
  const asm_expression *evaluating;
  unsigned depth;
} assembler;

/* A number, to which the address of a symbol may be added and that of another subtracted. A label is its
 * section's start and a number. */
typedef struct asm_value {
  uint64_t number;
  asm_symbol *symbol;
  asm_section *plus, *minus;
  object_relocation_kind kind; /* from a suffix such as @rel32@lo */
} asm_value;

/* Lines and sections (assemble.c). */

/* False at the end of the text. Fails the job if the line before had a problem. */
bool asm_next_line(assembler *a);
/* Fails the job if the scanner has a problem. */
void asm_check(assembler *a, const scanner *s);
void asm_enter_section(assembler *a, const char *name, asm_role role, object_section_kind kind);
/* Returns the new bytes, zeroed; null in a section that has none. */
uint8_t *asm_extend(assembler *a, uint64_t size);
void asm_define_label(assembler *a, asm_symbol *symbol);

/* Symbols and expressions (expression.c). */

asm_symbol *asm_symbol_named(assembler *a, const char *name);
/* A name, or a string. */
const char *asm_scan_name(assembler *a, scanner *s);
/* Appends a quoted string without its escapes. */
void asm_scan_string(scanner *s, buffer *out);
/* Takes the text up to the next comma outside parentheses and quotes. */
asm_expression asm_scan_expression(assembler *a);
/* False if the expression is not, or not yet, a plain number. */
bool asm_try_number(assembler *a, const asm_expression *expression, uint64_t *number);
/* Gives a symbol whose definition is pending its value. */
void asm_settle(assembler *a, asm_symbol *symbol);
asm_value asm_evaluate(assembler *a, const asm_expression *expression);
uint64_t asm_number(assembler *a, const asm_expression *expression, uint64_t max);

/* Macros, repetition, conditions and numeric labels (macros.c). */

/* Goes on behind each expansion that has been read to its end. */
void asm_leave_expansions(assembler *a);
/* Gives names to the numeric labels of the line. */
void asm_name_numeric_labels(assembler *a);
/* Takes the statement if it is one of those directives, or names a macro. */
bool asm_expand(assembler *a);

/* Directives (directives.c, kernel.c, yaml.c). */

void asm_directive(assembler *a, scan_word name);
void asm_assign(assembler *a, asm_symbol *symbol);
void asm_read_kernel(assembler *a);
void asm_finish_kernel(assembler *a, const asm_kernel *kernel);
/* Reads the lines up to `terminator` as YAML, and appends it to `out` as MessagePack. */
void asm_read_yaml(assembler *a, const char *terminator, buffer *out);

/* Makes the object's sections, symbols, relocations and functions (finish.c). */
void asm_finish(assembler *a);

#endif
