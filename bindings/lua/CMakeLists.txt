# The Lua module, as wavekiln.so and as a library to link with, and the program that hosts it. All have their
# Lua sources built in.
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54)

function(wk_embed_lua array prefix folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.lua)
  set(script ${PROJECT_SOURCE_DIR}/scripts/embed.lua)
  add_custom_command(OUTPUT ${array}.c
    COMMAND ${WK_LUA_PROGRAM} ${script} ${array}.c ${array} ${prefix} ${sources}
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

# For a host with a Lua state of its own. It calls libwavekiln by the public names alone.
add_library(wavekiln_nearest OBJECT ${PROJECT_SOURCE_DIR}/libcore/support/nearest.c)
target_link_libraries(wavekiln_nearest PRIVATE wavekiln_core)
wk_add_static_library(wavekiln_lua_static wavekiln_binding wavekiln_nearest)
set_target_properties(wavekiln_lua_static PROPERTIES OUTPUT_NAME wavekiln-lua EXPORT_NAME lua)
target_link_libraries(wavekiln_lua_static INTERFACE m)
add_library(wavekiln::lua ALIAS wavekiln_lua_static)

add_executable(wavekiln_program program/main.c program/host.c wk_lua_program_sources.c)
target_link_libraries(wavekiln_program PRIVATE wavekiln_binding PkgConfig::LUA)
set_target_properties(wavekiln_program PROPERTIES
  OUTPUT_NAME wavekiln RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(wavekiln_program wavekiln-llvm)
add_dependencies(wavekiln_lua wavekiln-llvm)
set_target_properties(wavekiln_program PROPERTIES EXPORT_NAME program)
add_executable(wavekiln::program ALIAS wavekiln_program)

# The program writes its own man page, from the definitions that it parses its flags with.
execute_process(COMMAND ${WK_LUA_PROGRAM} -e "require 'argparse'" RESULT_VARIABLE lacks_argparse ERROR_QUIET)
if(lacks_argparse AND NOT WK_ROCK)
  message(WARNING "The wavekiln program needs Lua's argparse for its commands, and for its man page")
elseif(NOT WK_ROCK AND NOT CMAKE_CROSSCOMPILING)
  set(man_script ${PROJECT_SOURCE_DIR}/scripts/man_page.lua)
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/wavekiln.1
    COMMAND wavekiln_program ${man_script} ${PROJECT_BINARY_DIR}/wavekiln.1
    DEPENDS wavekiln_program ${man_script} VERBATIM)
  add_custom_target(wavekiln_man_page ALL DEPENDS ${PROJECT_BINARY_DIR}/wavekiln.1)
endif()
