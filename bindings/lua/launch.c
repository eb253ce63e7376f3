/* Buffers, and running kernels. wavekiln/launch.lua has checked a launch before it gets here. */
#include <string.h>

#include "binding.h"

#define BUFFER "wavekiln.Buffer"

/* buffer(bytes or size): the userdata is the bytes themselves. */
static int buffer(lua_State *L) {
  size_t size = 0;
  const char *bytes = lua_type(L, 1) == LUA_TSTRING ? lua_tolstring(L, 1, &size) : NULL;
  if (!bytes) size = (size_t)luaL_checkinteger(L, 1);
  void *memory = lua_newuserdatauv(L, size, 0);
  if (bytes) memcpy(memory, bytes, size);
  if (!bytes) memset(memory, 0, size);
  luaL_setmetatable(L, BUFFER);
  return 1;
}

static int buffer_bytes(lua_State *L) {
  const char *bytes = luaL_checkudata(L, 1, BUFFER);
  lua_pushlstring(L, bytes, lua_rawlen(L, 1));
  return 1;
}

static int buffer_size(lua_State *L) {
  luaL_checkudata(L, 1, BUFFER);
  lua_pushinteger(L, (lua_Integer)lua_rawlen(L, 1));
  return 1;
}

/* Fields of the table on top. A missing one is 0 or null; a string is kept alive by the table. */

static lua_Integer integer_field(lua_State *L, const char *key) {
  lua_getfield(L, -1, key);
  lua_Integer value = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

static const char *string_field(lua_State *L, const char *key) {
  const char *value = lua_getfield(L, -1, key) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_pop(L, 1);
  return value;
}

static wk_image read_image(lua_State *L) {
  return (wk_image){(uint32_t)integer_field(L, "width"), (uint32_t)integer_field(L, "height"),
                    string_field(L, "channels"), string_field(L, "type")};
}

static int image_size(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  wk_image image = read_image(L);
  uint64_t size;
  wk_status status = wk_image_size(wk_lua_context(L), &image, &size);
  if (status) return wk_lua_failure(L, status);
  lua_pushinteger(L, (lua_Integer)size);
  return 1;
}

static wk_argument read_buffer(lua_State *L) {
  return (wk_argument){.kind = WK_BUFFER, .data = luaL_checkudata(L, -1, BUFFER), .size = lua_rawlen(L, -1)};
}

static wk_argument read_described_argument(lua_State *L) {
  const char *kind = string_field(L, "kind");
  if (kind && !strcmp(kind, "shared"))
    return (wk_argument){.kind = WK_SHARED, .size = (size_t)integer_field(L, "size")};
  wk_argument argument = {.kind = WK_SAMPLER};
  if (kind && !strcmp(kind, "sampler")) {
    argument.sampler = (wk_sampler){false, string_field(L, "filter"), string_field(L, "addressing")};
    lua_getfield(L, -1, "normalized");
    argument.sampler.normalized = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return argument;
  }
  lua_getfield(L, -1, "pixels");
  argument = read_buffer(L);
  lua_pop(L, 1);
  argument.kind = WK_IMAGE;
  argument.image = read_image(L);
  return argument;
}

/* Of the value on top. */
static wk_argument read_argument(lua_State *L) {
  if (lua_isinteger(L, -1)) return (wk_argument){.kind = WK_INTEGER, .integer = lua_tointeger(L, -1)};
  switch (lua_type(L, -1)) {
  case LUA_TNUMBER: return (wk_argument){.kind = WK_FLOAT, .real = lua_tonumber(L, -1)};
  case LUA_TSTRING:
    return (wk_argument){.kind = WK_VALUE, .data = (void *)lua_tostring(L, -1), .size = lua_rawlen(L, -1)};
  case LUA_TTABLE: return read_described_argument(L);
  default: return read_buffer(L);
  }
}

/* The arguments of run and interpret. */
enum { RUNNABLE = 1, KERNEL, LAUNCH };

/* Leaves the memory of the array on the stack. */
static wk_argument *read_arguments(lua_State *L, const char *key, size_t *count) {
  lua_getfield(L, LAUNCH, key);
  luaL_checktype(L, -1, LUA_TTABLE);
  *count = lua_rawlen(L, -1);
  wk_argument *arguments = lua_newuserdatauv(L, *count * sizeof *arguments, 0);
  for (size_t i = 0; i < *count; i++) {
    lua_rawgeti(L, -2, (lua_Integer)i + 1);
    arguments[i] = read_argument(L);
    lua_pop(L, 1);
  }
  return arguments;
}

static wk_argument *read_inputs(lua_State *L, size_t *count) {
  wk_argument *inputs = read_arguments(L, "input_values", count);
  lua_getfield(L, LAUNCH, "input_names");
  for (size_t i = 0; i < *count; i++) {
    lua_geti(L, -1, (lua_Integer)i + 1);
    inputs[i].name = luaL_checkstring(L, -1);
    lua_pop(L, 1);
  }
  return inputs;
}

static uint64_t read_extent(lua_State *L, const char *key, unsigned dimension) {
  lua_getfield(L, LAUNCH, key);
  lua_geti(L, -1, dimension + 1);
  uint64_t value = (uint64_t)lua_tointeger(L, -1);
  lua_pop(L, 2);
  return value;
}

static wk_launch read_launch(lua_State *L) {
  luaL_checktype(L, LAUNCH, LUA_TTABLE);
  lua_settop(L, LAUNCH);
  wk_launch launch = {
      .dimensions = (unsigned)integer_field(L, "dimensions"),
      .max_steps = (uint64_t)integer_field(L, "max_steps"),
      .stack_bytes = (uint32_t)integer_field(L, "stack_bytes"),
      .wave_size = (uint32_t)integer_field(L, "wave"),
  };
  for (unsigned d = 0; d < 3; d++) {
    launch.grid[d] = (uint32_t)read_extent(L, "grid", d);
    launch.group[d] = (uint32_t)read_extent(L, "group", d);
    launch.offset[d] = read_extent(L, "offset", d);
  }
  launch.arguments = read_arguments(L, "args", &launch.argument_count);
  launch.inputs = read_inputs(L, &launch.input_count);
  return launch;
}

static int run(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, RUNNABLE, WK_LUA_PROGRAM);
  const char *kernel = luaL_checkstring(L, KERNEL);
  wk_launch launch = read_launch(L);
  wk_figures counters;
  lua_newtable(L);
  wk_status status = wk_program_run(wk_lua_context(L), program, kernel, &launch, &counters);
  if (status) return wk_lua_failure(L, status);
  wk_lua_set_figures(L, counters);
  return 1;
}

static int interpret(lua_State *L) {
  const wk_module *module = wk_lua_handle(L, RUNNABLE, WK_LUA_MODULE);
  const char *kernel = luaL_checkstring(L, KERNEL);
  wk_launch launch = read_launch(L);
  wk_status status = wk_module_interpret(wk_lua_context(L), module, kernel, &launch);
  if (status) return wk_lua_failure(L, status);
  lua_pushboolean(L, true);
  return 1;
}

void wk_lua_open_launch(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"buffer", buffer}, {"buffer_bytes", buffer_bytes}, {"image_size", image_size},
      {"run", run},       {"interpret", interpret},       {NULL, NULL},
  };
  static const luaL_Reg metamethods[] = {{"__len", buffer_size}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  wk_lua_new_class(L, BUFFER, "Buffer", metamethods);
}
