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
configure_file(gpu/lengths.hpp.in ${PROJECT_BINARY_DIR}/lib/crunch/fft/gpu/lengths.hpp @ONLY)

crunch_in_parts(fixed gpu/fixed.cpp 2)
crunch_in_parts(mixed gpu/mixed.cpp 3)
crunch_add_kernels(crunch_fft HOST_WORKS
  SOURCES fft.cpp options.cpp compiled/launcher.cpp
          detail/axis.cpp detail/convolution.cpp detail/four_step.cpp detail/lines.cpp detail/long_bluestein.cpp
          detail/reading_ahead.cpp detail/plans/mixed_plan.cpp detail/plans/plan.cpp detail/plans/plane_plan.cpp
          detail/plans/steps.cpp detail/tables/chirp.cpp detail/tables/gain.cpp detail/tables/tables.cpp
  CPU cpu/long_line_plan.cpp cpu/long_lines.cpp cpu/many_lines.cpp cpu/passes.cpp cpu/short_lines.cpp
  GPU gpu/convolution.cpp gpu/bluestein.cpp ${fixed} ${mixed} gpu/plane.cpp
  LIBRARIES crunch_team)

# What writes the kernels of single lengths. It doesn't link Kokkos, and so stays clear of nvcc. A build for a CPU
# has it only in the tests.
add_library(crunch_fft_text OBJECT EXCLUDE_FROM_ALL
  compiled/convolution_text.cpp compiled/cost.cpp compiled/kernel_text.cpp compiled/layout.cpp compiled/passes.cpp
  compiled/ptx.cpp compiled/schedule.cpp compiled/team_writer.cpp compiled/transform_text.cpp)
target_link_libraries(crunch_fft_text PRIVATE crunch_core)
if(Kokkos_ENABLE_CUDA)
  target_sources(crunch_fft PRIVATE $<TARGET_OBJECTS:crunch_fft_text>)
endif()

# Without these, the loop that takes magnitudes isn't vectorised. They change no result.
crunch_tune("-fno-math-errno;-fno-trapping-math" cpu/long_lines.cpp cpu/many_lines.cpp)
