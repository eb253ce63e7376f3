/* The C half of the Lua module, which wavekiln/init.lua wraps.
 *
 * Its functions never raise for the library's errors. They return nil, the message, and true if it was
 * misuse, so that the Lua half can raise at its caller's line. */
#ifndef WK_LUA_BINDING_H
#define WK_LUA_BINDING_H

#include <lauxlib.h>
#include <lua.h>

#include "wavekiln_lua.h"

#define WK_LUA_MODULE "wavekiln.Module"
#define WK_LUA_PROGRAM "wavekiln.Program"

/* Pushes the three results of a failed call, and returns 3. */
int wk_lua_failure(lua_State *L, wk_status status);
/* The live handle that the userdata at `index` holds. */
void *wk_lua_handle(lua_State *L, int index, const char *type);
/* Pushes a userdata, and returns the place for its handle. Made first, it lets no Lua error leak the handle.
 */
void *wk_lua_push_empty_handle(lua_State *L, const char *type);
/* Empties the userdata that is the first argument, and returns what it held. */
void *wk_lua_take_handle(lua_State *L, const char *type);
/* A handle that is pinned cannot be closed, so a callback cannot free what the library is reading. */
void wk_lua_pin(lua_State *L, int index, bool is_pinned);
/* About how many bytes the handle holds. */
size_t *wk_lua_weight(lua_State *L, int index);
/* As luaL_setfuncs, for functions that make Lua objects of what they have borrowed from the context. The
 * collector waits for them, since a finalizer that called the library would end the loan. */
void wk_lua_set_borrowers(lua_State *L, const luaL_Reg *functions);
/* Makes options of the arguments from the second on. They last until the running function returns. */
wk_status wk_lua_push_options(lua_State *L, wk_options ***options);
/* Adds the list at index `passes`, and pushes a value that must stay as long as the options are used. */
wk_status wk_lua_add_passes(lua_State *L, int passes, wk_options *options);
void wk_lua_push_names(lua_State *L, wk_names names);
/* These set fields of the table on top. */
void wk_lua_set_string(lua_State *L, const char *key, const char *value);
void wk_lua_set_boolean(lua_State *L, const char *key, bool value);
void wk_lua_set_integer(lua_State *L, const char *key, int64_t value);
void wk_lua_set_figures(lua_State *L, wk_figures figures);
/* Makes the metatable `type`, and sets the field `name` of the table on top to its table of methods. */
void wk_lua_new_class(lua_State *L, const char *type, const char *name, const luaL_Reg *metamethods);

/* Each adds its functions to the table on top. */
void wk_lua_open_compile(lua_State *L);
void wk_lua_open_edit(lua_State *L);
void wk_lua_open_inspect(lua_State *L);
void wk_lua_open_launch(lua_State *L);
void wk_lua_open_limits(lua_State *L);
void wk_lua_open_options(lua_State *L);
void wk_lua_open_pipelines(lua_State *L);
void wk_lua_open_abi(lua_State *L);
void wk_lua_open_system(lua_State *L);
void wk_lua_open_workers(lua_State *L);

/* Closes the descriptor. On failure, errno has the first cause. */
bool wk_lua_write_and_close(int descriptor, const char *bytes, size_t size);
/* write_file(path, bytes): a regular file appears whole or not at all. Devices and pipes are written to. */
int wk_lua_write_file(lua_State *L);

/* Pushes a table that keeps converted values alive, and returns its index. It must stay there, in the
 * running C function's frame, for as long as the library may use them. */
int wk_lua_new_anchor(lua_State *L);
/* The value at `index` as a field, or null for nil. Its functions run under lua_pcall. */
const wk_field *wk_lua_to_field(lua_State *L, int index, int anchor);
/* `anchor` is that of the field's functions, if it has any. */
void wk_lua_push_field(lua_State *L, const wk_field *field, int anchor);

/* Lua source built into a binary. A list of them ends with a null name. */
typedef struct wk_lua_source {
  const char *name;
  const unsigned char *text;
  size_t size;
} wk_lua_source;

extern const wk_lua_source wk_lua_library_sources[], wk_lua_program_sources[];

/* Lets `require` find each source. Nothing is parsed until then. */
void wk_lua_preload(lua_State *L, const wk_lua_source *sources);

#endif
