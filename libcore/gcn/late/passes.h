/* The passes from a stream of allocated instructions to an object, in the order in which they run. */
#ifndef WK_GCN_LATE_PASSES_H
#define WK_GCN_LATE_PASSES_H

#include "object/object.h"

extern const pass gcn_shrink_pass;     /* optional */
extern const pass gcn_dual_issue_pass; /* optional */
extern const pass gcn_waits_pass;
extern const pass gcn_hazards_pass;
extern const pass gcn_hints_pass; /* optional */
extern const pass gcn_encode_pass;
extern const pass gcn_emit_pass; /* on the module */

/* What the emit pass made. */
object *gcn_object(compilation *c);

#endif
