cmake_minimum_required(VERSION 3.21)
project(wavekiln VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "An AMD GPU compiler back end that Lua scripts drive")

option(WK_WITH_LLVM "Build the helper that reads LLVM IR; without it, the input is SPIR-V" ON)
option(WK_WITH_LUA "Build the Lua module and the wavekiln program" ON)
option(WK_ROCK "Install in the layout of a rock, without the C libraries" OFF)
option(WK_WERROR "Treat compiler warnings as errors" OFF)
set(WK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/flags.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
set(WK_CORE_DEPENDENCIES PkgConfig::LIBELF PkgConfig::MSGPACK m)

include(cmake/tables.cmake)

# Everything in libcore with its internal names visible: what the libraries are made of, and what unit
# tests link with.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS libcore/*.c)
list(FILTER core_sources EXCLUDE REGEX "/libcore/llvm/helper/")
add_library(wavekiln_core STATIC ${core_sources} ${WK_GENERATED_SOURCES})
target_include_directories(wavekiln_core PUBLIC libcore libcore/include ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(wavekiln_core PUBLIC ${WK_CORE_DEPENDENCIES})
set_source_files_properties(libcore/api/context.c PROPERTIES
  COMPILE_DEFINITIONS WK_VERSION="${PROJECT_VERSION}")

include(cmake/llvm_helper.cmake)
include(cmake/libraries.cmake)
if(WK_WITH_LUA)
  add_subdirectory(bindings/lua)
endif()
include(cmake/install.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(cmake/debian.cmake)

# The target `unit_tests` builds tests/unit/NAME_test.c into tests/NAME_test.
add_custom_target(unit_tests)
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*_test.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE wavekiln_core)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(${name} wavekiln-llvm)
  add_dependencies(unit_tests ${name})
endforeach()

if(EXISTS ${PROJECT_SOURCE_DIR}/tests/hardening/CMakeLists.txt)
  add_subdirectory(tests/hardening)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/tests/lavapipe/CMakeLists.txt)
  add_subdirectory(tests/lavapipe)
endif()
