# A project of its own, which needs an installed Wavekiln:
#   cmake -S examples/host -B build-host -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-host
cmake_minimum_required(VERSION 3.21)
project(shader_host LANGUAGES C)

find_package(wavekiln 0.1 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54)

add_executable(shader_host main.c workers.c)
target_compile_definitions(shader_host PRIVATE _GNU_SOURCE)
target_link_libraries(shader_host PRIVATE wavekiln::lua wavekiln::wavekiln PkgConfig::LUA Threads::Threads)
