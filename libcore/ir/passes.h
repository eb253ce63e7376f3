/* The passes that prepare control flow for a back end. */
#ifndef WK_IR_PASSES_H
#define WK_IR_PASSES_H

#include "ir/pass.h"

extern const pass canonical_cfg_pass;
extern const pass uniformity_pass;

#endif
