add_library(crunch_team STATIC buffer.cpp crews.cpp machine.cpp)
target_link_libraries(crunch_team PUBLIC crunch_core crunch_kokkos)

# For sources of GPU kernels that a CPU runs only in the tests: they build several times faster this way.
function(crunch_compact_on_cpu)
  if(NOT Kokkos_ENABLE_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-Og;-DCRUNCH_COMPACT")
  endif()
endfunction()

if(Kokkos_ENABLE_CUDA)
  # Kernels use std::array and std::min. Multiply-adds are spelled out, so that no two kernels can round
  # the same formula differently.
  target_compile_options(crunch_team PUBLIC --expt-relaxed-constexpr --fmad=false)
  # Without this, nvcc leaves Kokkos's own wrapper around a large kernel out of line, and then can't tell
  # shared from global memory. nvcc_wrapper doesn't know -Xcicc, so it rides in one word with a flag it knows.
  target_compile_options(crunch_team PUBLIC "-Xptxas=-O3 -Xcicc=-aggressive-inline")
  # Roots of unity are computed in long double, at compile time and on the host only.
  target_compile_options(crunch_team PUBLIC "SHELL:-Xcudafe --diag_suppress=20208")
endif()
