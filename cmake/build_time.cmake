# What keeps the build short. Most of a small source's time goes into its headers, into templates that its
# neighbours instantiate too, and into optimising code that runs once. None of this changes a result:
# floating-point code is never contracted or reordered.

option(CRUNCH_LIGHT_BENCH "Build h5crunch-bench without optimisation, only to see that it compiles" OFF)

# Compiles the small sources of each target together, with this optimisation. Sources that have options of their
# own stay apart. Within a folder, no two sources may give one name two meanings, even in unnamed namespaces.
function(crunch_unite optimisation)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
      target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
      if(NOT optimisation STREQUAL as_configured)
        target_compile_options(${target} PRIVATE ${optimisation})
      endif()
    endif()
  endforeach()
endfunction()

# The loops over elements are in the kernels and in these.
crunch_unite(as_configured crunch_core crunch_sys crunch_references crunch_diff crunch_eigen)
crunch_unite(-O1 crunch_graph crunch_h5 crunch_stream crunch_host_ops)
crunch_unite(-Og crunch_job crunch_output crunch_ranks)
crunch_unite(-O0 crunch_language h5crunch h5crunch_program h5crunch-bench crunch-stream-tests)

# nvcc takes only one level of optimisation.
set(light -O1)
if(Kokkos_ENABLE_CUDA)
  set(light as_configured)
endif()
crunch_unite(${light} crunch_calls crunch_ops crunch-kernel-tests)
foreach(folder team fft blas arrays pool ragged spectral filter selection solve eigen calls)
  crunch_unite(${light} crunch_${folder}_tests)
endforeach()
crunch_unite(as_configured crunch_bench_cases)
if(CRUNCH_LIGHT_BENCH AND TARGET h5crunch-bench)
  target_compile_options(crunch_bench_cases PRIVATE -O0)
  set_target_properties(h5crunch-bench PROPERTIES OUTPUT_NAME h5crunch-bench-unoptimised)
endif()

set(on_the_team_layer crunch_fft crunch_blas crunch_arrays crunch_pool crunch_ragged crunch_spectral crunch_solve
  crunch_device crunch_filter crunch_selection crunch_eigen)
if(Kokkos_ENABLE_CUDA)
  # nvcc has no precompiled headers, and takes ten seconds over Kokkos's. Sources that are in parts stay apart.
  crunch_unite(as_configured crunch_team ${on_the_team_layer})
else()
  # A CPU kernel's source stays apart, so that what GCC inlines doesn't depend on its neighbours.
  target_precompile_headers(crunch_team PRIVATE <Kokkos_Core.hpp>)
  foreach(target IN LISTS on_the_team_layer)
    target_precompile_headers(${target} REUSE_FROM crunch_team)
  endforeach()
endif()
