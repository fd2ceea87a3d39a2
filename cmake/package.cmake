# Debian packages, on the system's Kokkos: h5crunch and libcrunch-dev.

set(program_folder ${CMAKE_INSTALL_LIBDIR}/h5crunch)
install(TARGETS h5crunch_program LIBRARY DESTINATION ${program_folder} COMPONENT program)
set_target_properties(h5crunch PROPERTIES INSTALL_RPATH $ORIGIN/../${program_folder})

# On a processor with AVX2, the loader prefers a library in glibc-hwcaps/x86-64-v3. So the program is built once more.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_CXX_FLAGS MATCHES -march)
  include(ExternalProject)
  ExternalProject_Add(for_avx2
    SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR avx2 BUILD_ALWAYS ON USES_TERMINAL_BUILD ON
    CMAKE_ARGS -DCRUNCH_PACKAGE=ON -DBUILD_TESTING=OFF -DCRUNCH_MPI=${CRUNCH_MPI} -DCMAKE_SKIP_RPATH=ON
               -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} -march=x86-64-v3"
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target h5crunch_program
    INSTALL_COMMAND ${CMAKE_STRIP} libh5crunch.so)
  add_dependencies(h5crunch for_avx2)
  install(FILES ${PROJECT_BINARY_DIR}/avx2/libh5crunch.so DESTINATION ${program_folder}/glibc-hwcaps/x86-64-v3
          COMPONENT program)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The h5crunch developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Batched FFTs and linear algebra, from HDF5 to HDF5")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME h5crunch)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The program, and h5crunch-plot to draw its results.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "python3-h5py, python3-matplotlib")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "hdf5-plugin-lzf, hdf5-filter-plugin-blosc-serial, openmpi-bin")

set(CPACK_DEBIAN_KERNELS_PACKAGE_NAME libcrunch-dev)
set(CPACK_DEBIAN_KERNELS_DESCRIPTION "The kernels, as the CMake package crunch, for other Kokkos programs.")
set(CPACK_DEBIAN_KERNELS_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_KERNELS_PACKAGE_DEPENDS "libtrilinos-kokkos-dev, libopenblas-pthread-dev")

include(CPack)
