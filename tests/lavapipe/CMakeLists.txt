# The oracle of the shader tests. It is no part of the product, so a build without Vulkan only lacks this.
pkg_check_modules(VULKAN QUIET IMPORTED_TARGET vulkan)
pkg_search_module(ORACLE_LUA QUIET IMPORTED_TARGET lua5.4 lua-5.4 lua54)
if(VULKAN_FOUND AND ORACLE_LUA_FOUND)
  add_executable(lavapipe_oracle EXCLUDE_FROM_ALL main.c pipelines.c resources.c)
  target_link_libraries(lavapipe_oracle PRIVATE PkgConfig::VULKAN PkgConfig::ORACLE_LUA)
  set_target_properties(lavapipe_oracle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(unit_tests lavapipe_oracle)
endif()
