cmake_minimum_required(VERSION 3.22)
project(h5crunch VERSION 0.3.0 LANGUAGES C CXX)

option(CRUNCH_NATIVE "Tune host code for the processor of this machine" ON)
option(CRUNCH_PACKAGE "Make Debian packages, whose program is built for any processor and again for AVX2" OFF)
option(CRUNCH_MPI "Run under mpirun and srun, where MPI is found" ON)
option(BUILD_TESTING "Build the tests" ON)
set(CRUNCH_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# A back end is a shared library that hides all but its entry.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(CRUNCH_PACKAGE)
  # A package must run on other processors than the one that built it. See cmake/package.cmake.
  set(CRUNCH_NATIVE OFF)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/options.cmake)

add_subdirectory(lib/crunch)
add_subdirectory(lib/base)
add_subdirectory(lib/files)
add_subdirectory(lib/engine)
add_subdirectory(apps/h5crunch)
add_subdirectory(apps/bench)

include(cmake/install.cmake)
if(CRUNCH_PACKAGE)
  include(cmake/package.cmake)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/build_time.cmake)
