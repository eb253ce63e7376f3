cmake_minimum_required(VERSION 3.20)
project(wavekiln VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS libcore/*.c)
add_library(wavekiln_core STATIC ${core_sources})
target_include_directories(wavekiln_core PUBLIC libcore libcore/include)
