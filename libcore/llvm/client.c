#include "llvm/client.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/clock.h"
#include "llvm/process.h"
#include "llvm/protocol.h"

enum { POLL_INTERVAL_MS = 2, READING_MS_PER_MIB = 30000 };

/* One request and its reply. */
typedef struct exchange {
  llvm_client *client;
  job *job;
  uint32_t memory_mib, time_limit_ms;
  uint64_t deadline_ms;
  bool was_unread; /* the helper went without reading the whole request */
  bool in_step;    /* the helper waits for the start of a request */
  llvm_reply_header header;
  buffer reply;
} exchange;

static void wait_for(const exchange *x, short events) {
  struct pollfd socket = {.fd = x->client->socket, .events = events};
  while (poll(&socket, 1, POLL_INTERVAL_MS) <= 0) {
    job_poll_now(x->job);
    if (clock_ms() > x->deadline_ms)
      job_fail(x->job, "LLVM did not finish within its time limit of %u ms", x->time_limit_ms);
  }
}

static bool would_block(ssize_t result) { return result < 0 && (errno == EAGAIN || errno == EINTR); }

/* These two are false if the helper has gone. */
static bool send_all(const exchange *x, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t sent =
        send(x->client->socket, (const char *)bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent <= 0 && !would_block(sent)) return false;
    if (sent <= 0) wait_for(x, POLLOUT);
    if (sent > 0) done += (size_t)sent;
  }
  return true;
}

static bool receive_all(exchange *x, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t received = recv(x->client->socket, (char *)bytes + done, size - done, MSG_DONTWAIT);
    x->was_unread = received < 0 && errno == ECONNRESET;
    if (received <= 0 && !would_block(received)) return false;
    if (received <= 0) wait_for(x, POLLIN);
    if (received > 0) done += (size_t)received;
  }
  return true;
}

static bool send_request(const exchange *x, llvm_task task, const llvm_request *request) {
  llvm_request_header header = {
      LLVM_PROTOCOL, task, x->memory_mib, request->wave_size, request->max_vgprs, request->max_sgprs, {0}};
  const char *strings[LLVM_PART_SOURCE] = {request->name, request->passes, request->triple, request->chip};
  buffer start = {.arena = &x->job->arena};
  buffer_extend(&start, sizeof header);
  for (size_t i = 0; i < COUNT_OF(strings); i++) {
    header.sizes[i] = strings[i] ? strlen(strings[i]) : 0;
    buffer_append(&start, strings[i], header.sizes[i]);
  }
  header.sizes[LLVM_PART_SOURCE] = request->size;
  memcpy(start.bytes, &header, sizeof header);
  return send_all(x, start.bytes, start.size) && send_all(x, request->bytes, request->size);
}

static bool receive_reply(exchange *x) {
  if (!receive_all(x, &x->header, sizeof x->header)) return false;
  if (x->header.outcome > LLVM_FATAL || x->header.size >> 20 >= x->memory_mib)
    job_fail(x->job, "the LLVM helper's reply is damaged");
  size_t size = x->header.size;
  x->reply = (buffer){&x->job->arena, arena_alloc(&x->job->arena, size + 1), size, size + 1};
  x->reply.bytes[size] = 0;
  return receive_all(x, x->reply.bytes, size);
}

/* Half a request or half a reply cannot be taken back. */
static void stop_unless_in_step(void *resource) {
  exchange *x = resource;
  if (!x->in_step) llvm_client_stop(x->client);
}

static bool is_from_outside(int signal) { return signal == SIGKILL || signal == SIGTERM; }

static _Noreturn void fail_with_death(const exchange *x, int signal) {
  const char *description = signal ? sigdescr_np(signal) : NULL;
  if (is_from_outside(signal))
    job_fail(x->job, "the LLVM helper was killed, by a user or by a system that is short of memory");
  job_fail(x->job, "LLVM crashed (%s): the input is damaged, beyond LLVM, or needs more than %u MiB",
           description ? description : "the helper exited", x->memory_mib);
}

static void talk(exchange *x, llvm_task task, const llvm_request *request) {
  llvm_client *client = x->client;
  bool outgrows_reader = !client->needs_engine && (task == LLVM_TASK_COMPILE || request->passes);
  client->needs_engine |= outgrows_reader;
  if (client->process && (outgrows_reader || client->owner != getpid())) llvm_client_stop(client);
  for (;;) {
    bool fresh = !client->process;
    if (fresh) llvm_process_start(client, x->job);
    x->deadline_ms = clock_ms() + x->time_limit_ms;
    bool was_sent = send_request(x, task, request);
    if (was_sent && receive_reply(x)) return;
    int signal = llvm_process_end(client);
    /* An older helper may have gone while it was idle, or crashed of what an earlier input did to it. */
    if (fresh || (was_sent && !x->was_unread && is_from_outside(signal))) fail_with_death(x, signal);
  }
}

/* Reading alone is quick, and linear. Damaged bitcode that LLVM loops on should not hold
 * the host up for as long as an optimiser may. A host that has raised the limit gets what it asked for. */
static uint32_t time_limit_for(const llvm_client *client, llvm_task task, const llvm_request *request) {
  uint32_t limit = client->time_limit_ms ? client->time_limit_ms : LLVM_DEFAULT_TIME_LIMIT_MS;
  if (task != LLVM_TASK_IMPORT || request->passes || limit > LLVM_DEFAULT_TIME_LIMIT_MS) return limit;
  return (uint32_t)MIN(limit, READING_MS_PER_MIB * (1 + (uint64_t)(request->size >> 20)));
}

static buffer ask(llvm_client *client, job *j, llvm_task task, const llvm_request *request) {
  exchange x = {.client = client, .job = j};
  x.memory_mib = client->memory_mib ? client->memory_mib : LLVM_DEFAULT_MEMORY_MIB;
  x.time_limit_ms = time_limit_for(client, task, request);
  const char *outer_file = j->file;
  j->file = request->name;
  job_cleanup cleanup;
  job_push_cleanup(j, &cleanup, stop_unless_in_step, &x);
  talk(&x, task, request);
  x.in_step = x.header.outcome != LLVM_FATAL;
  job_pop_cleanup(j);
  if (x.header.outcome != LLVM_DONE) {
    j->line = x.header.line;
    job_fail(j, "%s", x.reply.bytes);
  }
  j->file = outer_file;
  return x.reply;
}

buffer llvm_import(llvm_client *client, job *j, const llvm_request *request) {
  return ask(client, j, LLVM_TASK_IMPORT, request);
}

buffer llvm_compile(llvm_client *client, job *j, const llvm_request *request) {
  job_check(j, request->triple && request->chip);
  return ask(client, j, LLVM_TASK_COMPILE, request);
}
