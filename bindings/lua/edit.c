/* Passes written in Lua: running them, and the calls behind the handles of wavekiln/handles.lua. */
#include "binding.h"

#define FUNCTION "wavekiln.FunctionToken"

/* A pass is entry `index` of the list at index `passes` of the stack. */
typedef struct lua_pass {
  lua_State *L;
  int passes;
  lua_Integer index;
} lua_pass;

static int push_token(lua_State *L) {
  wk_lua_push_empty_handle(L, FUNCTION);
  return 1;
}

/* The token is emptied whatever happens, so no script can reach the function once the pass is over. */
static bool run_pass(void *user, wk_function *function) {
  const lua_pass *p = user;
  lua_State *L = p->L;
  int top = lua_gettop(L);
  if (!lua_checkstack(L, 5)) return false;
  lua_pushcfunction(L, push_token);
  bool succeeded = lua_pcall(L, 0, 1, 0) == LUA_OK;
  if (succeeded) {
    wk_function **token = lua_touserdata(L, -1);
    *token = function;
    lua_rawgeti(L, p->passes, p->index);
    lua_rawgeti(L, -1, 1);
    lua_pushvalue(L, top + 1);
    succeeded = lua_pcall(L, 1, 1, 0) == LUA_OK && lua_toboolean(L, -1);
    *token = NULL;
  }
  lua_settop(L, top);
  return succeeded;
}

/* Each pass is { run, name, description, stage }. */
wk_status wk_lua_add_passes(lua_State *L, int passes, wk_options *options) {
  static const char *const stages[] = {
      [WK_STAGE_GENERIC] = "generic", [WK_STAGE_MACHINE] = "machine", [WK_STAGE_INSPECT] = "inspect", NULL};
  luaL_checktype(L, passes, LUA_TTABLE);
  size_t count = lua_rawlen(L, passes);
  lua_pass *users = lua_newuserdatauv(L, count * sizeof *users, 0);
  wk_status status = WK_OK;
  for (size_t i = 0; !status && i < count; i++) {
    users[i] = (lua_pass){L, passes, (lua_Integer)i + 1};
    luaL_argexpected(L, lua_rawgeti(L, passes, users[i].index) == LUA_TTABLE, passes, "list of tables");
    for (int field = 2; field <= 4; field++) lua_rawgeti(L, 1 - field, field);
    wk_host_pass pass = {luaL_checkstring(L, -3), luaL_checkstring(L, -2),
                         luaL_checkoption(L, -1, NULL, stages), run_pass, &users[i]};
    status = wk_options_add_pass(wk_lua_context(L), options, &pass);
    lua_pop(L, 4);
  }
  return status;
}

static wk_function *check_function(lua_State *L) { return wk_lua_handle(L, 1, FUNCTION); }
static uint32_t check_id(lua_State *L, int index) { return (uint32_t)luaL_checkinteger(L, index); }

