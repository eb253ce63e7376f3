# The Lua module, wavekiln.so, and the program that hosts it. Both have their Lua sources built in.
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54)
find_program(WK_LUA NAMES lua5.4 lua54 lua REQUIRED)

function(wk_embed_lua array prefix folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.lua)
  set(script ${PROJECT_SOURCE_DIR}/scripts/embed.lua)
  add_custom_command(OUTPUT ${array}.c
    COMMAND ${WK_LUA} ${script} ${array}.c ${array} ${prefix} ${sources}
    DEPENDS ${script} ${sources} VERBATIM)
endfunction()
wk_embed_lua(wk_lua_library_sources wavekiln ${CMAKE_CURRENT_SOURCE_DIR}/wavekiln)
wk_embed_lua(wk_lua_program_sources wavekiln.commands ${PROJECT_SOURCE_DIR}/scripts/commands)

file(GLOB binding_sources CONFIGURE_DEPENDS *.c)
add_library(wavekiln_binding OBJECT ${binding_sources} wk_lua_library_sources.c)
target_include_directories(wavekiln_binding PUBLIC . ${LUA_INCLUDE_DIRS})
target_link_libraries(wavekiln_binding PUBLIC wavekiln_core)

# A module takes Lua from its host, and does not link with it.
add_library(wavekiln_lua MODULE)
target_link_libraries(wavekiln_lua PRIVATE wavekiln_binding)
target_link_options(wavekiln_lua PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(wavekiln_lua PROPERTIES
  PREFIX "" OUTPUT_NAME wavekiln LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(wavekiln_program program/main.c program/host.c wk_lua_program_sources.c)
target_link_libraries(wavekiln_program PRIVATE wavekiln_binding PkgConfig::LUA)
set_target_properties(wavekiln_program PROPERTIES
  OUTPUT_NAME wavekiln RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(wavekiln_program wavekiln-llvm)
add_dependencies(wavekiln_lua wavekiln-llvm)
