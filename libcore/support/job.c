#include "support/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/arena.h"

static void *resize_with_libc(void *user, void *block, size_t old_size, size_t new_size) {
  (void)user;
  (void)old_size;
  if (new_size) return realloc(block, new_size);
  free(block);
  return NULL;
}

allocator allocator_default(void) { return (allocator){.resize = resize_with_libc}; }

void job_init(job *j, allocator host) { *j = (job){.allocator = host, .arena.job = j, .scratch.job = j}; }

void job_end(job *j) { arena_free_all(j); }

/* Cleanups live in the frames that the jump discards, so they run first. A nested run starts a list of
 * its own. */
bool job_run(job *j, void (*body)(job *j, void *data), void *data) {
  jmp_buf escape;
  jmp_buf *const outer_escape = j->escape;
  job_cleanup *const outer_cleanups = j->cleanups;
  volatile bool finished = false;
  j->escape = &escape;
  j->cleanups = NULL;
  if (!setjmp(escape)) {
    body(j, data);
    finished = true;
  }
  j->escape = outer_escape;
  j->cleanups = outer_cleanups;
  return finished;
}

static size_t write_place(const job *j, char *out, size_t size) {
  int length = 0;
  if (j->file && j->line) length = snprintf(out, size, "%.1000s:%u: ", j->file, j->line);
  if (j->file && !j->line) length = snprintf(out, size, "%.1000s: ", j->file);
  if (j->function) length += snprintf(out + length, size - length, "in function '%.500s': ", j->function);
  return (size_t)length;
}

void job_fail(job *j, const char *format, ...) {
  char message[JOB_MESSAGE_SIZE]; /* an argument may be the previous message */
  size_t length = write_place(j, message, sizeof message);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message + length, sizeof message - length, format, arguments);
  va_end(arguments);
  memcpy(j->message, message, strlen(message) + 1);
  while (j->cleanups) job_pop_cleanup(j);
  longjmp(*j->escape, 1);
}

void job_push_cleanup(job *j, job_cleanup *cleanup, void (*release)(void *resource), void *resource) {
  *cleanup = (job_cleanup){release, resource, j->cleanups};
  j->cleanups = cleanup;
}

void job_pop_cleanup(job *j) {
  job_cleanup *cleanup = j->cleanups;
  j->cleanups = cleanup->next;
  cleanup->release(cleanup->resource);
}
