/* Reading and building the trees of named values that define conventions, policies and environments. */
#ifndef WK_ABI_FIELDS_H
#define WK_ABI_FIELDS_H

#include "support/buffer.h"
#include "support/regset.h"
#include "wavekiln_abi.h"

/* Generated from targets/abi/: the tables "conventions", "splits", "environments" and "defaults". */
extern const wk_field abi_builtins;

/* No tree nests deeper, so code may recurse over one. */
enum { FIELD_MAX_DEPTH = 64 };

static inline const wk_field *field_first(const wk_field *table) { return table ? table->fields : NULL; }

#define field_each(field, table)                                                                             \
  for (const wk_field *field = field_first(table); field && field->kind; field++)

/* A table being read. A failure says "OWNER: FIELD: cause". */
typedef struct field_reader {
  job *job;
  const char *owner;
  const wk_field *table;
} field_reader;

/* Null if the table is null or has no such field, or if the field is false. */
const wk_field *field_find(const wk_field *table, const char *name);
/* The field's name, or for a list item its position from 1. */
const char *field_key(job *j, const wk_field *table, const wk_field *field);
bool field_equal(const wk_field *a, const wk_field *b);
/* A deep copy in the job's arena. */
const wk_field *field_copy(job *j, const wk_field *field);

/* The table that `definition` stands for: a built-in of `group` if it is a name, and with the fields of its
 * `base` filled in. `what` is the word for a member of the group. */
const wk_field *field_resolve(job *j, const char *group, const char *what, const wk_field *definition);
/* Asks a function. The answer is a copy, or null if it declines. */
const wk_field *field_ask(const field_reader *r, const char *name, const wk_field *function,
                          const wk_field *question);

_Noreturn void field_fail(const field_reader *r, const char *name, const char *format, ...) PRINTF_LIKE(3);
/* A reader of the table that is `field` of r's table. */
field_reader field_enter(const field_reader *r, const wk_field *field);
/* Refuses a field that is not among `names`, which end with a null. */
void field_allow(const field_reader *r, const char *const *names);

/* These check the field's kind, and give `absent` or null if it is not there. */
const wk_field *field_table(const field_reader *r, const char *name);
const char *field_text(const field_reader *r, const char *name);
bool field_boolean(const field_reader *r, const char *name);
uint32_t field_integer(const field_reader *r, const char *name, uint32_t min, uint32_t max, uint32_t absent);
unsigned field_choice(const field_reader *r, const char *name, const char *const *choices, unsigned absent);
/* In the assembler's syntax: "v[0:7] v9 s[16:23]". */
regset field_registers(const field_reader *r, const char *name);

typedef struct field_builder {
  arena *arena;
  vec(wk_field) fields;
} field_builder;

void field_add(field_builder *b, wk_field field);
/* Adds nothing if the text is null. */
void field_add_text(field_builder *b, const char *name, const char *text);
void field_add_integer(field_builder *b, const char *name, int64_t value);
void field_add_boolean(field_builder *b, const char *name, bool value);
/* Ends the table and returns it as a field. */
wk_field field_finish(field_builder *b, const char *name);

/* In the assembler's syntax; "" for the empty set. */
const char *regset_text(arena *a, const regset *set);
const char *registers_text(arena *a, unsigned first, unsigned count);

#endif
