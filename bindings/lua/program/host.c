#include "program/host.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Closes the descriptor. On failure, errno has the first cause. */
static bool write_and_close(int descriptor, const char *bytes, size_t size) {
  while (size) {
    ssize_t written = write(descriptor, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) {
      int cause = errno;
      close(descriptor);
      errno = cause;
      return false;
    }
    bytes += written;
    size -= (size_t)written;
  }
  return !close(descriptor);
}

static mode_t usual_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static bool replace_file(const char *path, mode_t mode, const char *bytes, size_t size) {
  char draft[PATH_MAX + sizeof ".XXXXXX"];
  (void)snprintf(draft, sizeof draft, "%s.XXXXXX", path);
  int descriptor = mkstemp(draft);
  if (descriptor < 0) return false;
  (void)fchmod(descriptor, mode); /* some file systems have no modes */
  if (write_and_close(descriptor, bytes, size) && !rename(draft, path)) return true;
  int cause = errno;
  unlink(draft);
  errno = cause;
  return false;
}

/* write_file(path, bytes): a regular file appears whole or not at all. Devices and pipes are written to. */
static int write_file(lua_State *L) {
  size_t size;
  const char *path = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &size);
  struct stat status;
  char target[PATH_MAX];
  bool exists = !stat(path, &status), written;
  if (exists && !S_ISREG(status.st_mode)) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    written = descriptor >= 0 && write_and_close(descriptor, bytes, size);
  } else if (exists) {
    written = realpath(path, target) && replace_file(target, status.st_mode & 0777, bytes, size);
  } else {
    written = replace_file(path, usual_mode(), bytes, size);
  }
  return luaL_fileresult(L, written, path);
}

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
  _exit(write_and_close(descriptor, text, size) && returned ? EXIT_SUCCESS : EXIT_FAILURE);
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
      {"write_file", write_file}, {"now", now}, {"isolated", isolated}, {NULL, NULL}};
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  return 1;
}
