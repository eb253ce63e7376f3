#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>

/* For a fuzzer, each block is followed by bytes that AddressSanitizer guards, and so is released memory. */
#ifdef __has_feature
#if __has_feature(address_sanitizer) && __has_feature(coverage_sanitizer)
#include <sanitizer/asan_interface.h>
#define GUARD_BYTES 32
#endif
#endif
#ifndef GUARD_BYTES
#define GUARD_BYTES 0
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* A chunk is on its job's `owned` list for good, and on one arena's list or the job's spare list. */
struct arena_chunk {
  arena_chunk *next_owned, *next;
  size_t size;
};

enum { FIRST_CHUNK_SIZE = 8 << 10, STANDARD_CHUNK_SIZE = 64 << 10, SPARES_TO_TRY = 16 };

static arena_chunk *take_spare(job *j, size_t size) {
  arena_chunk **link = &j->spare;
  for (unsigned tried = 0; *link && tried < SPARES_TO_TRY; tried++, link = &(*link)->next) {
    arena_chunk *chunk = *link;
    if (chunk->size < size) continue;
    *link = chunk->next;
    return chunk;
  }
  return NULL;
}

static arena_chunk *new_chunk(job *j, size_t size) {
  if (j->memory_limit && j->memory_taken + size > j->memory_limit)
    job_stop(j, "this needs more than %zu MiB of working memory (the limit 'memory_mib')",
             j->memory_limit >> 20);
  arena_chunk *chunk = j->allocator.resize(j->allocator.user, NULL, 0, sizeof *chunk + size);
  if (!chunk) job_stop(j, "out of memory");
  j->memory_taken += size;
  *chunk = (arena_chunk){.next_owned = j->owned, .size = size};
  j->owned = chunk;
  return chunk;
}

static void *start_chunk(arena *a, size_t size) {
  job_poll_now(a->job);
  size = (size + 7) & ~(size_t)7;
  size_t usual = a->chunks ? MIN(2 * a->chunks->size, STANDARD_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
  arena_chunk *chunk = take_spare(a->job, size);
  if (!chunk) chunk = new_chunk(a->job, MAX(size, usual));
  chunk->next = a->chunks;
  a->chunks = chunk;
  char *block = (char *)(chunk + 1);
  if (chunk->size - size >= (size_t)(a->end - a->next)) {
    a->next = block + size;
    a->end = block + chunk->size;
  }
  return block;
}

/* The arena always looks full, so that every block is asked for here. */
static void *guarded_block(arena *a, size_t size) {
  size_t room = (size + 7 + GUARD_BYTES) & ~(size_t)7;
  char *block = a->next;
  if (!block || room > (size_t)((char *)(a->chunks + 1) + a->chunks->size - block)) {
    block = start_chunk(a, room);
    ASAN_POISON_MEMORY_REGION(block, a->chunks->size);
  }
  a->next = a->end = block + room;
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

void *arena_alloc_in_new_chunk(arena *a, size_t size) {
  if (size > SIZE_MAX / 4) job_stop(a->job, "out of memory");
  return GUARD_BYTES ? guarded_block(a, size) : start_chunk(a, size);
}

void arena_release(arena *a) {
  while (a->chunks) {
    arena_chunk *chunk = a->chunks;
    a->chunks = chunk->next;
    ASAN_POISON_MEMORY_REGION(chunk + 1, chunk->size);
    chunk->next = a->job->spare;
    a->job->spare = chunk;
  }
  a->next = a->end = NULL;
}

void arena_free_all(job *j) {
  while (j->owned) {
    arena_chunk *chunk = j->owned;
    j->owned = chunk->next_owned;
    ASAN_UNPOISON_MEMORY_REGION(chunk + 1, chunk->size);
    j->allocator.resize(j->allocator.user, chunk, sizeof *chunk + chunk->size, 0);
  }
  j->spare = NULL;
  j->memory_taken = 0;
  j->arena = j->scratch = (arena){.job = j};
}

void *arena_copy(arena *a, const void *bytes, size_t size) {
  void *copy = arena_alloc(a, size);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(arena *a, const char *text, size_t length) {
  char *copy = arena_alloc(a, length + 1);
  if (length) memcpy(copy, text, length);
  copy[length] = 0;
  return copy;
}

char *arena_format(arena *a, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = arena_alloc(a, size);
  va_start(arguments, format);
  (void)vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

void *vec_grown(arena *a, void *elements, size_t element_size, uint32_t count, uint32_t *capacity,
                size_t wanted) {
  if (wanted > UINT32_MAX / 2) job_stop(a->job, "out of memory");
  size_t grown = MAX(wanted, *capacity ? 2 * (size_t)*capacity : 4);
  void *moved = arena_alloc(a, grown * element_size);
  if (count) memcpy(moved, elements, count * element_size);
  *capacity = (uint32_t)grown;
  return moved;
}
