/* Usage: shader_host POLICY.lua FOLDER
 *
 * Keeps a program for each shader in the folder, and recompiles it whenever it is saved. A broken edit leaves
 * the last good program in use. The end of the standard input (Ctrl-D) stops it, once its work is done.
 *
 * This thread stands for an engine's: it alone touches the programs in use, and never waits for a compile. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "workers.h"

enum { THREAD_COUNT = 4 };

/* A shader has one compile under way at most, so an older result never replaces a newer one. */
typedef struct shader {
  task compile; /* first, so that a task is also its shader */
  bool is_compiling, was_saved_again;
  wk_program *in_use;
  struct shader *next;
  char name[NAME_MAX + 1];
} shader;

typedef struct host {
  const char *folder;
  int changes; /* an inotify descriptor */
  workers *workers;
  shader *shaders;
  unsigned compiling_count;
} host;

static shader **find_link(host *h, const char *name) {
  shader **link = &h->shaders;
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  return link;
}

static void forget(shader **link) {
  shader *s = *link;
  *link = s->next;
  wk_program_free(s->in_use);
  free(s);
}

static void start_compile(host *h, shader *s) {
  s->is_compiling = true;
  s->was_saved_again = false;
  s->compile = (task){.folder = h->folder, .name = s->name};
  h->compiling_count++;
  workers_submit(h->workers, &s->compile);
}

static void note_save(host *h, const char *name) {
  shader **link = find_link(h, name);
  if (!*link) {
    if (!(*link = calloc(1, sizeof **link))) {
      perror(name);
      return;
    }
    (void)snprintf((*link)->name, sizeof(*link)->name, "%s", name);
  }
  if ((*link)->is_compiling)
    (*link)->was_saved_again = true;
  else
    start_compile(h, *link);
}

static void note_every_file(host *h) {
  DIR *files = opendir(h->folder);
  if (!files) {
    perror(h->folder);
    return;
  }
  for (const struct dirent *file; (file = readdir(files));)
    if (file->d_type != DT_DIR) note_save(h, file->d_name);
  closedir(files);
}

static void read_changes(host *h) {
  _Alignas(struct inotify_event) char events[4096];
  for (ssize_t size; (size = read(h->changes, events, sizeof events)) > 0;) {
    for (const char *at = events; at < events + size;) {
      const struct inotify_event *event = (const struct inotify_event *)at;
      if (event->mask & IN_Q_OVERFLOW) note_every_file(h);
      if (event->len && !(event->mask & IN_ISDIR)) note_save(h, event->name);
      at += sizeof *event + event->len;
    }
  }
}

/* FNV-1a */
static uint32_t checksum(wk_bytes bytes) {
  uint32_t hash = 0x811c9dc5;
  for (size_t i = 0; i < bytes.size; i++) hash = (hash ^ (unsigned char)bytes.data[i]) * 0x01000193;
  return hash;
}

/* An engine would upload wk_program_bytes(s->in_use) here. */
static void report(const shader *s) {
  const char *error = s->compile.error;
  if (s->in_use)
    printf("%s: %s %08x", s->name, *error ? "keeping" : "using", checksum(wk_program_bytes(s->in_use)));
  else
    printf("%s: no program yet", s->name);
  printf(*error ? " (%s)\n" : "\n", error);
  (void)fflush(stdout);
}

static void finish_compile(host *h) {
  shader *s = (shader *)workers_take(h->workers);
  s->is_compiling = false;
  h->compiling_count--;
  if (s->compile.program) {
    wk_program_free(s->in_use);
    s->in_use = s->compile.program;
  }
  bool is_shader = s->compile.program || *s->compile.error;
  if (is_shader) report(s);
  if (s->was_saved_again)
    start_compile(h, s);
  else if (!is_shader)
    forget(find_link(h, s->name));
}

static void run(host *h) {
  enum { INPUT, CHANGES, RESULTS, SOURCE_COUNT };
  struct pollfd sources[SOURCE_COUNT] = {
      [INPUT] = {.fd = STDIN_FILENO, .events = POLLIN},
      [CHANGES] = {.fd = h->changes, .events = POLLIN},
      [RESULTS] = {.fd = workers_descriptor(h->workers), .events = POLLIN},
  };
  note_every_file(h);
  for (bool has_input = true; has_input;) {
    if (poll(sources, SOURCE_COUNT, -1) < 0) continue;
    char ignored[256];
    if (sources[INPUT].revents) has_input = read(STDIN_FILENO, ignored, sizeof ignored) > 0;
    if (sources[RESULTS].revents) finish_compile(h);
    read_changes(h);
  }
  while (h->compiling_count) finish_compile(h);
}

int main(int count, char **words) {
  if (count != 3) {
    (void)fputs("Usage: shader_host POLICY.lua FOLDER\n", stderr);
    return 2;
  }
  /* Some editors write a file in place, and others write a draft and rename it. Some first move the old file
   * away, so a file that disappears keeps its program. */
  host h = {.folder = words[2], .changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
  if (h.changes < 0 ||
      inotify_add_watch(h.changes, h.folder, IN_CLOSE_WRITE | IN_MOVED_TO | IN_ONLYDIR) < 0) {
    (void)fprintf(stderr, "shader_host: cannot watch %s: %s\n", h.folder, strerror(errno));
    return 1;
  }
  if (!(h.workers = workers_start(words[1], THREAD_COUNT))) return 1;
  run(&h);
  workers_stop(h.workers);
  while (h.shaders) forget(&h.shaders);
  close(h.changes);
  return 0;
}
