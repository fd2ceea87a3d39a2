find_package(Kokkos REQUIRED)
find_package(KokkosKernels REQUIRED HINTS ${Kokkos_ROOT} $ENV{Kokkos_ROOT})
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C HL)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(compressors REQUIRED IMPORTED_TARGET blosc libdeflate liblz4 liblzf libzstd)
pkg_check_modules(openblas REQUIRED openblas)
if(CRUNCH_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(BUILD_TESTING)
  find_package(doctest REQUIRED)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/mend_kokkos.cmake)

# A back end is a shared library. That a static Kokkos can't go into one would otherwise show only at the end of the build.
if(Kokkos_ENABLE_CUDA)
  get_target_property(kokkos_core Kokkos::kokkoscore LOCATION)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -shared -o ${PROJECT_BINARY_DIR}/CMakeFiles/kokkos.so -Wl,--whole-archive ${kokkos_core} -Wl,--no-whole-archive
                  ERROR_VARIABLE kokkos_complaints)
  if(kokkos_complaints MATCHES "-fPIC")
    message(FATAL_ERROR "Build Kokkos and KokkosKernels again with -DCMAKE_POSITION_INDEPENDENT_CODE=ON: "
                        "${kokkos_core} cannot go into a shared library.")
  endif()
endif()

add_library(crunch_kokkos INTERFACE)
add_library(crunch_kokkoskernels INTERFACE)
target_link_libraries(crunch_kokkos INTERFACE Kokkos::kokkos)
target_link_libraries(crunch_kokkoskernels INTERFACE crunch_kokkos)

if(TARGET Kokkos::kokkoskernels)
  target_link_libraries(crunch_kokkoskernels INTERFACE Kokkos::kokkoskernels)
else()
  target_link_libraries(crunch_kokkoskernels INTERFACE ${KokkosKernels_LIBRARIES})
endif()

# fmt 9 leaves constexpr off under nvcc, and then fails to compile as C++20.
target_compile_definitions(crunch_kokkos INTERFACE $<BUILD_INTERFACE:FMT_USE_CONSTEXPR=1>)
