if(Kokkos_ENABLE_CUDA)
  set(fixed_lengths 8 16 32 64 128 256 512 1024 2048 4096 8192 320 640)
  set(bluestein_lengths 128 256 512 1024 1280 1536 2048 2560 3072 4096 6144 8192)
else()
  # A CPU runs these kernels only in the tests, so a few lengths of each kind are enough.
  set(fixed_lengths 8 32 64 128 320 4096)
  set(bluestein_lengths 256 1280)
endif()
set(CRUNCH_FFT_LENGTHS "" CACHE STRING
    "More lengths with a compile-time GPU plan: composite, up to 8192, with prime factors up to 31")
list(APPEND fixed_lengths ${CRUNCH_FFT_LENGTHS})
list(REMOVE_DUPLICATES fixed_lengths)
list(JOIN fixed_lengths ", " fixed_lengths)
list(JOIN bluestein_lengths ", " bluestein_lengths)
configure_file(lengths.hpp.in ${PROJECT_BINARY_DIR}/lib/crunch/fft/lengths.hpp @ONLY)

add_library(crunch_fft STATIC
  chirp.cpp fft.cpp lines.cpp mixed_plan.cpp options.cpp plan.cpp tables.cpp
  detail/axis.cpp detail/four_step.cpp detail/plane_plan.cpp detail/reading_ahead.cpp detail/steps.cpp)
crunch_add_in_parts(crunch_fft detail/bluestein.cpp 2)
crunch_add_in_parts(crunch_fft detail/fixed.cpp 6)
crunch_add_in_parts(crunch_fft detail/convolution.cpp 1)
crunch_add_in_parts(crunch_fft detail/long_bluestein.cpp 1)
crunch_add_in_parts(crunch_fft detail/mixed.cpp 8)
crunch_add_in_parts(crunch_fft detail/plane.cpp 4)
target_include_directories(crunch_fft PRIVATE ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(crunch_fft PUBLIC crunch_team)
crunch_compact_on_cpu(detail/bluestein.cpp detail/fixed.cpp detail/mixed.cpp detail/plane.cpp)

if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_fft PRIVATE
    detail/folded.cpp detail/folded_lines.cpp detail/pack_passes.cpp detail/short_lines.cpp detail/vectorised.cpp)
  # Without these, the loop that takes magnitudes isn't vectorised. They change no result.
  crunch_tune("-fno-math-errno;-fno-trapping-math" detail/folded_lines.cpp detail/vectorised.cpp)
endif()
