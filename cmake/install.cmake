# What `cmake --install` puts under a prefix. Nothing there names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS wavekiln wavekiln_static EXPORT wavekiln)
install(TARGETS wavekiln_program)
install(TARGETS wavekiln_lua LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/5.4)
install(DIRECTORY libcore/include/ TYPE INCLUDE)
install(DIRECTORY bindings/lua/wavekiln DESTINATION ${CMAKE_INSTALL_DATADIR}/wavekiln/annotations)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wavekiln)
install(EXPORT wavekiln NAMESPACE wavekiln:: FILE wavekiln-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(wavekiln-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/wavekiln-config-version.cmake DESTINATION ${package_folder})

set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH include_from_pkgconfig ${pkgconfig_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/wavekiln.pc.in wavekiln.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wavekiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
