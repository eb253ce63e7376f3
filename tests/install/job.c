/* Usage: job FILE. Compiles the file. If it has the kernel saxpy, runs that and checks the result. */
#include <stdio.h>
#include <string.h>
#include <wavekiln.h>

/* The library has a function of this name too, and must keep it to itself. */
int job_run(wk_context *context, const wk_program *program);

int job_run(wk_context *context, const wk_program *program) {
  wk_names kernels;
  if (wk_program_kernels(context, program, &kernels) || kernels.count != 1) return 1;
  if (strcmp(kernels.at[0], "saxpy") != 0) return 0;
  float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
  wk_argument arguments[] = {
      {.kind = WK_BUFFER, .data = y, .size = sizeof y},
      {.kind = WK_BUFFER, .data = x, .size = sizeof x},
      {.kind = WK_FLOAT, .real = 2},
      {.kind = WK_INTEGER, .integer = 3},
  };
  wk_launch launch = {.dimensions = 1, .grid = {4}, .arguments = arguments, .argument_count = 4};
  if (wk_program_run(context, program, "saxpy", &launch, NULL)) return 1;
  return y[0] != 12 || y[1] != 24 || y[2] != 36 || y[3] != 40;
}

int main(int count, char **words) {
  static char input[1 << 16];
  FILE *file = count == 2 ? fopen(words[1], "rb") : NULL;
  if (!file) return 2;
  size_t size = fread(input, 1, sizeof input, file);
  (void)fclose(file);

  wk_context *context = wk_context_new(NULL, NULL);
  wk_module *module = NULL;
  wk_options *options = NULL;
  wk_program *program = NULL;
  int failed = wk_module_parse(context, (wk_bytes){input, size}, words[1], &module) ||
               wk_options_new(context, &options) || wk_options_set(context, options, "chip", "gfx1100") ||
               wk_compile(context, module, options, &program) || job_run(context, program);
  if (failed) (void)fprintf(stderr, "the job failed: %s\n", wk_context_error(context));
  wk_program_free(program);
  wk_options_free(options);
  wk_module_free(module);
  wk_context_free(context);
  return failed;
}
