/* A program's chip, occupancy and instructions. */
#include "binding.h"

static int program_chip(lua_State *L) {
  wk_chip chip;
  wk_status status = wk_program_chip(wk_lua_context(L), wk_lua_handle(L, 1, WK_LUA_PROGRAM), &chip);
  if (status) return wk_lua_failure(L, status);
  lua_pushstring(L, chip.name);
  return 1;
}

/* program_occupancy(program, function) */
static int program_occupancy(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, 1, WK_LUA_PROGRAM);
  const char *function = luaL_checkstring(L, 2);
  wk_figures occupancy;
  lua_newtable(L);
  wk_status status = wk_program_occupancy(wk_lua_context(L), program, function, &occupancy);
  if (status) return wk_lua_failure(L, status);
  wk_lua_set_figures(L, occupancy);
  return 1;
}

static void push_instruction(lua_State *L, const wk_listed_instruction *inst) {
  lua_newtable(L);
  wk_lua_set_string(L, "text", inst->text);
  wk_lua_set_integer(L, "offset", inst->offset);
  wk_lua_set_boolean(L, "falls_through", inst->falls_through);
  if (inst->target >= 0) wk_lua_set_integer(L, "target", inst->target);
  if (inst->file) {
    wk_lua_set_string(L, "file", inst->file);
    wk_lua_set_integer(L, "line", inst->line);
  }
  if (inst->is_annotated) {
    wk_lua_set_integer(L, "live_vgprs", inst->live_vgprs);
    wk_lua_set_integer(L, "live_sgprs", inst->live_sgprs);
  }
}

/* program_instructions(program, function) */
static int program_instructions(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, 1, WK_LUA_PROGRAM);
  const char *function = luaL_checkstring(L, 2);
  wk_listing listing;
  lua_newtable(L);
  wk_status status = wk_program_instructions(wk_lua_context(L), program, function, &listing);
  if (status) return wk_lua_failure(L, status);
  for (size_t i = 0; i < listing.count; i++) {
    push_instruction(L, &listing.at[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

void wk_lua_open_inspect(lua_State *L) {
  static const luaL_Reg functions[] = {{"program_chip", program_chip},
                                       {"program_occupancy", program_occupancy},

                                       {NULL, NULL}};
  static const luaL_Reg borrowers[] = {{"program_instructions", program_instructions}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  wk_lua_set_borrowers(L, borrowers);
}
