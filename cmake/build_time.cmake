# What keeps the build short. Most of a small source's time goes into its headers, and into optimising code that
# runs once. None of this changes a result: floating-point code is never contracted or reordered.

option(CRUNCH_LIGHT_BENCH "Build h5crunch-bench without optimisation, only to see that it compiles" OFF)

set(standard_headers
  <algorithm> <array> <chrono> <cmath> <condition_variable> <deque> <filesystem> <functional> <map> <memory> <mutex>
  <numeric> <optional> <set> <span> <string> <thread> <variant> <vector>)

# Precompiles HEADERS once, for all TARGETS. GCC takes a precompiled header only with the OPTIONS that made it.
function(crunch_share_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 shared "" "" "HEADERS;LIBRARIES;OPTIONS;TARGETS")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE crunch_options ${shared_LIBRARIES})
  target_compile_options(${name} PRIVATE ${shared_OPTIONS})
  target_precompile_headers(${name} PRIVATE ${shared_HEADERS})
  foreach(target IN LISTS shared_TARGETS)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE ${shared_OPTIONS})
      target_precompile_headers(${target} REUSE_FROM ${name})
    endif()
  endforeach()
endfunction()

# The loops over elements are in the kernels, crunch_sys, crunch_check and the chunk codec. The rest runs once
# for each slab at most.
crunch_share_headers(crunch_host_headers
  HEADERS ${standard_headers} <fmt/core.h>
  LIBRARIES fmt::fmt
  OPTIONS -O1
  TARGETS crunch_h5 crunch_stream crunch_host_ops)
crunch_share_headers(crunch_plain_headers
  HEADERS ${standard_headers} <fmt/core.h>
  LIBRARIES fmt::fmt
  OPTIONS -O0
  TARGETS h5crunch h5crunch-bench crunch-stream-tests)

# nvcc has no precompiled headers.
if(NOT Kokkos_ENABLE_CUDA)
  crunch_share_headers(crunch_kokkos_headers
    HEADERS ${standard_headers} <Kokkos_Core.hpp>
    LIBRARIES crunch_kokkos
    TARGETS crunch_team crunch_fft crunch_blas crunch_pool crunch_ragged crunch_spectral crunch_solve crunch_device)
  crunch_share_headers(crunch_light_kokkos_headers
    HEADERS ${standard_headers} <Kokkos_Core.hpp>
    LIBRARIES crunch_kokkos
    OPTIONS -O1
    TARGETS crunch_ops crunch-kernel-tests)
  if(CRUNCH_LIGHT_BENCH AND TARGET crunch_bench_cases)
    target_compile_options(crunch_bench_cases PRIVATE -O0)
  endif()
endif()
