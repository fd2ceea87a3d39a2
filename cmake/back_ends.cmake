# A build has one Kokkos and one set of flags, and so makes one back end. Each further one is a build of its own, in a
# subfolder, whose library is copied beside the launcher.
include(ExternalProject)

function(crunch_add_cpu_back_end name flags)
  set(library libh5crunch-${name}.so)
  # Kokkos_ROOT names the GPU's Kokkos, and may be in the environment too.
  if(Kokkos_ENABLE_CUDA)
    set(configure ${CMAKE_COMMAND} -E env --unset=Kokkos_ROOT --unset=KokkosKernels_ROOT ${CMAKE_COMMAND})
    set(kokkos -DKokkos_ROOT=${CRUNCH_CPU_KOKKOS_ROOT})
  else()
    set(configure ${CMAKE_COMMAND})
    set(kokkos -DKokkos_DIR=${Kokkos_DIR} -DKokkosKernels_DIR=${KokkosKernels_DIR})
  endif()
  ExternalProject_Add(back_end_${name}
    SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${PROJECT_BINARY_DIR}/${name} PREFIX ${PROJECT_BINARY_DIR}/${name}-steps
    LIST_SEPARATOR | BUILD_ALWAYS ON USES_TERMINAL_BUILD ON
    CONFIGURE_COMMAND ${configure} -S <SOURCE_DIR> -G ${CMAKE_GENERATOR} --log-level=WARNING --no-warn-unused-cli
      ${kokkos} ${inherited} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} ${flags}"
      -DCRUNCH_BACK_END_ONLY=ON -DCRUNCH_BACK_END_NAME=${name} -DBUILD_TESTING=OFF
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target h5crunch_back_end
    INSTALL_COMMAND ${CMAKE_COMMAND} -E copy_if_different ${library} ${PROJECT_BINARY_DIR})
  add_dependencies(installable back_end_${name})
  install(SCRIPT ${PROJECT_BINARY_DIR}/${name}/apps/h5crunch/cmake_install.cmake COMPONENT program)
endfunction()

foreach(setting CMAKE_BUILD_TYPE CMAKE_MAKE_PROGRAM CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_PREFIX_PATH
                CMAKE_INSTALL_RPATH_USE_LINK_PATH HDF5_ROOT CRUNCH_MPI CRUNCH_NATIVE back_end_folder)
  string(REPLACE ";" "|" value "${${setting}}")
  list(APPEND inherited -D${setting}=${value})
endforeach()

if(Kokkos_ENABLE_CUDA AND NOT CRUNCH_CPU_BACK_END)
  return()
endif()
if(Kokkos_ENABLE_CUDA)
  crunch_add_cpu_back_end(cpu "")
endif()
if(CRUNCH_PORTABLE AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  crunch_add_cpu_back_end(cpu-avx2 -march=x86-64-v3)
endif()
