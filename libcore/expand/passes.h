/* The pass that rewrites what a chip lacks in terms of what it has. */
#ifndef WK_EXPAND_PASSES_H
#define WK_EXPAND_PASSES_H

#include "ir/pass.h"

extern const pass expand_pass;

#endif
