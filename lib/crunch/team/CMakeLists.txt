add_library(crunch_team STATIC
  buffer.cpp compilation.cpp crews.cpp faults.cpp launch.cpp machine.cpp threads.cpp
  detail/instructions/read_ahead.cpp detail/profiling.cpp)
target_link_libraries(crunch_team PUBLIC crunch_core crunch_kokkos)

if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_team PRIVATE cpu/launch.cpp)
  return()
endif()

target_sources(crunch_team PRIVATE gpu/driver_kernel.cpp gpu/launch.cpp)
# Kernels use std::array and std::min. Multiply-adds are spelled out, so that no two kernels can round
# the same formula differently.
target_compile_options(crunch_team PUBLIC --expt-relaxed-constexpr --fmad=false)
# Without this, nvcc leaves a TeamPolicy's wrapper around a team routine out of line, and then can't tell
# shared from global memory. nvcc_wrapper doesn't know -Xcicc, so it rides in one word with a flag it knows.
target_compile_options(crunch_team PUBLIC "-Xptxas=-O3 -Xcicc=-aggressive-inline")
# Roots of unity are computed in long double, at compile time and on the host only.
target_compile_options(crunch_team PUBLIC "SHELL:-Xcudafe --diag_suppress=20208")
