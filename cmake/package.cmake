# Debian packages, on the system's Kokkos: h5crunch and libcrunch-dev.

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
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "openmpi-bin")

set(CPACK_DEBIAN_KERNELS_PACKAGE_NAME libcrunch-dev)
set(CPACK_DEBIAN_KERNELS_DESCRIPTION "The kernels, as the CMake package crunch, for other Kokkos programs.")
set(CPACK_DEBIAN_KERNELS_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_KERNELS_PACKAGE_DEPENDS "libtrilinos-kokkos-dev, libopenblas-pthread-dev, libsleef-dev")

include(CPack)
