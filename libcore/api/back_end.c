/* The built-in pipelines. A row gives a pass, the first of minimal, default and thorough that runs it, and
 * any settings of its options in each of the three. */
#include "api/back_end.h"

#include "abi/passes.h"
#include "expand/passes.h"
#include "ir/passes.h"

static const builtin_step gcn_steps[] = {
    {.pass = &expand_pass, .from = PIPELINE_MINIMAL},
    {.pass = &canonical_cfg_pass, .from = PIPELINE_MINIMAL},
    {.pass = &uniformity_pass, .from = PIPELINE_MINIMAL},
};

back_end back_end_for(const chip *target) {
  return (back_end){.passes = {gcn_steps, COUNT_OF(gcn_steps)}, .dialect = {.context = target}};
}
