# Every source of a target that links Kokkos goes through nvcc, so the one that needs none has its own.
add_library(crunch_lapack STATIC detail/lapack.cpp)
target_link_libraries(crunch_lapack PUBLIC crunch_core PRIVATE ${openblas_LINK_LIBRARIES})

add_library(crunch_eigen STATIC detail/on_lapack.cpp detail/pseudoinverse.cpp eigh.cpp lstsq.cpp plan.cpp svd.cpp)
crunch_add_in_parts(crunch_eigen detail/on_crews.cpp 2)
target_link_libraries(crunch_eigen PUBLIC crunch_arrays crunch_blas crunch_lapack)
crunch_compact_on_cpu(detail/on_crews.cpp)
if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_eigen PRIVATE detail/on_packs.cpp)
  set_source_files_properties(detail/on_packs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
