/* SPIR-V to generic IR. Each entry point becomes one function in the convention of its hardware stage, so
 * the translation depends on the chip and on where the bindings are. docs/bindings.md has the contract. */
#ifndef WK_SPIRV_SPIRV_H
#define WK_SPIRV_SPIRV_H

#include "ir/pass.h"
#include "wavekiln_abi.h"

typedef struct object object;
typedef struct spirv_environment spirv_environment;
typedef struct spirv_program spirv_program;

/* A specialisation constant's id in decimal or its name, and its value. */
typedef struct spirv_setting {
  const char *name, *value;
} spirv_setting;

typedef struct spirv_request {
  const char *name;
  const void *bytes; /* aligned to four, and kept as long as the job */
  size_t size;
  const char *entry; /* null for all */
  const spirv_setting *constants;
  size_t constant_count;
  const spirv_environment *environment;
} spirv_request;

/* True also in the other byte order, which spirv_check refuses. */
bool spirv_has_magic(const void *bytes, size_t size);
/* Fails on what is wrong with the module's outline, and on a capability that is not supported. */
void spirv_check(job *j, const void *bytes, size_t size);

/* The option `bindings`, which may be null. */
const spirv_environment *spirv_environment_read(job *j, const wk_field *bindings);

/* Sets c->module. The chip, the os and the wave size must be settled. */
const spirv_program *spirv_translate(compilation *c, const spirv_request *request);
/* A table with the reflection of each entry point under its name. `o` is what the module compiled to. */
wk_field spirv_reflect(const spirv_program *program, const object *o);

#endif
