/* The library as a long-lived host uses it. Each command prints its figures, and fails if its check does.
 *
 *   flips COUNT FILE            reads and uses that many one-bit changes of a source file or an object
 *   threads COUNT FILE...       8 threads compile that many times each, and must get the bytes of one thread
 *   memory COUNT FILE...        reads and compiles that many times, and memory must stay flat
 *   allocations OPTIONS FILE... fails each allocation of a compile in turn
 *   replay TARGET FILE...       gives files to a fuzz target
 *   flatten FOLDER FILE...      writes modules as the LLVM helper would send them */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/api.h"
#include "exercise.h"
#include "heap.h"
#include "support/clock.h"

enum { THREADS = 8, THREAD_STACK_BYTES = 256 << 10, HANG_SECONDS = 60, MOST_FILES = 16 };

static void require(bool holds, const char *what, const char *detail) {
  if (holds) return;
  printf("FAILED: %s: %s\n", what, detail);
  exit(EXIT_FAILURE);
}

static wk_bytes read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file && !fseek(file, 0, SEEK_END), "cannot open", path);
  long size = ftell(file);
  char *bytes = malloc(size > 0 ? (size_t)size : 1);
  require(size >= 0 && !fseek(file, 0, SEEK_SET) && fread(bytes, 1, size, file) == (size_t)size,
          "cannot read", path);
  (void)fclose(file);
  return (wk_bytes){bytes, (size_t)size};
}

typedef struct inputs {
  const char *word; /* the command's first argument */
  size_t number;    /* the same as a number */
  char **paths;
  wk_bytes *files;
  size_t count;
} inputs;

static bool use(wk_context *context, wk_bytes input, bool is_object, size_t choice) {
  return is_object ? exercise_object(context, input)
                   : exercise_source(context, input, varied_options(choice % GENERAL_VARIANTS));
}

/* With the default limits. The stride is a prime, so no bit comes twice and all parts of the file get some.
 */
static void check_flips(const inputs *in) {
  wk_bytes file = in->files[0];
  wk_context *context = wk_context_new(NULL, NULL);
  bool is_object = file.size > 4 && !memcmp(file.data, "\177ELF", 4);
  size_t usable = 0, slowest_bit = 0;
  uint64_t slowest_ms = 0;
  require(in->number <= 8 * file.size, "too few bits", in->paths[0]);
  require(use(context, file, is_object, 0), "the sound file is refused", wk_context_error(context));
  for (size_t i = 0; i < in->number; i++) {
    size_t bit = i * 1000003 % (8 * file.size);
    uint8_t *byte = (uint8_t *)file.data + bit / 8;
    uint64_t started = clock_ms();
    alarm(HANG_SECONDS);
    *byte ^= 1 << bit % 8;
    usable += use(context, file, is_object, i);
    *byte ^= 1 << bit % 8;
    if (clock_ms() - started > slowest_ms) slowest_ms = clock_ms() - started, slowest_bit = bit;
  }
  require(use(context, file, is_object, 0), "the sound file is refused afterwards",
          wk_context_error(context));
  printf("%zu changes: %zu made a program, %zu were refused; the slowest, bit %zu, took %u ms\n", in->number,
         usable, in->number - usable, slowest_bit, (unsigned)slowest_ms);
  wk_context_free(context);
}

/* What the threads share. */
typedef struct workload {
  const inputs *in;
  wk_module *modules[MOST_FILES];
  wk_options *options[GENERAL_VARIANTS];
  wk_program *expected[MOST_FILES][GENERAL_VARIANTS];
  atomic_size_t next_start;
} workload;

/* Every tenth compile is of a module that the thread has read itself. */
static void *compile_many(void *data) {
  workload *w = data;
  wk_context *context = wk_context_new(NULL, NULL);
  size_t start = atomic_fetch_add(&w->next_start, 1);
  for (size_t i = start; i < start + w->in->number; i++) {
    size_t file = i % w->in->count, variant = i / w->in->count % GENERAL_VARIANTS;
    wk_module *own = NULL;
    wk_program *program = NULL;
    wk_status status =
        i / 3 % 10 ? WK_OK : wk_module_parse(context, w->in->files[file], w->in->paths[file], &own);
    if (!status) status = wk_compile(context, own ? own : w->modules[file], w->options[variant], &program);
    require(!status, "a thread's compile", wk_context_error(context));
    wk_bytes got = wk_program_bytes(program), expected = wk_program_bytes(w->expected[file][variant]);
    require(got.size == expected.size && !memcmp(got.data, expected.data, got.size), "other bytes",
            w->in->paths[file]);
    if (own) exercise_program(context, w->expected[file][variant]);
    wk_program_free(program);
    wk_module_free(own);
  }
  wk_context_free(context);
  return NULL;
}

