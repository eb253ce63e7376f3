#ifndef WK_SIM_GCN_SCALED_H
#define WK_SIM_GCN_SCALED_H

#include "sim/gcn/machine.h"

/* Fills in the step and returns true if it is a scaled or a stochastic conversion of CDNA 4. */
bool bind_scaled_conversion(step *s);

#endif
