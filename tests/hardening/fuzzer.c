/* libFuzzer's entry points: fuzzer --target=NAME [libFuzzer's arguments]. */
#include <stdlib.h>

#include "api/api.h"
#include "exercise.h"
#include "object/object.h"

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

enum { WINDOW_BYTES = 16, HEADER_BYTES = 20 };

static const fuzz_target *target;
static wk_context *context;

int LLVMFuzzerInitialize(int *count, char ***words) {
  const char *name = *count > 1 ? strchr((*words)[1], '=') : NULL;
  target = fuzz_target_named(name ? name + 1 : "");
  context = fuzz_context();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  target->run(context, (wk_bytes){(const char *)data, size});
  return 0;
}

typedef struct code_search {
  wk_bytes file;
  uint8_t *code;
  size_t size;
} code_search;

static void find_code(api_call *call, void *data) {
  code_search *s = data;
  const object *o = object_read(&call->job, s->file.data, s->file.size);
  vec_each(f, o->functions) {
    const object_symbol *symbol = &o->symbols.at[f->symbol];
    if (s->code || !f->is_kernel || !object_has_code(o, f) || symbol->size < 4) continue;
    const uint8_t *bytes = o->sections.at[symbol->section].bytes;
    if (bytes) s->code = memmem(s->file.data, s->file.size, bytes + symbol->value, symbol->size);
    s->size = symbol->size;
  }
}

/* Changes a few words in place. Every fourth time, they are copied from elsewhere in the range. */
static void mutate_words(uint8_t *words, size_t size, unsigned seed) {
  size_t at = rand_r(&seed) % (size / 4) * 4, length = MIN(size - at, WINDOW_BYTES);
  size_t from = rand_r(&seed) % (size / 4) * 4;
  if (rand_r(&seed) % 4)
    LLVMFuzzerMutate(words + at, length, length);
  else
    memmove(words + at, words + from, MIN(MIN(length, size - from), 4 + 4 * (size_t)(rand_r(&seed) % 2)));
}

/* The simulator's inputs stay sound objects, with other code. SPIR-V mostly keeps its words in step. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  code_search s = {.file = {(const char *)data, size}};
  if (!strcmp(target->name, "simulator")) api_run(context, find_code, &s);
  if (!strcmp(target->name, "spirv") && size >= HEADER_BYTES + 4 && seed % 4)
    s.code = data + HEADER_BYTES, s.size = size - HEADER_BYTES;
  if (!s.code) return LLVMFuzzerMutate(data, size, most);
  mutate_words(s.code, s.size, seed);
  return size;
}
