# A host's project, which gets Wavekiln from an installation, from a git repository or from a folder.
cmake_minimum_required(VERSION 3.21)
project(job LANGUAGES C)

# The build folder is in the source folder, as in a checkout, so that ccache sees the same paths.
if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(wavekiln GIT_REPOSITORY ${REPOSITORY} GIT_TAG main
    SOURCE_DIR ${PROJECT_BINARY_DIR}/wavekiln BINARY_DIR ${PROJECT_BINARY_DIR}/wavekiln/build
    PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
  FetchContent_MakeAvailable(wavekiln)
elseif(FOLDER)
  add_subdirectory(${FOLDER} ${FOLDER}/build)
else()
  find_package(wavekiln 0.1 REQUIRED)
endif()

set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
foreach(library wavekiln static)
  add_executable(with_${library} job.c)
  target_link_libraries(with_${library} PRIVATE wavekiln::${library})
  install(TARGETS with_${library})
endforeach()
