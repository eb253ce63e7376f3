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

/* The context of a state that has opened the module, which lasts until the state is closed. Through it a host
 * sets limits, hears of diagnostics, and cancels a script's compile from another thread. */
WK_API wk_context *wk_lua_context(struct lua_State *L);

/* The handle at that index of the stack, or null if the value is none or has been closed. It belongs to Lua,
 * and lasts until the value is closed or collected. */
WK_API const wk_module *wk_lua_to_module(struct lua_State *L, int index);
WK_API const wk_program *wk_lua_to_program(struct lua_State *L, int index);

#ifdef __cplusplus
}
#endif

#endif
