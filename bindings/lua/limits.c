/* The limits of this state's context. */
#include "binding.h"

static int limits(lua_State *L) {
  lua_newtable(L);
  wk_lua_set_figures(L, wk_context_limits(wk_lua_context(L)));
  return 1;
}

/* set_limit(name, value) */
static int set_limit(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  wk_status status = wk_context_set_limit(wk_lua_context(L), name, (uint64_t)luaL_checkinteger(L, 2));
  if (status) return wk_lua_failure(L, status);
  lua_pushboolean(L, true);
  return 1;
}

void wk_lua_open_limits(lua_State *L) {
  static const luaL_Reg functions[] = {{"limits", limits}, {"set_limit", set_limit}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
