#include "llvm/client.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "llvm/process.h"
#include "llvm/protocol.h"

/* One request and its reply. */
typedef struct exchange {
  llvm_client *client;
  job *job;
  uint32_t memory_mib, time_limit_ms;
  int64_t deadline_ms;
  bool in_step; /* the helper waits for the start of a request */
  llvm_reply_header header;
  buffer reply;
} exchange;

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void wait_for(const exchange *x, short events) {
  int64_t left = x->deadline_ms - now_ms();
  struct pollfd socket = {.fd = x->client->socket, .events = events};
  if (left <= 0 || !poll(&socket, 1, (int)MIN(left, INT_MAX)))
    job_fail(x->job, "LLVM did not finish within its time limit of %u ms", x->time_limit_ms);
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

static bool receive_all(const exchange *x, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t received = recv(x->client->socket, (char *)bytes + done, size - done, MSG_DONTWAIT);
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

static _Noreturn void fail_with_death(const exchange *x) {
  int signal = llvm_process_end(x->client);
  const char *description = signal ? sigdescr_np(signal) : NULL;
  job_fail(x->job, "LLVM crashed (%s): the input is damaged, beyond LLVM, or needs more than %u MiB",
           description ? description : "the helper exited", x->memory_mib);
}

static void talk(exchange *x, llvm_task task, const llvm_request *request) {
  llvm_client *client = x->client;
  if (client->process && client->owner != getpid()) llvm_client_stop(client);
  for (;;) {
    bool fresh = !client->process;
    if (fresh) llvm_process_start(client, x->job);
    x->deadline_ms = now_ms() + x->time_limit_ms;
    if (send_request(x, task, request) && receive_reply(x)) return;
    /* An older helper may have died of something else. */
    if (fresh) fail_with_death(x);
    llvm_client_stop(client);
  }
}

static buffer ask(llvm_client *client, job *j, llvm_task task, const llvm_request *request) {
  exchange x = {.client = client, .job = j};
  x.memory_mib = client->memory_mib ? client->memory_mib : LLVM_DEFAULT_MEMORY_MIB;
  x.time_limit_ms = client->time_limit_ms ? client->time_limit_ms : LLVM_DEFAULT_TIME_LIMIT_MS;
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
