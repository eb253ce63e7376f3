/* A job is one call into the library. It owns all memory that the call uses, and is where a failure
 * lands: job_fail unwinds to job_run, so code in between neither checks for errors nor frees. */
#ifndef WK_SUPPORT_JOB_H
#define WK_SUPPORT_JOB_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SELDOM(condition) __builtin_expect(!!(condition), 0)
/* For the rare way of a hot function, whose common way then needs no frame. */
#define OUT_OF_LINE __attribute__((noinline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* The host's allocator, with the contract of Lua's: a new size of 0 frees. */
typedef struct allocator {
  void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
  void *user;
} allocator;

typedef struct job job;
typedef struct arena_chunk arena_chunk;

/* Bump allocation. An arena's memory lasts until it is released or its job ends. */
typedef struct arena {
  job *job;
  arena_chunk *chunks;
  char *next, *end;
} arena;

/* Something other than memory (a descriptor, a library's handle) to release if the job fails. */
typedef struct job_cleanup {
  void (*release)(void *resource);
  void *resource;
  struct job_cleanup *next;
} job_cleanup;

enum { JOB_MESSAGE_SIZE = 4096 };

/* Where the parts of a failure's place are in its message. A part that is missing has no length. */
typedef struct job_place {
  uint16_t file_length, function_start, function_length, cause_start;
  uint32_t line;
} job_place;

struct job {
  allocator allocator;
  arena arena;   /* lasts as long as the job */
  arena scratch; /* the pass manager releases it after every pass */
  /* The place that a failure names; each part is optional. */
  const char *file, *function;
  uint32_t line;
  char message[JOB_MESSAGE_SIZE];
  job_place place;
  bool is_stopped; /* see job_stop */
  uint8_t polls;
  void (*watch)(job *j);             /* may be null; calls job_stop if the job must not go on */
  size_t memory_taken, memory_limit; /* of all arenas together; a limit of 0 is none */
  jmp_buf *escape;
  job_cleanup *cleanups;
  arena_chunk *owned, *spare;
};

allocator allocator_default(void);

void job_init(job *j, allocator host);
/* Frees every arena of the job. */
void job_end(job *j);
/* Runs `body`. False if it failed, with the cause in j->message. Runs may nest. */
bool job_run(job *j, void (*body)(job *j, void *data), void *data);
/* Ends the innermost run with the message "file:line: in function 'name': cause". */
_Noreturn void job_fail(job *j, const char *format, ...) PRINTF_LIKE(2);

/* job_fail for a cause that no nested run may recover from, such as no memory or a cancellation. Later
 * failures keep this message, and the next poll fails again. */
_Noreturn void job_stop(job *j, const char *format, ...) PRINTF_LIKE(2);

/* Gives the host a chance to stop the job. Taking a new chunk of memory does too. */
void job_poll_now(job *j);
/* For a loop that can run long without allocating. Most calls cost an increment. */
static inline void job_poll(job *j) {
  if (!++j->polls) job_poll_now(j);
}

/* `cleanup` is the caller's storage, and must be popped, innermost first, before it goes out of scope. */
void job_push_cleanup(job *j, job_cleanup *cleanup, void (*release)(void *resource), void *resource);
/* Releases the innermost resource. */
void job_pop_cleanup(job *j);

/* An invariant of ours. Breaking it fails the job, never the host. */
#define job_check(j, condition)                                                                              \
  ((condition) ? (void)0 : job_fail(j, "internal error in %s: %s does not hold", __func__, #condition))

#endif
