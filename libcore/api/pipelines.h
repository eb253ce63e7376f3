/* From options to the passes that a compile runs. */
#ifndef WK_API_PIPELINES_H
#define WK_API_PIPELINES_H

#include "api/api.h"
#include "api/back_end.h"

/* The chip's back end, with the host's passes beside its own. Fails if the chip has none. Later
 * failures are misuse. */
back_end api_back_end(api_call *call, const chip *target, const wk_options *options);
void api_add_host_passes(api_call *call, back_end *to, const wk_options *options);
/* The order of the steps is not checked. */
pipeline_plan api_plan(job *j, const pass_registry *registry, const wk_options *options);

#endif
