/* The generated tables behind chip.h. */
#ifndef WK_TARGET_CHIP_ROWS_H
#define WK_TARGET_CHIP_ROWS_H

#include "target/chip.h"

extern const chip chip_rows[];
extern const unsigned chip_row_count;
extern const char *const chip_feature_names[FEATURE_COUNT];

#endif
