/* Worker processes for the tuner: copies of this one that answer messages, so that a trial can crash or hang
 * without harm. While a pool is open, SIGINT and SIGTERM are blocked, and `wait` reports them instead. */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "binding.h"

#define POOL "wavekiln.Pool"

enum { MAX_WORKERS = 1024 };

/* Entry 0 of both arrays is for signals. A free slot has the descriptor -1. */
typedef struct pool {
  bool is_open;
  unsigned size;
  sigset_t former_mask;
  pid_t processes[1 + MAX_WORKERS];
  struct pollfd channels[1 + MAX_WORKERS];
} pool;

static bool transfer_all(int channel, void *bytes, size_t size, bool sends) {
  for (char *at = bytes; size;) {
    ssize_t count = sends ? send(channel, at, size, MSG_NOSIGNAL) : recv(channel, at, size, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    at += count;
    size -= (size_t)count;
  }
  return true;
}

static bool send_message(int channel, const char *text, size_t size) {
  return transfer_all(channel, &size, sizeof size, true) && transfer_all(channel, (char *)text, size, true);
}

/* Pushes nothing if the other end has gone. */
static bool push_message(lua_State *L, int channel) {
  size_t size;
  if (!transfer_all(channel, &size, sizeof size, false)) return false;
  luaL_Buffer text;
  bool is_whole = transfer_all(channel, luaL_buffinitsize(L, &text, size), size, false);
  luaL_pushresultsize(&text, is_whole ? size : 0);
  lua_pop(L, !is_whole);
  return is_whole;
}

/* serve(answer, channel) */
static int serve(lua_State *L) {
  int channel = (int)lua_tointeger(L, 2);
  for (bool is_connected = true; is_connected; lua_settop(L, 2)) {
    lua_pushvalue(L, 1);
    if (!push_message(L, channel)) break;
    lua_call(L, 1, 1);
    size_t size;
    const char *reply = luaL_checklstring(L, -1, &size);
    (void)fflush(NULL);
    is_connected = send_message(channel, reply, size);
  }
  return 0;
}

/* A group of its own keeps the terminal's Ctrl-C away, and lets `stop` reach the programs that it starts. */
static _Noreturn void become_worker(lua_State *L, const pool *p, int channel) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (unsigned i = 0; i <= p->size; i++) {
    if (p->channels[i].fd >= 0) close(p->channels[i].fd);
  }
  pthread_sigmask(SIG_SETMASK, &p->former_mask, NULL);
  lua_pushcfunction(L, serve);
  lua_pushvalue(L, 3);
  lua_pushinteger(L, channel);
  _exit(lua_pcall(L, 2, 0, 0) == LUA_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}

static pool *check_pool(lua_State *L) {
  pool *p = luaL_checkudata(L, 1, POOL);
  luaL_argcheck(L, p->is_open, 1, "the pool is closed");
  return p;
}

static unsigned check_slot(lua_State *L, const pool *p) {
  lua_Integer slot = luaL_checkinteger(L, 2);
  luaL_argcheck(L, slot >= 1 && slot <= p->size, 2, "no such worker");
  return (unsigned)slot;
}

/* Returns its status. */
static int end_worker(pool *p, unsigned slot) {
  int status = 0;
  if (p->channels[slot].fd < 0) return status;
  kill(-p->processes[slot], SIGKILL);
  while (waitpid(p->processes[slot], &status, 0) < 0 && errno == EINTR) continue;
  close(p->channels[slot].fd);
  p->channels[slot].fd = -1;
  return status;
}

/* pool:send(slot, answer, message): starts a worker that calls `answer` if the slot has none. One that has
 * died is noticed by `wait`. */
static int send_to_worker(lua_State *L) {
  pool *p = check_pool(L);
  unsigned slot = check_slot(L, p);
  size_t size;
  const char *message = luaL_checklstring(L, 4, &size);
  if (p->channels[slot].fd < 0) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
      return luaL_fileresult(L, false, "socketpair");
    (void)fflush(NULL);
    p->channels[slot].fd = ends[0];
    pid_t child = p->processes[slot] = fork();
    if (!child) become_worker(L, p, ends[1]);
    int results = child < 0 ? luaL_fileresult(L, false, "fork") : 0;
    close(ends[1]);
    if (results) {
      close(ends[0]);
      p->channels[slot].fd = -1;
      return results;
    }
    setpgid(child, child);
  }
  (void)send_message(p->channels[slot].fd, message, size);
  lua_pushboolean(L, true);
  return 1;
}

