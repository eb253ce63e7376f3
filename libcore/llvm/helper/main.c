/* wavekiln-llvm: answers the requests of one client (llvm/protocol.h) until that client goes. */
#include <errno.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "support/heap.h"
#include "llvm/helper/import.h"
#include "llvm/helper/session.h"
#include "llvm/protocol.h"

static volatile sig_atomic_t host;

static void send_all(const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t sent = send(STDIN_FILENO, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) _exit(1);
    if (sent > 0) done += (size_t)sent;
  }
}

static void receive_all(void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t received = recv(STDIN_FILENO, (char *)bytes + done, size - done, MSG_WAITALL);
    if (!received || (received < 0 && errno != EINTR)) _exit(received != 0);
    if (received > 0) done += (size_t)received;
  }
}

static void reply(llvm_outcome outcome, uint32_t line, const char *bytes, size_t size) {
  send_all(&(llvm_reply_header){outcome, line, size}, sizeof(llvm_reply_header));
  send_all(bytes, size);
}

/* LLVM cannot go on after one of these. The first line says what; the rest dumps its internals. */
static void report_fatal_error(const char *cause) {
  reply(LLVM_FATAL, 0, cause, strcspn(cause, "\n"));
  _exit(1);
}

static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *data) {
  session *s = data;
  if (s->error || LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  s->error = session_take_message(s, LLVMGetDiagInfoDescription(diagnostic));
}

static void leave_if_orphaned(int signal) {
  (void)signal;
  if (getppid() != host) _exit(1);
}

/* A closed socket goes unnoticed while LLVM works, and a fork of the host may keep it open. The kernel's
 * parent-death signal would come when the spawning thread ends, which is too soon. */
static void watch_host(void) {
  struct ucred peer;
  if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer})) _exit(2);
  host = peer.pid;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = leave_if_orphaned, .sa_flags = SA_RESTART}, NULL);
  struct timeval period = {.tv_usec = 250000};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static void limit_memory(uint32_t mib) {
  struct rlimit limit;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  mib = UINT32_MAX; /* the sanitizer's shadow memory counts too */
#endif
  if (getrlimit(RLIMIT_DATA, &limit)) return;
  limit.rlim_cur = MIN((rlim_t)mib << 20, limit.rlim_max);
  setrlimit(RLIMIT_DATA, &limit);
}

static void start_llvm(void) {
  /* Without the option, the parser aborts on invalid IR that claims to have debug information. */
  const char *const arguments[] = {"wavekiln-llvm", "-disable-auto-upgrade-debug-info"};
  LLVMParseCommandLineOptions(COUNT_OF(arguments), arguments, "");
  LLVMInstallFatalErrorHandler(report_fatal_error);
}

typedef struct work {
  session session;
  llvm_request_header header;
  buffer result;
} work;

static void receive_request(job *j, void *data) {
  work *w = data;
  const llvm_request_header *header = &w->header;
  if (header->protocol != LLVM_PROTOCOL) job_fail(j, "the LLVM helper belongs to another version");
  limit_memory(header->memory_mib);
  const char *parts[LLVM_PARTS];
  for (unsigned i = 0; i < LLVM_PARTS; i++) {
    char *part = arena_alloc(&j->arena, header->sizes[i] + 1);
    receive_all(part, header->sizes[i]);
    part[header->sizes[i]] = 0;
    parts[i] = header->sizes[i] || i == LLVM_PART_NAME || i == LLVM_PART_SOURCE ? part : NULL;
  }
  w->session.request = (llvm_request){
      .name = parts[LLVM_PART_NAME],
      .bytes = parts[LLVM_PART_SOURCE],
      .size = header->sizes[LLVM_PART_SOURCE],
      .passes = parts[LLVM_PART_PASSES],
      .triple = parts[LLVM_PART_TRIPLE],
      .chip = parts[LLVM_PART_CHIP],
      .wave_size = header->wave_size,
      .max_vgprs = header->max_vgprs,
      .max_sgprs = header->max_sgprs,
  };
}

static void answer_request(job *j, void *data) {
  work *w = data;
  session *s = &w->session;
  bool compiles = w->header.task == LLVM_TASK_COMPILE;
  session_read(s);
  if (compiles || s->request.passes) session_retarget(s);
  if (s->request.passes) session_run_passes(s);
  if (compiles) session_emit(s, &w->result);
  if (!compiles) import_module(j, s->module, s->request.name, &w->result);
}

/* Setting up comes before the request and tidying after the reply, when the host is not waiting. */
static void serve_one_request(heap *memory) {
  work w = {.session.context = LLVMContextCreate(), .result.arena = &w.session.job.arena};
  session *s = &w.session;
  job *j = &s->job;
  job_init(j, (allocator){heap_resize, memory});
  LLVMContextSetDiagnosticHandler(s->context, note_diagnostic, s);
  receive_all(&w.header, sizeof w.header);
  if (!job_run(j, receive_request, &w)) report_fatal_error(j->message);
  if (job_run(j, answer_request, &w)) {
    reply(LLVM_DONE, 0, w.result.bytes, w.result.size);
  } else {
    reply(LLVM_REFUSED, j->line, j->message, strlen(j->message));
  }
  session_end_engine(s);
  LLVMContextDispose(s->context);
  job_end(j);
}

int main(void) {
  watch_host();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  heap memory = heap_start();
  start_llvm();
  for (;;) serve_one_request(&memory);
}
