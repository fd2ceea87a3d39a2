# Gives the target crunch::kernels. Kokkos must be the installation that the kernels were built with.
include(CMakeFindDependencyMacro)
find_dependency(Kokkos)
include(${CMAKE_CURRENT_LIST_DIR}/mend_kokkos.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/crunch-targets.cmake)
