# tests/checks: what scripts/check_embedding.lua runs. tests/fuzzer: the libFuzzer targets, which need a
# tree that clang builds with -fsanitize=fuzzer-no-link, as scripts/fuzz_inputs.lua does.
find_package(Threads REQUIRED)

add_executable(checks EXCLUDE_FROM_ALL checks.c exercise.c targets.c)
target_link_libraries(checks PRIVATE wavekiln_core Threads::Threads)
set_target_properties(checks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(checks wavekiln-llvm)
add_dependencies(unit_tests checks)

add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.c exercise.c targets.c)
target_link_libraries(fuzzer PRIVATE wavekiln_core)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(TARGET wavekiln_binding)
  pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54)
  add_executable(lua_states_test EXCLUDE_FROM_ALL lua_states_test.c)
  target_link_libraries(lua_states_test PRIVATE wavekiln_binding PkgConfig::LUA Threads::Threads)
  set_target_properties(lua_states_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(lua_states_test wavekiln-llvm)
  add_dependencies(unit_tests lua_states_test)
endif()
