/* Compile options, from what wavekiln/options.lua makes of a script's table. */
#include "binding.h"

#define OPTIONS "wavekiln.Options"

/* Where the parts of the options are among the arguments. SETTINGS is a list of names and values in turn. */
enum { SETTINGS = 2, OBSERVER, CONVENTION, ENVIRONMENT, PASSES, CANCEL, BINDINGS };

static int call_observer(lua_State *L) {
  const wk_pass_event *event = lua_touserdata(L, 2);
  lua_settop(L, 1);
  lua_pushstring(L, event->pass);
  lua_pushstring(L, event->function);
  lua_pushnumber(L, (lua_Number)event->nanoseconds / 1e9);
  lua_pushstring(L, event->ir);
  lua_call(L, 4, 1);
  return 1;
}

/* No Lua error may unwind through the library. The Lua half catches and keeps the script's own. */
static bool observe(void *user, const wk_pass_event *event) {
  lua_State *L = user;
  if (!lua_checkstack(L, 3)) return false;
  lua_pushcfunction(L, call_observer);
  lua_pushvalue(L, OBSERVER);
  lua_pushlightuserdata(L, (void *)event);
  bool goes_on = lua_pcall(L, 2, 1, 0) == LUA_OK && lua_toboolean(L, -1);
  lua_pop(L, 1);
  return goes_on;
}

/* The check can be asked in the middle of another callback, so it has a thread to itself. */
static bool ask_to_cancel(void *user) {
  lua_State *thread = user;
  lua_pushvalue(thread, 1);
  bool cancels = lua_pcall(thread, 0, 1, 0) != LUA_OK || lua_toboolean(thread, -1);
  lua_settop(thread, 1);
  return cancels;
}

static void set_cancel_check(lua_State *L, wk_options *options) {
  lua_State *thread = lua_newthread(L);
  lua_pushvalue(L, CANCEL);
  lua_xmove(L, thread, 1);
  lua_replace(L, CANCEL);
  wk_options_cancel_when(options, ask_to_cancel, thread);
}

static wk_status set_options(lua_State *L, wk_context *context, wk_options *options) {
  wk_status status = WK_OK;
  for (lua_Integer i = 1; !status && i < luaL_len(L, SETTINGS); i += 2) {
    lua_rawgeti(L, SETTINGS, i);
    lua_rawgeti(L, SETTINGS, i + 1);
    status = wk_options_set(context, options, luaL_checkstring(L, -2), luaL_checkstring(L, -1));
    lua_pop(L, 2);
  }
  if (!status && !lua_isnil(L, PASSES)) status = wk_lua_add_passes(L, PASSES, options);
  if (!lua_isnil(L, CANCEL)) set_cancel_check(L, options);
  if (!lua_isnil(L, OBSERVER)) wk_options_observe(options, observe, L);
  if (status || (lua_isnil(L, CONVENTION) && lua_isnil(L, ENVIRONMENT) && lua_isnil(L, BINDINGS)))
    return status;
  int anchor = wk_lua_new_anchor(L);
  wk_options_set_field(context, options, "bindings", wk_lua_to_field(L, BINDINGS, anchor));
  wk_options_set_field(context, options, "convention", wk_lua_to_field(L, CONVENTION, anchor));
  return wk_options_set_field(context, options, "environment", wk_lua_to_field(L, ENVIRONMENT, anchor));
}

wk_status wk_lua_push_options(lua_State *L, wk_options ***options) {
  wk_context *context = wk_lua_context(L);
  luaL_checktype(L, SETTINGS, LUA_TTABLE);
  lua_settop(L, BINDINGS);
  *options = wk_lua_push_empty_handle(L, OPTIONS);
  lua_toclose(L, -1);
  wk_status status = wk_options_new(context, *options);
  return status ? status : set_options(L, context, **options);
}

static int free_options(lua_State *L) {
  wk_options_free(wk_lua_take_handle(L, OPTIONS));
  return 0;
}

void wk_lua_open_options(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__gc", free_options}, {"__close", free_options}, {NULL, NULL}};
  wk_lua_new_class(L, OPTIONS, "Options", metamethods);
}
