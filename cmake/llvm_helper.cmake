# wavekiln-llvm, the only program that links with libLLVM.
if(NOT WK_WITH_LLVM)
  add_custom_target(wavekiln-llvm)
  return()
endif()

option(WK_LLVM_STATIC "Link LLVM into the helper: it starts sooner and needs no libLLVM, but takes 90 MB" OFF)
find_program(WK_LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)

function(wk_llvm_config variable)
  execute_process(COMMAND ${WK_LLVM_CONFIG} ${ARGN}
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()

wk_llvm_config(llvm_version --version)
if(NOT llvm_version MATCHES "^22\\.")
  message(FATAL_ERROR "${WK_LLVM_CONFIG} is LLVM ${llvm_version}: set WK_LLVM_CONFIG to that of LLVM 22, "
    "or build with -DWK_WITH_LLVM=OFF")
endif()
wk_llvm_config(llvm_include --includedir)
if(WK_LLVM_STATIC)
  wk_llvm_config(llvm_libraries --link-static --libfiles amdgpu irreader passes)
  list(APPEND llvm_libraries stdc++ z -l:libzstd.so.1)
else()
  wk_llvm_config(llvm_libraries --link-shared --libfiles)
endif()

file(GLOB helper_sources CONFIGURE_DEPENDS libcore/llvm/helper/*.c)
add_executable(wavekiln-llvm ${helper_sources})
target_include_directories(wavekiln-llvm SYSTEM PRIVATE ${llvm_include})
target_link_libraries(wavekiln-llvm PRIVATE wavekiln_core ${llvm_libraries})
set_target_properties(wavekiln-llvm PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)

set_source_files_properties(libcore/llvm/locate.c PROPERTIES
  COMPILE_DEFINITIONS "WK_LLVM_HELPER_FOLDER=\"${CMAKE_INSTALL_PREFIX}/libexec/wavekiln\"")
