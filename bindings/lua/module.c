/* The module's entry point, its context, and what all of its parts share. */
#include "binding.h"
#include "support/choice.h"

#define CONTEXT_KEY "wavekiln.context"

/* The userdata of a handle. */
typedef struct holder {
  void *handle; /* first, so that the userdata is the place for it */
  unsigned pins;
  size_t weight;
} holder;

wk_context *wk_lua_context(lua_State *L) {
  bool exists = lua_getfield(L, LUA_REGISTRYINDEX, CONTEXT_KEY) == LUA_TUSERDATA;
  wk_context *context = exists ? *(wk_context **)lua_touserdata(L, -1) : NULL;
  lua_pop(L, 1);
  if (!context) luaL_error(L, "wavekiln is not open");
  return context;
}

int wk_lua_failure(lua_State *L, wk_status status) {
  lua_pushnil(L);
  lua_pushstring(L, wk_context_error(wk_lua_context(L)));
  lua_pushboolean(L, status == WK_MISUSE);
  return 3;
}

void *wk_lua_handle(lua_State *L, int index, const char *type) {
  void *handle = *(void **)luaL_checkudata(L, index, type);
  luaL_argcheck(L, handle, index, "it has been closed");
  return handle;
}

void *wk_lua_push_empty_handle(lua_State *L, const char *type) {
  holder *h = lua_newuserdatauv(L, sizeof *h, 0);
  *h = (holder){0};
  luaL_setmetatable(L, type);
  return (void *)&h->handle;
}

void *wk_lua_take_handle(lua_State *L, const char *type) {
  holder *h = luaL_checkudata(L, 1, type);
  if (h->pins) luaL_error(L, "a %s cannot be closed while it is in use", type);
  void *handle = h->handle;
  h->handle = NULL;
  return handle;
}

void wk_lua_pin(lua_State *L, int index, bool is_pinned) {
  holder *h = lua_touserdata(L, index);
  h->pins = is_pinned ? h->pins + 1 : h->pins - 1;
}

size_t *wk_lua_weight(lua_State *L, int index) { return &((holder *)lua_touserdata(L, index))->weight; }

static int call_without_finalizers(lua_State *L) {
  bool collects = lua_gc(L, LUA_GCISRUNNING) == 1;
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  int kib_before = lua_gc(L, LUA_GCCOUNT);
  if (collects) lua_gc(L, LUA_GCSTOP);
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  if (collects) {
    lua_gc(L, LUA_GCRESTART); /* forgets what was allocated meanwhile */
    lua_gc(L, LUA_GCSTEP, lua_gc(L, LUA_GCCOUNT) - kib_before + 1);
  }
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

void wk_lua_set_borrowers(lua_State *L, const luaL_Reg *functions) {
  for (; functions->name; functions++) {
    lua_pushcfunction(L, functions->func);
    lua_pushcclosure(L, call_without_finalizers, 1);
    lua_setfield(L, -2, functions->name);
  }
}

static void *handle_or_null(lua_State *L, int index, const char *type) {
  const holder *h = luaL_testudata(L, index, type);
  return h ? h->handle : NULL;
}

const wk_module *wk_lua_to_module(lua_State *L, int index) { return handle_or_null(L, index, WK_LUA_MODULE); }

const wk_program *wk_lua_to_program(lua_State *L, int index) {
  return handle_or_null(L, index, WK_LUA_PROGRAM);
}

void wk_lua_push_names(lua_State *L, wk_names names) {
  lua_createtable(L, (int)names.count, 0);
  for (size_t i = 0; i < names.count; i++) {
    lua_pushstring(L, names.at[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

void wk_lua_set_integer(lua_State *L, const char *key, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

void wk_lua_set_figures(lua_State *L, wk_figures figures) {
  for (size_t i = 0; i < figures.count; i++)
    wk_lua_set_integer(L, figures.at[i].name, (int64_t)figures.at[i].value);
}

void wk_lua_new_class(lua_State *L, const char *type, const char *name, const luaL_Reg *metamethods) {
  luaL_newmetatable(L, type);
  luaL_setfuncs(L, metamethods, 0);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, name);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

static int free_context(lua_State *L) {
  wk_context **context = lua_touserdata(L, 1);
  wk_context_free(*context);
  *context = NULL;
  return 0;
}

static void make_context(lua_State *L) {
  bool exists = lua_getfield(L, LUA_REGISTRYINDEX, CONTEXT_KEY) != LUA_TNIL;
  lua_pop(L, 1);
  if (exists) return;
  wk_context **context = lua_newuserdatauv(L, sizeof *context, 0);
  *context = NULL;
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, free_context);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  void *user;
  lua_Alloc allocate = lua_getallocf(L, &user);
  *context = wk_context_new(allocate, user);
  if (!*context) luaL_error(L, "not enough memory");
  lua_setfield(L, LUA_REGISTRYINDEX, CONTEXT_KEY);
}

void wk_lua_set_string(lua_State *L, const char *key, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, key);
}

void wk_lua_set_boolean(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}

static int chips(lua_State *L) {
  wk_chip chip;
  lua_newtable(L);
  for (size_t i = 0; wk_chip_at(i, &chip); i++) {
    lua_newtable(L);
    wk_lua_set_string(L, "name", chip.name);
    wk_lua_set_string(L, "generation", chip.generation);
    wk_lua_set_boolean(L, "wave32", chip.wave32);
    wk_lua_set_boolean(L, "wave64", chip.wave64);
    wk_lua_set_boolean(L, "native", chip.native);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* nearest(wanted, name...) */
static int nearest(lua_State *L) {
  nearest_name found = {.wanted = luaL_checkstring(L, 1)};
  for (int i = 2; i <= lua_gettop(L); i++) nearest_consider(&found, luaL_checkstring(L, i));
  lua_pushstring(L, found.best);
  return 1;
}

static int open_core(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"chips", chips}, {"nearest", nearest}, {"write_file", wk_lua_write_file}, {NULL, NULL}};
  luaL_checkversion(L);
  make_context(L);
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  wk_lua_set_string(L, "version", wk_version());
  wk_lua_open_compile(L);
  wk_lua_open_edit(L);
  wk_lua_open_inspect(L);
  wk_lua_open_launch(L);
  wk_lua_open_limits(L);
  wk_lua_open_options(L);
  wk_lua_open_pipelines(L);
  wk_lua_open_abi(L);
  wk_lua_open_system(L);
  wk_lua_open_workers(L);
  return 1;
}

static int run_source(lua_State *L) {
  const wk_lua_source *source = lua_touserdata(L, lua_upvalueindex(1));
  const char *chunk_name = lua_pushfstring(L, "=%s", source->name);
  if (luaL_loadbufferx(L, (const char *)source->text, source->size, chunk_name, "t")) return lua_error(L);
  lua_pushstring(L, source->name);
  lua_call(L, 1, 1);
  return 1;
}

void wk_lua_preload(lua_State *L, const wk_lua_source *sources) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  for (const wk_lua_source *source = sources; source->name; source++) {
    lua_pushlightuserdata(L, (void *)source);
    lua_pushcclosure(L, run_source, 1);
    lua_setfield(L, -2, source->name);
  }
  lua_pop(L, 1);
}

int luaopen_wavekiln(lua_State *L) {
  luaL_requiref(L, "wavekiln.core", open_core, false);
  wk_lua_preload(L, wk_lua_library_sources);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_getfield(L, -1, "wavekiln.init");
  lua_call(L, 0, 1);
  return 1;
}
