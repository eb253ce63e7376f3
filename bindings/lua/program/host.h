/* What the program's own scripts need of the system and Lua's library lacks. Not public. */
#ifndef WK_LUA_HOST_H
#define WK_LUA_HOST_H

#include <lua.h>

int wk_lua_open_host(lua_State *L);

#endif
