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
  if (!outer_escape) j->is_stopped = false;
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

static job_place write_place(const job *j, char *out, size_t size) {
  job_place place = {0};
  int length = 0;
  if (j->file) {
    length = snprintf(out, size, "%.1000s", j->file);
    place = (job_place){.file_length = (uint16_t)length, .line = j->line};
    if (j->line) length += snprintf(out + length, size - length, ":%u", j->line);
    length += snprintf(out + length, size - length, ": ");
  }
  if (j->function) {
    length += snprintf(out + length, size - length, "in function '");
    place.function_start = (uint16_t)length;
    place.function_length = (uint16_t)snprintf(out + length, size - length, "%.500s", j->function);
    length += place.function_length;
    length += snprintf(out + length, size - length, "': ");
  }
  place.cause_start = (uint16_t)length;
  return place;
}

static void write_message(job *j, const char *format, va_list arguments) {
  if (j->is_stopped) return;
  char message[JOB_MESSAGE_SIZE]; /* an argument may be the previous message */
  job_place place = write_place(j, message, sizeof message);
  (void)vsnprintf(message + place.cause_start, sizeof message - place.cause_start, format, arguments);
  bool repeats_place = !place.cause_start && !strncmp(message, j->message, j->place.cause_start);
  if (!repeats_place) j->place = place;
  memcpy(j->message, message, strlen(message) + 1);
}

static _Noreturn void unwind(job *j) {
  while (j->cleanups) job_pop_cleanup(j);
  longjmp(*j->escape, 1);
}

void job_fail(job *j, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_message(j, format, arguments);
  va_end(arguments);
  unwind(j);
}

void job_stop(job *j, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_message(j, format, arguments);
  va_end(arguments);
  j->is_stopped = true;
  unwind(j);
}

void job_poll_now(job *j) {
  if (!j->escape) return;
  if (j->is_stopped) unwind(j);
  if (j->watch) j->watch(j);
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
