#include "program/host.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "binding.h"

/* Seconds on a clock that only goes forward. */
static int now(lua_State *L) {
  struct timespec moment;
  clock_gettime(CLOCK_MONOTONIC, &moment);
  lua_pushnumber(L, (lua_Number)moment.tv_sec + (lua_Number)moment.tv_nsec / 1e9);
  return 1;
}

static _Noreturn void answer_and_exit(lua_State *L, int descriptor, double seconds) {
  struct timeval limit = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = limit}, NULL);
  lua_settop(L, 1);
  bool returned = lua_pcall(L, 0, 1, 0) == LUA_OK;
  size_t size = 0;
  const char *text = lua_tolstring(L, -1, &size);
  (void)fflush(NULL);
  _exit(wk_lua_write_and_close(descriptor, text, size) && returned ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void push_all_input(lua_State *L, int descriptor) {
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
    count = read(descriptor, luaL_prepbuffer(&text), LUAL_BUFFERSIZE);
    if (count > 0) luaL_addsize(&text, (size_t)count);
  }
  close(descriptor);
  luaL_pushresult(&text);
}

/* isolated(work, seconds): calls `work` in a copy of this process, and returns the string that it returns.
 * Returns nil and the cause if it raises an error, crashes or runs out of processor time. */
static int isolated(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  double seconds = luaL_checknumber(L, 2);
  int ends[2], status = 0;
  if (pipe2(ends, O_CLOEXEC)) return luaL_fileresult(L, false, "pipe");
  (void)fflush(NULL);
  pid_t child = fork();
  if (!child) answer_and_exit(L, ends[1], seconds);
  close(ends[1]);
  push_all_input(L, ends[0]);
  if (child < 0 || waitpid(child, &status, 0) < 0) return luaL_fileresult(L, false, "fork");
  if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS) return 1;
  if (WIFSIGNALED(status))
    lua_pushstring(L, WTERMSIG(status) == SIGPROF ? "out of time" : strsignal(WTERMSIG(status)));
  lua_pushnil(L);
  lua_insert(L, -2);
  return 2;
}

int wk_lua_open_host(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"write_file", wk_lua_write_file}, {"now", now}, {"isolated", isolated}, {NULL, NULL}};
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  return 1;
}
