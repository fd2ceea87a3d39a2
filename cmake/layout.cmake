# What the back end of this build is called, and where the parts of the program are installed.

if(Kokkos_ENABLE_CUDA AND CRUNCH_BACK_END_ONLY)
  message(FATAL_ERROR "The CPU's back end needs a Kokkos without CUDA, but found ${Kokkos_DIR}. Name one with "
                      "-DCRUNCH_CPU_KOKKOS_ROOT=FOLDER, or leave that back end out with -DCRUNCH_CPU_BACK_END=OFF.")
elseif(Kokkos_ENABLE_CUDA)
  # lib/backends/libraries.hpp reads what a library needs from its name.
  set(CRUNCH_BACK_END_NAME cuda${CUDAToolkit_VERSION_MAJOR}-sm${Kokkos_CUDA_ARCHITECTURES})
elseif(NOT CRUNCH_BACK_END_NAME)
  set(CRUNCH_BACK_END_NAME cpu)
endif()

# An installed back end finds the libraries that it was built with, such as CUDA's runtime.
if(CRUNCH_PACKAGE)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH OFF)
elseif(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(CRUNCH_BACK_END_ONLY)
  # The build that started this one has set back_end_folder.
elseif(SKBUILD)
  # pip puts the programs into bin/, and the package wherever its Python has packages, or else beside bin/.
  set(program_folder ${SKBUILD_SCRIPTS_DIR})
  set(back_end_folder h5crunch)
  set(back_ends_from_program "../{lib*/python3*/*-packages/,}h5crunch")
  set(CRUNCH_PYTHON_PACKAGE_FOLDER h5crunch)
else()
  set(program_folder ${CMAKE_INSTALL_BINDIR})
  set(back_end_folder ${CMAKE_INSTALL_LIBDIR}/h5crunch)
  file(RELATIVE_PATH back_ends_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/h5crunch)
  set(CRUNCH_PYTHON_PACKAGE_FOLDER ${back_end_folder}/python/h5crunch)
endif()
