/* What each fuzz target does with an input. Inputs are ordinary files, so their size picks the chip. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/api.h"
#include "exercise.h"
#include "ir/text.h"
#include "llvm/protocol.h"

enum { MOST_FIELDS = 16, MOST_REPLY_BYTES = 1 << 16 };

/* What neither reader takes would go to LLVM, which is not ours to fuzz. */
static void read_spirv(wk_context *context, wk_bytes input) {
  if (input.size >= 4 && !memcmp(input.data, "\x03\x02\x23\x07", 4))
    exercise_source(context, input, varied_options(input.size / 4));
}

static void read_ir(wk_context *context, wk_bytes input) {
  if (ir_is_text(input.data, input.size)) exercise_source(context, input, varied_options(input.size));
}

static void read_assembly(wk_context *context, wk_bytes input) {
  wk_program *program = NULL;
  if (wk_assemble(context, input, "input", NULL, &program))
    wk_assemble(context, input, "input", input.size % 2 ? "gfx1100" : "gfx900", &program);
  if (program) exercise_program(context, program);
  wk_program_free(program);
}

static void read_elf(wk_context *context, wk_bytes input) { exercise_object(context, input); }

static void simulate(wk_context *context, wk_bytes input) {
  wk_program *program = NULL;
  if (!wk_program_load(context, input, "input", &program)) exercise_kernels(context, program);
  wk_program_free(program);
}

/* The input waits in a socket that stands for the helper. It gets a sound header in front,
 * unless it starts like one. This process is no child of its own, so the client finds nothing to end. */
static void read_reply(wk_context *context, wk_bytes input) {
  llvm_reply_header header = {LLVM_DONE, 0, input.size};
  int ends[2];
  if (input.size > MOST_REPLY_BYTES) return;
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) abort();
  if ((!input.size || (uint8_t)input.data[0] > LLVM_FATAL) && write(ends[1], &header, sizeof header) < 0)
    abort();
  if (write(ends[1], input.data, input.size) < 0 || shutdown(ends[1], SHUT_WR)) abort();
  llvm_client *client = &context->llvm;
  client->program = "";
  client->process = client->owner = getpid();
  client->socket = ends[0];
  exercise_source(context, (wk_bytes){";", 1}, varied_options(input.size));
  llvm_client_stop(client);
  close(ends[1]);
}

/* A signature, then a convention as lines of FIELD=TEXT, where the register sets are. */
static void read_signature(wk_context *context, wk_bytes input) {
  char *text = strndup(input.data, input.size), *rest = text;
  const char *signature = strsep(&rest, "\n");
  wk_field fields[MOST_FIELDS + 1] = {WK_TEXT("base", "c")};
  char *line;
  for (size_t count = 1; count < MOST_FIELDS && (line = strsep(&rest, "\n"));) {
    const char *name = strsep(&line, "=");
    if (line) fields[count++] = (wk_field)WK_TEXT(name, line);
  }
  const wk_field convention = WK_TABLE("convention", fields), *layout;
  wk_options *options = options_of(context, varied_options(input.size));
  if (fields[1].kind) wk_options_set_field(context, options, "convention", &convention);
  wk_abi_layout(context, options, signature, &layout);
  wk_options_free(options);
  free(text);
}

const fuzz_target *fuzz_target_named(const char *name) {
  static const fuzz_target targets[] = {
      {"ir", read_ir},       {"assembly", read_assembly},   {"elf", read_elf},     {"simulator", simulate},
      {"reply", read_reply}, {"signature", read_signature}, {"spirv", read_spirv},
  };
  for (size_t i = 0; i < COUNT_OF(targets); i++)
    if (!strcmp(targets[i].name, name)) return &targets[i];
  (void)fprintf(stderr, "there is no fuzz target '%s'\n", name);
  exit(2);
}

wk_context *fuzz_context(void) {
  wk_context *context = wk_context_new(NULL, NULL);
  if (!context || wk_context_set_limit(context, "time_ms", 5000) ||
      wk_context_set_limit(context, "memory_mib", 128) ||
      wk_context_set_limit(context, "llvm_memory_mib", 64))
    abort();
  return context;
}
