crunch_add_kernels(crunch_eigen HOST_WORKS
  SOURCES eigh.cpp lstsq.cpp svd.cpp
          detail/by_gram.cpp detail/halves_plan.cpp detail/in_stages.cpp detail/staging.cpp detail/on_lapack.cpp detail/plan.cpp detail/pseudoinverse.cpp
  CPU cpu/launch.cpp
  GPU gpu/by_gram.cpp gpu/in_halves.cpp gpu/launch.cpp
  LIBRARIES crunch_blas crunch_tall)
set_source_files_properties(cpu/launch.cpp gpu/by_gram.cpp gpu/in_halves.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
