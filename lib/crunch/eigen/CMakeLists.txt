# Every source of a target that links Kokkos goes through nvcc, so the one that needs none has its own.
add_library(crunch_lapack STATIC detail/general_drivers.cpp detail/lapack.cpp)
target_link_libraries(crunch_lapack PUBLIC crunch_core PRIVATE ${openblas_LINK_LIBRARIES})

crunch_add_kernels(crunch_eigen HOST_WORKS
  SOURCES eigh.cpp lstsq.cpp svd.cpp
          detail/in_stages.cpp detail/staging.cpp detail/on_lapack.cpp detail/plan.cpp detail/pseudoinverse.cpp
  CPU cpu/launch.cpp
  GPU gpu/launch.cpp
  LIBRARIES crunch_blas crunch_tall)
set_source_files_properties(cpu/launch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
