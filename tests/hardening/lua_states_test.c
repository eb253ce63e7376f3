/* The module in a host's own Lua states: several at once, each with its own allocator, and nothing left over.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "heap.h"
#include "wavekiln_lua.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

enum { STATES = 4 };

static void run(lua_State *L, const char *script) {
  if (luaL_dostring(L, script)) printf("%s\n", lua_tostring(L, -1)), exit(1);
}

static lua_State *open_state(heap *h) {
  *h = (heap){.until_failure = -1, .keeps_failing = true};
  lua_State *L = lua_newstate(heap_allocate, h);
  luaL_openlibs(L);
  luaL_requiref(L, "wavekiln", luaopen_wavekiln, 0);
  lua_setglobal(L, "wk");
  run(L, "module = assert(wk.read('examples/mandelbrot.ll'))");
  return L;
}

static void close_state(lua_State *L, const heap *h) {
  lua_close(L);
  CHECK(!h->live_bytes);
}

static void *compile_in_own_state(void *expected) {
  const wk_bytes *wanted = expected;
  heap h;
  lua_State *L = open_state(&h);
  for (int i = 0; i < 20; i++) {
    run(L, "return assert(wk.compile(module, { chip = 'gfx1100' }))");
    CHECK(!wk_lua_to_module(L, -1));
    wk_bytes got = wk_program_bytes(wk_lua_to_program(L, -1));
    CHECK(got.size == wanted->size && !memcmp(got.data, wanted->data, got.size));
    lua_pop(L, 1);
  }
  close_state(L, &h);
  return NULL;
}

static void states_work_in_parallel(lua_State *L) {
  pthread_t threads[STATES];
  run(L, "return assert(wk.compile(module, { chip = 'gfx1100' }))");
  wk_bytes expected = wk_program_bytes(wk_lua_to_program(L, -1));
  for (int i = 0; i < STATES; i++) CHECK(!pthread_create(&threads[i], NULL, compile_in_own_state, &expected));
  for (int i = 0; i < STATES; i++) pthread_join(threads[i], NULL);
  lua_pop(L, 1);
}

/* The programs would take 4 MB. */
static void the_collector_frees_handles(lua_State *L, heap *h) {
  size_t before = h->peak_bytes = h->live_bytes;
  run(L, "local bytes = wk.compile(module, { chip = 'gfx900' }):bytes()\n"
         "for _ = 1, (4 << 20) // #bytes do assert(wk.load(bytes)) end");
  CHECK(h->peak_bytes < before + (1 << 20));
}

static void close_frees_at_once(lua_State *L, const heap *h) {
  run(L, "collectgarbage 'stop'; big = assert(wk.parse((';'):rep(1 << 20)))");
  size_t before = h->live_bytes;
  run(L, "do local _ <close> = big end; collectgarbage 'restart'; return big");
  CHECK(h->live_bytes < before - 1000000 && !wk_lua_to_module(L, -1));
  lua_pop(L, 1);
}

static void the_host_cancels_a_script(lua_State *L) {
  wk_context_cancel(wk_lua_context(L));
  run(L, "assert(select(2, wk.compile(module, { chip = 'gfx900' })) == 'cancelled')");
  wk_context_resume(wk_lua_context(L));
}

/* From the nth allocation on there is no memory, for Lua or for the library. */
static void running_out_of_memory_is_an_error(lua_State *L, heap *h) {
  run(L, "function job() return wk.compile(module, { chip = 'gfx900', cancel = function() end,\n"
         "  after_pass = function() end, convention = function() end }):bytes() end; job()");
  int status = LUA_ERRMEM;
  for (long nth = 0; status != LUA_OK; nth++) {
    lua_getglobal(L, "job");
    h->until_failure = nth;
    status = lua_pcall(L, 0, 1, 0);
    h->until_failure = -1;
    lua_pop(L, 1);
  }
}

int main(void) {
  alarm(100);
  heap h;
  lua_State *L = open_state(&h);
  states_work_in_parallel(L);
  the_collector_frees_handles(L, &h);
  close_frees_at_once(L, &h);
  the_host_cancels_a_script(L);
  running_out_of_memory_is_an_error(L, &h);
  close_state(L, &h);
  return 0;
}
