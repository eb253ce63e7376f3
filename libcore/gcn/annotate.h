/* What a report shows beside each instruction: its source line, and how many registers are live. */
#ifndef WK_GCN_ANNOTATE_H
#define WK_GCN_ANNOTATE_H

#include "gcn/late/stream.h"

/* For allocated code. Appends an annotation for each instruction to the stream's, and leaves its number
 * plus one in the instruction's `mark`. */
void gcn_annotate(ir_function *f, gcn_stream *s);

#endif
