/* C++'s operator new and delete, for the helper that only reads.
 *
 * LLVM makes a module of many small objects, walks them in the order in which it made them, and frees them
 * all. So they are cut one after another from pages, and a page is free again when its last object is. The
 * optimiser would leave such pages mostly empty, and so the other helper keeps the usual heap. */
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "support/heap.h"

#ifdef __LP64__ /* the names below spell size_t as unsigned long */

enum { PAGE_BYTES = 32 << 10, LARGEST_SMALL = 512, ALIGNMENT = alignof(max_align_t) };

typedef struct page {
  size_t holds; /* one for each object, and one while it is being cut */
} page;

/* In front of each object. */
typedef struct tag {
  page *home; /* null for an object from malloc */
} tag;

static heap memory;
static page *current;
static char *next, *end; /* `next` is where a tag goes, so that what follows it is aligned */

void *cxx_new(size_t size) __asm__("_Znwm");
void cxx_delete(void *object) __asm__("_ZdlPv");
void cxx_delete_sized(void *object, size_t size) __asm__("_ZdlPvm");
void *cxx_new_aligned(size_t size, size_t alignment) __asm__("_ZnwmSt11align_val_t");
void cxx_delete_aligned(void *object, size_t alignment) __asm__("_ZdlPvSt11align_val_t");

/* LLVM is built without exceptions, so std::bad_alloc would end the same way. */
static char *take(size_t size) {
  char *block = heap_resize(&memory, NULL, 0, size);
  if (!block) abort();
  return block;
}

static void let_go(page *p) {
  if (!--p->holds) free(p);
}

static void start_page(void) {
  if (current) let_go(current);
  char *block = take(PAGE_BYTES);
  current = (page *)block;
  current->holds = 1;
  next = block + ALIGNMENT - sizeof(tag);
  end = block + PAGE_BYTES;
}

static void *new_large(size_t size) {
  if (size > PTRDIFF_MAX) abort();
  tag *object = (tag *)(take(size + ALIGNMENT) + ALIGNMENT);
  object[-1].home = NULL;
  return object;
}

void *cxx_new(size_t size) {
  if (size > LARGEST_SMALL) return new_large(size);
  size = (size + sizeof(tag) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size > (size_t)(end - next)) start_page();
  tag *front = (tag *)next;
  next += size;
  front->home = current;
  current->holds++;
  return front + 1;
}

void cxx_delete(void *object) {
  if (!object) return;
  page *home = ((tag *)object)[-1].home;
  if (home)
    let_go(home);
  else
    free((char *)object - ALIGNMENT);
}

void cxx_delete_sized(void *object, size_t size) {
  (void)size;
  cxx_delete(object);
}

/* LLVM's hash tables come this way, whatever their alignment. */
void *cxx_new_aligned(size_t size, size_t alignment) {
  if (alignment <= ALIGNMENT) return cxx_new(size);
  void *object;
  if (posix_memalign(&object, alignment, size)) abort();
  return object;
}

void cxx_delete_aligned(void *object, size_t alignment) {
  (alignment <= ALIGNMENT ? cxx_delete : free)(object);
}

#endif
