/* What a host relies on: diagnostics, cancellation, deadlines, and a helper process that cannot harm it. */
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "api/api.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

static const char rounded_sum[] = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n"
                                  "  %y = fadd float 1.0, 0x3E10000000000000\n"
                                  "  store float %y, ptr addrspace(1) %out\n"
                                  "  ret void\n"
                                  "}\n";

static const char endless[] = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n"
                              "  br label %again\n"
                              "again:\n"
                              "  store volatile i32 0, ptr addrspace(1) %out\n"
                              "  br label %again\n"
                              "}\n";

static wk_status parse(wk_context *context, const char *text, wk_module **module) {
  return wk_module_parse(context, (wk_bytes){text, strlen(text)}, "C:\\a b.ll", module);
}

/* `name` and `value` are one more option. */
static wk_status compile(wk_context *context, const char *text, const char *name, const char *value,
                         wk_program **program) {
  wk_module *module = NULL;
  wk_options *options = NULL;
  wk_status status = parse(context, text, &module);
  if (!status) status = wk_options_new(context, &options);
  if (!status) status = wk_options_set(context, options, "chip", "gfx1100");
  if (!status) status = wk_options_set(context, options, name, value);
  if (!status) status = wk_compile(context, module, options, program);
  wk_options_free(options);
  wk_module_free(module);
  return status;
}

static wk_status try_compile(wk_context *context, const char *text, const char *name, const char *value) {
  wk_program *program = NULL;
  wk_status status = compile(context, text, name, value, &program);
  CHECK(!status == !!program);
  wk_program_free(program);
  return status;
}

static bool works(wk_context *context) { return !try_compile(context, rounded_sum, "verify", "true"); }

static bool says(const wk_context *context, const char *part) {
  return strstr(wk_context_error(context), part);
}

enum { NOTE_SIZE = 512 };

static void note(void *user, const wk_diagnostic *d) {
  CHECK(strstr(d->text, d->cause));
  (void)snprintf(user, NOTE_SIZE, "%s|%s|%u|%s|%s", d->severity == WK_SEVERITY_ERROR ? "error" : "warning",
                 d->file ? d->file : "-", d->line, d->function ? d->function : "-", d->cause);
}

static bool starts(const char *text, const char *start) {
  if (strncmp(text, start, strlen(start))) printf("got '%s'\n", text);
  return !strncmp(text, start, strlen(start));
}

static void diagnostics_come_in_parts(wk_context *context) {
  static const char unknown[] =
      "declare void @llvm.amdgcn.s.sleep.var(i32)\n"
      "define amdgpu_kernel void @k() { call void @llvm.amdgcn.s.sleep.var(i32 1) ret void }";
  char heard[NOTE_SIZE] = "";
  wk_context_on_diagnostic(context, note, heard);
  CHECK(works(context) && !*heard);
  CHECK(try_compile(context, "\n\nnonsense", "wave", "32") == WK_FAILED);
  CHECK(starts(heard, "error|C:\\a b.ll|3|-|expected top-level entity"));
  CHECK(try_compile(context, unknown, "wave", "32") == WK_FAILED);
  CHECK(starts(heard, "error|C:\\a b.ll|0|k|"));
  CHECK(try_compile(context, rounded_sum, "chip", "gfx110") == WK_MISUSE);
  CHECK(starts(heard, "error|-|0|-|unknown chip 'gfx110'"));
  CHECK(!try_compile(context, "define void @f() { ret void }", "chip", "cypress"));
  CHECK(starts(heard, "warning|C:\\a b.ll|0|-|the external function 'f'"));
  wk_context_on_diagnostic(context, NULL, NULL);
}

static void *cancel_soon(void *context) {
  usleep(20000);
  wk_context_cancel(context);
  return NULL;
}

static wk_status run(wk_context *context, const wk_program *program, float *out) {
  wk_argument argument = {.kind = WK_BUFFER, .data = out, .size = sizeof *out};
  wk_launch launch = {
      .dimensions = 1, .grid = {1}, .arguments = &argument, .argument_count = 1, .max_steps = UINT64_MAX};
  return wk_program_run(context, program, "k", &launch, NULL);
}

static void another_thread_cancels_a_run(wk_context *context) {
  wk_program *program = NULL;
  pthread_t thread;
  CHECK(!compile(context, endless, "wave", "32", &program) &&
        !pthread_create(&thread, NULL, cancel_soon, context));
  CHECK(run(context, program, &(float){0}) == WK_CANCELLED && says(context, "cancelled"));
  pthread_join(thread, NULL);
  CHECK(try_compile(context, rounded_sum, "wave", "32") == WK_CANCELLED);
  wk_context_resume(context);
  CHECK(works(context));
  CHECK(!wk_context_set_limit(context, "time_ms", 10) && run(context, program, &(float){0}) == WK_TIMED_OUT);
  CHECK(!wk_context_set_limit(context, "time_ms", 0));
  wk_program_free(program);
}

static int freeze_helper(wk_context *context) {
  CHECK(works(context));
  int helper = context->llvm.process;
  CHECK(!kill(helper, SIGSTOP) && !waitid(P_PID, helper, &(siginfo_t){0}, WSTOPPED));
  return helper;
}

