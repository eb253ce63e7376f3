# `cpack`, in the build folder, makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION "Wavekiln compiles LLVM IR and SPIR-V to code objects for AMD GPUs, and runs them
on a simulator. This package has the program, the Lua 5.4 module, and the C
libraries with their headers.")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Wavekiln authors" CACHE STRING "The Debian package's maintainer")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# dpkg-shlibdeps finds the libraries. The static library and wavekiln.pc need the development packages.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libelf-dev, libmsgpack-dev")
if(WK_WITH_LUA)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", lua-argparse, lua-dkjson")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS glslc)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-22, libclc-22, lua5.4, liblua5.4-dev")
endif()

include(CPack)
