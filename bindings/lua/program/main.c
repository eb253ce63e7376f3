/* The wavekiln program: a Lua interpreter with the module and scripts/commands built in. */
#include <errno.h>
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding.h"
#include "program/host.h"
#include "support/heap.h"

enum { EXIT_FAILED_JOB = 1 };

static int run_command(lua_State *L) {
  int count = (int)lua_tointeger(L, 1);
  char **words = lua_touserdata(L, 2);
  luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_wavekiln);
  lua_setfield(L, -2, "wavekiln");
  lua_pushcfunction(L, wk_lua_open_host);
  lua_setfield(L, -2, "wavekiln.host");
  wk_lua_preload(L, wk_lua_program_sources);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "wavekiln.commands.main");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, "run");
  lua_newtable(L);
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, words[i]);
    lua_rawseti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

int main(int count, char **words) {
  (void)signal(SIGXFSZ, SIG_IGN); /* so that a write past the file size limit is an error to report */
  heap memory = heap_start();
  lua_State *L = luaL_newstate();
  if (!L) {
    (void)fputs("wavekiln: not enough memory\n", stderr);
    return EXIT_FAILED_JOB;
  }
  lua_setallocf(L, heap_resize, &memory); /* like the one that it replaces, this is realloc */
  lua_pushcfunction(L, run_command);
  lua_pushinteger(L, count);
  lua_pushlightuserdata(L, (void *)words);
  bool ran = lua_pcall(L, 2, 1, 0) == LUA_OK;
  int status = ran ? (int)lua_tointeger(L, -1) : EXIT_FAILED_JOB;
  if (!ran) (void)fprintf(stderr, "wavekiln: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
  lua_close(L);
  if (fflush(stdout) && !status) {
    (void)fprintf(stderr, "wavekiln: standard output: %s\n", strerror(errno));
    return EXIT_FAILED_JOB;
  }
  return status;
}
