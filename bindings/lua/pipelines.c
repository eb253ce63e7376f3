/* Questions about passes and pipelines. Each function takes options, and ignores its first argument. */
#include "binding.h"

static void set_names(lua_State *L, const char *key, wk_names names) {
  wk_lua_push_names(L, names);
  lua_setfield(L, -2, key);
}

static void push_option(lua_State *L, const wk_pass_option *option) {
  lua_newtable(L);
  wk_lua_set_string(L, "name", option->name);
  wk_lua_set_string(L, "description", option->description);
  switch (option->type) {
  case WK_OPTION_BOOLEAN:
    wk_lua_set_string(L, "type", "boolean");
    wk_lua_set_boolean(L, "default", option->initial);
    break;
  case WK_OPTION_INTEGER:
    wk_lua_set_string(L, "type", "integer");
    wk_lua_set_integer(L, "default", option->initial);
    wk_lua_set_integer(L, "min", option->min);
    wk_lua_set_integer(L, "max", option->max);
    break;
  case WK_OPTION_CHOICE:
    wk_lua_set_string(L, "type", "choice");
    wk_lua_set_string(L, "default", option->choices[option->initial]);
    set_names(L, "choices", (wk_names){option->choices, (size_t)option->max + 1});
    break;
  }
}

static void push_pass(lua_State *L, const wk_pass *pass) {
  lua_newtable(L);
  wk_lua_set_string(L, "name", pass->name);
  wk_lua_set_string(L, "description", pass->description);
  wk_lua_set_boolean(L, "whole_module", pass->whole_module);
  set_names(L, "needs", pass->needs);
  set_names(L, "refuses", pass->refuses);
  set_names(L, "gives", pass->gives);
  set_names(L, "breaks", pass->breaks);
  lua_newtable(L);
  for (size_t i = 0; i < pass->option_count; i++) {
    push_option(L, &pass->options[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "options");
}

static int passes(lua_State *L) {
  const wk_pass *list = NULL;
  size_t count = 0;
  wk_options **options;
  wk_status status = wk_lua_push_options(L, &options);
  if (!status) status = wk_list_passes(wk_lua_context(L), *options, &list, &count);
  if (status) return wk_lua_failure(L, status);
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    push_pass(L, &list[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int pipeline_steps(lua_State *L) {
  wk_names steps = {0};
  wk_options **options;
  wk_status status = wk_lua_push_options(L, &options);
  if (!status) status = wk_pipeline_steps(wk_lua_context(L), *options, &steps);
  if (status) return wk_lua_failure(L, status);
  wk_lua_push_names(L, steps);
  return 1;
}

/* Asking is no misuse, so a refusal is only nil and the message. */
static int pipeline_check(lua_State *L) {
  wk_options **options;
  wk_status status = wk_lua_push_options(L, &options);
  if (status) return wk_lua_failure(L, status);
  if (wk_pipeline_check(wk_lua_context(L), *options)) return wk_lua_failure(L, WK_FAILED);
  lua_pushboolean(L, true);
  return 1;
}

void wk_lua_open_pipelines(lua_State *L) {
  static const luaL_Reg functions[] = {

      {"pipeline_check", pipeline_check},
      {NULL, NULL},
  };
  static const luaL_Reg borrowers[] = {{"passes", passes}, {"pipeline_steps", pipeline_steps}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  wk_lua_set_borrowers(L, borrowers);
}
