# Debian's packages, cut from Trilinos, name an include folder that doesn't exist.
if(Kokkos_INCLUDE_DIRS MATCHES "trilinos")
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()
