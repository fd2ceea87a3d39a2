add_library(crunch_team STATIC
  buffer.cpp crews.cpp faults.cpp launch.cpp machine.cpp profiling.cpp read_ahead.cpp threads.cpp)
target_link_libraries(crunch_team PUBLIC crunch_core crunch_kokkos)
if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_team PRIVATE host_launch.cpp)
endif()

# For sources of GPU kernels that a CPU runs only in the tests: they build several times faster this way.
function(crunch_compact_on_cpu)
  if(NOT Kokkos_ENABLE_CUDA AND NOT CMAKE_UNITY_BUILD)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-Og;-DCRUNCH_COMPACT")
    # Later compilers refuse a header that was precompiled at another level of optimisation.
    if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
      set_source_files_properties(${ARGN} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endif()
endfunction()

# Gives sources options of their own, except for clang-tidy, which would then read their headers once more.
function(crunch_tune options)
  if(NOT CMAKE_UNITY_BUILD)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

# Adds a source that is divided by CRUNCH_IN_PART. nvcc compiles its parts side by side, a CPU's compiler all at once.
function(crunch_add_in_parts target source parts)
  if(NOT Kokkos_ENABLE_CUDA)
    target_sources(${target} PRIVATE ${source})
    return()
  endif()
  cmake_path(GET source STEM stem)
  math(EXPR last "${parts} - 1")
  foreach(part RANGE ${last})
    file(CONFIGURE OUTPUT ${stem}_${part}.cpp
         CONTENT "#define CRUNCH_ONLY_PART ${part}\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${part}.cpp)
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${stem}_${part}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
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
