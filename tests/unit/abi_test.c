/* Conventions through the C API: static data, a policy function, and the layout that comes back. */
#include <stdio.h>
#include <string.h>

#include "wavekiln.h"

static const wk_field *find(const wk_field *table, const char *name) {
  const wk_field *field = table->fields;
  while (field->kind && (!field->name || strcmp(field->name, name))) field++;
  return field;
}

static const wk_field *pack_vectors(void *calls, const wk_field *value) {
  static const wk_field packed = WK_TEXT(NULL, "packed"), refusal = WK_ERROR("no doubles");
  ++*(int *)calls;
  if (!strcmp(find(value, "type")->text, "double")) return &refusal;
  return strcmp(find(value, "kind")->text, "vector") ? NULL : &packed;
}

static const char *first_place(const wk_field *layout, unsigned parameter) {
  return find(find(&find(layout, "parameters")->fields[parameter], "pieces")->fields, "place")->text;
}

static int failures(bool holds, const char *what) {
  if (!holds) printf("failed: %s\n", what);
  return !holds;
}

#define CHECK(condition) (failed += failures(condition, #condition))

int main(void) {
  int calls = 0, failed = 0;
  const wk_field fields[] = {WK_TEXT("base", "c"), WK_TEXT("name", "mine"), WK_TEXT("vgpr_args", "v[4:7]"),
                             WK_FUNCTION("split", pack_vectors, &calls), WK_END};
  const wk_field convention = WK_TABLE("convention", fields), *result;
  wk_context *context = wk_context_new(NULL, NULL);
  wk_options *options;
  if (!context || wk_options_new(context, &options) || wk_options_set(context, options, "chip", "gfx900") ||
      wk_options_set_field(context, options, "convention", &convention) ||
      wk_abi_layout(context, options, "void (<4 x i8>, i32)", &result))
    return 1;
  CHECK(!strcmp(first_place(result, 0), "v4") && !strcmp(first_place(result, 1), "v5"));
  CHECK(calls == 2);
  CHECK(wk_abi_layout(context, options, "void (double)", &result) == WK_FAILED);
  CHECK(!strcmp(wk_context_error(context), "convention 'mine': split: parameter 1 (double): no doubles"));
  CHECK(!wk_abi_resolve(context, "conventions", &convention, &result) &&
        !strcmp(find(result, "stack_pointer")->text, "s32"));
  CHECK(wk_abi_resolve(context, "environments", &convention, &result) == WK_MISUSE);
  CHECK(find(wk_abi_builtins("splits"), "whole")->kind == WK_FIELD_TABLE && !wk_abi_builtins("defaults"));
  wk_options_free(options);
  wk_context_free(context);
  return failed != 0;
}