static bool is_gone(int process) { return waitpid(process, NULL, WNOHANG) < 0; }

static void waiting_for_the_helper_can_be_stopped(wk_context *context) {
  pthread_t thread;
  int helper = freeze_helper(context);
  CHECK(!pthread_create(&thread, NULL, cancel_soon, context));
  CHECK(try_compile(context, rounded_sum, "wave", "32") == WK_CANCELLED);
  pthread_join(thread, NULL);
  wk_context_resume(context);
  CHECK(works(context) && is_gone(helper));

  helper = freeze_helper(context);
  CHECK(!wk_context_set_limit(context, "time_ms", 20));
  CHECK(try_compile(context, rounded_sum, "wave", "32") == WK_TIMED_OUT &&
        says(context, "time limit of 20 ms"));
  CHECK(!wk_context_set_limit(context, "time_ms", 0) && works(context) && is_gone(helper));
}

typedef struct killer {
  const wk_context *context;
  bool kills_host; /* else the helper */
  int report;      /* a descriptor for the helper's number, if it is the host */
  double idle_seconds;
} killer;

static double processor_seconds(int process) {
  clockid_t clock;
  struct timespec time;
  if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &time)) return 0;
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool kill_once_helper_is_busy(void *user) {
  const killer *k = user;
  int helper = k->context->llvm.process;
  if (!helper || processor_seconds(helper) < k->idle_seconds + 0.05) return false;
  if (k->kills_host) CHECK(write(k->report, &helper, sizeof helper) == sizeof helper);
  kill(k->kills_host ? getpid() : helper, SIGKILL);
  return false;
}

/* LLVM is asked to inline a tree of 2^40 calls. */
static wk_status keep_helper_busy(wk_context *context, killer *k) {
  wk_module *module = NULL;
  wk_options *options = NULL;
  wk_program *program = NULL;
  char text[8192] = "declare void @f0()\n";
  for (int i = 1; i <= 40; i++)
    (void)snprintf(text + strlen(text), sizeof text - strlen(text),
                   "define void @f%d() alwaysinline { call void @f%d() call void @f%d() ret void }\n", i,
                   i - 1, i - 1);
  CHECK(!parse(context, text, &module) && !wk_options_new(context, &options));
  k->idle_seconds = processor_seconds(context->llvm.process);
  CHECK(!wk_options_set(context, options, "chip", "gfx1100"));
  CHECK(!wk_options_set(context, options, "llvm_passes", "always-inline"));
  wk_options_cancel_when(options, kill_once_helper_is_busy, k);
  wk_status status = wk_compile(context, module, options, &program);
  wk_options_free(options);
  wk_module_free(module);
  return status;
}

static void killing_the_helper_fails_one_compile(wk_context *context) {
  CHECK(keep_helper_busy(context, &(killer){.context = context}) == WK_FAILED);
  CHECK(says(context, "the LLVM helper was killed") && works(context));
}

/* This process adopts the orphan. */
static void a_busy_helper_dies_with_its_killed_host(void) {
  int report[2], helper = 0, status;
  CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1) && !pipe(report));
  pid_t host = fork();
  if (!host) {
    wk_context *context = wk_context_new(NULL, NULL);
    _exit(keep_helper_busy(context, &(killer){context, true, report[1], 0}));
  }
  close(report[1]);
  CHECK(read(report[0], &helper, sizeof helper) == sizeof helper);
  CHECK(waitpid(host, &status, 0) == host && WIFSIGNALED(status));
  CHECK(waitpid(helper, &status, 0) == helper && WIFEXITED(status));
}

static void *use_and_end(void *context) {
  CHECK(works(context));
  return NULL;
}

static void the_helper_stays_when_its_thread_ends(void) {
  wk_context *context = wk_context_new(NULL, NULL);
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, use_and_end, context) && !pthread_join(thread, NULL));
  int helper = context->llvm.process;
  CHECK(works(context) && context->llvm.process == helper);
  wk_context_free(context);
  CHECK(is_gone(helper));
}

static void the_hosts_rounding_changes_nothing(wk_context *context) {
  wk_program *program = NULL;
  float sum = 0;
  CHECK(!fesetround(FE_UPWARD) && !compile(context, rounded_sum, "wave", "32", &program));
  CHECK(!run(context, program, &sum) && fegetround() == FE_UPWARD && !fesetround(FE_TONEAREST));
  CHECK(sum == 1);
  wk_program_free(program);
}

int main(void) {
  alarm(100); /* what goes wrong here tends to hang */
  wk_context *context = wk_context_new(NULL, NULL);
  diagnostics_come_in_parts(context);
  another_thread_cancels_a_run(context);
  waiting_for_the_helper_can_be_stopped(context);
  killing_the_helper_fails_one_compile(context);
  the_hosts_rounding_changes_nothing(context);
  wk_context_free(context);
  the_helper_stays_when_its_thread_ends();
  a_busy_helper_dies_with_its_killed_host();
  return 0;
}
