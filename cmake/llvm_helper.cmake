# The helpers, which are the only programs that link with LLVM.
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
list(FILTER helper_sources EXCLUDE REGEX "(engine|reader_heap)\\.c$")
add_library(wavekiln_helper OBJECT ${helper_sources})
target_include_directories(wavekiln_helper SYSTEM PUBLIC ${llvm_include})
target_link_libraries(wavekiln_helper PUBLIC wavekiln_core)

function(wk_add_helper name engine)
  add_executable(${name} libcore/llvm/helper/${engine})
  target_link_libraries(${name} PRIVATE wavekiln_helper ${ARGN})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()
wk_add_helper(wavekiln-llvm engine.c ${llvm_libraries})

# Loading libLLVM takes longer than compiling a kernel. The parts that read IR are small enough to link in.
execute_process(COMMAND ${WK_LLVM_CONFIG} --link-static --libfiles irreader target
  OUTPUT_VARIABLE reader_libraries RESULT_VARIABLE lacks_static_llvm
  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE static_cxx_library OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT lacks_static_llvm AND IS_ABSOLUTE "${static_cxx_library}" AND NOT WK_LLVM_STATIC)
  separate_arguments(reader_libraries UNIX_COMMAND "${reader_libraries}")
  wk_add_helper(wavekiln-llvm-reader no_engine.c
    ${reader_libraries} ${static_cxx_library} -l:libz.so.1 -l:libzstd.so.1)
  if(NOT WK_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
    target_sources(wavekiln-llvm-reader PRIVATE libcore/llvm/helper/reader_heap.c)
  endif()
  target_link_options(wavekiln-llvm-reader PRIVATE
    -static-libgcc LINKER:--gc-sections LINKER:-z,pack-relative-relocs LINKER:--as-needed)
  add_dependencies(wavekiln-llvm wavekiln-llvm-reader)
endif()

set_source_files_properties(libcore/llvm/locate.c PROPERTIES
  COMPILE_DEFINITIONS "WK_LLVM_HELPER_FOLDER=\"${CMAKE_INSTALL_PREFIX}/libexec/wavekiln\"")
