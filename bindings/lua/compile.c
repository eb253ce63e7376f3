/* Modules and programs. */
#include "binding.h"

static int free_module(lua_State *L) {
  wk_module_free(wk_lua_take_handle(L, WK_LUA_MODULE));
  return 0;
}

static int free_program(lua_State *L) {
  wk_program_free(wk_lua_take_handle(L, WK_LUA_PROGRAM));
  return 0;
}

/* The collector sees the handle on top as a few bytes, and would let many of them pile up. */
static void tell_collector(lua_State *L, size_t size) {
  *wk_lua_weight(L, -1) = size;
  if (lua_gc(L, LUA_GCISRUNNING) == 1) lua_gc(L, LUA_GCSTEP, (int)(size >> 10) + 1);
}

static int return_program(lua_State *L, wk_status status, wk_program *const *program) {
  if (status) return wk_lua_failure(L, status);
  tell_collector(L, wk_program_bytes(*program).size);
  return 1;
}

static int return_bytes(lua_State *L, wk_status status, const wk_bytes *bytes) {
  if (status) return wk_lua_failure(L, status);
  lua_pushlstring(L, bytes->data, bytes->size);
  return 1;
}

static wk_bytes check_bytes(lua_State *L, int index) {
  wk_bytes bytes;
  bytes.data = luaL_checklstring(L, index, &bytes.size);
  return bytes;
}

/* parse(bytes, name) */
static int parse(lua_State *L) {
  wk_bytes input = check_bytes(L, 1);
  const char *name = luaL_optstring(L, 2, NULL);
  wk_status status =
      wk_module_parse(wk_lua_context(L), input, name, wk_lua_push_empty_handle(L, WK_LUA_MODULE));
  if (status) return wk_lua_failure(L, status);
  tell_collector(L, input.size);
  return 1;
}

static int module_ir(lua_State *L) {
  wk_bytes text;
  return return_bytes(L, wk_module_ir(wk_lua_context(L), wk_lua_handle(L, 1, WK_LUA_MODULE), &text), &text);
}

/* Takes the arguments of compile, with a signature for the module. */
static int layout(lua_State *L) {
  const char *signature = luaL_checkstring(L, 1);
  const wk_field *result;
  wk_options **options;
  wk_status status = wk_lua_push_options(L, &options);
  if (!status) status = wk_abi_layout(wk_lua_context(L), *options, signature, &result);
  if (status) return wk_lua_failure(L, status);
  wk_lua_push_field(L, result, 0);
  return 1;
}

static int compile(lua_State *L) {
  wk_context *context = wk_lua_context(L);
  wk_options **options;
  wk_status status = wk_lua_push_options(L, &options);
  if (status) return wk_lua_failure(L, status);
  wk_program **program = wk_lua_push_empty_handle(L, WK_LUA_PROGRAM);
  const wk_module *module = wk_lua_handle(L, 1, WK_LUA_MODULE);
  wk_lua_pin(L, 1, true);
  status = wk_compile(context, module, *options, program);
  wk_lua_pin(L, 1, false);
  return return_program(L, status, program);
}

static int transform(lua_State *L) {
  wk_context *context = wk_lua_context(L);
  wk_options **options;
  wk_status status = wk_lua_push_options(L, &options);
  if (status) return wk_lua_failure(L, status);
  wk_module **result = wk_lua_push_empty_handle(L, WK_LUA_MODULE);
  const wk_module *module = wk_lua_handle(L, 1, WK_LUA_MODULE);
  wk_lua_pin(L, 1, true);
  status = wk_module_transform(context, module, *options, result);
  wk_lua_pin(L, 1, false);
  if (status) return wk_lua_failure(L, status);
  tell_collector(L, *wk_lua_weight(L, 1));
  return 1;
}

/* load(bytes, name) */
static int load(lua_State *L) {
  wk_bytes object = check_bytes(L, 1);
  const char *name = luaL_optstring(L, 2, NULL);
  wk_program **program = wk_lua_push_empty_handle(L, WK_LUA_PROGRAM);
  return return_program(L, wk_program_load(wk_lua_context(L), object, name, program), program);
}