static void check_threads(const inputs *in) {
  workload w = {.in = in};
  wk_context *context = wk_context_new(NULL, NULL);
  require(in->count <= MOST_FILES, "too many files", in->word);
  for (size_t v = 0; v < GENERAL_VARIANTS; v++) w.options[v] = options_of(context, varied_options(v));
  for (size_t f = 0; f < in->count; f++) {
    wk_status status = wk_module_parse(context, in->files[f], in->paths[f], &w.modules[f]);
    for (size_t v = 0; !status && v < GENERAL_VARIANTS; v++)
      status = wk_compile(context, w.modules[f], w.options[v], &w.expected[f][v]);
    require(!status, "the first compile", wk_context_error(context));
  }
  wk_context_free(context);
  pthread_t threads[THREADS];
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, THREAD_STACK_BYTES);
  for (size_t t = 0; t < THREADS; t++)
    require(!pthread_create(&threads[t], &small_stack, compile_many, &w), "threads", "cannot start one");
  for (size_t t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
  for (size_t f = 0; f < in->count; f++) {
    for (size_t v = 0; v < GENERAL_VARIANTS; v++) wk_program_free(w.expected[f][v]);
    wk_module_free(w.modules[f]);
  }
  for (size_t v = 0; v < GENERAL_VARIANTS; v++) wk_options_free(w.options[v]);
  printf("%d threads, %zu compiles each: all have the bytes of one thread\n", THREADS, in->number);
}

/* Of the memory that no file backs. */
static long resident_kib(int process) {
  char line[256];
  long kib = 0;
  (void)snprintf(line, sizeof line, "/proc/%d/status", process);
  FILE *status = fopen(line, "r");
  while (status && fgets(line, sizeof line, status))
    if (!strncmp(line, "RssAnon:", 8)) kib = strtol(line + 8, NULL, 10);
  if (status) (void)fclose(status);
  return kib;
}

static wk_status read_and_compile(wk_context *context, wk_bytes input, const char *option_lines,
                                  wk_program **program) {
  wk_module *module = NULL;
  wk_options *options = options_of(context, option_lines);
  wk_status status = options ? wk_module_parse(context, input, "input", &module) : WK_FAILED;
  if (!status) status = wk_compile(context, module, options, program);
  wk_options_free(options);
  wk_module_free(module);
  return status;
}

/* Every seventh compile is followed by one that is refused. The first tenth are the warm-up. */
static void check_memory(const inputs *in) {
  enum { SLACK_KIB = 512 };
  heap h = {.until_failure = -1};
  wk_context *context = wk_context_new(heap_allocate, &h);
  long first[3] = {0}, last[3] = {0};
  for (size_t i = 1; i <= in->number; i++) {
    wk_bytes file = in->files[i % in->count];
    wk_program *program = NULL;
    if (read_and_compile(context, file, varied_options(i / in->count % GENERAL_VARIANTS), &program))
      require(false, "a compile", wk_context_error(context));
    wk_program_free(program);
    if (i % 7 == 0)
      require(read_and_compile(context, file, "chip=gfx900\nwave=32", &program), "wave32", "compiles");
    long *figures = i == in->number ? last : i == in->number / 10 ? first : NULL;
    if (!figures) continue;
    figures[0] = (long)(h.live_bytes >> 10);
    figures[1] = resident_kib(getpid());
    figures[2] = resident_kib(context->llvm.process);
  }
  printf("KiB after %zu and %zu compiles: allocator %ld, %ld; host %ld, %ld; LLVM helper %ld, %ld\n",
         in->number / 10, in->number, first[0], last[0], first[1], last[1], first[2], last[2]);
  wk_context_free(context);
  require(!h.live_bytes && last[0] <= first[0] + SLACK_KIB, "memory", "the allocator's grows");
#ifndef __SANITIZE_ADDRESS__ /* which holds on to what is freed */
  require(first[1] > 0, "memory", "the resident size is unknown");
  require(last[1] <= first[1] + SLACK_KIB && last[2] <= first[2] + SLACK_KIB, "memory",
          "the resident size grows");
#endif
}

