/* The Lua module, for a host with a Lua 5.4 state of its own. Link with wavekiln::lua, or pkg-config's
 * wavekiln-lua, and call luaL_requiref(L, "wavekiln", luaopen_wavekiln, 0). */
#ifndef WAVEKILN_LUA_H
#define WAVEKILN_LUA_H

#include "wavekiln.h"

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

/* Each state gets a context of its own, so states on different threads work in parallel. */
WK_API int luaopen_wavekiln(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
