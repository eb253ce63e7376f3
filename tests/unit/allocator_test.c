/* The public API on a host's allocator: whichever allocation fails, the result is an error and no leak. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../hardening/heap.h"
#include "wavekiln.h"

static const char source[] = "define amdgpu_kernel void @square(ptr addrspace(1) %out, i32 %x) {\n"
                             "  %y = mul i32 %x, %x\n"
                             "  store i32 %y, ptr addrspace(1) %out\n"
                             "  ret void\n"
                             "}\n";

static wk_status square(wk_context *context, const wk_program *program, int32_t *value) {
  wk_argument arguments[] = {{.kind = WK_BUFFER, .data = value, .size = sizeof *value},
                             {.kind = WK_INTEGER, .integer = *value}};
  wk_launch launch = {.dimensions = 1, .grid = {1}, .arguments = arguments, .argument_count = 2};
  return wk_program_run(context, program, "square", &launch, NULL);
}

static wk_status compile_and_run(wk_context *context, int32_t *value) {
  wk_module *module = NULL;
  wk_options *options = NULL;
  wk_program *program = NULL;
  wk_bytes listing;
  wk_figures stats;
  wk_status status = wk_module_parse(context, (wk_bytes){source, strlen(source)}, "square.ll", &module);
  if (!status) status = wk_options_new(context, &options);
  if (!status) status = wk_options_set(context, options, "chip", "gfx1100");
  if (!status) status = wk_options_set(context, options, "pipeline", "default");
  if (!status) status = wk_compile(context, module, options, &program);
  if (!status) status = wk_program_asm(context, program, &listing);
  if (!status) status = wk_program_stats(context, program, "square", &stats);
  if (!status) status = square(context, program, value);
  wk_program_free(program);
  wk_options_free(options);
  wk_module_free(module);
  return status;
}

int main(void) {
  for (long nth = 0;; nth++) {
    heap h = {.until_failure = nth};
    int32_t value = 12;
    wk_context *context = wk_context_new(heap_allocate, &h);
    wk_status status = context ? compile_and_run(context, &value) : WK_FAILED;
    bool ran_out = h.until_failure < 0;
    const char *error = context ? wk_context_error(context) : "out of memory";
    bool is_right = ran_out ? status == WK_FAILED && strstr(error, "out of memory") : !status && value == 144;
    if (!is_right) printf("failing allocation %ld gives status %d: %s\n", nth, (int)status, error);
    wk_context_free(context);
    if (h.live_bytes) printf("failing allocation %ld leaks %zu bytes\n", nth, h.live_bytes);
    if (!is_right || h.live_bytes) return EXIT_FAILURE;
    if (!ran_out) return EXIT_SUCCESS;
  }
}
