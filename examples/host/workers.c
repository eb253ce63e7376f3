#include "workers.h"

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <wavekiln_lua.h>

/* Takes the policy's path, and returns the function that compiles a file to the bytes of a code object. */
static const char compiler_source[] =
    "local wk, policy = require 'wavekiln', dofile(...)\n"
    "assert(type(policy) == 'function', ... .. ' must return a function')\n"
    "return function(folder, name)\n"
    "  local options = policy(name)\n"
    "  if not options then return nil end\n"
    "  local module <close> = assert(wk.read(folder .. '/' .. name))\n"
    "  local program <close> = assert(wk.compile(module, options))\n"
    /* An empty file is a valid module, and is what an editor leaves for a moment as it saves. */
    "  assert(program:kernels()[1], name .. ' has no entry point')\n"
    "  return program:bytes()\n"
    "end";

typedef struct queue {
  task *first, *last;
} queue;

typedef struct worker {
  workers *all;
  pthread_t thread;
  lua_State *L; /* the compiler's function is at index 1 */
  wk_context *context;
} worker;

struct workers {
  pthread_mutex_t lock; /* over the queues and `is_stopping` */
  pthread_cond_t wake;
  queue waiting, finished;
  bool is_stopping;
  int finished_count; /* an eventfd */
  unsigned count;
  worker each[];
};

static void push(queue *q, task *t) {
  t->next = NULL;
  *(q->first ? &q->last->next : &q->first) = t;
  q->last = t;
}

static task *pop(queue *q) {
  task *t = q->first;
  if (t) q->first = t->next;
  return t;
}

static const char *lua_problem(lua_State *L) {
  return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "the policy raised an error";
}

/* Anything that allocates in Lua can raise an error, so these two run under lua_pcall. */

static int load_compiler(lua_State *L) {
  const char *policy_path = lua_touserdata(L, 1);
  luaL_openlibs(L);
  luaL_requiref(L, "wavekiln", luaopen_wavekiln, 0);
  if (luaL_loadbuffer(L, compiler_source, sizeof compiler_source - 1, "=host")) return lua_error(L);
  lua_pushstring(L, policy_path);
  lua_call(L, 1, 1);
  return 1;
}

static int call_compiler(lua_State *L) {
  const task *t = lua_touserdata(L, 1);
  lua_pushstring(L, t->folder);
  lua_pushstring(L, t->name);
  lua_call(L, 2, 1);
  return 1;
}

/* A program outlives the context that made it, and any thread may use it. */
static void compile(worker *self, task *t) {
  lua_State *L = self->L;
  const char *error = "";
  t->program = NULL;
  lua_pushcfunction(L, call_compiler);
  lua_pushlightuserdata(L, t);
  lua_pushvalue(L, 1);
  if (lua_pcall(L, 2, 1, 0) != LUA_OK) {
    error = lua_problem(L);
  } else if (!lua_isnil(L, -1)) {
    wk_bytes object;
    object.data = lua_tolstring(L, -1, &object.size);
    if (wk_program_load(self->context, object, t->name, &t->program)) error = wk_context_error(self->context);
  }
  (void)snprintf(t->error, sizeof t->error, "%s", error);
  lua_settop(L, 1);
}

static task *wait_for_task(workers *w) {
  pthread_mutex_lock(&w->lock);
  while (!w->waiting.first && !w->is_stopping) pthread_cond_wait(&w->wake, &w->lock);
  task *t = pop(&w->waiting);
  pthread_mutex_unlock(&w->lock);
  return t;
}

static void *work(void *argument) {
  worker *self = argument;
  workers *w = self->all;
  for (task *t; (t = wait_for_task(w));) {
    compile(self, t);
    pthread_mutex_lock(&w->lock);
    push(&w->finished, t);
    pthread_mutex_unlock(&w->lock);
    eventfd_write(w->finished_count, 1);
  }
  return NULL;
}

/* Returns the problem, if there is one. */
static const char *start_worker(worker *self, const char *policy_path) {
  self->L = luaL_newstate();
  self->context = wk_context_new(NULL, NULL);
  if (!self->L || !self->context) return "not enough memory";
  lua_pushcfunction(self->L, load_compiler);
  lua_pushlightuserdata(self->L, (void *)policy_path);
  if (lua_pcall(self->L, 1, 1, 0) != LUA_OK) return lua_problem(self->L);
  return pthread_create(&self->thread, NULL, work, self) ? "cannot start a thread" : NULL;
}

static void free_worker(worker *self) {
  if (self->L) lua_close(self->L);
  wk_context_free(self->context);
}

workers *workers_start(const char *policy_path, unsigned count) {
  workers *w = calloc(1, sizeof *w + count * sizeof *w->each);
  if (!w || (w->finished_count = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE)) < 0) {
    perror("shader_host");
    free(w);
    return NULL;
  }
  pthread_mutex_init(&w->lock, NULL);
  pthread_cond_init(&w->wake, NULL);
  for (; w->count < count; w->count++) {
    worker *self = &w->each[w->count];
    self->all = w;
    const char *problem = start_worker(self, policy_path);
    if (!problem) continue;
    (void)fprintf(stderr, "shader_host: %s\n", problem);
    free_worker(self);
    workers_stop(w);
    return NULL;
  }
  return w;
}

void workers_stop(workers *w) {
  pthread_mutex_lock(&w->lock);
  w->is_stopping = true;
  pthread_cond_broadcast(&w->wake);
  pthread_mutex_unlock(&w->lock);
  for (unsigned i = 0; i < w->count; i++) {
    pthread_join(w->each[i].thread, NULL);
    free_worker(&w->each[i]);
  }
  close(w->finished_count);
  pthread_cond_destroy(&w->wake);
  pthread_mutex_destroy(&w->lock);
  free(w);
}

void workers_submit(workers *w, task *t) {
  pthread_mutex_lock(&w->lock);
  push(&w->waiting, t);
  pthread_cond_signal(&w->wake);
  pthread_mutex_unlock(&w->lock);
}

int workers_descriptor(const workers *w) { return w->finished_count; }

task *workers_take(workers *w) {
  eventfd_t one;
  while (eventfd_read(w->finished_count, &one)) continue; /* a signal came first */
  pthread_mutex_lock(&w->lock);
  task *t = pop(&w->finished);
  pthread_mutex_unlock(&w->lock);
  return t;
}