static wk_status compile_and_look(wk_context *context, wk_bytes input, const char *option_lines) {
  wk_program *program = NULL;
  wk_names kernels = {0};
  wk_status status = read_and_compile(context, input, option_lines, &program);
  if (!status) status = wk_program_asm(context, program, &(wk_bytes){0});
  if (!status) status = wk_program_kernels(context, program, &kernels);
  if (!status && kernels.count) status = wk_program_stats(context, program, kernels.at[0], &(wk_figures){0});
  wk_program_free(program);
  return status;
}

/* One helper serves every context, since starting it would take most of the time. After each failure the
 * same context must work. */
static long fail_each_allocation(wk_bytes input, const char *option_lines, llvm_client *helper) {
  for (long nth = 0;; nth++) {
    heap h = {.until_failure = nth};
    wk_context *context = wk_context_new(heap_allocate, &h);
    if (!context) continue;
    context->llvm = *helper;
    wk_status status = compile_and_look(context, input, option_lines);
    const char *error = wk_context_error(context);
    bool ran_out = h.until_failure < 0;
    require(ran_out ? status == WK_FAILED && strstr(error, "out of memory") : !status, "a wrong result",
            error);
    if (ran_out) require(!compile_and_look(context, input, option_lines), "no recovery", error);
    *helper = context->llvm;
    context->llvm = (llvm_client){0};
    wk_context_free(context);
    require(!h.live_bytes, "a leak", option_lines);
    if (!ran_out) return nth;
  }
}

static void check_allocations(const inputs *in) {
  llvm_client helper = {0};
  for (size_t i = 0; i < in->count; i++)
    printf("%s: each of %ld allocations failed cleanly\n", in->paths[i],
           fail_each_allocation(in->files[i], in->word, &helper));
  llvm_client_stop(&helper);
}

static void replay(const inputs *in) {
  const fuzz_target *target = fuzz_target_named(in->word);
  wk_context *context = fuzz_context();
  for (size_t i = 0; i < in->count; i++) {
    alarm(HANG_SECONDS);
    target->run(context, in->files[i]);
  }
  printf("%zu inputs\n", in->count);
  wk_context_free(context);
}

static void flatten(const inputs *in) {
  wk_context *context = wk_context_new(NULL, NULL);
  for (size_t i = 0; i < in->count; i++) {
    wk_module *module = NULL;
    char path[4096];
    if (wk_module_parse(context, in->files[i], in->paths[i], &module)) continue;
    (void)snprintf(path, sizeof path, "%s/flat-%zu", in->word, i);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(module->flat.data, module->flat.size, 1, file) && !fclose(file), "cannot write",
            path);
    wk_module_free(module);
  }
  wk_context_free(context);
}

int main(int count, char **words) {
  static const struct {
    const char *name;
    void (*run)(const inputs *in);
  } commands[] = {{"flips", check_flips},   {"threads", check_threads},
                  {"memory", check_memory}, {"allocations", check_allocations},
                  {"replay", replay},       {"flatten", flatten}};
  require(count > 3, "usage", "checks COMMAND WORD FILE...");
  size_t command = 0;
  while (command < COUNT_OF(commands) && strcmp(commands[command].name, words[1])) command++;
  require(command < COUNT_OF(commands), "unknown command", words[1]);
  inputs in = {words[2], strtoul(words[2], NULL, 10), words + 3, calloc(count, sizeof(wk_bytes)), count - 3};
  for (size_t i = 0; i < in.count; i++) in.files[i] = read_file(in.paths[i]);
  commands[command].run(&in);
  for (size_t i = 0; i < in.count; i++) free((void *)in.files[i].data);
  free(in.files);
  return EXIT_SUCCESS;
}
