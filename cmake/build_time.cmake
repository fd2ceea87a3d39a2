# What keeps the build short. Most of a small source's time goes into its headers, into templates that its
# neighbours instantiate too, and into optimising code that runs once. None of this changes a result:
# floating-point code is never contracted or reordered.

option(CRUNCH_LIGHT_BENCH "Build h5crunch-bench without optimisation, only to see that it compiles" OFF)

function(crunch_optimise target level)
  if(Kokkos_ENABLE_CUDA)
    set_target_properties(${target} PROPERTIES CRUNCH_OPTIMISATION ${level})
  else()
    target_compile_options(${target} PRIVATE ${level})
  endif()
endfunction()

# Compiles the small sources of each target together, with this optimisation. Sources that have options of their
# own stay apart. Within a folder, no two sources may give one name two meanings, even in unnamed namespaces.
function(crunch_unite optimisation)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
      target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
      if(NOT optimisation STREQUAL as_configured)
        crunch_optimise(${target} ${optimisation})
      endif()
    endif()
  endforeach()
endfunction()

# The loops over elements are in the kernels and in these.
crunch_unite(as_configured crunch_core crunch_layout crunch_sys crunch_codecs crunch_references crunch_diff crunch_team crunch_eigen)
if(Kokkos_ENABLE_CUDA)
  crunch_unite(as_configured crunch_device)
endif()
crunch_unite(-O1 crunch_axes crunch_hdf5 crunch_reading crunch_conventions crunch_file_arrays crunch_many_files)
crunch_unite(-O1 crunch_graph crunch_language crunch_stream crunch_session crunch_host_ops)
crunch_unite(-Og crunch_job crunch_writing crunch_publishing crunch_ranks)
# The linker takes each template from the first object that has it, so these decide how fast all strings are.
crunch_unite(-Og h5crunch_back_end crunch_backends)
crunch_unite(-O0 h5crunch-bench crunch-stream-tests crunch-job-tests)
crunch_unite(-O1 crunch_fft_text crunch_calls crunch_ops crunch-kernel-tests)
crunch_unite(as_configured crunch_bench_cases)
if(CRUNCH_LIGHT_BENCH AND TARGET h5crunch-bench)
  crunch_optimise(crunch_bench_cases -O0)
  set_target_properties(h5crunch-bench PROPERTIES OUTPUT_NAME h5crunch-bench-unoptimised)
endif()

foreach(folder team fft blas arrays indexing pool ragged cosine image spectral filter scan selection bins solve vendor tall eigen square calls)
  crunch_unite(-O1 crunch_${folder}_tests)
  if(Kokkos_ENABLE_CUDA)
    # The host's part of a GPU's kernel only launches it.
    crunch_unite(as_configured crunch_${folder})
    crunch_unite(-O1 crunch_${folder}_gpu)
  elseif(TARGET crunch_${folder}_gpu)
    # Only the tests run these. The CPU's own kernels stay apart, so that what GCC inlines in one doesn't depend
    # on its neighbours.
    crunch_unite(-Og crunch_${folder}_gpu)
    target_compile_definitions(crunch_${folder}_gpu PRIVATE CRUNCH_COMPACT)
  endif()
endforeach()
