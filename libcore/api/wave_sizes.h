/* Which wave size each function of a module is compiled for. */
#ifndef WK_API_WAVE_SIZES_H
#define WK_API_WAVE_SIZES_H

#include "ir/pass.h"

/* Sets the size of the compilation and of each function: `asked`, or if that is 0, what their attributes say.
 */
void api_settle_wave_sizes(compilation *c, unsigned asked);

#endif
