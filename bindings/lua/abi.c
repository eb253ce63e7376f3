/* Lua values as wk_field trees, and back. */
#include <stdlib.h>
#include <string.h>

#include "binding.h"

enum { MAX_DEPTH = 64 };

/* An anchor holds the latest error's text, its own index in the frame that made it, and then what it keeps.
 */
enum { ERROR_SLOT = 1, INDEX_SLOT };

/* One for each Lua function, so that equal definitions stay equal. */
typedef struct callback {
  lua_State *L;
  int anchor;
  wk_field error;
} callback;

int wk_lua_new_anchor(lua_State *L) {
  lua_createtable(L, INDEX_SLOT, 0);
  lua_pushboolean(L, true);
  lua_rawseti(L, -2, ERROR_SLOT);
  lua_pushinteger(L, lua_gettop(L));
  lua_rawseti(L, -2, INDEX_SLOT);
  return lua_gettop(L);
}

static void keep_and_pop(lua_State *L, int anchor) {
  lua_rawseti(L, anchor, (lua_Integer)lua_rawlen(L, anchor) + 1);
}

static void *allocate(lua_State *L, int anchor, size_t size) {
  void *block = memset(lua_newuserdatauv(L, size, 0), 0, size);
  keep_and_pop(L, anchor);
  return block;
}

static const char *keep_text(lua_State *L, int index, int anchor) {
  size_t size;
  const char *text = luaL_tolstring(L, index, &size);
  if (strlen(text) != size) luaL_error(L, "a string in a definition has a zero byte");
  keep_and_pop(L, anchor);
  return text;
}

/* call_function(anchor, callback, question) */
static int call_function(lua_State *L) {
  lua_rawgetp(L, 1, lua_touserdata(L, 2));
  wk_lua_push_field(L, lua_touserdata(L, 3), 1);
  lua_call(L, 1, 1);
  lua_pushlightuserdata(L, (void *)wk_lua_to_field(L, -1, 1));
  return 1;
}

static int error_to_text(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  return 1;
}

/* No Lua error may unwind through the library, so nothing here allocates outside the protected call. */
static const wk_field *ask(void *user, const wk_field *question) {
  callback *c = user;
  lua_State *L = c->L;
  c->error = (wk_field)WK_ERROR("the Lua stack is full");
  if (!lua_checkstack(L, 5)) return &c->error;
  lua_pushcfunction(L, error_to_text);
  lua_pushcfunction(L, call_function);
  lua_pushvalue(L, c->anchor);
  lua_pushlightuserdata(L, c);
  lua_pushlightuserdata(L, (void *)question);
  const wk_field *answer = &c->error;
  if (lua_pcall(L, 3, 1, -5) == LUA_OK) {
    answer = lua_touserdata(L, -1);
    lua_pop(L, 1);
  } else {
    c->error.text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "the function raised an error";
    lua_rawseti(L, c->anchor, ERROR_SLOT);
  }
  lua_pop(L, 1);
  return answer;
}

/* The anchor maps a function to its callback and back. */
static callback *callback_for(lua_State *L, int index, int anchor) {
  lua_pushvalue(L, index);
  callback *c = lua_rawget(L, anchor) == LUA_TLIGHTUSERDATA ? lua_touserdata(L, -1) : NULL;
  lua_pop(L, 1);
  if (c) return c;
  c = allocate(L, anchor, sizeof *c);
  lua_rawgeti(L, anchor, INDEX_SLOT);
  *c = (callback){.L = L, .anchor = (int)lua_tointeger(L, -1)};
  lua_pop(L, 1);
  lua_pushvalue(L, index);
  lua_pushlightuserdata(L, c);
  lua_rawset(L, anchor);
  lua_pushvalue(L, index);
  lua_rawsetp(L, anchor, c);
  return c;
}

static int by_name(const void *left, const void *right) {
  return strcmp(((const wk_field *)left)->name, ((const wk_field *)right)->name);
}

static void convert(lua_State *L, int index, int anchor, int depth, wk_field *field);

