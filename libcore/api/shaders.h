/* SPIR-V modules, and the reflection of programs. */
#ifndef WK_API_SHADERS_H
#define WK_API_SHADERS_H

#include "api/api.h"
#include "spirv/spirv.h"

/* Sets c->module, for the target that `c` has. A mistake in the bindings is misuse. */
const spirv_program *api_translate(api_call *call, compilation *c, const wk_module *module,
                                   const wk_options *options);
/* The module for a typical chip and the default bindings, where there are no options to ask. */
ir_module *api_translate_plainly(api_call *call, const wk_module *module);

/* The bytes that api_pack_field takes for a tree, which may be null. */
size_t api_packed_size(const wk_field *field);
/* A deep copy in `room`, which is aligned for a pointer. */
const wk_field *api_pack_field(void *room, const wk_field *field);

#endif
