# libwavekiln, shared and static. Both export the wk_ names and nothing else.

# Hidden names in an archive would still clash with a host's. Joined into one object, they can be local.
function(wk_add_static_library name)
  set(objects ${ARGN})
  list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${name}_$<CONFIG>.o)
  add_custom_command(OUTPUT ${joined}
    COMMAND ${CMAKE_LINKER} -r ${objects} -o ${joined}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined}
    DEPENDS ${ARGN} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name} STATIC ${joined})
  wk_describe_library(${name})
endfunction()

function(wk_describe_library name)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/libcore/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_dependencies(${name} wavekiln-llvm)
endfunction()

add_library(wavekiln SHARED $<TARGET_OBJECTS:wavekiln_core>)
wk_describe_library(wavekiln)
target_link_libraries(wavekiln PRIVATE ${WK_CORE_DEPENDENCIES})
# It stays beside the helper, wherever a parent project sends its own libraries.
set_target_properties(wavekiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_library(wavekiln::wavekiln ALIAS wavekiln)

wk_add_static_library(wavekiln_static wavekiln_core)
target_link_libraries(wavekiln_static INTERFACE ${LIBELF_LDFLAGS} ${MSGPACK_LDFLAGS} m)
set_target_properties(wavekiln_static PROPERTIES OUTPUT_NAME wavekiln EXPORT_NAME static)
add_library(wavekiln::static ALIAS wavekiln_static)

# The run path is how a host that links the static library finds the helper.
if(WK_WITH_LLVM)
  target_link_options(wavekiln_static INTERFACE
    $<BUILD_INTERFACE:LINKER:-rpath,$<TARGET_FILE_DIR:wavekiln-llvm>>
    $<INSTALL_INTERFACE:LINKER:-rpath,$<TARGET_FILE_DIR:wavekiln::static>>)
  set(WK_STATIC_RUN_PATH [[-Wl,-rpath,${libdir}]])
endif()
