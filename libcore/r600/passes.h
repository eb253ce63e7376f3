/* The passes of the R600 back end, in the order in which they run. */
#ifndef WK_R600_PASSES_H
#define WK_R600_PASSES_H

#include "ir/pass.h"

extern const pass r600_entries_pass;
extern const pass r600_select_pass;
extern const pass r600_schedule_pass;
extern const pass r600_emit_pass;

/* Gives each flat access the space that its address was cast from, where that is certain. */
void r600_resolve_flat_accesses(ir_function *f);

struct object *r600_object(compilation *c);

#endif
