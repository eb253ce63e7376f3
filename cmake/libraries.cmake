# libwavekiln, shared and static. Both export the wk_ names and nothing else.
add_library(wavekiln SHARED $<TARGET_OBJECTS:wavekiln_core>)
target_link_libraries(wavekiln PRIVATE ${WK_CORE_DEPENDENCIES})
set_target_properties(wavekiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_dependencies(wavekiln wavekiln-llvm)

# Hidden names in an archive would still clash with a host's. Joined into one object, they can be local.
set(joined ${PROJECT_BINARY_DIR}/wavekiln_joined.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:wavekiln_core> -o ${joined}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined}
  DEPENDS wavekiln_core VERBATIM)
add_library(wavekiln_static STATIC ${joined})
target_link_libraries(wavekiln_static INTERFACE ${LIBELF_LINK_LIBRARIES} ${MSGPACK_LINK_LIBRARIES} m)
set_target_properties(wavekiln_static PROPERTIES OUTPUT_NAME wavekiln EXPORT_NAME static)
add_dependencies(wavekiln_static wavekiln-llvm)

foreach(library wavekiln wavekiln_static)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/libcore/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(wavekiln::wavekiln ALIAS wavekiln)
add_library(wavekiln::static ALIAS wavekiln_static)
