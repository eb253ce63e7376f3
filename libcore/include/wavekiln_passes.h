/* Passes and pipelines are declared in wavekiln.h. */
#include "wavekiln.h"