static void set_ids(lua_State *L, const char *key, wk_ids ids) {
  lua_createtable(L, (int)ids.count, 0);
  for (size_t i = 0; i < ids.count; i++) {
    lua_pushinteger(L, ids.at[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, key);
}

static int return_integer(lua_State *L, wk_status status, const uint32_t *integer) {
  if (status) return wk_lua_failure(L, status);
  lua_pushinteger(L, *integer);
  return 1;
}

static int return_true(lua_State *L, wk_status status) {
  if (status) return wk_lua_failure(L, status);
  lua_pushboolean(L, true);
  return 1;
}

static int describe_function(lua_State *L) {
  wk_function_info info = wk_ir_function(check_function(L));
  lua_newtable(L);
  wk_lua_set_string(L, "name", info.name);
  wk_lua_set_boolean(L, "is_kernel", info.is_kernel);
  wk_lua_set_boolean(L, "is_machine", info.is_machine);
  wk_lua_set_integer(L, "block_count", info.block_count);
  return 1;
}

static int describe_block(lua_State *L) {
  wk_block_info info;
  wk_status status = wk_ir_block(check_function(L), check_id(L, 2), &info);
  if (status) return wk_lua_failure(L, status);
  lua_createtable(L, 0, 8);
  wk_lua_set_integer(L, "first", info.first);
  wk_lua_set_integer(L, "last", info.last);
  wk_lua_set_integer(L, "loop_depth", info.loop_depth);
  set_ids(L, "predecessors", info.predecessors);
  set_ids(L, "successors", info.successors);
  return 1;
}

static int describe_instruction(lua_State *L) {
  wk_instruction_info info;
  wk_status status = wk_ir_instruction(check_function(L), check_id(L, 2), &info);
  if (status) return wk_lua_failure(L, status);
  lua_createtable(L, 0, 16);
  wk_lua_set_string(L, "op", info.op);
  wk_lua_set_string(L, "variant", info.variant);
  wk_lua_set_string(L, "space", info.space);
  wk_lua_set_integer(L, "block", info.block);
  wk_lua_set_integer(L, "previous", info.previous);
  wk_lua_set_integer(L, "next", info.next);
  wk_lua_set_integer(L, "immediate", info.immediate);
  wk_lua_set_integer(L, "offset", info.offset);
  wk_lua_set_boolean(L, "commutes", info.commutes);
  wk_lua_set_boolean(L, "has_effect", info.has_effect);
  wk_lua_set_boolean(L, "has_modifiers", info.has_modifiers);
  set_ids(L, "results", info.results);
  set_ids(L, "sources", info.sources);
  lua_newtable(L);
  for (size_t i = 0; i < info.flags.count; i++) wk_lua_set_boolean(L, info.flags.at[i], true);
  lua_setfield(L, -2, "flags");
  return 1;
}

static int describe_value(lua_State *L) {
  wk_value_info info;
  wk_status status = wk_ir_value(check_function(L), check_id(L, 2), &info);
  if (status) return wk_lua_failure(L, status);
  lua_createtable(L, 0, 8);
  wk_lua_set_integer(L, "bits", info.bits);
  wk_lua_set_integer(L, "definition", info.definition);
  wk_lua_set_integer(L, "uses", info.uses);
  if (info.is_constant) wk_lua_set_integer(L, "constant", (int64_t)info.constant);
  wk_lua_set_boolean(L, "is_divergent", info.is_divergent);
  wk_lua_set_string(L, "bank", info.bank);
  return 1;
}

static int text(lua_State *L) {
  wk_bytes printed;
  wk_status status = wk_ir_text(check_function(L), check_id(L, 2), &printed);
  if (status) return wk_lua_failure(L, status);
  lua_pushlstring(L, printed.data, printed.size);
  return 1;
}

/* constant(function, integer, bits) */
static int constant(lua_State *L) {
  uint32_t value;
  uint64_t bits = (uint64_t)luaL_checkinteger(L, 2);
  return return_integer(L, wk_ir_constant(check_function(L), bits, check_id(L, 3), &value), &value);
}

/* build(function, before, operation, bits, source...) */
static int build(lua_State *L) {
  enum { FIRST_SOURCE = 5 };
  unsigned bits = check_id(L, 4);
  size_t count = (size_t)lua_gettop(L) + 1 - FIRST_SOURCE;
  uint32_t *sources = lua_newuserdatauv(L, count * sizeof *sources, 0), result;
  for (size_t i = 0; i < count; i++) sources[i] = check_id(L, FIRST_SOURCE + (int)i);
  const char *operation = luaL_checkstring(L, 3);
  wk_status status =
      wk_ir_build(check_function(L), check_id(L, 2), operation, (wk_ids){sources, count}, bits, &result);
  return return_integer(L, status, &result);
}

static int replace(lua_State *L) {
  return return_true(L, wk_ir_replace(check_function(L), check_id(L, 2), check_id(L, 3)));
}

/* set_source(function, instruction, index from 0, value) */
static int set_source(lua_State *L) {
  return return_true(L, wk_ir_set_source(check_function(L), check_id(L, 2), check_id(L, 3), check_id(L, 4)));
}

static int remove_instruction(lua_State *L) {
  return return_true(L, wk_ir_remove(check_function(L), check_id(L, 2)));
}

static int verify(lua_State *L) { return return_true(L, wk_ir_verify(check_function(L))); }

void wk_lua_open_edit(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"describe_function", describe_function},
      {"describe_block", describe_block},
      {"describe_instruction", describe_instruction},
      {"describe_value", describe_value},
      {"text", text},
      {"constant", constant},
      {"build", build},
      {"replace", replace},
      {"set_source", set_source},
      {"remove", remove_instruction},
      {"verify", verify},
      {NULL, NULL},
  };
  luaL_newmetatable(L, FUNCTION);
  lua_pop(L, 1);
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  lua_setfield(L, -2, "ir");
}