static int report_worker(lua_State *L, pool *p, unsigned slot) {
  lua_pushliteral(L, "reply");
  lua_pushinteger(L, slot);
  if (push_message(L, p->channels[slot].fd)) return 3;
  int status = end_worker(p, slot);
  lua_pushliteral(L, "death");
  lua_pushinteger(L, slot);
  lua_pushstring(L, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the worker exited");
  return 3;
}

/* pool:wait(seconds) gives "reply" or "death" with a slot and a text, "signal", or nothing. */
static int wait_for_event(lua_State *L) {
  pool *p = check_pool(L);
  double seconds = fmin(fmax(luaL_checknumber(L, 2), 0), 60);
  if (poll(p->channels, 1 + p->size, (int)ceil(seconds * 1e3)) <= 0) return 0;
  if (p->channels[0].revents) {
    lua_pushliteral(L, "signal");
    return 1;
  }
  for (unsigned slot = 1; slot <= p->size; slot++) {
    if (p->channels[slot].revents) return report_worker(L, p, slot);
  }
  return 0;
}

static int stop_worker(lua_State *L) {
  pool *p = check_pool(L);
  end_worker(p, check_slot(L, p));
  return 0;
}

static int close_pool(lua_State *L) {
  pool *p = luaL_checkudata(L, 1, POOL);
  if (!p->is_open) return 0;
  p->is_open = false;
  for (unsigned slot = 1; slot <= p->size; slot++) end_worker(p, slot);
  struct signalfd_siginfo answered;
  while (read(p->channels[0].fd, &answered, sizeof answered) > 0) continue;
  close(p->channels[0].fd);
  pthread_sigmask(SIG_SETMASK, &p->former_mask, NULL);
  return 0;
}

static int open_pool(lua_State *L) {
  lua_Integer size = luaL_checkinteger(L, 1);
  luaL_argcheck(L, size >= 1 && size <= MAX_WORKERS, 1, "out of range");
  pool *p = lua_newuserdatauv(L, sizeof *p, 0);
  *p = (pool){.size = (unsigned)size};
  luaL_setmetatable(L, POOL);
  for (unsigned i = 0; i <= p->size; i++) p->channels[i] = (struct pollfd){.fd = -1, .events = POLLIN};
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  p->channels[0].fd = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
  if (p->channels[0].fd < 0) return luaL_fileresult(L, false, "signalfd");
  pthread_sigmask(SIG_BLOCK, &stops, &p->former_mask);
  p->is_open = true;
  return 1;
}

static int count_processors(lua_State *L) {
  cpu_set_t allowed;
  lua_pushinteger(L, sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed));
  return 1;
}

/* Seconds on a clock that only goes forward. */
static int now(lua_State *L) {
  struct timespec moment;
  clock_gettime(CLOCK_MONOTONIC, &moment);
  lua_pushnumber(L, (lua_Number)moment.tv_sec + (lua_Number)moment.tv_nsec / 1e9);
  return 1;
}

/* 64-bit FNV-1a, as an integer. */
static int hash(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 1, &size);
  uint64_t state = 0xcbf29ce484222325ULL;
  for (size_t i = 0; i < size; i++) state = (state ^ (uint8_t)bytes[i]) * 0x100000001b3ULL;
  lua_pushinteger(L, (lua_Integer)state);
  return 1;
}

static int errors_go_to_terminal(lua_State *L) {
  lua_pushboolean(L, isatty(STDERR_FILENO));
  return 1;
}

void wk_lua_open_workers(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__gc", close_pool}, {"__close", close_pool}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"send", send_to_worker}, {"wait", wait_for_event}, {"stop", stop_worker}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"open_pool", open_pool},
                                       {"processors", count_processors},
                                       {"now", now},
                                       {"hash", hash},
                                       {"errors_go_to_terminal", errors_go_to_terminal},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  wk_lua_new_class(L, POOL, "Pool", metamethods);
  lua_getfield(L, -1, "Pool");
  luaL_setfuncs(L, methods, 0);
  lua_pop(L, 1);
}
