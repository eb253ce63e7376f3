# What `cmake --install` puts under a prefix. All of it is found by relative paths, so it can be moved.

# libcore/llvm/locate.c knows both layouts.
if(WK_ROCK)
  set(helper_folder bin)
  set(module_folder lib)
  set(annotations_folder annotations)
  set(CMAKE_INSTALL_DOCDIR doc)
else()
  set(helper_folder libexec/wavekiln)
  set(module_folder ${CMAKE_INSTALL_LIBDIR}/lua/5.4)
  set(annotations_folder ${CMAKE_INSTALL_DATADIR}/wavekiln/annotations)
endif()

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(WK_WITH_LLVM)
  install(TARGETS wavekiln-llvm RUNTIME DESTINATION ${helper_folder})
endif()
if(TARGET wavekiln-llvm-reader)
  install(TARGETS wavekiln-llvm-reader RUNTIME DESTINATION ${helper_folder})
endif()

if(WK_WITH_LUA)
  install(TARGETS wavekiln_program EXPORT wavekiln)
  install(TARGETS wavekiln_lua LIBRARY DESTINATION ${module_folder})
  install(DIRECTORY bindings/lua/wavekiln bindings/lua/annotations/ DESTINATION ${annotations_folder})
endif()

if(TARGET wavekiln_man_page)
  install(FILES ${PROJECT_BINARY_DIR}/wavekiln.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(WK_ROCK)
  return()
endif()

install(TARGETS wavekiln wavekiln_static EXPORT wavekiln)
install(DIRECTORY libcore/include/ TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wavekiln)
install(EXPORT wavekiln NAMESPACE wavekiln:: FILE wavekiln-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(wavekiln-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/wavekiln-config-version.cmake DESTINATION ${package_folder})

function(wk_install_pkgconfig name)
  file(RELATIVE_PATH include_from_pkgconfig
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
wk_install_pkgconfig(wavekiln)

if(WK_WITH_LUA)
  install(TARGETS wavekiln_lua_static EXPORT wavekiln)
  wk_install_pkgconfig(wavekiln-lua)
endif()