/* The items of its list come first and in order, then the other fields by name. */
static const wk_field *convert_table(lua_State *L, int index, int anchor, int depth) {
  if (depth > MAX_DEPTH) luaL_error(L, "a definition nests more than %d tables deep", MAX_DEPTH);
  luaL_checkstack(L, 8, NULL);
  lua_Integer count = 0, items = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
  for (; lua_rawgeti(L, index, items + 1) != LUA_TNIL; lua_pop(L, 1)) items++;
  lua_pop(L, 1);
  wk_field *fields = allocate(L, anchor, ((size_t)count + 1) * sizeof *fields), *named = fields + items;
  for (lua_pushnil(L); named <= fields + count && lua_next(L, index); lua_pop(L, 1)) {
    lua_Integer position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    bool is_item = position >= 1 && position <= items;
    if (!lua_isinteger(L, -2) && lua_type(L, -2) != LUA_TSTRING)
      luaL_error(L, "a definition has a %s for a key", luaL_typename(L, -2));
    if (!is_item && named == fields + count) luaL_error(L, "a definition changed while it was read");
    wk_field *field = is_item ? &fields[position - 1] : named++;
    if (!is_item) field->name = keep_text(L, lua_gettop(L) - 1, anchor);
    convert(L, lua_gettop(L), anchor, depth + 1, field);
  }
  qsort(fields + items, (size_t)(named - fields - items), sizeof *fields, by_name);
  return fields;
}

static void convert(lua_State *L, int index, int anchor, int depth, wk_field *field) {
  int is_integer = 0;
  switch (lua_type(L, index)) {
  case LUA_TBOOLEAN: *field = (wk_field)WK_BOOLEAN(field->name, lua_toboolean(L, index)); return;
  case LUA_TSTRING: *field = (wk_field)WK_TEXT(field->name, keep_text(L, index, anchor)); return;
  case LUA_TTABLE: *field = (wk_field)WK_TABLE(field->name, convert_table(L, index, anchor, depth)); return;
  case LUA_TFUNCTION:
    *field = (wk_field)WK_FUNCTION(field->name, ask, callback_for(L, index, anchor));
    return;
  case LUA_TNUMBER: *field = (wk_field)WK_INTEGER(field->name, lua_tointegerx(L, index, &is_integer)); break;
  }
  if (!is_integer)
    luaL_error(L, "%s cannot be %s", field->name ? field->name : "a value in a definition",
               luaL_tolstring(L, index, NULL));
}

const wk_field *wk_lua_to_field(lua_State *L, int index, int anchor) {
  if (lua_isnil(L, index)) return NULL;
  index = lua_absindex(L, index);
  wk_field *field = allocate(L, anchor, sizeof *field);
  convert(L, index, anchor, 0, field);
  return field;
}

static void push_table(lua_State *L, const wk_field *table, int anchor) {
  lua_newtable(L);
  for (const wk_field *field = table->fields; field->kind; field++) {
    bool is_number = field->name && field->name[0] && !field->name[strspn(field->name, "0123456789")];
    if (field->name && !is_number)
      lua_pushstring(L, field->name);
    else
      lua_pushinteger(L, is_number ? strtoll(field->name, NULL, 10) : field - table->fields + 1);
    wk_lua_push_field(L, field, anchor);
    lua_rawset(L, -3);
  }
}

void wk_lua_push_field(lua_State *L, const wk_field *field, int anchor) {
  luaL_checkstack(L, 4, NULL);
  switch (field->kind) {
  case WK_FIELD_BOOLEAN: lua_pushboolean(L, field->integer != 0); break;
  case WK_FIELD_INTEGER: lua_pushinteger(L, field->integer); break;
  case WK_FIELD_TABLE: push_table(L, field, anchor); break;
  case WK_FIELD_FUNCTION: lua_rawgetp(L, anchor, field->user); break;
  default: lua_pushstring(L, field->text); break;
  }
}

/* abi_builtins(group) */
static int abi_builtins(lua_State *L) {
  const wk_field *builtins = wk_abi_builtins(luaL_checkstring(L, 1));
  luaL_argcheck(L, builtins, 1, "no such group");
  wk_lua_push_field(L, builtins, 0);
  return 1;
}

/* abi_resolve(group, definition) */
static int abi_resolve(lua_State *L) {
  const char *group = luaL_checkstring(L, 1);
  luaL_argexpected(L, !lua_isnoneornil(L, 2), 2, "definition");
  int anchor = wk_lua_new_anchor(L);
  const wk_field *resolved;
  wk_status status = wk_abi_resolve(wk_lua_context(L), group, wk_lua_to_field(L, 2, anchor), &resolved);
  if (status) return wk_lua_failure(L, status);
  wk_lua_push_field(L, resolved, anchor);
  return 1;
}

void wk_lua_open_abi(lua_State *L) {
  static const luaL_Reg functions[] = {{"abi_builtins", abi_builtins}, {NULL, NULL}};
  static const luaL_Reg borrowers[] = {{"abi_resolve", abi_resolve}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  wk_lua_set_borrowers(L, borrowers);
}
