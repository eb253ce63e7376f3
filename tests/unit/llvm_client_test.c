/* The life of the LLVM helper's process. */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ir/flat.h"
#include "llvm/client.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

static const char small[] = "define void @f() { ret void }";

typedef struct attempt {
  llvm_client *client;
  const char *text;
} attempt;

static void import(job *j, void *data) {
  const attempt *a = data;
  buffer flat =
      llvm_import(a->client, j, &(llvm_request){.name = "in.ll", .bytes = a->text, .size = strlen(a->text)});
  job_check(j, ir_flat_read(j, flat.bytes, flat.size)->symbols.count == 1);
}

/* Whether the import fails with a message that has `part`, or with a null part, succeeds. */
static bool gives(llvm_client *client, const char *text, const char *part) {
  job j;
  job_init(&j, allocator_default());
  bool done = job_run(&j, import, &(attempt){client, text});
  bool as_expected = part ? !done && strstr(j.message, part) : done;
  if (!as_expected) printf("got '%s'\n", j.message);
  job_end(&j);
  return as_expected;
}

static void one_process_serves_until_stopped(void) {
  llvm_client client = {0};
  CHECK(gives(&client, small, NULL));
  int first = client.process;
  CHECK(gives(&client, "\nnonsense", "in.ll:2: "));
  CHECK(gives(&client, small, NULL) && client.process == first);
  llvm_client_stop(&client);
  CHECK(!client.process && waitpid(first, NULL, WNOHANG) < 0);
}

/* Writing to the dead helper must not raise SIGPIPE, which would end this test. */
static void a_killed_helper_is_replaced(void) {
  llvm_client client = {0};
  for (int host_reaps = 0; host_reaps < 2; host_reaps++) {
    CHECK(gives(&client, small, NULL));
    int killed = client.process;
    CHECK(!kill(killed, SIGKILL));
    CHECK(!waitid(P_PID, killed, &(siginfo_t){0}, WEXITED | (host_reaps ? 0 : WNOWAIT)));
    CHECK(gives(&client, small, NULL) && client.process != killed);
  }
  llvm_client_stop(&client);
}

static void a_stuck_helper_is_ended(void) {
  llvm_client client = {0};
  CHECK(gives(&client, small, NULL));
  int stuck = client.process;
  CHECK(!kill(stuck, SIGSTOP) && !waitid(P_PID, stuck, &(siginfo_t){0}, WSTOPPED));
  client.time_limit_ms = 20;
  CHECK(gives(&client, small, "in.ll: LLVM did not finish within its time limit of 20 ms"));
  CHECK(waitpid(stuck, NULL, WNOHANG) < 0);
  client.time_limit_ms = 0;
  CHECK(gives(&client, small, NULL));
  llvm_client_stop(&client);
}

static void memory_is_limited(void) {
#ifndef __SANITIZE_ADDRESS__
  llvm_client client = {.memory_mib = 200};
  CHECK(gives(&client, "@g = addrspace(1) global <100000000 x i32> splat (i32 1)", "more than 200 MiB"));
  CHECK(gives(&client, small, NULL));
  llvm_client_stop(&client);
#endif
}

static void a_missing_program_is_named(void) {
  llvm_client client = {.program = "no/such/helper"};
  CHECK(gives(&client, small, "cannot start the LLVM helper no/such/helper") && !client.process);
}

static void a_fork_has_a_helper_of_its_own(void) {
  llvm_client client = {0};
  CHECK(gives(&client, small, NULL));
  int parents = client.process, status;
  pid_t child = fork();
  if (!child) {
    bool own = gives(&client, small, NULL) && client.process != parents;
    llvm_client_stop(&client);
    _exit(!own);
  }
  CHECK(waitpid(child, &status, 0) == child && !status);
  CHECK(gives(&client, small, NULL) && client.process == parents);
  llvm_client_stop(&client);
}

/* The host dies while a fork of it holds the socket open. This process adopts both orphans. */
static void the_helper_does_not_outlive_its_host(void) {
  int report[2], hold[2], helper = 0;
  CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1) && !pipe(report) && !pipe(hold));
  pid_t host = fork();
  if (!host) {
    llvm_client client = {0};
    close(hold[1]);
    if (!gives(&client, small, NULL)) _exit(1);
    if (!fork()) _exit(read(hold[0], &helper, 1) != 0);
    _exit(write(report[1], &client.process, sizeof helper) != sizeof helper);
  }
  close(report[1]);
  CHECK(read(report[0], &helper, sizeof helper) == sizeof helper && waitpid(host, NULL, 0) == host);
  CHECK(waitpid(helper, NULL, 0) == helper);
  close(hold[1]);
  CHECK(wait(NULL) > 0);
}

static void compile_for_r600(job *j, void *client) {
  enum { FLAGS_OF_CYPRESS = 9 };
  static const char kernel[] = "define amdgpu_kernel void @k() { ret void }";
  llvm_request request = {
      .name = "k", .bytes = kernel, .size = strlen(kernel), .triple = "r600--", .chip = "cypress"};
  buffer object = llvm_compile(client, j, &request);
  const Elf32_Ehdr *header = (const Elf32_Ehdr *)object.bytes;
  CHECK(object.size > sizeof *header && header->e_machine == EM_AMDGPU &&
        header->e_flags == FLAGS_OF_CYPRESS);
}

static void the_engine_knows_r600(void) {
  llvm_client client = {0};
  job j;
  job_init(&j, allocator_default());
  CHECK(job_run(&j, compile_for_r600, &client));
  job_end(&j);
  llvm_client_stop(&client);
}

int main(void) {
  alarm(120); /* what goes wrong here tends to hang */
  one_process_serves_until_stopped();
  a_killed_helper_is_replaced();
  a_stuck_helper_is_ended();
  memory_is_limited();
  a_missing_program_is_named();
  the_engine_knows_r600();
  a_fork_has_a_helper_of_its_own();
  the_helper_does_not_outlive_its_host();
  return 0;
}
