/* What every back end does alike to turn a module into an object: its symbols, and its variables' bytes. */
#ifndef WK_OBJECT_FROM_MODULE_H
#define WK_OBJECT_FROM_MODULE_H

#include "object/object.h"

typedef struct object_maker {
  object *o;
  const ir_module *module;
  unsigned wave_size;
  int32_t text;
  uint32_t *symbols; /* by module symbol: the object's, or OBJECT_NO_SYMBOL */
} object_maker;

object_maker object_maker_new(const compilation *c, unsigned version);
/* Not defined yet. */
object_symbol object_symbol_like(const ir_symbol *symbol, object_symbol_kind kind);
/* Adds the symbol with room of its own in a section. */
uint32_t object_define(object *o, object_symbol symbol, int32_t section, uint64_t size, uint64_t align);
/* In the usual sections, or else all behind the code. */
void object_define_variables(object_maker *m, bool behind_code);
/* An undefined symbol enters the object when something first refers to it. */
uint32_t object_referenced(object_maker *m, uint32_t module_symbol);
/* The relocation's offset counts from the symbol `holder`. */
void object_relocate_in(object *o, uint32_t holder, object_relocation r);
/* `dword_kind` is the relocation for an address of four bytes. */
void object_fill_variables(object_maker *m, object_relocation_kind dword_kind);
object_layout object_layout_of(const abi_layout *layout);
/* Takes the limits and hints for a launch from the function's attributes. */
void object_describe_launch(const ir_function *source, object_function *f);

#endif