/* assemble(text, name, chip) */
static int assemble(lua_State *L) {
  wk_bytes text = check_bytes(L, 1);
  const char *name = luaL_optstring(L, 2, NULL), *chip = luaL_optstring(L, 3, NULL);
  wk_program **program = wk_lua_push_empty_handle(L, WK_LUA_PROGRAM);
  return return_program(L, wk_assemble(wk_lua_context(L), text, name, chip, program), program);
}

/* link(list of strings) */
static int link_objects(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  size_t count = lua_rawlen(L, 1);
  wk_bytes *objects = lua_newuserdatauv(L, count * sizeof *objects, 0);
  for (size_t i = 0; i < count; i++) {
    luaL_argexpected(L, lua_rawgeti(L, 1, (lua_Integer)i + 1) == LUA_TSTRING, 1, "list of strings");
    objects[i] = check_bytes(L, -1);
    lua_pop(L, 1);
  }
  wk_program **program = wk_lua_push_empty_handle(L, WK_LUA_PROGRAM);
  return return_program(L, wk_link(wk_lua_context(L), objects, count, program), program);
}

static int program_bytes(lua_State *L) {
  wk_bytes bytes = wk_program_bytes(wk_lua_handle(L, 1, WK_LUA_PROGRAM));
  return return_bytes(L, WK_OK, &bytes);
}

static int program_asm(lua_State *L) {
  wk_bytes text;
  return return_bytes(L, wk_program_asm(wk_lua_context(L), wk_lua_handle(L, 1, WK_LUA_PROGRAM), &text),
                      &text);
}

/* program_reflect(program, entry) */
static int program_reflect(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, 1, WK_LUA_PROGRAM);
  const wk_field *reflection;
  wk_status status = wk_program_reflect(wk_lua_context(L), program, luaL_optstring(L, 2, NULL), &reflection);
  if (status) return wk_lua_failure(L, status);
  wk_lua_push_field(L, reflection, 0);
  return 1;
}

/* program_code(program, function) */
static int program_code(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, 1, WK_LUA_PROGRAM);
  wk_bytes code;
  return return_bytes(L, wk_program_code(wk_lua_context(L), program, luaL_optstring(L, 2, NULL), &code),
                      &code);
}

static int program_warnings(lua_State *L) {
  wk_lua_push_names(L, wk_program_warnings(wk_lua_handle(L, 1, WK_LUA_PROGRAM)));
  return 1;
}

static int program_kernels(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, 1, WK_LUA_PROGRAM);
  wk_names kernels;
  wk_status status = wk_program_kernels(wk_lua_context(L), program, &kernels);
  if (status) return wk_lua_failure(L, status);
  wk_lua_push_names(L, kernels);
  return 1;
}

/* program_stats(program, function) */
static int program_stats(lua_State *L) {
  const wk_program *program = wk_lua_handle(L, 1, WK_LUA_PROGRAM);
  const char *function = luaL_checkstring(L, 2);
  wk_figures stats;
  lua_newtable(L);
  wk_status status = wk_program_stats(wk_lua_context(L), program, function, &stats);
  if (status) return wk_lua_failure(L, status);
  wk_lua_set_figures(L, stats);
  return 1;
}

void wk_lua_open_compile(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"parse", parse},
      {"module_ir", module_ir},
      {"compile", compile},

      {"transform", transform},
      {"load", load},
      {"assemble", assemble},
      {"link", link_objects},
      {"program_bytes", program_bytes},
      {"program_reflect", program_reflect},
      {"program_code", program_code},
      {"program_asm", program_asm},

      {"program_warnings", program_warnings},
      {"program_stats", program_stats},
      {NULL, NULL},
  };
  static const luaL_Reg module[] = {{"__gc", free_module}, {"__close", free_module}, {NULL, NULL}};
  static const luaL_Reg program[] = {{"__gc", free_program}, {"__close", free_program}, {NULL, NULL}};
  static const luaL_Reg borrowers[] = {
      {"layout", layout}, {"program_kernels", program_kernels}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  wk_lua_set_borrowers(L, borrowers);
  wk_lua_new_class(L, WK_LUA_MODULE, "Module", module);
  wk_lua_new_class(L, WK_LUA_PROGRAM, "Program", program);
}
