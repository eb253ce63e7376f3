/* Arena allocation and growable arrays. Running out of memory fails the arena's job. */
#ifndef WK_SUPPORT_ARENA_H
#define WK_SUPPORT_ARENA_H

#include <string.h>

#include "support/job.h"

void *arena_alloc_in_new_chunk(arena *a, size_t size);

/* Uninitialised, 8-byte aligned, and never null. */
static inline void *arena_alloc(arena *a, size_t size) {
  if (SELDOM(size >= (size_t)(a->end - a->next))) return arena_alloc_in_new_chunk(a, size);
  char *block = a->next;
  a->next += (size + 7) & ~(size_t)7;
  return block;
}

static inline void *arena_zeroed(arena *a, size_t size) { return memset(arena_alloc(a, size), 0, size); }

/* `count` zeroed elements. */
#define arena_new(a, type, count) ((type *)arena_zeroed(a, sizeof(type) * (size_t)(count)))
/* `count` uninitialised elements. */
#define arena_array(a, type, count) ((type *)arena_alloc(a, sizeof(type) * (size_t)(count)))

void *arena_copy(arena *a, const void *bytes, size_t size);
/* A terminated copy. */
char *arena_string(arena *a, const char *text, size_t length);
char *arena_format(arena *a, const char *format, ...) PRINTF_LIKE(2);

/* Hands the arena's memory back to its job for reuse. The arena stays usable. */
void arena_release(arena *a);
void arena_free_all(job *j);

/* A growable array. All zeros is the empty one. */
#define vec(type)                                                                                            \
  struct {                                                                                                   \
    type *at;                                                                                                \
    uint32_t count, capacity;                                                                                \
  }

void *vec_grown(arena *a, void *elements, size_t element_size, uint32_t count, uint32_t *capacity,
                size_t wanted);

/* NOLINTBEGIN(bugprone-sizeof-expression): elements may well be pointers. */
#define vec_reserve(a, v, wanted)                                                                            \
  (SELDOM((size_t)(wanted) > (v).capacity)                                                                   \
       ? (void)((v).at = vec_grown(a, (void *)(v).at, sizeof *(v).at, (v).count, &(v).capacity, wanted))     \
       : (void)0)
/* NOLINTEND(bugprone-sizeof-expression) */
/* The element must not be computed by something that changes `v`. */
#define vec_push(a, v, ...)                                                                                  \
  (vec_reserve(a, v, (size_t)(v).count + 1), (v).at[(v).count] = (__VA_ARGS__), (void)(v).count++)
#define vec_pop(v) ((v).at[--(v).count])
#define vec_last(v) ((v).at[(v).count - 1])
/* `it` points at each element. The array must not grow meanwhile. */
#define vec_each(it, v)                                                                                      \
  for (__typeof__(*(v).at) *it = (v).at, *it##_end = (v).count ? it + (v).count : it; it != it##_end; it++)

typedef vec(uint32_t) u32_vec;

#endif
