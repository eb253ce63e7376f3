/* What the allocator needs of the stack frame. The rest is the frame pass. */
#ifndef WK_GCN_FRAME_H
#define WK_GCN_FRAME_H

#include "gcn/machine.h"

/* Gives an entry's inputs their final registers, and starts it with the code that sets up scratch if it
 * may need any. True if that added values; none of them leaves the entry block. */
bool gcn_set_up_entry(compilation *c, ir_function *f, bool may_spill);
/* How many SGPRs the prologue will save, once they are allocated. */
unsigned gcn_count_saved_sgprs(const ir_function *f);

#endif
